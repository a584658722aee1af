"""The range of an expression over the parameters' confidence region, which is the expression's profile interval.

Where a pole splits that range, the result is the part that contains the estimate, with one or both ends infinite.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.singularities import list_singular_factors
from lsqgui.expressions.tree import Name, Node, Number
from lsqgui.fitting.inference.poles import crosses_pole
from lsqgui.fitting.models.formula import map_children
from lsqgui.fitting.result import Interval
from lsqgui.fitting.solvers.nonlinear.gauss_newton import Linearization

MAX_HALF_WIDTHS = 1000.0
"""A parameter that can move this many symmetric half-widths from its estimate is unbounded."""
_POLE_DISTANCE = 1e-9
"""A divisor that falls to this fraction of its value at the estimate is taken to reach zero."""
_GRID_SIZE, _MAX_SIGN_CHANGES = 2001, 20
_MAX_STEPS, _MAX_ITERATIONS, _START_COUNT = 80, 12, 2000
_STEP_LENGTHS = np.geomspace(4, 2.0**-24, 79)


@dataclass(frozen=True, eq=False)
class ConfidenceRegion:
    """The free parameters at which the SSE exceeds that of `optimum` by at most `radius`²."""

    optimum: Linearization
    linearize: Callable[[Floats], Linearization]
    crosses_pole: Callable[[Floats, Floats], bool]
    """Whether the model has a pole between two points, beyond which lies another part of the region."""
    radius: float
    basis: Floats
    offset: Floats
    """A result's parameters are `basis` @ (the free parameters) + `offset`."""
    compute_free_interval: Callable[[int], Interval]
    """The profile interval of the free parameter at an index."""
    _intervals: dict[tuple[Node, tuple[str, ...]], Interval] = field(default_factory=dict, init=False)

    @classmethod
    def from_ellipsoid(cls, values: Floats, factor: Floats) -> ConfidenceRegion:
        """Return the region of a linear model: `values` + `factor` @ u, for |u| ≤ 1."""
        size = factor.shape[1]

        def linearize(point: Floats) -> Linearization:
            r_factor = np.diag(np.append(np.ones(size), 0.0))
            r_factor[:-1, -1] = -point
            return Linearization(point, r_factor)

        optimum = linearize(np.zeros(size))
        return cls(optimum, linearize, lambda _start, _end: False, 1.0, factor, values, lambda _index: (-1.0, 1.0))

    @np.errstate(all="ignore")
    def compute_interval(self, node: Node, names: tuple[str, ...]) -> Interval:
        """Return the profile interval of `node`. `names` has the parameter of each row of `basis`."""
        if (node, names) not in self._intervals:
            expression = _Expression(self, node, names)
            free_indices = np.flatnonzero(expression.basis.any(0))
            if len(free_indices) == 1:
                interval = _scan_parameter(expression, int(free_indices[0]))
            else:
                interval = _find_limit(expression, -1), _find_limit(expression, 1)
            self._intervals[node, names] = interval
        return self._intervals[node, names]

    def compute_distance(self, linearization: Linearization) -> float:
        """Return √(increase in SSE at `linearization`)/`radius`, which is 0 at the optimum and 1 on the boundary."""
        return math.sqrt(max(linearization.sse - self.optimum.sse, 0.0)) / self.radius


