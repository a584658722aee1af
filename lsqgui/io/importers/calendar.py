"""Parses dates and times as days since 1970-01-01."""

import math
import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.numerals import normalize_symbols

DATE_ORDERS = ("dmy", "mdy", "ymd")
_SECONDS_PER_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_LATEST_TWO_DIGIT_YEAR = 2049

_MONTH_NAMES = ("jan", "feb", "mar|mär|mrz", "apr", "may|mai", "jun", "jul", "aug", "sep", "oct|okt", "nov", "dec|dez")
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split("|")}
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|uar|ruary|ruar|ch|z|il|e|i|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = (
    r"\d{1,4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,4}[日号]?|\d{4}(?:[-/年]| ?M)\d{1,2}月?|\d{1,2}[-/]\d{4}"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/ ,]{{0,2}}\d{{2,4}}|{_MONTH}(?:-\d\d|[- ]\d{{4}})"
    rf"|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}[- ]{_MONTH}(?:[- ]\d{{1,2}})?"
    r"|\d{4}[- ]?(?:Q\d|W\d\d)|Q\d[-/ ]?\d{4}|\d{4}年第?[\d一二三四]季度?"
)
_CLOCK = re.compile(
    r"(?i)(\d{1,5}):(\d\d?)(?::(\d\d?))?([.,]\d+|(?<=:\d\d:\d\d):\d{3})? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt|([-+])(\d\d)(?::?(\d\d))?)?"
)
_TIME = rf"(?:[上下]午 ?)?{_CLOCK.pattern.removeprefix('(?i)')}"
DATETIME_PATTERN = re.compile(rf"(?i)(?:{_WEEKDAY})?(?:{_DATE})(?:[ T,_]+{_TIME})?|-?{_TIME}")
_PERIODS = {
    "year": re.compile(r"(?:1[6-9]|2[01])\d\d年?"),
    "quarter": re.compile(r"(?i)\d{4}[- ]?Q\d|Q\d[-/ ]?\d{4}|\d{4}年第?[\d一二三四]季度?"),
    "month": re.compile(rf"(?i)\d{{4}}(?:[-/年]| ?M)\d\d?月?|\d{{4}}[- ]{_MONTH}|{_MONTH}[- ]\d{{4}}"),
}
_ISO = re.compile(r"1111-11-11(?:[ T]11:11(?::11(?:\.1{1,6})?)?)?\n")
_DIGIT_MASK = str.maketrans("0123456789", "1" * 10)

_DateParts = tuple[str, int, int]
"""The year's digits, the month and the day."""


def _parse_date_parts(text: str, order: str) -> _DateParts | None:
    text = re.sub(rf"^{_WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b|[ t,_]+$(?<!oct)(?<!sept)(?<!august)", "", text.lower())
    if re.fullmatch(r"\d{8}", text):
        return text[:4], int(text[4:6]), int(text[6:])
    if not re.fullmatch(f"(?i){_DATE}", text):
        return None
    numbers = re.findall(r"\d+", text.translate(str.maketrans("一二三四", "1234")))
    is_year_first = len(numbers[0]) == 4
    year, other_numbers = (numbers[0], numbers[1:]) if is_year_first else (numbers[-1], numbers[:-1])
    if month_name := re.search("[a-zä]{3}", text):
        return year, _MONTHS[month_name[0]], int(other_numbers[0]) if other_numbers else 1
    if "q" in text or "季" in text:
        return year, 3 * int(other_numbers[0]) - 2, 1
    if "w" in text:
        monday = date.fromisocalendar(int(year), int(other_numbers[0]), 1)
        return str(monday.year), monday.month, monday.day
    if len(other_numbers) == 1:
        return year, int(other_numbers[0]), 1
    parts = dict(zip("ymd" if is_year_first else order, numbers, strict=True))
    return (parts["y"], int(parts["m"]), int(parts["d"])) if len(parts["y"]) in (2, 4) else None


