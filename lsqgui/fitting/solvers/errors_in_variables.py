"""Straight lines for errors in both variables: Deming (including orthogonal) regression, and York regression."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from flint import fmpq, fmpq_mat

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.incremental import york as york_drag
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.fitting.solvers.exact.solver import report_too_few_points
from lsqgui.fitting.solvers.linear import CONSTRAINTS_UNSUPPORTED, build_fit_result, validate_x_on_y
from lsqgui.fitting.solvers.roots import find_root
from lsqgui.i18n import N_

_SCAN_ANGLE_COUNT = 180
_SCAN_POINT_COUNT = 1000
_VERTICAL = FitFailure(N_("The best line is vertical, so it has no slope."))


def fit_line(data: FitData) -> FitResult | FitFailure:
    """Fit York's line if `data` states σx and σy, or Deming's line with the spec's `delta` if it states neither."""
    spec = data.spec
    if spec.constraints:
        return CONSTRAINTS_UNSUPPORTED
    if data.has_sigma_x != data.has_sigma_y:
        return FitFailure(N_("York's line needs both σx and σy."))
    weighting = sufficient_statistics.choose_weighting(data, "sigma_y")
    if failure := sufficient_statistics.validate_weights(
        data, sufficient_statistics.choose_weighting(data, "sigma_x")
    ) or sufficient_statistics.validate_weights(data, weighting):
        return failure
    if not (data.has_sigma_x and data.has_sigma_y):
        solution = solve_deming(
            sufficient_statistics.get_moments(data, weighting),
            not spec.is_through_origin,
            rationals.from_float(spec.delta),
        )
        return build_fit_result(solution, "oblique", spec.delta)
    moments, subsample = sufficient_statistics.get_moments(data, "none"), data.subsample(_SCAN_POINT_COUNT)
    assert subsample.sigma_x is not None and subsample.sigma_y is not None
    with np.errstate(all="ignore"):
        typical_delta = float(np.median(subsample.sigma_y / subsample.sigma_x) ** 2) if len(subsample) else 1.0
    is_linear = spec.transform_x.function == spec.transform_y.function == "none"
    sigma_x, sigma_y = data.predictors[0].constant_sigma, data.response.constant_sigma
    if is_linear and sigma_x and sigma_y:
        # The same σ at every point needs only the moments.
        variance_x = rationals.from_float(sigma_x * spec.transform_x.scale) ** 2
        variance_y = rationals.from_float(sigma_y * spec.transform_y.scale) ** 2
        solution = solve_deming(moments, not spec.is_through_origin, variance_y, variance_x, absolute_sigma=True)
    else:
        solution = _fit_york_incrementally(data, moments)
    return build_fit_result(solution, "oblique", typical_delta)


def fit_horizontal(data: FitData) -> FitResult | FitFailure:
    """Return the x~y line as y = ax + b. It is Deming's line for an exact y."""
    if failure := validate_x_on_y(data):
        return failure
    weighting = sufficient_statistics.choose_weighting(data, "sigma_x")
    moments = sufficient_statistics.get_moments(data, weighting)
    if moments.n > 1 and not moments.compute_cross_product(2, 2, not data.spec.is_through_origin):
        return FitFailure(N_("Every y is the same, so x~y does not exist."))
    solution = solve_deming(
        moments, not data.spec.is_through_origin, rationals.ZERO, absolute_sigma=weighting == "sigma_x"
    )
    result = build_fit_result(solution, "oblique", 0.0)
    return replace(result, warnings=()) if isinstance(result, FitResult) else result


def _fit_york_incrementally(data: FitData, moments: Moments) -> ExactSolution | FitFailure:
    """Fit York's line, in a large drag by one Newton step from the latest full fit if that is accurate."""
    intercept = not data.spec.is_through_origin
    warm_start = data.get_accumulator("york warm start", york_drag.YorkWarmStart, intercept)
    may_step = data.is_provisional and data.n >= york_drag.MIN_POINT_COUNT
    if may_step and warm_start.line and (step := york_drag.take_newton_step(data, warm_start.line)):
        x, y, slope, sse, pivot, weight, information = map(
            rationals.from_float, (*step.line, step.chi_squared, *step.precision)
        )
        return _build_line_solution(
            moments, Basis(intercept=intercept), (x, y, slope), sse, (pivot, weight, information), True
        )
    used = data.points.used
    assert used.sigma_x is not None and used.sigma_y is not None
    solution = solve_york(moments, intercept, used.x, used.y, used.sigma_x, used.sigma_y)
    if isinstance(solution, ExactSolution):
        y_intercept, fitted_slope = map(float, solution.coefficients)
        mean_x = rationals.to_float(moments.compute_mean(1)) if intercept else 0.0
        warm_start.line = york_drag.Line(mean_x, y_intercept + fitted_slope * mean_x, fitted_slope)
    return solution


