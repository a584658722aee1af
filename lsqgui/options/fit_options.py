"""The options that select the data, the model and the quantities to compute from a fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from lsqgui.data.coordinates import DAYS_PER_UNIT, TimeUnit
from lsqgui.data.series import Sigma
from lsqgui.data.transforms import TransformFunction
from lsqgui.errors import UserError
from lsqgui.expressions.parsing import parse_constant
from lsqgui.fitting.spec import MAX_DEGREE
from lsqgui.options.values import IntegerRange, Value, format_mismatch

DEGREE_RANGE = IntegerRange(0, MAX_DEGREE)
TRANSFORM_FUNCTIONS: tuple[TransformFunction, ...] = get_args(TransformFunction)
TIME_UNITS = tuple(reversed(DAYS_PER_UNIT))

type ColumnKey = int | str
"""The index of a column, or its name: a header, or "@3" for the third column."""
type Values = tuple[Value, ...] | str
"""Several values, or text that lists them with commas."""


@dataclass(frozen=True)
class TransformOptions:
    """Changes to the transform function(scale·v + offset) of one variable. None keeps the document's value."""

    function: TransformFunction | None = None
    scale: float | None = None
    offset: float | None = None


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """Changes to a document's analysis. Each default keeps what the document has."""

    x: tuple[ColumnKey, ...] = ()
    """The predictors."""
    y: tuple[ColumnKey, ...] = ()
    """One column for each series, or with `replicates` the repeated readings of one series."""
    replicates: bool = False
    group: ColumnKey | None = None
    computed_columns: tuple[str, ...] = ()
    """Definitions such as "R = V/I"."""
    column_sigmas: tuple[tuple[str, Value], ...] = ()
    """Pairs of a column name and its uncertainty."""
    sigma_x: Sigma | Value | None = None
    sigma_y: Sigma | Value | None = None
    """Text is a column name, a constant or a percentage."""
    weights: ColumnKey | None = None
    """Text is a column name or an expression."""
    x_from: Value | None = None
    x_to: Value | None = None
    template: Path | None = None
    """A .lsq document whose analysis and figure are applied before the other options."""

    model: str | None = None
    """The key of a named model, or a formula."""
    initial_values: tuple[tuple[str, float], ...] = ()
    degree: int | None = None
    intercept: bool | None = None
    transform_x: TransformOptions = TransformOptions()
    transform_y: TransformOptions = TransformOptions()
    time_unit: TimeUnit | None = None
    delta: float | None = None
    constraints: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()

    derived: tuple[str, ...] = ()
    """Definitions such as "g = 4*pi^2/a"."""
    predictions: tuple[Values, ...] = ()
    """The points at which y is predicted, each with one value for each predictor."""
    unknowns: tuple[Values, ...] = ()
    """The readings of y of each sample whose x is to be estimated."""


def parse_initial_value(text: str) -> tuple[str, float]:
    """Parse "NAME=VALUE". Raise ValueError if it is malformed."""
    name, separator, value = text.partition("=")
    if not separator:
        raise ValueError(format_mismatch(text, "NAME=VALUE"))
    return name.strip(), parse_constant(value)


def parse_column_sigma(text: str) -> tuple[str, str]:
    """Split "NAME=COL" into a column name and its uncertainty. Raise UserError if it is malformed."""
    name, _separator, sigma = text.rpartition("=")
    if not name:
        raise UserError(format_mismatch(text, "NAME=COL"))
    return name, sigma
