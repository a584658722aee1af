"""Ambiguous files: each is imported correctly, or produces a warning or a question."""

import pytest
from pytest import approx

from tests.helpers import get_coefficient_values
from tests.io.test_tables import LABELLED_TABLE, format_lines

NOISY_TABLE = "t,v\n1,2.31\n2,3.84\n3,6.27\n4,7.79\n6,12.2\n"
FIRM_TABLE = "firm,t,v\nA,30,61\nB,4,9\nC,11,23\n"


def get_warning_codes(output):
    return [warning["code"] for warning in output["warnings"]]


def has_expected_line(output, row_count=5):
    """Whether `output` is y = 2x + 1, fitted to `row_count` rows."""
    return (output["n"], get_coefficient_values(output["y_on_x"])) == (row_count, approx([2, 1]))


@pytest.mark.parametrize(
    "trailing_rows",
    ["16,32.41\n", "3.2,6.482\n", "16,32.41\n3.2,6.48\n", "\n3.2,6.48\n1.92,3.84\n", "3.2,6.48\n1.92,3.84\n5,5\n"],
)
def test_unlabelled_summaries_are_skipped_with_warning(fit, trailing_rows):
    output = fit(NOISY_TABLE + trailing_rows)
    assert (output["n"], get_warning_codes(output)) == (5, ["unlabelled_summary"])
    assert fit(NOISY_TABLE + trailing_rows, "--keep-summaries")["n"] > 5


@pytest.mark.parametrize(
    ("text", "row_count", "expected_codes"),
    [
        ("c,A\n0,0\n1,0.05\n2,0.11\n3,0.15\n4,0.2\n10,0.51\n", 6, ["like_a_summary"]),
        ("c,A\n10,0.51\n4,0.2\n3,0.15\n2,0.11\n1,0.05\n0,0\n", 6, ["like_a_summary"]),
        ("t,v\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,10\n3,6\n", 6, ["like_a_summary"]),
        ("t,v\n1,2\n2,4\n3,6\n2,4\n1,2\n", 5, []),
        ("t,v\n1,2\n2,4\n3,6\n4,8\n5,10\n3,6\n1,2\n", 7, []),
    ],
)
def test_coincidental_sum_or_mean_is_fitted(fit, text, row_count, expected_codes):
    assert (fit(text)["n"], get_warning_codes(fit(text))) == (row_count, expected_codes)


@pytest.mark.parametrize("body", [",t,v\n" + format_lines(",{x},{y}"), LABELLED_TABLE])
def test_uncertainty_row_is_skipped(fit, body):
    assert has_expected_line(fit(body + "Uncertainty,0.1,0.5\n"))


@pytest.mark.parametrize(
    "trailing_rows", ["Total,2,5\nD,7,15\n", "D,7,15\nTotal,2,5\n", "Total P,2,5\nTotal N,33,67\n"]
)
def test_total_smaller_than_its_parts_is_fitted(fit, trailing_rows):
    output = fit(FIRM_TABLE + trailing_rows)
    assert has_expected_line(output)
    assert get_warning_codes(output) == ["no_total"]


@pytest.mark.parametrize("total", ["44,94", "80,170", "15,32", "34,70", "45,20", "16,29", "45,"])
def test_rounded_partial_or_averaged_total_is_skipped(fit, total):
    output = fit(f"{FIRM_TABLE}Total,{total}\n")
    assert (output["n"], get_warning_codes(output)) == (3, [])


@pytest.mark.parametrize("delimiter", [",", ", ", "\t", " "])
@pytest.mark.parametrize("header", ["", "10:11:00.100 -> Booting...\n10:11:00.100 -> t,v\n"])
def test_serial_timestamps_are_a_column(fit, delimiter, header):
    text = (header + format_lines("10:11:0{index}.123 -> {x},{y}")).replace(",", delimiter)
    assert has_expected_line(fit(text))
    assert has_expected_line(fit(text, *(["--x", "t", "--y", "v"] if header else ["--x", "@2", "--y", "@3"])))


def test_counter_after_timestamp_is_default_x(fit):
    assert has_expected_line(fit(format_lines("10:11:0{index}.123 -> {x},{y}", range(1, 6))))


