"""Text measurement, and a themed wrapper around QPainter."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontDatabase, QFontInfo, QFontMetricsF, QGuiApplication, QPainter, QPixmap

from lsqgui.arrays import Floats
from lsqgui.plot.core import batch
from lsqgui.plot.core.hover import HoverState
from lsqgui.plot.core.theme import ColorRole, Theme

LINE_SPACING = 1.4
BASELINE = 0.36
"""The offset of the baseline below the center of a text line, as a fraction of the font size."""
_MAX_DIRECT_MARKERS = 40
_font_family = ContextVar("family", default="")
_MARKER_VERTICES = {
    "square": 1.25 * np.exp(1j * np.pi * np.arange(0.25, 2, 0.5)),
    "diamond": 1.25 * np.exp(1j * np.pi * np.arange(0, 2, 0.5)),
    "triangle": 1.45 * np.exp(1j * np.pi * np.arange(-0.5, 1, 2 / 3)),
    "down": 1.45 * np.exp(1j * np.pi * np.arange(0.5, 2, 2 / 3)),
}
_CHINESE_FONTS = ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC")


@lru_cache(maxsize=1)
def list_font_families() -> list[str]:
    """Return the resolved name of the system font, followed by the installed Chinese fonts.

    Other programs need the resolved name to display an SVG. Qt's own fallback may pick Japanese glyph forms for
    Chinese.
    """
    return [QFontInfo(QGuiApplication.font()).family(), *filter(QFontDatabase.hasFamily, _CHINESE_FONTS)]


@contextmanager
def use_font_family(family: str) -> Iterator[None]:
    """Measure and draw text in the font `family` within the `with` block."""
    token = _font_family.set(family)
    try:
        yield
    finally:
        _font_family.reset(token)


@lru_cache(maxsize=64)
def _create_font(family: str, size: int, bold: bool) -> QFont:
    font = QFont([family, *list_font_families()] if family else list_font_families())
    font.setPixelSize(size)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # makes text widths independent of the scale
    font.setFeature(QFont.Tag("liga"), 0)  # a PDF would extract “fit” with U+FB01, which a search does not match
    return font


def get_font(size: int, bold: bool = False) -> QFont:
    """Return the font of the current family at a pixel size of `size`."""
    return _create_font(_font_family.get(), size, bold)


def _sanitize_text(text: str) -> str:
    """Replace control characters and surrogates, which XML cannot contain, with spaces."""
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


@lru_cache(maxsize=4096)
def _measure_width(text: str, family: str, size: int, bold: bool) -> float:
    return QFontMetricsF(_create_font(family, size, bold)).horizontalAdvance(_sanitize_text(text))


def measure_text_width(text: str, size: int, bold: bool = False) -> float:
    """Return the advance width of `text` in pixels, at font size `size`."""
    return _measure_width(text, _font_family.get(), size, bold)


def elide_text(text: str, width: float, size: int, bold: bool = False) -> str:
    """Truncate `text` with an ellipsis if it is wider than `width` pixels at font size `size`."""
    fits = measure_text_width(text, size, bold) <= width
    return text if fits else QFontMetricsF(get_font(size, bold)).elidedText(text, Qt.TextElideMode.ElideRight, width)


def wrap_text(text: str, width: float, size: int, bold: bool = False) -> list[str]:
    """Split `text` into lines of at most `width` pixels at font size `size`.

    The preferred breaks are, in order: a wide gap, before + or −, a space, and any character.
    """
    lines = []
    while measure_text_width(text, size, bold) > width and len(text) > 1:
        end = max(1, int(len(text) * width / measure_text_width(text, size, bold)))
        while end > 1 and measure_text_width(text[:end], size, bold) > width:
            end -= 1
        masked = re.sub(r"\([^()]{1,24}\)", lambda match: "_" * len(match[0]), text)  # no break within (x − 2)
        breaks = (
            max(masked.rfind(separator, 0, end + len(separator)) for separator in separators)
            for separators in (["   "], [" + ", " − "], " ")
        )
        is_chinese = bool(re.search("[一-鿿]", text[end - 2 : end + 2]))  # Chinese can break at any character
        end = next((index for index in breaks if index > (0.85 if is_chinese else 1 / 3) * end), end)
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return [*lines, text]


@dataclass(frozen=True)
class RenderContext:
    """A QPainter with the theme, resolution and hover state of one rendering pass."""

    painter: QPainter
    theme: Theme
    scale: float = 1.0
    """Device pixels per logical pixel."""
    vector: bool = False
    hover_state: HoverState = field(default_factory=HoverState)
    report_progress: Callable[[float], None] = lambda _fraction: None
    """Called with the fraction of a plot's marks that has been painted."""

    @property
    def em(self) -> int:
        """The base font size in pixels."""
        return self.theme.font_size

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        color_role: ColorRole = "text",
        align: float = 0.0,
        size: int = 0,
        bold: bool = False,
    ) -> None:
        """Draw one line of `text`, centered vertically on `y`.

        `align` runs from 0 (left edge at `x`) to 1 (right edge at `x`). A `size` of 0 selects the theme's font size.
        """
        size = size or self.em
        self.painter.setFont(get_font(size, bold))
        self.painter.setPen(self.theme.get_color(color_role))
        left = x - align * measure_text_width(text, size, bold) if align else x
        self.painter.drawText(QPointF(left, y + BASELINE * size), _sanitize_text(text))

    def set_style(
        self, color_role: ColorRole, width: float = 1.0, fill: float = 0.0, opacity: float = 1.0, dashed: bool = True
    ) -> None:
        """Set the pen to `width` and `opacity`, and the brush to opacity `fill`.

        A `width` or `fill` of 0 disables it.
        """
        self.painter.setPen(self.theme.get_pen(color_role, width, opacity, dashed) if width else Qt.PenStyle.NoPen)
        self.painter.setBrush(self.theme.get_color(color_role, fill) if fill else Qt.BrushStyle.NoBrush)

    def draw_text_box(self, rect: QRectF) -> None:
        """Draw a translucent background in `rect` for text that overlays a plot."""
        self.painter.setPen(self.theme.get_pen("muted", 0.6, 0.6))
        self.painter.setBrush(self.theme.get_color("paper", 0.93))
        self.painter.drawRoundedRect(rect, 4, 4)

    def add_hover_box(self, keys: Sequence[str], box: QRectF) -> None:
        """Register `box` as a hover region, and highlight it if any of `keys` is hovered."""
        if self.hover_state.register_region(keys, box):
            self.painter.fillRect(box, self.theme.get_color("gold", 0.4))

    def set_antialiasing(self, enabled: bool) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, enabled)

    def draw_axis_aligned_lines(self, x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> None:
        """Draw horizontal or vertical segments. At scale 1 they are not antialiased, which is sharper and faster."""
        is_pixel_aligned = self.scale == 1 and not self.vector
        self.set_antialiasing(not is_pixel_aligned)
        batch.draw_lines(
            self.painter, *(np.floor(values) if is_pixel_aligned else values for values in (x0, y0, x1, y1))
        )
        self.set_antialiasing(True)

    def draw_markers(
        self, x: Floats, y: Floats, radius: float, color_role: ColorRole, opacity: float = 1.0, hollow: bool = False
    ) -> None:
        """Draw markers at the pixels (`x`, `y`). Large batches on a raster device use a cached sprite."""
        if len(x) > _MAX_DIRECT_MARKERS and not self.vector:
            batch.draw_sprites(
                self.painter,
                x,
                y,
                _render_sprite(self.theme, round(radius * self.scale, 1), self.scale, color_role, opacity, hollow),
                self.scale,
            )
            return
        marker = self.theme.marker if color_role == "point" else ""
        if hollow or marker == "open":
            self.set_style(color_role, 1.5, opacity=opacity, dashed=False)
        else:
            self.set_style(color_role, 0, opacity)
        for pixel_x, pixel_y in zip(x.tolist(), y.tolist(), strict=True):
            if marker in _MARKER_VERTICES:
                vertices = radius * _MARKER_VERTICES[marker]
                batch.draw_polyline(self.painter, pixel_x + vertices.real, pixel_y + vertices.imag, closed=True)
            else:
                self.painter.drawEllipse(QPointF(pixel_x, pixel_y), radius, radius)


@lru_cache(maxsize=256)
def _render_sprite(
    theme: Theme, radius: float, scale: float, color_role: ColorRole, opacity: float, hollow: bool
) -> QPixmap:
    outer_radius = 1.45 * radius + scale if theme.marker else radius
    side = 2 * math.ceil(outer_radius + 1.5 * scale if hollow else outer_radius) + 1
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        context = RenderContext(painter, theme)
        context.set_antialiasing(True)
        painter.scale(scale, scale)
        center = np.array([side / 2 / scale])
        context.draw_markers(center, center, radius / scale, color_role, opacity, hollow)
    return pixmap
