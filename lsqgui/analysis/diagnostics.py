"""Diagnostics that detect misleading standard errors. Each test is strict, to keep false positives rare."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points, PointStatus
from lsqgui.fitting.fit_data import FitData
from lsqgui.fitting.inference import distributions
from lsqgui.fitting.models import linearized
from lsqgui.fitting.models.formula import find_model_key, find_probable_typos
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitResult, FTest
from lsqgui.i18n import N_, Message

_SIGNIFICANCE_LEVEL = 0.005
"""The false-positive rate of one test when the fit's assumptions hold."""
_SUBSAMPLE_SIZE, _MAX_OUTLIER_SEARCH_POINTS = 2000, 200_000
_MIN_DOF, _MAX_REPORTED_OUTLIERS = 3, 5


@dataclass(frozen=True)
class Diagnostic:
    """A warning about a fit, with a stable `code` and the indices of the points that it concerns."""

    code: str
    message: Message
    point_indices: tuple[int, ...] = ()

    @property
    def text(self) -> str:
        return str(self.message)


def _check_chi_squared(result: FitResult) -> Iterator[Diagnostic]:
    reduced, p_value = result.reduced_chi_squared, result.chi_squared_p_value if result.absolute_sigma else None
    if reduced is None or p_value is None:
        return
    arguments = {"value": f"{reduced:.3g}"}
    if p_value < _SIGNIFICANCE_LEVEL and reduced > 1.3:
        text = N_("Reduced χ² is {value}, so ± is too small. Check the model and the stated σ.")
        yield Diagnostic("chi_squared_high", Message(text, arguments))
    elif p_value > 1 - _SIGNIFICANCE_LEVEL and reduced < 0.7:
        text = N_("Reduced χ² is {value}, so the stated σ seems too large. Check it, or fit without it.")
        yield Diagnostic("chi_squared_low", Message(text, arguments))


def _compute_significant_correlation(covariate: Floats, values: Floats, dof: int) -> float:
    """Return Pearson's r of `covariate` and `values`, or 0 if it is not significant on `dof` degrees of freedom."""
    if not (covariate.std() and values.std()) or dof < 1:
        return 0.0
    r = float(np.clip(np.corrcoef(covariate, values)[0, 1], -1 + 1e-12, 1 - 1e-12))
    return r if distributions.compute_t_p_value(r * (dof / (1 - r * r)) ** 0.5, dof) < _SIGNIFICANCE_LEVEL else 0.0


def _is_autocorrelated(residuals: Floats) -> bool:
    """Return whether consecutive `residuals` are positively correlated, by von Neumann's ratio."""
    differences, n = np.diff(residuals), len(residuals)
    autocorrelation = 1 - differences @ differences / (2 * residuals @ residuals)
    return bool(autocorrelation > max(0.2, 2.6 * ((n - 2) / (n * n - 1)) ** 0.5))


def _check_unbounded_parameters(result: FitResult) -> Iterator[Diagnostic]:
    intervals = zip(
        result.names, map(result.uncertainty.compute_profile_interval, range(len(result.names))), strict=True
    )
    if names := [name for name, interval in intervals if interval and np.isinf(interval).any()]:
        text = N_("These points do not determine {names}. Measure a wider range, fix one, or try another model.")
        yield Diagnostic("not_determined", Message(text, {"names": ", ".join(names)}))


