"""One polynomial fitted exactly to several series at once, with some coefficients shared."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from flint import fmpq_mat

from lsqgui.fitting.coordinates import compute_basis_change, parse_polynomial_constraints
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure, FitResult, GlobalFitStatistics
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.solvers.linear import build_fit_result
from lsqgui.i18n import N_


def _assign_parameter_indices(
    names: Sequence[str], shared_names: Collection[str], series_count: int
) -> list[list[int]]:
    """Return, for each series, the index of each of its coefficients in the global parameter vector."""
    keys = [[name if name in shared_names else (name, index) for name in names] for index in range(series_count)]
    order = list(dict.fromkeys(key for series_keys in keys for key in series_keys))
    return [[order.index(key) for key in series_keys] for series_keys in keys]


def fit_global_polynomial(
    all_data: Sequence[FitData], shared_names: Collection[str], weight_scales: Sequence[float]
) -> list[FitResult] | FitFailure:
    """Fit `all_data` with the displayed coefficients `shared_names` in common, and return each series' result.

    Each series' weights are multiplied by its entry in `weight_scales`.
    """
    basis, weighting = Basis.from_data(all_data[0]), sufficient_statistics.choose_weighting(all_data[0], "sigma_y")
    names = sorted(basis.term_by_name, key=basis.term_by_name.__getitem__)
    parameter_indices = _assign_parameter_indices(names, shared_names, len(all_data))
    all_moments = [sufficient_statistics.get_moments(data, weighting, basis.degree) for data in all_data]
    size = max(map(max, parameter_indices)) + 1
    gram_matrix, basis_changes, series_constraints = fmpq_mat(size + 2, size + 2), [], list[list[Constraint]]()
    unique_constraints: dict[object, Constraint] = {}
    for data, indices, moments, scale in zip(all_data, parameter_indices, all_moments, weight_scales, strict=True):
        selection = fmpq_mat(basis.size, size + 1)
        for term, index in zip(basis.terms, indices, strict=True):
            selection[term, index + 1] = 1
        # Maps the global coefficients, after an unused constant, to this series' stored ones.
        basis_change = compute_basis_change(data).inv() * selection
        embedding = fmpq_mat(moments.y_index + 1, size + 2)
        embedding[0, 0] = embedding[moments.y_index, size + 1] = 1
        for term, index in product(basis.terms, indices):
            embedding[term, index + 1] = basis_change[term, index + 1]
        gram_matrix += embedding.transpose() * moments.gram_matrix * embedding * rationals.from_float(scale)
        series_constraints.append([])
        for constraint in parse_polynomial_constraints(data):
            padded = rationals.build_column([*[rationals.ZERO] * basis.terms.start, *constraint.row])
            row = tuple((padded.transpose() * basis_change).entries()[1:])
            series_constraints[-1].append(
                unique_constraints.setdefault(
                    (row, constraint.bound, constraint.is_equality), replace(constraint, row=row)
                )
            )
        basis_changes.append(basis_change)
    global_moments = Moments(sum(moments.n for moments in all_moments), gram_matrix)
    # A basis of powers bypasses the check for nearly collinear predictors.
    global_solution = solve_normal_equations(
        global_moments,
        Basis(size, 1, False),
        constraints=list(unique_constraints.values()),
        absolute_sigma=weighting == "sigma_y",
    )
    if isinstance(global_solution, FitFailure):
        return FitFailure(N_("The series have too few points to be fitted together."))

    def build_series_result(
        basis_change: fmpq_mat, moments: Moments, constraints: list[Constraint], global_solution: ExactSolution
    ) -> FitResult | FitFailure:
        values = tuple(global_solution.transform_coefficients(basis_change))
        solution = replace(
            global_solution,
            basis=basis,
            moments=moments,
            values=values,
            constraints=tuple(constraints),
            compute_unscaled_covariance=partial(global_solution.transform_covariance, basis_change),
        )
        result, total_ss = build_fit_result(solution), solution.total_ss
        r_squared = rationals.to_float(1 - moments.compute_sse(values) / total_ss) if total_ss else None
        return replace(result, statistics=GlobalFitStatistics(r_squared)) if isinstance(result, FitResult) else result

    results = [
        build_series_result(*arguments, global_solution)
        for arguments in zip(basis_changes, all_moments, series_constraints, strict=True)
    ]
    return [result for result in results if isinstance(result, FitResult)]
