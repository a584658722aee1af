"""Profile-likelihood intervals of the parameters of a nonlinear fit."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.singularities import list_singular_factors
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.inference.confidence_region import MAX_HALF_WIDTHS, ConfidenceRegion
from lsqgui.fitting.inference.poles import crosses_pole
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.result import Interval
from lsqgui.fitting.solvers.nonlinear.gauss_newton import Linearization, minimize_gauss_newton
from lsqgui.fitting.solvers.nonlinear.problem import Problem

_MAX_STEPS = 60
_MAX_MAGNITUDE = 1e280
"""Beyond this, a parameter's derivative underflows and the refit is unreliable."""


def build_region(
    problem: Problem, optimum: Linearization, radius: float, basis: Floats, offset: Floats
) -> ConfidenceRegion:
    """Return the region where the SSE of `problem` exceeds that at `optimum` by at most `radius`².

    The reported parameters are `basis` @ (the parameters of `problem`) + `offset`.
    """
    return ConfidenceRegion(
        optimum=optimum,
        linearize=partial(Linearization.from_problem, problem),
        crosses_pole=partial(_crosses_pole, problem, list_singular_factors(problem.formula.node)),
        radius=radius,
        basis=basis,
        offset=offset,
        compute_free_interval=cache(partial(_compute_profile_interval, problem, optimum, radius)),
    )


def _crosses_pole(problem: Problem, divisors: list[Node], start: Floats, end: Floats) -> bool:
    def evaluate_divisors(points: Floats) -> Floats:
        bindings = problem.bind_variables(points.T)
        return np.hstack([evaluate(divisor, bindings) + np.zeros((len(points), 1)) for divisor in divisors])

    return bool(divisors) and crosses_pole(
        lambda points: problem.compute_augmented_jacobian(points.T, ()), evaluate_divisors, start, end
    )


@np.errstate(all="ignore")
def _compute_profile_interval(problem: Problem, optimum: Linearization, radius: float, index: int) -> Interval:
    """Return the profile interval of the parameter at `index`.

    At each limit the SSE, minimized over the other parameters, exceeds that at `optimum` by `radius`². A limit may
    instead be a pole, the edge of the formula's domain, or infinite.
    """
    formula, is_other = problem.formula, np.arange(len(optimum.parameters)) != index
    tangent = (
        optimum.covariance_factor
        @ (optimum.covariance_factor[index] / np.hypot.reduce(optimum.covariance_factor[index], initial=0.0))
        * radius
    )
    estimate, name = optimum.parameters[index], formula.parameters[index]
    divisors = [factor for factor in list_singular_factors(formula.node) if name in tree.list_names(factor)]
    if not 0 < tangent[index] < math.inf:
        return -math.inf, math.inf

    def refit(offset: float, start: Floats, initial_values: Floats) -> tuple[float, Floats]:
        """Fix the parameter `offset` symmetric half-widths from its estimate, and refit from `initial_values`.

        Return the distance √(increase in SSE)/`radius` and all the parameters. The distance is infinite on overflow, or
        if a pole separates the result from `start`.
        """
        value = float(estimate + offset * tangent[index])
        fixed_formula = Formula(
            tree.substitute_names(formula.node, {name: tree.build_literal(value)}), formula.predictors
        )
        minimum = minimize_gauss_newton(
            replace(problem, formula=fixed_formula), initial_values[is_other], 0.003
        ).linearization
        parameters = np.insert(minimum.parameters, index, value)
        if np.abs(parameters).max() > _MAX_MAGNITUDE or _crosses_pole(problem, divisors, start, parameters):
            return math.inf, parameters
        return math.sqrt(max(minimum.sse - optimum.sse, 0.0)) / radius, parameters

    def find_limit(side: int) -> float:
        """Return the lower (`side` = −1) or upper (1) limit, by bracketing the offset at which the distance is 1."""
        inner_offset, outer_offset, inner_distance, outer_distance, offset = 0.0, math.inf, 0.0, math.inf, 0.5
        start, direction, was_inside, unscaled_outer_distance = optimum.parameters, tangent * side, True, 0.0
        for iteration in range(_MAX_STEPS):
            progress.report(iteration / _MAX_STEPS)
            distance, parameters = refit(side * offset, start, start + direction * (offset - inner_offset))
            if abs(distance - 1) < 1e-5:
                return float(parameters[index])
            # Illinois method: halve the residual of an endpoint that is retained twice, or regula falsi stalls.
            if distance < 1:
                outer_distance = (1 + outer_distance) / 2 if was_inside else outer_distance
                secant_step = (offset - inner_offset) * (1 - distance) / max(distance - inner_distance, 1e-12)
                direction = (parameters - start) / (offset - inner_offset)
                inner_offset, inner_distance, start = offset, distance, parameters
            else:
                inner_distance = inner_distance if was_inside else (1 + inner_distance) / 2
                outer_offset, outer_distance, unscaled_outer_distance = offset, distance, distance
            was_inside = distance < 1
            if inner_offset > MAX_HALF_WIDTHS:
                return side * math.inf
            if outer_offset - inner_offset < 1e-6 * inner_offset:
                break
            if math.isinf(outer_offset):
                offset = inner_offset + min(secant_step, inner_offset) if inner_offset < 2 else 2 * inner_offset
            else:
                fraction = (1 - inner_distance) / (outer_distance - inner_distance) if outer_distance < 3 else 0.5
                offset = inner_offset + (outer_offset - inner_offset) * min(max(fraction, 0.001), 0.999)
        # The bracket has closed on a pole or on the edge of the domain, which is most often zero.
        contains_zero = inner_offset <= -side * estimate / tangent[index] <= outer_offset * (1 + 1e-9) < math.inf
        # Just short of a pole at zero, the amplitude of exp(−x/tau) overflows, and the SSE jumps.
        has_overflowed = (
            divisors == [Name(name)] and 0 < start[index] / estimate < 0.1 and unscaled_outer_distance > 1.01
        )
        return 0.0 if contains_zero or has_overflowed else float(start[index])

    return find_limit(-1), find_limit(1)
