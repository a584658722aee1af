"""Delimiters, number and date formats, encodings, workbooks and size limits."""

import io
import json
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlwt
from pytest import approx

from lsqgui.cli import main
from lsqgui.io.importers import delimited, options
from lsqgui.io.importers.workbooks import source
from tests.helpers import get_coefficient_values

ROWS = [(1.5, -1200.25), (2.25, 3400.5), (3.0, 2100.0), (4.75, 5000.75)]
PLAIN_CSV = "t,v\n1.5,-1200.25\n2.25,3400.5\n3,2100\n4.75,5000.75\n"
BODY = PLAIN_CSV[4:]
GERMAN_CSV = PLAIN_CSV.replace(",", ";").replace(".", ",")

EQUIVALENT_TEXTS = {
    "crlf": PLAIN_CSV.replace("\n", "\r\n"),
    "cr": PLAIN_CSV.replace("\n", "\r"),
    "no header": BODY.strip(),
    "tabs": PLAIN_CSV.replace(",", "\t"),
    "spaces": "#  t (s)   v (mV)\n" + BODY.replace(",", "    "),
    "padded with tabs": "t\tv\n1.5\t\t-1200.25\n2.25\t3400.5\n3\t\t\t2100\n4.75\t5000.75\n",
    "decimal commas": GERMAN_CSV,
    "decimal commas and tabs": GERMAN_CSV.replace(";", "\t"),
    "decimal commas and spaces": GERMAN_CSV.replace(";", " "),
    "quoted decimal commas": '"t","v"\n"1,5","-1200,25"\n"2,25","3400,5"\n"3","2100"\n"4,75","5000,75"\n',
    "thousands": 't,v\n1.5,"-1,200.25"\n2.25,"3,400.5"\n3,"2,100"\n4.75,"5,000.75"\n',
    "thousands points": "t;v\n1,5;-1.200,25\n2,25;3.400,5\n3;2.100\n4,75;5.000,75\n",
    "thousands spaces": "t;v\n1,5;−1\xa0200,25 €\n2,25;3\u202f400,5 €\n3;2 100 €\n4,75;5'000,75 €\n",
    "signs": "t\tv\n1.5%\t($1,200.25)\n2.25%\t$3,400.50\n3%\t$2,100.00\n４.７５%\t$5,000.75\n",
    "units in cells": "t,v\n1.5 s,-1200.25mV\n2.25 s,3400.5mV\n3 s,2100mV\n4.75 s,5000.75mV\n",
    "settings above": "Run 4\nRate,1000\nGain,2,5\n\n" + PLAIN_CSV,
    "long preamble": "".join(f"setting {index},{index}\n" for index in range(400)) + PLAIN_CSV,
    "small table above": "gain,offset\n1,2\n\n" + PLAIN_CSV,
    "comments": "# logged 2025, 3, 4\n" + PLAIN_CSV.replace("\n3,", "\n# paused,12\n3,"),
    "units row": "t,v\ns,mV\n" + BODY,
    "empty rows and columns": ",,,\n,t,,v\n,1.5,,-1200.25\n,,,\n\n,2.25,,3400.5\n,3,,2100\n,4.75,,5000.75,\n",
    "notes beside": 't,v,\n1.5,-1200.25,a 5" pipe\n2.25,3400.5,"two\nlines, here"\n3,2100,\n4.75,5000.75,ok\n',
    "header on two lines": '"time\n(s)",v\n' + BODY,
    "repeated header": PLAIN_CSV.replace("\n3,", "\n\nt,v\n3,"),
    "total": "n,t,v\n" + "".join(f"p,{line}\n" for line in BODY.split()) + "Total,11.5,9301\n",
    "footer": PLAIN_CSV + "\nMeasured in 2025, room 12\n",
    "second table": PLAIN_CSV + "\nload,strain\n7,8\n9,10\n",
    "some units": "t,v\n,mV\n" + BODY,
    "years for names": "place,2019,2020\n" + "".join(f"p,{line}\n" for line in BODY.split()),
    "numbers for names": "1st,2nd\n" + BODY,
    "currency codes": "t,v\n" + BODY.replace(",", ",CHF "),
    "statistics below": "n,t,v\n"
    + "".join(f"p,{line}\n" for line in BODY.split())
    + "Mean,2.9,2325\nStd Dev,1.4,2630\nMax,4.75,5000.75\n",
    "a sample called Max": "n,t,v\n"
    + "".join(f"{name},{line}\n" for name, line in zip(("Al", "Bo", "Cy", "Max"), BODY.split(), strict=True)),
    "messages in a log": PLAIN_CSV.replace("\n2.25,", "\n2,\nERR,ERR\n2.25,").replace(
        "\n3,", "\n\nHeater on,by operator\n3,"
    ),
    "ditto marks": 't,v,note\n1.5,-1200.25,new\n2.25,3400.5,"\n3,2100,ok\n4.75,5000.75,"\n',
    "numbered rows": "run,t,v\n" + "".join(f"#{index},{line}\n" for index, line in enumerate(BODY.split())),
    "a row commented out": PLAIN_CSV + "#6,99\n",
    "notes among spaces": "t v note\n1.5 -1200.25 ok\n2.25 3400.5\n3 2100 ok\n4.75 5000.75 bubble in tube\n",
    "along rows": "t\t1.5\t2.25\t3\t4.75\nv\t-1200.25\t3400.5\t2100\t5000.75\n",
    "padding": PLAIN_CSV + "\0" * 50,
    "a comment among spaces": BODY.replace(",", " ") + "# 6 99\n",
    "pairs in brackets": ", ".join(map(str, ROWS)),
    "a rating called Average": "rating,t,v\n"
    + "".join(
        f"{name},{line}\n" for name, line in zip(("Good", "Average", "Poor", "Average"), BODY.split(), strict=True)
    ),
    "markdown": "| t | v |\n|---|---|\n" + "".join(f"| {x} | {y} |\n" for x, y in ROWS),
    "row names": '"t" "v"\n' + "".join(f'"r{index}" {x} {y}\n' for index, (x, y) in enumerate(ROWS)),
}


