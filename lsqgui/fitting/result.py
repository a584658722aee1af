"""The types that every fit method returns: `FitResult` with its uncertainty and statistics, or `FitFailure`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.coordinates import Scale
from lsqgui.data.points import Points, PointStatus
from lsqgui.expressions.tree import Node
from lsqgui.fitting.inference import distributions
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.i18n import Message

Interval = tuple[float, float]
Direction = Literal["vertical", "horizontal", "oblique"]

_ASYMMETRY_THRESHOLD = 0.25
"""The maximum distance, in half-widths, between a limit and its symmetric counterpart."""


def is_asymmetric(interval: Interval, value: float, half_width: float) -> bool:
    """Whether `interval` differs materially from `value` ± `half_width`."""
    extents = value - interval[0], interval[1] - value
    return any(abs(extent - half_width) > _ASYMMETRY_THRESHOLD * half_width for extent in extents)


class FitFailure(Message):
    """The message that explains why a fit has no result."""

    @property
    def reason(self) -> str:
        return str(self)


class Curve(Protocol):
    """A fitted function, called with one array for each predictor."""

    @property
    def is_straight(self) -> bool: ...

    def __call__(self, *xs: Floats) -> Floats: ...

    def slope(self, x: Floats) -> Floats: ...

    def find_roots(self, y: float, low: float, high: float) -> list[float]:
        """Return solutions x of curve(x) = `y`, including all between `low` and `high`."""


class ProfileRegion(Protocol):
    """A 95% confidence region of the parameters, from which profile intervals are computed."""

    @property
    def basis(self) -> Floats:
        """The derivative of each parameter (row) with respect to each free parameter (column)."""

    def compute_interval(self, node: Node, names: tuple[str, ...]) -> Interval:
        """Return the range over the region of the expression `node` in the parameters `names`."""


class Uncertainty:
    """The covariance of the parameters and what follows from it. This base class is for a fit that has none."""

    scale: float | None = None
    """The SD of an observation of weight 1."""

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None] | None:
        """Return each parameter's standard error, None if it is fixed.

        `from_scatter` rescales stated σ by √(χ²/dof).
        """
        return None

    def compute_unscaled_errors(self) -> list[float] | None:
        """Return the standard errors for `scale` = 1, with 0 for a parameter that has none."""
        return None

    def compute_covariance(self) -> Floats | None:
        """Return the covariance matrix `scale`²·(JᵀWJ)⁻¹, where J is the Jacobian."""
        return None

    def compute_covariance_factor(self) -> Floats | None:
        """Return F with F·Fᵀ = the covariance, and a row of zeros for each parameter that has no error."""
        if (covariance := self.compute_covariance()) is None:
            return None
        covariance = np.nan_to_num(covariance)
        errors = np.sqrt(np.diag(covariance))
        scales = np.where(errors > 0, errors, 1.0)
        eigenvalues, eigenvectors = np.linalg.eigh(covariance / scales / scales[:, None])
        return np.asarray(errors[:, None] * eigenvectors * np.sqrt(eigenvalues.clip(0)))

    def get_profile_region(self) -> ProfileRegion | None:
        """Return the confidence region from the SSE itself, or None where the covariance ellipsoid serves."""
        return None

    def compute_unscaled_variance(self, *xs: Floats) -> Floats:
        """Return the variance of the fitted value at `xs` for `scale` = 1. Times the weight, it is the leverage."""
        return np.full(len(xs[0]), np.nan)

    def compute_slope_error(self, x: float) -> float | None:
        """Return the standard error of dy/dx at `x`."""
        return None

    def propagate_error(self, gradient: Floats) -> float | None:
        """Return √(gᵀ·covariance·g) for a quantity with the `gradient` g in the parameters (the delta method)."""
        return None

    def compute_profile_interval(self, index: int) -> Interval | None:
        """Return the profile-likelihood interval of the parameter at `index`, or None if it is nearly symmetric."""
        return None


@dataclass(frozen=True)
class VariableSummary:
    """The mean, standard deviation and root mean square of one variable, with the weights of the fit."""

    mean: float
    sd: float
    rms: float


class Expansion(Protocol):
    """A fitted polynomial whose coefficients can be expressed about any centre and in any units."""

    basis: Basis

    @property
    def predictors(self) -> list[VariableSummary]: ...

    @property
    def response(self) -> VariableSummary: ...

    @property
    def rms_residual(self) -> float: ...

    @property
    def centres(self) -> tuple[float, ...]:
        """Round numbers near the predictors' means."""

    @property
    def negligible_terms(self) -> frozenset[int]:
        """The terms whose contribution to y is at the level of rounding error."""

    def compute_coefficients(self, centres: Sequence[float], x: Scale, y: Scale) -> tuple[list[float], Uncertainty]:
        """Return the coefficients in powers of (x − centre), in the scales `x` and `y`, and their uncertainty."""


