"""A text file as a grid. The text is stored in chunks, and a uniform chunk is never split into lines."""

import csv
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from lsqgui import progress
from lsqgui.arrays import Indices
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells, dialects
from lsqgui.io.importers.columns import parse_plain_numbers
from lsqgui.io.importers.dialects import SPACE, Dialect
from lsqgui.io.importers.grid import ColumnChunk, Grid, transpose_rows
from lsqgui.io.importers.options import DELIMITERS, MAX_FILE_SIZE, check_size
from lsqgui.numerals import DecimalMark

MAX_LINE_LENGTH = 100_000
CHUNK_SIZE = 1 << 18

_SAMPLE_LINE_COUNT = 150
_TAIL_LINE_COUNT = 20
_LINE_PADDING = re.compile(r"(?m)^[\0\ufeff]+|(?<!\0)\0++$")
_HEADER_SEPARATORS = (r"[,;]", r"\s{2,}|\t", r"\s+")
_SIMPLE_DELIMITERS = (",", ";", "\t")
_COORDINATE_PAIR = r"[(（]([^()（）\n,;，]++[,;，][^()（）\n]++)[)）]"
_QUOTED_BREAK = re.compile(r'(?<![^,;\t\n])"(?![,;\t\n])(?:[^"]|""){0,300}?"(?![^,;\t\n])')
_TIMESTAMP = re.compile(r"(?m)^(\d\d:\d\d:\d\d\.\d{3}) -> ?")
_TIMESTAMP_BEFORE_TEXT = re.compile(rf"{_TIMESTAMP.pattern}+(?!(?:.*[ \t,;|])?[-+.]?\d)")
_MAX_SHORT_LINES = 200
_BYTES_EXCEPT_QUOTE_AND_NEWLINE = bytes(set(range(256)) - set(b'"\n'))


def _read_chunks(stream: TextIO) -> Iterator[str]:
    """Yield chunks of complete, newline-terminated records. A line break inside quotes becomes a space."""
    while text := (stream.read(CHUNK_SIZE) + stream.readline(MAX_LINE_LENGTH + 1)).rstrip(
        "\0\x1a"
    ):  # loggers pad their files
        if "\0" in text or "\N{BYTE ORDER MARK}" in text:  # a logger that appends may write one on every line
            text = _LINE_PADDING.sub("", text)
        if '"' in text and b'"' in text.encode().translate(None, _BYTES_EXCEPT_QUOTE_AND_NEWLINE).replace(b'""', b""):
            text += "".join(stream.readline(MAX_LINE_LENGTH + 1) for _line in range(text.count('"') % 2))
            text = _QUOTED_BREAK.sub(lambda cell: cell[0].replace("\n", " "), text)
        # A line over the limit covers a whole window, so lines are measured only if a window has no break.
        window = MAX_LINE_LENGTH // 2
        has_unbroken_window = any(
            text.find("\n", start, start + window) < 0 for start in range(0, len(text) - window, window)
        )
        if has_unbroken_window and max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
            raise UserError(_("it has a line longer than {limit:,} characters", limit=MAX_LINE_LENGTH))
        yield text if text.endswith("\n") else text + "\n"


def _prepare_first_chunk(text: str) -> str:
    """Reject empty or binary `text`, and convert a list such as (1, 2), (3, 4) to one pair per line."""
    if not text.strip():
        raise UserError(_("it is empty"))
    if len(re.findall(r"\x00{1,64}|[\x01-\x08\x0e-\x19\ufffd]", text[:4000])) > len(text[:4000]) / 50:
        raise UserError(_("it is a binary file, not a table"))
    if len(text) < MAX_LINE_LENGTH and re.fullmatch(rf"\s*(?:{_COORDINATE_PAIR}[,;，、\s]*+)++", text):
        return "".join(f"{point}\n" for point in re.findall(_COORDINATE_PAIR, text))  # one pair per line
    return text


