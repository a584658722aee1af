"""The input of every solver: points under a `FitSpec`, and accumulators over them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import cast

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.data.coordinates import Coordinates
from lsqgui.data.points import SKIPPED_STATUSES, Points, PointStatus
from lsqgui.fitting.dataset import Dataset, Variable
from lsqgui.fitting.incremental.accumulator import Accumulator, StatusCounts
from lsqgui.fitting.spec import FitSpec

MAX_LIVE_POINTS = 100_000
"""Above this, work that reads every point waits for the end of a drag."""
_MEDIAN_SUBSAMPLE_SIZE = 500


class FitData(ABC):
    """Points as a solver reads them. `ArrayData` holds fixed arrays; the window's subclass follows an edited table.

    A solver that asks only for accumulators and subsamples takes a time that does not depend on the number of points,
    wherever the accumulators are kept between edits.
    """

    is_provisional = False
    """Whether this is a frame of a drag, whose fit may continue from a warm start."""
    replicate_count = 1
    """The number of consecutive points that share a row."""

    def __init__(self, spec: FitSpec, predictors: tuple[Variable, ...], response: Variable, has_weights: bool) -> None:
        self.spec, self.predictors, self.response, self.has_weights = spec, predictors, response, has_weights
        self.has_sigma_x, self.has_sigma_y = predictors[0].has_sigma, response.has_sigma
        self.coordinates: Coordinates | None = None
        """The coordinates shared with other series. Read them through `fitting.coordinates`."""

    @property
    @abstractmethod
    def point_count(self) -> int:
        """The number of points, whatever their status."""

    @property
    @abstractmethod
    def points(self) -> Points:
        """All points, transformed. This is O(n), so it is avoided during a large drag."""

    @abstractmethod
    def get_raw_points(self, indices: Indices | slice) -> Points:
        """Return the untransformed points at `indices`."""

    @abstractmethod
    def get_accumulator[A: Accumulator](self, name: str, factory: Callable[[], A], key: Hashable = None) -> A:
        """Return the accumulator `name` with all points added. `factory` recreates it when `key` changes."""

    def format_row(self, index: int) -> str:
        """Return the name by which a message refers to the point at `index`."""
        return str(index + 1)

    @property
    def predictor_count(self) -> int:
        return len(self.predictors)

    @property
    def is_line(self) -> bool:
        """Whether the model is a polynomial of degree 1 in one predictor."""
        polynomial = self.spec.polynomial
        return polynomial is not None and polynomial.degree == self.predictor_count == 1

    @property
    def is_in_large_drag(self) -> bool:
        return self.is_provisional and self.point_count > MAX_LIVE_POINTS

    @property
    def has_range(self) -> bool:
        """Whether a fit range excludes some points."""
        return self.count_points(PointStatus.OUTSIDE_RANGE) > 0

    def count_points(self, *statuses: PointStatus) -> int:
        """Return the number of points whose status is among `statuses`."""
        counts = self.get_accumulator("counts", StatusCounts).counts
        return sum(int(counts[status]) for status in statuses)

    @property
    def n(self) -> int:
        """The number of fitted points."""
        return self.count_points(PointStatus.USED)

    @property
    def skipped_count(self) -> int:
        """The number of points that cannot be fitted."""
        return self.count_points(*SKIPPED_STATUSES)

    @property
    def x_range(self) -> tuple[float, float]:
        """The minimum and maximum fitted x."""
        x = self.points.used.x
        return float(x.min(initial=np.inf)), float(x.max(initial=-np.inf))

    def get_points(self, indices: Indices | slice) -> Points:
        """Return the transformed points at `indices`, without reading the others."""
        return self.get_raw_points(indices).transform(self.spec.transform_x, self.spec.transform_y)

    def find_indices(self, *statuses: PointStatus) -> Indices:
        """Return the indices of the points whose status is among `statuses`."""
        return np.flatnonzero(np.isin(self.points.status, statuses))

    def subsample_indices(self, max_count: int) -> Indices:
        """Return the indices of all fitted points, or of about `max_count` that are evenly spaced among them."""
        step = self.n // max_count + 1
        while math.gcd(step, self.replicate_count) > 1:  # such a step would skip whole replicate columns
            step += 1
        indices = np.arange(0, self.point_count, step)
        if self.n < self.point_count:
            indices = indices[self.get_points(indices).status == PointStatus.USED]
        if not min(max_count, self.n) <= 4 * len(indices) <= 8 * max_count:  # the stride aliases with the exclusions
            indices = self.find_indices(PointStatus.USED)[::step]
        return indices

    def subsample(self, max_count: int) -> Points:
        """Return all fitted points, or about `max_count` that are evenly spaced among them."""
        return self.get_points(self.subsample_indices(max_count))

    def subsample_dataset(self, max_count: int) -> Dataset:
        """Return a copy of the raw values of all fitted points, or of about `max_count` of them."""
        return Dataset(self.get_raw_points(self.subsample_indices(max_count)), self.predictors, self.response)

    @cached_property
    def _raw_medians(self) -> list[Floats]:
        points = self.get_raw_points(slice(None, None, self.point_count // _MEDIAN_SUBSAMPLE_SIZE + 1))
        finite = (values[np.isfinite(values)] for values in (points.x, points.y))
        return [np.median(values, keepdims=True) if len(values) else np.ones(1) for values in finite]

    @property
    def typical_x(self) -> Floats:
        """The approximate median of raw x. Its sign selects the branch when a square transform is inverted."""
        return self._raw_medians[0]

    @property
    def typical_y(self) -> Floats:
        return self._raw_medians[1]


class ArrayData(FitData):
    """A `Dataset` under a `FitSpec`."""

    def __init__(self, dataset: Dataset, spec: FitSpec) -> None:
        super().__init__(spec, dataset.predictors, dataset.response, dataset.points.weights is not None)
        self._raw_points = dataset.points
        self._accumulators: dict[tuple[str, Hashable], Accumulator] = {}

    @property
    def point_count(self) -> int:
        return len(self._raw_points)

    @cached_property
    def points(self) -> Points:
        return self._raw_points.transform(self.spec.transform_x, self.spec.transform_y)

    def get_raw_points(self, indices: Indices | slice) -> Points:
        return self._raw_points.take(indices)

    def get_accumulator[A: Accumulator](self, name: str, factory: Callable[[], A], key: Hashable = None) -> A:
        if (name, key) not in self._accumulators:
            accumulator = factory()
            accumulator.add(self.points, 1)
            self._accumulators[name, key] = accumulator
        return cast(A, self._accumulators[name, key])
