"""Runs the import stages: open the sheet, select a table, parse it, remove summaries and collect warnings."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.data.import_report import ImportNotice, ImportReport, LineReason, SkippedLine
from lsqgui.data.table import MAX_COLUMNS, Column, Table, find_columns_by_header
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import blocks, cells, plausibility, roles, scales, single_column, summaries, values
from lsqgui.io.importers.blocks import Block, format_table_name
from lsqgui.io.importers.columns import parse_missing_code
from lsqgui.io.importers.decoding import open_text
from lsqgui.io.importers.delimited import TextGrid
from lsqgui.io.importers.grid import CellGrid, Grid
from lsqgui.io.importers.headings import Header, are_years
from lsqgui.io.importers.layout import Layout
from lsqgui.io.importers.line_classification import LineClassification
from lsqgui.io.importers.options import Ambiguity, ImportOptions, Orientation
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.structured.detection import read_structured
from lsqgui.io.importers.values import ParsedValues
lazy from lsqgui.io.importers.workbooks.sheets import read_sheet

_WORKBOOK_MAGIC_BYTES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MAX_NAMED_TABLES = 8
_MAX_SCANNED_LINES = 200


@dataclass(frozen=True)
class ImportResult:
    """The result of an import: the selected `block` among `tables`, its parsed `values`, and the report."""

    sheet: Sheet
    tables: list[Block]
    block: Block
    orientation: Orientation
    values: ParsedValues
    line_classification: LineClassification
    report: ImportReport
    variable_lines: Sequence[int] = ()
    """For a transposed table, the grid line of each column."""

    @property
    def table(self) -> Table:
        return self.values.table

    @property
    def needs_preview(self) -> bool:
        """Whether the user should see the preview: there are more than two numeric columns, or there is a warning."""
        derived_columns = {*self.values.sigma_columns.values(), *self.values.datetime_columns}
        columns = [index for index in self.table.numeric_columns if index not in derived_columns]
        return len(columns) > 2 or self.has_warnings

    @property
    def has_warnings(self) -> bool:
        """Whether there is an ambiguity, or a notice other than the table's orientation."""
        return bool(self.values.ambiguities) or any(notice.code != "along_rows" for notice in self.report.remarks)

    def get_ambiguities(self, columns: Sequence[int]) -> list[Ambiguity]:
        """Return the ambiguities of the column indices `columns`."""
        return [ambiguity for column in dict.fromkeys(columns) for ambiguity in self.values.ambiguities.get(column, ())]


def open_sheet(stream: IO[bytes], options: ImportOptions) -> Sheet:
    """Split `stream` into cells, detecting a workbook, a structured format or delimited text from its content."""
    magic_bytes = stream.read(4)
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if magic_bytes in _WORKBOOK_MAGIC_BYTES:
        return read_sheet(stream, options.sheet)
    if options.sheet is not None:
        raise UserError(_("it is not a workbook, so it has no sheets"))
    with open_text(stream, options.encoding) as text:
        structured = None if options.delimiter else read_structured(text, size)
        return structured or Sheet(TextGrid(text, size, options.delimiter))


def _find_tables(sheet: Sheet) -> tuple[list[Block], list[Block]]:
    """Return the tables, and the blocks of settings."""
    if sheet.declared_tables:
        return [replace(table) for table in sheet.declared_tables], []
    tables, settings = blocks.find_tables(sheet.grid)
    if column := single_column.find_single_column(sheet.grid, tables):
        for table in [table for table in tables if table.first_line < column.first_line]:
            table.last_line = min(table.last_line, column.top_line - 1)
            if not table.header.names and (table.has_row_labels or table.row_count < 3):
                tables.remove(table)
                settings.append(table)
        tables.append(column)
    return tables, settings


