"""Numerical routines used only by the lessons."""
