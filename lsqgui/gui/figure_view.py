"""A widget that paints a `Figure`, and the pixel steps of the arrow keys."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy

from lsqgui.gui.layer import PaintLayer, paint_focus_ring
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.hover import HoverState
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.figure import Figure

_MAX_FONT_SIZE = 20
_MAX_SCREEN_PIXELS = 20_000
ARROW_KEY_DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def get_arrow_step(event: QKeyEvent) -> tuple[int, int]:
    """Return the (dx, dy) in pixels for the arrow key of `event`: 5 pixels, or 25 with Shift."""
    step = 25 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 5
    dx, dy = ARROW_KEY_DIRECTIONS[event.key()]
    return dx * step, dy * step


class FigureView(pg.GraphicsView):  # type: ignore[misc]
    """Displays a `Figure` without pan or zoom. `name` is the accessible name.

    `axes_transforms` has one entry for each panel as last painted, None for a panel without axes. `pressed` is emitted
    with the position of a left click.
    """

    pressed = Signal(QPointF)

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(background=theme.get_color("paper"))
        self._theme, self.figure = theme, Figure([])
        self.hover_state = HoverState()
        self.axes_transforms: list[AxesTransform | None] = []
        layer = PaintLayer(self._paint_figure, self._get_scaled_theme)
        layer.set_bounding_rect(QRectF(0, 0, _MAX_SCREEN_PIXELS, _MAX_SCREEN_PIXELS))
        self.addItem(layer)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 170)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSize())

    def show_figure(self, figure: Figure) -> None:
        """Replace the displayed figure with `figure`, and schedule a repaint."""
        self.figure = figure
        self.viewport().update()

    def find_axes_transform(self, position: QPointF) -> AxesTransform | None:
        """Return the transform of the panel whose plot area contains the pixel `position`, or None."""
        return next(
            (transform for transform in self.axes_transforms if transform and transform.rect.contains(position)), None
        )

    def _get_scaled_theme(self) -> Theme:
        """Return the theme with its font size increased in proportion to the widget's height."""
        return replace(self._theme, font_size=max(self._theme.font_size, min(_MAX_FONT_SIZE, self.height() // 40)))

    def _paint_figure(self, context: RenderContext) -> None:
        self.hover_state.regions.clear()
        self.axes_transforms = self.figure.paint(
            replace(context, hover_state=self.hover_state), QRectF(self.viewport().rect())
        )
        paint_focus_ring(context, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed.emit(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()
