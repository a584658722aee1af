"""Chooses the default x, y and σ columns of an imported table."""

import re
from dataclasses import replace

import numpy as np

from lsqgui.data.import_report import ImportNotice
from lsqgui.data.series import Series, Sigma
from lsqgui.data.table import TEMPORAL_TYPES, Table, find_columns_by_header
from lsqgui.data.uncertainty import SeriesRoles, detect_sigma_columns
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers.layout import TIMESTAMP_NAME
from lsqgui.io.importers.values import ParsedValues

_SAMPLE_ROW_COUNT = 5000
_UNNAMED = re.compile(r"(?i)@\d+|unnamed.*")
_COUNTER_NAME = re.compile(
    r"(?i)#|№|id|idx|(?:row|line|sample|trial|run|frame|obs|point|scan|reading|record|rec|case|item)s?"
    r"|index|.*(?:\bno|\bnr|\bnum|number|nummer|\bid|#|_id|_no|names)\.?|.*[序编]号|.{0,2}次数"
)


def _has_increasing_integers(table: Table, index: int) -> bool:
    has_header = not all(column.name.startswith("@") or column.name == TIMESTAMP_NAME for column in table.columns)
    head = table[index][:_SAMPLE_ROW_COUNT]
    is_increasing = table.columns[index].kind == "number" and not (head % 1).any() and bool((np.diff(head) > 0).all())
    return has_header and is_increasing


def _is_counter(table: Table, index: int) -> bool:
    column, head = table.columns[index], table[index][:_SAMPLE_ROW_COUNT]
    if not _has_increasing_integers(table, index):
        return False
    if _UNNAMED.fullmatch(column.name):
        return bool(head[0] in (0, 1) and (np.diff(head) == 1).all()) or _may_be_row_numbers(table, index)
    return bool(_COUNTER_NAME.fullmatch(column.name)) or column.unit == "#"


def _may_be_row_numbers(table: Table, index: int) -> bool:
    """Whether column `index` is first, unnamed and unevenly increasing, as filtered row numbers are.

    Years, round doses and arithmetic or geometric sequences are data.
    """
    if index or not (_UNNAMED.fullmatch(table.columns[index].name) and _has_increasing_integers(table, index)):
        return False
    head = table[index][:_SAMPLE_ROW_COUNT]
    are_years = head[0] >= 1700 and head[-1] < 2200
    are_round = bool(((head % 5 == 0) | (head <= 2)).all())
    are_regular = len(set(np.diff(head))) < 2 or len(set(head[head > 0][1:] / head[head > 0][:-1])) < 2
    return head[0] >= 0 and not (are_years or are_round or are_regular)


def _is_constant(table: Table, index: int) -> bool:
    column = table[index]
    return all(np.fmin.reduce(part) == np.fmax.reduce(part) for part in (column[:_SAMPLE_ROW_COUNT], column))


def _is_redundant_timestamp(table: Table, index: int) -> bool:
    """Whether column `index` is a serial monitor's timestamp, and the next column is itself increasing."""
    if table.columns[index].name != TIMESTAMP_NAME or index + 1 not in table.numeric_columns:
        return False
    return bool((np.diff(table[index + 1][:_SAMPLE_ROW_COUNT]) > 0).all())


def _is_sparse(table: Table, index: int, value_counts: dict[int, int]) -> bool:
    """Whether column `index` is nearly empty, or has the values of a few settings beside the data."""
    share = value_counts[index] / max(1, sorted(value_counts.values())[-2])
    is_beside_labels = (
        index > 0 and table.columns[index - 1].kind == "text" and table.columns[index].name.startswith("@")
    )
    return share < (0.7 if is_beside_labels else 0.25)


