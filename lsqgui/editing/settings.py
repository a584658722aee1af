"""Commands on the whole document, the fit specification, the figure settings and the manual line."""

from contextlib import suppress
from dataclasses import astuple, replace
from typing import Any

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.series import Series, Style
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.data.units import split_name_and_unit
from lsqgui.document.document import Document, DocumentChanges, Unknown, ViewSettings, ViewSettingsChanges
from lsqgui.document.figure import FigureSettings, Labels, Limits
from lsqgui.editing.edits import Edit, Replace, ReplaceArrays, diff_view_settings
from lsqgui.editing.roles import with_roles
from lsqgui.editing.series import apply_fit_range
from lsqgui.editing.time_axes import pin_time_axes
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.fitting.methods import FIT_METHODS
from lsqgui.fitting.models.formula import rename_predictor_to_x
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.fitting.validation import check_constraints, list_parameter_names
from lsqgui.i18n import N_


def open_document(workspace: Workspace, label: str, document: Document, clean: bool = False) -> None:
    """Replace the whole document in one undo step called `label`. `clean` marks the result as unmodified."""
    workspace.edit(label, Replace.from_document(document), clean=clean)


def open_recovered_document(workspace: Workspace, document: Document) -> None:
    """Open a recovered `document` and clear the undo stack, so that undo cannot discard its only copy."""
    open_document(workspace, "", document)
    workspace.history.clear_undo_stack()
    workspace.update_view_settings()


def replace_data(workspace: Workspace, label: str, document: Document, clean: bool = False) -> None:
    """Open `document`, keeping the open lesson and the view toggles that `document` leaves at their defaults."""
    old_settings, new_settings = workspace.document.display, document.display
    lesson_steps = {key: value for key, value in old_settings.lesson_settings.items() if key.endswith(".step")}
    reset_settings: ViewSettingsChanges = {
        "view": new_settings.view,
        "locked": new_settings.locked,
        "current": 0,
        "first_guess": None,
        "lesson_settings": lesson_steps,
    }
    changes = diff_view_settings(ViewSettings(), new_settings) | reset_settings
    display = replace(replace(old_settings, fits=_filter_fit_overrides(workspace.document, document)), **changes)
    open_document(workspace, label, replace(document, display=display), clean)


def clear_document(workspace: Workspace) -> None:
    """Replace the document with an empty one."""
    replace_data(workspace, N_("Clear"), Document(), clean=True)


def _filter_fit_overrides(old: Document, new: Document) -> dict[str, bool]:
    """Return the visibility overrides of `old`, without those of fit methods whose default differs in `new`."""
    before, after = (SeriesData(document.table, document.current_series, document.model) for document in (old, new))
    changed_keys = {
        method.key for method in FIT_METHODS if method.is_shown_by_default(before) != method.is_shown_by_default(after)
    }
    return {key: is_shown for key, is_shown in old.display.fits.items() if key not in changed_keys}


def build_spec_edit(old: Document, new: Document) -> Replace:
    """Return the edit that sets the series and the fit specification of `new`, and resets what they invalidate."""
    spec = pin_time_axes(old, new)
    document_changes: DocumentChanges = {"series": new.series, "model": spec}
    display_changes: ViewSettingsChanges = {"fits": _filter_fit_overrides(old, new)}
    old_series, new_series = old.current_series, new.current_series
    is_y_changed = (new_series.y, spec.transform_y) != (old_series.y, old.model.transform_y)
    # With several predictors the horizontal axis shows the fitted y.
    is_x_changed = (new_series.x, spec.transform_x) != (old_series.x, old.model.transform_x) or (
        is_y_changed and len(new_series.x) > 1
    )
    if is_x_changed or is_y_changed:
        labels = old.figure.labels
        remaining_labels = Labels(labels.title, "" if is_x_changed else labels.x, "" if is_y_changed else labels.y)
        limits = replace(old.figure.limits, left=None, right=None) if is_x_changed else old.figure.limits
        limits = replace(limits, bottom=None, top=None) if is_y_changed else limits
        document_changes |= {"guess": None, "figure": replace(old.figure, labels=remaining_labels, limits=limits)}
        display_changes["view"] = None
    return Replace(document_changes, display_changes)


def _list_table_edits(old: Document, new: Document) -> list[Edit]:
    return [ReplaceArrays.from_diff(old.table, new.table)] if new.table is not old.table else []


def set_fit_spec(workspace: Workspace, spec: FitSpec, roles: SeriesRoles | None = None) -> None:
    """Set the fit specification, and the current series' columns, σ and weights if `roles` is given."""
    old = workspace.document
    new = replace(with_roles(old, roles) if roles else old, model=spec)
    if (new.series, new.model, new.table.columns) != (old.series, old.model, old.table.columns):
        workspace.edit(N_("Change model"), *_list_table_edits(old, new), build_spec_edit(old, new))


def set_series(workspace: Workspace, series: Series) -> None:
    """Replace the current series with `series`, using the σ of its columns."""
    document = workspace.document
    set_fit_spec(workspace, document.model, SeriesRoles.from_series(document.table.columns, series))


def apply_document_changes(workspace: Workspace, label: str, new: Document, *extra_edits: Edit) -> None:
    """Apply the table, series, fit specification and view settings of `new`, then `extra_edits`, as one undo step."""
    old = workspace.document
    display_changes = diff_view_settings(old.display, new.display)
    document_changes: DocumentChanges = {"series": new.series, "model": new.model, "measured": True}
    workspace.edit(label, *_list_table_edits(old, new), Replace(document_changes, display_changes), *extra_edits)


