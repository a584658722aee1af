"""The workbook formatting that affects how cells are imported."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from lsqgui.data.table import format_column_letters
from lsqgui.errors import UserError
from lsqgui.i18n import _

type Address = tuple[int, int]
"""A row index and a column index."""
type NumberFormat = Literal["percent", "clock", "duration"]

_FORMAT_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]|am/pm|general')
_MAX_CLOCK_DAYS = 366
"""A larger value under a format such as h:mm is a date and time whose date is not displayed."""
_MAX_DURATION_DAYS = 999_999_999


@dataclass
class Formatting:
    """The hidden rows and columns of one sheet, as 0-based indices, and the text of its formatted numbers."""

    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    texts: dict[Address, str] = field(default_factory=dict)
    """Replaces calamine's value, with the text that a CSV export of the cell would hold."""

    def add_number(self, address: Address, value: float, number_format: NumberFormat) -> None:
        """Store the text of `value` under `number_format`. Raise UserError if it is too large for a duration."""
        if number_format == "percent":
            self.texts[address] = f"{Decimal(f'{value:.15g}').scaleb(2):f}%"
        elif not abs(value) <= _MAX_DURATION_DAYS:
            message = _("cell {cell} is formatted as a time, but its value {value:g} is too large for one")
            raise UserError(
                message.format(cell=f"{format_column_letters(address[1] + 1)}{address[0] + 1}", value=value)
            )
        elif number_format == "duration" or value < _MAX_CLOCK_DAYS:
            self.texts[address] = format_duration(value * 86_400)


def classify_number_format(code: str) -> NumberFormat | None:
    """Return the category of the Excel format `code`, such as 0.0% or [h]:mm, or None if it is irrelevant."""
    placeholders = _FORMAT_LITERALS.sub("", code.lower()).split(";")[0]
    if "%" in placeholders:
        return "percent"
    if "[" in placeholders:
        return "duration"
    return "clock" if re.search("[hs]", placeholders) and not re.search("[dy]", placeholders) else None


def format_duration(seconds: float) -> str:
    """Return h:mm:ss, rounded to the millisecond, which is a spreadsheet's resolution."""
    minutes, milliseconds = divmod(round(math.fabs(seconds) * 1000), 60_000)
    text = f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")
    return f"-{text}" if seconds < 0 else text
