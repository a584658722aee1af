"""The Predict tab's output, against statsmodels or closed-form confidence and prediction bands."""

import math

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from tests.gui.user import enter_text, find_field
from tests.lopsided import (
    ONES,
    PLANE_TERMS,
    SX,
    SY,
    W,
    X,
    Y,
    build_sigma_json,
    build_transform_json,
    fit_reference_errors_in_variables,
    fit_reference_line,
    fit_reference_regression,
    format_expected_interval,
    format_expected_with_error,
)

EXTRAPOLATION_NOTE = "This lies outside the data's range."
NO_LIMITS = "the data sets no limits"
YORK = fit_reference_errors_in_variables(SX, SY)
POWERS = {"b": 0, "a": 1, "c0": 0, "c1": 1, "c2": 2}


def query_prediction(user, field_name, text):
    """Enter `text` in Predict's `field_name`, and return the lines that appear."""
    before = user.details.splitlines()
    enter_text(find_field(user.window, field_name), text)
    lines = [line_text for line_text in user.details.splitlines() if line_text not in before]
    find_field(user.window, field_name).clear()
    return lines


def build_curve_and_variance(expected):
    """Return ŷ and its variance for the reference fit `expected`, as polynomials in x."""
    terms = np.array([Polynomial.basis(POWERS[name]) for name in expected.names])
    return terms @ expected.values, terms @ expected.covariance @ terms


def format_expected_y(expected, x, noise_variance, inverse_transform=float):
    """Return the expected lines for y at `x`, where a new measurement has `noise_variance`."""
    curve, variance = build_curve_and_variance(expected)
    half_widths = expected.critical_value * np.sqrt([variance(x), variance(x) + noise_variance])
    confidence, prediction = (
        sorted([inverse_transform(curve(x) - half_width), inverse_transform(curve(x) + half_width)])
        for half_width in half_widths
    )
    standard_error = np.ptp(prediction) / 2 / expected.critical_value
    return [
        f"y = {format_expected_with_error(inverse_transform(curve(x)), standard_error)}",
        f"95% confidence: {format_expected_interval(*confidence)}",
        f"95% prediction: {format_expected_interval(*prediction)}",
    ]


def compute_fieller_g(expected, x):
    """Return Fieller's g = t²·Var(slope)/slope² at `x`."""
    slopes = np.array([Polynomial.basis(POWERS[name]).deriv()(x) for name in expected.names])
    return expected.critical_value**2 * (slopes @ expected.covariance @ slopes) / (slopes @ expected.values) ** 2


def format_expected_x(expected, x, noise_variance, inverse_transform=float):
    """Return the expected lines for the inverse prediction of the y that the curve has at `x`."""
    curve, variance = build_curve_and_variance(expected)

    def compute_delta_method_limits(noise_variance):
        half_width = expected.critical_value * math.sqrt(variance(x) + noise_variance) / curve.deriv()(x)
        return sorted([inverse_transform(x - half_width), inverse_transform(x + half_width)])

    def format_limits(noise_variance):
        if compute_fieller_g(expected, x) < 0.05:
            return format_expected_interval(*compute_delta_method_limits(noise_variance))
        edges = ((curve - curve(x)) ** 2 - expected.critical_value**2 * (variance + noise_variance)).roots()
        edges = edges[edges.imag == 0].real
        below, above = edges[edges < x], edges[edges > x]
        return (
            format_expected_interval(*sorted([inverse_transform(max(below)), inverse_transform(min(above))]))
            if len(below) and len(above)
            else NO_LIMITS
        )

    error = np.ptp(compute_delta_method_limits(noise_variance)) / 2 / expected.critical_value
    return [
        f"x = {format_expected_with_error(inverse_transform(x), error)}",
        f"95% for one reading: {format_limits(noise_variance)}",
        f"95% for an exact y: {format_limits(0)}",
    ]


def solve_for_x(expected, y):
    slope, intercept = expected.values
    return (y - intercept) / slope


