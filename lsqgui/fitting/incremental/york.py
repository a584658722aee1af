"""Updates York's line during a large drag by one Newton step from the previous fit, on accumulated sums."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsqgui import progress
from lsqgui.data.points import Points
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental.accumulator import WarmStart

MIN_POINT_COUNT = 10_000
"""Below this, a full fit is fast enough."""
_MAX_PREDICTED_REDUCTION = 1e-5
"""The maximum decrease in χ² per point. The error of the step is then below 1% of its length."""
_BLOCK_SIZE = 1 << 14


class Line(NamedTuple):
    """The line through (`x`, `y`) with `slope`."""

    x: float
    y: float
    slope: float


@dataclass
class YorkWarmStart(WarmStart):
    """The line from the latest full fit."""

    line: Line | None = None


class NewtonStep(NamedTuple):
    """The line and its χ² after one Newton step."""

    line: Line
    chi_squared: float
    precision: tuple[float, float, float]
    """The x at which height and slope are uncorrelated, and the Fisher information on each."""


class _ChiSquaredExpansion:
    """The second-order expansion of χ² about `line`.

    `products` is the weighted Gram matrix of 1, x, York's adjustment to x, and the residual.
    """

    def __init__(self, line: Line) -> None:
        self._line, self.products, self.curvature_correction = line, np.zeros((4, 4)), 0.0

    @np.errstate(all="ignore")
    def add(self, points: Points, sign: int) -> None:
        line, used = self._line, points.used
        assert used.sigma_x is not None and used.sigma_y is not None
        for rows in progress.iterate_blocks(len(used), _BLOCK_SIZE):
            x, variance_x = used.x[rows] - line.x, used.sigma_x[rows] ** 2
            weights = 1 / (used.sigma_y[rows] ** 2 + line.slope**2 * variance_x)
            residuals = used.y[rows] - line.y - line.slope * x
            weighted_residuals = weights * residuals
            terms = np.array([np.ones(len(x)), x, line.slope * variance_x * weighted_residuals, residuals])
            self.products += sign * ((terms * weights) @ terms.T)
            self.curvature_correction += sign * float(variance_x @ weighted_residuals**2)


@np.errstate(all="ignore")
def take_newton_step(data: FitData, line: Line) -> NewtonStep | None:
    """Return the Newton step from `line`, or None if the points have moved too far for one step to be accurate."""
    expansion = data.get_accumulator("york expansion", lambda: _ChiSquaredExpansion(line), line)
    # The gradient involves x plus York's adjustment, and the Hessian x plus twice the adjustment.
    adjusted, doubled = (np.array([[1, 0, 0, 0], [0, 1, multiple, 0]]) for multiple in (1, 2))
    information, gradient = adjusted @ expansion.products @ adjusted.T, adjusted @ expansion.products[3]
    hessian = doubled @ expansion.products @ doubled.T - np.diag([0, expansion.curvature_correction])
    free = slice(0 if not data.spec.is_through_origin else 1, 2)
    if not np.isfinite(hessian).all() or not np.linalg.det(hessian[free, free]) > 0:
        return None
    step = np.zeros(2)
    step[free] = np.linalg.solve(hessian[free, free], gradient[free])
    predicted_reduction, weight = float(step @ gradient), float(information[0, 0])
    if not 0 <= predicted_reduction < _MAX_PREDICTED_REDUCTION * min(data.n, expansion.products[3, 3]):
        return None
    pivot = float(information[0, 1]) / weight if not data.spec.is_through_origin else 0.0
    precision = line.x + pivot, weight, float(information[1, 1]) - weight * pivot**2
    return NewtonStep(
        Line(line.x, line.y + step[0], line.slope + step[1]), expansion.products[3, 3] - predicted_reduction, precision
    )
