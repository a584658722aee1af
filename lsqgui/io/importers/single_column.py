"""Tables with one column of numbers, which are fitted against the row number."""

import re
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import Column
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.cells import EMPTY, NUMBER, TEXT
from lsqgui.io.importers.grid import Grid
from lsqgui.io.importers.headings import SETTINGS_HEADER, Header
from lsqgui.io.importers.layout import Layout
from lsqgui.io.importers.values import ParsedValues

_MIN_ROW_COUNT = 3
_MAX_GAP = 3
"""More consecutive lines without a value than this end a column."""
_SAMPLE_SIZE = 50
_UNPARSED_VALUE = re.compile(r"(?i)[-+(\[]?\.?\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+\d")


def find_single_column(grid: Grid, tables: list[Block]) -> Block | None:
    """Return the longest run of lines with one number each, if it is longer than every one of `tables`."""
    counts = {
        signature: count
        for signature, count in grid.count_signatures(slice(None)).items()
        if _has_one_number(signature)
    }
    usual_signature = max(counts, key=counts.__getitem__, default="")
    min_count = max([_MIN_ROW_COUNT, *(table.row_count * (2 if table.header.names else 1) + 1 for table in tables)])
    if counts.get(usual_signature, 0) < min_count:
        return None
    (column,) = cells.find_value_columns(usual_signature)
    is_labelled = TEXT in usual_signature[:column]
    is_candidate = grid.match_lines(
        lambda signature: (
            signature in counts
            and signature[column : column + 1] == NUMBER
            and (TEXT in signature[:column]) == is_labelled
        )
    )
    for table in tables:
        if table.header.names or len(table.usual_signature) == len(
            usual_signature
        ):  # these lines are its incomplete rows
            is_candidate[table.top_line : table.last_line + 1] = False
    lines = np.flatnonzero(is_candidate)
    lines = max(np.split(lines, _find_breaks(grid, lines)), key=len)
    if len(lines) < min_count:
        return None
    first_line, last_line = _extend_over_gaps(grid, lines, column)
    header = _find_header(grid, first_line, usual_signature)
    if header.names and grid.get_excerpt(first_line) == "-":  # in a units row, it means that there is no unit
        first_line, header = first_line + 1, replace(header, lines=(*header.lines, first_line))
    if not _are_measurements(grid, lines[:_SAMPLE_SIZE], header, column):
        return None
    return Block(first_line, last_line, usual_signature, len(lines), header)


def _has_one_number(signature: str) -> bool:
    return NUMBER in signature and len(cells.find_value_columns(signature)) == 1


def _find_breaks(grid: Grid, lines: Indices) -> Indices:
    """Return the indices into `lines` that follow a long gap, or a blank line and then a header."""
    is_header = np.roll(grid.match_lines(cells.is_blank), 1) & grid.match_lines(lambda signature: TEXT in signature)
    is_header[lines] = False
    return np.flatnonzero((np.diff(lines) > _MAX_GAP + 1) | (np.diff(np.cumsum(is_header)[lines]) > 0)) + 1


