"""σ belongs to its column, and computed columns follow it."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from lsqgui.data import computed
from tests.helpers import CASES, get_coefficient_values

FORCE, EXTENSION, _LENGTH = np.loadtxt(CASES / "hooke.csv", delimiter=",", skiprows=1).T
T, V, CURRENT = np.loadtxt(CASES / "resistance.csv", delimiter=",", skiprows=1).T


def get_slope(output):
    return get_coefficient_values(output["y_on_x"])[0], get_coefficient_values(output["y_on_x"], "standard_error")[0]


def compute_slope(x, y, sigma):
    parameters, covariance = np.polyfit(x, y, 1, w=1 / (sigma * np.ones(len(x))), cov="unscaled")
    return approx((parameters[0], covariance[0, 0] ** 0.5))


def test_column_named_e_is_not_eulers_number(fit):
    output = fit(CASES / "hooke.csv", "--column", "U = F*e^2", "--y", "U", "--weights", "1/e^2")
    expected = sm.WLS(FORCE * EXTENSION**2, sm.add_constant(FORCE), EXTENSION**-2).fit()
    assert get_slope(output) == approx((expected.params[1], expected.bse[1]))


def test_new_column_named_e_does_not_capture_an_earlier_exponential(fit):
    rows = [(1, 2), (2, 3), (3, 5)]
    output = fit(rows, "--column", "u = e^x", "--column", "e = 2*y", "--y", "u")
    assert get_slope(output)[0] == approx(np.polyfit([1, 2, 3], np.exp([1, 2, 3]), 1)[0])


@pytest.mark.parametrize(
    ("header", "is_relative"),
    [("Relative humidity SD (%)", False), ("SD (%)", False), ("Relative SD (%)", True), ("RH RSD (%)", True)],
)
def test_relative_in_the_variables_name_does_not_make_sigma_a_percentage(fit, header, is_relative):
    text = (CASES / "humidity.csv").read_text().replace("Relative humidity SD (%)", header)
    x, y, sigma = np.loadtxt(CASES / "humidity.csv", delimiter=",", skiprows=1).T
    assert get_slope(fit(text, "--sigma-y", "@3")) == compute_slope(x, y, sigma * y / 100 if is_relative else sigma)


def test_stated_sigma_of_a_computed_column_is_propagated(fit):
    options = "--sigma=V=0.02", "--column=R = V/I", "--sigma=R=5%", "--column=D = 2*R", "--x=T", "--y=D"
    assert get_slope(fit(CASES / "resistance.csv", *options)) == compute_slope(T, 2 * V / CURRENT, 0.1 * V / CURRENT)


def test_input_that_is_used_twice_is_one_error(fit):
    options = "--sigma=V=0.02", "--column=R = V/I", "--column=P = V^2/R", "--x=T", "--y=P"
    assert get_slope(fit(CASES / "resistance.csv", *options)) == compute_slope(T, V * CURRENT, 0.02 * CURRENT)


def test_formula_can_read_a_propagated_sigma(fit):
    options = "--sigma=V=0.02", "--column=R = V/I", "--column=s = σR", "--x=T", "--y=s"
    assert get_slope(fit(CASES / "resistance.csv", *options))[0] == approx(np.polyfit(T, 0.02 / CURRENT, 1)[0])


def test_each_replicate_has_its_own_sigma_and_unit(fit):
    text = "x,A1 (V),A2 (mV)\n1,1.1,1250\n2,2.0,2100\n3,3.2,2900\n"
    output = fit(text, "--y=@2", "--y=@3", "--replicates", "--sigma=@2=0.1", "--sigma=@3=300")
    assert get_slope(output) == compute_slope([1, 2, 3] * 2, [1.1, 2, 3.2, 1.25, 2.1, 2.9], np.repeat([0.1, 0.3], 3))


@pytest.mark.parametrize("count", [30, 300])
def test_chain_of_computed_columns_is_evaluated_once_each(fit, monkeypatch, count):
    calls, differentiate = [], computed.differentiate
    monkeypatch.setattr(computed, "differentiate", lambda *arguments: calls.append(1) or differentiate(*arguments))
    columns = ["--column=c0 = V", *(f"--column=c{k} = c{k - 1} + V" for k in range(1, count))]
    output = fit(CASES / "resistance.csv", "--sigma=V=0.02", *columns, "--x=T", f"--y=c{count - 1}")
    assert get_slope(output) == compute_slope(T, count * V, count * 0.02)
    assert len(calls) <= 2 * count
