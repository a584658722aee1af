"""A panel of numbered equations, each with an explanation."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF

from lsqgui.plot.core.render_context import RenderContext, wrap_text
from lsqgui.plot.mathtext.notation import MathNode

_MARGIN, _NUMBER_COLUMN_WIDTH = 8, 22
_LINE_SPACING = 1.25
_MATH_WIDTH_FRACTIONS = (0.45, 0.55, 0.68, 1.0)
"""Candidate fractions of the width for the equations. At 1, each explanation goes below its equation."""


@dataclass(frozen=True)
class _Layout:
    em: float
    math_fraction: float
    explanations: list[list[str]]
    heights: list[float]


@dataclass(frozen=True)
class Derivation:
    """A panel whose `lines` are pairs of an equation and its explanation."""

    lines: Sequence[tuple[MathNode, str]]
    shown: int
    """The number of lines revealed. Space is reserved for the rest, so revealing one moves nothing."""

    def _compute_layout(self, math_fraction: float, rect: QRectF, font_size: int) -> _Layout:
        width, is_stacked = rect.width() - _NUMBER_COLUMN_WIDTH - 2 * _MARGIN, math_fraction == 1
        explanations = [
            wrap_text(explanation, width * (1 if is_stacked else 1 - math_fraction) - _MARGIN, font_size)
            for _node, explanation in self.lines
        ]
        em = min(font_size * 1.7, width * math_fraction / max(node.extent.width for node, _explanation in self.lines))
        while True:
            math_heights = ((node.extent.ascent + node.extent.descent) * em for node, _explanation in self.lines)
            pairs = zip(math_heights, (len(lines) * font_size * _LINE_SPACING for lines in explanations), strict=True)
            heights = [(sum(pair) if is_stacked else max(pair)) + 0.5 * em for pair in pairs]
            if sum(heights) <= rect.height() - _MARGIN or em < 6:
                return _Layout(em, math_fraction, explanations, heights)
            em -= 1

    def paint(self, context: RenderContext, rect: QRectF) -> None:
        """Paint in `rect`, using the layout that gives the largest equations."""
        font_size = min(context.em, max(9, int(rect.height() / len(self.lines) / 3)))
        layout = max(
            (self._compute_layout(math_fraction, rect, font_size) for math_fraction in _MATH_WIDTH_FRACTIONS),
            key=lambda candidate: int(candidate.em),
        )
        em, left, width = (
            max(1, int(layout.em)),
            rect.left() + _MARGIN + _NUMBER_COLUMN_WIDTH,
            rect.width() - _NUMBER_COLUMN_WIDTH - 2 * _MARGIN,
        )
        row_padding = min(1.5 * em, max(0.0, rect.height() - _MARGIN - sum(layout.heights)) / len(self.lines))
        top = rect.top() + _MARGIN / 2
        for index, ((node, _explanation), explanation_lines, height) in enumerate(
            zip(self.lines, layout.explanations, layout.heights, strict=True)
        ):
            box, text_height = (
                QRectF(rect.left() + 2, top, rect.width() - 4, height + row_padding),
                len(explanation_lines) * font_size * _LINE_SPACING,
            )
            top, is_stacked = box.bottom(), layout.math_fraction == 1
            center_y = box.center().y() - (text_height / 2 if is_stacked else 0)
            context.draw_text(rect.left() + _MARGIN, center_y, str(index + 1), "muted", size=font_size)
            if index >= self.shown:
                context.draw_text(left, center_y, "…", "muted", size=font_size)
                continue
            if index == self.shown - 1 and self.shown < len(self.lines):
                context.painter.fillRect(box, context.theme.get_color("y_on_x", 0.07))
            _width, ascent, descent = node.extent
            node.paint(context, left, center_y + (ascent - descent) / 2 * em, em)
            x = left if is_stacked else left + width * layout.math_fraction + _MARGIN
            y = center_y + (ascent + descent) / 2 * em + 2 if is_stacked else center_y - text_height / 2
            for line_index, text in enumerate(explanation_lines):
                context.draw_text(x, y + (line_index + 0.5) * font_size * _LINE_SPACING, text, "muted", size=font_size)
