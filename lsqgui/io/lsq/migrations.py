"""Migration of documents from earlier format versions to the current one."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.computed import update_computed_columns
from lsqgui.data.coordinates import TIME_FACTORS
from lsqgui.data.table import Column, is_time_of_day
from lsqgui.data.units import split_name_and_unit
from lsqgui.document.document import Document
from lsqgui.errors import UserError
from lsqgui.expressions.parsing import insert_product_signs
from lsqgui.fitting.coordinates import choose_coordinates, has_temporal_x, has_temporal_y
from lsqgui.fitting.models.formula import find_model_key
from lsqgui.fitting.models.formula_coordinates import get_formula_coordinates
from lsqgui.fitting.spec import FormulaModel
from lsqgui.io.lsq import schema

_V1_SERIES_KEYS = ("x", "y", "weights", "sigma_x", "sigma_y")
_V1_FIT_DEFAULTS = {"y_on_x": True, "x_on_y": True, "orthogonal": False}
_POWER_OPERATOR = r"\s*(?:\^|\*\*)"
_V1_STEP_NUMBERS = {
    "loss": (1, 2, 3, 6, 7),
    "matrices": (1, 5, 6),
    "projection": (1, 4, 5),
    "likelihood": (1, 2, 4, 5, 6, 7, 8),
    "posterior": (1, 3, 5, 7),
    "constraints": (4, 1, 2, 3),
}
"""For each lesson, the current number of each step of version 1."""


def _migrate_version_1(old: dict[str, Any]) -> dict[str, Any]:
    """Convert to version 2: move the column roles from the model to a series, and the fit toggles into dicts."""
    model, display = dict(old["model"]), dict(old["display"])
    series = {role: model.pop(role) for role in _V1_SERIES_KEYS if role in model}
    display["fits"] = {fit: display.pop(fit, default) for fit, default in _V1_FIT_DEFAULTS.items()}
    display["residuals_of"] = {fit: display.pop(f"{fit}_residuals", True) for fit in _V1_FIT_DEFAULTS}
    settings = display["lesson_settings"] = dict(display.get("lesson_settings", {}))
    for lesson, steps in _V1_STEP_NUMBERS.items():
        step = settings.get(f"{lesson}.step", 1 if display.get("lesson") == lesson else 0)
        if step in range(1, len(steps) + 1):
            settings[f"{lesson}.step"] = steps[int(step) - 1]
    other_items = {key: value for key, value in old.items() if key != "labels"}
    return other_items | {"series": [series], "model": model, "figure": {"labels": old["labels"]}, "display": display}


def _migrate_version_2(old: dict[str, Any]) -> dict[str, Any]:
    """Move each series' σ to its column, and the headers of its stacked replicates too.

    Where one column needs two different σ, the later series fits a computed copy of it.
    """
    columns, all_series = [dict(column) for column in old["columns"]], [dict(series) for series in old["series"]]
    sigmas_by_series = [{axis: series.pop(f"sigma_{axis}", None) for axis in "xy"} for series in all_series]
    sigmas = [sigma for pair in sigmas_by_series for sigma in pair.values() if sigma]
    has_sigma = bool(sigmas) or any(column.get("sigma") for column in columns)
    # A propagated σ that is in use must not change because an input gets the σ of its series.
    is_frozen = any(s["kind"] == "column" and columns[int(s["value"])].get("is_propagated") for s in sigmas)
    assigned_indices = set(range(len(columns))) if is_frozen else set()
    for series, pair in zip(all_series, sigmas_by_series, strict=True):
        x = series["x"] = list(series.get("x", [0]))
        if readings := series.pop("readings", None):
            columns[series.get("y", 1)]["stacked_from"] = readings
        for axis, index in (("x", x[0]), ("y", series.get("y", 1))):
            series[f"use_sigma_{axis}"] = bool(pair[axis]) or not has_sigma
            if pair[axis] and index in assigned_indices and columns[index].get("sigma") != pair[axis]:
                columns.append(_copy_column(columns, index))
                index = len(columns) - 1
                series[axis] = [index, *x[1:]] if axis == "x" else index
            if pair[axis]:
                columns[index]["sigma"] = pair[axis]
                assigned_indices.add(index)
    return old | {"columns": columns, "series": all_series}


def _copy_column(columns: list[dict[str, Any]], index: int) -> dict[str, Any]:
    source = msgspec.convert(columns[index], Column)
    name, unit = split_name_and_unit(source)
    return {"name": f"{name} #{len(columns) + 1}", "kind": source.kind, "unit": unit, "formula": f"[@{index + 1}]"}


def migrate_description(old: dict[str, Any], version: int) -> schema.Description:
    """Return the description of a document of an earlier `version` in the present schema."""
    return msgspec.convert(_migrate_version_2(_migrate_version_1(old) if version == 1 else old), schema.Description)


def migrate_document(document: Document, version: int) -> Document:
    """Complete the migration from `version` with the steps that need the table's values. Raises UserError."""
    table = document.table
    if version == 1:  # version 1 stored times of day as dates in 1970
        is_time = [column.kind == "date" and is_time_of_day(table[index]) for index, column in enumerate(table.columns)]
        table.set_columns([replace(c, kind="time") if is_time[k] else c for k, c in enumerate(table.columns)])
    return (
        _pin_day_unit(_migrate_formula_syntax(replace(document, table=update_computed_columns(table))))
        if version < 3
        else document
    )


