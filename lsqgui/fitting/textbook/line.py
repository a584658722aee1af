"""Simple linear regression y = ax + b from exact moments, with results as floats."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import fmpq

from lsqgui.arrays import Floats
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers.errors_in_variables import solve_deming
from lsqgui.fitting.solvers.exact import constraints
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.rationals import from_float, to_float
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.solvers.linear import build_fit_result
from lsqgui.fitting.textbook.bayes import GaussianDistribution
from lsqgui.fitting.textbook.feasible import clip_polygon
from lsqgui.fitting.textbook.linear_algebra import OrthonormalCoordinates
from lsqgui.fitting.textbook.loss_surface import LossSurface


class Sums(NamedTuple):
    """The point count n, and Σx, Σy, Σx², Σxy and Σy²."""

    n: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float


def _get_exact_coefficients(manual_line: ManualLine) -> tuple[fmpq, fmpq]:
    """Return the intercept and slope of `manual_line` as rationals."""
    slope = from_float(manual_line.slope)
    return from_float(manual_line.y1) - slope * from_float(manual_line.x1), slope


class SimpleRegression:
    """The regression of y on x for the points in `moments`. Means, SDs and the loss surface need n ≥ 1."""

    def __init__(self, moments: Moments) -> None:
        self._moments, self.n = moments, moments.n

    @property
    def sums(self) -> Sums:
        return Sums(
            *(to_float(self._moments.gram_matrix[i, j]) for i, j in ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)))
        )

    @cached_property
    def mean(self) -> tuple[float, float]:
        """(x̄, ȳ)."""
        return to_float(self._moments.compute_mean(1)), to_float(self._moments.compute_mean(2))

    @cached_property
    def standard_deviations(self) -> tuple[float, float]:
        """The SDs of x and y, with divisor n."""
        return self._moments.compute_standard_deviation(1), self._moments.compute_standard_deviation(2)

    @property
    def correlation(self) -> float | None:
        """Pearson's r, or None if x or y is constant."""
        return self._moments.correlation

    @cached_property
    def y_on_x(self) -> FitResult | FitFailure:
        """The least-squares fit of y = ax + b."""
        return build_fit_result(solve_normal_equations(self._moments, Basis()))

    @cached_property
    def x_on_y(self) -> FitResult | FitFailure:
        """The least-squares fit of x = a′y + b′."""
        return build_fit_result(solve_normal_equations(self._moments.select_terms(2, 1), Basis(), ["y"]), "horizontal")

    def fit_deming(self, delta: float) -> FitResult | FitFailure:
        """Return the Deming fit for the error variance ratio `delta` = σy²/σx²."""
        return build_fit_result(solve_deming(self._moments, True, from_float(delta)), "oblique", delta)

    def fit_constrained(self, expressions: Sequence[str]) -> FitResult | FitFailure:
        """Return the fit subject to the constraints in `expressions`. Raise UserError if one cannot be parsed."""
        return build_fit_result(
            solve_normal_equations(
                self._moments, Basis(), constraints=constraints.parse_basis_constraints(tuple(expressions), Basis())
            )
        )

    def compute_loss(self, manual_line: ManualLine) -> float:
        """Return f = Σ(y − ax − b)² for `manual_line`."""
        return to_float(self._moments.compute_sse(_get_exact_coefficients(manual_line)))

    def compute_gradient(self, manual_line: ManualLine, origin: float = 0.0) -> tuple[float, float]:
        """Return ∂f/∂a and ∂f/∂b at `manual_line`, where b is the height at x = `origin`."""
        (intercept, slope), sums = _get_exact_coefficients(manual_line), self._moments.gram_matrix
        df_db, df_da = (2 * (sums[k, 0] * intercept + sums[k, 1] * slope - sums[k, 2]) for k in (0, 1))
        return to_float(df_da - from_float(origin) * df_db), to_float(df_db)

    def compute_sums_of_squares(self, centered: bool) -> tuple[float, float, float]:
        """Return |y|², |ŷ|² and |e|². If `centered`, ȳ is first subtracted from y and ŷ."""
        moments = self._moments
        total, sxx = moments.compute_cross_product(2, 2, centered), moments.compute_cross_product(1, 1)
        sse = moments.compute_cross_product(2, 2) - (moments.compute_cross_product(1, 2) ** 2 / sxx if sxx else 0)
        return to_float(total), to_float(total - sse), to_float(sse)

    def build_loss_surface(self, origin: float = 0.0) -> LossSurface:
        """Return f(a, b), with b measured at x = `origin`."""
        return LossSurface.from_moments(self._moments, origin)

    @cached_property
    def coordinates(self) -> OrthonormalCoordinates:
        """The vectors 1, x and y in an orthonormal basis."""
        return OrthonormalCoordinates.from_moments(self._moments)

    def compute_posterior(self, prior: GaussianDistribution, sigma: float) -> GaussianDistribution:
        """Return `prior` conditioned on the points, for Gaussian noise of SD `sigma`."""
        return prior.condition_on(self._moments, sigma)


def compute_feasible_region(
    expressions: Sequence[str], origin: float, slopes: Floats, heights: Floats
) -> tuple[Floats, Floats]:
    """Clip a convex polygon to the constraints in `expressions`.

    The input and output vertices are slopes and heights at x = `origin`. A non-finite vertex gives an empty polygon.
    """
    if not np.isfinite(np.array([slopes, heights])).all():
        return np.empty(0), np.empty(0)
    exact_origin = from_float(origin)
    vertices = [
        (from_float(height) - from_float(slope) * exact_origin, from_float(slope))
        for slope, height in zip(slopes.tolist(), heights.tolist(), strict=True)
    ]
    region = clip_polygon(vertices, constraints.parse_basis_constraints(tuple(expressions), Basis()))
    return np.array([to_float(slope) for _b, slope in region]), np.array(
        [to_float(b + slope * exact_origin) for b, slope in region]
    )