def test_release_date_is_not_a_header(fit):
    assert fit("Release date,14-02-2024\nNotes,\n" + format_lines("{x},{y}"))["x"] == ["x"]


@pytest.mark.parametrize("message", ["{y}", "Temp {y}", "{y},7{index}"])
def test_serial_timestamp_is_x_without_another_increasing_column(fit, message):
    output = fit(format_lines("10:11:0{index}.123 -> " + message, (4, 1, 7, 2)))
    assert (output["n"], output["x"]) in ((4, ["received"]), (4, ["x"]))


@pytest.mark.parametrize("cell", ["$(3.00)", "$ (3.00)", "(3.00) €", "-3 [note 1]", "-3 [note 2][note 14]"])
def test_accounting_negatives_and_footnoted_values_are_parsed(fit, cell):
    assert has_expected_line(fit("t,v\n" + format_lines("{x},{y}") + f"-2,{cell}\n"), 6)


def test_incomplete_fixed_width_line_is_aligned_by_position(fit):
    text = "  t     a     v     b\n" + format_lines("{x:3}   0.{index} {y:5}   1.5")
    assert has_expected_line(fit(text + "  9          19\n", "--y", "v"), 6)
    assert fit(text + "  9    19\n", "--y", "a")["n"] == 5


def test_outlying_99_is_reported_even_with_another_missing_code(fit, refusal):
    text = "t,v\n" + format_lines("{x},{y}") + "9,99.0\n"
    assert "--missing 99 " in refusal(text)
    # The 99 is then fitted, so it is also reported as an outlier.
    assert get_warning_codes(fit(text + "10,999\n", "--missing", "999")) == ["like_missing", "outliers"]


def test_declared_missing_code_is_applied(fit, refusal):
    text = "t,v\n" + format_lines("{x},{y}") + "9,-999.0\n"
    assert has_expected_line(fit("Missing: -999\n" + text))
    assert fit("Missing: -999\n" + text, "--missing", "none")["n"] == 6
    assert "missing value?" in refusal("Missing: 3\n" + text)


@pytest.mark.parametrize(
    ("first_column", "x", "expected_codes"),
    [
        ((0, 1, 2, 3), "t", []),
        ((2001, 2002, 2004, 2009), "@1", []),
        ((1, 2, 5, 10), "@1", []),
        ((3, 6, 9, 12), "@1", []),
        ((2, 3, 7, 11), "t", ["row_numbers"]),
    ],
)
def test_unnamed_first_column_is_x_unless_it_is_row_numbers(fit, first_column, x, expected_codes):
    output = fit(
        ",t,v\n" + "".join(f"{cell},{t},{t * t}\n" for cell, t in zip(first_column, (5, 1, 8, 3), strict=True))
    )
    assert (output["x"], get_warning_codes(output)) == ([x], expected_codes)


def test_constant_column_is_not_a_default(fit):
    assert has_expected_line(fit("mode,t,gain,v\n" + format_lines("2,{x},10,{y}")))


@pytest.mark.parametrize("corner", ["Country", "Herd", ""])
def test_any_two_years_may_be_a_header(fit, corner):
    output = fit(f"{corner},1990,2020\n" + format_lines("s{index},{x},{y}"))
    assert has_expected_line(output)
    assert (output["x"], get_warning_codes(output)) == (["1990"], [])


def test_two_years_among_similar_values_produce_warning(fit):
    output = fit("A,1800,2100\nB,1500,2400\nC,900,1300\n")
    assert (output["n"], get_warning_codes(output)) == (3, ["like_a_header"])


def test_years_quarters_and_months_are_separate_tables(fit):
    text = "when,v\n" + format_lines("{x},{y}", range(2001, 2006)) + format_lines("2001 Q{x},{y}", (1, 2, 3, 4))
    text += "2001 JAN,1\n2001 FEB,2\n2001 MAR,4\n"
    assert has_expected_line(fit(text))
    assert [fit(text, "--table", number, "--y", "v")["n"] for number in (2, 3)] == [4, 3]


YEAR_HEADER_TABLE = "Place,2001,2002,2003\n" + "".join(f"{town},4003,4005,4007\n" for town in "ABCD")


