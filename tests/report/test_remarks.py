"""Report text about fit settings, unit conversion, undefined statistics and failed fits."""

import numpy as np
import pytest
from pytest import approx

from lsqgui.cli import main
from tests.helpers import SIMPLE_POINTS, get_coefficient_values
from tests.lopsided import CSV_TEXT, SY, X, Y, fit_reference_line

UNUSED_SIGMA_X_NOTE = "σx does not enter this fit: only a formula in one x, or a line without constraints, uses it."
UNUSED_DELTA_NOTE = "δ does not enter this fit: only a straight line without σ or constraints uses it."
ABSOLUTE_SIGMA_NOTE, OTHER_AXIS_NOTE = "± comes from the stated σ.", "Unweighted: the stated σ is for the other axis."
UNIT_DEPENDENCE_NOTE = "This line depends on the units of x and y."
ZERO_DOF_NOTE = "Standard errors cannot be estimated without one more point."
ACTIVE_INEQUALITY_NOTE = "Standard errors are not valid while an inequality is active."


@pytest.mark.parametrize(
    ("options", "model", "notes"),
    [
        ("", None, []),
        ("--x x --x z", "2 predictors", []),
        ("--degree 0", "degree 0", []),
        ("--no-intercept --weights w", "through the origin; weights: w", []),
        ("--scale-x 2 --transform-y log10", "2x; log₁₀ y", []),
        ("--sigma-x 0.123456789 --sigma-y 5%", "σx: 0.123456789; σy: 5%", []),
        ("--delta 1.23456789", "δ = 1.23457", []),
        ("--delta 2 --degree 2", "degree 2; δ = 2", [UNUSED_DELTA_NOTE]),
        ("--delta 2 --sigma-y sy", "σy: sy, absolute; δ = 2", [UNUSED_DELTA_NOTE]),
        ("--delta 2 --sigma-x 1", "σx: 1; δ = 2", [UNUSED_DELTA_NOTE]),
        ("--sigma-x 1 --degree 2", "degree 2; σx: 1", [UNUSED_SIGMA_X_NOTE]),
        ("--sigma-x 1 --delta 3 --constraint a>0", "σx: 1; δ = 3; a>0", [UNUSED_SIGMA_X_NOTE, UNUSED_DELTA_NOTE]),
        ("--constraint a>0 " * 6, "; ".join(["a>0"] * 6), []),
        ("--constraint a>0 " * 7, "7 constraints", []),
    ],
)
def test_header_lists_settings_and_warns_of_unused_ones(run_report_lines, options, model, notes):
    lines = run_report_lines(CSV_TEXT, *options.split())
    assert [text for text in lines if text.startswith("Model: ")] == [f"Model: {model}"] * bool(model)
    assert [text for text in lines if "does not enter" in text] == notes


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (SIMPLE_POINTS, "", []),
        (SIMPLE_POINTS, "--delta 2", [UNIT_DEPENDENCE_NOTE]),
        (SIMPLE_POINTS, "--sigma-y 1", [ABSOLUTE_SIGMA_NOTE, OTHER_AXIS_NOTE]),
        (SIMPLE_POINTS, "--sigma-x 1", [ABSOLUTE_SIGMA_NOTE, OTHER_AXIS_NOTE]),
        (SIMPLE_POINTS, "--sigma-x 1 --sigma-y 2", [ABSOLUTE_SIGMA_NOTE] * 3),
        (SIMPLE_POINTS, "--constraint b<0", [ACTIVE_INEQUALITY_NOTE]),
        (SIMPLE_POINTS[:2], "--delta 2", [ZERO_DOF_NOTE, UNIT_DEPENDENCE_NOTE, ZERO_DOF_NOTE, ZERO_DOF_NOTE]),
    ],
)
def test_each_fit_notes_source_of_standard_errors(run_report_lines, rows, options, expected):
    lines = run_report_lines(rows, *options.split())
    assert [
        text
        for text in lines
        if text in (ABSOLUTE_SIGMA_NOTE, OTHER_AXIS_NOTE, UNIT_DEPENDENCE_NOTE, ZERO_DOF_NOTE, ACTIVE_INEQUALITY_NOTE)
    ] == expected


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (
            SIMPLE_POINTS[:2],
            "",
            ["a 2", "Residual SD —", "Adjusted R² —", "Log-likelihood —", "Model 1 2 2 — —", "Residual 0 0 —"],
        ),
        (SIMPLE_POINTS[:2], "--sigma-y 1", ["a 2.0 ± 1.4", "χ² 0", "Reduced χ² —", "p of χ² —"]),
        (SIMPLE_POINTS[:3], "--sigma-y 1", ["χ² 1.5", "Reduced χ² 1.5", "p of χ² 0.221"]),
        (SIMPLE_POINTS[:3], "", ["Residual SD 1.225", "Adjusted R² -0.5", "Model 1 0.5 0.5 0.33333333 0.667"]),
        ([(0, 0), (1, 2), (2, 4)], "", ["a 2 ± 0", "a 2 0 — < 1e-300 2 2", "b 0 0 — — 0 0", "Residual SD 0"]),
        ([(1, 0.1), (2, 0.2), (3, 0.3)], "", ["a 0.1 ± 0", "b 0 ± 0", "Sum of squares 0", "Residual SD 0"]),
        ([(1, 0.1), (2, 0.2), (3, 0.3)], "--sigma-y 1", ["a 0.10 ± 0.71", "χ² 0"]),
        ([(1, 7), (2, 7), (3, 7)], "", ["r: —", "R²: —", "Adjusted R² —"]),
        ([(2, 5)], "--constraint a=2", ["Rank 1", "Condition number —", "Active: a=2"]),
        (SIMPLE_POINTS, "--degree 0", ["c0 2.50 ± 0.65", "Model 0 0 — — —", "Condition number 1"]),
    ],
)
def test_statistics_of_degenerate_fits(run_report_lines, rows, options, expected):
    lines = run_report_lines(rows, *options.split())
    assert [text for text in expected if text not in lines] == [], lines


