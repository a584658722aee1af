"""The Python API: `fit` converts arrays and keywords to a table and typed options, and returns a `Fit`."""
