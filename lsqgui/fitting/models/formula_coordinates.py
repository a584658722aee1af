"""The origin from which a formula counts x, and its parameters in the displayed unit of time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from lsqgui.data.coordinates import Scale
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.tree import Call, Name, Node, Power, Sum
from lsqgui.fitting.coordinates import get_coordinates, has_temporal_x
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.models.dimensional_analysis import infer_dimensions
from lsqgui.fitting.models.formula import (
    MAX_PARAMETERS,
    Formula,
    find_location_parameter,
    is_sinusoid,
    map_children,
    parse_formula,
)
from lsqgui.fitting.solvers.exact import constraints, rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint

MAX_ORIGIN_DISTANCE = 15
"""In spans of x. Beyond this distance from the origin, an exponential may overflow."""
_MAX_BASELINE_DISTANCE = 1e4
"""In spans of x. Beyond this distance from the origin, a polynomial baseline loses precision."""


def parse_model_formula(data: FitData) -> Formula:
    """Return the model's formula as typed; for a straight line, its equation. Raises UserError."""
    line = "a*x" if data.spec.is_through_origin else "a*x + b"
    text = data.spec.formula.text if data.spec.formula else line
    return parse_formula(text, data.predictor_count)


def _shift_origin(formula: Formula, origin: Node, everywhere: bool = True) -> Formula:
    """Return `formula` with x − `origin` for x in exponents and sinusoids, or `everywhere`. x − mu is unchanged."""
    x = formula.predictors[0]

    def shift(node: Node, is_shifted: bool) -> Node:
        if find_location_parameter(node, x):
            return node
        if node == Name(x):
            return tree.build_sum((1, node), (-1, origin)) if is_shifted else node
        if isinstance(node, Power):
            return Power(shift(node.base, is_shifted), shift(node.exponent, True))
        is_periodic_or_exponential = is_sinusoid(node) or (isinstance(node, Call) and node.function == "exp")
        return map_children(node, partial(shift, is_shifted=is_shifted or is_periodic_or_exponential))

    return Formula(shift(formula.node, everywhere), formula.predictors)


@lru_cache(maxsize=64)
def _has_explicit_origin(formula: Formula) -> bool:
    """Return whether x has an offset that is not a location parameter, as in x − 2460003 or x − t0 + |x − t0|."""
    x = formula.predictors[0]
    sums = (
        subexpression
        for subexpression in tree.walk(formula.node)
        if isinstance(subexpression, Sum) and len(subexpression.terms) > 1
    )
    return any(
        Name(x) in tree.get_children(subexpression) and not find_location_parameter(subexpression, x)
        for subexpression in sums
    )


def _generate_test_values(formula: Formula) -> dict[str, float | np.ndarray]:
    rng = np.random.default_rng(0)
    parameters = {name: rng.uniform(0.6, 1.4) for name in formula.parameters}
    return {**parameters, formula.predictors[0]: rng.uniform(0.1, 2, 4 * MAX_PARAMETERS)}


@lru_cache(maxsize=64)
def find_shifted_parameters(formula: Formula, everywhere: bool = True) -> frozenset[str]:
    """Return the parameters that compensate for a shift of the origin; empty if the shift changes the model."""
    origin = " origin"
    names = (*formula.parameters, origin)
    value, derivatives = differentiate(
        _shift_origin(formula, Name(origin), everywhere).node, _generate_test_values(formula) | {origin: 0.01}, names
    )
    if _has_explicit_origin(formula) or origin not in derivatives:
        return frozenset()
    jacobian = np.column_stack(np.broadcast_arrays(*(derivatives[name] for name in names), value)[:-1])
    if not np.isfinite(jacobian).all():
        return frozenset()
    design, target = jacobian[:, :-1], jacobian[:, -1]
    changes = np.linalg.lstsq(design, target)[0]
    if np.linalg.norm(target - design @ changes) > 1e-10 * np.linalg.norm(target):
        return frozenset()
    return frozenset(name for name, change in zip(formula.parameters, changes, strict=True) if abs(change) > 1e-7)


def _can_shift(formula: Formula, everywhere: bool) -> bool:
    return bool(find_shifted_parameters(formula, everywhere))


@lru_cache(maxsize=64)
def get_location_signs(formula: Formula) -> dict[str, int]:
    """Return +1 for the mu of x − mu, and −1 for the c of x + c."""
    sums = (subexpression for subexpression in tree.walk(formula.node) if isinstance(subexpression, Sum))
    signs = {
        find_location_parameter(subexpression, formula.predictors[0]): -math.prod(
            sign for sign, _term in subexpression.terms
        )
        for subexpression in sums
    }
    return {name: signs[name] for name in formula.location_parameters}


@lru_cache(maxsize=64)
def _is_translation_invariant(formula: Formula) -> bool:
    """Return whether moving x and the locations together leaves the curve unchanged."""
    values, signs = _generate_test_values(formula), get_location_signs(formula) | {formula.predictors[0]: 1}
    moved = {name: value + 0.3 * signs.get(name, 0) for name, value in values.items()}
    return bool(np.allclose(evaluate(formula.node, values), evaluate(formula.node, moved), 1e-9, 0, equal_nan=True))


def _round_down(low: float, span: float) -> float:
    decimals = 1 - math.floor(math.log10(span))
    return round(math.floor(low * 10.0**decimals) / 10.0**decimals, decimals)


class _Origin(NamedTuple):
    value: float = 0.0
    everywhere: bool = True
    """Whether every x is measured from it, and not only those in exponents and sinusoids."""
    is_per_series: bool = False


