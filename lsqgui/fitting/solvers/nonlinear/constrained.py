"""Nonlinear least squares under linear constraints, by a breadth-first search over active sets.

Each active constraint eliminates one parameter from the formula. A violated inequality is then tried as active.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.nonlinear.canonical_form import canonicalize_parameters
from lsqgui.fitting.solvers.nonlinear.gauss_newton import OptimizeResult, minimize_gauss_newton
from lsqgui.fitting.solvers.nonlinear.multistart import MultiStartSearch, SearchHints
from lsqgui.fitting.solvers.nonlinear.problem import Problem
from lsqgui.fitting.solvers.nonlinear.symmetry import find_symmetric_solution

_MAX_ACTIVE_SETS = 40


def _to_floats(constraint: Constraint) -> tuple[Floats, float]:
    return np.array([rationals.to_float(entry) for entry in constraint.row]), rationals.to_float(constraint.bound)


@dataclass(frozen=True, eq=False)
class ReducedModel:
    """`full_formula` with one parameter eliminated for each independent constraint in `active_set`.

    `formula` has only the free parameters. All parameters are `null_space_basis` @ (the free ones) + `offset`.
    """

    full_formula: Formula
    active_set: tuple[Constraint, ...]
    formula: Formula
    null_space_basis: Floats
    offset: Floats

    @classmethod
    def from_constraints(cls, full_formula: Formula, active_set: Sequence[Constraint] = ()) -> ReducedModel | None:
        """Eliminate `active_set` from `full_formula` by exact row reduction. Return None if it is inconsistent."""
        names = full_formula.parameters
        # Linear parameters come first, so that they are the ones eliminated and the others stay linear.
        order = [names.index(name) for name in (*full_formula.linear_parameters, *full_formula.nonlinear_parameters)]
        rows = [[*(constraint.row[k] for k in order), constraint.bound] for constraint in active_set]
        echelon, rank = rationals.build_matrix(rows).rref() if rows else (None, 0)
        null_space_basis, offset, substitutions = np.eye(len(names)), np.zeros(len(names)), {}
        for *coefficients, bound in rationals.to_float_array(echelon)[:rank] if echelon is not None else ():
            if not any(coefficients):
                return None
            pivot, *others = (k for k, coefficient in enumerate(coefficients) if coefficient)
            null_space_basis[order[pivot], order] = np.negative(coefficients)
            offset[order[pivot]] = bound
            terms: list[tuple[int, Node]] = [(1, tree.build_literal(bound))] if bound or not others else []
            terms += [
                (-1, tree.build_product(tree.build_literal(coefficients[k]), Name(names[order[k]]))) for k in others
            ]
            substitutions[names[order[pivot]]] = tree.build_sum(*terms)
        formula = (
            Formula(tree.substitute_names(full_formula.node, substitutions), full_formula.predictors)
            if substitutions
            else full_formula
        )
        return cls(
            full_formula,
            tuple(active_set),
            formula,
            null_space_basis[:, [names.index(name) for name in formula.parameters]],
            offset,
        )

    def expand_parameters(self, free_parameters: Floats) -> Floats:
        """Return all the parameters, given `free_parameters`."""
        return np.asarray(self.null_space_basis @ free_parameters + self.offset)

    def select_free_parameters(self, parameters: Floats) -> Floats:
        """Return the free parameters among all the `parameters`."""
        return parameters[[self.full_formula.parameters.index(name) for name in self.formula.parameters]]


@dataclass(frozen=True)
class ConstrainedSolution:
    """A local minimum of `reduced_model`. It may violate constraints that are not in that model's active set."""

    reduced_model: ReducedModel
    optimize_result: OptimizeResult

    @cached_property
    def parameters(self) -> Floats:
        """All the parameters, including the eliminated ones."""
        return self.reduced_model.expand_parameters(self.optimize_result.linearization.parameters)

    @property
    def sse(self) -> float:
        """The weighted sum of squared residuals at this solution."""
        return self.optimize_result.linearization.sse

    def find_violated(self, constraints: Sequence[Constraint]) -> list[Constraint]:
        """Return the inactive `constraints` that this solution violates by more than rounding error."""

        def is_violated(row: Floats, bound: float) -> bool:
            return bool(row @ self.parameters - bound < -1e-12 * (np.abs(row) @ np.abs(self.parameters) + abs(bound)))

        return [
            constraint
            for constraint in constraints
            if constraint not in self.reduced_model.active_set and is_violated(*_to_floats(constraint))
        ]


