"""Tick positions and labels for linear, logarithmic and date axes."""

import math
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise

import pyqtgraph as pg

from lsqgui.data import dates
from lsqgui.data.table import TEMPORAL_TYPES, ColumnType
from lsqgui.expressions.printing import SUPERSCRIPTS
from lsqgui.plot.core.render_context import measure_text_width
from lsqgui.report.numbers import compute_decimal_exponent, format_fixed, format_number

_SECOND_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_DAY_STEPS = (1, 2, 7, 14)
_MONTH_STEPS = (1, 2, 3, 6)
_MAX_EXPONENT = 300
_INTERVAL_COUNTS = (6, 4, 3, 2.25)
_REFERENCE_INTERVAL_COUNT, _REFERENCE_LENGTH = 2.25, 300
"""At tick density 1, pyqtgraph divides an axis of this length into at least this many intervals."""


@dataclass(frozen=True)
class Ticks:
    """The coordinates, labels and nominal spacing of the major ticks, and the coordinates of the minor ticks."""

    values: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    step: float = 1.0
    minor: tuple[float, ...] = ()


@cache
def _get_axis_item() -> pg.AxisItem:
    axis = pg.AxisItem("bottom")
    axis.setStyle(maxTickLevel=0)
    return axis


def compute_round_step(span: float, interval_count: float) -> float:
    """Return a step of 1, 2 or 5 times a power of ten that divides `span` into at least `interval_count` intervals."""
    _get_axis_item().setTickDensity(interval_count / _REFERENCE_INTERVAL_COUNT)
    return float(f"{_get_axis_item().tickSpacing(0.0, span, _REFERENCE_LENGTH)[0][0]:.0e}")


@lru_cache(maxsize=64)
def compute_ticks(
    low: float, high: float, length_px: int, font_size: int, horizontal: bool, column_type: ColumnType = "number"
) -> Ticks:
    """Return the densest ticks from `low` to `high` whose labels fit on an axis of `length_px` pixels."""
    is_date_axis = (
        column_type in TEMPORAL_TYPES and low > dates.MIN_DAYS and high < dates.MAX_DAYS and high - low > 3 / 86400
    )
    for interval_count in _INTERVAL_COUNTS:
        ticks = (
            _compute_date_ticks(column_type, low, high, interval_count)
            if is_date_axis
            else _compute_number_ticks(low, high, interval_count)
        )
        label_width = max((measure_text_width(label, font_size) for label in ticks.labels), default=0.0) + font_size
        gap = min(((b - a) * length_px / (high - low) for a, b in pairwise(ticks.values)), default=math.inf)
        if gap >= (max(label_width, 3.2 * font_size) if horizontal else 2.4 * font_size):
            return ticks
    stride = math.ceil((label_width if horizontal else 1.3 * font_size) / gap)
    return Ticks(ticks.values[::stride], ticks.labels[::stride], ticks.step)


@lru_cache(maxsize=64)
def compute_log_ticks(low: float, high: float, length_px: int, font_size: int, horizontal: bool) -> Ticks:
    """Return the ticks of a logarithmic axis. `low`, `high` and the tick coordinates are base-10 exponents."""
    low, high = max(low, -_MAX_EXPONENT), min(high, _MAX_EXPONENT)
    if high - low < 1:
        if low >= high:
            return Ticks()
        # Linear ticks are closest at the high end, so that spacing is assumed for the whole axis.
        effective_length = int(length_px * (1 - 10 ** (low - high)) / ((high - low) * math.log(10)))
        linear_ticks = compute_ticks(10**low, 10**high, max(effective_length, 1), font_size, horizontal)
        return Ticks(tuple(math.log10(value) for value in linear_ticks.values), linear_ticks.labels, (high - low) / 5)
    decade_px, min_gap = length_px / (high - low), (4.5 if horizontal else 2.0) * font_size
    stride = math.ceil(min_gap / decade_px)
    powers = range(math.floor(low), math.ceil(high) + 1)
    is_fixed_notation = low >= -4 and high <= 5
    digits = (1, 2, 5) if is_fixed_notation and decade_px * math.log10(2) >= min_gap else (1,)
    labelled = {
        power + math.log10(digit): format_fixed(digit * 10.0**power, power)
        if is_fixed_notation
        else "10" + str(power).translate(SUPERSCRIPTS)
        for power in powers
        for digit in digits
        if power % stride == 0 and low <= power + math.log10(digit) <= high
    }
    minor_candidates = (
        power + math.log10(digit) for power in powers for digit in range(1, 10 if decade_px > 2.5 * font_size else 2)
    )
    minor = tuple(
        position
        for position in minor_candidates
        if low <= position <= high and position not in labelled and decade_px > 3
    )
    return Ticks(tuple(labelled), tuple(labelled.values()), 1 / 3, minor)


