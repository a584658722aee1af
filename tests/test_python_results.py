"""The result object of `lsqgui.fit`."""

import base64
import copy
import os
import pickle
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize

import lsqgui
from lsqgui.analysis import fit_cache
from tests.helpers import MARKUP_HEADER

X = np.linspace(0.5, 10, 20)
NOISE = np.random.default_rng(0).normal(0, 0.1, 20)
LINE = 2 * X + 1 + NOISE
DECAY = 5 * np.exp(-X / 3) + 1 + NOISE
DATES = pd.date_range("2025-03-01", periods=20, freq="h")
GROUP = np.tile(["cold", "warm"], 10)

CASES = {
    "line": (X, LINE, {"derive": "root = -b/a"}),
    "sigma": (X, LINE, {"sigma_y": 0.1}),
    "york": (X, LINE, {"sigma_x": 0.1, "sigma_y": 0.1}),
    "only_sigma_x": (X, LINE, {"sigma_x": 0.1}),
    "fixed_slope": (X, LINE, {"constraint": "a = 2"}),
    "two_points": (X[:2], LINE[:2], {}),
    "plane": (np.column_stack([X, X**3]), LINE, {}),
    "transformed": (X, DECAY, {"transform_y": "ln", "degree": 2}),
    "formula": (X, DECAY, {"model": "exponential-offset", "derive": "k = 1/tau"}),
    "profile_intervals": (X[:6], DECAY[:6], {"model": "exponential-offset"}),
    "dated_line": (DATES, LINE, {"derive": "twice = 2*a"}),
    "dated_formula": (DATES, DECAY, {"model": "exponential-offset", "derive": "k = 1/tau"}),
    "groups": (X, DECAY, {"model": "exponential-offset", "group": GROUP, "share": "tau"}),
    "replicates": (X, np.column_stack([LINE, LINE[::-1]]), {"replicates": True}),
}


@pytest.fixture(params=CASES)
def result(request):
    x, y, options = CASES[request.param]
    return lsqgui.fit(x, y, **options)


def assert_estimates_match(estimates, expected):
    assert list(estimates) == list(expected)
    for name, estimate in estimates.items():
        interval = estimate.interval and [end if np.isfinite(end) else None for end in estimate.interval]
        assert (estimate.value, estimate.standard_error) == (expected[name]["value"], expected[name]["standard_error"])
        assert interval == expected[name]["interval"]
        assert "p_value" not in expected[name] or estimate.p_value == expected[name]["p_value"]


def test_attributes_agree_with_the_json(result):
    output = result.to_dict()
    for series, expected in zip(result.series.values(), output.get("series", [output]), strict=True):
        methods = {"y_on_x": series.y_on_x, "x_on_y": series.x_on_y, "orthogonal": series.orthogonal}
        for key, method in methods.items():
            assert method.is_defined == ("coefficients" in expected.get(key, ()))
            if method.is_defined:
                assert_estimates_match(method.parameters, expected[key]["coefficients"])
                assert (method.covariance is None and expected[key]["covariance"] is None) or np.array_equal(
                    method.covariance, np.array(expected[key]["covariance"], float), equal_nan=True
                )
                assert (method.r_squared, method.sse) == (expected[key]["r_squared"], expected[key]["sse"])
        assert_estimates_match(series.derived, expected.get("derived", {}))
        assert series.r_squared == expected[expected["leading"]]["r_squared"]
    assert [(item.code, item.text) for item in result.warnings] == [(w["code"], w["text"]) for w in output["warnings"]]


def test_line_agrees_with_statsmodels():
    result, expected = lsqgui.fit(X, LINE), sm.OLS(LINE, sm.add_constant(X, prepend=False)).fit()
    expected_table = np.column_stack([expected.params, expected.bse, expected.conf_int(), expected.pvalues])
    table = result.to_pandas()
    assert list(table.index) == ["a", "b"]
    assert list(table) == ["value", "standard_error", "interval_low", "interval_high", "p_value"]
    assert table.to_numpy() == approx(expected_table)
    assert result.covariance == approx(expected.cov_params())
    assert result.fitted_values == approx(expected.fittedvalues)
    assert result.residuals == approx(expected.resid)
    assert result.r_squared == approx(expected.rsquared)
    assert result.x_on_y.residuals == approx(sm.OLS(X, sm.add_constant(LINE)).fit().resid)
    assert result.x_on_y.fitted_values + result.x_on_y.residuals == approx(X)


def test_formula_agrees_with_scipy():
    values, covariance = optimize.curve_fit(lambda x, a, tau, c: a * np.exp(-x / tau) + c, X, DECAY, (5, 3, 1))
    result = lsqgui.fit(X, DECAY, "A*exp(-x/tau) + c", derive="half_life = tau*ln(2)")
    assert result.covariance == approx(covariance, rel=1e-4)
    assert float(result.parameters["tau"]) == approx(values[1])
    assert result.derived["half_life"].standard_error == approx(np.sqrt(covariance[1, 1]) * np.log(2), rel=1e-4)


def test_primary_fit_gives_y_from_x_when_only_x_has_errors():
    slope, intercept = np.polyfit(LINE, X, 1)
    result = lsqgui.fit(X, LINE, sigma_x=0.1)
    assert result.parameters["a"].value == approx(1 / slope)
    assert result.fitted_values == approx((X - intercept) / slope)


