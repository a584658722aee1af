"""Back-transforms a straight line in transformed coordinates to a nonlinear model of the raw data."""

from lsqgui.data.coordinates import Scale
from lsqgui.expressions import parsing, tree
from lsqgui.expressions.printing import TEXT
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.fit import fit
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.inference import derived
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import FitResult
from lsqgui.fitting.spec import FitSpec, FormulaModel

_MAX_POINT_COUNT = 1000
_DISAGREEMENT_THRESHOLD = 1.5
"""In summed standard errors. For fits of ln y, the false-positive rate is 10% at 1, and 1% at this value."""
_STANDARD_FORMS = {
    ("none", "ln"): ("A*exp(k*x)", "k", "ln(A)"),
    ("none", "log10"): ("A*exp(k*x)", "k/ln(10)", "log10(A)"),
    ("ln", "ln"): ("A*x^k", "k", "ln(A)"),
    ("log10", "log10"): ("A*x^k", "k", "log10(A)"),
    ("inverse", "inverse"): ("V*x/(K + x)", "K/V", "1/V"),
    ("inverse", "ln"): ("A*exp(k/x)", "k", "ln(A)"),
}
"""By the transforms of x and y: the model's usual formula, and the line's a and b in its parameters."""


def can_back_transform(data: FitData) -> bool:
    """Return whether the model is an unconstrained straight line in a nonlinear transform of y."""
    return data.is_line and data.spec.transform_y.function != "none" and not data.spec.constraints


def _back_transform(data: FitData) -> tuple[Node, list[Node]]:
    """Return the expression for raw y, and the line's coefficients as expressions in its parameters."""
    spec = data.spec
    x, y = spec.transform_x, spec.transform_y
    if (
        not spec.is_through_origin
        and not y.has_affine_part
        and (standard_form := _STANDARD_FORMS.get((x.function, y.function)))
    ):
        formula, *coefficients = map(parsing.parse, standard_form)
        return tree.substitute_names(formula, {"x": x.build_affine_expression(Name("x"))}), coefficients
    parameters: list[Node] = [Name("a"), Name("b")] if not spec.is_through_origin else [Name("a")]
    line_expression = tree.build_sum(
        (1, tree.build_product(parameters[0], x.build_expression(Name("x")))), *((1, b) for b in parameters[1:])
    )
    is_negative = y.function == "square" and y.apply_affine(data.typical_y)[0] < 0
    return y.build_inverse_expression(line_expression, bool(is_negative)), parameters


def build_back_transformed_spec(data: FitData) -> FitSpec:
    """Return the spec that fits the back-transformed model to the raw data."""
    return FitSpec(FormulaModel(TEXT.format_expression(_back_transform(data)[0])), time_unit=data.spec.time_unit)


def differs_from_direct_fit(data: FitData, line_result: FitResult) -> bool:
    """Return whether `line_result` differs significantly from a nonlinear fit of the back-transformed model."""
    direct_result = fit(data.subsample_dataset(_MAX_POINT_COUNT), build_back_transformed_spec(data))
    if not isinstance(direct_result, FitResult) or line_result.is_exact:
        return False
    assert isinstance(direct_result.curve, FormulaCurve) and line_result.expansion
    if direct_result.curve.origin and not data.spec.transform_x.is_identity:
        return False
    values, uncertainty = line_result.expansion.compute_coefficients(
        [direct_result.curve.origin], Scale(), Scale()
    )  # the amplitude refers to this x
    errors = uncertainty.compute_standard_errors() or [None] * len(line_result.names)
    for node, value, error in zip(_back_transform(data)[1], values[::-1], errors, strict=False):
        estimate = derived.estimate_quantity(direct_result, node)
        if (
            error
            and estimate.standard_error
            and abs(estimate.value - value) > _DISAGREEMENT_THRESHOLD * (error + estimate.standard_error)
        ):
            return True
    return False
