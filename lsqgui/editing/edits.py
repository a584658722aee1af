"""Undoable edits. The `apply` method of each modifies a `State` and returns the inverse edit."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lsqgui.analysis.selection import Selection
from lsqgui.arrays import Indices
from lsqgui.data.computed import update_computed_columns
from lsqgui.data.table import Column, Table, get_memory_key
from lsqgui.document.document import Document, DocumentChanges, ViewSettings, ViewSettingsChanges


@dataclass
class EditState:
    """The document and the selection, which edits modify."""

    document: Document
    selection: Selection = field(default_factory=Selection)


@dataclass(frozen=True)
class PutRows:
    """Overwrites `rows` with `subtable`."""

    rows: Indices
    subtable: Table

    def apply(self, state: EditState) -> Edit:
        return PutRows(self.rows, state.document.table.put(self.rows, update_computed_columns(self.subtable)))


@dataclass(frozen=True)
class InsertRows:
    """Inserts `subtable` so that its rows have the ascending indices `rows`."""

    rows: Indices
    subtable: Table

    def apply(self, state: EditState) -> Edit:
        state.document.table.insert(self.rows, update_computed_columns(self.subtable))
        state.selection = Selection()
        return DeleteRows(self.rows)


@dataclass(frozen=True)
class DeleteRows:
    """Deletes the ascending `rows`."""

    rows: Indices

    def apply(self, state: EditState) -> Edit:
        state.selection = Selection()
        return InsertRows(self.rows, state.document.table.delete(self.rows))


@dataclass(frozen=True)
class ReorderRows:
    """Permutes the rows, so that row i is the previous row `order[i]`."""

    order: Indices

    def apply(self, state: EditState) -> Edit:
        state.document.table.reorder(self.order)
        inverse_order = np.empty_like(self.order)
        inverse_order[self.order] = np.arange(len(inverse_order))
        state.selection = state.selection.with_moved_rows(inverse_order)
        return ReorderRows(inverse_order)


@dataclass(frozen=True)
class SetColumns:
    """Replaces the column metadata, and keeps the values."""

    columns: tuple[Column, ...]

    def apply(self, state: EditState) -> Edit:
        return SetColumns(state.document.table.set_columns(self.columns))


@dataclass(frozen=True)
class ReplaceArrays:
    """Replaces the table's columns or rows. It stores only the arrays that differ; see `Table.replace_arrays`."""

    columns: tuple[Column, ...]
    sources: tuple[int | NDArray[Any], ...]

    @classmethod
    def from_diff(cls, table: Table, contents: Table) -> ReplaceArrays:
        """Return the edit that gives `table` these `contents`, which must not be used afterwards."""
        indices = {get_memory_key(array): index for index, array in enumerate(table.arrays)}
        return cls(contents.columns, tuple(indices.pop(get_memory_key(array), array) for array in contents.arrays))

    def apply(self, state: EditState) -> Edit:
        table = state.document.table
        columns, row_count = table.columns, len(table)
        sources = table.replace_arrays(self.columns, self.sources)
        if len(table) != row_count:
            state.selection = Selection()
        return ReplaceArrays(columns, tuple(sources))


@dataclass(frozen=True)
class Replace:
    """Sets the given `fields` of the document and the `display` fields of its view settings."""

    fields: DocumentChanges
    display: ViewSettingsChanges = field(default_factory=ViewSettingsChanges)

    @classmethod
    def from_document(cls, document: Document) -> Replace:
        """Return the edit that sets every field to its value in `document`."""
        changes = {name: value for name, value in vars(document).items() if name in DocumentChanges.__optional_keys__}
        return cls(cast(DocumentChanges, changes), cast(ViewSettingsChanges, vars(document.display)))

    def apply(self, state: EditState) -> Edit:
        old = state.document
        new = state.document = replace(old, **self.fields, display=replace(old.display, **self.display))
        if new.table is not old.table:
            state.selection = Selection()
        return Replace(
            cast(DocumentChanges, {name: getattr(old, name) for name in self.fields}),
            cast(ViewSettingsChanges, {name: getattr(old.display, name) for name in self.display}),
        )


Edit = PutRows | InsertRows | DeleteRows | ReorderRows | SetColumns | ReplaceArrays | Replace


def diff_view_settings(old: ViewSettings, new: ViewSettings) -> ViewSettingsChanges:
    """Return the fields of `new` that differ from `old`."""
    return cast(ViewSettingsChanges, {name: value for name, value in vars(new).items() if value != getattr(old, name)})


def overwrites(edit: Edit, earlier: Edit) -> bool:
    """Return whether `edit` sets exactly the rows or fields that `earlier` sets."""
    if isinstance(edit, PutRows) and isinstance(earlier, PutRows):
        return np.array_equal(edit.rows, earlier.rows)
    if isinstance(edit, Replace) and isinstance(earlier, Replace):
        return edit.fields.keys() == earlier.fields.keys() and edit.display.keys() == earlier.display.keys()
    return False
