"""The main results of a fit, formatted once for the panel, the legend and the command line."""

from dataclasses import dataclass, field
from math import isfinite
from typing import NamedTuple

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.dates import format_date
from lsqgui.expressions.printing import SCREEN
from lsqgui.expressions.tree import Name
from lsqgui.fitting.inference.derived import Quantity
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.methods import X_ON_Y, Y_ON_X
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates, get_location_signs
from lsqgui.fitting.result import FitFailure, FitResult
from lsqgui.i18n import _
from lsqgui.numerals import ROUND_TRIP_DIGITS
from lsqgui.report import names, result_units
from lsqgui.report.back_transform import back_transform_equation
from lsqgui.report.equations import Equation, PolynomialEquation, build_line_expression
from lsqgui.report.formula_equation import FormulaEquation
from lsqgui.report.labels import format_unit_power
from lsqgui.report.numbers import (
    MISSING_VALUE_TEXT,
    format_correlation,
    format_interval,
    format_number,
    format_with_error,
)

_MAX_NAME_LENGTH = 40


class SummaryEntry(NamedTuple):
    """A labelled result. `text` is its formatted value, and `description` is its tooltip."""

    label: str
    text: str
    description: str = ""
    title: str = ""
    """A longer label for the panel, such as "slope a". If empty, the panel uses `label`."""
    unit: str = ""

    @property
    def assignment(self) -> str:
        """The entry as "label = value unit"."""
        return f"{self.label} = {self.text} {self.unit}".rstrip()


