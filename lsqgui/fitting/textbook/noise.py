"""Gaussian and Laplace densities, their maximum-likelihood lines, and Monte Carlo simulations of noise."""

import math
from functools import lru_cache

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.fitting.inference.distributions import compute_critical_value, compute_normal_scores

_INVERSE_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
SAMPLE_COUNT, SAMPLE_SIZE = 1000, 25
SAMPLE_X = np.linspace(0, 10, SAMPLE_SIZE)


def compute_gaussian_density(value: Floats | float, sigma: float = 1.0) -> Floats:
    """Return the density of N(0, `sigma`²) at `value`."""
    return np.asarray(np.exp(-0.5 * np.square(value / sigma)) / (math.sqrt(2 * math.pi) * sigma))


def compute_laplace_density(value: Floats | float) -> Floats:
    """Return the density at `value` of the Laplace distribution with mean 0 and variance 1."""
    return np.asarray(np.exp(-math.sqrt(2) * np.abs(value)) / math.sqrt(2))


def compute_log_likelihood(loss: Floats | float, n: int, sigma: float) -> Floats:
    """Return ln L = −n·ln(√(2π)σ) − f/(2σ²) for `n` residuals whose sum of squares f is `loss`."""
    return np.asarray(-n * math.log(math.sqrt(2 * math.pi) * sigma) - loss / sigma / sigma / 2)


def compute_least_squares_slope(x: Floats, y: Floats) -> Floats:
    """Return Σ(x − x̄)y / Σ(x − x̄)² for each row of `y`."""
    centered = x - x.mean()
    return np.asarray(y @ centered / (centered @ centered))


def fit_least_absolute_deviations(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return the slope and the height at x̄ that minimize Σ|e|, for each row of `y`. `x` must not be constant.

    For a fixed slope the optimal height is the median residual, and the resulting cost is convex in the slope.
    """
    x_range = np.ptp(x)
    x, median_index = (x - x.mean()) / x_range, len(x) // 2

    def compute_cost_and_height(slope: Floats) -> tuple[Floats, Floats]:
        residuals = y - slope[..., None] * x
        height = np.partition(residuals, median_index)[..., median_index]
        return np.abs(residuals - height[..., None]).sum(-1), height

    initial_slope = compute_least_squares_slope(x, y)
    half_width = 2 * compute_cost_and_height(initial_slope)[0] / np.abs(x - np.median(x)).sum()
    # Golden-section search, where `best_slope` is the better of the two interior points.
    bracket_start, bracket_end = initial_slope - half_width, initial_slope + half_width
    best_slope = bracket_start + _INVERSE_GOLDEN_RATIO * (bracket_end - bracket_start)
    best_cost = compute_cost_and_height(best_slope)[0]
    for _step in range(44):
        trial_slope = bracket_start + _INVERSE_GOLDEN_RATIO * (best_slope - bracket_start)
        cost = compute_cost_and_height(trial_slope)[0]
        is_better = cost < best_cost
        bracket_start, bracket_end = (
            np.where(is_better, bracket_start, bracket_end),
            np.where(is_better, best_slope, trial_slope),
        )
        best_slope, best_cost = np.where(is_better, trial_slope, best_slope), np.minimum(cost, best_cost)
    return best_slope / x_range, compute_cost_and_height(best_slope)[1]


@lru_cache(maxsize=8)
def simulate_noise(noise_type: int, seed: int) -> Floats:
    """Return one row of unit-variance noise per sample.

    `noise_type` is 0 for Gaussian, 1 for Laplace, and 2 for Gaussian with 10% outliers of 8 times the SD.
    """
    rng, shape = np.random.default_rng(seed), (SAMPLE_COUNT, SAMPLE_SIZE)
    noise = rng.laplace(0, math.sqrt(0.5), shape) if noise_type == 1 else rng.standard_normal(shape)
    if noise_type == 2:
        noise *= np.where(rng.random(shape) < 0.1, 8, 1) / math.sqrt(0.9 + 0.1 * 64)
    return noise


@lru_cache(maxsize=8)
def simulate_slopes(noise_type: int, seed: int) -> tuple[Floats, Floats]:
    """Return the least-squares and the least-absolute-deviations slopes of each sample of y = x + noise.

    A different true slope adds a constant to both.
    """
    y = SAMPLE_X + simulate_noise(noise_type, seed)
    return compute_least_squares_slope(SAMPLE_X, y), fit_least_absolute_deviations(SAMPLE_X, y)[0]


@lru_cache(maxsize=8)
def simulate_margins(noise_type: int, seed: int) -> Floats:
    """Return the half-width of the 95% confidence interval of each sample's least-squares slope."""
    noise, x, dof = simulate_noise(noise_type, seed), SAMPLE_X - SAMPLE_X.mean(), SAMPLE_SIZE - 2
    residuals = noise - noise.mean(1, keepdims=True) - np.outer(compute_least_squares_slope(x, noise), x)
    return np.asarray(compute_critical_value(dof) * np.sqrt(np.square(residuals).sum(1) / dof / (x @ x)))


def compute_gaussian_scores(ranks: Indices, n: int) -> Floats:
    """Return Φ⁻¹((rank + ½)/`n`) for zero-based `ranks`."""
    return compute_normal_scores((ranks + 0.5) / n)


@lru_cache(maxsize=8)
def simulate_error_sums(error_type: int, term_count: int) -> Floats:
    """Return 20,000 sums of `term_count` independent errors, scaled to variance 1.

    `error_type` is 0 for uniform, 1 for exponential, and 2 for bimodal errors.
    """
    rng, shape = np.random.default_rng(term_count), (20_000, term_count)
    if error_type == 0:
        errors = rng.uniform(-math.sqrt(3), math.sqrt(3), shape)
    elif error_type == 1:
        errors = rng.exponential(1, shape) - 1
    else:
        errors = (rng.choice([-1.0, 1.0], shape) + rng.normal(0, 0.3, shape)) / math.sqrt(1.09)
    return np.asarray(errors.sum(1) / math.sqrt(term_count))
