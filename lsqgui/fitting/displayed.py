"""Converts a result's parameters from stored to displayed coordinates, for derived quantities and comparisons."""

from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.coordinates import Scale
from lsqgui.expressions import tree
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.coordinates import get_scales, has_temporal_x
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.inference import derived
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitResult


def get_parameter_scales(data: FitData, result: FitResult) -> list[Scale]:
    """Return each parameter's scale. A polynomial's change of origin mixes its coefficients, and is not included."""
    if isinstance(result.curve, FormulaCurve):
        if not has_temporal_x(data):
            return [Scale()] * len(result.names)
        return list(get_formula_coordinates(data, result.curve.origin).parameter_scales.values())
    return [Scale(unit=unit) for unit in compute_parameter_units(data).values()]


def compute_parameter_units(data: FitData) -> dict[str, float]:
    """Return the stored value that is displayed as 1, for each parameter. Raises UserError for a bad formula."""
    if data.spec.formula:
        return {name: scale.unit for name, scale in get_formula_coordinates(data).parameter_scales.items()}
    (x, y), basis = get_scales(data), Basis.from_data(data)
    return {
        name: y.unit / x.unit ** (term if basis.predictor_count == 1 else 0)
        for name, term in basis.term_by_name.items()
    }


def _rebase_polynomial(data: FitData, result: FitResult) -> FitResult:
    """Return `result` with the values and the uncertainty of its displayed coefficients."""
    if not result.expansion or (scales := get_scales(data)) == (Scale(), Scale()):
        return result
    basis = result.expansion.basis
    values, uncertainty = result.expansion.compute_coefficients([0.0] * basis.predictor_count, *scales)
    return replace(result, values=tuple(values[term] for term in basis.term_by_name.values()), uncertainty=uncertainty)


def compute_displayed_parameters(data: FitData, result: FitResult) -> tuple[Floats, Floats]:
    """Return the displayed parameter values, and their standard errors for `scale` = 1 (0 where there is none)."""
    result = _rebase_polynomial(data, result)
    values, errors = (
        np.array(result.values),
        np.array(result.uncertainty.compute_unscaled_errors() or [0.0] * len(result.names)),
    )
    if not isinstance(result.curve, FormulaCurve):
        return values, errors
    origins, units = np.array([(scale.origin, scale.unit) for scale in get_parameter_scales(data, result)]).T
    return (values - origins) / units, errors / units


def estimate_displayed(data: FitData, result: FitResult, node: Node) -> derived.DerivedEstimate:
    """Estimate the expression `node`, whose names are the displayed parameters."""
    if not isinstance(result.curve, FormulaCurve):
        return derived.estimate_quantity(_rebase_polynomial(data, result), node)

    def convert(name: str, scale: Scale) -> Node:
        shifted = (
            tree.build_sum((1, Name(name)), (-1, tree.build_literal(scale.origin))) if scale.origin else Name(name)
        )
        return shifted if scale.unit == 1 else tree.build_quotient(shifted, tree.build_literal(scale.unit))

    replacements = dict(
        zip(result.names, map(convert, result.names, get_parameter_scales(data, result), strict=True), strict=True)
    )
    return derived.estimate_quantity(result, tree.substitute_names(node, replacements))
