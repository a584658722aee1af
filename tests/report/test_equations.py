"""Formatting of equations and numbers, for data with known results."""

import math
import re
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from tests.lopsided import X, Y, fit_reference_line, format_expected_with_error

ORTHOGONAL_NOISE = np.array([1, -2, 0, 2, -1])  # orthogonal to any quadratic at five equally spaced x


def build_rows(function, xs=(1, 2, 4, 5, 8)):
    return [(x, function(x)) for x in xs]


def find_line_suffixes(lines, prefix):
    """Return the remainder of each of `lines` that starts with `prefix`."""
    return [text.removeprefix(prefix) for text in lines if text.startswith(prefix)]


@pytest.mark.parametrize(
    ("rows", "options", "equation"),
    [
        (build_rows(lambda x: 3 - x), "", "y = -x + 3"),
        (build_rows(lambda x: -0.5 * x - 1), "", "y = -0.5x - 1"),
        (build_rows(lambda x: x + 0.25), "", "y = x + 0.25"),
        (build_rows(lambda x: 0.1 * x**3 - 0.3), "--degree 3", "y = 0.1x³ - 0.3"),
        (build_rows(lambda x: 0.0002 * x), "", "y = 0.0002x"),
        (build_rows(lambda x: 0.00002 * x), "", "y = 2e-5·x"),
        (build_rows(lambda x: 2e6 * x), "", "y = 2000000x"),
        (build_rows(lambda x: 2e7 * x), "", "y = 2e7·x"),
        (build_rows(lambda x: 1e15 + 2 * x), "", "y = 2x + 1e15"),
        (build_rows(lambda x: 2 * (x - 1.7e12) + 5, 1.7e12 + np.arange(-2, 3)), "", "y = 2(x - 1.7e12) + 5"),
        (
            build_rows(lambda x: 0.1 * (x + 2022) ** 2 + 0.7, range(-2024, -2019)),
            "--degree 2",
            "y = 0.1(x + 2022)² + 0.7",
        ),
        (build_rows(lambda x: 3 / x + 1), "--transform-x inverse", "y = 3/x + 1"),
        (build_rows(lambda x: 3 / x**2), "--transform-x inverse --degree 2", "y = 3(1/x)²"),
        (build_rows(lambda x: 3 * x**4), "--transform-x square --degree 2", "y = 3(x²)²"),
        (build_rows(lambda x: 3 * math.log(2 * x)), "--transform-x ln --scale-x 2", "y = 3·ln(2x)"),
        (build_rows(lambda x: 3 * (x + 0.5)), "--offset-x 0.5", "y = 3(x + 0.5)"),
        (build_rows(lambda x: 3 * (x - 0.5)), "--offset-x -0.5", "y = 3(x - 0.5)"),
        (build_rows(lambda x: 6 * x), "--scale-x -2", "y = -3(-2x)"),
        (build_rows(lambda x: 9 * x), "--transform-x sqrt --transform-y sqrt", "√y = 3·√x"),
    ],
)
def test_exact_fit_has_simplified_equation(run_report_lines, rows, options, equation):
    assert find_line_suffixes(run_report_lines(rows, *options.split()), "y~x: ") == [equation]


def test_predictors_are_numbered_from_one(run_report_lines, fit):
    rows = [(x, 4 + 2 * x - 3 * w, w) for x, w in ((1, 5), (2, 1), (4, 4), (7, 2))]
    assert "y~x: y = 4 + 2x₁ - 3x₂" in run_report_lines(rows, "--x", "x", "--x", "w")
    assert fit(rows, "--x", "x", "--x", "w")["y_on_x"]["equation"] == "y = 4 + 2x1 - 3x2"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (build_rows(lambda x: 0.1 * x), "that is y = 0.1x"),
        (build_rows(lambda x: 7 - 4 * x), "that is y = -4x + 7"),
        ([(1, 1), (3, 1), (1, 2), (3, 2)], "a vertical line"),
    ],
)
def test_x_on_y_is_solved_for_y_unless_vertical(run_report_lines, rows, expected):
    assert expected in run_report_lines(rows)


def round_to_tolerance(value, max_multiplier, tolerance):
    """Round `value` to the fewest digits (at least 4) for which value·max_multiplier is within `tolerance`."""
    texts = (Decimal(f"{value:.{digits - 1}e}") for digits in range(4, 17))
    return next(float(text) for text in texts if 10.0 ** text.as_tuple().exponent / 2 * max_multiplier <= tolerance)


def parse_numbers(equation):
    return [float(text) for text in re.findall(r"-?\d[\d.]*(?:e-?\d+)?", equation.replace("- ", "-"))]


def compute_term_tolerance(x, y, degree=1):
    """Return the smaller of SD(y)/1000 and SD(residuals)/50, divided by the number of terms."""
    return min(y.std() / 1000, (y - np.polyval(np.polyfit(x, y, degree), x)).std() / 50) / (degree + 1)


