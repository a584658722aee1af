"""Lesson: Bayes' theorem, from two events to a posterior over lines."""
