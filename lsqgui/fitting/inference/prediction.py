"""Prediction of y from x and inverse prediction of x from y, with 95% intervals, in untransformed units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lsqgui.arrays import Floats, Mask
from lsqgui.data.transforms import Transform
from lsqgui.fitting.dataset import Variable
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.result import FitResult, Interval

_SUBSAMPLE_SIZE = 2000
_POWER_LAW_TOLERANCE = 0.02
_MAX_FIELLER_G = 0.05


@dataclass(frozen=True)
class Prediction:
    """A predicted x or y, with its `confidence` and `prediction` intervals."""

    value: float
    error: float | None
    """The standard uncertainty that corresponds to the prediction interval."""
    confidence: Interval | None
    prediction: Interval | None
    is_extrapolated: bool
    curve_error: float | None
    """The standard uncertainty that corresponds to the confidence interval."""


class _Axis(NamedTuple):
    """A transform, and the typical raw value that selects the branch of its inverse."""

    transform: Transform
    typical: Floats


def _get_x_axis(data: FitData) -> _Axis:
    return _Axis(data.spec.transform_x, data.typical_x)


def _get_y_axis(data: FitData) -> _Axis:
    return _Axis(data.spec.transform_y, data.typical_y)


def _interpolate_variance(known_x: Floats, variances: Floats, x: Floats) -> Floats:
    """Interpolate `variances` from `known_x` to `x`: as a power law if they follow one, else piecewise linearly."""
    unique_x, groups = np.unique(known_x, return_inverse=True)
    means = np.bincount(groups, variances) / np.bincount(groups)
    if len(unique_x) > 2 and unique_x[0] > 0 and means.min() > 0:
        power = np.log(means[-1] / means[0]) / np.log(unique_x[-1] / unique_x[0])
        if (
            np.abs(means[0] * (unique_x / unique_x[0]) ** power / means - 1).max()
            < _POWER_LAW_TOLERANCE
            < np.ptp(np.log(means))
        ):
            return np.asarray(np.where(x > 0, means[0] * (x / unique_x[0]) ** power, means[0]))
    return np.asarray(np.interp(x, unique_x, means))


@np.errstate(all="ignore")
def compute_relative_variance(data: FitData, result: FitResult, *xs: Floats) -> Floats | float:
    """Return the variance of a new observation at `xs`, in units of the squared `scale` of `result`."""
    spec, has_errors_in_x = data.spec, result.direction == "oblique"
    noise = result.delta + result.curve.slope(xs[0]) ** 2 if has_errors_in_x else 1.0
    if not result.absolute_sigma and not data.has_weights:
        return noise
    raw = data.subsample_dataset(_SUBSAMPLE_SIZE).points
    points = raw.transform(spec.transform_x, spec.transform_y)
    # With several predictors, the variance is interpolated over the fitted value.
    known_x, target_x = (points.x, xs[0]) if len(xs) == 1 else (result.curve(*points.xs), result.curve(*xs))
    if points.weights is not None:
        return noise * _interpolate_variance(known_x, 1 / points.weights, target_x)

    def compute_variance(
        variable: Variable, axis: _Axis, values: Floats, sigmas: Floats, transformed: Floats
    ) -> Floats:
        """Return the variance of the `transformed` value, from the points' raw `values` and `sigmas`."""
        value, is_relative = axis.transform.apply_inverse(transformed, axis.typical), variable.is_sigma_relative
        sigma = np.sqrt(_interpolate_variance(known_x, np.square(sigmas / values if is_relative else sigmas), target_x))
        return axis.transform.propagate_sigma(value, sigma * np.abs(value) if is_relative else sigma) ** 2

    variance = np.zeros(len(xs[0]))  # y is exact in a formula fit with σx alone
    if raw.sigma_y is not None:
        variance += compute_variance(data.response, _get_y_axis(data), raw.y, raw.sigma_y, result.curve(*xs))
    if has_errors_in_x and raw.sigma_x is not None:
        variance_x = compute_variance(data.predictors[0], _get_x_axis(data), raw.x, raw.sigma_x, xs[0])
        variance += result.curve.slope(xs[0]) ** 2 * variance_x
    return variance


@np.errstate(all="ignore")
def compute_half_widths(
    data: FitData, result: FitResult, *xs: Floats, reading_count: int = 1
) -> tuple[Floats, Floats] | None:
    """Return the half-widths at `xs` of the 95% confidence and prediction bands, in transformed coordinates.

    The prediction band is for the mean of `reading_count` new observations.
    """
    curve_error = result.compute_prediction_error(*xs)
    prediction_error = result.compute_prediction_error(
        *xs, noise=compute_relative_variance(data, result, *xs) / reading_count
    )
    if curve_error is None or prediction_error is None:
        return None
    critical_value = result.critical_value
    return critical_value * curve_error, critical_value * prediction_error