def build_range_edit(old: Document, start: float | None, end: float | None) -> Replace:
    """Return the edit that sets the fit range. A `start` or `end` of None is unbounded."""
    return Replace({"series": apply_fit_range(old, start, end)})


def set_range(workspace: Workspace, start: float | None, end: float | None) -> None:
    """Set the fit range. A `start` or `end` of None is unbounded."""
    if (edit := build_range_edit(workspace.document, start, end)).fields["series"] != workspace.document.series:
        workspace.edit(N_("Change the stretch"), edit)


def normalize_formula(table: Table, series: Series, formula: str) -> str:
    """Return `formula` with the name of the x column replaced by x, if `series` has one predictor."""
    if not formula or len(series.x) != 1:
        return formula
    return rename_predictor_to_x(formula, split_name_and_unit(table.columns[series.x[0]])[0])


def build_spec_with_model(old: Document, degree: int = 1, formula: str = "") -> FitSpec:
    """Return the fit specification of `old` with `formula` as its model, or else a polynomial of `degree`.

    Constraints, initial values and shared parameters that the new model invalidates are dropped.
    """
    formula = normalize_formula(old.table, old.current_series, formula)
    model = FormulaModel(formula) if formula else PolynomialModel(degree, not old.model.is_through_origin)
    spec = replace(old.model, model=model)
    if not (formula or old.model.formula):
        return spec if model == old.model.model else replace(spec, shared=())
    series_data = SeriesData(old.table, old.current_series, spec)
    names = list_parameter_names(series_data)

    def is_valid_constraint(constraint: str) -> bool:
        with suppress(UserError):
            check_constraints(SeriesData(old.table, old.current_series, replace(spec, constraints=(constraint,))))
            return True
        return False

    return replace(
        spec.with_initial_values({name: value for name, value in old.model.initial_values.items() if name in names}),
        constraints=tuple(filter(is_valid_constraint, spec.constraints)),
        shared=tuple(name for name in spec.shared if name in names),
    )


def set_analysis_requests(
    workspace: Workspace,
    *,
    derived: tuple[str, ...] | None = None,
    predictions: tuple[tuple[float, ...], ...] | None = None,
    unknowns: tuple[Unknown, ...] | None = None,
    unknowns_text: str | None = None,
) -> None:
    """Set fields of the document's `AnalysisRequests`. An argument of None leaves its field unchanged."""
    old = workspace.document.questions
    requests = replace(
        old,
        derived=old.derived if derived is None else derived,
        predictions=old.predictions if predictions is None else predictions,
        unknowns=old.unknowns if unknowns is None else unknowns,
        unknowns_text=old.unknowns_text if unknowns_text is None else unknowns_text,
    )
    if requests != old:
        spec = pin_time_axes(workspace.document, replace(workspace.document, questions=requests))
        workspace.edit(N_("Change what is asked"), Replace({"questions": requests, "model": spec, "measured": True}))


def reset_fit_spec(workspace: Workspace) -> None:
    """Restore the default fit specification, with one predictor and no weights or σ."""
    current = workspace.document.current_series
    set_fit_spec(workspace, FitSpec(), SeriesRoles(replace(current, x=current.x[:1], weights=None)))


def _get_axis_settings(figure: FigureSettings) -> tuple[bool, bool, bool, Limits]:
    return figure.log_x, figure.log_y, figure.raw_axes, figure.limits


def build_figure_edit(old: Document, figure: FigureSettings, style: Style | None = None) -> Replace:
    """Return the edit that sets `figure`, and the `style` of the current series if given."""
    old_figure, series = old.figure, list(old.series)
    series[old.current_index] = replace(old.current_series, style=style or old.current_series.style)
    if figure.raw_axes != old_figure.raw_axes and figure.limits == old_figure.limits:
        figure = replace(figure, limits=Limits())  # they were in other units
    is_same_axes = _get_axis_settings(figure) == _get_axis_settings(old_figure)
    return Replace(
        {"figure": figure, "series": tuple(series), "measured": True}, {} if is_same_axes else {"view": None}
    )


def set_figure(workspace: Workspace, **changes: Any) -> None:
    """Set the fields in `changes` of the figure settings, and move the view to any new limits."""
    old = workspace.document
    figure, display_changes = replace(old.figure, **changes), ViewSettingsChanges()
    limit_pairs = zip(astuple(old.figure.limits), astuple(figure.limits), strict=True)
    if "limits" in changes and not any(
        new_limit is None and old_limit is not None for old_limit, new_limit in limit_pairs
    ):
        # Sides without a limit keep their current position.
        display_changes["view"] = Analysis.from_document(
            replace(old, figure=figure), workspace.analysis
        ).apply_axis_limits(workspace.analysis.view)
    if figure != old.figure:
        workspace.edit(N_("Change figure"), build_figure_edit(old, figure), Replace({}, display_changes))
    elif display_changes:
        workspace.update_view_settings(**display_changes)


def apply_figure_draft(workspace: Workspace, draft: Document) -> None:
    """Apply the figure settings, series styles and view settings of `draft`, an edited copy of the document."""
    old = workspace.document
    display_changes = diff_view_settings(old.display, draft.display)
    if (draft.figure, draft.series) != (old.figure, old.series):
        document_changes: DocumentChanges = {"figure": draft.figure, "series": draft.series, "measured": True}
        workspace.edit(N_("Change figure"), Replace(document_changes, display_changes))
    elif display_changes:
        workspace.update_view_settings(**display_changes)


def commit_manual_line(workspace: Workspace, manual_line: ManualLine) -> None:
    """Set the manual line, as one undo step."""
    workspace.edit(N_("Move my line"), Replace({"guess": manual_line}))
