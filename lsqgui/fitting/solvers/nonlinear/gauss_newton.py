"""Damped Gauss–Newton iteration to a local minimum of the SSE, with its convergence test and covariance."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lsqgui.arrays import Floats, Mask
from lsqgui.fitting.solvers.nonlinear.problem import Problem

_MAX_QR_ROWS = 20_000
"""Above this, the normal equations replace the slower QR decomposition where they are well conditioned."""
_MAX_CONFIRMED_ROWS = 200_000
"""Above this, a negligible last step is taken without another pass over the rows."""
_MAX_ITERATIONS = 200
_RANK_TOLERANCE = 1e-9
_MIN_COLUMN_NORM = 1e-290
"""A Jacobian column with a smaller norm counts as zero, since its reciprocal would overflow."""
_MAX_CHOLESKY_CONDITION = 1e4
"""The normal equations square the condition number. Up to this one, enough digits remain."""


def compute_cholesky_r_factor(gram: Floats) -> Floats | None:
    """Return the upper triangular R with RᵀR = `gram`, by Cholesky's method, or None if it is ill-conditioned."""
    scale = np.sqrt(np.diag(gram))
    if not (np.isfinite(gram).all() and scale.all()):
        return None
    scaled = gram / scale / scale[:, None]
    return np.linalg.cholesky(scaled).T * scale if np.linalg.cond(scaled) < _MAX_CHOLESKY_CONDITION**2 else None


def _compute_r_factor(problem: Problem, parameters: Floats) -> Floats:
    """Return R of the QR decomposition of the weighted [J r] at `parameters`."""
    if (
        len(problem) > _MAX_QR_ROWS
        and (cholesky_factor := compute_cholesky_r_factor(problem.compute_gram_matrix(parameters))) is not None
    ):
        return cholesky_factor
    size = len(parameters) + 1
    r_factor = np.zeros((size, size))
    for block in problem.iterate_blocks():
        r_factor = np.asarray(
            np.linalg.qr(np.vstack([r_factor, block.compute_full_augmented_jacobian(parameters).T]), "r")
        )
    return r_factor


class _ScaledSvd(NamedTuple):
    """The SVD U·S·Vᵀ of the weighted Jacobian, after its columns are scaled to unit norm."""

    column_norms: Floats
    singular_values: Floats
    right_vectors: Floats
    """Vᵀ, with one singular vector in each row."""
    projected_residuals: Floats
    """Uᵀr, for the weighted residuals r."""


@dataclass(frozen=True)
class Linearization:
    """The Gauss–Newton model of the SSE at `parameters`.

    `r_factor` is R in the QR decomposition of the weighted [J r], for the Jacobian J and the residuals r.
    """

    parameters: Floats
    r_factor: Floats

    @classmethod
    def from_problem(cls, problem: Problem, parameters: Floats) -> Linearization:
        """Linearize `problem` at `parameters`."""
        return cls(parameters, _compute_r_factor(problem, parameters))

    @cached_property
    def sse(self) -> float:
        """The weighted sum of squared residuals, or infinity if a residual or a derivative is not finite."""
        last_column = self.r_factor[:, -1]
        return float(last_column @ last_column) if np.isfinite(self.r_factor).all() else np.inf

    @cached_property
    def _svd(self) -> _ScaledSvd:
        jacobian = self.r_factor[:-1, :-1]
        column_norms = np.hypot.reduce(jacobian, axis=0, initial=0.0)
        column_norms = np.where(column_norms > _MIN_COLUMN_NORM, column_norms, 1.0)
        left_vectors, singular_values, right_vectors = np.linalg.svd(jacobian / column_norms)
        return _ScaledSvd(column_norms, singular_values, right_vectors, left_vectors.T @ self.r_factor[:-1, -1])

    @cached_property
    def _rank_mask(self) -> Mask:
        return self._svd.singular_values > _RANK_TOLERANCE

    @property
    def rank(self) -> int:
        """The numerical rank of the Jacobian."""
        return int(self._rank_mask.sum())

    @property
    def condition_number(self) -> float:
        """The condition number of the column-scaled Jacobian, or infinity if it is rank-deficient."""
        singular_values = self._svd.singular_values if len(self.parameters) else np.ones(1)
        return float(singular_values[0] / singular_values[-1]) if self._rank_mask.all() else np.inf

    @property
    def unidentifiable_mask(self) -> Mask:
        """A mask of the unidentifiable parameters: those with a component in the null space of the Jacobian."""
        return np.asarray(np.linalg.norm(self._svd.right_vectors[~self._rank_mask], axis=0) > 1e-4)

    @property
    def ill_determined_mask(self) -> Mask:
        """A mask of the parameters with a large component in the Jacobian's last singular vector."""
        return np.asarray(np.abs(self._svd.right_vectors[-1]) > 0.1)

    @cached_property
    def covariance_factor(self) -> Floats:
        """L with L·Lᵀ = (JᵀWJ)⁺, the covariance of the parameters for unit residual variance."""
        column_norms, singular_values, right_vectors, _projected_residuals = self._svd
        return (right_vectors[self._rank_mask] / singular_values[self._rank_mask, None] / column_norms).T

    @cached_property
    def predicted_reduction(self) -> float:
        """The decrease in SSE that is predicted for an undamped step."""
        projected_residuals = self._svd.projected_residuals[self._rank_mask]
        return float(projected_residuals @ projected_residuals)

    def move_to_minimum(self) -> Linearization:
        """Return the linearization after an undamped step, which must be too short to change the Jacobian."""
        r_factor = self.r_factor.copy()
        r_factor[:-1, -1] = 0
        return Linearization(self.compute_next_parameters(), r_factor)

    def compute_next_parameters(self, damping: float = 0.0) -> Floats:
        """Return the parameters after one Levenberg–Marquardt step. A `damping` of 0 gives the Gauss–Newton step."""
        column_norms, singular_values, right_vectors, projected_residuals = self._svd
        step_components = np.where(
            self._rank_mask, singular_values * projected_residuals / (singular_values * singular_values + damping), 0.0
        )
        return np.asarray(self.parameters + step_components @ right_vectors / column_norms)


