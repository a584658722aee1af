"""Counts and descriptions of the table rows and file lines that are not in the fit."""

from typing import NamedTuple

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.extraction import list_point_columns
from lsqgui.data.import_report import ImportReport
from lsqgui.data.points import SKIPPED_STATUSES, PointStatus
from lsqgui.i18n import _
from lsqgui.report.numbers import format_number


class SkippedRow(NamedTuple):
    """A table row or file line that cannot be used, and the `reason`. `row` and `line` are 1-based.

    The field names are keys of the JSON output.
    """

    row: int | None
    reason: str
    line: int | None = None
    """The line number in the file, if the line was not imported into the table. `text` is then its content."""
    text: str = ""

    def __str__(self) -> str:
        if self.line is None:
            return _("Row {row}: {why}", row=self.row, why=self.reason)
        return _("Line {line}: {why}: {text}", line=self.line, why=self.reason, text=self.text)


def count_skipped_rows(data: SeriesData, import_report: ImportReport) -> int:
    """Return the number of unusable rows of `data`, plus the unimported file lines from the first data row on."""
    return data.skipped_count + import_report.below


def has_skipped(data: SeriesData, import_report: ImportReport) -> bool:
    """Return whether any row of `data`, or any file line with numbers in `import_report`, was skipped."""
    return bool(count_skipped_rows(data, import_report) or import_report.above)


def format_unfitted_counts(data: SeriesData, import_report: ImportReport) -> list[str]:
    """Return a line for each nonzero count: skipped, above the data, excluded, and outside the fit range."""
    has_replicates = data.replicate_count > 1
    counts_and_templates = (
        (count_skipped_rows(data, import_report), _("Rows skipped: {count}")),
        (import_report.above, _("Lines with numbers above the data: {count}")),
        (
            data.count_points(PointStatus.EXCLUDED),
            _("Readings left out: {count}") if has_replicates else _("Rows left out: {count}"),
        ),
        (
            data.count_points(PointStatus.OUTSIDE_RANGE),
            _("Readings outside the stretch: {count}") if has_replicates else _("Rows outside the stretch: {count}"),
        ),
    )
    return [template.format(count=count) for count, template in counts_and_templates if count]


def format_ungrouped_count(analysis: Analysis) -> list[str]:
    """Return a line with the number of rows that belong to no series, or no line if there are none."""
    return [_("Rows in no series: {count}", count=analysis.ungrouped_row_count)] if analysis.ungrouped_row_count else []


def list_skipped_rows(data: SeriesData, import_report: ImportReport, max_count: int) -> list[SkippedRow]:
    """Return the first `max_count` of the rows that `count_skipped_rows` counts, in row order."""
    indices = data.find_indices(*SKIPPED_STATUSES)[:max_count].tolist() if data.skipped_count else []
    table_rows = [SkippedRow(data.locate_point(index)[0] + 1, _describe_skip_reason(data, index)) for index in indices]
    file_lines = [
        SkippedRow(line.row, line.reason.text, line.line, line.text) for line in import_report.unread if line.row
    ]
    return sorted(table_rows + file_lines, key=lambda entry: entry.row or 0)[:max_count]


def list_lines_above_data(import_report: ImportReport, max_count: int) -> list[SkippedRow]:
    """Return the first `max_count` skipped file lines that precede the first data row."""
    return [SkippedRow(None, line.reason.text, line.line, line.text) for line in import_report.unread if not line.row][
        :max_count
    ]


def format_skipped_rows(data: SeriesData, import_report: ImportReport, max_count: int) -> list[str]:
    """Describe up to `max_count` skipped rows and `max_count` lines above the data, and count the remainder."""
    lines: list[str] = []
    for entries, count in (
        (list_skipped_rows(data, import_report, max_count), count_skipped_rows(data, import_report)),
        (list_lines_above_data(import_report, max_count), import_report.above),
    ):
        lines += map(str, entries)
        if count > len(entries):
            lines.append(_("…and {count} more", count=count - len(entries)))
    return lines


def _describe_skip_reason(data: SeriesData, point_index: int) -> str:
    table, series, points = data.table, data.series, data.points
    row, y_column = data.locate_point(point_index)
    for index in list_point_columns(table.columns, series, y_column):
        column, cell = table.columns[index], table[index][row]
        if not np.isfinite(cell):
            text = column.get_cell_text(cell)
            if text.startswith("="):
                return _(
                    "{name} holds a formula with no stored value; open the file in a spreadsheet and save it",
                    name=column.name,
                )
            if text:
                return _("{name} holds “{text}”", name=column.name, text=text)
            return _("{name} is empty", name=column.name)
    if points.status[point_index] == PointStatus.NO_WEIGHT:
        return _("its weight, {weights}, has no value", weights=series.weights)
    if points.status[point_index] == PointStatus.ZERO_WEIGHT:
        return _("its weight is zero")
    transformed_columns = zip((*series.x, y_column), (*points.xs, points.y), strict=True)
    index = next(column for column, values in transformed_columns if not np.isfinite(values[point_index]))
    return _(
        "{name} = {value} is outside the transform's domain",
        name=table.columns[index].name,
        value=format_number(table[index][row], 17),
    )
