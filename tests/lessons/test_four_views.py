"""Figures and tasks of the four views lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lsqgui.editing.settings import commit_manual_line
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.plot.export import files as export
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Cross, Path
from tests.lessons.harness import INTERCEPT, MANUAL_LOSS, MIN_LOSS, SLOPE, assert_contains
from tests.lopsided import MANUAL_RESIDUALS, ROW_COUNT, X, Y, format_expected_number


def set_manual_line(harness, slope):
    commit_manual_line(harness.workspace, ManualLine(X.mean(), Y.mean(), X.mean() + 1, Y.mean() + slope))
    return harness


def test_plot_titles_give_loss_norm_and_relative_likelihood(open_step):
    ratio = (
        stats.norm.pdf(MANUAL_RESIDUALS, scale=1.5).prod() / stats.norm.pdf(Y - SLOPE * X - INTERCEPT, scale=1.5).prod()
    )
    assert_contains(
        open_step("four_views", "noise", sigma=1.5).texts,
        f"Bowl: f = {format_expected_number(MANUAL_LOSS)}",
        f"Column space: |y − Xc| = {format_expected_number(np.linalg.norm(MANUAL_RESIDUALS))}",
        f"Likelihood: {format_expected_number(round(100 * ratio, 1), 3)}% of the peak",
    )


@pytest.mark.parametrize("dragged", range(3))
def test_moving_one_handle_to_the_optimum_moves_all_handles(open_step, dragged):
    harness = open_step("four_views", "together")
    step_figure = harness.context.draw()
    crosses = [(m.x, m.y) for plot in step_figure.figure.panels for m in plot.marks if isinstance(m, Cross)]
    assert not harness.is_met
    line = step_figure.handles[dragged].move(*crosses[dragged])
    assert (line.slope, line.intercept) == approx((SLOPE, INTERCEPT))
    commit_manual_line(harness.workspace, line)
    assert np.array([handle.position for handle in harness.context.draw().handles]) == approx(np.array(crosses))
    assert harness.is_met


@pytest.mark.parametrize("panel", range(2))
def test_target_contour_has_twice_the_minimum_loss(open_step, panel):
    step_figure = open_step("four_views", "ring").context.draw()
    (contour,) = (
        mark for mark in step_figure.figure.panels[panel].marks if isinstance(mark, Path) and mark.color_role == "gold"
    )
    lines = map(step_figure.handles[panel].move, contour.x.tolist(), contour.y.tolist(), strict=True)
    assert np.array([np.sum((Y - line.slope * X - line.intercept) ** 2) for line in lines]) == approx(2 * MIN_LOSS)


def test_contour_task_requires_a_larger_slope(open_step):
    slope_offset = np.sqrt(MIN_LOSS / (ROW_COUNT * X.var()))
    assert [
        set_manual_line(open_step("four_views", "ring"), SLOPE + k * slope_offset).is_met for k in (1, -1, 0, 2)
    ] == [True] + [False] * 3


def test_noise_task_requires_small_sigma_and_optimal_line(open_step):
    cases = ((0.9, SLOPE), (2, SLOPE), (0.9, 0))
    assert [set_manual_line(open_step("four_views", "noise", sigma=s), a).is_met for s, a in cases] == [
        True,
        False,
        False,
    ]


def test_cached_likelihood_surface_matches_export_and_depends_on_sigma(open_step):
    def render_pixels(sigma, medium):
        context = build_step_context(
            open_step("four_views", "noise", sigma=sigma).workspace.analysis, "four_views", 3, medium
        )
        image = export.render_bitmap(Figure([context.draw().figure.panels[2]]), export.Page(400, 260))
        return np.array(image.constBits(), int)

    for sigma in (1.5, 0.7):
        assert np.abs(render_pixels(sigma, "window") - render_pixels(sigma, "image")).mean() < 0.2
    assert np.abs(render_pixels(1.5, "window") - render_pixels(0.7, "window")).mean() > 0.5
