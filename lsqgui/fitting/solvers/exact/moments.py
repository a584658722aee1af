"""The sufficient statistics of linear least squares, in exact rational arithmetic."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from lsqgui.arrays import Floats
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.gram import compute_gram_matrix


@dataclass(frozen=True)
class Moments:
    """The weighted Gram matrix of the terms 1, x, …, y over `n` rows, and Σ ln w for the likelihood.

    The sums are exact, so rows can be added and removed without accumulating rounding error.
    """

    n: int
    gram_matrix: fmpq_mat
    log_weight_sum: fmpq = rationals.ZERO

    @classmethod
    def from_arrays(cls, xs: Sequence[Floats], y: Floats, degree: int = 1, weights: Floats | None = None) -> Moments:
        """Return the moments of `y` and either the predictors `xs` or the powers of one predictor up to `degree`."""
        log_weights = rationals.ZERO if weights is None else compute_gram_matrix([], 0, np.log(weights))[0, 1]
        return cls(len(y), compute_gram_matrix(xs, max(degree, 1), y, weights), log_weights)

    def add_moments(self, other: Moments, sign: int = 1) -> Moments:
        """Return the moments with the rows of `other` added, or removed if `sign` is −1."""
        return Moments(
            self.n + sign * other.n,
            self.gram_matrix + other.gram_matrix * sign,
            self.log_weight_sum + other.log_weight_sum * sign,
        )

    @cached_property
    def y_index(self) -> int:
        """The index of y among the terms."""
        return self.gram_matrix.nrows() - 1

    def select_terms(self, predictor: int, response: int) -> Moments:
        """Return the moments for a simple regression of the term at index `response` on that at `predictor`."""
        terms = [0, predictor, response]
        return Moments(self.n, rationals.extract_submatrix(self.gram_matrix, terms, terms), self.log_weight_sum)

    def compute_mean(self, term: int) -> fmpq:
        """Return the weighted mean of the term at index `term`."""
        return self.gram_matrix[0, term] / self.gram_matrix[0, 0]

    def compute_cross_product(self, i: int, j: int, centred: bool = True) -> fmpq:
        """Return Σw(u − ū)(v − v̄) for the terms u and v at indices `i` and `j`, or Σwuv if not `centred`."""
        return (
            self.gram_matrix[i, j] - self.gram_matrix[0, i] * self.compute_mean(j)
            if centred
            else self.gram_matrix[i, j]
        )

    def compute_standard_deviation(self, term: int, centred: bool = True) -> float:
        """Return the weighted standard deviation of `term` (divisor Σw), or its root mean square if not `centred`."""
        mean_square = self.compute_cross_product(term, term, centred) / self.gram_matrix[0, 0]
        rounded = rationals.to_float(mean_square)
        return math.sqrt(rounded) if sys.float_info.min < rounded < math.inf else rationals.sqrt(mean_square)

    def compute_sse(self, coefficients: Sequence[fmpq]) -> fmpq:
        """Return Σw(y − ŷ)² for `coefficients` of the first terms. The other coefficients are zero."""
        vector = rationals.build_column(
            [*coefficients, *[rationals.ZERO] * (self.y_index - len(coefficients)), -rationals.ONE]
        )
        return (vector.transpose() * self.gram_matrix * vector)[0, 0]

    @cached_property
    def correlation(self) -> float | None:
        """Pearson's r between the first predictor and y."""
        product = (
            self.compute_cross_product(1, 1) * self.compute_cross_product(self.y_index, self.y_index)
            if self.n
            else rationals.ZERO
        )
        return (
            rationals.to_float(self.compute_cross_product(1, self.y_index) / rationals.compute_rational_sqrt(product))
            if product
            else None
        )
