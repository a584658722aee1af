"""One series with its fits and the quantities derived from them.

"Hide the fit" is applied only here: a hidden series returns no fits, so no view can reveal them.
"""

from functools import cached_property

import numpy as np

from lsqgui.analysis.calibration import DetectionLimits, InversePrediction, compute_detection_limits, predict_inverse
from lsqgui.analysis.diagnostics import Diagnostic, diagnose_global_fit, diagnose_group_name
from lsqgui.analysis.fit_cache import PENDING, FitCache
from lsqgui.analysis.global_fit import GlobalFit
from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Floats, Mask
from lsqgui.data.dates import format_group
from lsqgui.data.points import Points, PointStatus
from lsqgui.document.axis_scales import AxisScale, Scales
from lsqgui.document.document import Document
from lsqgui.document.figure import FigureSettings
from lsqgui.fitting.displayed import estimate_displayed
from lsqgui.fitting.inference.derived import DerivedEstimate, Quantity, parse_valid_quantities
from lsqgui.fitting.inference.lack_of_fit import Replicates
from lsqgui.fitting.inference.prediction import Prediction, predict_y
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import Y_ON_X, list_applicable_methods
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.result import FitFailure, FitResult, FTest
from lsqgui.fitting.textbook.line import SimpleRegression
from lsqgui.fitting.textbook.matrices import LinearModelMatrices
from lsqgui.i18n import N_, _

HIDDEN = FitFailure(N_("The fit is hidden. Move my line to your best guess, then reveal it."))


def is_method_enabled(method: FitMethod, data: SeriesData, document: Document) -> bool:
    """Return whether the toggle of `method` is on. With several series, only the primary method is on by default."""
    default = (
        method.is_shown_by_default(data) if len(document.series) == 1 else method is list_applicable_methods(data)[0]
    )
    return document.display.fits.get(method.key, default)


class _UnplottableCounter:
    """Counts the fitted points that have no finite axis coordinate under `scales`."""

    def __init__(self, scales: Scales) -> None:
        self._scales, self.count = scales, 0

    def add(self, points: Points, sign: int) -> None:
        used, (x_scale, y_scale) = points.used, self._scales
        self.count += sign * int(
            np.count_nonzero(~np.isfinite(x_scale.to_coordinate(used.x) + y_scale.to_coordinate(used.y)))
        )


