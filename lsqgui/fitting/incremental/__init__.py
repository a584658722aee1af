"""Accumulators and warm starts, which let a fit follow an edit without reading every point again."""
