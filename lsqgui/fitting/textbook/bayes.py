"""Bayesian updates for two hypotheses, a Bernoulli parameter and the coefficients of a line."""

import math
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat

from lsqgui.arrays import Floats, Mask
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.textbook.loss_surface import LossSurface


def compute_posterior(prior: float, likelihood_if_true: float, likelihood_if_false: float) -> tuple[float, float]:
    """Return P(B) and P(A | B), given `prior` = P(A) and the likelihoods P(B | A) and P(B | not A)."""
    evidence = prior * likelihood_if_true + (1 - prior) * likelihood_if_false
    return evidence, prior * likelihood_if_true / evidence


def compute_urn_probabilities(white_count: int, black_count: int) -> tuple[float, float, float]:
    """Return P(W₁), P(W₂ | W₁) and P(W₂ | not W₁), where Wₖ is a white ball on draw k without replacement."""
    total = white_count + black_count
    return white_count / total, (white_count - 1) / (total - 1), white_count / (total - 1)


def simulate_urn_draws(white_count: int, black_count: int, trial_count: int) -> tuple[Mask, Mask]:
    """Return two masks over the trials: the first ball is white, and the second ball is white.

    The seed is fixed, so a larger `trial_count` extends the same sequence.
    """
    first, second = np.random.default_rng(1).random((trial_count, 2)).T
    is_first_white = first * (white_count + black_count) < white_count
    return is_first_white, second * (white_count + black_count - 1) < white_count - is_first_white


def simulate_coin_tosses(heads_probability: float, offset: int, count: int) -> Mask:
    """Return the heads mask of tosses `offset` to `offset + count` in a sequence with a fixed seed."""
    return np.random.default_rng(2).random(offset + count)[offset:] < heads_probability


@np.errstate(divide="ignore")
def compute_beta_density(theta: Floats, alpha: float, beta: float) -> Floats:
    """Return the density of Beta(`alpha`, `beta`) at `theta`."""
    log_density = np.full(len(theta), math.lgamma(alpha + beta) - math.lgamma(alpha) - math.lgamma(beta))
    for exponent, base in ((alpha - 1, theta), (beta - 1, 1 - theta)):
        log_density += exponent * np.log(base) if exponent else 0.0
    return np.asarray(np.exp(log_density))


@dataclass(frozen=True)
class GaussianDistribution:
    """A Gaussian over (intercept b, slope a) in information form, in exact rationals."""

    precision: fmpq_mat
    """The inverse covariance Λ."""
    information: fmpq_mat
    """Λμ, where μ is the mean."""

    @classmethod
    def from_isotropic(cls, slope: float, intercept: float, tau: float) -> GaussianDistribution:
        """Return N(m, τ²I), with m given by `slope` and `intercept`, and τ = `tau`."""
        precision = fmpq_mat([[1, 0], [0, 1]]) / rationals.from_float(tau) ** 2
        return cls(precision, precision * rationals.build_column(map(rationals.from_float, (intercept, slope))))

    def condition_on(self, moments: Moments, sigma: float) -> GaussianDistribution:
        """Return the posterior given the points in `moments` with noise SD `sigma`: Λ + XᵀX/σ², Λμ + Xᵀy/σ²."""
        sums = moments.gram_matrix / rationals.from_float(sigma) ** 2
        return GaussianDistribution(
            self.precision + rationals.extract_submatrix(sums, [0, 1], [0, 1]),
            self.information + rationals.extract_submatrix(sums, [0, 1], [2]),
        )

    def compute_mean_and_factor(self, origin: float) -> tuple[Floats, Floats]:
        """Return the mean of (slope, height at x = `origin`), and a factor L of its covariance LLᵀ."""
        transform = rationals.build_matrix(
            [[rationals.ZERO, rationals.ONE], [rationals.ONE, rationals.from_float(origin)]]
        )
        covariance = self.precision.inv()
        return rationals.to_float_array(transform * covariance * self.information)[
            :, 0
        ], rationals.compute_cholesky_factor(transform * covariance * transform.transpose())


def compute_ridge_path(surface: LossSurface) -> Floats:
    """Return the ridge estimates (XᵀX + λI)⁻¹Xᵀy for decreasing λ, as a row of slopes and a row of intercepts."""
    factor = np.array(
        [[surface.sqrt_sxx, 0.0], [surface.sqrt_weight_sum * surface.mean_x_offset, surface.sqrt_weight_sum]]
    )
    _u, singular_values, eigenvectors = np.linalg.svd(factor / np.abs(factor).max())
    eigenvalues = np.square(singular_values).clip(1e-200)
    penalties = np.geomspace(1e3 * eigenvalues[0], 1e-3 * eigenvalues[1], 80)[:, None]
    return np.asarray((eigenvalues / (eigenvalues + penalties) * (eigenvectors @ surface.minimum)) @ eigenvectors).T
