"""A fitted formula as a curve, with its uncertainty and its statistics."""

import math
from dataclasses import dataclass, field

import numpy as np

from lsqgui.arrays import Floats, Mask
from lsqgui.expressions.evaluation import Value, differentiate, evaluate
from lsqgui.expressions.tree import Name
from lsqgui.fitting.inference.confidence_region import ConfidenceRegion
from lsqgui.fitting.inference.profile_source import ProfileSource
from lsqgui.fitting.models.detail_points import list_detail_points
from lsqgui.fitting.models.formula import Formula
from lsqgui.fitting.result import Interval, Statistics, Uncertainty, is_asymmetric
from lsqgui.fitting.solvers.nonlinear.problem import zero_nonfinite

_ROOT_GRID_SIZE, _BISECTION_COUNT = 4001, 60


@dataclass(frozen=True, eq=False)
class FormulaCurve:
    """A formula with the parameter `values`."""

    formula: Formula
    values: Floats
    origin: float = 0.0
    """The origin of x in exponentials and sinusoids. It is already substituted in `formula`."""
    initial_values: Floats | None = None
    """The parameters of the initial curve, if the user gave initial values."""
    is_straight = False

    def _bind_names(self, xs: tuple[Floats, ...]) -> dict[str, Value]:
        return dict(zip((*self.formula.parameters, *self.formula.predictors), (*self.values, *xs), strict=True))

    def __call__(self, *xs: Floats) -> Floats:
        return evaluate(self.formula.node, self._bind_names(xs)) + np.zeros(len(xs[0]))

    def slope(self, x: Floats) -> Floats:
        name = self.formula.predictors[0]
        return differentiate(self.formula.node, self._bind_names((x,)), [name])[1].get(name, 0.0) + np.zeros(len(x))

    def compute_jacobian(self, *xs: Floats) -> Floats:
        """Return the transposed Jacobian at `xs`: a row for each parameter, with non-finite entries set to 0."""
        derivatives = differentiate(self.formula.node, self._bind_names(xs), self.formula.parameters)[1]
        return zero_nonfinite(np.array([derivatives[name] + np.zeros(len(xs[0])) for name in self.formula.parameters]))

    def list_detail_points(self, x: Floats) -> Floats:
        """Return x values that resolve the features which the ascending grid `x` may be too coarse for."""
        return list_detail_points(self.formula, dict(zip(self.formula.parameters, self.values, strict=True)), x)

    @np.errstate(all="ignore")
    def find_roots(self, y: float, low: float, high: float) -> list[float]:
        """Return the x between `low` and `high` at which the curve equals `y`, by a grid scan and bisection."""
        x = np.linspace(low, high, _ROOT_GRID_SIZE)
        if low > 0:  # doses often span decades
            x = np.union1d(x, np.geomspace(low, high, _ROOT_GRID_SIZE))
        details = self.list_detail_points(x)
        x = np.union1d(x, details[self(details) != y])
        differences = self(x) - y
        crossings = np.flatnonzero(np.sign(differences[:-1]) * np.sign(differences[1:]) < 0)[:_ROOT_GRID_SIZE]
        left, right, side = x[crossings], x[crossings + 1], np.sign(differences[crossings])
        for _iteration in range(_BISECTION_COUNT):
            middle = left + (right - left) / 2
            is_left = np.sign(self(middle) - y) == side
            left, right = np.where(is_left, middle, left), np.where(is_left, right, middle)
        is_root = np.abs(self(left) - y) <= np.abs(differences[crossings])  # and not a pole
        roots = np.sort(np.append(left[is_root], x[differences == 0][:20]))
        # Rounding can make one root look like several among the closest detail points.
        return list(roots[np.diff(roots, prepend=-np.inf) > 1e-13 * np.abs(roots)].tolist())


@dataclass(frozen=True, eq=False)
class CurveUncertainty(Uncertainty):
    """The uncertainty of a formula fit, from the Jacobian J at the solution and from profile likelihood."""

    _curve: FormulaCurve
    _covariance_factor: Floats
    """L with L·Lᵀ = (JᵀWJ)⁻¹."""
    _unidentifiable_mask: Mask
    """The parameters that are not identifiable from the data."""
    scale: float | None = field()
    _residual_sd: float | None
    _profile: ProfileSource | None
    _profiles_parameters: bool = True
    """If not, only derived quantities get profile intervals."""

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None] | None:
        scale = self._residual_sd if from_scatter else self.scale
        if scale is None or self.scale is None:
            return None
        return [scale * error if error else None for error in self.compute_unscaled_errors()]

    def compute_unscaled_errors(self) -> list[float]:
        return list(
            np.where(
                self._unidentifiable_mask, 0.0, np.hypot.reduce(self._covariance_factor, axis=1, initial=0.0)
            ).tolist()
        )

    def compute_covariance(self) -> Floats | None:
        if self.scale is None:
            return None
        with np.errstate(all="ignore"):
            scaled = np.where(self._unidentifiable_mask[:, None], np.nan, self._covariance_factor * self.scale)
            return np.asarray(scaled @ scaled.T)

    def compute_covariance_factor(self) -> Floats | None:
        return (
            None
            if self.scale is None
            else np.where(self._unidentifiable_mask[:, None], 0.0, self._covariance_factor * self.scale)
        )

    def get_profile_region(self) -> ConfidenceRegion | None:
        return self._profile.get_region() if self._profile else None

    @np.errstate(all="ignore")
    def compute_unscaled_variance(self, *xs: Floats) -> Floats:
        return np.asarray(np.square(self._covariance_factor.T @ self._curve.compute_jacobian(*xs)).sum(0))

    def propagate_error(self, gradient: Floats) -> float | None:
        if self.scale is None or gradient[self._unidentifiable_mask].any():
            return None
        return self.scale * float(np.hypot.reduce(gradient @ self._covariance_factor, initial=0.0))

    def compute_slope_error(self, x: float) -> float | None:
        """Return infinity, so that inverse prediction never linearizes the band of a formula."""
        return math.inf

    def compute_profile_interval(self, index: int) -> Interval | None:
        if not (
            self._profiles_parameters and self._covariance_factor[index].any() and (region := self.get_profile_region())
        ):
            return None
        names = self._curve.formula.parameters
        interval = region.compute_interval(Name(names[index]), names)
        half_width = region.radius * self.compute_unscaled_errors()[index]
        return interval if is_asymmetric(interval, self._curve.values[index], half_width) else None


@dataclass(frozen=True)
class CurveStatistics(Statistics):
    """The goodness of fit of a formula."""

    n: int
    dof: int
    sse: float
    response_sums: tuple[float, float] | None
    """The weighted sum of squares of y about its mean, and the sum of the weights' logarithms."""
    jacobian_condition: float | None = None

    @property
    def _sums(self) -> tuple[float, float]:
        return self.response_sums or (0.0, math.nan)

    def compute_r_squared(self) -> float | None:
        return 1 - self.sse / self._sums[0] if self._sums[0] else None

    def compute_adjusted_r_squared(self) -> float | None:
        return 1 - self.sse / self._sums[0] * (self.n - 1) / self.dof if self._sums[0] and self.dof > 0 else None

    def compute_log_likelihood(self, known_sigma: bool = False) -> float | None:
        if not self.response_sums or not (self.sse or known_sigma):
            return None
        data_term = self.sse if known_sigma else self.n * (math.log(self.sse / self.n) + 1)
        return (self._sums[1] - self.n * math.log(2 * math.pi) - data_term) / 2

    def compute_rank(self) -> int:
        return self.n - self.dof

    def compute_condition_number(self) -> float | None:
        return self.jacobian_condition