def test_json_statistics_require_one_degree_of_freedom(fit):
    keys = "reduced_chi_squared", "chi_squared_p_value", "adjusted_r_squared", "residual_sd"
    zero_dof_output, one_dof_output = (fit(SIMPLE_POINTS[:row_count], "--sigma-y", 1)["y_on_x"] for row_count in (2, 3))
    assert [zero_dof_output[key] for key in keys] == [None] * 4
    assert [one_dof_output[key] for key in keys] == approx([1.5, 0.2206714, -0.5, 1.5**0.5])


VERTICAL_ROWS, RECTANGLE_ROWS = [(1, 1), (1, 2), (1, 4)], [(0, 0), (2, 0), (0, 5), (2, 5)]
COLLINEAR_CSV = "x,y,w,v\n1,2,5,2\n2,3,5,4\n3,7,5,6\n5,8,5,10\n"
VERTICAL_MESSAGE = "The best line is vertical, so it has no slope."
COLLINEAR_MESSAGE = "y~x: These columns depend on each other: x, v. Leave one out."


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (SIMPLE_POINTS, "--degree 0 --no-intercept", "y~x: Degree 0 through the origin leaves nothing to fit."),
        (SIMPLE_POINTS, "--degree 4", "y~x: 5 coefficients need at least 5 points; there are 4."),
        (
            SIMPLE_POINTS[:2] * 2,
            "--degree 3",
            "y~x: 4 coefficients need 4 distinct values of x; there are 2. Lower the degree.",
        ),
        ([(0, 1), (0, 2)], "--no-intercept", "y~x: Every x is zero, so a line through the origin has no slope."),
        ([(1, 0), (2, 0)], "--no-intercept", "x~y: Every y is zero, so a line through the origin has no slope."),
        (COLLINEAR_CSV, "--x x --x w", "y~x: The column w does not vary. Leave it out of the model."),
        (COLLINEAR_CSV, "--x x --x v", COLLINEAR_MESSAGE),
        (
            COLLINEAR_CSV,
            "--x w --x x --x v --no-intercept",
            "y~x: These columns depend on each other: x, v. Leave one out.",
        ),
        (
            [(1e-200, 1e200), (2e-200, 3e200)],
            "",
            "y~x: A coefficient is beyond the range of floating-point numbers. Use other units.",
        ),
        (VERTICAL_ROWS, "--delta 2", f"Deming: {VERTICAL_MESSAGE}"),
        (RECTANGLE_ROWS, "--delta 6", f"Deming: {VERTICAL_MESSAGE}"),
        (RECTANGLE_ROWS, "--delta 9", "Deming: y = 2.5"),
        (VERTICAL_ROWS, "--sigma-x 1 --sigma-y 5%", f"York: {VERTICAL_MESSAGE}"),
        ([(1, 3), (2, 3), (4, 3)], "--sigma-x 5% --sigma-y 1", "York: y = 3"),
        ([(1, 3, 1), (1, 3, 2)], "--sigma-x w --sigma-y w", "York: A line needs two different points. Add another."),
        (SIMPLE_POINTS, "--sigma-x 1 --delta 2", "York: York's line needs both σx and σy."),
        (SIMPLE_POINTS, "--constraint a=1", "x~y: Constraints apply to y~x only."),
        ([(1, -1), (2, -2)], "--transform-y ln", "y~x: No row can be used. The list of skipped rows says why."),
        (
            [(1, 1, 1), (2, 3, 0), (3, 2, 1)],
            "--sigma-x w",
            "x~y: Row 2 has σx that is not above zero. Correct it or leave the row out.",
        ),
        ([(1, 1, 1), (2, 3, 0), (3, 2, 1)], "--weights w", "Row 2: its weight is zero"),
        ([*SIMPLE_POINTS, (5, "")], "", "Row 5: y is empty"),
        ([*SIMPLE_POINTS[:2], ("lost", 5), *SIMPLE_POINTS[2:]], "", "Row 3: x holds “lost”"),
        (
            [*SIMPLE_POINTS, (-1.23456789, 5)],
            "--transform-x sqrt",
            "Row 5: x = -1.23456789 is outside the transform's domain",
        ),
    ],
)
def test_failed_fit_or_skipped_row_reports_reason(run_report_lines, rows, options, expected):
    assert expected in run_report_lines(rows, *options.split())


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_columns_collinear_within_rounding_error_are_named(run_report_lines, scale):
    rows = [(x * scale, y, 0.1 * x + 0.7, v / scale) for x, y, v in zip(X, Y, SY, strict=True)]
    expected = "y~x: These columns depend on each other: x, w. Leave one out."
    assert expected in run_report_lines(rows, "--x", "v", "--x", "x", "--x", "w")


