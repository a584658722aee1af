"""Table detection and the report of skipped lines. Unless stated otherwise, each file contains y = 2x + 1."""

import re
from datetime import date

import pytest
from pytest import approx

from lsqgui.cli import main
from tests.helpers import get_coefficient_values
from tests.io.test_forms import SMALL_FILES_DIRECTORY
from tests.io.test_reader import build_workbook

X_VALUES = (1, 2, 4, 7, 8)


def format_lines(template, x_values=X_VALUES):
    return "".join(template.format(index=index, x=x, y=2 * x + 1) + "\n" for index, x in enumerate(x_values))


BODY = format_lines("{x},{y}")
LABELLED_TABLE = "id,t,v\n" + format_lines("s{index},{x},{y}")

# Each value is a file's text, and the number of its lines that contain numbers but are not fitted.
TEXT_AND_SKIPPED_COUNT = {
    "a total in another language": (LABELLED_TABLE + "Итого,22,49\n", 1),
    "a mean in another language": (LABELLED_TABLE + "keskiarvo,4.4,9.8\n", 1),
    "a total without a label": ("t,v\n" + BODY + "22,49\n", 1),
    "a mean after a gap": ("t,v\n" + BODY + "\n4.4,9.8\n", 1),
    "subtotals in another language": (
        "g,t,v\nA,1,3\nA,2,5\nYhteensä,3,8\nB,4,9\nB,7,15\nB,8,17\nYhteensä,19,41\n",
        2,
    ),
    "subtotals between gaps": ("t,v\n1,3\n2,5\n\nSum,8\n\n4,9\n7,15\n8,17\n\nSum,41\n", 2),
    "statistics with names": (LABELLED_TABLE + "\nAverage,4.4,9.8\nSD,3.05,6.10\nMin,1,3\nMax,8,17\nN,5,5\n", 5),
    "a fit's output": ("t,v\n" + BODY + "\n\n2,1\n0,0\n1,0\n99,3\n148.8,0\n", 5),
    "labelled results": ("t,v\n" + BODY + "\nslope,2\nintercept,1\n", 2),
    "settings with two numbers": ("Range,0,10\nRate,5,50\nGain,2,1\nDelay,0,3\n\nt,v\n" + BODY, 4),
    "settings on top of data": ("Range,0,10\nRate,5,50\n" + format_lines("{x},{y},0.5"), 2),
    "a count of rows": ("5\n" + BODY, 1),
    "a blank line after each": ("t,v\n\n" + BODY.replace("\n", "\n\n"), 0),
    "a header on each page": ("Page 1\nt,v\n1,3\n2,5\n4,9\n\nPage 2\nt,v\n7,15\n8,17\n", 1),
    "a logger's four header rows": (
        '"TOA5","St","CR300"\n"t","RECORD","v"\n"s","RN","mV"\n"","","Avg"\n' + format_lines("{x},{index},{y}"),
        0,
    ),
    "a counter called No.": ("No.\tt\tv\n" + format_lines("{index}\t{x}\t{y}"), 0),
    "a nearly empty column": ("t,spare,v\n1,7,3\n" + format_lines("{x},,{y}", X_VALUES[1:]), 0),
    "JSON lines": (format_lines('{{"t": {x}, "v": {y}}}'), 0),
    "a log with units": ("Booting v1.2\n" + format_lines("Load: {x} kg  Wire length: {y} mm"), 0),
    "a log among messages": (format_lines("t={x}, v={y}").replace("t=4", "retrying 3 times\nt=4"), 1),
    "booktabs": (
        "\\begin{tabular}{cc}\n\\toprule\n$t$ & \\textbf{v} \\\\\n\\midrule\n"
        + format_lines("${x}$ & ${y} \\pm 0.1$ \\\\")
        + "\\bottomrule\n\\end{tabular}\n",
        0,
    ),
    "a drawn table": ("+---+---+\n| t | v |\n+===+===+\n" + format_lines("| {x} | {y} |\n+---+---+"), 0),
    "powers of ten": ("t\tv\n1\t3\n2\t0.5×10¹\n4\t90 x 10^-1\n7\t1.5D+01\n8\t(1.7 ± 0.1)e1\n", 0),
    "prefixes": ("t,v\n1 s,3 V\n2 s,5 V\n4000 ms,9 V\n7 s,15000 mV\n8 s,17 V\n", 0),
    "statistical flags": ("t;v\n1;3\n2;5 p\n4;9\n7;15\n8;17 (e)\n", 0),
    "rows with units": ("t,s,1,2,4,7,8\nv,mV,3,5,9,15,17\n", 0),
    "rows with a total": ("t,1,2,4,7,8,22\nv,3,5,9,15,17,49\n", 1),
    "two runs with titles": ("Run 1\nt,v\n" + BODY + "\nRun 2\nt,v\n1,9\n2,8\n3,7\n", 3),
    "side by side": ("t,v,,a,b\n" + format_lines("{x},{y},,9,{index}"), 0),
}


