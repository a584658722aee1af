"""Tasks: long operations whose result a command needs before it can continue, behind a modal progress dialog."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import Context

from PySide6.QtCore import QElapsedTimer, QTimer
from PySide6.QtWidgets import QApplication, QProgressBar, QProgressDialog, QWidget

from lsqgui import progress
from lsqgui.gui.jobs import POLL_INTERVAL_MS, Job
from lsqgui.gui.widgets import create_label
from lsqgui.i18n import _

type TaskRunner = Callable[[Callable[[], object]], object]
"""Runs a function as a task."""

DIALOG_DELAY_MS = 250
"""A task blocks the GUI thread for this long first, so that no dialog flashes up for a quick one."""


class _ProgressDialog(QProgressDialog):
    """Cancel, Escape and closing only set `is_cancelled`: the dialog must stay modal until the task has stopped."""

    def __init__(self, parent: QWidget, text: str) -> None:
        super().__init__("", _("Cancel"), 0, 100, QApplication.activeModalWidget() or parent.window())
        self.is_cancelled = False
        self._bar = QProgressBar()
        self.setBar(self._bar)
        self.setLabel(create_label(text))
        self.setModal(True)
        self.canceled.disconnect()
        self.canceled.connect(self.reject)

    def reject(self) -> None:
        self.is_cancelled = True

    def set_fraction(self, fraction: float) -> None:
        self._bar.setValue(round(100 * fraction))  # the dialog's own setValue would process events


_open_dialogs: list[_ProgressDialog] = []


def is_task_running() -> bool:
    """Return whether a task's progress dialog is open. The document must not change until it closes."""
    return bool(_open_dialogs)


@contextmanager
def _open_dialog(parent: QWidget, text: str) -> Iterator[_ProgressDialog]:
    dialog = _ProgressDialog(parent, text)
    _open_dialogs.append(dialog)
    try:
        yield dialog
    finally:
        _open_dialogs.remove(dialog)
        dialog.hide()
        dialog.deleteLater()


def run_task[T](parent: QWidget, text: str, function: Callable[[], T]) -> T:
    """Call `function` on a worker thread, and return its value. If it is slow, show a dialog labelled `text`.

    Raises the function's exception, or `Cancelled`.
    """
    job = Job(function)
    if not job.wait(DIALOG_DELAY_MS):
        with _open_dialog(parent, text) as dialog:

            def poll_job() -> None:
                dialog.set_fraction(job.fraction)
                if dialog.is_cancelled:
                    job.cancel()
                if job.is_done:
                    timer.stop()
                    dialog.accept()

            timer = QTimer(dialog, interval=POLL_INTERVAL_MS)
            timer.timeout.connect(poll_job)
            timer.start()
            dialog.exec()
    return job.get_result()


def run_drawing[T](parent: QWidget, text: str, function: Callable[[], T]) -> T:
    """Like `run_task`, for a `function` that paints, and so must stay on the GUI thread.

    While the dialog is open, events are processed at each `progress.report`.
    """
    dialog: _ProgressDialog | None = None
    clock = QElapsedTimer()
    clock.start()

    def update_dialog(fraction: float) -> None:
        nonlocal dialog
        if clock.elapsed() < DIALOG_DELAY_MS:
            return
        if not dialog:
            dialog = exit_stack.enter_context(_open_dialog(parent, text))
            dialog.show()
        dialog.set_fraction(fraction)
        Context().run(QApplication.processEvents)  # without the function's progress watcher and font
        if dialog.is_cancelled:
            raise progress.Cancelled

    with ExitStack() as exit_stack, progress.use_callback(update_dialog):
        return function()
