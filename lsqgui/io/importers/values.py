"""Parses the data lines of a grid into a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.table import Column, Table
from lsqgui.io.importers import calendar
from lsqgui.io.importers.columns import ColumnReader, DateReader, NumberReader
from lsqgui.io.importers.grid import Grid, transpose_rows
from lsqgui.io.importers.options import Ambiguity, ImportOptions, check_size
from lsqgui.numerals import DecimalMark

_HEAD_ROW_COUNT = 100
_SAMPLE_RUN_COUNT = 6
_SAMPLE_RUN_LENGTH = 15
_MAX_SHAPES = 100


@dataclass
class ParsedValues:
    """A parsed table, with its ambiguities and the indices of its derived columns."""

    table: Table
    ambiguities: dict[int, list[Ambiguity]] = field(default_factory=dict)
    """By column index. A column's values are provisional until its blocking ambiguities are resolved."""
    sigma_columns: dict[int, int] = field(default_factory=dict)
    """Maps the index of a column of cells such as 2.1 ± 0.2 to the index of its uncertainties."""
    datetime_columns: dict[int, int] = field(default_factory=dict)
    """Maps the indices of a date column and its time column to the index of their combination."""
    row_number_column: int | None = None
    """The index of the column of row numbers that a single column gets as its x."""
    hidden_columns: Sequence[int] = ()
    """The indices of the columns that are hidden in a workbook."""


def _sample_lines(grid: Grid, lines: Indices) -> list[int]:
    """Return the first `lines`, evenly spaced runs of later ones, and one line of each signature."""
    starts = np.linspace(0, max(0, len(lines) - _SAMPLE_RUN_LENGTH), _SAMPLE_RUN_COUNT).astype(int)
    rows = [
        *range(_HEAD_ROW_COUNT),
        *(start + offset for start in starts.tolist() for offset in range(_SAMPLE_RUN_LENGTH)),
    ]
    ids = grid.signature_ids[lines]
    if len(ids) and ids.min() < ids.max():
        rows += [int(np.argmax(ids == signature_id)) for signature_id in np.flatnonzero(np.bincount(ids))[:_MAX_SHAPES]]
    return sorted({int(lines[row]) for row in rows if row < len(lines)})


def _resolve_decimal_marks(grid: Grid, lines: Indices, readers: dict[int, NumberReader], width: int) -> None:
    def get_common_mark() -> DecimalMark | None:
        marks = Counter(reader.mark for reader in readers.values() if reader.mark)
        return marks.most_common(1)[0][0] if marks else None

    if not get_common_mark() and len(lines) > _HEAD_ROW_COUNT:  # the sample had only integers or ambiguous numbers
        for _rows, chunk in grid.iter_chunks(lines, width, None):
            for index, reader in readers.items():
                text = "\n".join(cell for cell in chunk[index] if isinstance(cell, str))
                if "," in text or "." in text:
                    reader.add_sample(re.findall(r"(?m)^.*[.,].*$", text)[:: len(text) // 10_000 + 1])
            if get_common_mark():
                break
    file_mark = get_common_mark()
    for reader in readers.values():
        reader.resolve_mark(file_mark, prefers_comma=grid.delimiter == ";")


def read_values(
    grid: Grid,
    lines: Indices,
    columns: Sequence[Column],
    options: ImportOptions,
    excluded_columns: Sequence[int] = (),
    missing_code: str | None = None,
) -> ParsedValues:
    """Parse `lines` of `grid` as `columns`. `missing_code` is the missing-value sentinel that the file states.

    The `excluded_columns` stay empty, so that the others keep their indices.
    """
    row_count, width = len(lines), len(columns)
    check_size(row_count, width)
    sample = transpose_rows(map(grid.get_row, _sample_lines(grid, lines)), width)
    readers: list[ColumnReader] = []
    for column, column_sample in zip(columns, sample, strict=True):
        if column.kind == "number":
            readers.append(NumberReader(column, row_count, options, column_sample, missing_code))
        else:
            readers.append((DateReader if column.kind == "date" else ColumnReader)(column, row_count, options))
    number_readers = {index: reader for index, reader in enumerate(readers) if isinstance(reader, NumberReader)}
    _resolve_decimal_marks(grid, lines, number_readers, width)
    marks = {reader.mark if reader.is_unitless else None for reader in number_readers.values()}
    shared_mark = marks.pop() if len(marks) == 1 and len(number_readers) == width else None
    for rows, chunk in grid.iter_chunks(lines, width, shared_mark):
        for index, (reader, column_cells) in enumerate(zip(readers, chunk, strict=True)):
            if isinstance(column_cells, np.ndarray):
                reader.values[rows] = column_cells
            elif index not in excluded_columns:
                reader.read_chunk(rows, column_cells)
    return _assemble_values(readers)


def _assemble_values(readers: Sequence[ColumnReader]) -> ParsedValues:
    """Build the table. Derived columns (date plus time, and ± uncertainties) follow the columns of the file."""
    columns = [reader.build_column() for reader in readers]
    arrays = [reader.values for reader in readers]
    ambiguities = {index: reader.doubts for index, reader in enumerate(readers)}
    sigmas, datetime_columns = {}, {}
    for index, (reader, column) in enumerate(zip(readers, columns[:], strict=True)):
        follows_date = column.kind == "time" and index > 0 and columns[index - 1].kind == "date"
        if follows_date and calendar.are_date_and_clock(arrays[index - 1], arrays[index]):
            datetime_columns[index - 1] = datetime_columns[index] = len(columns)
            ambiguities[len(columns)] = ambiguities[index - 1][:]
            columns.append(Column(f"{columns[index - 1].name} {column.name}", "date"))
            arrays.append(np.where(np.isnan(timestamps := arrays[index - 1] + arrays[index]), np.nan, timestamps))
        if isinstance(reader, DateReader) and column.kind == "time" and index not in datetime_columns:
            reader.unwrap_clock()
        if isinstance(reader, NumberReader) and reader.errors is not None:
            sigmas[index] = len(columns)
            columns.append(replace(column, name=f"± {column.name}", texts=(), aliases=(), spelled=False))
            arrays.append(reader.errors)
    spellings = [
        reader.spellings for reader in readers if isinstance(reader, NumberReader) and reader.spellings is not None
    ]
    return ParsedValues(
        Table(columns, [*arrays, *spellings]),
        {index: items for index, items in ambiguities.items() if items},
        sigmas,
        datetime_columns,
    )
