"""Formulas on the command line, against NIST, scipy and hand values."""

import math
import re

import numpy as np
import pytest
from scipy import optimize, stats

import lsqgui
from lsqgui.cli import main
from lsqgui.fitting.models.named import MODELS
from tests import curves, nist
from tests.helpers import SIMPLE_POINTS, get_coefficient_values

ENZYME = [(0.5, 4.1), (1, 19.2), (2, 26.2), (4, 40.3), (8, 62.2), (16, 77.9), (32, 85.4), (64, 90.1)]
DECAY = "A*exp(-x/tau) + c"
X = np.linspace(0, 10, 41)
NOISE = np.random.default_rng(1).standard_normal(len(X))
Y = 5 * np.exp(-X / 2.5) + 1 + 0.05 * NOISE
SIGMA = 0.03 + 0.01 * X
TIGHT_TOLERANCES = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14}


def evaluate_decay(x, a, tau, c):
    return a * np.exp(-x / tau) + c


def get_coefficients(output, key="value"):
    """Return the field `key` of each coefficient in the JSON `output`, by name."""
    return {name: entry[key] for name, entry in output["coefficients"].items()}


@pytest.fixture
def fit_curve(fit):
    def run_fit(model, x, y, *options, third_column=None):
        rows = np.column_stack([x, y] if third_column is None else [x, y, third_column]).tolist()
        return fit(rows, "--x", "x", "--y", "y", "--model", model, *options)["y_on_x"]

    return run_fit


@pytest.mark.parametrize("uses_far_start", [False, True])
def test_nist_nonlinear_datasets_match_certified_values(fit, reference, uses_far_start):
    datasets, failures = curves.load_nist_datasets(reference / "nist-nonlinear"), {}
    for name, dataset in datasets.items():
        options = ["--y", "@1", *(f"--x=@{k + 2}" for k in range(len(dataset.xs)))]
        options += [
            f"--start={key}={value}"
            for key, value in zip(dataset.names, dataset.far_start, strict=True)
            if uses_far_start
        ]
        output = fit(np.column_stack([dataset.y, *dataset.xs]).tolist(), "--model", dataset.formula, *options)["y_on_x"]
        digits = [
            nist.count_correct_digits([get_coefficients(output, key)[entry] for entry in dataset.names], expected)
            for key, expected in (("value", dataset.values), ("standard_error", dataset.errors))
        ]
        if digits[0] < 10 or (digits[1] < 9 and name != "Lanczos1"):
            failures[name] = digits, output["remarks"]
    assert (len(datasets), failures) == (27, {})


def test_saturation_fit_disagrees_with_its_linearization(fit):
    output = fit(ENZYME, "--model", "V*x/(K + x)")["y_on_x"]
    assert get_coefficient_values(output) + get_coefficient_values(output, "standard_error") == pytest.approx(
        [99.61467, 5.247655, 2.9899, 0.544601], 2e-6
    )
    line = fit(ENZYME, "--transform-x", "inverse", "--transform-y", "inverse")
    assert "law_disagrees" in [warning["code"] for warning in line["warnings"]]


def test_consistent_linearization_gives_no_warning(fit):
    rows = np.column_stack([X, 5 * np.exp(-X / 9 + 0.01 * NOISE)]).tolist()
    assert fit(rows, "--transform-y", "ln")["warnings"] == []


def test_a_derived_quantity_uses_the_covariance(fit):
    output = fit(SIMPLE_POINTS, "--model", "a*x + b", "--derive", "x0 = -b/a")["derived"]["x0"]
    assert (output["value"], output["standard_error"]) == pytest.approx((-0.625, 1.760155))


@pytest.mark.parametrize("layout", ["plain", "log-spaced", "shuffled"])
def test_generated_curves_reach_the_reference_sse(fit_curve, layout):
    cases = curves.generate_cases(
        curves.COMMON_FORMULA_RANGES | (curves.UNCOMMON_FORMULA_RANGES if layout == "plain" else {}), 1, 7, layout
    )
    assert [
        c.formula for c in cases if fit_curve(c.formula, c.x, c.y).get("sse", np.inf) > c.reference_sse * (1 + 1e-5)
    ] == []


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_a_parameter_raised_to_a_power_takes_the_scale_of_x(fit_curve, unit):
    output = fit_curve("A*x^n/(K^n + x^n)", X * unit, 2 * X**3 / (64 + X**3))
    assert get_coefficient_values(output) == pytest.approx([2, 3, 4 * unit], rel=1e-8, abs=0)


