"""Arrays of points, with their weights or σ and their fit status."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from lsqgui.arrays import Floats, Indices, Mask
from lsqgui.data.transforms import Transform


class PointStatus(IntEnum):
    """Whether a point is fitted, and if not, why."""

    USED = 0
    EXCLUDED = 1
    MISSING = 2
    OUTSIDE_DOMAIN = 3
    ZERO_WEIGHT = 4
    OUTSIDE_RANGE = 5
    OTHER_GROUP = 6
    NO_WEIGHT = 7


SKIPPED_STATUSES = (PointStatus.MISSING, PointStatus.OUTSIDE_DOMAIN, PointStatus.ZERO_WEIGHT, PointStatus.NO_WEIGHT)
"""The statuses of points that cannot be fitted, as opposed to those that the user has excluded."""


@dataclass(frozen=True)
class Points:
    """Parallel arrays with one element per point. `xs` has an array per predictor; `status` holds `Status` values."""

    xs: tuple[Floats, ...]
    y: Floats
    status: NDArray[np.uint8]
    weights: Floats | None = None
    sigma_x: Floats | None = None
    sigma_y: Floats | None = None

    @classmethod
    def from_xy(cls, x: Floats, y: Floats) -> Points:
        """Return unweighted points at (`x`, `y`), all with the status `USED`."""
        return cls((x,), y, np.zeros(len(x), np.uint8))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> Floats:
        """The first predictor."""
        return self.xs[0]

    def take(self, rows: Indices | slice | Mask) -> Points:
        """Return the points selected by `rows`."""
        optional_arrays = (
            None if array is None else array[rows] for array in (self.weights, self.sigma_x, self.sigma_y)
        )
        return Points(tuple(x[rows] for x in self.xs), self.y[rows], self.status[rows], *optional_arrays)

    def transform(self, transform_x: Transform, transform_y: Transform) -> Points:
        """Return these raw points transformed, with their σ propagated to first order."""
        if transform_x.is_identity and transform_y.is_identity:
            return self
        xs, y, status = tuple(map(transform_x.apply, self.xs)), transform_y.apply(self.y), self.status.copy()
        undefined = np.flatnonzero(~are_finite([*xs, y]))
        has_values = np.isin(status[undefined], (PointStatus.USED, PointStatus.ZERO_WEIGHT, PointStatus.NO_WEIGHT))
        status[undefined[has_values]] = PointStatus.OUTSIDE_DOMAIN
        sigma_x = None if self.sigma_x is None else transform_x.propagate_sigma(self.x, self.sigma_x)
        sigma_y = None if self.sigma_y is None else transform_y.propagate_sigma(self.y, self.sigma_y)
        return Points(xs, y, status, self.weights, sigma_x, sigma_y)

    @cached_property
    def _used_subset(self) -> Points | None:
        """None if all points are used; caching `self` would create a reference cycle."""
        return self.take(np.flatnonzero(self.status == PointStatus.USED.value)) if self.status.any() else None

    @property
    def used(self) -> Points:
        """The points whose status is `USED`."""
        return self if self._used_subset is None else self._used_subset

    @property
    def drawable_mask(self) -> Mask:
        """The mask of the points that have finite coordinates and belong to the series' group."""
        return np.asarray(are_finite([*self.xs, self.y]) & (self.status != PointStatus.OTHER_GROUP.value))

    def compute_weights(self, sigma: Floats | None) -> Floats | None:
        """Return 1/`sigma`², or the relative weights if `sigma` is None. An invalid σ gives the weight −1."""
        if sigma is None:
            return self.weights
        with np.errstate(all="ignore"):
            weights = 1 / (sigma * sigma)
        return np.where((sigma > 0) & (weights > 0) & np.isfinite(weights), weights, -1.0)


def are_finite(arrays: Sequence[Floats]) -> Mask:
    """Return the mask of the elements that are finite in all `arrays`."""
    return reduce(np.logical_and, map(np.isfinite, arrays))


def classify_weights(weights: Floats | None, point_count: int) -> NDArray[np.uint8]:
    """Return the status of each point: `ZERO_WEIGHT` for a weight of 0, `NO_WEIGHT` for NaN, otherwise `USED`."""
    status = np.zeros(point_count, np.uint8)
    if weights is not None:
        status[weights == 0] = PointStatus.ZERO_WEIGHT
        status[np.isnan(weights)] = PointStatus.NO_WEIGHT
    return status
