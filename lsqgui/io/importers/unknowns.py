"""Parses a typed or pasted list of unknown samples. Each line has an optional name, then its readings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from lsqgui import numerals
from lsqgui.data.table import Column
from lsqgui.document.document import Unknown
from lsqgui.i18n import _
from lsqgui.io.importers.typed import parse_cell_value

_NAME_SEPARATOR = re.compile(r":(?=\s|$)|(?<![0-9]):|:(?![0-9]{2}(?![0-9]))")  # but not within 14:30
_NUMBER_START = re.compile(r"[-+]?[0-9]*[.,][0-9]|[-+]?[0-9]+$|[<>]")
_ID_HEADER = re.compile(
    r"(?i)(?:.*[\W_])?(?:id|no|nr|name|label|code|sample|specimen|well|vial|tube)\.?|#|.*(?:编号|序号|名称|样品|样本)"
)
_NO_READING = re.compile(r"(?i)n[./]?[ad]\.?|nan|bdl|[-<>#].*|未检出")
_MAX_RELATIVE_DEVIATION, _MAX_DEVIATION_IN_RANGES = 0.2, 3
"""A number resembles the readings beside it within this fraction of their median, or this multiple of their range."""


@dataclass(frozen=True)
class _Line:
    number: int
    name: str
    cells: list[str]
    has_colon: bool

    def move_first_cell_to_name(self) -> _Line:
        return replace(self, name=f"{self.name} {self.cells[0]}".strip(), cells=self.cells[1:])

    def format_with_colon(self, default_name: str = "") -> str:
        return "\t".join([f"{self.name or default_name}:", *self.cells])


@dataclass(frozen=True)
class FirstColumnQuestion:
    """Numbers that could be sample IDs or readings, and the whole list rewritten for each answer."""

    cells: list[str]
    text_with_names: str
    text_with_readings: str


def _split_cells(text: str) -> list[str]:
    """Split `text` into cells. A comma between digits is a decimal mark, unless the text has decimal points."""
    if re.search("[\t;]", text):
        separator = "[\t;]"
    elif re.search(r"\.[0-9]", text) and not re.search(r"[0-9],[0-9]{3}\.[0-9]", text):
        separator = r"[\s,]"
    else:
        separator = r"\s|(?<![0-9]),|,(?![0-9])"
    return [cell.strip() for cell in re.split(separator, text) if cell.strip()]


def _split_name(line: str) -> tuple[str, list[str]]:
    """Return the name in `line` and the cells after it. Raise ValueError if the boundary is ambiguous."""
    if len(parts := _NAME_SEPARATOR.split(line)) > 1:
        return ":".join(parts[:-1]).strip(), _split_cells(parts[-1])
    cells = _split_cells(line)
    name_length = next(
        (index for index, cell in enumerate(cells) if _NUMBER_START.match(cell) or _is_unitless_number(cell)),
        len(cells),
    )
    if re.search("[\t;]", line):
        name_length = min(name_length, 1)
    elif 0 < name_length < len(cells) - 1 and cells[name_length].isdigit() and "," not in line:
        raise ValueError(
            _("Is {text} a reading or part of the name? Put a colon after the name.", text=cells[name_length])
        )
    return " ".join(cells[:name_length]), cells[name_length:]


def _is_unitless_number(cell: str) -> bool:
    numeral = numerals.parse_numeral(cell)
    return bool(numeral and not numeral.unit)


def _is_numeric(cell: str) -> bool:
    return bool(re.match(r"[-+.,]*\d", cell) or numerals.parse_numeral(cell))


def _is_header(line: _Line) -> bool:
    """Whether the cells are all words, or number the replicates from 1 after a heading such as “Sample”."""
    if line.has_colon or not line.name or _NO_READING.fullmatch(line.name):
        return False
    replicate_numbers = [str(number) for number in range(1, len(line.cells) + 1)]
    if len(line.cells) > 1 and line.cells == replicate_numbers and _ID_HEADER.fullmatch(line.name):
        return True
    words = [*line.name.split()[1:], *line.cells]
    return bool(words) and not any(_NO_READING.fullmatch(word) or _is_numeric(word) for word in line.cells or words)


def _is_first_cell_outlier(line: _Line) -> bool:
    """Whether the first cell is a number that does not resemble the numbers after it."""
    first, *rest = map(numerals.parse_numeral, line.cells)
    if first is None or not (values := [numeral.evaluate() for numeral in rest if numeral]):
        return False
    tolerance = max(
        _MAX_RELATIVE_DEVIATION * abs(median(values)), _MAX_DEVIATION_IN_RANGES * (max(values) - min(values))
    )
    return abs(first.evaluate() - median(values)) > tolerance


def _classify_first_column(lines: Sequence[_Line], header: _Line | None) -> tuple[list[_Line], list[_Line]]:
    """Return the lines whose first cell is certainly a name, and those where it may be a name or a reading."""
    candidates = [line for line in lines if len(line.cells) > 1 and not line.has_colon]
    unnamed = [line for line in candidates if not line.name]
    column_names = [*([header.name] if header.cells else header.name.split()), *header.cells] if header else [""]
    if _ID_HEADER.fullmatch(column_names[0]) and len(unnamed) == len(candidates):
        return unnamed, []
    if header and len({re.sub(r"\d+", "", column_name) for column_name in column_names}) == 1:  # A1, A2, A3
        return [], []
    integers = [line for line in unnamed if line.cells[0].isdecimal()]
    if integers and len(integers) == len(unnamed):
        ids = [float(line.cells[0]) for line in integers]
        is_consecutive = len(ids) > 1 and all(b - a == 1 for a, b in pairwise(ids))
        is_distinct = any(_is_first_cell_outlier(line) or not all(map(str.isdecimal, line.cells)) for line in integers)
        if any(re.match(r"0\d", line.cells[0]) for line in integers) or (
            is_consecutive and ids[0] == 1 and is_distinct
        ):
            return integers, []
        if is_consecutive or is_distinct:
            return [], integers
    outliers = [line for line in candidates if _is_first_cell_outlier(line)]
    if len(outliers) == len(candidates) > 1 and all(len(line.cells) > 2 for line in outliers):
        return [], outliers
    return [], [line for line in outliers if line.cells[0].isdecimal()]


def _split_lines(text: str) -> tuple[list[_Line], list[_Line], dict[int, str]]:
    """Return the unambiguous lines, those whose first cell is ambiguous, and a message for each other line number."""
    lines, errors_by_line = list[_Line](), dict[int, str]()
    for number, typed_line in enumerate(text.splitlines(), 1):
        try:
            if plain_line := numerals.normalize_symbols(typed_line).strip():
                lines.append(_Line(number, *_split_name(plain_line), bool(_NAME_SEPARATOR.search(plain_line))))
        except ValueError as error:
            errors_by_line[number] = str(error)
    header = lines.pop(0) if len(lines) > 1 and _is_header(lines[0]) else None
    if header:
        errors_by_line[header.number] = _("Skipped as a header.")
    named, ambiguous = _classify_first_column(lines, header)
    by_number = {line.number: line for line in lines} | {line.number: line.move_first_cell_to_name() for line in named}
    for line in ambiguous:
        del by_number[line.number]
    return list(by_number.values()), ambiguous, errors_by_line


def find_first_column_question(text: str) -> FirstColumnQuestion | None:
    """Return the question for the lines of `text` whose first number may be an ID or a reading, or None."""
    lines, ambiguous, _problems = _split_lines(text)
    if not ambiguous:
        return None
    positions = {
        number: position for position, number in enumerate(sorted(entry.number for entry in lines + ambiguous), 1)
    }
    with_names, with_readings = text.splitlines(), text.splitlines()
    for line in ambiguous:
        with_names[line.number - 1] = line.move_first_cell_to_name().format_with_colon()
        with_readings[line.number - 1] = line.format_with_colon(default_name=str(positions[line.number]))
    return FirstColumnQuestion([line.cells[0] for line in ambiguous], "\n".join(with_names), "\n".join(with_readings))


def read_unknowns(column: Column, text: str) -> tuple[tuple[Unknown, ...], list[str]]:
    """Return the unknowns in `text`, in the unit of `column`, and a message for each invalid line.

    The lines of a `FirstColumnQuestion` are in neither.
    """
    lines, _ambiguous, errors_by_line = _split_lines(text)
    marks = {numeral.implied_mark for line in lines for numeral in map(numerals.parse_numeral, line.cells) if numeral}
    has_decimal_commas, unknowns = marks - {None} == {"comma"}, []
    for line in lines:
        reading_texts = [
            cell.replace(".", "").replace(",", ".") if has_decimal_commas and "," in cell else cell
            for cell in line.cells
        ]
        try:
            if not reading_texts:
                raise ValueError(_("“{name}” has no reading.", name=line.name))
            unknowns.append(Unknown(tuple(parse_cell_value(column, cell) for cell in reading_texts), line.name))
        except ValueError as error:
            errors_by_line[line.number] = str(error)
    return tuple(unknowns), [
        _("Line {line}: {problem}", line=number, problem=errors_by_line[number]) for number in sorted(errors_by_line)
    ]
