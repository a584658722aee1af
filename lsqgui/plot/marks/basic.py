"""Basic marks, positioned in data coordinates. Line widths and radii are in pixels, and `fill` is an opacity."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from lsqgui.arrays import Floats, Indices
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import Curve
from lsqgui.plot.core import batch
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import LINE_SPACING, RenderContext, measure_text_width
from lsqgui.plot.core.theme import ColorRole

LINE_WIDTH = 2.2

_MAX_BAND_WIDTH_RATIO = 30
"""Where its curve is outside the axes, a band wider than this multiple of its median width is cut off."""


class Mark(Protocol):
    """An element of a plot that is positioned in data coordinates."""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        """Paint on `context`, using `axes` to convert data values to pixels."""


def _broadcast_floats(*parts: ArrayLike) -> tuple[Floats, ...]:
    return np.broadcast_arrays(*(np.atleast_1d(np.asarray(part, float)) for part in parts))


@dataclass(frozen=True)
class Segments:
    """Segments from (x, y) to (x + dx, y + dy), or, if `is_infinite`, the infinite lines through them."""

    x: ArrayLike
    y: ArrayLike
    dx: ArrayLike
    dy: ArrayLike
    color_role: ColorRole
    width: float = 1.0
    opacity: float = 1.0
    is_infinite: bool = False
    dashed: bool = True

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        x, y, dx, dy = _broadcast_floats(self.x, self.y, self.dx, self.dy)
        context.set_style(self.color_role, self.width, opacity=self.opacity, dashed=self.dashed)
        batch.draw_lines(
            context.painter, *axes.clip_lines(x, y, dx, dy, (-np.inf, np.inf) if self.is_infinite else (0.0, 1.0))
        )


@dataclass(frozen=True)
class Path:
    """A polyline, or a polygon if `fill` is nonzero."""

    x: ArrayLike
    y: ArrayLike
    color_role: ColorRole
    width: float = LINE_WIDTH
    fill: float = 0.0
    opacity: float = 1.0
    dashed: bool = True

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        pixel_x, pixel_y = axes.to_pixels(*_broadcast_floats(self.x, self.y))
        is_defined = ~np.isnan(pixel_x + pixel_y)
        if is_defined.any():
            context.set_style(self.color_role, self.width, self.fill, self.opacity, self.dashed)
            selection = is_defined if self.fill else slice(None)  # NaN leaves a gap in a polyline
            batch.draw_polyline(context.painter, pixel_x[selection], pixel_y[selection], closed=bool(self.fill))


def _sample_x(axes: AxesTransform, step_px: int) -> Floats:
    return axes.scales[0].to_value(np.linspace(axes.view.left, axes.view.right, axes.width // step_px + 2))


def _select_envelope(pixel_x: Floats, y: Floats) -> Indices:
    """Return the indices of the first, last, lowest and highest point in each pixel column, and of each gap's start."""
    columns, is_gap = np.floor(pixel_x), np.isnan(y)
    is_start = np.append(True, (np.diff(columns) != 0) | np.diff(is_gap))
    starts = np.flatnonzero(is_start)
    ends = np.append(starts[1:], len(y)) - 1
    order = np.lexsort((y, np.cumsum(is_start)))
    return np.unique(np.concatenate([starts, ends, order[starts], order[ends]]))


