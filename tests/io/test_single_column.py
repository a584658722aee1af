"""One column of numbers, wrapped series, and tables that hold a small share of a file."""

import numpy as np
import pytest

from lsqgui.cli import main
from tests.io.test_reader import build_workbook
from tests.io.test_structured import Y, assert_line, get_warning_codes

ROW_NUMBERS = range(1, 7)


def format_lines(template):
    return "".join(template.format(index=index, y=y) + "\n" for index, y in enumerate(Y))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (format_lines("{y}"), "y"),
        ("dry mass\n" + format_lines("{y}"), "dry mass"),
        ("# rate 100\nmass\ng\n" + format_lines("{y}"), "mass"),
        ("Run 4 at 25 C\n\nmass\n" + format_lines("{y}"), "mass"),
        ("mass\n" + format_lines("{y} ± 1.5 g"), "mass"),
        ("mass,\n" + format_lines("{y},"), "mass"),
        ("sample,mass\n" + format_lines("S{index},{y}"), "mass"),
        ("mass\n" + format_lines("{y}") + "\nMean\n", "mass"),
        (format_lines("Temp: {y}"), "Temp"),
        ("mass\n-\n" + format_lines("{y}"), "mass"),
        ("mass,remark\n" + format_lines("{y},checked"), "mass"),
        (str(Y), "y"),
        (f'{{"rate": 5, "mass": {Y}}}', "mass"),
        (build_workbook(S={"B2": "mass"} | {f"B{row}": y for row, y in enumerate(Y, 3)}), "mass"),
    ],
    ids=range(14),
)
def test_single_column_is_fitted_against_row_number(fit, content, name):
    output = fit(content)
    assert_line(output, ROW_NUMBERS, Y)
    assert (output["x"], output["y"], get_warning_codes(output)) == (["Row"], name, ["single_column"])
    assert_line(fit(content, "--y", name), ROW_NUMBERS, Y)


def test_text_report_names_the_row_number(file_of, capsys):
    main(["fit", str(file_of(format_lines("{y}")))])
    assert "fitted against its row number" in capsys.readouterr().out


def test_failed_readings_keep_their_row_numbers(fit):
    assert_line(fit("v\nNA\n4\n6.5\nERR\n10\n12\n"), [2, 3, 5, 6], [4, 6.5, 10, 12])


def test_empty_cell_is_a_row_and_an_empty_line_is_reported(fit):
    output = fit('v\n""\n4\n6.5\n\n8\n')
    assert_line(output, [2, 3, 4], [4, 6.5, 8])
    assert "such as line 5" in output["warnings"][1]["text"]


def test_range_may_select_one_column(fit):
    assert_line(fit(format_lines("{y},7{index}"), "--range", "A1:A6"), ROW_NUMBERS, Y)


def test_decimal_commas_under_one_name_are_a_question(fit, refusal):
    text = "mass\n" + format_lines("{y}").replace(".", ",")
    assert "--delimiter semicolon (one column" in refusal(text)
    assert_line(fit(text, "--delimiter", "semicolon"), ROW_NUMBERS, Y)
    assert fit(text, "--delimiter", "comma")["x"] == ["x"]


@pytest.mark.parametrize("cells", ["2,1 3,9 6,2 7,8 10,1 12,0", "9,81 9,79 9,83 9,8", "20,5 21,25 21,5 22,1 24,75"])
def test_decimal_commas_without_a_header_are_a_question(fit, refusal, cells):
    text = cells.replace(" ", "\n")
    assert "--delimiter semicolon (one column" in refusal(text)
    y = [float(cell.replace(",", ".")) for cell in cells.split()]
    assert_line(fit(text, "--delimiter", "semicolon"), range(1, len(y) + 1), y)


