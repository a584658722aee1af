"""Finds the first data line of a block of numbers, and the header above it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from lsqgui import numerals
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import EMPTY, TEXT, VALUES
from lsqgui.io.importers.grid import Grid

_MAX_HEADER_LINES = 4
_MAX_INTERVENING_NOTES = 3
_MAX_NAME_LENGTH = 200
_YEAR = re.compile(r"(1[7-9]|2[01])\d\d")
_AMBIGUOUS_UNIT = re.compile(r"yr|mo|dy|hr|mn|degT|TS|RN|#|bits")
_QUALIFIER = re.compile(r"\([^()]*\)|\[[^][]*\]|in \(?%\)?|\d{4} ?= ?100|± ?[\d.,]+.*")
SETTINGS_HEADER = re.compile(r"(?i)param|setting|propert|key|source|channel|参数|设置")
LABEL_HEADER = re.compile(
    r"(?i).*(?:\b(?:place|country|countries|region|state|province|county|city|town|geo|name|series|indicator|item|"
    r"category|company|product|sector|land|pays)\b|地区|国家|省份|城市|指标|项目|名称).*"
)


@dataclass(frozen=True)
class Header:
    """The header of a table: its line indices, and a name and a unit for each column."""

    lines: tuple[int, ...] = ()
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    aliases: tuple[list[str], ...] = ()
    """The other header rows, whose cells also identify the columns."""
    title: str = ""
    has_value_names: bool = False
    """Whether the names are years or other values, as in a table with one variable per row."""
    names_line: int | None = None


def _select_codes(codes: str, columns: list[int]) -> str:
    return "".join(codes[column] if column < len(codes) else EMPTY for column in columns)


def matches_signature(signature: str, usual_signature: str) -> bool:
    """Whether a line with `signature` could be a data row like `usual_signature`, possibly with missing cells."""
    columns = cells.find_value_columns(usual_signature)
    codes = _select_codes(signature, columns)
    is_compatible = all(
        actual == expected or actual not in VALUES + TEXT
        for actual, expected in zip(codes, _select_codes(usual_signature, columns), strict=True)
    )
    return (
        is_compatible
        and cells.has_values(codes)
        and len(signature) > columns[-1]
        and not signature.startswith(cells.COMMENT)
    )


def _are_column_names(words: list[str], usual_signature: str) -> bool:
    """Whether `words` has text above most value columns of `usual_signature`, and no number above any."""
    lacks_corner = len(words) == len(usual_signature) - 1 > 1 and usual_signature[0] == TEXT
    codes = _select_codes(
        EMPTY * lacks_corner + "".join(map(cells.classify_cell, words)), cells.find_value_columns(usual_signature)
    )
    name_count = codes.count(TEXT) + codes.count(cells.MISSING) * (TEXT in codes)
    has_empty_corner = codes[0] == EMPTY and len(words) >= len(usual_signature)
    return not cells.has_values(codes) and name_count > 0 and (2 * name_count >= max(len(codes), 3) or has_empty_corner)


def are_years(row: Sequence[cells.Cell]) -> bool:
    """Whether `row` has two or more numbers, and all are years."""
    parsed_numbers = [numeral for cell in row if (numeral := numerals.parse_numeral(cells.format_cell(cell)))]
    return len(parsed_numbers) > 1 and all(_YEAR.fullmatch(numeral.digits) for numeral in parsed_numbers)


def _is_value_header(grid: Grid, line: int, usual_signature: str, has_header: bool) -> bool:
    """Whether `line` is a header of years, of dates, of column numbers after an empty corner, or of labels like 5V."""
    signature, columns = grid.get_signature(line), cells.find_value_columns(grid.get_signature(line))
    next_line = next(
        (
            index
            for index in range(line + 1, min(line + 5, len(grid)))
            if cells.find_value_columns(grid.get_signature(index))
        ),
        None,
    )
    if len(columns) < 2 or next_line is None or len(signature) <= cells.find_value_columns(usual_signature)[-1]:
        return False
    if set(_select_codes(signature, columns)) == {cells.DATE} and set(_select_codes(usual_signature, columns)) <= {
        cells.NUMBER,
        EMPTY,
        cells.MISSING,
    }:
        return len({grid.get_row(line)[column] for column in columns}) > 1
    line_cells, next_cells = (
        [numerals.parse_numeral(cells.format_cell(cell)) for cell in grid.get_row(index)] for index in (line, next_line)
    )
    parsed_numbers = [numeral for column in columns if (numeral := line_cells[column])]
    next_numbers = [numeral for column in columns if column < len(next_cells) and (numeral := next_cells[column])]
    values = [numeral.evaluate() for numeral in parsed_numbers]
    steps = {b - a for a, b in pairwise(values)}

    if are_years([numeral.digits for numeral in parsed_numbers]) and not are_years(
        [numeral.digits for numeral in next_numbers]
    ):
        is_monotonic = min(steps) > 0 or max(steps) < 0
        differs_from_data = not any(500 < abs(numeral.evaluate()) < 8000 for numeral in next_numbers)
        is_above_labels = usual_signature[0] == TEXT and (
            differs_from_data
            or signature[0] == EMPTY
            or bool(LABEL_HEADER.fullmatch(cells.format_cell(grid.get_row(line)[0])))
        )
        return is_monotonic and (len(values) > 2 or (not has_header and (is_above_labels or steps <= {1, -1, 5, 10})))
    is_numbered = signature[0] == EMPTY and usual_signature[0] != EMPTY and steps == {1} and values[0] in (0, 1)
    has_units = (
        bool(parsed_numbers)
        and all(numeral.unit for numeral in parsed_numbers)
        and not any(numeral_below.unit for numeral_below in next_numbers)
    )
    return not has_header and (is_numbered or has_units)


def _is_setting_over_rows(grid: Grid, line: int, usual_signature: str) -> bool:
    """Whether `line` is a label with a few values, separated by a blank line from long labelled rows."""
    signature = grid.get_signature(line)
    is_sparse = (
        0
        < 3 * len(cells.find_value_columns(signature))
        < len(cells.find_value_columns(usual_signature))
        > 2 * signature.count(TEXT)
    )
    return is_sparse and usual_signature[0] == signature[0] == TEXT and cells.is_blank(grid.get_signature(line + 1))


def _is_conditions_row(grid: Grid, line: int, usual_signature: str) -> bool:
    """Whether `line` lacks the data's row label and gives every value a unit, as a plate reader's "24.8 °C" does."""
    if usual_signature[0] != TEXT or not grid.get_signature(line).startswith(EMPTY):
        return False
    parsed = [numerals.parse_numeral(cells.format_cell(cell)) for cell in grid.get_row(line)]
    return all(numeral.unit for numeral in parsed if numeral)


def find_header(grid: Grid, line: int, usual_signature: str, min_line: int) -> tuple[int, Header]:
    """Return the first data line and its header, searching upward from `line` to `min_line`.

    `line` is a data line with `usual_signature`, the most common signature of its block.
    """
    if grid.names:
        return line, Header(names=list(grid.names))
    data_line, first_line = line, line
    mixed_line: int | None = None  # the nearest line with text and numbers: a header or a corrupt row
    top_data_line, note_count, header_line = first_line, 0, None
    for candidate_line in range(line - 1, min_line - 1, -1):
        signature = grid.get_signature(candidate_line)
        if cells.is_blank(signature):
            continue
        if _is_setting_over_rows(grid, candidate_line, usual_signature):
            break
        if matches_signature(signature, usual_signature):
            top_data_line = candidate_line
            first_line = first_line if mixed_line is not None else candidate_line
        elif _are_column_names(words := grid.get_header_cells(candidate_line, data_line), usual_signature) and len(
            words
        ) <= 2 * len(usual_signature):
            if mixed_line is None or len(signature) == len(usual_signature):
                header_line, first_line = candidate_line, top_data_line
            break
        elif (
            len(words) > cells.find_value_columns(usual_signature)[-1]
            and cells.has_values(signature)
            and abs(len(signature) - len(usual_signature)) < 2
        ):
            top_data_line = candidate_line
            mixed_line = candidate_line if mixed_line is None else mixed_line
        elif mixed_line is not None or (note_count := note_count + 1) > _MAX_INTERVENING_NOTES:
            break
        elif (
            _is_units_row(words)
            and candidate_line > min_line
            and _are_column_names(grid.get_header_cells(candidate_line - 1, data_line), usual_signature)
        ):
            header_line = candidate_line
            break
    for candidate in (first_line, mixed_line):
        if candidate is not None and _is_value_header(grid, candidate, usual_signature, header_line is not None):
            return candidate + 1, build_header(grid, candidate, data_line, min_line, has_value_names=True)
    if header_line is not None:
        while first_line < data_line and _is_conditions_row(grid, first_line, usual_signature):
            first_line += 1
        return first_line, _add_index_name(
            grid,
            _build_multiline_header(grid, header_line, data_line, usual_signature, min_line),
            first_line,
            usual_signature,
        )
    if mixed_line is not None:
        signature = grid.get_signature(mixed_line)
        is_setting = (
            mixed_line > min_line and grid.get_signature(mixed_line - 1) == signature
        )  # part of a list of settings
        is_setting |= (
            cells.DATE in signature and mixed_line < first_line - 1
        )  # such as a date of release, with notes under it
        if not is_setting and TEXT in _select_codes(
            signature.removeprefix(cells.COMMENT), cells.find_value_columns(usual_signature)
        ):
            return first_line, build_header(grid, mixed_line, data_line, min_line)
    return first_line, Header(title=_find_title(grid, first_line, min_line))


def _add_index_name(grid: Grid, header: Header, first_line: int, usual_signature: str) -> Header:
    """Add the first column's name, which pandas writes on a separate line below a multi-line header."""
    line = first_line - 1
    if (
        line in header.lines
        or header.names[0]
        or usual_signature[0] not in VALUES
        or grid.get_signature(line).rstrip(EMPTY) != TEXT
    ):
        return header
    return replace(
        header,
        lines=(*header.lines, line),
        names=[*_clean_names(grid.get_header_cells(line, first_line))[:1], *header.names[1:]],
    )


