"""Replicate columns, groups and added files in the window."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget
from pytest import approx
from scipy import optimize

from tests.gui.test_series import create_combo_handler
from tests.gui.user import answer_with_path, find_field, select_option
from tests.helpers import CASES, get_coefficient_values

WIDE = "c,A1,A2,B\n1,1,2,9\n2,2.5,4,8\n3,4,9,6\n4,5.5,7,3\n"
A_POINTS = [(1, 1), (1, 2), (2, 2.5), (2, 4), (3, 4), (3, 9), (4, 5.5), (4, 7)]


def tick(*names):
    def answer(dialog):
        items = dialog.findChild(QListWidget)
        for item in map(items.item, range(items.count())):
            item.setCheckState(Qt.CheckState.Checked if item.text() in names else Qt.CheckState.Unchecked)
        dialog.accept()

    return answer


def get_lines(user):
    output = user.results
    return [(series["n"], *get_coefficient_values(series["y_on_x"])) for series in output.get("series", [output])]


def compute_line(points):
    return approx((len(points), *np.polyfit(*np.transpose(points), 1)))


def list_points(path):
    return [(row[0], y) for row in np.loadtxt(path, delimiter=",", skiprows=1) for y in row[1:]]


def export_table(user, path):
    user.trigger_action("export_table", answer_with_path(path))
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def replicated(user, file_of):
    user.open(file_of(WIDE), QDialog.accept)
    user.trigger_action("stack_replicates", QDialog.accept)
    return user


def test_second_set_of_replicates_is_a_second_series(user):
    user.open(CASES / "dose_wide.csv", QDialog.accept)
    select_option(find_field(user.window, "Model"), "Dose–response")
    user.trigger_action("stack_replicates", QDialog.accept)
    user.trigger_action("stack_replicates", QDialog.accept)
    table = np.loadtxt(CASES / "dose_wide.csv", delimiter=",", skiprows=1)
    x, y = table[:, 0].repeat(3), table[:, 4:7].ravel()
    expected, covariance = optimize.curve_fit(
        lambda x, b, t, e, h: b + (t - b) / (1 + (x / e) ** h), x, y, (5, 100, 30, 1)
    )
    first, second = user.results["series"]
    assert [(series["name"], series["n"]) for series in (first, second)] == [("A", 30), ("B", 30)]
    ec50 = second["y_on_x"]["coefficients"]["EC50"]
    assert (ec50["value"], ec50["standard_error"]) == approx((expected[2], covariance[2, 2] ** 0.5), rel=1e-3)
    assert len(user.points) == 10


@pytest.mark.parametrize("is_split_first", [True, False])
def test_groups_and_replicates_combine_in_either_order(user, file_of, is_split_first):
    groups = {"p": A_POINTS, "q": [(x, 3 * y - x) for x, y in A_POINTS]}
    rows = (f"{x},{y},{p[k + 1][1]},{name}\n" for name, p in groups.items() for k, (x, y) in enumerate(p) if k % 2 == 0)
    user.open(file_of("c,A1,A2,run\n" + "".join(rows)), QDialog.accept)
    steps = [("split_series", create_combo_handler("run")), ("stack_replicates", tick("A1", "A2"))]
    for step in steps if is_split_first else steps[::-1]:
        user.trigger_action(*step)
    assert get_lines(user) == [compute_line(points) for points in groups.values()]


def test_added_file_brings_all_its_replicates(user):
    user.open(CASES / "triplicate_1.csv", QDialog.accept)
    user.trigger_action("stack_replicates", QDialog.accept)
    user.trigger_action("add_file", answer_with_path(CASES / "triplicate_2.csv"), QDialog.accept)
    assert get_lines(user) == [compute_line(list_points(CASES / f"triplicate_{k}.csv")) for k in (1, 2)]


def test_one_reading_is_left_out_saved_and_taken_back(replicated, tmp_path):
    user, without_outlier = replicated, [point for point in A_POINTS if point != (3, 9)]
    user.click(3, 9)
    user.trigger_action("leave_out")
    assert (get_lines(user), user.results["left_out_rows"]) == ([compute_line(without_outlier)], 1)
    assert [row["Left out: A2"] for row in export_table(user, tmp_path / "out.csv")] == ["0", "0", "1", "0"]
    user.trigger_action("save", answer_with_path(tmp_path / "work.lsq"))
    user.trigger_action("undo")
    assert get_lines(user) == [compute_line(A_POINTS)]
    user.open(tmp_path / "work.lsq", "Discard")
    assert get_lines(user) == [compute_line(without_outlier)]
    user.click(3, 9)
    user.trigger_action("leave_out")
    assert get_lines(user) == [compute_line(A_POINTS)]


def test_dragging_and_deleting_a_reading_changes_only_its_cell(replicated):
    user = replicated
    user.trigger_action("lock_points")
    user.drag((3, 9), (3, 6))
    user.click(2, 4)
    user.trigger_action("delete")
    user.trigger_action("select_all")
    assert np.array(user.points) == approx(
        np.array([(1, 1, 2, 9), (2, 2.5, np.nan, 8), (3, 4, 6, 6), (4, 5.5, 7, 3)]), abs=0.03, nan_ok=True
    )


def test_leaving_out_a_point_spares_the_other_series_in_its_row(user, file_of):
    user.open(file_of("c,A,B\n1,1,9\n2,2.5,8\n3,4,6\n4,5.5,3\n"), QDialog.accept)
    user.trigger_action("add_series", QDialog.accept)
    user.click(2, 8)
    user.trigger_action("leave_out")
    assert [line[0] for line in get_lines(user)] == [4, 3]


def test_added_document_keeps_its_exclusions_and_its_sigma(user, load, file_of, tmp_path):
    x, y = np.arange(1.0, 6), np.array([1, 2.2, 30, 3.9, 5.1])
    load(columns={"x": x, "y": y}, left_out=[2], sigma_y={"kind": "constant", "value": 0.5})
    user.open(file_of([(1, 2), (2, 3), (3, 5)]))
    user.trigger_action("add_file", answer_with_path(tmp_path / "work.lsq"))
    first, second = user.results["series"]
    expected, covariance = np.polyfit(np.delete(x, 2), np.delete(y, 2), 1, w=[2] * 4, cov="unscaled")
    assert (first["n"], first["y_on_x"]["errors_from"], second["n"]) == (3, "scatter", 4)
    assert get_coefficient_values(second["y_on_x"]) + get_coefficient_values(
        second["y_on_x"], "standard_error"
    ) == approx([*expected, *np.diag(covariance) ** 0.5])


def test_each_row_has_its_own_series_fitted_value(user, tmp_path):
    user.open(CASES / "two_runs.csv")
    user.trigger_action("split_series", create_combo_handler("run"))
    user.trigger_action("show_table")
    t, h = np.loadtxt(CASES / "two_runs.csv", delimiter=",", skiprows=1, usecols=(1, 2)).T
    expected = np.concatenate([np.polyval(np.polyfit(t[run], h[run], 1), t[run]) for run in (slice(4), slice(4, 8))])
    rows, cells = export_table(user, tmp_path / "out.csv"), user.window.table.model()
    assert [float(row["Fitted"]) for row in rows] == approx(expected)
    assert [float(cells.index(row, 4).data()) for row in range(8)] == approx(expected, rel=1e-5)
    assert {row["Left out"] for row in rows} == {"0"}


def test_other_series_warning_shows_in_the_panel_and_in_compare(user):
    user.open(CASES / "dose_long.csv")
    user.trigger_action("split_series", create_combo_handler("Compound"))
    select_option(find_field(user.window, "Model"), "Dose–response")
    user.trigger_action("show_compare")
    assert "B: Likely outliers" in user.panel
    assert "B: Likely outliers" in user.details and "it is not pooled" in user.details


def test_added_document_brings_replicates_that_the_table_lacks(replicated, file_of, tmp_path):
    user = replicated
    user.trigger_action("save", answer_with_path(tmp_path / "work.lsq"))
    user.open(file_of("c,A1\n1,2\n2,3\n3,5\n", "single.csv"))
    user.trigger_action("add_file", answer_with_path(tmp_path / "work.lsq"))
    assert get_lines(user) == [compute_line([(1, 2), (2, 3), (3, 5)]), compute_line(A_POINTS)]
