"""Splits lines into cells, and detects a file's delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lsqgui.io.importers import cells

SPACE, FULL_WIDTH_COMMA = " ", "，"
_DELIMITERS = ("\t", ";", "|", "&", FULL_WIDTH_COMMA, ",", SPACE)

WORD = re.compile(
    r'"[^"]*"|(?:\d+[-/.]\d+[-/.]\d+ +)?\d+:\d\S*(?: [AP]M\b)?'
    r"|\S+ ?± ?\S+(?: [^\s\d]*[/⁻²³·][^\s\d]*(?<!n/a)(?!\S))?|\S+"
)  # a date keeps its time, and a value its error and any compound unit
_LATEX_LAYOUT = re.compile(r"\\\\.*|\\(?:hline|[a-z]+rule|centering|(?:begin|end|label|cline)\{.*)|(?<!\\)\$|\\[,;!]")
_LATEX_WRAPPER = re.compile(r"\\(?:multicolumn\{\d+\}\{[^}]*\}|[a-zA-Z]+)\{([^{}]*)\}")
_LATEX_SYMBOLS = {r"\pm": "±", r"\times": "×", r"\cdot": "×", r"\%": "%", r"\mu": "μ", "{,}": ",", "~": " ", r"\_": "_"}
_LABEL_END = re.compile(r"(?:[^\d\s]|\b[^\W\d]\w*) *[:=]|\d *(?:=|: )")  # but not the colon of 10:30
_NUMBER = r"(?>\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?|\.\d+)"
_LABELLED_VALUE = re.compile(
    rf"(?<![\w.:])([^\W\d][^:=,;|\t]{{0,40}}?)\s*[:=]\s*([-+−]?{_NUMBER}(?: ?± ?{_NUMBER})?|nan)(?![\d:/-])"
    r"(?!\w+ ?[:=])"  # a value that runs into a label was truncated in transmission
    r"(?: ?([^\s\d,;|:=}]{1,6})(?=[\s,;|}]|$)(?!\s*[:=]))?"
)


@dataclass(frozen=True)
class Dialect:
    """The rule that splits a line: a `delimiter`, or the `names` of labelled values."""

    delimiter: str
    names: tuple[str, ...] = ()
    """The labels of a log such as T=1 H=2.1. The first names the text before the labels, or is empty."""

    def split(self, line: str) -> list[str]:
        """Return the cells of `line`."""
        if self.names:
            prefix, values = _parse_labelled_values(line)
            row = [prefix, *(values.get(name, "") for name in self.names[1:])]
            return row[0 if self.names[0] else 1 :] if values.keys() & self.names else [line]
        if self.delimiter == SPACE:
            is_simple = not re.search('[":±]', line)
            return line.split() if is_simple else [word.strip('"') for word in WORD.findall(line)]
        if self.delimiter == "|":
            line = line.strip().removeprefix("|").removesuffix("|").replace("**", "")
        elif self.delimiter == "&":
            line = _strip_latex(line)
        if '"' not in line:
            return line.split(self.delimiter)
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))


def _strip_latex(line: str) -> str:
    line = _LATEX_LAYOUT.sub("", line)
    for command, sign in _LATEX_SYMBOLS.items():
        line = line.replace(command, sign)
    return _LATEX_WRAPPER.sub(r"\1", _LATEX_WRAPPER.sub(r"\1", line))


def _parse_labelled_values(line: str) -> tuple[str, dict[str, str]]:
    """Return the text before the first label, and the values by label."""
    line, prefix, offset = line.replace('"', ""), "", 0
    values: dict[str, str] = {}
    while match := _LABELLED_VALUE.search(line, offset):
        name, value, unit = match.groups()
        if not values:
            prefix = line[: match.start()].strip(" \t-–>:|,;[]{")
        has_unit = unit and cells.is_unit(unit)
        values[name.strip()] = f"{value} {unit}" if has_unit else value
        offset = match.end() if has_unit else match.end(2)
    return prefix, values


def _detect_log_dialect(lines: Sequence[str]) -> tuple[Dialect, int]:
    """Return the dialect of a log such as T=1 H=2.1, and the number of `lines` in which it finds two values."""
    parsed = [_parse_labelled_values(line) for line in lines if len(line) < 2000 and _LABEL_END.search(line)]
    counts = Counter(name for _prefix, values in parsed for name in values)
    names = [name for name, count in counts.items() if count > 1 and 4 * count >= max(counts.values())]
    has_timestamps = 2 * sum(cells.classify_cell(prefix) in cells.VALUES for prefix, _values in parsed) > len(parsed)
    dialect = Dialect("", ("time" if has_timestamps else "", *names))
    return dialect, sum(len(values.keys() & names) + has_timestamps > 1 for _prefix, values in parsed)


def _detect_single_column_dialect(lines: Sequence[str], log_dialect: Dialect) -> Dialect:
    """Return the first dialect that finds a number in the most lines."""
    candidates = [log_dialect] if len(log_dialect.names) == 2 else []
    candidates += map(Dialect, _DELIMITERS)
    return max(
        candidates,
        key=lambda dialect: sum(cells.NUMBER in cells.compute_signature(dialect.split(line)) for line in lines),
    )


def detect_dialect(lines: Sequence[str]) -> Dialect:
    """Return the dialect that splits the most `lines` into two or more values.

    A comma may be a decimal mark, so every delimiter except the space takes priority over it.
    """
    counts_by_delimiter: dict[str, list[tuple[int, int]]] = {}
    for delimiter in _DELIMITERS:
        signatures = (
            cells.compute_signature(Dialect(delimiter).split(line)) for line in lines if delimiter in line + SPACE
        )
        line_counts = ((len(signature), sum(map(signature.count, cells.VALUES))) for signature in signatures)
        counts_by_delimiter[delimiter] = [(width, value_count) for width, value_count in line_counts if value_count > 1]
    max_row_count = max(map(len, counts_by_delimiter.values()))
    delimiter = next(delimiter for delimiter, rows in counts_by_delimiter.items() if 2 * len(rows) >= max_row_count)
    log_dialect, log_row_count = _detect_log_dialect(lines)
    if log_row_count > 1 and 2 * log_row_count >= max_row_count:
        return log_dialect
    if not max_row_count:
        return _detect_single_column_dialect(lines, log_dialect)
    rows, space_rows = counts_by_delimiter[delimiter], counts_by_delimiter[SPACE]
    comma_counts = {line.count(",") for line in lines if line.strip()}
    if delimiter == SPACE and len(comma_counts) == 1 and 0 not in comma_counts and SPACE not in lines[0].strip():
        return Dialect(",")  # the header has commas and no spaces, so the spaces are inside cells
    if len(space_rows) >= len(rows) > 0 and all(width == value_count for width, value_count in space_rows):
        widths, value_counts = map(set, zip(*rows, strict=True))
        padded_with_tabs = delimiter == "\t" and len(widths) > 1 and len(value_counts) == len(set(space_rows)) == 1
        padded_with_tabs = padded_with_tabs and rows[0][1] <= space_rows[0][1]
        commas_are_decimal = delimiter == "," and all(value_count < width for width, value_count in rows)
        if padded_with_tabs or commas_are_decimal:
            return Dialect(SPACE)
    return Dialect(delimiter)
