"""Tables of predictions, inverse predictions, detection limits and series comparisons."""

from collections.abc import Sequence

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.calibration import LOD_FACTOR, LOQ_FACTOR, Flag
from lsqgui.analysis.comparison import Comparison
from lsqgui.analysis.diagnostics import Diagnostic
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.coordinates import Scale
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.data.units import split_name_and_unit
from lsqgui.fitting.coordinates import get_scales
from lsqgui.fitting.displayed import compute_displayed_parameters
from lsqgui.fitting.inference.prediction import Prediction
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.result import FitResult, FTest, Interval
from lsqgui.i18n import N_, _
from lsqgui.report import names, summary
from lsqgui.report.dates import format_cell_value, format_duration, get_time_unit_label
from lsqgui.report.equations import PolynomialEquation
from lsqgui.report.numbers import (
    MISSING_VALUE_TEXT,
    format_correlation,
    format_number,
    format_p_value,
    format_to_error_precision,
    format_with_error,
)
from lsqgui.report.statistics import Section

_SIGNIFICANCE_LEVEL = 0.05
_FLAG_MESSAGES: dict[Flag, str] = {
    "not_reached": N_("not reached within the standards"),
    "outside_standards": N_("outside the standards"),
    "below_lod": N_("below the LOD"),
    "below_loq": N_("below the LOQ"),
}


def _format_prediction_cells(
    column: Column, scale: Scale, prediction: Prediction | None, *intervals: Interval | None
) -> list[str]:
    """Return cells for the value of `prediction`, its standard error, and both limits of each of `intervals`."""

    def format_value(value: float) -> str:
        error = prediction.error if prediction and column.kind not in TEMPORAL_TYPES else None
        return format_to_error_precision(value, error) if error else format_cell_value(column, value, 6)

    if prediction is None:
        return [MISSING_VALUE_TEXT] * (2 + 2 * len(intervals))
    limit_cells = [
        cell
        for interval in intervals
        for cell in (map(format_value, interval) if interval else (MISSING_VALUE_TEXT, MISSING_VALUE_TEXT))
    ]
    if prediction.error and column.kind in TEMPORAL_TYPES:
        return [format_value(prediction.value), format_duration(prediction.error, scale, 2), *limit_cells]
    error = (
        format_to_error_precision(prediction.error, prediction.error)
        if prediction.error
        else format_number(prediction.error)
    )
    return [format_value(prediction.value), error, *limit_cells]


def describe_source(fitted: FittedSeries) -> str:
    """Return a sentence that names the fit of `fitted` from which predictions are computed."""
    name = fitted.get_method_name(fitted.methods[0])
    return _("Read from {name}.", name=name if fitted.series_count == 1 else f"{fitted.name}, {name}")


def _list_source_notes(fitted: FittedSeries) -> list[str]:
    return [] if fitted.methods[0] is Y_ON_X else [describe_source(fitted)]


def build_prediction_sections(fitted: FittedSeries) -> list[Section]:
    """Return the table of predicted y with 95% confidence and prediction intervals, if any are requested."""
    columns, series = fitted.data.table.columns, fitted.data.series
    rows = [
        ["x", fitted.data.y_column.label, "±", _("Curve from"), _("Curve to"), _("New point from"), _("New point to")]
    ]
    for xs, prediction in fitted.predictions:
        x_text = "; ".join(format_cell_value(columns[index], x, 10) for index, x in zip(series.x, xs, strict=True))
        intervals = (prediction.confidence, prediction.prediction) if prediction else (None, None)
        rows.append(
            [x_text, *_format_prediction_cells(columns[series.y], get_scales(fitted.data)[1], prediction, *intervals)]
        )
    description = _("95% intervals. ± is the standard uncertainty for one new measurement.")
    return [Section(_("Predictions"), description, rows, _list_source_notes(fitted))] if fitted.predictions else []


