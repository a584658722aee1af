"""Profile intervals of parameters and derived quantities, against closed forms and scipy."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import lsqgui
from lsqgui import progress
from lsqgui.expressions.parsing import parse
from lsqgui.fitting.inference import derived
from lsqgui.fitting.inference.confidence_region import ConfidenceRegion
from tests.helpers import analyze_series

LINE_X, LINE_Y = np.arange(1.0, 7), np.array([1.0, 3, 2, 5, 3, 5])
DECAY_X, DECAY_Y = np.arange(7.0), np.array([10.1, 8.2, 7.6, 6.1, 5.7, 4.6, 4.4])


def get_interval(x, y, expression, model=None, **options):
    output = lsqgui.fit(x, y, model, derive=f"g = {expression}", **options).to_dict()
    low, high = output["derived"]["g"]["interval"]
    return [-math.inf if low is None else low, math.inf if high is None else high]


def compute_line_ellipse(x, y):
    """Return the slope and intercept, and their covariance scaled by Student's t²."""
    coefficients, covariance = np.polyfit(x, y, 1, cov=True)
    return coefficients, covariance * stats.t.ppf(0.975, len(x) - 2) ** 2


def solve_profile(compute_sse, output, estimate, brackets):
    """Return where `compute_sse` reaches the 95% threshold between `estimate` and each of `brackets`."""
    dof = output["degrees_of_freedom"]
    threshold = output["sse"] * (1 + stats.f.ppf(0.95, 1, dof) / dof)
    return [optimize.brentq(lambda value: compute_sse(value) - threshold, estimate, end) for end in brackets]


def test_half_life_interval_is_the_transformed_parameter_interval(fit):
    output = fit(np.column_stack([DECAY_X, DECAY_Y]).tolist(), "--model", "exponential-offset")

    def compute_sse(tau):
        return np.linalg.lstsq(np.column_stack([np.exp(-DECAY_X / tau), np.ones(7)]), DECAY_Y)[1][0]

    low, high = solve_profile(compute_sse, output["y_on_x"], 5, (0.5, 500))
    assert output["derived"]["half_life"]["interval"] == approx([low * math.log(2), high * math.log(2)], rel=1e-3)
    assert output["derived"]["rate"]["interval"] == approx([1 / high, 1 / low], rel=1e-3)


@pytest.mark.parametrize("model", [None, "a*x + b"])
def test_pole_gives_a_one_sided_interval(model):
    (slope, _intercept), covariance = compute_line_ellipse(LINE_X, LINE_Y)
    low, high = slope + np.array([-1, 1]) * covariance[0, 0] ** 0.5
    assert low < 0
    for expression, expected in {
        "1/a": [1 / high, math.inf],
        "-1/a": [-math.inf, -1 / high],
        "1/a^2": [high**-2, math.inf],
        "ln(a)": [-math.inf, math.log(high)],
        "sqrt(a)": [0, high**0.5],
        "a^2": [0, high**2],
        "(exp(a) - 1)/a": [math.expm1(low) / low, math.expm1(high) / high],
        "tan(2a)": [math.tan(2 * low), math.inf],
    }.items():
        assert get_interval(LINE_X, LINE_Y, expression, model) == approx(expected, rel=1e-6, abs=1e-4), expression


@pytest.mark.parametrize("origin", [0, 1.7e9])
@pytest.mark.parametrize("extra_slope", [0, 0.2, 3])
def test_ratio_interval_is_fiellers(origin, extra_slope):
    y = LINE_Y + extra_slope * LINE_X + 5
    (a, b), ((var_a, cov), (_cov, var_b)) = compute_line_ellipse(LINE_X, y)
    roots = np.sort(np.roots([a * a - var_a, 2 * (a * b - cov), b * b - var_b]))
    expected = list(roots) if a * a > var_a else [-math.inf, roots[0]]
    assert get_interval(LINE_X + origin, y, f"-b/a - {origin}") == approx(expected, rel=1e-4)


