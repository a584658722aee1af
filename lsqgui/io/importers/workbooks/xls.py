"""The formatting of an Excel 97–2003 workbook."""

import io

import xlrd

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers.workbooks.formatting import Formatting, classify_number_format


def read_formatting(content: bytes, sheet_name: str) -> Formatting:
    """Return the formatting of sheet `sheet_name` in the xls file `content`."""
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        sheet = book.sheet_by_name(sheet_name)
    except Exception as error:  # xlrd reports a damaged record with whichever exception it happens to cause
        raise UserError(_("it is not a workbook that can be read ({detail})", detail=error)) from error
    codes = {key: number_format.format_str or "" for key, number_format in book.format_map.items()}
    formats = {
        index: classify_number_format(codes.get(style.format_key, "")) for index, style in enumerate(book.xf_list)
    }
    formatting = Formatting(
        hidden_rows=[row for row, properties in sheet.rowinfo_map.items() if properties.hidden],
        hidden_columns=[column for column, properties in sheet.colinfo_map.items() if properties.hidden],
    )
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) and (number_format := formats.get(cell.xf_index)):
                formatting.add_number((row, column), cell.value, number_format)
    return formatting
