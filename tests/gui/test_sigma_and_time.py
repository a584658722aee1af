"""σ, weights, time axes and the leading line stay right through edits in the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QDialog
from pytest import approx
from scipy import optimize

from tests.gui.test_columns import add_column, edit_column, table  # noqa: F401 (a fixture)
from tests.gui.test_series import find_widget
from tests.gui.user import click_button, click_cell, enter_text, find_field, select_option
from tests.helpers import CASES, get_coefficient_values
from tests.test_column_sigmas import CURRENT, T, V, compute_slope, get_slope
from tests.test_leading_fit import FILE, INVERSE, X, Y
from tests.test_time_axes import CELSIUS, COOLING, MINUTES, get_displayed


def choose_y(user, text):
    select_option(find_field(user.window, "y column"), text)


@pytest.fixture
def resistance(user, table):  # noqa: F811
    user.open(CASES / "resistance.csv", QDialog.accept)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "σy"), "Constant")
    enter_text(find_field(user.window, "Size of σy"), "0.02")
    add_column(user, Name="R", Unit="Ω", Formula="V/I")
    return user


def test_propagated_sigma_follows_a_change_of_unit(resistance):
    choose_y(resistance, "R (Ω)")
    edit_column(resistance, 4, Unit="kΩ", Formula="V/I/1000")
    assert get_slope(resistance.results) == compute_slope(T, V / CURRENT / 1000, 0.02 / CURRENT / 1000)
    resistance.trigger_action("undo")
    assert get_slope(resistance.results) == compute_slope(T, V / CURRENT, 0.02 / CURRENT)


def test_sigma_stays_with_its_variable_and_is_current(resistance):
    user = resistance
    enter_text(find_field(user.window, "Size of σy"), "0.2")
    choose_y(user, "R (Ω)")
    assert get_slope(user.results) == compute_slope(T, V / CURRENT, 0.2 / CURRENT)
    select_option(find_field(user.window, "σy"), "Percent")
    enter_text(find_field(user.window, "Size of σy"), "5")
    add_column(user, Name="D", Formula="2*R")
    choose_y(user, "D")
    assert get_slope(user.results) == compute_slope(T, 2 * V / CURRENT, 0.1 * V / CURRENT)
    choose_y(user, "I (A)")
    assert user.results["y_on_x"]["errors_from"] == "scatter"
    choose_y(user, "V (V)")
    assert get_slope(user.results) == compute_slope(T, V, 0.2)


def test_propagated_sigma_can_be_ignored_and_goes_with_its_source(resistance):
    user = resistance
    choose_y(user, "R (Ω)")
    select_option(find_field(user.window, "σy"), "None")
    assert get_slope(user.results)[0] == approx(np.polyfit(T, V / CURRENT, 1)[0])
    select_option(find_field(user.window, "σy"), "σR (Ω)")
    assert user.results["y_on_x"]["errors_from"] == "sigma"
    edit_column(user, 2, Uncertainty="None")
    assert (user.results["y_on_x"]["errors_from"], len(user.points[0])) == ("scatter", 4)


@pytest.mark.parametrize("name", ["y", "x", "e"])
def test_renaming_a_column_of_the_weights_does_not_change_the_fit(user, table, load, tmp_path, name):  # noqa: F811
    load(columns={"x": X, "U": Y, "s": X % 3 + 1}, weights="1/s^2")
    edit_column(user, 1, Name="t")
    edit_column(user, 3, Name=name)
    assert get_coefficient_values(user.results["y_on_x"]) == approx(np.polyfit(X, Y, 1, w=1 / (X % 3 + 1)))


def test_pasted_errors_become_the_sigma_of_their_column(user, table):  # noqa: F811
    click_cell(table, 0, 1)
    user.paste("1\n2\n3\n")
    click_cell(table, 0, 2)
    user.paste("2.0 ± 0.1 s⁻¹\n4.1 ± 0.3 s⁻¹\n5.9 ± 0.2 s⁻¹\n")
    assert get_slope(user.results) == compute_slope([1, 2, 3], [2, 4.1, 5.9], np.array([0.1, 0.3, 0.2]))
    assert table.model().headerData(2, table.horizontalHeader().orientation()) == "y (s⁻¹)"


def test_constraint_keeps_its_meaning_when_the_span_changes(user, table):  # noqa: F811
    user.open(COOLING)
    user.trigger_action("edit_model")
    enter_text(find_field(user.window, "Constraints"), "b = 80")
    for column, text in ((1, "02:00:00"), (2, "900")):
        table.model().setData(table.model().index(5, column), text)
    minutes, celsius = np.append(MINUTES, -480), np.append(CELSIUS, 900)
    assert get_displayed(user.results["y_on_x"]) == approx([minutes @ (celsius - 80) / (minutes @ minutes), 80])
    assert "minutes since 10:00:00" in user.panel


def test_time_unit_is_chosen_in_options(user):
    user.open(COOLING)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Time unit"), "h")
    assert "hours since 10:00:00" in user.panel
    assert get_displayed(user.results["y_on_x"])[0] == approx(np.polyfit(MINUTES / 60, CELSIUS, 1)[0])


def test_copy_and_calibrate_use_the_line_that_is_shown(user):
    user.open(FILE, QDialog.accept)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "σx"), "sx")
    assert user.get_copied_text("copy_text") == f"y = {1 / INVERSE[0]:.4f}x + {-INVERSE[1] / INVERSE[0]:.4f}"
    assert "x~y" in user.message
    click_button(user.window, "Calibrate")
    find_widget(user, "unknowns").setPlainText("5")
    QApplication.processEvents()
    assert "Read from x~y." in user.details and f"{np.polyval(INVERSE, 5):.2f}" in user.details


def test_hidden_line_gives_no_answer(user):
    user.open(FILE, QDialog.accept)
    user.trigger_action("show_y_on_x")
    user.trigger_action("show_predict")
    enter_text(find_widget(user, "predict_y"), "10")
    slope, intercept = np.polyfit(Y, X, 1)
    assert user.results["predictions"][0]["y"] == approx((10 - intercept) / slope)
    assert "Read from x~y." in user.details


def test_amplitude_constraint_keeps_its_origin_when_the_first_point_is_left_out(user):
    user.open(COOLING)
    select_option(find_field(user.window, "Model"), "Exponential")
    user.trigger_action("edit_model")
    enter_text(find_field(user.window, "Constraints"), "A = 80")
    user.click(10 / 24, 80)
    user.trigger_action("leave_out")
    (tau,) = optimize.curve_fit(lambda t, tau: 80 * np.exp(-t / tau), MINUTES[1:], CELSIUS[1:], [20])[0]
    assert (user.results["n"], get_displayed(user.results["y_on_x"])) == (4, approx([80, tau]))


def test_another_time_unit_converts_the_constraints(user):
    user.open(COOLING)
    user.trigger_action("edit_model")
    enter_text(find_field(user.window, "Constraints"), "a = -3")
    select_option(find_field(user.window, "Time unit"), "h")
    assert get_displayed(user.results["y_on_x"]) == approx([-180, np.mean(CELSIUS + 3 * MINUTES)])


def test_propagated_sigma_returns_after_a_stated_one_is_removed(resistance):
    choose_y(resistance, "R (Ω)")
    for choice in ("Percent", "None", "σR (Ω)"):
        select_option(find_field(resistance.window, "σy"), choice)
    assert get_slope(resistance.results) == compute_slope(T, V / CURRENT, 0.02 / CURRENT)
    edit_column(resistance, 4, Formula="V/I/1000")
    assert resistance.view[1][0] < 2 < 2.5 < resistance.view[1][1] < 3
