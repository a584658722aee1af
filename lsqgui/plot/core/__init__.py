"""The painter, the theme, and the mapping from data to pixels."""
