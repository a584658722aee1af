"""Parses the cells of one column as numbers, dates or text."""

import math
import re
import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from lsqgui import numerals
from lsqgui.arrays import Floats
from lsqgui.data import units
from lsqgui.data.dates import format_date
from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import SOURCE_TEXT_DTYPE, Column, encode_text_cells
from lsqgui.i18n import _
from lsqgui.io.importers import calendar, cells
from lsqgui.io.importers.cells import Cell
from lsqgui.io.importers.options import Ambiguity, ImportOptions
from lsqgui.numerals import DecimalMark, Numeral

_MAX_TEXTS = 20_000
_MAX_TEXT_LENGTH = 100
_MAX_EXACT_INTEGER = 1e15
_VERBATIM_INTEGER = re.compile(r"\n *(?:0[0-9]{1,31}|[0-9]{16,32}) *(?=\n)")
_FLAGS = frozenset("beprEPR")  # statistics offices mark a break, an estimate, a provisional or a revised figure
_SENTINEL = re.compile(r"-?9{2,}(?:\.9+)?|-?9\.9e\+37|-32768|-8888|-7999")
_MISSING_CODE_NOTE = re.compile(
    r"(?i)(?:missing|no[ _]?data|fill[ _]?value|fehlwert|缺测|缺失)[^\d.;()-]{0,30}"
    r"(-?\d+(?:\.\d+)?(?:e\+\d+)?)(?!\.?\d)"
)
_MINUTES_HINT = re.compile(r"(?i)\bmin|m+:ss?|分")
_HOURS_HINT = re.compile(r"(?i)\b(?:h|hrs?|hours?|hh?:mm?|clock|uhr\w*)\b|小时|时刻")
_DATE_HINT = re.compile(r"(?i)date|datum|日期|yyyymmdd")
_JSON_NUMBERS = msgspec.json.Decoder(list[float | None])

_parse_cached = lru_cache(maxsize=4096)(numerals.parse_numeral)


def parse_plain_numbers(text: str, separator: str, mark: DecimalMark, expected_count: int) -> Floats | None:
    """Fast path: parse `text` as `expected_count` JSON numbers with decimal `mark`, or return None.

    msgspec's JSON decoder is four times faster than `float`.
    """
    if separator != ",":
        if ("." if mark == "comma" else ",") in text:
            return None
        text = text.replace(",", ".").replace(separator, ",")
    elif mark == "comma":
        return None
    try:
        numbers = _JSON_NUMBERS.decode(f"[{text}]")
    except msgspec.DecodeError:
        return None
    # struct.pack is three times faster than np.array, but does not accept None.
    packed = None if "n" in text else bytearray(struct.pack(f"{len(numbers)}d", *numbers))
    values = np.frombuffer(packed) if packed else np.array(numbers, float)
    is_lossless = separator == "\n" or (np.abs(values) < _MAX_EXACT_INTEGER).all()
    return values if len(values) == expected_count and is_lossless else None


def parse_missing_code(note: str) -> str | None:
    """Return the sentinel in a `note` such as "Missing: -999". Any other number there is probably a count."""
    match = _MISSING_CODE_NOTE.search(note)
    code = f"{float(match[1]):.10g}" if match else ""
    return code if _SENTINEL.fullmatch(code) and code != "99" else None


def _parse_float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


class ColumnReader:
    """Reads a text column into `values`. A cell without a value is a NaN that encodes the index of its text."""

    def __init__(self, column: Column, row_count: int, options: ImportOptions) -> None:
        self.column, self._options = column, options
        self.values = np.full(row_count, np.nan)
        self.doubts: list[Ambiguity] = []
        self._texts: dict[str, int] = {}

    def read_chunk(self, rows: slice, chunk: Sequence[Cell]) -> None:
        """Store the cells of `chunk` in `values[rows]`."""
        self.values[rows] = self.encode_texts(chunk)

    def encode_texts(self, chunk: Sequence[Cell]) -> Floats:
        """Return the NaNs that encode the texts of `chunk`."""
        codes = {}
        for cell in dict.fromkeys(chunk):
            text = cells.format_cell(cell)[:_MAX_TEXT_LENGTH]
            if len(self._texts) >= _MAX_TEXTS - 1 and text not in self._texts:
                text = "…"
            codes[cell] = self._texts.setdefault(text, len(self._texts)) if text else -1
        return encode_text_cells(np.fromiter(map(codes.__getitem__, chunk), np.int64, len(chunk)))

    def build_column(self) -> Column:
        """Return the column's description, after all chunks are read."""
        kind = "text" if self.column.kind == "empty" and self._texts else self.column.kind
        return replace(self.column, kind=kind, texts=tuple(self._texts))

    def _build_notice(self, code: str, cell: str) -> ImportNotice:
        return ImportNotice(code, {"cell": cell.strip(), "name": self.column.name})