@dataclass(frozen=True)
class OptimizeResult:
    """The `linearization` at the last iterate, and whether the iteration `converged`."""

    linearization: Linearization
    converged: bool


def _zero_negligible_coefficients(
    problem: Problem, linearization: Linearization, residual_tolerance: float
) -> Linearization:
    """Zero each linear parameter that an exact fit does not need, so that its term's parameters are unidentifiable."""
    linear_indices = [problem.formula.parameters.index(name) for name in problem.formula.linear_parameters]
    max_sse = max(2 * linearization.sse, residual_tolerance**2)
    for index in sorted(
        linear_indices, key=lambda k: np.linalg.norm(linearization.r_factor[:, k] * linearization.parameters[k])
    ):
        other_indices = [k for k in linear_indices if k != index and linearization.parameters[k]]
        parameters = linearization.parameters.copy()
        residuals = linearization.r_factor[:, -1] + linearization.r_factor[:, index] * parameters[index]
        jacobian = linearization.r_factor[:, other_indices]
        step = np.linalg.lstsq(jacobian, residuals)[0]
        if np.square(residuals - jacobian @ step).sum() <= max_sse:
            parameters[other_indices] += step
            parameters[index] = 0.0
            linearization = (
                trial if (trial := Linearization.from_problem(problem, parameters)).sse <= max_sse else linearization
            )
    return linearization


def _estimate_quantization_sse(problem: Problem, linearization: Linearization) -> float:
    """Return the excess SSE due to the spacing of floats at location parameters far from zero, such as timestamps."""
    is_location = np.isin(problem.formula.parameters, problem.formula.location_parameters)
    return float(np.square(linearization.r_factor[:, :-1] * np.spacing(linearization.parameters) * is_location).sum())


@np.errstate(all="ignore")
def minimize_gauss_newton(problem: Problem, initial_values: Floats, tolerance: float | None = None) -> OptimizeResult:
    """Minimize the SSE of `problem` from `initial_values` by Gauss–Newton, with Levenberg–Marquardt damping.

    The iteration stops when the next step is shorter than `tolerance` standard errors, by default 1e-13, or 1e-6 for
    many rows. It has converged if the fit is exact, or if that step is within max(`tolerance`, 0.01) standard errors.
    """
    current, damping, row_count = Linearization.from_problem(problem, initial_values), 0.0, len(problem)
    tolerance = tolerance or (1e-6 if row_count > _MAX_QR_ROWS else 1e-13)
    if not np.isfinite(current.sse):
        return OptimizeResult(current, False)
    subsample = problem.select_rows(slice(None, None, row_count // 1000 + 1))
    weighted_y = subsample.y if subsample.sqrt_weights is None else subsample.y * subsample.sqrt_weights
    y_norm = np.linalg.norm(weighted_y) * (row_count / len(subsample)) ** 0.5
    for _iteration in range(_MAX_ITERATIONS):
        if current.predicted_reduction <= tolerance**2 * current.sse / row_count or damping > 1e4:
            break
        trial = Linearization.from_problem(problem, current.compute_next_parameters(damping))
        sse_tolerance = 1e-14 * y_norm * (current.sse**0.5 + 1e-15 * y_norm)
        # Where the change in SSE is only rounding error, accept a step if it makes the next one shorter.
        is_sse_unchanged = abs(trial.sse - current.sse) <= sse_tolerance
        if trial.predicted_reduction < current.predicted_reduction if is_sse_unchanged else trial.sse < current.sse:
            # If the next step is short, and much shorter than this one, another pass would only confirm it.
            variance = trial.sse / row_count
            is_step_negligible = (
                trial.predicted_reduction < 0.01 * variance
                and trial.predicted_reduction / variance * trial.predicted_reduction
                < 1e-7 * current.predicted_reduction
            )
            if row_count > _MAX_CONFIRMED_ROWS and is_step_negligible and trial.rank == len(initial_values):
                return OptimizeResult(trial.move_to_minimum(), True)
            current, damping = trial, damping / 10 if damping > 1e-18 else 0.0
        elif is_sse_unchanged and current.predicted_reduction <= sse_tolerance:
            break
        else:
            damping = max(10 * damping, 1 / min(current.condition_number, 1e9) ** 2)
    is_exact = current.sse <= (1e-11 * y_norm) ** 2
    if is_exact:
        current = _zero_negligible_coefficients(problem, current, 2e-15 * y_norm)
    max_reduction = max(tolerance, 0.01) ** 2 * current.sse / row_count + _estimate_quantization_sse(problem, current)
    return OptimizeResult(current, is_exact or current.predicted_reduction <= max_reduction)