def _extend_over_gaps(grid: Grid, lines: Indices, column: int) -> tuple[int, int]:
    """Return the first and last line of the column, including missing values and further readings after a long gap."""
    usual_signature = grid.get_signature(int(lines[len(lines) // 2]))

    def is_in_column(signature: str) -> bool:
        return (
            signature == usual_signature or cells.is_blank(signature) or signature[column : column + 1] == cells.MISSING
        )

    boundaries = np.flatnonzero(~grid.match_lines(is_in_column))
    start = boundaries[boundaries < lines[0]].max(initial=-1) + 1
    stop = boundaries[boundaries > lines[-1]].min(initial=len(grid))
    filled_lines = start + np.flatnonzero(~grid.match_lines(cells.is_blank, slice(start, stop)))
    return int(filled_lines[0]), int(filled_lines[-1])


def _find_header(grid: Grid, first_line: int, usual_signature: str) -> Header:
    """Take the line above `first` for names, or for units if a line of names is above that."""
    if grid.names:
        return Header(names=list(grid.names))
    (column,) = cells.find_value_columns(usual_signature)
    rows: dict[int, list[str]] = {}
    for line in range(first_line - 1, max(-1, first_line - 4), -1):
        signature = grid.get_signature(line)
        if cells.is_blank(signature) and not rows:
            continue
        words = (
            [grid.get_excerpt(line).strip('"#,; ')]
            if usual_signature == NUMBER
            else grid.get_header_cells(line, first_line)
        )
        is_header = (
            len(words) > column and cells.classify_cell(words[column]) == TEXT and not re.search("[:=].", words[column])
        )
        if not is_header or cells.has_values(signature.rstrip(EMPTY)) or len(rows) == 2:
            break
        rows[line] = words
    lines = sorted(rows)
    if len(lines) == 2 and cells.is_unit(rows[lines[1]][column]):
        return Header(tuple(lines), rows[lines[0]], rows[lines[1]], names_line=lines[0])
    return Header((lines[-1],), rows[lines[-1]], names_line=lines[-1]) if lines else Header()


def _are_measurements(grid: Grid, lines: Indices, header: Header, column: int) -> bool:
    """Whether `column` is neither the values of settings nor half of a table whose x or y cannot be read."""
    rows = [list(map(cells.format_cell, grid.get_row(line))) for line in lines.tolist()]
    other_cells = [cell for row in rows for index, cell in enumerate(row) if cell and index != column]
    if 2 * sum(bool(_UNPARSED_VALUE.match(cell)) for cell in other_cells) > len(rows):
        return False
    if any(header.names[column + 1 :]):
        steps = np.diff([cells.estimate_value(row[column]) for row in rows])
        if np.allclose(steps, steps[0], atol=0) or ((steps > 0).all() and not other_cells):  # it is an x axis
            return False
    labels = {tuple(row[:column]) for row in rows}
    return len(labels) == 1 or (bool(header.names) and not SETTINGS_HEADER.match(header.names[0]))


def find_empty_cells(layout: Layout) -> Indices:
    """Return the lines in or next to a single column that hold only "", which is how CSV writes its empty cell."""
    grid, block = layout.grid, layout.block
    start, stop = max(block.header.lines, default=-1) + 1, block.last_line + 1
    while stop < len(grid) and grid.get_excerpt(stop) == '""':
        stop += 1
    blank_lines = start + np.flatnonzero(grid.match_lines(cells.is_blank, slice(start, stop)))
    return blank_lines[[grid.get_excerpt(line) == '""' for line in blank_lines.tolist()]]


def add_row_numbers(values: ParsedValues, layout: Layout, lines: Indices) -> tuple[ParsedValues, list[ImportNotice]]:
    """Append a column of the row numbers of `lines`, from 1. A failed reading is a row, but an empty line is not."""
    grid, start = layout.grid, max(layout.block.header.lines, default=int(lines[0]) - 1) + 1
    span = slice(start, lines[-1] + 1)
    is_row = ~grid.match_lines(lambda signature: signature.startswith(cells.COMMENT), span)
    blank_lines = start + np.flatnonzero(grid.match_lines(cells.is_blank, span))
    is_row[blank_lines - start] = False
    is_row[lines - start] = True
    notices = [ImportNotice("single_column")]
    if len(gaps := blank_lines[~is_row[blank_lines - start] & (blank_lines > lines[0])]):
        notices.append(ImportNotice("empty_lines", {"line": str(gaps[0] + 1)}))
    row_numbers = np.cumsum(is_row, dtype=float)[lines - start]
    table = values.table
    columns = [*table.columns, Column(_("Row"))]
    table = table.with_columns(columns, [*range(len(table.columns)), row_numbers])
    return replace(values, table=table, row_number_column=len(columns) - 1), notices
