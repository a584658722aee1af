"""Variable symbols, construction of a fit's `Equation`, and descriptions of the fit settings."""

import re
from collections.abc import Iterator

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data import units
from lsqgui.data.coordinates import Scale
from lsqgui.data.table import TEMPORAL_TYPES, Column, ColumnType
from lsqgui.data.transforms import Transform
from lsqgui.data.uncertainty import StatedSigma, find_sigma_y_owner
from lsqgui.data.units import split_name_and_unit
from lsqgui.expressions.printing import SCREEN
from lsqgui.expressions.tree import Name
from lsqgui.fitting.coordinates import get_scales, has_temporal_x, has_temporal_y
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates, parse_model_formula
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import _
from lsqgui.report.dates import DisplayScale, describe_scale, format_cell_value, format_duration
from lsqgui.report.equations import Equation, PolynomialEquation, Variable
from lsqgui.report.formula_equation import FormulaEquation
from lsqgui.report.numbers import format_number

_MAX_LISTED_CONSTRAINTS = 6
_ROUNDING_SUBSAMPLE_SIZE = 60
_SYMBOL_PATTERN = re.compile(r"(?:.+ (?=\w\Z))?([^\W\d_]{1,2}\d?)")
_RESERVED_SYMBOLS = {"a", "b", "A", "k", "e", "ln", "pi", *(f"c{term}" for term in range(10))}
_HALF_WIDTH_PATTERN = re.compile(r"(?i)95 ?%|\bci(?:95)?\b|\bu95\b|\bk ?= ?2\b|\b2 ?(?:σ|sd|se)\b|confidence|置信")
_VARIANCE_PATTERN = re.compile(r"(?i)\bvar(?:iance)?\b|σ\w?(?:²|\^2)|方差")
_RELATIVE_PATTERN = re.compile(r"(?i)(?<![a-z])(?:rsd|cv)(?![a-z])|相对|变异系数")
_WEIGHT_PATTERN = re.compile(r"(?i)(?:weights?|wt|权重)$")
_UNCERTAINTY_PATTERN = re.compile(r"(?i)(?:σ|±|sigma|[xy]?[ _]?err|unc|(?:sd|se|sem|std|stdev)\b|误差|不确定度|标准差)")


def get_displayed_column_type(column: Column, transform: Transform) -> ColumnType:
    """Return the type of `column` after `transform`. A transformed date or time is a number."""
    return column.kind if transform.is_identity else "number"


def choose_symbols(data: SeriesData) -> tuple[str, str]:
    """Return the symbols for x and y in the panel and the legend.

    They come from the column names if both are short and clash with no name in the model. Otherwise they are "x" and
    "y".
    """
    series = data.series
    names = (split_name_and_unit(column)[0] for column in (data.x_column, data.y_column))
    x, y = (match[1] if (match := _SYMBOL_PATTERN.fullmatch(name)) else "" for name in names)
    formula = resolve_model(data.spec.formula_text).formula
    reserved = set(re.findall(r"\w+", formula)) - {"x"} if formula else _RESERVED_SYMBOLS
    are_unambiguous = x and y and x != y and not {x, y} & reserved and x != "y" and y != "x"
    return (x, y) if are_unambiguous and len(series.x) == 1 else ("x", "y")


