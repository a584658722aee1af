"""The import preview, which shows how a file was parsed and lets the user override that."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QGridLayout, QLineEdit, QWidget

from lsqgui import numerals
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.import_report import LineReason
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document
from lsqgui.editing.roles import with_new_roles
from lsqgui.errors import UserError
from lsqgui.fitting.spec import FitSpec
from lsqgui.gui.dialogs.columns import ColumnChooser
from lsqgui.gui.dialogs.file_grid import FileGrid
from lsqgui.gui.dialogs.messages import create_ok_cancel_buttons
from lsqgui.gui.widgets import (
    ValueComboBox,
    create_button,
    create_label,
    create_row,
    create_vertical_layout,
    set_label_text,
)
from lsqgui.i18n import N_, _
from lsqgui.io.importers import roles
from lsqgui.io.importers.blocks import format_table_name
from lsqgui.io.importers.options import Ambiguity, ImportOptions
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.tables import ImportResult
from lsqgui.plot.core.theme import Theme
from lsqgui.progress import Cancelled
from lsqgui.report import unfitted

ParseResult = tuple[Sheet, ImportResult | UserError]

_AUTOMATIC = (N_("Automatic"), None)
_SETTINGS: dict[str, tuple[str, Sequence[tuple[str, object]]]] = {
    "delimiter": (
        N_("Delimiter"),
        [
            (N_("Comma"), "comma"),
            (N_("Semicolon"), "semicolon"),
            (N_("Tab"), "tab"),
            (N_("Spaces"), "space"),
            ("|", "bar"),
            ("&", "ampersand"),
        ],
    ),
    "decimal": (N_("Decimal mark"), [("1.5", "point"), ("1,5", "comma")]),
    "encoding": (
        N_("Encoding"),
        [
            (name, name.lower())
            for name in ("UTF-8", "UTF-16", "GBK", "cp1252", "Big5", "Shift_JIS", "EUC-KR", "cp1250", "cp1251")
        ],
    ),
    "dates": (N_("Date order"), [(N_("Day first"), "dmy"), (N_("Month first"), "mdy"), (N_("Year first"), "ymd")]),
    "times": (N_("1:30 means"), [(N_("hours and minutes"), "h:m"), (N_("minutes and seconds"), "m:s")]),
    "clock": (N_("Clock"), [(N_("it runs on"), "runs-on"), (N_("each time is as written"), "as-written")]),
}
_PROMINENT_NOTICE_CODES = (
    *("joined", "message", "detached", "unlabelled_summary", "like_a_summary"),
    *("no_total", "row_numbers", "like_a_header", "down_columns"),
    *("single_column", "empty_lines", "hidden_rows", "merged_cells", "replicates_stacked", "invalid_json_lines"),
    *("unused_errors", "hidden_columns", "mostly_percent", "partly_percent", "units_converted", "mixed_units"),
)
_TABLE_OPTION_RESETS: dict[str, Any] = {
    "table": None,
    "area": None,
    "header": None,
    "along": None,
    "requested_columns": (),
}


class ImportPreview(QDialog):
    """Displays `parse_result`, and calls `reread` whenever the user changes `options`.

    `selected_roles` are kept while the table's columns stay the same.
    """

    def __init__(
        self,
        parent: QWidget,
        theme: Theme,
        reread: Callable[[ImportOptions], ParseResult],
        options: ImportOptions,
        parse_result: ParseResult,
        selected_roles: SeriesRoles | None = None,
    ) -> None:
        super().__init__(parent)
        self._reread, self.options = reread, options
        self.imported: ImportResult | None = None
        self.setWindowTitle(_("Import"))
        self.setObjectName("import_preview")
        self._grid, self.chooser = FileGrid(theme), ColumnChooser(theme)
        self._grid.clicked.connect(self._pick_table_at)
        self.chooser.changed.connect(self._show_result)
        self._question, self._counts = create_label(wrap=True, bold=True), create_label(wrap=True)
        self._answer_buttons = [create_button("", partial(self._resolve_ambiguity, index)) for index in range(3)]
        self._ambiguity: Ambiguity | None = None
        self._buttons = create_ok_cancel_buttons(self)
        file_side = QWidget()
        create_vertical_layout(
            file_side, self._create_selection_buttons(), self._grid, self._create_format_fields(), spacing=8
        ).setStretch(1, 1)
        self.chooser.setFixedWidth(theme.font_size * 29)
        question_row = create_row(self._question, *self._answer_buttons, stretch_index=0)
        parts = self._create_table_pickers(), question_row, create_row(file_side, self.chooser, stretch_index=0)
        create_vertical_layout(
            self, *parts, create_row(self._counts, self._buttons, stretch_index=0), margin=12, spacing=8
        ).setStretch(2, 1)
        available_size = self.screen().availableSize()
        self.resize(
            min(theme.font_size * 84, available_size.width() - 20),
            min(theme.font_size * 50, available_size.height() - 50),
        )
        self._show_parse_result(parse_result, selected_roles)
        self.chooser.setFocus()

    def _create_table_pickers(self) -> QWidget:
        self._sheet, self._table, self._orientation_picker = (
            ValueComboBox(_("Sheet")),
            ValueComboBox(_("Table")),
            ValueComboBox(_("Values run")),
        )
        self._sheet.activated.connect(lambda: self._change_options(**_TABLE_OPTION_RESETS, sheet=self._sheet.value))
        self._table.activated.connect(lambda: self._pick_table(self._table.value))
        self._orientation_picker.activated.connect(
            lambda: self._change_options(along=self._orientation_picker.value, requested_columns=())
        )
        self._sheet.setMinimumContentsLength(12)
        self._orientation_picker.setMinimumContentsLength(13)
        self._sheets = create_row(create_label(_("Sheet")), self._sheet)
        self._table_count = create_label()
        return create_row(
            self._sheets,
            self._table_count,
            self._table,
            create_label(_("Values run")),
            self._orientation_picker,
            stretch_index=2,
        )

    def _create_selection_buttons(self) -> QWidget:
        self._summaries = QCheckBox(_("Leave out totals"))
        self._summaries.clicked.connect(lambda checked: self._change_options(keep_summaries=not checked))
        return create_row(
            create_button(_("Use selection as data"), self._use_selection),
            create_button(_("Use line as header"), self._use_header),
            create_button(_("No header"), lambda: self._change_options(header=0)),
            create_button(_("Reset"), lambda: self._apply_options(ImportOptions(sheet=self.options.sheet))),
            QWidget(),
            self._summaries,
            stretch_index=4,
        )

    def _create_format_fields(self) -> QWidget:
        self._pickers = {option: ValueComboBox(_(name)) for option, (name, _choices) in _SETTINGS.items()}
        for option, picker in self._pickers.items():
            picker.activated.connect(lambda _index, o=option: self._change_options(**{o: self._pickers[o].value}))
        self._missing_value_field = QLineEdit()
        self._missing_value_field.setAccessibleName(_("Missing value"))
        self._missing_value_field.editingFinished.connect(self._apply_missing_value)
        widget = QWidget()
        layout = QGridLayout(widget)
        layout.setContentsMargins(0, 0, 0, 0)
        for index, field in enumerate([*self._pickers.values(), self._missing_value_field]):
            row, column = divmod(index, 4)
            layout.addWidget(create_label(field.accessibleName(), muted=True), 2 * row, column)
            layout.addWidget(field, 2 * row + 1, column)
            layout.setColumnStretch(column, 1)
        return widget

    # What the user does

    def _pick_table(self, number: int | None) -> None:
        if number:
            self._change_options(**_TABLE_OPTION_RESETS | {"table": number})

    def _pick_table_at(self, index: QModelIndex) -> None:
        """A click on another table's lines picks it."""
        is_other = self.imported and self.imported.line_classification[index.row()] == LineReason.OTHER_TABLE
        is_one_cell = (area := self._grid.selected_area) and len(area.lines) == len(area.columns) == 1
        tables = enumerate(self.imported.tables if self.imported and is_other and is_one_cell else (), 1)
        self._pick_table(
            next(
                (
                    k
                    for k, table in tables
                    if table.top_line <= index.row() <= table.last_line and index.column() in table.columns
                ),
                None,
            )
        )

    def _use_selection(self) -> None:
        area = self._grid.selected_area
        if area and len(area.lines) > 1 < len(area.columns):
            self._grid.clearSelection()
            self._change_options(area=area, requested_columns=())
        else:
            self._counts.setText(_("First drag over the cells that you want: at least two columns and two lines."))

    def _use_header(self) -> None:
        if area := self._grid.selected_area:
            self._grid.clearSelection()
            self._change_options(header=area.lines.start + 1, requested_columns=())
        else:
            self._counts.setText(_("First click the line that names the columns."))

    def _apply_missing_value(self) -> None:
        text = self._missing_value_field.text().strip()
        if self._missing_value_field.isModified():
            try:
                numerals.parse_number(text or "0")
            except ValueError as error:
                self._counts.setText(str(error))
            else:
                self._change_options(missing=text or "none")

    def _resolve_ambiguity(self, index: int) -> None:
        assert self._ambiguity
        self._change_options(**{self._ambiguity.option: list(self._ambiguity.answers)[index]})

    def _change_options(self, **changes: Any) -> None:
        self._apply_options(replace(self.options, **changes))

    def _apply_options(self, options: ImportOptions) -> None:
        try:
            parse_result = self._reread(options)
        except UserError as error:
            parse_result = self._shown_sheet, error
        except Cancelled:
            return
        self.options = options
        self._show_parse_result(parse_result, None)

    # What is shown

    def _show_parse_result(self, parse_result: ParseResult, selected_roles: SeriesRoles | None) -> None:
        (sheet, imported), previous, options = parse_result, self.imported, self.options
        self._shown_sheet = sheet
        self.imported = imported if isinstance(imported, ImportResult) else None
        self._sheet.set_options([(name, name) for name in sheet.sheet_names], sheet.name)
        self._sheets.setVisible(len(sheet.sheet_names) > 1)
        for option, picker in self._pickers.items():
            choices = [(_(text), value) for text, value in (_AUTOMATIC, *_SETTINGS[option][1])]
            picker.set_options(choices, getattr(options, option))
            picker.setEnabled(not sheet.sheet_names or option not in ("delimiter", "encoding"))
        self._missing_value_field.setText("" if options.missing in (None, "none") else options.missing)
        self._summaries.setChecked(not options.keep_summaries)
        self._orientation_picker.set_options(
            [(_("down the columns"), "columns"), (_("along the rows"), "rows")], options.along or "columns"
        )
        self.chooser.setEnabled(self.imported is not None)
        if isinstance(imported, UserError):
            self._counts.setText(str(imported))
        else:
            self._show_table(imported, previous, selected_roles)
        self._show_result()

    def _show_table(
        self, imported: ImportResult, previous: ImportResult | None, selected_roles: SeriesRoles | None
    ) -> None:
        tables: list[tuple[str, object]] = [
            (
                _(
                    "{name} (lines {first}–{last})",
                    name=format_table_name(k, table),
                    first=table.top_line + 1,
                    last=table.last_line + 1,
                ),
                k,
            )
            for k, table in enumerate(imported.tables, 1)
        ]
        number = next((k for k, table in enumerate(imported.tables, 1) if table is imported.block), None)
        self._table.set_options(tables if number else [*tables, (_("As marked"), None)], number)
        count = sum(not table.is_union for table in imported.tables)
        self._table_count.setText(_("{count} tables", count=count) if count > 1 else _("Table"))
        self._orientation_picker.setCurrentIndex(imported.orientation == "rows")
        if previous and imported.table.has_same_columns(previous.table):
            selected_roles = self.chooser.roles
        self.chooser.show_table(
            roles.link_cell_sigmas(imported.values), selected_roles or roles.propose_roles(imported.values)
        )

    def _show_result(self) -> None:
        imported, series = self.imported, self.chooser.roles.series
        self._grid.show_import(self._shown_sheet.grid, imported, series)
        ambiguities = imported.get_ambiguities(range(len(imported.table.columns))) if imported else []
        self._ambiguity = max(ambiguities, key=lambda ambiguity: ambiguity.is_blocking, default=None)
        remarks = (
            [remark.text for remark in imported.report.remarks if remark.code in _PROMINENT_NOTICE_CODES]
            if imported
            else []
        )
        set_label_text(self._question, self._ambiguity.notice.text if self._ambiguity else " ".join(remarks))
        answer_texts = list(self._ambiguity.answers.values()) if self._ambiguity else []
        for index, answer in enumerate(self._answer_buttons):
            answer.setText(answer_texts[index] if index < len(answer_texts) else "")
            answer.setVisible(index < len(answer_texts))
        accept = self._buttons.button(QDialogButtonBox.StandardButton.Ok)
        accept.setEnabled(imported is not None and not (self._ambiguity and self._ambiguity.is_blocking))
        if imported:
            document = with_new_roles(Document(roles.link_cell_sigmas(imported.values), (series,)), self.chooser.roles)
            series_data = SeriesData(document.table, document.current_series, FitSpec())
            self._counts.setText(
                "    ".join(
                    [
                        _("Rows to fit: {count}", count=series_data.n),
                        *unfitted.format_unfitted_counts(series_data, imported.report),
                    ]
                )
            )
