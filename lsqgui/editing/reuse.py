"""Applying one document's series, model and figure settings to another document's data."""

from dataclasses import replace

import numpy as np

from lsqgui.data import computed, units
from lsqgui.data.series import Series
from lsqgui.data.table import Column, Table
from lsqgui.data.uncertainty import detect_sigma_columns, list_fitted_columns
from lsqgui.document.document import Document
from lsqgui.editing import columns as column_edits
from lsqgui.editing import series as series_edits
from lsqgui.errors import UserError
from lsqgui.i18n import _


def _find_matching_column(table: Table, column: Column) -> int:
    """Return the index of the only column of `table` named like `column`, in the same unit. Raises UserError."""
    matches = units.find_matching_columns(table.columns, column.label)
    if len(matches) != 1:
        labels = ", ".join(table.columns[k].label for k in table.non_empty_columns[:20])
        text = _("The new data has no column “{name}”. It has: {known}. Rename a column to match.")
        raise UserError(text.format(name=column.label, known=labels))
    old_unit, new_unit = (units.split_name_and_unit(candidate)[1] for candidate in (column, table.columns[matches[0]]))
    if (
        old_unit and new_unit and old_unit != new_unit
    ):  # limits, constant σ and formulas would silently mean something else
        text = _("“{name}” is in {now} in the new data, and was in {was}. Convert it first, or open the file afresh.")
        raise UserError(text.format(name=units.split_name_and_unit(column)[0], now=new_unit, was=old_unit))
    return matches[0]


def _list_required_columns(old: Document) -> set[int]:
    """Return every column that the fits read, every computed one, and the inputs and σ of those."""
    columns, graph = old.table.columns, computed.get_graph(old.table.columns)
    required = {index for series in old.series for index in list_fitted_columns(columns, series)}
    required |= {series.group.column for series in old.series if series.group}
    for text in {series.weights for series in old.series if isinstance(series.weights, str)}:
        required |= set(graph.resolve(text, column_edits.WEIGHT_ROLES)[1].values())
    in_formulas = graph.list_ancestors(graph.nodes)
    return required | in_formulas | {k for index in in_formulas if (k := columns[index].sigma_column) is not None}


def _match_sigma_columns(old: Document, new: Table) -> dict[int, int]:
    """Map the σ columns of `old` whose names `new` lacks to the σ columns of the same variables in `new`."""
    new_sigmas, matches = detect_sigma_columns(new, are_expected=True), {}
    new_sigmas |= {k: column.sigma_column for k, column in enumerate(new.columns) if column.sigma_column is not None}
    for column in old.table.columns:
        if (index := column.sigma_column) is None or old.table.columns[index].formula:
            continue
        owners = units.find_matching_columns(new.columns, column.label)
        if (
            len(owners) == 1
            and owners[0] in new_sigmas
            and not units.find_matching_columns(new.columns, old.table.columns[index].label)
        ):
            matches[index] = new_sigmas[owners[0]]
    return matches


def apply_template(old: Document, new: Document) -> Document:
    """Return the data of `new` with the computed columns, series and settings of `old`. Raises UserError.

    Columns are matched by name. The unknowns are dropped, since their readings belong to the old calibration.
    """
    old_columns, table, required = old.table.columns, new.table, sorted(_list_required_columns(old))
    stacked = {
        k: [_find_matching_column(table, Column(name)) for name in old_columns[k].stacked_from] for k in required
    }
    index_map = _match_sigma_columns(old, table) | {k: indices[0] for k, indices in stacked.items() if indices}
    index_map |= {
        k: _find_matching_column(table, old_columns[k])
        for k in required
        if k not in index_map and not old_columns[k].formula
    }
    computed_indices = [k for k in required if old_columns[k].formula]
    index_map |= {k: index for index, k in enumerate(computed_indices, len(table.columns))}
    # Rename the new data's columns whose names clash with computed ones.
    computed_labels = {old_columns[k].label for k in computed_indices}
    columns = [
        replace(c, name=_("{name} as read", name=c.name)) if c.label in computed_labels else c for c in table.columns
    ]
    columns += [replace(old_columns[k], has_exclusions=False) for k in computed_indices]
    mapping = column_edits.ColumnMapping(old_columns, columns, index_map)
    for old_index, index in index_map.items():
        mapped = mapping.map_column(old_columns[old_index])
        columns[index] = replace(columns[index], sigma=mapped.sigma, formula=mapped.formula or columns[index].formula)
    column_edits.validate_table_size(len(table), len(columns))
    table = table.with_columns(
        columns, [*range(len(table.columns)), *(np.zeros(len(table)) for _k in computed_indices)]
    )

    def map_series(series: Series) -> Series:
        mapped = mapping.map_series(series)
        return replace(mapped, replicates=tuple(stacked[series.y][1:])) if stacked[series.y] else mapped

    new = replace(
        new,
        table=computed.update_computed_columns(table),
        series=tuple(map(map_series, old.series)),
        model=replace(old.model, x_origin=None, y_origin=None),
        figure=old.figure,
        questions=replace(old.questions, unknowns=(), unknowns_text=""),
        display=replace(old.display, view=None, locked=True, current=0, first_guess=None, lesson_settings={}),
    )
    return series_edits.group_by_column(new, group.column) if (group := new.series[0].group) else new