def _is_units_row(words: list[str]) -> bool:
    filled_cells = [word for word in words if cells.classify_cell(word) not in (EMPTY, cells.MISSING)]
    unit_count = sum(map(cells.is_unit, filled_cells))
    if unit_count > 1:  # alone, yr or # is as likely a name
        unit_count += sum(bool(_AMBIGUOUS_UNIT.fullmatch(word)) for word in filled_cells)
    return bool(filled_cells) and 2 * unit_count >= len(filled_cells)


def has_only_units(header: Header) -> bool:
    """Whether `header` is a single line in which every name is a unit."""
    return len(header.lines) == 1 and all(map(cells.is_unit, header.names))


def _clean_names(words: list[str]) -> list[str]:
    # Spreadsheets escape a leading formula character with an apostrophe.
    return [re.sub(r"^'(?=[-=+@])", "", word)[:_MAX_NAME_LENGTH] for word in words]


def build_header(grid: Grid, line: int, data_line: int, min_line: int, has_value_names: bool = False) -> Header:
    """Return the header that consists of `line`, aligned with `data_line`. Its title is not above `min_line`."""
    names = _clean_names(grid.get_header_cells(line, data_line))
    return Header(
        (line,), names, title=_find_title(grid, line, min_line), has_value_names=has_value_names, names_line=line
    )


