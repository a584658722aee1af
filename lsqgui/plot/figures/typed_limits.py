"""Parsing and formatting of axis limits."""

from dataclasses import astuple, replace

import numpy as np

from lsqgui.data.dates import format_date
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.document.figure import Limits
from lsqgui.document.view import View
from lsqgui.i18n import N_, _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.plot.figures.axes import Axis
from lsqgui.report.numbers import format_number, format_to_resolution, replace_unicode_minus

LIMIT_NAMES = ("left", "right", "bottom", "top")
LIMIT_LABELS = (N_("x from"), N_("x to"), N_("y from"), N_("y to"))
Axes = tuple[Axis, Axis]


def parse_limits(current: Limits, texts: dict[str, str], axes: Axes) -> Limits:
    """Return `current` updated from `texts`, which maps names in `LIMIT_NAMES` to user input.

    An empty text makes that limit automatic. Raise ValueError, with a translated message, for invalid limits.
    """
    values = {
        name: parse_cell_value(Column("", axes[LIMIT_NAMES.index(name) // 2].kind), text) if text.strip() else None
        for name, text in texts.items()
    }
    limits = replace(current, **values)
    for axis, (low, high) in zip(axes, ((limits.left, limits.right), (limits.bottom, limits.top)), strict=True):
        if low is not None and high is not None and low >= high:
            raise ValueError(_("Each axis must run from a lower value to a higher one."))
        if axis.scale.log and any(limit is not None and limit <= 0 for limit in (low, high)):
            raise ValueError(_("A logarithmic axis shows only values above zero."))
    return limits


def format_limit(limits: Limits, limit_name: str, axes: Axes) -> str:
    """Format the limit `limit_name` of `limits` at full precision, or return "" if it is automatic."""
    index = LIMIT_NAMES.index(limit_name)
    value, axis = astuple(limits)[index], axes[index // 2]
    if value is None:
        return ""
    return (
        format_date(axis.kind, value)
        if axis.kind in TEMPORAL_TYPES
        else replace_unicode_minus(format_number(value, 17))
    )


def format_view_limit(view: View, limit_name: str, axes: Axes) -> str:
    """Format the displayed value at the edge `limit_name` of `view`, to a thousandth of the axis span."""
    index = LIMIT_NAMES.index(limit_name)
    axis, span = axes[index // 2], (view.width, view.height)[index // 2]
    value = float(axis.scale.coordinate_to_displayed(np.array(astuple(view)[index])))
    if axis.kind in TEMPORAL_TYPES:
        return format_date(axis.kind, value, span / 1000)
    return replace_unicode_minus(format_to_resolution(value, axis.scale.compute_displayed_step(value, span / 1000)))