class TextGrid(Grid):
    """The lines of `stream`, which has `size` bytes. `delimiter` is a key of DELIMITERS, or None to detect it."""

    def __init__(self, stream: TextIO, size: int, delimiter: str | None) -> None:
        super().__init__()
        if size > MAX_FILE_SIZE:
            raise UserError(_("it is past the limit of {size} GB", size=MAX_FILE_SIZE >> 30))
        chunks = _read_chunks(stream)
        self._chunks = [_prepare_first_chunk(next(chunks, ""))]
        # Check a low estimate of the row count, so that an oversized file fails before it is read.
        estimated_row_count = self._chunks[0].count("\n") * size // len(self._chunks[0]) // 3
        check_size(estimated_row_count, 1)
        for text in chunks:
            self._chunks.append(text)
            progress.report(0.0)
        self._cached_lines: tuple[int, list[str]] = -1, []
        lines = self._get_chunk_lines(0)
        sample = lines[:: len(lines) // _SAMPLE_LINE_COUNT + 1]
        if len(lines) >= _SAMPLE_LINE_COUNT:  # a long preamble may fill the sample
            sample += self._chunks[-1].split("\n")[-_TAIL_LINE_COUNT - 1 : -1]
        self._dialect = Dialect(DELIMITERS[delimiter]) if delimiter else dialects.detect_dialect(sample)
        self.has_timestamps = not self._dialect.names and 2 * sum(map(bool, map(_TIMESTAMP.match, sample))) > len(
            sample
        )
        if self.has_timestamps:
            messages = [_TIMESTAMP.sub("", line) for line in sample]
            message_delimiter = DELIMITERS[delimiter] if delimiter else dialects.detect_dialect(messages).delimiter
            self._dialect = Dialect(
                message_delimiter
                if message_delimiter and any(message_delimiter in line for line in messages)
                else SPACE
            )
            self._chunks, self._cached_lines = list(map(self._delimit_timestamps, self._chunks)), (-1, [])
        self.delimiter, names = self._dialect.delimiter, self._dialect.names
        self.names = [name for name in names if name]
        check_size(estimated_row_count, min(len(self._dialect.split(lines[-1])), 10))
        self._ids_by_masked_line: dict[str, int] = {}
        ids = []
        for index in range(len(self._chunks)):
            ids.append(self._classify_chunk(index))
            progress.report(len(ids) / len(self._chunks) / 3)
        self._chunk_starts = [0, *accumulate(map(len, ids))]
        self._set_signatures(np.concatenate(ids))
        if self.delimiter == SPACE:
            self._align_short_lines()

    def _delimit_timestamps(self, text: str) -> str:
        """Make each timestamp a cell. Remove it from a header or a message, which must not contain a value."""
        delimiter = self._dialect.delimiter
        return _TIMESTAMP.sub(rf"\1{delimiter}", _TIMESTAMP_BEFORE_TEXT.sub(delimiter, text))

    def _align_short_lines(self) -> None:
        """In a fixed-width table, mark the gaps of each incomplete line, so that its values keep their columns."""
        widths = np.array([len(signature) for signature in self.signatures], np.int32)[self.signature_ids]
        has_only_values = self.match_lines(
            lambda signature: cells.has_values(signature) and not signature.strip(cells.VALUES + cells.MISSING)
        )
        short_lines = (
            np.flatnonzero(
                has_only_values[2:] & has_only_values[1:-1] & has_only_values[:-2] & (widths[2:] < widths[1:-1])
            )
            + 2
        )
        for line in short_lines.tolist() if len(short_lines) <= _MAX_SHORT_LINES else ():
            starts_table = line + 1 < len(self) and self.get_signature(line + 1) == self.get_signature(line)
            aligned_line = _fill_fixed_width_gaps(self.get_line(line), self.get_line(line - 1), self.get_line(line - 2))
            if aligned_line and not starts_table:
                chunk_index = bisect_right(self._chunk_starts, line) - 1
                lines = self._get_chunk_lines(chunk_index)
                lines[line - self._chunk_starts[chunk_index]] = aligned_line
                self._chunks[chunk_index] = "\n".join(lines) + "\n"
                self.signature_ids[line] = self._intern_signature(cells.compute_signature(self.get_row(line)))
        self._set_signatures(self.signature_ids)

    def _get_chunk_lines(self, chunk_index: int) -> list[str]:
        cached = self._cached_lines
        if cached[0] != chunk_index:
            cached = self._cached_lines = chunk_index, self._chunks[chunk_index].split("\n")[:-1]
        return cached[1]

    def _classify_chunk(self, chunk_index: int) -> NDArray[np.int32]:
        """Return the signature ID of each line of a chunk."""
        text = self._chunks[chunk_index]
        first_line = text[: text.index("\n") + 1]
        uniform_count = self._count_uniform_lines(text, first_line) if self.delimiter in _SIMPLE_DELIMITERS else 0
        lines = [first_line[:-1]] if uniform_count else text.split("\n")[:-1]
        keys = lines if self.names else cells.mask_digits("\n".join(lines)).split("\n")
        ids_by_key = {key: self._ids_by_masked_line.get(key, -1) for key in dict.fromkeys(keys)}
        for key, line in dict(zip(keys, lines, strict=True)).items() if -1 in ids_by_key.values() else ():
            if ids_by_key[key] < 0:
                ids_by_key[key] = self._intern_signature(cells.compute_signature(self._dialect.split(line)))
        self._ids_by_masked_line = ids_by_key
        ids = np.fromiter(map(ids_by_key.__getitem__, keys), np.int32, len(keys))
        return ids.repeat(uniform_count) if uniform_count else ids

    def _count_uniform_lines(self, text: str, first_line: str) -> int:
        """Return the number of lines in `text` if they differ from `first_line` only in their numbers, else 0."""

        def strip_numbers(part: str) -> tuple[bytes, int]:
            """Return `part` without its numeric characters, and its number of empty cells."""
            raw = part.encode()
            codes = np.frombuffer(raw, np.uint8)
            is_separator = (codes == ord(self.delimiter)) | (codes == ord("\n"))
            return raw.translate(None, b"0123456789.+-eE"), int(
                is_separator[0] + np.count_nonzero(is_separator[1:] & is_separator[:-1])
            )

        (line_pattern, line_empty_count), (text_pattern, text_empty_count) = (
            strip_numbers(first_line),
            strip_numbers(text),
        )
        line_count = len(text_pattern) // len(line_pattern)
        return (
            line_count
            if text_pattern == line_pattern * line_count and text_empty_count == line_empty_count * line_count
            else 0
        )

    def get_line(self, line: int) -> str:
        """Return the text of the 0-based `line`."""
        chunk_index = bisect_right(self._chunk_starts, line) - 1
        return self._get_chunk_lines(chunk_index)[line - self._chunk_starts[chunk_index]]

    def get_row(self, line: int) -> list[str]:
        return self._dialect.split(self.get_line(line))

    def get_excerpt(self, line: int) -> str:
        return " ".join(self.get_line(line).split())[:80]

    def get_header_cells(self, line: int, data_line: int) -> list[str]:
        text, width = self.get_line(line), len(self.get_row(data_line))
        if marker := re.match(r"\s*(?:#+|//|%+(?=\s|[a-z]))(?=\s*[^\s,;])(?!\t)", text):
            text = " " * marker.end() + text[marker.end() :]
        words = [cells.format_cell(cell) for cell in self._dialect.split(text)]
        if len(words) == 1 or self.delimiter == SPACE:
            # The header may have another delimiter than the data.
            for separator in _HEADER_SEPARATORS[: 1 if self.delimiter == SPACE else None]:
                names = re.split(separator, words[0] if separator == r"\s+" else text.strip())
                if len(names) == width > 1 and not re.search("[:=] ", text):
                    return [cells.format_cell(name.strip().strip('"')) for name in names]
        return _align_header(text, self.get_line(data_line)) if self.delimiter == SPACE else words

    def iter_chunks(self, lines: Indices, width: int, mark: DecimalMark | None) -> Iterator[tuple[slice, ColumnChunk]]:
        boundaries = np.searchsorted(lines, self._chunk_starts).tolist()
        for chunk_index, text in enumerate(self._chunks):
            progress.report((1 + 2 * chunk_index / len(self._chunks)) / 3)
            rows = slice(boundaries[chunk_index], boundaries[chunk_index + 1])
            if row_count := len(selected_lines := lines[rows]):
                if row_count < self._chunk_starts[chunk_index + 1] - self._chunk_starts[chunk_index]:
                    chunk_lines = self._get_chunk_lines(chunk_index)
                    text = "".join(
                        f"{chunk_lines[index]}\n"
                        for index in (selected_lines - self._chunk_starts[chunk_index]).tolist()
                    )
                is_uniform = set(map(len, self.count_signatures(selected_lines))) == {width}
                yield (
                    rows,
                    (is_uniform and self._split_uniform_columns(text, row_count, width, mark))
                    or self._split_columns(text, width),
                )

    def _split_uniform_columns(
        self, text: str, row_count: int, width: int, mark: DecimalMark | None
    ) -> ColumnChunk | None:
        """Fast path for `row_count` lines of `width` cells each. Return None if it does not apply."""
        if self.delimiter not in (*_SIMPLE_DELIMITERS, SPACE):
            return None
        if '"' in text:
            opening_quote_count = text.startswith('"') + text.count('\n"') + text.count(f'{self.delimiter}"')
            if text.count('"') != 2 * opening_quote_count or self.delimiter == SPACE:
                return None
            text = text.replace('"', "")  # a delimiter inside a cell will show in the count of cells
        if self.delimiter == SPACE:
            flat_cells = text.split()
        else:
            text = text[:-1].replace("\n", self.delimiter)
            if mark and (numbers := parse_plain_numbers(text, self.delimiter, mark, row_count * width)) is not None:
                return list(numbers.reshape(row_count, width).T)
            flat_cells = text.split(self.delimiter)
        return [flat_cells[column::width] for column in range(width)] if len(flat_cells) == row_count * width else None

    def _split_columns(self, text: str, width: int) -> ColumnChunk:
        lines = text.split("\n")[:-1]
        if self.delimiter in _SIMPLE_DELIMITERS:
            with suppress(csv.Error):
                rows = list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True))
                if len(rows) == len(lines):  # otherwise an unpaired quote, such as an inch mark, joined lines
                    return transpose_rows(rows, width)
        return transpose_rows(map(self._dialect.split, lines), width)