def _add_detail_points(
    curve: Curve, axes: AxesTransform, x: Floats, y: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Add points to the polyline (`x`, `y`) wherever `curve` departs from it by over `tolerance` pixels."""
    grid = np.sort(x[np.isfinite(x)])
    if not isinstance(curve, FormulaCurve) or len(grid) < 2 or not len(detail_x := curve.list_detail_points(grid)):
        return x, y
    detail_y, margin = curve(detail_x), (axes.top - 50, axes.bottom + 50)
    interpolated_y = np.interp(axes.x_to_pixel(detail_x), axes.x_to_pixel(x), axes.y_to_pixel(y).clip(*margin))
    is_missed = np.abs(axes.y_to_pixel(detail_y).clip(*margin) - interpolated_y) > tolerance
    if not is_missed.any():
        return x, y
    x, y = np.append(x, detail_x), np.append(y, detail_y)
    order = np.argsort(axes.x_to_pixel(x))
    return x[order], y[order]


def _sample_curve(curve: Curve, axes: AxesTransform, left: float, right: float) -> tuple[Floats, Floats]:
    """Sample `curve` adaptively between the pixels `left` and `right`, and insert NaN at each pole."""
    pixel_x = np.linspace(left, right, int(right - left) // 3 + 2)
    for _refinement in range(3):
        x = axes.pixel_to_x(pixel_x)
        y = curve(x)
        pixel_y = axes.y_to_pixel(y).clip(axes.top - 50, axes.bottom + 50)
        is_bend = np.abs(np.diff(pixel_y, 2)) > 1.5
        bend_indices = np.flatnonzero(np.append(is_bend, False) | np.append(False, is_bend))
        if not len(bend_indices) or len(pixel_x) > 8 * axes.width:
            break
        new_pixel_x = pixel_x[bend_indices, None] + np.diff(pixel_x)[bend_indices, None] * [0.25, 0.5, 0.75]
        pixel_x = np.sort(np.append(pixel_x, new_pixel_x))
    coarse_count = len(x)
    x, y = _add_detail_points(curve, axes, x, y, 1.0)
    if has_details := len(x) > coarse_count:
        pixel_y = axes.y_to_pixel(y).clip(axes.top - 50, axes.bottom + 50)
    jump_indices = np.flatnonzero(np.abs(np.diff(pixel_y)) >= axes.height + 100)
    if len(jump_indices):  # at a pole, the jump has the opposite sign to the slope on both sides
        direction = np.sign(np.diff(y)[jump_indices] * np.diff(x)[jump_indices])
        jump_indices = jump_indices[
            (curve.slope(x[jump_indices]) * direction < 0) & (curve.slope(x[jump_indices + 1]) * direction < 0)
        ]
        x, y = np.insert(x, jump_indices + 1, x[jump_indices]), np.insert(y, jump_indices + 1, np.nan)
    indices = _select_envelope(axes.x_to_pixel(x), y) if has_details else slice(None)
    return x[indices], y[indices]


@dataclass(frozen=True)
class Graph:
    """The graph of y = curve(x), or of x = curve(y) if `is_x_of_y`."""

    curve: Curve
    color_role: ColorRole
    is_x_of_y: bool = False
    width: float = LINE_WIDTH
    opacity: float = 1.0

    def create_halo(self) -> Graph:
        """Return a wider copy in the background color, which separates the graph from dense points."""
        return replace(self, color_role="paper", width=self.width + 2, opacity=0.85)

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        if self.is_x_of_y and not axes.is_linear:
            y = axes.pixel_to_y(np.arange(axes.top, axes.bottom + 3.0, 3))
            Path(self.curve(y), y, self.color_role, self.width, opacity=self.opacity).paint(context, axes)
            return
        if not (self.curve.is_straight and axes.is_linear):
            self.paint_interval(context, axes, axes.left, axes.right)
            return
        start = np.array([axes.view.bottom if self.is_x_of_y else axes.view.left])
        slope = self.curve.slope(start)[0]
        x, y = (self.curve(start), start) if self.is_x_of_y else (start, self.curve(start))
        dx, dy = (slope, 1.0) if self.is_x_of_y else (1.0, slope)
        Segments(x, y, dx, dy, self.color_role, self.width, self.opacity, is_infinite=True).paint(context, axes)

    def paint_interval(self, context: RenderContext, axes: AxesTransform, left: float, right: float) -> None:
        """Paint the part of the graph between the horizontal pixel positions `left` and `right`."""
        ends = axes.pixel_to_x(np.array([left, right], float))
        slope = self.curve.slope(ends)[0] if self.curve.is_straight else 0.0
        if self.curve.is_straight and axes.is_linear and (slope or not self.is_x_of_y):
            bottom = np.array([axes.view.bottom])
            y = bottom + (ends - self.curve(bottom)) / slope if self.is_x_of_y else self.curve(ends)
            Segments(ends[0], y[0], np.diff(ends), np.diff(y), self.color_role, self.width, self.opacity).paint(
                context, axes
            )
            return
        if self.is_x_of_y:
            y = axes.pixel_to_y(np.arange(axes.top, axes.bottom + 3.0, 3))
            x = self.curve(y)
            x = np.where((x >= ends.min()) & (x <= ends.max()), x, np.nan)
        else:
            x, y = _sample_curve(self.curve, axes, left, right)
        Path(x, y, self.color_role, self.width, opacity=self.opacity).paint(context, axes)


@dataclass(frozen=True)
class Band:
    """The filled region curve(x) ± half_width(x)."""

    curve: Curve
    half_width: Callable[[Floats], Floats]
    color_role: ColorRole
    fill: float
    may_have_poles: bool = False

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        x = _sample_x(axes, 6)
        center_y, half_width = self.curve(x), self.half_width(x)
        if self.may_have_poles:  # near a pole the band diverges, and would fill the axes
            max_half_width = _MAX_BAND_WIDTH_RATIO * np.median(np.nan_to_num(half_width, nan=np.inf))
            is_divergent = ~(half_width <= max_half_width) & ~axes.contains_points(x, center_y)
            runs = (run[~is_divergent[run]] for run in np.split(np.arange(len(x)), np.flatnonzero(is_divergent)))
            bounded_indices = max(runs, key=len)
            x, center_y = _add_detail_points(self.curve, axes, x[bounded_indices], center_y[bounded_indices], 2.0)
            if len(x) == len(bounded_indices):
                half_width = half_width[bounded_indices]
            else:
                indices = _select_envelope(axes.x_to_pixel(x), center_y)
                x, center_y, half_width = x[indices], center_y[indices], self.half_width(x[indices])
                is_bounded = (half_width <= max_half_width) | axes.contains_points(x, center_y)
                x, center_y, half_width = x[is_bounded], center_y[is_bounded], half_width[is_bounded]
        outline = np.concatenate([center_y + half_width, (center_y - half_width)[::-1]])
        Path(np.concatenate([x, x[::-1]]), outline, self.color_role, 0, self.fill).paint(context, axes)


@dataclass(frozen=True)
class Dots:
    """Markers at (x, y)."""

    x: ArrayLike
    y: ArrayLike
    color_role: ColorRole
    radius: float = 4.0
    hollow: bool = False
    opacity: float = 1.0

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        x, y = _broadcast_floats(self.x, self.y)
        is_visible = axes.contains_points(x, y, self.radius)
        context.draw_markers(
            *axes.to_pixels(x[is_visible], y[is_visible]),
            self.radius * context.theme.stroke_scale,
            self.color_role,
            self.opacity,
            self.hollow,
        )


@dataclass(frozen=True)
class Boxes:
    """Rectangles with opposite corners (x0, y0) and (x1, y1)."""

    x0: ArrayLike
    y0: ArrayLike
    x1: ArrayLike
    y1: ArrayLike
    color_role: ColorRole
    fill: float = 0.3
    width: float = 0.0

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        x0, y0, x1, y1 = _broadcast_floats(self.x0, self.y0, self.x1, self.y1)
        context.set_style(self.color_role, self.width, self.fill, dashed=False)
        batch.draw_rectangles(context.painter, *axes.to_clamped_pixels(x0, y0), *axes.to_clamped_pixels(x1, y1))


@dataclass(frozen=True)
class Cross:
    """A cross that marks a mean or a minimum."""

    x: ArrayLike
    y: ArrayLike
    color_role: ColorRole = "text"

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        self.paint_at(context, *axes.to_pixels(*_broadcast_floats(self.x, self.y)), self.color_role)

    @staticmethod
    def paint_at(context: RenderContext, pixel_x: Floats, pixel_y: Floats, color_role: ColorRole) -> None:
        """Paint a cross with a halo at (`pixel_x`, `pixel_y`)."""
        arm = 7 * context.theme.stroke_scale * np.array([1.0, 0.0])
        context.set_style("paper", 5)
        for _layer in range(2):
            batch.draw_lines(context.painter, pixel_x - arm, pixel_y - arm[::-1], pixel_x + arm, pixel_y + arm[::-1])
            context.set_style(color_role, 2, dashed=False)


@dataclass(frozen=True)
class Arrow:
    """An arrow from `start` to `end`."""

    start: tuple[float, float]
    end: tuple[float, float]
    color_role: ColorRole
    width: float = LINE_WIDTH

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        pixel_x, pixel_y = axes.to_pixels(*np.array([self.start, self.end]).T)
        tail, tip = pixel_x + 1j * pixel_y
        if abs(tip - tail) > 1:
            head_vector = (
                (tail - tip) / abs(tip - tail) * min(abs(tip - tail), (5 + 3 * self.width) * context.theme.stroke_scale)
            )
            context.set_style(self.color_role, self.width, dashed=False)
            context.painter.drawLine(
                QPointF(tail.real, tail.imag), QPointF((tip + head_vector).real, (tip + head_vector).imag)
            )
            head = tip + head_vector * np.array([0, 1 + 0.4j, 1 - 0.4j])
            context.set_style(self.color_role, 0, 1.0)
            batch.draw_polyline(context.painter, head.real, head.imag, closed=True)


@dataclass(frozen=True)
class Label:
    """Text next to (x, y), offset along `direction` and kept inside the axes."""

    x: float
    y: float
    text: str
    color_role: ColorRole = "text"
    direction: tuple[float, float] = (1.0, 1.0)
    has_background: bool = False
    font_size_offset: int = 0
    """Pixels added to the theme's font size."""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        if not axes.contains_points(np.array([self.x]), np.array([self.y]), margin=10)[0]:
            return
        font_size = context.em + self.font_size_offset
        lines, line_height, padding = (
            self.text.split("\n"),
            font_size * LINE_SPACING,
            6.0 if self.has_background else 1.0,
        )
        width, height = (
            max(measure_text_width(line, font_size) for line in lines) + 2 * padding,
            len(lines) * line_height + padding,
        )
        gap, direction_norm = 14 if self.has_background else 5, max(map(abs, self.direction)) or 1.0
        left = axes.x_to_pixel(self.x) - width / 2 + self.direction[0] / direction_norm * (width / 2 + gap)
        top = axes.y_to_pixel(self.y) - height / 2 - self.direction[1] / direction_norm * (height / 2 + gap / 2)
        if math.isnan(left + top):
            return
        box = QRectF(
            max(axes.left, min(left, axes.right - width)),
            max(axes.top, min(top, axes.bottom - height)),
            width,
            height,
        )
        if self.has_background:
            context.draw_text_box(box)
        for index, line in enumerate(lines):
            context.draw_text(
                box.left() + padding,
                box.top() + padding / 2 + (index + 0.5) * line_height,
                line,
                self.color_role,
                size=font_size,
            )
