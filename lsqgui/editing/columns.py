"""Column operations. Each returns a new document that shares unchanged arrays, or raises UserError."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data import computed
from lsqgui.data.series import Series, Sigma
from lsqgui.data.table import MAX_CELLS, MAX_COLUMNS, Column
from lsqgui.data.uncertainty import detect_sigma_columns
from lsqgui.data.units import ColumnIndex, split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.errors import UserError
from lsqgui.expressions import tree
from lsqgui.expressions.printing import TEXT
from lsqgui.expressions.tree import Name
from lsqgui.i18n import _

WEIGHT_ROLES = ("x", "y")
"""In an expression for weights these names are the series' axes, whatever the columns are called."""


def validate_table_size(row_count: int, column_count: int) -> None:
    """Raise UserError if a table of `row_count` × `column_count` cells exceeds the size limits."""
    if column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        raise UserError(
            _("A table holds at most {columns} columns and {cells} cells.", columns=MAX_COLUMNS, cells=MAX_CELLS)
        )


class ColumnMapping:
    """Maps formulas and series from `old` columns to `new` ones. `index_map` gives each old column's new index."""

    def __init__(self, old: Sequence[Column], new: Sequence[Column], index_map: Mapping[int, int]) -> None:
        self._old, self._new, self._index_map = ColumnIndex(old), ColumnIndex(new), index_map

    def map_formula(self, text: str, reserved: Collection[str] = (), limit: int | None = None) -> str:
        """Return `text`, rewritten if need be to name the same columns. It reads the first `limit` old columns."""
        node, renamed = computed.parse_formula(text, self._old), dict[str, tree.Node]()
        for name in (name for name in tree.list_names(node) if name not in reserved):
            if (old_index := computed.find_column(self._old, name, limit)) not in self._index_map:
                label = self._old.columns[old_index].label
                raise UserError(_("“{name}” is needed for {formula}.", name=label, formula=text))
            index = self._index_map[old_index]
            column = self._new.columns[index]
            candidates = (name, split_name_and_unit(column)[0], column.label, f"@{index + 1}")
            new_name = next(c for c in candidates if c not in reserved and self._new.find(c) == [index])
            renamed |= {name: Name(new_name)} if new_name != name else {}
        # A new column called e would capture the e of e^x.
        is_unchanged = not renamed and computed.parse_formula(text, self._new) == node
        return (
            text if is_unchanged else TEXT.format_expression(tree.substitute_names(node, renamed), self._new.bare_names)
        )

    def map_column(self, column: Column) -> Column:
        """Return `column` with its formula and σ referring to the new columns."""
        formula = column.formula and self.map_formula(column.formula)
        return replace(column, formula=formula, sigma=column.sigma and column.sigma.remap_columns(self._index_map))

    def map_series(self, series: Series) -> Series:
        """Return `series` referring to the new columns. Raises UserError if one that it fits was removed."""
        fitted_indices = (*series.x, *series.y_columns, *([series.group.column] if series.group else []))
        if removed_indices := [index for index in fitted_indices if index not in self._index_map]:
            label = self._old.columns[removed_indices[0]].label
            raise UserError(_("“{name}” is being fitted. Choose another column first.", name=label))
        series = series.remap_columns(self._index_map)
        is_formula = isinstance(series.weights, str)
        return replace(series, weights=self.map_formula(str(series.weights), WEIGHT_ROLES)) if is_formula else series


def _rearrange_columns(document: Document, columns: Sequence[Column], sources: Sequence[int]) -> Document:
    """Return `document` with `columns` on the arrays at `sources`. Their formulas and σ refer to the old table."""
    mapping = ColumnMapping(document.table.columns, columns, {source: k for k, source in enumerate(sources)})
    series = tuple(map(mapping.map_series, document.series))
    table = document.table.with_columns([mapping.map_column(column) for column in columns], sources)
    return replace(document, table=table, series=series)


