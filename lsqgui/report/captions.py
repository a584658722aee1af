"""Legend text, axis labels and captions for figures."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import get_args

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.points import PointStatus
from lsqgui.document.figure import LegendPart
from lsqgui.expressions import tree
from lsqgui.expressions.printing import SCREEN
from lsqgui.expressions.tree import Name
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.models.formula_curve import FormulaCurve
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import _
from lsqgui.report import labels, names, summary
from lsqgui.report.equations import PolynomialEquation

_MAX_COEFFICIENTS = 12
_MAX_TERMS = 4
_MAX_EQUATIONS = 6
_MAX_AXIS_NAMES = 3
_MAX_NAME_LENGTH = 32
_CELL_SEPARATOR = "    "
_RUN_SUFFIX_PATTERN = re.compile(r"(?<=\)) \w+ #?[0-9]+$")


def format_legend_lines(
    fitted: FittedSeries, method: FitMethod, parts: Collection[LegendPart], max_coefficients: int = _MAX_COEFFICIENTS
) -> list[str]:
    """Return the legend lines with the given `parts` for the fit by `method`. The first line names the fit.

    If there are more than `max_coefficients` coefficients, only their count is given.
    """
    fit_summary, result = summary.summarise_fit(fitted, method), fitted.get_result(method)
    if not isinstance(result, FitResult):
        return [f"{fit_summary.name}:  {fit_summary.equation_text}"]
    lists_coefficients = len(fit_summary.coefficients) <= max_coefficients
    equation_text = (
        fit_summary.equation_text
        if lists_coefficients
        else _("{count} coefficients", count=len(fit_summary.coefficients))
    )
    # A back-transformed model without the parameters A and k only repeats the equation.
    has_redundant_form = result.direction != "horizontal" and len(fit_summary.coefficients) == len(result.values)
    forms = (
        names.build_equation(fitted, result, use_column_symbols=True).date_notes
        if has_redundant_form
        else fit_summary.alternate_forms
    )
    lines = [f"{fit_summary.name}:  {equation_text}", *forms] if "equation" in parts else [fit_summary.name]
    if "coefficients" in parts and lists_coefficients:
        cells = [entry.assignment for entry in fit_summary.coefficients]
        cells_per_line = 1 if fitted.data.spec.formula else 2
        lines += [
            _CELL_SEPARATOR.join(cells[start : start + cells_per_line])
            for start in range(0, len(cells), cells_per_line)
        ]
    return lines + _format_trailing_lines(fitted, method, result, fit_summary, parts)


def _format_trailing_lines(
    fitted: FittedSeries,
    method: FitMethod,
    result: FitResult,
    fit_summary: summary.FitSummary,
    parts: Collection[LegendPart],
) -> list[str]:
    """Return the lines after the coefficients: derived quantities, goodness of fit and notes, if in `parts`."""
    lines = [entry.assignment for entry in fit_summary.derived] if "derived" in parts else []
    if "quality" in parts and (result.absolute_sigma or method is Y_ON_X):
        quality = fit_summary.statistics[-1] if result.absolute_sigma else summary.build_r_squared_entry(fitted)
        lines.append(f"{quality.label} = {quality.text}")
    return lines + fit_summary.notes if "settings" in parts else lines


def _format_symbolic_polynomial(equation: PolynomialEquation, coefficient_labels: Sequence[str]) -> str:
    """Format a one-predictor `equation` with `coefficient_labels` instead of values, as in "y = ax + b"."""
    lhs = SCREEN.format_expression(equation.response.transform.build_expression(Name(equation.response.symbol)))
    base, (centre,) = equation.predictor.transform.build_expression(equation.predictor_nodes[0]), equation.terms.centres
    base = tree.build_sum((1, base), (-1, tree.build_literal(centre))) if centre else base
    terms = []
    for power, label in sorted(
        zip(equation.expansion.basis.term_by_name.values(), coefficient_labels, strict=True), reverse=True
    ):
        factor = base if power == 1 else tree.Power(base, tree.build_literal(power))
        # Format with the placeholder coefficient 2, then replace it, so that the printer does not restyle the label.
        factor_text = SCREEN.format_expression(tree.build_product(tree.TWO, factor))[1:] if power else ""
        terms.append(
            f"{label}·{factor_text}" if label[-1].isdigit() and factor_text[:1].isalpha() else label + factor_text
        )
    if len(terms) > _MAX_TERMS:
        terms[1:-2] = ["…"]
    return f"{lhs} = {' + '.join(terms)}"


def format_abbreviated_legends(
    fitted: FittedSeries, method: FitMethod, parts: Collection[LegendPart]
) -> list[list[str]]:
    """Return three successively shorter alternatives to `format_legend_lines`, or none if the fit failed.

    They are: short lines; the same without goodness of fit and notes; and the equation without the coefficient list.
    All keep the derived quantities that the user requested, if `parts` includes them.
    """
    fit_summary, result = summary.summarise_fit(fitted, method), fitted.get_result(method)
    if not isinstance(result, FitResult):
        return []
    equation, heading = (
        names.build_equation(fitted, result, use_column_symbols=True),
        format_legend_lines(fitted, method, parts)[0],
    )
    equation_lines = lines = [heading, *equation.date_notes]
    if "coefficients" in parts and len(fit_summary.coefficients) <= _MAX_COEFFICIENTS:
        coefficients = fit_summary.coefficients[: len(equation.values)]
        if "equation" in parts and isinstance(equation, PolynomialEquation) and len(equation.predictor_nodes) == 1:
            heading = (
                f"{fit_summary.name}:  {_format_symbolic_polynomial(equation, [entry.label for entry in coefficients])}"
            )
        lines = [heading, *(entry.assignment for entry in coefficients), *equation.date_notes]
    derived_lines = (
        [entry.assignment for entry in fit_summary.derived] if "derived" in parts and fitted.questions.derived else []
    )
    return [
        lines + _format_trailing_lines(fitted, method, result, fit_summary, parts),
        lines + derived_lines,
        equation_lines + derived_lines,
    ]


def get_latex_substitutions(fitted: FittedSeries, method: FitMethod) -> dict[str, str]:
    """Return a mapping from legend text to its LaTeX, for the equation of the fit by `method` if it is typeset."""
    if not isinstance(result := fitted.get_result(method), FitResult):
        return {}
    equation = names.build_equation(fitted, result, use_column_symbols=True)
    return {equation.display_text: equation.display_latex} if equation.display_latex else {}


def abbreviate_series_name(fitted: FittedSeries) -> str:
    """Return the name of `fitted`, with its middle elided if it exceeds `_MAX_NAME_LENGTH` characters."""
    name = fitted.name
    half_length = _MAX_NAME_LENGTH // 2  # run and file names often differ only in their suffix
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: half_length - 1]}…{name[-half_length:]}"


def format_series_legend(fitted: FittedSeries, parts: Collection[LegendPart]) -> tuple[list[str], list[str]]:
    """Return the full and the abbreviated legend lines for one of several series.

    Both have the name and the derived quantities. The full form also has the fit, if there are at most `_MAX_EQUATIONS`
    series.
    """
    name = abbreviate_series_name(fitted)
    if not fitted.shown_methods:
        return [name], [name]
    fit_summary, has_few_series = (
        summary.summarise_fit(fitted, fitted.shown_methods[0]),
        fitted.series_count <= _MAX_EQUATIONS,
    )
    shows_derived = "derived" in parts and (has_few_series or fitted.questions.derived)
    derived_lines, result_lines = [entry.assignment for entry in fit_summary.derived] if shows_derived else [], []
    if not isinstance(result := fitted.get_result(fitted.shown_methods[0]), FitResult):
        result_lines = [fit_summary.equation_text if has_few_series else _("no fit")]
    elif has_few_series and len(fit_summary.coefficients) <= _MAX_TERMS:
        if "equation" in parts:
            result_lines = [
                fit_summary.equation_text,
                *names.build_equation(fitted, result, use_column_symbols=True).date_notes,
            ]
        # A formula's equation shows parameter names, so the values are listed separately.
        if "coefficients" in parts and (isinstance(result.curve, FormulaCurve) or not result_lines):
            shared_flags = [name in fitted.data.spec.shared for name in result.names]
            flagged_entries = zip_longest(fit_summary.coefficients, shared_flags)
            result_lines += [
                _("{value}, shared", value=entry.assignment) if is_shared else entry.assignment
                for entry, is_shared in flagged_entries
            ]

    def prepend_name(lines: list[str]) -> list[str]:
        return [f"{name}:  {lines[0]}", *lines[1:]] if lines else [name]

    return prepend_name(result_lines + derived_lines), prepend_name(derived_lines)


def format_mean_point_label(fitted: FittedSeries) -> str:
    """Return the legend label of the mean point of `fitted`, with the series name if there are several series."""
    return (
        _("Mean point") if fitted.series_count == 1 else _("Mean point of {name}", name=abbreviate_series_name(fitted))
    )


def format_combined_axis_labels(analysis: Analysis) -> list[str]:
    """Return the x and y axis labels for all series of `analysis`.

    Distinct labels are joined, and truncated if there are more than `_MAX_AXIS_NAMES`. Labels that differ only in a run
    number are merged.
    """
    combined_labels = []
    for series_labels in zip(
        *(labels.format_axis_labels(fitted, analysis.document.figure.raw_axes) for fitted in analysis.series),
        strict=True,
    ):
        unique_labels = list(dict.fromkeys(series_labels))
        if (
            len(unique_labels) > 1
            and len(stems := {_RUN_SUFFIX_PATTERN.sub("", label) for label in unique_labels}) == 1
        ):
            unique_labels = list(stems)
        combined_labels.append(
            ", ".join(unique_labels if len(unique_labels) <= _MAX_AXIS_NAMES else [*unique_labels[:2], "…"])
        )
    return combined_labels


def describe_unplottable_points(analysis: Analysis) -> str:
    """Return a note that counts the fitted points that a logarithmic axis cannot show, or an empty string."""
    return _format_unplottable_count(sum(fitted.count_unplottable(analysis.scales) for fitted in analysis.series))


def _format_unplottable_count(count: int) -> str:
    return _("Fitted but not shown, being zero or negative: {count}", count=count) if count else ""


def format_caption(analysis: Analysis) -> str:
    """Return a figure caption that gives the fits, point counts and settings of every series of `analysis`."""
    if len(analysis.series) == 1:
        return _format_series_caption(analysis, analysis.current)
    return " ".join(f"{fitted.name}: {_format_series_caption(analysis, fitted)}" for fitted in analysis.series)


def _format_series_caption(analysis: Analysis, fitted: FittedSeries) -> str:
    data, all_parts = fitted.data, get_args(LegendPart)
    fit_texts = [
        "; ".join(format_legend_lines(fitted, method, all_parts, max_coefficients=len(data.table)))
        for method in fitted.shown_methods
    ]
    sentences = [*(text.replace(_CELL_SEPARATOR, "; ").replace(":  ", ": ") for text in fit_texts), f"n = {data.n}"]
    if excluded_count := data.count_points(PointStatus.EXCLUDED):
        sentences.append(_("Not in the fit ({count})", count=excluded_count))
    sentences += [
        "; ".join(names.describe_settings(data)),
        _format_unplottable_count(fitted.count_unplottable(analysis.scales)),
    ]
    if analysis.display.means and fitted.replicates:
        sentences.append(_("Points are means ± SD"))
    if any("±" in text for text in fit_texts):
        sentences.append(_("± is one standard error"))
    return " ".join(text if text.endswith((".", "。")) else f"{text}." for text in sentences if text)
