"""Updates a nonlinear fit during a drag from the previous solution, without a multi-start search."""

from functools import partial

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.solvers.formula.problems import build_problem
from lsqgui.fitting.solvers.nonlinear.constrained import ConstrainedSolution
from lsqgui.fitting.solvers.nonlinear.gauss_newton import (
    Linearization,
    OptimizeResult,
    compute_cholesky_r_factor,
    minimize_gauss_newton,
)
from lsqgui.fitting.solvers.nonlinear.multistart import LARGE_SUBSAMPLE_SIZE


class _NormalEquationsAccumulator:
    """The Gram matrix of the weighted [Jacobian, residuals] at fixed `parameters`.

    Moving one point among many changes the solution so little that this linearization stays valid.
    """

    def __init__(self, data: FitData, formula: Formula, parameters: Floats) -> None:
        self._build_problem, self._parameters = partial(build_problem, data, formula), parameters
        self.gram = np.zeros((len(parameters) + 1,) * 2)

    @np.errstate(all="ignore")
    def add(self, points: Points, sign: int) -> None:
        self.gram += sign * self._build_problem(points).compute_gram_matrix(self._parameters)


def refit_from_previous(data: FitData, previous: ConstrainedSolution) -> ConstrainedSolution | None:
    """Return the solution for `data` by Gauss–Newton from `previous`, or None if it has not converged."""
    formula, parameters = previous.reduced_model.formula, previous.optimize_result.linearization.parameters
    if data.n > LARGE_SUBSAMPLE_SIZE:
        accumulator = data.get_accumulator(
            "normal equations",
            lambda: _NormalEquationsAccumulator(data, formula, parameters),
            (formula, parameters.tobytes()),
        )
        if (r_factor := compute_cholesky_r_factor(accumulator.gram)) is not None:
            linearization = Linearization(parameters, r_factor)
            if linearization.predicted_reduction < 1e-3 * linearization.sse:
                return ConstrainedSolution(
                    previous.reduced_model, OptimizeResult(linearization.move_to_minimum(), True)
                )
    solution = ConstrainedSolution(
        previous.reduced_model, minimize_gauss_newton(build_problem(data, formula, data.points), parameters, 1e-4)
    )
    return solution if solution.optimize_result.converged else None
