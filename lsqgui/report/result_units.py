"""Units of a fit's response, coefficients and derived quantities. An unknown unit is an empty string."""

import math
from collections import Counter

import numpy as np

from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Floats
from lsqgui.data.coordinates import TIME_FACTORS
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.data.transforms import Transform
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.tree import Node
from lsqgui.fitting.models.dimensional_analysis import infer_dimensions
from lsqgui.fitting.models.formula import find_model_key
from lsqgui.fitting.models.named import FIXED_UNITS
from lsqgui.report.dates import get_time_unit_label
from lsqgui.report.equations import Equation, PolynomialEquation, Variable
from lsqgui.report.formula_equation import FormulaEquation
from lsqgui.report.labels import format_transformed_unit, format_unit_power, format_unit_ratio


def _get_variable_unit(column: Column, variable: Variable) -> str | None:
    """Return the displayed unit of `variable`: empty if dimensionless, None if unknown."""
    if column.kind not in TEMPORAL_TYPES:
        return format_transformed_unit(column, variable.transform)
    if not variable.transform.is_identity:
        return None
    return get_time_unit_label(variable.display.scale)


def _get_equation_columns(data: SeriesData, equation: Equation) -> tuple[list[Column], Column]:
    """Return the predictor columns and the response column of `equation`. An x~y fit swaps them."""
    x_columns, y_column = [data.table.columns[index] for index in data.series.x], data.y_column
    return ([y_column], x_columns[0]) if equation.result.direction == "horizontal" else (x_columns, y_column)


def get_response_unit(data: SeriesData, equation: Equation) -> str:
    """Return the unit of the transformed response of `equation`."""
    return _get_variable_unit(_get_equation_columns(data, equation)[1], equation.response) or ""


def infer_coefficient_units(data: SeriesData, equation: Equation) -> list[str]:
    """Return the unit of each parameter of `equation`, by dimensional analysis from the column units of `data`."""
    predictors, response = _get_equation_columns(data, equation)
    numerator = _get_variable_unit(response, equation.response)
    if isinstance(equation, FormulaEquation):
        model_key = find_model_key(data.spec.formula_text) or ""
        named_exponents = zip(equation.result.names, _compute_unit_exponents(equation), strict=True)
        return [
            FIXED_UNITS.get((model_key, name)) or _compose_unit(data, equation, exponents)
            for name, exponents in named_exponents
        ]
    if numerator is None or not isinstance(equation, PolynomialEquation):
        return [""] * len(equation.values)
    basis = equation.expansion.basis

    def infer_term_unit(term: int) -> str:
        if not term:
            return numerator
        predictor_index, power = divmod(term - 1, basis.degree)
        denominator = _get_variable_unit(predictors[predictor_index], equation.predictor)
        return "" if denominator is None else format_unit_ratio(numerator, format_unit_power(denominator, power + 1))

    return [infer_term_unit(term) for term in basis.term_by_name.values()]


def _compute_unit_exponents(equation: Equation) -> list[Floats | None]:
    """Return, for each parameter, the exponents of the predictors' units and of the response's; None if unknown."""
    if isinstance(equation, FormulaEquation):
        return [infer_dimensions(equation.displayed_formula).get(name) for name in equation.result.names]
    assert isinstance(equation, PolynomialEquation)
    basis = equation.expansion.basis
    exponents = np.zeros((basis.size, basis.predictor_count + 1))
    exponents[:, -1] = 1
    for term in range(1, basis.size):
        predictor_index, power = divmod(term - 1, basis.degree)
        exponents[term, predictor_index] = -power - 1
    return [exponents[term] for term in basis.term_by_name.values()]


def _compose_unit(data: SeriesData, equation: Equation, exponents: Floats | None) -> str:
    """Return the product of the column units raised to `exponents`; empty if one is fractional or unknown."""
    if exponents is None or (exponents % 1).any():
        return ""
    predictors, response = _get_equation_columns(data, equation)
    units = [
        *(_get_variable_unit(column, equation.predictor) for column in predictors),
        _get_variable_unit(response, equation.response),
    ]
    exponents_by_unit: Counter[str] = Counter()
    for unit, exponent in zip(units, exponents.tolist(), strict=True):
        if unit is None and exponent:
            return ""
        exponents_by_unit[unit or ""] += int(exponent)
    numerator, denominator = (
        "·".join(
            format_unit_power(unit, sign * exponent)
            for unit, exponent in exponents_by_unit.items()
            if unit and sign * exponent > 0
        )
        for sign in (1, -1)
    )
    return format_unit_ratio(numerator, denominator)


def _has_conversion_factor(node: Node) -> bool:
    """Return whether `node` has a power of ten or a time factor, which probably converts to another unit."""
    constants = (abs(float(child.text)) for child in tree.walk(node) if isinstance(child, tree.Number))
    return any(
        constant in TIME_FACTORS or (constant not in (0, 1) and not math.log10(constant) % 1) for constant in constants
    )


@np.errstate(all="ignore")
def infer_derived_unit(data: SeriesData, equation: Equation, node: Node) -> str:
    """Return the unit of the expression `node` in the parameters of `equation`.

    Each column is scaled by 2 and by 4. If `node` is homogeneous, log₂ of its change gives the unit's exponent.
    """
    exponents = dict(zip(equation.result.names, _compute_unit_exponents(equation), strict=True))
    used_names = tree.list_names(node)
    if not used_names or any(exponents[name] is None for name in used_names) or _has_conversion_factor(node):
        return ""
    values = dict(zip(equation.result.names, equation.values, strict=True))
    scaled_values = [
        evaluate(node, {name: values[name] * base ** exponents[name] for name in used_names})  # type: ignore[operator]
        for base in (2.0, 4.0)
    ]
    unit_exponents, doubled_exponents = np.log2(np.array(scaled_values) / evaluate(node, values)).round(6)
    if not np.array_equal(2 * unit_exponents, doubled_exponents):
        return ""
    return _compose_unit(data, equation, unit_exponents)


def infer_back_transformed_units(data: SeriesData, equation: Equation) -> dict[str, str]:
    """Return the units of A and k in y = A·e^(kx).

    For y = A·x^k, return no units: k is dimensionless, and the unit of A depends on k.
    """
    if equation.predictor.transform.function in ("ln", "log10"):
        return {}
    (x_column, *_others), y_column = _get_equation_columns(data, equation)
    has_amplitude_unit = y_column.kind not in TEMPORAL_TYPES and not equation.response.transform.has_affine_part
    return {
        "A": (format_transformed_unit(y_column, Transform()) or "") if has_amplitude_unit else "",
        "k": format_unit_ratio("", _get_variable_unit(x_column, equation.predictor) or ""),
    }
