"""Autosave files of unsaved documents, for recovery after a crash."""

import json
import secrets
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, QTimer

from lsqgui.data.table import Table
from lsqgui.document.document import Document
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.gui.status import StatusLine
from lsqgui.i18n import _
from lsqgui.io import preferences
from lsqgui.io.atomic import open_atomic, remove_stale_temp_files
from lsqgui.io.lsq import archive

AUTOSAVE_INTERVAL_MS = 1000
RECOVERED_SIGNATURE = (-1,)
"""The file signature of a recovered document. Its file may be newer, so Save asks before overwriting it."""


@dataclass(frozen=True)
class DocumentSource:
    """The `name` and `path` of a document, which the `.lsq` format does not store."""

    name: str = ""
    path: str = ""


class AutosaveFile:
    """The autosave file at `path`, by default a new one. Its lock file shows other processes that it is in use."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or preferences.get_data_directory() / "recovery" / f"{secrets.token_hex(8)}{archive.SUFFIX}"
        self.revision: int | None = None
        self._source_path = self.path.with_suffix(".json")
        self._lock = QLockFile(str(self.path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # only a dead process leaves a stale lock

    def acquire_lock(self) -> bool:
        """Return whether this process now holds the lock."""
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self, discard: bool) -> None:
        """Release the lock. With `discard`, delete the files first."""
        if discard:
            with suppress(OSError):
                self.path.unlink(missing_ok=True)
                self._source_path.unlink()
        self._lock.unlock()

    def write_document(self, document: Document) -> None:
        """Write `document`, and its name and path to a JSON file beside it."""
        source = DocumentSource(document.name, str(document.path.absolute()) if document.path else "")
        with open_atomic(self._source_path) as stream:
            stream.write(json.dumps(vars(source)).encode())  # unlike msgspec, json accepts names that are not UTF-8
        archive.save(document, self.path)

    def read_source(self) -> DocumentSource:
        """Return the document's name and path, or empty ones if their file is missing or damaged."""
        try:
            return msgspec.convert(json.loads(self._source_path.read_bytes()), DocumentSource)
        except OSError, ValueError:
            return DocumentSource()


def lock_abandoned_files() -> list[AutosaveFile]:
    """Lock and return the autosave files of processes that are no longer running, newest first."""
    directory = preferences.get_data_directory() / "recovery"
    remove_stale_temp_files(directory)
    autosave_files = [
        autosave_file
        for autosave_file in map(AutosaveFile, directory.glob(f"*{archive.SUFFIX}"))
        if autosave_file.acquire_lock() and autosave_file.path.exists()
    ]
    return sorted(autosave_files, key=lambda autosave_file: -autosave_file.path.stat().st_mtime)


class Autosaver(QObject):
    """Periodically writes each unsaved document of `workspace` on a worker thread, including replaced ones.

    Documents are identified by their table.
    """

    def __init__(self, parent: QObject, workspace: Workspace, status: StatusLine) -> None:
        super().__init__(parent)
        self._workspace, self._status = workspace, status
        self._files: dict[Table, AutosaveFile] = {}
        self._executor = ThreadPoolExecutor(1)
        self._pending_writes: dict[AutosaveFile, Future[None]] = {}
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._save_changes)
        self._timer.start(AUTOSAVE_INTERVAL_MS)

    def adopt_file(self, autosave_file: AutosaveFile) -> None:
        """Reuse the recovered `autosave_file` for the current document, so that one always exists."""
        self._files[self._workspace.document.table] = autosave_file

    def _save_changes(self) -> None:
        if self._workspace.history.is_previewing or not all(future.done() for future in self._pending_writes.values()):
            return
        self._report_failures()
        unsaved = {version.document.table: version for version in self._workspace.history.unsaved_documents}
        for table in self._files.keys() - unsaved.keys():
            self._files.pop(table).release(discard=True)
        for table, version in unsaved.items():
            autosave_file = self._files[table] = self._files.get(table) or AutosaveFile()
            if autosave_file.revision != version.revision:
                autosave_file.revision = version.revision
                autosave_file.acquire_lock()
                snapshot = replace(version.document, table=table.copy())
                self._pending_writes[autosave_file] = self._executor.submit(autosave_file.write_document, snapshot)

    def _report_failures(self) -> None:
        finished, self._pending_writes = self._pending_writes, {}
        for autosave_file, future in finished.items():
            try:
                future.result()
            except UserError as error:
                autosave_file.revision = None
                self._status.show_message(_("No recovery copy is being kept. {why}", why=error))

    def finish(self) -> None:
        """Stop autosaving and delete the files, once the user has saved or discarded the documents."""
        self._timer.stop()
        self._executor.shutdown()
        for autosave_file in self._files.values():
            autosave_file.release(discard=True)
