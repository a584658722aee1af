"""Opening, saving and exporting."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document
from lsqgui.document.examples import EXAMPLES
from lsqgui.editing import reuse, settings
from lsqgui.editing.appending import append_document
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.dialogs import messages, paths
from lsqgui.gui.fit_scheduler import FitScheduler
from lsqgui.gui.recovery import RECOVERED_SIGNATURE
from lsqgui.gui.status import StatusAction, StatusLine
from lsqgui.gui.tasks import run_drawing, run_task
from lsqgui.gui.widgets import get_decimal_separator
from lsqgui.i18n import N_, _
from lsqgui.io import opening, preferences
from lsqgui.io.atomic import remove_stale_temp_files
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive
from lsqgui.lessons import LESSONS
from lsqgui.plot.core.theme import Theme
from lsqgui.report import unfitted
from lsqgui.report.rows import compute_fit_columns
lazy from lsqgui.gui.commands.importing import Importer
lazy from lsqgui.gui.dialogs.columns import ColumnsDialog
lazy from lsqgui.gui.dialogs.export import ExportDialog
lazy from lsqgui.io.exporters import table as table_export
lazy from lsqgui.lessons.handout import save_handout

_MAX_RECENT_FILES = 8
_MAX_LISTED_ROWS = 2000


class FileCommands:
    """The File menu's commands. Each may raise `UserError` or `Cancelled`, and then leaves the document unchanged."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        status: StatusLine,
        fit_scheduler: FitScheduler,
        theme: Callable[[], Theme],
    ) -> None:
        self._fit_scheduler = fit_scheduler
        self._window, self._workspace, self._status, self._theme = window, workspace, status, theme
        self.run_task, self.run_drawing = partial(run_task, window), partial(run_drawing, window)

    @cached_property
    def importer(self) -> Importer:
        return Importer(self._window, self._theme)

    def confirm_discard(self) -> bool:
        """Offer to save unsaved changes. Return whether they have been saved or discarded."""
        while self._workspace.history.is_modified:  # it remains so if it is edited during the save
            answer = messages.prompt_to_save(self._window, _("Save your changes first?"))
            if answer != "save" or not self.save():
                return answer == "discard"
        return True

    def confirm_close(self) -> bool:
        """Like `confirm_discard`, and also for each document that was replaced while unsaved."""
        workspace = self._workspace
        if not self.confirm_discard():
            return False
        while workspace.history.replaced_documents:
            document = workspace.history.replaced_documents[-1].document
            question = _(
                "“{name}” (rows: {count}) was replaced before it was saved. Save it?",
                name=document.name or _("Untitled"),
                count=len(document.table),
            )
            answer = messages.prompt_to_save(
                self._window, question, allow_discard_all=len(workspace.history.replaced_documents) > 1
            )
            if answer == "discard all":
                break
            if answer == "cancel" or (
                answer == "save" and not self._write_document(document, self._get_save_path(document))
            ):
                return False
            workspace.history.release_document(document.table)
        return True

    def choose_and_open(self) -> None:
        if path := paths.prompt_for_open_path(self._window):
            self.open(path)

    def open(self, source: opening.Source, options: ImportOptions | None = None) -> None:
        """Read `source` with `options`, and replace the document unless the user keeps unsaved changes."""
        read = partial(self.importer.read, source, options or ImportOptions())
        document, previous_table = read(), self._workspace.document.table
        if not self.confirm_discard():
            return
        if document.path and document.stamp != archive.get_file_signature(document.path):
            document = read()  # confirm_discard has just saved over it
        load = settings.replace_data if self.importer.can_review(document) else settings.open_document
        load(self._workspace, N_("Open"), document, clean=True)
        self._workspace.history.release_document(previous_table)
        if isinstance(source, Path):
            self._add_recent_file(source)
            remove_stale_temp_files(source.parent)
        self.show_import_summary()

    def _ask_for_document(self, has_roles: bool = False) -> Document | None:
        path = paths.prompt_for_open_path(self._window)
        return self.importer.read(path, ImportOptions(), has_roles=has_roles) if path else None

    def add_as_series(self) -> None:
        """Ask for a file, and add its data as a new series."""
        if other_document := self._ask_for_document():
            settings.apply_document_changes(
                self._workspace, N_("Add a series"), append_document(self._workspace.document, other_document)
            )
            self.show_import_summary()

    def replace_data(self) -> None:
        """Ask for a file, and apply the current settings to it. The result has no path, so Save overwrites nothing."""
        if other_document := self._ask_for_document(has_roles=True):
            reused = replace(reuse.apply_template(self._workspace.document, other_document), path=None, stamp=())
            settings.open_document(self._workspace, N_("Replace the data"), reused)
            self.show_import_summary()

    def review_import(self) -> None:
        """Reopen the import preview for the current data, and apply the user's changes."""
        workspace, previous = self._workspace, self._workspace.document
        document = self.importer.review(previous)
        if self.importer.has_same_options(document, previous):
            roles = SeriesRoles.from_series(document.table.columns, document.current_series)
            settings.set_fit_spec(workspace, previous.model, roles)  # the edits made since then stay
            return
        if (
            previous.table.revision
            and messages.prompt_for_choice(
                self._window, _("Reading it again undoes your edits to the table."), [_("Read again")]
            )
            is None
        ):
            return
        if document.table.has_same_columns(previous.table):
            document = replace(document, model=previous.model, figure=previous.figure)
        settings.replace_data(workspace, N_("Review import"), document, clean=bool(document.name))
        self.show_import_summary()

    def show_import_summary(self, *actions: StatusAction) -> None:
        """Show the counts of read and skipped rows in the status bar, with buttons for `actions`."""
        series_data, document = self._workspace.analysis.current.data, self._workspace.document
        counts = unfitted.format_unfitted_counts(series_data, document.account)
        if counts and self.importer.can_review(document):
            actions += ((_("Review import…"), self._trigger_review),)
        self._status.show_message(
            "    ".join([_("Rows read: {count}", count=len(series_data.table)), *counts]), *actions
        )

    def _trigger_review(self) -> None:
        """Trigger the window's action, so that errors are reported."""
        action = self._window.findChild(QAction, "review_import")
        assert action
        action.trigger()

    def list_skipped_rows(self) -> None:
        lines = unfitted.format_skipped_rows(
            self._workspace.analysis.current.data, self._workspace.document.account, _MAX_LISTED_ROWS
        )
        messages.show_list(self._window, _("Skipped rows"), lines)

    def choose_columns(self) -> None:
        dialog = ColumnsDialog(self._window, self._workspace.document, self._theme())
        if messages.run_dialog(dialog):
            settings.set_fit_spec(self._workspace, self._workspace.document.model, dialog.chooser.roles)

    def load_example(self, name: str) -> None:
        settings.replace_data(self._workspace, N_("Load example"), EXAMPLES[name].build_document(), clean=True)

    def save(self) -> bool:
        """Save the document, asking for a path if necessary. Return whether it was saved."""
        return self._save_to(self._get_save_path(self._workspace.document))

    def save_as(self) -> bool:
        return self._save_to(self._ask_for_path(self._workspace.document))

    def _ask_for_path(self, document: Document) -> Path | None:
        return paths.prompt_for_save_path(self._window, document, _("lsqgui document"), archive.SUFFIX)

    def _get_save_path(self, document: Document) -> Path | None:
        """Return the path of `document`, asking first if it has none or its file has been modified externally."""
        if document.path is None or document.stamp == RECOVERED_SIGNATURE:
            return self._ask_for_path(document)
        if archive.get_file_signature(document.path) in ((), document.stamp):
            return document.path
        question = _("“{name}” has changed since this window opened or saved it.", name=document.name)
        answer = messages.prompt_for_choice(self._window, question, [_("Save as…"), _("Replace")])
        if answer is None:
            return None
        return document.path if answer else self._ask_for_path(document)

    def _save_to(self, path: Path | None) -> bool:
        workspace = self._workspace
        workspace.cancel()
        document, revision = workspace.document, workspace.history.revision
        if path and self._write_document(document, path) and workspace.document.table is document.table:
            workspace.mark_saved(path, archive.get_file_signature(path), revision)
        return path is not None

    def _write_document(self, document: Document, path: Path | None) -> bool:
        if path:
            snapshot = replace(document, table=document.table.copy())
            self.run_task(_("Saving…"), partial(archive.save, snapshot, path))
            self._add_recent_file(path)
            self._status.show_message(_("Saved {path}", path=path))
        return path is not None

    def save_image(self) -> None:
        self._fit_scheduler.wait_for_results()
        dialog = ExportDialog(self._window, self._workspace, partial(self.run_drawing, _("Saving…")))
        if messages.run_dialog(dialog):
            self._status.show_message(_("Saved {path}", path=dialog.saved_path))

    def save_handout(self) -> None:
        """Save a PDF of the open lesson, or else of one that the user selects."""
        analysis, lesson = self._fit_scheduler.wait_for_results(), self._workspace.document.display.lesson
        if lesson not in LESSONS:
            titles = [_(entry.title) for entry in LESSONS.values()]
            if (index := messages.prompt_for_item(self._window, _("Save handout…").removesuffix("…"), titles)) is None:
                return
            lesson = list(LESSONS)[index]
        if path := paths.prompt_for_save_path(self._window, analysis.document, "PDF", ".pdf", stem_suffix=f"-{lesson}"):
            save_handout(analysis, lesson, path)
            self._status.show_message(_("Saved {path}", path=path))

    def export_table(self) -> None:
        """Save a snapshot of the table, with fitted values and residuals, as CSV."""
        workspace = self._workspace
        if path := paths.prompt_for_save_path(self._window, workspace.document, "CSV", ".csv", stem_suffix="-fit"):
            fit_columns = compute_fit_columns(self._fit_scheduler.wait_for_results(), slice(None))
            self.run_task(
                _("Saving…"),
                partial(
                    table_export.export_csv, path, workspace.document.table.copy(), fit_columns, get_decimal_separator()
                ),
            )
            self._status.show_message(_("Saved {path}", path=path))

    @staticmethod
    def _add_recent_file(path: Path) -> None:
        recent = dict.fromkeys([str(path.absolute()), *preferences.load_preferences().recent])
        preferences.save_preferences(recent=list(recent)[:_MAX_RECENT_FILES])
