"""The formatting of an xlsx workbook, and the packing of its sparse sheets."""

import html
import re
import zipfile
from xml.etree import ElementTree

from lsqgui.data.table import MAX_COLUMNS
from lsqgui.io.importers.options import check_size, parse_column_letters
from lsqgui.io.importers.workbooks.formatting import Address, Formatting, NumberFormat, classify_number_format

MIN_SPARSE_AREA = 200_000
_MAX_SPARSE_DENSITY = 1 / 10
_BUILTIN_FORMATS: dict[str, NumberFormat] = {
    **dict.fromkeys(("9", "10"), "percent"),
    **dict.fromkeys(("18", "19", "20", "21", "45", "47"), "clock"),
    "46": "duration",
}
_ADDRESS = rb'\br="([A-Z]{1,3})([0-9]{1,7})"'
_UNCALCULATED_FORMULA = re.compile(
    rb'<c %s(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>)?</c>' % _ADDRESS
)
_STYLED_NUMBER = (
    rb'<(?:\w+:)?c (?=[^>]*\bs="(%s)")(?=[^>]*%s)(?![^>]*\bt="(?!n"))[^>]*(?<!/)>\s*'
    rb"(?:<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*)?<(?:\w+:)?v>([^<]+)<"
)
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*\bhidden="(?:1|true)")[^>]*\br="([0-9]+)"')
_HIDDEN_COLUMNS = re.compile(
    rb'<(?:\w+:)?col (?=[^>]*\bhidden="(?:1|true)")(?=[^>]*\bmin="([0-9]+)")[^>]*\bmax="([0-9]+)"'
)
_CELL_START = re.compile(rb"<(?:\w+:)?c[ >]")
_CELL = re.compile(rb"(<(?:\w+:)?c [^>]*?)%s" % _ADDRESS)
_FILLED_COLUMN = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)[0-9]+"[^>]*(?<!/)>')
_FILLED_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?r="([0-9]+)"[^>]*>(?:\s*<[^>]*/>)*+\s*<(?:\w+:)?c\b')


def _parse_address(letters: bytes, row_number: bytes) -> Address:
    return max(0, int(row_number) - 1), parse_column_letters(letters.decode()) - 1


def read_number_formats(archive: zipfile.ZipFile) -> dict[bytes, NumberFormat]:
    """Return the formats that change a number's meaning, by the index that cells have in their `s` attribute."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILTIN_FORMATS | {
        element.get("numFmtId", ""): classify_number_format(element.get("formatCode", ""))
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index).encode(): number_format
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (number_format := formats.get(style.get("numFmtId", "")))
    }


def read_formatting(sheet_xml: bytes, number_formats: dict[bytes, NumberFormat]) -> Formatting:
    """Return the formatting in `sheet_xml`. `number_formats` is the result of `read_number_formats`."""
    hidden_rows = _HIDDEN_ROW.findall(sheet_xml) if re.search(b'hidden="[1t]', sheet_xml) else ()
    formatting = Formatting([int(row_number) - 1 for row_number in hidden_rows])
    for first, last in _HIDDEN_COLUMNS.findall(sheet_xml, 0, sheet_xml.find(b"sheetData")):
        formatting.hidden_columns += range(int(first) - 1, min(int(last), MAX_COLUMNS))
    styled_number = _STYLED_NUMBER % (b"|".join(number_formats), _ADDRESS)
    for style, letters, row_number, value in re.findall(styled_number, sheet_xml) if number_formats else ():
        formatting.add_number(_parse_address(letters, row_number), float(value), number_formats[style])
    # calamine reads a formula that no spreadsheet has calculated as an empty cell.
    for letters, row_number, formula in _UNCALCULATED_FORMULA.findall(sheet_xml) if b"<f" in sheet_xml else ():
        text = html.unescape(formula.decode(errors="replace")) or "…"  # a shared formula has no text of its own
        formatting.texts[_parse_address(letters, row_number)] = f"={text}"
    return formatting


def pack_if_sparse(sheet_xml: bytes) -> tuple[bytes, list[Address]] | None:
    """Return a sparse sheet with its cells moved to A1, A2, …, and their true addresses; None for a dense sheet.

    calamine allocates a sheet's whole bounding rectangle, so one distant cell would cost gigabytes.
    """
    row_count = max(map(int, _FILLED_ROW.findall(sheet_xml)), default=0)
    column_count = max(
        (parse_column_letters(text.decode()) for text in set(_FILLED_COLUMN.findall(sheet_xml))), default=0
    )
    area = row_count * column_count
    addresses: list[Address] = []

    def renumber_cell(match: re.Match[bytes]) -> bytes:
        addresses.append(_parse_address(match[2], match[3]))
        return b'%sr="A%d"' % (match[1], len(addresses))

    if area > MIN_SPARSE_AREA and sheet_xml.count(b"v>") / 2 < area * _MAX_SPARSE_DENSITY:
        packed_xml = _CELL.sub(renumber_cell, sheet_xml)
        if len(addresses) == len(_CELL_START.findall(sheet_xml)):  # a cell without an address follows its neighbour
            return packed_xml, addresses
    check_size(row_count, column_count)
    return None


def find_sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return each sheet's path in `archive` by name. It is empty for an invalid xlsx file, which calamine reports."""
    try:
        links, book = (
            ElementTree.fromstring(archive.read(f"xl/{path}")) for path in ("_rels/workbook.xml.rels", "workbook.xml")
        )
        targets = {link.attrib["Id"]: "xl/" + link.attrib["Target"].removeprefix("/xl/") for link in links}
        members = {
            sheet.attrib["name"]: targets[link]
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.attrib.items()
            if key.endswith("}id")
        }
    except KeyError, ElementTree.ParseError:
        return {}
    return {name: member for name, member in members.items() if member in archive.namelist()}
