"""Exact weighted moments of a series, accumulated so that an edit reads only the rows that it changes."""

from typing import Literal

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points, PointStatus
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental.accumulator import FitAccumulator
from lsqgui.fitting.result import FitFailure
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.i18n import N_

Weighting = Literal["none", "weights", "sigma_x", "sigma_y"]


def choose_weighting(data: FitData, sigma: Literal["sigma_x", "sigma_y"]) -> Weighting:
    """Return `sigma` if `data` states that σ, else "weights" if it has relative weights, else "none"."""
    if data.has_sigma_x if sigma == "sigma_x" else data.has_sigma_y:
        return sigma
    return "none" if not data.has_weights else "weights"


def compute_weights(points: Points, weighting: Weighting) -> Floats | None:
    """Return the weights of `points` under `weighting`: 1/σ², the relative weights, or None."""
    if weighting == "none":
        return None
    return points.compute_weights({"sigma_x": points.sigma_x, "sigma_y": points.sigma_y}.get(weighting))


class _MomentAccumulator(FitAccumulator):
    """The moments of the fitted points, and the number of those points whose weight is invalid."""

    def __init__(self, degree: int, weighting: Weighting) -> None:
        self._degree, self._weighting = degree, weighting
        self.moments: Moments | None = None
        self.invalid_weight_count = 0

    def add(self, points: Points, sign: int) -> None:
        used = points.used
        if self.moments is not None and not len(used):
            return
        weights = compute_weights(used, self._weighting)
        if weights is not None and (is_invalid := weights < 0).any():
            self.invalid_weight_count += sign * int(is_invalid.sum())
            used, weights = used.take(~is_invalid), weights[~is_invalid]
        batch_moments = Moments.from_arrays(used.xs, used.y, self._degree, weights)
        self.moments = batch_moments if self.moments is None else self.moments.add_moments(batch_moments, sign)


def _get_moment_accumulator(data: FitData, weighting: Weighting, degree: int) -> _MomentAccumulator:
    degree = max(1, degree) if data.predictor_count == 1 else 1
    name = f"sums {weighting} {'line' if degree == 1 else 'curve'}"
    return data.get_accumulator(name, lambda: _MomentAccumulator(degree, weighting), degree)


def get_moments(data: FitData, weighting: Weighting, degree: int = 1) -> Moments:
    """Return the exact weighted sums of products of 1, x, …, x^`degree` and y over the fitted points."""
    moments = _get_moment_accumulator(data, weighting, degree).moments
    assert moments is not None
    return moments


def validate_settings(data: FitData) -> FitFailure | None:
    """Return a failure if the degree is invalid for the number of predictors."""
    if data.predictor_count > 1 and (polynomial := data.spec.polynomial) and polynomial.degree != 1:
        return FitFailure(N_("With several predictors the degree must be 1."))
    return None


def validate_weights(data: FitData, weighting: Weighting, degree: int = 1) -> FitFailure | None:
    """Return a failure if the settings are invalid, no point is usable, or a weight or σ is out of range."""
    if failure := validate_settings(data):
        return failure
    if data.skipped_count and not data.n:
        return FitFailure(N_("No row can be used. The list of skipped rows says why."))
    if data.has_range and data.point_count and not data.n:
        return FitFailure(N_("No point lies in the stretch."))
    if weighting == "none" or not _get_moment_accumulator(data, weighting, degree).invalid_weight_count:
        return None
    points = data.points
    weights = compute_weights(points, weighting)
    assert weights is not None
    row = data.format_row(int(np.argmax((weights < 0) & (points.status == PointStatus.USED))))
    if weighting == "weights":
        return FitFailure(N_("Row {row} has a negative weight. Correct it or leave the row out."), {"row": row})
    text = N_("Row {row} has {sigma} that is not above zero. Correct it or leave the row out.")
    return FitFailure(text, {"row": row, "sigma": "σ" + weighting[-1]})
