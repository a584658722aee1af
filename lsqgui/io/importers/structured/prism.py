"""The data tables of a GraphPad Prism .pzfx file."""

from collections.abc import Iterator
from itertools import zip_longest
from xml.etree.ElementTree import Element

from lsqgui.data.import_report import ImportNotice
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.cells import Cell, Row
from lsqgui.io.importers.options import check_size
from lsqgui.io.importers.structured.table import ParsedTable

_STATISTIC_NAMES = {
    "SD": ("SD",),
    "SE": ("SEM",),
    "CV": ("CV (%)",),
    "SDN": ("SD", "N"),
    "SEN": ("SEM", "N"),
    "CVN": ("CV (%)", "N"),
    "error": ("error",),
    "low-high": ("+error", "-error"),
    "upper-lower-limits": ("upper limit", "lower limit"),
}
"""By a table's XFormat or YFormat, the subcolumns that follow the value."""

type _Column = tuple[str, list[list[Cell]]]
"""A name, and the cells of each replicate."""


def parse_tables(root: Element) -> list[ParsedTable]:
    """Return the data tables under the document element `root`."""
    return [_parse_table(element) for element in root if element.tag.rpartition("}")[2] in ("Table", "HugeTable")]


def _parse_table(table: Element) -> ParsedTable:
    """Prism fits each replicate as a point, so replicate subcolumns become rows that repeat x."""
    x_columns = list(_parse_columns(table, "XColumn", table.get("XFormat")))
    y_columns = list(_parse_columns(table, "YColumn", table.get("YFormat")))
    labels = list(_parse_columns(table, "RowTitlesColumn", None))
    columns = [*(x_columns or labels), *y_columns, *(labels if x_columns else ())]
    y_start = len(x_columns or labels)
    y_indices = range(y_start, y_start + len(y_columns))
    replicate_count = max((len(replicates) for _name, replicates in y_columns), default=0)
    row_count = max((len(subcolumn) for _name, replicates in columns for subcolumn in replicates), default=0)
    check_size(row_count * replicate_count, len(columns))

    def get_subcolumn(index: int, replicate: int) -> list[Cell]:
        replicates = columns[index][1]
        if index not in y_indices:
            return replicates[0]
        return replicates[replicate] if replicate < len(replicates) else []

    rows_by_replicate = (
        zip_longest(*(get_subcolumn(index, replicate) for index in range(len(columns))), fillvalue="")
        for replicate in range(replicate_count)
    )
    rows: list[Row] = [
        row
        for replicate_rows in zip_longest(*rows_by_replicate)
        for row in replicate_rows
        if row and any(row[index] != "" for index in y_indices)
    ]
    notices = (ImportNotice("replicates_stacked", {"count": str(replicate_count)}),) if replicate_count > 1 else ()
    return ParsedTable(_get_title(table), [name for name, _replicates in columns], rows, notices=notices)


def _parse_columns(table: Element, tag: str, value_format: str | None) -> Iterator[_Column]:
    """Yield the columns with this `tag` that hold any cell."""
    for column in table.iterfind(f"{{*}}{tag}"):
        title = _get_title(column)
        subcolumns = [list(map(_parse_cell, part.iterfind("{*}d"))) for part in column.iterfind("{*}Subcolumn")]
        if not any(cell != "" for subcolumn in subcolumns for cell in subcolumn):
            continue
        if statistics := _STATISTIC_NAMES.get(value_format or ""):
            names = [title, *(f"{title} {statistic}".strip() for statistic in statistics)]
            yield from ((name, [subcolumn]) for name, subcolumn in zip(names, subcolumns, strict=False))
        else:
            yield title, subcolumns


def _get_title(element: Element) -> str:
    title = element.find("{*}Title")
    return "" if title is None else cells.format_cell("".join(title.itertext()))


def _parse_cell(element: Element) -> Cell:
    text = "".join(element.itertext()).strip()
    if text and element.get("Excluded") == "1":
        return _("excluded in Prism: {value}", value=text)
    try:
        return float(text.replace(",", "."))  # Prism writes the locale's decimal mark, and no thousands separator
    except ValueError:
        return text
