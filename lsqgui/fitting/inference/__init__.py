"""Uncertainty from a fit: distributions, intervals, predictions and tests."""