def test_predicting_y_agrees_with_statsmodels(user, load):
    load("show_predict", x=[0, 2])
    reference = fit_reference_regression(PLANE_TERMS, Y).wls_result.get_prediction([1, 5.2, 1.4])
    assert query_prediction(user, "y at x =", "5.2; 1.4") == [
        f"y = {format_expected_with_error(reference.predicted_mean[0], reference.se_obs[0])}",
        f"95% confidence: {format_expected_interval(*reference.conf_int()[0])}",
        f"95% prediction: {format_expected_interval(*reference.conf_int(obs=True)[0])}",
    ]
    assert query_prediction(user, "y at x =", "5.2; 6.5")[3:] == [EXTRAPOLATION_NOTE]


def build_interpolator(variances):
    return lambda x: np.interp(x, np.sort(X), variances[np.argsort(X)])


@pytest.mark.parametrize(
    ("model", "expected", "noise_variance"),
    [
        ({}, fit_reference_line(), lambda x: fit_reference_line().residual_sd ** 2),
        (
            {"sigma_y": build_sigma_json(0.6)},
            fit_reference_line(weights=ONES / 0.36, absolute_sigma=True),
            lambda x: 0.36,
        ),
        (
            {"sigma_y": build_sigma_json("sy")},
            fit_reference_line(weights=SY**-2, absolute_sigma=True),
            build_interpolator(SY**2),
        ),
        (
            {"sigma_x": build_sigma_json("sx"), "sigma_y": build_sigma_json("sy")},
            YORK,
            build_interpolator(SY**2 + (YORK.values[0] * SX) ** 2),
        ),
    ],
    ids=["scatter", "a constant sigma", "a column of sigma", "York"],
)
def test_prediction_and_inverse_prediction_on_a_line(user, load, model, expected, noise_variance):
    load("show_predict", **model)
    for x, notes in ((5.2, []), (11.5, [EXTRAPOLATION_NOTE])):
        assert query_prediction(user, "y at x =", str(x)) == format_expected_y(expected, x, noise_variance(x)) + notes
    for y, notes in ((9.3, []), (0.4, [EXTRAPOLATION_NOTE])):
        x = solve_for_x(expected, y)
        assert query_prediction(user, "x at y =", str(y)) == format_expected_x(expected, x, noise_variance(x)) + notes


@pytest.mark.parametrize("g", [0.048, 0.052, 0.9, 1.1])
def test_inverse_prediction_inverts_the_band_when_fieller_g_is_large(user, load, g):
    sigma_y = math.sqrt(g / compute_fieller_g(fit_reference_line(absolute_sigma=True), 0))
    load("show_predict", sigma_y=build_sigma_json(sigma_y))
    expected = fit_reference_line(weights=ONES / sigma_y**2, absolute_sigma=True)
    lines = query_prediction(user, "x at y =", "9.3")
    assert lines == format_expected_x(expected, solve_for_x(expected, 9.3), sigma_y**2)
    assert [text.endswith(NO_LIMITS) for text in lines[1:]] == [g > 1] * 2


def test_predictions_are_back_transformed(user, load):
    load(
        "show_predict", transform_x=build_transform_json("ln", 2, 3), transform_y=build_transform_json("inverse", 1, 20)
    )
    expected = fit_reference_line(np.log(2 * X + 3), 1 / (Y + 20))
    assert query_prediction(user, "y at x =", "5.2") == format_expected_y(
        expected, math.log(2 * 5.2 + 3), expected.residual_sd**2, lambda v: 1 / v - 20
    )
    t = solve_for_x(expected, 1 / (6.3 + 20))
    assert query_prediction(user, "x at y =", "6.3") == format_expected_x(
        expected, t, expected.residual_sd**2, lambda v: (math.exp(v) - 3) / 2
    )


