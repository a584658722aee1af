"""Figures as PNG, JPEG, SVG and PDF."""
