"""Converts Python array-likes to table columns. pandas is supported through its attributes, and is never imported."""

import math
from collections.abc import Iterable, Mapping, MappingView, Sequence, Set
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from numbers import Complex, Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqgui.arrays import Floats
from lsqgui.data.table import MAX_ROWS, TEMPORAL_TYPES, Column, ColumnType, Table, encode_text_cells
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.options.values import parse_column_value

_EPOCH = np.datetime64("1970-01-01")
_SECOND = np.timedelta64(1, "s")
_SECONDS_PER_DAY = 86_400
_MAX_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class InputColumn:
    """One converted column of an argument. Dates and durations are in days, and a missing value is NaN."""

    argument: str
    """The name of the parameter that it came from."""
    column: Column
    values: Floats
    index: Any = None
    """Its pandas index, if it has one."""


def to_numpy_temporal(value: object) -> np.datetime64 | np.timedelta64 | None:
    """Convert a date, a time of day or a duration, or return None. A datetime with a time zone becomes UTC."""
    if isinstance(value, date | timedelta) and hasattr(value, "to_numpy"):  # pandas has nanoseconds
        value = value.to_numpy()
    match value:
        case np.datetime64() | np.timedelta64():
            return value
        case datetime() if value.tzinfo:
            return np.datetime64(value.astimezone(UTC).replace(tzinfo=None))
        case date():
            return np.datetime64(value)
        case timedelta():
            return np.timedelta64(value)
        case time():
            return np.timedelta64(datetime.combine(date.min, value, None) - datetime.min)
    return None


def convert_to_days(name: str, array: NDArray[Any]) -> tuple[ColumnType, Floats]:
    """Convert datetime64 or timedelta64 values. NaT becomes NaN."""
    kind: ColumnType = "date" if array.dtype.kind == "M" else "time"
    elapsed = array - _EPOCH if kind == "date" else array
    if np.datetime_data(elapsed.dtype)[0] in ("Y", "M", "generic"):
        raise UserError(
            _("{name} has the type {type}, whose length in days is not fixed.", name=name, type=array.dtype)
        )
    # Rounded as the file reader rounds, so that a limit such as `x_from` equals the row that has the same time.
    with np.errstate(invalid="ignore"):
        whole_seconds, remainder = np.divmod(np.abs(elapsed), _SECOND)
    return kind, np.copysign(whole_seconds + remainder / _SECOND, elapsed / _SECOND) / _SECONDS_PER_DAY


def convert_to_float(name: str, value: Any) -> float:
    """Return `float(value)`. Raise UserError if a finite number overflows."""
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if math.isinf(number) and not isinstance(value, str) and value != number:
        raise UserError(_("{name} has a number that is too large for a 64-bit float.", name=name))
    return number


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return True
    return (
        value.is_nan() if hasattr(value, "as_tuple") else isinstance(value, Real | date | np.generic) and value != value
    )


def _encode_texts(name: str, items: Sequence[object]) -> tuple[Column, Floats]:
    indices: dict[str, int] = {}
    codes = [-1 if item is None else indices.setdefault(str(item), len(indices)) for item in items]
    return Column(name, "text", texts=tuple(indices)), encode_text_cells(np.array(codes, np.intp))


def _convert_objects(name: str, objects: Iterable[Any], is_label: bool) -> tuple[Column, Floats]:
    """Return numbers, dates or durations if every item that is not missing is one, and otherwise text."""
    items = [None if _is_missing(item) else item for item in objects]
    present = [item for item in items if item is not None]
    if any(isinstance(item, Complex) and not isinstance(item, Real) for item in present):
        raise UserError(_("{name} must be real numbers.", name=name))
    temporals = [to_numpy_temporal(item) for item in present]
    types, values = set(map(type, temporals)), np.full(len(items), np.nan)
    is_present = np.array([item is not None for item in items], bool)
    if types in ({np.datetime64}, {np.timedelta64}):
        if len({getattr(item, "tzinfo", None) is None for item in present}) > 1:
            raise UserError(_("{name} mixes times with and without a time zone.", name=name))
        kind, values[is_present] = convert_to_days(name, np.array(temporals))
        return Column(name, kind), values
    if len(types) > 1 or (is_label and any(map(_is_inexact_label, present))):
        return _encode_texts(name, items)
    try:
        values[is_present] = [convert_to_float(name, item) for item in present]
    except TypeError, ValueError:
        return _encode_texts(name, items)
    return Column(name), values


