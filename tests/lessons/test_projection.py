"""Figures, derivations and tasks of the projection lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.editing.settings import commit_manual_line
from lsqgui.lessons.shared.column_space import ColumnSpace
from tests.lessons.harness import (
    DESIGN,
    INTERCEPT,
    MANUAL_LOSS,
    MIN_LOSS,
    SLOPE,
    assert_contains,
    assert_contains_sequences,
    format_cells,
)
from tests.lopsided import MANUAL_RESIDUALS, ONES, ROW_COUNT, X, Y, format_expected_number

HAT = DESIGN @ np.linalg.pinv(DESIGN)
EVERY_CENTERING = pytest.mark.parametrize("origins", [0, 1, 2])


def apply_settings(harness, settings):
    harness.workspace.update_view_settings(lesson_settings=harness.context.merge_settings(settings))
    return harness


@EVERY_CENTERING
def test_column_space_preserves_inner_products(open_step, origins):
    space = ColumnSpace(open_step("projection", "nearest", origins=origins).context)
    actual = space.unit * np.array([space.one, space.x, space.y, space.fitted, space.manual_vector])
    y_offset = Y.mean() * (origins == 2)
    expected = np.array(
        [ONES, X - X.mean() * (origins > 0), Y - y_offset, HAT @ Y - y_offset, Y - MANUAL_RESIDUALS - y_offset]
    )
    assert actual @ actual.T == approx(expected @ expected.T, abs=1e-9)


@EVERY_CENTERING
def test_dragging_to_the_projection_gives_least_squares_line(open_step, origins):
    harness = open_step("projection", "nearest", origins=origins, orbit=40, elevation=50)
    assert_contains(harness.texts, f"|y − Xc|² = f = {format_expected_number(MANUAL_LOSS)}")
    assert not harness.is_met
    space = ColumnSpace(harness.context)
    line = harness.context.draw().handles[0].move(*space.camera.project_point(space.fitted))
    assert (line.slope, line.intercept) == approx((SLOPE, INTERCEPT))
    commit_manual_line(harness.workspace, line)
    assert harness.is_met


@EVERY_CENTERING
def test_squared_norms_add_up_and_labels_reflect_centering(open_step, origins):
    y, fitted = np.array([Y, SLOPE * X + INTERCEPT]) - Y.mean() * (origins == 2)
    names = "|y − ȳ|² = |ŷ − ȳ|² + |e|²" if origins == 2 else "|y|² = |ŷ|² + |e|²"
    harness = open_step("projection", "shadow", origins=origins, missed=MIN_LOSS)
    assert_contains(harness.texts, names, "{} = {} + {}".format(*format_cells([y @ y, fitted @ fitted, MIN_LOSS], 6)))
    assert harness.is_met


def test_heat_maps_and_max_leverage_match_hat_matrix(open_step):
    harness = open_step("projection", "heat")
    texts = harness.texts
    for matrix in (HAT, np.eye(ROW_COUNT) - HAT):
        assert_contains_sequences(texts, [f"{entry:z.2f}".replace("-", "−") for entry in matrix.ravel()])
    assert_contains(texts, "trace P = rank X = 2", f"Leverage of point 3: {format_expected_number(HAT[2, 2], 3)}")
    assert not harness.is_met
    assert open_step("projection", "heat", {"columns": {"x": [0, 1, 2, 7], "y": Y[:4]}}).is_met


def test_overlay_shows_vector_and_its_projection(open_step):
    line, _residuals, v = open_step("projection", "vector").context.draw().overlay
    assert HAT @ v.y == approx(line.curve(X))


def test_projection_is_idempotent_and_annihilates_normal_vectors(open_step):
    harness = open_step("projection", "vector")
    on_press, projection = harness.context.step.controls[0].on_press, harness.context.draw().handles[1].position
    for _repetition in range(2):
        assert apply_settings(harness, on_press(harness.context)).context.draw().handles[0].position == approx(
            projection
        )
    assert not apply_settings(harness, harness.context.draw().handles[1].move(0.01, 0.01)).is_met
    assert apply_settings(harness, harness.context.draw().handles[0].move(0.01, 0.3)).is_met


@pytest.mark.parametrize("n", [4, ROW_COUNT])
def test_derivation_values_match_hat_matrix_and_residuals(open_step, n):
    hat = DESIGN[:n] @ np.linalg.pinv(DESIGN[:n])
    equations = open_step("projection", "find_p", {"columns": {"x": X[:n], "y": Y[:n]}}).context.equations
    row_count = 4 if n == 4 else 3
    assert equations[2].sides[-1].value == approx(hat[:row_count, :row_count])
    assert equations[-1].sides[-1].value == approx((Y[:n] - hat @ Y[:n])[:row_count])
