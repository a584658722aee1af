"""Every number in the window, against statsmodels, scipy or a hand calculation."""

import math
import re
from collections import defaultdict
from itertools import zip_longest

import numpy as np
import pytest
import statsmodels.api as sm
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QLabel, QTableView, QWidget
from pytest import approx
from scipy.optimize import nnls

from tests.gui.user import find_field
from tests.helpers import get_coefficient_values
from tests.lopsided import (
    COLUMNS,
    CUBIC_TERMS,
    MANUAL_INTERCEPT,
    MANUAL_RESIDUALS,
    MANUAL_SLOPE,
    ONES,
    PLANE_TERMS,
    ROW_COUNT,
    SX,
    SY,
    W,
    X,
    Y,
    Z,
    build_expected_entries,
    build_expected_statistics,
    build_sigma_json,
    build_transform_json,
    compute_reference_correlation,
    fit_reference_errors_in_variables,
    fit_reference_line,
    fit_reference_regression,
    format_expected_number,
    format_expected_with_error,
    parse_decimals,
)

YORK = {"sigma_x": build_sigma_json("sx"), "sigma_y": build_sigma_json("sy")}


def get_table_stack_x(label):
    """Return the x of the table stack that contains `label`, or 0, so that adjacent stacks are read in sequence."""
    ancestor = label
    while ancestor and type(ancestor).__name__ != "_TableStack":
        ancestor = ancestor.parentWidget()
    return ancestor.x() if ancestor else 0


