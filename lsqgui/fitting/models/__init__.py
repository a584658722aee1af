"""What can be fitted: polynomials and formulas, and the curves that they give."""
