"""Random initial values for a formula's parameters, derived from its structure and from the scales of the data."""

import math
from collections.abc import Callable

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import Value, differentiate
from lsqgui.expressions.tree import Node, Sum
from lsqgui.fitting.models.dimensional_analysis import build_scale_equations
from lsqgui.fitting.models.formula import compute_degree
from lsqgui.fitting.solvers.nonlinear.problem import Problem

_MAX_FFT_LENGTH = 1 << 21
_MAX_PEAKS, _MAX_PEAKS_IN_BAND = 6, 30

Spectrum = tuple[Floats, Floats]
"""Angular frequencies, and the probability of sampling each."""


def estimate_spacing(x: Floats) -> float:
    """Return the lower quartile of the differences between distinct `x`, which for a uniform grid is its spacing."""
    differences = np.diff(np.unique(x))
    return float(np.quantile(differences, 0.25)) if len(differences) else 1.0


def find_spectral_peaks(x: Floats, y: Floats, spacing: float, band: tuple[float, float] | None = None) -> Spectrum:
    """Return the angular frequencies of the highest peaks in the spectrum of detrended `y`, with their probabilities.

    The spectrum is the FFT of `y` binned by `x`. The peaks lie within `band`, or by default below the Nyquist frequency
    π/`spacing`.
    """
    x, y = x - x.min(), y - y.mean()
    max_length = _MAX_FFT_LENGTH if band else min(_MAX_FFT_LENGTH, 1 << (64 * len(x)).bit_length())
    spacing = math.pi / band[1] if band else spacing
    bin_width = max(spacing / 2, 4 * x.max() / (max_length - 128))
    centred_x = x - x.mean()
    y = y - centred_x * (centred_x @ y / (centred_x @ centred_x or 1.0))
    fft_length = 1 << int(4 * x.max() / bin_width + 64).bit_length()
    amplitudes = np.abs(np.fft.rfft(np.bincount(np.rint(x / bin_width).astype(np.intp), y), fft_length))
    amplitudes = amplitudes[: max(4, int(fft_length * bin_width / spacing / 2) + 2)]
    peaks = np.flatnonzero((amplitudes[1:-1] >= amplitudes[:-2]) & (amplitudes[1:-1] > amplitudes[2:])) + 1
    peaks = peaks[2 * math.pi * peaks >= band[0] * fft_length * bin_width] if band else peaks
    peaks = (
        peaks[np.argsort(-amplitudes[peaks])[: _MAX_PEAKS_IN_BAND if band else _MAX_PEAKS]]
        if len(peaks)
        else np.array([1])
    )
    weights = amplitudes[peaks] / (amplitudes[peaks].max() or 1.0) + 0.01
    return 2 * math.pi * peaks / (fft_length * bin_width), weights / weights.sum()


