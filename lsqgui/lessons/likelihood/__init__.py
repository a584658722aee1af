"""Lesson: least squares as maximum likelihood under Gaussian noise, and other noise distributions."""