@pytest.mark.parametrize("expression", ["a*b", "a*sin(3*b)", "exp(a*b)", "a^2 + b^2", "abs(a - b)"])
def test_interval_is_the_range_over_the_ellipse(expression):
    center, covariance = compute_line_ellipse(LINE_X, LINE_Y)
    radius, angle = np.meshgrid(np.linspace(0, 1, 400), np.linspace(0, 2 * np.pi, 2000))
    disc = np.array([radius * np.cos(angle), radius * np.sin(angle)]).reshape(2, -1)
    a, b = center[:, None] + np.linalg.cholesky(covariance) @ disc
    samples = eval(expression.replace("^", "**"), {"a": a, "b": b, "sin": np.sin, "exp": np.exp})
    assert get_interval(LINE_X, LINE_Y, expression) == approx([samples.min(), samples.max()], rel=1e-3, abs=1e-3)


def test_logarithm_of_a_ratio_is_unbounded_on_both_sides():
    assert get_interval(LINE_X, LINE_Y, "ln(b/a)") == [-math.inf, math.inf]


def test_york_line_has_a_profile_interval():
    options = {"sigma_x": 0.1 + LINE_X / 50, "sigma_y": 1.0}
    output = lsqgui.fit(LINE_X, LINE_Y, derive=["g = 1/a", "q = a"], **options).to_dict()["derived"]
    low, high = output["q"]["interval"]
    assert list(output["g"]["interval"]) == approx([1 / high, 1 / low])


def test_function_of_several_nonlinear_parameters():
    x, y = np.arange(1.0, 9), np.array([1.1, 1.7, 3.0, 3.3, 4.4, 4.5, 5.6, 5.7])
    output = lsqgui.fit(x, y, "michaelis-menten").to_dict()

    def compute_sse(slope):
        return 2 * optimize.least_squares(lambda q: slope * x / (1 + q * x) - y, [0.05], xtol=1e-14).cost

    quantity = output["derived"]["initial_slope"]
    expected = solve_profile(compute_sse, output["y_on_x"], quantity["value"], (0.5, 3))
    assert list(quantity["interval"]) == approx(expected, rel=1e-4)


def test_joint_fit_has_profile_intervals():
    other_y = np.array([6.2, 5.6, 4.4, 4.3, 3.4, 3.3, 2.7])
    x, y, group = np.tile(DECAY_X, 2), np.append(DECAY_Y, other_y), np.repeat(["p", "q"], 7)
    first = lsqgui.fit(x, y, "exponential-offset", group=group, share="tau").to_dict()["series"][0]

    def compute_sse(tau):
        design = np.column_stack([np.exp(-DECAY_X / tau), np.ones(7)])
        return np.linalg.lstsq(design, np.column_stack([DECAY_Y, other_y]))[1].sum()

    expected = np.array(solve_profile(compute_sse, first["y_on_x"], 5, (0.5, 500)))
    assert list(first["y_on_x"]["coefficients"]["tau"]["interval"]) == approx(expected, rel=1e-3)
    assert list(first["derived"]["half_life"]["interval"]) == approx(expected * math.log(2), rel=1e-3)


@pytest.mark.parametrize("first_x", [0, 1])
def test_parameter_interval_ends_at_a_pole(first_x):
    y = np.array([10, 1.4, -0.6, 0.9, -0.8, 0.3, 0.1])
    output = lsqgui.fit(DECAY_X + first_x, y, "exponential").to_dict()

    def compute_sse(tau):
        return np.linalg.lstsq(np.exp(-DECAY_X / tau)[:, None], y)[1][0]

    (high,) = solve_profile(compute_sse, output["y_on_x"], 0.5, [50])
    assert list(output["y_on_x"]["coefficients"]["tau"]["interval"]) == [0, approx(high, rel=1e-3)]
    assert list(output["derived"]["rate"]["interval"]) == [approx(1 / high, rel=1e-3), None]


def test_unbounded_parameter_keeps_its_finite_end():
    y = np.array([10.1, 8.6, 8.1, 6.8, 6.3, 4.9, 4.4])
    output = lsqgui.fit(DECAY_X, y, "exponential-offset").to_dict()
    low, high = output["y_on_x"]["coefficients"]["tau"]["interval"]
    assert (low > 0, high) == (True, None)
    assert list(output["derived"]["half_life"]["interval"]) == [approx(low * math.log(2)), None]
    assert list(output["derived"]["rate"]["interval"]) == [0, approx(1 / low)]