def _list_layouts(
    grid: Grid, tables: Sequence[Block], options: ImportOptions
) -> Iterator[tuple[Block, Orientation, Layout]]:
    """Yield each of `tables` in each allowed orientation, the most probable first."""
    is_positional = any(name.strip().startswith("@") for name in options.requested_columns)
    for block in sorted(tables, key=lambda table: table.first_line):
        layout = Layout(grid, block)
        prefers_rows = block.is_wide and not (is_positional and block.header.names)
        orientations: tuple[Orientation, ...] = ("rows", "columns") if prefers_rows else ("columns", "rows")
        for orientation in [options.along] if options.along else orientations:
            if orientation == "columns":
                yield block, orientation, layout
            elif options.along or (block.row_count < MAX_COLUMNS and (block.is_wide or not is_positional)):
                yield block, orientation, layout.transpose()


def _select_layout(grid: Grid, tables: Sequence[Block], options: ImportOptions) -> tuple[Block, Orientation, Layout]:
    """Return the first layout that has the requested columns, else the first layout."""
    if options.table and not (options.area or options.header):
        if options.table > len(tables):
            raise UserError(_("it has no table {number}, only {count}", number=options.table, count=len(tables)))
        tables = [tables[options.table - 1]]

    def has_requested_columns(columns: Sequence[Column]) -> bool:
        return all(
            any(columns[index].is_numeric for index in find_columns_by_header(columns, name))
            for name in options.requested_columns
        )

    matches = (
        candidate for candidate in _list_layouts(grid, tables, options) if has_requested_columns(candidate[2].columns)
    )
    return next(matches, None) or next(_list_layouts(grid, tables, options))


def _build_no_table_error(grid: Grid) -> UserError:
    """Quote the first cell that starts with a digit but cannot be parsed, if there is one."""
    texts = (
        cells.format_cell(cell) for line in range(min(len(grid), _MAX_SCANNED_LINES)) for cell in grid.get_row(line)
    )
    if cell := next(
        (text for text in texts if re.match(r"[-+−(]?\d", text) and cells.classify_cell(text) == cells.TEXT), None
    ):
        return UserError(_("it has no rows with two numbers; “{cell}” is not a number", cell=cell[:80]))
    return UserError(_("it has no rows with two numbers"))


