"""Figures and tasks of the constraints lesson, against independently computed values."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize

from lsqgui.fitting.textbook import mixture
from lsqgui.plot.marks.basic import Arrow, Segments
from tests.lessons.harness import DESIGN, INTERCEPT, MIN_LOSS, SLOPE, assert_contains, format_coefficients
from tests.lopsided import PLANE_TERMS, W, X, Y, fit_reference_line, fit_reference_regression, format_expected_number


def compute_price(a, b):
    return np.sum((Y - a * X - b) ** 2) - MIN_LOSS


def format_price_texts(a, b):
    return format_coefficients(
        a, b
    ), f"f = {format_expected_number(MIN_LOSS)} + {format_expected_number(compute_price(a, b))}, the price"


def test_price_of_fixed_slope_is_squared_distance_in_column_space(open_step):
    harness, b = open_step("constraints", "equality", slope=-0.45), np.mean(Y + 0.45 * X)
    assert_contains(harness.texts, "d = −0.45", *format_price_texts(-0.45, b))
    plot = harness.context.draw().figure.panels[1]
    arrows = np.array([np.subtract(mark.end, mark.start) for mark in plot.marks if isinstance(mark, Arrow)])
    assert arrows @ arrows.T == approx(DESIGN.T @ DESIGN)
    (segment,) = (mark for mark in plot.marks if isinstance(mark, Segments))
    assert segment.dx**2 + segment.dy**2 == approx(compute_price(-0.45, b))


def test_views_are_independent_of_the_constrained_slope(open_step):
    harnesses = [open_step("constraints", "equality", slope=slope) for slope in (SLOPE + 0.02, 0.2)]
    first, second = ([plot.view for plot in harness.context.draw().figure.panels] for harness in harnesses)
    assert (first, [harness.is_met for harness in harnesses]) == (second, [True, False])


@pytest.mark.parametrize("centre", [0, 1])
@pytest.mark.parametrize("limits", [(2, -9), (-1, 8), (2, 8)])
def test_lower_bounds_match_scipy(open_step, limits, centre):
    design = DESIGN - [centre * X.mean(), 0]
    expected = optimize.lsq_linear(design, Y, (limits, np.inf), method="bvls")
    harness = open_step("constraints", "inequality", least_slope=limits[0], least_height=limits[1], centre=centre)
    states = [
        f"{name} ≥ {format_expected_number(limit)} ({'active' if is_active else 'inactive'})"
        for name, limit, is_active in zip("ab", limits, expected.active_mask, strict=True)
    ]
    cost = f"f = {format_expected_number(MIN_LOSS)} + {format_expected_number(2 * expected.cost - MIN_LOSS)}, the price"
    assert_contains(harness.texts, *states, format_coefficients(*expected.x), cost)
    assert harness.is_met == expected.active_mask.all()


def test_inactive_bounds_have_zero_price(open_step):
    harness = open_step("constraints", "inequality", least_slope=0, least_height=-3)
    assert_contains(
        harness.texts, format_coefficients(SLOPE, INTERCEPT), f"f = {format_expected_number(MIN_LOSS)} + 0, the price"
    )


def test_optimal_mixture_is_on_the_simplex_boundary(open_step):
    sum_to_one = optimize.LinearConstraint(np.ones(3), 1, 1)
    expected = optimize.minimize(
        mixture.compute_loss, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=sum_to_one, tol=1e-12
    ).x
    assert (approx(expected, abs=1e-5), mixture.SUM_TO_ONE_SOLUTION[1] < 0) == (mixture.CONSTRAINED_SOLUTION, True)
    x, y = expected @ mixture.VERTICES
    assert [open_step("constraints", "mixture", mix_x=x, mix_y=y + dy).is_met for dy in (0.01, 0.1)] == [True, False]


def test_fractions_are_clamped_to_simplex_and_contour_has_their_loss(open_step):
    assert mixture.compute_fractions(0.3, -2) == approx([0.7, 0, 0.3])
    assert mixture.compute_fractions(0.5, 9) == approx([0, 1, 0])
    fractions = np.array([0.2, 0.3, 0.5])
    x, y = fractions @ mixture.VERTICES
    loss = np.sum((mixture.MEASURED_SPECTRUM - mixture.PURE_SPECTRA @ fractions) ** 2)
    harness = open_step("constraints", "mixture", mix_x=x, mix_y=y)
    assert_contains(harness.texts, "c₁ = 0.20", "c₂ = 0.30", "c₃ = 0.50", f"f = {format_expected_number(loss, 3)}")
    contour = np.linalg.solve(
        np.vstack([mixture.VERTICES.T, np.ones(3)]), np.vstack([mixture.compute_contour(loss).T, np.ones(73)])
    )
    assert [mixture.compute_loss(point) for point in contour.T] == approx([loss] * 73)


@pytest.mark.parametrize(
    ("model", "constraint", "unconstrained_sse", "constrained_sse"),
    [
        ({}, "b = 0", MIN_LOSS, fit_reference_regression({"a": X}, Y).sse),
        (
            {"weights": 3, "constraints": ["b >= 3"]},
            "b ≥ 3",
            fit_reference_line(weights=W).sse,
            fit_reference_regression({"a": X}, Y - 3, W).sse,
        ),
        ({"x": [0, 2], "constraints": ["c2 <= 0"]}, "c2 ≤ 0", fit_reference_regression(PLANE_TERMS, Y).sse, MIN_LOSS),
    ],
)
def test_price_of_document_constraints(open_step, model, constraint, unconstrained_sse, constrained_sse):
    harness = open_step("constraints", "price", model, price=constrained_sse - unconstrained_sse)
    losses = (
        f"Free: f = {format_expected_number(unconstrained_sse, 7)}",
        f"Constrained: f = {format_expected_number(constrained_sse, 7)}",
    )
    assert_contains(
        harness.texts,
        f"{constraint} (active)",
        *losses,
        f"Price = {format_expected_number(constrained_sse - unconstrained_sse, 6)}",
    )
    assert (harness.is_met, open_step("constraints", "price", model, price=constrained_sse).is_met) == (True, False)
