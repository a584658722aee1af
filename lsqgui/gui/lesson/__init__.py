"""Widgets for the open lesson: a heading, a figure with controls, and a task bar."""
