"""Columns whose unit or number format varies between rows."""

import io
import json

import openpyxl
import pytest
from pytest import approx

from tests.helpers import get_coefficient_values
from tests.io.test_structured import assert_line, get_warning_codes

ROWS = [(1, 2100, "mV"), (2, 3900, "mV"), (3, 6.2, "V"), (4, 7.8, "V"), (5, 10.1, "V")]
X, VOLTS = [1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.1]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"t": x, "v": {"value": y, "unit": unit}} for x, y, unit in ROWS]),
        json.dumps([{"t": x, "v": {"unit": unit, "value": y}} for x, y, unit in ROWS]),
        "t,U,Unit\n" + "".join(f"{x},{y},{unit}\n" for x, y, unit in ROWS),
        "t,U,gain,U_unit\n" + "".join(f"{x},{y},{x % 2},{unit}\n" for x, y, unit in ROWS),
    ],
)
def test_values_are_converted_by_their_unit_column(fit, text):
    output = fit(text)
    assert_line(output, X, VOLTS)
    assert get_warning_codes(output) == ["units_converted"]


def test_unit_column_also_converts_the_uncertainty(fit):
    text = "t,U,error,unit\n" + "".join(f"{x},{y},{100 if unit == 'mV' else 0.1},{unit}\n" for x, y, unit in ROWS)
    output = fit(text, "--sigma-y", "error")
    assert_line(output, X, VOLTS)
    assert get_coefficient_values(output["y_on_x"], "standard_error")[0] == approx(0.1 / 10**0.5)


def test_incompatible_units_are_reported(fit):
    output = fit("t,value,unit\n1,20,°C\n2,295,K\n3,24,°C\n")
    assert output["warnings"][0]["text"].endswith("cannot be converted: °C, K.")


@pytest.mark.parametrize(("percent_count", "scale", "code"), [(4, 1, "mostly_percent"), (1, 0.01, "partly_percent")])
def test_column_partly_formatted_as_percent_has_one_scale(fit, percent_count, scale, code):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["t", "v"])
    for x, y in zip(X, VOLTS, strict=True):
        book.active.append([x, y / 100])
        book.active.cell(x + 1, 2).number_format = "0%" if x <= percent_count else "General"
    book.save(stream)
    output = fit(stream.getvalue())
    assert_line(output, X, [y * scale for y in VOLTS])
    assert get_warning_codes(output) == [code]
