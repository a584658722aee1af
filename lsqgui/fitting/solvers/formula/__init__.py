"""Fits a formula: builds its problem, chooses the solver, and builds the result."""
