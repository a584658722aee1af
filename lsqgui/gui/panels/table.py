"""The data table."""

from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QPoint,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QHeaderView, QTableView, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import rows as row_commands
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.dialogs.column import run_column_dialog
from lsqgui.gui.panels.column_menu import create_column_menu
from lsqgui.gui.panels.table_cells import CellDelegate, DataTableModel
from lsqgui.gui.status import StatusLine
from lsqgui.gui.tasks import run_task
from lsqgui.gui.widgets import create_flat_button, format_tooltip
from lsqgui.i18n import N_, _
from lsqgui.plot.core.theme import Theme
from lsqgui.progress import Cancelled

_MAX_SELECTION_RANGES = 300


class DataTable(QTableView):
    """An editable view of the table and the fit columns. `cells_copied` carries the indices of the columns to copy."""

    cells_copied = Signal(list)

    def __init__(self, workspace: Workspace, status: StatusLine, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._status = workspace, status
        self._cells = DataTableModel(workspace, status, self)
        self._displayed_key: object = None
        self._selection = workspace.analysis.selection.rows[:0]
        self._is_syncing_selection = True  # Qt's selection is being set from the workspace's, and must not echo
        self._sorted_column: int | None = None
        self._sort_revision = -1
        self._add_column_button = create_flat_button("+", "table_add_column", self._add_column)
        self._add_column_button.setParent(self)
        self._add_column_button.setAutoRaise(False)
        self._add_column_button.setStyleSheet("padding: 0; font-weight: bold")
        self._add_column_button.setAccessibleName(_("Add column"))
        self._add_column_button.setToolTip(format_tooltip(_("Add column")))
        self.setObjectName("table")
        self.setAccessibleName(_("Table"))
        self.setModel(self._cells)
        self._painter = CellDelegate(workspace, self._cells, theme)
        self.setItemDelegate(self._painter)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)  # Tab leaves the table, except while a cell is being typed in
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(theme.font_size + 10)
        header = self.horizontalHeader()
        header.setDefaultSectionSize(theme.font_size * 6)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        # A click on a header sorts. It must not also select, or look through, a million rows.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort_rows)
        header.sectionDoubleClicked.connect(self._edit_column)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_column_menu)
        self.verticalHeader().setMinimumWidth(2 * theme.font_size)
        for header_view in (header, self.verticalHeader()):
            header_view.setHighlightSections(False)
            header_view.setSelectionModel(QItemSelectionModel(self._cells, self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addActions([actions[name] for name in ("copy_points", "paste", "leave_out", "delete", "export_table")])
        self._cells.modelReset.connect(self._resize_columns)

    def _resize_columns(self) -> None:
        metrics, default_width = self.fontMetrics(), self.horizontalHeader().defaultSectionSize()
        for column in range(self._cells.columnCount()):
            texts = (
                self._cells.headerData(column, Qt.Orientation.Horizontal),
                self._cells.data(self._cells.index(0, column)) or "",
            )
            text_width = max(map(metrics.horizontalAdvance, texts)) + 14
            self.setColumnWidth(column, min(max(text_width, default_width if column else 0), 2 * default_width))

    def _sort_rows(self, column: int) -> None:
        descending = self._sorted_column == column
        self._sorted_column = None if descending else column
        if len(self._workspace.document.table):
            compute_edit = partial(row_commands.build_sort_edit, self._cells.get_values(column), descending)
            with suppress(Cancelled):
                self._workspace.edit(N_("Sort"), run_task(self, _("Sorting…"), compute_edit))
                self._sort_revision = self._workspace.history.revision

    def _edit_column(self, column: int) -> None:
        if (index := self._cells.get_source_index(column)) is not None:
            if self._sort_revision == self._workspace.history.revision:  # by the first of the two clicks
                self._sorted_column = None
                self._workspace.undo()
            run_column_dialog(self, self._workspace, index)

    def _add_column(self) -> None:
        """Ask for a new column, and focus its first cell, or the first cell of an empty table."""
        count = len(self._cells.source_indices)
        run_column_dialog(self, self._workspace)
        if len(self._cells.source_indices) > count:
            self.setFocus()
            self.setCurrentIndex(self._cells.index(0, count + 1 if len(self._workspace.document.table) else 1))

    def _show_column_menu(self, position: QPoint) -> None:
        header = self.horizontalHeader()
        index = self._cells.get_source_index(header.logicalIndexAt(position))
        create_column_menu(self, self._workspace, self._status, index).popup(header.mapToGlobal(position))

    def updateGeometries(self) -> None:
        """The corner stays in view however far the table is scrolled."""
        super().updateGeometries()
        frame_width = self.frameWidth()
        self._add_column_button.setGeometry(
            frame_width, frame_width, self.verticalHeader().width(), self.horizontalHeader().height()
        )
        self._add_column_button.raise_()

    def focus_new_row(self) -> None:
        """Focus the empty row at the end of the table."""
        self.setFocus()
        self.setCurrentIndex(self._cells.index(self._cells.rowCount() - 1, 1))

    @property
    def destination(self) -> tuple[int, list[int]]:
        """The current row, and the table's columns from the current cell on."""
        current = self.currentIndex()
        return max(0, current.row()), self._cells.source_indices[max(0, current.column() - 1) :]

    def refresh(self, analysis: Analysis) -> None:
        """Update the cells and the selection from `analysis`."""
        self._is_syncing_selection = True
        if self._displayed_key != analysis.results_key:
            self._displayed_key = analysis.results_key
            self._cells.refresh()
            checkbox_width = (
                max(0, self.columnViewportPosition(1)) if analysis.is_dragging else 0
            )  # a drag cannot change them
            self.viewport().update(self.viewport().rect().adjusted(checkbox_width, 0, 0, 0))
        if self._selection is not analysis.selection.rows:
            self._selection = analysis.selection.rows
            self._show_selection()
        self._is_syncing_selection = False

    def _show_selection(self) -> None:
        """Copy the selection to Qt, unless it has too many ranges. The delegate tints selected rows in either case."""
        rows, selection, last = self._selection, QItemSelection(), self._cells.columnCount() - 1
        breaks = np.flatnonzero(np.diff(rows) > 1) + 1
        if len(rows) and len(breaks) < _MAX_SELECTION_RANGES:
            for row_run in np.split(rows, breaks):
                selection.select(self._cells.index(int(row_run[0]), 0), self._cells.index(int(row_run[-1]), last))
            self.selectionModel().setCurrentIndex(
                self._cells.index(int(rows[0]), 1), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.viewport().update()

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()
        if not self._is_syncing_selection:
            selection = np.zeros(len(self._workspace.document.table), bool)
            for selection_range in self.selectionModel().selection().toList():
                selection[selection_range.top() : selection_range.bottom() + 1] = True
            self._selection = np.flatnonzero(selection)
            self._workspace.select_rows(self._selection)

    def _get_selected_columns(self) -> list[int] | None:
        """Return the indices of the data columns with selected cells, or None if whole rows are selected."""
        ranges = self.selectionModel().selection().toList()
        if all(selection_range.width() == self._cells.columnCount() for selection_range in ranges):
            return None
        sources = {
            self._cells.get_source_index(k)
            for selection_range in ranges
            for k in range(selection_range.left(), selection_range.right() + 1)
        }
        return sorted(source for source in sources if source is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        last = self.rowAt(self.viewport().height())
        self._painter.begin_paint_pass(range(max(0, self.rowAt(0)), last + 1 if last >= 0 else self._cells.rowCount()))
        super().paintEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # the rows that come into view may move the decimal points

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if (columns := self._get_selected_columns()) is None:
                row_commands.delete_rows(self._workspace, self._workspace.analysis.selection.rows)
            else:
                table = self._workspace.document.table
                editable_columns = [k for k in columns if table.columns[k].is_numeric and not table.columns[k].formula]
                row_commands.clear_cells(self._workspace, self._workspace.analysis.selection.rows, editable_columns)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.cells_copied.emit(self._get_selected_columns() or self._cells.source_indices)
        elif event.text().isalnum() and (formula := self._cells.get_formula(self.currentIndex().column())):
            self._status.show_message(
                _("This column is {formula}. Double-click its header to change that.", formula=formula)
            )
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        """With single cells selected, Copy is the table's own and not the window's."""
        is_copy = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if is_copy and event.type() == QEvent.Type.ShortcutOverride and self._get_selected_columns():
            event.accept()
            return True
        return super().event(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """As in a spreadsheet, Enter goes down, and Tab goes across the data and on to the next row."""
        hints = QAbstractItemDelegate.EndEditHint
        row, column = self.currentIndex().row(), self.currentIndex().column()
        super().closeEditor(editor, hints.NoHint if hint == hints.EditNextItem else hint)
        editable = [k for k in range(self._cells.columnCount()) if self._cells.get_editable_index(k) is not None]
        if hint == hints.EditNextItem and column < editable[-1]:
            self.setCurrentIndex(self._cells.index(row, next(k for k in editable if k > column)))
        elif hint in (hints.EditNextItem, hints.SubmitModelCache):
            starts_new_row = hint == hints.EditNextItem or (
                row + 2 == self._cells.rowCount() and column == editable[-1]
            )
            self.setCurrentIndex(
                self._cells.index(min(row + 1, self._cells.rowCount() - 1), editable[0] if starts_new_row else column)
            )
