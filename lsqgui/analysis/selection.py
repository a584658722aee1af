"""The rows or points that are selected."""

from dataclasses import dataclass, field, replace

import numpy as np

from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Indices


@dataclass(frozen=True, eq=False)
class Selection:
    """The table selects whole rows. The canvas selects points, of which one row may hold several."""

    rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    """Ascending."""
    points: Indices | None = None
    """Ascending indices of points in those rows, or None if the rows are selected whole."""
    y_columns: tuple[int, ...] = ()
    """The y columns of the series to which `points` refers."""

    @classmethod
    def from_points(cls, data: SeriesData, indices: Indices) -> Selection:
        """Return the selection of the points of `data` at the ascending `indices`."""
        return cls(data.get_rows(indices), indices, data.series.y_columns)

    def has_points_in(self, data: SeriesData) -> bool:
        """Return whether individual points are selected, and are indexed as those of `data` are."""
        return self.points is not None and self.y_columns == data.series.y_columns

    def get_points(self, data: SeriesData) -> Indices:
        """Return the indices of the selected points of `data`."""
        if self.points is not None and self.has_points_in(data):
            return self.points
        return data.get_point_indices(self.rows)

    def with_moved_rows(self, new_rows: Indices) -> Selection:
        """Return the same selection after each row k has moved to `new_rows[k]`."""
        moved = replace(self, rows=np.sort(new_rows[self.rows]))
        if self.points is None:
            return moved
        rows, replicates = np.divmod(self.points, len(self.y_columns))
        return replace(moved, points=np.sort(new_rows[rows] * len(self.y_columns) + replicates))
