"""Replicate statistics and the lack-of-fit F test."""

from dataclasses import dataclass

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.fitting.result import FitResult, FTest

_MAX_INSPECTED_POINTS = 20_000


@dataclass(frozen=True)
class Replicates:
    """The mean and standard deviation of y at each distinct x."""

    x: Floats
    means: Floats
    sds: Floats
    """NaN where an x has one observation."""
    pure_error_ss: float
    """The weighted sum of squares of y about its mean at each x."""

    @classmethod
    def from_points(cls, points: Points) -> Replicates | None:
        """Return the replicate statistics of `points`, or None if no x is repeated or there are several predictors."""
        head = points.x[:_MAX_INSPECTED_POINTS]
        head_values = set(head.tolist())
        if len(points.xs) > 1 or (len(head_values) == len(head) and head_values.isdisjoint(points.x[-100:].tolist())):
            return None
        x, groups, counts = np.unique(points.x, return_inverse=True, return_counts=True)
        if len(x) == len(points):
            return None
        weights = points.compute_weights(points.sigma_y)
        weights = np.ones(len(points)) if weights is None else np.abs(weights)
        with np.errstate(all="ignore"):
            weighted_means = np.bincount(groups, weights * points.y) / np.bincount(groups, weights)
            means = np.bincount(groups, points.y) / counts
            sds = np.sqrt(np.bincount(groups, np.square(points.y - means[groups])) / (counts - 1))
            return cls(x, means, sds, float(weights @ np.square(points.y - weighted_means[groups])))

    def compute_lack_of_fit_test(self, result: FitResult) -> FTest | None:
        """Return the F test of the SSE of `result` against the pure error, or None if it does not apply."""
        if result.direction != "vertical" or result.is_exact or self.pure_error_ss <= 1e-20 * result.sse:
            return None
        return FTest.from_nested_models((result.sse, result.dof), (self.pure_error_ss, result.n - len(self.x)))