class _Expression:
    """`node` as a function of the free parameters. Each row of `points` is one set of them."""

    def __init__(self, region: ConfidenceRegion, node: Node, names: tuple[str, ...]) -> None:
        self.region, self.node, self._names = region, node, tree.list_names(node)
        rows = [names.index(name) for name in self._names]
        self.basis, self.offset = region.basis[rows], region.offset[rows]
        self.center = region.optimum.parameters
        self.estimate = float(self.evaluate(self.center))
        self.singular_factors = list_singular_factors(node)

    def _bind_names(self, points: Floats) -> dict[str, Floats]:
        # A fixed parameter stays finite where a free one is infinite.
        values = np.where(self.basis.any(1), points @ self.basis.T, 0.0) + self.offset
        return dict(zip(self._names, values.T, strict=True))

    def evaluate(self, points: Floats) -> Floats:
        return evaluate(self.node, self._bind_names(points))

    def evaluate_parts(self, parts: list[Node], points: Floats) -> Floats:
        """Return one row for each subexpression in `parts`."""
        values = self._bind_names(points)
        return np.reshape([evaluate(part, values) for part in parts], (len(parts), *points.shape[:-1]))

    def compute_half_width(self, linearization: Linearization) -> float:
        """Return the half-width of the symmetric (delta-method) interval at `linearization`."""
        return self.region.radius * float(
            np.hypot.reduce(self.compute_gradient(linearization.parameters) @ linearization.covariance_factor)
        )

    def compute_gradient(self, point: Floats) -> Floats:
        partials = differentiate(self.node, self._bind_names(point), self._names)[1]
        return np.asarray(np.array([float(partials[name]) for name in self._names]) @ self.basis)

    def crosses_pole(self, start: Floats, end: Floats) -> bool:
        """Whether the expression or the model has a pole between `start` and `end`."""
        return self.region.crosses_pole(start, end) or crosses_pole(
            self.evaluate, lambda points: self.evaluate_parts(self.singular_factors, points).T, start, end
        )

    def evaluate_at_zero(self, point: Floats) -> float | None:
        """Return the value with each innermost subexpression that vanishes at `point` set to exactly zero.

        A search only approaches such a zero, and would give 4e-19 as the minimum of a². Return None if nothing
        vanishes, or if the expression does not tend to that value, as at a pole or for 0/0.
        """
        points = np.array([point, point + 0.01 * (self.center - point)])
        bindings = self._bind_names(points)

        def substitute_zeros(node: Node) -> Node:
            if (substituted := map_children(node, substitute_zeros)) != node or not tree.list_names(node):
                return substituted
            value, nearby = evaluate(node, bindings)
            if not abs(value) < 1e-4 * abs(nearby):
                return node
            return Number("0") if nearby > 0 else tree.build_negation(Number("0"))  # the sign matters in atan(1/a)

        if (substituted := substitute_zeros(self.node)) == self.node:
            return None
        exact, (value, nearby) = float(evaluate(substituted, self._bind_names(point))), self.evaluate(points)
        return exact + 0.0 if abs(value - exact) < abs(nearby - exact) / 2 else None  # −0.0 + 0.0 is 0.0

    def evaluate_extremum(self, point: Floats) -> float:
        """Return the value at a local extremum that a search has located at about `point`."""
        exact = self.evaluate_at_zero(point)
        return float(self.evaluate(point)) if exact is None else exact

    def compute_limit(self, point: Floats, retreat: float) -> float:
        """Return the value at `point`, or an infinity if it diverges there at least logarithmically.

        Moving the fraction `retreat` of the way to the estimate doubles the distance from the singularity.
        """
        if (exact := self.evaluate_at_zero(point)) is not None:
            return exact
        value, previous = self.evaluate(np.array([point, point + retreat * (self.center - point)]))
        diverges = abs(value - previous) > 0.01 * abs(value - self.estimate) + 1e-9 * abs(value)
        return math.copysign(math.inf, value - previous) if diverges else float(value)


def _scan_parameter(expression: _Expression, index: int) -> Interval:
    """Return the range of an expression that depends on the free parameter at `index` alone."""
    ends = expression.region.compute_free_interval(index)
    if isinstance(expression.node, Name):
        values = expression.basis[0, index] * np.array(ends) + expression.offset[0]
    else:
        values = np.concatenate([_scan_to_end(expression, index, end) for end in ends])
    return float(np.nanmin(values)), float(np.nanmax(values))


