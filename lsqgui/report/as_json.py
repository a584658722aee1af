"""Fit results as JSON. The keys are a public interface and are never translated."""

import json
import math
from dataclasses import asdict
from typing import Any

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.comparison import Comparison
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.coordinates import Scale, get_time_unit
from lsqgui.data.import_report import ImportReport
from lsqgui.data.points import PointStatus
from lsqgui.expressions.printing import TEXT
from lsqgui.fitting.coordinates import has_temporal_x, has_temporal_y
from lsqgui.fitting.inference import derived
from lsqgui.fitting.method import FitMethod
from lsqgui.fitting.result import Estimate, FitFailure, FitResult, FTest
from lsqgui.report import names, result_units, summary, unfitted
from lsqgui.report.back_transform import back_transform_equation
from lsqgui.report.formula_equation import FormulaEquation

_MAX_LISTED_ROWS = 100


def format_results_json(analysis: Analysis) -> str:
    """Return `serialize_results(analysis)` as indented JSON text."""
    return json.dumps(serialize_results(analysis), indent=2, allow_nan=False)


def serialize_results(analysis: Analysis) -> dict[str, Any]:
    """Return the results of `analysis` as JSON-compatible values, with None for non-finite numbers.

    A single series is at the top level. Several series are listed under "series", with their comparison.
    """
    import_report = analysis.document.account
    if len(analysis.series) == 1:
        output = _serialize_series(analysis.current, import_report)
        return output | {"skipped_rows": output["skipped_rows"] + analysis.ungrouped_row_count}
    series_outputs = [{"name": fitted.name, **_serialize_series(fitted, import_report)} for fitted in analysis.series]
    comparison = analysis.comparison
    tests = comparison.tests if comparison else {}
    differences = (
        [_convert_differences(comparison, estimates) for estimates in comparison.differences] if comparison else []
    )
    notices = [{"code": notice.code, "text": notice.text} for notice in import_report.remarks]
    warnings_by_text: dict[str, dict[str, Any]] = {}
    for fitted in analysis.series:
        for diagnostic in fitted.diagnostics:
            warnings_by_text.setdefault(
                diagnostic.text, {"code": diagnostic.code, "text": diagnostic.text, "series": []}
            )["series"].append(fitted.name)
    return {
        "n": sum(series_output["n"] for series_output in series_outputs),
        "skipped_rows": sum(fitted.data.skipped_count for fitted in analysis.series)
        + import_report.below
        + analysis.ungrouped_row_count,
        "warnings": [*notices, *warnings_by_text.values()],
        "series": series_outputs,
        "comparison": _replace_non_finite(
            {_get_test_key(name): _serialize_f_test(test) for name, test in tests.items()}
        ),
        "differences": _replace_non_finite(differences),
        "pooled": comparison.is_pooled if comparison and comparison.uses_residual_variance else None,
    }


def _get_test_key(name: str | None) -> str:
    """Return the JSON key of the F test of parameter `name`, or of all parameters if `name` is None.

    The latter is "all", so a parameter named "all" is bracketed, as in a formula.
    """
    return {None: "all", "all": "[all]"}.get(name) or str(name)


def _convert_differences(comparison: Comparison, estimates: dict[str, Estimate]) -> dict[str, dict[str, Any]]:
    """Serialize the differences `estimates`, converted from displayed time units to days like "coefficients"."""
    converted = {}
    for (name, estimate), scale in zip(estimates.items(), comparison.parameter_scales, strict=True):
        error, interval = estimate.standard_error, estimate.interval
        converted[name] = asdict(estimate) | {
            "value": estimate.value * scale.unit,
            "standard_error": error and error * scale.unit,
            "interval": interval and [limit * scale.unit for limit in interval],
        }
    return converted


def _serialize_f_test(test: FTest | None) -> dict[str, Any] | None:
    return None if test is None else {"f": test.f, "df": test.df, "p_value": test.p_value}