EXPECTED_DERIVED = {
    "exponential": lambda p: {"half_life": p["tau"] * math.log(2), "rate": 1 / p["tau"]},
    "exponential-offset": lambda p: {"half_life": p["tau"] * math.log(2), "rate": 1 / p["tau"]},
    "two-exponentials": lambda p: {f"half_life{k}": p[f"tau{k}"] * math.log(2) for k in (1, 2)},
    "michaelis-menten": lambda p: {"initial_slope": p["Vmax"] / p["Km"]},
    "dose-response": lambda p: {"logEC50": math.log10(p["EC50"])},
    "logistic": lambda p: {"steepest_slope": p["L"] * p["k"] / 4},
    "gaussian": lambda p: {"FWHM": 2.354820045 * p["sigma"], "area": 2.506628275 * p["A"] * p["sigma"]},
    "lorentzian": lambda p: {"FWHM": 2 * p["gamma"], "area": math.pi * p["A"] * p["gamma"]},
    "sine": lambda p: {"period": 1 / p["f"], "omega": math.tau * p["f"]},
    "damped-sine": lambda p: (
        EXPECTED_DERIVED["sine"](p) | {"half_life": p["tau"] * math.log(2), "Q": math.pi * p["f"] * p["tau"]}
    ),
    "resonance": lambda p: {"bandwidth": p["f0"] / p["Q"]},
}


@pytest.mark.parametrize("name", MODELS)
def test_named_model_recovers_its_parameters(fit, name):
    true_parameters = {key: 0.4 * low + 0.6 * high for key, (low, high) in curves.NAMED_MODEL_RANGES[name].items()}
    x = np.linspace(0.01, 1, 80)
    y = curves.compile_formula(MODELS[name].formula, list(true_parameters))(x, *true_parameters.values())
    output = fit(np.column_stack([x, y]).tolist(), "--model", name)
    assert get_coefficients(output["y_on_x"]) == pytest.approx(true_parameters, 1e-8)
    derived = {key: entry["value"] for key, entry in output.get("derived", {}).items()}
    assert derived == pytest.approx(EXPECTED_DERIVED[name](true_parameters) if name in EXPECTED_DERIVED else {})


@pytest.mark.parametrize(
    ("options", "third_column", "sigma"),
    [((), None, None), (("--sigma-y", "w"), SIGMA, SIGMA), (("--weights", "w"), SIGMA**-2, SIGMA)],
)
def test_parameters_and_covariance_match_scipy(fit_curve, options, third_column, sigma):
    absolute_sigma = "--sigma-y" in options
    expected, covariance = optimize.curve_fit(
        evaluate_decay, X, Y, (5, 2, 1), sigma, absolute_sigma, **TIGHT_TOLERANCES
    )
    output = fit_curve(DECAY, X, Y, *options, third_column=third_column)
    assert get_coefficient_values(output) == pytest.approx(expected, 1e-7)
    assert np.array(output["covariance"]) == pytest.approx(covariance, 1e-5)
    assert output["degrees_of_freedom"] == len(X) - 3


@pytest.mark.parametrize("model", [DECAY, "A + tau*x + c*x^2"])
def test_sigma_x_fit_matches_a_latent_x_fit(fit_curve, model):
    function = curves.compile_formula(model, ["A", "tau", "c"])

    def compute_residuals(unknowns):
        return np.append((X - unknowns[3:]) / 0.1, (Y - function(unknowns[3:], *unknowns[:3])) / SIGMA)

    start = optimize.curve_fit(function, X, Y, (5, 2, 1))[0]
    expected = optimize.least_squares(compute_residuals, np.append(start, X), method="lm", **TIGHT_TOLERANCES)
    output = fit_curve(model, X, Y, "--sigma-y", "w", "--sigma-x", 0.1, third_column=SIGMA)
    assert [*get_coefficient_values(output), output["chi_squared"]] == pytest.approx(
        [*expected.x[:3], 2 * expected.cost], 1e-6
    )
    assert np.array(output["covariance"]) == pytest.approx(np.linalg.inv(expected.jac.T @ expected.jac)[:3, :3], 1e-4)


