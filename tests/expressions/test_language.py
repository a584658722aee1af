"""Parsing, evaluation, differentiation and formatting of expressions, against Python's own evaluation."""

import contextlib
import math
import re

import numpy as np
import pytest
import ziamath
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.functions import FUNCTIONS
from lsqgui.expressions.parsing import parse, parse_constant, parse_definition, parse_relations
from lsqgui.expressions.printing import LATEX, PYTHON, SCREEN, SPREADSHEET, TEXT
from lsqgui.expressions.tree import ExpressionError, list_names

VALUES = {"x": 0.7, "a": 1.3, "τ": 2.5, "lambda": 0.4, "U (V)": 3.0}
PYTHON_NAMESPACE = {name: getattr(math, name, None) for name in FUNCTIONS} | {"ln": math.log, "abs": abs, "pi": math.pi}

# Text that Python reads in the same way, once ^ is **.
formulas = st.recursive(
    st.sampled_from(["x", "a", "pi", "2.0", "0.5", "3e-1"]),
    lambda parts: (
        st.tuples(parts, st.sampled_from([" + ", " - ", "*", "/", "^"]), parts).map("".join)
        | st.builds("{}({})".format, st.sampled_from(["", "-", *FUNCTIONS]), parts)
    ),
    max_leaves=7,
)


def evaluate_in_python(text, **overrides):
    try:
        value = eval(text.replace("^", "**"), PYTHON_NAMESPACE | VALUES | {"math": math} | overrides)
    except ArithmeticError, ValueError, TypeError:
        value = None
    assume(isinstance(value, float) and abs(value) < 1e6)
    return value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -0.49),
        ("2^3^2", 512),
        ("2^-x*3", 3 * 2**-0.7),
        ("2x", 1.4),
        ("2(x + 1)(x - 1)", -1.02),
        ("e^x", math.exp(0.7)),
        ("x² × a ÷ 2", 0.49 * 0.65),
        ("x⁻¹ − x**2", 1 / 0.7 - 0.49),
        ("（ｘ＋１）／２", 0.85),
        ("lambda/τ", 0.16),
        ("[U (V)]/2π", 1.5 * math.pi),
        ("sin²(x) + cos(x)^2", 1),
        ("sin 2x", math.sin(1.4)),
        ("√4 + |x - a|", 2.6),
        ("LN(a) + lg(100)", math.log(1.3) + 2),
    ],
)
def test_informal_notation_is_evaluated(text, expected):
    assert evaluate(parse(text), VALUES) == approx(expected)


def test_arrays_broadcast_and_an_undefined_value_is_not_finite():
    actual = evaluate(parse("a*ln(x)"), {"a": 2.0, "x": np.array([1.0, math.e, -1.0])})
    assert actual == approx([0, 2, math.nan], nan_ok=True)


def test_definition_returns_name_and_expression():
    name, formula = parse_definition("y = a*exp(-x/τ)")
    assert (name, list_names(formula)) == ("y", ["a", "x", "τ"])


@settings(max_examples=300)
@given(formulas)
def test_evaluation_matches_python_and_survives_formatting(text):
    expected, formula = approx(evaluate_in_python(text), rel=1e-6, abs=1e-9), parse(text)
    assert evaluate(formula, VALUES) == expected
    assert evaluate(parse(TEXT.format_expression(formula)), VALUES) == expected
    assert evaluate(parse(SCREEN.format_expression(formula).replace("₁₀", "10").replace("₂", "2")), VALUES) == expected
    assert eval(PYTHON.format_expression(formula), VALUES | {"math": math}) == expected
    assert re.sub(r"\\(left|right)", "", latex := LATEX.format_expression(formula)).count("{") == latex.count("}")


@settings(max_examples=300)
@given(formulas)
def test_derivatives_match_finite_differences(text):
    def compute_central_difference(step):
        return (evaluate_in_python(text, x=0.7 + step) - evaluate_in_python(text, x=0.7 - step)) / (2 * step)

    assume(compute_central_difference(1e-6) == approx(compute_central_difference(1e-5), rel=1e-5))
    derivative = differentiate(parse(text), VALUES, ["x"])[1].get("x", 0.0)
    assume(np.isfinite(derivative))  # as in sqrt(x - x)
    assert derivative == approx(compute_central_difference(1e-6), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_function_derivative_matches_finite_difference(function):
    x = 0.8 if function == "acosh" else 0.3
    expected = (PYTHON_NAMESPACE[function](2 * x + 1e-6) - PYTHON_NAMESPACE[function](2 * x - 1e-6)) / 1e-6
    assert differentiate(parse(f"{function}(2x)"), {"x": x}, ["x"])[1]["x"] == approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("text", "latex", "spreadsheet", "python"),
    [
        ("-x^2", "-x^{2}", "-(x^2)", "-x**2"),
        ("2^x^a", "2^{x^{a}}", "2^(x^a)", "2**(x**a)"),
        ("lambda e^(-x/τ)", r"\lambda{}\,e^{-x/\tau{}}", "lambda*EXP(-x/τ)", "lambda_*math.exp(-x/τ)"),
        ("pi/(1 + sqrt x)", r"\frac{\pi{}}{1 + \sqrt{x}}", "PI()/(1 + SQRT(x))", "math.pi/(1 + math.sqrt(x))"),
    ],
)
def test_latex_spreadsheet_and_python_output(text, latex, spreadsheet, python):
    assert [notation.format_expression(parse(text)) for notation in (LATEX, SPREADSHEET, PYTHON)] == [
        latex,
        spreadsheet,
        python,
    ]
    assert ziamath.Latex(latex).getsize()[0] > 0


def test_names_are_escaped_in_python_and_latex():
    formula = parse(r"[os.remove('x') \input{y}]")
    assert PYTHON.format_expression(formula).isidentifier()
    assert r"\input" not in LATEX.format_expression(formula)


@pytest.mark.parametrize(
    ("text", "position", "reason"),
    [
        ("1 + * 2", 4, "“*” is out of place"),
        ("（1 ＋ 2", 6, "“)” is missing"),
        ("x +", 3, "a part is missing"),
        ("os.system", 2, "“.” is out of place"),
        ("(" * 99 + "1", 40, "too long"),
        ("1+" * 3000, 4000, "too long"),
    ],
    ids=range(6),
)
def test_syntax_error_reports_position_and_reason(text, position, reason):
    with pytest.raises(ExpressionError) as exception_info:
        parse(text)
    assert exception_info.value.position == position
    assert reason in str(exception_info.value)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*"x2.e+-*/^()[]|=<²⁻√π,'（ ", "sin", "1e999", "\0"]), max_size=12).map("".join))
def test_arbitrary_text_parses_or_raises_with_a_valid_position(text):
    for parse_text in (parse, parse_definition, parse_relations):
        try:
            parse_text(text)
        except ExpressionError as error:
            assert 0 <= error.position <= len(text)
    with contextlib.suppress(ValueError):
        assert math.isfinite(parse_constant(text))
    with contextlib.suppress(ExpressionError):
        formula = parse(text)
        evaluate(formula, dict.fromkeys(list_names(formula), 1.5))
        assert all(notation.format_expression(formula) for notation in (TEXT, SCREEN, LATEX, SPREADSHEET, PYTHON))


def test_options_and_constraints_accept_constant_expressions(fit):
    line = fit([(1, 1), (2, 3), (4, 4)], "--constraint", "2a = sqrt(9)", "--offset-y", "1/4")["y_on_x"]
    assert [line["coefficients"][name]["value"] for name in "ab"] == approx([1.5, 8 / 3 + 0.25 - 3.5])