def _check_residual_patterns(
    data: FitData, result: FitResult, points: Points, residuals: Floats
) -> Iterator[Diagnostic]:
    """Test `residuals` for curvature, drift in row order, and heteroscedasticity."""
    x = points.x if len(points.xs) == 1 else result.curve(*points.xs)
    x, dof = (x - x.mean()) / (np.ptp(x) or 1.0), len(x) - (result.n - result.dof) - 1
    weights = points.compute_weights(points.sigma_y)
    sqrt_weights = np.ones(len(x)) if weights is None else np.sqrt(weights / weights.max())
    # The next power of x, orthogonalized against the lower powers.
    degree = min(Basis.from_data(data).degree, 5) if len(points.xs) == 1 else 1
    powers = np.vander(x, degree + 2) * sqrt_weights[:, None]
    curvature_term = powers[:, 0] - powers[:, 1:] @ np.linalg.lstsq(powers[:, 1:], powers[:, 0])[0]
    has_curvature_term = np.abs(curvature_term).max() > 1e-9
    is_sorted = bool((np.diff(x) >= 0).all() or (np.diff(x) <= 0).all())
    if (
        has_curvature_term and abs(_compute_significant_correlation(curvature_term, residuals, dof)) > 0.1
    ) or _is_autocorrelated(residuals[np.argsort(x, kind="stable")]):
        text = N_("The residuals follow a curve, so ± misleads. Try another model, or fit a shorter stretch.")
        yield Diagnostic("residuals_curve", Message(text))
    elif not is_sorted and (
        abs(_compute_significant_correlation(np.arange(len(x), dtype=float), residuals, dof)) > 0.1
        or _is_autocorrelated(residuals)
    ):
        text = N_("The residuals drift from row to row, so ± is too small. Look for a change during the run.")
        yield Diagnostic("residuals_drift", Message(text))
    elif (
        abs(
            spread_correlation := _compute_significant_correlation(
                np.searchsorted(np.sort(x), x).astype(float), np.sqrt(np.abs(residuals)), dof
            )
        )
        > 0.15
    ):
        increasing_text = N_(
            "The spread grows with x, so ± misleads. Try weights of 1/x², or state σy as a percentage."
        )
        decreasing_text = N_("The spread shrinks as x grows, so ± misleads. State σy, or give weights.")
        yield (
            Diagnostic("spread_grows", Message(increasing_text))
            if spread_correlation > 0
            else Diagnostic("spread_shrinks", Message(decreasing_text))
        )


def _check_influential_points(data: FitData, result: FitResult) -> Iterator[Diagnostic]:
    """Test for a point of extreme leverage, and for outliers by a Bonferroni-corrected t test."""
    indices, points = data.find_indices(PointStatus.USED), data.points.used
    residuals, dof = result.compute_weighted_residuals(points), result.dof
    leverage = (
        np.nan_to_num(result.compute_influence(points)[0]).clip(0, 1)
        if result.direction == "vertical"
        else 0 * residuals
    )
    max_index = int(leverage.argmax())
    # With weights or a curve, the end of an ordinary 1, 2, 5, 10, … series of standards passes 0.99.
    weights = points.compute_weights(points.sigma_y)
    is_unweighted_line = (
        not data.spec.formula and Basis.from_data(data).degree <= 1 and (weights is None or not np.ptp(weights))
    )
    if leverage[max_index] > (0.9 if is_unweighted_line else 0.999) and not data.spec.is_through_origin:
        text = N_("Row {row} decides the fit almost alone. Check it, and measure more points near it.")
        yield Diagnostic(
            "one_point_decides",
            Message(text, {"row": data.format_row(int(indices[max_index]))}),
            (int(indices[max_index]),),
        )
    # Externally studentized residuals: each is scaled by the variance of the other points.
    deleted_ss = np.square(residuals) / np.maximum(1 - leverage, 1e-6)
    t = np.sqrt(deleted_ss * (dof - 1) / np.maximum(residuals @ residuals - deleted_ss, 1e-9 * deleted_ss))
    candidates = [
        k
        for k in np.argsort(-t)[:_MAX_REPORTED_OUTLIERS]
        if distributions.compute_t_p_value(t[k], dof - 1) * len(t) < 2 * _SIGNIFICANCE_LEVEL
    ]
    if outlier_indices := sorted(int(indices[k]) for k in candidates if not result.absolute_sigma or deleted_ss[k] > 9):
        text = N_("Likely outliers, in rows: {rows}. Check them, and leave one out only with a reason.")
        yield Diagnostic(
            "outliers",
            Message(text, {"rows": ", ".join(map(data.format_row, outlier_indices))}),
            tuple(outlier_indices),
        )