def _append_columns(document: Document, columns: Sequence[Column]) -> Document:
    """Return `document` with blank `columns` at the right. Each one's formula reads the columns before it."""
    table, column_count = document.table, len(document.table.columns)
    validate_table_size(len(table), column_count + len(columns))
    extended = [*table.columns, *columns]
    identity = {index: index for index in range(len(extended))}
    from_old, from_extended = (ColumnMapping(old, extended, identity) for old in (table.columns, extended))
    mapped = [from_old.map_column(column) for column in table.columns]
    for index, column in enumerate(columns, column_count):
        mapped.append(
            replace(column, formula=column.formula and from_extended.map_formula(column.formula, limit=index))
        )
    blanks: list[Floats] = [np.full(len(table), np.nan) for _column in columns]
    series = tuple(map(from_old.map_series, document.series))
    return replace(document, table=table.with_columns(mapped, [*range(column_count), *blanks]), series=series)


def _replace_columns(document: Document, changes: Mapping[int, Column]) -> Document:
    columns = [changes.get(index, column) for index, column in enumerate(document.table.columns)]
    return _rearrange_columns(document, columns, range(len(columns))) if changes else document


def _drop_columns(document: Document, indices: Collection[int]) -> Document:
    sources = [index for index in range(len(document.table.columns)) if index not in indices]
    return (
        _rearrange_columns(document, [document.table.columns[index] for index in sources], sources)
        if indices
        else document
    )


def _list_referenced_columns(document: Document) -> set[int]:
    """Return the columns that a formula or a series names."""
    graph = computed.get_graph(document.table.columns)
    indices = {index for inputs in graph.inputs.values() for index in inputs.values()}
    for series in document.series:
        indices |= {*series.x, *series.y_columns, *([series.weights] if isinstance(series.weights, int) else [])}
        if isinstance(series.weights, str):
            indices |= set(graph.resolve(series.weights, WEIGHT_ROLES)[1].values())
    return indices


def update_computed_columns_and_sigmas(document: Document) -> Document:
    """Return `document` with its computed columns up to date.

    A computed column whose inputs have a σ, and which states none itself, has a column for its propagated σ.
    """
    columns = document.table.columns
    if not any(column.formula for column in columns):
        return document
    graph, sigma_columns = computed.get_graph(columns), {column.sigma_column for column in columns}
    changes, owners, in_use = dict[int, Column](), list[int](), set[int | None]()
    for index, column in enumerate(columns):
        sigma_index = graph.find_propagated_column(index)
        is_uncertain = index in graph.uncertain_columns
        if sigma_index is not None and not is_uncertain:
            changes[index] = replace(column, sigma=None)
            continue
        in_use.add(column.sigma_column)
        if sigma_index is not None and (unit := split_name_and_unit(column)[1]) != columns[sigma_index].unit:
            changes[sigma_index] = replace(columns[sigma_index], unit=unit)
        elif is_uncertain and not column.sigma and index not in sigma_columns:
            owners.append(index)
    in_use |= _list_referenced_columns(document)
    unused = [index for index, column in enumerate(columns) if column.is_propagated and index not in in_use]
    document = _replace_columns(document, changes)
    if owners:
        propagated_columns = [
            replace(
                create_sigma_column(columns[k]),
                formula=TEXT.format_expression(Name(columns[k].label)),
                is_propagated=True,
            )
            for k in owners
        ]
        document = _append_columns(document, propagated_columns)
        sigmas = {owner: Sigma("column", index) for index, owner in enumerate(owners, len(columns))}
        document = _replace_columns(
            document, {k: replace(document.table.columns[k], sigma=s) for k, s in sigmas.items()}
        )
    document = _drop_columns(document, unused)
    return replace(document, table=computed.update_computed_columns(document.table))


def _adopt_named_sigmas(document: Document) -> Document:
    """Assign the σ columns detected from headers such as σT, for formulas to propagate. Existing fits do not change."""
    columns = document.table.columns
    detected_sigmas = {
        k: index
        for k, index in detect_sigma_columns(document.table).items()
        if not (columns[k].sigma or columns[k].formula)
    }
    series = tuple(
        replace(
            series,
            use_sigma_x=series.use_sigma_x and series.x[0] not in detected_sigmas,
            use_sigma_y=series.use_sigma_y and detected_sigmas.keys().isdisjoint(series.y_columns),
        )
        for series in document.series
    )
    changes = {k: replace(columns[k], sigma=Sigma("column", index)) for k, index in detected_sigmas.items()}
    return _replace_columns(replace(document, series=series), changes)


def _validate_name(column: Column, other_labels: Collection[str]) -> None:
    if not column.name.strip():
        raise UserError(_("A column needs a name."))
    if column.label in other_labels:
        raise UserError(_("There is already a column “{name}”.", name=column.label))


