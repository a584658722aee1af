"""Encodings, and cells that hold a value, an uncertainty and a unit."""

import numpy as np
import pytest
from pytest import approx

from lsqgui import numerals
from tests.helpers import get_coefficient_values

BODY = "".join(f"{x},{x * 1.37:.2f}\r\n" for x in range(30_000))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("big5", ["時間", "溫度"]),
        ("shift_jis", ["濃度", "吸光度"]),
        ("cp1251", ["Время", "Температура"]),
        ("cp1250", ["Stężenie", "Napięcie"]),
        ("cp1252", ["t (µs)", "U"]),
        ("cp1252", ["t", "a (m/s²)"]),
        ("cp1252", ["V (cm³)", "R²"]),
        ("cp1250", ["Siła", "Długość (µm)"]),
    ],
)
@pytest.mark.parametrize("preamble", ["", "an ASCII comment line\r\n" * 60_000], ids=["at start", "after 1 MB"])
def test_encoding_is_detected(fit, encoding, names, preamble):
    output = fit(f"{preamble}{','.join(names)}\r\n{BODY[:3000]}".encode(encoding), "--x", "@1", "--y", "@2")
    assert [*output["x"], output["y"]] == names


def test_windows_plus_minus_cells_are_decoded(fit):
    output = fit(("t,v\r\n" + "".join(f"{x},{2 * x + 1} ± 0.2\r\n" for x in range(9))).encode("cp1252"))
    assert (output["x"], output["n"], get_coefficient_values(output["y_on_x"])) == (["t"], 9, approx([2, 1]))


@pytest.mark.parametrize(
    "unit", ["s⁻¹", "m/s²", "J/(mol·K)", "L mol⁻¹ s⁻¹", "(mg/L)⁻¹", "mV/(mg/L)", "kg·m²/s²", "%/h", "1/s", "s^-1"]
)
@pytest.mark.parametrize("template", ["0.0000{y} ± 0.0000{sigma} {unit}", "(0.{y} ± 0.{sigma})e−4 {unit}"])
def test_copied_results_give_value_sigma_and_unit(fit, template, unit):
    points = [(1, "25", "03"), (2, "41", "02"), (4, "90", "06")]
    cells = [template.format(y=y, sigma=sigma, unit=unit) for _x, y, sigma in points]
    output = fit("x,k\n" + "".join(f"{point[0]},{cell}\n" for point, cell in zip(points, cells, strict=True)))
    expected = np.polyfit([1, 2, 4], [25e-6, 41e-6, 90e-6], 1, w=[1 / 3, 1 / 2, 1 / 6])
    assert get_coefficient_values(output["y_on_x"]) == approx(expected, rel=1e-9, abs=0)
    assert numerals.parse_numeral(cells[0]).unit == unit


@pytest.mark.parametrize("text", ["3A-1", "2 loose wires", "1 ± 2 V 3 ± 4 A", "1/s"])
def test_text_after_a_number_is_not_a_unit(text):
    assert numerals.parse_numeral(text) is None


def test_log_labels_may_end_in_digits_and_truncated_values_are_skipped(fit):
    lines = [f"A1: {x}\tA2: {2 * x + 1}\tA3: 7\n" for x in (1, 2, 4, 7, 8)]
    output = fit("".join(lines) + "A1: 30\tA2: 6A3: 7\n", "--x", "A1", "--y", "A2")
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (5, approx([2, 1]))


def test_measurement_conditions_under_the_header_are_not_fitted(fit):
    output = fit("well,p,q\n,0s,0s\n,24.8 °C,25.1 °C\nA1,1,3\nA2,2,5\nA3,4,9\n")
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (3, approx([2, 1]))


def test_windows_micro_sign_in_cells_is_decoded(fit):
    output = fit("t,m\n1,500 µg\n2,1000 µg\n3,1.5 mg\n4,2.0 mg\n5,2.5 mg\n".encode("cp1252"))
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (5, approx([0.5, 0]))


@pytest.mark.parametrize(
    ("template", "scale", "sigma"),
    [
        ("{y} V ± 100 mV", 1, 0.1),
        ("{y} V +/- 0.1 V", 1, 0.1),
        ("{y} °C ± 100 mK", 1, 0.1),
        ("{y} ± 0.1 × 10⁻³ V", 1e-3, 1e-4),
        ("{y} ± 0.1 x 10^3", 1e3, 100),
        ("{y}00 ± 2 × 10⁻³", 1, 2e-3),
        ("{y} ± 2e-3", 1, 2e-3),
        ("({y} ± 0.1) × 10³", 1e3, 100),
    ],
)
def test_error_may_have_a_unit_or_a_power_of_ten(fit, template, scale, sigma):
    line = fit("t,U\n" + "".join(f"{x},{template.format(y=2 * x + 1.5)}\n" for x in range(1, 6)))["y_on_x"]
    assert get_coefficient_values(line) == approx([2 * scale, 1.5 * scale])
    assert get_coefficient_values(line, "standard_error")[0] == approx(sigma / 10**0.5)


@pytest.mark.parametrize("power", ["×10³", " x 10^3", "·10³ Pa"])
def test_every_cell_of_a_column_may_have_a_power_of_ten(fit, power):
    assert get_coefficient_values(
        fit("t,p\n" + "".join(f"{x},{x}.5{power}\n" for x in range(1, 5)))["y_on_x"]
    ) == approx([1000, 500])


@pytest.mark.parametrize("cell", ["2.1 ± 5 × 10⁻³", "2.1 to 2.3"])
def test_refusal_quotes_an_unparsable_cell(refusal, cell):
    assert f"“{cell}” is not a number" in refusal("t,U\n" + "".join(f"{x},{cell}\n" for x in range(4)))


def test_row_without_an_error_is_skipped_from_a_weighted_fit(fit):
    output = fit("t,U\n1,2.1 ± 0.1\n2,3.9 ± 0.1\n3,6.2 ± 0.1\n4,15 ± 5\n5,10\n")
    assert get_coefficient_values(output["y_on_x"]) == approx(
        np.polyfit([1, 2, 3, 4], [2.1, 3.9, 6.2, 15], 1, w=[10, 10, 10, 0.2])
    )
    assert [(row["row"], row["reason"]) for row in output["skipped"]] == [(5, "± U is empty")]


def test_errors_in_a_minority_of_cells_are_reported_as_unused(fit):
    output = fit("t,U\n1,2.1 ± 0.1\n2,3.9\n3,6.2\n4,7.8\n")
    assert (output["n"], [warning["code"] for warning in output["warnings"]]) == (4, ["unused_errors"])
