"""Commands on the current series' points. A row holds several where there are replicates or several y columns."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from lsqgui.analysis.series_data import SeriesData
from lsqgui.arrays import Floats, Indices, Mask
from lsqgui.data import computed
from lsqgui.data.points import PointStatus
from lsqgui.data.replicates import get_unit_factor
from lsqgui.data.table import Table, encode_text_cells
from lsqgui.data.transforms import Transform
from lsqgui.data.units import scale_values
from lsqgui.document.document import Document
from lsqgui.editing.edits import DeleteRows, Edit, PutRows, Replace, ReplaceArrays
from lsqgui.editing.rows import delete_rows, toggle_row_exclusion
from lsqgui.editing.series import apply_fit_range
from lsqgui.editing.workspace import Workspace
from lsqgui.i18n import N_


def _invert_transform(transform: Transform, transformed: Floats, reference: Floats) -> Floats | None:
    """Return the raw values that give `shown`, or None outside the domain. Unmoved values keep their bits."""
    raw = transform.apply_inverse(transformed, reference)
    is_defined = (np.isfinite(raw) & np.isfinite(transform.apply(raw))).all()
    return np.where(transform.apply(reference) == transformed, reference, raw) if is_defined else None


def build_rows_at(series_data: SeriesData, x: Floats, y: Floats) -> Table | None:
    """Return new rows for the points at the transformed `x` and `y`, or None outside a transform's domain."""
    series, spec, cells = series_data.series, series_data.spec, {}
    axes = (
        (series.x[0], spec.transform_x, x, series_data.typical_x),
        (series.y, spec.transform_y, y, series_data.typical_y),
    )
    for column, transform, transformed, typical in axes:
        if (raw := _invert_transform(transform, transformed, typical)) is None:
            return None
        cells[column] = raw
    if group := series.group:
        texts = series_data.table.columns[group.column].texts
        is_text = isinstance(group.value, str)
        cells[group.column] = (
            encode_text_cells(np.full(len(x), texts.index(str(group.value))))
            if is_text
            else np.full(len(x), group.value)
        )
    return series_data.table.create_blank(len(x)).with_values(cells)