@dataclass(frozen=True)
class Anova:
    """An analysis-of-variance table; `ss` is a sum of squares."""

    model_dof: int
    model_ss: float
    residual_dof: int
    residual_ss: float
    total_ss: float
    f: float | None
    p_value: float | None


@dataclass(frozen=True)
class FTest:
    """An F statistic with its numerator and denominator degrees of freedom, `df`."""

    f: float
    df: tuple[int, float]

    @property
    def p_value(self) -> float:
        return distributions.compute_f_p_value(self.f, *self.df)

    @classmethod
    def from_nested_models(cls, reduced: tuple[float, int], full: tuple[float, int]) -> FTest | None:
        """Return the extra-sum-of-squares test of the `reduced` model against the `full` one, each as (SSE, dof)."""
        extra_dof = reduced[1] - full[1]
        if extra_dof < 1 or full[1] < 1 or not full[0] > 0:
            return None
        return cls(max(reduced[0] - full[0], 0.0) / extra_dof / (full[0] / full[1]), (extra_dof, full[1]))


class Statistics:
    """Goodness-of-fit measures, computed on demand. Each is None if it does not apply to the fit."""

    def compute_r_squared(self) -> float | None:
        return None

    def compute_adjusted_r_squared(self) -> float | None:
        return None

    def compute_log_likelihood(self, known_sigma: bool = False) -> float | None:
        """Return the Gaussian log-likelihood at the maximum-likelihood noise scale, or at scale 1 if `known_sigma`."""
        return None

    def compute_anova(self) -> Anova | None:
        return None

    def compute_rank(self) -> int | None:
        return None

    def compute_condition_number(self) -> float | None:
        return None


@dataclass(frozen=True)
class GlobalFitStatistics(Statistics):
    """The statistics of one series in a global fit, which are limited to R²."""

    series_r_squared: float | None

    def compute_r_squared(self) -> float | None:
        return self.series_r_squared


