"""The import preview's table of raw cells, with each line colored by its classification."""

from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QTableView

from lsqgui.data.import_report import LineReason, LineRole
from lsqgui.data.series import Series
from lsqgui.data.table import MAX_COLUMNS, format_column_letters
from lsqgui.gui.widgets import format_tooltip
from lsqgui.i18n import N_, _
from lsqgui.io.importers import cells
from lsqgui.io.importers.grid import Grid
from lsqgui.io.importers.options import CellRange
from lsqgui.io.importers.tables import ImportResult
from lsqgui.plot.core.theme import ColorRole, Theme

_Index = QModelIndex | QPersistentModelIndex
_ItemRole = Qt.ItemDataRole
_ROOT = QModelIndex()
# The label, color and background opacity of each class of line.
_LINE_STYLES: dict[LineRole, tuple[str, ColorRole, float]] = {
    LineRole.BLANK: ("", "paper", 1.0),
    LineRole.DATA: (N_("data"), "y_on_x", 0.05),
    LineRole.HEADER: (N_("header"), "y_on_x", 0.25),
    LineRole.NOTE: (N_("note"), "paper", 1.0),
    LineRole.SUMMARY: (N_("summary"), "x_on_y", 0.18),
    LineRole.OTHER_TABLE: (N_("other table"), "muted", 0.15),
}

_MAX_AUTOSIZED_COLUMNS = 50


class _GridModel(QAbstractTableModel):
    """A read-only model of the cells of `grid`, styled by the line classification in `imported`."""

    def __init__(self, grid: Grid, theme: Theme) -> None:
        super().__init__()
        self.grid, self._theme = grid, theme
        self.imported: ImportResult | None = None
        self.variable_names: dict[int, str] = {}
        """The name "x" or "y" for each fitted grid column, or for each fitted line if the variables run along rows."""
        self._get_row = lru_cache(maxsize=256)(grid.get_row)
        self._column_count = min(max(map(len, grid.signatures), default=0), 10 * MAX_COLUMNS)

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.grid)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._column_count

    def _get_reason(self, line: int) -> LineReason:
        return self.imported.line_classification[line] if self.imported else LineReason.BLANK

    @property
    def _is_transposed(self) -> bool:
        return bool(self.imported and self.imported.orientation == "rows")

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ItemRole.DisplayRole) -> Any:
        is_row_header = orientation == Qt.Orientation.Vertical
        if role == _ItemRole.ToolTipRole and is_row_header:
            return format_tooltip(self._get_reason(section).text)
        if role != _ItemRole.DisplayRole:
            return None
        variable_name = self.variable_names.get(section, "") if is_row_header == self._is_transposed else ""
        if not is_row_header:
            return (
                f"{format_column_letters(section + 1)}: {variable_name}"
                if variable_name
                else format_column_letters(section + 1)
            )
        return f"{section + 1}  {variable_name or _(_LINE_STYLES[self._get_reason(section).role][0])}"

    def data(self, index: _Index, role: int = _ItemRole.DisplayRole) -> Any:
        line, column = index.row(), index.column()
        if role == _ItemRole.DisplayRole:
            row = self._get_row(line)
            return cells.format_cell(row[column])[:200] if column < len(row) else ""
        reason = self._get_reason(line)
        if (
            self.imported
            and column not in self.imported.block.columns
            and reason.role in (LineRole.DATA, LineRole.HEADER)
        ):
            reason = LineReason.OUTSIDE_RANGE
        if role == _ItemRole.BackgroundRole:
            _name, color_role, opacity = _LINE_STYLES[reason.role]
            is_fitted = reason == LineReason.DATA and (line if self._is_transposed else column) in self.variable_names
            return self._theme.get_color(color_role, 0.14 if is_fitted else opacity)
        if role == _ItemRole.ForegroundRole:
            return self._theme.get_color(
                "text" if reason.role in (LineRole.DATA, LineRole.HEADER, LineRole.BLANK) else "muted"
            )
        if role == _ItemRole.FontRole and reason.role in (LineRole.HEADER, LineRole.SUMMARY):
            font = QFont()
            font.setBold(reason.role == LineRole.HEADER)
            font.setStrikeOut(reason.role == LineRole.SUMMARY)
            return font
        return format_tooltip(reason.text) if role == _ItemRole.ToolTipRole and reason.role != LineRole.BLANK else None


class FileGrid(QTableView):
    """Displays a file's raw cells, and lets the user select a rectangular range of them."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._grid_model: _GridModel | None = None
        self.setAccessibleName(_("The file"))
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(theme.font_size + 10)
        self.horizontalHeader().setDefaultSectionSize(theme.font_size * 7)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)

    def show_import(self, grid: Grid, imported: ImportResult | None, series: Series) -> None:
        """Display `grid` as classified in `imported` (None on failure), and mark the x and y of `series`."""
        if self._grid_model is None or self._grid_model.grid is not grid:
            self._grid_model = _GridModel(grid, self._theme)
            self.setModel(self._grid_model)
            max_header_width = max(
                self.fontMetrics().horizontalAdvance(f"{len(grid)}  {_(style[0])}") for style in _LINE_STYLES.values()
            )
            self.verticalHeader().setFixedWidth(max_header_width + 14)
        grid_model, is_new_import = self._grid_model, imported is not self._grid_model.imported
        names_by_index = dict.fromkeys(series.x, "x") | {series.y: "y"}
        sections = (
            imported.variable_lines if imported and imported.orientation == "rows" else range(grid_model.columnCount())
        )
        grid_model.imported, grid_model.variable_names = (
            imported,
            {sections[index]: name for index, name in names_by_index.items() if imported and index < len(sections)},
        )
        if imported and is_new_import:
            for index, column in enumerate(
                imported.table.columns[:_MAX_AUTOSIZED_COLUMNS] if imported.orientation != "rows" else ()
            ):
                preferred_width = self.fontMetrics().horizontalAdvance(column.name) * 1.15 + 14
                self.setColumnWidth(
                    index, round(min(max(preferred_width, 7 * self._theme.font_size), 14 * self._theme.font_size))
                )
            self.scrollTo(grid_model.index(max(0, imported.block.top_line - 2), 0), QTableView.ScrollHint.PositionAtTop)
        for view in (self, self.horizontalHeader(), self.verticalHeader()):
            view.viewport().update()

    @property
    def selected_area(self) -> CellRange | None:
        """The bounding range of the selected cells, or None if there is no selection."""
        ranges = self.selectionModel().selection().toList()
        if not ranges:
            return None
        return CellRange(
            range(min(cells.top() for cells in ranges), max(cells.bottom() for cells in ranges) + 1),
            range(min(cells.left() for cells in ranges), max(cells.right() for cells in ranges) + 1),
        )
