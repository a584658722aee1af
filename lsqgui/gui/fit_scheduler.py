"""Runs a window's slow fits as background jobs, on a snapshot of its analysis."""

from functools import partial
from threading import Event

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from lsqgui import progress
from lsqgui.analysis.analysis import Analysis
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.jobs import POLL_INTERVAL_MS, Job
from lsqgui.gui.status import StatusLine
from lsqgui.gui.tasks import is_task_running, run_task
from lsqgui.i18n import _

QUICK_FIT_TIMEOUT_MS = 50
"""A job that finishes within this time is shown in the same frame as its edit, and is never marked as pending."""
DIAGNOSTICS_TIMEOUT_MS = 200
"""The additional wait if only diagnostics remain, so that an incrementally updated line does not flicker."""


def _compute_results(snapshot: Analysis, with_comparison: bool, fits_done: Event) -> Analysis:
    """Cache in `snapshot` all that the views will read, and return it. `fits_done` is set before the diagnostics."""
    snapshot.fit_all()
    fits_done.set()
    snapshot.precompute_results()
    progress.report(1)  # precompute_results suppresses Cancelled
    if len(snapshot.document.current_series.x) == 1:
        _sums_for_correlation = snapshot.current.weighted_line
    if with_comparison and snapshot.comparison:
        _tests = snapshot.comparison.tests
    return snapshot


def _wait_for_job(job: Job[Analysis]) -> None:
    while not job.wait(POLL_INTERVAL_MS):
        progress.report(job.fraction)


class FitScheduler(QObject):
    """Keeps at most one job, for the current analysis of `workspace`. An edit cancels it and discards its result.

    While the job runs, the workspace holds an analysis whose missing results are pending, so no view computes them.
    `state_changed` is emitted when the job finishes or the user cancels it.
    """

    state_changed = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, status: StatusLine) -> None:
        super().__init__(window)
        self._window, self._workspace, self._status = window, workspace, status
        self._job: Job[Analysis] | None = None
        self._analysis = workspace.analysis
        """The analysis at the last update. The job and the flags apply to it."""
        self._is_fit_requested = self._is_comparison_requested = self._is_cancelled = False
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll_job)
        self._escape_shortcut = QShortcut(Qt.Key.Key_Escape, window)
        self._escape_shortcut.setEnabled(False)
        self._escape_shortcut.activated.connect(self.cancel_job)
        status.fit_cancel_requested.connect(self.cancel_job)

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def get_notice(self) -> str:
        """Return why the comparison of series is unavailable, or an empty string if it can be read."""
        if self._job or self._workspace.analysis.is_pending:
            return _("Fitting…")
        return _("Cancelled.") if self._is_cancelled else ""

    def update_job(self, with_comparison: bool) -> None:
        """Discard a stale job, and start one if results are missing that may be slow. Call this before each redraw.

        `with_comparison` requests the tests that compare the series too.
        """
        analysis = self._workspace.analysis
        if not analysis.has_same_fits(self._analysis):
            self.discard_job()
            self._is_fit_requested = self._is_comparison_requested = self._is_cancelled = False
            if analysis.is_blocked and not analysis.is_dragging:  # the edit left some series' caches in place
                analysis = self._workspace.analysis = analysis.with_blocker(None)
        self._analysis = analysis
        if not (self._job or self._is_cancelled or analysis.is_dragging or analysis.current.is_hidden):
            needs_comparison = with_comparison and analysis.is_expensive and len(analysis.series) > 1
            needs_fit = analysis.is_pending or (analysis.may_be_slow and not self._is_fit_requested)
            if needs_fit or (needs_comparison and not self._is_comparison_requested):
                self._start_job(needs_comparison)
        self._escape_shortcut.setEnabled(self.is_running and not analysis.is_dragging)  # Escape cancels a drag first

    def _start_job(self, with_comparison: bool) -> None:
        analysis = self._workspace.analysis
        self._is_fit_requested, self._is_comparison_requested, self._is_cancelled = True, with_comparison, False
        fits_done = Event()
        self._job = Job(partial(_compute_results, analysis.create_snapshot(), with_comparison, fits_done))
        if self._job.wait(QUICK_FIT_TIMEOUT_MS) or (fits_done.is_set() and self._job.wait(DIAGNOSTICS_TIMEOUT_MS)):
            self._apply_results(self._job)
            return
        if analysis.is_blocked or analysis.may_be_slow:  # otherwise only the comparison is missing
            self._workspace.analysis = analysis.as_pending()
        self._status.show_fit_progress(self._job.fraction)
        self._escape_shortcut.setEnabled(True)
        self._timer.start()

    def _poll_job(self) -> None:
        if self._job and not self._job.is_done:
            self._status.show_fit_progress(self._job.fraction)
        elif self._job and not is_task_running():
            try:
                self._apply_results(self._job)
            finally:
                self.state_changed.emit()

    def _apply_results(self, job: Job[Analysis]) -> None:
        self.discard_job()
        try:
            self._workspace.analysis = self._workspace.analysis.with_results_of(job.get_result())
        except Exception:  # the next redraw must not start the failing job again
            self._is_cancelled, self._workspace.analysis = True, self._workspace.analysis.as_cancelled()
            raise

    def discard_job(self) -> None:
        """Cancel the job, if any, without waiting for its thread or changing the analysis."""
        if self._job:
            self._job.cancel()
            self._job = None
            self._timer.stop()
            self._escape_shortcut.setEnabled(False)
            self._status.hide_fit_progress()

    def cancel_job(self) -> None:
        """Mark the pending results as cancelled until the next edit. This never waits for the solver."""
        if self._job:
            self.discard_job()
            analysis, self._is_cancelled = self._workspace.analysis, True
            # Either call changes `results_key`, so that the views refresh.
            self._workspace.analysis = analysis.as_cancelled() if analysis.is_pending else analysis.with_blocker(None)
            self.state_changed.emit()

    def wait_for_results(self) -> Analysis:
        """Return the analysis with its results, for copying or exporting. A cancelled fit is started again.

        Waits behind a progress dialog. If the user cancels that, stops the fit and raises `Cancelled`.
        """
        if self._workspace.analysis.is_blocked and not self._job:
            self._start_job(with_comparison=False)
            self.state_changed.emit()
        while self._job:
            try:
                run_task(self._window, _("Fitting…"), partial(_wait_for_job, self._job))
            except progress.Cancelled:
                self.cancel_job()
                raise
            self._poll_job()
        return self._workspace.analysis