class PointMove:
    """Moves the points at the ascending `indices` from where they are now. The replicates in a row share its x."""

    def __init__(self, series_data: SeriesData, indices: Indices) -> None:
        self._series, self._spec, replicate_count = series_data.series, series_data.spec, series_data.replicate_count
        self._rows = series_data.get_rows(indices)
        self._original, self.points = series_data.table.take(self._rows), series_data.get_points(indices)
        self._positions, self._replicates = (
            np.searchsorted(self._rows, indices // replicate_count),
            indices % replicate_count,
        )

    def build_edit(self, x: Floats, y: Floats) -> PutRows | None:
        """Return the edit that moves the points to the transformed `x` and `y`; None outside a transform's domain."""
        series, spec, table, cells = self._series, self._spec, self._original, {}
        targets = [(series.x[0], Fraction(1), spec.transform_x, self._positions, x)]
        for replicate, column in enumerate(series.y_columns):
            factor, is_moved = get_unit_factor(table.columns, column, series.y), self._replicates == replicate
            targets.append((column, factor, spec.transform_y, self._positions[is_moved], y[is_moved]))
        for column, factor, transform, positions, transformed in targets:
            if (
                raw := _invert_transform(transform, transformed, scale_values(table[column][positions], factor))
            ) is None:
                return None
            cells[column] = table[column].copy()
            cells[column][positions] = scale_values(raw, 1 / factor)
        return PutRows(self._rows, table.with_values(cells))


def _list_y_columns_in_rows(document: Document) -> set[int]:
    """Return the y columns of all the series that take their points from the current series' rows."""
    group = document.current_series.group
    overlapping_series = (
        series for series in document.series if None in (group, series.group) or series.group == group
    )
    return {column for series in overlapping_series for column in series.y_columns}


def _has_one_point_per_row(document: Document) -> bool:
    return len(_list_y_columns_in_rows(document)) == 1


def _split_by_y_column(series_data: SeriesData, indices: Indices) -> dict[int, Indices]:
    """Return the rows of the points at `indices`, for each y column that has any."""
    rows, replicates = np.divmod(indices, series_data.replicate_count)
    by_column = {column: rows[replicates == k] for k, column in enumerate(series_data.series.y_columns)}
    return {column: column_rows for column, column_rows in by_column.items() if len(column_rows)}


def delete_points(workspace: Workspace, indices: Indices) -> None:
    """Delete points of the current series. A row that holds other points stays, and only loses the cell."""
    document, series_data = workspace.document, workspace.analysis.current.data
    rows = series_data.get_rows(indices)
    if _has_one_point_per_row(document) or not len(rows):
        delete_rows(workspace, rows)
    elif any(document.table.columns[column].formula for column in series_data.series.y_columns):
        workspace.edit(N_("Leave out"), *_list_exclusion_edits(workspace, indices, np.ones(len(indices), bool)))
    else:
        subtable, cells = document.table.take(rows), {}
        for column, column_rows in _split_by_y_column(series_data, indices).items():
            cells[column] = np.where(np.isin(rows, column_rows), np.nan, subtable[column])
        subtable = subtable.with_values(cells)
        is_empty = np.all([np.isnan(subtable[column]) for column in _list_y_columns_in_rows(document)], axis=0)
        workspace.edit(
            N_("Delete points"), PutRows(rows, subtable), *([DeleteRows(rows[is_empty])] if is_empty.any() else [])
        )
        workspace.select_rows([])


def delete_selection(workspace: Workspace) -> None:
    """Delete the selected points, or the selected rows if the selection is of rows."""
    analysis = workspace.analysis
    if analysis.selection.has_points_in(analysis.current.data):
        delete_points(workspace, analysis.selected_points)
    else:
        delete_rows(workspace, analysis.selection.rows)


def _list_exclusion_edits(workspace: Workspace, indices: Indices, is_excluded: Mask) -> list[Edit]:
    """Return the edits that exclude or include each point at `indices`, and change no other point."""
    document, series_data = workspace.document, workspace.analysis.current.data
    table, rows = document.table, series_data.get_rows(indices)
    if _has_one_point_per_row(document):
        subtable = table.take(rows).with_values({}, excluded=is_excluded)
        for column in computed.find_masked_inputs(table.columns, (*series_data.series.x, series_data.series.y)):
            subtable = subtable.with_exclusions(column, ~is_excluded, False)
        return [PutRows(rows, subtable)]
    y_columns, edits = _list_y_columns_in_rows(document), list[Edit]()
    columns = [replace(c, has_exclusions=c.has_exclusions or k in y_columns) for k, c in enumerate(table.columns)]
    if tuple(columns) != table.columns:
        table = table.with_columns(columns, range(len(columns)))
        edits.append(ReplaceArrays.from_diff(document.table, table))
    subtable = table.take(rows)
    # Including one point of an excluded row moves the exclusion from the row to its other cells.
    restored_rows = subtable.excluded & np.isin(rows, series_data.get_rows(indices[~is_excluded]))
    for column in y_columns:
        subtable = subtable.with_exclusions(column, restored_rows, True)
    for mask_value in (True, False):
        for column, column_rows in _split_by_y_column(series_data, indices[is_excluded == mask_value]).items():
            subtable = subtable.with_exclusions(column, np.searchsorted(rows, column_rows), mask_value)
    return [*edits, PutRows(rows, subtable.with_values({}, excluded=subtable.excluded & ~restored_rows))]


def toggle_selection_exclusion(workspace: Workspace) -> None:
    """Exclude the selected rows or points, or include them if all are excluded."""
    analysis = workspace.analysis
    series_data, indices = analysis.current.data, analysis.selected_points
    if not analysis.selection.has_points_in(series_data):
        toggle_row_exclusion(workspace, analysis.selection.rows)
    elif len(indices):
        is_excluded = np.full(
            len(indices), (series_data.get_points(indices).status != PointStatus.EXCLUDED.value).any()
        )
        workspace.edit(N_("Leave out"), *_list_exclusion_edits(workspace, indices, is_excluded))


def restrict_fit_to_points(workspace: Workspace, indices: Indices) -> None:
    """Set the fit range to span the points at `indices`, and exclude the other points in that range."""
    series_data = workspace.analysis.current.data
    indices = indices[series_data.get_points(indices).drawable_mask]
    if len(indices):
        x = np.repeat(series_data.table[series_data.series.x[0]], series_data.replicate_count)
        start, end = float(x[indices].min()), float(x[indices].max())
        indices_in_range = np.flatnonzero((x >= start) & (x <= end) & series_data.points.drawable_mask)
        edits = _list_exclusion_edits(workspace, indices_in_range, ~np.isin(indices_in_range, indices))
        workspace.edit(
            N_("Fit only these"), *edits, Replace({"series": apply_fit_range(workspace.document, start, end)})
        )
        workspace.select_rows([])
