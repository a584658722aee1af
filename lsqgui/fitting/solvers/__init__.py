"""The estimators: exact linear least squares, errors in both variables, and nonlinear least squares."""