def add_columns(document: Document, *columns: Column) -> Document:
    """Return `document` with `columns` appended. Those with a formula are computed."""
    labels = {column.label for column in document.table.columns}
    for column in columns:
        _validate_name(column, labels)
        labels.add(column.label)
    if any(column.formula for column in columns):
        document = _adopt_named_sigmas(document)
    # Only a formula that reads a propagated σ needs the columns before it complete, so the others are added together.
    starts = [index for index, column in enumerate(columns) if not index or "σ" in column.formula]
    for start, end in pairwise([*starts, len(columns)]):
        column_count, document = (
            len(document.table.columns),
            update_computed_columns_and_sigmas(_append_columns(document, columns[start:end])),
        )
        document = _put_sigmas_beside_owners(document, column_count)
    return document


def _put_sigmas_beside_owners(document: Document, first_index: int) -> Document:
    """Return `document` in which each propagated σ from column `first_index` on follows its owner directly."""
    columns = document.table.columns
    graph = computed.get_graph(columns)
    owners = {graph.find_propagated_column(index): index for index in range(first_index, len(columns))}
    order = sorted(range(len(columns)), key=lambda index: owners.get(index, index))
    return document if order == sorted(order) else _rearrange_columns(document, [columns[k] for k in order], order)


def update_column(document: Document, index: int, column: Column) -> Document:
    """Return `document` with `column` as the metadata at `index`. Its propagated σ column is renamed to match."""
    columns, changes = document.table.columns, {index: column}
    if column.label != columns[index].label:
        _validate_name(column, {other.label for other in columns})
    sigma_index = computed.get_graph(columns).find_propagated_column(index)
    if sigma_index is not None and columns[sigma_index].name == create_sigma_column(columns[index]).name:
        changes[sigma_index] = replace(columns[sigma_index], name=create_sigma_column(column).name)
    if column.formula != columns[index].formula:  # the new values may lie outside the view
        document = replace(document, display=replace(document.display, view=None))
    return update_computed_columns_and_sigmas(_replace_columns(document, changes))


def remove_column(document: Document, index: int) -> Document:
    """Return `document` without the column at `index` and its propagated σ column."""
    columns = document.table.columns
    graph = computed.get_graph(columns)
    if any(graph.find_propagated_column(owner) == index for owner in graph.inputs.get(index, {}).values()):
        text = _("“{name}” follows from the σ of other columns. To fit without it, choose None for σ in Options.")
        raise UserError(text.format(name=columns[index].label))
    sigma_index = graph.find_propagated_column(index)
    return update_computed_columns_and_sigmas(
        _drop_columns(document, [index] if sigma_index is None else [index, sigma_index])
    )


def move_column(document: Document, index: int, new_index: int) -> Document:
    """Return `document` with the column at `index` moved to `new_index`."""
    order = [k for k in range(len(document.table.columns)) if k != index]
    order.insert(new_index, index)
    return _rearrange_columns(document, [document.table.columns[k] for k in order], order)


def with_sigmas(document: Document, sigmas: Mapping[int, Sigma | None]) -> Document:
    """Return `document` with `sigmas`, keyed by column index, assigned. Series that fit those columns use the new σ."""
    columns = document.table.columns
    series = tuple(
        replace(
            series,
            use_sigma_x=series.use_sigma_x or bool(sigmas.get(series.x[0])),
            use_sigma_y=series.use_sigma_y or any(map(sigmas.get, series.y_columns)),
        )
        for series in document.series
    )
    changes = {k: replace(columns[k], sigma=sigma) for k, sigma in sigmas.items() if sigma != columns[k].sigma}
    document = replace(document, series=series)
    return update_computed_columns_and_sigmas(_replace_columns(document, changes)) if changes else document


def create_sigma_column(owner: Column) -> Column:
    """Return the metadata of a σ column for `owner`, in the same unit."""
    name, unit = split_name_and_unit(owner)
    return Column(f"σ{name}", unit=unit)


def with_sigma_column(document: Document, owner: int, column: Column | None = None) -> Document:
    """Return `document` with a blank `column` appended as the σ of the column at index `owner`."""
    column = column or create_sigma_column(document.table.columns[owner])
    _validate_name(column, {other.label for other in document.table.columns})
    return with_sigmas(_append_columns(document, [column]), {owner: Sigma("column", len(document.table.columns))})
