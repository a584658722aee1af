"""The tables of a structured file, and their conversion to one grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lsqgui.data.import_report import ImportNotice
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.cells import Row
from lsqgui.io.importers.grid import CellGrid
from lsqgui.io.importers.headings import Header
from lsqgui.io.importers.sheet import Sheet


@dataclass(frozen=True)
class ParsedTable:
    """A table that a structured format declares."""

    title: str
    names: list[str]
    """Empty if the file does not name the columns."""
    rows: Sequence[Row]
    units: list[str] = field(default_factory=list)
    is_transposed: bool = False
    """Each row is a variable."""
    notices: tuple[ImportNotice, ...] = ()


def build_sheet(tables: Sequence[ParsedTable], format_name: str, *, is_verbatim: bool) -> Sheet:
    """Stack `tables` in one grid, so that the preview and the options treat them as any file's tables."""
    rows: list[Row] = []
    spans = []
    for table in tables:
        if len(tables) > 1 and table.title:
            rows.append([table.title])
        header_rows = [row for row in (table.names, table.units) if any(row)]
        header_lines = tuple(range(len(rows), len(rows) + len(header_rows)))
        rows += [*header_rows, *table.rows, []]
        spans.append((header_lines, len(rows) - 1 - len(table.rows), len(rows) - 1))
    grid = CellGrid(rows[:-1])
    blocks = []
    for table, (header_lines, start, stop) in zip(tables, spans, strict=True):
        counts = {
            signature: count
            for signature, count in grid.count_signatures(slice(start, stop)).items()
            if cells.find_value_columns(signature)
        }
        if any(cells.NUMBER in signature for signature in counts):
            names_line = header_lines[0] if header_lines else None
            header = Header(header_lines, table.names, table.units, title=table.title, names_line=names_line)
            usual_signature = max(
                counts, key=lambda signature: (len(cells.find_value_columns(signature)) > 1, counts[signature])
            )
            block = Block(start, stop - 1, usual_signature, sum(counts.values()), header, notices=table.notices)
            block.fixed_is_wide = table.is_transposed
            blocks.append(block)
    if not blocks:
        raise UserError(_("it is {format}, but holds no table of numbers", format=format_name))
    return Sheet(grid, declared_tables=blocks, is_verbatim=is_verbatim)