@np.errstate(all="ignore")
def predict_y(data: FitData, result: FitResult, raw_xs: Sequence[float]) -> Prediction | None:
    """Return the prediction of y at `raw_xs`, or None outside the domain of a transform."""
    xs = [data.spec.transform_x.apply(np.array([x], float)) for x in raw_xs]
    if not np.isfinite(np.array(xs)).all():
        return None
    is_extrapolated = any(
        not fitted_x.min() <= x[0] <= fitted_x.max() for x, fitted_x in zip(xs, data.points.used.xs, strict=True)
    )
    y, widths = result.curve(*xs)[0], compute_half_widths(data, result, *xs)
    intervals = [(y - width[0], y + width[0]) for width in widths or ()]
    return _build_prediction(result, _get_y_axis(data), y, intervals, is_extrapolated)


@np.errstate(all="ignore")
def predict_x(data: FitData, result: FitResult, raw_y: float, reading_count: int = 1) -> list[Prediction]:
    """Return every x in the data's range at which the curve equals `raw_y`; for a line, also an x outside the range.

    `raw_y` is the mean of `reading_count` observations.
    """
    y = data.spec.transform_y.apply(np.array([raw_y], float))[0]
    fitted_x = data.points.used.x
    tolerance = np.ptp(fitted_x) * 1e-9
    predictions = []
    for root in result.curve.find_roots(y, fitted_x.min(), fitted_x.max()) if np.isfinite(y) else ():
        is_extrapolated = not fitted_x.min() - tolerance <= root <= fitted_x.max() + tolerance
        if is_extrapolated and not result.curve.is_straight:
            continue
        x = np.array([root])
        widths, slope = compute_half_widths(data, result, x, reading_count=reading_count), abs(result.curve.slope(x)[0])
        intervals = [(root - width[0] / slope, root + width[0] / slope) for width in widths or () if slope]
        estimate = _build_prediction(result, _get_x_axis(data), root, intervals, is_extrapolated)
        if estimate and intervals and not _has_small_fieller_g(result, root):
            confidence, prediction = (
                _untransform_interval(_get_x_axis(data), root, interval)
                for interval in _invert_bands(data, result, root, y, reading_count)
            )
            estimate = replace(estimate, confidence=confidence, prediction=prediction)
        predictions.append(estimate)
    return [estimate for estimate in predictions if estimate]


def _has_small_fieller_g(result: FitResult, x: float) -> bool:
    """Return whether Fieller's g = (t·SE(slope)/slope)² at `x` is small enough to linearize the bands."""
    error = result.uncertainty.compute_slope_error(x) or 0.0
    return bool((result.critical_value * error / result.curve.slope(np.array([x]))[0]) ** 2 < _MAX_FIELLER_G)


def _invert_bands(data: FitData, result: FitResult, root: float, y: float, reading_count: int) -> list[Interval]:
    """Return the x intervals around `root` in which `y` is inside the confidence and the prediction band.

    An unbounded limit is infinite.
    """
    # The variance of the observation is fixed at the estimate, and does not vary with the candidate x.
    noises = 0.0, compute_relative_variance(data, result, np.array([root])) / reading_count

    def is_outside(x: Floats, noise: Floats | float) -> Mask:
        error = result.compute_prediction_error(x, noise=noise)
        assert error is not None
        return np.abs(result.curve(x) - y) > result.critical_value * error

    def find_limit(direction: int, noise: Floats | float) -> float:
        grid = root + direction * np.ptp(data.subsample(_SUBSAMPLE_SIZE).x) * np.append(0, np.geomspace(1e-9, 1e6, 600))
        for _iteration in range(4):
            outside_indices = np.flatnonzero(is_outside(grid[1:], noise))
            if not len(outside_indices):
                return direction * np.inf
            grid = np.linspace(grid[outside_indices[0]], grid[outside_indices[0] + 1], 200)
        return float(grid[0])

    return [(find_limit(-1, noise), find_limit(1, noise)) for noise in noises]


def _untransform_interval(axis: _Axis, value: float, interval: Interval) -> Interval | None:
    """Return `interval` in raw units, or None if it is unbounded, crosses a pole or leaves the transform's domain."""
    low, middle, high = axis.transform.apply_inverse(np.array([interval[0], value, interval[1]]), axis.typical)
    low, high = min(low, high), max(low, high)
    return (low, high) if np.isfinite(interval).all() and low <= middle <= high else None


def _build_prediction(
    result: FitResult,
    axis: _Axis,
    value: float,
    intervals: list[Interval],
    is_extrapolated: bool,
) -> Prediction | None:
    raw = float(axis.transform.apply_inverse(np.array([value]), axis.typical)[0])
    confidence, prediction = [_untransform_interval(axis, value, interval) for interval in intervals] or (None, None)
    error, curve_error = (
        (interval[1] - interval[0]) / 2 / result.critical_value if interval else None
        for interval in (prediction, confidence)
    )
    return Prediction(raw, error, confidence, prediction, is_extrapolated, curve_error) if np.isfinite(raw) else None
