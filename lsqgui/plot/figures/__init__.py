"""Axes, panels and the figures that are built from an analysis."""
