"""Applies the options that name columns: computed columns, uncertainties, and the roles that define each series."""

import re
from collections.abc import Mapping
from dataclasses import replace

from lsqgui import numerals
from lsqgui.data.coordinates import DAYS_PER_UNIT, TimeUnit
from lsqgui.data.extraction import compute_row_weights
from lsqgui.data.series import MAX_PREDICTORS, Series, Sigma
from lsqgui.data.table import TEMPORAL_TYPES, Column, Table, find_columns_by_header
from lsqgui.data.units import ColumnIndex, split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.editing import columns as column_edits
from lsqgui.editing import series as series_edits
from lsqgui.errors import UserError
from lsqgui.expressions import parsing
from lsqgui.expressions.printing import TEXT
from lsqgui.i18n import _
from lsqgui.io.importers import roles
from lsqgui.io.importers.values import ParsedValues
from lsqgui.options.fit_options import ColumnKey, FitOptions
from lsqgui.options.values import FINITE, Value, drop_none, parse_column_value

MAX_LISTED_COLUMNS = 30


def apply_column_options(document: Document, options: FitOptions) -> Document:
    """Return `document` with the computed columns and the column uncertainties of `options`."""
    if not (options.computed_columns or options.column_sigmas):
        return document
    definitions, names = [], ColumnIndex(document.table.columns).bare_names
    for text in options.computed_columns:
        name, node = parsing.parse_definition(text, names)
        definitions.append(Column(name or text.strip(), formula=TEXT.format_expression(node, names)))
        names |= {split_name_and_unit(definitions[-1])[0]}
    # A formula may read a propagated σ, so a σ that needs no computed column is stated first.
    sigmas = dict(options.column_sigmas)
    computed_names = {name for column in definitions for name in (column.name, split_name_and_unit(column)[0])}
    deferred = {name: sigma for name, sigma in sigmas.items() if {name, sigma} & computed_names}
    document = _apply_sigmas(document, {name: sigma for name, sigma in sigmas.items() if name not in deferred})
    return _apply_sigmas(column_edits.add_columns(document, *definitions) if definitions else document, deferred)


def _apply_sigmas(document: Document, sigmas: Mapping[str, Value]) -> Document:
    table = document.table
    return column_edits.with_sigmas(
        document, {find_column(table, name): _parse_sigma(table, sigma) for name, sigma in sigmas.items()}
    )


def _choose_axes(
    document: Document, options: FitOptions, imported: ParsedValues | None, reserved: list[int]
) -> list[Series]:
    """Return the series on the x and y columns of `options`. A default x or y is never one of `reserved`."""
    table = document.table
    ys = [find_column(table, key) for key in options.y]
    x = tuple(find_column(table, key) for key in options.x)
    if len(x) > MAX_PREDICTORS:
        raise UserError(_("At most {count} predictors can be fitted.", count=MAX_PREDICTORS))
    if imported:
        groups = [] if options.group is None else [find_column(table, options.group, numeric=False)]
        excluded = (*reserved, *ys[1:], *groups)
        default = roles.choose_default_series(replace(imported, table=table), x, ys[0] if ys else None, excluded)
        return [Series(default.x, y) for y in ys or [default.y]]
    if not ys:
        return [series.with_axes(x or series.x, series.y) for series in document.series]
    templates = [document.current_series] if len(ys) > 1 or not document.current_series.group else document.series
    return [replace(series, replicates=()).with_axes(x or series.x, y) for series in templates for y in ys]


