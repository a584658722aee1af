"""Operations on a document's series. They return new objects, or raise UserError."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqgui.data.series import MAX_SERIES, Group, Series, Style
from lsqgui.data.table import Table, decode_text_codes
from lsqgui.document.document import Document
from lsqgui.editing.merging import require_compatible
from lsqgui.errors import UserError
from lsqgui.i18n import _


def with_series(document: Document, series: Sequence[Series], current_index: int = 0) -> Document:
    """Return `document` with `series`, of which `current_index` is the current one, and with its view reset."""
    if len(series) > MAX_SERIES:
        text = _("That would make {count} series, and at most {most} can be shown. Choose a column with fewer values.")
        raise UserError(text.format(count=len(series), most=MAX_SERIES))
    spec = document.model if len(series) > 1 else replace(document.model, shared=())
    return replace(
        document, series=tuple(series), model=spec, display=replace(document.display, current=current_index, view=None)
    )


def _reset_name_and_style(series: Series) -> Series:
    return replace(series, name="", style=Style())


def list_group_values(table: Table, column: int) -> list[float | str]:
    """Return the distinct values of `column` in order of first appearance, ignoring empty cells."""
    cells, codes = table[column], decode_text_codes(table[column])
    rows = np.flatnonzero(np.isfinite(cells) | (codes > 0))
    first_rows = np.sort(
        rows[np.unique((cells[rows] + np.where(codes[rows], -0.0, 0.0)).view(np.uint64), return_index=True)[1]]
    )
    if len(first_rows) > MAX_SERIES:
        text = _("“{name}” has {count} different values, and at most {most} series can be shown.")
        raise UserError(text.format(name=table.columns[column].label, count=len(first_rows), most=MAX_SERIES))
    return [table.columns[column].get_cell_text(cells[row]) or float(cells[row]) for row in first_rows.tolist()]


def list_layouts(document: Document) -> list[Series]:
    """Return one series for each distinct choice of x and y columns, preferring the current series."""
    layouts = {(series.x, series.y_columns): series for series in reversed(document.series)}
    layouts[document.current_series.x, document.current_series.y_columns] = document.current_series
    return [layouts[key] for key in dict.fromkeys((series.x, series.y_columns) for series in document.series)]


def group_by_column(document: Document, column: int | None) -> Document:
    """Return `document` with a series for each y and each value of `column`. A `column` of None removes the grouping.

    Existing series keep their settings.
    """
    groups = [None] if column is None else [Group(column, value) for value in list_group_values(document.table, column)]
    if column is not None and not groups:
        raise UserError(_("The column “{name}” is empty.", name=document.table.columns[column].label))
    existing = {(series.x, series.y_columns, series.group): series for series in document.series}
    all_series = [
        existing.get((layout.x, layout.y_columns, group)) or replace(_reset_name_and_style(layout), group=group)
        for layout in list_layouts(document)
        for group in groups
    ]
    return with_series(document, all_series)


def add_series(document: Document, series: Series) -> Document:
    """Return `document` with `series` appended as the current one, with the default name and style."""
    return with_series(document, [*document.series, _reset_name_and_style(series)], len(document.series))


def remove_current_series(document: Document) -> Document:
    """Return `document` without its current series."""
    return with_series(document, [series for k, series in enumerate(document.series) if k != document.current_index])


def with_replicates(document: Document, y_columns: Sequence[int]) -> Document:
    """Return `document` with a series, in each group, whose replicates are `y_columns`. The table does not change.

    It replaces the series that fit any of them, or else those of the only y column. Otherwise it is added.
    """
    columns, current = document.table.columns, document.current_series
    first, *others = y_columns
    if not others or len(set(y_columns)) < len(y_columns) or set(y_columns) & set(current.x):
        raise UserError(_("Replicates are two or more columns of y."))
    # The σ in use for the current y was stated for the measurement, so its other replicates may share it.
    has_sigma = {
        columns[index].sigma is not None for index in y_columns if index != current.y or len(list_layouts(document)) > 1
    }
    if len(has_sigma) > 1:
        raise UserError(_("Only some of these columns have a σ. State one for each, or fit them as series."))
    for index in others:
        try:
            require_compatible(columns[first], columns[index])
        except UserError as error:
            raise UserError(
                _("“{name}” cannot be a replicate: {why}.", name=columns[index].label, why=error)
            ) from error
    replaced = [series for series in document.series if set(series.y_columns) & set(y_columns)]
    if not replaced and not current.replicates and len(list_layouts(document)) == 1:
        replaced = list(document.series)
    templates = replaced or [s for s in document.series if (s.x, s.y_columns) == (current.x, current.y_columns)]
    merged: dict[Group | None, Series] = {}
    for series in templates:
        template = series if series.group and replaced else _reset_name_and_style(series)
        merged.setdefault(series.group, replace(template, y=first, replicates=tuple(others)))
    position = document.series.index(replaced[0]) if replaced else len(document.series)
    all_series = [series for series in document.series if series not in replaced]
    all_series[position:position] = merged.values()
    return with_series(document, all_series, all_series.index(merged.get(current.group) or all_series[position]))


def apply_fit_range(document: Document, start: float | None, end: float | None) -> tuple[Series, ...]:
    """Return all series, with the fit range from `start` to `end` set on the current one, or on all if it is shared."""
    if start is not None and end is not None and start > end:
        raise UserError(_("The stretch must run from a lower x to a higher one."))
    return tuple(
        replace(series, x_from=start, x_to=end) if document.display.one_range or k == document.current_index else series
        for k, series in enumerate(document.series)
    )


def find_numbered_columns(table: Table, column: int) -> list[int]:
    """Return the indices of the numeric columns whose labels equal that of `column` apart from digits."""
    stems = {k: re.sub(r"\d+", "", table.columns[k].label) for k in table.numeric_columns}
    return [k for k, stem in stems.items() if stem == stems.get(column)]
