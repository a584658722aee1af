"""Exported equations, number formatting and the results table, tested through `lsqgui.report`."""

import math
import re

import numpy as np
import pytest
import ziamath
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from lsqgui.data.transforms import Transform
from lsqgui.editing.workspace import Workspace
from lsqgui.expressions.printing import TEXT
from lsqgui.fitting.methods import X_ON_Y
from lsqgui.report import names, summary
from lsqgui.report.numbers import format_correlation, format_number, format_with_error
from lsqgui.report.text import format_results_table
from tests.helpers import MARKUP_HEADER, SIMPLE_POINTS, analyze_series, build_document

FUNCTIONS = {"ln": math.log, "log10": math.log10, "exp": math.exp, "sqrt": math.sqrt}
TRANSFORM_STRATEGY = st.builds(
    Transform,
    st.sampled_from(["none", "ln", "log10", "inverse", "square", "sqrt"]),
    st.sampled_from([1.0, 0.5]),
    st.sampled_from([0.0, 273.15]),
)


def evaluate_expression(expression, x):
    """Evaluate the plain-text or spreadsheet `expression` at `x`, independently of lsqgui's parser."""
    python_expression = re.sub(r"(\d)(?=[x(])", r"\1*", expression.lower().replace("a2", "x").replace("log10", "lg"))
    return eval(python_expression.replace("^", "**"), {**FUNCTIONS, "lg": math.log10, "x": x})


def fit_equation(rows, **model):
    fitted = analyze_series(rows, **model)
    return names.build_equation(fitted, fitted.primary_result)


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([0, 2020, 1.7e9]), st.sampled_from([1e-9, 1, 1e12]))
def test_rounded_equation_reproduces_curve(seed, degree, offset, scale):
    x, y = np.random.default_rng(seed).normal(size=(2, 12)) * [[3], [scale]] + [[offset], [0]]
    equation = fit_equation(np.column_stack([x, y]), degree=degree)
    evaluated = [evaluate_expression(equation.to_string(TEXT).split("=")[1], value) for value in x.tolist()]
    assert evaluated == approx(equation.result.curve(x), abs=3e-3 * y.std())


@given(TRANSFORM_STRATEGY, TRANSFORM_STRATEGY, st.integers(1, 2))
def test_exported_code_maps_untransformed_x_to_untransformed_y(x_transform, y_transform, degree):
    rows = [(1, 2), (2, 3.2), (3, 3.9), (4, 5.3), (5, 6)]
    equation = fit_equation(rows, transform_x=x_transform, transform_y=y_transform, degree=degree)
    expected = y_transform.apply_inverse(equation.result.curve(x_transform.apply(np.array([2.5]))))[0]
    scope = {}
    exec(equation.as_python(), scope)
    assert [scope["f"](2.5), evaluate_expression(equation.as_spreadsheet()[1:], 2.5)] == approx(
        [expected] * 2, rel=1e-8
    )


def test_years_are_centred_and_latex_can_be_typeset():
    equation = fit_equation([(2020, 1), (2021, 2), (2022, 5), (2023, 10)], degree=2)
    assert equation.to_string() == "y = (x − 2022)² + 4(x − 2022) + 5"
    assert equation.as_latex() == "y = (x - 2022)^{2} + 4(x - 2022) + 5"
    tiny = fit_equation([(x * 1e-12, y) for x, y in SIMPLE_POINTS]).as_latex()
    assert tiny == r"y = 8 \times 10^{11}\,x + 0.5"
    assert "<svg" in ziamath.Latex(tiny).svg()


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (0.8, 0.42426, "0.80 ± 0.42"),
        (0.5, 1.16, "0.5 ± 1.2"),
        (-12345.6, 996, "−12300 ± 1000"),
        (8e11, 4.2e11, "(8.0 ± 4.2)e11"),
        (1.234e-7, 5.6e-10, "(1.2340 ± 0.0056)e−7"),
        (-0.001, 5, "0.0 ± 5.0"),
        (2, 0, "2 ± 0"),
        (2, None, "2"),
    ],
)
def test_error_has_two_significant_digits(value, error, expected):
    assert format_with_error(value, error) == expected


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_full_precision_round_trips(value):
    assert float(format_number(value, 17).replace("−", "-")) == value


def test_correlation_near_one_is_not_rounded_to_one():
    assert format_correlation(0.99999374) == "0.9999937"


def test_x_on_y_is_also_solved_for_y():
    assert summary.summarise_fit(analyze_series(SIMPLE_POINTS), X_ON_Y).alternate_forms == ["that is y = 1.25x − 0.625"]


def test_results_table_escapes_column_names():
    tsv_text, html_text = format_results_table(
        Workspace(build_document(SIMPLE_POINTS, ("=1+1", MARKUP_HEADER))).analysis
    )
    assert "x\t'=1+1" in tsv_text
    assert MARKUP_HEADER in tsv_text
    assert "<b>" not in html_text
    assert "a\t0.8\t0.42426407" in tsv_text
