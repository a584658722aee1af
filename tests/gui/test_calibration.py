"""The Calibrate and Compare tabs, and the unknowns and predictions that a document saves."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget
from scipy import stats

from lsqgui.data.table import Column
from lsqgui.document.document import Unknown
from lsqgui.editing import series, settings
from lsqgui.io.importers.unknowns import read_unknowns
from tests.gui.user import answer_with_path, click_button, enter_text, find_field

STANDARDS = {"x": [0, 0, 2, 2, 4, 4, 6, 6], "y": [0.01, 0.03, 0.21, 0.19, 0.42, 0.38, 0.63, 0.59]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,3", [("", 0.3)]),
        ("0.3,0.4", [("", 0.3, 0.4)]),
        ("Well A 0,3 0,4\n\n1,234", [("Well A", 0.3, 0.4), ("", 1.234)]),
        ("Sample 1\t0.3\t\t0.4", [("Sample 1", 0.3, 0.4)]),
        ("7: 100 200", [("7", 100, 200)]),
        ("1A, 0.3, 0.4", [("1A", 0.3, 0.4)]),
        ("1\t0.3\n2\t0.4", [("1", 0.3), ("2", 0.4)]),
        *(
            (invalid_text, [])
            for invalid_text in ("1,234", "Sample 1 0.3", "0.3o 0.4", "blank", "A\tn/a\t0.3", "<0.1 0.2")
        ),
    ],
)
def test_unknowns_are_parsed_from_common_formats(text, expected):
    unknowns, problems = read_unknowns(Column("y"), text)
    assert ([(unknown.name, *unknown.readings) for unknown in unknowns], bool(problems)) == (expected, not expected)


def test_unknowns_are_calibrated_and_saved(user, load, tmp_path):
    load(columns=STANDARDS)
    user.window.open_section("calibrate")
    for text in ("LOD = 3.3·s/|slope|", "0.678", "2.05", "Lack of fit", "0.46", "2, 4", "0.66"):
        assert text in user.details
    text_field = user.window.findChild(QPlainTextEdit, "unknowns")
    text_field.insertPlainText("0,3\nB: 0,29 0,3 0,31\noops 0,x\n")
    text_field.insertPlainText("0,03\n0,9")
    for text in ("2.92", "0.22\n0.14", "below the LOD", "outside the standards", "Line 3"):
        assert text in user.details
    assert "oops" in text_field.toPlainText()
    click_button(user.window.findChild(QWidget, "details"), "Copy")
    assert "B\t3\t0.3\t2.92\t0.14" in QApplication.clipboard().text()
    user.trigger_action("undo")
    assert not text_field.toPlainText()
    user.trigger_action("redo")
    assert text_field.toPlainText() == "0,3\nB: 0,29 0,3 0,31\noops 0,x\n0,03\n0,9"
    user.trigger_action("save_as", answer_with_path(tmp_path / "kept.lsq"))
    user.trigger_action("undo")
    user.trigger_action("redo")
    user.open(tmp_path / "kept.lsq")
    assert user.window.workspace.document.questions.unknowns[1] == Unknown((0.29, 0.3, 0.31), "B")


def test_predictions_are_saved_copied_and_undone(user, load):
    load("show_predict", columns=STANDARDS)
    text_field = find_field(user.window, "y at x =")
    enter_text(text_field, "1; 2,5")
    assert "\n2.5\t0.258" in user.get_copied_text("copy_results")
    assert "0.258" in user.details
    enter_text(text_field, "one")
    assert user.window.workspace.document.questions.predictions == ((1,), (2.5,))
    user.trigger_action("undo")
    assert (text_field.text(), "Predictions" in user.get_copied_text("copy_results")) == ("", False)


def test_series_are_compared_and_share_a_slope(user, load):
    x, runs = np.tile([0.0, 1, 2, 3], 2), np.repeat([1.0, 2], 4)
    y = np.array([0.1, 0.9, 2.2, 2.9, 5.0, 6.3, 7.1, 8.6])
    load(columns={"x": x, "y": y, "run": runs})
    user.window.open_section("compare")
    assert "There is one series" in user.details
    workspace = user.window.workspace
    settings.apply_document_changes(workspace, "Group", series.group_by_column(workspace.document, 2))
    values, (shared_sse,) = np.linalg.lstsq(np.column_stack([x, runs == 1, runs == 2]), y)[:2]
    separate_sse = sum(np.polyfit(x[runs == run], y[runs == run], 1, full=True)[1][0] for run in (1, 2))
    assert "Do the slopes differ?" in user.details
    assert f"{stats.f.sf((shared_sse - separate_sse) / (separate_sse / 4), 1, 4):.2f}" in user.details
    user.qtbot.wait(1)
    click_button(user.window, "a")
    assert [fitted.primary_result.values[0] for fitted in workspace.analysis.series] == pytest.approx([values[0]] * 2)
    user.trigger_action("undo")
    assert not find_field(user.window, "Share a").isChecked()


def test_view_includes_an_unknown_only_while_it_is_listed(user, load):
    load("fit_view", "show_calibrate", columns=STANDARDS)
    text_field, before = user.window.findChild(QPlainTextEdit, "unknowns"), user.view
    text_field.setPlainText("3")
    assert user.view[0][1] > 30
    text_field.setPlainText("0.3")
    assert user.view == before
    assert "LOD = 0.6784" in user.details


def test_rows_without_x_become_the_unknowns(user, file_of):
    text = "name,c,A1,A2\ns0,0,0.01,0\ns1,1,0.2,0.21\ns2,2,0.4,0.39\ns3,3,0.6,0.61\nwell,,0.3,0.32\ntap,,0.1,\n"
    user.open(file_of(text), QDialog.accept)
    user.trigger_action("stack_replicates", QDialog.accept)
    user.trigger_action("show_calibrate")
    click_button(user.window, "Use the rows that have no x")
    assert user.window.workspace.document.questions.unknowns == (Unknown((0.3, 0.32), "well"), Unknown((0.1,), "tap"))