@pytest.mark.parametrize("options", ["", "--x year", "--x Place", "--x @1 --y B"])
@pytest.mark.parametrize(
    "text",
    [
        YEAR_HEADER_TABLE,
        YEAR_HEADER_TABLE.replace("2002", "2002 [YR2002]"),
        YEAR_HEADER_TABLE.replace("A,", "GEO,,,\nA,"),
    ],
)
def test_year_header_becomes_year_column(fit, text, options):
    output = fit(text, *options.split())
    assert has_expected_line(output, 3)
    assert output["x"] == ["Year"]


def test_corner_cell_names_the_header_variable(fit):
    assert fit(YEAR_HEADER_TABLE.replace("Place", "T (K)"))["x"] == ["T (K)"]


def test_a_wide_table_is_named_by_its_rows(fit):
    assert "1 A, B, C;" in fit(YEAR_HEADER_TABLE + "\np,q\n1,2\n3,4\n")["warnings"][0]["text"]


@pytest.mark.parametrize("line", [0, 1])
def test_header_option_keeps_orientation(fit, line):
    assert has_expected_line(fit(YEAR_HEADER_TABLE, "--header", line), 3)
    assert has_expected_line(fit("t,1,2,4,7,8\nv,3,5,9,15,17\n", "--header", line))
    assert "along_rows" not in get_warning_codes(fit("id,a,b,c,d\np,1,2,3,4\nq,3,5,7,8\n", "--header", line))


@pytest.mark.parametrize(
    "preamble", ["Trial,1,2,3,4,5\n", ",1,2,3,4,5\n", "Wavelength,,600,nm,,\nFlashes,,25,,,\n,,,,,\n"]
)
def test_long_labelled_rows_are_variables(fit, preamble):
    assert has_expected_line(fit(preamble + "t,1,2,4,7,8\nv,3,5,9,15,17\n"))


@pytest.mark.parametrize(
    "template", ["Run 1\nTime,Place\nt,v\ns,m\n{0}\nRun 2\nTime,Place\nt,v\ns,m\n{1}", "Brass\nt,v\n{0}\nSteel\n{1}"]
)
def test_titled_runs_are_separate_tables(fit, template):
    text = template.format(format_lines("{x},{y}"), "1,9\n2,8\n3,7\n")
    assert has_expected_line(fit(text))
    assert fit(text, "--table", 2, "--y", "v")["n"] == 3


def test_tables_side_by_side_are_counted_without_their_union(fit):
    text = "t,v,,a,b\n" + format_lines("{x},{y},,{y},{index}")
    expected_text = "This is table 1 of 2: 1 t, v; 2 a, b; 3 the tables side by side, together."
    assert fit(text)["warnings"][0]["text"] == expected_text
    assert get_warning_codes(fit(text, "--x", "t", "--y", "b")) == ["tables_together"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("t,v,a,b,c\nhr,m/s,m/s,degT,mo", ["t", "v"]),
        ("t,v,a,b,c\nTS,RN,Deg C,mm,x\n,,Avg,Tot,Min", ["t", "v"]),
        (",v,a,b,c\n,2020=100,in (%),p,q", ["@1", "v"]),
        ("t,v,sex,,\nt,（年末）,a,b,c", ["t", "v"]),
        ("x-axis,1,2,3,4\nsecond,Volt,Volt,Volt,Volt", ["x-axis", "1"]),
        (",r,r,r,r\n,v,a,b,c\ndose,,,,", ["dose", "v"]),
    ],
)
def test_units_are_not_names(fit, header, names):
    output = fit(header + "\n" + format_lines("{x},{y},0,0,0"), "--x", names[0], "--y", names[1])
    assert [*output["x"], output["y"]] == names


def test_padded_chinese_header_matches_without_spaces(fit):
    assert has_expected_line(fit("年  份,v\n" + format_lines("{x},{y}"), "--x", "年份"))


def test_row_of_missing_values_is_not_a_restart(fit):
    rows = ["a,39.1,18.7,181,1", "a,39.5,17.4,186,1", "a,40.3,18,195,1", "a,NA,NA,NA,1"]
    rows += ["a,36.7,19.3,193,1", "a,39.3,20.6,190,1", "a,38.9,17.8,181,1"]
    output = fit("\n".join(["kind,length,depth,wing,year", *rows]), "--x", "length", "--y", "depth")
    assert output["n"] == 6
    assert "starts again" not in str(output)