def test_rows_that_are_not_fitted_are_nan():
    y, weights = LINE.copy(), np.ones(20)
    y[3], weights[5] = np.nan, 0
    is_fitted = ~np.isin(range(20), [0, 3, 5])
    expected = np.where(is_fitted, np.polyval(np.polyfit(X[is_fitted], np.log(y[is_fitted]), 1), X), np.nan)
    result = lsqgui.fit(X, y, weights=weights, x_from=X[1], transform_y="ln")
    assert result.fitted_values == approx(expected, nan_ok=True)
    assert result.residuals == approx(np.log(y) - expected, nan_ok=True)


def test_groups_are_merged_by_row_and_y_columns_are_stacked():
    expected = np.empty(20)
    for rows in (slice(0, None, 2), slice(1, None, 2)):
        expected[rows] = DECAY[rows] - np.polyval(np.polyfit(X[rows], DECAY[rows], 1), X[rows])
    grouped = lsqgui.fit(X, DECAY, group=GROUP)
    assert grouped.residuals == approx(expected)
    assert grouped.series["warm"].residuals == approx(np.where(GROUP == "warm", expected, np.nan), nan_ok=True)
    assert grouped.predict(2, series="warm") == approx(np.polyval(np.polyfit(X[1::2], DECAY[1::2], 1), 2))
    assert list(grouped.to_pandas().index) == [("cold", "a"), ("cold", "b"), ("warm", "a"), ("warm", "b")]
    ys = np.column_stack([LINE, DECAY])
    assert lsqgui.fit(X, ys).fitted_values == approx(np.vander(X, 2) @ np.polyfit(X, ys, 1))
    mean_line = np.polyval(np.polyfit(X, ys.mean(axis=1), 1), X)
    assert lsqgui.fit(X, ys, replicates=True).residuals == approx(ys - mean_line[:, None])


def test_several_series_have_only_their_shared_parameters():
    assert list(lsqgui.fit(X, LINE, group=GROUP, share="a").parameters) == ["a"]
    with pytest.raises(lsqgui.UserError, match=r"series\[name\]: cold, warm"):
        _parameters = lsqgui.fit(X, LINE, group=GROUP).parameters


def test_series_with_equal_names_stay_distinct():
    frame = pd.DataFrame(np.column_stack([LINE, -LINE]), columns=["v", "v"])
    slopes = {name: series.parameters["a"].value for name, series in lsqgui.fit(X, frame).series.items()}
    assert slopes == approx({"v": 2, "v (2)": -2}, abs=0.05)


def test_an_undefined_fit_raises_its_reason():
    result = lsqgui.fit([1, 1], [2, 2])
    assert not result.is_defined
    with pytest.raises(lsqgui.UserError, match="Add another"):
        _parameters = result.parameters
    with pytest.raises(lsqgui.UserError, match="x_on_y applies only to a straight line"):
        _parameters = lsqgui.fit(X, LINE, degree=2).x_on_y.parameters


def test_pickling_preserves_the_result_without_refitting(result, monkeypatch, qapp):
    result._repr_html_()
    expected, residuals = result.to_dict(), result.residuals
    monkeypatch.setattr("lsqgui.fitting.methods.fit_formula", None)
    for clone in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert clone.parameters == result.parameters
        assert clone.residuals == approx(residuals, nan_ok=True)
        assert not clone.residuals.flags.writeable
        assert clone.to_dict() == expected
    for series in result.series.values():
        assert pickle.loads(pickle.dumps(series.derived)) == series.derived


def test_the_result_is_immutable_and_independent_of_the_inputs():
    x, frame = X.copy(), pd.DataFrame({"v": LINE, "s": np.ones(20)})
    result = lsqgui.fit(x, "v", data=frame, sigma_y="s")
    x[:], frame.iloc[:, :] = 0, 0
    assert result.to_dict() == lsqgui.fit(X, {"v": LINE}, sigma_y={"s": np.ones(20)}).to_dict()
    for target, name in ((result, "parameters"), (result, "other"), (result.parameters["a"], "interval")):
        with pytest.raises(AttributeError):
            setattr(target, name, None)
    with pytest.raises(TypeError):
        result.parameters["a"] = None
    for array in (result.covariance, result.fitted_values, result.residuals):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_reading_parameters_runs_no_diagnostics(monkeypatch):
    monkeypatch.setattr(fit_cache.FitCache, "get_diagnostics", None)
    low, high = lsqgui.fit(X, LINE).parameters["a"].interval
    assert low < 2 < high


class TagCollector(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_html_has_the_table_and_the_figure_and_escapes_text(qapp):
    result = lsqgui.fit({MARKUP_HEADER: X}, {'"><i>': LINE, MARKUP_HEADER + "2": DECAY}, at=2, unknown=3)
    html = result._repr_html_()
    page = TagCollector(html)
    assert page.tags == {"div", "h4", "p", "table", "tr", "th", "td", "img"}
    assert any(text.startswith(MARKUP_HEADER) for text in page.texts)
    assert f"{np.polyfit(X, LINE, 1)[0]:.6g}" in page.texts
    assert base64.b64decode(re.search(r'base64,([^"]+)', html)[1]).startswith(b"\x89PNG")
    assert "Add another" in lsqgui.fit([1, 1], [2, 2])._repr_html_()


def test_html_needs_no_display():
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in variables}
    code = "import lsqgui; assert '<img' in lsqgui.fit([1, 2, 3], [1, 3, 4])._repr_html_()"
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