def test_deming_fit_of_collinear_points_is_exact(fit):
    output = fit([(3, 1), (6, 2), (15, 5)], "--delta", 0.3)["orthogonal"]
    assert (get_coefficient_values(output), output["sse"]) == ([1 / 3, 0], 0)


SI_PREFIXES = {
    "p": 1e-12,
    "n": 1e-9,
    "u": 1e-6,
    "µ": 1e-6,
    "m": 1e-3,
    "c": 0.01,
    "d": 0.1,
    "h": 100,
    "k": 1e3,
    "M": 1e6,
}


@pytest.mark.parametrize(
    ("y", "sigma", "factor"),
    [
        *(("y (Pa)", f"u ({prefix}Pa)", factor) for prefix, factor in SI_PREFIXES.items()),
        ("y [MHz]", "u [GHz]", 1000),
        ("y / s", "u / min", 60),
        ("y in sec", "u in h", 3600),
        ("y (km/h)", "u (m/s)", 3.6),
        ("y (kΩ)", "u (ohm)", 0.001),
        ("y (°)", "u (deg)", 1),
        ("y (dL)", "u (ml)", 0.01),
        ("y (mL)", "u (l)", 1000),
        ("y", "u (mV)", 1),
        ("y (mV)", "u", 1),
        ("y (mV)", "u (mine)", 1),
    ],
)
def test_sigma_is_converted_to_unit_of_variable(fit, y, sigma, factor):
    rows = "".join(",".join(map(str, row)) + "\n" for row in np.column_stack([X, Y, SY]))
    output = fit(f"x,{y},{sigma}\n{rows}", "--sigma-y", "@3")
    expected = fit_reference_line(weights=(SY * factor) ** -2, absolute_sigma=True)
    assert (get_coefficient_values(output["y_on_x"], "standard_error"), output["notes"]) == (
        approx(expected.errors, rel=1e-9, abs=0),
        [],
    )


@pytest.mark.parametrize(
    ("text", "slope"),
    [
        ("2a = 1", 0.5),
        ("a*4 = 1", 0.25),
        ("--a = 2", 2),
        ("+a = -(1 - 4)", 3),
        ("2(a - 1)/4 = .5", 2),
        ("a = 25e-1", 2.5),
    ],
)
@pytest.mark.parametrize("options", [[], ["--no-intercept"]])
def test_constraint_is_parsed_as_arithmetic_expression(fit, text, slope, options):
    assert get_coefficient_values(fit(SIMPLE_POINTS, f"--constraint={text}", *options)["y_on_x"])[0] == slope


def test_chained_comparison_gives_separate_constraints(fit):
    output = fit(SIMPLE_POINTS, "--constraint", "0 <= b <= a <= 0.75")["y_on_x"]
    assert [tuple(constraint.values()) for constraint in output["constraints"]] == [
        ("0 <= b", False),
        ("b <= a", False),
        ("a <= 0.75", True),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(a = 1", "“=” is out of place, at character 4"),
        ("a) = 1", "“)” is out of place, at character 2"),
        ("(a 2) = 1", "“2” is out of place, at character 4"),
        ("1/a = 1", "it is not linear in the coefficients"),
        ("c2 = 1", "this model has no c2, only a, b"),
    ],
)
def test_invalid_constraint_error_has_text_and_reason(refusal, text, reason):
    assert f"Cannot use the constraint “{text}”: {reason}." in refusal(SIMPLE_POINTS, "--constraint", text)


def test_table_columns_are_aligned_in_chinese(file_of, capsys):
    assert main(["fit", str(file_of(SIMPLE_POINTS)), "--lang", "zh"]) == 0
    rows = capsys.readouterr().out.split("\n\n")[-2].splitlines()[1:]
    column_offsets = [len(row[: row.rindex(" ")].replace("²", "2").encode("gbk")) for row in rows]
    assert column_offsets == column_offsets[:1] * 5


def test_negative_weight_error_names_correct_row(run_report_lines):
    lines = run_report_lines([(1, 1, 0.5), (2, "", -1), (3, 2, -0.1), (4, 4, 2)], "--weights", "w")
    assert "y~x: Row 3 has a negative weight. Correct it or leave the row out." in lines
