"""Linear, polynomial and errors-in-variables fits on the command line, against hand values and scipy."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import least_squares

from tests.helpers import SIMPLE_POINTS, get_coefficient_values


def test_four_point_fit_matches_hand_values(fit):
    output = fit(SIMPLE_POINTS)
    line = output["y_on_x"]
    assert (output["n"], output["x"], output["y"], output["r"]) == (4, ["x"], "y", 0.8)
    assert [output[name]["equation"] for name in ("y_on_x", "x_on_y", "orthogonal")] == [
        "y = 0.8x + 0.5",
        "x = 0.8y + 0.5",
        "y = x",
    ]
    assert get_coefficient_values(line, "standard_error") == approx([0.4242640687, 1.1618950039])
    assert get_coefficient_values(line, "p_value") == approx([0.2, 0.7088887451])
    assert line["coefficients"]["a"]["interval"] == approx([-1.025460953, 2.625460953])
    assert [line[key] for key in ("sse", "residual_sd", "r_squared", "log_likelihood")] == approx(
        [1.8, 0.9486832981, 0.64, -4.07873874]
    )


@pytest.mark.parametrize("rows", [[(1, 1)], [(1, 1)] * 3])
def test_fit_is_undefined_for_identical_points(fit, rows):
    output = fit(rows)
    assert all("Add another" in output[name]["undefined"] for name in ("y_on_x", "x_on_y", "orthogonal"))


def test_constant_x_defines_only_x_on_y(fit):
    output = fit([(0.1, 1), (0.1, 3), (0.1, 5)])
    assert "Every x is the same" in output["y_on_x"]["undefined"]
    assert (output["x_on_y"]["equation"], get_coefficient_values(output["x_on_y"])) == ("x = 0.1", [0, 0.1])


def test_constant_y_defines_only_y_on_x(fit):
    output = fit([(1, 7.2), (8, 7.2), (9, 7.2)])
    assert (output["y_on_x"]["equation"], get_coefficient_values(output["y_on_x"])) == ("y = 7.2", [0, 7.2])
    assert output["r"] is output["y_on_x"]["r_squared"] is None
    assert "Every y is the same" in output["x_on_y"]["undefined"]


def test_two_points_give_no_standard_errors(fit):
    line = fit([(0, 0), (1, 1)])["y_on_x"]
    assert (line["equation"], get_coefficient_values(line, "standard_error"), line["residual_sd"]) == (
        "y = x",
        [None, None],
        None,
    )


def test_isotropic_points_give_perpendicular_lines(fit):
    output = fit([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    assert (output["y_on_x"]["equation"], output["x_on_y"]["equation"], output["r"]) == ("y = 0", "x = 0", 0)
    assert "no main direction" in output["orthogonal"]["undefined"]


@pytest.mark.parametrize(
    ("rows", "equation"), [([(0, 1), (1, 0), (2, 5)], "y = 2x"), ([(0.1, 0.3), (0.2, 0.6), (0.3, 0.9)], "y = 3x")]
)
def test_equation_omits_rounding_error(fit, rows, equation):
    assert fit(rows)["y_on_x"]["equation"] == equation


@pytest.mark.parametrize(
    ("sx", "sy", "offset"), [(1e-12, 1, 0), (1e100, 1e100, 0), (1e250, 1e250, 0), (1e-250, 1e-250, 0), (1, 1, 1.7e9)]
)
def test_accuracy_is_independent_of_scale_and_offset(fit, sx, sy, offset):
    line = fit([(x * sx + offset, y * sy) for x, y in SIMPLE_POINTS])["y_on_x"]
    assert [
        get_coefficient_values(line)[0],
        get_coefficient_values(line, "standard_error")[0],
        line["r_squared"],
    ] == approx([0.8 * sy / sx, 0.18**0.5 * sy / sx, 0.64], rel=1e-13)


def test_fit_without_intercept_has_uncentred_r_squared(fit):
    line = fit([(1, 11), (2, 10), (3, 12)], "--no-intercept")["y_on_x"]
    assert [
        *get_coefficient_values(line),
        *get_coefficient_values(line, "standard_error"),
        line["r_squared"],
    ] == approx([4.785714, 1.258644, 0.878474])
    assert not line["r_squared_centred"]


def test_fit_is_undefined_with_too_few_distinct_x(fit):
    assert "4 distinct values" in fit([(1, 1), (1, 2), (2, 3), (2, 5)], "--degree", 3)["y_on_x"]["undefined"]


def test_degree_zero_is_the_mean(fit):
    output = fit(SIMPLE_POINTS, "--degree", 0)
    assert (output["y_on_x"]["equation"], "x_on_y" in output) == ("y = 2.5", False)


def test_parabola_at_a_large_offset_is_exact(fit):
    line = fit([(1.7e9 + k, 1 + k * k) for k in range(4)], "--degree", 2)["y_on_x"]
    assert (line["sse"], line["centred"]) == (0, {"centre": [1700000002], "coefficients": [5, 4, 1]})


def test_collinear_columns_are_named(fit):
    rows = "p,q,other,sum,y\n" + "".join(
        f"{p},{q},{k % 3},{p + q:.1f},{k}\n"
        for k, (p, q) in enumerate(np.random.default_rng(0).integers(1, 99, (12, 2)) / 10)
    )
    output = fit(rows, "--y", "y", *(word for name in ("p", "q", "other", "sum") for word in ("--x", name)))
    assert "p, q, sum." in output["y_on_x"]["undefined"]


def test_log_fit_is_back_transformed(fit):
    output = fit([(0, 8), (1, 4), (2, 2), (3, 0)], "--transform-y", "ln")
    assert (output["n"], output["y_on_x"]["law"]["equation"]) == (3, "y = 8·e^(−0.693147x)")
    assert [(row["row"], "domain" in row["reason"]) for row in output["skipped"]] == [(4, True)]


def test_power_law_is_independent_of_the_logarithm_base(fit):
    parameter_sets = [
        fit(SIMPLE_POINTS, "--transform-x", kind, "--transform-y", kind)["y_on_x"]["law"]["parameters"]
        for kind in ("ln", "log10")
    ]
    assert all(parameter_sets[0][name] == approx(parameter_sets[1][name]) for name in "Ak")


def test_sigma_is_propagated_through_a_transform(fit):
    propagated = fit(SIMPLE_POINTS, "--transform-y", "ln", "--sigma-y", "5%")["y_on_x"]
    assert get_coefficient_values(propagated, "standard_error")[0] == approx(0.05 / 5**0.5)


def test_absolute_sigma_gives_normal_intervals_and_chi_squared(fit):
    output = fit(SIMPLE_POINTS, "--sigma-y", 0.5)
    line, error = output["y_on_x"], 0.5 / 5**0.5
    slope = line["coefficients"]["a"]
    assert [slope["standard_error"], slope["scaled_standard_error"], slope["interval"][1]] == approx(
        [error, 0.18**0.5, 0.8 + 1.959964 * error]
    )
    assert (line["chi_squared"], line["reduced_chi_squared"], line["errors_from"]) == (7.2, 3.6, "sigma")
    assert output["x_on_y"]["errors_from"] == "scatter"
    assert "both" in output["orthogonal"]["undefined"]


@pytest.mark.parametrize(("option", "invalid_value"), [("--sigma-y", 0), ("--sigma-y", -1), ("--weights", -1)])
def test_invalid_weight_error_names_its_row(fit, option, invalid_value):
    assert "Row 3" in fit([(1, 1, 1), (2, 3, 1), (3, 2, invalid_value), (4, 4, 1)], option, "w")["y_on_x"]["undefined"]


def test_inapplicable_settings_give_notes(fit):
    assert len(fit(SIMPLE_POINTS, "--degree", 2, "--sigma-x", 1, "--delta", 3)["notes"]) == 2


def test_york_fit_matches_published_values_for_pearsons_data(fit, reference):
    x, y, wx, wy = np.loadtxt(reference / "classic" / "pearson_york.csv", delimiter=",", skiprows=1).T
    line = fit(list(zip(x, y, wx**-0.5, wy**-0.5, strict=True)), "--sigma-x", "w", "--sigma-y", "v")["orthogonal"]
    assert [*get_coefficient_values(line), line["chi_squared"]] == approx(
        [-0.480533407, 5.479910224, 11.866353], rel=1e-7
    )
    assert get_coefficient_values(line, "standard_error") + get_coefficient_values(
        line, "scaled_standard_error"
    ) == approx([0.05799, 0.29497, 0.07062, 0.35925], abs=1e-5)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("has_constant_sigma", [True, False])
def test_errors_in_variables_fit_matches_a_latent_x_fit(fit, intercept, has_constant_sigma):
    random = np.random.default_rng(3)
    sx, sy = np.full((2, 15), [[0.2], [0.6]]) if has_constant_sigma else random.uniform(0.1, 0.6, (2, 15))
    x, y = np.arange(15) + sx * random.normal(size=15), 2 * np.arange(15) + 1 + sy * random.normal(size=15)
    parameter_count = 1 + intercept
    expected = least_squares(
        lambda unknowns: np.append(
            (x - unknowns[parameter_count:]) / sx,
            (y - unknowns[0] * unknowns[parameter_count:] - unknowns[1] * intercept) / sy,
        ),
        np.append(np.ones(parameter_count), x),
        xtol=1e-14,
        ftol=1e-14,
    )
    rows, intercept_options = list(zip(x, y, sx, sy, strict=True)), ["--no-intercept"] * (not intercept)
    line = fit(rows, "--sigma-x", "w", "--sigma-y", "v", *intercept_options)["orthogonal"]
    assert get_coefficient_values(line) == approx(expected.x[:parameter_count], rel=1e-6)
    assert get_coefficient_values(line, "standard_error") == approx(
        np.diag(np.linalg.inv(expected.jac.T @ expected.jac))[:parameter_count] ** 0.5, rel=1e-5
    )
    if has_constant_sigma:
        deming = fit(rows, "--delta", 9, *intercept_options)["orthogonal"]
        assert get_coefficient_values(deming) + get_coefficient_values(deming, "standard_error") == approx(
            get_coefficient_values(line) + get_coefficient_values(line, "scaled_standard_error")
        )
