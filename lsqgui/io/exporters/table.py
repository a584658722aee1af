"""Exports a table as CSV or tab-separated text, at full precision."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats, Mask
from lsqgui.data import dates
from lsqgui.data.table import TEMPORAL_TYPES, ColumnType, Table, decode_text_codes
from lsqgui.io.atomic import open_atomic
from lsqgui.report.rows import get_exclusion_columns
from lsqgui.report.text import escape_spreadsheet_formula

_MICROSECONDS_PER_HOUR = 3_600_000_000
_CHUNK_ROW_COUNT = 1 << 16


def _format_datetimes(kind: ColumnType, days: Floats) -> list[str]:
    whole_days = np.floor(days)
    day_microseconds = np.rint((days - whole_days) * (24 * _MICROSECONDS_PER_HOUR)).astype(np.int64)
    microseconds = whole_days.astype(np.int64) * (24 * _MICROSECONDS_PER_HOUR) + day_microseconds
    texts: list[str] = np.datetime_as_string(microseconds.astype("datetime64[us]")).tolist()
    if kind == "date" and not day_microseconds.any():
        return [text[:10] for text in texts]
    texts = [text.rstrip("0").removesuffix(".") for text in texts]
    if kind == "date":
        return [text.replace("T", " ") for text in texts]
    hours = (microseconds // _MICROSECONDS_PER_HOUR).tolist()
    return [f"{hour:02}{text[13:]}" for hour, text in zip(hours, texts, strict=True)]


def _format_cells(table: Table, index: int, decimal: str) -> list[str]:
    """Format column `index` with decimal mark `decimal`. A cell without a value keeps its original text."""
    column, is_finite = table.columns[index], np.isfinite(table[index])
    values = np.where(is_finite, table[index], 0.0)
    min_days = 0 if column.kind == "time" else dates.MIN_DAYS
    if column.kind in TEMPORAL_TYPES and not ((values < min_days) | (values >= dates.MAX_DAYS)).any():
        joined = "\n".join(_format_datetimes(column.kind, values))
    else:
        joined = msgspec.json.encode(values.tolist())[1:-1].decode().replace(",", "\n")  # faster than repr
    cells = joined.replace(".", decimal).split("\n")
    texts, codes = ["", *map(escape_spreadsheet_formula, column.texts)], decode_text_codes(table[index])
    for row in np.flatnonzero(~is_finite).tolist():
        cells[row] = texts[codes[row]] if codes[row] < len(texts) else ""
    if column.spelled:
        cells = [table.get_source_text(index, row) or cell for row, cell in enumerate(cells)]
    return cells


def _write_tables(
    stream: IO[str], tables: Sequence[Table], separator: str, decimal: str, flags: Mapping[str, Mask] = frozendict()
) -> None:
    """Write `tables` side by side, followed by each mask of `flags` as a column of 0 and 1."""
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    exported_columns = [(table, index) for table in tables for index in table.non_empty_columns]
    writer.writerow(
        map(escape_spreadsheet_formula, [*(table.columns[index].label for table, index in exported_columns), *flags])
    )
    needs_quoting = any(table.columns[index].texts for table, index in exported_columns)
    for rows in progress.iterate_blocks(len(tables[0]), _CHUNK_ROW_COUNT):
        cells = [_format_cells(table.take(rows), index, decimal) for table, index in exported_columns]
        lines = zip(*cells, *(np.where(mask[rows], "1", "0").tolist() for mask in flags.values()), strict=True)
        if needs_quoting:
            writer.writerows(lines)
        else:
            stream.write("\n".join(map(separator.join, lines)) + "\n")


def format_tsv(table: Table, decimal: str = ".") -> str:
    """Return `table` with its header as tab-separated text, with decimal mark `decimal`."""
    stream = io.StringIO()
    _write_tables(stream, [table], "\t", decimal)
    return stream.getvalue()


def export_csv(path: Path, table: Table, extra_columns: Mapping[str, Floats], decimal: str = ".") -> None:
    """Write `table`, `extra_columns` and the exclusion flags to `path`. With a decimal comma the delimiter is ";"."""
    with open_atomic(path) as stream:
        text_stream = io.TextIOWrapper(
            stream, "utf-8-sig", "replace", newline=""
        )  # Excel needs the BOM to detect UTF-8
        _write_tables(
            text_stream,
            [table, Table.from_dict({**extra_columns})],
            ";" if decimal == "," else ",",
            decimal,
            get_exclusion_columns(table),
        )
        text_stream.detach()
