"""Exact least squares for a formula that is linear in its parameters."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.incremental.accumulator import FitAccumulator
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.solvers.nonlinear.problem import Problem
from lsqgui.fitting.spec import MAX_DEGREE


def _evaluate_terms(formula: Formula, xs: tuple[Floats, ...], y: Floats) -> Floats:
    """Return a row for each parameter with the term that it multiplies, and last y minus the parameter-free part."""
    with np.errstate(all="ignore"):
        return Problem(formula, xs, y).compute_augmented_jacobian(np.zeros(len(formula.parameters)), formula.parameters)


def _find_monomial_powers(formula: Formula) -> list[int] | None:
    """Return the power of x that each parameter multiplies, or None if `formula` is not such a polynomial."""
    if len(formula.predictors) > 1:
        return None
    x = np.array([2.0, 3.0, -0.5, 1024.0])
    *terms, remainder = _evaluate_terms(formula, (x,), np.zeros(len(x)))
    powers = [math.frexp(term[0])[1] - 1 for term in terms]
    are_monomials = all(0 <= k <= MAX_DEGREE and (term == x**k).all() for k, term in zip(powers, terms, strict=True))
    return powers if are_monomials and not remainder.any() else None


class _TermMomentAccumulator(FitAccumulator):
    """The moments of a formula's terms, and the number of points at which a term or the weight is invalid."""

    def __init__(self, formula: Formula, weighting: sufficient_statistics.Weighting) -> None:
        self._formula, self._weighting = formula, weighting
        self.moments: Moments | None = None
        self.undefined_count = 0

    def add(self, points: Points, sign: int) -> None:
        terms = _evaluate_terms(self._formula, points.used.xs, points.used.y)
        is_defined, weights = (
            np.isfinite(terms[-1]),
            sufficient_statistics.compute_weights(points.used, self._weighting),
        )
        if weights is not None:
            is_defined &= weights > 0
            weights = weights[is_defined]
        self.undefined_count += sign * int(np.count_nonzero(~is_defined))
        *xs, y = terms if is_defined.all() else terms[:, is_defined]
        batch_moments = Moments.from_arrays(xs, y, 1, weights)
        self.moments = batch_moments if self.moments is None else self.moments.add_moments(batch_moments, sign)


def solve_exactly(data: FitData, formula: Formula, constraints: Sequence[Constraint]) -> ExactSolution | None:
    """Return the exact solution, or None if `formula` is undefined at a point or is not identifiable.

    The nonlinear solver diagnoses those cases.
    """
    weighting = sufficient_statistics.choose_weighting(data, "sigma_y")
    if powers := _find_monomial_powers(formula):  # a rounded power of x would cost digits
        polynomial_moments = sufficient_statistics.get_moments(data, weighting, max(powers))
        terms = [0, *powers, polynomial_moments.y_index]
        moments = replace(
            polynomial_moments, gram_matrix=rationals.extract_submatrix(polynomial_moments.gram_matrix, terms, terms)
        )
    else:
        accumulator = data.get_accumulator(
            "formula sums", lambda: _TermMomentAccumulator(formula, weighting), (formula, weighting)
        )
        if accumulator.undefined_count or accumulator.moments is None:
            return None
        moments = accumulator.moments
    basis = Basis(1, len(formula.parameters), intercept=False)
    solution = solve_normal_equations(
        moments, basis, formula.parameters, constraints, absolute_sigma=weighting == "sigma_y"
    )
    return solution if isinstance(solution, ExactSolution) else None