class NumberReader(ColumnReader):
    """Reads numbers, converts them to the most common unit in `sample`, and stores any ± uncertainties in `errors`.

    `declared_missing_code` is the missing-value sentinel that the file states.
    """

    def __init__(
        self,
        column: Column,
        row_count: int,
        options: ImportOptions,
        sample: Sequence[Cell],
        declared_missing_code: str | None = None,
    ) -> None:
        super().__init__(column, row_count, options)
        self._declared_missing_code = declared_missing_code
        self.mark: DecimalMark | None = options.decimal
        self.errors: Floats | None = None
        self.spellings: NDArray[np.bytes_] | None = None
        self._non_numeric_cells = {""}
        self._sample_numerals: dict[str, Numeral] = {}
        self.add_sample(sample)
        unit_counts = Counter(numeral.unit for numeral in self._sample_numerals.values())
        self._cell_unit = unit_counts.most_common(1)[0][0] if unit_counts else ""
        self._unit = units.get_unit(column) or self._cell_unit
        if self._cell_unit and units.get_conversion_factor(self._cell_unit, self._unit) != 1:
            self._unit = self._cell_unit  # a unit in the cells overrides the header's
        self._accepts_unitless = not self._cell_unit or self._unit == units.get_unit(column)
        self.column = replace(column, unit=self._unit if self._cell_unit else column.unit)

    def add_sample(self, sample: Sequence[Cell]) -> None:
        """Parse the cells of `sample`, and set `mark` if they imply a decimal mark."""
        self._sample_numerals |= {
            cell: numeral for cell in sample if isinstance(cell, str) and (numeral := _parse_cached(cell))
        }
        mark_counts = Counter(filter(None, (numeral.implied_mark for numeral in self._sample_numerals.values())))
        if mark_counts and not self.mark:
            self.mark = mark_counts.most_common(1)[0][0]

    def resolve_mark(self, file_mark: DecimalMark | None, prefers_comma: bool) -> None:
        """Set `mark`, and record an ambiguity if neither this column nor `file_mark`, from the others, implies one.

        With `prefers_comma`, 1.234 is ambiguous too.
        """
        ambiguous_cells = {cell: numeral for cell, numeral in self._sample_numerals.items() if numeral.is_ambiguous}
        if ambiguous_cells and not (self.mark or file_mark):
            cell, numeral = next(iter(ambiguous_cells.items()))
            integers = [abs(other.evaluate()) for other in self._sample_numerals.values() if other.digits.isdigit()]
            # In 950, 1.900, 2.850, a decimal point would make the integers larger than all other values.
            integers_exceed_others = max(integers, default=0) > max(
                abs(other.evaluate()) for other in ambiguous_cells.values()
            )
            has_trailing_zero = any(other.digits.endswith("0") for other in ambiguous_cells.values())
            if "," in numeral.digits or prefers_comma or (integers_exceed_others and has_trailing_zero):
                answers: dict[str, str] = {mark: f"{numeral.evaluate(mark):g}" for mark in numerals.DECIMAL_MARKS}
                self.doubts.append(Ambiguity(self._build_notice("which_number", cell), "decimal", answers))
        self.mark = self.mark or file_mark or "point"

    @property
    def is_unitless(self) -> bool:
        """Whether most cells have no unit, so that the fast parser applies."""
        return not self._cell_unit

    def read_chunk(self, rows: slice, chunk: Sequence[Cell]) -> None:
        texts = [cell for cell in chunk if isinstance(cell, str)] if float in set(map(type, chunk)) else chunk
        if texts is chunk:
            values = self._parse_chunk(rows, chunk)  # type: ignore[arg-type]
        else:
            values = np.array([math.nan if isinstance(cell, str) else cell for cell in chunk])
        unparsed_indices = []
        for index in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = chunk[index]
            values[index] = (
                math.nan if cell in self._non_numeric_cells else self._parse_cell(rows.start + index, str(cell))
            )
            if values[index] != values[index]:
                unparsed_indices.append(index)
        values[unparsed_indices] = self.encode_texts([chunk[index] for index in unparsed_indices])
        self.values[rows] = values

    def _parse_chunk(self, rows: slice, chunk: Sequence[str]) -> Floats:
        """Parse the plain numbers of `chunk`. A cell that needs the full grammar is NaN."""
        assert self.mark
        non_numeric_cells = self._non_numeric_cells
        text = "\n".join(
            chunk
            if non_numeric_cells.isdisjoint(chunk)
            else ["null" if cell in non_numeric_cells else cell for cell in chunk]
        )
        if self._cell_unit:
            if (text + "\n").count(self._cell_unit + "\n") != len(chunk) - text.count("null"):
                return np.full(len(chunk), np.nan)
            text = (text + "\n").replace(self._cell_unit + "\n", "\n")[:-1]
        values = parse_plain_numbers(text, "\n", self.mark, len(chunk))
        if (values is None or (np.abs(values) >= _MAX_EXACT_INTEGER).any()) and _VERBATIM_INTEGER.search(f"\n{text}\n"):
            if self.spellings is None:
                self.spellings = np.zeros(len(self.values), SOURCE_TEXT_DTYPE)
            self.spellings[rows] = [cell.strip() if _VERBATIM_INTEGER.match(f"\n{cell}\n") else "" for cell in chunk]
        if values is None:
            text = text.replace("_", "?")  # float() accepts it as a digit separator
            text = text.replace(".", "?").replace(",", ".") if self.mark == "comma" else text
            values = np.fromiter(map(_parse_float_or_nan, text.split("\n")), float, len(chunk))
        return values

    def _parse_cell(self, row: int, cell: str) -> float:
        """Return the value of `cell` in the column's unit, or NaN. Store its uncertainty in `errors[row]`."""
        assert self.mark
        numeral = _parse_cached(cell)
        if numeral is None:
            if len(self._non_numeric_cells) < _MAX_TEXT_LENGTH:
                self._non_numeric_cells.add(cell)
            return math.nan
        value, unit = numeral.evaluate(self.mark), numeral.unit
        if unit in _FLAGS and not self._cell_unit and f" {unit}" in cell:
            unit = ""
        factor = units.get_conversion_factor(unit, self._unit) if unit != self._cell_unit else 1
        # A unitless 470 among 1k and 2.2k has another unit, as does 5k among unitless numbers.
        has_other_unit = not self._unit if unit else value != 0 and not self._accepts_unitless
        if factor is None or has_other_unit:
            return math.nan
        if numeral.error:
            if self.errors is None:
                self.errors = np.full(len(self.values), np.nan)
            error, error_unit = numeral.error.evaluate(self.mark), numeral.error.unit
            if error_unit == "%":
                error *= abs(value) / 100 if unit or self._unit != "%" else 1
            elif error_factor := units.get_difference_factor(error_unit, unit):
                error *= error_factor
            else:
                return math.nan
            self.errors[row] = error * factor
        return value * factor.numerator / factor.denominator

    def build_column(self) -> Column:
        if self._options.missing != "none":
            for code in filter(None, (self._declared_missing_code, self._options.missing)):
                is_missing = self.values == numerals.parse_number(code)
                if is_missing.any():
                    self.values[is_missing] = self.encode_texts([code])[0]
            self._check_sentinels()
        column = replace(super().build_column(), spelled=self.spellings is not None)
        return self._convert_compact_dates(column) if _DATE_HINT.search(column.name) else column

    def _check_sentinels(self) -> None:
        """Record an ambiguity if the minimum or maximum is an outlying sentinel, such as -999."""
        for extreme in (np.fmin.reduce(self.values, initial=np.inf), np.fmax.reduce(self.values, initial=-np.inf)):
            if _SENTINEL.fullmatch(text := f"{extreme:.10g}") and not self.doubts:
                other_values = self.values[np.isfinite(self.values) & (self.values != extreme)]
                min_count = 5 if 0 < extreme < 100 else 3  # 99 is also an ordinary number
                if len(other_values) < min_count or np.abs(other_values - extreme).min() <= 3 * np.ptp(other_values):
                    continue
                if (
                    user_code := self._options.missing
                ):  # the option takes one code, so a second question could not be answered
                    answers = {user_code: _("it is data"), text: _("it is missing")}
                    self.doubts.append(
                        Ambiguity(self._build_notice("like_missing", text), "missing", answers, is_blocking=False)
                    )
                else:
                    answers = {text: _("it is missing"), "none": _("it is data")}
                    self.doubts.append(Ambiguity(self._build_notice("which_missing", text), "missing", answers))

    def _convert_compact_dates(self, column: Column) -> Column:
        """Convert a column of valid yyyymmdd integers to dates. Return any other `column` unchanged."""
        is_finite = np.isfinite(self.values)
        unique_values, inverse_indices = np.unique(self.values[is_finite], return_inverse=True)
        if not len(unique_values) or unique_values[0] < 1e7 or unique_values[-1] >= 3e7 or (unique_values % 1).any():
            return column
        days = calendar.parse_dates([f"{value:.0f}" for value in unique_values], "ymd")
        if not np.isfinite(days).all():
            return column
        self.values[is_finite] = days[inverse_indices]
        return replace(column, kind="date")


