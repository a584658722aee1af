"""Figures, derivations and tasks of the Bayes lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from lsqgui.fitting.textbook import bayes
from lsqgui.plot.marks.discs import Discs
from tests.lessons.harness import DESIGN, assert_contains, assert_contains_sequences, format_coefficients
from tests.lopsided import ONES, X, Y, fit_reference_regression, format_expected_number, format_expected_with_error


def test_posterior_is_a_fraction_of_the_shaded_area(open_step):
    harness = open_step("posterior", "areas", chance=0.2, if_so=0.9, if_not=0.35)
    assert_contains(
        harness.texts, "0.18", "0.28", f"P(A | B) = 0.18 / (0.18 + 0.28) = {format_expected_number(18 / 46, 3)}"
    )
    assert [handle.position for handle in harness.context.draw().handles] == [(0.2, 0), (0.1, 0.9), (0.6, 0.35)]
    assert open_step("posterior", "areas", chance=0.05).is_met
    assert not open_step("posterior", "areas", if_so=0.05).is_met


def test_theorem_equations_have_expected_values(open_step):
    equations = open_step("posterior", "theorem", chance=0.2, if_so=0.9, if_not=0.35).context.equations
    assert [equation.sides[1].value for equation in equations] == approx([18 / 46, 0.9, 0.18, 0.46, 18 / 46])


def test_urn_table_has_expected_probabilities(open_step):
    assert_contains_sequences(
        open_step("posterior", "urn", white=5, black=3).texts,
        ["Prior", "5/8", "3/8", "1"],
        ["Likelihood", "4/7", "5/7", "9/7"],
        ["Product", format_expected_number(20 / 56), format_expected_number(15 / 56), "0.625"],
        ["Posterior", format_expected_number(4 / 7, 6), format_expected_number(3 / 7, 6), "1"],
    )


def test_urn_plot_has_expected_ball_counts(open_step):
    urn_plot = open_step("posterior", "urn", white=5, black=3).context.draw().figure.panels[0]
    assert {mark.colour: len(mark.x) for mark in urn_plot.marks if isinstance(mark, Discs)} == {"white": 5, "black": 3}


def test_urn_draws_are_without_replacement_and_prefix_stable():
    first, second = bayes.simulate_urn_draws(5, 3, 10_000)
    assert (first.mean(), second.mean(), first[second].mean()) == approx((5 / 8, 5 / 8, 4 / 7), abs=0.02)
    assert np.array_equal(bayes.simulate_urn_draws(5, 3, 7), [first[:7], second[:7]])
    assert not np.all(bayes.simulate_urn_draws(1, 3, 500), axis=0).any()


@pytest.mark.parametrize(
    ("key", "settings", "is_met"),
    [
        ("urn", {"urn_answer": 0.6, "trials": 100}, True),
        ("urn", {"urn_answer": 0.667, "trials": 100}, False),
        ("urn", {"urn_answer": 0.6}, False),
        ("coin", {"heads": 1, "tails": 1, "guessed": 0.52}, True),
        ("coin", {"heads": 1, "tails": 1}, False),
        ("coin_prior", {"heads": 45, "tails": 17}, True),
        ("prior", {"prior_a": 3, "tau": 1}, True),
        ("prior", {"prior_a": 3, "tau": 3}, False),
        ("ridge", {"ridge_tau": 100}, True),
        ("ridge", {"ridge_tau": 0.5}, False),
    ],
)
def test_task_status_depends_on_settings(open_step, key, settings, is_met):
    assert open_step("posterior", key, **settings).is_met == is_met


def test_coin_likelihood_and_posterior_match_beta_distribution(open_step):
    harness = open_step("posterior", "coin", heads=3, tails=2, guessed=0.8)
    assert harness.context.draw().figure.value_lines[0].startswith("L(0.8) = 0.8³ × 0.2² = 0.02048")
    harness = open_step("posterior", "coin_prior", heads=3, tails=1, alpha=2, beta=5)
    assert_contains(harness.texts, "Peaks: prior 0.2, likelihood 0.75, posterior 0.444")
    curve = harness.context.draw().figure.panels[1].marks[-1]
    assert curve.y == approx(stats.beta.pdf(curve.x, 5, 6))


def test_coin_tosses_continue_from_offset():
    assert bayes.simulate_coin_tosses(0.7, 0, 5000).mean() == approx(0.7, abs=0.02)
    assert np.array_equal(bayes.simulate_coin_tosses(0.7, 10, 20), bayes.simulate_coin_tosses(0.7, 0, 30)[10:])


def test_prior_ellipse_contains_95_percent_and_passes_through_handle(open_step):
    step_figure = open_step("posterior", "prior", tau=0.6, prior_a=0.4, prior_b=-1.5).context.draw()
    ellipse, radius = step_figure.figure.panels[0].marks[0], 0.6 * stats.chi(2).ppf(0.95)
    assert np.hypot(ellipse.x - 0.4, ellipse.y + 1.5) == approx(radius)
    assert step_figure.handles[1].position == approx((0.4, radius - 1.5))


@pytest.mark.parametrize("centre", [0, 1])
def test_posterior_equals_weighted_fit_with_prior_pseudo_observations(open_step, centre):
    terms = {"a": [*X, 1, 0], "b": [*ONES, 0, 1]}
    expected = fit_reference_regression(
        terms, np.append(Y, [0.4, -1.5]), np.append(ONES / 1.7**2, [1 / 0.6**2] * 2), absolute_sigma=True
    )
    assert_contains(
        open_step("posterior", "line", tau=0.6, sigma=1.7, prior_a=0.4, prior_b=-1.5, centre=centre).texts,
        *(
            f"{name} = {format_expected_with_error(expected.values[k], expected.errors[k])}"
            for k, name in enumerate("ab")
        ),
    )


def test_line_task_is_met_by_one_point(open_step):
    assert open_step("posterior", "line", {"left_out": range(1, 7)}).is_met


def test_posterior_mode_is_ridge_estimate_on_ridge_path(open_step):
    mode = np.linalg.solve(DESIGN.T @ DESIGN + 16 * np.eye(2), DESIGN.T @ Y)
    harness = open_step("posterior", "ridge", ridge_tau=0.5, sigma=2)
    assert_contains(harness.texts, "λ = σ²/τ² = 16", format_coefficients(*mode))
    path = harness.context.draw().figure.panels[0].marks[2]
    assert np.hypot(path.x - mode[0], path.y - mode[1]).min() < 0.02


def test_exercise_answers_match_expected_values(open_step):
    def get_answer(key):
        context = open_step("posterior", key).context
        return context.step.exercise.answer(context)

    assert get_answer("areas").endswith(format_expected_number(0.008 / 0.206, 3))
    assert get_answer("urn") == "0.6;  0.4"
    assert get_answer("coin_prior").endswith("= 0.6")
    assert get_answer("line") == format_coefficients(*np.linalg.solve(DESIGN.T @ DESIGN + np.eye(2), DESIGN.T @ Y))
