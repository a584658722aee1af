"""Layout and painting of a plot: its axes, title, legend and marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.arrays import Floats
from lsqgui.data.table import ColumnType
from lsqgui.document.axis_scales import LINEAR, AxisScale
from lsqgui.document.view import View
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext, measure_text_width, wrap_text
from lsqgui.plot.core.ticks import Ticks, compute_log_ticks, compute_ticks
from lsqgui.plot.legend.card import Legend, LegendEntry
from lsqgui.plot.legend.layout import LegendPlacement, move_legend, place_legend
from lsqgui.plot.marks.basic import Mark
from lsqgui.plot.marks.series_style import SeriesStyle, apply_style
from lsqgui.plot.mathtext.labels import contains_math, measure_label_width, paint_label

_MIN_AXES_SIDE_PX = 20
_TICK_LENGTH, _MINOR_TICK_LENGTH = 4, 2.5
_MIN_AXES_FRACTION, _LOWER_PLOT_FRACTION = 0.6, 0.17
"""Fractions of the figure height: the minimum for all axes together, and the height of the lower plot."""


@dataclass(frozen=True)
class Axis:
    """The label, column type and scale of one axis."""

    label: str = ""
    kind: ColumnType = "number"
    has_tick_labels: bool = True
    scale: AxisScale = LINEAR[0]
    allows_math: bool = False
    """Whether `$…$` in the label is typeset: true for a user's label, false for a column header."""
    shared: bool = False
    """Whether the tick labels and the axis label are left to the lower plot."""

    def compute_ticks(self, low: float, high: float, length_px: int, font_size: int, horizontal: bool) -> Ticks:
        """Return the ticks between the coordinates `low` and `high`, for an axis of `length_px` pixels."""
        if not self.has_tick_labels:
            return Ticks()
        if self.scale.log:
            return compute_log_ticks(low, high, length_px, font_size, horizontal)
        return compute_ticks(low, high, length_px, font_size, horizontal, self.kind)


BARE_AXIS = Axis(has_tick_labels=False)