@pytest.mark.parametrize(
    ("sigma_y", "get_absolute_sigma"),
    [
        (build_sigma_json(0.6), lambda x, y: 0.6),
        ({"kind": "percent", "value": 8}, lambda x, y: 0.08 * y),
        (build_sigma_json("sy"), lambda x, y: np.sqrt(build_interpolator(SY**2)(x))),
    ],
    ids=["a constant", "a percentage", "a column"],
)
def test_sigma_y_is_propagated_through_the_transform_at_the_predicted_y(user, load, sigma_y, get_absolute_sigma):
    load("show_predict", sigma_y=sigma_y, transform_y=build_transform_json("ln", 2, 3))

    def compute_variance(x, y):
        return (get_absolute_sigma(x, y) * 2 / (2 * y + 3)) ** 2

    def inverse_transform(transformed):
        return (math.exp(transformed) - 3) / 2

    expected = fit_reference_line(X, np.log(2 * Y + 3), 1 / compute_variance(X, Y), absolute_sigma=True)
    assert query_prediction(user, "y at x =", "5.2") == format_expected_y(
        expected, 5.2, compute_variance(5.2, inverse_transform(expected.values @ [5.2, 1])), inverse_transform
    )
    x = solve_for_x(expected, math.log(2 * 9.3 + 3))
    assert query_prediction(user, "x at y =", "9.3") == format_expected_x(expected, x, compute_variance(x, 9.3))


def test_sigma_x_is_propagated_through_the_x_transform(user, load):
    load(
        "show_predict",
        sigma_x=build_sigma_json(0.3),
        sigma_y=build_sigma_json(0.6),
        transform_x=build_transform_json("sqrt"),
    )
    expected = fit_reference_errors_in_variables(0.15 / np.sqrt(X), 0.6, x=np.sqrt(X))
    noise_variance = 0.6**2 + (expected.values[0] * 0.15) ** 2 / 5.2
    assert query_prediction(user, "y at x =", "5.2") == format_expected_y(expected, math.sqrt(5.2), noise_variance)


def test_inverse_prediction_returns_every_root_in_the_data_range(user, load):
    y_concave = Y - 0.5 * (X - 3) ** 2
    load("show_predict", columns={"x": X, "y": y_concave}, degree=2)
    expected = fit_reference_regression({"c0": ONES, "c1": X, "c2": X**2}, y_concave)

    def format_expected_roots(y):
        return [
            format_expected_x(expected, x, expected.residual_sd**2) for x in (Polynomial(expected.values) - y).roots()
        ]

    assert query_prediction(user, "x at y =", "3.5") == format_expected_roots(3.5)[0] + format_expected_roots(3.5)[1]
    assert query_prediction(user, "x at y =", "-2") == format_expected_roots(-2)[1]


@pytest.mark.parametrize("power", [-1, 1.5])
def test_power_law_sigma_is_extrapolated_beyond_the_data(user, load, power):
    x = np.array([0.6, 0.6, 1.3, 2.1, 3.7, 6.4, 8.9])
    load("show_predict", columns={"x": x, "y": Y, "s": 0.4 * x**power}, sigma_y={"kind": "column", "value": 2})
    expected = fit_reference_line(x, weights=(0.4 * x**power) ** -2, absolute_sigma=True)
    for x_new, x_effective in ((0.3, 0.3), (12, 12), (-1, 0.6)):
        assert query_prediction(user, "y at x =", str(x_new)) == [
            *format_expected_y(expected, x_new, (0.4 * x_effective**power) ** 2),
            EXTRAPOLATION_NOTE,
        ]


def test_weight_for_several_predictors_is_interpolated_by_fitted_value(user, load):
    load("show_predict", x=[0, 2], weights=3)
    reference, row = fit_reference_regression(PLANE_TERMS, Y, W).wls_result, [1, 5.2, 1.4]
    order = reference.fittedvalues.argsort()
    weight = 1 / np.interp(reference.params @ row, reference.fittedvalues[order], 1 / W[order])
    limits = reference.get_prediction(row, weights=weight).conf_int(obs=True)[0]
    assert query_prediction(user, "y at x =", "5.2; 1.4")[2] == f"95% prediction: {format_expected_interval(*limits)}"