class CandidateGenerator:
    """Generates initial values for `problem`, as arrays of shape (parameters, candidates)."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self._problem, self._formula, self._rng = problem, problem.formula, rng
        self._parameter_indices = {name: index for index, name in enumerate(self._formula.parameters)}
        self._scale_equations = build_scale_equations(self._formula)
        self._scale_pseudoinverse = np.linalg.pinv(self._scale_equations.parameter_matrix)
        self._shiftable_sums = [
            (part, name) for part in tree.walk(self._formula.node) if (name := self._find_shift_parameter(part))
        ]
        self.frequency_parameters = {
            phase: names
            for phase in self._formula.phase_expressions
            if (names := self._list_frequency_parameters(phase))
        }
        """For each phase expression whose frequency is fitted, the parameters on which that frequency depends."""

    def _find_shift_parameter(self, node: Node) -> str | None:
        """Return the parameter that can move the zero of a sum such as x − mu to any x, or None."""
        names = tree.list_names(node)
        if not isinstance(node, Sum) or not set(names) & set(self._formula.predictors):
            return None
        constant_terms = (
            term for _sign, term in node.terms if not set(tree.list_names(term)) & set(self._formula.predictors)
        )
        nonlinear_names = (
            name
            for term in constant_terms
            for name in tree.list_names(term)
            if name in self._formula.nonlinear_parameters
        )
        return next((name for name in nonlinear_names if compute_degree(node, {name}) == 1), None)

    @np.errstate(all="ignore")
    def _list_frequency_parameters(self, phase: Node) -> list[str]:
        candidates, names = np.full((len(self._parameter_indices), 2), 1.25), []
        for name in (name for name in tree.list_names(phase) if name in self._formula.nonlinear_parameters):
            trial = candidates.copy()
            trial[self._parameter_indices[name], 1] *= 2
            if np.ptp(self.compute_frequency(phase, trial)):
                names.append(name)
        return names

    def _bind_variables(self, candidates: Floats, rows: Indices) -> dict[str, Value]:
        names = *self._formula.parameters, *self._formula.predictors
        return dict(zip(names, (*candidates, *(x[rows] for x in self._problem.xs)), strict=True))

    def compute_frequency(self, phase: Node, candidates: Floats) -> Floats:
        """Return the angular frequency |d`phase`/dx| for each column of `candidates`."""
        predictor = self._formula.predictors[0]
        derivative = differentiate(
            phase, self._bind_variables(candidates, np.zeros(candidates.shape[1], np.intp)), [predictor]
        )[1][predictor]
        return np.asarray(np.abs(derivative * np.ones(candidates.shape[1])))

    def _sample_scales(self, count: int) -> Floats:
        """Return `count` log-normal candidates about the solution of the scale equations, some with random signs."""
        rng, problem = self._rng, self._problem
        x_scales = []
        for x in problem.xs:  # the scale of x is either its range or one of its values
            span, magnitudes = float(np.ptp(x)) or abs(x[0]) or 1.0, np.abs(rng.choice(x, count))
            x_scales.append(np.where((rng.random(count) < 0.5) & (magnitudes > 0), magnitudes, span * 0.3))
        log_data_scales = np.log([*x_scales, np.full(count, np.abs(problem.y).max() or 1.0), np.full(count, math.e)])
        noise = rng.standard_normal((len(self._scale_equations.data_matrix), count)) * rng.choice(
            [1.0, 1.0, 2.0, 4.0], count
        )
        candidates = np.exp(self._scale_pseudoinverse @ (self._scale_equations.data_matrix @ log_data_scales + noise))
        is_negative = (rng.random(candidates.shape) < 0.5) & (rng.random(count) < 0.5)
        return np.asarray(np.where(is_negative, -candidates, candidates))

    def generate_candidates(
        self, count: int, residuals: Floats, get_spectrum: Callable[[Node], Spectrum] | None
    ) -> Floats:
        """Return `count` random candidates.

        The zeros of sums such as x − mu are mostly placed at points with large `residuals`. If `get_spectrum` is given,
        the frequency of each phase expression is mostly sampled from the spectrum that it returns.
        """
        rng, candidates = self._rng, self._sample_scales(count)
        for phase, (name, *_others) in self.frequency_parameters.items() if get_spectrum else ():
            assert get_spectrum
            spectrum = get_spectrum(phase)
            row, doubled = self._parameter_indices[name], candidates.copy()
            doubled[row] *= 2
            frequency = self.compute_frequency(phase, candidates)
            exponent = np.log2(self.compute_frequency(phase, doubled) / frequency)
            target_frequency = rng.choice(spectrum[0], count, p=spectrum[1])
            candidates[row] *= np.where(rng.random(count) < 0.8, (target_frequency / frequency) ** (1 / exponent), 1.0)
        row_weights = np.square(residuals / (np.abs(residuals).max() or 1.0))
        row_weights += row_weights.mean() or 1.0
        for node, name in self._shiftable_sums:
            rows = rng.choice(len(row_weights), count, p=row_weights / row_weights.sum())
            value, partials = differentiate(node, self._bind_variables(candidates, rows), [name])
            # Miss the exact zero slightly, since the sum may be a divisor.
            shifted = candidates[self._parameter_indices[name]] - value / partials[name] * (1 + 1e-13)
            jitter = np.ptp(self._problem.xs[0]) / len(row_weights) * rng.standard_normal(count)
            shifted += jitter if name in self._formula.location_parameters else 0.0
            candidates[self._parameter_indices[name]] = np.where(
                rng.random(count) < 0.7, shifted, candidates[self._parameter_indices[name]]
            )
        return candidates
