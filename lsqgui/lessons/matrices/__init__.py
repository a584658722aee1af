"""Lesson: least squares in matrix form (the column view), using the model's terms and weights."""
