"""JCAMP-DX spectra: XYDATA in every compression, XYPOINTS, PEAK TABLE, compound files and NTUPLES."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Cell, Row
from lsqgui.io.importers.options import check_size
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.structured.table import ParsedTable, build_sheet
from lsqgui.numerals import DECIMAL_LITERAL_PATTERN

_DATA_LABELS = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_EVEN_X_FORM = re.compile(r"\((\w)\+\+\((\w)\.\.\2\)\)")
_TUPLE_FORM = re.compile(r"\((\w{2,4})(?:\.\.\1)?\)")
_NTUPLE_LABELS = {
    "FIRST": "FIRST{}",
    "LAST": "LAST{}",
    "FACTOR": "{}FACTOR",
    "UNITS": "{}UNITS",
    "VARNAME": "{}LABEL",
    "VARDIM": "{}DIM",
}

_PLAIN_LINE = re.compile(rf"[-+]?(?>{DECIMAL_LITERAL_PATTERN})(?:[\s,;]+[-+]?(?>{DECIMAL_LITERAL_PATTERN}))++[\s,;]*")
# An exponent needs its sign here, since E and e are also SQZ digits.
_TOKEN = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]\d+)?)|([@%A-Za-s?])(\d*\.?\d*)|[^\s,;]")
_LEADING_DIGITS = {
    **{letter: ("SQZ", str(digit)) for digit, letter in enumerate("@ABCDEFGHI")},
    **{letter: ("SQZ", str(-digit)) for digit, letter in enumerate("abcdefghi", 1)},
    **{letter: ("DIF", str(digit)) for digit, letter in enumerate("%JKLMNOPQR")},
    **{letter: ("DIF", str(-digit)) for digit, letter in enumerate("jklmnopqr", 1)},
    **{letter: ("DUP", str(digit)) for digit, letter in enumerate("STUVWXYZs", 1)},
    "?": ("SQZ", "nan"),
}

type _Labels = dict[str, str]


def read_jcamp(text: str) -> Sheet | None:
    """Return the tables of `text`, or None for delimited text whose comments only resemble JCAMP-DX labels."""
    records = list(_split_records(text))
    if not any(label in ("JCAMPDX", *_DATA_LABELS) for label, _value in records):
        return None
    labels: _Labels = {}
    tables: list[ParsedTable] = []
    row_count = 0
    try:
        for label, value in records:
            if label == "TITLE":
                labels = {}
            if label not in _DATA_LABELS:
                labels[label] = value.strip()
                continue
            tables.append(_parse_table(labels, value))
            check_size(row_count := row_count + len(tables[-1].rows), 2)
            # These describe one table, and not a peak table that follows it in the same block.
            labels = {key: item for key, item in labels.items() if key not in ("NPOINTS", "XFACTOR", "YFACTOR")}
    except (ValueError, OverflowError) as error:
        raise UserError(_("it is not valid {format} ({detail})", format="JCAMP-DX", detail=error)) from error
    return build_sheet(tables, "JCAMP-DX", is_verbatim=True)


def _split_records(text: str) -> Iterator[tuple[str, str]]:
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*", "", text))[1:]:
        label, _sign, value = record.partition("=")
        yield re.sub(r"[\s/_-]", "", label).upper(), value


def _parse_number(labels: _Labels, label: str, default: float | None = None) -> float:
    if not labels.get(label) and default is not None:
        return default
    if not re.fullmatch(rf"[-+]?{DECIMAL_LITERAL_PATTERN}", text := labels.get(label, "").replace(",", ".")):
        raise ValueError(_("##{label} is missing or is not a number", label=label))
    return float(text)


def _get_ntuple_labels(labels: _Labels, x_symbol: str, y_symbol: str) -> _Labels:
    """Translate NTUPLES' per-variable lists, such as ##FACTOR, into the labels of a simple block, such as ##XFACTOR."""
    symbols = [symbol.strip() for symbol in labels.get("SYMBOL", "").split(",")]
    return {
        template.format(axis): item.strip()
        for label, template in _NTUPLE_LABELS.items()
        for symbol, item in zip(symbols, labels.get(label, "").split(","), strict=False)
        for axis, axis_symbol in (("X", x_symbol), ("Y", y_symbol))
        if symbol == axis_symbol
    }


