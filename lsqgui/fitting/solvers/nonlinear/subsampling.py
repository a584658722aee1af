"""Selection of a subset of rows for the global search, such that narrow peaks are represented."""

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.fitting.solvers.nonlinear.problem import Problem

_MAX_FEATURES, _MAX_BINS = 3, 30_000
_MAX_SORTED_ROWS = 200_000
_MIN_PROMINENCE = 8.0
"""A feature's height in median absolute deviations. For normal noise this is over 5σ."""


def _find_narrow_features(y: Floats, bin_size: int) -> list[tuple[int, int]]:
    """Return the (start, end) index ranges of the most prominent peaks or dips in `y`.

    Prominence is a second difference of bin means. `bin_size` is tripled repeatedly to cover all widths.
    """
    means, features = y[: len(y) // bin_size * bin_size].reshape(-1, bin_size).mean(1), []
    while len(means) >= 100:
        prominences = np.abs(means[2:-2] - (means[:-4] + means[4:]) / 2)
        noise_level = np.median(prominences) + 1e-9 * prominences.max()
        for _feature in range(_MAX_FEATURES):
            index = int(prominences.argmax())
            if prominences[index] > _MIN_PROMINENCE * noise_level:
                start, end = max(index - 1, 0) * bin_size, min((index + 6) * bin_size, len(y))
                features.append((prominences[index] / noise_level, start, end))
            prominences[max(index - 4, 0) : index + 5] = 0
        means, bin_size = means[: len(means) // 3 * 3].reshape(-1, 3).mean(1), 3 * bin_size
    disjoint_ranges: list[tuple[int, int]] = []
    for _height, start, end in sorted(features, reverse=True):
        if all(end <= low or high <= start for low, high in disjoint_ranges):
            disjoint_ranges.append((start, end))
    return disjoint_ranges[:_MAX_FEATURES]


def _argsort_approximately(x: Floats) -> Indices:
    """Return indices that sort `x` to about eight digits.

    Each index is packed into the low bits of its value, since sort is four times as fast as argsort.
    """
    keys, index_mask = (x - x.min()).view(np.int64), (1 << len(x).bit_length()) - 1
    keys &= ~index_mask
    keys |= np.arange(len(x))
    keys.sort()
    keys &= index_mask
    return np.asarray(keys)


def subsample_problem(problem: Problem, target_size: int) -> Problem:
    """Return `problem` restricted to about `target_size` rows, or unchanged if it has no more than that.

    The rows are a sample stratified by x, the extrema of each predictor, local extrema of y, and extra rows in narrow
    features of y.
    """
    row_count, x = len(problem), problem.xs[0]
    if row_count <= target_size:
        return problem
    is_sorted = (x[:-1] <= x[1:]).all()
    may_have_peak = len(problem.formula.nonlinear_parameters) > 1  # a peak needs a location and a width
    if row_count > _MAX_SORTED_ROWS and not (is_sorted or may_have_peak):
        return subsample_problem(problem.select_rows(slice(None, None, row_count // _MAX_SORTED_ROWS + 1)), target_size)
    order = None if is_sorted else _argsort_approximately(x)
    y = problem.y if order is None else problem.y[order]
    edges = np.linspace(0, row_count, target_size * 3 // 4 + 1)
    rows: list[Indices] = [(edges[:-1] + np.random.default_rng(0).random(len(edges) - 1) * np.diff(edges)).astype(int)]
    # Take local extrema, not global ones, since a peak may lie on a sloping baseline.
    bin_count = target_size // 8
    bin_size = row_count // bin_count
    bins = y[: bin_count * bin_size].reshape(bin_count, bin_size)
    rows += [find_index(bins, axis=1) + np.arange(bin_count) * bin_size for find_index in (np.argmin, np.argmax)]
    if row_count > 2 * target_size:
        features = _find_narrow_features(y, row_count // _MAX_BINS + 1)
        rows += [np.linspace(start, end - 1, target_size // 10).astype(int) for start, end in features]
    ranks = np.concatenate(rows)
    x_extrema = [find_index(column) for column in problem.xs for find_index in (np.argmin, np.argmax)]
    return problem.select_rows(np.union1d(ranks if order is None else order[ranks], x_extrema))