@dataclass(frozen=True)
class Plot:
    """A panel that draws `marks`, in order, on a pair of axes that shows `view`."""

    view: View
    marks: Sequence[Mark]
    x: Axis = BARE_AXIS
    y: Axis = BARE_AXIS
    title: str = ""
    legend_entries: Sequence[LegendEntry] = ()
    obstacles: Sequence[Mark] | None = None
    """The marks that the legend must not cover. None puts the legend above the axes."""
    equal_scales: bool = False
    grid: bool = True
    legend_position: tuple[float, float] | None = None
    style: SeriesStyle | None = None
    """The style of the current series."""
    min_left: int = 0
    """The minimum left edge of the axes in pixels, which aligns stacked plots."""
    lower: Plot | None = None
    """A short plot below this one that shares its x axis."""

    def compute_ticks(self, axes: AxesTransform, font_size: int) -> tuple[Ticks, Ticks]:
        """Return the x and y ticks for `axes`."""
        view = axes.view
        return (
            self.x.compute_ticks(view.left, view.right, axes.width, font_size, horizontal=True),
            self.y.compute_ticks(view.bottom, view.top, axes.height, font_size, horizontal=False),
        )

    def _wrap_title(self, rect: QRectF, em: int) -> list[str]:
        if not self.title or contains_math(self.title):
            return [self.title] if self.title else []
        lines = wrap_text(self.title, rect.width() - 2 * em, em + 1, bold=True)
        max_line_count = min(3, max(1, int(rect.height() / em / 14)))
        return (
            lines
            if len(lines) <= max_line_count
            else [*lines[: max_line_count - 1], " ".join(lines[max_line_count - 1 :])]
        )

    def lay_out_axes(self, rect: QRectF, em: int, strip_height: float = 0.0) -> AxesTransform:
        """Lay out the axes in `rect` for font size `em`, reserving `strip_height` pixels for a legend above them.

        The layout does not depend on the points, so editing them cannot move the axes.
        """
        top = int(rect.top() + em * (0.8 + 1.5 * len(self._wrap_title(rect, em))) + strip_height)
        bottom_margin_em = (1.4 if self.x.has_tick_labels else 0) + (1.5 if self.x.label else 0)
        bottom = rect.bottom() - (0 if self.x.shared else em * (0.5 + bottom_margin_em))
        right = rect.right() - em * (1.2 if self.x.has_tick_labels else 0.5)
        left_margin_em = (1.0 if self.y.has_tick_labels else 0.5) + (1.5 if self.y.label else 0)
        tick_label_width, scales = 2.2 * em if self.y.has_tick_labels else 0, (self.x.scale, self.y.scale)
        for _pass in range(2):
            left = max(self.min_left, int(rect.left() + em * left_margin_em + tick_label_width))
            width, height = max(_MIN_AXES_SIDE_PX, int(right - left)), max(_MIN_AXES_SIDE_PX, int(bottom - top))
            axes = AxesTransform(self.view, left, top, width, height, scales)
            axes = _equalize_scales(axes) if self.equal_scales else axes
            tick_label_width = max(
                [
                    tick_label_width,
                    *(measure_text_width(label, em - 1) for label in self.compute_ticks(axes, em - 1)[1].labels),
                ]
            )
        return axes

    def style_context(self, context: RenderContext) -> RenderContext:
        """Return `context` with this plot's series style applied."""
        return apply_style(context, self.style)

    def paint(self, context: RenderContext, rect: QRectF) -> AxesTransform:
        """Paint the plot, and the lower plot if any, in `rect`. Return the transform of the main axes."""
        context, em = self.style_context(context), context.em
        max_strip_height = self.lay_out_axes(rect, em).height - _MIN_AXES_FRACTION * rect.height()
        if self.lower is None:
            return self._paint_single(context, rect, max_strip_height)
        split = rect.bottom() - 3.4 * em - _LOWER_PLOT_FRACTION * rect.height() - 0.8 * em
        upper_rect, lower_rect = (
            QRectF(rect.left(), top, rect.width(), bottom - top)
            for top, bottom in pairwise((rect.top(), split, rect.bottom()))
        )
        upper, lower = replace(self, x=replace(self.x, shared=True), lower=None), replace(self.lower, x=self.x)
        left = max(upper.lay_out_axes(upper_rect, em).left, lower.lay_out_axes(lower_rect, em).left)
        axes = replace(upper, min_left=left)._paint_single(context, upper_rect, max_strip_height - em)
        view = replace(lower.view, left=axes.view.left, right=axes.view.right)
        replace(lower, view=view, min_left=axes.left).paint(context, lower_rect)
        return axes

    def _paint_single(self, context: RenderContext, rect: QRectF, max_strip_height: float) -> AxesTransform:
        """Paint without the lower plot. A legend above the axes may be up to `max_strip_height` pixels tall."""
        axes, (legend, legend_box) = (
            self.lay_out_axes(rect, context.em),
            self._place_legend(context, rect, max_strip_height),
        )
        if legend and not legend_box:
            self.paint_legend_strip(context, legend, rect)
            axes = self.lay_out_axes(rect, context.em, legend.height)
        self.paint_title(context, axes, rect)
        self.paint_grid(context, axes)
        self.paint_x_axis(context, axes, rect)
        self.paint_y_axis(context, axes, rect)
        paint_marks(context, axes, self.marks)
        if legend and legend_box:
            legend.paint_in_box(context, legend_box)
        return replace(axes, legend_box=legend_box)

    def _place_legend(self, context: RenderContext, rect: QRectF, max_strip_height: float) -> LegendPlacement:
        if not self.legend_entries:
            return None, None
        em, axes = context.em, self.lay_out_axes(rect, context.em)
        if self.obstacles is None:
            return self.lay_out_legend_strip(rect, em), None
        width = rect.right() - _compute_strip_left(axes, rect, em) - em
        placement = place_legend(
            context, axes, self.legend_entries, self.obstacles, self.marks, (width, max_strip_height)
        )
        return (
            move_legend(placement, axes, self.legend_entries, em - 1, self.legend_position)
            if self.legend_position
            else placement
        )

    # The canvas paints these parts as separate items.

    def lay_out_legend_strip(self, rect: QRectF, em: int) -> Legend:
        """Lay out the legend as a strip above the axes in `rect`."""
        return Legend(
            self.legend_entries,
            em - 1,
            rect.right() - _compute_strip_left(self.lay_out_axes(rect, em), rect, em) - em,
            horizontal=True,
        )

    def paint_legend_strip(self, context: RenderContext, legend: Legend, rect: QRectF) -> None:
        """Paint `legend` above the axes in `rect`."""
        axes = self.lay_out_axes(rect, context.em)
        legend.paint(context, _compute_strip_left(axes, rect, context.em), axes.top - context.em * 0.3)

    def paint_title(self, context: RenderContext, axes: AxesTransform, rect: QRectF) -> None:
        """Paint the title at the top of `rect`, centered on `axes` where it fits."""
        em, max_width = context.em, rect.width() - 2 * context.em
        for index, line in enumerate(self._wrap_title(rect, em)):
            half_width = min(measure_label_width(line, em + 1, bold=True), max_width) / 2
            center = min(axes.rect.center().x(), rect.right() - half_width - em / 2)
            paint_label(context, center, rect.top() + em * (1.0 + 1.5 * index), line, max_width, em + 1, bold=True)

    def paint_grid(self, context: RenderContext, axes: AxesTransform) -> None:
        """Paint the grid lines and the left and bottom axis lines."""
        x_ticks, y_ticks = self.compute_ticks(axes, context.em - 1)
        x, y = axes.linear.x_to_pixel(np.array(x_ticks.values)), axes.linear.y_to_pixel(np.array(y_ticks.values))
        left, right, top, bottom = _get_edges(axes)
        if self.grid:
            context.set_style("grid", 1 / max(1.0, context.theme.stroke_scale))
            context.draw_axis_aligned_lines(x, top, x, bottom)
            context.draw_axis_aligned_lines(left, y, right, y)
        if self.x.has_tick_labels or self.y.has_tick_labels:
            context.set_style("muted")
            context.draw_axis_aligned_lines(left, np.concatenate([top, bottom]), np.concatenate([left, right]), bottom)

    def paint_x_axis(self, context: RenderContext, axes: AxesTransform, rect: QRectF) -> None:
        """Paint the x ticks, the tick labels that fit in `rect`, and the axis label."""
        em, x_ticks, bottom = context.em, self.compute_ticks(axes, context.em - 1)[0], _get_edges(axes)[3]
        positions, minor = (axes.linear.x_to_pixel(np.array(values)) for values in (x_ticks.values, x_ticks.minor))
        context.set_style("muted")
        context.draw_axis_aligned_lines(positions, bottom, positions, bottom + _TICK_LENGTH)
        context.draw_axis_aligned_lines(minor, bottom, minor, bottom + _MINOR_TICK_LENGTH)
        if self.x.shared:
            return
        for position, label in zip(positions.tolist(), x_ticks.labels, strict=True):
            half_width = measure_text_width(label, em - 1) / 2
            if rect.left() <= position - half_width and position + half_width <= rect.right():
                context.draw_text(position, axes.bottom + em, label, "muted", 0.5, em - 1)
        if self.x.label:
            center, label_y = axes.rect.center().x(), axes.bottom + em * (2.4 if self.x.has_tick_labels else 1)
            paint_label(context, center, label_y, self.x.label, axes.width + em, em, literal=not self.x.allows_math)

    def paint_y_axis(self, context: RenderContext, axes: AxesTransform, rect: QRectF) -> None:
        """Paint the y ticks, their labels and the axis label."""
        em, y_ticks, left, painter = (
            context.em,
            self.compute_ticks(axes, context.em - 1)[1],
            _get_edges(axes)[0],
            context.painter,
        )
        positions, minor = (axes.linear.y_to_pixel(np.array(values)) for values in (y_ticks.values, y_ticks.minor))
        context.set_style("muted")
        context.draw_axis_aligned_lines(left - _TICK_LENGTH, positions, left, positions)
        context.draw_axis_aligned_lines(left - _MINOR_TICK_LENGTH, minor, left, minor)
        for position, label in zip(positions.tolist(), y_ticks.labels, strict=True):
            if position + 0.2 * em < rect.bottom():  # otherwise it would overlap the lower plot's top tick label
                context.draw_text(axes.left - em * 0.55, position, label, "muted", 1.0, em - 1)
        if self.y.label:
            center = axes.rect.center().y()
            max_width = min(axes.height + 2 * em, 2 * min(center - rect.top(), rect.bottom() - center) - em / 2)
            painter.save()
            painter.translate(rect.left() + em * 1.1, center)
            if len(self.y.label) > 1:
                painter.rotate(-90)
            paint_label(context, 0, 0, self.y.label, max_width, em, literal=not self.y.allows_math)
            painter.restore()


