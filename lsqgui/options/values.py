"""Validation of option values, which are given as numbers or as text."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.errors import UserError
from lsqgui.expressions.parsing import parse_constant
from lsqgui.i18n import N_, _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.numerals import MAX_MAGNITUDE

type Value = float | str
"""A number, or text as it would be typed in a cell: "2*pi", "5 mV", "2025-03-14"."""


def format_mismatch(value: object, expected: str) -> str:
    """Return the translated message that `value` is not what `expected` describes."""
    return _("“{text}” is not {wanted}", text=value, wanted=expected)


@dataclass(frozen=True)
class NumberRange:
    """The valid numbers of an option, from `low` to `high` inclusive."""

    low: float
    high: float
    description: str = N_("a number from {low} to {high}")

    def parse(self, value: Value) -> float:
        """Return `value` as a float. Raise ValueError if it is not a number in this range."""
        with suppress(ValueError):
            if self.low <= (number := parse_constant(value) if isinstance(value, str) else value) <= self.high:
                return float(number)
        raise ValueError(format_mismatch(value, _(self.description, low=f"{self.low:g}", high=f"{self.high:g}")))


@dataclass(frozen=True)
class IntegerRange:
    """The valid integers of an option, from `low` to `high` inclusive."""

    low: int
    high: int

    def parse(self, value: Value) -> int:
        """Return `value` as an int. Raise ValueError if it is not an integer in this range."""
        with suppress(ValueError):
            if (number := NumberRange(self.low, self.high).parse(value)).is_integer():
                return int(number)
        expected = _("a whole number from {low} to {high}", low=self.low, high=self.high)
        raise ValueError(format_mismatch(value, expected))


FINITE = NumberRange(-1e300, 1e300, N_("a number"))
POSITIVE = NumberRange(math.ulp(0), 1e300, N_("a number above zero"))


def parse_choice[T: str](choices: Collection[T], value: object) -> T:
    """Return the item of `choices` that equals `value`. Raise ValueError if there is none."""
    for choice in choices:
        if choice == value:
            return choice
    raise ValueError(format_mismatch(value, _("one of {names}", names=", ".join(choices))))


def parse_column_value(column: Column, value: Value) -> float:
    """Return `value` in the unit of `column`, which is days for dates and times. Raise UserError if it is invalid."""
    if not isinstance(value, str) and column.kind not in TEMPORAL_TYPES and abs(value) < MAX_MAGNITUDE:
        return float(value)
    try:
        return parse_cell_value(column, str(value))
    except ValueError as error:
        if column.kind not in TEMPORAL_TYPES:
            with suppress(ValueError):
                return parse_constant(str(value))
        raise UserError(str(error)) from error


def drop_none(**values: Any) -> dict[str, Any]:
    """Return the keywords that are not None, so that `dataclasses.replace` leaves the other fields unchanged."""
    return {name: value for name, value in values.items() if value is not None}
