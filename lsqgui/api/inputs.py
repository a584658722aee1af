"""Builds the table of a fit from its array arguments and from the columns of `data` that it names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Integral
from typing import Any

import numpy as np

from lsqgui.api.columns import InputColumn, build_table, convert_columns, split_table, to_numpy_temporal
from lsqgui.api.keywords import convert_label, convert_number, convert_optional, create_type_error, is_sequence
from lsqgui.data.series import Sigma
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.data.units import split_name_and_unit
from lsqgui.document.document import Document, ViewSettings
from lsqgui.errors import UserError
from lsqgui.fitting.models.formula_coordinates import MAX_ORIGIN_DISTANCE
from lsqgui.fitting.spec import FitSpec
from lsqgui.i18n import _
from lsqgui.options.columns import MAX_LISTED_COLUMNS
from lsqgui.options.fit_options import ColumnKey, FitOptions
from lsqgui.options.values import Value


@dataclass(frozen=True)
class Inputs:
    """The arguments of `fit` that can hold a value for each row, as the caller gave them."""

    x: Any
    y: Any
    data: Any
    sigma_x: Any
    sigma_y: Any
    weights: Any
    group: Any


def build_document(inputs: Inputs, options: FitOptions) -> tuple[Document, FitOptions]:
    """Return a document with a copy of `inputs`, and `options` with the roles of its columns filled in."""
    source = _DataColumns(inputs.data)
    xs, x_names = source.convert_variable("x", inputs.x, bool(options.computed_columns))
    ys, y_names = source.convert_variable("y", inputs.y, bool(options.computed_columns))
    columns = [*xs, *ys]

    def add_column(name: str, value: Any, variables: Sequence[InputColumn] = ()) -> int | None:
        if isinstance(value, str) and value in source.labels:
            value = source.select(value)
        elif not (is_sequence(value) or isinstance(value, Mapping | timedelta | np.timedelta64)):
            return None
        columns.append(_convert_per_row(name, value, variables[0] if variables else None))
        return len(columns) - 1

    def convert_sigma(name: str, value: Any, variables: Sequence[InputColumn]) -> Sigma | Value | None:
        index = add_column(name, value, variables)
        return convert_optional(name, value, convert_number) if index is None else Sigma("column", index)

    def convert_key(name: str, value: Any) -> ColumnKey | None:
        index = add_column(name, value)
        return convert_optional(name, value, convert_label) if index is None else index

    if not options.template:  # a template chooses its own x and y, by name
        x_indices, y_indices = tuple(range(len(xs))), tuple(range(len(xs), len(columns)))
        options = replace(options, x=options.x or x_names or x_indices, y=options.y or y_names or y_indices)
    options = replace(
        options,
        sigma_x=convert_sigma("sigma_x", inputs.sigma_x, xs),
        sigma_y=convert_sigma("sigma_y", inputs.sigma_y, ys),
        weights=convert_key("weights", inputs.weights),
        group=convert_key("group", inputs.group),
    )
    columns += source.convert_referenced(options, {column.column.name for column in columns})
    if not columns:
        raise source.create_missing_error(x_names[0])
    table = build_table([*xs, *ys], columns[len(xs) + len(ys) :])
    spec = FitSpec(x_origin=_choose_origin(xs), y_origin=_choose_origin(ys))
    return Document(table, model=spec, display=ViewSettings(locked=True, view=None), measured=True), options


class _DataColumns:
    """The columns of the `data` argument. Only those that the fit uses are converted."""

    def __init__(self, data: Any) -> None:
        if (columns := [] if data is None else split_table(data)) is None:
            raise create_type_error("data", data)
        self._columns, self._is_given = columns, data is not None
        self.labels = [label for label, _values in self._columns]

    def create_missing_error(self, label: str) -> UserError:
        labels = ", ".join(self.labels[:MAX_LISTED_COLUMNS])
        return UserError(_("data has no column “{name}”. Its columns are: {known}.", name=label, known=labels))

    def select(self, label: str) -> dict[str, Any]:
        """Return a table of the one column `label`."""
        if label not in self.labels:
            raise self.create_missing_error(label)
        if self.labels.count(label) > 1:
            raise UserError(_("data has several columns named “{name}”.", name=label))
        return dict([self._columns[self.labels.index(label)]])

    def convert_variable(
        self, name: str, value: Any, may_be_computed: bool
    ) -> tuple[list[InputColumn], tuple[str, ...]]:
        """Convert x or y. Also return its labels, if one is not in `data` and may name a computed column."""
        items = value if isinstance(value, list | tuple) else [value]
        is_label = isinstance(value, Integral) or (items and all(isinstance(item, str) for item in items))
        if not (self._is_given and is_label):
            return convert_columns(name, value), ()
        labels = tuple(map(str, items))
        stored = [label for label in labels if label in self.labels or not may_be_computed]
        columns = [column for label in stored for column in convert_columns(name, self.select(label))]
        return columns, labels if len(stored) < len(labels) else ()

    def convert_referenced(self, options: FitOptions, converted: set[str]) -> list[InputColumn]:
        """Convert the columns that `options` names, except those already `converted`. A template may need any."""
        if not self.labels:
            return []
        references = (
            *(*options.x, *options.y, *options.computed_columns, options.sigma_x, options.sigma_y, options.weights),
            *(part for pair in options.column_sigmas for part in pair),
        )
        texts = [reference for reference in references if isinstance(reference, str)]
        labels = (label for label in self.labels if label not in converted)
        return [
            column
            for label in labels
            if options.template or _is_referenced(label, texts)
            for column in convert_columns(label, self.select(label))
        ]


def _is_referenced(label: str, texts: Iterable[str]) -> bool:
    """Return whether `label`, without its unit, is a word in one of `texts`. A digit may precede it, as in "2T"."""
    pattern = rf"(?i)(?<![a-z_]){re.escape(split_name_and_unit(Column(label))[0])}(?![a-z_])"
    return any(re.search(pattern, text) for text in texts)


def _convert_per_row(name: str, value: Any, variable: InputColumn | None) -> InputColumn:
    """Convert a σ of `variable`, the weights or the group. A single duration is repeated for each row."""
    if to_numpy_temporal(value) is None:
        column, *surplus = convert_columns(name, value, is_label=name == "group")
        if surplus:
            raise UserError(_("{name} must be one column, and has {count}.", name=name, count=1 + len(surplus)))
    elif variable:
        (column,) = convert_columns(name, [value])
        column = replace(column, values=column.values.repeat(len(variable.values)), index=variable.index)
    else:
        raise create_type_error(name, value)
    is_duration_of_variable = column.column.kind == "time" and variable and variable.column.kind in TEMPORAL_TYPES
    if name != "group" and column.column.kind != "number" and not is_duration_of_variable:
        raise UserError(_("{name} must be real numbers.", name=name))
    return column


def _choose_origin(columns: Sequence[InputColumn]) -> float | None:
    """Return 0 if the first column holds durations that start near zero, and otherwise None for the default."""
    if not columns or columns[0].column.kind != "time":
        return None
    values = columns[0].values[np.isfinite(columns[0].values)]
    return 0.0 if len(values) and abs(values.min()) <= MAX_ORIGIN_DISTANCE * np.ptp(values) else None