def _serialize_series(fitted: FittedSeries, import_report: ImportReport) -> dict[str, Any]:
    data = fitted.data
    output: dict[str, Any] = _replace_non_finite(
        {
            "n": data.n,
            "skipped_rows": unfitted.count_skipped_rows(data, import_report),
            "skipped": [
                _serialize_skipped_row(entry)
                for entry in unfitted.list_skipped_rows(data, import_report, _MAX_LISTED_ROWS)
            ],
            "lines_above": import_report.above,
            "above": [
                _serialize_skipped_row(entry)
                for entry in unfitted.list_lines_above_data(import_report, _MAX_LISTED_ROWS)
            ],
            "left_out_rows": data.count_points(PointStatus.EXCLUDED),
            "x": [data.table.columns[column].name for column in data.series.x],
            "y": data.y_column.name,
            "r": summary.get_correlation(fitted),
            "notes": names.list_setting_warnings(data),
            "warnings": [{"code": notice.code, "text": notice.text} for notice in import_report.remarks]
            + [{"code": diagnostic.code, "text": diagnostic.text} for diagnostic in fitted.diagnostics],
            **{method.key: _serialize_fit(fitted, method) for method in fitted.methods},
            "leading": fitted.methods[0].key,
            **_serialize_requested_results(fitted),
        }
    )
    return output


def _serialize_derived(fitted: FittedSeries, is_displayed: bool) -> dict[str, dict[str, Any]]:
    """Serialize the derived quantities by name.

    Unless `is_displayed`, those that a named model defines use days as the time unit, like its coefficients.
    """
    output, result = {}, fitted.primary_result
    for (quantity, estimate), entry in zip(fitted.derived, summary.format_derived(fitted), strict=True):
        unit = entry.unit
        needs_stored_units = (
            not is_displayed and quantity.text not in fitted.questions.derived and has_temporal_x(fitted.data)
        )
        if needs_stored_units and isinstance(result, FitResult):
            estimate = derived.estimate_quantity(result, quantity.node)
            unit = result_units.infer_derived_unit(
                fitted.data, names.build_equation(fitted, result, False), quantity.node
            )
        output[quantity.name] = {
            "value": estimate.value,
            "standard_error": estimate.standard_error,
            "interval": estimate.interval,
            **({"interval_method": estimate.interval_method} if estimate.interval_method else {}),
            **({"unit": unit} if unit else {}),
        }
    return output


def _serialize_displayed(fitted: FittedSeries, method: FitMethod, result: FitResult) -> dict[str, Any]:
    """Serialize `result` as the panel shows it, with dates and times in their displayed origin and unit."""
    equation = names.build_equation(fitted, result)
    units = result_units.infer_coefficient_units(fitted.data, equation)
    displayed: dict[str, Any] = {"equation": equation.to_string(TEXT)}
    for variable in (equation.predictor, equation.response):
        if variable.display.description:
            scale = variable.display.scale
            displayed[variable.symbol] = {"origin": scale.origin, "time_unit": get_time_unit(scale)}
    displayed["coefficients"] = {
        name: {"value": value, "standard_error": error, "unit": unit}
        for name, value, error, unit in zip(
            result.names, equation.values, equation.compute_standard_errors(), units, strict=True
        )
    }
    return displayed | (
        {"derived": _serialize_derived(fitted, True)} if method is fitted.methods[0] and fitted.derived else {}
    )


def _serialize_requested_results(fitted: FittedSeries) -> dict[str, Any]:
    """Serialize derived quantities, predictions, inverse predictions and related values, omitting empty ones."""
    predictions = [
        {
            "x": xs if len(xs) > 1 else xs[0],
            "y": prediction and prediction.value,
            "standard_error": prediction and prediction.curve_error,
            "prediction_standard_error": prediction and prediction.error,
            "confidence": prediction and prediction.confidence,
            "prediction": prediction and prediction.prediction,
        }
        for xs, prediction in fitted.predictions
    ]
    unknowns = [
        {
            "name": estimate.unknown.name,
            "y": estimate.y,
            "readings": len(estimate.unknown.readings),
            "x": estimate.x and estimate.x.value,
            "standard_error": estimate.x and estimate.x.error,
            "interval": estimate.x and estimate.x.prediction,
            "flags": estimate.flags,
        }
        for estimate in fitted.unknowns
    ]
    output: dict[str, Any] = {
        "derived": _serialize_derived(fitted, is_displayed=False),
        "predictions": predictions,
        "unknowns": unknowns,
        "lack_of_fit": _serialize_f_test(fitted.lack_of_fit),
    }
    output |= asdict(fitted.detection_limits) if unknowns and fitted.detection_limits else {}
    output["outside_range_rows"] = fitted.data.count_points(PointStatus.OUTSIDE_RANGE)
    return {key: value for key, value in output.items() if value}


