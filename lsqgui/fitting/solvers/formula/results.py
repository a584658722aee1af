"""Builds the result of a formula fit, or diagnoses its failure."""

import math

import numpy as np

from lsqgui.arrays import Mask
from lsqgui.data.points import PointStatus
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.inference.profile_source import ProfileSource
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.models.formula_curve import CurveStatistics, CurveUncertainty, FormulaCurve
from lsqgui.fitting.result import ConstraintStatus, FitFailure, FitResult
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.fitting.solvers.formula.problems import build_problem, estimate_y_magnitude
from lsqgui.fitting.solvers.nonlinear.constrained import ConstrainedSolution
from lsqgui.fitting.solvers.nonlinear.multistart import LARGE_SUBSAMPLE_SIZE
from lsqgui.i18n import N_, Message

_ACTIVE_INEQUALITY_WARNING = Message(N_("Standard errors are not valid while an inequality is active."))


def diagnose_failure(data: FitData, formula: Formula, constraints: list[Constraint]) -> FitFailure:
    """Return why the search has no solution, by evaluating `formula` at random parameters."""
    points, rng = data.points, np.random.default_rng(0)
    is_defined, is_ever_defined_everywhere = points.status != PointStatus.USED, False
    for log_sd in (0, 0, 1, 1, 3, 3, 10, 10):
        values = np.exp(log_sd * rng.standard_normal(len(formula.parameters))) * rng.choice([1, 1, -1])
        is_finite = np.isfinite(FormulaCurve(formula, values)(*points.xs)) | (points.status != PointStatus.USED)
        is_defined, is_ever_defined_everywhere = (
            is_defined | is_finite,
            is_ever_defined_everywhere or bool(is_finite.all()),
        )
    if not is_defined.all():
        text = N_("The formula has no value at row {row} (rows like it: {count}). Leave them out, or change it.")
        return FitFailure(text, {"row": data.format_row(int(np.argmin(is_defined))), "count": int((~is_defined).sum())})
    if constraints and is_ever_defined_everywhere:
        return FitFailure(N_("The constraints contradict each other, or leave the formula without a value."))
    return FitFailure(N_("No parameters were found that give the formula a value at every point."))


def format_parameter_names(formula: Formula, mask: Mask) -> str:
    """Return the comma-separated names of the parameters that `mask` selects."""
    return ", ".join(name for name, is_selected in zip(formula.parameters, mask, strict=True) if is_selected)


def _compute_response_sums(data: FitData) -> tuple[float, float]:
    moments = sufficient_statistics.get_moments(data, sufficient_statistics.choose_weighting(data, "sigma_y"))
    return rationals.to_float(moments.compute_cross_product(moments.y_index, moments.y_index)), rationals.to_float(
        moments.log_weight_sum
    )


def build_formula_result(
    data: FitData,
    curve: FormulaCurve,
    constraints: list[Constraint],
    solution: ConstrainedSolution | ExactSolution,
    warnings: list[Message],
) -> FitResult:
    """Return the result for `curve`, with the covariance from `solution`. Warnings are appended to `warnings`."""
    n, formula, has_sigma_x = data.n, curve.formula, data.has_sigma_x and data.predictor_count == 1
    if isinstance(solution, ExactSolution):
        sse, dof, active_set, condition_number = solution.sse, solution.dof, solution.active_set, None
        terms = solution.basis.terms
        covariance_factor = rationals.compute_cholesky_factor(
            rationals.extract_submatrix(solution.unscaled_covariance, terms, terms)
        )
        unidentifiable_mask = np.zeros(len(formula.parameters), bool)
    else:
        linearization, reduced_model = solution.optimize_result.linearization, solution.reduced_model
        sse, dof, active_set, condition_number = (
            linearization.sse,
            n - linearization.rank,
            reduced_model.active_set,
            linearization.condition_number,
        )
        covariance_factor, unidentifiable_mask = (
            reduced_model.null_space_basis @ linearization.covariance_factor,
            np.abs(reduced_model.null_space_basis) @ linearization.unidentifiable_mask > 0,
        )
    absolute_sigma, residual_sd = data.has_sigma_y or has_sigma_x, math.sqrt(sse / dof) if dof > 0 else None
    scale = 1.0 if absolute_sigma else residual_sd
    if unidentifiable_mask.any():
        text = N_(
            "The data cannot tell these apart, so they have no errors: {names}. Fix one, or simplify the formula."
        )
        warnings.append(Message(text, {"names": format_parameter_names(formula, unidentifiable_mask)}))
    if any(not constraint.is_equality for constraint in active_set):
        scale = None
        warnings.append(_ACTIVE_INEQUALITY_WARNING)
    elif scale is None:
        warnings.append(Message(N_("Standard errors cannot be estimated without one more point.")))

    y_magnitude = estimate_y_magnitude(data, formula)
    is_exact = solution.is_exact if isinstance(solution, ExactSolution) else math.sqrt(sse / n) <= 4e-15 * y_magnitude
    profile, can_profile = None, n <= LARGE_SUBSAMPLE_SIZE and not data.is_provisional
    if (
        isinstance(solution, ConstrainedSolution)
        and scale
        and can_profile
        and reduced_model.formula.nonlinear_parameters
        and not (unidentifiable_mask.any() or is_exact)
    ):
        points = data.get_points(data.find_indices(PointStatus.USED))  # a copy, since the table may be edited
        problem, t_dof = build_problem(data, reduced_model.formula, points), None if absolute_sigma else dof
        profile = ProfileSource(
            problem, linearization, scale, t_dof, reduced_model.null_space_basis, reduced_model.offset
        )
    return FitResult(
        names=formula.parameters,
        values=tuple(curve.values.tolist()),
        curve=curve,
        n=n,
        dof=dof,
        sse=sse,
        residual_sd=residual_sd,
        direction="oblique" if has_sigma_x else "vertical",
        absolute_sigma=absolute_sigma,
        is_exact=bool(is_exact),
        constraints=tuple(
            ConstraintStatus(constraint.text, constraint in active_set, constraint.is_equality)
            for constraint in constraints
        ),
        warnings=tuple(warnings),
        uncertainty=CurveUncertainty(curve, covariance_factor, unidentifiable_mask, scale, residual_sd, profile),
        statistics=CurveStatistics(
            n, dof, sse, None if has_sigma_x else _compute_response_sums(data), condition_number
        ),
    )