def _expand_two_digit_years(short_years: set[int]) -> dict[int, int]:
    """Map two-digit years to the full years that span the shortest interval."""
    last_short_year = max(
        short_years, key=lambda year: min((other - year - 1) % 100 for other in short_years), default=0
    )
    last_full_year = _LATEST_TWO_DIGIT_YEAR - (_LATEST_TWO_DIGIT_YEAR - last_short_year) % 100
    return {year: last_full_year - (last_short_year - year) % 100 for year in short_years}


def parse_dates(texts: Sequence[str], order: str) -> Floats:
    """Return days since 1970 for `texts` in `order`, such as "dmy". An invalid date is NaN, and an empty text is 0."""
    dates: list[_DateParts | None] = []
    for text in texts:
        try:
            dates.append(_parse_date_parts(text, order))
        except ValueError:
            dates.append(None)
    full_years = _expand_two_digit_years({int(parts[0]) for parts in dates if parts and len(parts[0]) == 2})
    day_numbers = np.array([math.nan if text else 0.0 for text in texts])
    for index, parts in enumerate(dates):
        if parts:
            try:
                day_numbers[index] = date(
                    full_years[int(parts[0])] if len(parts[0]) == 2 else int(parts[0]), *parts[1:]
                ).toordinal()
                day_numbers[index] -= _EPOCH
            except ValueError:
                continue
    return day_numbers


def classify_period(cell: str) -> str | None:
    """Return "year", "quarter" or "month" if `cell` denotes such a period, else None."""
    return next((name for name, pattern in _PERIODS.items() if pattern.fullmatch(cell.strip())), None)


