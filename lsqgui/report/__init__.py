"""Formatting of fit results as text, tables and JSON for the GUI and the command line. Does not import Qt."""
