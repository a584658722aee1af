"""The mapping between data and pixels, in float64."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.arrays import Floats, Mask
from lsqgui.document.axis_scales import LINEAR, Scales
from lsqgui.document.view import View

MAX_PIXEL_COORDINATE = 20_000.0
"""Pixel coordinates are clamped to ± this value, so that Qt's fixed-point rasterizer does not overflow."""


def _apply_mapping[V: (float, Floats)](mapping: Callable[[Floats], Floats], values: V) -> V:
    mapped = mapping(np.asarray(values))
    return mapped if isinstance(values, np.ndarray) else float(mapped)


@dataclass(frozen=True)
class AxesTransform:
    """The mapping from data values to pixels for one pair of axes.

    `view` fills the pixel rectangle (`left`, `top`, `width`, `height`). `scales` convert x and y values to the axis
    coordinates of `view`.
    """

    view: View
    left: int
    top: int
    width: int
    height: int
    scales: Scales = LINEAR
    legend_box: QRectF | None = field(default=None, compare=False)
    """The box in which the legend was painted, if it is inside the axes."""

    @cached_property
    def is_linear(self) -> bool:
        return self.scales[0].is_linear and self.scales[1].is_linear

    @property
    def linear(self) -> AxesTransform:
        """This transform with linear scales, so that it takes axis coordinates instead of data values."""
        return self if self.is_linear else replace(self, scales=LINEAR)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def rect(self) -> QRectF:
        return QRectF(self.left, self.top, self.width, self.height)

    @property
    def pixel_size(self) -> tuple[float, float]:
        """The width and height of one pixel in axis coordinates."""
        return self.view.width / self.width, self.view.height / self.height

    def x_to_pixel[V: (float, Floats)](self, x: V) -> V:
        """Convert data `x` to a horizontal pixel position."""
        coordinate = x if self.is_linear else _apply_mapping(self.scales[0].to_coordinate, x)
        return self.left + (coordinate - self.view.left) * (self.width / self.view.width)

    def y_to_pixel[V: (float, Floats)](self, y: V) -> V:
        """Convert data `y` to a vertical pixel position."""
        coordinate = y if self.is_linear else _apply_mapping(self.scales[1].to_coordinate, y)
        return self.top + (self.view.top - coordinate) * (self.height / self.view.height)

    def pixel_to_x[V: (float, Floats)](self, pixel: V) -> V:
        """Convert the horizontal position `pixel` to data x."""
        return _apply_mapping(self.scales[0].to_value, self.view.left + (pixel - self.left) * self.pixel_size[0])

    def pixel_to_y[V: (float, Floats)](self, pixel: V) -> V:
        """Convert the vertical position `pixel` to data y."""
        return _apply_mapping(self.scales[1].to_value, self.view.top - (pixel - self.top) * self.pixel_size[1])

    def to_coordinates(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert data `x` and `y` to axis coordinates."""
        return self.scales[0].to_coordinate(x), self.scales[1].to_coordinate(y)

    def to_pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert data `x` and `y` to pixels, clamped to ±`MAX_PIXEL_COORDINATE`."""
        return self.x_to_pixel(x).clip(-MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE), self.y_to_pixel(y).clip(
            -MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE
        )

    def to_clamped_pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert data `x` and `y` to pixels, clamped to 3 px outside the axes. This clips axis-aligned lines only."""
        return self.x_to_pixel(x).clip(self.left - 3, self.right + 3), self.y_to_pixel(y).clip(
            self.top - 3, self.bottom + 3
        )

    def contains_points(self, x: Floats, y: Floats, margin: float = 0.0) -> Mask:
        """Return which points (`x`, `y`) are inside the axes or within `margin` pixels of them."""
        x, y = self.to_coordinates(x, y)
        view, (dx, dy) = self.view, (margin * size for size in self.pixel_size)
        return (x >= view.left - dx) & (x <= view.right + dx) & (y >= view.bottom - dy) & (y <= view.top + dy)

    def clip_lines(
        self, x: Floats, y: Floats, dx: Floats, dy: Floats, t_range: tuple[float, float]
    ) -> tuple[Floats, ...]:
        """Clip the lines (x, y) + t·(dx, dy), for t in `t_range`, to the axes (Liang–Barsky).

        Return the pixel arrays x0, y0, x1, y1 of the visible segments.
        """
        if not self.is_linear:
            (x, y), (end_x, end_y) = self.to_coordinates(x, y), self.to_coordinates(x + dx, y + dy)
            return self.linear.clip_lines(x, y, end_x - x, end_y - y, t_range)
        starts, steps = (self.x_to_pixel(x), self.y_to_pixel(y)), (dx / self.pixel_size[0], -dy / self.pixel_size[1])
        t_enter, t_exit = (np.full(len(x), end) for end in t_range)
        for start, step, min_edge, max_edge in zip(
            starts, steps, (self.left, self.top), (self.right, self.bottom), strict=True
        ):
            t_min_edge, t_max_edge = (min_edge - 4 - start) / step, (max_edge + 4 - start) / step
            t_enter, t_exit = (
                np.maximum(t_enter, np.minimum(t_min_edge, t_max_edge)),
                np.minimum(t_exit, np.maximum(t_min_edge, t_max_edge)),
            )
        is_visible = (t_enter <= t_exit) & np.isfinite(t_exit - t_enter)
        return tuple(
            (start + t * step)[is_visible] for t in (t_enter, t_exit) for start, step in zip(starts, steps, strict=True)
        )
