"""Box layout of math expressions, whose nodes can be hovered and whose numbers can change during a drag.

Symbols are typeset once, and numbers are drawn as plain text. Sizes are in ems, relative to the math axis: the height
of a minus sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainterPath

from lsqgui.plot.core import batch
from lsqgui.plot.core.render_context import BASELINE, RenderContext, measure_text_width
from lsqgui.plot.mathtext.formula import REFERENCE_FONT_SIZE, paint_formula, typeset_latex

_MATH_AXIS_HEIGHT = 0.26
_TEXT_SCALE, _SCRIPT_SCALE, _CELL_SCALE = 0.82, 0.72, 0.75
"""The font sizes of numbers, exponents and matrix cells, relative to that of symbols."""
_PARENTHESIS_WIDTH = 0.32


class Extent(NamedTuple):
    """The width of a node and its extents above and below the math axis, in ems."""

    width: float
    ascent: float = 0.5
    descent: float = 0.5


class MathNode:
    """A node of a math expression's layout tree."""

    @cached_property
    def extent(self) -> Extent:
        return self.compute_extent()

    def compute_extent(self) -> Extent:
        """Compute the size that `extent` caches."""
        raise NotImplementedError

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        """Paint with the left edge at `x` and the math axis at `y`, at `em` pixels per em."""
        raise NotImplementedError


@dataclass
class Symbols(MathNode):
    """Typeset `latex`, with `margin` ems on each side."""

    latex: str
    margin: float = 0.0

    @cached_property
    def _box(self) -> QRectF:
        box = typeset_latex(self.latex, "black").viewBoxF()
        return QRectF(box.topLeft() / REFERENCE_FONT_SIZE, box.size() / REFERENCE_FONT_SIZE).translated(
            0, _MATH_AXIS_HEIGHT
        )

    def compute_extent(self) -> Extent:
        return Extent(self._box.width() + 2 * self.margin, max(0.5, -self._box.top()), max(0.5, self._box.bottom()))

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        box = self._box
        paint_formula(
            context, self.latex, QRectF(x + self.margin * em, y + box.top() * em, box.width() * em, box.height() * em)
        )


def _draw_text(
    context: RenderContext, x: float, y: float, text: str, em: float, scale: float, align: float = 0.0
) -> None:
    font_size = max(1, int(em * scale))
    context.draw_text(x, y + _MATH_AXIS_HEIGHT * em - BASELINE * font_size, text, align=align, size=font_size)


@dataclass
class Text(MathNode):
    """Plain text, which needs no typesetting when it changes."""

    text: str

    def compute_extent(self) -> Extent:
        return Extent(measure_text_width(self.text, REFERENCE_FONT_SIZE) / REFERENCE_FONT_SIZE * _TEXT_SCALE)

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        _draw_text(context, x + self.extent.width * em / 2, y, self.text, em, _TEXT_SCALE, 0.5)


@dataclass
class Row(MathNode):
    """A horizontal sequence of nodes. With hover `keys`, it is also a hover region."""

    children: Sequence[MathNode]
    keys: Sequence[str] = ()

    def compute_extent(self) -> Extent:
        widths, ascents, descents = zip(*(child.extent for child in self.children), strict=True)
        return Extent(sum(widths), max(ascents), max(descents))

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        if self.keys:
            width, ascent, descent = self.extent
            context.add_hover_box(
                self.keys, QRectF(x - 2, y - ascent * em - 2, width * em + 4, (ascent + descent) * em + 4)
            )
        for child in self.children:
            child.paint(context, x, y, em)
            x += child.extent.width * em


@dataclass
class Fraction(MathNode):
    """A numerator and a denominator, centered on a fraction bar."""

    numerator: MathNode
    denominator: MathNode

    def compute_extent(self) -> Extent:
        numerator, denominator = self.numerator.extent, self.denominator.extent
        return Extent(
            max(numerator.width, denominator.width) + 0.3,
            numerator.ascent + numerator.descent + 0.1,
            denominator.ascent + denominator.descent + 0.1,
        )

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        width = self.extent.width
        for part, offset_y in (
            (self.numerator, -self.numerator.extent.descent - 0.1),
            (self.denominator, self.denominator.extent.ascent + 0.1),
        ):
            part.paint(context, x + (width - part.extent.width) / 2 * em, y + offset_y * em, em)
        context.set_style("text", 1 / context.theme.stroke_scale)
        context.painter.drawLine(QLineF(x + 0.08 * em, y, x + (width - 0.08) * em, y))


