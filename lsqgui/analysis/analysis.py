"""One revision of a document with its cached results: the input of figures, reports and lessons."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from lsqgui.analysis.comparison import Comparison
from lsqgui.analysis.fit_cache import CANCELLED, PENDING, FitCache
from lsqgui.analysis.fitted_series import FittedSeries, is_method_enabled
from lsqgui.analysis.global_fit import GlobalFit, GlobalResults
from lsqgui.analysis.selection import Selection
from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Indices
from lsqgui.data.points import PointStatus
from lsqgui.data.series import Series
from lsqgui.document.axis_scales import LINEAR, Scales
from lsqgui.document.document import Document, ViewSettings
from lsqgui.document.view import View, compute_range
from lsqgui.fitting.coordinates import choose_coordinates
from lsqgui.fitting.fit_data import MAX_LIVE_POINTS
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import list_applicable_methods
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure
from lsqgui.progress import Cancelled

_MAX_FAST_DEGREE = 6
_EMPTY_DECADES = 3.0


def _choose_primary_method(data: SeriesData, document: Document) -> FitMethod:
    """Return the method used for predictions and derived quantities: the first applicable one that is shown."""
    methods = list_applicable_methods(data)
    if data.has_sigma_x and data.has_sigma_y:  # only York's line uses both, so it is primary even if hidden
        return methods[0]
    eligible = (
        method for method in methods if not (data.spec.shared and method.fit_y_from_x)
    )  # x = ay + b is not shared
    return next((method for method in eligible if is_method_enabled(method, data, document)), methods[0])


def _create_series_data(document: Document, previous: Sequence[FitCache], is_dragging: bool) -> list[SeriesData]:
    """Return the data of each series in common coordinates, reusing that in `previous` where it is still valid."""

    def get_series_data(series: Series, cached: SeriesData | None, may_reuse: bool) -> SeriesData:
        is_same = (
            cached
            and cached.is_current
            and cached.table is document.table
            and (cached.series, cached.spec) == (series, document.model)
        )
        if cached and may_reuse and is_same and (is_dragging or not cached.is_provisional):
            return cached
        return SeriesData(document.table, series, document.model, cached, is_dragging)

    previous_data = [cache.data for cache in previous[: len(document.series)]]
    all_data = [get_series_data(series, cached, True) for series, cached in zip_longest(document.series, previous_data)]
    coordinates = choose_coordinates(all_data) if len(all_data) > 1 else None
    for index, data in enumerate(all_data):
        if data in previous_data and data.coordinates != coordinates and (coordinates or len(previous) > 1):
            all_data[index] = data = get_series_data(data.series, data, False)
        data.coordinates = coordinates or data.coordinates
    return all_data


@dataclass(frozen=True, eq=False)
class Analysis:
    """A document, its selection, and the lazily computed fits of its series."""

    document: Document
    _global_fit: GlobalFit
    selection: Selection = field(default_factory=Selection)
    is_dragging: bool = False
    may_hide: bool = True
    lesson_uses_manual_line: bool = False
    manual_line_has_squares: bool = True

    @classmethod
    def from_document(
        cls,
        document: Document,
        previous: Analysis | None = None,
        *,
        selection: Selection | None = None,
        is_dragging: bool = False,
        may_hide: bool = True,
        lesson_uses_manual_line: bool = False,
        manual_line_has_squares: bool = True,
    ) -> Analysis:
        """Return the analysis of `document`, reusing the results of `previous` that are still valid."""
        previous_caches = previous._caches if previous else ()
        caches = [
            previous_cache
            if previous_cache and previous_cache.data is data
            else FitCache(data, previous_cache.blocker if is_dragging and previous_cache else None)
            for data, previous_cache in zip(
                _create_series_data(document, previous_caches, is_dragging),
                [*previous_caches, *[None] * len(document.series)],
                strict=False,
            )
        ]
        methods = [_choose_primary_method(cache.data, document) for cache in caches]
        is_same = previous is not None and (list(previous_caches), previous._global_fit.methods) == (caches, methods)
        global_fit = previous._global_fit if previous and is_same else GlobalFit(caches, methods)
        return cls(
            document,
            global_fit,
            selection or Selection(),
            is_dragging,
            may_hide,
            lesson_uses_manual_line,
            manual_line_has_squares,
        )

    @property
    def _caches(self) -> Sequence[FitCache]:
        return self._global_fit.caches

    @property
    def comparison(self) -> Comparison | None:
        return None if len(self.series) < 2 or self.current.is_hidden else self._global_fit.comparison

    @property
    def ungrouped_row_count(self) -> int:
        """The number of rows that belong to no series."""
        groups = {fitted.data.series.group: fitted.data for fitted in self.series}
        row_count = len(self.document.table)
        return (
            0
            if None in groups
            else row_count
            - sum(
                row_count - data.count_points(PointStatus.OTHER_GROUP) // data.replicate_count
                for data in groups.values()
            )
        )

    def with_display(self, **changes: Any) -> Analysis:
        """Return this analysis with `changes` to the fields of its view settings, keeping the cached fits."""
        document = replace(self.document, display=replace(self.display, **changes))
        methods = [_choose_primary_method(cache.data, document) for cache in self._caches]
        return replace(
            self,
            document=document,
            _global_fit=self._global_fit if methods == self._global_fit.methods else GlobalFit(self._caches, methods),
        )

    @property
    def display(self) -> ViewSettings:
        return self.document.display

    @cached_property
    def series(self) -> list[FittedSeries]:
        return [FittedSeries(self._global_fit, k, self.document, self.may_hide) for k in range(len(self._caches))]

    @property
    def current(self) -> FittedSeries:
        return self.series[self.document.current_index]

    @cached_property
    def selected_points(self) -> Indices:
        """The indices of the current series' selected points."""
        return self.selection.get_points(self.current.data)

    @property
    def results_key(self) -> object:
        """A value that is equal for two analyses with the same results, so that a view can skip its update."""
        return (
            self._global_fit,
            self.document.current_index,
            self.current.is_hidden,
            self.document.questions,
        )

    @property
    def may_be_slow(self) -> bool:
        """Whether an expensive fit is still to be computed, so that it should run as a cancellable job."""
        return (
            self.is_expensive
            and not self.is_dragging
            and not all(cache.has_results or cache.blocker for cache in self._caches)
        )

    @property
    def is_expensive(self) -> bool:
        """Whether the model is a formula or of high degree, or the table is large."""
        spec = self.document.model
        return (
            bool(spec.formula)
            or Basis.from_data(self.current.data).degree > _MAX_FAST_DEGREE
            or len(self.document.table) > MAX_LIVE_POINTS
        )

    @property
    def is_pending(self) -> bool:
        """Whether a job is computing its fits."""
        return any(cache.blocker is PENDING for cache in self._caches)

    def has_same_fits(self, other: Analysis) -> bool:
        """Return whether results that were computed for `other` are valid for this analysis."""
        return ([cache.data for cache in self._caches], self._global_fit.methods) == (
            [cache.data for cache in other._caches],
            other._global_fit.methods,
        )

    def with_blocker(self, blocker: FitFailure | None) -> Analysis:
        """Return this analysis with `blocker` in place of every result that is not yet computed."""
        caches = [cache.with_blocker(blocker) for cache in self._caches]
        return replace(self, _global_fit=GlobalFit(caches, self._global_fit.methods, self._global_fit.results))

    @property
    def is_blocked(self) -> bool:
        """Whether any fit is pending or cancelled."""
        return any(cache.blocker for cache in self._caches)

    def as_pending(self) -> Analysis:
        return self.with_blocker(PENDING)

    def as_cancelled(self) -> Analysis:
        return self.with_blocker(CANCELLED)

    def create_snapshot(self) -> Analysis:
        """Return an analysis with the same results on a copy of the table, for another thread to continue."""
        document = replace(self.document, table=self.document.table.copy())
        all_data = [SeriesData(document.table, series, document.model) for series in document.series]
        for data, cache in zip(all_data, self._caches, strict=True):
            data.coordinates = cache.data.coordinates
        return replace(self, document=document, _global_fit=self._copy_global_fit(all_data))

    def with_results_of(self, snapshot: Analysis) -> Analysis:
        """Return this analysis with all that has been computed on its `snapshot`."""
        return replace(self, _global_fit=snapshot._copy_global_fit([cache.data for cache in self._caches]))

    def _copy_global_fit(self, all_data: Sequence[SeriesData]) -> GlobalFit:
        caches = [cache.copy_to(data) for cache, data in zip(self._caches, all_data, strict=True)]
        results = self._global_fit.results
        results = GlobalResults(dict(results.shared_fits), dict(results.tests), dict(results.derived))
        return GlobalFit(caches, self._global_fit.methods, results)

    def fit_all(self) -> None:
        """Compute the primary fit and every shown fit of each series."""
        for series in self.series:
            for method in (series.methods[0], *series.shown_methods):
                series.get_result(method)

    def precompute_results(self) -> None:
        """Compute the fits, diagnostics and intervals that the panel shows. A cancelled fit becomes `CANCELLED`."""
        self.fit_all()
        with suppress(Cancelled):
            for series in self.series:
                _diagnostics = series.diagnostics
                _intervals = [estimate.interval for _quantity, estimate in series.derived]

    @property
    def is_in_large_drag(self) -> bool:
        """Whether a drag is in progress in a table so large that O(n) views wait for its end."""
        return self.is_dragging and len(self.document.table) > MAX_LIVE_POINTS

    @cached_property
    def scales(self) -> Scales:
        return self.current.build_scales(self.document.figure)

    @cached_property
    def full_view(self) -> View:
        return self.compute_data_view()

    def compute_data_view(self, only_fitted: bool = False) -> View:
        """Return the view that contains all drawable points, or with `only_fitted` all fitted points."""
        extents = [extent for series in self.series if (extent := series.compute_extent(self.scales, only_fitted))]
        if not extents:
            right, top = (_EMPTY_DECADES if scale.log else View.right for scale in self.scales)
            return View(right=right, top=top)
        lefts, rights, bottoms, tops = zip(*extents, strict=True)
        return View.from_padded_bounds(min(lefts), max(rights), min(bottoms), max(tops))

    def apply_axis_limits(self, view: View) -> View:
        """Return `view` with the user's axis limits. An automatic limit moves if it would cross a fixed one."""
        bounds, user_limits, view_limits = [], astuple(self.document.figure.limits), astuple(view)
        for axis, scale in enumerate(self.scales):
            pair = slice(2 * axis, 2 * axis + 2)
            (low, high), (start, end) = (
                scale.displayed_to_coordinate(np.array(user_limits[pair], float)).tolist(),
                view_limits[pair],
            )
            if not math.isfinite(low):
                low = high - (end - start) if high <= start else start
            if not math.isfinite(high):
                high = low + (end - start) if low >= end else end
            bounds += [low, high]
        return View.from_limits(*bounds)

    @property
    def view(self) -> View:
        """The visible rectangle, in axis coordinates."""
        return self.display.view or self.apply_axis_limits(self.full_view)

    @property
    def value_view(self) -> View:
        """The visible rectangle, in the transformed values that are fitted."""
        view, (x_scale, y_scale) = self.view, self.scales
        if self.scales == LINEAR:
            return view
        x, y = (
            x_scale.to_value(np.linspace(view.left, view.right)),
            y_scale.to_value(np.linspace(view.bottom, view.top)),
        )
        x, y = x[np.isfinite(x)], y[np.isfinite(y)]
        return View.from_limits(*compute_range(x), *compute_range(y)) if len(x) and len(y) else View()

    @property
    def manual_line(self) -> ManualLine:
        return self.document.guess or self.display.first_guess or ManualLine.from_view(self.value_view)

    @property
    def shows_manual_line(self) -> bool:
        return (self.display.my_line or self.lesson_uses_manual_line) and len(self.document.current_series.x) == 1

    @property
    def shows_mean(self) -> bool:
        setting, data = self.document.figure.mean, self.current.data
        return not (data.sigma_x or data.sigma_y or self.display.means) if setting is None else setting
