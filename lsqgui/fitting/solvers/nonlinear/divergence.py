"""Detection of fits whose parameters tend to infinity, because the SSE has no finite minimum."""

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.solvers.nonlinear.candidates import CandidateGenerator
from lsqgui.fitting.solvers.nonlinear.gauss_newton import Linearization
from lsqgui.fitting.solvers.nonlinear.multistart import SMALL_SUBSAMPLE_SIZE
from lsqgui.fitting.solvers.nonlinear.problem import Problem
from lsqgui.fitting.solvers.nonlinear.subsampling import subsample_problem

_CANDIDATE_COUNT = 40
_RANK_TOLERANCE = 1e-7


def _compute_max_rank(problem: Problem, candidates: Floats) -> int:
    """Return the highest numerical rank of the Jacobian over the columns of `candidates`."""
    jacobians = problem.compute_augmented_jacobian(candidates, problem.formula.parameters)[:, :-1]
    jacobians = np.nan_to_num(jacobians / np.abs(jacobians).max(2, keepdims=True))
    singular_values = np.linalg.svd(jacobians, compute_uv=False)
    return int((singular_values > _RANK_TOLERANCE * singular_values[:, :1]).sum(1).max())


@np.errstate(all="ignore")
def has_diverged(problem: Problem, linearization: Linearization) -> bool:
    """Whether the Jacobian at `linearization` is rank-deficient because parameters have diverged.

    K and V diverge when V·x/(K + x) is fitted to a straight line. The rank is then deficient at all nearby parameters,
    but higher at the scales that the formula suggests. By contrast, a·b·x is deficient everywhere, and two equal time
    constants are deficient only where they are equal.
    """
    if not linearization.unidentifiable_mask.any() or not linearization.parameters.all():
        return False
    small_subsample, rng = subsample_problem(problem, SMALL_SUBSAMPLE_SIZE), np.random.default_rng(0)
    nearby = linearization.parameters[:, None] * rng.uniform(
        0.85, 1.15, (len(linearization.parameters), _CANDIDATE_COUNT)
    )
    plausible = CandidateGenerator(small_subsample, rng).generate_candidates(
        _CANDIDATE_COUNT, np.zeros(len(small_subsample)), None
    )
    return (
        _compute_max_rank(small_subsample, nearby) <= linearization.rank < _compute_max_rank(small_subsample, plausible)
    )
