"""The memory bound of the undo history."""

import gc
import weakref

import numpy as np
import pytest

from lsqgui.data.table import Table
from lsqgui.document.document import Document
from lsqgui.editing import history, rows, settings
from lsqgui.editing.edit_size import count_bytes
from lsqgui.editing.edits import PutRows, ReorderRows, Replace
from lsqgui.editing.workspace import Workspace
from tests.helpers import build_spec

ROW_COUNT = 1000
TABLE_BYTES = ROW_COUNT * (8 + 8 + 1)


def create_document(y):
    return Document(Table.from_dict({"x": np.arange(ROW_COUNT), "y": np.full(ROW_COUNT, y)}), measured=True)


def undo_all(workspace):
    """Return the first y after each undo."""
    values = []
    while workspace.history.undo_label:
        workspace.undo()
        values.append(workspace.document.table[1][0])
    return values


@pytest.fixture
def workspace(monkeypatch):
    monkeypatch.setattr(history, "MAX_UNDO_BYTES", 3.5 * TABLE_BYTES)
    return Workspace(create_document(0))


def test_the_size_of_an_edit_includes_nested_arrays_and_tables():
    document = create_document(0)
    indices = np.arange(ROW_COUNT)
    edits = [PutRows(indices, document.table), ReorderRows(indices), Replace({"table": document.table, "name": "a"})]
    assert [count_bytes(edit) for edit in edits] == [TABLE_BYTES + indices.nbytes, indices.nbytes, TABLE_BYTES]


def test_the_oldest_steps_are_dropped_and_freed(workspace):
    first_table = weakref.ref(workspace.document.table)
    for y in range(1, 9):
        settings.open_document(workspace, "Open", create_document(y), clean=True)
    gc.collect()
    assert (first_table(), undo_all(workspace)) == (None, [7, 6, 5])
    for _step in range(3):
        workspace.redo()
    assert workspace.document.table[1][0] == 8


def test_the_latest_step_is_retained_above_the_size_limit(workspace, monkeypatch):
    monkeypatch.setattr(history, "MAX_UNDO_BYTES", 1)
    for _step in range(2):
        rows.delete_rows(workspace, np.arange(100))
    undo_all(workspace)
    assert (len(workspace.document.table), workspace.history.is_modified) == (ROW_COUNT - 100, True)


def test_undo_restores_a_replaced_unsaved_document_beyond_the_size_limit(workspace):
    settings.set_fit_spec(workspace, build_spec(degree=2))
    for y in range(1, 9):
        settings.open_document(workspace, "Open", create_document(y), clean=True)
    assert undo_all(workspace) == [7, 6, 5, 0]
    assert (workspace.document.model.polynomial.degree, workspace.history.is_modified) == (2, True)
