"""Ways in which work could be lost."""

import json
import os
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from lsqgui.gui import application
from lsqgui.gui.window import MainWindow
from lsqgui.io import atomic, preferences
from tests.gui.user import User, answer_with_path, click_button, click_cell, enter_text, find_field, select_option
from tests.helpers import SIMPLE_POINTS


@pytest.fixture
def work(user, tmp_path):
    """A document saved with three points, which now has five."""
    user.draw(SIMPLE_POINTS[:3])
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    user.draw([(5, 5), (6, 7)])
    return tmp_path / "a.lsq"


def copies():
    return list((preferences.get_data_directory() / "recovery").glob("*.lsq"))


def test_saving_on_the_way_to_opening_the_same_file(user, work, fit):
    user.open(work, "Save")
    assert len(user.points) == 5
    user.trigger_action("save")
    assert fit(work)["n"] == 5


def test_a_save_asks_before_it_erases_another_windows_changes(user, work, fit, tmp_path):
    other = User(user.qtbot, MainWindow())
    other.dialog_timer.stop()
    other.answers = user.answers
    other.window.show()
    other.open(work)
    other.draw([(8, 1)])
    other.trigger_action("save")
    user.trigger_action("save", "Cancel")
    assert ("has changed" in user.dialog_texts[-1], fit(work)["n"], user.window.isWindowModified()) == (True, 4, True)
    user.trigger_action("save", "Replace")
    user.trigger_action("save")  # its own save is no surprise
    other.trigger_action("save", "Save as…", answer_with_path(tmp_path / "b.lsq"))
    assert (fit(work)["n"], fit(tmp_path / "b.lsq")["n"]) == (5, 4)


def test_undo_cannot_lead_away_from_recovered_work(user, work):
    (preferences.get_data_directory() / "recovery").mkdir(exist_ok=True)
    (preferences.get_data_directory() / "recovery" / "left.lsq").write_bytes(work.read_bytes())
    user.trigger_action("save")
    user.trigger_action("clear")
    user.answers.append("Recover")
    application.offer_recovery(user.window)
    user.trigger_action("undo")
    user.trigger_action("close", "Cancel")
    assert (user.points, user.window.isVisible(), len(copies())) == (SIMPLE_POINTS[:3], True, 1)


@pytest.mark.parametrize("action", ["clear", "example_weak"])
def test_replaced_work_is_kept_for_a_crash_and_offered_at_the_end(user, work, fit, action):
    user.trigger_action(action)
    user.qtbot.waitUntil(lambda: [fit(copy)["n"] for copy in copies()] == [5])
    user.trigger_action("close", "Save")
    assert ("a.lsq" in user.dialog_texts[-1], fit(work)["n"], copies()) == (True, 5, [])


def test_work_that_undo_brings_back_is_asked_about_once(user, work, fit):
    user.trigger_action("clear")
    user.trigger_action("undo")
    user.trigger_action("close", "Save")
    assert fit(work)["n"] == 5


def test_redo_sets_the_work_aside_again(user, work):
    for action in ("clear", "undo", "redo"):
        user.trigger_action(action)
    user.trigger_action("close", "Cancel")
    assert user.window.isVisible()


def test_several_replaced_pastes_can_be_discarded_together(user):
    for rows in ("1 1\n2 2", "1 2\n2 3", "1 3\n2 5"):
        user.paste(rows)
    user.trigger_action("clear")
    user.trigger_action("close", "Discard all")
    assert MainWindow.open_windows == []


def test_work_discarded_on_opening_is_not_asked_about_again(user, work, file_of):
    user.open(file_of(SIMPLE_POINTS), "Discard")
    user.trigger_action("close")
    assert MainWindow.open_windows == []


def test_trying_examples_on_a_few_clicked_points_never_nags(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("example_outlier")
    user.click(5, 5)
    user.trigger_action("example_heights")
    user.trigger_action("close")
    assert (MainWindow.open_windows, user.dialog_texts) == ([], [])


def test_typed_data_is_locked(user):
    user.trigger_action("show_table")
    table = user.window.table
    click_cell(table, 0, 1)
    for text in "1234":
        QTest.keyClicks(table, text)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        QApplication.processEvents()
    user.click(7, 7)
    assert ("locked" in user.message, user.points) == (True, [(1, 2), (3, 4)])


def test_a_new_y_keeps_the_label_of_x(user):
    def label_both(dialog):
        enter_text(find_field(dialog, "x label"), "Load", key=None)
        enter_text(find_field(dialog, "y label"), "Stretch")

    def read(dialog):
        assert [find_field(dialog, name).text() for name in ("x label", "y label")] == ["Load", ""]
        dialog.reject()

    user.draw(SIMPLE_POINTS)
    user.trigger_action("axes", label_both)
    click_button(user.window, "Options")
    select_option(find_field(user.window, "Transform of y"), "ln y")
    user.trigger_action("axes", read)


def test_the_draft_of_a_killed_save_is_cleared_away_but_not_a_live_one(user, work):
    (work.parent / ".lsqgui-0123456789ab.tmp").write_bytes(b"half a document")
    with atomic.open_atomic(work.parent / "other.txt") as stream:
        stream.write(b"whole")
        user.trigger_action("save")
    assert (list(work.parent.glob(".*")), (work.parent / "other.txt").read_bytes()) == ([], b"whole")


QUITTER = """
import sys
from PySide6.QtCore import QTimer
from lsqgui.cli import main
from lsqgui.gui import application
def quit_after(window):
    for name in ("copy_results",) * bool(sys.argv[1:]) + ("quit",):
        window.commands[name].trigger()
application.offer_recovery = lambda window: QTimer.singleShot(0, lambda: quit_after(window))
sys.exit(main(sys.argv[1:]))
"""


def start_and_quit(*arguments):
    done = subprocess.run([sys.executable, "-c", QUITTER, *arguments], capture_output=True, timeout=60, check=False)
    return done.returncode, b"Traceback" in done.stderr


def test_an_impossible_preference_costs_only_itself_and_an_empty_clipboard_nothing():
    preferences.get_data_directory().mkdir()
    (preferences.get_data_directory() / "preferences.json").write_text(
        json.dumps({"panel_width": 99999999999999, "theme": "dark"})
    )
    assert start_and_quit() == (0, False)
    assert preferences.load_preferences().theme == "dark"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_opens_and_copied_results_let_it_quit(file_of):
    path = file_of(SIMPLE_POINTS, os.fsdecode(b"caf\xe9.csv"))
    assert start_and_quit(path) == (0, False)
    assert preferences.load_preferences().recent == [str(path)]