def read_panel(user, object_name="coefficients"):
    """Return {bold heading: {first cell: other cells}} for the widget `object_name`.

    Text beside a heading is in the row with the key "".
    """
    for _pass in range(4):  # each nesting level of the layout needs one event loop pass
        QApplication.processEvents()
    panel, labels_by_row = user.window.findChild(QWidget, object_name), defaultdict(dict)
    for label in panel.findChildren(QLabel):
        if label.isVisible() and label.pixmap().isNull():
            center = label.mapTo(panel, QPoint(0, label.height() // 2))
            labels_by_row[get_table_stack_x(label), center.y()][center.x()] = label
    blocks, rows = {}, {}
    for _row_key, labels_by_x in sorted(labels_by_row.items()):
        labels = [labels_by_x[left] for left in sorted(labels_by_x)]
        texts = [label.text() for label in labels]
        if labels[0].font().bold():
            rows = blocks[texts[0]] = {"": texts[1:]} if texts[1:] else {}
            continue
        for name, *cells in zip_longest(*(text.split("\n") for text in texts)):
            rows.setdefault(name, []).extend(filter(None, cells))
    return blocks


def assert_fit_summary(rows, expected, prime=""):
    """Assert that the panel `rows` show the equation and statistics of `expected`. `prime` suffixes the symbols."""
    assert sorted(parse_decimals(rows[""][0])) == approx(sorted(expected.values), rel=5e-4)
    by_symbol = {re.sub("^(slope|intercept) ", "", name): cells for name, cells in rows.items()}
    for name, (number,) in build_expected_entries(expected, prime).items():
        (text,) = by_symbol[name]
        assert re.fullmatch(rf"{re.escape(number)}( [^\d ±][^ ]*)?", text), (name, text, number)  # a unit may follow


def get_overall_values(blocks, *names):
    rows = {name: cells for block in blocks.values() for name, cells in block.items()}
    return [rows[name][0] for name in names]


@pytest.mark.parametrize(
    ("model", "y_on_x", "x_on_y", "name", "orthogonal"),
    [
        (
            {},
            fit_reference_line(),
            fit_reference_line(Y, X),
            "Orthogonal",
            fit_reference_errors_in_variables(1, 1, absolute_sigma=False),
        ),
        (
            {"weights": 3, "delta": 6.25},
            fit_reference_line(weights=W),
            fit_reference_line(Y, X, W),
            "Deming",
            fit_reference_errors_in_variables(W**-0.5, 2.5 * W**-0.5, absolute_sigma=False),
        ),
        (
            YORK,
            fit_reference_line(X, Y, SY**-2, absolute_sigma=True),
            fit_reference_line(Y, X, SX**-2, absolute_sigma=True),
            "York",
            fit_reference_errors_in_variables(SX, SY),
        ),
    ],
)
def test_the_panel_shows_all_three_lines(user, load, model, y_on_x, x_on_y, name, orthogonal):
    load(display={"orthogonal": True}, **model)
    for name_of_toggle in ("show_y_on_x", "show_x_on_y"):
        user.get_action(name_of_toggle).setChecked(True)
    blocks = read_panel(user)
    assert_fit_summary(blocks["y~x"], y_on_x)
    assert_fit_summary(blocks["x~y"], x_on_y, "′")
    assert_fit_summary(blocks[name], orthogonal)
    (inverted_text,) = (text for text in blocks["x~y"] if text.startswith("that is"))
    assert parse_decimals(inverted_text) == approx(np.array([1, -x_on_y.values[1]]) / x_on_y.values[0], rel=5e-4)
    r = compute_reference_correlation(weights=y_on_x.wls_result.model.weights)
    assert get_overall_values(blocks, "n", "r", "R²") == [
        str(ROW_COUNT),
        format_expected_number(r),
        format_expected_number(y_on_x.wls_result.rsquared),
    ]
    slope, intercept = map(format_expected_number, (orthogonal if name in ("York", "Deming") else y_on_x).values)
    assert (
        user.canvas.accessibleDescription()
        == f"{ROW_COUNT} points. The slope is {slope} and the intercept is {intercept}."
    )


def test_panel_shows_back_transformed_parameters(user, load):
    load(transform_y=build_transform_json("log10"))
    rows, natural_log_fit = read_panel(user)["y~x"], fit_reference_line(X, np.log(Y))
    (k, log), (k_error, log_error) = natural_log_fit.values, natural_log_fit.errors
    assert_fit_summary(rows, fit_reference_line(X, np.log10(Y)))
    assert rows["A"] + rows["k"] == [
        format_expected_with_error(math.exp(log), math.exp(log) * log_error),
        format_expected_with_error(k, k_error),
    ]


def test_the_panel_names_each_predictor_and_counts_unused_rows(user, load):
    extra = {"x": [1, 2, 3], "y": [math.nan, 50, 60], "z": [4, 5, 6]}
    load(
        columns={name: COLUMNS[name] + extra_values for name, extra_values in extra.items()},
        left_out=(ROW_COUNT + 1, ROW_COUNT + 2),
        x=[0, 2],
    )
    blocks, expected = read_panel(user), fit_reference_regression({"c0": ONES, "c1 x": X, "c2 z": Z}, Y)
    assert_fit_summary(blocks["y~x"], expected)
    assert get_overall_values(blocks, "n", "R²") == [
        str(ROW_COUNT),
        format_expected_number(expected.wls_result.rsquared),
    ]
    assert {"Rows skipped: 1", "Rows left out: 2"} <= set(user.panel.splitlines())
    assert (
        user.canvas.accessibleDescription()
        == f"{ROW_COUNT} points. R squared is {format_expected_number(expected.wls_result.rsquared)}."
    )


@pytest.mark.parametrize(
    ("model", "name", "expected"),
    [
        ({}, "y~x", fit_reference_line()),
        ({"sigma_y": build_sigma_json("sy")}, "y~x", fit_reference_line(weights=SY**-2, absolute_sigma=True)),
        ({"intercept": False}, "y~x", fit_reference_regression({"a": X}, Y)),
        ({"degree": 3, "weights": 3}, "y~x", fit_reference_regression(CUBIC_TERMS, Y, W)),
        (YORK, "York", fit_reference_errors_in_variables(SX, SY)),
    ],
)
def test_statistics_tab_matches_the_reference_values(user, load, model, name, expected):
    load("show_statistics", display={"y_on_x": name == "y~x", "x_on_y": False, "orthogonal": name == "York"}, **model)
    tables = build_expected_statistics(expected, digits=4)
    tables["Covariance"] = {"": expected.names} | {
        term: list(map(format_expected_number, row))
        for term, row in zip(expected.names, expected.covariance, strict=True)
    }
    actual = {
        title.removesuffix(f" ({name})"): {row: cells for row, cells in rows.items() if cells}
        for title, rows in read_panel(user, "details").items()
        if title.endswith(f"({name})")
    }
    assert actual == tables


def read_fit_columns(user):
    """Return the texts of the table's Fitted, Residual, Leverage and Cook's distance columns."""
    cells = user.window.findChild(QTableView).model()
    columns = {
        cells.headerData(column, Qt.Orientation.Horizontal): [
            cells.index(row, column).data() for row in range(cells.rowCount() - 1)
        ]
        for column in range(cells.columnCount())
    }
    return [columns[name] for name in ("Fitted", "Residual", "Leverage", "Cook's distance")]


@pytest.mark.parametrize(
    ("model", "ordinary", "primary"),
    [
        ({}, fit_reference_line(), None),
        ({"degree": 3, "weights": 3}, fit_reference_regression(CUBIC_TERMS, Y, W), None),
        ({"x": [0, 2]}, fit_reference_regression(PLANE_TERMS, Y), None),
        (YORK, fit_reference_line(weights=SY**-2), fit_reference_errors_in_variables(SX, SY)),
    ],
)
def test_table_fit_columns_match_statsmodels(user, load, model, ordinary, primary):
    load("show_table", **model)
    problem = ordinary.wls_result.model
    fitted = problem.exog @ (primary or ordinary).values
    influence = sm.OLS(problem.wendog, problem.wexog).fit().get_influence()
    expected = [fitted, Y - fitted, influence.hat_matrix_diag, influence.cooks_distance[0]]
    assert read_fit_columns(user) == [[format_expected_number(value, 6) for value in column] for column in expected]


def test_excluded_row_has_a_residual_but_no_influence_statistics(user, load):
    load("show_table", columns={"x": [*X, 7.5], "y": [*Y, 1.25]}, left_out=(ROW_COUNT,))
    fitted = fit_reference_line().values @ [7.5, 1]
    assert [column[ROW_COUNT] for column in read_fit_columns(user)] == [
        format_expected_number(fitted, 6),
        format_expected_number(1.25 - fitted, 6),
        "—",
        "—",
    ]


def test_point_announces_its_residual_from_each_line(user, load):
    load(display={"orthogonal": True})
    user.canvas.setFocus()
    announcements = []
    user.canvas.announced.connect(announcements.append)
    for _row in range(ROW_COUNT):
        user.press_key(Qt.Key.Key_N)
    y_on_x, x_on_y, orthogonal = (
        fit_reference_line().values,
        fit_reference_line(Y, X).values,
        fit_reference_errors_in_variables(1, 1).values,
    )
    assert sorted(announcements) == [
        f"Row {row}, x = {x}, y = {y}, y~x residual: {format_expected_number(y - y_on_x @ [x, 1])}, "
        f"x~y residual: {format_expected_number(x - x_on_y @ [y, 1])}, Orthogonal residual: "
        f"{format_expected_number(y - orthogonal @ [x, 1])}"
        for row, x, y in zip(range(1, ROW_COUNT + 1), X, Y, strict=True)
    ]


@pytest.mark.parametrize(
    ("model", "weights"), [({}, ONES), ({"weights": 3}, W), ({"degree": 3, "sigma_y": build_sigma_json("sy")}, SY**-2)]
)
def test_manual_line_sse_is_shown_beside_the_least_squares_minimum(user, load, model, weights):
    load(display={"my_line": True}, **model)
    rows = read_panel(user)["My line"]
    assert parse_decimals(rows[""][0]) == [MANUAL_SLOPE, MANUAL_INTERCEPT]
    assert [find_field(user.window, f"My line's {name}").text() for name in ("slope", "intercept")] == ["0.85", "3.4"]
    scores = (
        f"Sum of squares\n{format_expected_number(weights @ MANUAL_RESIDUALS**2)}\n"
        f"Best possible\n{format_expected_number(fit_reference_line(weights=weights).sse)}"
    )
    assert scores in user.panel


def test_compact_panel_shows_the_equations_and_the_manual_line_sse(user, load):
    load("lesson_two_lines")
    blocks, (slope, intercept) = read_panel(user), fit_reference_line(Y, X).values
    assert parse_decimals(blocks["y~x"][""][0]) == approx(fit_reference_line().values, rel=5e-4)
    assert parse_decimals(blocks["x~y"][""][0]) == approx([slope, intercept, 1 / slope, -intercept / slope], rel=5e-4)
    user.trigger_action("lesson_four_views")
    assert parse_decimals(read_panel(user)["My line"][""][0]) == [
        MANUAL_SLOPE,
        MANUAL_INTERCEPT,
        float(format_expected_number(MANUAL_RESIDUALS @ MANUAL_RESIDUALS)),
    ]


def test_copied_results_include_every_visible_line(user, load):
    load(sigma_y=build_sigma_json("sy"))
    rows = [text.replace("-", "−").split("\t") for text in user.get_copied_text("copy_results").splitlines()]
    r = compute_reference_correlation(weights=SY**-2)
    expected = [["n", str(ROW_COUNT)], ["r", format_expected_number(r)], ["R²", format_expected_number(r * r)]]
    for reference, prime in (
        (fit_reference_line(weights=SY**-2, absolute_sigma=True), ""),
        (fit_reference_line(Y, X), "′"),
    ):
        table = build_expected_statistics(reference, digits=8)["Coefficients"]
        expected += [[name + prime, *table[name]] for name in "ab"]
        expected += [[name, *cells] for name, cells in list(build_expected_entries(reference).items())[2:]]
    actual = {row[0]: row for row in rows}
    assert [actual[row[0]][: len(row)] for row in expected] == expected


def add_constraints(user, title):
    (preset,) = (action for action in user.window.findChildren(QAction) if action.text() == title)
    preset.trigger()
    return get_coefficient_values(user.results["y_on_x"])


def test_the_presets_constrain_both_coefficients_of_a_line(user, load):
    load("edit_model", columns={"x": X, "y": Y - 3})
    assert add_constraints(user, "Non-negative") == approx([X @ (Y - 3) / (X @ X), 0])
    user.trigger_action("undo")
    (slope,) = fit_reference_regression({"a": X - 1}, Y - 4).values
    assert add_constraints(user, "Sum to 1") == approx([slope, 1 - slope])


def test_constraint_presets_leave_a_mixture_intercept_unconstrained(user, load):
    y, components = 0.9 * Y - 0.9 * Z - 5, np.column_stack([X, Z])
    load("edit_model", columns={"x": X, "y": y, "z": Z}, x=[0, 2])
    fractions = nnls(components - components.mean(0), y - y.mean())[0]
    assert (fractions[1], y.mean() < 0) == (0, True)
    assert add_constraints(user, "Non-negative") == approx([np.mean(y - components @ fractions), *fractions])
    user.trigger_action("undo")
    fraction, baseline = fit_reference_line(X - Z, y - Z).values
    assert add_constraints(user, "Sum to 1") == approx([baseline, fraction, 1 - fraction])
    assert fraction > 1
    assert add_constraints(user, "Non-negative") == approx([np.mean(y - X), 1, 0])