def build_unknown_sections(fitted: FittedSeries) -> list[Section]:
    """Return the table of inverse predictions (x from measured y), if `fitted` has unknowns."""
    x_column, y_column = fitted.data.x_column, fitted.data.y_column
    rows = [[_("Sample"), "n", y_column.label, x_column.label, "±", _("95% from"), _("95% to"), _("Note")]]
    ordinals = {id(unknown): ordinal for ordinal, unknown in enumerate(fitted.questions.unknowns, 1)}
    for estimate in fitted.unknowns:
        name = estimate.unknown.name or str(ordinals[id(estimate.unknown)])
        notes = "; ".join(_(_FLAG_MESSAGES[flag]) for flag in estimate.flags)
        cells = _format_prediction_cells(
            x_column, get_scales(fitted.data)[0], estimate.x, estimate.x.prediction if estimate.x else None
        )
        rows.append(
            [name, str(len(estimate.unknown.readings)), format_cell_value(y_column, estimate.y, 6), *cells, notes]
        )
    description = _("± is one standard uncertainty, from the calibration and from the sample's own n readings.")
    return [Section(_("Unknowns"), description, rows, _list_source_notes(fitted))] if fitted.unknowns else []


def build_detection_limit_sections(fitted: FittedSeries) -> list[Section]:
    """Return the table of the limits of detection (LOD) and quantitation (LOQ), if they are defined."""
    if fitted.detection_limits is None:
        return []
    column, scale = fitted.data.x_column, get_scales(fitted.data)[0]
    unit = get_time_unit_label(scale) if column.kind in TEMPORAL_TYPES else split_name_and_unit(column)[1]
    rows = [
        [
            _("LOD = {factor}·s/|slope|", factor=LOD_FACTOR),
            format_number(fitted.detection_limits.lod / scale.unit),
            unit,
        ],
        [
            _("LOQ = {factor}·s/|slope|", factor=f"{LOQ_FACTOR:g}"),
            format_number(fitted.detection_limits.loq / scale.unit),
            unit,
        ],
    ]
    description = _("s is one reading's SD about the fit. It and the slope are taken at the lowest standard.")
    return [Section(_("Limits of detection and quantitation"), description, rows)]


def build_requested_sections(fitted: FittedSeries) -> list[Section]:
    """Return the tables of predictions and, if `fitted` has unknowns, of those and the detection limits."""
    return [
        *build_prediction_sections(fitted),
        *build_unknown_sections(fitted),
        *(build_detection_limit_sections(fitted) if fitted.questions.unknowns else []),
    ]


def _format_f_test_row(question: str, test: FTest | None) -> list[str]:
    if test is None:
        return [question, _("cannot be tested"), MISSING_VALUE_TEXT, MISSING_VALUE_TEXT, MISSING_VALUE_TEXT]
    answer = _("Yes") if test.p_value < _SIGNIFICANCE_LEVEL else _("No sign of it")
    return [
        question,
        answer,
        format_number(test.f),
        f"{test.df[0]}, {test.df[1] if isinstance(test.df[1], int) else format_number(test.df[1])}",
        format_p_value(test.p_value),
    ]


def _format_differences(analysis: Analysis, comparison: Comparison) -> list[tuple[str, dict[str, str]]]:
    """Return a row label and cells by coefficient label for each series' difference from the first series."""

    def get_entries(fitted: FittedSeries) -> dict[str, summary.SummaryEntry]:
        """Return the entries by parameter name, except those that centring changes from the compared value."""
        if not isinstance(result := fitted.primary_result, FitResult):
            return {}
        equation = names.build_equation(fitted, result)
        fit_summary = summary.summarise_fit(fitted, fitted.methods[0], as_y_on_x=True)
        is_centred = isinstance(equation, PolynomialEquation) and any(equation.terms.centres)
        compared_values = compute_displayed_parameters(fitted.data, result)[0] if is_centred else equation.values
        rows = zip(result.names, compared_values, equation.values, fit_summary.coefficients, strict=False)
        return {name: entry for name, value, displayed_value, entry in rows if value == displayed_value}

    first, *other_series = analysis.series
    rows = []
    for fitted, differences in zip(other_series, comparison.differences, strict=False):
        first_entries = get_entries(first)
        if common_entries := {name: entry for name, entry in get_entries(fitted).items() if name in first_entries}:
            cells = {
                entry.label: (
                    f"{format_with_error(differences[name].value, differences[name].standard_error)} {entry.unit}"
                )
                for name, entry in common_entries.items()
            }
            rows.append((f"{fitted.name} − {first.name}" if other_series[1:] else _("Second − first"), cells))
    return rows


