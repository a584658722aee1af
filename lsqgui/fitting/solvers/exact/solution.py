"""The exact solution of a linear model. Each derived value is rounded to a float once, at the end."""

import copyreg
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from lsqgui.arrays import Floats
from lsqgui.fitting.models.polynomial import Basis, Polynomial, round_centre
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import Constraint
from lsqgui.fitting.solvers.exact.moments import Moments

NEGLIGIBLE_RATIO = 1e-13
# A fit is exact if its SSE is smaller by these factors than the raw and the centred sum of squares of y.
_EXACT_RAW_SS_RATIO, _EXACT_CENTRED_SS_RATIO = 10**30, 10**12


def _reduce_matrix(matrix: fmpq_mat) -> tuple[type[fmpq_mat], tuple[int, int, list[fmpq]]]:
    return fmpq_mat, (matrix.nrows(), matrix.ncols(), matrix.entries())


copyreg.pickle(fmpq_mat, _reduce_matrix)  # FLINT's matrices cannot be pickled, and a solution holds some


def build_basis_change(basis: Basis, origins: Sequence[fmpq], units: Sequence[fmpq]) -> fmpq_mat:
    """Return the matrix that converts coefficients of x to those of (x − origin)/unit, for each predictor."""
    basis_change = fmpq_mat(basis.size, basis.size)
    basis_change[0, 0] = 1
    for predictor, (origin, unit) in enumerate(zip(origins, units, strict=True)):
        for power in range(1, basis.degree + 1):
            term = predictor * basis.degree + power
            for lower in range(power + 1):
                row = term - power + lower if lower else 0
                basis_change[row, term] = math.comb(power, lower) * origin ** (power - lower) * unit**lower
    return basis_change