def _serialize_skipped_row(entry: unfitted.SkippedRow) -> dict[str, Any]:
    return {key: value for key, value in entry._asdict().items() if value}


def _replace_non_finite(value: Any) -> Any:
    """Return a copy of the nested `value` with None for NaN and ±∞, which JSON cannot represent."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_replace_non_finite(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _serialize_fit(fitted: FittedSeries, method: FitMethod) -> dict[str, Any]:
    result = fitted.get_result(method)
    if isinstance(result, FitFailure):
        return {"undefined": result.reason}
    equation, statistics = names.build_equation(fitted, result, use_display_scales=False), result.statistics
    covariance, anova = result.uncertainty.compute_covariance(), statistics.compute_anova()
    output = {
        "equation": equation.to_string(TEXT),
        "coefficients": _serialize_coefficients(result),
        "errors_from": "sigma" if result.absolute_sigma else "scatter",
        "sse": result.sse,
        "residual_sd": result.residual_sd,
        "degrees_of_freedom": result.dof,
        "r_squared": statistics.compute_r_squared(),
        "r_squared_centred": not fitted.data.spec.is_through_origin,
        "adjusted_r_squared": statistics.compute_adjusted_r_squared(),
        "log_likelihood": statistics.compute_log_likelihood(),
        "anova": anova and asdict(anova),
        "covariance": None if covariance is None else covariance.tolist(),
        "rank": statistics.compute_rank(),
        "condition_number": statistics.compute_condition_number(),
    }
    if expansion := result.expansion:
        centred = expansion.compute_coefficients(expansion.centres, Scale(), Scale())[0]
        output["centred"] = {"centre": expansion.centres, "coefficients": centred}
    if isinstance(equation, FormulaEquation):
        output |= {"formula": TEXT.format_expression(equation.curve.formula.node), "origin": equation.curve.origin}
        output |= {"r_squared_centred": True, "remarks": [str(remark) for remark in result.warnings]}
    if has_temporal_x(fitted.data) or has_temporal_y(fitted.data):
        output["displayed"] = _serialize_displayed(fitted, method, result)
    if result.absolute_sigma:
        output["chi_squared"] = result.sse
        output["reduced_chi_squared"] = result.reduced_chi_squared
        output["chi_squared_p_value"] = result.chi_squared_p_value
        output["log_likelihood_known_sigma"] = statistics.compute_log_likelihood(known_sigma=True)
    if result.constraints:
        output["constraints"] = [
            {"text": constraint.text, "active": constraint.active} for constraint in result.constraints
        ]
    if result.direction != "horizontal" and (back_transformed := back_transform_equation(equation)):
        parameters = {
            name: {"value": value, "standard_error": error}
            for name, (value, error) in back_transformed.parameters.items()
        }
        output["law"] = {"equation": back_transformed.equation_text, "parameters": parameters}
    return output


def _serialize_coefficients(result: FitResult) -> dict[str, dict[str, Any]]:
    errors, scaled_errors, output = (
        result.compute_standard_errors(),
        result.compute_standard_errors(from_scatter=True),
        {},
    )
    for index, name in enumerate(result.names):
        output[name] = asdict(result.build_estimate(result.values[index], errors[index]))
        if interval := result.uncertainty.compute_profile_interval(index):
            output[name] |= {"interval": interval, "interval_method": "profile"}
        if result.absolute_sigma:
            output[name]["scaled_standard_error"] = scaled_errors[index]
    return output