def read_table(sheet: Sheet, options: ImportOptions) -> ImportResult:
    """Import the table of `sheet` that `options` selects. Raise UserError if there is none."""
    grid, is_user_selected = sheet.grid, bool(options.area or options.header)
    tables, settings = _find_tables(sheet)
    if sheet.is_verbatim:
        options = replace(options, keep_summaries=True, missing=options.missing or "none")
    selected_block = blocks.build_selected_block(grid, options) if is_user_selected else None
    if not (selected_block if is_user_selected else tables):
        raise _build_no_table_error(grid)
    if options.header == 0 and not is_user_selected:
        for table in tables:
            table.fixed_is_wide = table.is_wide
            table.first_line, table.header = table.top_line, Header()
    block, orientation, layout = _select_layout(grid, [selected_block] if selected_block else tables, options)
    if not (is_user_selected or options.requested_columns or options.along or sheet.declared_tables):
        plausibility.reject_wrapped_values(grid, block)
    excluded_columns = [column for column in range(layout.width) if column not in layout.block.columns]
    lines = layout.lines
    empty_cell_lines = single_column.find_empty_cells(layout) if layout.width == 1 else lines[:0]
    if len(empty_cell_lines):
        lines = np.union1d(lines, empty_cell_lines)
    missing_code = _find_missing_code(grid, block)
    parsed = values.read_values(layout.grid, lines, layout.columns, options, excluded_columns, missing_code)
    data_columns = [index for index in parsed.table.numeric_columns if index not in parsed.sigma_columns.values()]
    is_single_column = [parsed.table.columns[index].kind for index in data_columns] == ["number"]
    if (len(data_columns) < 2 and not is_single_column) or not len(lines):
        raise _build_no_table_error(grid)

    summary_rows = summaries.SummaryRows()
    if not options.keep_summaries:
        is_after_gap = np.roll(layout.grid.match_lines(cells.is_blank), 1)[lines]
        is_after_gap[0] = False
        summary_rows = summaries.find_summaries(
            parsed.table, lambda row: layout.grid.get_row(int(lines[row])), is_after_gap
        )
    summary_reasons = summary_rows.reasons
    data_lines = lines
    if summary_reasons and len(summary_reasons) < len(lines):
        data_lines = np.delete(lines, list(summary_reasons))
        # Parse again, since summary rows may have affected a column's unit, clock or ambiguities.
        parsed = values.read_values(layout.grid, data_lines, layout.columns, options, excluded_columns, missing_code)
    parsed.table, notices = scales.apply_unit_columns(parsed.table)
    if sheet.sheet_names:
        parsed.table, percent_notices = scales.unify_percent_formats(parsed.table, layout.grid, data_lines)
        notices += percent_notices
    if is_single_column:
        parsed, row_notices = single_column.add_row_numbers(parsed, layout, data_lines)
        notices += row_notices
    if not is_user_selected and (
        ambiguities := list(plausibility.find_ambiguities(grid, block, tables, settings, options))
    ):
        # These apply to the whole table, so they precede the ambiguities of each column.
        parsed.ambiguities = {
            index: ambiguities + parsed.ambiguities.get(index, []) for index in range(len(parsed.table.columns))
        }

    untransposed_layout = layout if orientation == "columns" else Layout(grid, block)
    classification = LineClassification(
        untransposed_layout, [] if options.area else tables, [] if options.area else settings, bool(options.area)
    )
    classification.set_reason(empty_cell_lines, LineReason.DATA)
    skipped_columns = []
    for row, reason in summary_reasons.items():
        if orientation == "columns":
            classification.set_reason(int(lines[row]), reason)
        else:
            skipped_columns.append(
                SkippedLine(block.top_line + 1, reason, layout.grid.get_excerpt(int(lines[row])), row + 1)
            )
    notices += _list_structure_notices(sheet, tables, block, orientation, classification, options)
    notices += [
        ImportNotice(code, {"cells": layout.grid.get_excerpt(int(lines[row]))})
        for code, row in summary_rows.notice_rows.items()
    ]
    hidden_indices = _find_hidden_columns(sheet, untransposed_layout, orientation)
    parsed.hidden_columns = [index for index in data_columns if index in hidden_indices and index < layout.width]
    if parsed.hidden_columns and len(options.requested_columns) < 2:
        names = ", ".join(parsed.table.columns[index].name for index in parsed.hidden_columns)
        notices.append(ImportNotice("hidden_columns", {"names": names}))
    if orientation == "columns" and sheet.sheet_names:
        notices += _find_hidden_rows(sheet, data_lines)
        notices += _clear_merged_responses(sheet, parsed, data_lines, options)
    notices += roles.find_unused_errors(parsed)
    if (
        len(options.requested_columns) < 2
        and "@1" not in options.requested_columns
        and roles.skips_first_column(parsed)
    ):
        notices.append(ImportNotice("row_numbers"))
    return ImportResult(
        sheet,
        tables,
        block,
        orientation,
        parsed,
        classification,
        classification.build_report(notices, skipped_columns),
        untransposed_layout.variable_lines if orientation == "rows" else (),
    )


def _find_hidden_columns(sheet: Sheet, layout: Layout, orientation: Orientation) -> Sequence[int]:
    """Return the indices of the table's hidden columns. If it is transposed, those are hidden rows of `layout`."""
    if orientation == "columns":
        return sheet.hidden_columns
    return [index for index, line in enumerate(layout.variable_lines) if line in sheet.hidden_lines]


def _find_hidden_rows(sheet: Sheet, lines: Indices) -> list[ImportNotice]:
    hidden_lines = lines[np.isin(lines, sheet.hidden_lines)]
    if not len(hidden_lines):
        return []
    return [ImportNotice("hidden_rows", {"count": str(len(hidden_lines)), "line": str(hidden_lines[0] + 1)})]


def _clear_merged_responses(
    sheet: Sheet, parsed: ParsedValues, lines: Indices, options: ImportOptions
) -> list[ImportNotice]:
    """Keep a merged y cell only in its first row of `parsed.table`, since it is one measurement."""
    if not sheet.merged_lines:
        return []
    table = parsed.table
    requested = [
        index for name in options.requested_columns for index in find_columns_by_header(table.columns, name)[:1]
    ]
    y = requested[-1] if len(requested) > 1 else roles.choose_default_series(parsed).y
    # Columns after y are likely other responses, unless they are named as predictors.
    responses = [y, *(index for index in table.numeric_columns if index > y and index not in requested[:-1])]
    columns: list[int | Floats] = list(range(len(table.columns)))
    notices = []
    for index in responses:
        if (is_repeat := np.isin(lines, sheet.merged_lines.get(index, ()))).any():
            columns[index] = np.where(is_repeat, np.nan, table[index])
            notices.append(ImportNotice("merged_cells", {"name": table.columns[index].name}))
    parsed.table = table.with_columns(table.columns, columns)
    return notices