def parse_clock_seconds(clock: str) -> float:
    """Return the seconds since midnight UTC of `clock`; NaN if it is invalid, and 0 if it is empty."""
    if not (match := _CLOCK.fullmatch(clock)):
        return math.nan if clock else 0.0
    first_field, second_field, third_field, fraction, meridiem, sign, zone_hours, zone_minutes = match.groups()
    if int(second_field) > 59 or int(third_field or 0) > 60:
        return math.nan
    subseconds = float(f"0.{fraction[1:]}") if fraction else 0.0
    if fraction and third_field is None:  # a stopwatch's 01:23.4
        return int(first_field) * 60 + int(second_field) + subseconds
    hours = int(first_field) % 12 + (12 if meridiem in "pP" else 0) if meridiem else int(first_field)
    offset_minutes = int(f"{sign or '+'}1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hours * 60 + int(second_field) - offset_minutes) * 60 + int(third_field or 0) + subseconds


def split_date_and_clock(cell: str) -> tuple[str, str]:
    """Split `cell` into its date and its time of day. Either may be empty."""
    text = cell.strip()
    if not text.isascii():
        text = re.sub("([上下])午 ?(.*)", lambda m: m[2] + ("am" if m[1] == "上" else "pm"), normalize_symbols(text))
    before, colon, _after = text.partition(":")
    start = len(before.rstrip("0123456789")) if colon else len(text)
    return text[:start], text[start:]


def estimate_days(cell: str) -> float:
    """Return the days of `cell` in the first date order that is valid for it, or NaN."""
    day, clock = split_date_and_clock(cell)
    if day == "-":  # a negative duration
        return -parse_clock_seconds(clock) / _SECONDS_PER_DAY
    candidates = (parse_dates([day], order)[0] for order in DATE_ORDERS)
    return float(
        next((days for days in candidates if days == days), math.nan) + parse_clock_seconds(clock) / _SECONDS_PER_DAY
    )


class DateColumnParser:
    """Parses a column of dates and times that is added in chunks. Each distinct date is parsed once, at the end."""

    def __init__(self, row_count: int) -> None:
        self._codes_by_date: dict[str, int] = {"": 0}
        self._date_codes, self._seconds = np.zeros(row_count, np.int32), np.zeros(row_count)
        self.has_days = False

    def add_cells(self, rows: slice, cells: Sequence[str]) -> None:
        """Store `cells` as the column's `rows`."""
        if (seconds := _parse_iso_seconds(cells)) is not None:
            self._seconds[rows], self.has_days = seconds, True
            return
        days, clocks = zip(*map(split_date_and_clock, cells), strict=True)
        self._date_codes[rows] = [
            self._codes_by_date.setdefault("" if day == "-" and clock else day, len(self._codes_by_date))
            for day, clock in zip(days, clocks, strict=True)
        ]
        seconds_by_clock = {clock: parse_clock_seconds(clock) for clock in set(clocks)}
        self._seconds[rows] = [
            (-seconds_by_clock[clock] if day == "-" else seconds_by_clock[clock]) if day or clock else math.nan
            for day, clock in zip(days, clocks, strict=True)
        ]

    def parse_with_order(self, order: str) -> Floats:
        """Return the column in days, reading numeric dates in `order`. Also updates `has_days`."""
        days = parse_dates(list(self._codes_by_date), order)
        self.has_days = self.has_days or bool(np.isfinite(days[1:]).any())
        return np.asarray((days[self._date_codes] * _SECONDS_PER_DAY + self._seconds) / _SECONDS_PER_DAY)

    def parse_candidates(self) -> dict[str, Floats]:
        """Return the column in days for each date order that parses the most cells, omitting duplicate results."""
        ambiguous_dates = [day for day in self._codes_by_date if re.match(r"\d{1,2}[-/.] ?\d{1,2}[-/.]", day)]
        if not ambiguous_dates or "." in ambiguous_dates[0]:  # a date with dots is never month-first
            return {"dmy": self.parse_with_order("dmy")}
        candidates = {order: self.parse_with_order(order) for order in DATE_ORDERS}
        max_valid_count = max(np.isfinite(values).sum() for values in candidates.values())
        best_candidates: dict[str, Floats] = {}
        for order, values in candidates.items():
            is_new = not any(np.array_equal(values, other, equal_nan=True) for other in best_candidates.values())
            if is_new and np.isfinite(values).sum() == max_valid_count:
                best_candidates[order] = values
        return best_candidates


def _parse_iso_seconds(cells: Sequence[str]) -> Floats | None:
    """Fast path: return seconds since 1970 if all `cells` have the same ISO 8601 format, else None."""
    masked_text = ("\n".join(cells) + "\n").translate(_DIGIT_MASK)
    first_match = _ISO.match(masked_text)
    if not first_match or masked_text != first_match[0] * len(cells):
        return None
    try:
        return np.asarray(np.array(cells, "datetime64[us]").astype(np.int64) / 1e6)
    except ValueError:
        return None


def are_date_and_clock(dates: Floats, times: Floats) -> bool:
    """Whether `dates` are whole days and `times` are within one day, so that their sum is a timestamp."""
    return not (dates % 1 > 0).any() and not ((times < 0) | (times >= 1)).any()


def unwrap_clock(times: Floats, force: bool) -> int | None:
    """Unwrap `times` (in days) in place where a clock passes midnight, noon or the hour.

    Return the row before the first wrap, or None. Unless `force` is set, the unwrapped steps must be short or even.
    """
    valid_rows = np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[valid_rows])
    is_backward, forward_steps = steps < 0, steps[steps > 0]
    if not is_backward.any() or times[valid_rows].min() < 0 or times[valid_rows].max() >= 1:
        return None
    earliest, latest, hour = times[valid_rows].min(), times[valid_rows].max(), 1 / 24
    periods = [hour] if latest < hour else [1.0, 0.5] if hour <= earliest and latest < 13 * hour else [1.0]
    for classify_period in periods[::-1]:
        typical_step = np.median(forward_steps) * 1.01 if len(forward_steps) else 0.0
        unwrapped_steps = steps + classify_period * is_backward
        has_short_wraps = unwrapped_steps[is_backward].max() <= min(
            max(typical_step, classify_period / 12), classify_period / 4
        )
        is_evenly_spaced = len(steps) > 3 and np.ptp(unwrapped_steps) < typical_step / 50
        if (len(forward_steps) and (has_short_wraps or is_evenly_spaced)) or (force and classify_period == periods[0]):
            times[valid_rows[1:]] += classify_period * np.cumsum(is_backward)
            return int(valid_rows[np.argmax(is_backward)])
    return None
