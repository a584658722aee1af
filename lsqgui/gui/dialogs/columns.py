"""Dialogs that select columns: the x, y, σ and weights of a series, or a subset of a list."""

from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QDialog, QListWidget, QListWidgetItem, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.series import MAX_PREDICTORS, Series
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document, ViewSettings
from lsqgui.editing.roles import with_roles
from lsqgui.fitting.methods import FIT_METHODS, Y_ON_X
from lsqgui.fitting.spec import FitSpec
from lsqgui.gui.dialogs.messages import create_ok_cancel_buttons, run_dialog
from lsqgui.gui.figure_view import FigureView
from lsqgui.gui.panels.roles import UncertaintyFields, list_column_options, set_y_column_options
from lsqgui.gui.widgets import ValueComboBox, create_form_layout, create_label, create_vertical_layout, format_tooltip
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.scatter import build_scatter_plot

_MAX_PREVIEW_ROWS = 3000


class ColumnChooser(QWidget):
    """Selects the x, y, σ and weights of a series, with a preview of the y~x fit under `fit_spec`.

    `roles` holds the selection, and `changed` is emitted when the user modifies it.
    """

    changed = Signal()

    def __init__(self, theme: Theme, fit_spec: FitSpec | None = None) -> None:
        super().__init__()
        self._fit_spec = fit_spec or FitSpec()
        self.roles, self._subsample = SeriesRoles(Series()), Document().table
        self._x_list, self._y_combo = QListWidget(), ValueComboBox("y")
        self._x_list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self._x_list.setToolTip(format_tooltip(_("Hold Ctrl (⌘ on a Mac) or Shift to pick several predictors.")))
        self._x_list.setMaximumHeight(theme.font_size * 7)
        self._uncertainty_fields = UncertaintyFields(self._on_selection_changed)
        self._preview, fields = FigureView(theme, _("Preview")), QWidget()
        create_form_layout(fields, [("x", self._x_list), ("y", self._y_combo), *self._uncertainty_fields.rows])
        create_vertical_layout(self, self._preview, fields, spacing=8).setStretch(0, 1)
        self._x_list.itemSelectionChanged.connect(self._on_selection_changed)
        self._y_combo.activated.connect(self._on_selection_changed)
        self.setFocusProxy(self._x_list)

    def show_table(self, table: Table, roles: SeriesRoles) -> None:
        """List the numeric columns of `table` and select `roles`. A long table is subsampled for the preview."""
        series = roles.series
        self._subsample = table.take(slice(None, None, len(table) // _MAX_PREVIEW_ROWS + 1))
        options = list_column_options(table)
        with QSignalBlocker(self._x_list):
            self._x_list.clear()
            self._x_list.addItems([text for text, _index in options])
            for row, index in enumerate(table.numeric_columns):
                if index in series.x:
                    self._x_list.setCurrentRow(row, QItemSelectionModel.SelectionFlag.Select)
        self._set_roles(roles)

    def _on_selection_changed(self) -> None:
        series = self.roles.series
        x = tuple(sorted(self._subsample.numeric_columns[index.row()] for index in self._x_list.selectedIndexes()))
        x, y = x[:MAX_PREDICTORS] or series.x, self._y_combo.value
        if y in x and y == series.y:  # y cannot also be a predictor, so select the next free column
            y = next(
                (
                    index
                    for index in sorted(self._subsample.numeric_columns, key=lambda index: index < y)
                    if index not in x
                ),
                y,
            )
        self._set_roles(self._uncertainty_fields.get_roles(series).with_axes(self._subsample.columns, x, y))
        self.changed.emit()

    def _set_roles(self, roles: SeriesRoles) -> None:
        self.roles = roles
        set_y_column_options(self._y_combo, self._subsample, roles.series)
        self._uncertainty_fields.set_roles(self._subsample, roles)
        display = ViewSettings(
            view=None, fits={method.key: method is Y_ON_X for method in FIT_METHODS}, residuals=False
        )
        document = Document(self._subsample, (roles.series,), self._fit_spec, display=display)
        preview_analysis = Analysis.from_document(with_roles(document, roles))
        self._preview.show_figure(Figure([build_scatter_plot(preview_analysis, preview_analysis.view, "preview")]))


class ColumnsDialog(QDialog):
    """A dialog around `chooser`, initialized with `roles`, or with those of the current series if it is None."""

    def __init__(self, parent: QWidget, document: Document, theme: Theme, roles: SeriesRoles | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Choose columns"))
        self.chooser = ColumnChooser(theme, document.model)
        self.chooser.show_table(
            document.table, roles or SeriesRoles.from_series(document.table.columns, document.current_series)
        )
        create_vertical_layout(self, self.chooser, create_ok_cancel_buttons(self), margin=12, spacing=10)
        self.chooser.setFocus()
        self.resize(560, 620)


def prompt_for_columns(
    parent: QWidget,
    title: str,
    question: str,
    table: Table,
    column_indices: Sequence[int],
    checked_indices: Sequence[int],
) -> list[int]:
    """Show a checklist of the columns of `table` at `column_indices`, with `checked_indices` checked initially.

    Return the indices that the user checked, or an empty list if the dialog was cancelled.
    """
    dialog, list_widget = QDialog(parent), QListWidget()
    dialog.setWindowTitle(title)
    list_widget.setAccessibleName(title)
    items = {index: QListWidgetItem(table.columns[index].label, list_widget) for index in column_indices}
    for index, item in items.items():
        item.setCheckState(Qt.CheckState.Checked if index in checked_indices else Qt.CheckState.Unchecked)
    create_vertical_layout(
        dialog, create_label(question, wrap=True), list_widget, create_ok_cancel_buttons(dialog), margin=12, spacing=10
    )
    return (
        [index for index, item in items.items() if item.checkState() == Qt.CheckState.Checked]
        if run_dialog(dialog)
        else []
    )
