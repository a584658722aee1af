"""Appending the rows of another file to the table, as additional series."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data import computed, units
from lsqgui.data.dates import format_group
from lsqgui.data.extraction import compute_group_mask
from lsqgui.data.series import Group, Series, Sigma, Style
from lsqgui.data.table import Column, Table, encode_text_cells
from lsqgui.data.uncertainty import SeriesRoles, StatedSigma, list_fitted_columns
from lsqgui.document.document import Document
from lsqgui.editing import columns as column_edits
from lsqgui.editing.merging import convert_cells
from lsqgui.editing.series import list_layouts, with_series
from lsqgui.errors import UserError
from lsqgui.i18n import _


def _with_source_column(document: Document) -> Document:
    """Return `document` with every series restricted to a group, so that none includes the appended rows."""
    if all(series.group for series in document.series):
        return document
    table = document.table
    column_edits.validate_table_size(len(table), len(table.columns) + 1)
    source = Column(_("Series"), "text", texts=(document.name or "1",))
    table = table.with_columns(
        [*table.columns, source], [*range(len(table.columns)), encode_text_cells(np.zeros(len(table), int))]
    )
    group = Group(len(table.columns) - 1, source.texts[0])
    return replace(document, table=table, series=tuple(replace(s, group=s.group or group) for s in document.series))


def _match_columns(document: Document, other: Document) -> dict[int, int]:
    """Map column indices of `document` to those of `other`: by name, else by role in the current series."""
    column_index, series = units.ColumnIndex(other.table.columns), document.current_series
    by_name = {
        k: matches[0] for k, column in enumerate(document.table.columns) if (matches := column_index.find(column.label))
    }
    by_role = dict(zip(series.x, other.current_series.x, strict=False))
    by_role |= dict(zip(series.y_columns, other.current_series.y_columns, strict=False))
    return {k: source for k, source in by_role.items() if k not in by_name and source not in by_name.values()} | by_name


def _with_replicate_columns(document: Document, other: Document) -> tuple[Document, list[int]]:
    """Add a column for each unmatched replicate of `other`. Return the document and its replicate column indices."""
    sources, y = _match_columns(document, other), document.current_series.y
    if sources.get(y) not in other.current_series.y_columns:
        return document, []
    missing = [other.table.columns[k] for k in other.current_series.y_columns if k not in sources.values()]
    if missing:
        document = column_edits.add_columns(
            document, *(Column(column.name, column.kind, column.unit) for column in missing)
        )
    sources = _match_columns(document, other)
    return document, [k for k, source in sources.items() if source in other.current_series.y_columns and k != y]


def _list_missing_columns(table: Table, series: Series, sources: Mapping[int, int]) -> list[int]:
    """Return the measured columns that `series` needs and `sources` lack. One replicate is enough."""
    optional = set(series.y_columns) if sources.keys() & set(series.y_columns) else set()
    required = computed.get_graph(table.columns).list_ancestors(
        set(list_fitted_columns(table.columns, series)) - optional
    )
    return sorted(index for index in required if index not in sources and not table.columns[index].formula)


def _compute_absolute_sigma(table: Table, index: int) -> Floats:
    if (sigma := table.columns[index].sigma) is None:
        return np.full(len(table), np.nan)
    stated_sigma = StatedSigma(table, sigma, index)
    return stated_sigma.to_absolute(stated_sigma.stated_values, table[index])


def _merge_sigmas(document: Document, other: Table, sources: Mapping[int, int]) -> tuple[Document, dict[int, Floats]]:
    """Where `other` states a different σ for a fitted column, give that column a σ for each row.

    Return the document, and by column the σ of the rows of `other`.
    """
    cells: dict[int, Floats] = {}
    for index in {k for series in document.series for k in (series.x[0], *series.y_columns)} & sources.keys():
        table = document.table
        column, source = table.columns[index], other.columns[sources[index]]
        factor = units.get_conversion_factor(units.get_unit(source), units.get_unit(column))
        if source.sigma is None or column.formula or factor is None:
            continue
        if column.sigma_column is None:
            is_same = source.sigma == column.sigma and (factor == 1 or source.sigma.kind == "percent")
        else:
            is_same = sources.get(column.sigma_column, -1) == source.sigma_column
        if is_same:
            continue
        sigma_index, series = len(table.columns), document.series
        columns = [*table.columns, column_edits.create_sigma_column(column)]
        columns[index] = replace(column, sigma=Sigma("column", sigma_index))
        if not column.sigma:  # the existing rows have no σ
            series = tuple(
                replace(s, use_sigma_x=s.use_sigma_x and s.x[0] != index, use_sigma_y=s.use_sigma_y and s.y != index)
                for s in series
            )
        table = table.with_columns(columns, [*range(sigma_index), _compute_absolute_sigma(table, index)])
        document = replace(document, table=table, series=series)
        cells[sigma_index] = units.scale_values(_compute_absolute_sigma(other, sources[index]), factor)
    return document, cells


def _append_rows(table: Table, other: Table, sources: Mapping[int, int], cells: dict[int, Floats]) -> Table:
    """Return `table` followed by the rows of `other`, with their exclusions. `cells` holds already converted values."""
    columns = list(table.columns)
    for target, source in sources.items():
        if target not in cells and not columns[target].formula:
            columns[target], cells[target] = convert_cells(columns[target], other.columns[source], other[source])
    masked = {target: source for target, source in sources.items() if other.columns[source].has_exclusions}
    columns = [replace(column, has_exclusions=column.has_exclusions or k in masked) for k, column in enumerate(columns)]
    column_edits.validate_table_size(len(table) + len(other), len(columns))
    joined = table.with_columns(columns, range(len(columns)))
    rows = joined.create_blank(len(other)).with_values(cells, other.excluded)
    for target, source in masked.items():
        rows = rows.with_exclusions(target, slice(None), other.get_exclusions(source))
    joined.insert(len(table) + np.arange(len(other)), computed.update_computed_columns(rows))
    return joined


def append_document(document: Document, other: Document) -> Document:
    """Return `document` with the rows of `other` appended, and a series for each common y and each group of `other`.

    A text column records the source file of each row. The rows keep their exclusions, σ and fit range.
    """
    document, replicates = _with_replicate_columns(_with_source_column(document), other)
    assert document.current_series.group
    group_column, sources = document.current_series.group.column, _match_columns(document, other)
    sources = {
        k: source for k, source in sources.items() if all(s.group and s.group.column != k for s in document.series)
    }
    uses_sigma = SeriesRoles.from_series(other.table.columns, other.current_series)
    document, cells = _merge_sigmas(document, other.table, sources)
    available = dict.fromkeys(cells, 0) | sources
    if missing := _list_missing_columns(document.table, document.current_series, available):
        label = document.table.columns[missing[0]].label
        raise UserError(_("“{file}” has no column “{name}”.", file=other.name, name=label))
    layouts = [s for s in list_layouts(document) if not _list_missing_columns(document.table, s, available)]
    columns, new_series = list(document.table.columns), list[Series]()
    cells[group_column] = np.full(len(other.table), np.nan)
    for group, template in {series.group: series for series in other.series}.items():
        texts = columns[group_column].texts
        name = ": ".join(filter(None, [other.name, format_group(other.table.columns, group) if group else ""]))
        name = name if name and name not in texts else f"{name} ({len(document.series) + len(new_series) + 1})".strip()
        columns[group_column] = replace(columns[group_column], texts=(*texts, name))
        cells[group_column][compute_group_mask(other.table, group) if group else slice(None)] = encode_text_cells(
            np.array([len(texts)])
        )
        for layout in layouts:
            series = replace(layout, group=Group(group_column, name), name="", style=Style())
            if series.y == document.current_series.y:
                series = replace(series, replicates=tuple(dict.fromkeys([*series.replicates, *replicates])))
            series = replace(
                series,
                use_sigma_x=series.use_sigma_x or bool(uses_sigma.sigma_x),
                use_sigma_y=series.use_sigma_y or bool(uses_sigma.sigma_y),
            )
            if template.has_range:
                x_columns = (other.table.columns[template.x[0]], columns[layout.x[0]])
                factor = float(units.get_conversion_factor(*map(units.get_unit, x_columns)) or 1)
                start, end = (None if x is None else x * factor for x in (template.x_from, template.x_to))
                series = replace(series, x_from=start, x_to=end)
            new_series.append(series)
    table = _append_rows(document.table.with_columns(columns, range(len(columns))), other.table, sources, cells)
    return with_series(replace(document, table=table), [*document.series, *new_series], len(document.series))