def _rank_columns(values: ParsedValues) -> list[int]:
    """Return the indices of the numeric columns, with the most probable x and y first."""
    table = values.table
    if values.row_number_column is not None:
        return [
            values.row_number_column,
            *(index for index in table.numeric_columns if index != values.row_number_column),
        ]
    stride = len(table) // _SAMPLE_ROW_COUNT + 1
    eligible = [index for index in table.numeric_columns if index not in values.sigma_columns.values()]
    if len(visible := [index for index in eligible if index not in values.hidden_columns]) > 1:
        eligible = visible
    value_counts = {index: int(np.isfinite(table[index][::stride]).sum()) for index in eligible}
    uncalculated = [index for index in eligible if any(text.startswith("=") for text in table.columns[index].texts)]
    varying = [candidate for candidate in eligible if candidate in uncalculated or not _is_constant(table, candidate)]
    probable = [
        values.datetime_columns.get(candidate, candidate)
        for candidate in varying
        if candidate in uncalculated
        or not (
            _is_counter(table, candidate)
            or _is_sparse(table, candidate, value_counts)
            or _is_redundant_timestamp(table, candidate)
        )
    ]
    uncertainties = detect_sigma_columns(table).values()
    non_sigma = [candidate for candidate in probable if candidate not in uncertainties]
    preferred = next((group for group in (non_sigma, probable, varying) if len(set(group)) > 1), eligible)
    return list(dict.fromkeys([*preferred, *eligible]))


def skips_first_column(values: ParsedValues) -> bool:
    """Whether the first column is not the default x only because it may be row numbers."""
    return _may_be_row_numbers(values.table, 0) and _rank_columns(values)[0] != 0


def choose_default_series(
    values: ParsedValues, x: tuple[int, ...] = (), y: int | None = None, taken: tuple[int, ...] = ()
) -> Series:
    """Return a series with defaults for an omitted `x` or `y`, never among the column indices `taken`.

    The defaults are the columns named x and y, else the first columns that contain data.
    """
    table = values.table
    available = [index for index in _rank_columns(values) if index not in (*x, y, *taken)]
    if len(available) < (not x) + (y is None):
        available += [index for index in values.hidden_columns if index not in (*available, *x, y, *taken)]
    named_x, named_y = (
        [candidate for candidate in find_columns_by_header(table.columns, name) if candidate in available]
        for name in "xy"
    )
    if not x and y is None and not (named_x and named_y):
        named_x = named_y = []
    if len(available) < (not x) + (y is None):
        raise UserError(_("There are too few columns of numbers for x and y."))
    x = x or ((named_x or available)[0],)
    if y is None:
        non_temporal = [index for index in available if table.columns[index].kind not in TEMPORAL_TYPES]
        y = next(index for index in named_y + non_temporal + available if index not in x)
        # After the replicates U1 and U2, a column U is their result.
        stem = re.fullmatch(r"(.+?)[ _]?1", table.columns[y].name)
        y = next((index for index in available if stem and table.columns[index].name == stem[1] and index not in x), y)
    return Series(x, y)


def propose_roles(values: ParsedValues) -> SeriesRoles:
    """Return the defaults for the preview, including the columns that are named as the σ of x and y."""
    series, sigma_columns = choose_default_series(values), detect_sigma_columns(values.table)
    roles = SeriesRoles.from_series(link_cell_sigmas(values).columns, series)
    x, y = (
        Sigma("column", sigma_columns[index]) if index in sigma_columns else None for index in (series.x[0], series.y)
    )
    if any(sigma and sigma.value in (series.x[0], series.y) for sigma in (x, y)):
        return roles
    return SeriesRoles(series, roles.sigma_x or x, roles.sigma_y or y)


def link_cell_sigmas(values: ParsedValues) -> Table:
    """Return the table with each column of cells such as 2.1 ± 0.2 linked to its σ, if most cells have one."""
    table, columns = values.table, list(values.table.columns)
    for index, sigma_index in values.sigma_columns.items():
        if _has_mostly_errors(table, index, sigma_index):
            columns[index] = replace(columns[index], sigma=Sigma("column", sigma_index))
    return table.with_columns(columns, range(len(columns))) if values.sigma_columns else table


def _has_mostly_errors(table: Table, index: int, sigma_index: int) -> bool:
    return bool(2 * np.isfinite(table[sigma_index]).sum() > np.isfinite(table[index]).sum())


def find_unused_errors(values: ParsedValues) -> list[ImportNotice]:
    """Return a notice for each column in which too few cells have a ± for `with_cell_sigmas` to use it."""
    return [
        ImportNotice("unused_errors", {"name": values.table.columns[index].name})
        for index, sigma_index in values.sigma_columns.items()
        if not _has_mostly_errors(values.table, index, sigma_index)
    ]
