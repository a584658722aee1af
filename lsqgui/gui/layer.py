"""A pyqtgraph item that delegates painting to a callback, and the keyboard focus ring."""

from collections.abc import Callable
from contextlib import suppress

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QWidget

from lsqgui.errors import StaleError
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import Theme


def create_render_context(item: QGraphicsItem, painter: QPainter, theme: Theme) -> RenderContext:
    """Return a render context for `painter`, translated from the coordinates of `item` to widget pixels.

    Exported figures are painted in page pixels, so the same drawing code serves both.
    """
    painter.translate(-item.scenePos())
    context = RenderContext(painter, theme, item.scene().views()[0].devicePixelRatioF())
    context.set_antialiasing(True)
    return context


class PaintLayer(pg.GraphicsObject):  # type: ignore[misc]
    """A graphics item that is painted by calling `draw` with a render context in the theme from `get_theme`.

    pyqtgraph's stock items are slow at 10⁵ points and lose precision far from zero, so `draw` maps data to pixels
    itself, in float64.
    """

    def __init__(self, draw: Callable[[RenderContext], object], get_theme: Callable[[], Theme]) -> None:
        super().__init__()
        self._draw, self._get_theme, self._rect = draw, get_theme, QRectF()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def set_bounding_rect(self, rect: QRectF) -> None:
        """Set the area that the layer paints to `rect`, in widget pixels."""
        if rect != self._rect:
            self.prepareGeometryChange()
            self._rect = rect

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *_options: object) -> None:
        # A progress bar can trigger a paint between an edit and its refresh. The refresh repaints afterwards.
        with suppress(StaleError):
            self._draw(create_render_context(self, painter, self._get_theme()))


def has_keyboard_focus(widget: QWidget) -> bool:
    """Return whether `widget` has the focus, and the user has moved the focus with the keyboard."""
    return widget.hasFocus() and widget.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)


def paint_focus_ring(context: RenderContext, widget: QWidget) -> None:
    """Outline `widget` if it has keyboard focus."""
    if has_keyboard_focus(widget):
        context.set_style("y_on_x", 2)
        context.painter.drawRect(widget.rect().adjusted(1, 1, -1, -1))