def solve_deming(
    moments: Moments, intercept: bool, variance_y: fmpq, variance_x: fmpq = rationals.ONE, absolute_sigma: bool = False
) -> ExactSolution | FitFailure:
    """Return Deming's line in closed form, for errors of variance `variance_x`/weight and `variance_y`/weight."""
    basis = Basis(intercept=intercept)
    if not moments.n:
        return report_too_few_points(0, basis)
    sxx, sxy, syy = (moments.compute_cross_product(i, j, intercept) for i, j in ((1, 1), (1, 2), (2, 2)))
    if not sxx and not syy:
        return report_too_few_points(moments.n, basis)
    delta = variance_y / variance_x
    excess = syy - delta * sxx
    if not sxy and excess >= 0:
        return _VERTICAL if excess else FitFailure(N_("The points have no main direction: every line fits alike."))
    sqrt_discriminant = rationals.compute_rational_sqrt(excess**2 + 4 * delta * sxy**2)
    # Choose the form of the quadratic's root that avoids cancellation.
    slope = (excess + sqrt_discriminant) / (2 * sxy) if excess > 0 else 2 * delta * sxy / (sqrt_discriminant - excess)
    if sxy and sxy**2 == sxx * syy:
        slope = sxy / sxx
    x, y = (moments.compute_mean(1), moments.compute_mean(2)) if intercept else (rationals.ZERO, rationals.ZERO)
    norm = delta + slope**2
    weight = 1 / (norm * variance_x)
    information = weight * (delta**2 * sxx + 2 * delta * slope * sxy + slope**2 * syy) / norm**2
    sse = weight * (syy - 2 * slope * sxy + slope**2 * sxx)
    return _build_line_solution(
        moments, basis, (x, y, slope), sse, (x, weight * moments.gram_matrix[0, 0], information), absolute_sigma
    )


def _build_line_solution(
    moments: Moments,
    basis: Basis,
    line: tuple[fmpq, fmpq, fmpq],
    sse: fmpq,
    precision: tuple[fmpq, fmpq, fmpq],
    absolute_sigma: bool,
) -> ExactSolution:
    """Return the solution for `line`, which is (x, y, slope).

    `precision` is the x at which height and slope are uncorrelated, and the Fisher information on each.
    """
    (x, y, slope), (pivot, weight, information) = line, precision
    height_variance = 1 / weight if basis.intercept else rationals.ZERO
    cofactors = (
        rationals.build_matrix([[height_variance * information + pivot**2, -pivot], [-pivot, rationals.ONE]])
        / information
    )
    dof = moments.n - len(basis.terms)
    return ExactSolution(
        basis,
        moments,
        (y - slope * x, slope),
        sse,
        dof,
        partial(fmpq_mat, cofactors),
        absolute_sigma,
        has_errors_in_x=True,
    )


