"""The legend and its placement."""
