"""The legend, drawn in a box inside the axes or in a strip above them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from PySide6.QtCore import QLineF, QRectF

from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import BASELINE, RenderContext, measure_text_width, wrap_text
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.marks.basic import LINE_WIDTH, Cross
from lsqgui.plot.marks.series_style import SeriesStyle, apply_style
from lsqgui.plot.mathtext.labels import measure_math, paint_math

_PADDING = 5
_AXES_MARGIN = 6
"""The minimum distance between the legend box and the edge of the axes, in pixels."""
_LINE_SPACING = 1.35
_PHRASE_SEPARATOR = "    "


@dataclass(frozen=True)
class LegendEntry:
    """One legend entry: a swatch, a line of `text`, and further lines of `details`."""

    color_role: ColorRole
    text: str
    details: Sequence[str] = ()
    swatch: Literal["line", "area", "dot", "ring", "cross", "series", "none"] = "line"
    opacity: float = 0.3
    """The opacity of an area swatch."""
    name: str = ""
    """The shortest form, used if no form of the text fits."""
    abbreviations: Sequence[Sequence[str]] = ()
    """Three ever shorter forms of the lines: short phrases, those without the fit quality, the equation alone."""
    style: SeriesStyle | None = None
    latex_suffixes: Mapping[str, str] = field(default_factory=dict)
    """Maps plain text to the LaTeX that replaces it at the end of a line."""


def paint_swatch(context: RenderContext, entry: LegendEntry, box: QRectF) -> None:
    """Paint the sample line, marker or area of `entry` in `box`."""
    x, y = box.center().x(), box.center().y()
    context = apply_style(context, entry.style)
    if entry.swatch in ("line", "series"):
        context.set_style(entry.color_role, LINE_WIDTH)
        context.painter.drawLine(QLineF(box.left(), y, box.right(), y))
        if entry.swatch == "series":
            paint_swatch(context, replace(entry, color_role="point", swatch="dot"), box)
    elif entry.swatch == "area":
        context.painter.fillRect(box.adjusted(0, 3, 0, -3), context.theme.get_color(entry.color_role, entry.opacity))
    elif entry.swatch == "cross":
        Cross.paint_at(context, np.array([x]), np.array([y]), entry.color_role)
    elif entry.swatch != "none":
        context.draw_markers(
            np.array([x]),
            np.array([y]),
            4.5 * min(1.0, context.theme.stroke_scale),
            entry.color_role,
            hollow=entry.swatch == "ring",
        )


@dataclass(frozen=True)
class _Line:
    text: str
    latex: str = ""
    """LaTeX that follows the text."""

    def measure_size(self, font_size: int) -> tuple[float, float, float]:
        """Return the width, and the extents above and below the vertical center of the text."""
        width, half_height = measure_text_width(self.text, font_size), font_size * _LINE_SPACING / 2
        if not (self.latex and (extent := measure_math(self.latex))):
            return width, half_height, half_height
        above, below = -(BASELINE + extent.top()) * font_size, (BASELINE + extent.bottom()) * font_size
        return width + extent.width() * font_size, max(half_height, above + 1), max(half_height, below + 3)


def _lay_out_lines(entry: LegendEntry, font_size: int, text_max_width: float, join_phrases: bool) -> list[_Line]:
    lines: list[_Line] = []
    for text in (entry.text, *entry.details):
        suffixes = (
            (plain, latex)
            for plain, latex in entry.latex_suffixes.items()
            if text.endswith(plain) and measure_math(latex)
        )
        math_line = next((_Line(text.removesuffix(plain), latex) for plain, latex in suffixes), None)
        if math_line and math_line.measure_size(font_size)[0] <= text_max_width:
            lines.append(math_line)
        elif (
            join_phrases
            and lines
            and not lines[-1].latex
            and measure_text_width(lines[-1].text + _PHRASE_SEPARATOR + text, font_size) <= text_max_width
        ):
            lines[-1] = _Line(lines[-1].text + _PHRASE_SEPARATOR + text)
        else:
            lines += map(_Line, wrap_text(text, text_max_width, font_size))
    return lines


class Legend:
    """The layout of legend entries, with a total `width` and `height` in pixels."""

    def __init__(
        self,
        entries: Sequence[LegendEntry],
        font_size: int,
        max_width: float,
        horizontal: bool,
        join_phrases: bool = False,
    ) -> None:
        """Lay out `entries` within `max_width` pixels, in one column or, if `horizontal`, in wrapping rows.

        With `join_phrases`, consecutive lines of an entry are joined where they fit.
        """
        self._font_size, self._indent = font_size, font_size * 2.5
        self._entry_layouts: list[tuple[LegendEntry, list[_Line], float, list[float]]] = []
        self.line_break_count = 0
        """The number of line breaks that wrapping adds to the details."""
        x = y = self.width = self.height = 0.0
        text_max_width = max_width - self._indent
        for entry in entries:
            lines = _lay_out_lines(entry, font_size, text_max_width, join_phrases)
            self.line_break_count += sum(len(wrap_text(text, text_max_width, font_size)) - 1 for text in entry.details)
            widths, above, below = np.transpose([line.measure_size(font_size) for line in lines])
            width, bottoms = self._indent + widths.max(), np.cumsum(above + below)
            if not horizontal or x + width > max_width:
                x, y = 0.0, self.height
            self._entry_layouts.append((entry, lines, x, (y + bottoms - below).tolist()))
            self.width, self.height = max(self.width, x + width), max(self.height, y + bottoms[-1] + 2)
            x += width + font_size * 1.2

    def paint(self, context: RenderContext, left: float, top: float) -> None:
        """Paint the entries with their top left corner at (`left`, `top`)."""
        font_size = self._font_size
        for entry, lines, x, line_centers in self._entry_layouts:
            swatch = QRectF(
                left + x,
                top + line_centers[0] - font_size * _LINE_SPACING / 2,
                self._indent - font_size * 0.5,
                font_size * _LINE_SPACING,
            )
            paint_swatch(context, entry, swatch)
            for line, center_y in zip(lines, line_centers, strict=True):
                start = left + x + self._indent
                context.draw_text(start, top + center_y, line.text, size=font_size)
                if line.latex:
                    paint_math(
                        context, start + measure_text_width(line.text, font_size), top + center_y, line.latex, font_size
                    )

    def paint_in_box(self, context: RenderContext, box: QRectF) -> None:
        """Paint the entries on a translucent background that fills `box`."""
        context.draw_text_box(box)
        self.paint(context, box.left() + _PADDING, box.top() + _PADDING)

    def compute_box(self, axes: AxesTransform, position: tuple[float, float]) -> QRectF | None:
        """Return the legend's box at `position`, given as fractions of the free space.

        None if it does not fit `axes`.
        """
        width, height = int(self.width) + 3 * _PADDING, int(self.height) + 2 * _PADDING
        free_width, free_height = axes.width - width - 2 * _AXES_MARGIN, axes.height - height - 2 * _AXES_MARGIN
        if min(free_width, free_height) < 0:
            return None
        fraction_x, fraction_y = np.clip(position, 0, 1)
        left, top = axes.left + int(fraction_x * free_width), axes.top + int(fraction_y * free_height)
        return QRectF(left + _AXES_MARGIN, top + _AXES_MARGIN, width, height)


def compute_legend_position(box: QRectF, axes: AxesTransform) -> tuple[float, float]:
    """Return the position of `box` as fractions of the free space in `axes`: the inverse of `Legend.compute_box`."""
    free_rect = axes.rect.adjusted(
        _AXES_MARGIN, _AXES_MARGIN, -_AXES_MARGIN - box.width(), -_AXES_MARGIN - box.height()
    )
    fractions = (
        (box.left() - free_rect.left()) / max(1.0, free_rect.width()),
        (box.top() - free_rect.top()) / max(1.0, free_rect.height()),
    )
    fraction_x, fraction_y = np.clip(fractions, 0, 1).round(3).tolist()
    return fraction_x, fraction_y
