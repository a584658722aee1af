"""The data table: named float64 columns with exclusion masks and a log of recent changes."""

import re
import unicodedata
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lsqgui.arrays import Floats, Indices, Mask, RowSelector
from lsqgui.data.series import Sigma

ColumnType = Literal["number", "date", "time", "text", "empty"]
"""The data type of a column. A date is stored as days since 1970-01-01 UTC, and a time as days since midnight."""
TEMPORAL_TYPES = ("date", "time")
SOURCE_TEXT_DTYPE = np.dtype("S32")

MAX_ROWS = 20_000_000
MAX_CELLS = 60_000_000
MAX_COLUMNS = 2_000

_MAX_LOGGED_CHANGES = 32
_MIN_LOG_ROW_CAPACITY = 1000
_QUIET_NAN = 0x7FF8 << 48


@dataclass(frozen=True)
class Column:
    """The metadata of a column. Its values are stored in a `Table`."""

    name: str
    kind: ColumnType = "number"
    unit: str = ""
    texts: tuple[str, ...] = ()
    """The distinct texts of its non-numeric cells; see `encode_text_cells`."""
    aliases: tuple[str, ...] = ()
    """Alternative names, from the lines above its header."""
    spelled: bool = False
    """Whether the table stores each cell's source text, for numbers such as 007 or a long ID that a float alters."""
    formula: str = ""
    """The expression of a computed column; otherwise empty."""
    is_propagated: bool = False
    """Whether it holds the propagated σ of `formula` instead of its value."""
    sigma: Sigma | None = None
    """Its uncertainty, which every series and formula that reads the column uses."""
    has_exclusions: bool = False
    """Whether the table stores a mask of its excluded cells, which rows with several points need."""
    stacked_from: tuple[str, ...] = ()
    """In a document of format version 2: the headers of the replicate columns that were stacked into it."""

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", *TEMPORAL_TYPES)

    @property
    def sigma_column(self) -> int | None:
        """The index of the column that holds its σ, if one does."""
        return int(self.sigma.value) if self.sigma and self.sigma.kind == "column" else None

    @property
    def label(self) -> str:
        """The name, followed by the unit in parentheses unless the name contains it."""
        return f"{self.name} ({self.unit})" if self.unit and f"({self.unit})" not in self.name else self.name

    def get_cell_text(self, cell: float) -> str:
        """Return the text that the NaN `cell` encodes, or an empty string if it encodes none."""
        code = int(np.float64(cell).view(np.uint64)) & 0xFFFFFFFF
        return self.texts[code - 1] if 0 < code <= len(self.texts) else ""


def encode_text_cells(indices: NDArray[Any]) -> Floats:
    """Return NaNs whose payloads encode `indices` into `Column.texts` (−1 for no text).

    This NaN boxing lets a text move with its cell through every edit.
    """
    return ((indices.astype(np.uint64) + np.uint64(1)) | np.uint64(_QUIET_NAN)).view(np.float64)


def decode_text_codes(cells: Floats) -> Indices:
    """Return the 1-based index in `Column.texts` that each of `cells` encodes, or 0 for a cell without a text."""
    return np.where(np.isnan(cells), np.ascontiguousarray(cells).view(np.uint64) & np.uint64(0xFFFFFFFF), 0).astype(
        np.intp
    )