class FittedSeries:
    """The view of the series at `index` in `global_fit`, under the view settings of `document`."""

    def __init__(self, global_fit: GlobalFit, index: int, document: Document, may_hide: bool) -> None:
        cache = global_fit.caches[index]
        self._global_fit, self.index, self.series_count = global_fit, index, len(global_fit.caches)
        display, self.questions = document.display, document.questions
        self.data = data = cache.data
        self.methods = sorted(list_applicable_methods(data), key=lambda method: method is not global_fit.methods[index])
        """The applicable methods, the primary one first."""
        enabled_methods = [method for method in self.methods if is_method_enabled(method, data, document)]
        self.is_hidden = may_hide and (display.hide_fit or (display.my_line and not enabled_methods))
        self.shown_methods = [] if self.is_hidden else enabled_methods
        self._cache = cache

    @property
    def _visible_cache(self) -> FitCache | None:
        self.data.require_current()
        return None if self.is_hidden else self._cache

    def compute_line_sse(self, manual_line: ManualLine) -> float:
        """Return the weighted SSE of `manual_line`, even if the fit is hidden."""
        self.data.require_current()
        return np.nan if self._cache.blocker is PENDING else self._cache.weighted_line.compute_loss(manual_line)

    def build_matrices(self, subsample: Points) -> LinearModelMatrices | None:
        return self._visible_cache.build_matrices(subsample) if self._visible_cache else None

    def get_result(self, method: FitMethod) -> FitResult | FitFailure:
        """Return the result of `method`, from the global fit if parameters are shared, or `HIDDEN`."""
        if self._visible_cache and self.is_shared and method is self.methods[0]:
            results = self._global_fit.shared_results
            return results if isinstance(results, FitFailure) else results[self.index]
        return self._visible_cache.get_result(method) if self._visible_cache else HIDDEN

    @property
    def is_shared(self) -> bool:
        return bool(self.data.spec.shared) and self.series_count > 1

    @property
    def name(self) -> str:
        series = self.data.series
        is_only_y = len({cache.data.series.y_columns for cache in self._global_fit.caches}) == 1
        parts = [] if series.group and is_only_y else [self.data.y_column.label]
        parts += [format_group(self.data.table.columns, series.group)] if series.group else []
        return series.name or ", ".join(parts)

    @property
    def replicates(self) -> Replicates | None:
        self.data.require_current()
        return self._cache.replicates

    @property
    def lack_of_fit(self) -> FTest | None:
        if self.is_shared or self.data.is_in_large_drag or not self._visible_cache:
            return None
        if not isinstance(result := self._visible_cache.diagnosed_result, FitResult):
            return None
        return self.replicates.compute_lack_of_fit_test(result) if self.replicates else None

    @cached_property
    def detection_limits(self) -> DetectionLimits | None:
        return (
            compute_detection_limits(self.data, self.primary_result)
            if isinstance(self.primary_result, FitResult)
            else None
        )

    @cached_property
    def unknowns(self) -> list[InversePrediction]:
        if not isinstance(result := self.primary_result, FitResult):
            return []
        return [
            prediction
            for unknown in self.questions.unknowns
            for prediction in predict_inverse(self.data, result, unknown, self.detection_limits)
        ]

    @cached_property
    def predictions(self) -> list[tuple[tuple[float, ...], Prediction | None]]:
        if not isinstance(result := self.primary_result, FitResult):
            return []
        requested = (xs for xs in self.questions.predictions if len(xs) == len(self.data.series.x))
        return [(xs, predict_y(self.data, result, xs)) for xs in requested]

    @property
    def primary_result(self) -> FitResult | FitFailure:
        """The fit used for predictions and derived quantities, as a curve that gives y from x."""
        return (
            self._visible_cache.get_y_from_x(self.methods[0])
            if self._visible_cache and not self.is_shared
            else self.get_result(self.methods[0])
        )

    @property
    def diagnostics(self) -> list[Diagnostic]:
        diagnostics = self._visible_cache.get_diagnostics() if self._visible_cache else []
        if self.is_shared and isinstance(self.primary_result, FitResult):
            shared, comparison = self.data.spec.shared, self._global_fit.comparison
            diagnostics = diagnose_global_fit(
                shared, comparison.compute_sharing_test(shared), comparison.is_pooled, diagnostics
            )
        groups = [cache.data.series.group for cache in self._global_fit.caches[: self.index + 1]]
        *earlier, name = (group.value if group and isinstance(group.value, str) else "" for group in groups)
        return [*diagnose_group_name(name, earlier), *diagnostics]

    @property
    def keeps_origin(self) -> bool:
        """Whether its coefficients are used elsewhere, so that they should be listed without centring."""
        return self.series_count > 1 or bool(self.questions.derived or self.data.spec.constraints)

    @cached_property
    def _quantities(self) -> tuple[list[Quantity], list[str]]:
        formula = self.data.spec.formula
        texts = (*(resolve_model(formula.text).derived if formula else ()), *self.questions.derived)
        return (
            parse_valid_quantities(texts, self.primary_result.names)
            if texts and isinstance(self.primary_result, FitResult)
            else ([], [])
        )

    @cached_property
    def derived(self) -> list[tuple[Quantity, DerivedEstimate]]:
        """The named model's derived quantities, then the user's, in terms of the displayed parameters."""
        if not isinstance(result := self.primary_result, FitResult):
            return []
        cache = self._global_fit.results.derived
        for quantity in self._quantities[0]:
            if (self.index, quantity.node) not in cache:
                cache[self.index, quantity.node] = estimate_displayed(self.data, result, quantity.node)
        return [(quantity, cache[self.index, quantity.node]) for quantity in self._quantities[0]]

    @property
    def derived_errors(self) -> list[str]:
        """An error message for each derived quantity that is invalid for this model."""
        return self._quantities[1]

    @property
    def unweighted_line(self) -> SimpleRegression | None:
        return self._visible_cache.unweighted_line if self._visible_cache else None

    @property
    def weighted_line(self) -> SimpleRegression | None:
        cache = self._visible_cache
        return cache.weighted_line if cache and cache.blocker is not PENDING else None

    def get_method_name(self, method: FitMethod) -> str:
        """Return the translated label of the results of `method`."""
        if self.data.spec.formula:
            return _("Fit")
        return _(method.get_name(self.data) if method.get_name else method.title)

    @property
    def plots_observed_vs_fitted(self) -> bool:
        """Whether y is plotted against its fitted value, as it is with several predictors."""
        return len(self.data.series.x) > 1 and not self.is_hidden

    @property
    def observed_vs_fitted_points(self) -> Points:
        result = self.get_result(Y_ON_X)
        return (
            self._cache.get_observed_vs_fitted(result)
            if isinstance(result, FitResult)
            else self.data.get_points(slice(0))
        )

    def get_plotted_x(self, points: Points) -> Floats:
        """Return the horizontal plot value of `points`: x, or the fitted value with several predictors."""
        if not self.plots_observed_vs_fitted:
            return points.x
        result = self.get_result(Y_ON_X)
        return result.curve(*points.xs) if isinstance(result, FitResult) else np.full(len(points), np.nan)

    def build_scales(self, figure: FigureSettings) -> Scales:
        """Return the x and y axis scales under `figure`. A date axis is never logarithmic."""
        data = self.data
        spec = data.spec

        def build_scale(log: bool, is_x: bool) -> AxisScale:
            transform = spec.transform_x if is_x else spec.transform_y
            variable = data.predictors[0] if is_x else data.response
            is_raw = figure.raw_axes or transform.is_identity
            log = log and not (is_raw and variable.kind != "number")
            if not figure.raw_axes or transform.is_identity:
                return AxisScale(log)
            if transform.function != "square":
                return AxisScale(log, transform)
            # Only the sign matters, and a scale that changed with each edit would invalidate the density cache.
            sign = np.copysign(1.0, transform.apply_affine(data.typical_x if is_x else data.typical_y))[0]
            return AxisScale(log, transform, float((sign - transform.offset) / transform.scale))

        return build_scale(figure.log_x, not self.plots_observed_vs_fitted), build_scale(figure.log_y, False)

    def is_plottable(self, points: Points, scales: Scales) -> Mask:
        """Return the mask of `points` that have finite axis coordinates under `scales`."""
        return np.isfinite(scales[0].to_coordinate(self.get_plotted_x(points))) & np.isfinite(
            scales[1].to_coordinate(points.y)
        )

    def count_unplottable(self, scales: Scales) -> int:
        """Return the number of fitted points that a logarithmic axis in `scales` cannot show."""
        if not any(scale.log for scale in scales):
            return 0
        if self.plots_observed_vs_fitted:  # every x changes with the fit, so nothing can be accumulated
            return int(np.count_nonzero(~self.is_plottable(self.data.points.used, scales)))
        return self.data.get_accumulator("unplottable", lambda: _UnplottableCounter(scales), scales).count

    def compute_extent(self, scales: Scales, only_fitted: bool = False) -> tuple[float, float, float, float] | None:
        """Return (left, right, bottom, top) of the points and error bars in axis coordinates; None if empty."""
        points = self.data.points
        is_shown = (points.status == PointStatus.USED if only_fitted else points.drawable_mask) & self.is_plottable(
            points, scales
        )
        if not is_shown.any():
            return None
        points = points if is_shown.all() else points.take(is_shown)
        sigma_x = None if self.plots_observed_vs_fitted else points.sigma_x
        return *scales[0].compute_extent(self.get_plotted_x(points), sigma_x), *scales[1].compute_extent(
            points.y, points.sigma_y
        )