def _parse_table(labels: _Labels, record: str) -> ParsedTable:
    first_line, _newline, body = record.partition("\n")
    form = re.sub(r"\s", "", first_line).upper()
    if not (match := _EVEN_X_FORM.match(form) or _TUPLE_FORM.match(form)):
        raise ValueError(_("the data form “{form}” is not supported", form=form[:40]))
    symbols = "".join(match.groups())
    labels = labels | _get_ntuple_labels(labels, symbols[0], symbols[1])
    rows: Sequence[Row]
    if match.re is _EVEN_X_FORM:
        expected_count = _parse_number(labels, "NPOINTS", _parse_number(labels, "YDIM", 0))
        if not expected_count and "." not in body and re.search(r"\d[ \t]+[-+]?\d+,\d", body):
            raise ValueError(_("its commas may be decimal marks, and there is no ##NPOINTS to decide"))
        y = np.array(_decode_ordinates(body)) * _parse_number(labels, "YFACTOR", 1)
        x = np.linspace(_parse_number(labels, "FIRSTX"), _parse_number(labels, "LASTX"), len(y))
        rows = np.column_stack([x, y]).tolist()
    else:
        expected_count = _parse_number(labels, "NPOINTS", 0)
        body = _replace_decimal_commas(body, len(symbols), expected_count)
        rows = _parse_tuples(body, len(symbols), [_parse_number(labels, f"{axis}FACTOR", 1) for axis in "XY"])
    if expected_count not in (0, len(rows)):
        message = _("##NPOINTS is {expected:.0f}, but the data has {actual} points")
        raise ValueError(message.format(expected=expected_count, actual=len(rows)))
    names = [cells.format_cell(labels.get(f"{axis}LABEL", "")) or axis.lower() for axis in "XY"]
    units = [cells.format_cell(labels.get(f"{axis}UNITS", "")) for axis in "XY"]
    title = cells.format_cell(labels.get("PAGE") or labels.get("TITLE", ""))[:60]
    return ParsedTable(title, [*names, *symbols[2:]], rows, units)


def _replace_decimal_commas(body: str, width: int, expected_count: float) -> str:
    """Return `body` with decimal points if its commas are decimal marks. "1,0 2,1" is either one point or two.

    `expected_count` decides if it is not 0. Otherwise x must be monotonic, or ValueError is raised.
    """
    lines = [re.findall(r"[^\s;()]+", re.sub(r",(?!\d)", " ", line)) for line in body.split("\n")]
    words = [word for line in lines for word in line]
    if not any("," in word for word in words) or any(len(line) % width for line in lines):
        return body
    if not all(re.fullmatch(r"[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?", word) for word in words):
        return body
    decimals = [word.replace(",", ".") for word in words]
    if expected_count:
        return " ".join(decimals) if len(decimals) == width * expected_count else body
    integers = ",".join(words).split(",")
    if len(integers) % width == 0 and _is_monotonic(integers[::width]):
        return body
    if len(decimals) > 2 * width and _is_monotonic(decimals[::width]):
        return " ".join(decimals)
    raise ValueError(_("its commas may be decimal marks, and there is no ##NPOINTS to decide"))


def _is_monotonic(words: list[str]) -> bool:
    steps = np.diff(list(map(float, words)))
    return bool((steps > 0).all() or (steps < 0).all())


def _parse_tuples(body: str, width: int, factors: list[float]) -> list[Row]:
    words = re.findall(r"[^\s,;()]+", body)
    if len(words) % width:
        raise ValueError(_("{count} values do not form groups of {width}", count=len(words), width=width))
    columns: list[list[Cell]] = [list(words[index::width]) for index in range(width)]
    for index, factor in enumerate(factors):
        columns[index] = [word if word == "?" else float(word) * factor for word in words[index::width]]
    return list(zip(*columns, strict=True))


def _decode_ordinates(body: str) -> list[float]:
    """Return the y values of (X++(Y..Y)) lines, before ##YFACTOR."""
    ordinates: list[float] = []
    lines = [line.strip() for line in body.split("\n") if line.strip()]
    starts_with_check = False
    for index, line in enumerate(lines):
        line_values, ends_with_difference = _decode_line(line)
        if starts_with_check and line_values:
            # After a difference, the next line repeats the last y. Some writers end with a dummy check value.
            check_value = line_values.pop(0)
            is_final_check = index == len(lines) - 1 and not line_values
            if not (is_final_check or math.isclose(check_value, ordinates[-1], abs_tol=1e-9)):
                raise ValueError(_("the y check fails at “{line}”", line=line[:40]))
        ordinates += line_values
        check_size(len(ordinates), 2)
        starts_with_check = ends_with_difference
    return ordinates


def _decode_line(line: str) -> tuple[list[float], bool]:
    """Return the values after the line's x, and whether the last is in DIF form."""
    if _PLAIN_LINE.fullmatch(line):
        return [float(word) for word in re.findall(r"[^\s,;]+", line)[1:]], False
    values: list[float] = []
    difference: float | None = None
    for number, letter, digits in _TOKEN.findall(line):
        encoding, leading_digit = _LEADING_DIGITS.get(letter, ("", ""))
        if number or encoding == "SQZ":
            values.append(float(number or leading_digit + digits))
            difference = None
        elif not encoding or len(values) < 2:
            raise ValueError(_("the data line “{line}” cannot be decoded", line=line[:40]))
        elif encoding == "DIF":
            difference = float(leading_digit + digits)
            values.append(values[-1] + difference)
        else:
            count, previous = int(leading_digit + digits), values[-1]
            check_size(len(values) + count, 2)
            values += [previous + step * (difference or 0) for step in range(1, count)]
    return values[1:], difference is not None
