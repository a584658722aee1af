"""Replicates: several y columns that repeat one measurement and are fitted as one variable."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import takewhile

from lsqgui.data import units
from lsqgui.data.series import Series
from lsqgui.data.table import Column
from lsqgui.i18n import _


def get_response_column(columns: Sequence[Column], series: Series) -> Column:
    """Return the y column of `series`. For replicates, it has their headers' common prefix and the first one's unit."""
    first_column = columns[series.y]
    if not series.replicates:
        return first_column
    names = [units.split_name_and_unit(columns[index])[0] for index in series.y_columns]
    common_characters = takewhile(lambda characters: len(set(characters)) == 1, zip(*names, strict=False))
    prefix = "".join(characters[0] for characters in common_characters)
    if any(name[len(prefix) :][:1].isdigit() for name in names):  # A10, A11 and A12 are replicates of A, not of A1
        prefix = prefix.rstrip("0123456789")
    return Column(
        prefix.rstrip(" _-#.(") or _("Reading"), first_column.kind, units.split_name_and_unit(first_column)[1]
    )


def get_unit_factor(columns: Sequence[Column], source: int, target: int) -> Fraction:
    """Return the factor from the unit of column `source` to that of `target`; 1 if they cannot be converted."""
    if source == target:
        return Fraction(1)
    return units.get_conversion_factor(units.get_unit(columns[source]), units.get_unit(columns[target])) or Fraction(1)