def _find_missing_code(grid: Grid, block: Block) -> str | None:
    notes = (
        " ".join(map(cells.format_cell, grid.get_row(line))) for line in range(min(block.top_line, _MAX_SCANNED_LINES))
    )
    return next(filter(None, map(parse_missing_code, notes)), None)


def _may_start_with_year_header(grid: Grid, block: Block) -> bool:
    """Whether the first line of the headerless `block` is a label and years, and the second is not."""
    if block.header.names or not block.has_row_labels or block.first_line == block.last_line:
        return False
    return are_years(grid.get_row(block.first_line)) and not are_years(grid.get_row(block.first_line + 1))


def _list_structure_notices(
    sheet: Sheet,
    tables: list[Block],
    block: Block,
    orientation: Orientation,
    classification: LineClassification,
    options: ImportOptions,
) -> Iterator[ImportNotice]:
    yield from block.notices
    if sheet.other_names:
        yield ImportNotice("other_sheets", {"sheet": sheet.name, "others": ", ".join(sheet.other_names)})
    table_numbers = [number for number, table in enumerate(tables, 1) if table is block]
    names = "; ".join(format_table_name(*pair) for pair in enumerate(tables[:_MAX_NAMED_TABLES], 1))
    if block.is_union:
        yield ImportNotice("tables_together", {"names": names})
    elif table_numbers and len(tables) > 1:
        count = sum(not table.is_union for table in tables)
        yield ImportNotice("other_tables", {"number": str(table_numbers[0]), "count": str(count), "names": names})
    if orientation == "rows":
        yield ImportNotice("along_rows")
    elif block.fixed_is_wide and not options.along:
        yield ImportNotice("down_columns")
    elif options.header is None and _may_start_with_year_header(sheet.grid, block):
        yield ImportNotice("like_a_header", {"line": str(block.first_line + 1)})
    if block.restart_lines:
        yield ImportNotice("joined", {"line": str(block.restart_lines[0] + 1)})
    if block.message_lines:
        yield ImportNotice("message", {"line": str(block.message_lines[0] + 1)})
    if len(detached_lines := classification.find_lines(LineReason.DETACHED)):
        yield ImportNotice("detached", {"line": str(detached_lines[0] + 1)})


def read_cells(text: str, may_have_header: bool, options: ImportOptions) -> ParsedValues:
    """Parse `text` that is pasted into the table. Tab-separated cells keep their positions, including empty cells.

    With `may_have_header`, a first line of text gives the column names.
    """
    rows = [line.split("\t") for line in text.rstrip("\r\n").splitlines()]
    grid = CellGrid(rows)
    width = max(map(len, rows))
    if width == 1 and not any(map(cells.has_values, grid.signatures)):
        return read_table(Sheet(TextGrid(io.StringIO(text, None), len(text), None)), options).values
    is_header = (
        may_have_header
        and len(rows) > 1
        and cells.TEXT in grid.get_signature(0)
        and not cells.has_values(grid.get_signature(0))
    )
    columns = []
    for index, name in enumerate((rows[0] if is_header else []) + [""] * width):
        if index < width:
            codes = {signature.removeprefix(cells.COMMENT)[index : index + 1] for signature in grid.signatures}
            kind = "date" if cells.DATE in codes else "number" if cells.NUMBER in codes else "empty"
            columns.append(Column(name or f"@{index + 1}", kind))  # type: ignore[arg-type]
    parsed = values.read_values(grid, np.arange(int(is_header), len(rows)), columns, options)
    if not parsed.table.numeric_columns:
        raise UserError(_("it has no number"))
    return parsed