@pytest.mark.parametrize(
    ("constraint", "expand_parameters", "start"),
    [
        ("c = 0", lambda a, tau: (a, tau, 0), (5, 2)),
        ("tau = 2", lambda a, c: (a, 2, c), (5, 1)),
        ("A + c = 6.5", lambda a, tau: (a, tau, 6.5 - a), (5, 2)),
        ("A = 3*tau", lambda tau, c: (3 * tau, tau, c), (2, 1)),
        ("tau >= 3", lambda a, c: (a, 3, c), (5, 1)),
        ("0 <= c <= 0.5", lambda a, tau: (a, tau, 0.5), (5, 2)),
        ("tau >= 0", lambda *free: free, (5, 2, 1)),
    ],
)
def test_constrained_fit_matches_the_reduced_model(fit_curve, constraint, expand_parameters, start):
    free, covariance = optimize.curve_fit(
        lambda x, *free: evaluate_decay(x, *expand_parameters(*free)), X, Y, start, **TIGHT_TOLERANCES
    )
    output = fit_curve(DECAY, X, Y, "--constraint", constraint)
    assert get_coefficient_values(output) == pytest.approx(expand_parameters(*free), 1e-6)
    if constraint in ("tau >= 3", "0 <= c <= 0.5"):
        assert get_coefficient_values(output, "standard_error") == [None] * 3
    else:
        null_space_basis = np.array(
            [np.subtract(expand_parameters(*(free + step)), expand_parameters(*free)) for step in np.eye(len(free))]
        ).T
        errors = np.sqrt(np.diag(null_space_basis @ covariance @ null_space_basis.T))
        assert [error or 0 for error in get_coefficient_values(output, "standard_error")] == pytest.approx(errors, 1e-5)


def test_fully_fixed_model_is_evaluated_and_contradiction_is_reported(fit_curve):
    output = fit_curve(DECAY, X, Y, "--constraint=A = 5", "--constraint=tau = 2.5", "--constraint=c = 1")
    assert (output["sse"], output["degrees_of_freedom"]) == (pytest.approx(0.0025 * NOISE @ NOISE), len(X))
    assert "contradict" in fit_curve(DECAY, X, Y, "--constraint=tau >= 3", "--constraint=tau <= 2")["undefined"]


@pytest.mark.parametrize("name", ["Filip", "Longley"])
def test_a_linear_formula_is_solved_exactly(fit, reference, name):
    (path,) = reference.glob(f"*/{name}.dat")
    terms = [f"b{k}*x^{k}" for k in range(1, 11)] if name == "Filip" else [f"b{k}*x{k}" for k in range(1, 7)]
    output = fit(path, *nist.build_options(name)[:-2], "--model", " + ".join(["b0", *terms]))["y_on_x"]
    expected, errors, *_rest = nist.read_certified_values(path)
    assert (
        nist.count_correct_digits(
            get_coefficient_values(output) + get_coefficient_values(output, "standard_error"), expected + errors
        )
        > 13
    )


def test_asymmetric_interval_matches_the_profile_likelihood(fit_curve):
    x, y = np.arange(1.0, 9), np.array([1.1, 1.7, 3.0, 3.3, 4.4, 4.5, 5.6, 5.7])
    output = fit_curve("V*x/(K + x)", x, y)
    k, limit = output["coefficients"]["K"], output["sse"] * (1 + stats.f.ppf(0.95, 1, 6) / 6)

    def compute_excess_sse(k):
        return np.linalg.lstsq((x / (k + x))[:, None], y)[1][0] - limit

    assert k["interval_method"] == "profile"
    assert k["interval"] == pytest.approx(
        [optimize.brentq(compute_excess_sse, end, k["value"]) for end in (0.1, 1e4)], 1e-3
    )
    assert "interval_method" not in fit_curve(DECAY, X, Y)["coefficients"]["tau"]


@pytest.mark.parametrize(
    ("model", "y", "expected"),
    [
        ("sine", -2 * np.sin(2 * np.pi * 0.3 * X + 1) + 1, [2, 0.3, 1 - np.pi, 1]),
        ("sine", np.sin(2 * np.pi * 4.7 * X + 1) + 1, [1, 0.7, 1, 1]),
        ("A*cos(w*x - p)", 3 * np.cos(-2 * X + 9), [3, 2, 9 - 2 * np.pi]),
        ("A*sin(w*x)", -3 * np.sin(2 * X), [-3, 2]),
        ("A*exp(-((x - m)/w)^2)", -np.exp(-((X - 4) ** 2)), [-1, 4, 1]),
        (
            "A/(1 + ((x - m)/w)^2) + B/(1 + ((x - n)/v)^2)",
            5 / (1 + (X - 7) ** 2) + 1 / (1 + ((X - 2) / 0.5) ** 2),
            [1, 2, 0.5, 5, 7, 1],
        ),
        ("dose-response", 10 + 80 / (1 + (X / 3) ** 2), [10, 90, 3, -2]),
        ("dose-response", 10 + 80 * X**2 / (9 + X**2), [10, 90, 3, 2]),
        ("power", 3 * X**0.5, [3, 0.5]),
        ("exponential", 3 * np.exp(X / 2), [3, -2]),
    ],
)
def test_parameters_are_in_canonical_form(fit_curve, model, y, expected):
    output = fit_curve(model, X, y + 1e-6 * NOISE)
    assert get_coefficient_values(output) == pytest.approx(expected, 1e-4)
    assert all(get_coefficient_values(output, "standard_error"))


