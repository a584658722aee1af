"""Parses the text that a user types into a cell, with the same grammar as a file's cells."""

import math

from lsqgui import numerals
from lsqgui.data import units
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.i18n import _
lazy from lsqgui.io.importers import calendar


def parse_cell_value(column: Column, text: str) -> float:
    """Return the value of `text` in the unit of `column`. Raise ValueError if it is invalid or cannot be converted."""
    if column.kind in TEMPORAL_TYPES:
        return _parse_datetime(column, text)
    value, unit = numerals.parse_quantity(text, allowed_units=None)
    return _convert_to_column_unit(column, value, unit, text)


def _convert_to_column_unit(column: Column, value: float, unit: str, text: str) -> float:
    column_unit = units.split_name_and_unit(column)[1]
    factor = units.get_conversion_factor(unit, column_unit)
    if factor is None or (unit and not column_unit):
        raise ValueError(_("“{text}” is not {wanted}", text=text, wanted=_("a number")))
    return value * factor.numerator / factor.denominator


def _parse_datetime(column: Column, text: str) -> float:
    is_time, normalized = column.kind == "time", numerals.normalize_symbols(text).strip()
    parser = calendar.DateColumnParser(1)
    parser.add_cells(slice(1), [normalized])
    (value,), *other_candidates = parser.parse_candidates().values()
    if other_candidates or math.isnan(value) or parser.has_days == is_time:
        expected = _("a time such as 14:30") if is_time else _("a date such as 2025-03-14")
        raise ValueError(_("“{text}” is not {wanted}", text=text, wanted=expected))
    return float(value)


def parse_value_and_error(column: Column, text: str) -> tuple[float, float | None]:
    """Return the value of `text` and its ± uncertainty, or None, in the unit of `column`.

    Raise ValueError if `text` is invalid.
    """
    numeral = numerals.parse_numeral(text) if column.kind not in TEMPORAL_TYPES else None
    if not (numeral and numeral.error):
        return parse_cell_value(column, text), None
    for part in (numeral, numeral.error):
        if part.is_ambiguous:
            numerals.parse_number(part.digits)  # raises ValueError for 1,234
    column_unit = units.split_name_and_unit(column)[1]
    error_factor = 1 if numeral.error.unit == "%" else units.get_difference_factor(numeral.error.unit, numeral.unit)
    if error_factor is None:
        raise ValueError(_("“{text}” is not {wanted}", text=text, wanted=_("a number")))
    value, error = (
        _convert_to_column_unit(column, numerals.parse_number(repr(part)), column_unit and numeral.unit, text)
        for part in (numeral.evaluate(), numeral.error.evaluate() * error_factor)
    )
    if numeral.error.unit == "%" and column_unit != "%":
        return value, abs(value) * numeral.error.evaluate() / 100
    return value, error
