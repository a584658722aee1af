"""A document's fits and what follows from them: diagnostics, calibration, comparison and ranking."""
