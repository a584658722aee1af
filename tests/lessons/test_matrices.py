"""Figures, derivations and tasks of the column view lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.document.view import View
from lsqgui.editing.settings import commit_manual_line
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.lessons.shared.components import place_labels
from lsqgui.plot.marks.basic import Label
from tests.helpers import build_workspace
from tests.lessons.harness import (
    DESIGN,
    INTERCEPT,
    MANUAL_LOSS,
    SLOPE,
    assert_contains,
    assert_contains_sequences,
    format_cells,
)
from tests.lessons.test_steps import open_example_workspace
from tests.lopsided import MANUAL_INTERCEPT, MANUAL_RESIDUALS, MANUAL_SLOPE, W, X, Y, format_expected_number

FIVE_POINTS = {"columns": {"x": X[:5], "y": Y[:5]}}


def test_system_shows_every_row(open_step):
    expected = ["X", *format_cells(DESIGN, 6)], ["Xc", *format_cells(2 * X - 1, 6)], ["y", *format_cells(Y, 6)]
    assert_contains_sequences(open_step("matrices", "system").texts, *expected)


def test_each_handle_changes_one_coefficient(open_step):
    harness = open_step("matrices", "columns")
    b_handle, a_handle = harness.context.draw().handles
    assert (b_handle.position[1], a_handle.position[1]) == approx(
        (MANUAL_INTERCEPT, MANUAL_INTERCEPT + MANUAL_SLOPE * X.max())
    )
    assert (b_handle.move(0, 2).slope, b_handle.move(0, 2).intercept) == approx((MANUAL_SLOPE, 2))
    assert (a_handle.move(0, 2).slope, a_handle.move(0, 2).intercept) == approx(
        ((2 - MANUAL_INTERCEPT) / X.max(), MANUAL_INTERCEPT)
    )
    assert not harness.is_met
    commit_manual_line(harness.workspace, ManualLine(0, INTERCEPT, 1, SLOPE + INTERCEPT))
    assert harness.is_met


def test_derivation_values_match_loss_gradient_and_fit(open_step):
    assert np.ravel(open_step("matrices", "expand").context.equations[-1].sides[-1].value) == approx([MANUAL_LOSS])
    equations = open_step("matrices", "gradient").context.equations
    assert equations[2].sides[-1].value == approx(-2 * DESIGN.T @ MANUAL_RESIDUALS)
    assert equations[-1].sides[-1].value == approx([SLOPE, INTERCEPT])


@pytest.mark.parametrize(
    ("model", "design", "weights", "w"),
    [({}, DESIGN, 1, ""), ({"weights": 3}, DESIGN, W, "W"), ({"degree": 2}, np.vander(X, 3, True), 1, "")],
)
def test_normal_equations_use_model_terms_and_weights(open_step, model, design, weights, w):
    normal, rhs = design.T * weights @ design, design.T * weights @ Y
    assert_contains_sequences(
        open_step("matrices", "normal", model).texts,
        [f"Xᵀ{w}X", *format_cells(normal, 6)],
        [f"Xᵀ{w}y", *format_cells(rhs, 6)],
        ["ĉ", *format_cells(np.linalg.solve(normal, rhs), 6)],
        [f"(Xᵀ{w}X)⁻¹", *format_cells(np.linalg.inv(normal), 6)],
    )


def test_generalized_inverse_and_condition_number_match_numpy(open_step):
    texts = open_step("matrices", "inverse", FIVE_POINTS).texts
    assert_contains_sequences(texts, ["X#", *format_cells(np.linalg.pinv(DESIGN[:5]), 4)])
    assert_contains(texts, "Rank: 2", f"Condition number of X: {format_expected_number(np.linalg.cond(DESIGN[:5]))}")


def test_rank_deficient_design_gives_minimum_norm_solution(open_step):
    inverse = np.linalg.pinv([[2.5, 1]] * 5)
    texts = open_step("matrices", "inverse", {"columns": {"x": [2.5] * 5, "y": Y[:5]}}).texts
    assert_contains_sequences(texts, ["ĉ", *format_cells(inverse @ Y[:5], 6), "=", "X#", *format_cells(inverse, 4)])
    assert_contains(texts, "Rank: 1", "Condition number of X: ∞")


@pytest.mark.parametrize(
    ("key", "answers"),
    [
        ("system", {"height": 2 * X[-1] - 1}),
        ("normal", {"normal": X @ X, "right": X @ Y}),
        ("inverse", {"first": SLOPE}),
    ],
)
def test_task_requires_correct_answers(open_step, key, answers):
    assert open_step("matrices", key, **answers).is_met
    for name, value in answers.items():
        assert not open_step("matrices", key, **answers | {name: 1.1 * value}).is_met


def test_trial_predictions_are_inside_the_example_view(qapp):
    context = build_step_context(open_example_workspace("matrices", 1).analysis, "matrices")
    heights, view = context.draw().overlay[-1].y, context.view
    assert view.bottom + view.height / 20 < min(heights) < max(heights) < view.top - view.height / 20


def test_labels_of_close_points_get_distinct_directions():
    points = build_workspace([(0.5, 0.5)]).analysis.current.data.points
    labels = place_labels([Label(0.5, 0.5 + k / 1000, "0.1") for k in range(6)], View(0, 1, 0, 1), points)
    assert len({label.direction for label in labels}) == len(labels) == 4
