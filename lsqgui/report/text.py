"""Fit results as a plain-text report, and as a table for the clipboard."""

import html
import re
import unicodedata
from collections.abc import Sequence

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.import_report import ImportReport
from lsqgui.fitting.methods import X_ON_Y, Y_ON_X
from lsqgui.i18n import _
from lsqgui.report import names, prediction_tables, statistics, summary, unfitted
from lsqgui.report.numbers import replace_unicode_minus, split_value_and_error
from lsqgui.report.statistics import Section

_MAX_LISTED_ROWS = 10
_OPTIONS = {
    "other_tables": "--table N",
    "other_sheets": "--sheet NAME",
    "along_rows": "--along rows|columns",
    "joined": "--range",
    "message": "--range",
    "detached": "--range",
    "unlabelled_summary": "--keep-summaries",
    "like_a_summary": "--range",
    "no_total": "--range",
    "like_missing": "--missing VALUE",
    "row_numbers": '--x "@1"',
    "tables_together": "--table N",
    "down_columns": "--along rows|columns",
    "like_a_header": "--header LINE",
    "hidden_rows": "--range",
    "hidden_columns": "--x, --y",
    "unused_errors": "--sigma-y",
    "hours_assumed": "--times h:m|m:s",
    "clock_runs_on": "--clock runs-on|as-written",
}
_NUMBER_PATTERN = re.compile(r"-?[0-9.]+(e-?[0-9]+)?")


def escape_spreadsheet_formula(text: str) -> str:
    """Return `text` as one cell, prefixed with an apostrophe if a spreadsheet would evaluate it as a formula."""
    text = re.sub(r"[\t\r\n]+", " ", text)
    return (
        f"'{text}"
        if text.lstrip(' "').startswith(("=", "+", "-", "@")) and not _NUMBER_PATTERN.fullmatch(text)
        else text
    )


def _format_spreadsheet_cell(text: str, decimal_mark: str) -> str:
    return text.replace(".", decimal_mark) if _NUMBER_PATTERN.fullmatch(text) else escape_spreadsheet_formula(text)


def _compute_display_width(text: str) -> int:
    """Return the width of `text` in terminal columns. East Asian wide characters take two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return `rows` as indented lines, with the cells padded into left-aligned columns."""
    widths = [max(map(_compute_display_width, column)) for column in zip(*rows, strict=True)]
    padded_rows = (
        "   ".join(cell + " " * (width - _compute_display_width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return [f"    {row}".rstrip() for row in padded_rows]


def _build_header_rows(fitted: FittedSeries) -> list[list[str]]:
    columns, series = fitted.data.table.columns, fitted.data.series
    rows = [["x", ", ".join(columns[column].label for column in series.x)], ["y", fitted.data.y_column.label]]
    if settings := names.describe_settings(fitted.data):
        rows.append([_("Model"), "; ".join(settings)])
    return rows + [[entry.label, entry.text] for entry in summary.build_overall_entries(fitted)]


def _format_section_lines(sections: list[Section]) -> list[str]:
    return [
        line
        for section in sections
        for line in (
            "",
            section.title,
            *align_columns(section.rows),
            *align_columns([[note] for note in section.notes]),
        )
    ]


def format_text_report(analysis: Analysis) -> str:
    """Return the report that `lsqgui fit` prints: every series of `analysis`, then their comparison."""
    if len(analysis.series) == 1:
        return replace_unicode_minus(
            "\n".join(
                _format_series_lines(analysis.current, analysis.document.account)
                + unfitted.format_ungrouped_count(analysis)
            )
        )
    lines = []
    for fitted in analysis.series:
        import_report = ImportReport() if fitted.index else analysis.document.account
        lines += [f"== {fitted.name} ==", *_format_series_lines(fitted, import_report), ""]
    return replace_unicode_minus(
        "\n".join(
            lines
            + unfitted.format_ungrouped_count(analysis)
            + _format_section_lines(prediction_tables.build_comparison_sections(analysis))[1:]
        )
    )


def _format_series_lines(fitted: FittedSeries, import_report: ImportReport) -> list[str]:
    data, primary_method = fitted.data, fitted.methods[0]
    lines = [": ".join(row) for row in _build_header_rows(fitted)] + names.list_setting_warnings(data)
    lines += [
        notice.text + (f" ({_OPTIONS[notice.code]})" if notice.code in _OPTIONS else "")
        for notice in import_report.remarks
    ]
    lines += [*fitted.derived_errors, *(diagnostic.text for diagnostic in fitted.diagnostics)]
    lines += unfitted.format_unfitted_counts(data, import_report)
    lines += [f"    {line}" for line in unfitted.format_skipped_rows(data, import_report, _MAX_LISTED_ROWS)]
    for method in fitted.methods:
        if method in fitted.shown_methods or (
            fitted.series_count == 1 and (method in (Y_ON_X, X_ON_Y) or method.is_shown_by_default(data))
        ):
            fit_summary = summary.summarise_fit(fitted, method, use_column_symbols=False)
            lines += [
                "",
                f"{fit_summary.name}: {fit_summary.equation_text}",
                *(f"    {text}" for text in fit_summary.alternate_forms),
            ]
            lines += align_columns(
                [entry[:2] for entry in (*fit_summary.coefficients, *fit_summary.derived, *fit_summary.statistics)]
            )
            lines += [f"    {text}" for text in fit_summary.notes]
    for section in statistics.build_statistics_sections(fitted, primary_method, digits=8, include_covariance=False):
        lines += ["", f"{section.title} ({fitted.get_method_name(primary_method)})", *align_columns(section.rows)]
    return lines + _format_section_lines(prediction_tables.build_requested_sections(fitted))


def _build_section_rows(sections: list[Section]) -> list[list[str]]:
    return [
        row for section in sections for row in ([], [section.title], *section.rows, *([note] for note in section.notes))
    ]


def _build_series_rows(fitted: FittedSeries) -> list[list[str]]:
    rows = ([[_("Series"), fitted.name]] if fitted.series_count > 1 else []) + _build_header_rows(fitted)
    for method in fitted.shown_methods:
        fit_summary = summary.summarise_fit(fitted, method, use_column_symbols=False)
        rows += [
            [],
            [fit_summary.name, fit_summary.equation_text],
            *(["", text] for text in fit_summary.alternate_forms + fit_summary.notes),
        ]
        for section in statistics.build_statistics_sections(fitted, method, digits=8)[:1]:
            rows += section.rows
        rows += [[entry.label, entry.text] for entry in fit_summary.statistics]
        rows += [[entry.label, *split_value_and_error(entry.text), entry.unit] for entry in fit_summary.derived]
    return (
        rows
        + [["", diagnostic.text] for diagnostic in fitted.diagnostics]
        + _build_section_rows(prediction_tables.build_requested_sections(fitted))
    )


def format_results_table(analysis: Analysis, decimal_mark: str = ".") -> tuple[str, str]:
    """Return the results of `analysis` as (tab-separated text, HTML). Numeric cells use `decimal_mark`."""
    rows = [row for fitted in analysis.series for row in ([], *_build_series_rows(fitted))][1:] + _build_section_rows(
        prediction_tables.build_comparison_sections(analysis)
    )
    column_count = max(map(len, rows))
    cells = [
        [_format_spreadsheet_cell(replace_unicode_minus(cell), decimal_mark) for cell in row]
        + [""] * (column_count - len(row))
        for row in rows
    ]
    body = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>" for row in cells)
    return "".join("\t".join(row) + "\n" for row in cells), f'<meta charset="utf-8"><table border="1">{body}</table>'