def apply_series_options(document: Document, options: FitOptions, imported: ParsedValues | None) -> Document:
    """Return `document` with the series, σ, weights and fit range of `options`.

    `imported` describes a table that was just read from a file, whose x and y default to the importer's choice.
    """
    table = document.table
    sigma_x, sigma_y = _parse_sigma(table, options.sigma_x), _parse_sigma(table, options.sigma_y)
    weights = _parse_weights(table, options.weights)
    if weights is not None and (sigma_x or sigma_y):
        raise UserError(_("Use either weights or stated uncertainties, not both."))
    reserved = [int(sigma.value) for sigma in (sigma_x, sigma_y) if sigma and sigma.kind == "column"]
    reserved += [weights] if isinstance(weights, int) else []
    all_series, sigmas = [], dict[int, Sigma]()
    for series in _choose_axes(document, options, imported, reserved):
        if weights is not None or sigma_x or sigma_y:  # either replaces the other
            series = replace(series, weights=weights)
        if options.x_from is not None or options.x_to is not None:
            x_column, limits = table.columns[series.x[0]], (options.x_from, options.x_to)
            x_from, x_to = (None if limit is None else parse_column_value(x_column, limit) for limit in limits)
            series = replace(series, **drop_none(x_from=x_from, x_to=x_to))
            series_edits.apply_fit_range(document, series.x_from, series.x_to)  # rejects an empty range
        if series.weights is not None:
            compute_row_weights(table.take(slice(0)), series)  # rejects an invalid expression
        for indices, sigma in ((series.x[:1], sigma_x), (series.y_columns, sigma_y)):
            sigmas |= {k: _convert_to_days(table.columns[k], sigma, options.time_unit) for k in indices if sigma}
        all_series.append(series)
    return column_edits.with_sigmas(replace(document, series=tuple(all_series)), sigmas)


def find_column(table: Table, key: ColumnKey, numeric: bool = True) -> int:
    """Return the index of the column `key`. Raise UserError unless exactly one matches, with numbers if `numeric`."""
    index = key if isinstance(key, int) else _find_named_column(table, key)
    if numeric and not table.columns[index].is_numeric:
        raise UserError(_("The column “{name}” holds no numbers.", name=table.columns[index].name))
    return index


def _find_named_column(table: Table, name: str) -> int:
    matches = find_columns_by_header(table.columns, name) or [
        index for index, column in enumerate(table.columns) if split_name_and_unit(column)[0] == name
    ]
    if not matches:
        known = ", ".join(f"@{k + 1} {table.columns[k].name}" for k in table.numeric_columns[:MAX_LISTED_COLUMNS])
        raise UserError(_("There is no column “{name}”. The columns of numbers are: {known}.", name=name, known=known))
    if len(matches) > 1:
        keys = ", ".join(f"@{index + 1}" for index in matches)
        raise UserError(_("Several columns are headed “{name}”. Choose one of: {places}.", name=name, places=keys))
    return matches[0]


def _convert_to_days(column: Column, sigma: Sigma, time_unit: TimeUnit | None) -> Sigma:
    """Return `sigma` as it is stored. A constant for a date or time is in `time_unit`, if that is given."""
    is_duration = time_unit and sigma.kind == "constant" and column.kind in TEMPORAL_TYPES
    return replace(sigma, value=sigma.value * DAYS_PER_UNIT[time_unit]) if time_unit and is_duration else sigma


def _parse_weights(table: Table, key: ColumnKey | None) -> int | str | None:
    if key is None:
        return None
    if isinstance(key, str) and not find_columns_by_header(table.columns, key) and re.search(r"[-+*/^²(]|^[xy]$", key):
        return key  # an expression
    return find_column(table, key)


def _parse_sigma(table: Table, value: Sigma | Value | None) -> Sigma | None:
    if value is None or isinstance(value, Sigma):
        return value
    if isinstance(value, str):
        numeral = numerals.parse_numeral(value)
        if (
            not numeral
            or numeral.unit not in ("", "%")
            or (numeral.unit and find_columns_by_header(table.columns, value))
        ):
            return Sigma("column", find_column(table, value))
    try:
        amount, unit = (
            numerals.parse_quantity(value, ("", "%")) if isinstance(value, str) else (FINITE.parse(value), "")
        )
    except ValueError as error:
        raise UserError(str(error)) from error
    if amount <= 0:
        raise UserError(_("A stated uncertainty must be above zero, and {text} is not.", text=value))
    return Sigma("percent" if unit else "constant", amount)
