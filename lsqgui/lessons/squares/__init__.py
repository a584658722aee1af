"""Lesson: an introduction to scoring a line by its sum of squared residuals."""
