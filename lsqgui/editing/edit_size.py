"""The memory that an edit retains."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqgui.data.table import SOURCE_TEXT_DTYPE, Column, Table


def find_buffers(value: object) -> Iterator[Table | NDArray[Any]]:
    """Yield the tables and arrays in `value`, searching dataclass fields, dicts, lists and tuples recursively."""
    if isinstance(value, Table | np.ndarray):
        yield value
    elif isinstance(value, dict):
        yield from find_buffers(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from find_buffers(item)
    elif is_dataclass(value) and not isinstance(value, Column):  # `Column.texts` can be long, and has no arrays
        yield from find_buffers([getattr(value, field.name) for field in fields(value)])


def _count_table_bytes(table: Table) -> int:
    row_bytes = sum(np.float64().nbytes + SOURCE_TEXT_DTYPE.itemsize * column.spelled for column in table.columns)
    return len(table) * row_bytes + table.excluded.nbytes


def count_bytes(value: object) -> int:
    """Return the total size of the tables and arrays in `value`."""
    return sum(_count_table_bytes(item) if isinstance(item, Table) else item.nbytes for item in find_buffers(value))
