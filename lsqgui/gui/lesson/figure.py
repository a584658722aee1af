"""The view of a step's figure, with handles that the mouse or the arrow keys move."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QEvent, QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from lsqgui.gui.figure_view import ARROW_KEY_DIRECTIONS, FigureView, get_arrow_step
from lsqgui.i18n import _
from lsqgui.lessons.framework.pages import add_grips
from lsqgui.lessons.framework.step import Handle, StepFigure
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.figure import Figure

_HIT_RADIUS_PX = 18


class LessonFigure(FigureView):
    """Shows a `StepFigure`. `moved` carries the result of `Handle.move`, and `hovered` the hover key."""

    moved = Signal(object)
    released = Signal()
    cancelled = Signal()
    hovered = Signal(str)

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, _("Lesson figure"))
        self.step_figure = StepFigure(Figure([]))
        self._drag: tuple[Handle, AxesTransform, QPointF] | None = None
        self._active_index: int | None = None
        self.setMouseTracking(True)

    def show_step_figure(self, step_figure: StepFigure) -> None:
        """Show `step_figure` with grips on its handles."""
        self.step_figure = step_figure
        if self._active_index is not None and self._active_index >= len(step_figure.handles):
            self._active_index = None
        self.show_figure(add_grips(step_figure, self._active_index))
        self.setAccessibleDescription(" ".join(step_figure.figure.value_lines))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if step_figure.handles else Qt.FocusPolicy.NoFocus)

    def _get_frame(self, handle: Handle) -> AxesTransform | None:
        return self.axes_transforms[handle.panel] if handle.panel < len(self.axes_transforms) else None

    def _find_handle(self, position: QPointF) -> tuple[Handle, AxesTransform, bool] | None:
        """Return the handle for a press at `position`, its plot's frame, and whether it must jump to `position`.

        In order of priority: the nearest grip within the hit radius, a relative handle, the plot's only handle, and a
        handle outside the view. The last two jump.
        """
        hits, in_plot = [], []
        for handle in self.step_figure.handles:
            frame = self._get_frame(handle)
            if not frame or not frame.rect.adjusted(
                -_HIT_RADIUS_PX, -_HIT_RADIUS_PX, _HIT_RADIUS_PX, _HIT_RADIUS_PX
            ).contains(position):
                continue
            in_plot.append((handle, frame))
            grip = QPointF(frame.x_to_pixel(handle.position[0]), frame.y_to_pixel(handle.position[1]))
            if not handle.relative and (distance := QLineF(grip, position).length()) <= _HIT_RADIUS_PX:
                hits.append((distance, handle, frame))
        if hits:
            return *min(hits, key=lambda hit: hit[0])[1:], False
        relative_handles = [pair for pair in in_plot if pair[0].relative]
        if relative_handles:
            return *relative_handles[0], False
        out_of_view = [
            (handle, frame)
            for handle, frame in in_plot
            if not frame.rect.contains(frame.x_to_pixel(handle.position[0]), frame.y_to_pixel(handle.position[1]))
        ]
        candidates = in_plot if len(in_plot) == 1 else out_of_view
        return (*candidates[0], True) if candidates else None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if event.button() == Qt.MouseButton.LeftButton and (hit := self._find_handle(position)):
            handle, frame, must_jump = hit
            data_position = frame.pixel_to_x(position.x()), frame.pixel_to_y(position.y())
            self._drag = replace(handle, position=data_position) if must_jump else handle, frame, position
            if must_jump:
                self._drag_to(position)

    def _drag_to(self, position: QPointF) -> None:
        if self._drag:
            handle, frame, start = self._drag
            with suppress(ValueError):  # the line's slope is out of range
                self.moved.emit(handle.move_by(frame, (position - start).x(), (position - start).y()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._drag_to(event.position())
            return
        self.hovered.emit(self.hover_state.find_key(event.position()))
        can_drag = self._find_handle(event.position())
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if can_drag else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        self.released.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit("")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        handles = self.step_figure.handles
        if event.key() == Qt.Key.Key_Escape:
            self._drag = self._active_index = None
            self.cancelled.emit()
        elif handles and event.key() == Qt.Key.Key_Space:
            self._active_index = 0 if self._active_index is None else (self._active_index + 1) % len(handles)
        elif handles and event.key() in ARROW_KEY_DIRECTIONS:
            self._active_index = self._active_index or 0
            if frame := self._get_frame(handles[self._active_index]):
                with suppress(ValueError):
                    self.moved.emit(handles[self._active_index].move_by(frame, *get_arrow_step(event)))
                self.released.emit()
        else:
            event.ignore()
        self.show_step_figure(self.step_figure)
