"""The canvas widget: it draws the analysis, and dispatches input events to the mouse and keyboard handlers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.dates import format_date
from lsqgui.data.table import TEMPORAL_TYPES
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.canvas.editor import CanvasEditor
from lsqgui.gui.canvas.handles import ManualLineHandles
from lsqgui.gui.canvas.inline_editor import InlineEditor, compute_editable_regions, find_editable_region
from lsqgui.gui.canvas.keyboard import KeyboardController
from lsqgui.gui.canvas.mouse import MouseGesture
from lsqgui.gui.canvas.plot_view import PlotView
from lsqgui.gui.canvas.range_edge import RangeEdge
from lsqgui.gui.canvas.wheel import ScrollClassifier
from lsqgui.gui.status import StatusLine
from lsqgui.i18n import _
from lsqgui.plot.core.hover import get_row_key
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.scatter import (
    build_outlier_marks,
    build_scatter_plot,
    build_selection_marks,
    build_series_entries,
)
from lsqgui.plot.marks.basic import Boxes, Cross, Dots, Label, Mark
from lsqgui.plot.marks.fit_range import FitRange
from lsqgui.plot.marks.scatter_layer import compute_marker_radius
from lsqgui.report import captions
from lsqgui.report.numbers import format_to_resolution
from lsqgui.report.rows import describe_point

_ZOOM_FACTOR_PER_NOTCH = 1.2
_ANGLE_DELTA_PER_NOTCH = 120
_MIN_LEFT_MARGIN_EMS = 6
"""Applies while the residual panel is shown, so that its tick labels fit beside the shared axis."""


class Canvas(PlotView):
    """The interactive scatter plot of the document in `workspace`.

    `announced` carries text for screen readers, `context_menu_requested` a global position, and `hover_key_changed` the
    key of the mark under the pointer. `layout_updated` follows each update of `axes_transform`.
    """

    announced = Signal(str)
    context_menu_requested = Signal(QPoint)
    layout_updated = Signal()
    hover_key_changed = Signal(str)

    def __init__(self, workspace: Workspace, status: StatusLine, theme: Theme) -> None:
        super().__init__(theme)
        self._workspace, self._status, self._analysis = workspace, status, workspace.analysis
        self._gesture: MouseGesture | None = None
        self._keyboard, self._handles = KeyboardController(), ManualLineHandles(self.getPlotItem())
        self._scroll_classifier = ScrollClassifier()
        self._hovered_index: int | None = None
        self._inline_editor = InlineEditor(self, workspace, status)
        self._hovered_region: str | None = None
        self._last_click_added_point = self._is_handle_pressed = False
        self.setObjectName("canvas")
        self.setMinimumSize(260, 200)
        self.view_changed.connect(lambda view: workspace.update_view_settings(view=view))

    # Rendering

    def refresh(self, analysis: Analysis, overlay: Sequence[Mark] = ()) -> None:
        """Redraw from `analysis`, with the marks of `overlay`, such as a lesson's, added to the plot."""
        if analysis.results_key != self._analysis.results_key:
            self._hovered_index = None
        if self._gesture and self._gesture.is_stale:
            self._gesture = None
        self._analysis, plot = analysis, build_scatter_plot(analysis, analysis.view, "canvas", overlay=overlay)
        min_left_margin = _MIN_LEFT_MARGIN_EMS * self.theme.font_size if analysis.display.residual_panel else 0
        self.show_plot(
            replace(plot, min_left=min_left_margin, legend_entries=build_series_entries(analysis, names_only=True))
        )

    def update_layout(self) -> None:
        """Update the layout, then reposition the manual line's handles."""
        super().update_layout()
        self._handles.update_handles(
            lambda: self.create_editor().get_handle_positions() if self._analysis.shows_manual_line else [], self.theme
        )
        self.layout_updated.emit()

    def paint_margin(self, context: RenderContext) -> None:
        """Highlight the editable region under the pointer, then paint the margin."""
        if self._hovered_region:
            context.set_style("y_on_x", 0, 0.1)
            context.painter.drawRoundedRect(
                compute_editable_regions(self.axes_transform, context.em)[self._hovered_region], 4, 4
            )
        super().paint_margin(context)

    def create_editor(self) -> CanvasEditor:
        """Return an editor for the current axes transform and tick intervals."""
        x_ticks, y_ticks = self._plot.compute_ticks(self.axes_transform, self.theme.font_size - 1)
        grid_steps = x_ticks.step, y_ticks.step
        return CanvasEditor(
            self._workspace,
            self._status,
            self.axes_transform,
            grid_steps,
            self.set_view,
            self._analysis.shows_manual_line,
        )

    def build_transient_marks(self) -> list[Mark]:
        """Return the marks for outliers, the selection, the fit range, the cursor, the hovered point and hints."""
        analysis, transform = self._analysis, self.axes_transform
        marks = [*build_outlier_marks(analysis), *build_selection_marks(analysis.current, analysis.selected_points)]
        if fit_range := FitRange.from_series(analysis.current):
            marks.append(fit_range)
        if self._keyboard.handle_index is not None and (manual_line := self.create_editor().get_visible_manual_line()):
            x, y = ((manual_line.x1, manual_line.y1), (manual_line.x2, manual_line.y2))[self._keyboard.handle_index]
            marks.append(Dots(x, y, "selection", 12, hollow=True))
        if self._gesture and (end := self._gesture.rubber_band_end) is not None:
            (x1, y1), (x2, y2) = (
                (transform.pixel_to_x(corner.x()), transform.pixel_to_y(corner.y()))
                for corner in (self._gesture.start, end)
            )
            marks.append(Boxes(x1, y1, x2, y2, color_role="selection", fill=0.1, width=1.0))
        if self._keyboard.cursor is not None:
            marks.append(Cross(*self.create_editor().get_data_values(self._keyboard.cursor), "selection"))
        if self._hovered_index is not None:
            marks += self._build_hover_marks(self._hovered_index)
        if not len(analysis.document.table):
            center = (
                transform.pixel_to_x(transform.left + transform.width / 2),
                transform.pixel_to_y(transform.top + transform.height * 0.45),
            )
            marks.append(Label(*center, _("Click to add points"), "muted", (0, 0), font_size_offset=7))
        elif unplotted_note := captions.describe_unplottable_points(analysis):
            marks.append(
                Label(
                    transform.pixel_to_x(transform.left + 1.0),
                    transform.pixel_to_y(transform.top + 1.0),
                    unplotted_note,
                    direction=(1, -1),
                    has_background=True,
                )
            )
        return marks

    def _build_hover_marks(self, point_index: int) -> list[Mark]:
        fitted, transform = self._analysis.current, self.axes_transform
        point = fitted.data.get_points(np.array([point_index]))
        x, y = float(fitted.get_plotted_x(point)[0]), float(point.y[0])
        is_left, is_low = (
            transform.x_to_pixel(x) < transform.left + transform.width * 0.65,
            transform.y_to_pixel(y) > transform.top + transform.height * 0.3,
        )
        direction = 1 if is_left else -1, 1 if is_low else -1
        return [
            Dots(x, y, "text", compute_marker_radius(fitted.data.n) + 2.5, hollow=True),
            Label(x, y, "\n".join(describe_point(fitted, point_index)), direction=direction, has_background=True),
        ]

    def _show_coordinates(self, editor: CanvasEditor, position: QPointF) -> None:
        values = (float(value[0]) for value in editor.get_axis_values(position))
        x, y = (
            format_date(axis.kind, value, pixel)
            if axis.kind in TEMPORAL_TYPES
            else format_to_resolution(value, axis.scale.compute_displayed_step(value, pixel))
            for axis, value, pixel in zip(
                (self._plot.x, self._plot.y), values, editor.axes_transform.pixel_size, strict=True
            )
        )
        self._status.coordinates_label.setText(
            f"x {x}    y {y}" if editor.axes_transform.rect.contains(position) else ""
        )

    def _set_hovered_index(self, point_index: int | None) -> None:
        if point_index != self._hovered_index:
            self._hovered_index = point_index
            self.update_plot_area()

    def _set_hovered_region(self, region: str | None) -> None:
        if region != self._hovered_region:
            self._hovered_region = region
            self.viewport().update()

    # Commands

    def set_highlight(self, key: str) -> None:
        """Highlight the marks with the hover `key`, or none if it is empty."""
        self.hover_state.key = key
        self.update_plot_area()

    def edit_in_place(self, region: str) -> None:
        """Open the inline editor on `region`: "title", "x", "y", "left", "right", "bottom" or "top"."""
        self._inline_editor.start_editing(region, self.axes_transform, self.theme.font_size)

    def remove_points(self) -> None:
        """Delete the selected points, or the hovered point if there is no selection."""
        if not len(self._analysis.selection.rows) and self._hovered_index is not None:
            self.create_editor().remove_points(np.array([self._hovered_index]))
        elif len(self._analysis.selection.rows):
            self.create_editor().remove_points()

    def zoom_view(self, factor: float) -> None:
        """Magnify the view by `factor` about its center."""
        self.create_editor().zoom_view(factor, self.axes_transform.rect.center())

    # Events

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # A click that closes the inline editor adds no point.
        was_editing, self._inline_editor.closed_by_click = self._inline_editor.closed_by_click, False
        self._begin_gesture(event, allow_click=not was_editing)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Add a point on the background if the first click did not, as when it only cleared the selection."""
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            editor, position = self.create_editor(), event.position()
            is_background = editor.find_point(position) is None and editor.find_handle(position) is None
            if editor.axes_transform.rect.contains(position) and is_background and not self._last_click_added_point:
                editor.add_point(position)
            else:
                self._begin_gesture(event, allow_click=False)

    def _begin_gesture(self, event: QMouseEvent, allow_click: bool) -> None:
        editor, position = self.create_editor(), event.position()
        self._keyboard.reset_state()
        self._last_click_added_point = False
        if self._gesture or self._is_handle_pressed:
            return
        extends_selection = bool(
            event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier)
        )
        if (
            event.button() == Qt.MouseButton.RightButton
            and (point_index := editor.find_current_point(position)) is not None
        ):
            editor.remove_points(np.array([point_index]))
        elif event.button() == Qt.MouseButton.RightButton:
            self.context_menu_requested.emit(event.globalPosition().toPoint())
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif editor.find_handle(position) is not None and not extends_selection:
            self._is_handle_pressed = True
            self._handles.begin_drag(editor)
            super().mousePressEvent(event)
        else:
            self._gesture = MouseGesture(
                editor, position, extends_selection, allow_click and editor.axes_transform.rect.contains(position)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        editor, position = self.create_editor(), event.position()
        self._show_coordinates(editor, position)
        if self._gesture:
            self._hovered_index = None
            self._gesture.handle_move(position)
            self.update_plot_area()
        elif self._is_handle_pressed:
            if self._handles.is_dragging:
                super().mouseMoveEvent(event)
        else:
            if self._analysis.shows_manual_line and not event.buttons():
                super().mouseMoveEvent(event)  # pyqtgraph highlights the hovered handle
            self._set_hovered_index(
                editor.find_current_point(position) if editor.axes_transform.rect.contains(position) else None
            )
            self.hover_key_changed.emit(
                self.hover_state.find_key(position) if self._hovered_index is None else get_row_key(self._hovered_index)
            )
            self._set_hovered_region(find_editable_region(self.axes_transform, self.theme.font_size, position))
            self.viewport().setCursor(self._get_cursor_shape(editor, position))

    def _get_cursor_shape(self, editor: CanvasEditor, position: QPointF) -> Qt.CursorShape:
        if self._hovered_region:
            return Qt.CursorShape.IBeamCursor
        is_on_handle = editor.find_handle(position) is not None
        if not is_on_handle and RangeEdge.find_at(editor, position, self._hovered_index is not None):
            return Qt.CursorShape.SizeHorCursor
        is_on_manual_line = is_on_handle or editor.is_on_manual_line(position)
        if (self._hovered_index is not None and editor.can_move) or is_on_manual_line:
            return Qt.CursorShape.OpenHandCursor
        return Qt.CursorShape.CrossCursor if editor.can_move else Qt.CursorShape.ArrowCursor

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self._is_handle_pressed:
            self._is_handle_pressed = False
            super().mouseReleaseEvent(event)
            self._handles.end_drag(commit=True)
            self.update_layout()
        elif self._gesture:
            gesture, self._gesture = self._gesture, None
            self._last_click_added_point = gesture.handle_release()
            self.update_plot_area()
            if gesture.is_click and (
                region := find_editable_region(self.axes_transform, self.theme.font_size, gesture.start)
            ):
                self.edit_in_place(region)

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_index(None)
        self._set_hovered_region(None)
        self.hover_key_changed.emit("")
        self._status.coordinates_label.clear()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._gesture or self._is_handle_pressed:
            return
        if self._scroll_classifier.is_pan(event):
            pixels = QPointF(event.pixelDelta())
            self.create_editor().pan_view(QPointF(event.angleDelta()) / 3 if pixels.isNull() else pixels)
        else:
            self.create_editor().zoom_view(
                _ZOOM_FACTOR_PER_NOTCH ** (event.angleDelta().y() / _ANGLE_DELTA_PER_NOTCH), event.position()
            )
        self._show_coordinates(self.create_editor(), event.position())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.create_editor().zoom_view(max(0.1, 1 + event.value()), event.position())
            return True
        return bool(super().viewportEvent(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._gesture or self._is_handle_pressed:
            if event.key() == Qt.Key.Key_Escape:
                self._cancel_drag()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_points()
        elif event.key() == Qt.Key.Key_Menu:
            self.context_menu_requested.emit(self.mapToGlobal(self.axes_transform.rect.center().toPoint()))
        elif self._keyboard.handle_key(self.create_editor(), event):
            self._announce_keyboard_target()
        else:
            event.ignore()

    def _cancel_drag(self) -> None:
        gesture, self._gesture = self._gesture, None
        self._handles.end_drag(commit=False)
        if gesture:
            gesture.cancel_drag()

    def _announce_keyboard_target(self) -> None:
        selection = self._analysis.selected_points
        if len(selection) == 1:
            self._set_hovered_index(int(selection[0]))
            self.announced.emit(", ".join(describe_point(self._analysis.current, int(selection[0]))))
        elif self._keyboard.cursor is not None:
            self._show_coordinates(self.create_editor(), self._keyboard.cursor)
            self.announced.emit(self._status.coordinates_label.text())
        else:
            self._set_hovered_index(None)
        self.update_plot_area()
