"""The dialog that adds a column, or edits its name, unit, formula and uncertainty."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from lsqgui.data.series import Sigma
from lsqgui.data.table import Column, Table
from lsqgui.data.uncertainty import detect_sigma_columns
from lsqgui.data.units import find_matching_columns, split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.editing import columns, settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.expressions.printing import TEXT
from lsqgui.expressions.tree import Name
from lsqgui.gui.dialogs.messages import create_ok_cancel_buttons, run_dialog
from lsqgui.gui.panels.roles import list_column_options
from lsqgui.gui.widgets import ValueComboBox, create_form_layout, create_label, create_row, set_label_text
from lsqgui.i18n import N_, _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.numerals import ROUND_TRIP_DIGITS, format_significant, parse_quantity

_MAX_LISTED_COLUMNS = 20


def _format_column_reference(table: Table, index: int) -> str:
    """Return how a formula refers to the column at `index`: by a unique name or label, and otherwise as @n."""
    names = (split_name_and_unit(table.columns[index])[0], table.columns[index].label)
    return TEXT.format_expression(
        Name(next((name for name in names if find_matching_columns(table.columns, name) == [index]), f"@{index + 1}"))
    )


class _ColumnDialog(QDialog):
    """Edits the column at `index` of `document`, or a new one if it is None. The result is `edited_document`.

    A new column can hold the σ of another column, which is called its owner.
    """

    def __init__(self, parent: QWidget, document: Document, index: int | None) -> None:
        super().__init__(parent)
        self._document, self._index, self.edited_document = document, index, document
        table = document.table
        self._original_column = original = Column("") if index is None else table.columns[index]
        self._original_sigma = sigma = original.sigma
        self._name_field, self._unit_field = map(QLineEdit, split_name_and_unit(original))
        self._formula_field, self._sigma_field, self._error_label = (
            QLineEdit(original.formula),
            QLineEdit(),
            create_label(wrap=True, bold=True),
        )
        self._formula_field.setPlaceholderText(_("Optional, such as V/I"))
        self._sigma_field.setAccessibleName(_("Size of {name}", name=_("Uncertainty")))
        self._sigma_field.setText(
            format_significant(sigma.value, ROUND_TRIP_DIGITS) if sigma and sigma.kind != "column" else ""
        )
        self._owner_combo, self._sigma_source_combo = ValueComboBox(_("Holds")), ValueComboBox(_("Uncertainty"))
        other_options = [
            (text, column_index) for text, column_index in list_column_options(table) if column_index != index
        ]
        owner_options = [
            (_("The uncertainty of {name}", name=text), column_index) for text, column_index in other_options
        ]
        self._owner_combo.set_options([(_("Values"), None), *owner_options], None)
        fixed_options = [
            (_("None"), None),
            (_("Constant"), "constant"),
            (_("Percent"), "percent"),
            (_("A new column"), "new"),
        ]
        self._sigma_source_combo.set_options(
            [*fixed_options, *other_options], sigma and (int(sigma.value) if sigma.kind == "column" else sigma.kind)
        )
        references = [
            _format_column_reference(table, column_index)
            for column_index in table.numeric_columns[:_MAX_LISTED_COLUMNS]
            if column_index != index
        ]
        rows: list[tuple[str, QWidget]] = [(_("Name"), self._name_field), (_("Unit"), self._unit_field)]
        if index is None:
            rows.append((_("Holds"), self._owner_combo))
        if original.kind == "number" and not original.is_propagated:
            rows += [
                (_("Formula"), self._formula_field),
                (" ", create_label(_("Columns: {names}", names=", ".join(references)), wrap=True, muted=True)),
                (_("Uncertainty"), create_row(self._sigma_source_combo, self._sigma_field, stretch_index=0)),
            ]
        create_form_layout(
            self, [*rows, ("", self._error_label), ("", create_ok_cancel_buttons(self))]
        ).setContentsMargins(12, 12, 12, 12)
        self.setWindowTitle(_("Add column") if index is None else _("Edit column"))
        self.setMinimumWidth(400)
        self._name_field.selectAll()
        self._owner_combo.activated.connect(self._suggest_name)
        self._sigma_source_combo.activated.connect(self._update_sigma_fields)
        self._owner_combo.currentIndexChanged.connect(self._update_sigma_fields)
        if index is None:
            self._name_field.textEdited.connect(self._suggest_owner)
        self._is_owner_chosen = False
        self._update_sigma_fields()

    def _update_sigma_fields(self) -> None:
        self._sigma_source_combo.setEnabled(self._owner_combo.value is None)
        if self._sigma_field.parent():
            self._sigma_field.setVisible(
                self._owner_combo.value is None and self._sigma_source_combo.value in ("constant", "percent")
            )

    def _suggest_name(self) -> None:
        self._is_owner_chosen = True
        if self._owner_combo.value is not None and not self._name_field.isModified():
            column = columns.create_sigma_column(self._document.table.columns[self._owner_combo.value])
            self._name_field.setText(column.name)
            self._unit_field.setText(self._unit_field.text() if self._unit_field.isModified() else column.unit)

    def _suggest_owner(self, name: str) -> None:
        """Select the owner that `name` implies by the importer's rules: σy or “y err” is the uncertainty of y."""
        if not self._is_owner_chosen:
            table = self._document.table.take(slice(0))
            extended_table = table.with_columns([*table.columns, Column(name)], [*range(len(table.columns)), table[0]])
            owners = [
                owner
                for owner, sigma_index in detect_sigma_columns(extended_table).items()
                if sigma_index == len(table.columns)
            ]
            self._owner_combo.setCurrentIndex(1 + table.numeric_columns.index(owners[0]) if owners else 0)

    def _build_column(self) -> Column:
        name, unit = self._name_field.text().strip(), self._unit_field.text().strip()
        column = replace(self._original_column, formula=self._formula_field.text().strip().removeprefix("=").strip())
        if name and (name, unit) == split_name_and_unit(column):
            return column
        return replace(column, name=name or column.formula, unit=unit)

    def _parse_sigma(self, column: Column) -> Sigma | None:
        source, text = self._sigma_source_combo.value, self._sigma_field.text()
        if source is None or isinstance(source, int):
            return None if source is None else Sigma("column", source)
        is_percent = source == "percent" or text.strip().endswith("%")
        value = parse_quantity(text, ("", "%"))[0] if is_percent else parse_cell_value(column, text)
        if value <= 0:
            raise UserError(_("A stated uncertainty must be above zero, and {text} is not.", text=text))
        return Sigma("percent" if source == "percent" or (is_percent and column.unit != "%") else "constant", value)

    def _build_document(self) -> Document:
        document, index, column = self._document, self._index, self._build_column()
        if self._owner_combo.value is not None:
            return columns.with_sigma_column(document, self._owner_combo.value, column)
        sigma = (
            self._original_sigma
            if self._sigma_source_combo.value == "new" or not self._sigma_source_combo.parent()
            else self._parse_sigma(column)
        )
        if index is None:
            index = len(document.table.columns)
            document = columns.add_columns(document, replace(column, sigma=sigma))
        else:
            document = document if column == self._original_column else columns.update_column(document, index, column)
            document = document if sigma == self._original_sigma else columns.with_sigmas(document, {index: sigma})
        return columns.with_sigma_column(document, index) if self._sigma_source_combo.value == "new" else document

    def accept(self) -> None:
        try:
            self.edited_document = self._build_document()
        except (UserError, ValueError) as error:
            set_label_text(self._error_label, str(error))
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        else:
            super().accept()


def run_column_dialog(parent: QWidget, workspace: Workspace, index: int | None = None) -> None:
    """Show the dialog for the column at `index`, or for a new one if it is None. Apply the result as one undo step."""
    dialog = _ColumnDialog(parent, workspace.document, index)
    if run_dialog(dialog) and dialog.edited_document is not workspace.document:
        settings.apply_document_changes(
            workspace, N_("Add column") if index is None else N_("Edit column"), dialog.edited_document
        )