def _normalize_header(name: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub("(?<=[一-鿿]) (?=[一-鿿])", "", words)  # spaces between Chinese characters only pad a header


def find_columns_by_header(columns: Sequence[Column], name: str) -> list[int]:
    """Return the indices of the columns that match `name`, which is a header or a 1-based position such as @3.

    Exact matches take precedence over those that ignore case and spacing, and those over aliases.
    """
    if position_match := re.fullmatch(r"\s*@([0-9]{1,9})\s*", name):
        return [int(position_match[1]) - 1] if 0 < int(position_match[1]) <= len(columns) else []
    exact_matches = [index for index, column in enumerate(columns) if column.name == name.strip()]
    normalized_matches = [
        index
        for index, column in enumerate(columns)
        if _normalize_header(name) in (_normalize_header(column.name), _normalize_header(column.label))
    ]
    return (
        exact_matches
        or normalized_matches
        or [
            index
            for index, column in enumerate(columns)
            if _normalize_header(name) in map(_normalize_header, column.aliases)
        ]
    )


def format_column_letters(number: int) -> str:
    """Return the spreadsheet name of the 1-based column `number`: 1 is A, and 27 is AA."""
    quotient, remainder = divmod(number - 1, 26)
    return (format_column_letters(quotient) if quotient else "") + chr(ord("A") + remainder)


def is_time_of_day(days: Floats) -> bool:
    """Return whether the dates `days` are times: all in 1970, starting on its first day, and not all whole days."""
    finite_days = days[np.isfinite(days)]
    return bool(len(finite_days) and 0 <= finite_days.min() < 1 and finite_days.max() < 365 and (finite_days % 1).any())


ArrayKind = Literal["values", "spellings", "exclusions", "excluded_rows"]
ArrayKey = tuple[ArrayKind, int]
"""Identifies one of a table's arrays by its kind and its column."""
DTYPES: dict[ArrayKind, np.dtype[Any]] = {
    "values": np.dtype(np.float64),
    "spellings": SOURCE_TEXT_DTYPE,
    "exclusions": np.dtype(bool),
    "excluded_rows": np.dtype(bool),
}


def list_array_keys(columns: Sequence[Column]) -> list[ArrayKey]:
    """Return the keys of the arrays of a table with these `columns`, in the order in which it stores them."""
    keys: list[ArrayKey] = [("values", index) for index in range(len(columns))]
    keys += [("spellings", index) for index, column in enumerate(columns) if column.spelled]
    keys += [("exclusions", index) for index, column in enumerate(columns) if column.has_exclusions]
    return [*keys, ("excluded_rows", 0)]


def get_memory_key(array: NDArray[Any]) -> tuple[object, ...]:
    """Return a key that is equal for two views of exactly the same elements."""
    return array.ctypes.data, array.shape, array.strides, array.dtype


class Table:
    """Columns of equal length, edited in place so that the cost of an edit depends on the rows that it changes.

    Indexing returns a read-only view of a column. Each edit increments `revision` and is logged for incremental
    updates; see `get_changes_since`. A table built on read-only views copies them before its first edit.
    """

    def __init__(self, columns: Sequence[Column], values: Sequence[NDArray[Any]], excluded: Mask | None = None) -> None:
        """`values` are in the order of `list_array_keys`; omitted source texts and cell masks are filled with zeros.

        `excluded` is the mask of the excluded rows.
        """
        self.columns, self._row_count = tuple(columns), len(values[0])
        self._keys = list_array_keys(columns)
        omitted = [np.zeros(self._row_count, DTYPES[kind]) for kind, _column in self._keys[len(values) : -1]]
        excluded = np.zeros(self._row_count, bool) if excluded is None else excluded
        self._arrays: list[NDArray[Any]] = [*values, *omitted, excluded]
        self.revision = self.change_count = 0
        self._change_log: deque[tuple[Table, int]] = deque(maxlen=_MAX_LOGGED_CHANGES)

    @classmethod
    def from_dict(cls, values_by_name: dict[str, Sequence[float] | Floats]) -> Table:
        """Return a table with a numeric column for each item of `values_by_name`."""
        return cls(
            [Column(name) for name in values_by_name], [np.array(values, float) for values in values_by_name.values()]
        )

    def __len__(self) -> int:
        return self._row_count

    def __getitem__(self, column: int) -> Floats:
        return self._get_read_only_view(column)

    def _get_read_only_view(self, index: int) -> NDArray[Any]:
        view = self._arrays[index][: self._row_count]
        view.flags.writeable = False
        return view

    def get_source_texts(self, column: int) -> NDArray[np.bytes_]:
        """Return the source text of each cell of `column`, which must be `spelled`. A cell without one is empty."""
        return self._get_read_only_view(self._keys.index(("spellings", column)))

    def get_exclusions(self, column: int) -> Mask:
        """Return the mask of the individually excluded cells of `column`, regardless of the row mask `excluded`."""
        if not self.columns[column].has_exclusions:
            return np.zeros(len(self), bool)
        return self._get_read_only_view(self._keys.index(("exclusions", column)))

    @property
    def has_excluded_cell(self) -> Mask:
        """The mask of the rows that have an individually excluded cell."""
        masks = (self.get_exclusions(index) for kind, index in self._keys if kind == "exclusions")
        return reduce(np.logical_or, masks, np.zeros(len(self), bool))

    @property
    def arrays(self) -> list[NDArray[Any]]:
        """Read-only views, in the order of `list_array_keys`."""
        return [self._get_read_only_view(index) for index in range(len(self._arrays))]

    def get_source_text(self, column: int, row: int) -> str:
        """Return the source text of a cell if it is all digits and still equals the cell's value, else ""."""
        text = self.get_source_texts(column)[row].decode("ascii", "replace") if self.columns[column].spelled else ""
        return text if text.isdigit() and float(text) == self[column][row] else ""

    def select_columns(self, columns: Sequence[int]) -> Table:
        """Return a table of read-only views of the columns at the indices `columns`."""
        return self.with_columns([self.columns[k] for k in columns], columns)

    @property
    def excluded(self) -> Mask:
        """The mask of the rows that are excluded from fits."""
        return self._get_read_only_view(-1)

    @property
    def numeric_columns(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.is_numeric]

    @property
    def non_empty_columns(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.kind != "empty"]

    def has_same_columns(self, other: Table) -> bool:
        """Return whether `other` has the same column names in the same order, with the same ones numeric."""
        signature, other_signature = (
            [(column.name, column.is_numeric) for column in table.columns] for table in (self, other)
        )
        return signature == other_signature

    def create_blank(self, row_count: int) -> Table:
        """Return a table with the same columns and `row_count` rows of NaN."""
        return Table(self.columns, [np.full(row_count, np.nan) for _column in self.columns])

    def take(self, rows: RowSelector) -> Table:
        """Return the table of `rows`: a copy for an index array, a view for a slice."""
        *values, excluded = (array[: self._row_count][rows] for array in self._arrays)
        return Table(self.columns, values, excluded)

    def copy(self) -> Table:
        """Return a copy that shares no array with this table."""
        *values, excluded = (array[: self._row_count].copy() for array in self._arrays)
        return Table(self.columns, values, excluded)

    def with_values(self, cells: Mapping[int, Floats | float], excluded: Mask | bool | None = None) -> Table:
        """Return a copy with the values in `cells`, keyed by column index, and the row mask `excluded` if given."""
        copy = self.copy()
        for column, values in cells.items():
            copy._arrays[column][:] = values
        if excluded is not None:
            copy._arrays[-1][:] = excluded
        return copy

    def with_exclusions(self, column: int, rows: RowSelector | Mask, is_excluded: Mask | bool) -> Table:
        """Return a copy with the cell mask of `column`, which must have one, set to `is_excluded` at `rows`."""
        copy = self.copy()
        copy._arrays[self._keys.index(("exclusions", column))][rows] = is_excluded
        return copy

    # In-place edits. They return the data that undo needs.

    def put(self, rows: Indices, subtable: Table) -> Table:
        """Overwrite `rows` with `subtable`, and return their previous contents."""
        previous = self.take(rows)
        self._write_rows(rows, subtable)
        self._log_changes((previous, -1), (subtable, 1))
        return previous

    def delete(self, rows: Indices) -> Table:
        """Delete the ascending `rows`, and return their contents."""
        removed, first_row, row_count = self.take(rows), rows[0], self._row_count - len(rows)
        remaining = self._select_other_rows(rows, self._row_count)
        self._ensure_writeable()
        for array in self._arrays:
            array[first_row:row_count] = array[first_row : self._row_count][remaining]
        self._row_count = row_count
        self._log_changes((removed, -1))
        return removed

    def insert(self, rows: Indices, subtable: Table) -> None:
        """Insert `subtable` so that its rows have the ascending indices `rows`."""
        first_row, row_count = rows[0], self._row_count + len(rows)
        existing = self._select_other_rows(rows, row_count)
        self._ensure_writeable()
        for index, array in enumerate(self._arrays):
            target = array
            if row_count > len(array):
                target = self._arrays[index] = np.empty(row_count + row_count // 64 + 64, array.dtype)
                target[:first_row] = array[:first_row]
            tail = array[first_row : self._row_count]
            target[first_row:row_count][existing] = tail if isinstance(existing, slice) else tail.copy()
        self._row_count = row_count
        self._write_rows(rows, subtable)
        self._log_changes((subtable, 1))

    def reorder(self, order: Indices) -> None:
        """Permute the rows, so that row i is the previous row `order[i]`."""
        self._write_rows(slice(None), self.take(order))
        self._log_changes()

    def set_columns(self, columns: Sequence[Column]) -> tuple[Column, ...]:
        """Replace the column metadata with `columns`, and return the previous metadata."""
        previous, self.columns = self.columns, tuple(columns)
        self._log_changes()
        return previous

    def replace_arrays(
        self, columns: Sequence[Column], sources: Sequence[int | NDArray[Any]]
    ) -> list[int | NDArray[Any]]:
        """Replace the columns and arrays, and return the `sources` that restore the previous ones.

        `sources` are in the order of `list_array_keys`. Each is the index of an existing array, or a new array.
        """
        previous = [array[: self._row_count] for array in self._arrays]
        new_indices = {source: index for index, source in enumerate(sources) if isinstance(source, int)}
        self.columns, self._keys = tuple(columns), list_array_keys(columns)
        self._arrays = [previous[source] if isinstance(source, int) else source for source in sources]
        self._row_count = len(self._arrays[0])
        self._ensure_writeable()
        self._change_log.clear()
        self.revision, self.change_count = self.revision + 1, self.change_count + 1
        return [new_indices.get(index, array) for index, array in enumerate(previous)]

    def with_columns(self, columns: Sequence[Column], sources: Sequence[int | Floats]) -> Table:
        """Return a table of `columns`. Each of `sources` is a column index, to share that column, or new values."""
        views = dict(zip(self._keys, self.arrays, strict=True))

        def get_array(kind: ArrayKind, source: int | Floats) -> NDArray[Any]:
            if isinstance(source, int) and (kind, source) in views:
                return views[kind, source]
            return source if kind == "values" and not isinstance(source, int) else np.zeros(len(self), DTYPES[kind])

        arrays = [get_array(kind, sources[index]) for kind, index in list_array_keys(columns)[:-1]]
        return Table(columns, arrays, self.excluded)

    def _ensure_writeable(self) -> None:
        self._arrays = [array if array.flags.writeable else array.copy() for array in self._arrays]

    def _write_rows(self, rows: RowSelector, subtable: Table) -> None:
        self._ensure_writeable()
        for array, source in zip(self._arrays, subtable._arrays, strict=True):
            array[: self._row_count][rows] = source[: len(subtable)]

    def _log_changes(self, *changes: tuple[Table, int]) -> None:
        self.revision += 1
        self.change_count += len(changes)
        self._change_log.extend(changes)
        # Beyond this many rows, recomputing from the table is faster than replaying the log.
        while sum(len(subtable) for subtable, _sign in self._change_log) > max(len(self) // 2, _MIN_LOG_ROW_CAPACITY):
            self._change_log.popleft()

    def get_changes_since(self, change_count: int) -> list[tuple[Table, int]] | None:
        """Return the rows added (+1) and removed (−1) since `change_count`, or None if the log has dropped any."""
        lag = self.change_count - change_count
        return list(self._change_log)[len(self._change_log) - lag :] if lag <= len(self._change_log) else None

    @staticmethod
    def _select_other_rows(rows: Indices, row_count: int) -> slice | Mask:
        """Select the rows not in `rows`, relative to `rows[0]`. A slice is copied ten times as fast as a mask."""
        if rows[-1] - rows[0] == len(rows) - 1:
            return slice(len(rows), None)
        mask = np.ones(row_count - rows[0], bool)
        mask[rows - rows[0]] = False
        return mask