@pytest.mark.parametrize("case", TEXT_AND_SKIPPED_COUNT)
def test_table_is_detected_and_other_lines_are_counted(fit, case):
    text, skipped_count = TEXT_AND_SKIPPED_COUNT[case]
    output = fit(text)
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (5, approx([2, 1]))
    assert output["skipped_rows"] + output["lines_above"] == skipped_count


@pytest.mark.parametrize(
    "text",
    [
        "id,t,v\ns1,1,2\ns2,2,4\ns3,3,6\ns4,6,12\n",
        "t,v\n1,2\n3,6\n2,4\n2,4\n",
        "rating,t,v\nGood,1,2\nPoor,2,4\nGood,3,6\nAverage,5,10\n",
        "t,v\n1,2\n2,4\n3,6\n\n0,0\n",
        "t,v\n1,2\n2,4\n\n1,2\n2,4\n",
        "kind,t,v\ntotal,1,2\ntotal,2,4\ntotal,4,8\ntotal,5,10\n",
    ],
)
def test_data_that_only_resembles_a_summary_is_fitted(fit, text):
    assert (fit(text)["n"], fit(text)["skipped_rows"]) == (4, 0)


def test_every_unfitted_line_is_listed_with_its_reason(fit, file_of, capsys):
    text = "Rate,1000\n\nid,t,v\na,1,3\n# b,9,9\nc,2,5\nd,x,7\ne,4,9\nTotal,7,24\n\np,q\n1,1\n2,2\n"
    output = fit(text)
    assert output["above"] == [{"reason": "a note outside the table", "line": 1, "text": "Rate,1000"}]
    assert [(entry.get("line"), entry["reason"]) for entry in output["skipped"]] == [
        (5, "a comment"),
        (None, "t holds “x”"),
        (9, "a summary, by its label"),
        (12, "part of another table"),
        (13, "part of another table"),
    ]
    assert (output["skipped_rows"], output["lines_above"], output["warnings"][0]["code"]) == (5, 1, "other_tables")
    main(["fit", str(file_of(text))])
    report = capsys.readouterr().out
    assert "Line 9: a summary, by its label: Total,7,24" in report
    assert "This is table 1 of 2: 1 t, v; 2 p, q. (--table N)" in report


@pytest.mark.parametrize(
    ("name", "options", "row_count", "slope"),
    [
        ("second_table.txt", "--table 2 --x @2 --y @3", 5, 1.99),
        ("second_table.txt", "--range B15:C19", 5, 1.99),
        ("second_table.txt", "--range B14:C16 --x Zre", 2, 1.8),
        ("second_table.txt", "--header 14 --x Zre --y Zim", 5, 1.99),
        ("years_across_labels.csv", "--y TownB", 5, 3.98),
        ("years_across_labels.csv", "--x 2001 --y 2002", 7, 3.9 / 2.1),
        ("years_across_labels.csv", "--along columns", 7, 3.9 / 2.1),
        ("stacked_row_tables.xlsx", "--x d --y B", 6, -0.3466666667),
        ("hidden_sheet.xlsx", "--sheet lookup", 4, -3),
        ("total_first.csv", "--keep-summaries", 9, 2.2121212121),
        ("missing_as_9999.csv", "--missing none", 9, -665.8666667),
        ("clock_12_hours.csv", "--clock as-written", 9, -10.2857142857),
        ("header_one_short.csv", "--delimiter comma", 5, 1.99),
    ],
)
def test_options_override_detection(fit, name, options, row_count, slope):
    output = fit(SMALL_FILES_DIRECTORY / name, *options.split())
    assert (output["n"], get_coefficient_values(output["y_on_x"])[0]) == (row_count, approx(slope))


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        ("--table 3", "only 2"),
        ("--range A1", "B2:C9"),
        ("--range A40:B50", "two numbers"),
        ("--encoding rot13", "utf-8"),
    ],
)
def test_invalid_option_is_rejected(refusal, options, expected_error):
    assert expected_error in refusal(SMALL_FILES_DIRECTORY / "second_table.txt", *options.split())


