"""Import options, the ambiguities that they resolve, and the size limits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.numerals import DecimalMark

MAX_FILE_SIZE = 2 << 30
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "ampersand": "&", "comma": ",", "space": " "}

Orientation = Literal["rows", "columns"]


def parse_column_letters(letters: str) -> int:
    """Return the 1-based number of a spreadsheet column: A is 1, and AA is 27."""
    return sum((ord(letter) - ord("@")) * 26**position for position, letter in enumerate(reversed(letters.upper())))


@dataclass(frozen=True)
class CellRange:
    """A rectangle of cells, as ranges of 0-based indices."""

    lines: range
    columns: range

    @classmethod
    def from_text(cls, text: str) -> CellRange:
        """Parse B2:C9, or 2:9 for whole lines. Raise ValueError for any other `text`."""
        match = re.fullmatch(r"([A-Za-z]{0,3})([1-9][0-9]{0,8}):([A-Za-z]{0,3})([1-9][0-9]{0,8})", text.strip())
        if not match or bool(match[1]) != bool(match[3]):
            raise ValueError(_("“{text}” is not {wanted}", text=text, wanted="B2:C9"))
        top, bottom = sorted([int(match[2]), int(match[4])])
        left, right = (
            sorted([parse_column_letters(match[1]), parse_column_letters(match[3])]) if match[1] else (1, MAX_ROWS)
        )
        return cls(range(top - 1, bottom), range(left - 1, right))


@dataclass(frozen=True)
class ImportOptions:
    """The user's import settings. A field that is None is detected from the file."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    table: int | None = None
    area: CellRange | None = None
    header: int | None = None
    """The 1-based header line, or 0 for no header."""
    along: Orientation | None = None
    decimal: DecimalMark | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    times: Literal["h:m", "m:s"] | None = None
    clock: Literal["runs-on", "as-written"] | None = None
    missing: str | None = None
    """The number that denotes a missing value, or "none"."""
    keep_summaries: bool = False
    requested_columns: tuple[str, ...] = ()
    """The column names that the user requested. They select the table that has them."""


@dataclass(frozen=True)
class Ambiguity:
    """A question about the file, and the values of the `Options` field `option` that answer it."""

    notice: ImportNotice
    option: str
    answers: Mapping[Any, str]
    """A description of each value of the option."""
    is_blocking: bool = True
    """If False, the import continues with the first answer and shows the notice as a warning."""

    def build_error(self) -> UserError:
        """Return the question as a command-line error that lists the answers."""
        choices = "; ".join(f"--{self.option} {value} ({meaning})" for value, meaning in self.answers.items())
        return UserError(_("{question} Add one of: {choices}.", question=self.notice.text, choices=choices))


def check_size(row_count: int, column_count: int) -> None:
    """Raise UserError if a table of `row_count` × `column_count` cells exceeds a size limit."""
    if row_count > MAX_ROWS or column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        message = _("it is past the limit of {rows:,} rows, {columns:,} columns or {cells:,} cells")
        raise UserError(message.format(rows=MAX_ROWS, columns=MAX_COLUMNS, cells=MAX_CELLS))
