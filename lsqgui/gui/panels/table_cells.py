"""The Qt model and item delegate of the data table."""

import re
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from lsqgui import numerals
from lsqgui.arrays import Floats
from lsqgui.data.table import Table
from lsqgui.editing import rows as row_commands
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.gui.status import StatusLine
from lsqgui.gui.widgets import format_number_to_width, format_tooltip
from lsqgui.i18n import _
from lsqgui.io.importers.typed import parse_value_and_error
from lsqgui.plot.core.theme import ColorRole, Theme
from lsqgui.report.dates import format_cell_value
from lsqgui.report.numbers import format_number, replace_unicode_minus
from lsqgui.report.rows import compute_fit_columns

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_ROWS_PER_PAGE = 64
_FRACTION_PATTERN = re.compile(r"[−+-]?\d+((?:[.e].*)?)")
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def _get_check_state(row: Table) -> Qt.CheckState:
    if row.excluded[0]:
        return Qt.CheckState.Unchecked
    return Qt.CheckState.PartiallyChecked if row.has_excluded_cell[0] else Qt.CheckState.Checked


class DataTableModel(QAbstractTableModel):
    """The table model: a check box for inclusion in the fit, the data columns, then the fit's per-row columns.

    `source_indices` has the document's column index for each data column. The last row is empty, for new input.
    """

    def __init__(self, workspace: Workspace, status: StatusLine, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace, self._status = workspace, status
        self._row_count, self._headers = 0, list[str]()
        self.source_indices: list[int] = []
        self._fit_column_cache: dict[int, list[Floats]] = {}
        self._analysis = workspace.analysis

    def refresh(self) -> None:
        """Update the headers and the row count from the workspace, and clear the cached fit columns."""
        table = self._workspace.document.table
        self._fit_column_cache.clear()
        self._analysis = self._workspace.analysis
        headers = [
            _("Use"),
            *(table.columns[index].label for index in table.non_empty_columns),
            *compute_fit_columns(self._analysis, slice(0), only_current=True),
        ]
        row_count = len(table) + 1
        if (headers, table.non_empty_columns) != (self._headers, self.source_indices):
            self.beginResetModel()
            self._row_count, self._headers, self.source_indices = row_count, headers, table.non_empty_columns
            self.endResetModel()
        elif row_count > self._row_count:
            self.beginInsertRows(_ROOT, self._row_count, row_count - 1)
            self._row_count = row_count
            self.endInsertRows()
        elif row_count < self._row_count:
            self.beginRemoveRows(_ROOT, row_count, self._row_count - 1)
            self._row_count = row_count
            self.endRemoveRows()

    def get_source_index(self, column: int) -> int | None:
        """Return the document's index for the model `column`.

        Return None if it is not a data column, or if an edit has removed it since the last refresh.
        """
        source_index = self.source_indices[column - 1] if 0 < column <= len(self.source_indices) else None
        return source_index if (source_index or 0) < len(self._workspace.document.table.columns) else None

    def get_formula(self, column: int) -> str:
        """Return the formula of the model `column`, as σ(formula) for a propagated σ, or "" if it has none."""
        source_index = self.get_source_index(column)
        if source_index is None or not (source_column := self._workspace.document.table.columns[source_index]).formula:
            return ""
        return f"σ({source_column.formula})" if source_column.is_propagated else source_column.formula

    def get_editable_index(self, column: int) -> int | None:
        """Return the document's index for the model `column` if it is editable, and otherwise None."""
        source_index, table = self.get_source_index(column), self._workspace.document.table
        return (
            source_index
            if source_index in table.numeric_columns and not table.columns[source_index or 0].formula
            else None
        )

    def get_values(self, column: int) -> Floats:
        """Return the values of the model `column` for every row. Column 0 gives 1 for an excluded row."""
        if column > len(self.source_indices):
            return list(compute_fit_columns(self._workspace.analysis, slice(None), only_current=True).values())[
                column - len(self.source_indices) - 1
            ]
        return (
            self._workspace.document.table[self.source_indices[column - 1]]
            if column
            else self._workspace.document.table.excluded.astype(np.float64)
        )

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return (str(section + 1) if section < self._row_count - 1 else "+") if role == _Role.DisplayRole else None
        if role == _Role.ToolTipRole:
            name = " = ".join(filter(None, (self._headers[section], self.get_formula(section))))
            hint = _("Click to sort, double-click to edit, right-click for more.")
            return format_tooltip(name) + ("" if self.get_source_index(section) is None else format_tooltip(hint))
        return self._headers[section] if role == _Role.DisplayRole else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if index.column() == 0 and index.row() < self._row_count - 1:
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        return flags if self.get_editable_index(index.column()) is None else flags | Qt.ItemFlag.ItemIsEditable

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        table, row, column = self._workspace.document.table, index.row(), index.column()
        if row >= len(table) or (0 < column <= len(self.source_indices) and self.get_source_index(column) is None):
            return None
        if not column:
            return _get_check_state(table.take(slice(row, row + 1))) if role == _Role.CheckStateRole else None
        is_text_role = role in (_Role.DisplayRole, _Role.EditRole)
        return self._format_cell(row, column - 1, role == _Role.EditRole) if is_text_role else None

    def _format_cell(self, row: int, value_index: int, full_precision: bool) -> str:
        table = self._workspace.document.table
        if value_index < len(self.source_indices):
            column, value = (
                table.columns[self.source_indices[value_index]],
                table[self.source_indices[value_index]][row],
            )
            if spelling := table.get_source_text(self.source_indices[value_index], row):
                return spelling
            return (
                replace_unicode_minus(format_cell_value(column, value))
                if full_precision
                else format_cell_value(column, value, 11)
            )
        page, row_offset = divmod(row, _ROWS_PER_PAGE)
        if not self._analysis.current.data.is_current:  # the fit is still being computed
            return ""
        if page not in self._fit_column_cache:
            rows = slice(page * _ROWS_PER_PAGE, (page + 1) * _ROWS_PER_PAGE)
            self._fit_column_cache[page] = list(compute_fit_columns(self._analysis, rows, only_current=True).values())
        return format_number(self._fit_column_cache[page][value_index - len(self.source_indices)][row_offset], 6)

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role == _Role.CheckStateRole:
            row_commands.toggle_row_exclusion(self._workspace, np.array([index.row()]))
            return True
        source, table = self.get_editable_index(index.column()), self._workspace.document.table
        if source is None or value == (self.data(index, _Role.EditRole) or ""):
            return False
        try:
            parsed = parse_value_and_error(table.columns[source], value) if value.strip() else (np.nan, None)
            unit = numeral.unit if parsed[1] is not None and (numeral := numerals.parse_numeral(value)) else ""
            row_commands.set_cell_value(self._workspace, min(index.row(), len(table)), source, *parsed, unit)
        except (ValueError, UserError) as error:
            self._status.show_message(str(error))
            return False
        return True


def _shorten_to_width(text: str, metrics: QFontMetrics, width: int) -> str:
    if metrics.horizontalAdvance(text) <= width:
        return text
    try:
        return format_number_to_width(numerals.parse_number(text), 11, metrics, width)
    except ValueError:
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)


