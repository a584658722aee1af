"""The typed list of unknowns: how its lines are read, and that its text is kept."""

import pytest
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from tests.gui.test_saving import copies
from tests.gui.user import answer_with_path, click_button

QUESTION = "sample names or readings?"


@pytest.fixture
def box(user, load):
    load("show_calibrate", columns={"x": [0, 1, 2, 3, 4], "y": [0.0, 2.1, 3.8, 6.1, 8.0]})
    return user.window.findChild(QPlainTextEdit, "unknowns")


def paste_text(box, text):
    QApplication.clipboard().setText(text)
    box.paste()
    QApplication.processEvents()


def get_unknowns(user):
    return [(item["name"], item["readings"], pytest.approx(item["y"])) for item in user.results.get("unknowns", [])]


def press_answer(user, text):
    click_button(user.window.findChild(QWidget, "details"), text)


@pytest.mark.parametrize(
    ("answer", "expected", "readings"),
    [
        ("Sample names", [("11", 2, 5.15), ("12", 2, 7.15)], "Readings\n5.1; 5.2\n7.1; 7.2"),
        ("Readings", [("1", 3, 21.3 / 3), ("2", 3, 26.3 / 3)], "Readings\n11; 5.1; 5.2\n12; 7.1; 7.2"),
    ],
)
def test_an_ambiguous_first_column_is_resolved_with_one_click(user, box, answer, expected, readings):
    paste_text(box, "11\t5.1\t5.2\n12\t7.1\t7.2")
    assert (QUESTION in user.details, get_unknowns(user)) == (True, [])
    press_answer(user, answer)
    assert (QUESTION in user.details, readings in user.details, get_unknowns(user)) == (False, True, expected)
    user.trigger_action("undo")
    assert (QUESTION in user.details, get_unknowns(user)) == (True, [])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("11\t5.1\t5.2", ["11"]),
        ("5 5.1 5.2\n7 7.1 7.2", ["5", "7"]),
        ("101\t5\t6\n205\t7\t7", ["101", "205"]),
        ("6\t6\t7\n7\t7\t6", ["6", "7"]),
        ("101,5.1,5.2\n102,7.1,7.2", ["101", "102"]),
        ("101;5,1;5,2\n102;7,1;7,2", ["101", "102"]),
        ("101\t5.1\n102\t7.1", ["101", "102"]),
        ("1.1\t5.1\t5.2\n1.2\t7.1\t7.2", ["1.1", "1.2"]),
        ("A\t11\t5.1\t5.2\nB\t12\t7.1\t7.2", ["A 11", "B 12"]),
        ("Batch\tA1\tA2\n11\t5.1\t5.2", ["11"]),
    ],
)
def test_possible_ids_are_never_averaged(user, box, text, names):
    paste_text(box, text)
    assert (QUESTION in user.details, get_unknowns(user)) == (True, [])
    press_answer(user, "Sample names")
    assert [name for name, _count, _mean in get_unknowns(user)] == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ID\tA1\tA2\n11\t5.1\t5.2", [("11", 2, 5.15)]),
        ("Sample no.\t1\t2\n5\t5\t6", [("5", 2, 5.5)]),
        ("样品编号 读数 读数\n11 5.1 5.2", [("11", 2, 5.15)]),
        ("Rep 1\tRep 2\tRep 3\n11\t5.1\t5.2", [("", 3, 7.1)]),
        ("007\t5.1\t5.2", [("007", 2, 5.15)]),
        ("100\t102\t98\n250\t248\t252", [("", 3, 100), ("", 3, 250)]),
        ("3 5 4", [("", 3, 4)]),
        ("5\t5.1\t5.2\n7.3\t7.1\t7.2", [("", 3, 5.1), ("", 3, 7.2)]),
        ("S1: 11 5.1 5.2", [("S1", 3, 7.1)]),
    ],
)
def test_an_unambiguous_first_column_needs_no_question(user, box, text, expected):
    paste_text(box, text)
    assert (QUESTION in user.details, get_unknowns(user)) == (False, expected)


@pytest.mark.parametrize("text", ["S1: 5.1 5.2 n.d.", "S1: 5.1 5.2 n.d.\nS2:  7,1", "11\t5.1\t5.2"])
def test_typed_text_survives_recovery_save_reopen_and_undo(user, box, tmp_path, text):
    paste_text(box, text)
    details = user.details
    assert user.window.isWindowModified()
    user.qtbot.waitUntil(lambda: bool(copies()))
    assert opening.load_source(copies()[0], ImportOptions()).questions.unknowns_text == text
    user.trigger_action("save")
    user.trigger_action("undo")
    assert (box.toPlainText(), "⚠" in user.details) == ("", False)
    user.trigger_action("redo")
    assert box.toPlainText() == text
    user.trigger_action("clear")
    user.open(tmp_path / "work.lsq")
    assert (box.toPlainText(), user.details) == (text, details)
    assert "⚠" in details


def test_typing_after_an_undo_discards_the_redo_steps(user, box, tmp_path):
    box.insertPlainText("A: 5.1")
    user.trigger_action("log_y")
    user.trigger_action("save_as", answer_with_path(tmp_path / "a.lsq"))
    user.trigger_action("undo")
    box.insertPlainText("\nB: 7.1")
    user.trigger_action("redo")
    assert (user.window.isWindowModified(), box.toPlainText()) == (True, "A: 5.1\nB: 7.1")


def test_undo_returns_to_a_revision_that_was_saved_while_typing(user, box):
    box.insertPlainText("A: 5.1")
    user.trigger_action("save")
    for text in ("\nB: 7", ".1"):
        box.insertPlainText(text)
    assert user.window.isWindowModified()
    user.trigger_action("undo")
    assert (user.window.isWindowModified(), box.toPlainText()) == (False, "A: 5.1")
