"""Converts each column to one scale, where its unit or its number format varies between rows."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats, Indices
from lsqgui.data import units
from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import Table, decode_text_codes, encode_text_cells
from lsqgui.data.uncertainty import detect_sigma_columns
from lsqgui.io.importers import cells
from lsqgui.io.importers.grid import Grid

_UNIT_COLUMN_NAME = re.compile(r"(?i)(?:(.+)[ ._])?(?:units?|uom|einheit|unité)|(.*)单位")
_VALUE_COLUMN_NAME = re.compile(r"(?i)value|result|reading|wert|valeur|数值")
_ERROR_COLUMN_NAME = re.compile(r"(?i)err(?:or)?|unc(?:ertainty)?|sd|std|sigma|σ")


def unify_percent_formats(table: Table, grid: Grid, lines: Indices) -> tuple[Table, list[ImportNotice]]:
    """Give each workbook column that is partly formatted as percent the scale of most of its cells.

    A workbook stores 10% as 0.1, so an unformatted 0.1 is the same value. `lines` are the rows of `table` in `grid`.
    """
    columns, sources, notices = list(table.columns), list[int | Floats](range(len(table.columns))), []
    for index, column in enumerate(table.columns):
        if column.unit != "%" or column.kind != "number":
            continue
        stored_cells = [row[index] if index < len(row) else "" for row in map(grid.get_row, lines.tolist())]
        is_plain = np.array([isinstance(cell, float) for cell in stored_cells])
        is_percent = np.array([str(cell).endswith("%") for cell in stored_cells]) & np.isfinite(table[index])
        if not (is_percent.any() and table[index][is_plain].any()):
            continue
        sources[index] = scaled = table[index].copy()
        if is_percent.sum() >= is_plain.sum():
            scaled[is_plain] *= 100
            notices.append(ImportNotice("mostly_percent", {"name": column.name}))
        else:
            scaled[is_percent] /= 100
            columns[index] = replace(column, unit="")
            notices.append(ImportNotice("partly_percent", {"name": column.name}))
    return (table.with_columns(columns, sources) if notices else table), notices


def apply_unit_columns(table: Table) -> tuple[Table, list[ImportNotice]]:
    """Convert the values that a column of units describes to its most common unit, or warn that they are mixed."""
    columns, sources, notices = list(table.columns), list[int | Floats](range(len(table.columns))), []
    for unit_index, unit_column in enumerate(table.columns):
        if unit_column.kind != "text" or not (match := _UNIT_COLUMN_NAME.fullmatch(unit_column.name)):
            continue
        codes, texts = decode_text_codes(table[unit_index]), ("", *unit_column.texts)
        counts = Counter(code for code in codes.tolist() if cells.classify_cell(texts[code]) == cells.TEXT)
        indices = _find_value_columns(table, unit_index, match[1] or match[2] or "")
        if len(counts) < 2 or not indices or not any(cells.is_unit(texts[code]) for code in counts):
            continue
        ((target_code, _count),) = counts.most_common(1)
        factors = {code: units.get_conversion_factor(texts[code], texts[target_code]) for code in counts}
        names = ", ".join(columns[index].name for index in indices)
        if None in factors.values():
            unit_names = ", ".join(texts[code] for code in list(counts)[:5])
            notices.append(ImportNotice("mixed_units", {"name": names, "units": unit_names}))
            continue
        for index in indices:
            sources[index] = scaled = table[index].copy()
            for code, factor in factors.items():
                assert factor is not None
                rows = (codes == code) & np.isfinite(scaled)
                scaled[rows] = units.scale_values(scaled[rows], factor)
            columns[index] = replace(columns[index], unit=texts[target_code])
        sources[unit_index] = encode_text_cells(np.where(np.isin(codes, list(counts)), target_code, codes) - 1)
        notices.append(ImportNotice("units_converted", {"name": names, "unit": texts[target_code]}))
    return (table.with_columns(columns, sources) if notices else table), notices


def _find_value_columns(table: Table, unit_index: int, prefix: str) -> list[int]:
    """Return the indices of the value column that the units at `unit_index` describe, and of its uncertainties.

    `prefix` is the "v" of "v.unit". A column with that name is preferred, then one named "value", then the nearest.
    """
    names = {index: column.name for index, column in enumerate(table.columns) if column.kind == "number"}
    sigmas = detect_sigma_columns(table)
    prefixed = [index for index, name in names.items() if prefix and re.match(rf"{re.escape(prefix)}(?:[ ._]|$)", name)]
    suffixes = {index: names[index].removeprefix(prefix).lstrip(" ._") for index in prefixed or names}
    errors = [index for index, suffix in suffixes.items() if _ERROR_COLUMN_NAME.fullmatch(suffix)]
    candidates = [index for index in suffixes if index not in (*errors, *sigmas.values()) and names[index][0] != "±"]
    if not candidates:
        return []
    value_index = min(
        candidates,
        key=lambda index: (
            bool(suffixes[index]) and not _VALUE_COLUMN_NAME.fullmatch(suffixes[index]),
            index > unit_index,
            abs(index - unit_index),
        ),
    )
    errors += [
        index for index in names if index == sigmas.get(value_index) or names[index] == f"± {names[value_index]}"
    ]
    indices = dict.fromkeys([value_index, *errors])
    return [index for index in indices if not units.get_unit(table.columns[index])]