def align_decimal_points(texts: list[str], metrics: QFontMetrics, width: int) -> list[tuple[str, int]]:
    """Return each of `texts`, shortened to `width` pixels, with the right padding that aligns the decimal points.

    The padding is limited so that no digit is clipped.
    """
    texts = [_shorten_to_width(text, metrics, width) for text in texts]
    fraction_widths = [
        metrics.horizontalAdvance(match[1]) if (match := _FRACTION_PATTERN.fullmatch(text)) else None for text in texts
    ]
    max_fraction_width = max(filter(None, fraction_widths), default=0)
    return [
        (
            text,
            0
            if fraction_width is None
            else max(0, min(max_fraction_width - fraction_width, width - metrics.horizontalAdvance(text))),
        )
        for text, fraction_width in zip(texts, fraction_widths, strict=True)
    ]


class CellDelegate(QStyledItemDelegate):
    """Paints cells directly, since Qt's default delegate queries eight roles for each cell, which slows a drag."""

    def __init__(self, workspace: Workspace, cells: DataTableModel, theme: Theme) -> None:
        super().__init__(cells)
        self._workspace, self._cells, self._theme = workspace, cells, theme
        self._visible_rows = range(0)
        self._aligned_columns: dict[int, list[tuple[str, int]]] = {}

    def begin_paint_pass(self, rows: range) -> None:
        """Start a paint pass over the visible `rows`. Decimal points are aligned among those only, for speed."""
        self._visible_rows, self._aligned_columns = rows, {}

    def _get_aligned_cell(self, row: int, column: int, metrics: QFontMetrics, width: int) -> tuple[str, int]:
        if row not in self._visible_rows:
            self.begin_paint_pass(range(row, row + 1))
        if column not in self._aligned_columns:
            texts = [
                self._cells.data(self._cells.createIndex(row_index, column)) or "" for row_index in self._visible_rows
            ]
            self._aligned_columns[column] = align_decimal_points(texts, metrics, width)
        return self._aligned_columns[column][row - self._visible_rows.start]

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        workspace, theme, row, column = self._workspace, self._theme, index.row(), index.column()
        rect, state, selection = option.rect, option.state, workspace.analysis.selection.rows
        if not column:
            super().paint(painter, option, index)
            return
        table, source = workspace.document.table, self._cells.get_source_index(column)
        is_masked = source is not None and table.columns[source].has_exclusions
        is_excluded = is_masked and table.get_exclusions(source or 0)[row : row + 1].any()
        is_muted = self._cells.get_editable_index(column) is None or is_excluded or table.excluded[row : row + 1].any()
        color_role: ColorRole = "muted" if is_muted else "text"
        if self._cells.get_formula(column):
            painter.fillRect(rect, theme.get_color("muted", 0.12))
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.get_color("y_on_x"))
            color_role = "paper"
        elif row in selection[selection.searchsorted(row) :][:1]:
            painter.fillRect(rect, theme.get_color("selection", 0.2))
        painter.setPen(theme.get_color(color_role))
        text, right_padding = self._get_aligned_cell(row, column, option.fontMetrics, rect.width() - 6)
        text_rect = painter.drawText(rect.adjusted(0, 0, -3 - right_padding, 0), _ALIGN_RIGHT, text)
        if is_excluded:
            painter.drawLine(text_rect.left(), text_rect.center().y(), text_rect.right(), text_rect.center().y())
        if state & QStyle.StateFlag.State_HasFocus:
            painter.drawRect(rect.adjusted(1, 1, -2, -2))
