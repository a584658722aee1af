"""Cached LaTeX typesetting with ziamath."""

import math
from functools import cache, lru_cache
from types import ModuleType

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from lsqgui.plot.core.render_context import RenderContext

REFERENCE_FONT_SIZE = 100
"""The font size at which formulas are typeset, before they are scaled."""


@cache
def load_typesetter() -> ModuleType:
    """Import and initialize ziamath. This takes about 0.2 s, and may run on any thread."""
    import ziamath

    ziamath.config.svg2 = False  # Qt does not read <symbol>
    ziamath.Latex("x")
    return ziamath


@lru_cache(maxsize=1024)
def typeset_latex(latex: str, color: str) -> QSvgRenderer:
    """Return a cached SVG renderer of `latex` in `color`."""
    latex = latex.replace(r"\sum", r"\,\mathrm{\Sigma}").replace(r"\prod", r"\mathrm{\Pi}\,")  # text-size operators
    return QSvgRenderer(load_typesetter().Latex(latex, size=REFERENCE_FONT_SIZE, color=color).svg().encode())


@lru_cache(maxsize=512)
def _render_pixmap(latex: str, color: str, width: float, height: float, scale: float) -> QPixmap:
    pixmap = QPixmap(math.ceil(width * scale), math.ceil(height * scale))
    pixmap.setDevicePixelRatio(scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        typeset_latex(latex, color).render(painter, QRectF(0, 0, width, height))
    return pixmap


def measure_formula(context: RenderContext, latex: str, max_width: float) -> QSizeF:
    """Return the display size of `latex`, scaled down if it is wider than `max_width` pixels."""
    natural_size = typeset_latex(latex, context.theme.text).viewBoxF().size()
    return natural_size * min((context.em + 4) / REFERENCE_FONT_SIZE, max(max_width, 1) / natural_size.width())


def paint_formula(context: RenderContext, latex: str, box: QRectF) -> None:
    """Paint `latex` in `box`: as outlines on a vector device, otherwise from a cached pixmap."""
    if context.vector:
        typeset_latex(latex, context.theme.text).render(context.painter, box)
    else:
        pixmap = _render_pixmap(latex, context.theme.text, box.width(), box.height(), context.scale)
        context.painter.drawPixmap(QPointF(round(box.left()), round(box.top())), pixmap)