@pytest.mark.parametrize("case", EQUIVALENT_TEXTS)
def test_format_variant_equals_plain_csv(fit, case):
    output = fit(EQUIVALENT_TEXTS[case])
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (
        4,
        get_coefficient_values(fit(PLAIN_CSV)["y_on_x"]),
    )


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "温度 θ"),
        ("utf-8-sig", "温度"),
        ("utf-16", "温度"),
        ("utf-16-le", "Größe"),
        ("gbk", "测量温度"),
        ("cp1252", "Température (°C)"),
    ],
)
def test_header_is_decoded(fit, encoding, name):
    assert fit(PLAIN_CSV.replace("t", name).encode(encoding))["x"] == [name]


def test_encoding_option_overrides_detection(fit):
    assert fit(PLAIN_CSV.replace("t", "Größe (°C)").encode("cp1252"), "--encoding", "cp1252")["x"] == ["Größe (°C)"]


def test_skipped_rows_are_listed_with_cell_text(fit):
    output = fit("t,v\nabout 1,5\n" + BODY + "5,\n6,#DIV/0!\n7,inf\n8,1,500\n")
    assert (output["n"], output["skipped_rows"]) == (4, 5)
    assert [row["reason"] for row in output["skipped"][:3]] == ["t holds “about 1”", "v is empty", "v holds “#DIV/0!”"]


def test_a_short_row_among_spaces_is_not_shifted_left(fit):
    assert fit("a b c\n1 2 3\n2 4 5\n  9 9\n3 6 8\n")["y_on_x"]["equation"] == "y = 2x"


@pytest.mark.parametrize(
    ("text", "option", "answer", "slope"),
    [
        ("x\ty\n1\t1,234\n2\t2,234\n", "--decimal", "comma", 1),
        ("x;y\n1;1.234\n2;2.234\n", "--decimal", "comma", 1000),
        ("x\ty\n1\t950\n2\t1.900\n", "--decimal", "comma", 950),
        ("x,y\n03/04/2025,1\n05/04/2025,2\n", "--dates", "dmy", 0.5),
    ],
)
def test_ambiguity_names_the_resolving_option(fit, refusal, text, option, answer, slope):
    assert f"{option} {answer}" in refusal(text)
    assert get_coefficient_values(fit(text, option, answer)["y_on_x"])[0] == approx(slope)


