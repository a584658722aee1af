"""The immutable results of `lsqgui.fit`. Each attribute is computed when it is first read."""

import copyreg
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from numbers import Integral
from os import PathLike
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.api.columns import convert_predictors
from lsqgui.api.estimates import Estimate, create_estimate
from lsqgui.api.keywords import (
    Cell,
    OneOrMany,
)
from lsqgui.arrays import Floats
from lsqgui.data.points import PointStatus
from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import has_temporal_x
from lsqgui.fitting.inference import derived
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import ERRORS_IN_VARIABLES, FIT_METHODS, X_ON_Y, Y_ON_X
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.i18n import N_, _
lazy from lsqgui.api.notebook import render_html
lazy from lsqgui.api.saving import FigureKeywords, save_analysis
lazy from lsqgui.gui import application
lazy from lsqgui.plot.core import platform
lazy from lsqgui.report.as_json import serialize_results
lazy from lsqgui.report.text import format_text_report

_TABLE_COLUMNS = ("value", "standard_error", "interval_low", "interval_high", "p_value")


def _get_method(key: str) -> FitMethod:
    return next(method for method in FIT_METHODS if method.key == key)


# A method holds lambdas and is compared by identity, so it is pickled by its key.
copyreg.pickle(FitMethod, lambda method: (_get_method, (method.key,)))


def _make_read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