def _scan_to_end(expression: _Expression, index: int, end: float) -> Floats:
    """Return the expression's values from the estimate to `end`, or to the first pole before it."""
    start = expression.center[index]
    parts = [part for part in tree.walk(expression.node) if tree.list_names(part)] + expression.singular_factors

    def build_points(grid: Floats) -> Floats:
        points = np.tile(expression.center, (len(grid), 1))
        points[:, index] = grid
        return points

    def find_sign_changes(grid: Floats) -> list[int]:
        signs = np.nan_to_num(np.sign(expression.evaluate_parts(parts, build_points(grid))), nan=2.0)
        return list(np.flatnonzero(np.diff(signs).any(0)))

    def refine_extrema(values: Floats) -> Floats:
        """Return `values`, which are on `grid`, with an interior minimum and maximum located precisely."""
        for sign in (1, -1):
            best, subgrid = int(np.nan_to_num(sign * values, nan=-math.inf).argmax()), grid
            if 0 < best < len(values) - 1 and np.isfinite(values[best - 1 : best + 2]).all():
                position = best
                for _refinement in range(3):
                    subgrid = np.linspace(subgrid[position - 1], subgrid[position + 1], 257)
                    position = 1 + int((sign * expression.evaluate(build_points(subgrid[1:-1]))).argmax())
                values[best] = expression.evaluate_extremum(build_points(subgrid)[position])
        return values

    if math.isfinite(end):
        grid = np.linspace(start, end, _GRID_SIZE)
    else:
        scale = math.copysign(float(np.linalg.norm(expression.region.optimum.covariance_factor[index])), end)
        distances = np.append(np.geomspace(1e-4, 1e4, _GRID_SIZE), np.geomspace(1e4, 1e100, 200))
        grid = start + scale * np.append(0.0, distances)
    values = expression.evaluate(build_points(grid))
    limits: list[float] = []
    for cell in find_sign_changes(grid)[:_MAX_SIGN_CHANGES]:
        bracket = grid[cell : cell + 2]
        for _refinement in range(8):
            subgrid = np.linspace(bracket[0], bracket[1], 257)
            first = next(iter(find_sign_changes(subgrid)), 255)
            bracket = subgrid[first : first + 2]
        if bracket[0] == start:
            continue
        retreat = max(_POLE_DISTANCE, 8 * abs(np.spacing(bracket[0]) / (bracket[0] - start)))
        limit = expression.compute_limit(build_points(bracket + retreat * (start - bracket))[0], retreat)
        if math.isinf(limit):
            return np.append(refine_extrema(values[: cell + 1]), [*limits, limit])
        limits.append(limit)
    if math.isinf(end):
        limits.append(float(expression.evaluate(build_points(np.array([end]))[0])))
        # Where that is NaN, as for a²/(1 + a), the last finite point shows whether the expression diverges.
        limits.append(expression.compute_limit(build_points(grid[-1:])[0], 0.5))
    return np.append(refine_extrema(values), limits)


def _minimize_penalized(
    expression: _Expression, linearization: Linearization, target: float, weight: float
) -> Linearization:
    """Minimize SSE + (`weight`·(expression − `target`))² by Gauss–Newton. The minimum lies on the profile."""
    region = expression.region
    for _iteration in range(_MAX_ITERATIONS):
        value = float(expression.evaluate(linearization.parameters))
        gradient = expression.compute_gradient(linearization.parameters)
        row = weight * np.append(gradient, target - value)
        if not np.isfinite(row).all():
            break
        penalized = Linearization(
            linearization.parameters, np.asarray(np.linalg.qr(np.vstack([row, linearization.r_factor]), "r"))
        )
        if not (penalized.sse < math.inf and penalized.predicted_reduction > 1e-8 * region.radius**2):
            break
        steps = np.outer(_STEP_LENGTHS, penalized.compute_next_parameters() - linearization.parameters)
        # Each step also gets a second-order correction, with which it follows a curved contour of the expression.
        normal = linearization.covariance_factor @ (gradient @ linearization.covariance_factor)
        errors = value + steps @ gradient - expression.evaluate(linearization.parameters + steps)
        steps = np.vstack([steps, steps + np.outer(errors, normal / (normal @ gradient))])
        penalties = np.square(weight * (target - expression.evaluate(linearization.parameters + steps)))
        predicted = (
            np.square(steps @ linearization.r_factor[:, :-1].T - linearization.r_factor[:, -1]).sum(1) + penalties
        )
        lengths, is_candidate = np.tile(_STEP_LENGTHS, 2), predicted < penalized.sse
        while is_candidate.any():
            best = np.where(is_candidate, predicted, np.inf).argmin()
            trial = region.linearize(linearization.parameters + steps[best])
            is_better = trial.sse + penalties[best] < penalized.sse
            if is_better and not expression.crosses_pole(linearization.parameters, trial.parameters):
                linearization = trial
                break
            is_candidate &= lengths < lengths[best] / 4
        else:
            break
    return linearization


