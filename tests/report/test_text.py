"""Every number that `lsqgui fit` prints, compared with statsmodels, scipy or a hand calculation."""

import math
import re

import numpy as np
import pytest
from pytest import approx

from lsqgui.cli import main
from tests.lopsided import (
    CSV_TEXT,
    CUBIC_TERMS,
    ROW_COUNT,
    SX,
    SY,
    W,
    X,
    Y,
    build_expected_entries,
    build_expected_statistics,
    compute_reference_correlation,
    fit_reference_errors_in_variables,
    fit_reference_line,
    fit_reference_regression,
    format_expected_number,
    format_expected_with_error,
    parse_decimals,
)


@pytest.fixture
def run_parsed_report(file_of, capsys):
    """Return a function that runs `lsqgui fit` and parses its output into (headers, rows).

    Both are keyed by the label of each unindented line: `headers` has the text after its colon, and `rows` has the
    indented rows below it.
    """

    def run_command(*options, content=CSV_TEXT):
        assert main(["fit", str(file_of(content)), *options]) == 0
        headers, rows = {}, {}
        for text in re.sub(r"-(?=\d)", "−", capsys.readouterr().out).splitlines():
            if text.startswith(" "):
                name, *cells = re.split(" {3,}", text[4:])
                rows[list(headers)[-1]][name] = cells
            elif text:
                name, _colon, headers[name] = text.partition(": ")
                rows[name] = {}
        return headers, rows

    return run_command


def drop_empty_rows(rows):
    return {name: cells for name, cells in rows.items() if cells}


@pytest.mark.parametrize(
    ("options", "name", "expected"),
    [
        ("", "y~x", fit_reference_line()),
        ("--weights w", "y~x", fit_reference_line(weights=W)),
        ("--sigma-y sy", "y~x", fit_reference_line(weights=SY**-2, absolute_sigma=True)),
        ("--no-intercept", "y~x", fit_reference_regression({"a": X}, Y)),
        ("--degree 3", "y~x", fit_reference_regression(CUBIC_TERMS, Y)),
        ("--sigma-x sx --sigma-y sy", "York", fit_reference_errors_in_variables(SX, SY)),
    ],
)
def test_primary_fit_and_statistics_match_reference(run_parsed_report, options, name, expected):
    headers, rows = run_parsed_report(*options.split())
    assert sorted(parse_decimals(headers[name])) == approx(sorted(expected.values), rel=5e-4)
    assert drop_empty_rows(rows[name]) == build_expected_entries(expected)
    tables = {title.removesuffix(f" ({name})"): table for title, table in rows.items() if title.endswith(f"({name})")}
    assert tables == build_expected_statistics(expected, digits=8)


def test_header_and_secondary_fits_match_reference(run_parsed_report):
    headers, rows = run_parsed_report("--weights", "w", "--delta", "6.25")
    x_on_y, deming = (
        fit_reference_line(Y, X, W),
        fit_reference_errors_in_variables(W**-0.5, 2.5 * W**-0.5, absolute_sigma=False),
    )
    r = compute_reference_correlation(weights=W)
    assert [headers["n"], headers["r"], headers["R²"]] == [
        str(ROW_COUNT),
        format_expected_number(r),
        format_expected_number(r * r),
    ]
    assert parse_decimals(headers["x~y"]) + parse_decimals(headers["Deming"]) == approx(
        [*x_on_y.values, *deming.values], rel=5e-4
    )
    assert (drop_empty_rows(rows["x~y"]), drop_empty_rows(rows["Deming"])) == (
        build_expected_entries(x_on_y, "′"),
        build_expected_entries(deming),
    )
    slope, intercept = x_on_y.values
    assert parse_decimals(next(iter(rows["x~y"]))) == approx([1 / slope, -intercept / slope], rel=5e-4)


def test_r_squared_through_origin_is_uncentred(run_parsed_report):
    assert run_parsed_report("--no-intercept")[0]["R² (uncentred)"] == format_expected_number(
        (X @ Y) ** 2 / (X @ X) / (Y @ Y)
    )


def test_back_transformed_parameters_match_reference(run_parsed_report):
    expected = fit_reference_line(np.log(X), np.log(Y))
    amplitude = math.exp(expected.values[1])
    rows = run_parsed_report("--transform-x", "log10", "--transform-y", "ln")[1]["y~x"]
    assert parse_decimals(next(iter(rows))) == approx([amplitude, expected.values[0]], rel=5e-6)
    assert rows["A"] == [format_expected_with_error(amplitude, amplitude * expected.errors[1])]
    assert rows["k"] == [format_expected_with_error(expected.values[0], expected.errors[0])]


def test_skipped_rows_are_counted_and_first_ten_listed(run_parsed_report):
    headers, rows = run_parsed_report("--transform-y", "ln", content=[*zip(X, Y, strict=True), *[(1, -2.5)] * 12])
    assert (headers["n"], headers["Rows skipped"]) == (str(ROW_COUNT), "12")
    expected = [f"Row {ROW_COUNT + k}: y = −2.5" for k in range(1, 11)]
    assert [text.split(" is ")[0] for text in rows["Rows skipped"]] == [*expected, "…and 2 more"]
