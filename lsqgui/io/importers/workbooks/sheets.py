"""Reads a workbook's sheet as a grid."""

import io
import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Cell
from lsqgui.io.importers.grid import CellGrid
from lsqgui.io.importers.options import check_size
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.workbooks.formatting import Address, format_duration
from lsqgui.io.importers.workbooks.source import WorkbookSource

_Merges = list[tuple[Address, Address]]
_CORRUPTION_ERRORS = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError, ElementTree.ParseError),
    *(RuntimeError, EOFError, ValueError, OverflowError),
)


def read_sheet(stream: IO[bytes], sheet_name: str | None) -> Sheet:
    """Read the sheet `sheet_name`, or if that is None the first visible sheet with a table."""
    try:
        source = WorkbookSource(stream)
        with CalamineWorkbook.from_filelike(io.BytesIO(source.content)) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in sheets]
            visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            matching_names = visible_names
            if sheet_name is not None:
                matching_names = [name for name in names if name.strip().casefold() == sheet_name.strip().casefold()]
            if not matching_names:
                message = _("it has no sheet “{name}”, only {known}", name=sheet_name or "", known=", ".join(names))
                raise UserError(message)
            candidates = []
            for name in matching_names:
                candidates.append(_build_sheet(book, source, name))
                if _get_max_value_count(candidates[-1]) > 1:
                    break
            sheet = max(candidates, key=_get_max_value_count)
            other_names = [
                other_name
                for other_name in visible_names
                if other_name != sheet.name and book.get_sheet_by_name(other_name, load_merged_cells=False).end
            ]
            return replace(sheet, sheet_names=names, other_names=other_names)
    except _CORRUPTION_ERRORS as error:
        raise UserError(_("it is not a workbook that can be read ({detail})", detail=error)) from error


def _get_max_value_count(sheet: Sheet) -> int:
    return max((len(cells.find_value_columns(signature)) for signature in sheet.grid.signatures), default=0)


def _load_sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, _Merges]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        return sheet, sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False), []


def _convert_cell(stored: object) -> Cell:
    if isinstance(stored, timedelta):
        return format_duration(stored.total_seconds())
    if isinstance(stored, CellError):
        return stored.value
    return float(stored) if isinstance(stored, int | float) and not isinstance(stored, bool) else str(stored)


def _build_sheet(book: CalamineWorkbook, source: WorkbookSource, name: str) -> Sheet:
    """Empty rows and columns before the first cell are kept, so that @3 is column C."""
    formatting = source.read_formatting(name)
    sheet, merges = _load_sheet(book, name)
    check_size(*(index + 1 for index in sheet.end or (0, 0)))
    stored_rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [
        [cell if type(cell) is float or type(cell) is str else _convert_cell(cell) for cell in row]
        for row in stored_rows
    ]
    cells_by_address: dict[Address, Cell] = {}
    if addresses := source.packed_addresses.get(name):
        cells_by_address = {address: row[0] for address, row in zip(addresses, rows, strict=False) if row[0] != ""}
        rows = []
    _write_cells(rows, cells_by_address | formatting.texts)
    merged_lines: dict[int, list[int]] = {}
    for (top, left), (bottom, _right) in merges:
        if top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            for line in range(top + 1, min(bottom + 1, len(rows))):
                if rows[line]:
                    rows[line][left] = rows[top][left]
                    merged_lines.setdefault(left, []).append(line)
    return Sheet(
        CellGrid(rows),
        name,
        hidden_lines=formatting.hidden_rows,
        hidden_columns=formatting.hidden_columns,
        merged_lines=merged_lines,
    )


def _write_cells(rows: list[list[Cell]], cells_by_address: dict[Address, Cell]) -> None:
    """Write `cells_by_address` into `rows`, which grows as needed. An added row without cells has no width."""
    if not cells_by_address:
        return
    width = max(len(rows[0]) if rows else 0, *(column + 1 for _line, column in cells_by_address))
    added_lines = {line for line, _column in cells_by_address if line >= len(rows)}
    check_size(len(rows) + len(added_lines), width)
    for row in rows:
        row += [""] * (width - len(row))
    rows += [[]] * (max(added_lines, default=0) + 1 - len(rows))
    for line in added_lines:
        rows[line] = [""] * width
    for (line, column), cell in cells_by_address.items():
        rows[line][column] = cell
