"""Renders a figure to a bitmap or to a PNG, JPEG, SVG or PDF file."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import QFontDatabase, QImage, QImageWriter, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from lsqgui import progress
from lsqgui.document.figure import PIXELS_PER_UNIT, FigureSettings
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.atomic import open_atomic
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import RenderContext, use_font_family
from lsqgui.plot.core.theme import DARK, LIGHT, Theme
from lsqgui.plot.export.pdf_text import make_searchable
from lsqgui.plot.figures.figure import Figure

DPI = 96
FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg", ".pdf": "pdf"}
MAX_PIXEL_COUNT = 200_000_000
MAX_BITMAP_SIDE = 30_000
_POINTS_BY_WIDTH = (5, 8.5, 16, 25.4, 50), (6, 8, 10, 16, 30)
_WEIGHT_BY_WIDTH = (8.5, 16), (0.65, 0.85)
"""Interpolation tables from the page width in cm to the font size in points and to `Theme.stroke_scale`."""


@dataclass(frozen=True)
class Page:
    """The resolved output settings. `width` and `height` are in logical pixels, at `DPI` per inch."""

    width: float = 800
    height: float = 600
    scale: float = 1.0
    """Bitmap pixels per logical pixel."""
    theme: Theme = LIGHT
    zoom: float = 1.0
    """Magnification of text and marks relative to the screen."""
    font_family: str = ""

    @classmethod
    def from_settings(cls, figure: FigureSettings, scale: float | None = None) -> Page:
        """Resolve the page settings of `figure`. If given, `scale` overrides their resolution."""
        page, theme = figure.page, DARK if figure.page.dark else LIGHT
        width, height = page.logical_size
        font_points = page.points
        if page.unit != "px":
            width_cm = min(width, 2 * height) / PIXELS_PER_UNIT["cm"]
            font_points = font_points or round(2 * float(np.interp(width_cm, *_POINTS_BY_WIDTH))) / 2
            theme = replace(theme, stroke_scale=round(float(np.interp(width_cm, *_WEIGHT_BY_WIDTH)), 2))
        zoom = font_points * DPI / 72 / theme.font_size if font_points else 1.0
        scale = scale or (page.scale if page.unit == "px" else page.dpi / DPI)
        return cls(width, height, scale, theme, zoom, figure.font)

    @property
    def rect(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    @property
    def bitmap_size(self) -> tuple[int, int]:
        return max(1, round(self.width * self.scale)), max(1, round(self.height * self.scale))


def get_file_format(path: Path) -> str:
    """Return the file format for the suffix of `path`. Raise UserError if it is unsupported."""
    if path.suffix.lower() not in FORMATS:
        raise UserError(_("Cannot tell the format of {path}. End its name in .png, .jpg, .svg or .pdf.", path=path))
    return FORMATS[path.suffix.lower()]


def require_font(family: str) -> None:
    """Raise UserError if `family` is not installed, since Qt would silently substitute another font."""
    if family and not QFontDatabase.hasFamily(family):
        raise UserError(_("The font “{name}” is not installed.", name=family))


def paint_figure(figure: Figure, page: Page, device: QPaintDevice, vector: bool) -> list[AxesTransform | None]:
    """Paint `figure` on `device` and return each panel's transform, in units of `page.zoom` logical pixels."""
    scale = page.zoom if vector else page.zoom * page.scale
    with QPainter(device) as painter, use_font_family(page.font_family):
        painter.scale(scale, scale)
        rect = QRectF(0, 0, page.width / page.zoom, page.height / page.zoom)
        return figure.paint(
            RenderContext(painter, page.theme, 1.0 if vector else scale, vector, report_progress=progress.report),
            rect,
        )


def render_bitmap(figure: Figure, page: Page) -> QImage:
    """Render `figure` to an image. Raise UserError if `page` exceeds the bitmap size limits."""
    width, height = page.bitmap_size
    if width * height > MAX_PIXEL_COUNT or max(width, height) > MAX_BITMAP_SIDE:
        raise UserError(
            _("{width} × {height} pixels is too large. Lower the size or the scale.", width=width, height=height)
        )
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(page.theme.get_color("paper"))
    paint_figure(figure, page, image, vector=False)
    dots_per_meter = round(DPI * page.scale / 0.0254)
    image.setDotsPerMeterX(dots_per_meter)
    image.setDotsPerMeterY(dots_per_meter)
    return image


def create_pdf_writer(buffer: QBuffer, page: Page) -> QPdfWriter:
    """Return a PDF writer on `buffer` with the size of `page` and no margins."""
    pdf = QPdfWriter(buffer)
    pdf.setResolution(DPI)
    size = QSizeF(page.width, page.height) * (72 / DPI)
    pdf.setPageSize(QPageSize(size, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    pdf.setCreator("lsqgui")
    return pdf


def _encode_figure(figure: Figure, page: Page, file_format: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if file_format == "svg":
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(10 * DPI)  # the size is an integer, so this gives it a precision of 0.1 px
        svg.setSize(QSize(round(10 * page.width), round(10 * page.height)))
        svg.setViewBox(page.rect)
        paint_figure(figure, page, svg, vector=True)
        # Add a generic fallback for viewers that lack the font.
        return re.sub(rb'(<(?:text|g) [^>]*font-family="[^"]+)"', rb'\1, sans-serif"', bytes(buffer.data().data()))
    if file_format == "pdf":
        paint_figure(figure, page, create_pdf_writer(buffer, page), vector=True)
        with use_font_family(page.font_family):
            return make_searchable(bytes(buffer.data().data()))
    writer = QImageWriter(buffer, file_format.encode())
    if file_format == "jpeg":
        writer.setQuality(95)
    if not writer.write(render_bitmap(figure, page)):
        raise UserError(writer.errorString())
    return bytes(buffer.data().data())


def save_figure(figure: Figure, page: Page, path: Path) -> None:
    """Write `figure` atomically to `path`, in the format that its suffix names."""
    data = _encode_figure(figure, page, get_file_format(path))
    with open_atomic(path) as stream:
        stream.write(data)
