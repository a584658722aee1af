"""Units in headers, and the conversion of σ to its variable's unit."""

from fractions import Fraction

import pytest
from pytest import approx

from lsqgui.data import units
from lsqgui.data.table import Column
from tests.helpers import get_coefficient_values


def fit_with_sigma(fit, variable, sigma):
    return fit(f"x,{variable},{sigma}\n1,2,1\n2,4.1,1\n3,6,1\n", "--sigma-y", sigma)


@pytest.mark.parametrize(
    ("variable", "sigma", "factor"),
    [
        ("c (ppm)", "sd (ppb)", 1e-3),
        ("c (ppb)", "sd (ppt)", 1e-3),
        ("d (‰)", "sd (ppm)", 1e-3),
        ("p (atm)", "sd (Torr)", 1 / 760),
        ("p (kPa)", "sd (psi)", 6.894757),
        ("p (mbar)", "sd (mmHg)", 1.333224),
        ("U_V", "sd_mV", 1e-3),
        ("V (mV)", "sd_V", 1),
        ("T_min", "sd (K)", 1),
    ],
)
def test_a_sigma_is_converted_to_its_variables_unit(fit, variable, sigma, factor):
    output = fit_with_sigma(fit, variable, sigma)
    assert (get_coefficient_values(output["y_on_x"], "standard_error")[0], output["notes"]) == (
        approx(factor / 2**0.5),
        [],
    )


@pytest.mark.parametrize(
    ("variable", "sigma", "expected_text"),
    [
        ("U (V)", "sd (mA)", "its unit"),
        ("U_V", "sd_mA", "its unit"),
        ("U_mV", "sd_V", "its unit"),
        ("S (‰)", "sd (ppt)", "its unit"),
        ("y", "RSD", "absolute"),
        ("y", "CV", "absolute"),
        ("y", "weight", "count less"),
    ],
)
def test_ambiguous_sigma_column_produces_note(fit, variable, sigma, expected_text):
    (note,) = fit_with_sigma(fit, variable, sigma)["notes"]
    assert expected_text in note


def test_sigma_with_percent_sign_produces_no_note(fit):
    assert fit_with_sigma(fit, "y", "RSD (%)")["notes"] == []


def test_only_differences_convert_between_temperature_scales():
    assert units.get_difference_factor("mK", "°C") == Fraction(1, 1000)
    assert units.get_difference_factor("K", "°F") == Fraction(9, 5)
    assert (
        units.get_conversion_factor("K", "°C")
        is units.get_conversion_factor("mK", "°C")
        is units.get_difference_factor("K", "V")
        is None
    )


@pytest.mark.parametrize(("name", "unit"), [("time_s", "s"), ("Rain_mm", "mm"), ("T_s", ""), ("T_C", ""), ("a_b", "")])
def test_subscript_is_not_a_unit(name, unit):
    assert units.get_unit(Column(name)) == unit
