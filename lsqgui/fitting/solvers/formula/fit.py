"""Fits a formula: exactly if it is linear in its parameters, else by a multi-start nonlinear search."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.errors import UserError
from lsqgui.expressions import parsing
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.incremental.accumulator import WarmStart
from lsqgui.fitting.incremental.formula import refit_from_previous
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.models.formula_coordinates import FormulaCoordinates, get_formula_coordinates, parse_model_formula
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.formula.linear import solve_exactly
from lsqgui.fitting.solvers.formula.problems import build_problem, estimate_y_magnitude
from lsqgui.fitting.solvers.formula.results import build_formula_result, diagnose_failure, format_parameter_names
from lsqgui.fitting.solvers.nonlinear.constrained import ConstrainedSolution, minimize_constrained
from lsqgui.fitting.solvers.nonlinear.divergence import has_diverged
from lsqgui.fitting.solvers.nonlinear.multistart import LARGE_SUBSAMPLE_SIZE, solve_linear_parameters
from lsqgui.fitting.solvers.nonlinear.symmetry import SymmetricSolution, find_symmetric_solution
from lsqgui.fitting.spec import FormulaModel
from lsqgui.i18n import N_, Message

_MAX_Y_MAGNITUDE = 1e130


@dataclass(frozen=True)
class _SearchResult:
    solution: ConstrainedSolution | None = None
    origin: float = 0.0
    is_local_minimum: bool = False
    symmetric_solution: SymmetricSolution | None = None


@dataclass
class _FormulaWarmStart(WarmStart):
    search: _SearchResult = field(default_factory=_SearchResult)
    failure: FitFailure | None = None


def _is_converged_and_identifiable(solution: ConstrainedSolution | None) -> bool:
    return bool(
        solution
        and solution.optimize_result.converged
        and not solution.optimize_result.linearization.unidentifiable_mask.any()
    )


def _search_minimum(
    data: FitData, model: FormulaModel, coordinates: FormulaCoordinates, constraints: list[Constraint]
) -> _SearchResult:
    """Return the minimum reached from the user's initial values, or the global one if they are absent or fail."""
    formula, origin = coordinates.fitted_formula, coordinates.origin
    problem, positive_expression = (
        build_problem(data, formula, data.points),
        resolve_model(model.text).positive_expression,
    )
    search = partial(
        minimize_constrained,
        problem,
        constraints,
        positive=parsing.parse(positive_expression) if positive_expression else None,
    )
    initial_values = {
        name: value
        for name, value in coordinates.to_stored(model.initial_values).items()
        if name in formula.nonlinear_parameters
    }
    default_solution, user_solution = search({}), search(initial_values) if initial_values else None
    if not (user_solution and _is_converged_and_identifiable(user_solution)) or (
        default_solution and math.isclose(user_solution.sse, default_solution.sse, rel_tol=1e-7)
    ):
        best = default_solution or user_solution
        may_be_symmetric = _is_converged_and_identifiable(best) and not constraints
        subsample = problem.select_rows(slice(None, None, len(problem) // LARGE_SUBSAMPLE_SIZE + 1))
        return _SearchResult(
            best,
            origin,
            symmetric_solution=find_symmetric_solution(subsample, best.parameters)
            if best and may_be_symmetric
            else None,
        )
    return _SearchResult(
        user_solution, origin, is_local_minimum=bool(default_solution and default_solution.sse < user_solution.sse)
    )


@np.errstate(all="ignore")
def _complete_initial_values(
    data: FitData, solution: ConstrainedSolution, initial_values: dict[str, float]
) -> Floats | None:
    """Return `initial_values` with the linear parameters solved for, or None if no nonlinear parameter has one."""
    formula = solution.reduced_model.full_formula
    if not initial_values.keys() & set(formula.nonlinear_parameters):
        return None
    values = [
        [initial_values.get(name, value)] for name, value in zip(formula.parameters, solution.parameters, strict=True)
    ]
    return solve_linear_parameters(
        build_problem(data, formula, data.subsample(LARGE_SUBSAMPLE_SIZE)), np.array(values)
    )[0][:, 0]


def fit_formula(data: FitData, model: FormulaModel) -> FitResult | FitFailure:
    """Fit `model` to `data`. During a drag, a nonlinear fit continues from the previous solution."""
    constraint_texts = data.spec.constraints
    try:
        formula, coordinates = parse_model_formula(data), get_formula_coordinates(data)
        constraints = coordinates.parse_constraints(constraint_texts)
    except UserError as error:
        return FitFailure(N_("{why}"), {"why": error})
    weightings = {sufficient_statistics.choose_weighting(data, sigma) for sigma in ("sigma_x", "sigma_y")}
    if failure := next(
        filter(None, (sufficient_statistics.validate_weights(data, weighting) for weighting in sorted(weightings))),
        None,
    ):
        return failure
    if not data.n:
        return FitFailure(N_("Add some points."))
    if not formula.nonlinear_parameters and not data.has_sigma_x:
        fitted_formula, origin = coordinates.fitted_formula, coordinates.origin
        if exact_solution := solve_exactly(data, fitted_formula, constraints):
            return build_formula_result(
                data,
                FormulaCurve(fitted_formula, np.array(exact_solution.coefficients[1:]), origin),
                constraints,
                exact_solution,
                [],
            )

    if (
        y_magnitude := estimate_y_magnitude(data, formula)
    ) and not 1 / _MAX_Y_MAGNITUDE < y_magnitude < _MAX_Y_MAGNITUDE:
        return FitFailure(N_("The squares of y are too large or too small to work with. Scale y, or change its unit."))

    warm_start = data.get_accumulator("curve", _FormulaWarmStart, (model, constraint_texts, data.spec.time_unit))
    if data.is_in_large_drag and warm_start.failure:  # a new search would take many frames
        return warm_start.failure
    solution = (
        refit_from_previous(data, warm_start.search.solution)
        if data.is_provisional and warm_start.search.solution
        else None
    )
    if solution is None or solution.find_violated(constraints):
        warm_start.search, warm_start.failure = _search_minimum(data, model, coordinates, constraints), None
        solution = warm_start.search.solution
    elif data.n <= LARGE_SUBSAMPLE_SIZE:
        warm_start.search = replace(warm_start.search, solution=solution)
    if solution is None:
        warm_start.failure = diagnose_failure(data, coordinates.fitted_formula, constraints)
        return warm_start.failure
    linearization, reduced_formula = solution.optimize_result.linearization, solution.reduced_model.formula
    if not solution.optimize_result.converged or (
        linearization.unidentifiable_mask.any()
        and has_diverged(build_problem(data, reduced_formula, data.points), linearization)
    ):
        text = N_("The fit does not settle: {names} can go on changing for the better. Fix one, or try another model.")
        warm_start.failure = FitFailure(
            text,
            {
                "names": format_parameter_names(
                    reduced_formula, linearization.ill_determined_mask | linearization.unidentifiable_mask
                )
            },
        )
        return warm_start.failure
    warnings = []
    if warm_start.search.is_local_minimum:
        warnings.append(Message(N_("The starting values lead to a poorer fit than is found without them.")))
    if warm_start.search.symmetric_solution:
        text = N_("It fits just as well with {one} and {other} exchanged. Choose with a constraint: {one} >= {other}.")
        warnings.append(
            Message(text, dict(zip(("one", "other"), warm_start.search.symmetric_solution.swapped_names, strict=True)))
        )
    curve = FormulaCurve(
        solution.reduced_model.full_formula,
        solution.parameters,
        warm_start.search.origin,
        _complete_initial_values(data, solution, coordinates.to_stored(model.initial_values)),
    )
    return build_formula_result(data, curve, constraints, solution, warnings)