def test_ambiguity_in_unused_column_is_ignored(fit):
    assert fit("day,x,y\n03/04/2025,1,1\n05/04/2025,2,2\n")["n"] == 2


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%Y/%m/%d",
        "%d %b %Y",
        '"%B %d, %Y"',
        "%Y年%m月%d日",
        "%Y-%m-%dT02:00:00+02:00",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_dates_parse_as_days_since_1970(fit, date_format):
    days = [date(2024, 1, 5), date(2024, 2, 28), date(2024, 3, 1)]
    line = fit("when,y\n" + "".join(f"{day.strftime(date_format)},{(day - date(1970, 1, 1)).days}\n" for day in days))[
        "y_on_x"
    ]
    assert get_coefficient_values(line) == [1, 0]


def test_clock_is_unwrapped_at_midnight(fit):
    assert get_coefficient_values(fit("time,y\n23:00:00,23\n23:30:00,23.5\n01:00:00,25\n")["y_on_x"]) == approx(
        [24, 0], abs=1e-9
    )


def test_date_and_time_columns_are_combined(fit):
    text = "Date,Time,y\n1970-01-03,23:00,71\n1970-01-04,01:00,73\n1970-01-05,00:30,96.5\n"
    assert get_coefficient_values(fit(text, "--x", "Date Time")["y_on_x"]) == approx([24, 0], abs=1e-9)


def test_unsorted_times_are_not_unwrapped(fit):
    assert get_coefficient_values(fit("t,y\n08:00,8\n22:00,22\n09:00,9\n12:00,12\n")["y_on_x"]) == approx(
        [24, 0], abs=1e-9
    )


def test_text_report_measures_time_from_first_row(file_of, capsys):
    main(["fit", str(file_of("time,T\n10:00,20\n10:30,23\n11:00,26\n"))])
    assert "y = 0.1x + 20\n    x: minutes since 10:00:00" in capsys.readouterr().out


@pytest.mark.parametrize("cells", [["1k", "2.2k", "4.7k", "470"], ["5", "6", "7", "10²"], ["10%", "20%", "40%", "0.3"]])
def test_a_cell_in_another_unit_or_notation_is_skipped(fit, cells):
    assert [
        row["row"] for row in fit("x,y\n" + "".join(f"{cell},{index}\n" for index, cell in enumerate(cells)))["skipped"]
    ] == [4]


def test_days_without_a_year_are_not_numbers(refusal):
    assert "two numbers" in refusal("day,h\n1-Mar,1\n2-Mar,2\n3-Mar,3\n")


def test_a_column_of_percentages_is_a_relative_uncertainty(fit):
    text = "x,y,u\n1,100,2%\n2,205,2%\n3,290,2%\n"
    assert fit(text, "--sigma-y", "u")["y_on_x"] == fit(text, "--sigma-y", "2%")["y_on_x"]


def test_column_name_matches_any_header_row(fit):
    assert fit("Conc,Signal\nfurlongs,blips\n" + BODY, "--x", "conc", "--y", "signal")["n"] == 4


def test_decimal_mark_applies_to_all_chunks(fit, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_SIZE", 4000)
    text = (
        "x;y\n"
        + "".join(f"{index};{2 * index}\n" for index in range(3000))
        + "".join(f"{index},5;{2 * index + 1}\n" for index in range(3000))
    )
    output = fit(text)
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (6000, [2, 0])


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        ("", "empty"),
        ("just,words\nand,more\n", "no rows with two numbers"),
        (bytes(range(256)) * 40, "binary"),
        ("1,2," * 100_000, "line longer"),
        ("x,y\n1,5,2,25\n2,5,3,75\n", "4 fields"),
        (b"PK\x03\x04 and no more", "not a workbook"),
    ],
    ids=["empty", "words", "binary", "long line", "commas twice over", "broken zip"],
)
def test_non_tabular_input_is_rejected(refusal, content, expected_error):
    assert expected_error in refusal(content)


