"""Marks: graphical elements that are positioned in data coordinates."""