def _is_inexact_label(item: object) -> bool:
    """Whether a float could confuse `item` with another label, as "1.1" with "1.10"."""
    return isinstance(item, str) or (isinstance(item, int) and abs(item) > _MAX_EXACT_INTEGER)


def _materialize(name: str, values: Any) -> Any:
    """Return a list for an iterable that numpy does not iterate, such as a generator."""
    is_set = isinstance(values, Set) and not isinstance(values, MappingView)
    if is_set or hasattr(values, "__array__") or isinstance(values, Sequence | Mapping) or not np.iterable(values):
        return values
    items = list(islice(values, MAX_ROWS + 1))
    if len(items) > MAX_ROWS:
        raise UserError(_("{name} has more than {count} values.", name=name, count=MAX_ROWS))
    return items


def _create_shape_error(name: str) -> UserError:
    return UserError(_("{name} must be a column of values, or a table of such columns.", name=name))


def _to_array(name: str, values: Any) -> NDArray[Any]:
    """Return an array of any shape, which is masked if `values` is."""
    values = _materialize(name, values)
    if isinstance(values, np.ma.MaskedArray):
        return values
    if getattr(getattr(values, "dtype", None), "tz", None):  # pandas converts to UTC without boxing each value
        return np.asarray(values, f"datetime64[{values.dtype.unit}]")
    try:
        if isinstance(values, list | tuple) and any(issubclass(t, np.ma.MaskedArray) for t in set(map(type, values))):
            return np.ma.stack([np.ma.asarray(item, object) for item in values])
        array = np.asarray(values)
        # For a list that has a string, numpy turns every item into one, NaN included.
        return np.asarray(values, object) if array.dtype.kind in "US" else array
    except ValueError:  # rows of unequal length
        raise _create_shape_error(name) from None


def _is_exact_as_float(data: NDArray[Any]) -> bool:
    """Whether `astype(float)`, which is much faster than `_convert_objects`, preserves every value."""
    if data.dtype.kind in "iu":
        return bool((np.abs(data.astype(float)) < _MAX_EXACT_INTEGER).all())
    return data.dtype.kind in "bf" or (data.dtype.kind == "O" and set(map(type, data)) <= {float, NoneType})


def convert_array(name: str, values: Any, is_label: bool = False) -> tuple[Column, Floats]:
    """Return a description and a float array of the same shape. With `is_label`, strings are not parsed as numbers."""
    array = _to_array(name, values)
    data, mask = np.asarray(array).ravel(), np.ma.getmaskarray(array).ravel()
    if data.dtype.kind in "Mm":
        kind, numbers = convert_to_days(name, data)
        column = Column(name, kind)
    elif _is_exact_as_float(data) or (data.dtype.kind in "iu" and not is_label):
        column, numbers = Column(name), data.astype(float)
    else:
        column, numbers = _convert_objects(name, np.where(mask, np.array(None), data.astype(object)), is_label)
    numbers[mask] = np.nan
    return column, numbers.reshape(array.shape)


def split_table(values: Any) -> list[tuple[str, Any]] | None:
    """Return the named columns of a mapping, a data frame or a structured array, and None for anything else."""
    if isinstance(values, Mapping) or (hasattr(values, "columns") and hasattr(values, "items")):
        return [(str(key), column) for key, column in values.items()]
    names = getattr(values, "columns", None) or getattr(getattr(values, "dtype", None), "names", None)
    return [(str(name), values[name]) for name in names] if names else None