def _build_multiline_header(grid: Grid, last_line: int, data_line: int, usual_signature: str, min_line: int) -> Header:
    """Return the header that ends at `last_line`. The names are its lowest complete line that is not units."""
    rows = {last_line: _clean_names(grid.get_header_cells(last_line, data_line))}
    columns = cells.find_value_columns(usual_signature)
    for line in range(last_line - 1, max(min_line, last_line - _MAX_HEADER_LINES + 1) - 1, -1):
        if cells.is_blank(grid.get_signature(line)):
            break
        words = _clean_names(grid.get_header_cells(line, data_line))
        if len(words) <= columns[-1] or len(words) > max(len(usual_signature), len(rows[last_line])) + 1:
            break
        rows[line] = words

    def is_complete(words: list[str]) -> bool:
        return all(column < len(words) and words[column] for column in columns)

    units_line = next(
        (line for line, words in rows.items() if _is_units_row(words) and is_complete(rows.get(line - 1, []))), None
    )
    complete_lines = (line for line, words in rows.items() if line != units_line and is_complete(words))
    names_line = (
        next(complete_lines, last_line) if units_line is not None or not all(rows[last_line][1:2]) else last_line
    )
    if units_line is not None and names_line > units_line:
        names_line = units_line - 1
    aliases = tuple(words for line, words in rows.items() if line != names_line)
    title = _find_title(grid, names_line, min_line)
    top_line = names_line
    while is_complete(rows.get(top_line - 1, [])) and len(grid.get_signature(top_line - 1)) > 1:
        top_line -= 1
    lines = tuple(range(names_line, last_line + 1))
    header = Header(
        lines,
        rows[names_line],
        [] if units_line is None else rows[units_line],
        aliases,
        _find_title(grid, top_line, min_line) or title,
    )
    return _merge_qualifiers(rows.get(names_line - 1, []), replace(header, names_line=names_line))


def _merge_qualifiers(upper_cells: list[str], header: Header) -> Header:
    """Replace each name that is only a qualifier, such as (kg) or 2020=100, with the name in `upper_cells`."""
    names = header.names[:]
    units = header.units + [""] * (len(names) - len(header.units))
    for column, (name, upper_cell) in enumerate(zip(header.names, upper_cells, strict=False)):
        if upper_cell and _QUALIFIER.fullmatch(numerals.normalize_symbols(name)):
            names[column] = upper_cell
            if not name.startswith("±"):
                units[column] = units[column] or numerals.normalize_symbols(name).removeprefix("in ")
    if names == header.names:
        return header
    lines = (header.lines[0] - 1, *header.lines)
    return replace(header, lines=lines, names=names, units=units, aliases=(*header.aliases, header.names))


def _find_title(grid: Grid, top_line: int, min_line: int) -> str:
    for line in range(top_line - 1, max(min_line, top_line - 2) - 1, -1):
        signature = grid.get_signature(line).removeprefix(cells.COMMENT)
        if not cells.is_blank(signature):
            is_short = len(signature.strip(EMPTY)) <= (6 if grid.delimiter == " " else 2)
            return (
                " ".join(filter(None, map(cells.format_cell, grid.get_row(line))))[:60]
                if is_short and TEXT in signature and (grid.delimiter == " " or not cells.has_values(signature))
                else ""
            )
    return ""