def test_too_many_rows_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(options, "MAX_ROWS", 3)
    assert "past the limit" in refusal(PLAIN_CSV)


def build_workbook(**sheets):
    """Return an xlsx file. Each keyword is a sheet name, with its values by cell address."""
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for address, value in cells.items():
            sheet[address] = value
    book.save(stream)
    return stream.getvalue()


def test_xlsx_sheets_and_offset_table_are_read(fit, refusal):
    first_sheet = {"B2": "Title", "C4": "t", "D4": "v"} | {
        f"{letter}{5 + index}": value for index, row in enumerate(ROWS) for letter, value in zip("CD", row, strict=True)
    }
    book = build_workbook(
        First=first_sheet,
        Dates={"A1": datetime(1970, 1, 2, 12), "B1": 1.234, "A2": datetime(1970, 1, 3, 12), "B2": "2,5"},
    )
    assert get_coefficient_values(fit(book, "--x", "@3", "--y", "v")["y_on_x"]) == get_coefficient_values(
        fit(PLAIN_CSV)["y_on_x"]
    )
    assert get_coefficient_values(fit(book, "--sheet", "dates")["y_on_x"])[0] == approx(1.266)
    assert "First, Dates" in refusal(book, "--sheet", "Third")


def build_ods(repeat_count=1):
    cell = '<table:table-cell office:value-type="float" office:value="{}" table:number-columns-repeated="{}"/>'
    row = f'<table:table-row table:number-rows-repeated="{repeat_count}">{{}}{{}}</table:table-row>'
    rows = "".join(row.format(cell.format(x, 1), cell.format(y, repeat_count)) for x, y in ROWS)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="S">{rows}</table:table></office:document-content>',
        )
    return stream.getvalue()


def test_ods_is_read_within_size_limit(fit, refusal):
    assert get_coefficient_values(fit(build_ods())["y_on_x"]) == get_coefficient_values(fit(PLAIN_CSV)["y_on_x"])
    assert "past the limit" in refusal(build_ods(repeat_count=10_000))


def test_xls_is_read(fit):
    book, stream = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("S")
    for row, cells in enumerate([("t", "温度"), *ROWS], 2):
        for column, cell in enumerate(cells, 1):
            sheet.write(row, column, cell)
    book.save(stream)
    assert get_coefficient_values(
        fit(stream.getvalue(), "--x", "@2", "--y", "温度")["y_on_x"]
    ) == get_coefficient_values(fit(PLAIN_CSV)["y_on_x"])


def test_oversized_workbook_is_rejected(refusal, monkeypatch):
    assert "past the limit" in refusal(build_workbook(S={"A1": 1, "B1": 2, "XFD1000000": 3}))
    monkeypatch.setattr(source, "MAX_UNPACKED_SIZE", 1000)
    assert "unpacks to more" in refusal(build_workbook(S={"A1": 1, "B1": 2}))


def test_real_files_give_expected_fits(fit, reference):
    for case in json.loads((reference / "real-files" / "expected.json").read_text("utf-8")):
        output = fit(reference / "real-files" / case["file"], "--x", case["x"], "--y", case["y"])
        assert [output["n"], *get_coefficient_values(output["y_on_x"])] == approx(
            [case["n"], case["a"], case["b"]], rel=1e-12
        ), case["file"]
        assert case["y_name"] in (None, output["y"])


@pytest.mark.parametrize(("name", "encoding"), [("Größe (°C)", "cp1252"), ("温度", "gbk"), ("T", "utf-16-le")])
def test_encoding_of_short_header_is_detected_above_many_rows(fit, name, encoding):
    text = f"{name},y\r\n" + "".join(f"{index},{index * 1.37:.2f}\r\n" for index in range(3000))
    assert fit(text.encode(encoding))["x"] == [name]
