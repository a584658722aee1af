"""Imports files and pasted text as tasks, with a preview if the columns or the format are ambiguous."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QWidget

from lsqgui.data.table import Table
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document
from lsqgui.editing.roles import with_new_roles
from lsqgui.errors import UserError
from lsqgui.gui.dialogs import messages
from lsqgui.gui.tasks import run_task
from lsqgui.i18n import _
from lsqgui.io import opening
from lsqgui.io.importers import roles
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.tables import ImportResult, read_cells, read_table
from lsqgui.plot.core.theme import Theme
from lsqgui.progress import Cancelled
lazy from lsqgui.gui.dialogs.preview import ImportPreview


class _Reader:
    """Parses `source` with varying options. It is split into cells again only if the sheet, encoding or delimiter
    changes.
    """

    def __init__(self, source: opening.Source) -> None:
        self._source = source
        self._cached: tuple[object, Document | Sheet] | None = None

    def open(self, options: ImportOptions) -> Document | Sheet:
        key = options.sheet, options.encoding, options.delimiter
        if self._cached is None or self._cached[0] != key:
            self._cached = key, opening.open_source(self._source, options)
        return self._cached[1]

    def read(self, options: ImportOptions) -> tuple[Sheet, ImportResult | UserError]:
        sheet = self.open(options)
        assert isinstance(sheet, Sheet)
        try:
            with opening.wrap_read_errors(opening.get_source_name(self._source)):
                return sheet, read_table(sheet, options)
        except UserError as error:
            return sheet, error


class Importer:
    """Reads documents, and records the source and options of each. Methods may raise `UserError` or `Cancelled`."""

    def __init__(self, window: QWidget, theme: Callable[[], Theme]) -> None:
        self._window, self._theme = window, theme
        self._run_task = partial(run_task, window)
        self._sources: WeakKeyDictionary[Table, tuple[opening.Source, ImportOptions]] = WeakKeyDictionary()

    def can_review(self, document: Document) -> bool:
        """Return whether `document` was imported here, so that its preview can be reopened."""
        return document.table in self._sources

    def has_same_options(self, first: Document, second: Document) -> bool:
        """Return whether `first` and `second` have the same source, options and columns."""
        return self._sources[first.table] == self._sources[second.table] and first.table.has_same_columns(second.table)

    def review(self, document: Document) -> Document:
        """Reopen the preview for the source of `document`, and return the new document."""
        return self.read(*self._sources[document.table], reviewed=document)

    def read(
        self, source: opening.Source, options: ImportOptions, reviewed: Document | None = None, has_roles: bool = False
    ) -> Document:
        """Read `source` with `options`. The preview always opens for a `reviewed` document.

        With `has_roles` the columns to fit are known, so only an ambiguous format opens it.
        """
        reader = _Reader(source)
        contents = self._run_task(_("Reading…"), partial(reader.open, options))
        if isinstance(contents, Document):
            return contents

        def reread(options: ImportOptions) -> Any:
            return self._run_task(_("Reading…"), partial(reader.read, options))

        sheet, imported = parse_result = reread(options)
        if isinstance(imported, UserError) and not sheet.has_digits:
            raise imported
        if (
            reviewed
            or isinstance(imported, UserError)
            or (imported.has_warnings if has_roles else imported.needs_preview)
        ):
            has_same_columns = (
                reviewed and isinstance(imported, ImportResult) and imported.table.has_same_columns(reviewed.table)
            )
            previous_roles = (
                SeriesRoles.from_series(reviewed.table.columns, reviewed.current_series)
                if reviewed and has_same_columns
                else None
            )
            preview = ImportPreview(self._window, self._theme(), reread, options, parse_result, previous_roles)
            if not messages.run_dialog(preview):
                raise Cancelled
            assert preview.imported
            options, selected_roles = preview.options, preview.chooser.roles
            document = with_new_roles(
                opening.build_imported_document(preview.imported, selected_roles.series, source), selected_roles
            )
        else:
            document = opening.build_imported_document(imported, roles.choose_default_series(imported.values), source)
        self._sources[document.table] = source, options
        return document

    def read_cells(self, text: str, may_have_header: bool, options: ImportOptions) -> Table:
        """Parse `text` for pasting into the table, asking the user to resolve each blocking ambiguity."""
        while True:
            imported = self._run_task(_("Reading…"), partial(read_cells, text, may_have_header, options))
            ambiguity = next(
                (
                    ambiguity
                    for ambiguities in imported.ambiguities.values()
                    for ambiguity in ambiguities
                    if ambiguity.is_blocking
                ),
                None,
            )
            if ambiguity is None:
                return roles.link_cell_sigmas(imported)
            answer = messages.prompt_for_choice(self._window, ambiguity.notice.text, list(ambiguity.answers.values()))
            if answer is None:
                raise Cancelled
            setting: dict[str, Any] = {ambiguity.option: list(ambiguity.answers)[answer]}
            options = replace(options, **setting)