@pytest.mark.parametrize("row_count", [4, 12])
def test_coefficients_have_minimum_digits_for_tolerance(run_report_lines, row_count):
    rng = np.random.default_rng(row_count)
    for _case in range(25):
        x = rng.normal(rng.choice([0, -3, 40]), 1, row_count) * 10 ** rng.uniform(-1, 1)
        noise = x.std() * rng.normal(rng.choice([0, 20]), 10 ** rng.uniform(-4, 0), row_count)
        y = rng.uniform(-9, 9) * (x + noise)
        lines, range_in_sd = run_report_lines(list(zip(x, y, strict=True))), min(2.5, math.sqrt(row_count))
        (a, b), tolerance = np.polyfit(x, y, 1), compute_term_tolerance(x, y)
        expected = [
            round_to_tolerance(a, abs(x.mean()) + range_in_sd * x.std(), tolerance),
            round_to_tolerance(b, 1, tolerance),
        ]
        assert parse_numbers(*find_line_suffixes(lines, "y~x: ")) == expected
        a, b = np.polyfit(y, x, 1)
        tolerance = compute_term_tolerance(y, x) / abs(a)
        expected = [
            round_to_tolerance(1 / a, abs(x.mean()) + 2.5 * x.std(), tolerance),
            round_to_tolerance(-b / a, 1, tolerance),
        ]
        assert parse_numbers(*find_line_suffixes(lines, "that is ")) == expected


def test_centred_polynomial_lists_centred_coefficients_and_errors(run_report_lines):
    lines = run_report_lines(list(zip(X + 2000, Y, strict=True)), "--degree", 2)
    values, covariance = np.polyfit(X - 4, Y, 2, cov=True)
    max_distance, tolerance = abs(X.mean() - 4) + 2.5 * X.std(), compute_term_tolerance(X, Y, 2)
    c2, c1, c0 = (round_to_tolerance(value, max_distance ** (2 - k), tolerance) for k, value in enumerate(values))
    assert f"y~x: y = {c2}(x - 2004)² + {c1}(x - 2004) + {c0}" in lines
    assert "These are the coefficients of the centred equation. Constraints and Derive use the uncentred ones." in lines
    for k, value, variance in zip((2, 1, 0), values, np.diag(covariance), strict=True):
        assert f"c{k} {format_expected_with_error(value, variance**0.5)}" in lines


def test_date_polynomial_is_centred_in_displayed_time_unit(run_report_lines):
    rows = [(date(2021, 1, 1) + timedelta(1461 * k), ((4 * k - 8) / 3) ** 4 + 1 / 3) for k in range(5)]
    lines = run_report_lines([*rows, (date(1901, 1, 1), "")], "--degree", 4)
    assert "x: years since 1901-01-01" in lines
    assert parse_numbers(*find_line_suffixes(lines, "y~x: ")) == approx([1 / 81, -128, 1 / 3], rel=1e-3)


def test_constrained_polynomial_is_not_centred(run_report_lines):
    rows = build_rows(lambda x: ((x - 200) / 3) ** 2, range(198, 203))
    assert "(x - 200)²" in find_line_suffixes(run_report_lines(rows, "--degree", 2), "y~x: ")[0]
    assert "(" not in find_line_suffixes(run_report_lines(rows, "--degree", 2, "--constraint", "c2 >= 0"), "y~x: ")[0]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (build_rows(lambda x: 3 * math.exp(-x / 2)), "ln", "y = 3·e^(-0.5x)"),
        (build_rows(lambda x: math.exp(x / 4) / 8), "log10", "y = 0.125·e^(0.25x)"),
        (build_rows(lambda x: 3 * math.exp(2 / x)), "ln --transform-x inverse", "y = 3·e^(2/x)"),
        (
            build_rows(lambda x: 3 * (x + 1) ** 2 - 5),
            "ln --offset-y 5 --transform-x ln --offset-x 1",
            "y + 5 = 3(x + 1)²",
        ),
        (build_rows(lambda x: 3 * math.exp((x - 2022) / 2), range(2020, 2025)), "ln", "y = 3·e^(0.5(x - 2022))"),
        (build_rows(lambda x: 3 * math.exp((x - 2022) / 2), range(2020, 2025)), "log10", "y = 3·e^(0.5(x - 2022))"),
        (build_rows(lambda x: 1 / (x / 3 + 1 / 7)), "inverse", "y = 1/(0.333333x + 0.14286)"),
        (build_rows(lambda x: math.exp(x * x / 4)), "ln --degree 2", "y = e^(0.25x²)"),
        (build_rows(lambda x: (2 * x + 1) ** 2 - 3), "sqrt --offset-y 3", "y = (2x + 1)² - 3"),
    ],
)
def test_linearized_fit_is_back_transformed(run_report_lines, rows, options, expected):
    assert find_line_suffixes(run_report_lines(rows, "--transform-y", *options.split()), "that is ")[0] == expected


