"""Builds the nonlinear least-squares problem of a series."""

import numpy as np

from lsqgui.data.points import Points
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.solvers.nonlinear.problem import Problem


def build_problem(data: FitData, formula: Formula, points: Points) -> Problem:
    """Return the problem of fitting `formula` to the used `points`, with the weighting of `data`."""
    used = points.used
    weights = sufficient_statistics.compute_weights(used, sufficient_statistics.choose_weighting(data, "sigma_y"))
    with np.errstate(all="ignore"):
        sqrt_weights = None if weights is None else np.sqrt(weights)
    return Problem(formula, used.xs, used.y, sqrt_weights, used.sigma_x if len(used.xs) == 1 else None)


def estimate_y_magnitude(data: FitData, formula: Formula) -> float:
    """Return the maximum of |y|·√weight over a subsample of `data`."""
    problem = build_problem(data, formula, data.subsample(100))
    return float(np.abs(problem.y * (1.0 if problem.sqrt_weights is None else problem.sqrt_weights)).max())
