"""Selection of the conventional parameters among those that give the same curve."""

import math
from collections import defaultdict
from itertools import combinations, product

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.tree import Name, Node, Sum
from lsqgui.fitting.models.formula import Formula, compute_degree
from lsqgui.fitting.solvers.nonlinear.multistart import compute_sse, solve_linear_parameters
from lsqgui.fitting.solvers.nonlinear.problem import Problem


def _find_phase_periods(problem: Problem, parameters: Floats) -> dict[int, float]:
    """Return the period of each parameter that only shifts a sinusoid, by the parameter's index."""
    formula, bindings, periods = problem.formula, problem.select_rows(slice(1)).bind_variables(parameters), {}
    predictor = formula.predictors[0]
    for phase in formula.phase_expressions:
        for name in set(tree.list_names(phase)) & set(formula.nonlinear_parameters):
            if compute_degree(phase, {name, predictor}) == 1:
                derivative = float(np.ravel(differentiate(phase, bindings, [name])[1][name])[0])
                periods[formula.parameters.index(name)] = 2 * math.pi / abs(derivative or 1.0)
    return periods


def _group_like_terms(formula: Formula) -> list[list[list[int]]]:
    """Return the groups of terms that differ only in their parameters' names. A term is a list of parameter indices."""
    groups: list[list[tuple[int, Node]]] = []
    for term in formula.node.terms if isinstance(formula.node, Sum) else ():
        term_parameters = set(tree.list_names(term[1])) - set(formula.predictors)
        overlapping = [group for group in groups if term_parameters & set(tree.list_names(Sum(tuple(group))))]
        groups = [group for group in groups if group not in overlapping] + [
            [*(part for g in overlapping for part in g), term]
        ]
    terms_by_pattern = defaultdict(list)
    for group in groups:
        names = [name for name in tree.list_names(Sum(tuple(group))) if name in formula.parameters]
        pattern = tree.substitute_names(Sum(tuple(group)), {name: Name(f" {k}") for k, name in enumerate(names)})
        terms_by_pattern[pattern].append([formula.parameters.index(name) for name in names])
    return [sorted(terms) for terms in terms_by_pattern.values() if len(terms) > 1]


def _sort_like_terms(problem: Problem, parameters: Floats) -> Floats:
    """Sort like terms: sinusoids by frequency, peaks by location, and others by their first nonlinear parameter."""
    formula, ordered, bindings = (
        problem.formula,
        parameters.copy(),
        problem.select_rows(slice(1)).bind_variables(parameters),
    )
    predictor = formula.predictors[0]

    def get_sort_key(term: list[int]) -> float:
        names = [formula.parameters[index] for index in term]
        phase_expressions = [phase for phase in formula.phase_expressions if set(tree.list_names(phase)) & set(names)]
        if phase_expressions:
            return abs(float(np.ravel(differentiate(phase_expressions[0], bindings, [predictor])[1][predictor])[0]))
        key_name = next(
            (name for name in (*formula.location_parameters, *formula.nonlinear_parameters) if name in names), None
        )
        return float(parameters[formula.parameters.index(key_name)]) if key_name else 0.0

    for terms in _group_like_terms(formula):
        for target, source in zip(terms, sorted(terms, key=get_sort_key), strict=True):
            ordered[target] = parameters[source]
    return ordered


def _list_sign_variants(formula: Formula, parameters: Floats, phase_periods: dict[int, float]) -> Floats:
    """Return variants of `parameters` as columns: up to two signs flipped, and up to one phase shifted by π.

    The first column is `parameters` itself.
    """
    nonlinear_indices = [formula.parameters.index(name) for name in formula.nonlinear_parameters]
    variants = []
    for negated_indices in ((), *combinations(nonlinear_indices, 1), *combinations(nonlinear_indices, 2)):
        for shifted_index in (None, *phase_periods):
            variant = parameters.copy()
            variant[list(negated_indices)] *= -1
            if shifted_index is not None:
                variant[shifted_index] += phase_periods[shifted_index] / 2
            variants.append(variant)
    return np.transpose(variants)


@np.errstate(all="ignore")
def canonicalize_parameters(problem: Problem, parameters: Floats, positive: Node | None, reorder: bool) -> Floats:
    """Return equivalent `parameters` with positive widths, frequencies and amplitudes, and phases within ±π.

    `positive` is an expression of the parameters whose positive sign takes priority. If `reorder` is true, like terms
    are also sorted.
    """
    formula = problem.formula
    if not formula.nonlinear_parameters:
        return parameters
    phase_periods = _find_phase_periods(problem, parameters)
    sign_penalties = np.array([4.0 if name in formula.nonlinear_parameters else 1.0 for name in formula.parameters])
    sign_penalties[list(phase_periods)] = 0
    y_norm = np.linalg.norm(problem.y if problem.sqrt_weights is None else problem.y * problem.sqrt_weights)
    for _iteration in range(3 * len(parameters)):
        variants, residuals, _basis = solve_linear_parameters(
            problem, _list_sign_variants(formula, parameters, phase_periods)
        )
        is_same = compute_sse(residuals - residuals[0]) <= (1e-7 * y_norm) ** 2
        penalties = sign_penalties @ (variants < 0)
        if positive is not None:
            penalties += 100 * (evaluate(positive, dict(zip(formula.parameters, variants, strict=True))) < 0)
        best_index = int(np.argmin(np.where(is_same, penalties, np.inf)))
        if not best_index:
            break
        parameters = variants[:, best_index]
    for (index, period), divisor in product(phase_periods.items(), (1, 2)):  # a squared sinusoid has half the period
        wrapped = parameters.copy()
        wrapped[index] = math.remainder(parameters[index], period / divisor)
        residuals_before, residuals_after = problem.compute_augmented_jacobian(np.transpose([parameters, wrapped]), ())[
            :, -1
        ]
        parameters = wrapped if np.linalg.norm(residuals_after - residuals_before) <= 1e-6 * y_norm else parameters
    return _sort_like_terms(problem, parameters) if reorder else parameters
