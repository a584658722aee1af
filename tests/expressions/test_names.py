"""Whether a name is a variable, a constant or a function, and how each is printed."""

import math
import re

import numpy as np
import pytest
import ziamath
from pytest import approx

import lsqgui
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.parsing import insert_product_signs, parse, parse_definition, parse_relations
from lsqgui.expressions.printing import LATEX, PYTHON, SCREEN, SPREADSHEET, TEXT
from lsqgui.expressions.tree import ExpressionError, build_literal, list_names, substitute_names
from tests.helpers import SIMPLE_POINTS, get_coefficient_values

VARIABLES = {"e": 3.0, "pi": 5.0, "Abs": 0.5, "sec": 120.0, "V": 2.0}
X = np.linspace(0.5, 4, 12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("V*e^2", 18),
        ("1/e² + e^V", 1 / 9 + 9),
        ("exp(1)*e", 3 * math.e),
        ("2pi + π", 10 + math.pi),
        ("Abs^2 + abs(-Abs)", 0.75),
        ("sec/60 + sec(0)", 3),
        ("V(1 + e)", 8),
    ],
)
def test_variable_shadows_constant_and_round_trips(text, expected):
    variables = frozenset(VARIABLES)
    node = parse_definition(f"U (J) = {text}", variables)[1]
    assert evaluate(node, VARIABLES) == approx(expected)
    assert parse(TEXT.format_expression(node), variables) == node


def test_printed_constant_avoids_new_variable_names():
    variables = frozenset(VARIABLES)
    text = TEXT.format_expression(parse("pi*e^2"), variables)
    assert evaluate(parse(text, variables), VARIABLES) == approx(math.pi * math.e**2)


def test_relation_uses_variable_named_e():
    (relation,) = parse_relations("a = e^2", frozenset("ae"))
    assert list_names(relation.right) == ["e"]


def test_parameter_named_e_is_not_eulers_number(fit):
    rows = np.column_stack([X, 2 * X**2 + 3 * X]).tolist()
    output = fit(rows, "--model", "a*x^2 + e*x", "--derive", "q = e^2")
    assert output["derived"]["q"]["value"] == approx(9)
    assert fit(rows, "--model", "a*x^2 + b*x", "--derive", "q = e^2")["derived"]["q"]["value"] == approx(math.e**2)
    orbit = np.column_stack([X, 7 * (1 - 0.3**2) / (1 + 0.3 * np.cos(X))]).tolist()
    assert get_coefficient_values(fit(orbit, "--model", "a*(1 - e^2)/(1 + e*cos(x))")["y_on_x"]) == approx([7, 0.3])


def test_ambiguous_e_is_refused(refusal):
    assert "Euler's number" in refusal(SIMPLE_POINTS, "--model", "a*e^(-x/tau) + e")


@pytest.mark.parametrize("name", ["e", "pi", "Abs", "y"])
def test_predictor_column_name_is_the_predictor(fit, name):
    text = f"{name} (mm),U\n" + "".join(f"{x},{4 * x**2 + 1}\n" for x in X)
    output = fit(text, "--x", "@1", "--y", "@2", "--model", f"k*{name}^2 + c")
    assert get_coefficient_values(output["y_on_x"]) == approx([4, 1])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("gamma(k)*x", "gamma"),
        ("a*sinc(x)", "sinc"),
        ("a*sinc^2(k*x)", "sinc"),
        ("a*J0 (k*x)", "J0"),
        ("a(1)*x", "a"),
        ("a[1]*x", "a"),
        ("a*x(1)", "x"),
        ("A(1 - exp(-k*x))", "A"),
    ],
)
def test_unknown_function_is_named(refusal, model, name):
    message = refusal(SIMPLE_POINTS, "--model", model)
    assert f"“{name}” is not a known function" in message
    assert "write *" in message


def test_misspelt_function_gets_a_suggestion(refusal):
    assert "the closest is exp" in refusal(SIMPLE_POINTS, "--model", "A*epx(-x/tau)")


def test_special_function_is_refused_though_a_parameter_has_its_name(refusal):
    assert "“gamma” is not a known function" in refusal(
        SIMPLE_POINTS, "--model", "lorentzian", "--derive", "gamma(1 + A)"
    )


def test_response_on_the_right_is_refused(refusal):
    assert "“y” is the response" in refusal(SIMPLE_POINTS, "--model", "y = a*x + b*y")


def test_unambiguous_implicit_products():
    output = lsqgui.fit(X, 3 * X * (1 - X) + 4 * math.pi * (X + 1), "a*x(1 - x) + b*2pi(x + 1)").to_dict()
    assert get_coefficient_values(output["y_on_x"]) == approx([3, 2])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("radians(x)", math.radians(0.7)),
        ("1/Degrees(x)^2", math.degrees(0.7) ** -2),
        ("sech²(x) + csch(x)", math.cosh(0.7) ** -2 + 1 / math.sinh(0.7)),
        ("coth(x) - cot(x)", 1 / math.tanh(0.7) - 1 / math.tan(0.7)),
        ("sec(x)/csc(x)", math.tan(0.7)),
        ("arcsinh(x) + artanh(x)", math.asinh(0.7) + math.atanh(0.7)),
    ],
)
def test_function_value(text, expected):
    node = parse(text)
    assert evaluate(node, {"x": 0.7}) == approx(expected)
    assert eval(PYTHON.format_expression(node), {"x": 0.7, "math": math}) == approx(expected)
    assert ziamath.Latex(LATEX.format_expression(node)).getsize()[0] > 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(x) = A(1 - exp(-x))", "f(x) = A*(1 - exp(-x))"),
        ("r^2 (1 + k²(x)) + sin^2(x) + 2(x)", "r^2*(1 + k²*(x)) + sin^2(x) + 2(x)"),
    ],
)
def test_insert_product_signs(text, expected):
    assert insert_product_signs(text) == expected


@pytest.mark.parametrize("sign", ["<", ">", "≥", "==", "**", "}"])
def test_error_quotes_the_typed_token(sign):
    with pytest.raises(ExpressionError, match=re.escape(f"“{sign}” is out of place")):
        parse(f"a + {sign} 2")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("exp(-k*2^x)", r"e^{-0.05 \cdot 2^{x}}"),
        ("k*(2*x)", r"0.05 \cdot 2x"),
        ("k*(1/x)", r"0.05 \cdot \frac{1}{x}"),
        ("10^(x/k*x)", r"10^{x/0.05 \cdot x}"),
        ("1e-5*k", r"1 \times 10^{-5} \cdot 0.05"),
        ("e*exp(x)", r"e\,\exp(x)"),
    ],
)
def test_adjacent_factors_stay_distinct(text, latex):
    node = substitute_names(parse(text), {"k": build_literal(0.05)})
    inputs = {"x": 0.7, "e": 3.0}
    assert LATEX.format_expression(node) == latex
    for notation in (TEXT, SCREEN, SPREADSHEET):
        assert evaluate(parse(notation.format_expression(node)), inputs) == approx(evaluate(node, inputs))
    assert eval(PYTHON.format_expression(node), inputs | {"math": math}) == approx(evaluate(node, inputs))