def test_parameter_interval_crosses_a_removable_singularity():
    x, y = np.arange(1.0, 8), np.array([1.3, 1.6, 3.2, 3.4, 4.9, 4.8, 6.3])
    output = lsqgui.fit(x, y, "v*(1 - exp(-k*x))/k", derive="g = 2^k").to_dict()

    def compute_sse(k):
        return np.linalg.lstsq((np.expm1(-k * x) / k)[:, None], y)[1][0]

    expected = np.array(solve_profile(compute_sse, output["y_on_x"], 0.05, (-1, 1)))
    assert expected[0] < 0
    assert list(output["derived"]["g"]["interval"]) == approx(2**expected, rel=1e-4)


def test_interval_is_computed_only_when_read(monkeypatch):
    result, calls = analyze_series(list(zip(LINE_X, LINE_Y, strict=True))).primary_result, []
    monkeypatch.setattr(ConfidenceRegion, "compute_interval", lambda *arguments: calls.append(arguments) or (0, 9))
    estimate = derived.estimate_quantity(result, parse("1/a"))
    assert (estimate.standard_error > 0, calls) == (True, [])
    assert (estimate.interval_method, estimate.is_asymmetric, len(calls)) == ("profile", True, 1)
    assert derived.estimate_quantity(result, parse("2a - b")).interval_method is None


def test_parameter_interval_does_not_jump_over_poles_at_the_data():
    x, y = np.arange(1.0, 9), np.array([0.51, 0.35, 0.87, 1.57, 1.44, 1.92, 2.13, 2.38])
    output = lsqgui.fit(x, y, "V*x/(K + x)").to_dict()["y_on_x"]

    def compute_sse(k):
        return np.linalg.lstsq((x / (k + x))[:, None], y)[1][0]

    (low,) = solve_profile(compute_sse, output, output["coefficients"]["K"]["value"], [0.1])
    assert list(output["coefficients"]["K"]["interval"]) == [approx(low, rel=1e-3), None]


@pytest.mark.parametrize("model", [None, "a*x + b"])
@pytest.mark.parametrize(
    ("expression", "side", "expected"),
    [
        ("a^2", 0, 0),
        ("-a^2", 1, 0),
        ("a*a", 0, 0),
        ("abs(a)", 0, 0),
        ("sqrt(a)", 0, 0),
        ("a^0.1", 0, 0),
        ("(a - 0.3)^2", 0, 0),
        ("sqrt(a) + 2", 0, 2),
        ("a^2 + 1e-25", 0, 1e-25),
        ("a^2 - 0.6a + 0.09", 0, 0),
        ("1 - sin(3a)", 0, 0),
        ("(a - b)^2", 0, 0),
        ("abs(a - b)", 0, 0),
        ("sqrt(a*b)", 0, 0),
        ("(a*b)^2", 0, 0),
        ("(a - 0.6)^2 + (b - 1)^2", 0, 0),
    ],
)
def test_limit_at_a_zero_of_a_subexpression_is_exact(model, expression, side, expected):
    limit = get_interval(LINE_X, LINE_Y, expression, model)[side]
    assert (limit, math.copysign(1, limit)) == (expected, 1)


def test_small_limit_is_not_rounded_to_zero():
    (slope, _intercept), covariance = compute_line_ellipse(LINE_X, LINE_Y)
    expected = math.exp(-40 * (slope + covariance[0, 0] ** 0.5))
    assert get_interval(LINE_X, LINE_Y, "exp(-40a)")[0] == approx(expected, rel=1e-6, abs=0)
    assert get_interval(LINE_X, LINE_Y, "exp(-40a - b)")[0] > 0


@pytest.mark.parametrize(("model", "expression"), [("V*x/(K + x)", "ln(K)"), ("a*x + b", "a*b")])
def test_profile_search_can_be_cancelled(model, expression):
    result = analyze_series(list(zip(LINE_X, LINE_Y, strict=True)), formula=model).primary_result
    estimate, fractions = derived.estimate_quantity(result, parse(expression)), []

    def cancel_on_second_report(fraction):
        fractions.append(fraction)
        if len(fractions) == 2:
            raise progress.Cancelled

    with progress.use_callback(cancel_on_second_report), pytest.raises(progress.Cancelled):
        _interval = estimate.interval
    assert 0 <= fractions[0] < fractions[1] < 1
    assert list(estimate.interval) == approx(get_interval(LINE_X, LINE_Y, expression, model))
