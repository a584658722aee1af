"""Figures and tasks of the squares lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.editing.settings import commit_manual_line
from lsqgui.fitting.models.manual_line import ManualLine
from tests.lessons.harness import CORRELATION, INTERCEPT, MANUAL_LOSS, MIN_LOSS, SLOPE, assert_contains, format_cells
from tests.lopsided import MANUAL_RESIDUALS, MANUAL_SLOPE, X, Y, format_expected_number


def set_manual_line(harness, slope, height):
    """Set the manual line to have `slope`, and `height` at x̄."""
    commit_manual_line(harness.workspace, ManualLine(X.mean(), height, X.mean() + 1, height + slope))
    return harness


def test_residual_bars_are_labeled_with_their_values(open_step):
    harness = open_step("squares", "guess")
    assert_contains(harness.texts, *format_cells(MANUAL_RESIDUALS, 3))


def test_positive_and_negative_residuals_are_summed_separately(open_step):
    above, below = MANUAL_RESIDUALS[MANUAL_RESIDUALS > 0].sum(), MANUAL_RESIDUALS[MANUAL_RESIDUALS < 0].sum()
    expected = (
        f"above my line: {format_expected_number(above)}",
        f"below my line: {format_expected_number(below)}",
        f"Σe = {format_expected_number(MANUAL_RESIDUALS.sum())}",
    )
    assert_contains(open_step("squares", "sum").texts, *expected)


def test_absolute_and_squared_loss_are_plotted_against_height(open_step):
    harness = open_step("squares", "absolute")
    assert_contains(
        harness.texts,
        f"Σ|e| = {format_expected_number(np.abs(MANUAL_RESIDUALS).sum())}",
        f"Σe² = {format_expected_number(MANUAL_LOSS)}",
    )
    for power, plot in enumerate(harness.render().plots, 1):
        height, loss = plot.lines("text")[0].T
        expected = (np.abs(Y - MANUAL_SLOPE * (X - X.mean()) - height[:, None]) ** power).sum(1)
        assert loss == approx(expected, abs=expected.max() / 300)


def test_squares_sum_to_the_loss(open_step):
    assert_contains(open_step("squares", "squares").texts, f"f = {format_expected_number(MANUAL_LOSS)}")


@pytest.mark.parametrize("slope_fraction", [0.4, 1])
def test_explained_fraction_depends_on_slope_fraction(open_step, slope_fraction):
    total_ss, residual_ss = 7 * Y.var(), np.sum((Y - Y.mean() - slope_fraction * SLOPE * (X - X.mean())) ** 2)
    name, fraction = (
        ("R²", CORRELATION * CORRELATION) if slope_fraction == 1 else ("share removed", 1 - residual_ss / total_ss)
    )
    assert_contains(
        open_step("squares", "share", turn=slope_fraction).texts,
        (
            f"{name} = 1 − {format_expected_number(residual_ss)}/{format_expected_number(total_ss)} = "
            f"{format_expected_number(fraction, 3)}"
        ),
    )


@pytest.mark.parametrize(
    ("key", "met", "unmet"),
    [
        ("guess", (SLOPE * 1.1, Y.mean()), (0, Y.mean())),
        ("sum", (-SLOPE, Y.mean()), (-SLOPE, Y.mean() + 2)),
        ("sum", (-SLOPE, Y.mean()), (SLOPE, Y.mean())),
        ("absolute", (0, np.median(Y)), (0, np.median(Y) + 1)),
        ("squares", (SLOPE, SLOPE * X.mean() + INTERCEPT), (SLOPE, Y.mean() + np.sqrt(MIN_LOSS / 70))),
    ],
)
def test_task_status_depends_on_manual_line(open_step, key, met, unmet):
    assert [set_manual_line(open_step("squares", key), *line).is_met for line in (met, unmet)] == [True, False]
