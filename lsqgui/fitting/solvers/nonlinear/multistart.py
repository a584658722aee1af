"""Global search for minima of the SSE: Levenberg–Marquardt from many random starts at once, on a subsample.

Only the nonlinear parameters are searched. The linear ones are solved for at each step (variable projection).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.expressions.tree import Node
from lsqgui.fitting.solvers.nonlinear.candidates import (
    CandidateGenerator,
    Spectrum,
    estimate_spacing,
    find_spectral_peaks,
)
from lsqgui.fitting.solvers.nonlinear.gauss_newton import minimize_gauss_newton
from lsqgui.fitting.solvers.nonlinear.problem import Problem
from lsqgui.fitting.solvers.nonlinear.subsampling import subsample_problem

SMALL_SUBSAMPLE_SIZE, LARGE_SUBSAMPLE_SIZE = 200, 4000
"""The numbers of points on which minima are searched for, and then refined."""
_CANDIDATES_PER_PARAMETER = 200
"""The number of candidates in each round, for each nonlinear parameter."""
_RANKING_SUBSAMPLE_SIZE = 80
_BEST_START_COUNT, _RANDOM_START_COUNT = 8, 6
"""How many candidates of a round are optimized: those with the lowest cost, and random ones from the better half."""
_SEARCH_ITERATIONS, _REFINEMENT_ITERATIONS = 25, 150
_MAX_ROUNDS = 40
_RIDGE = 1e-14
_ALIAS_PENALTY = 1e-4
"""The relative increase in cost that selects the lowest frequency among aliases with equal SSE."""


@dataclass(frozen=True)
class SearchHints:
    """The user's `initial_values` and (lower, upper) `bounds`, by parameter name."""

    initial_values: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)


def _solve_normal_equations(gram: Floats, rhs: Floats, damping: Floats | float = _RIDGE) -> Floats:
    """Solve a batch of systems `gram`·x = `rhs`, each scaled to a unit diagonal to which `damping` is added.

    A system that is not finite has the solution 0.
    """
    scale = np.sqrt(np.einsum("cii->ci", gram))
    scale = np.where(scale > 0, scale, 1.0)[..., None]
    gram, rhs = gram / scale / scale.transpose(0, 2, 1), rhs / scale
    is_nonfinite = ~np.isfinite(gram.sum((1, 2)) + rhs.sum((1, 2)))
    gram[is_nonfinite], rhs[is_nonfinite] = 0.0, 0.0
    ridge = np.reshape(damping, (-1, 1, 1)) * np.eye(gram.shape[1])
    try:
        return np.asarray(np.linalg.solve(gram + ridge, rhs) / scale)
    except np.linalg.LinAlgError:  # rounding or underflow in `gram` can exceed the ridge
        return np.asarray(np.linalg.pinv(gram + ridge, hermitian=True) @ rhs / scale)


