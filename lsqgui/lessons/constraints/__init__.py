"""Lesson: least squares with linear constraints on the coefficients."""