def _choose_origin(data: FitData, formula: Formula) -> _Origin:
    coordinates, is_dated = get_coordinates(data), has_temporal_x(data)
    if not data.spec.formula:
        return _Origin(coordinates.x.origin if is_dated else 0.0)
    if (
        len(formula.predictors) > 1
        or not coordinates.x_ranges
        or not (formula.nonlinear_parameters or data.has_sigma_x or is_dated)
    ):
        return _Origin()
    lows, highs = zip(*coordinates.x_ranges, strict=True)
    low, span = min(lows), max(highs) - min(lows)
    if is_dated:
        origin = _Origin(low if data.spec.x_origin is None else data.spec.x_origin)
    elif span and abs(low) > MAX_ORIGIN_DISTANCE * span:
        everywhere = abs(low) > _MAX_BASELINE_DISTANCE * span and _can_shift(formula, True)
        origin = _Origin(_round_down(low, span), everywhere)
    else:
        origin = _Origin()
    # Distant series, such as decays on different days, have no common origin at which their amplitudes are finite.
    distances = (abs(start - origin.value) / (end - start) for start, end in coordinates.x_ranges if end > start)
    are_distant = len(lows) > 1 and max(distances, default=0) > MAX_ORIGIN_DISTANCE
    if (
        are_distant
        and data.n
        and not formula.location_parameters
        and _can_shift(formula, False)
        and _can_shift(formula, True)
    ):
        start, end = data.x_range
        return _Origin(start if is_dated or start == end else _round_down(start, end - start), is_per_series=True)
    return origin


@dataclass(frozen=True)
class FormulaCoordinates:
    """How a typed formula is fitted to stored x, and how its parameters are displayed."""

    fitted_formula: Formula
    """The formula in stored x, with the origin substituted."""
    origin: float
    """The origin in `fitted_formula`; 0 if it has none."""
    has_per_series_origin: bool
    """Whether the series are so far apart that each has a separate origin."""
    x_scale: Scale
    parameter_scales: dict[str, Scale]

    def to_stored(self, displayed: Mapping[str, float]) -> dict[str, float]:
        """Convert the `displayed` parameter values to stored units, omitting unknown names."""
        scales = self.parameter_scales
        return {name: scales[name].to_stored(value) for name, value in displayed.items() if name in scales}

    def parse_constraints(self, texts: tuple[str, ...]) -> list[Constraint]:
        """Parse `texts` and convert the constraints from displayed to stored parameters. Raises UserError."""
        scales = [
            tuple(map(rationals.from_float, (scale.origin, scale.unit))) for scale in self.parameter_scales.values()
        ]
        converted = []
        for constraint in _parse_constraints(texts, self.fitted_formula.parameters):
            row = tuple(factor / unit for factor, (_origin, unit) in zip(constraint.row, scales, strict=True))
            bound = constraint.bound + rationals.dot(row, [origin for origin, _unit in scales])
            converted.append(replace(constraint, row=row, bound=bound))
        return converted


@lru_cache(maxsize=16)
def _parse_constraints(texts: tuple[str, ...], names: tuple[str, ...]) -> list[Constraint]:
    return constraints.parse_linear_constraints(texts, {name: index for index, name in enumerate(names)}, names)


def get_formula_coordinates(data: FitData, origin: float | None = None) -> FormulaCoordinates:
    """Return the coordinates of the model's formula. `origin` is that of an earlier fit to keep. Raises UserError.

    A date or time x is fitted in days, and the parameters are converted to the displayed unit. Where the formula has
    constants that make this impossible, x is in days unless the model names a unit.
    """
    formula = parse_model_formula(data)
    start, everywhere, is_per_series = _choose_origin(data, formula)
    start = origin or start
    origin = start if start and _can_shift(formula, everywhere) else 0.0
    fitted_formula = _shift_origin(formula, tree.build_literal(origin), everywhere) if origin else formula
    scales = dict.fromkeys(formula.parameters, Scale())
    if not has_temporal_x(data):
        return FormulaCoordinates(fitted_formula, origin, is_per_series, Scale(), scales)
    displayed_origin, unit = (
        start if origin or _is_translation_invariant(formula) else 0.0,
        get_coordinates(data).x.unit,
    )
    powers, signs = infer_dimensions(formula), get_location_signs(formula)
    is_convertible = len(powers) == len(formula.parameters) and (displayed_origin or not _has_explicit_origin(formula))
    if not data.spec.time_unit and not (is_convertible and (displayed_origin or data.predictors[0].kind == "time")):
        unit = 1.0
    if is_convertible or unit == 1:
        scales = {
            name: Scale(
                signs.get(name, 0) * displayed_origin, unit ** float(powers[name][0]) if name in powers else 1.0
            )
            for name in formula.parameters
        }
        return FormulaCoordinates(fitted_formula, origin, is_per_series, Scale(displayed_origin, unit), scales)
    x = Name(formula.predictors[0])
    elapsed = tree.build_sum((1, x), (-1, tree.build_literal(displayed_origin))) if displayed_origin else x
    displayed_x = (
        tree.build_product(elapsed, tree.build_literal(round(1 / unit)))
        if unit < 1
        else tree.build_quotient(elapsed, tree.build_literal(unit))
    )
    fitted_formula = Formula(tree.substitute_names(formula.node, {x.text: displayed_x}), formula.predictors)
    return FormulaCoordinates(fitted_formula, displayed_origin, is_per_series, Scale(displayed_origin, unit), scales)
