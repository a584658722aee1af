"""Checks the names and types of keyword arguments, and converts their values to those of the typed options.

Each converter takes the keyword's name and value, and raises a UserError that names the keyword.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial, wraps
from inspect import signature
from numbers import Integral, Real
from os import PathLike, fsdecode
from typing import Any, SupportsFloat
lazy from difflib import get_close_matches

import numpy as np

from lsqgui.api.columns import convert_to_days, convert_to_float, to_numpy_temporal
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.options.values import Value, parse_choice

type Number = SupportsFloat | str
"""A number, or text such as "2*pi"."""
type Cell = Number | date | time | timedelta | np.datetime64 | np.timedelta64
type OneOrMany[T] = T | Iterable[T]
type Definitions = OneOrMany[str] | Mapping[str, Number]
"""Text of the form "NAME = VALUE", several of them, or a mapping from NAME to VALUE."""
type Converter[T] = Callable[[str, Any], T]

_ALIASES = {"from": "x_from", "from_": "x_from", "to": "x_to", "constraints": "constraint", "unknowns": "unknown"}


def resolve_keywords(keywords: Mapping[str, object], known_names: Collection[str]) -> dict[str, Any]:
    """Return `keywords` with aliases and hyphens resolved. Raise UserError for one that is not in `known_names`."""
    resolved = {}
    for name, value in keywords.items():
        if (key := _ALIASES.get(name, name.replace("-", "_"))) not in known_names:
            hints = [_("Did you mean “{name}”?", name=match) for match in get_close_matches(name, known_names, 1)]
            raise UserError(" ".join([_("There is no keyword “{name}”.", name=name), *hints]))
        if key in resolved:
            raise UserError(_("{name} is given twice, under different spellings.", name=key))
        resolved[key] = value
    return resolved


def check_keyword_names[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Pass the keywords of each call through `resolve_keywords`, so that an unknown one is not a TypeError."""
    known_names = signature(function).parameters

    @wraps(function)
    def call_checked(*args: P.args, **kwargs: P.kwargs) -> R:
        return function(*args, **resolve_keywords(kwargs, known_names))

    return call_checked


def create_type_error(name: str, value: object) -> UserError:
    """Return the error for a keyword whose value has the wrong type."""
    return UserError(_("{name} cannot take a value of type {type}.", name=name, type=type(value).__name__))


def is_sequence(value: object) -> bool:
    """Return whether `value` is an iterable of items, as opposed to text or a mapping."""
    return value is not None and np.iterable(value) and not isinstance(value, str | bytes | Mapping)


def convert_optional[T](name: str, value: object, convert: Converter[T]) -> T | None:
    """Convert `value` unless it is None."""
    return None if value is None else convert(name, value)


def convert_items[T](name: str, value: Any, convert: Converter[T]) -> tuple[T, ...]:
    """Convert each item of a sequence or row of a data frame. A scalar is one item, and None is no items."""
    if value is None:
        return ()
    if hasattr(value, "columns"):  # a data frame iterates over its labels, and an array over its rows
        value = np.asarray(value)
    return tuple(convert(name, item) for item in (value if is_sequence(value) else [value]))


def convert_pairs[T](
    name: str, value: Any, convert: Converter[T], parse_text: Callable[[str], tuple[str, T]]
) -> tuple[tuple[str, T], ...]:
    """Convert `Definitions`: the values of a mapping by `convert`, and texts by `parse_text`."""
    if hasattr(value, "items"):
        return tuple((str(key).strip(), convert(name, item)) for key, item in value.items())
    return convert_items(name, value, chain_parser(convert_text, parse_text))


def chain_parser[V, T](convert: Converter[V], parse: Callable[[V], T]) -> Converter[T]:
    """Return a converter that applies `convert` and then `parse`, whose ValueError becomes a UserError."""

    def convert_and_parse(name: str, value: object) -> T:
        try:
            return parse(convert(name, value))
        except ValueError as error:
            raise UserError(f"{name}: {error}") from error

    return convert_and_parse


def convert_choice[T: str](name: str, value: object, choices: Collection[T]) -> T | None:
    """Return the item of `choices` that equals `value`, or None for None."""
    return None if value is None else chain_parser(convert_text, partial(parse_choice, choices))(name, value)


def convert_flag(name: str, value: object) -> bool:
    """Convert a boolean, 0 or 1. None is False."""
    if value is not None and not (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        raise UserError(_("{name} must be True or False.", name=name))
    return bool(value)


def _unwrap_scalar(value: object) -> object:
    return value[()] if isinstance(value, np.ndarray) and not value.ndim else value


def convert_text(name: str, value: object) -> str:
    """Convert a string or a path."""
    if not isinstance(value := _unwrap_scalar(value), str | PathLike):
        raise create_type_error(name, value)
    return str(fsdecode(value))


def convert_number(name: str, value: Any) -> Value:
    """Convert a real number. Text is returned unparsed."""
    value = _unwrap_scalar(value)
    if not isinstance(value, Real | Decimal) or isinstance(value, bool | np.timedelta64):
        return convert_text(name, value)
    number = convert_to_float(name, value)
    return int(value) if isinstance(value, Integral) else number


def convert_label(name: str, value: object) -> str:
    """Convert text or a number to text. Data frames often have numbers as column labels."""
    return str(convert_number(name, value))


def convert_cell(name: str, value: object) -> Value:
    """Convert a number or text. A date or duration becomes ISO text, which is parsed by the type of its column."""
    temporal = to_numpy_temporal(_unwrap_scalar(value))
    if temporal is None:
        return convert_number(name, value)
    if np.isnat(temporal):
        raise UserError(_("{name} cannot be NaT.", name=name))
    _kind, days = convert_to_days(name, np.asarray(temporal))
    second = np.timedelta64(1, "s")
    if isinstance(temporal, np.datetime64):
        return str(temporal + 0 * second)  # at least to the second
    seconds, remainder = divmod(abs(temporal), second)
    fraction = f"{remainder / second:.9f}".strip("0").removesuffix(".")
    return f"{'-' if days < 0 else ''}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def convert_cells(name: str, value: object) -> tuple[Value, ...] | str:
    """Convert one cell or a non-empty sequence of cells. Text is returned unsplit."""
    if isinstance(value, str):
        return value
    if not (cells := convert_items(name, value, convert_cell)):
        raise UserError(_("{name} has an empty item.", name=name))
    return cells


def convert_definitions(name: str, value: Any) -> tuple[str, ...]:
    """Convert `Definitions` to texts in the expression language."""
    if hasattr(value, "items"):
        return tuple(f"{key}={convert_number(name, item)}" for key, item in value.items())
    return convert_items(name, value, convert_text)
