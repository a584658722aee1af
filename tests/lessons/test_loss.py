"""Figures, derivations and tasks of the row view lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.editing.settings import commit_manual_line
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.plot.marks.basic import Label, Path, Segments
from tests.lessons.harness import (
    DESIGN,
    INTERCEPT,
    LONG_COLUMNS,
    MANUAL_LOSS,
    MIN_LOSS,
    SLOPE,
    assert_contains,
    assert_contains_sequences,
    format_cells,
)
from tests.lopsided import MANUAL_INTERCEPT, MANUAL_RESIDUALS, MANUAL_SLOPE, X, Y, format_expected_number

GRADIENT = -2 * DESIGN.T @ MANUAL_RESIDUALS
MAX_LEARNING_RATE = 1 / np.linalg.eigvalsh(DESIGN.T @ DESIGN)[-1]


def compute_loss(a, b):
    return ((Y - np.multiply.outer(a, X) - np.asarray(b)[..., None]) ** 2).sum(-1)


def find_marks(harness, mark_type, panel=0):
    return [mark for mark in harness.context.draw().figure.panels[panel].marks if isinstance(mark, mark_type)]


def set_manual_line(harness, slope, intercept):
    commit_manual_line(harness.workspace, ManualLine(0, intercept, 1, intercept + slope))
    return harness


def test_each_point_has_a_parameter_line_in_a_distinct_color(open_step):
    harness = open_step("loss", "equations", joined=3)
    lines = find_marks(harness, Segments)
    assert [(line.y, -line.dy) for line in lines] == list(zip(Y[:3], X[:3], strict=True))
    labels = [mark for mark in harness.context.draw().overlay if isinstance(mark, Label)]
    assert [label.color_role for label in labels] == [line.color_role for line in lines]
    assert len({line.color_role for line in lines}) == 3


def test_intersection_task_requires_three_visible_points(open_step):
    coefficients = np.polyfit(X[:2], Y[:2], 1)
    assert [set_manual_line(open_step("loss", "equations", joined=k), *coefficients).is_met for k in (2, 3)] == [
        False,
        True,
    ]
    assert not open_step("loss", "equations", joined=7).is_met


def test_contour_labels_equal_the_loss(open_step):
    harness = open_step("loss", "bowl")
    *contours, manual_contour = find_marks(harness, Path)
    for contour, label in zip(contours, find_marks(harness, Label), strict=True):
        assert compute_loss(contour.x, contour.y) == approx(float(label.text))
    assert compute_loss(manual_contour.x, manual_contour.y) == approx(MANUAL_LOSS)
    assert_contains(
        harness.texts, f"f = {format_expected_number(MANUAL_LOSS)}", f"least f = {format_expected_number(MIN_LOSS)}"
    )


def test_slices_pass_through_manual_line_with_gradient_tangents(open_step):
    harness = open_step("loss", "slices")
    (a_slice,), (b_slice,) = find_marks(harness, Path, 1), find_marks(harness, Path, 2)
    assert a_slice.y == approx(compute_loss(a_slice.x, MANUAL_INTERCEPT))
    assert b_slice.y == approx(compute_loss(MANUAL_SLOPE, b_slice.x))
    assert [find_marks(harness, Segments, panel)[0].dy for panel in (1, 2)] == approx(GRADIENT)
    assert_contains(
        harness.texts,
        f"∂f/∂a = {format_expected_number(GRADIENT[0])}",
        f"∂f/∂b = {format_expected_number(GRADIENT[1])}",
    )
    for k, nullcline in enumerate(find_marks(harness, Segments)[2:]):
        assert DESIGN[:, k] @ (Y - DESIGN @ [nullcline.x + nullcline.dx, nullcline.y + nullcline.dy]) == approx(
            0, abs=1e-8
        )


@pytest.mark.parametrize("key", ["bowl", "slices"])
def test_task_requires_the_minimum(open_step, key):
    assert [set_manual_line(open_step("loss", key), SLOPE, b).is_met for b in (INTERCEPT, INTERCEPT + 1)] == [
        True,
        False,
    ]


def test_derivation_values_match_manual_line_and_fit(open_step):
    def get_values(key):
        return [equation.sides[-1].value for equation in open_step("loss", key).context.equations]

    assert get_values("differentiate") == approx(
        [Y[0] - MANUAL_RESIDUALS[0], MANUAL_RESIDUALS[0], MANUAL_LOSS, *GRADIENT]
    )
    assert get_values("solve") == approx([X @ Y, Y.sum(), INTERCEPT, 7 * X @ Y, SLOPE])


def test_descent_iterates_match_update_formula(open_step):
    iterates = [np.array([MANUAL_SLOPE, MANUAL_INTERCEPT])]
    for _ in range(3):
        gradient = -2 * DESIGN.T @ (Y - DESIGN @ iterates[-1])
        iterates.append(iterates[-1] - 0.004 * gradient)
    harness = open_step("loss", "descent", eta=0.004, walked=3)
    assert_contains(
        harness.texts,
        (
            f"a = {format_expected_number(iterates[2][0], 5)} − 0.004 × ({format_expected_number(gradient[0], 5)}) = "
            f"{format_expected_number(iterates[3][0], 5)}"
        ),
        (
            f"b = {format_expected_number(iterates[2][1], 5)} − 0.004 × ({format_expected_number(gradient[1], 5)}) = "
            f"{format_expected_number(iterates[3][1], 5)}"
        ),
        f"f = {format_expected_number(compute_loss(*iterates[3]))}",
        f"It flies apart above η = {format_expected_number(MAX_LEARNING_RATE, 3)}",
    )
    assert harness.context.draw().figure.panels[0].equal_scales


def test_descent_task_requires_centering_and_a_non_optimal_start(open_step):
    def is_met(slope, intercept, **settings):
        return set_manual_line(open_step("loss", "descent", **settings), slope, intercept).is_met

    assert is_met(0, 6, centre=1, eta=0.012)
    assert not is_met(0, 6, centre=0, eta=0.012)
    assert not is_met(SLOPE, INTERCEPT + 0.01, centre=1, eta=0.012)


def test_sum_table_and_answer_fields_match_expected_sums(open_step):
    rows = [[str(k + 1), *format_cells([x, y, x * x, x * y], 6)] for k, (x, y) in enumerate(zip(X, Y, strict=True))]
    assert_contains_sequences(
        open_step("loss", "by_hand").texts, *rows, ["Σ", *format_cells([X.sum(), Y.sum(), X @ X, X @ Y], 6)]
    )
    answers = {"sum_xx": X @ X, "sum_xy": X @ Y, "a": SLOPE, "b": INTERCEPT}
    assert [open_step("loss", "by_hand", **answers | wrong).is_met for wrong in ({}, {"b": SLOPE})] == [True, False]


def test_truncated_table_reports_visible_row_count(open_step):
    assert_contains(
        open_step("loss", "by_hand", {"columns": LONG_COLUMNS}).texts, "19", "19 of the 43 points are shown."
    )
