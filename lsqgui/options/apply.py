"""Applies `FitOptions` to a document."""

from dataclasses import replace
from pathlib import Path

from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.table import TEMPORAL_TYPES
from lsqgui.data.transforms import Transform
from lsqgui.document.document import Document
from lsqgui.editing import series as series_edits
from lsqgui.editing.edits import EditState
from lsqgui.editing.settings import build_spec_edit, normalize_formula
from lsqgui.editing.time_axes import pin_time_axes
from lsqgui.errors import UserError
from lsqgui.fitting.inference import derived
from lsqgui.fitting.models.formula import resolve_model
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.fitting.validation import check_settings, list_parameter_names, require_parameters
from lsqgui.i18n import _
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.importers.values import ParsedValues
from lsqgui.options.columns import apply_column_options, apply_series_options, find_column
from lsqgui.options.fit_options import FitOptions, TransformOptions
from lsqgui.options.questions import build_questions
from lsqgui.options.values import drop_none
lazy from lsqgui.editing import reuse
lazy from lsqgui.io import opening


def apply_fit_options(document: Document, options: FitOptions, imported: ParsedValues | None = None) -> Document:
    """Return `document` with `options` applied. Raise UserError for settings that are invalid whatever the data.

    `imported` describes a table that was just read from a file, whose x and y default to the importer's choice.
    """
    if options.template is not None:
        document, imported = reuse.apply_template(_read_template(options.template), document), None
    original = apply_column_options(document, options)
    document = _apply_grouping(_apply_series_and_model(original, options, imported), options)
    document = replace(document, questions=build_questions(document, options))
    document = replace(document, model=pin_time_axes(original, document))
    _validate_settings(document, options)
    return document


def _read_template(path: Path) -> Document:
    template = opening.load_source(path, ImportOptions())
    if not isinstance(template, Document):
        raise UserError(_("--like needs a .lsq document."))
    return template


def _apply_series_and_model(document: Document, options: FitOptions, imported: ParsedValues | None) -> Document:
    """Change both by the window's edit, which also resets the labels, limits and toggles that they invalidate."""
    target, spec = apply_series_options(document, options, imported), build_spec(document.model, options)
    if formula := spec.formula:
        spec = replace(
            spec, model=replace(formula, text=normalize_formula(target.table, target.series[0], formula.text))
        )
    state = EditState(replace(document, table=target.table))
    build_spec_edit(document, replace(target, model=spec)).apply(state)
    edited = replace(state.document, model=spec)  # its time axes are pinned once all series are known
    return edited if len(target.series) == len(document.series) else series_edits.with_series(edited, target.series)


def _apply_grouping(document: Document, options: FitOptions) -> Document:
    if options.replicates:
        y_columns = dict.fromkeys(index for series in document.series for index in series.y_columns)
        document = series_edits.with_replicates(document, list(y_columns))
    if options.group is not None:
        document = series_edits.group_by_column(document, find_column(document.table, options.group, numeric=False))
    if options.shared:
        if len(document.series) < 2:
            raise UserError(_("--share needs several series, from --group or from --y repeated."))
        document = replace(document, model=replace(document.model, shared=tuple(dict.fromkeys(options.shared))))
    return document


def _validate_settings(document: Document, options: FitOptions) -> None:
    column_types = (document.table.columns[k].kind for series in document.series for k in (*series.x, series.y))
    if options.time_unit and not any(column_type in TEMPORAL_TYPES for column_type in column_types):
        raise UserError(_("--time-unit applies to a column of dates or times, and neither x nor y is one."))
    for series in document.series:
        check_settings(data := SeriesData(document.table, series, document.model))
    if options.initial_values:  # a polynomial ignores them, so `check_settings` has not seen their names
        require_parameters(data, dict(options.initial_values))
    if options.derived:
        derived.parse_quantities(
            (*resolve_model(document.model.formula_text).derived, *options.derived), tuple(list_parameter_names(data))
        )


def _apply_transform(transform: Transform, options: TransformOptions) -> Transform:
    if options.scale == 0:
        raise UserError(_("The scale cannot be zero."))
    changes = drop_none(function=options.function, scale=options.scale, offset=options.offset)
    return replace(transform, **changes) if changes else transform


def build_spec(base: FitSpec, options: FitOptions) -> FitSpec:
    """Return `base` with the model, transforms and constraints of `options`. Raise UserError if they conflict."""
    changes = drop_none(
        transform_x=_apply_transform(base.transform_x, options.transform_x),
        transform_y=_apply_transform(base.transform_y, options.transform_y),
        delta=options.delta,
        constraints=options.constraints or None,
        time_unit=options.time_unit,
    )
    is_polynomial = options.degree is not None or options.intercept is False
    if is_polynomial and (options.model is not None or (base.formula and options.degree is None)):
        raise UserError(_("A formula takes the place of --degree and --no-intercept. Give one or the other."))
    if options.model is not None and not options.model.strip():
        raise UserError(_("The formula is empty."))
    if options.model or (base.formula and is_polynomial):  # settings that name the old parameters are dropped
        model = FormulaModel(options.model) if options.model else PolynomialModel()
        base = replace(base, model=model, delta=1.0, constraints=(), shared=())
    if base.polynomial:
        changes["model"] = replace(base.polynomial, **drop_none(degree=options.degree, intercept=options.intercept))
    if options.initial_values:
        base = base.with_initial_values(dict(options.initial_values))
    return replace(base, **changes)