def build_equation(
    fitted: FittedSeries, result: FitResult, use_display_scales: bool = True, use_column_symbols: bool = False
) -> Equation:
    """Return the equation of `result`, a fit to the series `fitted`.

    With `use_display_scales`, dates and times are in their displayed origin and unit; otherwise in days since
    1970-01-01. With `use_column_symbols`, x and y are named by `choose_symbols`.
    """
    data = fitted.data
    series, spec, table = data.series, data.spec, data.table
    x_scale, y_scale = get_scales(data)
    is_formula, parameter_scales = isinstance(result.curve, FormulaCurve), [Scale()] * len(result.names)
    is_x_rescaled = use_display_scales and has_temporal_x(data)
    if isinstance(result.curve, FormulaCurve) and is_x_rescaled:
        coordinates = get_formula_coordinates(data, result.curve.origin)
        x_scale, parameter_scales = coordinates.x_scale, list(coordinates.parameter_scales.values())

    def build_variable(symbol: str, column: int, transform: Transform, scale: Scale | None) -> Variable:
        display = describe_scale(table.columns[column].kind, scale) if scale else DisplayScale()
        is_negative_root = (
            transform.function == "square"
            and transform.apply_affine(data.typical_x if symbol == "x" else data.typical_y)[0] < 0
        )
        return Variable(
            choose_symbols(data)["xy".index(symbol)] if use_column_symbols else symbol,
            transform,
            display,
            is_negative_root,
        )

    is_y_rescaled = use_display_scales and has_temporal_y(data) and not is_formula
    x = build_variable("x", series.x[0], spec.transform_x, x_scale if is_x_rescaled else None)
    y = build_variable("y", series.y, spec.transform_y, y_scale if is_y_rescaled else None)
    column_types = tuple(table.columns[column].kind for column in (*series.x, series.y))
    if isinstance(result.curve, FormulaCurve):
        displayed_formula = parse_model_formula(data) if is_x_rescaled else result.curve.formula
        return FormulaEquation(
            result, x, y, column_types, data.subsample(_ROUNDING_SUBSAMPLE_SIZE), displayed_formula, parameter_scales
        )
    if result.direction == "horizontal":
        return PolynomialEquation(result, y, x, column_types[::-1], fitted.keeps_origin)
    return PolynomialEquation(result, x, y, column_types, fitted.keeps_origin)


def format_transformed_symbol(transform: Transform, symbol: str) -> str:
    """Format `transform` applied to the variable `symbol`, as in "ln y"."""
    return SCREEN.format_expression(transform.build_expression(Name(symbol)))


def format_sigma(stated_sigma: StatedSigma, scale: Scale) -> str:
    """Describe `stated_sigma`: its constant value, or its column and how that is interpreted.

    `scale` gives the time unit if the variable is a date or time.
    """
    if (
        stated_sigma.sigma.kind == "constant"
        and stated_sigma.table.columns[stated_sigma.variable_index].kind in TEMPORAL_TYPES
    ):
        return format_duration(stated_sigma.sigma.value, scale, 10)
    if stated_sigma.sigma.kind != "column":
        return format_number(stated_sigma.sigma.value, 17) + ("%" if stated_sigma.is_relative else "")
    columns = stated_sigma.table.columns
    name = columns[int(stated_sigma.sigma.value)].label
    if stated_sigma.is_relative:
        return _("{name}, in % of each value", name=name)
    if stated_sigma.unit_factor not in (1, None):
        return _("{name}, converted to {unit}", name=name, unit=units.get_unit(columns[stated_sigma.variable_index]))
    return _("{name}, absolute", name=name)


def _collect_stated_sigmas(data: SeriesData) -> dict[str, StatedSigma]:
    series = data.series
    sources = (
        ("σx", data.sigma_x, series.x[0]),
        ("σy", data.sigma_y, find_sigma_y_owner(data.table.columns, series)),
    )
    return {symbol: StatedSigma(data.table, sigma, variable) for symbol, sigma, variable in sources if sigma}


