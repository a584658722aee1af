"""Lesson: the fit as the orthogonal projection of y onto the span of x and 1."""
