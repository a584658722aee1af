"""Date conversion and formatting. Dates are stored as days since 1970-01-01 UTC, and times as days since midnight."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from lsqgui import numerals
from lsqgui.data.series import Group
from lsqgui.data.table import TEMPORAL_TYPES, Column, ColumnType
from lsqgui.expressions.printing import MINUS

EPOCH = datetime(1970, 1, 1)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
MIN_DAYS, MAX_DAYS = -719_000.0, 2_932_000.0  # within years 1 to 9999


def days_to_datetime(days: float) -> datetime:
    """Convert `days` since the epoch to a datetime, rounded to a millisecond."""
    return EPOCH + timedelta(milliseconds=round(days * 86_400_000))


def datetime_to_days(timestamp: datetime) -> float:
    """Convert `timestamp` to days since the epoch."""
    return (timestamp - EPOCH) / DAY


def format_date(column_type: ColumnType, value: float, resolution: float = 0.0) -> str:
    """Format `value`, in days, as an ISO 8601 date or time, rounded to a day, minute or second to suit `resolution`.

    A date omits a time of midnight, and the hours of a time can exceed 24. A value outside years 1 to 9999 is formatted
    as a number.
    """
    if not MIN_DAYS < value < MAX_DAYS:
        return numerals.format_significant(value, 17).replace("-", MINUS) if math.isfinite(value) else "—"
    if unit := next((unit for unit in (1.0, 1 / 1440, 1 / 86400) if resolution >= unit / 10), None):
        value = round(value / unit) * unit
    timestamp = days_to_datetime(abs(value) if column_type == "time" else value)
    day, time = timestamp.isoformat(" ", "milliseconds").removesuffix(".000").split()
    if column_type == "time":
        return f"{'-' if value < 0 else ''}{(timestamp - EPOCH) // HOUR:02}{time[2:]}"
    return day if time == "00:00:00" else f"{day} {time}"


def format_group(columns: Sequence[Column], group: Group) -> str:
    """Return the name of `group`: its text, its date, or its column and number."""
    column = columns[group.column]
    if isinstance(group.value, str):
        return group.value
    if column.kind in TEMPORAL_TYPES:
        return format_date(column.kind, group.value)
    return f"{column.name} = {numerals.format_significant(group.value, 15)}"
