"""Undo keeps only the arrays that a column edit changed."""

import tracemalloc
from dataclasses import replace

import numpy as np

from lsqgui.data.table import Column
from lsqgui.editing import columns, settings
from lsqgui.editing.workspace import Workspace
from tests.helpers import add_point, build_document

ROW_COUNT = 100_000


def test_renaming_a_column_keeps_no_copy_of_the_table():
    rows = np.random.default_rng(0).normal(size=(ROW_COUNT, 3))
    workspace = Workspace(columns.add_columns(build_document(rows), Column("sum", formula="x + w")))
    add_point(workspace, 1, 2)
    tracemalloc.start()
    try:
        for count in range(20):
            renamed = replace(workspace.document.table.columns[2], name=f"w{count}")
            settings.apply_document_changes(workspace, "", columns.update_column(workspace.document, 2, renamed))
        retained_bytes = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert retained_bytes < 8 * ROW_COUNT
    for _step in range(21):
        workspace.undo()
    table = workspace.document.table
    assert [column.name for column in table.columns] == ["x", "y", "w", "sum"]
    assert np.array_equal(
        np.column_stack([table[k] for k in range(4)]), np.column_stack([rows, rows[:, 0] + rows[:, 2]])
    )
