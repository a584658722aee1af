"""Detection of an equally good solution with two parameters swapped, such as absorption and elimination rates."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.solvers.nonlinear.multistart import solve_linear_parameters
from lsqgui.fitting.solvers.nonlinear.problem import Problem


class SymmetricSolution(NamedTuple):
    """The `values` of all the parameters after the two in `swapped_names` are exchanged."""

    swapped_names: tuple[str, str]
    parameters: Floats


@np.errstate(all="ignore")
def find_symmetric_solution(problem: Problem, parameters: Floats) -> SymmetricSolution | None:
    """Return a solution that swaps two nonlinear `parameters` and has the same residuals, or None.

    The linear parameters are refitted. A mere permutation of like terms does not count.
    """
    names = problem.formula.parameters
    pairs = list(combinations(map(names.index, problem.formula.nonlinear_parameters), 2))
    if not pairs:
        return None
    trials = np.tile(parameters[:, None], len(pairs) + 1)
    for column, (first, second) in enumerate(pairs, 1):
        trials[[first, second], column] = parameters[[second, first]]
    trials, residuals, _basis = solve_linear_parameters(problem, trials)
    residual_changes, sorted_magnitudes = np.abs(residuals - residuals[0]).max(1), np.sort(np.abs(trials), axis=0)
    for column, (first, second) in enumerate(pairs, 1):
        if residual_changes[column] <= 1e-6 * np.abs(residuals[0]).max() and not np.allclose(
            sorted_magnitudes[:, column], sorted_magnitudes[:, 0], 1e-3, 0
        ):
            return SymmetricSolution((names[first], names[second]), trials[:, column])
    return None