def describe_settings(data: SeriesData) -> list[str]:
    """Return a short description of each fit setting of `data` that differs from its default."""
    series, spec, descriptions = data.series, data.spec, []
    if series.replicates:
        descriptions.append(_("{count} replicates", count=data.replicate_count))
    if len(series.x) > 1:
        descriptions.append(_("{count} predictors", count=len(series.x)))
    if spec.formula:
        descriptions += filter(None, [_(resolve_model(spec.formula.text).title)])
    elif spec.polynomial and spec.polynomial.degree != 1:
        descriptions.append(_("degree {degree}", degree=spec.polynomial.degree))
    if spec.is_through_origin:
        descriptions.append(_("through the origin"))
    for symbol, transform in (("x", spec.transform_x), ("y", spec.transform_y)):
        if not transform.is_identity:
            descriptions.append(format_transformed_symbol(transform, symbol))
    if series.weights is not None:
        name = series.weights if isinstance(series.weights, str) else data.table.columns[series.weights].name
        descriptions.append(_("weights: {name}", name=name))
    scales = dict(zip(("σx", "σy"), get_scales(data), strict=True))
    descriptions += [
        f"{symbol}: {format_sigma(stated_sigma, scales[symbol])}"
        for symbol, stated_sigma in _collect_stated_sigmas(data).items()
    ]
    if spec.delta != 1:
        descriptions.append(f"δ = {format_number(spec.delta, 6)}")
    if series.has_range:
        start, end = (
            format_cell_value(data.table.columns[series.x[0]], value or 0.0, 10)
            for value in (series.x_from, series.x_to)
        )
        parts = [start if series.x_from is not None else "", "x", end if series.x_to is not None else ""]
        descriptions.append(" ≤ ".join(filter(None, parts)))
    if spec.initial_values:
        descriptions.append(
            _(
                "from {values}",
                values=", ".join(f"{name} = {format_number(value)}" for name, value in spec.initial_values.items()),
            )
        )
    if len(spec.constraints) > _MAX_LISTED_CONSTRAINTS:
        return [*descriptions, _("{count} constraints", count=len(spec.constraints))]
    return descriptions + list(spec.constraints)


def _check_column_roles(data: SeriesData) -> Iterator[str]:
    """Yield a warning for each σ or weight column whose header suggests a different quantity or unit."""
    table, weights = data.table, data.series.weights
    for stated_sigma in _collect_stated_sigmas(data).values():
        if stated_sigma.sigma.kind == "column":
            column = table.columns[int(stated_sigma.sigma.value)]
            if _HALF_WIDTH_PATTERN.search(column.label):
                yield _(
                    "“{name}” is used as σ, but the half-width of a 95% interval is not a σ: it is about 2σ.",
                    name=column.label,
                )
            elif _VARIANCE_PATTERN.search(column.label):
                yield _("“{name}” is used as σ, but a variance is σ².", name=column.label)
            elif _RELATIVE_PATTERN.search(column.name) and not stated_sigma.is_relative:
                yield _(
                    "“{name}” is used as an absolute σ. If it is a percentage, put % in its header.", name=column.label
                )
            elif _WEIGHT_PATTERN.match(column.name):
                yield _("“{name}” is used as σ, so a larger one makes a point count less.", name=column.label)
            if stated_sigma.unit_factor is None or units.find_ambiguous_unit(
                column, table.columns[stated_sigma.variable_index]
            ):
                yield _("“{name}” is used as it stands, though its unit is not its variable's.", name=column.label)
    if isinstance(weights, int) and _UNCERTAINTY_PATTERN.match(name := table.columns[weights].label):
        yield _("A larger “{name}” makes a point count more. If it is an uncertainty, choose it as σy.", name=name)


def list_setting_warnings(data: SeriesData) -> list[str]:
    """Return warnings about settings of `data` that the model ignores or that are probably mistakes."""
    warnings = list(_check_column_roles(data))
    series, spec = data.series, data.spec
    uses_sigma_x = len(series.x) == 1 if spec.formula else data.is_line and not spec.constraints
    if data.sigma_x and not uses_sigma_x:
        warnings.append(
            _("σx does not enter this fit: only a formula in one x, or a line without constraints, uses it.")
        )
    if spec.delta != 1 and (not data.is_line or spec.constraints or data.sigma_x or data.sigma_y):
        warnings.append(_("δ does not enter this fit: only a straight line without σ or constraints uses it."))
    return warnings