@pytest.mark.parametrize("cells", ["1,2 2,4 3,7", "1,5 2,1 3,7 4,2", "1,2 3,5 4,4 6,8 7,9", "1,90 2,50 5,20 50,10"])
def test_integer_pairs_are_two_columns(fit, cells):
    x, y = zip(*(map(int, cell.split(",")) for cell in cells.split()), strict=True)
    assert_line(fit(cells.replace(" ", "\n")), x, y)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,\n2,\n3,\n",
        "x,y\n3,2 (sd 3)\n1,3 (sd 3)\n2,4 (sd 1)\n",
        "gain,2\nrate,10\noffset,3\n",
        "[scan]\ngain = 2\nrate = 10\noffset = 3\n",
        "setting,value\na,1\nb,2\nc,4\n",
    ],
)
def test_settings_and_incomplete_tables_are_not_a_column(refusal, text):
    assert "no rows with two numbers" in refusal(text)


def test_settings_with_two_values_are_a_question(fit, refusal):
    text = "Rate:\t5\t5\nPoints:\t6\t6\nGain:\t2\t4\n"
    assert "look like settings" in refusal(text)
    assert fit(text, "--table", 1)["n"] == 3


@pytest.mark.parametrize(
    "text",
    [
        "a\n1\n2\n4\n\nb\n3\n5\n9\n",
        "- x: 1\n  y: 3\n- x: 2\n  y: 5\n- x: 4\n  y: 9\n",
        "$TIME:\n300 301\n$DATA:\n0 5\n" + format_lines("{y}") + "$CALIBRATION:\n0.1 0.5\n",
    ],
)
def test_column_among_other_numbers_is_a_question(refusal, text):
    assert "Which table" in refusal(text)


LONG_TABLE = "t,v\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(100))


@pytest.mark.parametrize("options", [(), ("--x", "@1", "--y", "@2")])
def test_small_share_of_the_numbers_is_a_question(fit, refusal, options):
    text = "gain,offset\n1,5\n2,3\n4,4\n\n" + LONG_TABLE
    assert "only 6 of the file's 206 numbers" in refusal(text, *options)
    assert "--table 2 (lines 6–106: t, v)" in refusal(text, *options)
    assert fit(text, "--table", 2)["n"] == 100
    assert fit(text, "--table", 1)["n"] == fit(text, "--x", "gain", "--y", "offset")["n"] == 3


@pytest.mark.parametrize("header", ["", "powder scan\n", "5.0 0.02 9.04 quartz\n"])
@pytest.mark.parametrize("peak_height", [0, 5000])
def test_wrapped_counts_are_refused(refusal, header, peak_height):
    counts = np.random.default_rng(1).poisson(200 + peak_height * np.exp(-(np.linspace(-3, 3, 203) ** 2)))
    lines = (" ".join(map(str, counts[start : start + 8])) + "\n" for start in range(0, 203, 8))
    assert "wrapped 8 to a line" in refusal(header + "".join(lines))


def test_headerless_table_of_many_columns_is_not_wrapped(fit):
    rows = [[x, *(2 * x + offset for offset in range(1, 8))] for x in (1, 2, 5, 10, 20, 50)]
    assert fit("".join(" ".join(map(str, row)) + "\n" for row in rows))["y_on_x"]["equation"] == "y = 2x + 1"


@pytest.mark.parametrize(
    ("settings", "row_count"),
    [
        ("Step,Temp,Hold\n1,95,30\n2,55,30\n3,72,60\n4,72,300\n5,4,10\n", 40),
        ("Zone,Temp\n1,95\n2,55\n3,72\n4,98\n5,60\n", 40),
        ("Channel,Gain\n1,10\n2,20\n3,50\n", 8),
        ("Input,Gain,Offset\n1,10,0.5\n2,20,0.1\n3,50,0.7\n", 12),
    ],
)
def test_settings_table_above_longer_data_is_a_question(fit, refusal, settings, row_count):
    text = settings + "\n" + "".join(LONG_TABLE.splitlines(keepends=True)[: row_count + 1])
    assert "look like settings" in refusal(text)
    assert fit(text, "--table", 2)["n"] == row_count


@pytest.mark.parametrize("index", [0, 2, 6])
def test_empty_cell_is_listed_as_skipped(fit, index):
    output = fit("\n".join(["m", *map(str, Y[:index]), '""', *map(str, Y[index:])]))
    assert_line(output, [number for number in range(1, 8) if number != index + 1], Y)
    assert [(row["row"], row["reason"]) for row in output["skipped"]] == [(index + 1, "m is empty")]
