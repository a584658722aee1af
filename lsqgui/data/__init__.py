"""The table, its columns and units, and the points that a series takes from it."""
