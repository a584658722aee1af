"""Lesson: why the regressions of y on x and of x on y differ."""