def convert_columns(argument: str, values: Any, is_label: bool = False) -> list[InputColumn]:
    """Convert a 1-D array-like to one column, and a 2-D array, a mapping or a data frame to one for each of its own."""
    named_values = split_table(values)
    if named_values is None:
        array = _to_array(argument, values)
        if array.ndim == 2:
            named_values = [(f"{argument}{number}", column) for number, column in enumerate(array.T, 1)]
        else:
            name = getattr(values, "name", None)
            named_values = [(str(name or argument), values if hasattr(values, "dtype") else array)]
    columns = []
    for name, source in named_values:
        column, numbers = convert_array(argument, source, is_label)
        if numbers.ndim == 0 or numbers.shape[1:] not in ((), (1,)):
            raise _create_shape_error(argument)
        index = source.index if hasattr(getattr(source, "index", None), "get_indexer") else None
        columns.append(InputColumn(argument, replace(column, name=name), numbers.ravel(), index))
    if not columns:
        raise _create_shape_error(argument)
    return columns


def convert_predictors(values: Any, predictors: Sequence[Column]) -> Floats:
    """Convert x values to the units of `predictors`. If there are several, the last axis has one value for each."""
    named_values = split_table(values)
    if named_values is None:
        array = _to_array("x", values)
        if len(predictors) == 1:
            return _convert_predictor(array, predictors[0])
        sources = list(np.moveaxis(array, -1, 0)) if array.ndim else []
    elif dict(named_values).keys() >= {column.name for column in predictors}:
        sources = [dict(named_values)[column.name] for column in predictors]
    else:
        sources = [source for _name, source in named_values]
    if len(sources) != len(predictors):
        raise UserError(_("{count} values, with one for each predictor, are needed.", count=len(predictors)))
    columns = list(map(_convert_predictor, sources, predictors, strict=True))
    if len({column.shape for column in columns}) > 1:
        raise _create_shape_error("x")
    return np.stack(columns, axis=-1) if len(columns) > 1 else columns[0]


def _convert_predictor(values: Any, predictor: Column) -> Floats:
    column, numbers = convert_array("x", values)
    if column.kind == "text":
        parsed = {"": np.nan} | {text: parse_column_value(predictor, text) for text in column.texts}
        return np.array([parsed[column.get_cell_text(cell)] for cell in numbers.flat]).reshape(numbers.shape)
    if column.kind in TEMPORAL_TYPES and column.kind != predictor.kind:
        raise UserError(_("x has dates or durations that do not match the type of “{name}”.", name=predictor.name))
    return numbers


def _align(variables: Sequence[InputColumn], others: Sequence[InputColumn]) -> list[InputColumn]:
    """Reindex the columns to the union of the indexes of `variables`. A label that a column lacks gives NaN."""
    columns = [*variables, *others]
    indexed = [column for column in columns if column.index is not None]
    if all(column.index.equals(indexed[0].index) for column in indexed):
        return columns
    first, *rest = [column for column in variables if column.index is not None] or indexed
    index = first.index
    for column in indexed:
        names = {"first": first.argument, "second": column.argument}
        if not column.index.is_unique:
            raise UserError(_("The indexes differ, and that of {name} has duplicate labels.", name=column.argument))
        if column is first:
            continue
        if column.index.nlevels != index.nlevels or (first.index.get_indexer(column.index) < 0).all():
            raise UserError(_("The indexes of {first} and {second} have no label in common.", **names))
    for column in rest:
        index = index.union(column.index, sort=False)
    if any(not column.index.equals(first.index) for column in rest):
        for column in columns:
            if column.index is None:
                raise UserError(_("The indexes differ, and {name} has none to be aligned by.", name=column.argument))
    return [column if column.index is None else _reindex(column, index) for column in columns]


def _reindex(column: InputColumn, index: Any) -> InputColumn:
    # The position of an absent label is −1, which selects the appended NaN.
    return replace(column, values=np.append(column.values, np.nan)[column.index.get_indexer(index)], index=index)


def build_table(variables: Sequence[InputColumn], others: Sequence[InputColumn]) -> Table:
    """Return a table of `variables` (x and y), which determine the rows, followed by `others` (σ, weights, group)."""
    first, *rest = columns = _align(variables, others)
    for column in rest:
        if len(column.values) != len(first.values):
            lengths = ", ".join(f"{item.argument}: {len(item.values)}" for item in (first, column))
            raise UserError(_("The columns differ in length: {lengths}.", lengths=lengths))
    return Table([column.column for column in columns], [column.values for column in columns])