def _compute_strip_left(axes: AxesTransform, rect: QRectF, em: int) -> float:
    """Return the left edge of a legend above the axes."""
    return axes.left if rect.width() > 400 else rect.left() + em


def paint_marks(context: RenderContext, axes: AxesTransform, marks: Sequence[Mark]) -> None:
    """Paint `marks` in order, clipped to `axes`, and report progress."""
    context.painter.save()
    context.painter.setClipRect(axes.rect.toRect())
    try:
        with np.errstate(all="ignore"):  # values that overflow are far outside the axes, and are clipped
            for index, mark in enumerate(marks):
                context.report_progress(index / len(marks))
                mark.paint(context, axes)
    finally:
        context.painter.restore()


def _get_edges(axes: AxesTransform) -> list[Floats]:
    return [np.array([float(edge)]) for edge in (axes.left, axes.right, axes.top, axes.bottom)]


def _equalize_scales(axes: AxesTransform) -> AxesTransform:
    """Widen the view along one axis so that x and y have the same units per pixel."""
    view, pixel_size = axes.view, max(axes.pixel_size)
    dx, dy = (pixel_size * axes.width - view.width) / 2, (pixel_size * axes.height - view.height) / 2
    return replace(axes, view=View.from_limits(view.left - dx, view.right + dx, view.bottom - dy, view.top + dy))