def _project_out(basis: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """Regress each row of `vectors` on the rows of `basis`, in batches. Return the residuals and the coefficients."""
    basis_transposed = basis.transpose(0, 2, 1)
    coefficients = _solve_normal_equations(basis @ basis_transposed, basis @ vectors.transpose(0, 2, 1))
    return vectors - coefficients.transpose(0, 2, 1) @ basis, coefficients


def solve_linear_parameters(problem: Problem, candidates: Floats) -> tuple[Floats, Floats, Floats]:
    """Return `candidates` with optimal linear parameters, their weighted residuals, and the linear basis.

    `candidates` has the shape (parameters, candidates), and the residuals (candidates, points). The basis is the
    weighted Jacobian for the linear parameters, each row scaled to a maximum of 1.
    """
    formula, candidates = problem.formula, candidates.copy()
    linear_indices = [formula.parameters.index(name) for name in formula.linear_parameters]
    candidates[linear_indices] = 0.0
    augmented_jacobian = problem.compute_augmented_jacobian(candidates, formula.linear_parameters)
    basis, residuals = augmented_jacobian[:, :-1], augmented_jacobian[:, -1:]
    if linear_indices:
        # Squares of very large or very small numbers would leave the range of floats.
        scales = np.abs(basis).max(2, keepdims=True)
        basis /= np.where(scales > 0, scales, 1.0)
        residuals, coefficients = _project_out(basis, residuals)
        candidates[linear_indices] = np.where(scales > 0, coefficients / scales, 0.0)[..., 0].T
    return candidates, residuals[:, 0], basis


def compute_sse(residuals: Floats) -> Floats:
    """Return the sum of squares of each row of `residuals`, with infinity for NaN."""
    sse = np.einsum("cn,cn->c", residuals, residuals)
    return np.asarray(np.where(np.isnan(sse), np.inf, sse))


class MultiStartSearch:
    """A multi-start search for the minima of `problem` within the bounds in `hints`. Its random seed is fixed."""

    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, hints: SearchHints) -> None:
        self._full_problem, self._formula, self._hints = problem, problem.formula, hints
        self._large_subsample = subsample_problem(problem, LARGE_SUBSAMPLE_SIZE)
        self.small_subsample = subsample_problem(self._large_subsample, SMALL_SUBSAMPLE_SIZE)
        self._rng = np.random.default_rng(0)
        self._generator = CandidateGenerator(self.small_subsample, self._rng)
        names = self._formula.parameters
        self._nonlinear_indices = [names.index(name) for name in self._formula.nonlinear_parameters]
        bounds = [hints.bounds.get(name, (-np.inf, np.inf)) for name in self._formula.nonlinear_parameters]
        self._lower_bounds, self._upper_bounds = np.array(bounds).reshape(-1, 2).T[..., None]
        self._spacing = (
            estimate_spacing(problem.xs[0][: 5 * LARGE_SUBSAMPLE_SIZE]) if self._formula.phase_expressions else 0.0
        )
        weighted_y = self.small_subsample.y * (
            1.0 if self.small_subsample.sqrt_weights is None else self.small_subsample.sqrt_weights
        )
        self._sse_tolerance = 1e-22 * float(weighted_y @ weighted_y)
        self._bands = {phase: self._compute_band(phase) for phase in self._generator.frequency_parameters}
        self._rejects_aliases = True

    def _compute_band(self, phase: Node) -> tuple[float, float] | None:
        """Return the range of angular frequencies to search for `phase`, or None if at most its sign is bounded."""
        candidates, is_bounded = np.ones((len(self._formula.parameters), 2)), False
        for name in self._generator.frequency_parameters[phase]:
            low, high = self._hints.bounds.get(name, (-np.inf, np.inf))
            magnitudes = (max(low, 0.0), high) if high > 0 else (-high, -low)  # the canonical form is positive
            candidates[self._formula.parameters.index(name)] = magnitudes
            is_bounded |= any(0 < abs(bound) < np.inf for bound in (low, high))
        if not is_bounded:
            return None
        frequencies = self._generator.compute_frequency(phase, candidates.clip(1e-100, 1e100))
        low, high = np.sort(np.nan_to_num(frequencies))
        return low, high if 0 < high * self._spacing < 1e6 else 4 * low + 2 * np.pi / self._spacing

    def _create_spectrum_getter(self, x: Floats, y: Floats) -> Callable[[Node], Spectrum]:
        compute_spectrum = cache(partial(find_spectral_peaks, x, y, self._spacing))
        return lambda phase: compute_spectrum(self._bands[phase])

    @cached_property
    def _get_data_spectrum(self) -> Callable[[Node], Spectrum]:
        return self._create_spectrum_getter(self._full_problem.xs[0], self._full_problem.y)

    def _compute_costs(self, candidates: Floats, residuals: Floats) -> Floats:
        """Return the SSE of each candidate, with frequencies above the Nyquist frequency rejected or penalized.

        Such a sinusoid is an alias of a slower one. It is not penalized if the user gave initial values.
        """
        costs = compute_sse(residuals)
        costs[~np.isfinite(candidates).all(0)] = np.inf
        for phase, band in () if self._hints.initial_values else self._bands.items():
            nyquist_zone = np.floor(
                self._generator.compute_frequency(phase, candidates) * self._spacing / (np.pi * (1 + 1e-9))
            )
            if band is None and self._rejects_aliases:
                costs[nyquist_zone > 0] = np.inf
            else:
                penalty = np.log1p(np.nan_to_num(nyquist_zone))
                costs = costs * (1 + _ALIAS_PENALTY * penalty) + 1e4 * self._sse_tolerance * penalty
        return costs

    def _minimize_candidates(
        self, problem: Problem, candidates: Floats, max_iterations: int, tolerance: float
    ) -> tuple[Floats, Floats]:
        """Run Levenberg–Marquardt on all `candidates` at once, and return them with their costs.

        A candidate stops when the relative change in its cost is below `tolerance`. The Jacobian is projected off the
        linear basis, which is Kaufman's approximation.
        """
        candidates, residuals, basis = solve_linear_parameters(problem, candidates)
        costs, damping = self._compute_costs(candidates, residuals), np.full(candidates.shape[1], 1e-2)
        active = np.flatnonzero(np.isfinite(costs))
        for iteration in range(max_iterations):
            if not len(active):
                break
            jacobian = problem.compute_augmented_jacobian(candidates[:, active], self._formula.nonlinear_parameters)[
                :, :-1
            ]
            scales = np.abs(jacobian).max(2, keepdims=True)
            jacobian /= np.where(scales > 0, scales, 1.0)
            jacobian = _project_out(basis[active], jacobian)[0] if self._formula.linear_parameters else jacobian
            step = _solve_normal_equations(
                jacobian @ jacobian.transpose(0, 2, 1), jacobian @ residuals[active, :, None], damping[active]
            )
            trial = candidates[:, active]
            unclipped = trial[self._nonlinear_indices] + np.where(scales > 0, step / scales, 0.0)[..., 0].T
            trial[self._nonlinear_indices] = unclipped.clip(self._lower_bounds, self._upper_bounds)
            trial, new_residuals, new_basis = solve_linear_parameters(problem, trial)
            new_costs, old_costs = self._compute_costs(trial, new_residuals), costs[active]
            is_better = new_costs < old_costs
            accepted = active[is_better]
            candidates[:, accepted], costs[accepted] = trial[:, is_better], new_costs[is_better]
            residuals[accepted], basis[accepted] = new_residuals[is_better], new_basis[is_better]
            damping[active] = np.where(is_better, np.maximum(damping[active] / 6, 1e-13), damping[active] * 8 + 1e-6)
            is_done = (np.abs(old_costs - new_costs) <= tolerance * old_costs + self._sse_tolerance) | (
                damping[active] > 1e4
            )
            # Drop a candidate that cannot reach the lowest cost at its present rate of decrease.
            is_done |= (
                is_better
                & (iteration > 5)
                & ((old_costs - new_costs) * 3 * (max_iterations - iteration) < new_costs - costs.min())
            )
            active = active[~is_done]
        return candidates, costs

    def _generate_candidates(self, best: Floats | None) -> Floats:
        """Return random candidates within the bounds. Some inherit values from `best`, the lowest minimum so far."""
        count = _CANDIDATES_PER_PARAMETER * len(self._nonlinear_indices)
        rng = self._rng
        small_subsample = self.small_subsample
        is_restart = best is None or rng.random() < 0.3
        residuals = (
            small_subsample.y - np.median(small_subsample.y)
            if best is None or is_restart
            else small_subsample.compute_augmented_jacobian(best, ())[-1]
        )
        get_spectrum = None
        if self._formula.phase_expressions and (best is None or is_restart):
            get_spectrum = self._get_data_spectrum
        elif self._formula.phase_expressions and best is not None:
            subsample_residuals = np.nan_to_num(self._large_subsample.compute_augmented_jacobian(best, ())[-1])
            get_spectrum = self._create_spectrum_getter(self._large_subsample.xs[0], subsample_residuals)
        candidates = self._generator.generate_candidates(count, np.nan_to_num(residuals), get_spectrum)
        if best is not None:
            inherits = (rng.random(candidates.shape) < 0.6) & (rng.random(count) < 0.5)
            candidates = np.where(inherits & ~inherits[self._nonlinear_indices].all(0), best[:, None], candidates)
        nonlinear_values, low, high = candidates[self._nonlinear_indices], self._lower_bounds, self._upper_bounds
        within_bounds = np.where(
            np.isfinite(high - low),
            low + rng.random(nonlinear_values.shape) * (high - low),
            2 * nonlinear_values.clip(low, high) - nonlinear_values,
        )
        candidates[self._nonlinear_indices] = np.where(
            (nonlinear_values < low) | (nonlinear_values > high), within_bounds, nonlinear_values
        )
        for name, value in self._hints.initial_values.items():
            candidates[self._formula.parameters.index(name)] = value
        return candidates

    def _run_round(self, best: Floats | None) -> tuple[Floats, Floats]:
        """Generate candidates, optimize the most promising, and return those with their costs."""
        candidates = self._generate_candidates(best)
        ranking_subsample = self.small_subsample
        if len(ranking_subsample) > _RANKING_SUBSAMPLE_SIZE and not self._formula.location_parameters:
            ranking_subsample = ranking_subsample.select_rows(
                np.sort(self._rng.choice(len(ranking_subsample), _RANKING_SUBSAMPLE_SIZE, replace=False))
            )
        candidates, residuals, _basis = solve_linear_parameters(ranking_subsample, candidates)
        costs = self._compute_costs(candidates, residuals)
        order = np.argsort(costs)[: max(1, np.count_nonzero(np.isfinite(costs)))]
        if best is not None:  # candidates that inherit most of its values would converge to it again
            is_new = (candidates[self._nonlinear_indices][:, order] != best[self._nonlinear_indices, None]).all(0)
            order = np.concatenate([order[: _BEST_START_COUNT // 2], order[is_new][: _BEST_START_COUNT // 2], order])
        start_indices = np.unique(
            np.concatenate(
                [order[:_BEST_START_COUNT], self._rng.choice(order[: len(order) // 2 + 1], _RANDOM_START_COUNT)]
            )
        )
        return self._minimize_candidates(self.small_subsample, candidates[:, start_indices], _SEARCH_ITERATIONS, 1e-6)

    @np.errstate(all="ignore")
    def find_local_minima(self) -> list[Floats]:
        """Return the parameters of up to five distinct minima, the lowest first, or none if the SSE is never finite."""
        parameter_count = len(self._formula.parameters)
        if not self._nonlinear_indices:
            return [solve_linear_parameters(self._large_subsample, np.zeros((parameter_count, 1)))[0][:, 0]]
        minima, costs, stalled_rounds = np.empty((parameter_count, 0)), np.empty(0), 0
        has_all_initial_values = all(name in self._hints.initial_values for name in self._formula.nonlinear_parameters)
        max_stalled_rounds = 1 if len(self._nonlinear_indices) == 1 else min(len(self._nonlinear_indices), 8)
        for round_index in range(1 if has_all_initial_values else _MAX_ROUNDS):
            progress.report(1 - 0.85**round_index)
            min_cost = costs.min(initial=np.inf)
            candidates, new_costs = self._run_round(minima[:, costs.argmin()] if min_cost < np.inf else None)
            minima, costs = np.hstack([minima, candidates]), np.append(costs, new_costs)
            stalled_rounds = 0 if new_costs.min() < min_cost * (1 - 1e-4) - self._sse_tolerance else stalled_rounds + 1
            if stalled_rounds >= (max_stalled_rounds if costs.min() < np.inf else 5):
                break
        order = np.argsort(costs)[: np.count_nonzero(np.isfinite(costs))]
        distinct = order[np.diff(costs[order], prepend=-np.inf) > 1e-5 * costs[order]][:5]
        if not len(distinct):
            if self._bands and self._rejects_aliases:  # the formula may allow no frequency below Nyquist's
                self._rejects_aliases = False
                return self.find_local_minima()
            return []
        candidates, costs = self._minimize_candidates(
            self._large_subsample, minima[:, distinct], _REFINEMENT_ITERATIONS, 1e-11
        )
        order = np.argsort(costs)
        order = order[np.diff(costs[order], prepend=-np.inf) > 1e-9 * costs[order]]
        return self._rank_on_full_data(candidates[:, order]) if len(order) else []

    def _rank_on_full_data(self, candidates: Floats) -> list[Floats]:
        """Return `candidates` as a list, with the one that has the lowest SSE on all rows first.

        The subsample overweights narrow features, so candidates that do about as well as the first on a uniform sample
        are compared on all rows.
        """
        problem, ranked = self._full_problem, list(candidates.T)
        if len(problem) <= LARGE_SUBSAMPLE_SIZE or len(ranked) == 1:
            return ranked
        uniform_sse = compute_sse(
            solve_linear_parameters(
                problem.select_rows(self._rng.integers(len(problem), size=LARGE_SUBSAMPLE_SIZE)), candidates
            )[1]
        )
        contender_indices = np.flatnonzero(uniform_sse <= 1.02 * uniform_sse[0])
        if len(contender_indices) > 1:
            full_sse = [minimize_gauss_newton(problem, ranked[k], 3.0).linearization.sse for k in contender_indices]
            ranked.insert(0, ranked.pop(contender_indices[np.argmin(full_sse)]))
        return ranked