class ConstraintStatus(NamedTuple):
    """A constraint, and whether it is active at the solution."""

    text: str
    active: bool
    is_equality: bool


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, its t test against zero, and its 95% confidence interval."""

    value: float
    standard_error: float | None = None
    t: float | None = None
    p_value: float | None = None
    interval: Interval | None = None

    @staticmethod
    def from_error(value: float, error: float | None, dof: float | None) -> Estimate:
        """Return `value` with its t test and 95% interval on `dof` degrees of freedom; None means a known σ."""
        if error is None:
            return Estimate(value)
        half_width = distributions.compute_critical_value(dof) * error
        interval = value - half_width, value + half_width
        if not error:
            return Estimate(value, error, None, 0.0 if value else None, interval)
        return Estimate(value, error, value / error, distributions.compute_t_p_value(value / error, dof), interval)


@dataclass(frozen=True, eq=False)
class FitResult:
    """The fitted parameters and curve, for `n` points with `dof` residual degrees of freedom."""

    names: tuple[str, ...]
    values: tuple[float, ...]
    curve: Curve
    """y from x; or, where the residuals are horizontal, x from y."""
    n: int
    dof: int
    sse: float
    """The weighted sum of squared residuals. With stated σ it is χ²."""
    residual_sd: float | None
    direction: Direction = "vertical"
    absolute_sigma: bool = False
    """Whether standard errors come from stated σ and not from the residual variance."""
    is_exact: bool = False
    """Whether the residuals are at the level of rounding error in the data."""
    delta: float = 1.0
    """σy²/σx² for oblique residuals, where no σ is stated."""
    constraints: tuple[ConstraintStatus, ...] = ()
    warnings: tuple[Message, ...] = ()
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    statistics: Statistics = field(default_factory=Statistics)
    expansion: Expansion | None = None
    """For a polynomial: its coefficients about any centre."""

    def compute_standard_errors(self, from_scatter: bool = False) -> list[float | None]:
        """Return each parameter's standard error, or None. `from_scatter` rescales stated σ by √(χ²/dof)."""
        return self.uncertainty.compute_standard_errors(from_scatter) or [None] * len(self.values)

    @property
    def has_active_inequality(self) -> bool:
        return any(status.active and not status.is_equality for status in self.constraints)

    @property
    def _t_dof(self) -> int | None:
        return None if self.absolute_sigma else self.dof

    @cached_property
    def critical_value(self) -> float:
        """The 95% critical value: of the normal distribution for stated σ, else of Student's t."""
        return distributions.compute_critical_value(self._t_dof)

    def build_estimate(self, value: float, error: float | None) -> Estimate:
        """Return `value` with the t test and interval for its standard `error` and this fit's dof."""
        return Estimate.from_error(value, error, self._t_dof)

    @property
    def reduced_chi_squared(self) -> float | None:
        return self.sse / self.dof if self.dof > 0 else None

    @property
    def chi_squared_p_value(self) -> float | None:
        return distributions.compute_chi_squared_p_value(self.sse, self.dof) if self.dof > 0 else None

    def compute_prediction_error(self, *xs: Floats, noise: Floats | float = 0.0) -> Floats | None:
        """Return the standard error of the fitted value at `xs`; with `noise` = 1/weight, of a new observation."""
        scale = self.uncertainty.scale
        return None if scale is None else scale * np.sqrt(self.uncertainty.compute_unscaled_variance(*xs) + noise)

    def compute_residuals(self, points: Points) -> Floats:
        """Return y − ŷ, or x − x̂ for a horizontal fit. In an exact fit those of fitted points are zero."""
        with np.errstate(all="ignore"):
            is_horizontal = self.direction == "horizontal"
            residuals = points.x - self.curve(points.y) if is_horizontal else points.y - self.curve(*points.xs)
        return np.where(points.status == PointStatus.USED, 0.0, residuals) if self.is_exact else residuals

    def compute_weighted_residuals(self, points: Points) -> Floats:
        """Return the residuals divided by σ or multiplied by √weight, which should have equal variance."""
        residuals = self.compute_residuals(points)
        if self.direction == "oblique" and points.sigma_x is not None:
            sigma_y = 0.0 if points.sigma_y is None else points.sigma_y
            return residuals / np.hypot(sigma_y, self.curve.slope(points.x) * points.sigma_x)
        weights = points.compute_weights(points.sigma_x if self.direction == "horizontal" else points.sigma_y)
        return residuals if weights is None else residuals * np.sqrt(np.abs(weights))

    def project_onto_curve(self, points: Points) -> tuple[Floats, Floats]:
        """Return the x and y at which each point's residual meets the curve."""
        x, y = points.x, points.y
        if self.direction == "horizontal":
            return self.curve(y), y
        if self.direction == "oblique":
            sigma_y = 0.0 if points.sigma_y is None else points.sigma_y
            delta = self.delta if points.sigma_x is None else (sigma_y / points.sigma_x) ** 2
            slope = self.curve.slope(x)
            x = x + (y - self.curve(x)) * (slope / (delta + slope * slope))
        return x, self.curve(x)

    def compute_influence(self, points: Points) -> tuple[Floats, Floats]:
        """Return the leverage and Cook's distance of the fitted `points`, NaN where undefined."""
        weights = points.compute_weights(points.sigma_y)
        leverage = self.uncertainty.compute_unscaled_variance(*points.xs) * (1.0 if weights is None else weights)
        with np.errstate(all="ignore"):
            standardised = self.compute_weighted_residuals(points) / np.float64(self.residual_sd or np.nan)
            cooks_distance = standardised**2 * leverage / ((self.n - self.dof) * (1 - leverage) ** 2)
        has_unit_leverage = leverage > 1 - 1e-12
        return leverage, np.where(has_unit_leverage | (self.uncertainty.scale is None), np.nan, cooks_distance)
