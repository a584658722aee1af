"""The side panel's controls for the current series and its fit range."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.uncertainty import list_fitted_columns
from lsqgui.editing import settings
from lsqgui.editing.series import find_numbered_columns
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.gui.widgets import (
    ValueComboBox,
    create_button,
    create_flat_button,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
    set_label_text,
)
from lsqgui.i18n import _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.report.dates import format_cell_value
from lsqgui.report.numbers import replace_unicode_minus

_FIELD_PADDING_PX = 16


class SeriesBar(QWidget):
    """Selects the current series, edits its fit range, and suggests unused columns that are named like y.

    Each row is visible only while it applies.
    """

    def __init__(self, workspace: Workspace, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._series_combo = workspace, ValueComboBox(_("Series"))
        self._series_combo.setObjectName("series")
        self._series_combo.activated.connect(lambda index: workspace.update_view_settings(current=index))
        self._series_row = create_row(
            self._series_combo, create_button(_("Compare"), actions["show_compare"].trigger), stretch_index=0
        )
        self._limit_fields = QLineEdit(), QLineEdit()
        for field, object_name, name in zip(
            self._limit_fields, ("x_from", "x_to"), (_("x from"), _("x to")), strict=True
        ):
            field.setObjectName(object_name)
            field.setAccessibleName(name)
            field.editingFinished.connect(self._apply_range)
        clear_button = create_flat_button("×", "whole_range", actions["fit_stretch"].trigger)
        clear_button.setAccessibleName(_("Fit all the points"))
        clear_button.setToolTip(format_tooltip(_("Fit all the points")))
        zoom_button = create_flat_button(_("Zoom"), "zoom_to_stretch", actions["zoom_to_fitted"].trigger)
        zoom_button.setToolTip(format_tooltip(_("Zoom to the fitted points")))
        self._range_row = create_row(
            create_label(_("x from")),
            self._limit_fields[0],
            create_label("–"),
            self._limit_fields[1],
            zoom_button,
            clear_button,
        )
        self._replicates_button = create_button(_("Replicates…"), actions["stack_replicates"].trigger)
        self._suggestion_row = QWidget()
        buttons = create_row(
            self._replicates_button, create_button(_("Another series…"), actions["add_series"].trigger)
        )
        create_vertical_layout(
            self._suggestion_row, create_label(_("Other columns are named like y. Fit them as:"), wrap=True), buttons
        )
        self._shared_range_check_box = QCheckBox(_("Move the stretch of every series"))
        self._shared_range_check_box.clicked.connect(lambda checked: workspace.update_view_settings(one_range=checked))
        self._error_label = create_label(wrap=True)
        self._error_label.hide()
        rows = self._suggestion_row, self._series_row, self._range_row, self._shared_range_check_box, self._error_label
        create_vertical_layout(self, *rows).setContentsMargins(12, 6, 12, 0)

    def _apply_range(self) -> None:
        if not any(field.isModified() for field in self._limit_fields):
            return
        document = self._workspace.document
        series, column = document.current_series, document.table.columns[document.current_series.x[0]]
        limits = [series.x_from, series.x_to]
        try:
            for index, field in enumerate(self._limit_fields):
                if field.isModified():
                    limits[index] = parse_cell_value(column, field.text()) if field.text().strip() else None
            settings.set_range(self._workspace, *limits)
        except (ValueError, UserError) as error:
            set_label_text(self._error_label, str(error))  # keep the text: the other limit may yet make it valid
        else:
            self._discard_pending_input()

    def _discard_pending_input(self) -> None:
        set_label_text(self._error_label, "")
        for field in self._limit_fields:
            field.setModified(False)

    def refresh(self, analysis: Analysis) -> None:
        """Update the rows from `analysis`, keeping uncommitted text while a limit field has the focus."""
        series, has_multiple_series = analysis.document.current_series, len(analysis.series) > 1
        table = analysis.document.table
        has_unused_siblings = not has_multiple_series and bool(
            set(find_numbered_columns(table, series.y)) - set(list_fitted_columns(table.columns, series))
        )
        self.setVisible(
            (has_multiple_series or series.has_range or has_unused_siblings) and not analysis.display.lesson
        )
        self._suggestion_row.setVisible(has_unused_siblings)
        self._replicates_button.setVisible(has_unused_siblings and len(find_numbered_columns(table, series.x[0])) == 1)
        self._series_row.setVisible(has_multiple_series)
        self._range_row.setVisible(series.has_range)
        self._shared_range_check_box.setVisible(series.has_range and has_multiple_series)
        self._shared_range_check_box.setChecked(analysis.display.one_range)
        if has_multiple_series:
            self._series_combo.set_options(
                [(fitted.name, fitted.index) for fitted in analysis.series], analysis.current.index
            )
        if analysis.is_dragging or not any(field.hasFocus() for field in self._limit_fields):
            self._discard_pending_input()
        column = analysis.document.table.columns[series.x[0]]
        for field, limit in zip(self._limit_fields, (series.x_from, series.x_to), strict=True):
            if not field.isModified():
                field.setText("" if limit is None else replace_unicode_minus(format_cell_value(column, limit, 10)))
                field.setCursorPosition(0)  # if the text is too long, its leading digits matter most
            date_width = field.fontMetrics().horizontalAdvance("0000-00-00") + _FIELD_PADDING_PX
            field.setMinimumWidth(date_width if column.kind == "date" else 0)
