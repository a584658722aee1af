"""Ordinary and weighted least squares, for models that are linear in their coefficients."""

from dataclasses import replace

from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import parse_polynomial_constraints
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.models.expansion import ExactExpansion
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import ConstraintStatus, Direction, FitFailure, FitResult, Statistics
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.solvers.exact.statistics import ExactStatistics, ExactUncertainty
from lsqgui.i18n import N_, Message

CONSTRAINTS_UNSUPPORTED = FitFailure(N_("Constraints apply to y~x only."))


def fit_y_on_x(data: FitData) -> FitResult | FitFailure:
    """Fit the polynomial by minimizing Σw·(y − ŷ)², subject to the spec's constraints."""
    basis, weighting = Basis.from_data(data), sufficient_statistics.choose_weighting(data, "sigma_y")
    if failure := sufficient_statistics.validate_weights(data, weighting, basis.degree):
        return failure
    try:
        constraints = parse_polynomial_constraints(data)
    except UserError as error:
        return FitFailure(N_("{why}"), {"why": error})
    labels = [predictor.name for predictor in data.predictors] if basis.predictor_count > 1 else ["x"]
    moments = sufficient_statistics.get_moments(data, weighting, basis.degree)
    return build_fit_result(
        solve_normal_equations(moments, basis, labels, constraints, absolute_sigma=weighting == "sigma_y")
    )


def validate_x_on_y(data: FitData) -> FitFailure | None:
    """Return why the constraints or weights of `data` rule out a regression of x on y, or None."""
    if data.spec.constraints:
        return CONSTRAINTS_UNSUPPORTED
    return sufficient_statistics.validate_weights(data, sufficient_statistics.choose_weighting(data, "sigma_x"))


def fit_x_on_y(data: FitData) -> FitResult | FitFailure:
    """Fit the line x = ay + b by minimizing Σw·(x − x̂)²."""
    if failure := validate_x_on_y(data):
        return failure
    weighting = sufficient_statistics.choose_weighting(data, "sigma_x")
    swapped = sufficient_statistics.get_moments(data, weighting).select_terms(2, 1)
    return build_fit_result(
        solve_normal_equations(swapped, Basis.from_data(data), ["y"], absolute_sigma=weighting == "sigma_x"),
        "horizontal",
    )


def build_line_result(data: FitData, slope: float, intercept: float) -> FitResult | FitFailure:
    """Return the result for a given `slope` and `intercept`, unweighted and without standard errors or statistics."""
    if data.spec.constraints:
        return CONSTRAINTS_UNSUPPORTED
    if data.spec.is_through_origin:
        return FitFailure(N_("This fit cannot be held to the origin."))
    moments, values = (
        sufficient_statistics.get_moments(data, "none"),
        (rationals.from_float(intercept), rationals.from_float(slope)),
    )
    result = build_fit_result(ExactSolution(Basis(), moments, values, moments.compute_sse(values), moments.n - 2, None))
    assert isinstance(result, FitResult)
    warnings = (
        []
        if sufficient_statistics.choose_weighting(data, "sigma_y") == "none"
        else [Message(N_("This fit is unweighted."))]
    )
    return replace(result, statistics=Statistics(), warnings=tuple(warnings))


def build_fit_result(
    solution: ExactSolution | FitFailure, direction: Direction = "vertical", delta: float = 1.0
) -> FitResult | FitFailure:
    """Convert an exact `solution` to a result whose residuals have `direction`. A failure is passed through."""
    if isinstance(solution, FitFailure):
        return solution
    names = solution.basis.term_by_name
    return FitResult(
        names=tuple(names),
        values=tuple(solution.coefficients[term] for term in names.values()),
        curve=solution.curve,
        n=solution.moments.n,
        dof=solution.dof,
        sse=solution.sse,
        residual_sd=solution.residual_sd,
        direction=direction,
        absolute_sigma=solution.absolute_sigma,
        is_exact=solution.is_exact,
        delta=delta,
        constraints=tuple(
            ConstraintStatus(constraint.text, constraint in solution.active_set, constraint.is_equality)
            for constraint in solution.constraints
        ),
        warnings=_list_warnings(solution),
        uncertainty=ExactUncertainty(solution),
        statistics=ExactStatistics(solution),
        expansion=ExactExpansion(solution),
    )


def _list_warnings(solution: ExactSolution) -> tuple[Message, ...]:
    warnings = []
    if solution.has_active_inequality:
        warnings.append(Message(N_("Standard errors are not valid while an inequality is active.")))
    elif solution.compute_unscaled_covariance and solution.compute_variance() is None:
        warnings.append(Message(N_("Standard errors cannot be estimated without one more point.")))
    if solution.has_errors_in_x and not solution.absolute_sigma:
        warnings.append(Message(N_("This line depends on the units of x and y.")))
    return tuple(warnings)