@dataclass
class Superscript(MathNode):
    """A base with a superscript."""

    base: MathNode
    exponent: MathNode

    def compute_extent(self) -> Extent:
        base, exponent = self.base.extent, self.exponent.extent
        return Extent(
            base.width + _SCRIPT_SCALE * exponent.width,
            base.ascent - 0.15 + _SCRIPT_SCALE * exponent.ascent,
            base.descent,
        )

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        base = self.base.extent
        self.base.paint(context, x, y, em)
        self.exponent.paint(context, x + base.width * em, y - (base.ascent - 0.15) * em, em * _SCRIPT_SCALE)


@dataclass
class Parenthesized(MathNode):
    """A node in parentheses of its own height."""

    inner: MathNode

    def compute_extent(self) -> Extent:
        return self.inner.extent._replace(width=self.inner.extent.width + 2 * _PARENTHESIS_WIDTH)

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        width, ascent, descent = self.extent
        path, top, bottom = QPainterPath(), y - ascent * em, y + descent * em
        for edge, inward in ((x, em), (x + width * em, -em)):
            path.moveTo(edge + 0.28 * inward, top)
            path.quadTo(edge - 0.08 * inward, (top + bottom) / 2, edge + 0.28 * inward, bottom)
        context.set_style("text", 1 / context.theme.stroke_scale)
        context.painter.drawPath(path)
        self.inner.paint(context, x + _PARENTHESIS_WIDTH * em, y, em)


@dataclass
class SquareRoot(MathNode):
    """A node under a square root sign."""

    inner: MathNode

    def compute_extent(self) -> Extent:
        width, ascent, descent = self.inner.extent
        return Extent(width + 0.7, ascent + 0.1, descent)

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        width, ascent, descent = self.extent
        context.set_style("text", 1 / context.theme.stroke_scale)
        vertex_x, vertex_y = np.array([[0.05, 0.17, 0.35, 0.55, width], [0.1, 0, descent - 0.1, -ascent, -ascent]])
        batch.draw_polyline(context.painter, x + vertex_x * em, y + vertex_y * em)
        self.inner.paint(context, x + 0.6 * em, y, em)


@dataclass
class Matrix(MathNode):
    """Rows of right-aligned text cells in square brackets."""

    cells: Sequence[Sequence[str]]

    @cached_property
    def _column_widths(self) -> list[float]:
        columns = zip(*self.cells, strict=True)
        return [
            max(measure_text_width(cell, REFERENCE_FONT_SIZE) for cell in column) / REFERENCE_FONT_SIZE * _CELL_SCALE
            + 0.5
            for column in columns
        ]

    def compute_extent(self) -> Extent:
        half_height = len(self.cells) * 0.47
        return Extent(sum(self._column_widths) + 0.3, half_height, half_height)

    def paint(self, context: RenderContext, x: float, y: float, em: float) -> None:
        width, half_height, _descent = self.extent
        column_rights = x + (np.cumsum(self._column_widths) - 0.1) * em
        for index, cells in enumerate(self.cells):
            for right, cell in zip(column_rights.tolist(), cells, strict=True):
                _draw_text(context, right, y + ((index + 0.5) * 0.94 - half_height) * em, cell, em, _CELL_SCALE, 1.0)
        context.set_style("text", 1 / context.theme.stroke_scale)
        for edge, serif_length in ((x + 0.12 * em, 0.2 * em), (x + (width - 0.12) * em, -0.2 * em)):
            batch.draw_polyline(
                context.painter,
                edge + serif_length * np.array([1.0, 0, 0, 1]),
                y + half_height * em * np.array([-1.0, -1, 1, 1]),
            )
