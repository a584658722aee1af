"""Decodes a file's bytes as text."""

import io
import re
from typing import IO, TextIO

import chardet

_BLOCK_SIZE = 1 << 20
_NUL_PADDING = re.compile(rb"\0{4,}")
_NUMBERS = re.compile(rb"(?<![\x80-\xff])[0-9.]+")
# Windows-1252's symbols in m², cm³, µg, °C and 2 ± 1. chardet would take them for Polish or Thai letters.
_UNIT_SYMBOLS = re.compile(
    rb"(?<=[A-Za-z])\xb2(?![\x40-\xff])|(?<=m)\xb3(?![\x40-\xff])"
    rb"|(?<![A-Za-z\x80-\xff])(?:(?:\xb5(?=[A-Za-z]{1,3}\b)|\xb0(?=[CF]\b))(?!\w*[\x80-\xff])|\xb1(?=[ 0-9]))"
)
_MAX_SAMPLE_LINES = 1000


def open_text(stream: IO[bytes], encoding: str | None) -> TextIO:
    """Decode `stream` as `encoding`, which chardet detects if it is None."""
    if encoding is None:
        # In a header as short as "t (µs)", chardet's DOS and mainframe code pages outscore the right encoding.
        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(_sample_non_ascii_lines(stream), encoding_era=era, prefer_superset=True)["encoding"]
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, errors="replace")


def _sample_non_ascii_lines(stream: IO[bytes]) -> bytes:
    """ASCII lines, numbers, unit symbols and repeats would outweigh a header that identifies the encoding."""
    lines: dict[bytes, None] = {}
    while len(lines) < _MAX_SAMPLE_LINES and (block := stream.read(_BLOCK_SIZE) + stream.readline(_BLOCK_SIZE)):
        if 0 in block and 0 in (block := _NUL_PADDING.sub(b"", block)):
            return block  # removing bytes would misalign UTF-16
        if not block.isascii():
            first_line, *other_lines = block.splitlines(keepends=True)  # the header gives chardet a context
            excerpt = b"".join([first_line, *(line for line in other_lines if not line.isascii())])
            lines |= dict.fromkeys(_NUMBERS.sub(b"", _UNIT_SYMBOLS.sub(b"", excerpt)).splitlines(keepends=True))
    return b"".join(lines)