def test_initial_values_select_a_local_minimum(fit_curve):
    y = 2 * np.exp(-((X - 2) ** 2)) + np.exp(-((X - 8) ** 2))
    output = fit_curve("A*exp(-((x - m)/w)^2)", X, y, "--start", "m=7.5", "--start", "w=1")
    assert get_coefficients(output)["m"] == pytest.approx(8, 1e-3)
    assert "poorer" in output["remarks"][0]


def test_timestamps_are_fitted_relative_to_a_reported_origin(fit_curve):
    output, unshifted = fit_curve(DECAY, 1.7e9 + 60 * X, Y), fit_curve(DECAY, 60 * X, Y)
    assert (output["origin"], get_coefficient_values(output)) == (
        1.7e9,
        pytest.approx(get_coefficient_values(unshifted)),
    )


def build_time_series_csv(day=""):
    return "time,T\n" + "".join(f"{day}09:{k:02}:00,{20 + 60 * math.exp(-k / 12) + NOISE[k] / 99}\n" for k in range(41))


@pytest.mark.parametrize("day", ["", "2026-03-01 "])
@pytest.mark.parametrize(
    ("model", "expected_pattern"),
    [("exponential-offset", r"τ +(12\.00|11\.99)"), ("a*x + b", r"a +-1\.2.*\n +b +6\d\.")],
)
def test_time_axis_reports_its_origin_and_unit(file_of, capsys, day, model, expected_pattern):
    assert main(["fit", str(file_of(build_time_series_csv(day))), "--model", model]) == 0
    report = capsys.readouterr().out
    assert f"x: minutes since {day}09:00:00" in report
    assert re.search(expected_pattern, report)


def test_million_point_fit_matches_scipy():
    x = np.linspace(0, 10, 10**6)
    y = evaluate_decay(x, 5, 2.5, 1) + 0.05 * np.random.default_rng(0).standard_normal(len(x))
    expected, covariance = optimize.curve_fit(evaluate_decay, x, y, (5, 2.5, 1))
    output = lsqgui.fit(x, y, DECAY).to_dict()["y_on_x"]
    assert get_coefficient_values(output) == pytest.approx(expected, 1e-7)
    assert np.array(output["covariance"]) == pytest.approx(covariance, 1e-4)


def test_narrow_peak_is_found_in_large_shuffled_data():
    random = np.random.default_rng(0)
    x = random.permutation(np.linspace(0, 1000, 100_000))
    y = np.exp(-((x - 617) ** 2) / (2 * 0.2**2)) + 0.005 * x + 0.05 * random.standard_normal(len(x))
    output = get_coefficients(lsqgui.fit(x, y, "gaussian").to_dict()["y_on_x"])
    assert (output["mu"], output["sigma"]) == pytest.approx((617, 0.2), abs=0.02)


def test_frequency_is_found_for_thousands_of_cycles():
    x = np.linspace(0, 1, 30_000)
    y = np.sin(2 * np.pi * 3217.3 * x + 1) + 0.3 * np.random.default_rng(0).standard_normal(len(x))
    assert get_coefficients(lsqgui.fit(x, y, "sine").to_dict()["y_on_x"])["f"] == pytest.approx(3217.3, abs=0.01)


def test_unidentifiable_parameters_have_no_standard_errors(fit_curve):
    output, line = fit_curve("a*b*x + c", X, Y), fit_curve("a*x + c", X, Y)
    assert get_coefficient_values(output, "standard_error") == [
        None,
        None,
        pytest.approx(get_coefficient_values(line, "standard_error")[1]),
    ]
    assert "a, b." in output["remarks"][0]
    assert output["sse"] == pytest.approx(line["sse"])


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        (DECAY, [1, 2], [3, 1]),
        ("a + b*x + c*x^2", [1, 2], [3, 1]),
        ("gaussian", [1, 2, 3], [1, 3, 2]),
        (DECAY, [1], [3]),
        (DECAY, [2] * 5, [1, 2, 3, 4, 5]),
        (DECAY, X, 0 * X + 3),
        (DECAY, X, 0 * X),
        ("gaussian", X, 0 * X + 3),
        ("sine", X, 0 * X + 3),
    ],
)
def test_underdetermined_fit_reports_unidentifiable_parameters(fit_curve, model, x, y):
    output = fit_curve(model, x, y)
    assert "cannot tell" in output["remarks"][0]
    assert None in get_coefficient_values(output, "standard_error")


