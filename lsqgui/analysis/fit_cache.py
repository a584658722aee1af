"""The cache of one series' fits, diagnostics and summary statistics."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from lsqgui.analysis.diagnostics import Diagnostic, run_diagnostics
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.points import Points
from lsqgui.fitting.incremental import sufficient_statistics
from lsqgui.fitting.inference.lack_of_fit import Replicates
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import Y_ON_X, list_applicable_methods
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.textbook.line import SimpleRegression
from lsqgui.fitting.textbook.matrices import LinearModelMatrices
from lsqgui.i18n import N_
from lsqgui.progress import Cancelled

CANCELLED = FitFailure(N_("The fit was cancelled. Any edit starts it again."))


PENDING = FitFailure(N_("Fitting…"))


class FitCache:
    """Computes each result for `data` on first request, and keeps it."""

    def __init__(self, data: SeriesData, blocker: FitFailure | None = None) -> None:
        self.data = data
        self.blocker = blocker
        """`PENDING` or `CANCELLED`: returned for every result that is not cached, so that none is computed."""
        self._observed_vs_fitted: tuple[FitResult, Points] | None = None
        self._diagnostics: list[Diagnostic] | None = None
        self._results: dict[object, FitResult | FitFailure] = {}

    def with_blocker(self, blocker: FitFailure | None) -> FitCache:
        """Return a copy that returns `blocker` for every result that is not cached."""
        cache = FitCache(self.data, blocker)
        cache._results, cache._diagnostics = dict(self._results), self._diagnostics
        return cache

    def copy_to(self, data: SeriesData) -> FitCache:
        """Return a cache with the same results for `data`, which has the same points in another table."""
        cache = FitCache(data)
        cache._results, cache._diagnostics = dict(self._results), self._diagnostics
        data.copy_accumulators(self.data)
        return cache

    def get_result(self, method: FitMethod) -> FitResult | FitFailure:
        """Return the result of `method`, computing it unless it is cached or blocked."""
        return self._get_cached(method.fit)

    def get_y_from_x(self, method: FitMethod) -> FitResult | FitFailure:
        """Return the result of `method` as a curve that gives y from x."""
        return self._get_cached(method.fit_y_from_x or method.fit)

    def _get_cached(self, fit: Callable[[SeriesData], FitResult | FitFailure]) -> FitResult | FitFailure:
        self.data.require_current()
        if fit not in self._results:
            if self.blocker:
                return self.blocker
            try:
                self._results[fit] = fit(self.data)
            except Cancelled:
                self.blocker = CANCELLED
                return CANCELLED
        return self._results[fit]

    @property
    def diagnosed_result(self) -> FitResult | FitFailure:
        """The fit whose residuals are examined. Without σx, only those of y~x should be independent of x."""
        return self.get_y_from_x(list_applicable_methods(self.data)[0] if self.data.sigma_x else Y_ON_X)

    @property
    def has_results(self) -> bool:
        return bool(self._results)

    @cached_property
    def replicates(self) -> Replicates | None:
        return Replicates.from_points(self.data.points.used)

    def get_diagnostics(self) -> list[Diagnostic]:
        """Return the diagnostics of `diagnosed_result`; empty if they are not cached and computation is blocked."""
        result = self.diagnosed_result
        if self._diagnostics is None and isinstance(result, FitResult) and not self.blocker:
            self._diagnostics = run_diagnostics(self.data, result)
        return self._diagnostics or []

    def get_observed_vs_fitted(self, result: FitResult) -> Points:
        """Return the fitted points, with the fitted value of `result` as x."""
        if self._observed_vs_fitted is None or self._observed_vs_fitted[0] is not result:
            used = self.data.points.used
            x = result.curve(*used.xs)
            self._observed_vs_fitted = (
                result,
                Points((x,), used.y, used.status, sigma_y=used.sigma_y).take(np.isfinite(x)),
            )
        return self._observed_vs_fitted[1]

    def _get_line_moments(self, weighting: sufficient_statistics.Weighting) -> Moments:
        # The polynomial's moments include those of the line, so they are reused.
        has_polynomial_moments = (
            weighting == sufficient_statistics.choose_weighting(self.data, "sigma_y") and not self.blocker
        )
        degree = Basis.from_data(self.data).degree if has_polynomial_moments else 1
        moments = sufficient_statistics.get_moments(self.data, weighting, degree)
        return moments.select_terms(1, moments.y_index)

    def build_matrices(self, subsample: Points) -> LinearModelMatrices | None:
        """Return the matrix form of the fit, with the rows of `subsample`."""
        return LinearModelMatrices.from_series_data(self.data, subsample)

    @cached_property
    def weighted_line(self) -> SimpleRegression:
        """The simple regression of y on the first predictor, with the weights of y~x."""
        return SimpleRegression(self._get_line_moments(sufficient_statistics.choose_weighting(self.data, "sigma_y")))

    @cached_property
    def unweighted_line(self) -> SimpleRegression:
        """The unweighted simple regression of y on the first predictor, which the lessons use."""
        return SimpleRegression(self._get_line_moments("none"))
