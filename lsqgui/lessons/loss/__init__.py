"""Lesson: least squares as minimization of the loss f(a, b) (the row view)."""