def test_data_range_is_inclusive_and_a_turning_point_is_one_root(user, load):
    load("show_predict", columns={"x": [1, 2, 4, 5], "y": [4, 1, 1, 4]}, degree=2, constraints=["c2 <= 1", "c0 >= 0"])
    assert [text for text in query_prediction(user, "x at y =", "4") if "95%" not in text] == ["x = 1", "x = 5"]
    assert [text for text in query_prediction(user, "x at y =", "0") if "95%" not in text] == ["x = 3"]
    assert query_prediction(user, "x at y =", "4.001") == ["The curve does not reach that y within the data's range."]
    assert [EXTRAPOLATION_NOTE in query_prediction(user, "y at x =", x) for x in ("0.999", "1", "5", "5.001")] == [
        True,
        False,
        False,
        True,
    ]


def test_parabola_with_zero_curvature_has_one_root(user, load):
    load(
        "show_predict",
        columns={"x": [1, 2, 3, 7], "y": [0.1, 0.2, 0.3, 0.7]},
        degree=2,
        sigma_y=build_sigma_json(0.001),
    )
    assert [text.split(" ±")[0] for text in query_prediction(user, "x at y =", "0.25") if "95%" not in text] == [
        "x = 2.500"
    ]


def test_predict_handles_missing_errors_and_values_outside_the_domain(user, load):
    load("show_predict", columns={"x": [1, 4], "y": [1, 2]}, transform_x=build_transform_json("sqrt"))
    assert query_prediction(user, "y at x =", "2") == ["y = 1.414213562", "95% confidence: —", "95% prediction: —"]
    assert query_prediction(user, "x at y =", "1.5") == ["x = 2.25", "95% for one reading: —", "95% for an exact y: —"]
    assert query_prediction(user, "y at x =", "-1") == ["That is outside the transform's domain."]
    assert query_prediction(user, "x at y =", "-1") == ["The curve does not reach that y within the data's range."]


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e7, 1e-12), (1e-6, 1e12)])
def test_inverse_prediction_is_invariant_to_scale(user, load, x_scale, y_scale):
    load("show_predict", columns={"x": X * x_scale, "y": Y * y_scale})

    def parse_limits(lines):
        return np.array([text.replace("−", "-").split()[-3::2] for text in lines[1:]], float)

    expected = parse_limits(
        format_expected_x(
            fit_reference_line(), solve_for_x(fit_reference_line(), 9.3), fit_reference_line().residual_sd ** 2
        )
    )
    assert parse_limits(query_prediction(user, "x at y =", str(9.3 * y_scale))) == pytest.approx(
        expected * x_scale, rel=1e-4
    )


def test_square_root_is_inverted_only_for_nonnegative_values(user, load):
    load("show_predict", columns={"x": [1, 2], "y": [1, 4]}, transform_y=build_transform_json("sqrt"))
    first_lines = [query_prediction(user, "y at x =", x)[0] for x in ("0.5", "-0.5")]
    assert first_lines == ["y = 0.25", "That is outside the transform's domain."]


def test_exact_fit_predicts_to_ten_significant_digits(user, load):
    load("show_predict", columns={"x": [0, 3, 6], "y": [0, 1, 2]})
    assert query_prediction(user, "y at x =", "1")[:2] == [
        "y = 0.3333333333",
        "95% confidence: 0.3333333333 … 0.3333333333",
    ]


def test_noise_is_estimated_from_sparse_used_rows(user, load):
    columns = {name: np.full(2100, np.nan) for name in "xys"}
    for column, values in zip(columns.values(), (X, Y, SY), strict=True):
        column[1:15:2] = values
    load("show_predict", columns=columns, sigma_y={"kind": "column", "value": 2})
    assert query_prediction(user, "y at x =", "5.2") == format_expected_y(
        fit_reference_line(weights=SY**-2, absolute_sigma=True), 5.2, build_interpolator(SY**2)(5.2)
    )