def _fill_fixed_width_gaps(text: str, *complete_lines: str) -> str | None:
    """Return `text` with "-" in each gap, or None unless its values align with fixed columns in `complete_lines`."""
    spans, other_spans = ([word.span() for word in dialects.WORD.finditer(line)] for line in complete_lines)
    if len(spans) != len(other_spans) or any(
        a[0] != b[0] and a[1] != b[1] for a, b in zip(spans, other_spans, strict=True)
    ):
        return None
    words_by_column = {}
    for word in dialects.WORD.finditer(text):
        overlapping = [index for index, (start, end) in enumerate(spans) if start < word.end() and word.start() < end]
        if len(overlapping) != 1 or overlapping[0] in words_by_column:
            return None
        words_by_column[overlapping[0]] = word[0]
    # Without a gap before a value, a missing cell may have shifted the others left.
    if max(words_by_column) < len(words_by_column) or "\t" in text + "".join(complete_lines):
        return None
    return "  ".join(words_by_column.get(column, "-") for column in range(len(spans)))


def _align_header(text: str, data_text: str) -> list[str]:
    """Split header `text` into one name per column of `data_text`. A name may contain spaces, or be absent."""
    spans = [match.span() for match in dialects.WORD.finditer(data_text)]
    with_units = list(re.finditer(r'"[^"]*"|\S+(?: (?:[(\[][^)\]]*[)\]]|/ ?\S+))?', text))
    phrases = list(re.finditer(r"\S+(?: \S+)*", text))
    unlabelled = with_units[1:] if with_units and with_units[0][0].endswith(":") else []
    for words in (list(dialects.WORD.finditer(text)), with_units, unlabelled, phrases):
        if len(words) == len(spans):
            return [cells.format_cell(word[0].strip('"')) for word in words]
    column_indices = [_find_overlapping_column(word.span(), spans) for word in with_units]
    if len(set(column_indices)) == len(column_indices) and None not in column_indices and "  " in text:
        words_by_column = dict(zip(column_indices, with_units, strict=True))
        return [
            words_by_column[column][0].strip('"') if column in words_by_column else "" for column in range(len(spans))
        ]
    return [word[0].strip('"') for word in with_units]


def _find_overlapping_column(span: tuple[int, int], columns: Sequence[tuple[int, int]]) -> int | None:
    overlaps = [min(span[1], end) - max(span[0], start) for start, end in columns]
    return overlaps.index(max(overlaps)) if max(overlaps, default=0) > 0 else None
