"""Spreadsheets. calamine reads their values, and each format's module adds the formatting that calamine omits."""
