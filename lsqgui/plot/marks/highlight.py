"""Hover highlights and drag handles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from lsqgui.plot.core.axes_transform import MAX_PIXEL_COORDINATE, AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole


@dataclass(frozen=True)
class Highlight:
    """A highlight of the segment or box from `start` to `end`, visible while one of `keys` is hovered."""

    keys: Sequence[str]
    start: tuple[float, float]
    end: tuple[float, float]
    is_box: bool = False
    square_side: int = 0
    """If nonzero, highlight the square on a vertical residual. Its value is the sign of the line's slope."""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        if axes.is_linear:  # scalar arithmetic is faster than two-element arrays, and a plot has dozens of these
            x0, x1 = (
                min(max(axes.x_to_pixel(float(end[0])), -MAX_PIXEL_COORDINATE), MAX_PIXEL_COORDINATE)
                for end in (self.start, self.end)
            )
            y0, y1 = (
                min(max(axes.y_to_pixel(float(end[1])), -MAX_PIXEL_COORDINATE), MAX_PIXEL_COORDINATE)
                for end in (self.start, self.end)
            )
        else:
            (x0, x1), (y0, y1) = (pair.tolist() for pair in axes.to_pixels(*np.array([self.start, self.end], float).T))
        if not math.isfinite(x0 + x1 + y0 + y1):
            return
        if self.is_box or self.square_side:
            x1 = x0 - self.square_side * (y1 - y0) if self.square_side else x1
            context.add_hover_box(
                self.keys, QRectF(QPointF(x0, y0), QPointF(x1, y1)).normalized().adjusted(-2, -2, 2, 2)
            )
        elif context.hover_state.register_region(self.keys, line := QLineF(x0, y0, x1, y1)):
            context.set_style("gold", 12, opacity=0.45)
            context.painter.drawLine(line)


@dataclass(frozen=True)
class HandleMark:
    """The drag handle of a lesson's control."""

    position: tuple[float, float]
    color_role: ColorRole
    is_active: bool = False
    """Whether the arrow keys move this handle."""

    def paint(self, context: RenderContext, axes: AxesTransform) -> None:
        pixel_x, pixel_y = axes.to_pixels(*np.array([self.position], float).T)
        if np.isfinite(pixel_x + pixel_y).all():
            # A handle outside the view is clamped to its edge, so that it can still be dragged.
            pixel_x, pixel_y = pixel_x.clip(axes.left, axes.right), pixel_y.clip(axes.top, axes.bottom)
            scale = min(context.theme.stroke_scale, 1.3)
            context.draw_markers(
                pixel_x,
                pixel_y,
                13 * scale,
                "gold" if self.is_active else self.color_role,
                0.5 if self.is_active else 0.2,
            )
            context.draw_markers(pixel_x, pixel_y, 8.5 * scale, "paper")
            context.draw_markers(pixel_x, pixel_y, 7 * scale, self.color_role)