def _map_expressions(document: Document, rewrite: Callable[[str], str]) -> Document:
    """Return `document` with `rewrite` applied to its constraints and to the expressions of its derived quantities."""
    spec = replace(document.model, constraints=tuple(map(rewrite, document.model.constraints)))
    derived = tuple(_rewrite_definition(text, rewrite) for text in document.questions.derived)
    return replace(document, model=spec, questions=replace(document.questions, derived=derived))


def _rewrite_definition(text: str, rewrite: Callable[[str], str]) -> str:
    name, sign, expression = text.rpartition("=")
    return name + sign + rewrite(expression)


def _migrate_formula_syntax(document: Document) -> Document:
    """Keep the meaning of a formula that version 3 refuses: A(1 − x), a parameter y, or a parameter e beside e^x."""
    if not (formula := document.model.formula_text) or find_model_key(formula):
        return document
    with suppress(UserError):
        formula = insert_product_signs(formula)
    parameter_names = "[ye]" if re.search(rf"\be{_POWER_OPERATOR}", formula) else "y"

    def rename(text: str) -> str:
        return re.sub(rf"\b(?!e{_POWER_OPERATOR})({parameter_names})\b", r"\1_0", text)

    initial_values = frozendict({rename(name): value for name, value in document.model.initial_values.items()})
    spec = replace(
        document.model,
        model=FormulaModel(_rewrite_definition(formula, rename), initial_values),
        shared=tuple(map(rename, document.model.shared)),
    )
    return _map_expressions(replace(document, model=spec), rename)


def _has_time_factor(text: str) -> bool:
    return any(float(number) in TIME_FACTORS for number in re.findall(r"(?<![\w.])[0-9]+(?:\.[0-9]+)?", text))


def _pin_day_unit(document: Document) -> Document:
    """Make days the displayed unit if constraints, initial values or derived quantities rely on it.

    Before version 3, constraints, initial values and derived quantities counted in days since 1970, whatever was
    displayed. A derived quantity that converts no unit itself was meant as it was displayed, and needs no change.
    """
    spec, derived = document.model, document.questions.derived
    all_series_data = [SeriesData(document.table, series, spec) for series in document.series]
    series_data = all_series_data[document.current_index]
    is_temporal = has_temporal_x(series_data) or has_temporal_y(series_data)
    if not is_temporal or not (spec.constraints or spec.initial_values or any(map(_has_time_factor, derived))):
        return document
    spec = replace(spec, time_unit="day")
    if not spec.formula:
        return replace(document, model=replace(spec, x_origin=0.0, y_origin=0.0))
    all_series_data = [SeriesData(document.table, series, spec) for series in document.series]
    all_series_data[0].coordinates = choose_coordinates(all_series_data)
    try:
        coordinates = get_formula_coordinates(all_series_data[0])
    except UserError:  # the panel explains what is wrong with the formula
        return replace(document, model=spec)
    origins = {name: scale.origin for name, scale in coordinates.parameter_scales.items() if scale.origin}

    def add_origins(text: str) -> str:
        """Write each location, which now counts from the origin, as the number of days that it used to be."""
        return re.sub(
            r"\w+", lambda match: f"({match[0]} + {origins[match[0]]!r})" if match[0] in origins else match[0], text
        )

    initial_values = {name: value - origins.get(name, 0.0) for name, value in spec.initial_values.items()}
    spec = replace(spec.with_initial_values(initial_values), x_origin=coordinates.x_scale.origin if origins else None)
    return _map_expressions(replace(document, model=spec), add_origins)