@dataclass(frozen=True)
class FitSummary:
    """The formatted results of one fit, which is called `name`."""

    name: str
    equation_text: str
    """The equation, or the reason why the fit failed."""
    is_defined: bool = False
    alternate_forms: list[str] = field(default_factory=list)
    """Equivalent forms of the equation, then the unit and origin of its date and time variables."""
    coefficients: list[SummaryEntry] = field(default_factory=list)
    statistics: list[SummaryEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    derived: list[SummaryEntry] = field(default_factory=list)
    latex: str = ""
    """`equation_text` in LaTeX, or an empty string if it is not to be typeset."""


def summarise_fit(
    fitted: FittedSeries,
    method: FitMethod,
    equation_only: bool = False,
    use_column_symbols: bool = True,
    as_y_on_x: bool = False,
) -> FitSummary:
    """Return the summary of the fit of `fitted` by `method`.

    With `equation_only`, it has only the name and the equation. With `use_column_symbols`, x and y are named after
    their columns where possible. With `as_y_on_x`, a primary x~y fit is expressed as y = f(x).
    """
    is_primary = method is fitted.methods[0]
    result = fitted.primary_result if is_primary and as_y_on_x else fitted.get_result(method)
    name, data = fitted.get_method_name(method), fitted.data
    if isinstance(result, FitFailure):
        return FitSummary(name, result.reason)
    equation = names.build_equation(fitted, result, use_column_symbols=use_column_symbols)
    is_horizontal = result.direction == "horizontal"
    solved_equation = (
        equation.solve_for_predictor() if is_horizontal and isinstance(equation, PolynomialEquation) else None
    )
    if equation_only:
        return FitSummary(
            name, f"{equation.to_string()}  ⇔  {solved_equation}" if solved_equation else equation.display_text, True
        )
    alternate_forms, coefficients = [], _build_coefficient_entries(data, equation)
    if is_horizontal:
        alternate_forms.append(
            _("that is {equation}", equation=solved_equation) if solved_equation else _("a vertical line")
        )
    elif not data.spec.formula and (back_transformed := back_transform_equation(equation)):
        alternate_forms.append(_("that is {equation}", equation=back_transformed.equation_text))
        description = _(
            "A parameter of {law}, with its standard error to first order.", law=back_transformed.symbolic_form
        )
        units = result_units.infer_back_transformed_units(data, equation)
        coefficients += [
            SummaryEntry(symbol, format_with_error(*value_and_error), description, unit=units.get(symbol, ""))
            for symbol, value_and_error in back_transformed.parameters.items()
        ]
    statistics = _build_residual_entries(data, method, equation)
    derived, notes = format_derived(fitted) if is_primary else [], _list_fit_notes(data, equation)
    notes += _describe_asymmetry(fitted, equation, is_primary)
    if derived and is_horizontal:
        notes.append(_("Derived quantities use the a and b of this line, written as y = ax + b."))
    alternate_forms += equation.date_notes
    return FitSummary(
        name,
        equation.display_text,
        True,
        alternate_forms,
        coefficients,
        statistics,
        notes,
        derived,
        equation.display_latex,
    )


def _format_label(quantity: Quantity) -> str:
    return SCREEN.format_expression(Name(quantity.name)).replace("half_life", _("half-life")).replace("_", " ")


def format_derived(fitted: FittedSeries) -> list[SummaryEntry]:
    """Return an entry for each derived quantity of the primary fit, with its standard error and unit."""
    if not fitted.derived or not isinstance(result := fitted.primary_result, FitResult):
        return []
    entries, equation = [], names.build_equation(fitted, result)
    for quantity, estimate in fitted.derived:
        # Unless the fit is exact, a zero error means that the quantity is fixed, so no ± is shown.
        error = estimate.standard_error or (0.0 if result.is_exact and result.dof > 0 else None)
        has_unit_in_name = quantity.name.endswith((")", "]"))
        unit = "" if has_unit_in_name else result_units.infer_derived_unit(fitted.data, equation, quantity.node)
        entries.append(
            SummaryEntry(_format_label(quantity), format_with_error(estimate.value, error), quantity.text, unit=unit)
        )
    return entries


def _describe_asymmetry(fitted: FittedSeries, equation: Equation, is_primary: bool) -> list[str]:
    """Return notes on the parameters and derived quantities whose 95% intervals are asymmetric.

    Derived quantities are skipped while the data is provisional (during a drag).
    """
    labels = format_coefficient_labels(fitted.data, equation.result)
    intervals = list(zip(labels, map(equation.compute_profile_interval, range(len(labels))), strict=True))
    derived = fitted.derived if is_primary and not fitted.data.is_provisional else []
    asymmetric = [
        (_format_label(quantity), estimate.interval) for quantity, estimate in derived if estimate.is_asymmetric
    ]
    notes = []
    # Parameters that are unbounded on both sides are reported by the diagnostics instead.
    if bounded := [
        f"{name} {format_interval(limits)}"
        for name, limits in intervals + asymmetric
        if limits and any(map(isfinite, limits))
    ]:
        notes.append(_("Lopsided 95% intervals, where ± misleads: {intervals}.", intervals="; ".join(bounded)))
    if unbounded := [name for name, limits in asymmetric if limits and not any(map(isfinite, limits))]:
        notes.append(_("The 95% interval of {names} is unbounded, so ± misleads.", names=", ".join(unbounded)))
    return notes


def summarise_manual_line(analysis: Analysis, equation_only: bool = False) -> FitSummary:
    """Return the summary of the manual line: its equation, its SSE and, if available, the least-squares line's SSE.

    With `equation_only`, it has only the equation, followed by the SSE if the residual squares are shown.
    """
    manual_line, view, fitted = analysis.manual_line, analysis.value_view, analysis.current
    spec = fitted.data.spec
    x, max_abs_x = spec.transform_x.build_expression(Name("x")), max(abs(view.left), abs(view.right))
    line = build_line_expression(manual_line.slope, manual_line.intercept, x, view.height / 2000, max_abs_x)
    equation_text = f"{names.format_transformed_symbol(spec.transform_y, 'y')} = {SCREEN.format_expression(line)}"
    sse_text = format_number(fitted.compute_line_sse(manual_line))
    if equation_only:
        return FitSummary(
            _("My line"),
            f"{equation_text}     Σe² = {sse_text}" if analysis.manual_line_has_squares else equation_text,
            True,
        )
    description = _("Σ(y − ŷ)² for my line: the total area of its squares, each times its weight.")
    statistics = [SummaryEntry(_("Sum of squares"), sse_text, description)]
    if fitted.weighted_line and isinstance(best_fit := fitted.weighted_line.y_on_x, FitResult):
        description = _("The least sum of squares that any straight line has.")
        is_unconstrained = not (spec.is_through_origin or spec.constraints)
        statistics.append(
            SummaryEntry(
                _("Best possible") if is_unconstrained else _("Best free line"),
                format_number(best_fit.sse),
                description,
            )
        )
    series, table = fitted.data.series, fitted.data.table
    roles = (("x", series.x[0]), ("y", series.y))
    date_notes = [
        _("{symbol}: days since 1970-01-01", symbol=name)
        for name, index in roles
        if table.columns[index].kind == "date"
    ]
    date_notes += [
        _("{symbol}: days since midnight", symbol=name) for name, index in roles if table.columns[index].kind == "time"
    ]
    return FitSummary(_("My line"), equation_text, True, date_notes, statistics=statistics)


def format_coefficient_labels(data: SeriesData, result: FitResult) -> list[str]:
    """Return the label of each parameter of `result`: primed for x~y, with the column name for several predictors."""
    if result.direction == "horizontal":
        return [f"{name}′" for name in result.names]
    if len(data.series.x) == 1 or not result.expansion:
        return (
            [SCREEN.format_expression(Name(name)) for name in result.names] if data.spec.formula else list(result.names)
        )
    column_names = ["", *(data.table.columns[column].name for column in data.series.x)]
    return [f"{name} {column_names[term]}".strip() for name, term in result.expansion.basis.term_by_name.items()]


def _describe_coefficients(equation: Equation) -> list[str]:
    if not isinstance(equation, PolynomialEquation):
        return [""] * len(equation.values)
    x, y, basis = equation.predictor.symbol, equation.response.symbol, equation.expansion.basis
    centres = ", ".join(format_number(centre, ROUND_TRIP_DIGITS) for centre in equation.terms.centres)
    constant_description = _("The constant term: {y} where {x} is {centre}.", x=x, y=y, centre=centres)
    if basis.is_line:
        term_description = _("The slope: the change in {y} for each unit of {x}.", x=x, y=y)
    else:
        term_description = _("The coefficient of one power of x, or of one predictor.")
    return [term_description if term else constant_description for term in basis.term_by_name.values()]


def _format_coefficient_titles(equation: Equation, labels: list[str]) -> list[str]:
    if not (isinstance(equation, PolynomialEquation) and equation.expansion.basis.is_line):
        return labels
    # The constant term of a centred line is not its intercept.
    constant_template = "{name}" if any(equation.terms.centres) else _("intercept {name}")
    terms = equation.expansion.basis.term_by_name.values()
    return [
        (_("slope {name}") if term else constant_template).format(name=name)
        for name, term in zip(labels, terms, strict=True)
    ]


def _build_coefficient_entries(data: SeriesData, equation: Equation) -> list[SummaryEntry]:
    error_description = _("After ± comes its standard error: how much it would vary if the experiment were repeated.")
    labels = format_coefficient_labels(data, equation.result)
    annotations = (
        _describe_coefficients(equation),
        _format_coefficient_titles(equation, labels),
        result_units.infer_coefficient_units(data, equation),
    )
    entries = [
        SummaryEntry(
            label,
            format_with_error(value, error),
            description if error is None else f"{description} {error_description}".strip(),
            title,
            unit,
        )
        for label, value, error, description, title, unit in zip(
            labels, equation.values, equation.compute_standard_errors(), *annotations, strict=True
        )
    ]
    if isinstance(equation, FormulaEquation) and equation.has_temporal_predictor:
        for name, sign in get_location_signs(equation.displayed_formula).items():
            if sign > 0:  # the parameter is a point in time, not a duration
                index, scale = equation.result.names.index(name), equation.predictor.display.scale
                error, value = equation.compute_standard_errors()[index], scale.to_stored(equation.values[index])
                timestamp = format_date(equation.column_types[0], value, (error or 0) * scale.unit / 10)
                entries[index] = entries[index]._replace(text=f"{timestamp} ± {format_number(error, 2)}")
    return entries


def _build_residual_entries(data: SeriesData, method: FitMethod, equation: Equation) -> list[SummaryEntry]:
    """Return χ² and reduced χ² if σ is stated, otherwise the SSE and the residual standard deviation."""
    result, unit_factor = equation.result, equation.response.display.scale.unit
    sse = 0.0 if result.is_exact else result.sse
    if result.absolute_sigma:
        reduced_chi_squared = format_number(sse / result.dof if result.dof > 0 else None)
        return [
            SummaryEntry("χ²", format_number(sse), _("Σ(residual/σ)², which this fit makes as small as possible.")),
            SummaryEntry(
                _("Reduced χ²"),
                reduced_chi_squared,
                _("χ²/(n − p) for p coefficients. Near 1 if the model and σ are right."),
            ),
        ]
    residual_sd = 0.0 if result.is_exact and result.dof > 0 else result.residual_sd
    sd_description = _("The typical miss: √(sum of squares/(n − p)) for p coefficients.")
    # Weights have their own unit, and an orthogonal distance mixes the units of x and y.
    has_response_unit = method in (Y_ON_X, X_ON_Y) and data.series.weights is None
    response_unit = result_units.get_response_unit(data, equation) if has_response_unit else ""
    return [
        SummaryEntry(
            _("Sum of squares"),
            format_number(sse / unit_factor**2),
            _(method.loss_description),
            unit=format_unit_power(response_unit, 2),
        ),
        SummaryEntry(
            _("Residual SD"),
            format_number(residual_sd and residual_sd / unit_factor),
            sd_description,
            unit=response_unit if residual_sd is not None else "",
        ),
    ]


def _list_fit_notes(data: SeriesData, equation: Equation) -> list[str]:
    result, notes = equation.result, []
    if isinstance(equation, PolynomialEquation) and any(equation.terms.centres):
        notes.append(
            _("These are the coefficients of the centred equation. Constraints and Derive use the uncentred ones.")
        )
    if active := [constraint.text for constraint in result.constraints if constraint.active]:
        notes.append(_("Active: {constraints}", constraints="; ".join(active)))
    notes += map(str, result.warnings)
    if isinstance(equation, FormulaEquation) and equation.curve.origin:
        if not equation.has_temporal_predictor:
            origin = format_number(equation.curve.origin, 17)
            notes.append(_("x is counted from {origin}, near the data's start.", origin=origin))
        if get_formula_coordinates(data).has_per_series_origin:
            notes.append(_("The series lie far apart, so each is counted from its own start."))
    if result.absolute_sigma and result.uncertainty.scale:
        notes.append(_("± comes from the stated σ."))
    other_sigma = data.sigma_y if result.direction == "horizontal" else data.sigma_x
    if other_sigma and not result.absolute_sigma:
        notes.append(_("Unweighted: the stated σ is for the other axis."))
    return notes


def describe_variables(data: SeriesData) -> str:
    """Return text that maps x and y to their column labels. Several predictors are left to the coefficient labels."""
    series, descriptions = data.series, []
    for symbol, column in [("y", data.y_column), *([("x", data.x_column)] if len(series.x) == 1 else [])]:
        if (name := column.label) != symbol and names.choose_symbols(data) == ("x", "y"):
            short_name = name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"
            descriptions.append(_("{symbol} is {name}", symbol=symbol, name=short_name))
    return ";  ".join(descriptions)


def build_r_squared_entry(fitted: FittedSeries) -> SummaryEntry:
    """Return the entry for R² of the y~x fit, which is uncentred for a fit through the origin."""
    result = fitted.get_result(Y_ON_X)
    text = (
        format_correlation(result.statistics.compute_r_squared())
        if isinstance(result, FitResult)
        else MISSING_VALUE_TEXT
    )
    if not fitted.data.spec.is_through_origin:
        description = _(
            "The share of y's variation that y~x explains: 1 − Σ(y − ŷ)²/Σ(y − ȳ)². Undefined if y is constant."
        )
        return SummaryEntry("R²", text, description)
    description = _("1 − Σ(y − ŷ)²/Σy². It cannot be compared with the R² of a fit with an intercept.")
    return SummaryEntry(_("R² (uncentred)"), text, description)


def get_correlation(fitted: FittedSeries) -> float | None:
    """Return the weighted Pearson correlation of x and y, or None if it is undefined or x has several columns."""
    return fitted.weighted_line.correlation if fitted.weighted_line and len(fitted.data.series.x) == 1 else None


def build_overall_entries(fitted: FittedSeries) -> list[SummaryEntry]:
    """Return the entries for n, r and R² that apply to `fitted`; only n while its fit is hidden."""
    entries = [SummaryEntry("n", str(fitted.data.n), _("The number of points in the fit."))]
    if fitted.is_hidden:
        return entries
    if len(fitted.data.series.x) == 1 and not fitted.data.spec.formula:
        description = _("The correlation, from −1 to 1: Sxy/√(Sxx·Syy). Undefined if x or y is constant.")
        entries.append(SummaryEntry("r", format_correlation(get_correlation(fitted)), description))
    return [*entries, build_r_squared_entry(fitted)]


def format_accessible_description(fitted: FittedSeries) -> str:
    """Describe the primary fit of `fitted` for a screen reader."""
    result = fitted.primary_result
    if isinstance(result, FitFailure):
        return result.reason
    equation = names.build_equation(fitted, result)
    if not (fitted.data.is_line and isinstance(equation, PolynomialEquation)):
        return _("{n} points. R squared is {share}.", n=result.n, share=build_r_squared_entry(fitted).text)
    intercept, slope = map(format_number, equation.coefficients)
    text = _("{n} points. The slope is {slope} and the intercept is {intercept}.")
    return text.format(n=result.n, slope=slope, intercept=intercept)
