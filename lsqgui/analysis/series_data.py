"""One series of one revision of a table, with accumulators that follow edits without reading every row again."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.extraction import extract_points
from lsqgui.data.points import Points, PointStatus
from lsqgui.data.replicates import get_response_column
from lsqgui.data.series import Series, Sigma, Style
from lsqgui.data.table import Column, Table
from lsqgui.data.uncertainty import StatedSigma, find_sigma_y_owner, get_sigma_x, get_sigma_y
from lsqgui.errors import StaleError
from lsqgui.fitting.dataset import Variable
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental.accumulator import Accumulator, FitAccumulator, XRange
from lsqgui.fitting.spec import FitSpec


class _UnusedPointCache:
    """The drawable points that are not fitted. Only a change to one of them invalidates the cache."""

    def __init__(self) -> None:
        self.points: Points | None = None

    def add(self, points: Points, sign: int) -> None:
        if self.points is not None and ((points.status != PointStatus.USED) & points.drawable_mask).any():
            self.points = None


def _describe_variable(table: Table, index: int, sigma: Sigma | None = None, is_single: bool = True) -> Variable:
    """Describe column `index`, whose σ is `sigma`. Unless it `is_single`, other columns replicate it."""
    column = table.columns[index]
    column_type = column.kind if column.kind == "date" or column.kind == "time" else "number"
    if sigma is None:
        return Variable(column.name, column_type)
    constant = sigma.value if sigma.kind == "constant" and is_single else None
    return Variable(column.name, column_type, True, StatedSigma(table, sigma, index).is_relative, constant)


class SeriesData(FitData):
    """The points of `series` in the current revision of `table`.

    It takes over the accumulators of `previous` if they cover the same points. `is_provisional` marks a frame of a
    drag, whose fit may use a warm start.
    """

    def __init__(
        self,
        table: Table,
        series: Series,
        spec: FitSpec,
        previous: SeriesData | None = None,
        is_provisional: bool = False,
    ) -> None:
        columns = table.columns
        self.sigma_x, self.sigma_y = get_sigma_x(columns, series), get_sigma_y(columns, series)
        first = _describe_variable(table, series.x[0], self.sigma_x)
        predictors = first, *(_describe_variable(table, index) for index in series.x[1:])
        response = _describe_variable(table, find_sigma_y_owner(columns, series), self.sigma_y, not series.replicates)
        super().__init__(spec, predictors, response, series.weights is not None)
        self.is_provisional, self.replicate_count = is_provisional, len(series.y_columns)
        self._table, self._revision, self.series = table, table.revision, series
        column_metadata = [(column.name, column.unit, column.sigma) for column in columns]
        series_key = replace(series, name="", style=Style(), x_from=None, x_to=None)
        self._identity = table, series_key, spec.transform_x, spec.transform_y, column_metadata
        self._accumulators: dict[str, tuple[Hashable, int, Accumulator]] = {}
        self._changed_points: dict[Table, Points] = {}
        if previous and previous._identity == self._identity:
            if (previous.series.x_from, previous.series.x_to) == (series.x_from, series.x_to):
                self._accumulators = previous._accumulators
            elif previous.is_current:
                self._update_fit_range(previous)

    def _update_fit_range(self, previous: SeriesData) -> None:
        """Take over the accumulators of `previous`, updating them for the rows that enter or leave the fit range."""
        x, is_affected = self._table[self.series.x[0]], np.zeros(len(self._table), bool)
        old, new = previous.series, self.series
        for limits, default in (((old.x_from, new.x_from), -np.inf), ((old.x_to, new.x_to), np.inf)):
            low, high = sorted(default if limit is None else limit for limit in limits)
            if low != high:
                is_affected |= (x >= low) & (x <= high)
        rows = np.flatnonzero(is_affected)
        if len(rows) < len(x) / 4:
            before, after = (data.extract_transformed_points(self._table.take(rows)) for data in (previous, self))
            for name, (key, change_count, accumulator) in previous._accumulators.items():
                if change_count == self._table.change_count:
                    accumulator.add(before, -1)
                    accumulator.add(after, 1)
                    self._accumulators[name] = key, change_count, accumulator
            previous._accumulators.clear()

    @property
    def is_current(self) -> bool:
        return self._table.revision == self._revision

    def require_current(self) -> None:
        """Raise StaleError if the table has been edited since this object was created."""
        if not self.is_current:
            raise StaleError(f"the table is at revision {self._table.revision}, but this data is for {self._revision}")

    @property
    def table(self) -> Table:
        self.require_current()
        return self._table

    @property
    def x_column(self) -> Column:
        """The first predictor."""
        return self.table.columns[self.series.x[0]]

    @property
    def y_column(self) -> Column:
        return get_response_column(self.table.columns, self.series)

    @property
    def point_count(self) -> int:
        return len(self._table) * self.replicate_count

    @property
    def has_range(self) -> bool:
        return self.series.has_range

    def get_point_indices(self, rows: Indices) -> Indices:
        """Return the indices of all the points in these `rows` of the table."""
        count = self.replicate_count
        return rows if count == 1 else (rows[:, None] * count + np.arange(count)).ravel()

    def get_rows(self, indices: Indices) -> Indices:
        """Return the distinct rows that hold the points at the ascending `indices`."""
        return indices if self.replicate_count == 1 else np.unique(indices // self.replicate_count)

    def locate_point(self, index: int) -> tuple[int, int]:
        """Return the row and the y column of the point at `index`."""
        row, replicate = divmod(index, self.replicate_count)
        return row, self.series.y_columns[replicate]

    def format_row(self, index: int) -> str:
        """Return the row of the point at `index`, counted from 1, and among replicates its column: “3 (A_2)”."""
        row, column = self.locate_point(index)
        return f"{row + 1} ({self.table.columns[column].name})" if self.series.replicates else str(row + 1)

    @cached_property
    def _points(self) -> Points:
        return self.extract_transformed_points(self._table)

    @property
    def points(self) -> Points:
        self.require_current()
        return self._points

    def extract_transformed_points(self, table_rows: Table) -> Points:
        """Return the transformed points of this series in `table_rows`."""
        return extract_points(table_rows, self.series).transform(self.spec.transform_x, self.spec.transform_y)

    def get_raw_points(self, indices: Indices | slice) -> Points:
        count = self.replicate_count
        if count == 1:
            return extract_points(self.table.take(indices), self.series)
        indices = np.arange(*indices.indices(self.point_count)) if isinstance(indices, slice) else indices
        points = extract_points(self.table.take(indices // count), self.series)
        return points.take(np.arange(len(indices)) * count + indices % count)

    def get_accumulator[A: Accumulator](self, name: str, factory: Callable[[], A], key: Hashable = None) -> A:
        """Return the accumulator `name`, updated from the table's change log.

        `factory` recreates it when `key` changes.
        """
        table = self.table
        old_key, change_count, accumulator = self._accumulators.pop(name, (None, 0, None))
        changes = table.get_changes_since(change_count) if accumulator is not None and old_key == key else None
        if accumulator is None or changes is None:
            accumulator = factory()
            accumulator.add(self.points, 1)
        for table_rows, sign in changes or ():
            if table_rows not in self._changed_points:
                self._changed_points[table_rows] = self.extract_transformed_points(table_rows)
            accumulator.add(self._changed_points[table_rows], sign)
        self._accumulators[name] = key, table.change_count, accumulator
        return cast(A, accumulator)

    def copy_accumulators(self, source: SeriesData) -> None:
        """Take independent copies of the fitting accumulators of `source`, whose table has the same contents."""
        for name, (key, change_count, accumulator) in list(source._accumulators.items()):
            if isinstance(accumulator, FitAccumulator) and source.table.get_changes_since(change_count) is not None:
                current = source.get_accumulator(name, type(accumulator), key)
                self._accumulators[name] = key, self.table.change_count, copy.copy(current)

    @property
    def x_range(self) -> tuple[float, float]:
        """The minimum and maximum fitted x. During a large drag the range may be too wide."""
        if self.get_accumulator("span", XRange).is_stale and not self.is_in_large_drag:
            del self._accumulators["span"]
        x_range = self.get_accumulator("span", XRange)
        return x_range.low, x_range.high

    @property
    def unused_points(self) -> Points:
        """The drawable points that are not fitted."""
        cache = self.get_accumulator("unused", _UnusedPointCache)
        if cache.points is None:
            points = (
                self.get_points(slice(0))
                if self.count_points(PointStatus.USED, PointStatus.OTHER_GROUP) == self.point_count
                else self.points
            )
            cache.points = points.take(np.flatnonzero((points.status != PointStatus.USED.value) & points.drawable_mask))
        return cache.points
