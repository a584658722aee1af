"""Draws arrays of primitives with a single QPainter call."""

from typing import Any

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPaintEngine, QPainter, QPixmap
from shiboken6 import Shiboken

from lsqgui.arrays import Floats


def _stack_columns(*fields: Floats | float) -> Floats:
    table = np.empty((np.broadcast(*fields).size, len(fields)))
    for index, values in enumerate(fields):
        table[:, index] = values
    return table


def _wrap_array(item_type: type, table: Floats) -> tuple[Any, int]:
    """Return (first item, count) for QPainter's array overloads. `item_type` must be a struct of doubles."""
    return Shiboken.wrapInstance(table.ctypes.data, item_type), len(table)


def draw_lines(painter: QPainter, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> None:
    """Draw the segments from (`x0`, `y0`) to (`x1`, `y1`), skipping those with a NaN coordinate."""
    table = _stack_columns(x0, y0, x1, y1)
    if np.isnan(table).any():  # an endpoint outside the domain of the inverse transform
        table = table[~np.isnan(table).any(1)]
    if painter.paintEngine().type() == QPaintEngine.Type.Pdf:
        # The PDF engine merges a batch into one path, whose overlaps would not darken as in other formats.
        for ends in table.tolist():
            painter.drawLine(QLineF(*ends))
    elif len(table):
        painter.drawLines(*_wrap_array(QLineF, table))


def draw_rectangles(painter: QPainter, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> None:
    """Draw the rectangles with opposite corners (`x0`, `y0`) and (`x1`, `y1`)."""
    if len(table := _stack_columns(np.minimum(x0, x1), np.minimum(y0, y1), np.abs(x1 - x0), np.abs(y1 - y0))):
        painter.drawRects(*_wrap_array(QRectF, table))


def draw_sprites(painter: QPainter, x: Floats, y: Floats, sprite: QPixmap, scale: float) -> None:
    """Draw `sprite` centered on each (`x`, `y`), snapped to device pixels so that Qt does not resample it.

    `scale` is the number of device pixels per logical pixel.
    """
    origin, side = painter.deviceTransform(), sprite.width()
    pixel_x, pixel_y = np.floor(x * scale + origin.dx()) + 0.5, np.floor(y * scale + origin.dy()) + 0.5
    table = _stack_columns(pixel_x, pixel_y, 0, 0, side, side, 1, 1, 0, 1)
    painter.save()
    painter.setWorldTransform(origin.inverted()[0], True)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawPixmapFragments(*_wrap_array(QPainter.PixmapFragment, table), sprite)
    painter.restore()


def draw_polyline(painter: QPainter, x: Floats, y: Floats, closed: bool = False) -> None:
    """Draw a polyline through (`x`, `y`), with a gap at each non-finite vertex."""
    path = arrayToQPath(x, y, connect="finite")
    if closed:
        path.closeSubpath()
    painter.drawPath(path)
