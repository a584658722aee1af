"""Nonlinear least squares without initial values.

`constrained` is the entry point. For each active set, `multistart` searches from random `candidates` on the points that
`subsampling` selects, `canonical_form` chooses among equivalent solutions, and `gauss_newton` converges on all the
points. `problem` computes the residuals and the Jacobian. `divergence` and `symmetry` diagnose the solution.
"""
