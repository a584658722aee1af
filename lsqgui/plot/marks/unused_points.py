"""Marks for the points that are excluded from the fit."""

from dataclasses import dataclass

import numpy as np

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Mask
from lsqgui.data.points import Points, PointStatus
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.marks.basic import Dots, Mark
from lsqgui.plot.marks.density import Density
from lsqgui.plot.marks.scatter_layer import MAX_MARKER_COUNT, ScatterLayer, compute_marker_radius

_FADED_MARKER_OPACITY, _FADED_DENSITY_OPACITY = 0.45, 0.3


def _is_unused(points: Points) -> Mask:
    return np.asarray((points.status != PointStatus.USED.value) & points.drawable_mask)


class _UnusedCounter:
    count = 0

    def add(self, points: Points, sign: int) -> None:
        if points.status.any():
            self.count += sign * int(np.count_nonzero(_is_unused(points)))


class _UnusedDensity(Density):
    def add(self, points: Points, sign: int) -> None:
        mask = _is_unused(points)
        self.add_values(points.x[mask], points.y[mask], sign)


class _UnusedLayer(ScatterLayer):
    """A layer of unused points whose density is updated incrementally after edits and range changes."""

    _density_class = _UnusedDensity

    def __init__(self, data: SeriesData, count: int, color_role: ColorRole, cache_key: str) -> None:
        super().__init__(
            count,
            lambda: Points.from_xy(data.unused_points.x, data.unused_points.y),
            color_role,
            (data, f"unused {cache_key}"),
        )

    @property
    def _has_sigma(self) -> bool:
        return False


@dataclass(frozen=True)
class _FadedMark:
    mark: Mark
    opacity: float

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        context.painter.setOpacity(self.opacity)
        self.mark.paint(context, axes)
        context.painter.setOpacity(1.0)


def build_unused_mark(series: FittedSeries, cache_key: str) -> tuple[Mark | None, int]:
    """Return the mark for the unused points of `series`, or None if there are none, and their count.

    `cache_key` identifies the cached density. With several series, the points keep the color of their series.
    """
    data = series.data
    color_role: ColorRole = "point" if series.series_count > 1 else "muted"
    is_faded = data.series.has_range or series.series_count > 1
    if (
        not series.plots_observed_vs_fitted
        and (count := data.get_accumulator("unused count", _UnusedCounter).count) > MAX_MARKER_COUNT
    ):
        layer: ScatterLayer = _UnusedLayer(data, count, color_role, cache_key)
    else:
        x, y = series.get_plotted_x(data.unused_points), data.unused_points.y
        if (count := int(np.count_nonzero(np.isfinite(x)))) <= MAX_MARKER_COUNT:
            radius = max(3.0, compute_marker_radius(data.n + count))
            return Dots(
                x, y, color_role, radius, True, _FADED_MARKER_OPACITY if is_faded else 1.0
            ) if count else None, count
        layer = ScatterLayer.from_arrays(x, y, color_role)
    return _FadedMark(layer, _FADED_DENSITY_OPACITY) if is_faded else layer, count
