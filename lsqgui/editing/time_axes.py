"""Preserves the meaning of constraints, initial values and derived quantities on date and time axes.

They are entered in the displayed unit, relative to the displayed origin. Both depend on the data by default, so an edit
could change what `tau = 20` means. While any is in use, the unit and origin are stored in the fit specification.
"""

import re
from dataclasses import replace

from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.coordinates import get_time_unit
from lsqgui.document.document import Document
from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import choose_coordinates, get_scales, has_temporal_x, has_temporal_y
from lsqgui.fitting.displayed import compute_parameter_units
from lsqgui.fitting.models.formula_coordinates import (
    find_shifted_parameters,
    get_formula_coordinates,
    parse_model_formula,
)
from lsqgui.fitting.spec import FitSpec


def _has_parameter_settings(spec: FitSpec) -> bool:
    return bool(spec.constraints or spec.initial_values)


def _convert_parameter_settings(old: SeriesData, new: SeriesData) -> FitSpec:
    """Return the spec of `new` with its constraints and initial values converted from the time unit of `old`."""
    try:
        old_units, new_units = compute_parameter_units(old), compute_parameter_units(new)
    except UserError:
        return new.spec
    ratios = {name: new_units[name] / unit for name, unit in old_units.items() if new_units[name] != unit}

    def convert_name(match: re.Match[str]) -> str:
        ratio = ratios.get(match[0], 1)
        return (
            match[0] if ratio == 1 else f"({match[0]}*{ratio:.15g})" if ratio > 1 else f"({match[0]}/{1 / ratio:.15g})"
        )

    spec = new.spec.with_initial_values({k: value / ratios.get(k, 1) for k, value in new.spec.initial_values.items()})
    return replace(spec, constraints=tuple(re.sub(r"\w+", convert_name, text) for text in spec.constraints))


def pin_time_axes(old: Document, new: Document) -> FitSpec:
    """Return the fit specification of `new`, which replaces `old`, with the time unit and origins that it relies on."""
    spec, is_same_axes = (
        new.model,
        (old.current_series.x, old.current_series.y) == (new.current_series.x, new.current_series.y),
    )
    if _has_parameter_settings(old.model) and not (is_same_axes and _has_parameter_settings(spec)):
        spec = replace(spec, x_origin=None, y_origin=None)
    if is_same_axes and replace(spec, time_unit=old.model.time_unit) == old.model != spec:
        spec = _convert_parameter_settings(
            *(SeriesData(new.table, new.current_series, version) for version in (old.model, spec))
        )
    if not (_has_parameter_settings(spec) or new.questions.derived):
        return spec
    all_series_data = [SeriesData(new.table, series, spec) for series in new.series]
    series_data = all_series_data[new.current_index]
    is_x_temporal, is_y_temporal = has_temporal_x(series_data), has_temporal_y(series_data)
    if not (is_x_temporal or is_y_temporal):
        return spec
    series_data.coordinates = choose_coordinates(all_series_data)
    (x_scale, y_scale), needs_origin = (
        get_scales(series_data),
        _has_parameter_settings(spec) and not spec.is_through_origin,
    )
    if spec.formula:
        try:
            x_scale, formula = get_formula_coordinates(series_data).x_scale, parse_model_formula(series_data)
        except UserError:
            return spec
        # Otherwise the origin follows the fitted range, which keeps amplitudes finite.
        referenced_names = {*re.findall(r"\w+", " ".join(spec.constraints)), *spec.initial_values}
        needs_origin = bool(referenced_names & {*formula.location_parameters, *find_shifted_parameters(formula)})
    return replace(
        spec,
        time_unit=get_time_unit(x_scale if is_x_temporal else y_scale),
        x_origin=x_scale.origin if is_x_temporal and needs_origin else spec.x_origin,
        y_origin=y_scale.origin if is_y_temporal and needs_origin else spec.y_origin,
    )
