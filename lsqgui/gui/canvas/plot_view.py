"""Displays a `Plot` in a pyqtgraph widget. The view box holds the view, and graphics items paint the plot."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsView

from lsqgui.document.view import View
from lsqgui.gui.layer import PaintLayer, create_render_context, paint_focus_ring
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.hover import HoverState
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.axes import Plot, paint_marks
from lsqgui.plot.legend.card import Legend
from lsqgui.plot.marks.basic import Mark


class _PlotAxisItem(pg.AxisItem):  # type: ignore[misc]
    """An axis item that takes part in pyqtgraph's layout, but is painted by `draw`, as in exported figures."""

    def __init__(self, side: str, draw: Callable[[RenderContext], None], get_theme: Callable[[], Theme]) -> None:
        self.paint_rect = QRectF()
        super().__init__(side)
        self.enableAutoSIPrefix(False)  # it would set the label's HTML at every pan
        self._draw, self._get_theme = draw, get_theme

    def boundingRect(self) -> QRectF:
        return self.paint_rect.translated(-self.scenePos())

    def paint(self, painter: QPainter, *_options: object) -> None:
        self._draw(create_render_context(self, painter, self._get_theme()))


class PlotView(pg.PlotWidget):  # type: ignore[misc]
    """A plot widget that repaints its margins and its plot area independently.

    `axes_transform` maps data to pixels. `view_changed` is emitted with the new `View` after a pan or zoom, and
    `is_moving_view` is true during that signal.
    """

    view_changed = Signal(object)

    def __init__(self, theme: Theme) -> None:
        self.current_plot: Plot | None = None
        self._legend_strip: Legend | None = None
        self._is_updating_layout = self.is_moving_view = False
        self._axis_items = {
            "bottom": _PlotAxisItem(
                "bottom",
                lambda context: self._plot.paint_x_axis(context, self.axes_transform, self._rect),
                self._get_theme,
            ),
            "left": _PlotAxisItem(
                "left",
                lambda context: self._plot.paint_y_axis(context, self.axes_transform, self._rect),
                self._get_theme,
            ),
        }
        super().__init__(enableMenu=False, axisItems=self._axis_items)
        self.theme, self.axes_transform = theme, AxesTransform(View(), 0, 0, 1, 1)
        self._requested_view: tuple[View, bool] | None = None
        self._margin_state: object = None
        self.hover_state = HoverState()
        self.view_box = self.getPlotItem().getViewBox()
        self.view_box.disableAutoRange()
        self.view_box.setMouseEnabled(x=False, y=False)  # the canvas decides whether a drag pans or edits
        self.view_box.sigRangeChanged.connect(self._on_range_changed)
        self.getPlotItem().hideButtons()
        self._margin_layer = self._add_layer(self.paint_margin)
        self._plot_area_layers = [
            self._add_layer(lambda context: self._plot.paint_grid(context, self.axes_transform)),
            self._add_layer(self._paint_marks),
            self._add_layer(lambda context: paint_marks(context, self.axes_transform, self.build_transient_marks())),
        ]
        self.setOptimizationFlag(QGraphicsView.OptimizationFlag.DontAdjustForAntialiasing)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAcceptDrops(False)

    def _add_layer(self, draw: Callable[[RenderContext], object]) -> PaintLayer:
        layer = PaintLayer(draw, self._get_theme)
        layer.setParentItem(self.getPlotItem())
        return layer

    def _get_theme(self) -> Theme:
        return self.theme

    @property
    def _plot(self) -> Plot:
        assert self.current_plot
        return self.current_plot

    @property
    def _rect(self) -> QRectF:
        return QRectF(self.viewport().rect())

    def build_transient_marks(self) -> Sequence[Mark]:
        """Return the marks that show interaction state, such as the selection, and are never exported."""
        return ()

    def _paint_marks(self, context: RenderContext) -> None:
        self.hover_state.regions.clear()
        paint_marks(
            replace(self._plot.style_context(context), hover_state=self.hover_state),
            self.axes_transform,
            self._plot.marks,
        )

    def paint_margin(self, context: RenderContext) -> None:
        """Paint the title, the legend strip and the focus ring."""
        self._plot.paint_title(context, self.axes_transform, self._rect)
        if self._legend_strip:
            self._plot.paint_legend_strip(context, self._legend_strip, self._rect)
        paint_focus_ring(context, self)

    def show_plot(self, plot: Plot) -> None:
        """Display `plot`. Its view is applied only if it differs from the last one requested."""
        self.current_plot = plot
        if self._requested_view != (plot.view, plot.equal_scales):  # new data or an undo can change the view
            self._requested_view, self._is_updating_layout = (plot.view, plot.equal_scales), True
            self.view_box.setAspectLocked(plot.equal_scales)
            self.set_view(plot.view)
            self._is_updating_layout = False
        self.update_layout()

    def set_view(self, view: View) -> None:
        """Set the visible range to `view`, without padding."""
        with np.errstate(all="ignore"):
            self.view_box.setRange(xRange=(view.left, view.right), yRange=(view.bottom, view.top), padding=0)

    @property
    def _current_view(self) -> View:
        (left, right), (bottom, top) = self.view_box.viewRange()
        return View.from_limits(left, right, bottom, top)

    def _on_range_changed(self) -> None:
        if self.current_plot and not self._is_updating_layout:
            self._requested_view = self._current_view, self._plot.equal_scales
            self.is_moving_view = True
            self.view_changed.emit(self._current_view)
            self.is_moving_view = False

    def update_layout(self) -> None:
        """Size the margins for the axis labels and the legend, update `axes_transform`, and schedule a repaint.

        With equal scales, new margins change the view, so the layout takes two passes.
        """
        plot, rect, self._is_updating_layout = self._plot, self._rect, True
        self._legend_strip = plot.lay_out_legend_strip(rect, self.theme.font_size) if plot.legend_entries else None
        if self._legend_strip and self._legend_strip.height > rect.height() / 4:
            self._legend_strip = None
        legend_height = self._legend_strip.height if self._legend_strip else 0.0
        for _pass in range(2 if plot.equal_scales else 1):
            current_plot = replace(plot, view=self._current_view, equal_scales=False)
            transform = current_plot.lay_out_axes(rect, self.theme.font_size, legend_height)
            if transform.rect != self.view_box.geometry():
                self._position_view_box(transform, rect)
        self.axes_transform, self._is_updating_layout = replace(transform, view=self._current_view), False
        margin_state = self.axes_transform, rect, plot.x, plot.y, plot.title, plot.grid, plot.legend_entries, self.theme
        if margin_state == self._margin_state:
            self.update_plot_area()
            return
        self._margin_state = margin_state
        self.setBackground(self.theme.get_color("paper"))
        self._margin_layer.set_bounding_rect(rect)
        for layer in self._plot_area_layers:
            layer.set_bounding_rect(transform.rect.adjusted(0, 0, 1, 1))
        # Without the 3-pixel gap, Qt would repaint the axes together with the plot area.
        self._axis_items["bottom"].paint_rect = QRectF(
            0, transform.bottom + 3, rect.width(), rect.height() - transform.bottom
        )
        self._axis_items["left"].paint_rect = QRectF(0, 0, transform.left - 3, rect.height())
        self.viewport().update()

    def _position_view_box(self, transform: AxesTransform, rect: QRectF) -> None:
        layout = self.getPlotItem().layout
        self._axis_items["left"].setWidth(transform.left)
        self._axis_items["bottom"].setHeight(max(0, rect.height() - transform.bottom))
        layout.setContentsMargins(0, transform.top, max(0, rect.width() - transform.right), 0)
        with np.errstate(all="ignore"):
            layout.activate()

    def update_plot_area(self) -> None:
        """Schedule a repaint of the plot area only."""
        self.viewport().update(self.axes_transform.rect.toRect())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._is_updating_layout = True
        super().resizeEvent(event)
        self._is_updating_layout = False
        if self.current_plot:
            self.update_layout()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    focusOutEvent = focusInEvent
