"""Conversion of pasted or appended cells to the unit and text codes of an existing column."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data import units
from lsqgui.data.table import Column, encode_text_cells
from lsqgui.errors import UserError
from lsqgui.i18n import _


def require_compatible(target: Column, source: Column) -> Fraction:
    """Return the factor from the unit of `source` to that of `target`. Raises UserError if there is none."""
    if source.is_numeric and target.is_numeric and source.kind != target.kind:
        raise UserError(_("dates, times and numbers cannot share a column; paste on the canvas to replace the table"))
    source_unit, target_unit = units.get_unit(source), units.get_unit(target)
    factor = units.get_conversion_factor(source_unit, target_unit)
    if factor is None:
        text = _("its values are in {unit}, and the column {name} is in {other}")
        raise UserError(text.format(unit=source_unit, name=target.name, other=target_unit))
    return factor


def convert_cells(target: Column, source: Column, cells: Floats) -> tuple[Column, Floats]:
    """Return `target` with any new texts added, and `cells` converted from `source` to its unit and text codes."""
    factor = require_compatible(target, source)
    converted = units.scale_values(cells, factor).copy()
    texts = {text: index for index, text in enumerate(target.texts)}
    text_rows = np.flatnonzero(np.isnan(cells)) if target.is_numeric else np.arange(len(cells))
    for row, cell in zip(text_rows.tolist(), cells[text_rows], strict=True):
        text = source.get_cell_text(cell) if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
        converted[row] = encode_text_cells(np.array([texts.setdefault(text, len(texts))]))[0] if text else np.nan
    return replace(target, texts=tuple(texts)), converted
