"""Tables of fit statistics: coefficients, goodness of fit, ANOVA, lack of fit and covariance."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.analysis.series_data import SeriesData
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import _
from lsqgui.report import names
from lsqgui.report.equations import Equation
from lsqgui.report.numbers import format_correlation, format_interval_limits, format_number, format_p_value
from lsqgui.report.summary import format_coefficient_labels

_MAX_COVARIANCE_SIZE = 12


@dataclass(frozen=True)
class Section:
    """A titled table of formatted cells, with a `description` that explains its statistics."""

    title: str
    description: str
    rows: list[list[str]]
    notes: Sequence[str] = ()
    """Text needed to interpret `rows`. Unlike `description`, it is also printed and copied with them."""


def build_statistics_sections(
    fitted: FittedSeries, method: FitMethod, digits: int = 4, include_covariance: bool = True
) -> list[Section]:
    """Return the tables that apply to the fit by `method`, to `digits` significant digits; none if it failed."""
    result = fitted.get_result(method)
    if not isinstance(result, FitResult):
        return []
    equation = names.build_equation(fitted, result)
    candidates = [
        _build_coefficient_section(fitted.data, equation, digits),
        _build_quality_section(result, digits),
        _build_anova_section(result, digits),
    ]
    candidates.append(build_lack_of_fit_section(fitted, digits) if method is fitted.methods[0] else None)
    if include_covariance:
        candidates.append(_build_covariance_section(equation, digits))
    return [section for section in candidates if section]


def _build_coefficient_section(data: SeriesData, equation: Equation, digits: int) -> Section:
    result = equation.result
    errors, scaled_errors = equation.compute_standard_errors(), equation.compute_standard_errors(from_scatter=True)
    headings = [_("SE from σ"), _("SE from scatter"), "z"] if result.absolute_sigma else [_("Standard error"), "t"]
    rows = [["", _("Value"), *headings, "p", _("95% from"), _("95% to")]]
    for index, label in enumerate(format_coefficient_labels(data, result)):
        estimate = result.build_estimate(equation.values[index], errors[index])
        error_cells = [
            format_number(column[index], digits)
            for column in ([errors, scaled_errors] if result.absolute_sigma else [errors])
        ]
        interval = equation.compute_profile_interval(index) or estimate.interval
        test_cells = [format_number(estimate.t), format_p_value(estimate.p_value), *format_interval_limits(interval)]
        rows.append([label, format_number(estimate.value, digits + 2), *error_cells, *test_cells])
    description = _(
        "t or z is the value over its standard error. p is the chance of one so far from 0 if the true value were 0."
    )
    return Section(_("Coefficients"), description, rows)


def _build_quality_section(result: FitResult, digits: int) -> Section:
    rows, statistics = [[_("Degrees of freedom"), str(result.dof)]], result.statistics
    if result.absolute_sigma:
        rows.append([_("p of χ²"), format_p_value(result.chi_squared_p_value)])
    if result.direction != "oblique":
        rows += [
            [_("Adjusted R²"), format_correlation(statistics.compute_adjusted_r_squared())],
            [_("Log-likelihood"), format_number(statistics.compute_log_likelihood(), digits + 2)],
            [_("Rank"), format_number(statistics.compute_rank())],
            [_("Condition number"), format_number(statistics.compute_condition_number())],
        ]
    description = _(
        "Adjusted R² is 1 − (1 − R²)(n − 1)/(n − p). The condition number is that of X after centring and scaling."
    )
    return Section(_("Quality of fit"), description, rows)


def _build_anova_section(result: FitResult, digits: int) -> Section | None:
    anova = result.statistics.compute_anova()
    if anova is None:
        return None
    rows = [["", _("df"), _("Sum of squares"), _("Mean square"), "F", "p"]]
    for label, dof, sum_of_squares, test_cells in (
        (_("Model"), anova.model_dof, anova.model_ss, [format_number(anova.f, digits), format_p_value(anova.p_value)]),
        (_("Residual"), anova.residual_dof, anova.residual_ss, ["", ""]),
        (_("Total"), anova.model_dof + anova.residual_dof, anova.total_ss, ["", ""]),
    ):
        rows.append(
            [
                label,
                str(dof),
                format_number(sum_of_squares, digits),
                format_number(sum_of_squares / dof if dof else None, digits),
                *test_cells,
            ]
        )
    return Section(_("Analysis of variance"), _("F is the model's mean square over the residual's."), rows)


def build_lack_of_fit_section(fitted: FittedSeries, digits: int = 6) -> Section | None:
    """Return the table of the lack-of-fit F test to `digits` significant digits, or None if there is no test."""
    if (test := fitted.lack_of_fit) is None:
        return None
    rows = [
        ["F", format_number(test.f, digits)],
        [_("df"), "{}, {}".format(*test.df)],
        ["p", format_p_value(test.p_value)],
    ]
    description = _(
        "A small p says that the means at each x lie further from the fit than the replicates' scatter explains."
    )
    return Section(_("Lack of fit"), description, rows)


def _build_covariance_section(equation: Equation, digits: int) -> Section | None:
    labels = equation.result.names
    matrix = equation.compute_covariance() if len(labels) <= _MAX_COVARIANCE_SIZE else None
    if matrix is None:
        return None
    rows = [
        [label, *(format_number(entry, digits) for entry in row)] for label, row in zip(labels, matrix, strict=True)
    ]
    description = _("How the coefficients' errors go together. The diagonal holds the squared standard errors.")
    return Section(_("Covariance"), description, [["", *labels], *rows])
