"""The multi-start search on hard cases: frequencies above the Nyquist frequency, and singular normal equations."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lsqgui

CASES_DIRECTORY = Path(__file__).parents[1] / "cases"
CASES = {case["name"]: case for case in json.loads((CASES_DIRECTORY / "curves.json").read_text())}


def run_fit(x, y, model, **options):
    output = lsqgui.fit(x, y, model, **options).to_dict()["y_on_x"]
    return output["sse"], {name: entry["value"] for name, entry in output["coefficients"].items()}


@pytest.mark.parametrize("name", ["known-period-sparse", "degrees-as-radians", "radians-as-a-parameter"])
def test_typed_frequency_is_never_rejected(name):
    case = CASES[name]
    sse, parameters = run_fit(case["x"], case["y"], case["formula"])
    assert sse == approx(case["best_sse"])
    if name == "degrees-as-radians":
        parameters["p"] %= np.pi
    assert parameters == approx(case["params"], rel=1e-5)


@pytest.mark.parametrize(
    "options",
    [{"constraint": text} for text in ("3 <= P <= 4", "P <= 4", "P >= 3", "2.5 <= P <= 100")] + [{"start": {"P": 3.5}}],
)
def test_period_is_found_with_bounds_or_an_initial_value(options):
    case = CASES["free-period-sparse"]
    sse, _parameters = run_fit(case["x"], case["y"], case["formula"], **options)
    assert sse <= case["best_sse"] * (1 + 1e-6)


def test_fixed_period_is_fitted():
    case = CASES["free-period-sparse"]
    sse, _parameters = run_fit(case["x"], case["y"], case["formula"], constraint="P = 3.5")
    assert sse == approx(CASES["known-period-sparse"]["best_sse"])


@pytest.mark.parametrize(
    ("constraint", "expected"), [("f >= 0", 0.13), ("0 <= f <= 20", 0.13), ("f >= 3", 3.13), ("7.5 <= f <= 8", 7.87)]
)
def test_lowest_alias_within_bounds_is_chosen(constraint, expected):
    x = np.arange(40.0)
    y = np.sin(2 * np.pi * 0.13 * x + 1) + 0.05 * np.random.default_rng(0).standard_normal(len(x))
    assert run_fit(x, y, "sine", constraint=constraint)[1]["f"] == approx(expected, abs=2e-3)


def test_eight_lorentzians_give_a_fit_and_no_traceback(fit):
    case = CASES["l8-1"]
    output = fit(CASES_DIRECTORY / "eight_lorentzians.csv", "--model", case["formula"])["y_on_x"]
    x, y = np.loadtxt(CASES_DIRECTORY / "eight_lorentzians.csv", delimiter=",", skiprows=1).T
    assert case["best_sse"] * (1 - 1e-6) <= output["sse"] < 0.2 * len(x) * y.var()


def test_fit_is_scale_invariant_when_y_to_the_fourth_overflows():
    x = np.linspace(0, 1, 14)
    y = np.exp(-3 * x) + 0.01 * np.random.default_rng(0).standard_normal(len(x))
    tau = run_fit(x, y, "exponential-offset")[1]["tau"]
    assert run_fit(x, 1e100 * y, "exponential-offset")[1]["tau"] == approx(tau)
