"""Detects rows that summarise other rows: by arithmetic, which works in any language, and by label."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lsqgui import numerals
from lsqgui.arrays import Floats, Mask
from lsqgui.data.import_report import LineReason
from lsqgui.data.table import Table, decode_text_codes
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Row

_END_ROW_COUNT = 15
_MAX_CANDIDATES = 3000
_MAX_GROUP_SIZE = 200_000
_MAX_CLOSING_ROWS = 6
_MAX_CHECKED_TOTALS = 50
_TOTAL_WORD = r"(?:sub-?|grand )?totals?|sum|(?:zwischen)?summe|(?:ins)?gesamt|合计|总计|小计|汇总"
_TOTAL_LABEL = re.compile(
    rf"(?i)(?:.*\s)?(?:{_TOTAL_WORD})|(?:totals?|sub-?total)[\s,].{{0,30}}|.{{0,12}}(?:合计|总计|小计|汇总)"
)
_UNCERTAINTY_LABEL = re.compile(
    r"(?i)(?:.*\s)?(?:uncertaint(?:y|ies)|errors?|tolerance|resolution)|unc|±|\+/-|σ|sigma|.*(?:unsicherheit|不确定度|误差)"
)
_SUMMARY_LABEL = re.compile(
    rf"{_TOTAL_LABEL.pattern}|mean|mittelwert|moyenne|median|variance|Σ|总和|平均值|均值|标准差|方差"
    r"|(?:std?\.?|standard) ?(?:dev(?:iation)?|err(?:or)?)|stde?v?p?|%? ?rsd|standardabweichung|slope|intercept"
)
_AMBIGUOUS_LABEL = re.compile(
    r"(?i)(?:.*\s)?(?:average|avg|mean)|min(?:imum)?|max(?:imum)?|range|count|r\^?2|n|sd|sem?|cv|平均|最[大小]值"
)
_Statistic = Callable[[Floats], Any]
_STATISTICS: tuple[_Statistic, ...] = (
    np.sum,
    np.mean,
    np.median,
    np.min,
    np.max,
    np.ptp,
    len,
    np.std,
    lambda values: np.std(values, ddof=1),
    lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
)


def _normalize_label(text: str) -> str:
    return re.sub(r"[ :.]*(?:\(.*\))?[ :.]*$", "", numerals.normalize_symbols(text).strip())


def is_named_summary(row: Row) -> bool:
    """Whether `row` has a label that always denotes a summary, such as Total or Mean."""
    return _has_label(row, _SUMMARY_LABEL)


def _may_be_summary(row: Row) -> bool:
    """Whether `row` has a label that may denote a summary or a sample, such as Max or Average."""
    return _has_label(row, _AMBIGUOUS_LABEL)


def _has_label(row: Row, pattern: re.Pattern[str] | str) -> bool:
    return any(isinstance(cell, str) and re.fullmatch(pattern, _normalize_label(cell)) for cell in row)


def _get_rounding_tolerance(cell: cells.Cell) -> float:
    """Return just over half a unit in the last digit of `cell`, or 0 if it is not a number."""
    numeral = numerals.parse_numeral(cells.format_cell(cell))
    if numeral is None:
        return 0.0
    decimals = 0 if numeral.digits.isdigit() else len(re.split("[.,]", numeral.digits)[-1])
    return float(f"0.51e{numeral.power - decimals}")


def _could_be_total(group_columns: list[Floats], values: list[float]) -> bool:
    """Whether `values` could be the totals of `group_columns`, whose rows are ordered nearest first.

    This allows for rounding, unlisted parts, a total of only the nearest rows, and averaged rates.
    """
    pairs = list(zip(group_columns, values, strict=True))
    if any(
        len(group_values) > 1 and (group_values.min() < 0 or value >= 0.9 * group_values.sum() > 0)
        for group_values, value in pairs
    ):
        return True
    partial_sum_count = sum(
        bool(np.isclose(np.cumsum(group_values), value, rtol=0.01, atol=0).any()) for group_values, value in pairs
    )
    return 2 * partial_sum_count > len(pairs) or all(
        abs(value - group_values.mean()) <= group_values.std() / 2 for group_values, value in pairs
    )


@dataclass(frozen=True)
class SummaryRows:
    """The summary rows of a table, with the reason for each row index."""

    reasons: dict[int, LineReason] = field(default_factory=dict)
    notice_rows: dict[str, int] = field(default_factory=dict)
    """By notice code, the first row whose classification is uncertain."""


def _is_varying(values: Floats) -> bool:
    return bool(values[0] != values[-1] or values.min() < values.max())


class _SummarySearch:
    """The state of one search. `reasons` has the rows that are classified as summaries so far."""

    def __init__(self, table: Table, get_cells: Callable[[int], Row], is_after_gap: Mask) -> None:
        self._table, self._get_cells, self._is_after_gap = table, get_cells, is_after_gap
        self._number_columns = [index for index, column in enumerate(table.columns) if column.kind == "number"]
        self.reasons: dict[int, LineReason] = {}
        self.notice_rows: dict[str, int] = {}
        self._is_data = np.ones(len(table), bool)

    def _classify_labels(self) -> tuple[Mask, Mask]:
        """Return masks of the rows with a summary label, and with a label unlike those of the adjacent rows."""
        table = self._table
        has_summary_label, has_unusual_label = np.zeros((2, len(table)), bool)
        label_columns = [index for index, column in enumerate(table.columns) if column.texts]
        for index in label_columns:
            texts, codes = ("", *table.columns[index].texts), decode_text_codes(table[index])
            is_summary_text = np.array([is_named_summary([text]) or _may_be_summary([text]) for text in texts])
            if 2 * np.count_nonzero(is_summary_text[codes]) <= len(table):  # a label that most rows have is a category
                has_summary_label |= is_summary_text[codes]
            if index == min(label_columns) and index <= min(self._number_columns, default=0):
                patterns = np.unique([re.sub(r"\d+", "0", text) for text in texts], return_inverse=True)[1][codes]
                padded = np.concatenate([[-1, -2], patterns, [-3, -4]])
                before, after = padded[1:-3], padded[3:-1]
                is_isolated = (patterns != before) & (patterns != after)
                has_unusual_label |= is_isolated & ((before == padded[:-4]) | (after == padded[4:]))
        return has_summary_label, has_unusual_label

    def classify_rows(self) -> None:
        """Fill `reasons` and `notice_rows`."""
        row_count = len(self._table)
        has_summary_label, has_unusual_label = self._classify_labels()
        end_rows = {*range(min(_END_ROW_COUNT, row_count)), *range(max(0, row_count - _END_ROW_COUNT), row_count)}
        # If the limit on distinct texts was reached, the table lacks the labels of its last rows.
        for row in end_rows if any("…" in column.texts[-1:] for column in self._table.columns) else ():
            has_summary_label[row] |= is_named_summary(self._get_cells(row))
        labelled_rows = np.flatnonzero(has_summary_label)[:_MAX_CANDIDATES].tolist()
        for row in labelled_rows:
            if is_named_summary(self._get_cells(row)):
                self._mark_summary(row, LineReason.NAMED_SUMMARY)
        false_totals = self._reject_false_totals()
        self._mark_trailing_statistics()
        other_rows = np.flatnonzero(has_unusual_label | self._is_after_gap)
        for row in sorted({*labelled_rows, *other_rows[:_MAX_CANDIDATES].tolist(), row_count - 1}) + [0] * bool(
            row_count
        ):
            if row in self.reasons or row in false_totals or row < 0:
                continue
            if has_summary_label[row]:
                is_beside_summary = row - 1 in self.reasons or row + 1 in self.reasons
                if self._matches_group(row, _STATISTICS, 2, min_share=0.5) or (is_beside_summary and row in end_rows):
                    self._mark_summary(row, LineReason.NAMED_SUMMARY)
            elif (has_unusual_label[row] and self._matches_group(row, _STATISTICS[:2], 2, min_share=0.6)) or (
                self._is_after_gap[row] and self._ends_group(row) and self._matches_group(row, _STATISTICS[:2], 3)
            ):
                self._mark_summary(row, LineReason.TOTAL)
            elif row in (0, row_count - 1):
                self._classify_end_row(row, bool(has_unusual_label[row]))

    def _reject_false_totals(self) -> list[int]:
        """Unmark and return the rows labelled as totals that are too small, such as a company named Total.

        A table with many totals is not checked.
        """
        totals = [row for row in self.reasons if _has_label(self._get_cells(row), _TOTAL_LABEL)]
        false_totals = [row for row in totals if len(totals) <= _MAX_CHECKED_TOTALS and self._is_too_small(row)]
        for row in false_totals:
            del self.reasons[row]
            self._is_data[row] = True
            self.notice_rows.setdefault("no_total", row)
        return false_totals

    def _is_too_small(self, row: int) -> bool:
        """Whether `row` is too small to be the total of any group of rows."""
        table, is_tested = self._table, False
        # A plain Total need only exceed each part, since parts may overlap ("of which …").
        is_plain_total = _has_label(self._get_cells(row), f"(?i){_TOTAL_WORD}")
        is_end_row = not (self._is_data[:row].any() and self._is_data[row:].any())
        group_below = slice(row + 1, min((other for other in self.reasons if other > row), default=None))
        for group in (*self._list_groups(row), group_below):
            step = 1 if group.start > row else -1
            values_by_column = {
                index: self._get_group_values(index, group)[::step] for index in self._find_numeric_columns(row)
            }
            group_columns = [group_values for group_values in values_by_column.values() if len(group_values)]
            values = [float(table[index][row]) for index, group_values in values_by_column.items() if len(group_values)]
            if not group_columns:
                continue
            exceeds = [
                len(group_values) > 1 and value > group_values.max()
                for group_values, value in zip(group_columns, values, strict=True)
            ]
            if (is_plain_total and (any if is_end_row else all)(exceeds)) or _could_be_total(group_columns, values):
                return False
            is_tested = is_tested or max(map(len, group_columns)) > 1
        return is_tested

    def _mark_trailing_statistics(self) -> None:
        """Mark an unlabelled sum or mean near the end, if only other statistics of the same rows follow it."""
        row_count = len(self._table)
        for start in range(max(3, row_count - _MAX_CLOSING_ROWS), row_count - 1):
            if (start < 4 and not self._is_after_gap[start]) or self._find_statistic(
                start, start, _STATISTICS[:2]
            ) is None:
                continue
            rows = [row for row in range(start, row_count) if row not in self.reasons]
            matches = [self._find_statistic(row, start, _STATISTICS) for row in rows]
            # A sweep that reverses passes through its median and minimum, so those alone are no evidence.
            arithmetic_matches = set(matches) - {np.median, np.min, np.max, np.ptp}
            if None not in matches and len(arithmetic_matches) > 1:
                for row in rows:
                    self._mark_summary(row, LineReason.TOTAL)
                return

    def _find_statistic(self, row: int, end: int, statistics: tuple[_Statistic, ...]) -> _Statistic | None:
        """Return the statistic of the rows before `end` that equals every number of `row`, or None."""
        numeric_columns, row_cells = self._find_numeric_columns(row), self._get_cells(row)
        varying_count = 0
        for index in numeric_columns:
            group_values = self._get_group_values(index, slice(end))
            if len(group_values) < 3 or not _is_varying(group_values):
                continue
            varying_count += 1
            statistics = tuple(
                statistic
                for statistic in statistics
                if self._matches_statistic(statistic, group_values, self._table[index][row], row_cells[index])
            )
            if not statistics:
                return None
        return statistics[0] if varying_count > 1 else None

    def _classify_end_row(self, row: int, has_unusual_label: bool) -> None:
        """Classify the first or last `row`, which has neither a preceding gap nor a summary label."""
        row_cells = self._get_cells(row)
        if has_unusual_label and _has_label(row_cells, _UNCERTAINTY_LABEL):
            self._mark_summary(row, LineReason.NAMED_SUMMARY)
        elif self._matches_group(row, _STATISTICS[:1], 5):
            if self._is_proportional(row):
                self.notice_rows.setdefault("like_a_summary", row)
            else:
                self._mark_summary(row, LineReason.TOTAL)
        elif row >= 5 and self._find_statistic(row, row, (np.mean,)):
            # A mean has more decimals than the data, and a measured centre point does not.
            if any(
                _get_rounding_tolerance(row_cells[index]) < self._get_column_tolerance(index, row)
                for index in self._find_numeric_columns(row)
            ):
                self._mark_summary(row, LineReason.TOTAL)
            else:
                self.notice_rows.setdefault("like_a_summary", row)

    def _is_proportional(self, row: int) -> bool:
        """Whether `row` lies on the line through the other rows, so that its y is a sum only because its x is one."""
        table, is_other_row = self._table, self._is_data.copy()
        is_other_row[row] = False
        x_index, *y_indices = numeric_columns = self._find_numeric_columns(row)
        for index in numeric_columns:
            is_other_row &= np.isfinite(table[index])
        x, row_x = table[x_index][is_other_row], table[x_index][row]
        if len(x) < 3 or not np.ptp(x) or abs(row_x) > 3 * np.abs(x).max():
            return False
        for y_index in y_indices:
            y, resolution = table[y_index][is_other_row], 2 * self._get_column_tolerance(y_index, row)
            slope = (x - x.mean()) @ y / np.square(x - x.mean()).sum()
            scatter = np.std(y - slope * x) * np.sqrt(len(x))
            if (
                scatter > 5 * resolution
                or abs(table[y_index][row] - y.mean() - slope * (row_x - x.mean())) > 3 * scatter + resolution
            ):
                return False
        return True

    def _get_column_tolerance(self, index: int, row: int) -> float:
        """Return the smallest rounding tolerance of column `index` in the rows around `row`."""
        nearby_rows = [
            other_row
            for other_row in range(max(0, row - _END_ROW_COUNT), min(row + _END_ROW_COUNT, len(self._table)))
            if other_row != row
        ]
        tolerances = (
            _get_rounding_tolerance(cell)
            for other_row in nearby_rows
            for cell in self._get_cells(other_row)[index : index + 1]
        )
        return min(filter(None, tolerances), default=0.0)

    def _find_numeric_columns(self, row: int) -> list[int]:
        """Return the indices of the columns in which `row` has a number."""
        width = len(self._get_cells(row))
        return [index for index in self._number_columns if index < width and np.isfinite(self._table[index][row])]

    def _get_group_values(self, index: int, group: slice) -> Floats:
        values = self._table[index][group]
        is_included = np.isfinite(values) & self._is_data[group]
        return values if is_included.all() else values[is_included]

    def _ends_group(self, row: int) -> bool:
        return row + _END_ROW_COUNT >= len(self._table) or bool(self._is_after_gap[row + 1])

    def _mark_summary(self, row: int, reason: LineReason) -> None:
        self.reasons[row], self._is_data[row] = reason, False
        if reason == LineReason.TOTAL and cells.TEXT not in cells.compute_signature(self._get_cells(row)):
            self.notice_rows.setdefault("unlabelled_summary", row)

    def _list_groups(self, row: int) -> Iterator[slice]:
        """Yield the groups that `row` may summarise: the adjacent rows above, all above, adjacent below, all below."""
        end = row
        while end - 1 in self.reasons:
            end -= 1
        yield slice(max((other for other in self.reasons if other < end), default=-1) + 1, end)
        if self.reasons:
            yield slice(0, row)
        if row == 0 or row - 1 in self.reasons or self._is_after_gap[row] or 0 in self.reasons:
            yield slice(row + 1, min((other for other in self.reasons if other > row), default=len(self._table)))
            yield slice(row + 1, None)

    def _matches_group(
        self, row: int, statistics: tuple[_Statistic, ...], min_row_count: int, min_share: float = 1.0
    ) -> bool:
        """Whether `min_share` of the numbers in `row` equal one statistic of a group of `min_row_count` or more."""
        table, row_cells, numeric_columns = self._table, self._get_cells(row), self._find_numeric_columns(row)
        if len(numeric_columns) < (2 if min_share == 1 else 1):
            return False
        for group in self._list_groups(row):
            if len(self._is_data[group]) > _MAX_GROUP_SIZE and _END_ROW_COUNT <= row < len(table) - _END_ROW_COUNT:
                continue
            group_columns = [self._get_group_values(index, group) for index in numeric_columns]
            informative_columns = [
                (index, group_values)
                for index, group_values in zip(numeric_columns, group_columns, strict=True)
                if len(group_values) >= min_row_count and _is_varying(group_values)
            ]
            for statistic in statistics if informative_columns else ():
                match_count = sum(
                    self._matches_statistic(statistic, group_values, table[index][row], row_cells[index])
                    for index, group_values in informative_columns
                )
                if match_count >= max(min_share * len(informative_columns), 2 if min_share == 1 else 1):
                    return True
        return False

    @staticmethod
    def _matches_statistic(
        statistic: Callable[[Floats], float], group_values: Floats, value: float, cell: cells.Cell
    ) -> bool:
        with np.errstate(all="ignore"):
            # Agreement within rounding is evidence only if the values have a much wider range.
            difference = abs(statistic(group_values) - value) - abs(value) * 1e-9
            return bool(difference <= _get_rounding_tolerance(cell) and difference <= np.ptp(group_values) / 50)


def find_summaries(table: Table, get_cells: Callable[[int], Row], is_after_gap: Mask) -> SummaryRows:
    """Return the summary rows of `table`.

    `get_cells` returns a row's original cells, and `is_after_gap` marks the rows that follow a blank line.
    """
    search = _SummarySearch(table, get_cells, is_after_gap)
    search.classify_rows()
    return SummaryRows(search.reasons, search.notice_rows)