def test_amplitude_error_is_evaluated_at_centre_for_large_x(run_report_lines):
    log_y = 1 + np.arange(-2, 3) / 2 + ORTHOGONAL_NOISE / 10
    lines = run_report_lines(list(zip(range(2020, 2025), np.exp(log_y), strict=True)), "--transform-y", "ln")
    assert f"A {format_expected_with_error(math.e, math.e * math.sqrt(0.1 / 3 / 5))}" in lines


@pytest.mark.parametrize(
    ("mean", "error", "expected"),
    [
        (12345.678, 12, "12346 ± 12"),
        (13.46, 12, "13 ± 12"),
        (12345.678, 120, "12350 ± 120"),
        (1.2345678, 0.0996, "1.23 ± 0.10"),
        (0.00012345, 0.000012, "0.000123 ± 0.000012"),
        (0.000012345, 0.0000012, "(1.23 ± 0.12)e-5"),
        (1234567, 12000, "1235000 ± 12000"),
        (12345678, 12000, "(1.2346 ± 0.0012)e7"),
        (12345678, 1200, "12345700 ± 1200"),
        (-1234, 3.4e8, "(0.0 ± 3.4)e8"),
        (1.5, 1.2e-13, "1.50000000000000 ± 0.00000000000012"),
        (1.2345678901234567, 1e-15, "1.2345678901235 ± 0"),
    ],
)
def test_value_is_rounded_to_second_digit_of_error(run_report_lines, mean, error, expected):
    assert f"c0 {expected}" in run_report_lines([(1, mean)], "--degree", 0, "--sigma-y", error)


@pytest.mark.parametrize(
    ("sse", "expected"),
    [
        (0.00012346, "0.0001235"),
        (0.000012346, "1.235e-5"),
        (1234.56, "1235"),
        (12345.6, "12346"),
        (1234567.8, "1234568"),
        (12345678, "1.235e7"),
        (1e6, "1000000"),
        (1e7, "1e7"),
    ],
)
def test_statistic_has_four_digits_without_padding_zeros(run_report_lines, sse, expected):
    assert f"Sum of squares {expected}" in run_report_lines([(1, 0), (2, math.sqrt(2 * sse))], "--degree", 0)


@pytest.mark.parametrize(
    ("scatter", "expected"), [(0.1, "0.995"), (0.007, "0.999976"), (7e-6, "0.999999999976"), (0, "1")]
)
def test_r_keeps_two_digits_of_distance_from_one(run_report_lines, scatter, expected):
    assert f"r: -{expected}" in run_report_lines(
        list(zip(range(5), scatter * ORTHOGONAL_NOISE - np.arange(5), strict=True))
    )


def test_underflowed_p_value_is_shown_as_upper_bound(run_report_lines):
    lines = run_report_lines(list(zip(X, Y, strict=True)), "--sigma-y", 0.01)
    assert fit_reference_line().sse / 0.01**2 > 2000
    assert "p of χ² < 1e-300" in lines


def test_constrained_equation_is_centred_if_uncentred_needs_too_many_digits(run_report_lines):
    rows = build_rows(lambda x: (x - 1.7e12) / 3, 1.7e12 + np.arange(-2, 3))
    assert "y~x: y = 0.333333(x - 1.7e12)" in run_report_lines(rows, "--constraint", "a >= 0")


@pytest.mark.parametrize(
    ("offset", "expected"), [(50000, "50000"), (123456789, "123456789"), (12300000000, "1.23e10"), (0.0001, "0.0001")]
)
def test_offset_uses_fixed_point_unless_it_has_many_zeros(run_report_lines, offset, expected):
    assert f"Model: x + {expected}" in run_report_lines(build_rows(float), "--offset-x", offset)


def test_centre_is_not_negative_zero(fit):
    assert str(fit(build_rows(float, (-3, 0, 2.9)))["y_on_x"]["centred"]["centre"]) == "[0.0]"


def test_equation_is_formatted_when_powers_of_x_overflow(run_report_lines):
    assert "y~x: y = 1e-200·x²" in run_report_lines(
        [(k * 2.0**600, k * k * 2.0**600 * 1e-200 * 2.0**600) for k in range(4)], "--degree", 2
    )


@pytest.mark.parametrize("scatter", [1e-7, 1e-12])
def test_residual_sd_above_rounding_error_is_reported(run_report_lines, scatter):
    (text,) = find_line_suffixes(
        run_report_lines(list(zip(range(5), np.arange(5) + scatter * ORTHOGONAL_NOISE, strict=True))), "Residual SD "
    )[:1]
    assert float(text) == approx(scatter * math.sqrt(10 / 3), rel=1e-3, abs=0)
