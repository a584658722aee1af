"""A figure: panels with a heading above them, and a formula and text below them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.core.render_context import LINE_SPACING, RenderContext, wrap_text
from lsqgui.plot.mathtext.formula import measure_formula, paint_formula

PanelBounds = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the area available to a figure's panels."""


class Panel(Protocol):
    """A rectangular part of a figure."""

    def paint(self, context: RenderContext, rect: QRectF) -> AxesTransform | None:
        """Paint in `rect`, and return the transform of the axes if there are any."""


@dataclass(frozen=True)
class Figure:
    """Panels between a `heading` and, from top to bottom, a LaTeX `formula`, `value_lines`, `note` and `caption`."""

    panels: Sequence[Panel]
    formula: str = ""
    value_lines: Sequence[str] = ()
    note: str = ""
    heading: str = ""
    panel_bounds: Sequence[PanelBounds] = ()
    """The bounds of each panel. If empty, the panels divide the area equally."""
    caption: str = ""

    def paint(self, context: RenderContext, rect: QRectF) -> list[AxesTransform | None]:
        """Paint the figure in `rect`, and return each panel's transform, or None for a panel without axes."""
        context.painter.fillRect(rect, context.theme.get_color("paper"))
        context.set_antialiasing(True)
        available_rect = self._paint_text(context, QRectF(rect))
        width, height = available_rect.width(), available_rect.height()
        boxes = (
            QRectF(
                available_rect.left() + left * width,
                available_rect.top() + top * height,
                (right - left) * width,
                (bottom - top) * height,
            )
            for left, top, right, bottom in self.panel_bounds or self._split_equally(is_tall=height > 0.95 * width)
        )
        with np.errstate(all="ignore"):  # values that overflow are far outside the axes, and are clipped
            return [panel.paint(context, box) for panel, box in zip(self.panels, boxes, strict=True)]

    def _split_equally(self, is_tall: bool) -> list[PanelBounds]:
        spans = [(index / len(self.panels), (index + 1) / len(self.panels)) for index in range(len(self.panels))]
        return [(0, start, 1, end) if is_tall else (start, 0, end, 1) for start, end in spans]

    def _paint_text(self, context: RenderContext, available_rect: QRectF) -> QRectF:
        """Paint the text at the top and bottom of `available_rect`, and return the rectangle left for the panels."""
        em, center_x, width = context.em, available_rect.center().x(), available_rect.width() - 1.5 * context.em
        for line in wrap_text(self.heading, width, em + 4, bold=True) if self.heading else ():
            context.draw_text(center_x, available_rect.top() + 1.3 * em, line, align=0.5, size=em + 4, bold=True)
            available_rect.setTop(available_rect.top() + 2 * em)
        if self.value_lines or self.note or self.caption:
            available_rect.setBottom(available_rect.bottom() - em * 0.3)
        for texts, font_size in (([self.caption], em), ([self.note], min(em - 1, 14)), (self.value_lines, em + 1)):
            for line in reversed([line for text in texts if text for line in wrap_text(text, width, font_size)]):
                available_rect.setBottom(available_rect.bottom() - font_size * LINE_SPACING)
                context.draw_text(
                    center_x,
                    available_rect.bottom() + font_size * LINE_SPACING / 2,
                    line,
                    "text" if font_size >= em else "muted",
                    0.5,
                    font_size,
                )
        if self.formula:
            extent = measure_formula(context, self.formula, width)
            available_rect.setBottom(available_rect.bottom() - extent.height() - em * 0.4)
            paint_formula(
                context,
                self.formula,
                QRectF(
                    center_x - extent.width() / 2, available_rect.bottom() + em * 0.2, extent.width(), extent.height()
                ),
            )
        return available_rect


@dataclass(frozen=True)
class Inset:
    """A figure nested as one panel of another."""

    figure: Figure

    def paint(self, context: RenderContext, rect: QRectF) -> None:
        self.figure.paint(context, rect)
