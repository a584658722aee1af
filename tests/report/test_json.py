"""Every number in the JSON output, compared with statsmodels, scipy or a hand calculation."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from tests.helpers import get_coefficient_values
from tests.lopsided import (
    COLUMNS,
    CSV_TEXT,
    CUBIC_TERMS,
    ONES,
    PLANE_TERMS,
    ROW_COUNT,
    SX,
    SY,
    W,
    X,
    Y,
    Z,
    compute_reference_correlation,
    fit_reference_errors_in_variables,
    fit_reference_line,
    fit_reference_regression,
    parse_decimals,
    write_document,
)


def flatten_json(value, path=""):
    """Flatten the nested `value` into a mapping from path to leaf, so that a failure names its key."""
    if not isinstance(value, dict | list | np.ndarray):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flatten_json(item, f"{path}/{name}").items()}


def assert_close(actual, expected):
    approximations = {
        key: approx(value, rel=1e-8, abs=0) if isinstance(value, float) else value
        for key, value in flatten_json(expected).items()
    }
    assert flatten_json(actual) == approximations


def build_expected_json(expected):
    """Return the JSON of the reference fit `expected`, without the keys `equation`, `centred` and `law`."""
    reference_result = expected.wls_result
    output = {
        "coefficients": {
            name: {
                "value": expected.values[index],
                "standard_error": expected.errors[index],
                "t": expected.t_values[index],
                "p_value": expected.p_values[index],
                "interval": expected.intervals[index],
                **({"scaled_standard_error": expected.scaled_errors[index]} if expected.absolute_sigma else {}),
            }
            for index, name in enumerate(expected.names)
        },
        "errors_from": "sigma" if expected.absolute_sigma else "scatter",
        "sse": expected.sse,
        "residual_sd": expected.residual_sd,
        "degrees_of_freedom": expected.dof,
        "r_squared": reference_result and reference_result.rsquared,
        "r_squared_centred": bool({"b", "c0"} & set(expected.names)),
        "adjusted_r_squared": reference_result and reference_result.rsquared_adj,
        "log_likelihood": reference_result and reference_result.llf,
        "anova": reference_result
        and {
            "model_dof": reference_result.df_model,
            "model_ss": reference_result.ess,
            "residual_dof": reference_result.df_resid,
            "residual_ss": reference_result.ssr,
            "total_ss": reference_result.ess + reference_result.ssr,
            "f": reference_result.fvalue,
            "p_value": reference_result.f_pvalue,
        },
        "covariance": expected.covariance,
        "rank": len(expected.names),
        "condition_number": reference_result and expected.condition_number,
    }
    if expected.absolute_sigma:
        output["chi_squared"] = expected.sse
        output["reduced_chi_squared"] = expected.sse / expected.dof
        output["chi_squared_p_value"] = stats.chi2.sf(expected.sse, expected.dof)
        output["log_likelihood_known_sigma"] = (
            reference_result
            and stats.norm.logpdf(reference_result.resid, scale=reference_result.model.weights**-0.5).sum()
        )
    return output


def assert_centred(centred, expected):
    """Assert that the JSON object `centred` is the polynomial of `expected`, expanded about its centre."""
    values_by_name = dict(zip(expected.names, expected.values, strict=True))
    ascending_coefficients = (
        [values_by_name.get("b", 0), values_by_name["a"]]
        if "a" in values_by_name
        else [0] * ("c0" not in values_by_name) + list(expected.values)
    )
    if len(centred["centre"]) == 1:
        shifted_coefficients = np.polynomial.Polynomial(ascending_coefficients)(
            np.polynomial.Polynomial([*centred["centre"], 1])
        ).coef
    else:
        shifted_coefficients = [
            ascending_coefficients[0] + np.dot(ascending_coefficients[1:], centred["centre"]),
            *ascending_coefficients[1:],
        ]
    assert_close(centred["coefficients"], shifted_coefficients)


REFERENCE_FITS = {
    ("y_on_x", ""): fit_reference_line(),
    ("x_on_y", ""): fit_reference_line(Y, X),
    ("orthogonal", ""): fit_reference_errors_in_variables(1, 1, absolute_sigma=False),
    ("orthogonal", "--delta 6.25"): fit_reference_errors_in_variables(1, 2.5, absolute_sigma=False),
    ("y_on_x", "--weights w"): fit_reference_line(weights=W),
    ("x_on_y", "--weights w"): fit_reference_line(Y, X, W),
    ("orthogonal", "--weights w --delta 0.25"): fit_reference_errors_in_variables(
        W**-0.5, 0.5 * W**-0.5, absolute_sigma=False
    ),
    ("y_on_x", "--sigma-y sy"): fit_reference_line(weights=SY**-2, absolute_sigma=True),
    ("x_on_y", "--sigma-y sy"): fit_reference_line(Y, X),
    ("y_on_x", "--sigma-y 1.3"): fit_reference_line(weights=ONES / 1.3**2, absolute_sigma=True),
    ("y_on_x", "--sigma-y 20%"): fit_reference_line(weights=(0.2 * Y) ** -2, absolute_sigma=True),
    ("y_on_x", "--sigma-x sx"): fit_reference_line(),
    ("x_on_y", "--sigma-x sx"): fit_reference_line(Y, X, SX**-2, absolute_sigma=True),
    ("y_on_x", "--sigma-x sx --sigma-y sy"): fit_reference_line(weights=SY**-2, absolute_sigma=True),
    ("x_on_y", "--sigma-x sx --sigma-y sy"): fit_reference_line(Y, X, SX**-2, absolute_sigma=True),
    ("orthogonal", "--sigma-x sx --sigma-y sy"): fit_reference_errors_in_variables(SX, SY),
    ("orthogonal", "--sigma-x 0.4 --sigma-y 1.3"): fit_reference_errors_in_variables(0.4, 1.3),
    ("orthogonal", "--sigma-x 0.4 --sigma-y sy"): fit_reference_errors_in_variables(0.4, SY),
    (
        "orthogonal",
        "--sigma-x 0.4 --sigma-y 1.3 --scale-x 3 --scale-y -2 --offset-y 5",
    ): fit_reference_errors_in_variables(1.2, 2.6, x=3 * X, y=5 - 2 * Y),
    ("orthogonal", "--sigma-x 0.4 --sigma-y 1.3 --transform-y ln"): fit_reference_errors_in_variables(
        0.4, 1.3 / Y, y=np.log(Y)
    ),
    ("y_on_x", "--no-intercept"): fit_reference_regression({"a": X}, Y),
    ("x_on_y", "--no-intercept"): fit_reference_regression({"a": Y}, X),
    ("orthogonal", "--no-intercept"): fit_reference_errors_in_variables(1, 1, absolute_sigma=False, intercept=False),
    ("y_on_x", "--no-intercept --sigma-y sy"): fit_reference_regression({"a": X}, Y, SY**-2, absolute_sigma=True),
    ("orthogonal", "--no-intercept --sigma-x sx --sigma-y sy"): fit_reference_errors_in_variables(
        SX, SY, intercept=False
    ),
    ("orthogonal", "--no-intercept --sigma-x 0.4 --sigma-y 1.3"): fit_reference_errors_in_variables(
        0.4, 1.3, intercept=False
    ),
    ("y_on_x", "--degree 3"): fit_reference_regression(CUBIC_TERMS, Y),
    ("y_on_x", "--degree 3 --sigma-y sy"): fit_reference_regression(CUBIC_TERMS, Y, SY**-2, absolute_sigma=True),
    ("y_on_x", "--degree 2 --no-intercept --weights w"): fit_reference_regression({"c1": X, "c2": X**2}, Y, W),
    ("y_on_x", "--x x --x z"): fit_reference_regression(PLANE_TERMS, Y),
    ("y_on_x", "--x x --x z --weights w"): fit_reference_regression(PLANE_TERMS, Y, W),
    ("y_on_x", "--x x --x z --no-intercept"): fit_reference_regression({"c1": X, "c2": Z}, Y),
    ("y_on_x", "--transform-y ln --sigma-y sy"): fit_reference_line(X, np.log(Y), (SY / Y) ** -2, absolute_sigma=True),
    ("y_on_x", "--transform-y log10 --sigma-y sy"): fit_reference_line(
        X, np.log10(Y), (SY / Y / math.log(10)) ** -2, absolute_sigma=True
    ),
    ("y_on_x", "--transform-y inverse --sigma-y sy"): fit_reference_line(
        X, 1 / Y, (SY / Y**2) ** -2, absolute_sigma=True
    ),
    ("y_on_x", "--transform-y square --sigma-y sy"): fit_reference_line(
        X, Y**2, (2 * Y * SY) ** -2, absolute_sigma=True
    ),
    ("y_on_x", "--transform-y sqrt --scale-y 3 --offset-y 2 --sigma-y sy"): fit_reference_line(
        X, np.sqrt(3 * Y + 2), (1.5 * SY / np.sqrt(3 * Y + 2)) ** -2, absolute_sigma=True
    ),
    ("x_on_y", "--transform-x ln --sigma-x sx"): fit_reference_line(Y, np.log(X), (SX / X) ** -2, absolute_sigma=True),
}


@pytest.mark.parametrize(("method", "options"), REFERENCE_FITS)
def test_fit_json_matches_reference(fit, method, options):
    output, expected = fit(CSV_TEXT, *options.split())[method], REFERENCE_FITS[method, options]
    assert sorted(parse_decimals(output.pop("equation"))) == approx(sorted(expected.values), rel=5e-4)
    assert_centred(output.pop("centred"), expected)
    assert (output.pop("law", None) is not None) == ("--transform-y" in options)
    assert_close(output, build_expected_json(expected))


def test_york_with_constant_sigma_columns_matches_reference(fit):
    output = fit([(x, y, 0.4, 1.3) for x, y in zip(X, Y, strict=True)], "--sigma-x", "w", "--sigma-y", "v")
    expected = build_expected_json(fit_reference_errors_in_variables(0.4, 1.3))
    assert_close({key: output["orthogonal"][key] for key in expected}, expected)


def test_centres_are_means_rounded_to_first_digit_of_sd(fit):
    output = fit(CSV_TEXT)
    assert [output[name]["centred"]["centre"] for name in ("y_on_x", "x_on_y", "orthogonal")] == [[4], [6], [4]]
    assert fit(CSV_TEXT, "--x", "x", "--x", "sx")["y_on_x"]["centred"]["centre"] == [4, 0.3]


@pytest.mark.parametrize(
    ("options", "r"),
    [
        ("", stats.pearsonr(X, Y).statistic),
        ("--no-intercept", compute_reference_correlation()),
        ("--degree 3", compute_reference_correlation()),
        ("--scale-y -2", -compute_reference_correlation()),
        ("--weights w", compute_reference_correlation(weights=W)),
        ("--sigma-x sx --sigma-y sy", compute_reference_correlation(weights=SY**-2)),
        ("--transform-x ln", compute_reference_correlation(np.log(X))),
        ("--x x --x z", None),
    ],
)
def test_correlation_uses_y_on_x_weights(fit, options, r):
    assert fit(CSV_TEXT, *options.split())["r"] == approx(r)


def test_unused_rows_are_counted_and_do_not_affect_fit(fit, tmp_path):
    extra_columns = {"x": [math.nan, 5, 5, 30, 40], "y": [1, math.nan, 9, -7, 2], "w": [1, 1, 0, 1, 1]}
    columns = {name: extra_values + COLUMNS[name] for name, extra_values in extra_columns.items()}
    output = fit(write_document(tmp_path / "work.lsq", columns, left_out=(3, 4), weights=2))
    assert [output[key] for key in ("n", "skipped_rows", "left_out_rows", "x", "y")] == [ROW_COUNT, 3, 2, ["x"], "y"]
    assert [row["row"] for row in output["skipped"]] == [1, 2, 3]
    assert_close(get_coefficient_values(output["y_on_x"]), fit_reference_line(weights=W).values)


def test_at_most_100_skipped_rows_are_listed(fit):
    output = fit([*zip(X, Y, strict=True), *[(1, -1)] * 120], "--transform-y", "ln")
    assert (output["skipped_rows"], [row["row"] for row in output["skipped"]]) == (
        120,
        list(range(ROW_COUNT + 1, ROW_COUNT + 101)),
    )


@pytest.mark.parametrize("y_transform", ["ln", "log10"])
@pytest.mark.parametrize("x_transform", ["none", "ln", "log10", "inverse"])
def test_back_transformed_parameters_and_errors_match_reference(fit, x_transform, y_transform):
    # The back-transformed model does not depend on the base, so the reference uses natural logarithms.
    expected = fit_reference_line({"none": X, "inverse": 1 / X}.get(x_transform, np.log(X)), np.log(Y))
    (k, log_amplitude), (k_error, log_amplitude_error) = expected.values, expected.errors
    model = fit(CSV_TEXT, "--transform-x", x_transform, "--transform-y", y_transform)["y_on_x"]["law"]
    assert_close(
        model["parameters"],
        {
            "A": {"value": math.exp(log_amplitude), "standard_error": math.exp(log_amplitude) * log_amplitude_error},
            "k": {"value": k, "standard_error": k_error},
        },
    )
    assert parse_decimals(model["equation"]) == approx([math.exp(log_amplitude), k], rel=5e-6)


def test_back_transformed_errors_use_absolute_sigma(fit):
    output = fit(CSV_TEXT, "--transform-y", "ln", "--sigma-x", "sx", "--sigma-y", "sy")
    for name, expected in {
        "y_on_x": fit_reference_line(X, np.log(Y), (SY / Y) ** -2, absolute_sigma=True),
        "orthogonal": fit_reference_errors_in_variables(SX, SY / Y, y=np.log(Y)),
    }.items():
        parameters = output[name]["law"]["parameters"]
        errors = [parameters[symbol]["standard_error"] for symbol in "kA"]
        assert_close(errors, expected.errors * [1, math.exp(expected.values[1])])
    assert "law" not in output["x_on_y"]


def test_non_logarithmic_fit_is_solved_for_y_without_parameters(fit):
    model = fit(CSV_TEXT, "--transform-y", "inverse")["y_on_x"]["law"]
    assert (parse_decimals(model["equation"]), model["parameters"]) == (
        approx(fit_reference_line(X, 1 / Y).values, rel=5e-4),
        {},
    )


@pytest.mark.parametrize(
    ("options", "terms", "weights", "constraints"),
    [
        ("", {"a": X, "b": ONES}, ONES, ["2*a + b = 3"]),
        ("--weights w", {"a": X, "b": ONES}, W, ["a - 3*b = 0.5"]),
        ("--degree 3", CUBIC_TERMS, ONES, ["c0 + c1 = 3", "c2 + 9*c3 = 0.1"]),
        ("--x x --x z", PLANE_TERMS, ONES, ["c1 + c2 = 1"]),
    ],
)
def test_equality_constraints_give_restricted_least_squares(fit, options, terms, weights, constraints):
    model = sm.GLM(Y, np.column_stack(list(terms.values())), var_weights=weights)
    model.data.xnames = list(terms)
    reference_result, dof = model.fit_constrained(", ".join(constraints)), ROW_COUNT - len(terms) + len(constraints)
    sse, total_ss = (
        weights @ reference_result.resid_response**2,
        fit_reference_line(weights=weights).wls_result.centered_tss,
    )
    output = fit(
        CSV_TEXT,
        *options.split(),
        *(argument for constraint in constraints for argument in ("--constraint", constraint)),
    )["y_on_x"]
    assert_close(get_coefficient_values(output), reference_result.params)
    assert_close(get_coefficient_values(output, "standard_error"), reference_result.bse)
    assert_close(get_coefficient_values(output, "t"), reference_result.tvalues)
    assert_close(get_coefficient_values(output, "p_value"), 2 * stats.t.sf(abs(reference_result.tvalues), dof))
    assert_close(
        get_coefficient_values(output, "interval"),
        np.transpose(stats.t.interval(0.95, dof, reference_result.params, reference_result.bse)),
    )
    expected = {
        "covariance": reference_result.cov_params(),
        "sse": sse,
        "degrees_of_freedom": dof,
        "residual_sd": math.sqrt(sse / dof),
        "r_squared": 1 - sse / total_ss,
        "adjusted_r_squared": 1 - sse / total_ss * (ROW_COUNT - 1) / dof,
        "log_likelihood": stats.norm.logpdf(
            reference_result.resid_response, scale=np.sqrt(sse / ROW_COUNT / weights)
        ).sum(),
        "anova": None,
        "rank": len(terms),
        "condition_number": fit_reference_regression(terms, Y, weights).condition_number,
        "constraints": [{"text": constraint, "active": True} for constraint in constraints],
    }
    assert_close({key: output[key] for key in expected}, expected)


def test_fixed_slope_gives_error_for_intercept_only(fit):
    output = fit(CSV_TEXT, "--sigma-y", "sy", "--constraint", "a = 0.75")["y_on_x"]
    reduced_fit = fit_reference_regression({"b": ONES}, Y - 0.75 * X, SY**-2, absolute_sigma=True)
    assert_close(get_coefficient_values(output), [0.75, *reduced_fit.values])
    assert_close(get_coefficient_values(output, "standard_error"), [None, *reduced_fit.errors])
    assert_close(
        [output["chi_squared"], output["reduced_chi_squared"], output["chi_squared_p_value"]],
        [reduced_fit.sse, reduced_fit.sse / (ROW_COUNT - 1), stats.chi2.sf(reduced_fit.sse, ROW_COUNT - 1)],
    )


def test_active_inequality_acts_as_equality_without_errors(fit):
    output = fit(CSV_TEXT, "--constraint", "a <= 0.75", "--constraint", "b >= 1")["y_on_x"]
    reduced_fit = fit_reference_regression({"b": ONES}, Y - 0.75 * X)
    assert_close(
        [*get_coefficient_values(output), output["sse"], output["degrees_of_freedom"]],
        [0.75, *reduced_fit.values, reduced_fit.sse, ROW_COUNT - 1],
    )
    assert [constraint["active"] for constraint in output["constraints"]] == [True, False]
    assert [get_coefficient_values(output, key) for key in ("standard_error", "t", "p_value", "interval")] == [
        [None, None]
    ] * 4
    assert output["covariance"] is output["anova"] is None


def test_inactive_inequality_does_not_change_statistics(fit):
    output, expected = fit(CSV_TEXT, "--constraint", "a >= 0.75")["y_on_x"], build_expected_json(fit_reference_line())
    assert_close({key: output[key] for key in expected}, expected)
