"""Imports a table from a file's bytes, and reports the role of every line.

The stages are `grid` (cells and line signatures), `blocks` (table positions), `values` (parsed columns) and `summaries`
(rows that are not data). `tables` runs them, and `plausibility` checks the result. The `structured` formats declare
their blocks. A line's signature is a string with one type code per cell, such as "tnn".
"""
