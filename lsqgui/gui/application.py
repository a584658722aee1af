"""Starting and running the application."""

import gc
import signal
import sys
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QLocale, Qt, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from lsqgui import i18n
from lsqgui.document.document import Document
from lsqgui.editing import settings
from lsqgui.gui import appearance, recovery
from lsqgui.gui.commands import clipboard
from lsqgui.gui.dialogs import messages
from lsqgui.gui.jobs import POLL_INTERVAL_MS
from lsqgui.gui.tasks import is_task_running
from lsqgui.gui.window import MainWindow
from lsqgui.i18n import _
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions


class Application(QApplication):
    """Handles the file-open events that macOS sends from the Finder or the Dock."""

    def __init__(self) -> None:
        self._queued_paths: list[Path] = []
        # macOS sends the arguments as files too, the script among them, and Qt drops only those that it was given.
        arguments = [word for word in sys.orig_argv if not word.startswith("-")] if sys.platform == "darwin" else []
        super().__init__(["lsqgui", *arguments])

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        self._queued_paths.append(Path(event.file()))
        if len(self._queued_paths) == 1:
            QTimer.singleShot(0, self, self._open_queued_paths)
        return True

    def _open_queued_paths(self) -> None:
        """Open the files one at a time, since more events can arrive while a dialog is open."""
        if is_task_running():
            QTimer.singleShot(POLL_INTERVAL_MS, self, self._open_queued_paths)
            return
        try:
            for path in self._queued_paths:
                window = _get_unused_window()
                window.show()
                window.run_command(partial(window.files.open, path))
        finally:
            self._queued_paths.clear()


def _is_unused(window: MainWindow) -> bool:
    return not (len(window.workspace.document.table) or window.workspace.history.is_modified)


def _get_unused_window() -> MainWindow:
    unused_windows = (
        [] if QApplication.activeModalWidget() else [window for window in MainWindow.open_windows if _is_unused(window)]
    )
    return unused_windows[0] if unused_windows else MainWindow()


def run(source: Document | opening.Source | None, options: ImportOptions, follow_system: bool) -> int:
    """Open a window on `source`, read with `options`, run the event loop, and return the exit status.

    With `follow_system`, the language follows the desktop's locale.
    """
    if not gc.isenabled():  # it is disabled during imports, whose objects are never freed
        gc.freeze()
        gc.enable()
    application = QApplication.instance() or Application()
    configure_application()
    if follow_system and QLocale.system().language() == QLocale.Language.Chinese:
        i18n.set_language("zh")  # the desktop's locale may be missing from the environment variables
    sys.excepthook = report_exception
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow(source if isinstance(source, Document) else None)
    window.show()

    def open_initial_data() -> None:
        if source is not None and not isinstance(source, Document):
            window.run_command(partial(window.files.open, source, options))
        offer_recovery(window)

    QTimer.singleShot(0, window, open_initial_data)
    exit_status = application.exec()
    clipboard.release_clipboard()
    return exit_status


def show_document(document: Document) -> MainWindow | None:
    """Show `document` until its window closes. If a host such as IPython runs the event loop, return the window."""
    application = QApplication.instance()
    is_hosted = application is not None and application.arguments()[:1] != ["lsqgui"]
    application = application or Application()
    configure_application()
    window = MainWindow(document)
    window.show()
    if is_hosted:
        return window
    application.exec()
    clipboard.release_clipboard()
    return None


def show_text(text: str) -> None:
    """Show `text` in a dialog, for a process that has no console."""
    if QApplication.instance() is None:
        QApplication(["lsqgui"])
    configure_application()
    messages.show_list(QWidget(), "lsqgui", text.splitlines())


def configure_application() -> None:
    """Set the application's name, style and icon."""
    QApplication.setApplicationName("lsqgui")
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
    QApplication.setStyle("Fusion")  # the one style that follows the palette on every system
    QApplication.setWindowIcon(appearance.load_icon("lsqgui"))


def report_exception(error_type: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    """Print `error` and show at most one dialog. It has no nested event loop, since `error` may recur in each paint."""
    sys.__excepthook__(error_type, error, traceback)
    if not any(widget.objectName() == "crash" for widget in QApplication.topLevelWidgets()):
        message_box = messages.create_crash_dialog(error)
        message_box.setObjectName("crash")
        _crash_dialogs[:] = [message_box]
        message_box.finished.connect(message_box.deleteLater)
        QTimer.singleShot(0, message_box, message_box.show)


_crash_dialogs: list[QMessageBox] = []
"""Keeps a message alive when there is no window to own it."""


def offer_recovery(window: MainWindow) -> None:
    """Ask whether to recover, discard or keep each abandoned autosave file."""
    for autosave_file in recovery.lock_abandoned_files():
        modified_time = datetime.fromtimestamp(autosave_file.path.stat().st_mtime).strftime("%Y-%m-%d %H:%M:%S")
        source = autosave_file.read_source()
        name = source.path or source.name or _("Untitled")
        text = _(
            "lsqgui stopped before “{name}” was saved. Recover the work from {time}?", name=name, time=modified_time
        )
        answer = messages.prompt_for_choice(window, text, [_("Recover"), _("Discard")], cancel_text=_("Later"))
        if answer != 0 or not window.run_command(partial(_recover_document, window, autosave_file)):
            autosave_file.release(discard=answer == 1)


def _recover_document(first_window: MainWindow, autosave_file: recovery.AutosaveFile) -> None:
    document = first_window.files.importer.read(autosave_file.path, ImportOptions())
    window = first_window if _is_unused(first_window) else MainWindow()
    source = autosave_file.read_source()
    name, path = source.name or _("Recovered"), Path(source.path) if source.path else None
    settings.open_recovered_document(
        window.workspace, replace(document, name=name, path=path, stamp=recovery.RECOVERED_SIGNATURE)
    )
    window.recovery.adopt_file(autosave_file)
    window.show()
