"""Nonlinear fits in the window: the formula field, the model gallery and initial values."""

import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy import optimize, stats

from tests.fitting.test_curves import (
    DECAY,
    ENZYME,
    NOISE,
    TIGHT_TOLERANCES,
    X,
    Y,
    build_time_series_csv,
    evaluate_decay,
    get_coefficients,
)
from tests.gui.test_predict import query_prediction
from tests.gui.user import LEFT, PLAIN, click_button, enter_text, find_field, get_visible_text, select_option
from tests.helpers import get_coefficient_values
from tests.lopsided import build_transform_json, parse_decimals

COLUMNS = {"x": X, "y": Y}
EXPECTED_PARAMETERS, EXPECTED_COVARIANCE = optimize.curve_fit(evaluate_decay, X, Y, (5, 2, 1), **TIGHT_TOLERANCES)


def type_formula(user, text):
    user.trigger_action("type_formula")
    enter_text(find_field(user.window, "Formula"), text)


def get_formula(user):
    return user.results["y_on_x"].get("formula", "").replace(" ", "")


def test_formula_is_fitted_while_typed_and_is_one_undo_step(user, load):
    load("type_formula", columns=COLUMNS)
    formula_field = find_field(user.window, "Formula")
    QTest.keyClicks(formula_field, "A*exp(-x/tau)")
    user.qtbot.waitUntil(lambda: "τ" in user.panel)
    QTest.keyClicks(formula_field, " + c")
    user.press_key(Qt.Key.Key_Return)
    assert get_coefficient_values(user.results["y_on_x"]) == pytest.approx(EXPECTED_PARAMETERS)
    user.canvas.setFocus()
    user.trigger_action("undo")
    assert (get_formula(user), user.get_action("undo").text(), formula_field.isVisible()) == ("", "Undo: Open", False)
    user.trigger_action("redo")
    assert (get_coefficient_values(user.results["y_on_x"]), formula_field.text()) == (
        pytest.approx(EXPECTED_PARAMETERS),
        DECAY,
    )


def test_misspelled_model_name_shows_a_suggestion_and_keeps_the_last_fit(user, load):
    load(columns=COLUMNS)
    type_formula(user, DECAY)
    type_formula(user, "gausian")
    assert "gaussian" in get_visible_text(user.window)
    assert get_coefficient_values(user.results["y_on_x"]) == pytest.approx(EXPECTED_PARAMETERS)


def test_pause_within_a_model_name_does_not_replace_the_text(user, load):
    load("type_formula", columns=COLUMNS)
    formula_field = find_field(user.window, "Formula")
    QTest.keyClicks(formula_field, "exponential")
    user.qtbot.waitUntil(lambda: "τ" in user.panel)
    QTest.keyClicks(formula_field, "-offset")
    user.press_key(Qt.Key.Key_Return)
    assert (find_field(user.window, "Model").currentText(), formula_field.text()) == (
        "Exponential with an offset",
        DECAY,
    )


def test_fit_after_drag_matches_the_command_line_and_undo_restores_it(user, fit):
    user.draw([(0, 9), (1, 6), (2, 4), (3, 3), (5, 2), (6, 2)])
    select_option(find_field(user.window, "Model"), "Exponential with an offset")
    before, panel = user.results["y_on_x"], user.panel
    user.drag((2, 4), (2, 5), release=False)
    user.qtbot.waitUntil(lambda: user.panel != panel)
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(2, 5))
    assert before != user.results["y_on_x"] == fit(user.points, "--model", "exponential-offset")["y_on_x"]
    user.trigger_action("undo")
    assert user.results["y_on_x"] == before


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_copied_python_and_latex_match_the_fitted_curve(user, load, origin):
    load(columns={"x": X + origin, "y": Y})
    type_formula(user, DECAY)
    namespace = {}
    exec(user.get_copied_text("copy_python"), namespace)
    assert [namespace["f"](x + origin) for x in X] == pytest.approx(evaluate_decay(X, *EXPECTED_PARAMETERS))
    latex = user.get_copied_text("copy_latex")
    assert latex.count("{") == latex.count("}") and "*" not in latex
    assert np.abs(parse_decimals(latex))[[0, -2, -1]] == pytest.approx(EXPECTED_PARAMETERS, 1e-3)


