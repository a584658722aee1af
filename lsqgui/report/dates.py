"""Formatting of dates, times and durations."""

import math
from dataclasses import dataclass, field

from lsqgui.data.coordinates import Scale, get_time_unit
from lsqgui.data.dates import format_date
from lsqgui.data.table import TEMPORAL_TYPES, Column, ColumnType
from lsqgui.i18n import N_, _
from lsqgui.numerals import ROUND_TRIP_DIGITS
from lsqgui.report.numbers import format_number

_SCALE_DESCRIPTIONS = {
    "year": N_("years since {origin}"),
    "day": N_("days since {origin}"),
    "h": N_("hours since {origin}"),
    "min": N_("minutes since {origin}"),
    "s": N_("seconds since {origin}"),
}


@dataclass(frozen=True)
class DisplayScale:
    """The origin and unit in which a date or time variable is displayed.

    `description` states them, as in "days since 2021-01-01". It is empty if the variable is not rescaled.
    """

    scale: Scale = field(default_factory=Scale)
    description: str = ""


def describe_scale(column_type: ColumnType, scale: Scale) -> DisplayScale:
    """Return `scale` with its translated description. The origin is formatted as a value of `column_type`."""
    return DisplayScale(
        scale, _(_SCALE_DESCRIPTIONS[get_time_unit(scale)], origin=format_date(column_type, scale.origin))
    )


def get_time_unit_label(scale: Scale) -> str:
    """Return the translated name of the time unit of `scale`."""
    unit = get_time_unit(scale)
    return {"year": _("year"), "day": _("day")}.get(unit, unit)


def format_duration(days: float, scale: Scale, digits: int) -> str:
    """Format a duration of `days` in the time unit of `scale`, to `digits` significant digits, with the unit."""
    return f"{format_number(days / scale.unit, digits)} {get_time_unit_label(scale)}"


def format_cell_value(column: Column, value: float, digits: int = ROUND_TRIP_DIGITS) -> str:
    """Format a `value` of `column` as a date, a time, or a number with `digits` significant digits.

    A non-finite `value` gives the cell's stored text.
    """
    if not math.isfinite(value):
        return column.get_cell_text(value)
    return format_date(column.kind, value) if column.kind in TEMPORAL_TYPES else format_number(value, digits)
