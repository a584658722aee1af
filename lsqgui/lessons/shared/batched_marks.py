"""Marks that batch or cache painting, to keep redraws fast during a drag."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter

from lsqgui.arrays import Floats
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole, Theme
from lsqgui.plot.marks.basic import Mark


@dataclass(frozen=True)
class Polygons:
    """Polygons in one style, one per row of `x` and `y`. Rows that contain NaN are skipped."""

    x: Floats
    y: Floats
    color: ColorRole
    width: float
    fill: float
    opacity: float

    def paint(self, surface: RenderContext, frame: AxesTransform) -> None:
        all_vertices = np.stack(frame.to_pixels(self.x, self.y), -1)
        polygon = create_qpolygonf(all_vertices.shape[1])
        vertex_buffer = ndarray_from_qpolygonf(polygon)
        surface.set_style(self.color, self.width, self.fill, self.opacity, dashed=False)
        for vertices in all_vertices[~np.isnan(all_vertices).any((1, 2))]:
            vertex_buffer[:] = vertices
            surface.painter.drawPolygon(polygon)


@dataclass(frozen=True)
class CachedLayer:
    """Marks cached as a raster image. Use it only in the window, so that exports stay vector graphics."""

    key: Hashable
    """The cache key. It must include every input of `build_marks`."""
    build_marks: Callable[[], Sequence[Mark]] = field(compare=False)

    def paint(self, surface: RenderContext, frame: AxesTransform) -> None:
        image = _render_layer(self, replace(frame, left=0, top=0), surface.theme, surface.scale)
        surface.painter.drawImage(QPointF(frame.left, frame.top), image)


@lru_cache(maxsize=2)
def _render_layer(layer: CachedLayer, frame: AxesTransform, theme: Theme, scale: float) -> QImage:
    image = QImage(round(frame.width * scale), round(frame.height * scale), QImage.Format.Format_ARGB32_Premultiplied)
    if not image.isNull():
        image.setDevicePixelRatio(scale)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            surface = RenderContext(painter, theme, scale)
            surface.set_antialiasing(True)
            for mark in layer.build_marks():
                mark.paint(surface, frame)
    return image