def _check_parameter_typos(data: FitData) -> Iterator[Diagnostic]:
    for name, suggestion in find_probable_typos(data.spec.formula.text).items() if data.spec.formula else ():
        text = N_("“{name}” is fitted as one parameter. Did you mean “{meant}”?")
        yield Diagnostic("odd_parameter", Message(text, {"name": name, "meant": suggestion}))


def check_centre_in_range(data: FitData, result: FitResult) -> Iterator[Diagnostic]:
    """Warn if the centre of a named peak or step model is outside the range of x.

    A typed formula is not checked, since its x0 may be a pole, which belongs outside.
    """
    if isinstance(result.curve, FormulaCurve) and data.spec.formula and find_model_key(data.spec.formula.text):
        low, high = data.x_range
        for name in result.curve.formula.location_parameters:
            if not low <= result.values[result.names.index(name)] <= high:
                text = N_("The centre lies beyond the points, so only a tail is fitted. Try another model.")
                yield Diagnostic("centre_outside", Message(text))


@np.errstate(all="ignore")
def run_diagnostics(data: FitData, result: FitResult) -> list[Diagnostic]:
    """Return the diagnostics of `result`, the most important first."""
    diagnostics = [*_check_parameter_typos(data), *check_centre_in_range(data, result)]
    if linearized.can_back_transform(data) and linearized.differs_from_direct_fit(data, result):
        text = N_("This line and a fit of the law itself differ by more than their errors. Fit the law, or state σy.")
        diagnostics.append(Diagnostic("law_disagrees", Message(text)))
    if result.dof >= _MIN_DOF and not result.is_exact:
        points = data.subsample(_SUBSAMPLE_SIZE)
        residuals = result.compute_weighted_residuals(points)
        max_residual, has_scale = np.abs(residuals).max(), result.absolute_sigma or result.sse > 0
        if 0 < max_residual < np.inf and has_scale:
            point_diagnostics = (
                list(_check_influential_points(data, result)) if data.n <= _MAX_OUTLIER_SEARCH_POINTS else []
            )
            diagnostics += [
                *point_diagnostics,
                *_check_residual_patterns(data, result, points, residuals / max_residual),
            ]
    return [*diagnostics, *_check_chi_squared(result), *_check_unbounded_parameters(result)]


def diagnose_group_name(name: str, earlier_names: Sequence[str]) -> list[Diagnostic]:
    """Return a warning if the group `name` differs from an earlier one only in case, width or spaces."""

    def normalize(text: str) -> str:
        return "".join(unicodedata.normalize("NFKC", text).casefold().split())

    similar = [other for other in earlier_names if other != name and normalize(other) == normalize(name)]
    text = N_("“{name}” and “{other}” are separate series. If they are one group, spell them alike in the data.")
    return [Diagnostic("similar_groups", Message(text, {"name": name, "other": other})) for other in similar[:1]]


def diagnose_global_fit(
    names: Sequence[str], test: FTest | None, is_pooled: bool, separate_diagnostics: list[Diagnostic]
) -> list[Diagnostic]:
    """Return the diagnostics of one series in a global fit that shares the parameters `names`.

    `separate_diagnostics` still apply, except those that say that the series alone determines too little. `test`
    compares the global fit with separate fits.
    """
    diagnostics = [
        diagnostic
        for diagnostic in separate_diagnostics
        if diagnostic.code not in ("one_point_decides", "not_determined")
    ]
    if not is_pooled:
        text = N_("The series scatter by different amounts, and the shared fit pools them, so ± misleads. State σy.")
        diagnostics.insert(0, Diagnostic("scatters_differ", Message(text)))
    if test is None or test.p_value >= _SIGNIFICANCE_LEVEL:
        return diagnostics
    text = N_("The series disagree about {names}, so ± misleads. Fit them apart, or share less.")
    return [Diagnostic("series_disagree", Message(text, {"names": ", ".join(names)})), *diagnostics]