class DateReader(ColumnReader):
    """Reads dates, times of day and durations, in days."""

    def __init__(self, column: Column, row_count: int, options: ImportOptions) -> None:
        super().__init__(column, row_count, options)
        self._parser = calendar.DateColumnParser(row_count)
        self._chunks: list[tuple[slice, str]] = []

    def read_chunk(self, rows: slice, chunk: Sequence[Cell]) -> None:
        texts = [str(cell) for cell in chunk]
        self._parser.add_cells(rows, texts)
        self._chunks.append((rows, "\0".join(texts)))  # invalid dates are known only after all chunks

    def _get_cell(self, row: int) -> str:
        rows, text = next(chunk for chunk in self._chunks if chunk[0].stop > row)
        return text.split("\0")[row - int(rows.start)]

    def build_column(self) -> Column:
        order = self._options.dates
        candidates = {order: self._parser.parse_with_order(order)} if order else self._parser.parse_candidates()
        self.values = next(iter(candidates.values()))
        if len(candidates) > 1:
            row = int(np.argmax(np.nan_to_num(np.ptp(list(candidates.values()), axis=0)) > 0))
            answers = {str(order): format_date("date", days[row]) for order, days in candidates.items()}
            self.doubts.append(Ambiguity(self._build_notice("which_date", self._get_cell(row)), "dates", answers))
        if not self._parser.has_days:
            self.column = replace(self.column, kind="time")
            self._resolve_two_part_times()
        for rows, text in self._chunks:
            if len(unparsed_indices := np.flatnonzero(np.isnan(self.values[rows]))):
                chunk = text.split("\0")
                self.values[rows.start + unparsed_indices] = self.encode_texts(
                    [chunk[index] for index in unparsed_indices.tolist()]
                )
        return super().build_column()

    def _resolve_two_part_times(self) -> None:
        """Read 1:30 as hours and minutes, unless the options or the header specify minutes and seconds."""
        time_cells = [
            cell.strip() for cell in self._chunks[0][1].split("\0") if cells.classify_cell(cell) == cells.DATE
        ]
        if not time_cells or not all(re.fullmatch(r"-?\d+:\d\d", cell) for cell in time_cells):
            return
        has_hours_hint = _HOURS_HINT.search(self.column.label)
        hinted_format = "h:m" if has_hours_hint else "m:s" if _MINUTES_HINT.search(self.column.label) else None
        if (self._options.times or hinted_format) == "m:s":
            self.values /= 60
        elif not (self._options.times or hinted_format) and (
            time_cells[0].startswith("0:") or np.nanmax(self.values) > 1
        ):
            answers = {"h:m": _("hours and minutes"), "m:s": _("minutes and seconds")}
            self.doubts.append(
                Ambiguity(self._build_notice("hours_assumed", time_cells[-1]), "times", answers, is_blocking=False)
            )

    def unwrap_clock(self) -> None:
        """Unwrap times that pass midnight, noon or the hour, unless the options disable it."""
        if self._options.clock != "as-written":
            row = calendar.unwrap_clock(self.values, force=self._options.clock == "runs-on")
            if row is not None and not self._options.clock:
                answers = {"runs-on": _("it runs on"), "as-written": _("each time is as written")}
                self.doubts.append(
                    Ambiguity(self._build_notice("clock_runs_on", self._get_cell(row)), "clock", answers, False)
                )
