"""Global fit of one formula to several series. An indicator variable selects each series' unshared parameters."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.inference.profile_source import ProfileSource
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates
from lsqgui.fitting.models.formula_curve import CurveUncertainty, FormulaCurve
from lsqgui.fitting.result import ConstraintStatus, FitFailure, FitResult, GlobalFitStatistics
from lsqgui.fitting.solvers.formula.problems import build_problem
from lsqgui.fitting.solvers.nonlinear.constrained import ReducedModel
from lsqgui.fitting.solvers.nonlinear.gauss_newton import minimize_gauss_newton
from lsqgui.fitting.solvers.nonlinear.multistart import LARGE_SUBSAMPLE_SIZE, solve_linear_parameters
from lsqgui.fitting.solvers.nonlinear.problem import Problem
from lsqgui.fitting.solvers.nonlinear.subsampling import subsample_problem
from lsqgui.i18n import N_

_MAX_START_COUNT = 4
_MAX_PROFILE_COST = 50_000
"""Points × parameters², above which profiling every parameter would delay the result."""


def _build_series_problem(
    data: FitData, formula: Formula, reference_result: FitResult, x_shift: float, weight_scale: float
) -> Problem:
    """Return the problem of one series, with the same error model as `reference_result`."""
    problem = build_problem(data, formula, data.points)
    problem = replace(problem, xs=(problem.xs[0] + x_shift, *problem.xs[1:]))
    sqrt_weights = np.ones(len(problem)) if problem.sqrt_weights is None else problem.sqrt_weights
    if reference_result.direction == "oblique" and problem.sigma_x is None:  # Deming's line, or with δ = 0 x~y
        sqrt_weights = sqrt_weights * math.sqrt(weight_scale)
        return replace(
            problem,
            sigma_x=1 / sqrt_weights,
            sqrt_weights=sqrt_weights / math.sqrt(reference_result.delta) if reference_result.delta else None,
        )
    return problem if weight_scale == 1 else replace(problem, sqrt_weights=sqrt_weights * math.sqrt(weight_scale))


def _concatenate_optional(arrays: Sequence[Floats | None]) -> Floats | None:
    present = [array for array in arrays if array is not None]
    return np.concatenate(present) if present else None


def _stack_problems(series_problems: Sequence[Problem], formula: Formula, shared_names: Collection[str]) -> Problem:
    """Return one problem for all series, in which each unshared parameter p is Σ indicatorₖ·pₖ."""
    indicators = [f" series {index}" for index in range(len(series_problems))]
    substitutions: dict[str, Node] = {
        name: tree.build_sum(
            *((1, tree.build_product(Name(indicator), Name(name + indicator))) for indicator in indicators)
        )
        for name in formula.parameters
        if name not in shared_names
    }
    series_indices = np.repeat(np.arange(len(series_problems)), [len(problem) for problem in series_problems])
    xs = [np.concatenate(column) for column in zip(*(problem.xs for problem in series_problems), strict=True)]
    sqrt_weights = _concatenate_optional([problem.sqrt_weights for problem in series_problems])
    sigma_x = _concatenate_optional([problem.sigma_x for problem in series_problems])
    global_formula = Formula(
        tree.substitute_names(formula.node, substitutions),
        (*formula.predictors, *(indicators if substitutions else ())),
    )
    xs += [(series_indices == index).astype(float) for index in range(len(indicators) if substitutions else 0)]
    return Problem(
        global_formula, tuple(xs), np.concatenate([problem.y for problem in series_problems]), sqrt_weights, sigma_x
    )


def _compute_series_r_squared(data: FitData, curve: FormulaCurve) -> float | None:
    problem = build_problem(data, curve.formula, data.points)
    weights = None if problem.sqrt_weights is None else problem.sqrt_weights**2
    variance = np.average(np.square(problem.y - np.average(problem.y, weights=weights)), weights=weights)
    mean_squared_residual = np.average(np.square(problem.y - curve(*problem.xs)), weights=weights)
    return float(1 - mean_squared_residual / variance) if variance and problem.sigma_x is None else None


@np.errstate(all="ignore")
def fit_global_formula(
    all_data: Sequence[FitData],
    separate_results: Sequence[FitResult | FitFailure],
    shared_names: Collection[str],
    weight_scales: Sequence[float],
) -> list[FitResult] | FitFailure:
    """Fit `all_data` by Gauss–Newton with the parameters `shared_names` in common, and return each series' result.

    It starts from `separate_results`, trying each one's values of the shared parameters. Each series' weights are
    multiplied by its entry in `weight_scales`.
    """
    spec, valid_results = all_data[0].spec, [result for result in separate_results if isinstance(result, FitResult)]
    all_coordinates = [get_formula_coordinates(data) for data in all_data]
    full_formula, origin = all_coordinates[0].fitted_formula, all_coordinates[0].origin
    constraints = all_coordinates[0].parse_constraints(spec.constraints)

    def get_initial_values(result: FitResult) -> Floats:
        is_line = not isinstance(result.curve, FormulaCurve) and not spec.is_through_origin
        return np.array([result.values[0], result.curve(np.array([origin]))[0]] if is_line else result.values)

    reduced_model = ReducedModel.from_constraints(
        full_formula, [constraint for constraint in constraints if constraint.is_equality]
    )
    assert reduced_model  # the separate fits satisfy the equalities
    series_problems = [
        _build_series_problem(data, reduced_model.formula, valid_results[0], origin - coordinates.origin, weight_scale)
        for data, coordinates, weight_scale in zip(all_data, all_coordinates, weight_scales, strict=True)
    ]
    problem = _stack_problems(series_problems, reduced_model.formula, shared_names)
    keys = [
        [name if name in shared_names else f"{name} series {k}" for name in reduced_model.formula.parameters]
        for k in range(len(all_data))
    ]
    parameter_indices = [[problem.formula.parameters.index(key) for key in series_keys] for series_keys in keys]
    initial_values = np.zeros((len(problem.formula.parameters), min(len(valid_results), _MAX_START_COUNT)))
    is_shared = np.array([name in shared_names for name in reduced_model.formula.parameters], bool)
    for indices, result in zip(parameter_indices, separate_results, strict=True):
        initial_values[indices] = reduced_model.select_free_parameters(
            get_initial_values(result if isinstance(result, FitResult) else valid_results[0])
        )[:, None]
    for column, result in enumerate(valid_results[:_MAX_START_COUNT]):
        initial_values[np.array(parameter_indices[0], int)[is_shared], column] = reduced_model.select_free_parameters(
            get_initial_values(result)
        )[is_shared]
    subsample = subsample_problem(problem, LARGE_SUBSAMPLE_SIZE)
    candidates = (
        minimize_gauss_newton(subsample, start, 1e-3).linearization
        for start in solve_linear_parameters(subsample, initial_values)[0].T
    )
    optimize_result = minimize_gauss_newton(problem, min(candidates, key=lambda candidate: candidate.sse).parameters)
    linearization = optimize_result.linearization
    if not optimize_result.converged:
        return FitFailure(N_("The fit of all the series together does not settle. Share less, or fit them apart."))
    dof, absolute_sigma = len(problem) - linearization.rank, valid_results[0].absolute_sigma
    residual_sd, results = math.sqrt(linearization.sse / dof) if dof > 0 else None, []
    scale, parameter_count = 1.0 if absolute_sigma else residual_sd, len(linearization.parameters)
    can_profile = len(problem) <= LARGE_SUBSAMPLE_SIZE and not any(data.is_provisional for data in all_data)
    is_exact = not absolute_sigma and math.sqrt(linearization.sse / len(problem)) <= 4e-15 * np.abs(problem.y).max()

    is_profiled = (
        can_profile
        and reduced_model.formula.nonlinear_parameters
        and not (is_exact or linearization.unidentifiable_mask.any())
    )
    t_dof = None if absolute_sigma else dof
    profiles_parameters = len(problem) * parameter_count**2 <= _MAX_PROFILE_COST
    for data, coordinates, indices in zip(all_data, all_coordinates, parameter_indices, strict=True):
        curve = FormulaCurve(
            coordinates.fitted_formula,
            reduced_model.expand_parameters(linearization.parameters[indices]),
            coordinates.origin,
        )
        for constraint in constraints:
            if not constraint.is_equality and np.array(
                [float(entry) for entry in constraint.row]
            ) @ curve.values < float(constraint.bound):
                return FitFailure(
                    N_("Fitted together, the series break {rule}. Make it an equality."), {"rule": constraint.text}
                )
        covariance_factor, unidentifiable_mask = (
            reduced_model.null_space_basis @ linearization.covariance_factor[indices],
            np.abs(reduced_model.null_space_basis) @ linearization.unidentifiable_mask[indices] > 0,
        )
        basis = reduced_model.null_space_basis @ np.eye(parameter_count)[indices]
        profile = (
            ProfileSource(problem, linearization, scale, t_dof, basis, reduced_model.offset)
            if scale and is_profiled
            else None
        )
        results.append(
            FitResult(
                names=full_formula.parameters,
                values=tuple(curve.values.tolist()),
                curve=curve,
                n=data.n,
                dof=dof,
                sse=linearization.sse,
                residual_sd=residual_sd,
                direction=valid_results[0].direction,
                absolute_sigma=absolute_sigma,
                delta=valid_results[0].delta,
                constraints=tuple(
                    ConstraintStatus(constraint.text, constraint.is_equality, constraint.is_equality)
                    for constraint in constraints
                ),
                uncertainty=CurveUncertainty(
                    curve, covariance_factor, unidentifiable_mask, scale, residual_sd, profile, profiles_parameters
                ),
                statistics=GlobalFitStatistics(
                    _compute_series_r_squared(data, curve) if valid_results[0].direction == "vertical" else None
                ),
            )
        )
    return results