@dataclass(frozen=True)
class _YorkObjective:
    """York's χ² as a function of the line's angle, for points that are centred and scaled to unit SD."""

    x: Floats
    y: Floats
    variance_x: Floats
    variance_y: Floats
    intercept: bool

    def compute_residuals(self, angle: float) -> tuple[Floats, Floats, float, float]:
        """Return the weights, the distances from the best line at `angle`, and the x and y of a point on that line."""
        cos, sin = math.cos(angle), math.sin(angle)
        weights = 1 / (self.variance_y * cos**2 + self.variance_x * sin**2)
        weight_sum = weights.sum()
        x, y = (weights @ self.x / weight_sum, weights @ self.y / weight_sum) if self.intercept else (0.0, 0.0)
        return weights, self.y * cos - self.x * sin - (y * cos - x * sin), float(x), float(y)

    def compute_chi_squared(self, angle: float) -> float:
        weights, distances, _x, _y = self.compute_residuals(angle)
        return float((weights * distances) @ distances)

    def compute_gradient(self, angle: float) -> float:
        """Return half the derivative of χ² with respect to `angle`."""
        weights, distances, _x, _y = self.compute_residuals(angle)
        cos, sin = math.cos(angle), math.sin(angle)
        weighted_distances = weights * distances
        squares = weighted_distances * weighted_distances
        weight_term = sin * cos * (squares @ self.variance_x - squares @ self.variance_y)
        return float(-(sin * (weighted_distances @ self.y) + cos * (weighted_distances @ self.x)) - weight_term)

    def find_best_angle(self) -> float:
        """Return the angle that minimizes χ². There can be several minima, so a subsample is scanned first."""
        stride = slice(None, None, -(-len(self.x) // _SCAN_POINT_COUNT))
        scan = _YorkObjective(
            self.x[stride], self.y[stride], self.variance_x[stride], self.variance_y[stride], self.intercept
        )
        step = math.pi / _SCAN_ANGLE_COUNT
        start = min(((k + 0.5) * step - math.pi / 2 for k in range(_SCAN_ANGLE_COUNT)), key=scan.compute_chi_squared)

        @cache
        def gradient(angle: float) -> float:
            progress.report(min(gradient.cache_info().currsize / 12, 0.95))
            return self.compute_gradient(angle)

        step = math.copysign(step, -gradient(start))
        for _iteration in range(_SCAN_ANGLE_COUNT):
            if gradient(start + step) * step >= 0:
                return find_root(gradient, start, start + step)
            start += step
        return start


def solve_york(
    moments: Moments, intercept: bool, x: Floats, y: Floats, sigma_x: Floats, sigma_y: Floats
) -> ExactSolution | FitFailure:
    """Return York's line for `sigma_x` and `sigma_y` at each point, with the standard errors of York et al. (2004)."""
    if not len(x):
        return report_too_few_points(0, Basis())
    unit_x, unit_y = moments.compute_standard_deviation(1, intercept), moments.compute_standard_deviation(2, intercept)
    if np.ptp(sigma_x) == np.ptp(sigma_y) == 0:
        return solve_deming(
            moments,
            intercept,
            rationals.from_float(sigma_y[0]) ** 2,
            rationals.from_float(sigma_x[0]) ** 2,
            absolute_sigma=True,
        )
    if not unit_x:
        return _VERTICAL if unit_y else report_too_few_points(moments.n, Basis(intercept=intercept))
    unit_y = unit_y or float(sigma_y.max())
    x0, y0 = (
        (rationals.to_float(moments.compute_mean(1)), rationals.to_float(moments.compute_mean(2)))
        if intercept
        else (0.0, 0.0)
    )
    with np.errstate(all="ignore"):
        objective = _YorkObjective(
            (x - x0) / unit_x, (y - y0) / unit_y, (sigma_x / unit_x) ** 2, (sigma_y / unit_y) ** 2, intercept
        )
        angle = objective.find_best_angle() if objective.y.any() else 0.0
        weights, distances, mean_x, mean_y = objective.compute_residuals(angle)
        adjusted = objective.x + weights * distances * objective.variance_x * math.sin(angle)
        chi_squared = (weights * distances) @ distances
        weights = weights * math.cos(angle) ** 2
        pivot = weights @ adjusted / weights.sum() if intercept else 0.0
        estimates = np.array(
            [mean_x, mean_y, math.tan(angle), chi_squared, pivot, weights.sum(), weights @ (adjusted - pivot) ** 2]
        )
    if abs(math.cos(angle)) < 1e-14 or not np.isfinite(estimates).all() or not estimates[-1]:
        return _VERTICAL
    px, py, slope, sse, centre, weight, information = map(rationals.from_float, estimates)
    ux, uy, ox, oy = map(rationals.from_float, (unit_x, unit_y, x0, y0))
    line = ox + px * ux, oy + py * uy, slope * uy / ux
    precision = ox + centre * ux, weight / uy**2, information * (ux / uy) ** 2
    return _build_line_solution(moments, Basis(intercept=intercept), line, sse, precision, absolute_sigma=True)
