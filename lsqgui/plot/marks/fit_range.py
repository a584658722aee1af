"""The fitted x interval: its drag handles, and a graph that is faded outside it."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.transforms import Transform
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.marks.basic import Graph

HANDLE_WIDTH, HANDLE_HEIGHT = 10, 26
_EXTRAPOLATED_OPACITY, _EXTRAPOLATED_WIDTH_SCALE = 0.4, 0.6


@dataclass(frozen=True)
class FitRange:
    """The interval of x that is fitted. `transform` is the model's transform of x."""

    bounds: tuple[float | None, float | None]
    """The lower and upper bound in raw x. None is unbounded."""
    transform: Transform
    reference_value: float
    """A raw x that selects the sign when a square is inverted."""

    @classmethod
    def from_series(cls, fitted_series: FittedSeries) -> FitRange | None:
        """Return the range of `fitted_series`, or None if it has none or the horizontal axis does not show x."""
        data, series = fitted_series.data, fitted_series.data.series
        if not series.has_range or fitted_series.plots_observed_vs_fitted:
            return None
        return cls((series.x_from, series.x_to), data.spec.transform_x, float(data.typical_x[0]))

    @classmethod
    def from_data_range(cls, series: FittedSeries) -> FitRange:
        """Return the range from the minimum to the maximum fitted x of `series`."""
        return cls(series.data.x_range, Transform(), 1.0)

    @np.errstate(all="ignore")
    def locate_edges(self, axes: AxesTransform) -> dict[int, float]:
        """Map the index (0 or 1) of each visible bound to its horizontal pixel position."""
        pixels = axes.x_to_pixel(self.transform.apply(np.array(self.bounds, float))).tolist()
        return {index: pixel for index, pixel in enumerate(pixels) if axes.left <= pixel <= axes.right}

    def locate_handles(self, axes: AxesTransform) -> dict[int, float]:
        """Map each bound's index to the pixel position of its handle, which is at the side of `axes` if unbounded."""
        sides = sorted(
            (axes.left + HANDLE_WIDTH / 2, axes.right - HANDLE_WIDTH / 2), key=partial(self.pixel_to_raw_x, axes)
        )
        return {index: sides[index] for index in (0, 1) if self.bounds[index] is None} | self.locate_edges(axes)

    @np.errstate(all="ignore")
    def pixel_to_raw_x(self, axes: AxesTransform, pixel: float) -> float:
        """Convert the horizontal position `pixel` to raw x."""
        return float(
            self.transform.apply_inverse(axes.pixel_to_x(np.array([pixel])), np.array([self.reference_value]))[0]
        )

    def split_axis(self, axes: AxesTransform) -> list[tuple[float, float, bool]]:
        """Split the width of `axes` at the bounds into (left pixel, right pixel, whether the interval is fitted)."""
        start, end = self.bounds
        low, high = -math.inf if start is None else start, math.inf if end is None else end
        boundaries = sorted({axes.left, axes.right, *self.locate_edges(axes).values()})
        return [
            (left, right, low <= self.pixel_to_raw_x(axes, (left + right) / 2) <= high)
            for left, right in pairwise(boundaries)
        ]

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        """Paint the bounds with their drag handles. Exported figures omit them."""
        for pixel in self.locate_handles(axes).values():
            pixel_x, top = np.array([pixel]), np.array([float(axes.top)])
            context.set_style("muted", 1.0, 1.0)
            context.draw_axis_aligned_lines(pixel_x, top, pixel_x, top + axes.height)
            context.painter.drawRoundedRect(
                QRectF(pixel - HANDLE_WIDTH / 2, axes.top, HANDLE_WIDTH, HANDLE_HEIGHT), 3, 3
            )
            context.set_style("paper")
            ridges = pixel_x + np.array([-2, 2])
            context.draw_axis_aligned_lines(ridges, top + 7, ridges, top + HANDLE_HEIGHT - 7)


@dataclass(frozen=True)
class ExtrapolatedGraph(Graph):
    """A graph that is thinner and translucent outside `fit_range`."""

    fit_range: FitRange | None = None

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        assert self.fit_range
        faded = replace(
            self, width=self.width * _EXTRAPOLATED_WIDTH_SCALE, opacity=self.opacity * _EXTRAPOLATED_OPACITY
        )
        for left, right, is_fitted in self.fit_range.split_axis(axes):
            (self if is_fitted else faded).paint_interval(context, axes, left, right)
