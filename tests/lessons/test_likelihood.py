"""Figures, derivations and tasks of the likelihood lesson, against independently computed values."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from lsqgui.document.examples import EXAMPLES
from lsqgui.editing.settings import commit_manual_line
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.textbook import noise
from lsqgui.lessons.likelihood.densities import format_from_log
from lsqgui.plot.marks.basic import Segments
from tests.lessons.harness import (
    DESIGN,
    INTERCEPT,
    LONG_COLUMNS,
    MANUAL_LOSS,
    MIN_LOSS,
    SLOPE,
    assert_contains,
    format_cells,
)
from tests.lopsided import MANUAL_RESIDUALS, ROW_COUNT, X, Y, format_expected_number

DENSITIES = stats.norm.pdf(MANUAL_RESIDUALS, scale=1.7)


def make_outlier_document(height):
    columns = EXAMPLES["outlier"].generate()[0]
    columns["y"][-1] = height
    return {"columns": columns}


def test_bars_are_densities_and_likelihood_is_their_product(open_step):
    harness = open_step("likelihood", "bells", sigma=1.7)
    assert_contains(harness.texts, f"L = {format_expected_number(DENSITIES.prod(), 3)}")
    (bars,) = (mark for mark in harness.context.draw().overlay if isinstance(mark, Segments))
    assert (bars.y, bars.dx / bars.dx.max()) == (approx(Y), approx(DENSITIES / DENSITIES.max()))
    assert not harness.is_met
    commit_manual_line(harness.workspace, ManualLine(0, INTERCEPT, 1, SLOPE + INTERCEPT))
    assert harness.is_met
    assert harness.context.draw().figure.panels[1].marks[-1].text == "100%"


def test_format_from_log_handles_underflow():
    assert format_from_log(math.log(2.5) - 1000 * math.log(10)) == "2.500e−1000"


def test_cost_bars_equal_negative_log_densities(open_step):
    harness = open_step("likelihood", "logarithm", sigma=1.7)
    expected = (
        f"f = {format_expected_number(MANUAL_LOSS)}",
        f"ln L = {format_expected_number(np.log(DENSITIES).sum())}",
        f"√(f/n) = {format_expected_number(np.sqrt(MANUAL_LOSS / ROW_COUNT))}",
    )
    assert_contains(harness.texts, *expected)
    bars = harness.context.draw().figure.panels[1].marks[3]
    assert (bars.x, bars.y + bars.dy) == (approx(MANUAL_RESIDUALS), approx(-np.log(DENSITIES)))


@pytest.mark.parametrize(("factor", "is_met"), [(1.02, True), (0.8, False), (1.2, False)])
def test_logarithm_task_requires_maximum_likelihood_sigma(open_step, factor, is_met):
    assert (
        open_step("likelihood", "logarithm", sigma=factor * stats.norm.fit(MANUAL_RESIDUALS, floc=0)[1]).is_met
        == is_met
    )


def test_derivation_values_match_scipy(open_step):
    logs = np.log(DENSITIES)
    expected = [Y[0], DENSITIES[0], DENSITIES.prod(), logs.sum(), logs[0], logs.sum()]
    for equation, value in zip(open_step("likelihood", "derive", sigma=1.7).context.equations, expected, strict=True):
        assert [side.value for side in equation.sides] == approx([value, value], rel=1e-9, abs=0)


def test_derivation_handles_density_underflow(open_step):
    equations = open_step("likelihood", "derive", {"columns": LONG_COLUMNS}, sigma=0.01).context.equations
    assert equations[2].sides[0].cells != [["0"]]
    assert equations[3].sides[1].value == approx(equations[5].sides[1].value)


def test_density_and_likelihood_slices_share_scale_and_value(open_step):
    step_figure = open_step("likelihood", "readings", theta=1.3, observed=-0.7).context.draw()
    _level_plot, density_plot, likelihood_plot = step_figure.figure.panels
    assert density_plot.view.top == likelihood_plot.view.top
    assert [handle.position[1] for handle in step_figure.handles[1:]] == approx([stats.norm.pdf(0.7, scale=1.3)] * 2)
    assert likelihood_plot.marks[0].y == approx(stats.norm.pdf(0.7, scale=likelihood_plot.marks[0].x))
    assert [open_step("likelihood", "readings", theta=v, observed=1.5).is_met for v in (1, 1.45)] == [False, True]


def test_laplace_line_minimizes_absolute_residuals(open_step):
    a_eq = np.hstack([DESIGN, np.eye(ROW_COUNT), -np.eye(ROW_COUNT)])
    solution = optimize.linprog(
        [0, 0, *[1] * 2 * ROW_COUNT], A_eq=a_eq, b_eq=Y, bounds=[(None, None)] * 2 + [(0, None)] * 2 * ROW_COUNT
    ).x
    expected = (
        f"Least Σe² (blue): a = {format_expected_number(SLOPE)}",
        f"Least Σ|e| (green): a = {format_expected_number(solution[0])}",
    )
    assert_contains(open_step("likelihood", "laplace").texts, *expected)
    assert noise.compute_laplace_density(X) == approx(stats.laplace.pdf(X, scale=0.5**0.5))
    assert [open_step("likelihood", "laplace", make_outlier_document(y)).is_met for y in (0.8, 7, 12)] == [
        False,
        False,
        True,
    ]


def test_sample_confidence_interval_matches_scipy(open_step):
    sample, intervals, *_histograms = (
        open_step("likelihood", "repeat", drawn=3, true_right=9).context.draw().figure.panels
    )
    expected = stats.linregress(sample.marks[2].x, sample.marks[2].y)
    margin, newest = stats.t.ppf(0.975, 23) * expected.stderr, intervals.marks[1]
    assert (newest.x[0], newest.dx[0]) == approx((expected.slope - margin, 2 * margin))


def test_interval_coverage_is_about_95_percent(open_step):
    fits = [stats.linregress(noise.SAMPLE_X, y) for y in noise.simulate_noise(0, 0)[:400]]
    covered_count = sum(abs(fit.slope) <= stats.t.ppf(0.975, 23) * fit.stderr for fit in fits)
    assert covered_count == approx(380, abs=12)
    harness = open_step("likelihood", "repeat", drawn=400)
    assert f"{covered_count} of 400" in harness.context.draw().figure.value_lines[0]
    assert not harness.is_met


@pytest.mark.parametrize("kind", [1, 2])
def test_least_squares_has_larger_sd_when_sampling_task_is_met(open_step, kind):
    squares, absolute = (slopes[:201].std() for slopes in noise.simulate_slopes(kind, 0))
    assert absolute < squares
    assert open_step("likelihood", "repeat", drawn=201, noise=kind).is_met


def test_central_limit_task_requires_many_terms(open_step):
    assert [open_step("likelihood", "many_errors", terms=k).is_met for k in (5, 30)] == [False, True]


def test_qq_plot_matches_displayed_formula(open_step):
    harness, residual_sd = open_step("likelihood", "check"), math.sqrt(MIN_LOSS / (ROW_COUNT - 2))
    line, dots = harness.context.draw().figure.panels[0].marks[:2]
    assert dots.points.x == approx(stats.norm.ppf((np.arange(1, ROW_COUNT + 1) - 0.5) / ROW_COUNT))
    assert dots.points.y == approx(np.sort(Y - SLOPE * X - INTERCEPT))
    assert line.curve(np.array([0.0, 1.0])) == approx([0, residual_sd])
    assert_contains(harness.texts, f"s = √(f/(n − 2)) = {format_cells(residual_sd, 4)[0]}")


@pytest.mark.parametrize(("height", "is_met"), [(0.8, False), (3, False), (6.2, True), (6.8, True), (7.4, True)])
def test_qq_task_requires_moving_the_outlier_to_the_line(open_step, height, is_met):
    assert open_step("likelihood", "check", make_outlier_document(height)).is_met == is_met


def test_exercise_answers_match_expected_values(open_step):
    def get_answer(key):
        context = open_step("likelihood", key).context
        return context.step.exercise.answer(context)

    residuals = Y - SLOPE * X - INTERCEPT
    assert get_answer("logarithm").endswith(
        f"{format_expected_number(residuals.std())};  s = {format_expected_number(residuals.std(ddof=2))}"
    )
    assert get_answer("derive").endswith(format_expected_number(stats.norm.logpdf(residuals).sum()))
    assert get_answer("readings").endswith(format_expected_number(2 * math.exp(-3 / 8)))
    assert get_answer("check").endswith(format_expected_number(residuals.std(ddof=2) * stats.norm.ppf(6.5 / 7)))