@pytest.mark.parametrize("model", ["logarithm", "a*ln(x)^2*exp(k*x)", "a/x + b"])
def test_domain_error_names_the_row(fit_curve, model):
    assert "no value at row 1 " in fit_curve(model, X, Y)["undefined"]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (DECAY, 2 * X + 1),
        ("V*x/(K + x)", 2 * X),
        ("exp(a) + x", X - 1),
        ("A*exp(-x/tau)", 1.0 * (X == 0) - 0.01 * (X == 0.25)),
    ],
)
def test_diverging_fit_is_reported_as_not_converged(fit_curve, model, y):
    output = fit_curve(model, X, y)
    assert "does not settle" in output["undefined"]


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_fit_is_undefined_when_y_squared_overflows_or_underflows(fit_curve, scale):
    assert "Scale y" in fit_curve(DECAY, X, Y * scale)["undefined"]


@pytest.mark.parametrize(
    ("model", "expected_text"),
    [("gausian", "gaussian"), ("ax+b", "a*x"), ("exp(", ""), ("2*x", "no parameter"), ("a*t + b", "formula in x")],
)
def test_invalid_model_error_suggests_a_correction(refusal, model, expected_text):
    assert expected_text in refusal(SIMPLE_POINTS, "--model", model)


def test_formula_with_two_predictors_recovers_its_parameters(fit):
    z = np.random.default_rng(2).uniform(1, 3, len(X))
    rows = np.column_stack([X, 2 * z**1.5 * np.exp(-0.3 * X), z]).tolist()
    output = fit(rows, "--x=x", "--x=w", "--y=y", "--model", "A*x2^n*exp(-k*x1)")["y_on_x"]
    assert get_coefficient_values(output) == pytest.approx([2, 1.5, 0.3])


def test_formula_settings_round_trip_through_a_document(fit, tmp_path):
    result = lsqgui.fit(X, Y, DECAY, start={"tau": 2}, constraint="c = 1", derive="k = 1/tau", sigma_y=0.05)
    result.save(tmp_path / "work.lsq")
    assert fit(tmp_path / "work.lsq") == result.to_dict()


def test_the_ranking_puts_the_true_model_first(file_of, capsys):
    assert main(["models", str(file_of(np.column_stack([X + 1, 3 * np.sin(X) + 0.1 * NOISE]).tolist()))]) == 0
    assert capsys.readouterr().out.split()[:3] == ["--model", "sine", "best"]


def build_concentration_csv():
    t = np.arange(1, 25) / 2
    c = 12 * 1.4 / 1.25 * (np.exp(-0.15 * t) - np.exp(-1.4 * t)) + 0.05 * np.random.default_rng(1).normal(size=len(t))
    return "t (h),c\n" + "".join(f"{a},{b}\n" for a, b in zip(t, c, strict=True))


def test_symmetric_solution_is_reported_and_selected_by_a_constraint(fit):
    formula = "ka*A/(ke-ka)*(exp(-ka*t)-exp(-ke*t))"  # in the column's own name
    assert "just as well with ka and ke exchanged" in str(fit(build_concentration_csv(), "--model", formula))
    constrained = fit(build_concentration_csv(), "--model", formula, "--constraint", "ka >= ke")
    assert "exchanged" not in str(constrained)
    assert constrained["y_on_x"]["coefficients"]["ka"]["value"] == pytest.approx(1.4, rel=0.05)


def test_permuted_like_terms_are_not_a_symmetric_solution(fit):
    assert "exchanged" not in str(fit(build_concentration_csv(), "--model", "A*exp(-p*x) + B*exp(-q*x)"))


def test_prediction_error_propagates_sigma_x_through_the_slope(fit):
    rows = [(1, 2.1), (2, 3.9), (3, 6.2), (4, 7.9)]
    output = fit(rows, "--model", "k*x", "--sigma-x", 0.1, "--at", 2)
    k, (at,) = output["y_on_x"]["coefficients"]["k"]["value"], output["predictions"]
    assert at["prediction_standard_error"] == pytest.approx(np.hypot(at["standard_error"], 0.1 * k))