def _compute_bounds(model: ReducedModel, constraints: Sequence[Constraint]) -> dict[str, tuple[float, float]]:
    """Return the bounds of the free parameters of `model`, including those implied through a linked parameter."""
    bounds: dict[str, tuple[float, float]] = {}
    formula = model.formula
    for full_row, full_bound in (
        _to_floats(constraint) for constraint in constraints if constraint not in model.active_set
    ):
        row, bound = full_row @ model.null_space_basis, full_bound - full_row @ model.offset
        row[np.abs(row) <= 1e-12 * (np.abs(full_row) @ np.abs(model.null_space_basis))] = 0.0
        if np.count_nonzero(row) == 1:
            index = int(np.flatnonzero(row)[0])
            (low, high), limit = bounds.get(formula.parameters[index], (-np.inf, np.inf)), bound / row[index]
            bounds[formula.parameters[index]] = (max(low, limit), high) if row[index] > 0 else (low, min(high, limit))
    return bounds


def _minimize_reduced(
    problem: Problem,
    model: ReducedModel,
    constraints: Sequence[Constraint],
    initial_values: dict[str, float],
    positive: Node | None,
) -> list[ConstrainedSolution]:
    """Return local minima of `model` in the search's order, up to the first that satisfies all `constraints`.

    If a minimum violates one, its equivalent parameterizations are tried too.
    """
    reduced_problem, solutions = replace(problem, formula=model.formula), list[ConstrainedSolution]()
    search_problem = replace(reduced_problem, sigma_x=None)
    nonlinear_initial_values = {
        name: value for name, value in initial_values.items() if name in model.formula.nonlinear_parameters
    }
    search = MultiStartSearch(
        search_problem, SearchHints(nonlinear_initial_values, _compute_bounds(model, constraints))
    )
    for parameters in search.find_local_minima():
        canonical = canonicalize_parameters(
            search.small_subsample,
            parameters,
            None if model.active_set else positive,
            reorder=not nonlinear_initial_values,
        )
        solution = ConstrainedSolution(model, minimize_gauss_newton(reduced_problem, canonical))
        if solution.find_violated(constraints) and not np.array_equal(canonical, parameters):
            solutions.append(solution)
            solution = ConstrainedSolution(model, minimize_gauss_newton(reduced_problem, parameters))
        if solution.find_violated(constraints) and (
            symmetric := find_symmetric_solution(
                search.small_subsample, solution.optimize_result.linearization.parameters
            )
        ):
            solutions.append(solution)
            solution = ConstrainedSolution(model, minimize_gauss_newton(reduced_problem, symmetric.parameters))
        solutions.append(solution)
        if solution.sse < np.inf and not solution.find_violated(constraints):
            break
    return [candidate for candidate in solutions if candidate.sse < np.inf]


def minimize_constrained(
    problem: Problem, constraints: Sequence[Constraint], initial_values: dict[str, float], positive: Node | None
) -> ConstrainedSolution | None:
    """Return the lowest minimum of `problem` that satisfies `constraints`, or None if none has a finite SSE.

    `initial_values` may cover any of the nonlinear parameters. `positive` is an expression of the parameters that
    should be positive where equivalent solutions differ in its sign.
    """
    queue = [frozenset(k for k, constraint in enumerate(constraints) if constraint.is_equality)]
    visited = set[frozenset[int]]()
    best: ConstrainedSolution | None = None
    while queue and len(visited) < _MAX_ACTIVE_SETS:
        visited.add(active_indices := queue.pop(0))
        model = ReducedModel.from_constraints(problem.formula, [constraints[k] for k in sorted(active_indices)])
        for solution in _minimize_reduced(problem, model, constraints, initial_values, positive) if model else ():
            if best and solution.sse >= best.sse * (1 - 1e-10):
                continue
            violated = solution.find_violated(constraints)
            best = best if violated else solution
            extended_sets = (active_indices | {constraints.index(constraint)} for constraint in violated)
            queue += [indices for indices in extended_sets if indices not in visited and indices not in queue]
    return best
