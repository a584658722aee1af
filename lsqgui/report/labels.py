"""Axis labels, and arithmetic on unit strings."""

import re

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.table import Column
from lsqgui.data.transforms import Transform
from lsqgui.data.units import split_name_and_unit
from lsqgui.expressions import tree
from lsqgui.expressions.printing import SCREEN
from lsqgui.expressions.tree import Name
from lsqgui.i18n import _


def _parenthesize_unit(text: str) -> str:
    return text if re.fullmatch(r"°?[^\W²³]+|%", text) else f"({text})"


def format_unit_power(unit: str, power: int) -> str:
    """Return `unit` raised to `power`. An existing ² or ³ is multiplied into the exponent."""
    if match := re.fullmatch(r"([^\W²³]+)([²³])", unit):
        unit, power = match[1], power * (2 if match[2] == "²" else 3)
    if power == 1 or not unit:
        return unit
    return SCREEN.format_expression(tree.Power(Name("u"), tree.build_literal(power))).replace(
        "u", _parenthesize_unit(unit)
    )


def format_unit_ratio(numerator: str, denominator: str) -> str:
    """Return the unit `numerator`/`denominator`. An empty string is a dimensionless unit."""
    if numerator == denominator:
        return ""
    if not denominator:
        return numerator
    if not numerator:
        return format_unit_power(denominator, -1)
    if (match := re.fullmatch(r"([^/]+)/([^/]+)", numerator)) and "/" not in denominator:  # (m/s)/s simplifies to m/s²
        numerator, denominator = (
            match[1],
            format_unit_power(denominator, 2) if match[2] == denominator else f"{match[2]}·{denominator}",
        )
    return f"{numerator}/{_parenthesize_unit(denominator) if re.search('[/· ]', denominator) else denominator}"


def format_transformed_unit(column: Column, transform: Transform) -> str | None:
    """Return the unit of `column` after `transform`: empty if dimensionless, None if unknown."""
    unit = split_name_and_unit(column)[1]
    if transform.function in ("ln", "log10"):
        return ""
    if not unit or transform.has_affine_part:
        return None
    units_by_function = {
        "square": format_unit_power(unit, 2),
        "inverse": format_unit_ratio("", unit),
        "sqrt": f"√{_parenthesize_unit(unit)}",
    }
    return units_by_function.get(transform.function, unit)


def format_column_label(column: Column, transform: Transform) -> str:
    """Return the label of `column` after `transform`: "T² (s²)", or "ln(T/s)" if the result has no unit."""
    if transform.is_identity:
        return column.label
    (name, unit), transformed_unit = split_name_and_unit(column), format_transformed_unit(column, transform)
    is_single_word = bool(re.fullmatch(r"\w+", name))
    # Format with the placeholders q and u, so that the printer does not restyle the column's name and unit.
    quantity = (
        tree.build_quotient(Name("q"), Name("u"))
        if unit and not transformed_unit
        else Name("q" if is_single_word else "q q")
    )
    text = SCREEN.format_expression(transform.build_expression(quantity))
    text = re.sub(
        r"\bq q\b|\bq(?![a-z])|(?<=[0-9])q|\bu\b",
        lambda match: _parenthesize_unit(unit) if match[0] == "u" else name,
        text,
    )
    return f"{text} ({transformed_unit})" if transformed_unit else text


def get_axis_columns(fitted: FittedSeries, untransformed: bool) -> list[tuple[Column, Transform]]:
    """Return the (column, transform) of the horizontal and the vertical axis.

    If `untransformed`, both transforms are the identity.
    """
    data, spec = fitted.data, fitted.data.spec
    vertical = data.y_column, Transform() if untransformed else spec.transform_y
    horizontal = data.x_column, Transform() if untransformed else spec.transform_x
    return [vertical if fitted.plots_observed_vs_fitted else horizontal, vertical]


def format_axis_labels(fitted: FittedSeries, untransformed: bool = False) -> tuple[str, str]:
    """Return the x and y axis labels of `fitted`. If `untransformed`, they omit the model's transforms."""
    x, y = (format_column_label(column, transform) for column, transform in get_axis_columns(fitted, untransformed))
    return _("Fitted {name}", name=x) if fitted.plots_observed_vs_fitted else x, y
