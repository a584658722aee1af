"""Figures and tasks of the two lines lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.plot.marks.basic import Dots, Path, Segments
from tests.lessons.harness import CORRELATION, SLOPE, assert_contains
from tests.lopsided import X, Y, fit_reference_errors_in_variables, fit_reference_line, format_expected_number

INVERSE_SLOPE, INVERSE_INTERCEPT = fit_reference_line(Y, X).values


def find_marks(harness, mark_type):
    return [mark for mark in harness.context.draw().figure.panels[0].marks if isinstance(mark, mark_type)]


def test_both_slopes_are_displayed(open_step):
    expected = (
        f"Slope of y~x: a = {format_expected_number(SLOPE)}",
        f"Slope of x~y: 1/a′ = {format_expected_number(1 / INVERSE_SLOPE)}",
    )
    assert_contains(open_step("two_lines", "swap").texts, *expected)


@pytest.mark.parametrize("swap", [0, 1])
def test_axis_swap_makes_horizontal_residuals_vertical(open_step, swap):
    (residuals,) = find_marks(open_step("two_lines", "swap", swap=swap), Segments)
    parallel, perpendicular = (residuals.dy, residuals.dx) if swap else (residuals.dx, residuals.dy)
    assert parallel == approx((INVERSE_SLOPE * Y + INVERSE_INTERCEPT - X) / 10)
    assert perpendicular == approx(0 * X)


@pytest.mark.parametrize("r", [-0.35, 0.9])
def test_drawn_lines_are_regressions_of_the_synthetic_points(open_step, r):
    harness = open_step("two_lines", "angle", r=r)
    (dots,), (_sd, y_on_x, x_on_y) = find_marks(harness, Dots), find_marks(harness, Segments)
    assert y_on_x.dy / y_on_x.dx == approx(np.polyfit(dots.x, dots.y, 1)[0]) == r
    assert x_on_y.dx / x_on_y.dy == approx(np.polyfit(dots.y, dots.x, 1)[0])
    angle = format_expected_number(abs(np.degrees(np.arctan(1 / r) - np.arctan(r))), 3)
    product = (
        f"a·a′ = {format_expected_number(SLOPE)} × {format_expected_number(INVERSE_SLOPE)} = "
        f"{format_expected_number(CORRELATION * CORRELATION)}"
    )
    assert_contains(harness.texts, product, f"A made-up cloud: the lines are {angle}° apart")


def test_deming_slope_and_curve_match_reference(open_step):
    harness = open_step("two_lines", "between", delta=4)
    assert_contains(harness.texts, f"a = {format_expected_number(fit_reference_errors_in_variables(1, 2).values[0])}")
    (curve,) = find_marks(harness, Path)
    expected = [fit_reference_errors_in_variables(1, 10 ** (power / 2)).values[0] for power in curve.x[::15]]
    assert curve.y[::15] == approx(expected)


def test_round_trip_prediction_regresses_to_the_mean(open_step):
    x = X.mean() - 1.5 * X.std()
    y = np.polyval(fit_reference_line().values, x)
    predicted_x = INVERSE_SLOPE * y + INVERSE_INTERCEPT
    expected = (
        f"Start: x = {format_expected_number(x)}",
        f"It predicts y = {format_expected_number(y)}",
        f"That y predicts x = {format_expected_number(predicted_x)}",
    )
    assert_contains(open_step("two_lines", "regression", distance=-1.5).texts, *expected)


@pytest.mark.parametrize(
    ("key", "setting", "met", "unmet"),
    [
        ("swap", "swap", 1, 0.5),
        ("angle", "r", -0.51, 0.25),
        ("between", "delta", 0.01, 1000),
        ("regression", "distance", -0.5 / CORRELATION, 0.5 / CORRELATION),
    ],
)
def test_task_status_depends_on_setting(open_step, key, setting, met, unmet):
    assert [open_step("two_lines", key, **{setting: value}).is_met for value in (met, unmet)] == [True, False]
