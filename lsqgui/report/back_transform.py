"""Back-transformation of a fit to transformed y into a model in the original variables."""

import math
from dataclasses import dataclass, field

from lsqgui.expressions import tree
from lsqgui.expressions.printing import SCREEN
from lsqgui.expressions.tree import Call, Name, Node, Power, Product, build_literal
from lsqgui.report.equations import Equation, PolynomialEquation, compute_required_digits

_LN_OF_BASE = {"ln": 1.0, "log10": math.log(10)}
_MAX_EXPONENT = 600


@dataclass(frozen=True)
class BackTransformedModel:
    """A model in the original variables: `equation_text` has the fitted values, and `symbolic_form` has A and k."""

    equation_text: str
    symbolic_form: str = ""
    parameters: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    """The value and first-order (delta method) standard error of each parameter of `symbolic_form`, by name."""


def back_transform_equation(equation: Equation) -> BackTransformedModel | None:
    """Return `equation` in the original variables, or None if y has no transform function.

    A straight line in log y gives y = A·e^(kx), or y = A·x^k if x is also logarithmic. Any other equation is solved for
    y and has no `parameters`.
    """
    x_transform, y_transform = equation.predictor.transform, equation.response.transform
    predictor, response = Name(equation.predictor.symbol), Name(equation.response.symbol)
    if y_transform.function == "none":
        return None
    solved_rhs = equation.build_untransformed_response(equation.predictor_nodes, full_precision=False)
    solved_model = BackTransformedModel(
        f"{SCREEN.format_expression(response)} = {SCREEN.format_expression(solved_rhs)}"
    )
    if y_transform.function not in _LN_OF_BASE or not (
        isinstance(equation, PolynomialEquation) and equation.expansion.basis.is_line
    ):
        return solved_model
    ln_of_base, (intercept, slope), centre = _LN_OF_BASE[y_transform.function], equation.coefficients, 0.0
    if abs(intercept * ln_of_base) > _MAX_EXPONENT and x_transform.function == "none":
        # A at x = 0 would overflow or underflow (for example, with x in years), so evaluate it at the data's centre.
        scale = equation.predictor.display.scale
        centre = (equation.expansion.centres[0] - scale.origin) / scale.unit
        intercept = equation.expand_about(centre)[0][0]
    if abs(intercept * ln_of_base) > _MAX_EXPONENT:
        return solved_model
    slope_error, intercept_error = [*equation.expand_about(centre)[1], None][:2]
    amplitude = math.exp(intercept * ln_of_base)
    rate_per_slope = ln_of_base / _LN_OF_BASE.get(x_transform.function, 1.0)
    rate = slope * rate_per_slope
    digits = max(6, compute_required_digits(rate, equation.expansion.predictors[0].rms * 3, equation.tolerance))

    def format_model(amplitude_node: Node, rate_node: Node) -> str:
        if x_transform.function in _LN_OF_BASE:
            growth: Node = Power(x_transform.build_affine_expression(predictor), rate_node)
        else:
            transformed_x = x_transform.build_expression(predictor)
            shifted = tree.build_sum((1, transformed_x), (-1, build_literal(centre))) if centre else transformed_x
            growth = Call("exp", tree.build_sum((1, tree.build_product(rate_node, shifted))))
        lhs, rhs = y_transform.build_affine_expression(response), Product(((1, amplitude_node), (1, growth)))
        return f"{SCREEN.format_expression(lhs)} = {SCREEN.format_expression(rhs)}"

    parameters = {
        "A": (amplitude, None if intercept_error is None else amplitude * ln_of_base * intercept_error),
        "k": (rate, None if slope_error is None else rate_per_slope * slope_error),
    }
    return BackTransformedModel(
        format_model(build_literal(amplitude, digits), build_literal(rate, digits)),
        format_model(Name("A"), Name("k")),
        parameters,
    )
