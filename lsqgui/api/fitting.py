"""`lsqgui.fit`."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import ArrayLike

from lsqgui.analysis.analysis import Analysis
from lsqgui.api.inputs import Inputs, build_document
from lsqgui.api.keywords import (
    Cell,
    Definitions,
    Number,
    OneOrMany,
    chain_parser,
    check_keyword_names,
    convert_cell,
    convert_cells,
    convert_choice,
    convert_definitions,
    convert_flag,
    convert_items,
    convert_label,
    convert_number,
    convert_optional,
    convert_pairs,
    convert_text,
)
from lsqgui.api.results import Fit
from lsqgui.data.coordinates import TimeUnit
from lsqgui.data.transforms import TransformFunction
from lsqgui.options.apply import apply_fit_options
from lsqgui.options.fit_options import (
    DEGREE_RANGE,
    TIME_UNITS,
    TRANSFORM_FUNCTIONS,
    FitOptions,
    TransformOptions,
    parse_column_sigma,
    parse_initial_value,
)
from lsqgui.options.values import FINITE, POSITIVE


class DataFrameLike(Protocol):
    """A table whose columns are selected by label, such as a pandas or polars data frame."""

    @property
    def columns(self) -> Collection[Any]: ...

    def __getitem__(self, label: Any, /) -> Any: ...


type Columns = ArrayLike | Iterable[Any] | DataFrameLike
"""One column or several: their values, or with `data` their labels."""

_convert_finite = chain_parser(convert_number, FINITE.parse)
_convert_positive = chain_parser(convert_number, POSITIVE.parse)
_convert_degree = chain_parser(convert_number, DEGREE_RANGE.parse)


@check_keyword_names
def fit(
    x: Columns,
    y: Columns,
    model: str | None = None,
    *,
    data: DataFrameLike | Mapping[Any, Any] | ArrayLike | None = None,
    sigma_x: Columns | Cell | None = None,
    sigma_y: Columns | Cell | None = None,
    weights: Columns | None = None,
    group: Columns | None = None,
    replicates: bool | None = None,
    column: Definitions | None = None,
    sigma: Definitions | None = None,
    x_column: OneOrMany[str] | None = None,
    y_column: OneOrMany[str] | None = None,
    x_from: Cell | None = None,
    x_to: Cell | None = None,
    like: str | PathLike[str] | None = None,
    start: Definitions | None = None,
    degree: int | None = None,
    intercept: bool | None = None,
    no_intercept: bool | None = None,
    transform_x: TransformFunction | None = None,
    transform_y: TransformFunction | None = None,
    scale_x: Number | None = None,
    scale_y: Number | None = None,
    offset_x: Number | None = None,
    offset_y: Number | None = None,
    time_unit: TimeUnit | None = None,
    delta: Number | None = None,
    constraint: Definitions | None = None,
    share: OneOrMany[str] | None = None,
    derive: Definitions | None = None,
    at: OneOrMany[OneOrMany[Cell]] | None = None,
    unknown: OneOrMany[OneOrMany[Cell]] | None = None,
) -> Fit:
    """Fit y against x by least squares. None leaves a keyword at its default.

    Args:
        x: The predictor: an array-like, or a column label of `data`. Several columns are several predictors.
        y: The response, likewise. Several columns are several series.
        model: A named model such as "exponential", or a formula such as "A*exp(-x/tau) + c". By default a polynomial.
        data: A data frame or mapping. `x`, `y`, σ, `weights`, `group` and expressions can name its columns.
        sigma_x: The standard uncertainty of x: a column, a constant, or a percentage such as "2%".
        sigma_y: The same for y. With a stated σ, standard errors come from it and not from the residuals.
        weights: Relative weights: a column, or an expression such as "1/x^2".
        group: A column with one value for each series.
        replicates: Whether the columns of `y` are repeated readings of one series.
        column: Computed columns, such as "R = V/I".
        sigma: The uncertainty of any column by name, which computed columns propagate.
        x_column: The names of the columns to fit instead of `x`, such as a computed one.
        y_column: The same for `y`.
        x_from: The minimum x that is fitted.
        x_to: The maximum x that is fitted.
        like: A .lsq document whose analysis and figure are reused.
        start: Initial values by parameter name. They are optional.
        degree: The degree of the polynomial; by default 1.
        intercept: False omits the constant term of the polynomial.
        no_intercept: True is the same as `intercept=False`.
        transform_x: The model is fitted to transform_x(scale_x·x + offset_x), and likewise for y.
        time_unit: The unit in which dates and times are displayed, and in which typed values count.
        delta: Deming's ratio of error variances, σy²/σx².
        constraint: Linear constraints on the parameters, such as "0 <= a <= 1".
        share: The parameters that have one value for all series.
        derive: Quantities to estimate from the parameters, such as "half_life = tau*ln(2)".
        at: The values of x at which y is predicted with its intervals.
        unknown: The readings of y of each sample whose x is to be estimated.

    Raises:
        UserError: For invalid data, an invalid value or an unknown keyword.
    """
    options = FitOptions(
        x=convert_items("x_column", x_column, convert_label),
        y=convert_items("y_column", y_column, convert_label),
        replicates=convert_flag("replicates", replicates),
        computed_columns=convert_definitions("column", column),
        column_sigmas=convert_pairs("sigma", sigma, convert_number, parse_column_sigma),
        x_from=convert_optional("x_from", x_from, convert_cell),
        x_to=convert_optional("x_to", x_to, convert_cell),
        template=None if like is None else Path(convert_text("like", like)),
        model=convert_optional("model", model, convert_text),
        initial_values=convert_pairs("start", start, _convert_finite, parse_initial_value),
        degree=convert_optional("degree", degree, _convert_degree),
        intercept=_convert_intercept(intercept, no_intercept),
        transform_x=_convert_transform("x", transform_x, scale_x, offset_x),
        transform_y=_convert_transform("y", transform_y, scale_y, offset_y),
        time_unit=convert_choice("time_unit", time_unit, TIME_UNITS),
        delta=convert_optional("delta", delta, _convert_positive),
        constraints=convert_definitions("constraint", constraint),
        shared=convert_items("share", share, convert_text),
        derived=convert_definitions("derive", derive),
        predictions=convert_items("at", at, convert_cells),
        unknowns=convert_items("unknown", unknown, convert_cells),
    )
    document, options = build_document(Inputs(x, y, data, sigma_x, sigma_y, weights, group), options)
    analysis = Analysis.from_document(apply_fit_options(document, options), may_hide=False)
    for series in analysis.series:
        series.get_result(
            series.methods[0]
        )  # the other methods, the intervals and the diagnostics wait until they are read
    return Fit(analysis)


def _convert_intercept(intercept: object, no_intercept: object) -> bool | None:
    value = convert_optional("intercept", intercept, convert_flag)
    return False if convert_flag("no_intercept", no_intercept) else value


def _convert_transform(axis: str, function: object, scale: object, offset: object) -> TransformOptions:
    return TransformOptions(
        convert_choice(f"transform_{axis}", function, TRANSFORM_FUNCTIONS),
        convert_optional(f"scale_{axis}", scale, _convert_finite),
        convert_optional(f"offset_{axis}", offset, _convert_finite),
    )
