"""The formatting and the size of an OpenDocument spreadsheet."""

import re
from itertools import product
from typing import IO
from xml.parsers import expat

from lsqgui.data.table import MAX_COLUMNS
from lsqgui.io.importers.options import check_size
from lsqgui.io.importers.workbooks.formatting import Formatting, format_duration

_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_SECONDS_PER_UNIT = (86_400, 3600, 60, 1)


def read_formatting(content: IO[bytes]) -> dict[str, Formatting]:
    """Return the formatting in the XML stream `content`, by sheet name.

    Raise UserError if repeated rows or cells would exceed the size limit.
    """
    formatting_by_sheet: dict[str, Formatting] = {}
    formatting, rows, columns, width, is_hidden = Formatting(), range(0), range(0), 0, False

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal formatting, rows, columns, width, is_hidden
        if tag == "table:table":
            formatting = formatting_by_sheet[attributes.get("table:name", "")] = Formatting()
            rows, columns, width = range(0), range(0), 0
        elif tag == "table:table-column":
            columns = range(columns.stop, columns.stop + int(attributes.get("table:number-columns-repeated", 1)))
            if attributes.get("table:visibility", "visible") != "visible":
                formatting.hidden_columns += range(columns.start, min(columns.stop, MAX_COLUMNS))
        elif tag == "table:table-row":
            rows, columns = range(rows.stop, rows.stop + int(attributes.get("table:number-rows-repeated", 1))), range(0)
            is_hidden = attributes.get("table:visibility", "visible") != "visible"
        elif tag.endswith("table-cell"):
            columns = range(columns.stop, columns.stop + int(attributes.get("table:number-columns-repeated", 1)))
            if "office:value-type" in attributes:
                check_size(rows.stop, width := max(width, columns.stop))
                if is_hidden:
                    formatting.hidden_rows += rows
                    is_hidden = False
                _add_cells(formatting, rows, columns, attributes)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.ParseFile(content)
    return formatting_by_sheet


def _add_cells(formatting: Formatting, rows: range, columns: range, attributes: dict[str, str]) -> None:
    if attributes["office:value-type"] == "percentage":
        for address in product(rows, columns):
            formatting.add_number(address, float(attributes.get("office:value", "")), "percent")
    elif duration := _DURATION.fullmatch(attributes.get("office:time-value", "")):
        sign, *parts = duration.groups()
        seconds = sum(float(part or 0) * unit for part, unit in zip(parts, _SECONDS_PER_UNIT, strict=True))
        formatting.texts |= dict.fromkeys(product(rows, columns), sign + format_duration(seconds))