def _list_multipliers(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def _compute_number_ticks(low: float, high: float, interval_count: float) -> Ticks:
    max_abs = max(abs(low), abs(high))
    step = compute_round_step(max(high - low, max_abs * 1e-15 * interval_count), interval_count)
    step_exponent = compute_decimal_exponent(step * 1.01)
    digit = round(step / 10.0**step_exponent)
    values = tuple(float(f"{k * digit}e{step_exponent}") for k in _list_multipliers(low, high, step))
    if max_abs > 1e-3 and step_exponent < 6 and max_abs < 1e16:
        return Ticks(values, tuple(format_fixed(value, step_exponent) for value in values), step)
    # All labels share one exponent, so that their mantissas are comparable.
    power = compute_decimal_exponent(max(map(abs, (*values, step))) * (1 + 1e-14))
    mantissas = (
        format_fixed(float(Decimal(repr(value)).scaleb(-power)), min(step_exponent - power, 0)) for value in values
    )
    labels = (f"{text}e{format_number(power)}" if value else "0" for text, value in zip(mantissas, values, strict=True))
    return Ticks(values, tuple(labels), step)


def _compute_date_ticks(column_type: ColumnType, low: float, high: float, interval_count: float) -> Ticks:
    """Compute date ticks. pyqtgraph's DateAxisItem cannot be used, since it computes ticks only while painting."""
    min_step = (high - low) / interval_count / 1.7
    step = next((step for step in (*(s / 86400 for s in _SECOND_STEPS), *_DAY_STEPS) if step >= min_step), None)
    if column_type == "time":
        step = step or compute_round_step(high - low, interval_count)
        values = [k * step for k in _list_multipliers(low, high, step)]
        labels = [dates.format_date(column_type, value) for value in values]
        return Ticks(tuple(values), tuple(text[:-3] if step >= 1 / 1440 else text for text in labels), step)
    if step:
        values = [k * step for k in _list_multipliers(low, high, step)]
        time_format = "%H:%M" if step >= 1 / 1440 else "%H:%M:%S"
        labels = [
            dates.format_date(column_type, value) if step >= 1 else dates.days_to_datetime(value).strftime(time_format)
            for value in values
        ]
        if step < 1:
            # Prefix the first label of each day with its date.
            days = [dates.days_to_datetime(value).strftime("%m-%d ") for value in values]
            labels = [labels[k] if k and day == days[k - 1] else day + labels[k] for k, day in enumerate(days)]
        return Ticks(tuple(values), tuple(labels), step)
    months = next(
        (m for m in _MONTH_STEPS if m * 30.4 >= min_step),
        12 * max(1, int(compute_round_step((high - low) / 365.25, interval_count))),
    )
    first, last = (moment.year * 12 + moment.month - 1 for moment in map(dates.days_to_datetime, (low, high)))
    starts = [datetime(m // 12, m % 12 + 1, 1) for m in range(max(first, 12), last + 1) if m % months == 0]
    starts = [start for start in starts if dates.datetime_to_days(start) >= low]
    labels = [f"{start.year}-{start.month:02}" if months < 12 else str(start.year) for start in starts]
    return Ticks(tuple(map(dates.datetime_to_days, starts)), tuple(labels), months * 30.4)
