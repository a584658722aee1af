"""Exact linear least squares under linear constraints, as a convex quadratic program.

DAQP estimates the active set in floating point. The KKT system is then solved and verified in rational arithmetic. If
the estimate is wrong or DAQP is not installed, Goldfarb and Idnani's dual active-set method completes it.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq, fmpq_mat

from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint

_DAQP_EQUALITY = 5  # DAQP's flags for "active" and "immutable"
_DAQP_INFINITY = 1e30


def build_kkt_matrix(normal_matrix: fmpq_mat, active: Sequence[Constraint]) -> fmpq_mat:
    """Return the KKT matrix [[N, Aᵀ], [A, 0]], for N = `normal_matrix` and the rows A of the `active` constraints."""
    if not active:
        return normal_matrix
    upper_rows = [[*row, *(constraint.row[i] for constraint in active)] for i, row in enumerate(normal_matrix.tolist())]
    return rationals.build_matrix(
        [*upper_rows, *([*constraint.row, *[rationals.ZERO] * len(active)] for constraint in active)]
    )


def solve_quadratic_program(
    normal_matrix: fmpq_mat, rhs: fmpq_mat, constraints: Sequence[Constraint]
) -> tuple[list[fmpq], list[Constraint]] | None:
    """Minimize ½xᵀNx − `rhs`ᵀx subject to `constraints`, for N = `normal_matrix`.

    Return x and a linearly independent active set, or None if the constraints are infeasible.
    """
    size = normal_matrix.nrows()

    def solve_kkt(upper_rhs: Sequence[fmpq], bounds: Sequence[fmpq]) -> tuple[list[fmpq], list[fmpq]]:
        entries = build_kkt_matrix(normal_matrix, active).solve(rationals.build_column([*upper_rhs, *bounds])).entries()
        return entries[:size], [-multiplier for multiplier in entries[size:]]

    active = _select_independent(
        [constraint for constraint in constraints if constraint.is_equality]
        + _estimate_active_set(normal_matrix, rhs, constraints)
    )
    while True:
        point, multipliers = solve_kkt(rhs.entries(), [constraint.bound for constraint in active])
        dual_feasible = [
            constraint
            for constraint, multiplier in zip(active, multipliers, strict=True)
            if constraint.is_equality or multiplier > 0
        ]
        if len(dual_feasible) == len(active):
            break
        active = dual_feasible
    if any(constraint.is_equality and constraint.compute_slack(point) for constraint in constraints):
        return None

    while violated := next((constraint for constraint in constraints if constraint.compute_slack(point) < 0), None):
        new_multiplier = rationals.ZERO
        while violated.compute_slack(point) < 0:
            direction, multiplier_changes = solve_kkt(violated.row, [rationals.ZERO] * len(active))
            slack_rate = rationals.dot(violated.row, direction)
            step_limits = [(-violated.compute_slack(point) / slack_rate, -1)] if slack_rate else []
            step_limits += [
                (-multipliers[i] / change, i)
                for i, change in enumerate(multiplier_changes)
                if change < 0 and not active[i].is_equality
            ]
            if not step_limits:
                return None
            step, released_index = min(step_limits)
            point = [value + step * change for value, change in zip(point, direction, strict=True)]
            multipliers = [value + step * change for value, change in zip(multipliers, multiplier_changes, strict=True)]
            new_multiplier += step
            if released_index >= 0:
                del active[released_index], multipliers[released_index]
        active.append(violated)
        multipliers.append(new_multiplier)
    return point, [
        constraint
        for constraint, multiplier in zip(active, multipliers, strict=True)
        if constraint.is_equality or multiplier
    ]


def _select_independent(constraints: list[Constraint]) -> list[Constraint]:
    """Return a maximal linearly independent subset of `constraints`, preferring the earlier ones."""
    if not constraints:
        return []
    echelon, rank = rationals.build_matrix([constraint.row for constraint in constraints]).transpose().rref()
    return [
        next(constraint for constraint, entry in zip(constraints, row, strict=True) if entry)
        for row in echelon.tolist()[:rank]
    ]


def _estimate_active_set(normal_matrix: fmpq_mat, rhs: fmpq_mat, constraints: Sequence[Constraint]) -> list[Constraint]:
    """Return the inequalities that are active in DAQP's floating-point solution, or none if it fails."""
    try:
        import daqp
    except ModuleNotFoundError:  # it has no wheel for Windows on Arm
        return []

    with np.errstate(all="ignore"):
        hessian = rationals.to_float_array(normal_matrix)
        scale = np.diag(hessian) ** -0.5
        rows = rationals.to_float_array(rationals.build_matrix([constraint.row for constraint in constraints])) * scale
        row_norms = np.linalg.norm(rows, axis=1)
        lower_bounds = np.array([rationals.to_float(constraint.bound) for constraint in constraints]) / row_norms
        problem = [
            hessian * scale * scale[:, None],
            -rationals.to_float_array(rhs)[:, 0] * scale,
            rows / row_norms[:, None],
        ]
    if not all(np.isfinite(part).all() for part in (*problem, lower_bounds)):
        return []
    is_equality = np.array([constraint.is_equality for constraint in constraints])
    sense = np.where(is_equality, _DAQP_EQUALITY, 0).astype(np.intc)
    *_solution, status, info = daqp.solve(
        *problem, np.where(is_equality, lower_bounds, _DAQP_INFINITY), lower_bounds, sense
    )
    return [
        constraint
        for constraint, multiplier in zip(constraints, info["lam"], strict=True)
        if multiplier and status > 0 and not constraint.is_equality
    ]
