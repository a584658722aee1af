"""The main plot, and its mouse and keyboard interaction."""
