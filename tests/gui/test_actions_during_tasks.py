"""Actions that are triggered without an input event during a task, as a native macOS menu triggers them."""

import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lsqgui import progress
from lsqgui.editing import rows
from lsqgui.gui import tasks
from lsqgui.io.exporters import table as table_out
from lsqgui.io.lsq import archive
from lsqgui.plot.export import files as export
from tests.gui.user import answer_with_path, click_button
from tests.helpers import SIMPLE_POINTS


@pytest.fixture
def interrupt(monkeypatch):
    """Block the next call of `owner.name`, on a worker thread, until `callback` has run on the main thread."""
    timer, started, finished = QTimer(interval=5), threading.Event(), threading.Event()

    def install(owner, name, callback):
        original = getattr(owner, name)

        def block(*arguments):
            if "recovery" not in str(arguments[-1]) and not started.is_set():
                started.set()
                assert finished.wait(10)
            return original(*arguments)

        def run_callback():
            if started.is_set():
                timer.stop()
                callback()
                finished.set()

        monkeypatch.setattr(owner, name, block)
        timer.timeout.connect(run_callback)
        timer.start()

    yield install
    assert finished.is_set()


@pytest.mark.parametrize("action", ["undo", "clear", "save", "open", "example_cooling", "close", "quit"])
def test_an_action_during_a_save_is_ignored(user, interrupt, tmp_path, fit, action):
    user.draw(SIMPLE_POINTS)
    interrupt(archive, "save", user.get_action(action).trigger)
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    assert (fit(tmp_path / "a.lsq")["n"], user.points, user.window.isWindowModified()) == (4, SIMPLE_POINTS, False)


def test_closing_the_window_during_a_save_is_refused(user, interrupt, tmp_path, fit):
    user.draw(SIMPLE_POINTS)
    interrupt(archive, "save", user.window.close)
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    assert (fit(tmp_path / "a.lsq")["n"], user.window.isVisible()) == (4, True)


def test_escape_cancels_a_save_and_keeps_the_previous_file(user, interrupt, tmp_path, fit):
    def press_escape():
        dialog = QApplication.activeModalWidget()
        QTest.keyClick(dialog, Qt.Key.Key_Escape)
        user.qtbot.wait(50)
        assert dialog.isVisible()  # it stays modal until the worker has stopped

    user.draw(SIMPLE_POINTS)
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    user.click(8, 8)
    interrupt(archive, "save", press_escape)
    user.trigger_action("save")
    assert (user.message, fit(tmp_path / "a.lsq")["n"], user.window.isWindowModified()) == ("Cancelled.", 4, True)


def test_an_edit_during_a_save_is_neither_written_nor_marked_saved(user, interrupt, tmp_path, fit):
    user.draw(SIMPLE_POINTS)
    interrupt(archive, "save", lambda: rows.delete_rows(user.window.workspace, np.array([0])))
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    assert (fit(tmp_path / "a.lsq")["n"], len(user.points), user.window.isWindowModified()) == (4, 3, True)
    user.trigger_action("undo")
    assert not user.window.isWindowModified()


def test_export_table_writes_a_snapshot(user, interrupt, tmp_path):
    user.draw(SIMPLE_POINTS)
    interrupt(table_out, "export_csv", user.window.workspace.undo)
    user.trigger_action("export_table", answer_with_path(tmp_path / "a.csv"))
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [tuple(map(float, line.split(",")[:2])) for line in lines] == SIMPLE_POINTS


def test_undo_during_save_image_is_ignored(user, monkeypatch, tmp_path):
    def save_after_undo(*arguments):
        QTimer.singleShot(0, user.get_action("undo").trigger)
        progress.report(0)
        original(*arguments)

    def save(dialog):
        click_button(dialog, "Save…")

    user.draw(SIMPLE_POINTS)
    user.trigger_action("save_image", save, answer_with_path(tmp_path / "expected.png"))
    original = export.save_figure
    monkeypatch.setattr(tasks, "DIALOG_DELAY_MS", 0)
    monkeypatch.setattr(export, "save_figure", save_after_undo)
    user.trigger_action("save_image", save, answer_with_path(tmp_path / "actual.png"))
    assert user.points == SIMPLE_POINTS
    with Image.open(tmp_path / "actual.png") as actual, Image.open(tmp_path / "expected.png") as expected:
        assert actual.tobytes() == expected.tobytes()
