"""Copying and pasting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from lsqgui.data.table import Column, Table
from lsqgui.data.units import find_matching_columns
from lsqgui.document.document import Document
from lsqgui.editing import rows as row_commands
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.fitting.result import FitFailure
from lsqgui.gui.commands.files import FileCommands
from lsqgui.gui.fit_scheduler import FitScheduler
from lsqgui.gui.status import StatusAction, StatusLine
from lsqgui.gui.widgets import get_decimal_separator
from lsqgui.i18n import N_, _
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.report import names
from lsqgui.report.equations import Equation
from lsqgui.report.prediction_tables import describe_source
lazy from lsqgui.figures import build_named_figure
lazy from lsqgui.io.exporters.table import format_tsv
lazy from lsqgui.plot.export import files as export
lazy from lsqgui.report.as_json import format_results_json
lazy from lsqgui.report.text import format_results_table

_MARKER_MIME_TYPE = "application/x-lsqgui"


def release_clipboard() -> None:
    """Replace our clipboard data by plain text: Qt crashes at exit if it holds a `QMimeData` created in Python."""
    clipboard = QApplication.clipboard()
    if (data := clipboard.mimeData()) and data.hasFormat(_MARKER_MIME_TYPE):
        clipboard.setText(data.text())


class Clipboard:
    """The copy and paste commands. Results are copied only once a pending fit has finished."""

    def __init__(
        self, workspace: Workspace, status: StatusLine, files: FileCommands, fit_scheduler: FitScheduler
    ) -> None:
        self._fit_scheduler = fit_scheduler
        self._workspace, self._status, self._files = workspace, status, files
        self._copied_text = ""

    def _set_clipboard(self, text: str, html: str = "") -> None:
        self._copied_text = text
        if html:
            data = QMimeData()
            data.setText(text)
            data.setHtml(html)
            data.setData(_MARKER_MIME_TYPE, b"1")
            QApplication.clipboard().setMimeData(data)
        else:
            QApplication.clipboard().setText(text)
        self._status.show_message(_("Copied."))

    def copy_points(self) -> None:
        """Copy the selected rows, or all rows, as tab-separated text with a header."""
        table, rows = self._workspace.document.table, self._workspace.analysis.selection.rows
        self._set_clipboard(
            self._files.run_task(
                _("Copying…"), partial(format_tsv, table.take(rows) if len(rows) else table, get_decimal_separator())
            )
        )

    def copy_cells(self, columns: Sequence[int]) -> None:
        """Copy `columns` of the selected rows without a header, for pasting into other cells."""
        selected_rows = self._workspace.document.table.take(self._workspace.analysis.selection.rows)
        self._set_clipboard(
            format_tsv(selected_rows.select_columns(columns), get_decimal_separator()).partition("\n")[2]
        )

    def copy_image(self) -> None:
        """Copy the canvas figure as a bitmap."""
        figure = self._workspace.document.figure
        page = export.Page.from_settings(figure, 2 if figure.page.unit == "px" else None)
        render = partial(
            export.render_bitmap, build_named_figure(self._fit_scheduler.wait_for_results(), "canvas"), page
        )
        QApplication.clipboard().setImage(self._files.run_drawing(_("Copying…"), render))
        self._status.show_message(_("Copied."))

    def copy_json(self) -> None:
        self._set_clipboard(format_results_json(self._fit_scheduler.wait_for_results()))

    def copy_results(self) -> None:
        """Copy the results table as tab-separated text and HTML."""
        self._set_clipboard(*format_results_table(self._fit_scheduler.wait_for_results(), get_decimal_separator()))

    def copy_equation(self, format_equation: Callable[[Equation], str], for_people: bool) -> None:
        """Copy the primary fit's equation. With `for_people`, dates use the panel's origin and unit, not the JSON's."""
        fitted = self._fit_scheduler.wait_for_results().current
        if isinstance(fit := fitted.primary_result, FitFailure):
            self._status.show_message(fit.reason)
        else:
            self._set_clipboard(format_equation(names.build_equation(fitted, fit, for_people)))
            self._status.show_message(_("Copied.") + " " + describe_source(fitted))

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._status.show_message(str(error))

    def paste(self, text: str, destination: tuple[int, list[int]] | None) -> None:
        """Paste `text` at `destination` (a row and columns), or replace the data if it is None."""
        with self._report_errors():
            # Into an untouched table, several columns are new data, with names, dates and a lock.
            table = self._workspace.document.table
            is_untouched = not len(table) and table.columns == Document().table.columns
            if destination and text.strip() and not (is_untouched and "\t" in text.strip()):
                with opening.wrap_read_errors(_("the clipboard")):
                    self._paste_cells(text, *destination)
            else:
                self._replace_with(text)

    def _paste_cells(self, text: str, row: int, columns: list[int]) -> None:
        table = self._workspace.document.table
        has_matching_header = bool(columns) and bool(
            _find_matching_columns(table, Column(text.split("\n")[0].split("\t")[0].strip()))
        )
        pasted = self._files.importer.read_cells(
            text, has_matching_header or row in (0, len(table)), self._get_import_options(text)
        )
        filled_columns = [
            index
            for index in pasted.non_empty_columns
            if not any(column.sigma_column == index for column in pasted.columns)
        ]
        named_columns = {
            matches[0]: index
            for index in filled_columns
            if (matches := _find_matching_columns(table, pasted.columns[index]))
        }
        if len(named_columns) == len(filled_columns) > 1:
            row_commands.paste_cells(self._workspace, row, pasted, named_columns)
            return
        if columns and table.columns[columns[0]].formula:
            raise UserError(_("the column {name} is computed", name=table.columns[columns[0]].label))
        sources = range(filled_columns[-1] + 1)
        targets = [
            *(index for index in columns if not table.columns[index].formula),
            *(len(table.columns) + index for index in sources),
        ]
        row_commands.paste_cells(self._workspace, row, pasted, dict(zip(targets, sources, strict=False)))

    def _get_import_options(self, text: str) -> ImportOptions:
        """Return options with the known decimal mark if `text` was copied from this window."""
        return (
            ImportOptions(decimal="comma")
            if text == self._copied_text and get_decimal_separator() == ","
            else ImportOptions()
        )

    def _replace_with(self, text: str) -> None:
        had_rows = len(self._workspace.document.table) > 0
        source = self._files.run_task(_("Reading…"), partial(opening.ClipboardBytes.from_text, text))
        pasted = self._files.importer.read(source, self._get_import_options(text))
        settings.replace_data(self._workspace, N_("Paste"), pasted)
        actions: list[StatusAction] = [(_("Append instead"), partial(self._append_instead, pasted))] if had_rows else []
        self._files.show_import_summary(*actions)

    def _append_instead(self, pasted: Document) -> None:
        workspace = self._workspace
        workspace.undo()
        with self._report_errors(), opening.wrap_read_errors(_("the clipboard")):
            try:
                row_commands.paste_cells(
                    workspace, len(workspace.document.table), pasted.table, _map_columns(workspace.document, pasted)
                )
            except UserError:
                workspace.redo()
                raise


def _find_matching_columns(table: Table, column: Column) -> list[int]:
    return [] if column.name.startswith("@") else find_matching_columns(table.columns, column.name)


def _map_columns(document: Document, pasted: Document) -> dict[int, int]:
    """Map column indices of `document` to those of `pasted`: by name, by x and y role, or by position."""
    existing, new = document.table.non_empty_columns, pasted.table.non_empty_columns
    names = [pasted.table.columns[index].name for index in new]
    by_name = {
        matches[0]: index
        for index in new
        if (matches := _find_matching_columns(document.table, pasted.table.columns[index]))
    }
    if len(by_name) == len(new) and names != ["x", "y"]:
        return by_name
    if len(new) == 2 and (not by_name or names == ["x", "y"]):
        return {
            document.current_series.x[0]: pasted.current_series.x[0],
            document.current_series.y: pasted.current_series.y,
        }
    if len(new) != len(existing) or any(
        existing.index(target) != new.index(index) for target, index in by_name.items() if target in existing
    ):
        raise UserError(_("its columns do not match the table's: {names}", names=", ".join(names)))
    return dict(zip(existing, new, strict=True))
