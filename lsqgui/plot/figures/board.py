"""Panels of matrices, tables and messages, scaled to the available rectangle."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from lsqgui.plot.core import batch
from lsqgui.plot.core.render_context import LINE_SPACING, RenderContext, measure_text_width, wrap_text
from lsqgui.plot.core.theme import ColorRole

_ROW_SPACING = 1.5
_MIN_FONT_SIZE = 6


@dataclass(frozen=True)
class Grid:
    """A bracketed matrix below its `name`, or, if `name` is empty, a table with a rule below its header row."""

    cells: Sequence[Sequence[str]]
    name: str = ""
    color_role: ColorRole = "text"
    highlighted_rows: Collection[int] = ()
    highlighted_columns: Collection[int] = ()
    has_totals_row: bool = False
    """Whether a table has a rule above its last row."""
    keys: Sequence[str] = ()
    row_keys: Sequence[str] = ()
    column_keys: Sequence[str] = ()
    """The hover keys of the whole grid, of each row and of each column. An empty key disables hovering."""

    def measure_columns(self, font_size: int) -> list[float]:
        """Return the padded width of each column in pixels."""
        return [
            max(measure_text_width(cell, font_size) for cell in column) + font_size
            for column in zip(*self.cells, strict=True)
        ]

    def measure_size(self, font_size: int) -> tuple[float, float]:
        """Return the width and height in pixels."""
        width = max(sum(self.measure_columns(font_size)), measure_text_width(self.name, font_size, True))
        return width + font_size * 0.6, (len(self.cells) + bool(self.name)) * font_size * _ROW_SPACING

    def paint(self, context: RenderContext, center_x: float, top: float, font_size: int) -> None:
        """Paint the grid centered on `center_x`, with its top edge at `top`."""
        row_height, widths = font_size * _ROW_SPACING, self.measure_columns(font_size)
        left, right = center_x - sum(widths) / 2, center_x + sum(widths) / 2
        if self.name:
            context.draw_text(center_x, top + row_height * 0.4, self.name, self.color_role, 0.5, font_size, bold=True)
            top += row_height
        bottom, edges = top + len(self.cells) * row_height, left + np.cumsum([0, *widths])
        highlight_color = context.theme.get_color("selection", 0.25)
        for row in self.highlighted_rows:
            context.painter.fillRect(QRectF(left, top + row * row_height, right - left, row_height), highlight_color)
        for column in self.highlighted_columns:
            context.painter.fillRect(QRectF(edges[column], top, widths[column], bottom - top), highlight_color)
        context.add_hover_box(self.keys, QRectF(left, top, right - left, bottom - top))
        for column, key in enumerate(self.column_keys):
            context.add_hover_box([key] if key else [], QRectF(edges[column], top, widths[column], bottom - top))
        for row, key in enumerate(self.row_keys):
            context.add_hover_box([key] if key else [], QRectF(left, top + row * row_height, right - left, row_height))
        for row, cells in enumerate(self.cells):
            for edge, cell in zip(edges[1:].tolist(), cells, strict=True):
                context.draw_text(
                    edge - font_size / 2, top + (row + 0.5) * row_height, cell, self.color_role, 1.0, font_size
                )
        context.set_style(self.color_role, 1.0, dashed=False)
        if self.name:
            for side, serif_length in ((left, 5), (right, -5)):
                batch.draw_polyline(
                    context.painter,
                    side + serif_length * np.array([1.0, 0, 0, 1]),
                    np.array([top, top, bottom, bottom]),
                )
        else:
            rule_y = np.array([top + row_height, bottom - row_height][: 1 + self.has_totals_row])
            context.draw_axis_aligned_lines(np.array([left]), rule_y, np.array([right]), rule_y)


@dataclass(frozen=True)
class GridPanel:
    """A panel with rows of grids and operator symbols, such as =."""

    rows: Sequence[Sequence[Grid | str]]

    def _measure_items(self, font_size: int) -> list[list[tuple[float, float]]]:
        return [
            [item.measure_size(font_size) if isinstance(item, Grid) else (font_size * 1.4, 0.0) for item in row]
            for row in self.rows
        ]

    def paint(self, context: RenderContext, rect: QRectF) -> None:
        """Paint the rows centered in `rect`, reducing the font size until they fit."""
        font_size = context.em + 9
        extents = self._measure_items(font_size)
        total_width = max(sum(width for width, _height in row) for row in extents) + font_size
        total_height = sum(max(height for _width, height in row) + font_size for row in extents)
        font_size = max(
            _MIN_FONT_SIZE,
            min(font_size, int(font_size * min(rect.width() / total_width, rect.height() / total_height))),
        )
        extents = self._measure_items(font_size)
        heights = [max(height for _width, height in row) + font_size for row in extents]
        top = rect.center().y() - sum(heights) / 2
        for row, sizes, height in zip(self.rows, extents, heights, strict=True):
            left, center_y = rect.center().x() - sum(width for width, _height in sizes) / 2, top + height / 2
            for item, (width, item_height) in zip(row, sizes, strict=True):
                if isinstance(item, Grid):
                    item.paint(context, left + width / 2, center_y - item_height / 2, font_size)
                else:
                    context.draw_text(
                        left + width / 2, center_y + font_size * _ROW_SPACING / 2, item, align=0.5, size=font_size
                    )
                left += width
            top += height


@dataclass(frozen=True)
class MessagePanel:
    """A panel with centered text that explains why there is no plot."""

    text: str

    def paint(self, context: RenderContext, rect: QRectF) -> None:
        font_size = context.em + 2
        lines = wrap_text(self.text, rect.width() * 0.85, font_size)
        for index, line in enumerate(lines):
            center_y = rect.center().y() + (index - (len(lines) - 1) / 2) * font_size * LINE_SPACING
            context.draw_text(rect.center().x(), center_y, line, "muted", 0.5, font_size)