def test_unlabelled_rows_can_be_transposed(fit):
    assert get_coefficient_values(fit("1 2 4\n3 5 9\n", "--along", "rows")["y_on_x"]) == approx([2, 1])


def test_side_by_side_tables_are_selectable_separately_or_as_union(fit):
    text = "t,v,,t,v\n1,3,,1,1\n2,5,,2,4\n3,7,,3,7\n4,9,,,\n"
    assert (fit(text, "--table", 2, "--x", "t", "--y", "v")["y_on_x"]["equation"]) == "y = 3x - 2"
    assert fit(text, "--x", "@2", "--y", "@5")["y_on_x"]["equation"] == "y = 1.5x - 3.5"


@pytest.mark.parametrize("cell", ["{y} ± 0.5", "{y}+/-0.5", "{y}.0(5)", "({y} ± 0.5) V"])
def test_the_error_in_a_cell_becomes_sigma(fit, cell):
    output = fit("t,v\n" + format_lines("{x}," + cell))["y_on_x"]
    assert (output["errors_from"], get_coefficient_values(output, "standard_error")[0]) == (
        "sigma",
        approx(0.5 / 37.2**0.5),
    )


@pytest.mark.parametrize(
    ("header", "options", "per_minute", "warnings"),
    [("t", [], 1, ["hours_assumed"]), ("t", ["--times", "m:s"], 60, []), ("t (min:s)", [], 60, [])],
)
def test_two_part_times_follow_header_or_option(fit, header, options, per_minute, warnings):
    output = fit(f"{header},v\n0:00,0\n0:30,30\n1:00,60\n", *options)
    assert get_coefficient_values(output["y_on_x"])[0] == approx(1440 * per_minute)
    assert [warning["code"] for warning in output["warnings"]] == warnings


@pytest.mark.parametrize(
    "days",
    [
        ("2020M01", "2020M04", "2020M10"),
        ("Q1 2020", "Q2 2020", "Q4 2020"),
        ("2020 JAN", "2020 APR", "2020 OCT"),
        ("Jan-20", "Apr-20", "Oct-20"),
        ("1st January 2020", "1st April 2020", "1st Oct 2020"),
        ("2020年第一季度", "2020年第2季度", "2020年4季度"),
        ("20200101", "20200401", "20201001"),
    ],
)
def test_months_and_quarters_parse_as_their_first_day(fit, days):
    expected_days = [(date(2020, month, 1) - date(1970, 1, 1)).days for month in (1, 4, 10)]
    output = fit("date,y\n" + "".join(f"{day},{count}\n" for day, count in zip(days, expected_days, strict=True)))
    assert (output["n"], get_coefficient_values(output["y_on_x"])) == (3, [1, 0])


def test_merged_blocks_and_other_sheets_produce_warnings(fit):
    assert [warning["code"] for warning in fit("t,v\n" + BODY + "t,v\n" + BODY)["warnings"]] == ["joined"]
    cells = {"A1": 1, "B1": 2, "A2": 2, "B2": 3}
    assert (
        fit(build_workbook(One=cells, Two=cells))["warnings"][0]["text"]
        == "This is the sheet One. The others are: Two."
    )


def test_a_total_and_a_second_table_are_found_at_the_end_of_a_long_file(fit):
    row_count = 60_000
    text = "id,t,v\n" + "".join(f"name{index},{index},{2 * index + 1}\n" for index in range(row_count))
    output = fit(text + f"Yht.,{row_count * (row_count - 1) // 2},{row_count**2}\n\na,b\n1,2\n3,4\n")
    assert (output["n"], output["skipped_rows"], get_coefficient_values(output["y_on_x"])) == (row_count, 3, [2, 1])


def test_certified_values_above_the_data_are_not_a_table(fit, reference):
    for path in (reference / "nist-nonlinear").glob("*.dat"):
        assert fit(path)["n"] == int(re.search(r"Observations: +(\d+)", path.read_text())[1]), path.name
