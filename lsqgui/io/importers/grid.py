"""A file as lines of cells, independent of its format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from lsqgui import progress
from lsqgui.arrays import Floats, Indices, Mask
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Cell, Row
from lsqgui.numerals import DecimalMark

ColumnChunk = Sequence[Sequence[Cell] | Floats]
"""The columns of consecutive lines. A column of plain numbers may already be parsed."""

_CHUNK_ROW_COUNT = 20_000


class Grid:
    """Lines of cells, each with a signature such as "tnn" (see `cells`).

    Table detection uses only signatures, of which even a long file has few. `signatures` lists the distinct ones, and
    `signature_ids` has each line's index into that list.
    """

    names: Sequence[str] = ()
    """The column names of a log in which every line labels its values, as in T=1 H=2."""
    delimiter = ""
    has_timestamps = False
    """Whether a serial monitor has prefixed each line with its arrival time."""

    def __init__(self) -> None:
        self._ids_by_signature: dict[str, int] = {}
        self.signatures: list[str] = []
        self.signature_ids: NDArray[np.int32] = np.empty(0, np.int32)

    def _intern_signature(self, signature: str) -> int:
        return self._ids_by_signature.setdefault(signature, len(self._ids_by_signature))

    def _set_signatures(self, ids: NDArray[np.int32]) -> None:
        self.signatures, self.signature_ids = list(self._ids_by_signature), ids
        if (
            not any(len(cells.find_value_columns(signature)) > 1 for signature in self.signatures)
            and self._is_mostly_commented()
        ):
            # If most lines with numbers start with #, it is a row label and not a comment marker.
            self.signatures = [signature.removeprefix(cells.COMMENT) for signature in self.signatures]

    def _is_mostly_commented(self) -> bool:
        counts = {
            signature: count
            for signature, count in self.count_signatures(slice(None)).items()
            if cells.has_values(signature)
        }
        return 2 * sum(count for signature, count in counts.items() if signature[0] == cells.COMMENT) > sum(
            counts.values()
        )

    def __len__(self) -> int:
        return len(self.signature_ids)

    def get_signature(self, line: int) -> str:
        """Return the type codes of the 0-based `line`, such as "tnn"."""
        return self.signatures[int(self.signature_ids[line])]

    def match_lines(self, predicate: Callable[[str], object], lines: Indices | slice = slice(None)) -> Mask:
        """Return a mask of the `lines` whose signature satisfies `predicate`."""
        is_match, ids = (
            np.array([bool(predicate(signature)) for signature in self.signatures], bool),
            self.signature_ids[lines],
        )
        if is_match.sum() > 1:
            return np.asarray(is_match[ids])
        return np.asarray(ids == (int(is_match.argmax()) if is_match.any() else -1))  # ten times faster than indexing

    def count_signatures(self, lines: Indices | slice) -> dict[str, int]:
        """Return the number of `lines` with each signature."""
        if len(ids := self.signature_ids[lines]) and ids.min() == ids.max():  # fast path for a uniform table
            return {self.signatures[ids[0]]: len(ids)}
        counts = np.bincount(ids)
        return {self.signatures[index]: int(counts[index]) for index in np.flatnonzero(counts).tolist()}

    def get_row(self, line: int) -> Row:
        """Return the cells of the 0-based `line`."""
        raise NotImplementedError

    def get_header_cells(self, line: int, data_line: int) -> list[str]:
        """Return the cells of header `line` as text, aligned with the columns of `data_line`."""
        return [cells.format_cell(cell) for cell in self.get_row(line)]

    def get_excerpt(self, line: int) -> str:
        """Return the start of `line`, for messages."""
        return "  ".join(filter(None, map(cells.format_cell, self.get_row(line))))[:80]

    def iter_chunks(self, lines: Indices, width: int, mark: DecimalMark | None) -> Iterator[tuple[slice, ColumnChunk]]:
        """Yield a slice of `lines` and its first `width` columns, chunk by chunk.

        Pass the decimal `mark` only if every column has numbers without units. It enables a faster parser.
        """
        for rows in progress.iterate_blocks(len(lines), _CHUNK_ROW_COUNT):
            yield rows, transpose_rows(map(self.get_row, lines[rows].tolist()), width)


def transpose_rows(rows: Iterable[Row], width: int) -> list[Sequence[Cell]]:
    """Return exactly `width` columns of `rows`, padding short rows with empty cells."""
    padded = zip_longest([""] * width, *rows, fillvalue="")
    return [column[1:] for _index, column in zip(range(width), padded, strict=False)]


class CellGrid(Grid):
    """A grid of rows that are already split into cells."""

    def __init__(self, rows: Sequence[Row]) -> None:
        super().__init__()
        self._rows = rows
        ids = np.empty(len(rows), np.int32)
        for span in progress.iterate_blocks(len(rows), _CHUNK_ROW_COUNT):
            ids[span] = [self._intern_signature(cells.compute_signature(row) if row else "") for row in rows[span]]
        self._set_signatures(ids)

    def get_row(self, line: int) -> Row:
        return self._rows[line]
