"""The importer's report: the role of each line of a file, the lines that were skipped, and warnings."""

from dataclasses import dataclass, field
from enum import StrEnum

from lsqgui.i18n import N_, _


class LineRole(StrEnum):
    """The category of a line, as the preview displays it."""

    BLANK = "blank"
    DATA = "data"
    HEADER = "header"
    NOTE = "note"
    SUMMARY = "summary"
    OTHER_TABLE = "other_table"


class LineReason(StrEnum):
    """Why a line has its `Role`."""

    BLANK = "blank"
    DATA = "data"
    HEADER = "header"
    REPEATED_HEADER = "repeated_header"
    NOTE = "note"
    COMMENT = "comment"
    SETTINGS = "settings"
    MESSAGE = "message"
    MISALIGNED = "misaligned"
    OUTSIDE_RANGE = "outside_range"
    NAMED_SUMMARY = "named_summary"
    TOTAL = "total"
    DETACHED = "detached"
    OTHER_TABLE = "other_table"

    @property
    def role(self) -> LineRole:
        return _ROLE_AND_TEXT_BY_REASON[self][0]

    @property
    def text(self) -> str:
        return _(_ROLE_AND_TEXT_BY_REASON[self][1])


_ROLE_AND_TEXT_BY_REASON = {
    LineReason.BLANK: (LineRole.BLANK, N_("empty")),
    LineReason.DATA: (LineRole.DATA, N_("data")),
    LineReason.HEADER: (LineRole.HEADER, N_("header")),
    LineReason.REPEATED_HEADER: (LineRole.HEADER, N_("the header again")),
    LineReason.NOTE: (LineRole.NOTE, N_("a note outside the table")),
    LineReason.COMMENT: (LineRole.NOTE, N_("a comment")),
    LineReason.SETTINGS: (LineRole.NOTE, N_("settings or workings")),
    LineReason.MESSAGE: (LineRole.NOTE, N_("words among the data")),
    LineReason.MISALIGNED: (LineRole.NOTE, N_("its cells do not line up with the columns")),
    LineReason.OUTSIDE_RANGE: (LineRole.NOTE, N_("outside the chosen range")),
    LineReason.NAMED_SUMMARY: (LineRole.SUMMARY, N_("a summary, by its label")),
    LineReason.TOTAL: (LineRole.SUMMARY, N_("the sum or the mean of other rows")),
    LineReason.DETACHED: (LineRole.SUMMARY, N_("it stands apart, and does not follow on from the data")),
    LineReason.OTHER_TABLE: (LineRole.OTHER_TABLE, N_("part of another table")),
}

_NOTICE_TEMPLATES = {
    "other_tables": N_("This is table {number} of {count}: {names}."),
    "other_sheets": N_("This is the sheet {sheet}. The others are: {others}."),
    "along_rows": N_("The values run along the rows."),
    "joined": N_("The data starts again at line {line}. Both parts are fitted together."),
    "message": N_("Line {line} is taken for a message, so the data above and below it is fitted together."),
    "detached": N_("The numbers at line {line} stand apart from the data, and are not fitted."),
    "unlabelled_summary": N_(
        "“{cells}” has no label, but equals the sum or the mean of other rows, so it is not fitted."
    ),
    "like_a_summary": N_("“{cells}” is fitted, though it equals the sum or the mean of the other rows."),
    "no_total": N_("“{cells}” is read as data, since it is too small to be a total."),
    "like_missing": N_("{cell} in column {name} is read as data, though it may stand for a missing value."),
    "row_numbers": N_("The first column has no name, and is taken for row numbers."),
    "tables_together": N_("Tables that stand side by side are read as one. The choices are: {names}."),
    "down_columns": N_("The values are read down the columns."),
    "like_a_header": N_("Line {line} is fitted, though it may be a header of years."),
    "single_column": N_("There is one column of numbers, so it is fitted against its row number."),
    "empty_lines": N_("Empty lines, such as line {line}, are not counted as rows."),
    "hidden_rows": N_("Rows that are hidden in the workbook are read too: {count}, from row {line}."),
    "merged_cells": N_("Each merged cell in column {name} is counted once, in its first row."),
    "unused_errors": N_("Too few cells in column {name} have a ± for it to be the default σ."),
    "hidden_columns": N_("Hidden in the workbook, and so fitted only if named or if no other column is left: {names}."),
    "mostly_percent": N_("Most of column {name} is formatted as percent, so a plain 0.1 in it is read as 10%."),
    "partly_percent": N_("A minority of column {name} is formatted as percent, so 10% in it is read as 0.1."),
    "units_converted": N_("The values of {name} are converted to {unit}."),
    "mixed_units": N_("The values of {name} have units that cannot be converted: {units}."),
    "replicates_stacked": N_("Each of the {count} replicate subcolumns is read as rows of its own."),
    "invalid_json_lines": N_("Lines that are not valid JSON are skipped: {count}, from line {line}."),
    "which_table": N_("This table holds only {count} of the file's {total} numbers. Which table is the data?"),
    "like_settings": N_("These lines look like settings. Which table is the data?"),
    "which_comma": N_("Is “{cell}” two numbers, or one with a decimal comma?"),
    "which_number": N_("Which number is “{cell}” in column {name}?"),
    "which_date": N_("Which date is “{cell}” in column {name}?"),
    "which_missing": N_("Does {cell} in column {name} stand for a missing value?"),
    "hours_assumed": N_("“{cell}” in column {name} is read as hours and minutes."),
    "clock_runs_on": N_("The clock in column {name} is read as running on after “{cell}”."),
}


@dataclass(frozen=True)
class ImportNotice:
    """A warning or a question from the importer. `code` selects a template, which is translated when displayed."""

    code: str
    arguments: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            _NOTICE_TEMPLATES[self.code].format(**self.arguments)
        except KeyError as error:
            raise ValueError(
                f"unknown code or missing argument: code={self.code!r}, arguments={self.arguments}"
            ) from error

    @property
    def text(self) -> str:
        return _(_NOTICE_TEMPLATES[self.code]).format(**self.arguments)


@dataclass(frozen=True)
class SkippedLine:
    """A line that contains numbers, or lies within the data, but was not imported. `line` is 1-based."""

    line: int
    reason: LineReason
    text: str
    row: int | None = None
    """The 1-based position from the first data row, or None for a line above the data."""


@dataclass(frozen=True)
class ImportReport:
    """The skipped lines and the warnings of one import."""

    above: int = 0
    """The number of skipped lines before the data."""
    below: int = 0
    """The number of skipped lines within or after the data. They count as skipped rows."""
    unread: tuple[SkippedLine, ...] = ()
    """The first skipped lines of both groups."""
    remarks: tuple[ImportNotice, ...] = ()