def _describe_pooling(comparison: Comparison | None) -> list[str]:
    if comparison is None or not comparison.uses_residual_variance:
        return []
    if comparison.is_pooled:
        return [_("Differences and tests pool the scatter of all the series.")]
    return [
        _("The series scatter by clearly different amounts, so it is not pooled: differences and tests are Welch's.")
    ]


def _build_series_section(analysis: Analysis) -> Section:
    """Return a table with the coefficients, derived quantities and R² of each series, then their differences."""
    summaries = [summary.summarise_fit(fitted, fitted.methods[0], as_y_on_x=True) for fitted in analysis.series]
    labels = list(
        dict.fromkeys(
            entry.label
            for series_summary in summaries
            for entry in (*series_summary.coefficients, *series_summary.derived)
        )
    )
    rows = [[_("Series"), "n", *labels, "R²"]]
    for fitted, fit_summary in zip(analysis.series, summaries, strict=True):
        cells = {
            entry.label: f"{entry.text} {entry.unit}".strip()
            for entry in (*fit_summary.coefficients, *fit_summary.derived)
        }
        r_squared = (
            fitted.primary_result.statistics.compute_r_squared()
            if isinstance(fitted.primary_result, FitResult)
            else None
        )
        rows.append(
            [
                fitted.name,
                str(fitted.data.n),
                *(cells.get(name, MISSING_VALUE_TEXT) for name in labels),
                format_correlation(r_squared),
            ]
        )
    if analysis.comparison:
        for name, cells in _format_differences(analysis, analysis.comparison):
            name = _("{name}, fitted apart", name=name) if analysis.current.is_shared else name
            rows.append([name, "", *(cells.get(label, "").strip() for label in labels), ""])
    date_notes_by_series = (
        names.build_equation(fitted, fitted.primary_result).date_notes
        for fitted in analysis.series
        if isinstance(fitted.primary_result, FitResult)
    )
    date_notes = list(dict.fromkeys(text for series_notes in date_notes_by_series for text in series_notes))
    notes = [] if analysis.is_in_large_drag else _describe_pooling(analysis.comparison)
    notes += date_notes if len(date_notes) <= 2 else []
    if analysis.current.methods[0] is not Y_ON_X:
        notes.append(describe_source(analysis.current))
    return Section(_("Series"), _("± is one standard error."), rows, notes)


def list_warnings(all_series: Sequence[FittedSeries], shown: Sequence[Diagnostic] = ()) -> list[str]:
    """Return the diagnostics of `all_series`, each prefixed with the names of the series that it affects.

    A diagnostic with the same text as one in `shown` is omitted.
    """
    series_names: dict[str, list[str]] = {}
    for fitted in all_series:
        for diagnostic in fitted.diagnostics:
            series_names.setdefault(diagnostic.text, []).append(fitted.name)
    return [
        f"{', '.join(affected_names)}: {text}"
        for text, affected_names in series_names.items()
        if text not in (displayed.text for displayed in shown)
    ]


def build_comparison_sections(analysis: Analysis) -> list[Section]:
    """Return the table of all series and the table of F tests for equal parameters, if there are several series."""
    if len(analysis.series) < 2:
        return []
    sections = [_build_series_section(analysis)]
    if analysis.comparison and not analysis.is_in_large_drag and (tests := analysis.comparison.tests):
        line_questions: dict[str | None, str] = {"a": _("Do the slopes differ?"), "b": _("Do the intercepts differ?")}
        questions = {
            None: _("Do the series differ at all?"),
            **(line_questions if analysis.current.data.is_line else {}),
        }
        test_rows = [
            _format_f_test_row(questions.get(name) or _("Does {name} differ?", name=name), test)
            for name, test in tests.items()
        ]
        description = _("The F test of one value for all series, against separate fits. Yes means p < 0.05.")
        sections.append(Section(_("Comparison"), description, [["", _("Answer"), "F", _("df"), "p"], *test_rows]))
    return sections
