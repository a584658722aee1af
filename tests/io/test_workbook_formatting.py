"""Durations, percentages, hidden rows, merged cells and distant cells in workbooks."""

import io
import tracemalloc
import zipfile

import openpyxl
import pytest
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from tests.io.test_structured import assert_line, get_warning_codes

Y = [2.0, 4.5, 5.5, 9.0]


def build_xlsx(
    rows, x_format="General", is_1904=False, hidden_rows=(), merges=(), extra_cells=None, hidden_column=None
):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    sheet = book.active
    for index, row in enumerate(rows, 1):
        sheet.append(row)
        sheet.cell(index, 1).number_format = x_format
        sheet.row_dimensions[index].hidden = index in hidden_rows
    if hidden_column is not None:
        sheet.column_dimensions["ABC"[hidden_column]].hidden = True
    for merge in merges:
        sheet.merge_cells(merge)
    for address, value in (extra_cells or {}).items():
        sheet[address] = value
    book.save(stream)
    return stream.getvalue()


def build_xls(rows, x_format="General", is_1904=False, hidden_rows=(), hidden_column=None):
    book, stream = xlwt.Workbook(), io.BytesIO()
    book.dates_1904 = is_1904
    sheet = book.add_sheet("S")
    if hidden_column is not None:
        sheet.col(hidden_column).hidden = True
    for index, (x, *other_cells) in enumerate(rows):
        sheet.write(index, 0, x, xlwt.easyxf(num_format_str=x_format))
        for column, cell in enumerate(other_cells, 1):
            sheet.write(index, column, cell)
        sheet.row(index).hidden = index + 1 in hidden_rows
    book.save(stream)
    return stream.getvalue()


def build_ods(x_attributes, column_elements=""):
    """The second row is hidden."""
    rows = "".join(
        f'<table:table-row table:visibility="{"collapse" if index == 1 else "visible"}">'
        f"<table:table-cell {attributes}/>"
        f'<table:table-cell office:value-type="float" office:value="{y}"/></table:table-row>'
        for index, (attributes, y) in enumerate(zip(x_attributes, Y, strict=True))
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="S">{column_elements}{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return stream.getvalue()


def build_rows(x):
    return [("t", "v"), *zip(x, Y, strict=True)]


@pytest.mark.parametrize("build", [build_xlsx, build_xls])
@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("x_format", ["h:mm", "[h]:mm", "hh:mm:ss"])
@pytest.mark.parametrize("days", [[0.25, 0.75, 1, 2.5], [-1.5 / 24, -0.25 / 24, 0.5, 1.25], [1.5, 2, 3, 70]])
def test_times_are_durations(fit, build, is_1904, x_format, days):
    assert_line(fit(build(build_rows(days), x_format, is_1904)), days, Y)


def test_negative_durations_in_text(fit):
    output = fit("t (h),v\n-1:30,2\n−0:15,4.5\n0:30,5.5\n2:00,9\n")
    assert_line(output, [-1.5 / 24, -0.25 / 24, 0.5 / 24, 2 / 24], Y)


@pytest.mark.parametrize("build", [build_xlsx, build_xls])
@pytest.mark.parametrize("value", [1e12, -1e12])
def test_oversized_duration_is_refused_with_its_cell(refusal, build, value):
    assert "cell A4 is formatted as a time" in refusal(build(build_rows([1, 2, value, 3]), "[h]:mm"))


@pytest.mark.parametrize("build", [build_xlsx, build_xls])
@pytest.mark.parametrize(("x_format", "scale"), [("0%", 100), ("0.0%;[Red]-0.0%", 100), ('0.0"%"', 1), (r"0\%", 1)])
def test_percentages_equal_their_csv_export(fit, build, x_format, scale):
    x = [0.07, 0.1, 0.255, 1.2]
    assert_line(fit(build(build_rows(x), x_format)), [value * scale for value in x], Y)


@pytest.mark.parametrize("build", [build_xlsx, build_xls])
def test_hidden_rows_are_reported(fit, build):
    output = fit(build(build_rows([1, 2, 3, 5]), hidden_rows=(3, 5)))
    assert_line(output, [1, 2, 3, 5], Y)
    assert output["warnings"][0]["text"].endswith("hidden in the workbook are read too: 2, from row 3.")


def test_ods_percentages_durations_and_hidden_rows(fit):
    output = fit(build_ods(f'office:value-type="percentage" office:value="{x}"' for x in (0.1, 0.2, 0.35, 0.5)))
    assert_line(output, [10, 20, 35, 50], Y)
    assert get_warning_codes(output) == ["hidden_rows"]
    durations = ("-PT06H00M00S", "PT12H00M00S", "PT24H00M00S", "PT36H00M00S")
    output = fit(build_ods(f'office:value-type="time" office:time-value="{text}"' for text in durations))
    assert_line(output, [-0.25, 0.5, 1, 1.5], Y)


@pytest.mark.parametrize("options", [(), ("--x", "t", "--y", "v")])
def test_merged_y_is_counted_once(fit, options):
    rows = [("t", "v", "w"), (1, 2, 7), (1, None, 8), (2, 4.5, 6), (None, None, 1), (3, 5.5, 2), (None, 9, 3)]
    output = fit(build_xlsx(rows, merges=["B2:B3", "A4:A5", "B4:B5", "A6:A7"]), *options)
    assert_line(output, [1, 2, 3, 3], Y)
    assert "merged_cells" in get_warning_codes(output)


def test_distant_note_needs_little_memory(fit):
    content = build_xlsx(build_rows([0.1, 0.2, 0.3, 0.5]), "0%", extra_cells={"Z1048576": "note", "B900000": 7})
    tracemalloc.start()
    try:
        output = fit(content)
        _size, peak_size = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert_line(output, [10, 20, 30, 50], Y)
    assert output["skipped_rows"] == 1
    assert peak_size < 100 << 20  # a list of all 27 million cells alone needs 218 MB


def test_damaged_zip_version_is_refused(refusal):
    content = bytearray(build_xlsx(build_rows([1, 2, 3, 5])))
    content[content.index(b"PK\x01\x02") + 6] = 148
    assert "not a workbook" in refusal(bytes(content))


@pytest.mark.parametrize("build", [build_xlsx, build_xls])
def test_hidden_column_is_not_a_default(fit, build):
    x, hidden_y = [1, 2, 3, 5], [7, 1, 8, 4]
    content = build([("x", "y", "v"), *zip(x, hidden_y, Y, strict=True)], hidden_column=1)
    assert_line(fit(content), x, Y)
    assert get_warning_codes(fit(content)) == ["hidden_columns"]
    assert_line(fit(content, "--y", "y"), x, hidden_y)


def test_hidden_ods_column_is_reported(fit):
    column_elements = '<table:table-column/><table:table-column table:visibility="collapse"/>'
    output = fit(build_ods((f'office:value-type="float" office:value="{x}"' for x in (1, 2, 3, 5)), column_elements))
    assert output["warnings"][0]["text"].endswith("no other column is left: y.")
