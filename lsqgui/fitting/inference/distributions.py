"""p-values, critical values and normal quantiles.

Tail probabilities use FLINT's ball arithmetic, whose error bounds make them accurate to the last digit.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from flint import arb

from lsqgui.arrays import Floats, Indices
from lsqgui.fitting.solvers.exact.rationals import lock_precision

_SIGNIFICANCE_LEVEL = 0.05
_NORMAL_CRITICAL_VALUE = 1.9599639845400543
"""Φ⁻¹(1 − `_SIGNIFICANCE_LEVEL`/2), correctly rounded."""
_MIN_ASYMPTOTIC_DOF = 2000
"""From here on, the truncation error of the Cornish–Fisher expansion is below the rounding error."""
_MAX_QQ_POINTS = 1500
_UNDERFLOW_EXPONENT, _EPSILON_EXPONENT = 745, 38
"""For x above these, exp(−x) underflows to 0, and 1 − exp(−x) rounds to 1."""


def _evaluate_survival_function(
    compute_ball: Callable[[], arb], chernoff_exponent: float, is_above_mean: bool
) -> float:
    """Return the upper tail probability `compute_ball()`, at a precision that determines all its digits.

    By Chernoff's bound, the tail away from the mean is at most exp(−`chernoff_exponent`), so extreme tails need no
    evaluation.
    """
    if chernoff_exponent > (_UNDERFLOW_EXPONENT if is_above_mean else _EPSILON_EXPONENT):
        return 0.0 if is_above_mean else 1.0
    for bits in (128, 512, 2048):
        with lock_precision(bits):
            tail = compute_ball()
        if tail.rel_accuracy_bits() > 56:
            break
    return float(tail)


def _compute_incomplete_beta(odds: arb, a: arb, b: arb) -> arb:
    """Return the regularized incomplete beta function Iₓ(`a`, `b`) at x = `odds`/(1 + `odds`), by DLMF 8.17.8."""
    log_prefactor = a * odds.log() - (a + b) * odds.log1p() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()
    return log_prefactor.exp() * (odds / (1 + odds)).hypgeom([a + b, 1], [a + 1])


def compute_f_p_value(f: float, dfn: int, dfd: float) -> float:
    """Return P(F > `f`) for the F distribution with `dfn` numerator and `dfd` denominator degrees of freedom."""
    if not 0 < f < math.inf:
        return math.nan if math.isnan(f) else float(f <= 0)

    def compute_ball() -> arb:
        odds, a, b = arb(f) * dfn / dfd, arb(dfn) / 2, arb(dfd) / 2
        return _compute_incomplete_beta(1 / odds, b, a) if f > 1 else 1 - _compute_incomplete_beta(odds, a, b)

    total_dof = dfn + dfd
    chernoff_exponent = (total_dof * math.log(f * (dfn / total_dof) + dfd / total_dof) - dfn * math.log(f)) / 2
    return _evaluate_survival_function(compute_ball, chernoff_exponent, f > 1)


def compute_chi_squared_p_value(chi_squared: float, dof: int) -> float:
    """Return P(χ² > `chi_squared`) for `dof` degrees of freedom."""
    if not 0 < (ratio := chi_squared / dof) < math.inf:
        return math.nan if math.isnan(ratio) else float(ratio <= 0)
    chernoff_exponent = dof * (ratio - 1 - math.log(ratio)) / 2
    return _evaluate_survival_function(
        lambda: (arb(chi_squared) / 2).gamma_upper(arb(dof) / 2, True), chernoff_exponent, ratio > 1
    )


def compute_t_p_value(t: float, dof: float | None) -> float:
    """Return P(|T| > |`t`|) for Student's t with `dof` degrees of freedom, or the normal distribution for None."""
    magnitude = abs(float(t))
    return math.erfc(magnitude / math.sqrt(2)) if dof is None else compute_f_p_value(magnitude * magnitude, 1, dof)


def _approximate_critical_value(dof: float) -> float:
    """Return the Cornish–Fisher expansion of Student's t about the normal quantile (Abramowitz and Stegun 26.7.5)."""
    z = _NORMAL_CRITICAL_VALUE
    g1 = (z**3 + z) / 4
    g2 = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    g3 = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    g4 = (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160
    return z + (g1 + (g2 + (g3 + g4 / dof) / dof) / dof) / dof


@lru_cache(maxsize=256)
def compute_critical_value(dof: float | None) -> float:
    """Return the two-sided 95% critical value of Student's t with `dof` degrees of freedom, or NaN if `dof` < 1.

    None selects the normal distribution. The method is Halley's iteration on the p-value from a Cornish–Fisher start.
    Every fit needs this value, so it must not wait for the import of scipy.
    """
    if dof is None:
        return _NORMAL_CRITICAL_VALUE
    if dof < 1:
        return math.nan
    t = _approximate_critical_value(dof)
    if dof >= _MIN_ASYMPTOTIC_DOF:
        return t
    log_normalization = math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - math.log(math.pi * dof) / 2
    step = math.inf
    while abs(step) > 1e-6 * t:  # convergence is cubic, so a smaller step leaves only rounding error
        density = math.exp(log_normalization - (dof + 1) / 2 * math.log1p(t * t / dof))
        newton_step = (compute_t_p_value(t, dof) - _SIGNIFICANCE_LEVEL) / (2 * density)
        step = newton_step / (1 - newton_step * (dof + 1) * t / (2 * (dof + t * t)))
        t += step
    return t


def compute_normal_scores(probabilities: Floats) -> Floats:
    """Return the standard normal quantile Φ⁻¹ of each of `probabilities`."""
    return np.fromiter(map(NormalDist().inv_cdf, probabilities.tolist()), float, len(probabilities))


def compute_qq_points(residuals: Floats) -> tuple[Floats, Floats, Indices]:
    """Return the theoretical quantiles, the sorted `residuals` and their ranks, for a normal Q-Q plot.

    Above `_MAX_QQ_POINTS` residuals, the middle is subsampled and both tails are complete.
    """
    n = len(residuals)
    ranks = np.arange(n)
    if n > _MAX_QQ_POINTS:
        tail_ranks = np.arange(_MAX_QQ_POINTS // 5)
        scores = np.linspace(-4, 4, _MAX_QQ_POINTS - 2 * len(tail_ranks)).tolist()
        middle_ranks = np.array([*map(NormalDist().cdf, scores)]) * (n - 1)
        ranks = np.unique(np.concatenate([tail_ranks, middle_ranks.astype(np.intp), n - 1 - tail_ranks]))
    offset = 3 / 8 if n <= 10 else 1 / 2  # R's plotting positions
    return compute_normal_scores((ranks + 1 - offset) / (n + 1 - 2 * offset)), np.sort(residuals)[ranks], ranks