@dataclass(frozen=True)
class ExactSolution:
    """The rational coefficients of `basis` for the data in `moments`, with their SSE and covariance."""

    basis: Basis
    moments: Moments
    values: tuple[fmpq, ...]
    """One coefficient for each of the basis's terms; the constant is 0 through the origin."""
    exact_sse: fmpq
    dof: int
    compute_unscaled_covariance: Callable[[], fmpq_mat] | None
    """None for coefficients that are not a least-squares estimate."""
    absolute_sigma: bool = False
    """Whether the weights are 1/σ² for stated σ, so that standard errors do not depend on the residuals."""
    constraints: tuple[Constraint, ...] = ()
    active_set: tuple[Constraint, ...] = ()
    has_errors_in_x: bool = False
    """Whether this is a Deming or York line, whose residuals are oblique."""

    @cached_property
    def coefficients(self) -> list[float]:
        return [rationals.to_float(value) for value in self.values]

    @cached_property
    def unscaled_covariance(self) -> fmpq_mat:
        """(XᵀWX)⁻¹, or its counterpart under constraints or errors in x, with a row and a column for every term."""
        assert self.compute_unscaled_covariance
        return self.compute_unscaled_covariance()

    def transform_covariance(self, basis_change: fmpq_mat | None) -> fmpq_mat:
        """Return the unscaled covariance after `basis_change`, if there is one."""
        return (
            self.unscaled_covariance
            if basis_change is None
            else basis_change * self.unscaled_covariance * basis_change.transpose()
        )

    @property
    def sse(self) -> float:
        return rationals.to_float(self.exact_sse)

    @property
    def residual_sd(self) -> float | None:
        return rationals.sqrt(self.exact_sse / self.dof) if self.dof > 0 else None

    @cached_property
    def is_exact(self) -> bool:
        """Whether the residuals are at the level of rounding error in the data."""
        moments = self.moments
        raw_ss, centred_ss = (
            moments.gram_matrix[moments.y_index, moments.y_index],
            moments.compute_cross_product(moments.y_index, moments.y_index),
        )
        sse = moments.compute_sse(self.values) if self.has_errors_in_x else self.exact_sse
        return bool(sse * _EXACT_RAW_SS_RATIO <= raw_ss and sse * _EXACT_CENTRED_SS_RATIO <= centred_ss)

    @property
    def has_active_inequality(self) -> bool:
        """Whether an inequality is active, in which case the estimates are not normally distributed."""
        return any(not constraint.is_equality for constraint in self.active_set)

    def compute_variance(self, from_scatter: bool = False) -> fmpq | None:
        """Return the variance of an observation of weight 1, or None if standard errors are not valid."""
        if self.has_active_inequality or not self.compute_unscaled_covariance:
            return None
        if self.absolute_sigma and not from_scatter:
            return rationals.ONE
        return self.exact_sse / self.dof if self.dof > 0 else None

    def compute_standard_errors(
        self, basis_change: fmpq_mat | None = None, from_scatter: bool = False
    ) -> list[float | None]:
        """Return each term's standard error after the optional `basis_change`; None for a fixed coefficient."""
        variance = self.compute_variance(from_scatter)
        if variance is None:
            return [None] * self.basis.size
        unscaled_covariance = self.transform_covariance(basis_change)
        diagonal = (unscaled_covariance[term, term] for term in range(self.basis.size))
        return [rationals.sqrt(variance * entry) if entry > 0 else None for entry in diagonal]

    def transform_coefficients(self, basis_change: fmpq_mat) -> list[fmpq]:
        """Return the coefficients after `basis_change`."""
        return list((basis_change * rationals.build_column(self.values)).entries())

    @property
    def total_ss(self) -> fmpq:
        """The total sum of squares: about the mean, or about zero through the origin."""
        return self.moments.compute_cross_product(self.moments.y_index, self.moments.y_index, self.basis.intercept)

    @cached_property
    def predictor_sds(self) -> list[float]:
        return [
            self.moments.compute_standard_deviation(1 + predictor) for predictor in range(self.basis.predictor_count)
        ]

    @cached_property
    def centres(self) -> tuple[float, ...]:
        return tuple(
            round_centre(rationals.to_float(self.moments.compute_mean(1 + k)), sd)
            for k, sd in enumerate(self.predictor_sds)
        )

    @cached_property
    def _scales(self) -> tuple[float, ...]:
        return tuple(2.0 ** (math.frexp(sd or 1.0)[1] - 1) for sd in self.predictor_sds)

    def build_shift_matrix(self, origins: Sequence[float], units: Sequence[float] | None = None) -> fmpq_mat:
        """Return the change of basis to (x − origin)/unit."""
        rational_units = [rationals.from_float(unit) for unit in units or [1.0] * len(origins)]
        return build_basis_change(self.basis, [rationals.from_float(origin) for origin in origins], rational_units)

    @cached_property
    def curve(self) -> Polynomial:
        values = self.transform_coefficients(self.build_shift_matrix(self.centres, self._scales))
        return Polynomial(
            self.basis.degree, self.centres, self._scales, np.array([rationals.to_float(value) for value in values])
        )

    @cached_property
    def _covariance_factor(self) -> Floats:
        return rationals.compute_cholesky_factor(
            self.transform_covariance(self.build_shift_matrix(self.centres, self._scales))
        )

    def compute_unscaled_variance(self, *xs: Floats) -> Floats:
        """Return xᵀ(XᵀWX)⁻¹x at `xs`: the variance of the fitted value for observations of unit variance."""
        with np.errstate(all="ignore"):
            whitened = self._covariance_factor.T @ self.curve.build_design_matrix(*xs)
            return np.asarray(np.einsum("ij,ij->j", whitened, whitened))

    @cached_property
    def negligible_terms(self) -> frozenset[int]:
        """The terms whose contribution to y is at the level of rounding error."""
        moments = self.moments
        y_rms, y_sd = (
            moments.compute_standard_deviation(moments.y_index, centred=False),
            moments.compute_standard_deviation(moments.y_index),
        )
        return frozenset(
            term
            for term, value in enumerate(self.coefficients)
            if abs(value) * moments.compute_standard_deviation(term, centred=False) < NEGLIGIBLE_RATIO * y_rms
            # A slope can be tiny beside a large offset and still be the whole trend.
            and abs(value) * moments.compute_standard_deviation(term) <= 1e-6 * y_sd
        )
