"""Slow fits run as background jobs: the pending state, edits meanwhile, stale results and cancellation."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QProgressBar, QProgressDialog, QPushButton
from scipy import optimize

from lsqgui import progress
from lsqgui.analysis.comparison import Comparison
from lsqgui.data.transforms import Transform
from lsqgui.editing import settings
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.nonlinear.multistart import MultiStartSearch
from lsqgui.gui import fit_scheduler
from lsqgui.gui.window import MainWindow
from tests.fitting.test_curves import DECAY, TIGHT_TOLERANCES, X, Y, evaluate_decay
from tests.gui import user as user_module
from tests.gui.user import answer_with_path, click_button, click_cell, enter_text, find_field, wait_for_fits
from tests.helpers import get_coefficient_values

PENDING = "Fitting…"


def fit_decay(x, y):
    return pytest.approx(optimize.curve_fit(evaluate_decay, x, y, (5, 2, 1), **TIGHT_TOLERANCES)[0])


class Gate:
    """Blocks calls of a method on worker threads until it is opened, and counts those that are cancelled."""

    def __init__(self, monkeypatch, owner, name):
        self.opened, self.call_count, self.cancel_count, self.reports_progress = threading.Event(), 0, 0, True
        method = getattr(owner, name)

        def call_when_opened(*arguments):
            assert self.opened.is_set() or threading.current_thread() is not threading.main_thread()
            self.call_count += 1
            try:
                while not self.opened.wait(0.002):
                    if self.reports_progress:
                        progress.report(0.5)
            except progress.Cancelled:
                self.cancel_count += 1
                raise
            return method(*arguments)

        monkeypatch.setattr(owner, name, call_when_opened)

    def finish_fits(self):
        self.opened.set()
        wait_for_fits()


@pytest.fixture
def create_gate(user, monkeypatch):
    """Return a factory of gates. Once there is one, `user` no longer waits for pending fits."""
    gates = []

    def create(owner=MultiStartSearch, name="find_local_minima"):
        monkeypatch.setattr(user_module, "wait_for_fits", lambda: None)
        gates.append(Gate(monkeypatch, owner, name))
        return gates[-1]

    yield create
    for gate in gates:
        gate.opened.set()


@pytest.fixture
def gate(user, load, create_gate):
    """The gate that blocks a pending fit of a decay."""
    load("type_formula", columns={"x": X, "y": Y})
    with user.qtbot.waitActive(user.window):  # no window manager does this after the file dialog
        user.window.activateWindow()
    user.window.workspace.update_view_settings(locked=False)
    gate = create_gate()
    enter_text(find_field(user.window, "Formula"), DECAY)
    user.qtbot.waitUntil(lambda: gate.call_count == 1)
    return gate


def get_cancel_button(user):
    return user.window.findChild(QPushButton, "cancel_fit")


def test_pending_fit_is_marked_until_its_result_arrives(user, gate):
    (bar,) = (bar for bar in user.window.status.findChildren(QProgressBar) if bar.isVisible())
    user.qtbot.waitUntil(lambda: bar.value() == 50)
    assert (PENDING in user.panel, get_cancel_button(user).isVisible()) == (True, True)
    assert QApplication.activeModalWidget() is None
    gate.finish_fits()
    assert (PENDING in user.panel, get_cancel_button(user).isVisible(), bar.isVisible()) == (False, False, False)
    assert get_coefficient_values(user.results["y_on_x"]) == fit_decay(X, Y)


def test_quick_fit_is_shown_without_processing_events(user, load, monkeypatch):
    load("type_formula", columns={"x": X, "y": Y})
    monkeypatch.setattr(fit_scheduler, "QUICK_FIT_TIMEOUT_MS", 60_000)
    monkeypatch.setattr(user_module, "wait_for_fits", lambda: None)
    enter_text(find_field(user.window, "Formula"), DECAY)
    assert ("tau" in user.panel.replace("τ", "tau"), PENDING in user.panel) == (True, False)


def test_point_can_be_added_and_undone_during_a_fit(user, gate):
    user.click(5, 4)
    assert (len(user.points), PENDING in user.panel) == (len(X) + 1, True)
    user.trigger_action("undo")
    assert (len(user.points), PENDING in user.panel) == (len(X), True)
    user.qtbot.waitUntil(lambda: gate.cancel_count == 2)
    gate.finish_fits()
    assert get_coefficient_values(user.results["y_on_x"]) == fit_decay(X, Y)


def test_stale_result_is_discarded_even_if_its_job_completes(user, gate):
    gate.reports_progress = False
    user.click(5, 4)
    gate.finish_fits()
    x, y = np.transpose(user.points)
    assert (len(x), get_coefficient_values(user.results["y_on_x"])) == (len(X) + 1, fit_decay(x, y))


def test_point_can_be_dragged_during_a_fit(user, gate):
    user.drag((X[3], Y[3]), (X[3], Y[3] - 0.5))
    assert PENDING in user.panel
    gate.finish_fits()
    x, y = np.transpose(user.points)
    assert (y[3] < Y[3] - 0.4, get_coefficient_values(user.results["y_on_x"])) == (True, fit_decay(x, y))


def test_zoom_and_selection_do_not_restart_the_job(user, gate):
    for name in ("zoom_in", "select_all", "show_table", "show_statistics", "show_residual_plot"):
        user.trigger_action(name)
    gate.finish_fits()
    assert (gate.cancel_count, PENDING in user.panel + user.details) == (0, False)


def test_views_compute_no_sums_over_all_rows_for_a_pending_fit(user, gate, monkeypatch):
    def record_thread(xs, y, *arguments):
        if len(y) > 1:  # an accumulator may follow the edit of one row
            threads.add(threading.current_thread())
        return compute_moments(xs, y, *arguments)

    threads, compute_moments = set(), Moments.from_arrays
    monkeypatch.setattr(Moments, "from_arrays", record_thread)
    settings.set_fit_spec(
        user.window.workspace, replace(user.window.workspace.document.model, transform_x=Transform("ln"))
    )
    user.click(5, 4)
    for name in ("show_my_line", "show_statistics", "show_table", "show_residual_plot"):
        user.trigger_action(name)
    assert threading.main_thread() not in threads


@pytest.mark.parametrize("reports_progress", [True, False])
@pytest.mark.parametrize("control", ["button", "escape in the field", "escape on the canvas"])
def test_cancel_takes_effect_at_once_and_an_edit_restarts_the_fit(user, gate, control, reports_progress):
    gate.reports_progress = reports_progress
    if control == "escape on the canvas":
        user.canvas.setFocus()
    click_button(user.window.status, "Cancel") if control == "button" else user.press_key(Qt.Key.Key_Escape)
    user.trigger_action("zoom_in")
    assert ("cancelled" in user.panel, get_cancel_button(user).isVisible()) == (True, False)
    if reports_progress:
        user.qtbot.waitUntil(lambda: gate.cancel_count == 1)
    enter_text(find_field(user.window, "Formula"), "A*exp(-x/t) + c")
    gate.finish_fits()
    assert ("cancelled" in user.panel, get_coefficient_values(user.results["y_on_x"])) == (False, fit_decay(X, Y))
    user.trigger_action("undo")
    user.trigger_action("undo")
    assert user.get_action("undo").text() == "Undo: Open"


def test_keys_typed_during_a_fit_arrive_at_once(user, gate):
    formula_field = find_field(user.window, "Formula")
    formula_field.end(False)
    QTest.keyClicks(formula_field, " + m*x")
    assert formula_field.text().endswith(" + m*x")
    user.qtbot.waitUntil(lambda: gate.cancel_count == 1)
    gate.finish_fits()
    assert "m" in user.results["y_on_x"]["coefficients"]


@pytest.mark.parametrize("editor", ["cell", "Constraints", "Formula"])
def test_arriving_result_keeps_uncommitted_text(user, gate, editor):
    if editor == "cell":
        user.trigger_action("show_table")
        user.window.table.setFocus()
        click_cell(user.window.table, 1, 2)
        user.press_key(Qt.Key.Key_7)
    else:
        user.trigger_action("edit_model")
        find_field(user.window, editor).setFocus()
    line_edit = user.window.focusWidget()
    assert isinstance(line_edit, QLineEdit)
    line_edit.selectAll()
    QTest.keyClicks(line_edit, "1+")
    gate.finish_fits()
    assert (user.window.focusWidget(), line_edit.text()) == (line_edit, "1+")
    line_edit.clear()


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_copying_results_waits_for_the_fit(user, gate, is_cancelled):
    if is_cancelled:
        user.press_key(Qt.Key.Key_Escape)
    QTimer.singleShot(0, gate.opened.set)
    assert get_coefficient_values(json.loads(user.get_copied_text("copy_json"))["y_on_x"]) == fit_decay(X, Y)


def test_copied_image_includes_the_pending_fit(user, gate):
    QTimer.singleShot(0, gate.opened.set)
    user.trigger_action("copy_image")
    image = QApplication.clipboard().image()
    gate.finish_fits()
    user.trigger_action("copy_image")
    assert (image.isNull(), image) == (False, QApplication.clipboard().image())


def test_cancelling_the_wait_stops_the_fit_and_exports_nothing(user, gate, tmp_path):
    timer = QTimer(interval=10)
    timer.timeout.connect(
        lambda: [
            click_button(dialog, "Cancel") for dialog in user.window.findChildren(QProgressDialog) if dialog.isVisible()
        ]
    )
    timer.start()
    user.trigger_action("export_table", answer_with_path(tmp_path / "fit.csv"))
    timer.stop()
    assert (user.message, (tmp_path / "fit.csv").exists(), PENDING in user.panel) == ("Cancelled.", False, False)
    user.qtbot.waitUntil(lambda: gate.cancel_count == 1)


def test_closing_the_window_cancels_the_job(user, gate):
    user.trigger_action("close", "Discard")
    assert user.window not in MainWindow.open_windows
    user.qtbot.waitUntil(lambda: gate.cancel_count == 1)


@pytest.mark.parametrize("lesson", ["squares", "constraints"])
def test_lesson_opened_during_a_fit_shows_the_result(user, gate, lesson):
    user.trigger_action(f"lesson_{lesson}")
    gate.finish_fits()
    assert PENDING not in user_module.get_visible_text(user.window)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_comparison_runs_in_the_background_and_keeps_the_fits(user, file_of, create_gate, is_cancelled):
    user.open(file_of(list(zip(X, Y, strict=True))))
    user.trigger_action("add_file", answer_with_path(file_of(list(zip(X, 2 * Y, strict=True)), "second.csv")))
    user.trigger_action("type_formula")
    enter_text(find_field(user.window, "Formula"), DECAY)
    gate = create_gate(Comparison, "_test_coefficient")
    user.trigger_action("show_compare")
    assert (PENDING in user.details, PENDING in user.panel) == (True, False)
    if is_cancelled:
        click_button(user.window.status, "Cancel")
    gate.finish_fits()
    assert ("Cancelled." in user.details, "cancelled" in user.panel) == (is_cancelled, False)
    assert ("Do the series differ at all?" in user.details) != is_cancelled
