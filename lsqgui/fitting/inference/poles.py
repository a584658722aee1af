"""Detection of a pole on the line segment between two parameter vectors."""

from collections.abc import Callable

import numpy as np

from lsqgui.arrays import Floats

Evaluator = Callable[[Floats], Floats]
"""Maps each row of parameters to a row of values."""


def crosses_pole(function: Evaluator, divisors: Evaluator, start: Floats, end: Floats) -> bool:
    """Whether one of `divisors` changes sign from `start` to `end`, at a point where `function` is not smooth.

    A removable singularity, as at k = 0 in (1 − exp(−k·x))/k, is no pole.
    """

    def interpolate(fractions: Floats) -> Floats:
        return start + np.outer(fractions, end - start)

    before, after = divisors(np.array([start, end]))
    crossings = np.flatnonzero(np.sign(before) * np.sign(after) < 0)
    if not len(crossings):
        return False
    crossings = crossings[np.argsort(np.abs(before / (before - after))[crossings])]
    for index in np.unique(crossings[[0, len(crossings) // 2, -1]]):
        fractions = np.array([0.0, 1.0])
        for _refinement in range(6):
            grid = np.linspace(fractions[0], fractions[1], 17)
            cell = int(np.argmax(np.sign(divisors(interpolate(grid))[1:, index]) != np.sign(before[index])))
            fractions = grid[cell : cell + 2]
        # A smooth function changes twice as much over twice the distance.
        values = function(interpolate(fractions.mean() + np.array([1e-4, -1e-4, 2e-4, -2e-4])))
        narrow_difference, wide_difference = values[0] - values[1], values[2] - values[3]
        if not np.linalg.norm(wide_difference - 2 * narrow_difference) < 0.1 * np.linalg.norm(wide_difference):
            return True
    return False
