"""Commands on the table's rows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats, Indices
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import StatedSigma
from lsqgui.data.units import get_unit, scale_values, split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.editing.columns import update_column, validate_table_size, with_sigma_column
from lsqgui.editing.edits import DeleteRows, Edit, InsertRows, PutRows, ReorderRows, Replace, SetColumns
from lsqgui.editing.merging import convert_cells
from lsqgui.editing.settings import apply_document_changes
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.i18n import N_, _


def append_rows(workspace: Workspace, subtable: Table) -> None:
    """Append the rows of `subtable`."""
    workspace.edit(N_("Add point"), InsertRows(len(workspace.document.table) + np.arange(len(subtable)), subtable))


def delete_rows(workspace: Workspace, rows: Indices) -> None:
    """Delete the ascending `rows`."""
    if len(rows):
        workspace.edit(N_("Delete points"), DeleteRows(rows))


def toggle_row_exclusion(workspace: Workspace, rows: Indices) -> None:
    """Exclude `rows`. If each is already excluded or has an excluded cell, clear all their exclusions instead."""
    if len(rows):
        subtable = workspace.document.table.take(rows)
        is_excluded = not (subtable.excluded | subtable.has_excluded_cell).all()
        for column in (k for k, column in enumerate(subtable.columns) if column.has_exclusions and not is_excluded):
            subtable = subtable.with_exclusions(column, slice(None), False)
        workspace.edit(N_("Leave out"), PutRows(rows, subtable.with_values({}, excluded=is_excluded)))


def clear_cells(workspace: Workspace, rows: Indices, columns: Sequence[int]) -> None:
    """Set the cells at `rows` and `columns` to NaN."""
    if len(rows) and columns:
        subtable = workspace.document.table.take(rows)
        workspace.edit(N_("Erase cells"), PutRows(rows, subtable.with_values(dict.fromkeys(columns, np.nan))))


def build_sort_edit(keys: Floats, descending: bool) -> ReorderRows:
    """Return the edit that stably sorts the rows by `keys`, with NaN last."""
    order = np.argsort(-keys if descending else keys, kind="stable")
    progress.report(1.0)  # the only cancellation point
    return ReorderRows(order)


def _list_fill_edits(table: Table, first_row: int, cells: dict[int, Floats]) -> list[Edit]:
    """Return the edits that write the equal-length arrays in `cells` from `first_row` down, adding rows as needed."""
    rows = first_row + np.arange(len(next(iter(cells.values()))))
    is_existing, is_new = rows < len(table), rows >= len(table)
    edits: list[Edit] = []
    if is_existing.any():
        edits.append(
            PutRows(
                rows[is_existing],
                table.take(rows[is_existing]).with_values({k: values[is_existing] for k, values in cells.items()}),
            )
        )
    if is_new.any():
        new_rows = table.create_blank(int(is_new.sum())).with_values({k: values[is_new] for k, values in cells.items()})
        # Lock the canvas, so that an accidental click adds no point to measured data.
        edits += [InsertRows(rows[is_new], new_rows), Replace({}, {"locked": True})]
    return [*edits, Replace({"measured": True})]


def _with_sigma_cells(document: Document, column: int, errors: Floats) -> tuple[Document, dict[int, Floats]]:
    """Return `document`, with a σ column for `column` if it has no σ, and the cells that store `errors` there."""
    document = document if document.table.columns[column].sigma else with_sigma_column(document, column)
    sigma = document.table.columns[column].sigma
    assert sigma
    stated_sigma = StatedSigma(document.table, sigma, column)
    if sigma.kind != "column" or stated_sigma.is_relative or document.table.columns[int(sigma.value)].formula:
        raise UserError(_("This column has its uncertainty already. Double-click its header to change that."))
    return document, {int(sigma.value): scale_values(errors, 1 / (stated_sigma.unit_factor or Fraction(1)))}


def _adopt_unit(document: Document, index: int, unit: str) -> Document:
    """Return `document` in which column `index` has `unit`, if it has neither a unit nor a value yet."""
    column = document.table.columns[index]
    is_blank = unit and not split_name_and_unit(column)[1] and not np.isfinite(document.table[index]).any()
    return update_column(document, index, replace(column, unit=unit)) if is_blank else document


def set_cell_value(
    workspace: Workspace, row: int, column: int, value: float, error: float | None = None, unit: str = ""
) -> None:
    """Set the cell at `row` and `column` to `value`. Raises UserError.

    `error` is written to the column's σ column, which is added if necessary. An empty column without a unit takes
    `unit`.
    """
    document, cells = _adopt_unit(workspace.document, column, unit), {column: np.array([value])}
    if error is not None:
        document, sigma_cells = _with_sigma_cells(document, column, np.array([error]))
        cells |= sigma_cells
    if document is workspace.document:
        workspace.edit(N_("Type a value"), *_list_fill_edits(document.table, row, cells))
    else:
        apply_document_changes(workspace, N_("Type a value"), document, *_list_fill_edits(document.table, row, cells))
    # Unlike a clicked point, a typed one may lie outside the view.
    series_analysis, view = workspace.analysis.current, workspace.analysis.value_view
    point = series_analysis.data.get_points(series_analysis.data.get_point_indices(np.array([row])))
    x, y = series_analysis.get_plotted_x(point), point.y
    if ((x < view.left) | (x > view.right) | (y < view.bottom) | (y > view.top))[point.drawable_mask].any():
        workspace.update_view_settings(view=None)


def paste_cells(workspace: Workspace, row: int, pasted: Table, sources: dict[int, int]) -> None:
    """Write `pasted` into the table from `row` down. Raises UserError.

    `sources` maps target column indices to those of `pasted`; a target beyond the last column adds one. The errors of
    cells such as 2.1 ± 0.2 are written to the target's σ column.
    """
    table, cells = workspace.document.table, {}
    columns, old_column_count = list(table.columns), len(table.columns)
    for target, source in sources.items():
        if target >= len(columns):
            name = pasted.columns[source].name
            is_named = not name.startswith("@") and name not in (column.name for column in columns)
            columns.append(
                replace(pasted.columns[source], name=name if is_named else f"@{target + 1}", spelled=False, sigma=None)
            )
        columns[target], cells[target] = convert_cells(columns[target], pasted.columns[source], pasted[source])
    validate_table_size(len(table), len(columns))
    blanks = (np.full(len(table), np.nan) for _column in columns[old_column_count:])
    document = replace(workspace.document, table=table.with_columns(columns, [*range(old_column_count), *blanks]))
    for target, source in sources.items():
        if (sigma_source := pasted.columns[source].sigma_column) is not None and sigma_source not in sources.values():
            document = _adopt_unit(document, target, get_unit(pasted.columns[source]))
            errors = convert_cells(document.table.columns[target], pasted.columns[sigma_source], pasted[sigma_source])[
                1
            ]
            document, sigma_cells = _with_sigma_cells(document, target, errors)
            cells |= sigma_cells
    edits = [*_list_fill_edits(document.table, row, cells), Replace({}, {"view": None})]
    if len(document.table.columns) == old_column_count:  # the running sums stay valid
        workspace.edit(N_("Paste"), SetColumns(document.table.columns), *edits)
    else:
        apply_document_changes(workspace, N_("Paste"), document, *edits)
