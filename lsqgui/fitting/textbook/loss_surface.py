"""The sum of squared residuals of a line, as a function of its slope a and height b."""

import math
from dataclasses import dataclass

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.moments import Moments

UNIT_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 73))
"""A closed polygon on the unit circle, as complex numbers."""


@dataclass(frozen=True)
class LossSurface:
    """f(a, b) = Σw(a·(x − origin) + b − y)², parameterized about its minimum to avoid cancellation.

    Levels are given as the distance |Xc − ŷ| = √(f − min f) for c = (a, b), which stays finite where f overflows.
    """

    origin: float
    mean_x_offset: float
    """x̄ − origin."""
    mean_y: float
    slope: float
    """The least-squares slope."""
    sqrt_weight_sum: float
    sqrt_sxx: float
    """√Σw(x − x̄)². It is zero if all x are equal; the minimum is then a line in the (a, b) plane."""

    @classmethod
    def from_moments(cls, moments: Moments, origin: float = 0.0) -> LossSurface:
        """Build the surface for the points in `moments`, with b measured at x = `origin`."""
        sxx = moments.compute_cross_product(1, 1)
        slope = rationals.to_float(moments.compute_cross_product(1, 2) / sxx) if sxx else 0.0
        mean_x_offset = rationals.to_float(moments.compute_mean(1) - rationals.from_float(origin))
        return cls(
            origin,
            mean_x_offset,
            rationals.to_float(moments.compute_mean(2)),
            slope,
            rationals.sqrt(moments.gram_matrix[0, 0]),
            rationals.sqrt(sxx),
        )

    @property
    def minimum(self) -> tuple[float, float]:
        """The least-squares (a, b)."""
        return self.slope, self.mean_y - self.slope * self.mean_x_offset

    def to_orthonormal(self, a: Floats | float, b: Floats | float) -> tuple[Floats, Floats]:
        """Return Xc − ŷ as coordinates (u, v) along the unit vectors of x − x̄ and 1."""
        return np.asarray((a - self.slope) * self.sqrt_sxx), np.asarray(
            (b + a * self.mean_x_offset - self.mean_y) * self.sqrt_weight_sum
        )

    def from_orthonormal(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Return the (a, b) with orthonormal coordinates (`u`, `v`). `sqrt_sxx` must be nonzero."""
        a = self.slope + u / self.sqrt_sxx
        return a, self.mean_y + v / self.sqrt_weight_sum - a * self.mean_x_offset

    def compute_distance(self, a: float, b: float) -> float:
        """Return |Xc − ŷ| = √(f(a, b) − min f)."""
        return math.hypot(*self.to_orthonormal(a, b))

    def compute_contour(self, distance: float) -> tuple[Floats, Floats]:
        """Return the a and b coordinates of the ellipse f = min f + `distance`²."""
        return self.from_orthonormal(distance * UNIT_CIRCLE.real, distance * UNIT_CIRCLE.imag)

    def _compute_eigenpairs(self) -> tuple[Floats, Floats]:
        """Return the eigenvalues of XᵀX in ascending order, and its eigenvectors as columns."""
        factor = np.array([[self.sqrt_sxx, 0.0], [self.sqrt_weight_sum * self.mean_x_offset, self.sqrt_weight_sum]])
        scale = np.abs(factor).max()
        _u, singular_values, eigenvectors = np.linalg.svd(factor / scale)
        with np.errstate(over="ignore"):
            return (scale * singular_values[::-1]) ** 2, eigenvectors[::-1].T

    @property
    def max_learning_rate(self) -> float:
        """The η above which gradient descent diverges: 1 / (largest eigenvalue of XᵀX)."""
        return float(1 / self._compute_eigenpairs()[0][-1])

    def compute_descent_path(self, a: float, b: float, learning_rate: float, step_count: int) -> Floats:
        """Return the start and `step_count` iterates of (a, b) ← (a, b) − η∇f as rows, with η = `learning_rate`."""
        eigenvalues, eigenvectors = self._compute_eigenpairs()
        contraction = (1 - 2 * learning_rate * eigenvalues) ** np.arange(step_count + 1)[:, None]
        initial_error = eigenvectors.T @ (np.array([a, b]) - self.minimum)
        return np.asarray(((contraction - 1) * initial_error) @ eigenvectors.T + (a, b))
