"""The errors and statistics of an exact solution."""

import math

import numpy as np
from flint import fmpq_mat

from lsqgui.arrays import Floats
from lsqgui.fitting.inference import distributions
from lsqgui.fitting.result import Anova, Statistics, Uncertainty
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.solution import ExactSolution


class ExactUncertainty(Uncertainty):
    """The covariance and standard errors of the coefficients of `solution`, after the optional `basis_change`."""

    def __init__(self, solution: ExactSolution, basis_change: fmpq_mat | None = None) -> None:
        self._solution, self._basis_change, self._terms = (
            solution,
            basis_change,
            list(solution.basis.term_by_name.values()),
        )
        variance = solution.compute_variance()
        self.scale = None if variance is None else rationals.sqrt(variance)

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None]:
        by_term = self._solution.compute_standard_errors(self._basis_change, from_scatter)
        return [by_term[term] for term in self._terms]

    def compute_unscaled_errors(self) -> list[float] | None:
        if not self._solution.compute_unscaled_covariance:
            return None
        unscaled_covariance = self._solution.transform_covariance(self._basis_change)
        return [rationals.sqrt(unscaled_covariance[term, term]) for term in self._terms]

    def compute_covariance(self) -> Floats | None:
        variance = self._solution.compute_variance()
        if variance is None:
            return None
        rounded_variance = (
            rationals.compute_rational_sqrt(variance) ** 2
        )  # at a high degree the exact one has thousands of digits
        unscaled_covariance = self._solution.transform_covariance(self._basis_change)
        return rationals.to_float_array(
            rationals.extract_submatrix(unscaled_covariance, self._terms, self._terms) * rounded_variance
        )

    def compute_covariance_factor(self) -> Floats | None:
        """Factorize exactly, since in floats the covariance of a fit far from the origin is singular."""
        if self.scale is None:
            return None
        unscaled_covariance = rationals.extract_submatrix(
            self._solution.transform_covariance(self._basis_change), self._terms, self._terms
        )
        return rationals.compute_cholesky_factor(unscaled_covariance) * self.scale

    def compute_unscaled_variance(self, *xs: Floats) -> Floats:
        return (
            self._solution.compute_unscaled_variance(*xs)
            if self._solution.compute_unscaled_covariance
            else super().compute_unscaled_variance(*xs)
        )

    def propagate_error(self, gradient: Floats) -> float | None:
        if (variance := self._solution.compute_variance()) is None:
            return None
        gradient_column = rationals.build_column(map(rationals.from_float, gradient.tolist()))
        unscaled_covariance = rationals.extract_submatrix(
            self._solution.transform_covariance(self._basis_change), self._terms, self._terms
        )
        return rationals.sqrt((gradient_column.transpose() * unscaled_covariance * gradient_column)[0, 0] * variance)

    def compute_slope_error(self, x: float) -> float | None:
        return (
            self._solution.compute_standard_errors(self._solution.build_shift_matrix([x]))[1]
            if self._solution.basis.degree
            else None
        )


class ExactStatistics(Statistics):
    """The goodness of fit of an exact `solution`."""

    def __init__(self, solution: ExactSolution) -> None:
        self._solution = solution

    def compute_r_squared(self) -> float | None:
        solution = self._solution
        return (
            rationals.to_float(1 - solution.exact_sse / solution.total_ss)
            if solution.total_ss and not solution.has_errors_in_x
            else None
        )

    def compute_adjusted_r_squared(self) -> float | None:
        solution = self._solution
        if self.compute_r_squared() is None or solution.dof <= 0:
            return None
        total_dof = solution.moments.n - 1 if solution.basis.intercept else solution.moments.n
        return rationals.to_float(1 - solution.exact_sse / solution.total_ss * total_dof / solution.dof)

    def compute_log_likelihood(self, known_sigma: bool = False) -> float | None:
        """Return the log-likelihood at the estimated noise scale, as R does, or at scale 1 if `known_sigma`."""
        solution = self._solution
        n, log_weight_sum = solution.moments.n, rationals.to_float(solution.moments.log_weight_sum)
        if solution.has_errors_in_x or not (solution.exact_sse or known_sigma):
            return None
        data_term = solution.sse if known_sigma else n * (rationals.log(solution.exact_sse / n) + 1)
        return (log_weight_sum - n * math.log(2 * math.pi) - data_term) / 2

    def compute_anova(self) -> Anova | None:
        """Return None if the sums of squares are not additive: under active constraints, or with errors in x."""
        solution = self._solution
        if solution.active_set or solution.has_errors_in_x or not solution.compute_unscaled_covariance:
            return None
        dof, explained = solution.basis.size - 1, solution.total_ss - solution.exact_sse
        f = (
            rationals.to_float(explained * solution.dof / (solution.exact_sse * dof))
            if solution.exact_sse and dof and solution.dof
            else None
        )
        p = None if f is None else distributions.compute_f_p_value(f, dof, solution.dof)
        return Anova(
            dof, rationals.to_float(explained), solution.dof, solution.sse, rationals.to_float(solution.total_ss), f, p
        )

    def compute_rank(self) -> int:
        solution = self._solution
        terms = solution.basis.terms
        return (
            int(rationals.extract_submatrix(solution.moments.gram_matrix, terms, terms).rank())
            if solution.constraints
            else len(terms)
        )

    def compute_condition_number(self) -> float | None:
        """Return that of the weighted design matrix, after centring x and scaling each column to unit length."""
        solution = self._solution
        basis, terms, moments = solution.basis, solution.basis.terms, solution.moments
        if solution.has_errors_in_x or self.compute_rank() < len(terms):
            return None
        means = [
            rationals.to_float(moments.compute_mean(1 + k)) if basis.intercept else 0.0
            for k in range(basis.predictor_count)
        ]
        basis_change, all_terms = solution.build_shift_matrix([-mean for mean in means]), range(basis.size)
        normal_matrix = rationals.extract_submatrix(
            basis_change.transpose()
            * rationals.extract_submatrix(moments.gram_matrix, all_terms, all_terms)
            * basis_change,
            terms,
            terms,
        )
        return compute_design_condition(normal_matrix, scaled=True)


def compute_design_condition(normal_matrix: fmpq_mat, scaled: bool) -> float | None:
    """Return the condition number of X from `normal_matrix` = XᵀX; if `scaled`, with columns of unit length."""
    indices = range(normal_matrix.nrows())
    column_norms = [
        rationals.compute_rational_sqrt(normal_matrix[i, i] if scaled else normal_matrix[0, 0]) for i in indices
    ]
    # Only the largest eigenvalue is accurate in floats, so the smallest comes from the exact inverse.
    matrices = [
        rationals.to_float_array(
            rationals.build_matrix(
                [[source[i, j] * (column_norms[i] * column_norms[j]) ** power for j in indices] for i in indices]
            )
        )
        for source, power in ((normal_matrix, -1), (rationals.invert_matrix(normal_matrix), 1))
    ]
    if not np.isfinite(np.array(matrices)).all():
        return None
    return math.prod(math.sqrt(np.linalg.eigvalsh(matrix)[-1]) for matrix in matrices)