@dataclass(frozen=True)
class FitWarning:
    """A reason to distrust a fit. `code` is stable, and `text` is in the current language."""

    code: str
    text: str
    series: tuple[str, ...]
    """The names of the series that it applies to."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class MethodFit:
    """One series fitted by one method. If the fit does not exist, its numbers raise UserError with the reason."""

    _analysis: Analysis
    _series_index: int = 0
    _method: FitMethod | None = None
    """None is the primary method, written as y = f(x)."""

    def __reduce__(self) -> tuple[type[Self], tuple[Analysis, int, FitMethod | None]]:
        # A snapshot has the fits but not the caches of drawing. Cached arrays would be unpickled writable.
        return type(self), (self._analysis.create_snapshot(), self._series_index, self._method)

    def __repr__(self) -> str:
        if isinstance(outcome := self._outcome, FitFailure):
            return f"<{type(self).__name__}: {outcome.reason}>"
        return f"<{type(self).__name__}: {', '.join(f'{name} = {item}' for name, item in self.parameters.items())}>"

    @property
    def _series(self) -> FittedSeries:
        return self._analysis.series[self._series_index]

    @property
    def _outcome(self) -> FitResult | FitFailure:
        if self._method is None:
            return self._series.primary_result
        if self._method not in self._series.methods:
            return FitFailure(N_("{name} applies only to a straight line."), {"name": self._method.key})
        return self._series.get_result(self._method)

    @property
    def _result(self) -> FitResult:
        if isinstance(outcome := self._outcome, FitFailure):
            raise UserError(outcome.reason)
        return outcome

    @property
    def is_defined(self) -> bool:
        """Whether the fit exists."""
        return isinstance(self._outcome, FitResult)

    @cached_property
    def parameters(self) -> Mapping[str, Estimate]:
        """The estimates by parameter name. Dates and times count in days."""
        result = self._result
        rows = enumerate(zip(result.names, result.values, result.compute_standard_errors(), strict=True))
        return frozendict({name: create_estimate(value, error, result, index) for index, (name, value, error) in rows})

    @cached_property
    def covariance(self) -> Floats | None:
        """The covariance matrix, in the order of `parameters`. None if there are no standard errors."""
        covariance = self._result.uncertainty.compute_covariance()
        return None if covariance is None else _make_read_only(covariance.copy())

    @cached_property
    def fitted_values(self) -> Floats:
        """ŷ after any transform (for `x_on_y`, x̂) for each input row, with NaN for a row that was not fitted.

        With several y columns, it has one column for each.
        """
        result, points = self._result, self._series.data.points
        with np.errstate(all="ignore"):
            return self._arrange_by_row(result.curve(*([points.y] if result.direction == "horizontal" else points.xs)))

    @cached_property
    def residuals(self) -> Floats:
        """The observed values minus `fitted_values`, unweighted and in the same shape."""
        return self._arrange_by_row(self._result.compute_residuals(self._series.data.points))

    def _arrange_by_row(self, values: Floats) -> Floats:
        data = self._series.data
        values = np.where(data.points.status == PointStatus.USED, values, np.nan)
        return _make_read_only(values.reshape(-1, data.replicate_count) if data.replicate_count > 1 else values)

    @property
    def r_squared(self) -> float | None:
        """The coefficient of determination, or None for a method that has none."""
        method = self._method or self._series.methods[0]
        return MethodFit(self._analysis, self._series.index, method)._result.statistics.compute_r_squared()

    @property
    def sse(self) -> float:
        """The weighted sum of squared residuals. With stated σ it is χ²."""
        return self._result.sse

    @property
    def degrees_of_freedom(self) -> int:
        """The number of fitted points minus the number of free parameters."""
        return self._result.dof

    def to_pandas(self) -> pd.DataFrame:
        """Return the parameter table, with one row for each parameter. This needs pandas."""
        rows = [
            (estimate.value, estimate.standard_error, *(estimate.interval or (None, None)), estimate.p_value)
            for estimate in self.parameters.values()
        ]
        return pd.DataFrame(rows, pd.Index(list(self.parameters), name="parameter"), _TABLE_COLUMNS, float)


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(MethodFit):
    """One series. Its own numbers are those of the method that suits its uncertainties, written as y = f(x)."""

    @property
    def y_on_x(self) -> MethodFit:
        """The fit that minimizes the vertical residuals."""
        return MethodFit(self._analysis, self._series.index, Y_ON_X)

    @property
    def x_on_y(self) -> MethodFit:
        """The line x = ay + b that minimizes the horizontal residuals."""
        return MethodFit(self._analysis, self._series.index, X_ON_Y)

    @property
    def orthogonal(self) -> MethodFit:
        """The line with errors in both x and y: orthogonal, Deming or York regression."""
        return MethodFit(self._analysis, self._series.index, ERRORS_IN_VARIABLES)

    @cached_property
    def derived(self) -> Mapping[str, Estimate]:
        """The estimates of the named model's own quantities, and of those requested with `derive`."""
        series, result, estimates = self._series, self._result, {}
        for quantity, estimate in series.derived:
            if has_temporal_x(series.data) and quantity.text not in series.questions.derived:
                estimate = derived.estimate_quantity(result, quantity.node)  # in days, as the parameters are
            estimates[quantity.name] = create_estimate(estimate.value, estimate.standard_error, result, estimate)
        return frozendict(estimates)

    @property
    def warnings(self) -> tuple[FitWarning, ...]:
        """The findings of the residual diagnostics."""
        return _collect_warnings([self._series])

    def predict(self, x: ArrayLike | OneOrMany[Cell]) -> Floats | float:
        """Return y at `x`, both untransformed. With several predictors, the last axis of `x` has one value for each."""
        data = self._series.data
        values = convert_predictors(x, [data.table.columns[index] for index in data.series.x])
        predictor_count = len(data.series.x)
        transformed = self._result.curve(*map(data.spec.transform_x.apply, values.reshape(-1, predictor_count).T))
        y = data.spec.transform_y.apply_inverse(transformed, data.typical_y)
        y = y.reshape(values.shape[:-1] if predictor_count > 1 else values.shape)
        return y if y.ndim else float(y)


def _collect_warnings(all_series: Iterable[FittedSeries]) -> tuple[FitWarning, ...]:
    names: dict[tuple[str, str], list[str]] = {}
    for series in all_series:
        for diagnostic in series.diagnostics:
            names.setdefault((diagnostic.code, diagnostic.text), []).append(series.name)
    return tuple(FitWarning(code, text, tuple(series_names)) for (code, text), series_names in names.items())


