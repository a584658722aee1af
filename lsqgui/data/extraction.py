"""Extraction of the untransformed points of a series from a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqgui.arrays import Floats, Mask
from lsqgui.data import computed, units
from lsqgui.data.points import Points, PointStatus, are_finite, classify_weights
from lsqgui.data.replicates import get_unit_factor
from lsqgui.data.series import Group, Series
from lsqgui.data.table import Column, Table, decode_text_codes
from lsqgui.data.uncertainty import StatedSigma, find_sigma_y_owner, get_sigma_x, get_sigma_y, list_fitted_columns


def extract_points(table: Table, series: Series) -> Points:
    """Return the untransformed points of `series`. With k replicate columns, point i is cell i % k of row i // k."""
    replicates = [_extract_column_points(table, series, column) for column in series.y_columns]
    if len(replicates) == 1:
        return replicates[0]
    optional_arrays = zip(*((points.weights, points.sigma_x, points.sigma_y) for points in replicates), strict=True)
    return Points(
        tuple(np.repeat(x, len(replicates)) for x in replicates[0].xs),
        _interleave([points.y for points in replicates]),
        _interleave([points.status for points in replicates]),
        *(None if arrays[0] is None else _interleave(arrays) for arrays in optional_arrays),
    )


def _extract_column_points(table: Table, series: Series, y_column: int) -> Points:
    columns, xs = table.columns, tuple(table[column] for column in series.x)
    y = units.scale_values(table[y_column], get_unit_factor(columns, y_column, series.y))
    weights = compute_row_weights(table, series, y)
    status = classify_weights(weights, len(table))
    status[~are_finite([table[column] for column in list_point_columns(columns, series, y_column)])] = (
        PointStatus.MISSING
    )
    if series.x_from is not None:
        status[xs[0] < series.x_from] = PointStatus.OUTSIDE_RANGE
    if series.x_to is not None:
        status[xs[0] > series.x_to] = PointStatus.OUTSIDE_RANGE
    status[table.excluded] = PointStatus.EXCLUDED
    for column in computed.find_masked_inputs(columns, (*series.x, y_column)):
        status[table.get_exclusions(column)] = PointStatus.EXCLUDED
    if series.group:
        status[~compute_group_mask(table, series.group)] = PointStatus.OTHER_GROUP
    sigma_x = None
    if sigma := get_sigma_x(columns, series):
        stated_sigma = StatedSigma(table, sigma, series.x[0])
        sigma_x = stated_sigma.to_absolute(stated_sigma.stated_values, xs[0])
    sigma_y = _compute_sigma_y(table, series, y_column, y) if get_sigma_y(columns, series) else None
    return Points(xs, y, status, weights, sigma_x, sigma_y)


def _interleave(arrays: Sequence[Any]) -> NDArray[Any]:
    return np.column_stack(arrays).ravel()


def _find_sigma_owner(columns: Sequence[Column], series: Series, y_column: int) -> int:
    return y_column if columns[y_column].sigma else find_sigma_y_owner(columns, series)


def list_point_columns(columns: Sequence[Column], series: Series, y_column: int) -> list[int]:
    """Return the indices of the columns that must be finite for a point of `y_column` to be fitted."""
    owner = _find_sigma_owner(columns, series, y_column)
    indices = list_fitted_columns(columns, replace(series, y=owner, replicates=()) if series.replicates else series)
    indices[len(series.x)] = y_column
    return indices


def _compute_sigma_y(table: Table, series: Series, y_column: int, raw_y: Floats) -> Floats:
    """Return the absolute σ of the cells of `y_column`. It and `raw_y` are in the first y column's unit."""
    owner = _find_sigma_owner(table.columns, series, y_column)
    sigma = table.columns[owner].sigma
    assert sigma
    stated_sigma = StatedSigma(table, sigma, owner)
    absolute_sigma = stated_sigma.to_absolute(stated_sigma.stated_values, raw_y)
    return (
        absolute_sigma
        if stated_sigma.is_relative
        else units.scale_values(absolute_sigma, get_unit_factor(table.columns, owner, series.y))
    )


def compute_row_weights(table: Table, series: Series, raw_y: Floats | None = None) -> Floats | None:
    """Return the relative weight of each row, or None if `series` has no weights. Raises UserError.

    In a weight expression, x and y are the untransformed values. `raw_y` overrides y, for a replicate column.
    """
    if not isinstance(series.weights, str):
        return None if series.weights is None else table[series.weights]
    variables = {"x": table[series.x[0]], "y": table[series.y] if raw_y is None else raw_y}
    return computed.evaluate_text(series.weights, table, variables)


def compute_group_mask(table: Table, group: Group) -> Mask:
    """Return the mask of the rows of `table` that belong to `group`."""
    if not isinstance(group.value, str):
        return np.asarray(table[group.column] == group.value)
    texts = table.columns[group.column].texts
    return np.asarray(
        decode_text_codes(table[group.column]) == (texts.index(group.value) + 1 if group.value in texts else -1)
    )