def test_prediction_and_inverse_prediction_match_the_delta_method(user, load):
    def compute_half_width(x, is_prediction):
        a, tau, _c = EXPECTED_PARAMETERS
        gradient = np.array([np.exp(-x / tau), a * x / tau**2 * np.exp(-x / tau), 1])
        variance = np.square(Y - evaluate_decay(X, *EXPECTED_PARAMETERS)).sum() / (len(X) - 3)
        return stats.t.ppf(0.975, len(X) - 3) * np.sqrt(
            gradient @ EXPECTED_COVARIANCE @ gradient + is_prediction * variance
        )

    def contains_value(answer, expected):
        return np.isclose(parse_decimals(" ".join(answer)), expected, atol=2e-3).any()

    load(columns=COLUMNS)
    type_formula(user, DECAY)
    user.trigger_action("show_predict")
    y_lines, x_lines = query_prediction(user, "y at x =", "3"), query_prediction(user, "x at y =", "3")
    for sign, is_prediction in ((-1, False), (1, False), (-1, True), (1, True)):
        assert contains_value(
            y_lines, evaluate_decay(3, *EXPECTED_PARAMETERS) + sign * compute_half_width(3, is_prediction)
        )
    for sign in (-1, 0, 1):
        assert contains_value(
            x_lines,
            optimize.brentq(
                lambda x, s=sign: evaluate_decay(x, *EXPECTED_PARAMETERS) + s * compute_half_width(x, True) - 3, 0, 10
            ),
        )


def test_gallery_ranks_models_and_applies_the_selected_one(user, load):
    def select_best_model(dialog):
        models = find_field(dialog, "Models")
        click_button(dialog, "Best first")
        user.qtbot.waitUntil(lambda: "\nbest" in models.item(0).text(), timeout=30_000)
        assert not any(models.item(k).icon().isNull() for k in range(models.count()))
        QTest.mouseClick(models.viewport(), LEFT, PLAIN, models.visualItemRect(models.item(0)).center())

    load(columns={"x": X, "y": 4 * np.exp(-((X - 4) ** 2)) + 0.2 * X + 0.05 * NOISE})
    user.trigger_action("choose_curve", select_best_model)
    assert get_coefficients(user.results["y_on_x"])["mu"] == pytest.approx(4, 0.01)
    assert "FWHM" in user.panel


def test_initial_value_slider_selects_another_minimum_in_one_undo_step(user, load):
    load(columns={"x": X, "y": 2 * np.exp(-((X - 2) ** 2)) + np.exp(-((X - 8) ** 2))})
    type_formula(user, "A*exp(-(x - m)^2)")
    user.trigger_action("edit_model")
    for _page in range(6):
        QTest.keyClick(find_field(user.window, "Slide the start of m"), Qt.Key.Key_PageUp)
    assert (get_coefficients(user.results["y_on_x"])["m"], "poorer" in user.panel) == (pytest.approx(8, 1e-3), True)
    user.trigger_action("undo")
    assert get_coefficients(user.results["y_on_x"])["m"] == pytest.approx(2, 1e-3)


def test_linearized_model_can_be_refitted_by_nonlinear_least_squares(user, load):
    x, y = np.transpose(ENZYME)
    load(
        columns={"x": x, "y": y},
        transform_x=build_transform_json("inverse"),
        transform_y=build_transform_json("inverse"),
    )
    assert "differ by more than their errors" in get_visible_text(user.window)
    click_button(user.window, "Fit the law itself")
    assert get_coefficients(user.results["y_on_x"]) == pytest.approx({"V": 99.61467, "K": 5.247655})
    assert "differ by more" not in get_visible_text(user.window)


def test_clock_times_give_a_time_constant_in_minutes(user, file_of):
    user.open(file_of(build_time_series_csv()))
    select_option(find_field(user.window, "Model"), "Exponential with an offset")
    assert "minutes since 09:00:00" in user.panel
    assert re.search(r"τ\n(12\.00|11\.99)\d* ± [\d.]+\s+min", user.panel), user.panel
    assert re.search(r"e\^\{-x/(12|11\.99).*minutes since 09:00:00", user.get_copied_text("copy_latex"))


def test_copied_peak_equation_uses_the_displayed_time_origin_and_unit(user, file_of):
    rows = (f"2026-03-01 09:{k:02}:00,{np.exp(-((k - 25) ** 2) / 18) + 0.01 * k + 2}\n" for k in range(41))
    user.open(file_of("time,T\n" + "".join(rows)))
    select_option(find_field(user.window, "Model"), "Gaussian peak")
    assert "2026-03-01 09:25" in user.panel
    assert re.search(r"\(x - 25\).*3\^.*0\.01\D*x \+ 2 .*minutes since", user.get_copied_text("copy_latex"))


def test_gallery_shows_why_a_model_has_no_fit(user, load):
    def check_logarithm_entry(dialog):
        models = find_field(dialog, "Models")
        user.qtbot.waitUntil(
            lambda: bool(models.findItems("Logarithm\nno fit", Qt.MatchFlag.MatchExactly)), timeout=30_000
        )
        QTest.keyClicks(models, "Logar")
        assert "a*ln(x) + b   The formula has no value at row 1" in get_visible_text(dialog)
        dialog.reject()

    load(columns={"x": np.arange(5.0), "y": np.array([1, 2.9, 5.2, 7.1, 8.8])})
    user.trigger_action("choose_curve", check_logarithm_entry)
