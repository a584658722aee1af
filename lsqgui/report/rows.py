"""Per-row results: fitted values, residuals, influence measures, exclusion masks and point tooltips."""

from collections.abc import Sequence

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.arrays import Floats, Mask, RowSelector
from lsqgui.data.points import Points, PointStatus
from lsqgui.data.table import Table
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import _
from lsqgui.report import names
from lsqgui.report.dates import format_cell_value
from lsqgui.report.numbers import format_number

_MAX_LISTED_PREDICTORS = 4


def _append_transform(fitted: FittedSeries, text: str, symbol: str = "y") -> str:
    """Return `text`, followed by the transform of the variable `symbol` ("x" or "y") unless it is the identity."""
    spec = fitted.data.spec
    transform = spec.transform_x if symbol == "x" else spec.transform_y
    return text if transform.is_identity else f"{text} ({names.format_transformed_symbol(transform, symbol)})"


def _compute_point_statistics(fitted: FittedSeries, points: Points) -> Floats:
    """Return a 4 × len(points) array: the primary fit's value and residual, and y~x's leverage and Cook's distance."""
    statistics, primary_result, y_on_x_result = (
        np.full((4, len(points)), np.nan),
        fitted.primary_result,
        fitted.get_result(Y_ON_X),
    )
    with np.errstate(all="ignore"):
        if isinstance(primary_result, FitResult):
            statistics[:2] = primary_result.curve(*points.xs), primary_result.compute_residuals(points)
        if isinstance(y_on_x_result, FitResult):
            statistics[2:] = np.where(
                points.status == PointStatus.USED, y_on_x_result.compute_influence(points), np.nan
            )
    return statistics


def _compute_layout_columns(
    all_series: Sequence[FittedSeries], rows: RowSelector, include_column_name: bool
) -> dict[str, Floats]:
    """Return the fit columns of `rows` by header, for series that have the same x and y columns.

    Each row takes its values from the series that it belongs to.
    """
    data, subtable = all_series[0].data, all_series[0].data.table.take(rows)
    replicate_count = data.replicate_count
    statistics = np.full((4, len(subtable) * replicate_count), np.nan)
    best_priorities = np.zeros(len(subtable) * replicate_count, np.uint8)
    for fitted in all_series:
        points = fitted.data.extract_transformed_points(subtable)
        # Series with different ranges may share a row. A series that fits the point has priority.
        priorities = (points.status != PointStatus.OTHER_GROUP.value).astype(np.uint8) + (
            points.status == PointStatus.USED.value
        )
        indices = np.flatnonzero(priorities > best_priorities)
        statistics[:, indices], best_priorities[indices] = (
            _compute_point_statistics(fitted, points.take(indices)),
            priorities[indices],
        )

    def get_header(text: str, name: str) -> str:
        return f"{text}: {name}" if include_column_name or replicate_count > 1 else text

    titles = _append_transform(all_series[0], _("Residual")), _("Leverage"), _("Cook's distance")
    columns = {
        get_header(_append_transform(all_series[0], _("Fitted")), data.y_column.name): statistics[0, ::replicate_count]
    }
    for title, values in zip(titles, statistics[1:], strict=True):
        column_names = (subtable.columns[index].name for index in data.series.y_columns)
        columns |= {
            get_header(title, name): values[replicate_index::replicate_count]
            for replicate_index, name in enumerate(column_names)
        }
    return columns


def compute_fit_columns(analysis: Analysis, rows: RowSelector, only_current: bool = False) -> dict[str, Floats]:
    """Return the fitted values, residuals, leverages and Cook's distances of `rows`, by header.

    Each distinct choice of x and y columns (a layout) has its own set. With `only_current`, only the layout of the
    current series is included.
    """
    layouts: dict[object, list[FittedSeries]] = {}
    for fitted in analysis.series:
        layout = layouts.setdefault((fitted.data.series.x, fitted.data.series.y_columns), [])
        layout.insert(0 if fitted is analysis.current else len(layout), fitted)
    columns: dict[str, Floats] = {}
    for layout in layouts.values():
        if not only_current or layout[0] is analysis.current:
            for header, values in _compute_layout_columns(layout, rows, len(layouts) > 1).items():
                columns[header if header not in columns else f"{header} ({layout[0].index + 1})"] = values
    return columns


def get_exclusion_columns(table: Table) -> dict[str, Mask]:
    """Return the row exclusion mask of `table`, and the mask of each column with cell exclusions, by header."""
    masked_columns = {index: column for index, column in enumerate(table.columns) if column.has_exclusions}
    cell_masks = {
        f"{_('Left out')}: {column.name}": table.get_exclusions(index) | table.excluded
        for index, column in masked_columns.items()
    }
    return {_("Left out"): table.excluded} | cell_masks


def describe_point(fitted: FittedSeries, point_index: int) -> list[str]:
    """Return the tooltip lines of point `point_index`: its row, coordinates, and residual from each visible fit."""
    table, series, point = fitted.data.table, fitted.data.series, fitted.data.get_points(np.array([point_index]))
    row, y_column = fitted.data.locate_point(point_index)
    lines = [_("Row {row}", row=row + 1)]
    for index in (*series.x[:_MAX_LISTED_PREDICTORS], y_column):
        lines.append(
            f"{table.columns[index].label[:60]} = {format_cell_value(table.columns[index], table[index][row], 12)}"
        )
    for method in fitted.shown_methods:
        if isinstance(result := fitted.get_result(method), FitResult):
            text = _(
                "{line} residual: {value}",
                line=fitted.get_method_name(method),
                value=format_number(float(result.compute_residuals(point)[0])),
            )
            lines.append(_append_transform(fitted, text, "x" if result.direction == "horizontal" else "y"))
    if point.status[0]:
        lines.append(_("Not in the fit"))
    return lines
