"""Dimensional analysis: the scales and units that a formula implies for its parameters.

The terms of a sum have the same scale, a function's argument is of order 1, and the formula has the scale of y. In
logarithms each condition is a linear equation, and the same equations hold for the exponents of units.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.tree import Call, Name, Node, Power, Product, Sum
from lsqgui.fitting.models.formula import Formula


@dataclass(frozen=True)
class ScaleEquations:
    """The system `parameter_matrix` @ log|parameters| = `data_matrix` @ (log|predictors|, log|y|, 1)."""

    parameter_matrix: Floats
    data_matrix: Floats


class _EquationBuilder:
    """Collects the equations `row` @ (log|parameters|, log|predictors|, log|y|, 1) = 0 in `rows`."""

    def __init__(self, formula: Formula, for_units: bool) -> None:
        self._names, self._parameters = [*formula.parameters, *formula.predictors], set(formula.parameters)
        self._for_units = for_units
        self.rows: list[Floats] = []

    def build_unit_vector(self, index: int, length: float = 1.0) -> Floats:
        return np.asarray(length * np.eye(len(self._names) + 2)[index])

    def _require_order_one(self, node: Node) -> None:
        log_scale = self.compute_log_scale(node)
        if self._parameters & set(tree.list_names(node)):
            self.rows.append(log_scale)

    def compute_log_scale(self, node: Node) -> Floats:
        """Return log|`node`| as a row of coefficients, and append the equations that `node` implies.

        For units, the row is NaN where an exponent depends on a parameter.
        """
        if not tree.list_names(node):
            value = abs(float(evaluate(node, {})))
            return self.build_unit_vector(-1, math.log(value) if 0 < value < math.inf else 0.0)
        match node:
            case Name(text):
                return self.build_unit_vector(self._names.index(text))
            case Sum(terms) if self._for_units and (predictor_term := self._find_shifted_predictor(terms)):
                return self.compute_log_scale(predictor_term)
            case Sum(terms):
                first, *others = sorted(
                    (self.compute_log_scale(term) for _sign, term in terms),
                    key=lambda log_scale: np.isnan(log_scale[0]),
                )
                self.rows += [other - first for other in others]
                return first
            case Product(factors):
                return np.asarray(sum(sign * self.compute_log_scale(factor) for sign, factor in factors))
            case Power(base, exponent) if not tree.list_names(exponent):
                return self.compute_log_scale(base) * np.nan_to_num(evaluate(exponent, {}), posinf=0, neginf=0)
            case Power(base, exponent):
                self._require_order_one(exponent)
                # K in Kⁿ + xⁿ has the scale of x, whereas b in bˣ is of order 1.
                has_scale_of_x = isinstance(base, Name) and set(tree.list_names(exponent)) <= self._parameters
                if has_scale_of_x or (set(tree.list_names(base)) - self._parameters and not self._is_ratio(base)):
                    return self.compute_log_scale(base) * (np.nan if self._for_units else 1.0)
                self._require_order_one(base)
            case Call("sqrt" | "abs" as function, argument):
                return self.compute_log_scale(argument) * (0.5 if function == "sqrt" else 1.0)
            case Call(_function, argument):
                self._require_order_one(argument)
        return self.build_unit_vector(-1, 0.0)

    def _find_shifted_predictor(self, terms: tuple[tuple[int, Node], ...]) -> Node | None:
        """Return the predictor's term in a sum such as x + 273.15 or 1/x − 1/298.15, whose constant has its unit."""
        first, *others = (term for _sign, term in terms if tree.list_names(term))
        return first if not others and not self._parameters & set(tree.list_names(first)) else None

    def _is_ratio(self, node: Node) -> bool:
        """Whether `node` can be dimensionless, as x/K and 1 + k·x can, and x and x + c cannot."""
        if isinstance(node, Sum):
            return any(not tree.list_names(term) or self._is_ratio(term) for _sign, term in node.terms)
        return bool(self._parameters & set(tree.list_names(node))) and not isinstance(node, Name)


@lru_cache(maxsize=64)
def build_scale_equations(formula: Formula, for_units: bool = False) -> ScaleEquations:
    """Return the equations for the magnitudes of the parameters of `formula`, or with `for_units` for their units."""
    builder, parameter_count = _EquationBuilder(formula, for_units), len(formula.parameters)
    response_row = builder.compute_log_scale(formula.node) - builder.build_unit_vector(-2)
    rows = np.array([*builder.rows, response_row])
    rows = rows[np.isfinite(rows).all(1)]
    return ScaleEquations(rows[:, :parameter_count], -rows[:, parameter_count:])


@lru_cache(maxsize=64)
def infer_dimensions(formula: Formula) -> dict[str, Floats]:
    """Return the exponents of the units of the predictors and of y, for each parameter whose unit `formula` determines.

    The result is empty if `formula` is dimensionally inconsistent.
    """
    equations = build_scale_equations(formula, for_units=True)
    pseudoinverse, data_matrix = np.linalg.pinv(equations.parameter_matrix), equations.data_matrix[:, :-1]
    exponents = pseudoinverse @ data_matrix
    if not np.allclose(equations.parameter_matrix @ exponents, data_matrix):
        return {}
    is_determined = np.isclose(np.diag(pseudoinverse @ equations.parameter_matrix), 1)
    return {name: exponents[k].round(9) for k, name in enumerate(formula.parameters) if is_determined[k]}
