"""Dates and times: one origin and one unit for the panel, Derive, constraints, starting values and all series."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize, stats

import lsqgui
from tests.helpers import CASES, get_coefficient_values

COOLING = CASES / "clock_cooling.csv"
MINUTES, CELSIUS = np.arange(5) * 5.0, np.loadtxt(COOLING, delimiter=",", skiprows=1, usecols=1)
LINE = stats.linregress(MINUTES, CELSIUS)
CURVES = {case["name"]: case for case in json.loads((CASES / "curves.json").read_text())}


def format_runs(runs):
    """Return a CSV of `runs`, each a name with its first time, its minutes and its values."""
    rows = (
        f"{name},{np.datetime64(start) + np.timedelta64(round(minute * 60), 's')},{y}\n"
        for name, (start, minutes, ys) in runs.items()
        for minute, y in zip(minutes, ys, strict=True)
    )
    return "run,time,U (V)\n" + "".join(rows)


def get_displayed(line, key="value"):
    return get_coefficient_values(line["displayed"], key)


def test_derive_uses_the_displayed_origin_and_unit(fit, run_report):
    options = "--derive", "q = b", "--derive", "t0 = -b/a"
    derived = fit(COOLING, *options)["derived"]
    assert (derived["q"]["value"], derived["q"]["standard_error"]) == approx((LINE.intercept, LINE.intercept_stderr))
    assert (derived["t0"]["value"], derived["t0"]["unit"]) == (approx(-LINE.intercept / LINE.slope), "min")
    assert "q 76.7 ± 2.6" in run_report(COOLING, *options)


@pytest.mark.parametrize(("unit", "minutes_per_unit"), [("s", 1 / 60), ("min", 1), ("h", 60), ("day", 1440)])
def test_time_unit_changes_what_is_displayed_and_not_the_stored_coefficients(fit, unit, minutes_per_unit):
    output = fit(COOLING, "--time-unit", unit, "--derive", "rate = a")
    assert output["derived"]["rate"]["value"] == approx(LINE.slope * minutes_per_unit)
    assert output["y_on_x"]["displayed"]["x"]["time_unit"] == unit
    assert get_coefficient_values(output["y_on_x"])[0] == approx(LINE.slope * 1440)


def test_time_unit_needs_a_temporal_column(refusal):
    assert "dates or times" in refusal([(1, 2), (2, 3)], "--time-unit", "h")


def test_constraint_names_the_displayed_intercept(fit):
    line = fit(COOLING, "--constraint", "b = 80")["y_on_x"]
    assert get_displayed(line) == approx([MINUTES @ (CELSIUS - 80) / (MINUTES @ MINUTES), 80])


def test_constraint_on_a_formula_is_in_the_displayed_unit(fit):
    line = fit(COOLING, "--model", "exponential-offset", "--constraint", "tau = 20")["y_on_x"]
    amplitude, offset = np.polyfit(np.exp(-MINUTES / 20), CELSIUS, 1)
    assert get_displayed(line) == approx([amplitude, 20, offset])
    assert get_coefficient_values(line)[1] == approx(20 / 1440)


def test_starting_value_of_a_location_counts_from_the_displayed_origin(fit):
    minutes = np.arange(60.0)
    y = 5 * np.exp(-((minutes - 15) ** 2) / 8) + 3 * np.exp(-((minutes - 45) ** 2) / 8)
    text = format_runs({"a": ("2025-03-01T10:00", minutes, y)})
    line = fit(text, "--model", "A*exp(-(x - mu)^2/w)", "--start", "mu=44", "--start", "w=8")["y_on_x"]
    assert get_displayed(line) == approx([3, 45, 8], rel=1e-5)


@pytest.mark.parametrize(("options", "period"), [((), "(1/24)"), (("--time-unit", "min"), "60")])
def test_constant_in_a_formula_is_in_days_unless_a_unit_is_named(fit, options, period):
    minutes = np.arange(0, 150, 7.0)
    text = format_runs({"a": ("2025-03-01T10:00", minutes, 2 * np.sin(2 * np.pi * minutes / 60 + 0.5))})
    line = fit(text, "--model", f"A*sin(2*pi*x/{period} + p)", *options)["y_on_x"]
    assert get_displayed(line) == approx([2, 0.5], rel=1e-6)


def test_series_share_one_origin(fit):
    output = fit(CASES / "dated_decays.csv", "--group", "run", "--model", "exponential")
    frame = pd.read_csv(CASES / "dated_decays.csv", parse_dates=["date"])
    frame["day"] = (frame.date - frame.date.min()).dt.days
    first, second = (
        optimize.curve_fit(lambda t, a, tau: a * np.exp(-t / tau), run.day, run.v, (10, 10))[0]
        for _name, run in frame.groupby("run", sort=False)
    )
    assert [get_coefficient_values(series["y_on_x"]) for series in output["series"]] == [
        approx(first, 1e-6),
        approx(second, 1e-6),
    ]
    assert output["differences"][0]["A"]["value"] == approx(second[0] - first[0], abs=1e-5)
    assert output["differences"][0]["A"]["p_value"] == approx(output["comparison"]["A"]["p_value"], abs=0.01)


def test_runs_on_different_days_each_count_from_their_start(fit, run_report):
    minutes, noise = np.arange(10.0), np.random.default_rng(0).normal(0, 0.02, (2, 10))
    ys = 5 * np.exp(-minutes / 3) + noise
    text = format_runs({"a": ("2025-03-01T10:00", minutes, ys[0]), "b": ("2025-03-09T16:00", minutes, ys[1])})
    options = "--group", "run", "--model", "exponential", "--share", "A", "--share", "tau"
    expected = optimize.curve_fit(lambda t, a, tau: a * np.exp(-t / tau), np.tile(minutes, 2), ys.ravel(), (5, 3))[0]
    assert [get_displayed(series["y_on_x"]) for series in fit(text, *options)["series"]] == [approx(expected, 1e-5)] * 2
    assert "each is counted from its own start" in run_report(text, *options)


def test_intercepts_are_compared_and_shared_at_the_displayed_origin(fit):
    minutes, noise = np.arange(8.0), np.random.default_rng(1).normal(0, 0.2, (2, 8))
    ys = 4 + np.outer([1, 2], minutes) + noise
    text = format_runs({"a": ("2025-03-01T10:00", minutes, ys[0]), "b": ("2025-03-01T10:00", minutes, ys[1])})
    x, run = np.tile(minutes, 2), np.repeat([0, 1], 8)
    separate = sm.OLS(ys.ravel(), np.column_stack([np.ones(16), run, x, x * run])).fit()
    output = fit(text, "--group", "run")
    assert output["comparison"]["b"]["p_value"] == approx(separate.pvalues[1], rel=1e-4)
    assert output["differences"][0]["b"]["value"] == approx(separate.params[1], rel=1e-4)
    assert output["differences"][0]["a"]["value"] == approx(separate.params[3] * 1440, rel=1e-6)
    shared = sm.OLS(ys.ravel(), np.column_stack([x * (1 - run), x * run, np.ones(16)])).fit()
    second = fit(text, "--group", "run", "--share", "b")["series"][1]["y_on_x"]
    assert get_displayed(second) + get_displayed(second, "standard_error") == approx(
        [*shared.params[1:], *shared.bse[1:]]
    )


@pytest.mark.parametrize("name", ["own-epoch", "delayed-start-far-x"])
def test_formula_with_its_own_origin_is_fitted_as_typed(fit, name):
    case = CURVES[name]
    line = fit(list(zip(case["x"], case["y"], strict=True)), "--model", case["formula"])["y_on_x"]
    assert dict(zip(line["coefficients"], get_coefficient_values(line), strict=True)) == approx(
        case["params"], rel=1e-4
    )
    assert line["origin"] == 0


def test_durations_count_from_zero():
    result = lsqgui.fit(pd.to_timedelta([2, 4, 6, 8], unit="min"), [5.0, 9, 13, 17]).to_dict()
    assert get_displayed(result["y_on_x"]) == approx([2, 1])


def test_exact_law_on_dates_does_not_disagree_with_its_line(fit):
    minutes = np.arange(12.0)
    y = 5 * np.exp(-minutes / 8 + np.random.default_rng(2).normal(0, 0.01, 12))
    assert fit(format_runs({"a": ("2025-03-01T10:00", minutes, y)}), "--transform-y", "ln")["warnings"] == []


def test_derived_quantity_matches_the_listed_coefficient_far_from_the_origin(run_report):
    rows = [(2000 + k, round(0.3 * k * k + k + (-1) ** k * 0.01, 3)) for k in range(8)]
    lines = run_report(rows, "--degree", 2, "--derive", "q = c1").splitlines()
    coefficient, derived = (
        next(line.split(" ", 2)[2] for line in lines if line.startswith(f" {n} ")) for n in ("c1", "q")
    )
    assert coefficient == derived


def test_uncertainties_of_times_are_in_the_displayed_unit(fit, run_report):
    output, text = fit(COOLING, "--unknown=40"), run_report(COOLING, "--unknown=40")
    assert f" {output['unknowns'][0]['standard_error'] * 1440:.2g} min " in text
    assert f"|slope| {output['lod'] * 1440:.4g} min" in text


def test_constant_sigma_is_in_the_named_time_unit(fit, run_report):
    options = "--time-unit=min", "--sigma-x=0.5"
    residuals = MINUTES - np.polyval(np.polyfit(CELSIUS, MINUTES, 1), CELSIUS)
    assert fit(COOLING, *options)["x_on_y"]["chi_squared"] == approx(residuals @ residuals / 0.25)
    assert "σx: 0.5 min" in run_report(COOLING, *options)
