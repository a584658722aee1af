"""Aggregates that follow the addition and removal of points."""

from typing import Protocol

import numpy as np

from lsqgui.data.points import Points, PointStatus


class Accumulator(Protocol):
    """An aggregate over points that can be updated without reading all of them again."""

    def add(self, points: Points, sign: int) -> None:
        """Add `points` if `sign` is 1, and remove them if it is −1."""


class FitAccumulator:
    """An accumulator that never changes an array in place, so that a shallow copy can go to another thread."""

    def add(self, points: Points, sign: int) -> None:
        raise NotImplementedError


class WarmStart(FitAccumulator):
    """A previous solution, from which the frames of a drag continue. No change of points invalidates it."""

    def add(self, points: Points, sign: int) -> None:
        pass


class StatusCounts(FitAccumulator):
    """The number of points with each `Status`."""

    def __init__(self) -> None:
        self.counts = np.zeros(len(PointStatus), np.int64)

    def add(self, points: Points, sign: int) -> None:
        if points.status.any():
            self.counts = self.counts + sign * np.bincount(points.status, minlength=len(PointStatus))
        else:
            self.counts = self.counts.copy()
            self.counts[PointStatus.USED] += sign * len(points)


class XRange(FitAccumulator):
    """The minimum and maximum fitted x. Removing either leaves the range too wide, and sets `is_stale`."""

    def __init__(self) -> None:
        self.low, self.high, self.is_stale = np.inf, -np.inf, False

    def add(self, points: Points, sign: int) -> None:
        if len(x := points.used.x):
            low, high = float(x.min()), float(x.max())
            self.is_stale |= sign < 0 and (low <= self.low or high >= self.high)
            self.low, self.high = min(self.low, low), max(self.high, high)
