"""Linear least squares by the normal equations, in exact rational arithmetic."""

from collections.abc import Sequence
from functools import partial

from flint import fmpq, fmpq_mat

from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.active_set import build_kkt_matrix, solve_quadratic_program
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.i18n import N_

_EPSILON = rationals.TWO**-52
_MAX_EXPONENT = 1020


def solve_normal_equations(
    moments: Moments,
    basis: Basis,
    labels: Sequence[str] = ("x",),
    constraints: Sequence[Constraint] = (),
    absolute_sigma: bool = False,
) -> ExactSolution | FitFailure:
    """Return the least-squares coefficients of `basis` from `moments`, subject to `constraints`.

    `labels` name the predictors in messages. `absolute_sigma` means that the weights are 1/σ² for stated σ.
    """
    terms = basis.terms
    if not terms:
        return FitFailure(N_("Degree 0 through the origin leaves nothing to fit."))
    if not moments.n:
        return report_too_few_points(0, basis)
    normal_matrix, right_hand_side = (
        rationals.extract_submatrix(moments.gram_matrix, terms, terms),
        rationals.extract_submatrix(moments.gram_matrix, terms, [moments.y_index]),
    )
    equalities = [constraint for constraint in constraints if constraint.is_equality]
    if equalities:
        # Adding |Ac − d|² changes nothing where Ac = d, and lets equalities remove a rank deficiency.
        rows = rationals.build_matrix([constraint.row for constraint in equalities])
        normal_matrix += rows.transpose() * rows
        right_hand_side += rows.transpose() * rationals.build_column(constraint.bound for constraint in equalities)
    try:
        unconstrained = normal_matrix.solve(right_hand_side)
    except ZeroDivisionError:
        return _diagnose_singularity(moments, basis, labels, normal_matrix)
    optimum = (
        solve_quadratic_program(normal_matrix, right_hand_side, constraints)
        if constraints
        else (unconstrained.entries(), [])
    )
    if optimum is None:
        return FitFailure(N_("The constraints contradict each other."))
    coefficients, active = optimum
    values = (*[rationals.ZERO] * terms.start, *coefficients)

    compute_covariance = partial(_compute_unscaled_covariance, basis, normal_matrix, active)
    dof = moments.n - len(terms) + len(active)
    active_constraints = tuple(
        constraint for constraint in constraints if constraint.is_equality or constraint in active
    )
    solution = ExactSolution(
        basis,
        moments,
        values,
        moments.compute_sse(values),
        dof,
        compute_covariance,
        absolute_sigma,
        tuple(constraints),
        active_constraints,
    )
    if basis.predictor_count > 1 and not constraints and (collinear_terms := _find_collinear_terms(solution)):
        return _report_collinearity(collinear_terms, labels)
    if not all(abs(rationals.estimate_exponent(value)) < _MAX_EXPONENT for value in values):
        return FitFailure(N_("A coefficient is beyond the range of floating-point numbers. Use other units."))
    return solution


def _compute_unscaled_covariance(basis: Basis, normal_matrix: fmpq_mat, active: Sequence[Constraint]) -> fmpq_mat:
    """Return (XᵀWX)⁻¹ under the `active` constraints, with a row and a column for every term of `basis`."""
    block, terms = rationals.invert_matrix(build_kkt_matrix(normal_matrix, active)), basis.terms
    unscaled_covariance = fmpq_mat(basis.size, basis.size)
    for i in terms:
        for j in terms:
            unscaled_covariance[i, j] = block[i - terms.start, j - terms.start]
    return unscaled_covariance


def report_too_few_points(n: int, basis: Basis) -> FitFailure:
    """Return the failure for `n` points that do not determine the coefficients of `basis`."""
    if not n:
        return FitFailure(N_("Add some points."))
    if basis.is_line and basis.intercept:
        return FitFailure(N_("A line needs two different points. Add another."))
    return FitFailure(N_("{p} coefficients need at least {p} points; there are {n}."), {"p": len(basis.terms), "n": n})


def _diagnose_singularity(moments: Moments, basis: Basis, labels: Sequence[str], normal_matrix: fmpq_mat) -> FitFailure:
    term_count = len(basis.terms)
    are_points_identical = not moments.compute_cross_product(1, 1) and not moments.compute_cross_product(
        moments.y_index, moments.y_index
    )
    if basis.is_line and not basis.intercept:
        return FitFailure(N_("Every {x} is zero, so a line through the origin has no slope."), {"x": labels[0]})
    if moments.n < term_count or (basis.is_line and are_points_identical):
        return report_too_few_points(moments.n, basis)
    if basis.is_line:
        return FitFailure(N_("Every {x} is the same, so there is no slope to find."), {"x": labels[0]})
    if basis.predictor_count == 1:
        text = N_("{p} coefficients need {p} distinct values of {x}; there are {found}. Lower the degree.")
        return FitFailure(text, {"p": term_count, "x": labels[0], "found": normal_matrix.rank()})
    null_space, nullity = normal_matrix.numer_denom()[0].nullspace()
    dependent_terms = [
        i + basis.terms.start for i in range(term_count) if any(null_space[i, j] for j in range(nullity))
    ]
    return _report_collinearity(dependent_terms, labels)


def _find_collinear_terms(solution: ExactSolution) -> list[int]:
    """Return the terms that are linearly dependent to within the rounding error of their values."""
    moments, cofactors, terms = solution.moments, solution.unscaled_covariance, range(1, solution.basis.size)

    def compute_sum_of_squares(term: int) -> fmpq:
        return moments.compute_cross_product(term, term, solution.basis.intercept)

    for j in terms:
        rounding_ss = max(compute_sum_of_squares(j) * (16 * _EPSILON) ** 2, moments.gram_matrix[j, j] * _EPSILON**2)
        if cofactors[j, j] * rounding_ss > 1:
            threshold = cofactors[j, j] ** 2 * compute_sum_of_squares(j) * _EPSILON
            return [i for i in terms if cofactors[i, j] ** 2 * compute_sum_of_squares(i) > threshold]
    return []


def _report_collinearity(terms: Sequence[int], labels: Sequence[str]) -> FitFailure:
    names = [labels[term - 1] for term in terms if term]
    if len(names) == 1:
        return FitFailure(N_("The column {name} does not vary. Leave it out of the model."), {"name": names[0]})
    return FitFailure(N_("These columns depend on each other: {names}. Leave one out."), {"names": ", ".join(names)})
