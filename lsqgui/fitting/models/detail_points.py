"""Where a formula's curve may have features that a grid of x is too coarse to show.

A narrow peak, dip or step lies at a zero or an extremum of an inner expression, such as x − mu, which itself varies
slowly enough for the grid. A high-frequency sinusoid is detected from the change in its phase.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.singularities import iterate_factors, list_singular_factors
from lsqgui.expressions.tree import Call, Node, Power, Sum
from lsqgui.fitting.models.formula import Formula, compute_degree, is_sinusoid

_DISTANCES = np.append(np.geomspace(1e-12, 1e-5, 24, endpoint=False), np.geomspace(1e-5, 2, 72))
_OFFSETS = np.concatenate([-_DISTANCES[::-1], [0.0], _DISTANCES])
"""From a feature's center, in grid cells. Geometric spacing resolves a feature of any width."""
_MAX_PHASE_STEP = np.pi / 16
_MAX_POINTS_PER_CELL, _MAX_POINTS = 128, 100_000


class _InnerExpressions(NamedTuple):
    """The subexpressions in x at whose zeros a feature may lie, and the `phases` of trigonometric functions."""

    linear: list[Node]
    nonlinear: list[Node]
    multimodal: list[Node]
    """Those of `nonlinear` that may approach zero at an extremum without changing sign."""
    phases: list[Node]


@lru_cache(maxsize=64)
def _list_inner_expressions(formula: Formula) -> _InnerExpressions:
    x = formula.predictors[0]

    def depends_on_x(node: Node) -> bool:
        return x in tree.list_names(node)

    def reduce_sum(node: Node) -> list[Node]:
        """Return `node`, and for a sum with one term in x also that term's factors, whose extrema it shares."""
        terms = list(filter(depends_on_x, tree.get_children(node)))
        if isinstance(node, Sum) and len(terms) == 1 and compute_degree(node, {x}) > 1:
            return [node, *(part for factor in iterate_factors(terms[0]) for part in reduce_sum(factor))]
        return [node]

    parts = list(filter(depends_on_x, tree.walk(formula.node)))
    operands = [
        child
        for part in parts
        if isinstance(part, Power | Call) and not is_sinusoid(part)
        for child in tree.get_children(part)
    ]
    operands += list_singular_factors(formula.node)
    factors = (part for operand in operands for factor in iterate_factors(operand) for part in reduce_sum(factor))
    inner = list(dict.fromkeys(filter(depends_on_x, factors)))
    nonlinear = [node for node in inner if compute_degree(node, {x}) > 1]
    multimodal = [
        node for node in nonlinear if is_sinusoid(node) or sum(map(depends_on_x, tree.get_children(node))) > 1
    ]
    phases = [part.argument for part in parts if isinstance(part, Call) and part.function in ("sin", "cos", "tan")]
    return _InnerExpressions([node for node in inner if node not in nonlinear], nonlinear, multimodal, phases)


def _find_zeros(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """Return a zero of `function` for each cell of the grid `x` in which its sign changes, by the secant method."""
    y = function(x)
    cells = np.flatnonzero(np.abs(np.diff(np.sign(y))) > 0)
    if not len(cells):
        return x[:0]
    previous, current, previous_y, current_y = x[cells], x[cells + 1], y[cells], y[cells + 1]
    for _iteration in range(5):
        step = np.where(current_y != previous_y, current_y * (current - previous) / (current_y - previous_y), 0.0)
        if not (np.abs(step) > 1e-9 * (x[cells + 1] - x[cells])).any():
            break
        previous, previous_y, current = current, current_y, (current - step).clip(x[cells], x[cells + 1])
        current_y = function(current)
    return current


def _subdivide_cells(x: Floats, phase: Floats) -> Floats:
    """Return points in each cell of `x` over which `phase` advances by more than `_MAX_PHASE_STEP`."""
    max_count = min(_MAX_POINTS_PER_CELL, _MAX_POINTS // len(x))
    counts = np.nan_to_num(np.abs(np.diff(phase)) / _MAX_PHASE_STEP).clip(0, max_count).astype(np.intp)
    if not counts.any():
        return x[:0]
    cells = np.repeat(np.arange(len(counts)), counts)
    indices_in_cell = np.arange(len(cells)) - (np.cumsum(counts) - counts)[cells]
    # Evenly spaced points would alias a frequency too high for `max_count`; random ones sample its envelope.
    jitter = np.where(counts[cells] < max_count, 0.0, np.random.default_rng(0).random(len(cells)) - 0.5)
    return np.asarray(x[cells] + np.diff(x)[cells] * (indices_in_cell + 1 + jitter) / (counts[cells] + 1))


@np.errstate(all="ignore")
def list_detail_points(formula: Formula, parameters: Mapping[str, float], x: Floats) -> Floats:
    """Return unsorted x values that resolve the features of `formula` at `parameters` within the ascending grid `x`."""
    inner, predictor = _list_inner_expressions(formula), formula.predictors[0]

    def bind_value(node: Node) -> Callable[[Floats], Floats]:
        return lambda points: evaluate(node, {**parameters, predictor: points})

    def bind_derivative(node: Node) -> Callable[[Floats], Floats]:
        return lambda points: np.asarray(
            differentiate(node, {**parameters, predictor: points}, [predictor])[1][predictor]
        )

    phase_points = np.concatenate([x[:0], *(_subdivide_cells(x, bind_value(phase)(x)) for phase in inner.phases)])
    grid = np.union1d(x, phase_points) if len(phase_points) and inner.nonlinear else x
    zeros = [x[:0], *(_find_zeros(bind_value(node), grid) for node in inner.nonlinear)]
    zeros += [_find_zeros(bind_derivative(node), grid) for node in inner.multimodal]
    for node in inner.linear:
        left, right = bind_value(node)(x[[0, -1]])
        zeros.append(np.array([x[0] + (x[-1] - x[0]) * left / (left - right)]))
    centers = np.concatenate(zeros)
    centers = centers[(centers >= x[0]) & (centers <= x[-1])]
    if not 0 < len(centers) * len(_OFFSETS) <= _MAX_POINTS:
        return np.append(phase_points, centers)
    cells = np.searchsorted(x, centers).clip(1, len(x) - 1)
    points = centers[:, None] + (x[cells] - x[cells - 1])[:, None] * _OFFSETS
    return np.append(phase_points, points[(points >= x[0]) & (points <= x[-1])])