def _follow_profile(expression: _Expression, linearization: Linearization, side: int, step: float) -> float:
    """Return the limit reached from `linearization` by increasing `side`·expression, at first by `step`."""
    region, factors = expression.region, expression.singular_factors
    half_widths = region.radius * np.linalg.norm(region.optimum.covariance_factor, axis=1)
    initial_factors = expression.evaluate_parts(factors, expression.center)
    value, distance, multiplier = float(expression.evaluate(linearization.parameters)), 0.0, 0.0
    for iteration in range(_MAX_STEPS):
        progress.report(iteration / _MAX_STEPS)
        # An augmented Lagrangian: `multiplier` cancels the gradient of the SSE, so `weight` can stay moderate.
        scale = (
            max(step, 0.3 * min(abs(value - expression.estimate), expression.compute_half_width(linearization))) / 10
        )
        if not 0 < scale < math.inf:
            break
        target = value + side * step + multiplier * scale * scale
        trial = _minimize_penalized(expression, linearization, target, region.radius / scale)
        trial_value, trial_distance = float(expression.evaluate(trial.parameters)), region.compute_distance(trial)
        advance = side * (trial_value - value)
        if expression.crosses_pole(linearization.parameters, trial.parameters):  # the iterates bypassed the pole
            advance = -math.inf
        if abs(trial_distance - 1) < 1e-5 and advance >= 0:
            return trial_value
        secant = (1 - distance) / max(trial_distance - distance, 1e-9)
        if advance <= 0:
            step /= 4
        elif trial_distance > 1:
            step = min(advance, step) * max(secant, 0.1)
        else:
            linearization, value, distance = trial, trial_value, trial_distance
            multiplier = float(np.clip((target - value) / scale, -0.3, 0.3)) / scale
            step = max(advance, step / 30) * min(secant - 1, 3.0)
            relative_pole_distance = np.abs(
                expression.evaluate_parts(factors, linearization.parameters) / initial_factors
            ).min(initial=1.0)
            if relative_pole_distance < _POLE_DISTANCE:
                return expression.compute_limit(linearization.parameters, max(relative_pole_distance, 1e-14))
            is_remote = (np.abs(linearization.parameters - expression.center) > MAX_HALF_WIDTHS * half_widths).any()
            if is_remote and math.isinf(expression.compute_limit(linearization.parameters, 0.5)):
                return side * math.inf
        extent = abs(value - expression.estimate)
        if step <= 1e-7 * min(abs(value), extent) + 1e-12 * extent or value + step == value:
            break
    return expression.evaluate_extremum(linearization.parameters)


def _find_limit(expression: _Expression, side: int) -> float:
    """Return the lower (`side` = −1) or upper (1) limit of an expression in several free parameters."""
    region, center, factors = expression.region, expression.center, expression.singular_factors
    axes = region.radius * region.optimum.covariance_factor
    half_width = expression.compute_half_width(region.optimum)
    limit = _follow_profile(expression, region.optimum, side, half_width / 2) if half_width else expression.estimate
    if math.isinf(limit):
        return limit
    # That extremum is local. Sample the subspace on which the expression depends for a better starting point.
    rng, subspace = np.random.default_rng(0), np.linalg.qr((expression.basis @ axes).T)[0]
    directions = rng.standard_normal((_START_COUNT, subspace.shape[1]))
    directions *= rng.random((_START_COUNT, 1)) ** 0.25 / np.linalg.norm(directions, axis=1, keepdims=True)
    points = center + directions @ (axes @ subspace).T
    signs = np.sign(expression.evaluate_parts(factors, np.vstack([center, points])))
    is_on_branch = (signs[:, 1:] == signs[:, :1]).all(0)
    improvements = np.where(is_on_branch, np.nan_to_num(side * (expression.evaluate(points) - limit), posinf=0.0), 0.0)
    best = int(improvements.argmax())
    if not improvements[best] > 0 or region.crosses_pole(center, points[best]):
        return limit
    if region.compute_distance(start := region.linearize(points[best])) < 1:
        return _follow_profile(expression, start, side, improvements[best])
    return limit