@dataclass(frozen=True, eq=False, repr=False)
class Fit(SeriesFit):
    """The result of `lsqgui.fit`. With several series, what differs between them is read from `series`."""

    def __repr__(self) -> str:
        return format_text_report(self._analysis)

    def _repr_html_(self) -> str:
        return render_html(self._analysis, [warning.text for warning in self.warnings])

    @property
    def _series(self) -> FittedSeries:
        if len(self.series) > 1:
            text = _("There are several series. Choose one with result.series[name]: {names}.")
            raise UserError(text.format(names=", ".join(self.series)))
        return self._analysis.series[0]

    @cached_property
    def series(self) -> Mapping[str, SeriesFit]:
        """The fit of each series, by its group or y column. A repeated name gets a number: "v", "v (2)"."""
        fits: dict[str, SeriesFit] = {}
        for series in self._analysis.series:
            names = (f"{series.name} ({number})" if number > 1 else series.name for number in count(1))
            fits[next(name for name in names if name not in fits)] = SeriesFit(self._analysis, series.index)
        return frozendict(fits)

    @property
    def is_defined(self) -> bool:
        """Whether the fit of every series exists."""
        return all(series.is_defined for series in self.series.values())

    @cached_property
    def parameters(self) -> Mapping[str, Estimate]:
        """The estimates by parameter name; with several series, the shared ones. Dates and times count in days."""
        if len(self._analysis.series) > 1 and (shared := self._analysis.document.model.shared):
            return frozendict({name: SeriesFit(self._analysis).parameters[name] for name in shared})
        return super().parameters

    @cached_property
    def fitted_values(self) -> Floats:
        """ŷ after any transform for each input row, or NaN if it was not fitted. Each y column has a column."""
        return self._merge_series(lambda series: series.fitted_values)

    @cached_property
    def residuals(self) -> Floats:
        """The observed values minus `fitted_values`, unweighted and in the same shape."""
        return self._merge_series(lambda series: series.residuals)

    def _merge_series(self, get_values: Callable[[SeriesFit], Floats]) -> Floats:
        """Merge groups, which have disjoint rows, and stack y columns. A series without a fit gives NaN."""
        if len(self.series) == 1:
            return get_values(SeriesFit(self._analysis))
        document = self._analysis.document
        y_columns = list(dict.fromkeys(index for series in document.series for index in series.y_columns))
        merged = np.full((len(document.table), len(y_columns)), np.nan)
        for series, fit in zip(document.series, self.series.values(), strict=True):
            if fit.is_defined:
                indices = [y_columns.index(index) for index in series.y_columns]
                merged[:, indices] = np.fmax(merged[:, indices], get_values(fit).reshape(len(merged), -1))
        return _make_read_only(merged if len(y_columns) > 1 else merged[:, 0].copy())

    @property
    def warnings(self) -> tuple[FitWarning, ...]:
        """The findings of the residual diagnostics, for all series."""
        return _collect_warnings(self._analysis.series)

    def to_pandas(self) -> pd.DataFrame:
        """Return the parameter table. With several series, it is indexed by series and parameter. This needs pandas."""
        tables = {name: series.to_pandas() for name, series in self.series.items() if series.is_defined}
        if len(self.series) == 1 or not tables:
            return SeriesFit(self._analysis).to_pandas()
        return pd.concat(tables, names=["series"])

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `lsqgui fit --json` prints."""
        return serialize_results(self._analysis)

    def predict(self, x: ArrayLike | OneOrMany[Cell], series: int | str = 0) -> Floats | float:
        """Return y at `x`, both untransformed, for the `series` with that index or name.

        With several predictors, the last axis of `x` has one value for each.
        """
        if isinstance(series, str) and series in self.series:
            return self.series[series].predict(x)
        if not (isinstance(series, Integral) and -len(self.series) <= series < len(self.series)):
            raise UserError(_("series must be an integer from 0 to {last}.", last=len(self.series) - 1))
        return SeriesFit(self._analysis, int(series)).predict(x)

    def show(self) -> Any:
        """Open the window on a copy of the data. This blocks until it closes, unless Qt's event loop is running."""
        platform.check_desktop()
        document = self._analysis.document
        return application.show_document(replace(document, table=document.table.copy()))

    def save(self, path: str | PathLike[str], **options: Unpack[FigureKeywords]) -> None:
        """Save the figure as .png, .jpg, .svg or .pdf with the `options` of `lsqgui plot`, or a document as .lsq."""
        save_analysis(self._analysis, path, options)
