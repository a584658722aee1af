"""Lesson: one line in four linked views, which are the data, the loss, the column space and the likelihood."""
