"""Diagnostic warnings: each detects its condition, and false positives are rare."""

import numpy as np
import pytest

import lsqgui

X = np.linspace(1, 10, 40)
NOISE = np.random.default_rng(0).normal(0, 0.1, 40)
SHUFFLED_X = np.random.default_rng(1).permutation(X)
X_WITH_LEVERAGE_POINT = np.append(X[1:], 200)


def get_warning_codes(x, y, **options):
    return [warning["code"] for warning in lsqgui.fit(x, y, **options).to_dict()["warnings"]]


@pytest.mark.parametrize(
    ("code", "x", "residuals", "options"),
    [
        ("chi_squared_high", X, NOISE, {"sigma_y": 0.04}),
        ("chi_squared_low", X, NOISE, {"sigma_y": 0.4}),
        ("residuals_curve", X, NOISE + 0.03 * X**2, {}),
        ("residuals_drift", SHUFFLED_X, NOISE + 0.1 * X, {}),
        ("spread_grows", X, np.resize([0.1, -0.1], 40) * X, {}),
        ("spread_shrinks", X, np.resize([0.1, -0.1], 40) * X[::-1], {}),
        ("one_point_decides", X_WITH_LEVERAGE_POINT, NOISE, {}),
        ("outliers", X, NOISE + (np.arange(40) == 17), {}),
    ],
)
def test_each_violated_assumption_gives_its_warning(code, x, residuals, options):
    assert get_warning_codes(x, 2 * x + 1 + residuals, **options) == [code]


def test_false_positive_rate_is_below_five_percent():
    random, warned = np.random.default_rng(2), []
    for trial in range(400):
        x = random.uniform(1, 10, random.choice([6, 10, 20, 50, 200]))
        x = np.linspace(1, 10, len(x)) if trial % 3 else x
        options = [{}, {"sigma_y": 0.1}, {"degree": 2}, {"weights": "1/x^2"}][trial % 4]
        noise = random.normal(0, 0.1, len(x)) * (x if "weights" in options else 1)
        warned.append(bool(get_warning_codes(x, 2 * x + 1 + noise, **options)))
    assert np.mean(warned) < 0.05


@pytest.mark.parametrize("options", [{"degree": 2}, {"weights": "1/x^2"}])
def test_calibration_standards_give_no_leverage_warning(options):
    x = np.array([1, 5, 10, 20, 50, 75, 100] if "weights" in options else [1, 2, 5, 10, 20, 50, 100])
    assert "one_point_decides" not in get_warning_codes(x, 2 * x + NOISE[:7], **options)


def test_misspecified_model_gives_curvature_and_identifiability_warnings():
    x = np.array([0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 10, 12, 16, 24])
    rise_and_fall = 13 * (np.exp(-x / 7) - np.exp(-x / 0.8)) + NOISE[:14]
    assert get_warning_codes(x, rise_and_fall, model="A*exp(-x/tau) + c") == ["residuals_curve", "not_determined"]
    assert get_warning_codes(x, rise_and_fall, model="two-exponentials") == []


@pytest.mark.parametrize(("model", "suggestion"), [("exp(Bx) + c*x", "“B*x”")])
def test_probable_typo_gives_a_suggestion(model, suggestion):
    warning = lsqgui.fit(X, 3 * np.exp(-X / 4) + NOISE, model=model).to_dict()["warnings"][0]
    assert (warning["code"], suggestion in warning["text"]) == ("odd_parameter", True)


def test_peak_centre_outside_the_data_gives_a_warning():
    for centre, expected in ((5, []), (-1, ["centre_outside"])):
        y = 50 * np.exp(-((X - centre) ** 2) / 18) + NOISE / 100
        assert get_warning_codes(X, y, model="gaussian") == expected


def test_sharing_unequal_parameters_gives_a_warning():
    for slope, expected in ((2, []), (2.1, ["series_disagree"])):
        assert get_warning_codes(X, np.column_stack([2 * X + NOISE, slope * X + NOISE[::-1]]), share="a") == expected
