"""Commands on series, fit ranges and replicates. Each may raise `UserError`, and then changes nothing."""

from dataclasses import replace

import numpy as np

from lsqgui.data.uncertainty import SeriesRoles, list_fitted_columns
from lsqgui.document.document import Document
from lsqgui.editing import series as series_edits
from lsqgui.editing import settings
from lsqgui.editing.roles import is_transferable, with_new_roles
from lsqgui.errors import UserError
from lsqgui.gui.commands.context import CommandContext
from lsqgui.gui.dialogs import forms, messages
from lsqgui.i18n import N_, _
lazy from lsqgui.gui.dialogs.columns import ColumnsDialog, prompt_for_columns


def _propose_next_roles(document: Document) -> SeriesRoles:
    """Propose the next unused x and y columns, or else the next y with the same x, with the last series' σ if it
    applies.
    """
    table, last_series = document.table, document.series[-1]
    used_columns = {index for series in document.series for index in list_fitted_columns(table.columns, series)}

    def find_next_unused(column: int, candidates: list[int]) -> int:
        return next((index for index in candidates if index > column and index not in used_columns), column)

    x, y = last_series.x, find_next_unused(last_series.y, series_edits.find_numbered_columns(table, last_series.y))
    if y == last_series.y:
        y = find_next_unused(y, list(table.numeric_columns))
    else:
        x = tuple(find_next_unused(index, series_edits.find_numbered_columns(table, index)) for index in last_series.x)
    old_roles = SeriesRoles.from_series(table.columns, last_series)
    new_roles = old_roles.with_axes(table.columns, x, y)
    return SeriesRoles(
        new_roles.series,
        new_roles.sigma_x
        or (old_roles.sigma_x if is_transferable(document, old_roles.sigma_x, last_series.x[0], x[0]) else None),
        new_roles.sigma_y
        or (old_roles.sigma_y if is_transferable(document, old_roles.sigma_y, last_series.y, y) else None),
    )


def add_series(window: CommandContext) -> None:
    """Ask for the columns of a new series, and add it."""
    document = window.workspace.document
    dialog = ColumnsDialog(window.widget, document, window.theme, _propose_next_roles(document))
    dialog.setWindowTitle(_("Add a series"))
    if messages.run_dialog(dialog):
        roles = dialog.chooser.roles
        if len(roles.series.x) != len(document.current_series.x):
            raise UserError(_("Every series needs the same number of predictors."))
        document = series_edits.add_series(document, roles.series)
        document = with_new_roles(document, replace(roles, series=document.current_series))
        settings.apply_document_changes(window.workspace, N_("Add a series"), document)


def split_series(window: CommandContext) -> None:
    """Ask for a grouping column, and create one series for each of its values."""
    document = window.workspace.document
    table, fitted_columns = (
        document.table,
        {index for series in document.series for index in (*series.x, *series.y_columns)},
    )
    other_columns = sorted(
        (index for index in table.non_empty_columns if index not in fitted_columns),
        key=lambda index: table.columns[index].is_numeric,
    )
    if not other_columns:
        raise UserError(_("Add a column that says which series each row belongs to."))
    choices = [*other_columns, *([None] if document.current_series.group else [])]
    names = [_("One series of all the rows") if index is None else table.columns[index].label for index in choices]
    if (index := messages.prompt_for_item(window.widget, _("Split by a column"), names)) is not None:
        settings.apply_document_changes(
            window.workspace, N_("Split by a column"), series_edits.group_by_column(document, choices[index])
        )


def rename_series(window: CommandContext) -> None:
    workspace = window.workspace
    if (
        name := forms.prompt_for_text(window.widget, _("Rename the series"), _("Name"), workspace.analysis.current.name)
    ) is not None:
        settings.set_series(workspace, replace(workspace.document.current_series, name=name))


def remove_series(window: CommandContext) -> None:
    workspace = window.workspace
    settings.apply_document_changes(
        workspace, N_("Remove the series"), series_edits.remove_current_series(workspace.document)
    )


def stack_replicates(window: CommandContext) -> None:
    """Ask which y columns are replicates, and combine them into one series."""
    document = window.workspace.document
    table, series = document.table, document.current_series
    candidates = [index for index in table.numeric_columns if index not in series.x]
    used_columns = {
        index for other_series in document.series if other_series.replicates for index in other_series.y_columns
    }
    unused_columns = [index for index in candidates if index not in used_columns] or candidates
    suggested = [
        index
        for index in series_edits.find_numbered_columns(
            table, series.y if series.y in unused_columns else unused_columns[0]
        )
        if index in unused_columns
    ]
    question = _("Tick the columns that repeat one measurement. They become one series, with a point for each reading.")
    if selected := prompt_for_columns(
        window.widget, _("Replicates"), question, table, candidates, suggested if suggested[1:] else unused_columns
    ):
        settings.apply_document_changes(
            window.workspace, N_("Replicates"), series_edits.with_replicates(document, selected)
        )


def toggle_fit_range(window: CommandContext) -> None:
    """Remove the fit range, or set it to the interquartile range of the visible x, so that both edges can be
    dragged.
    """
    workspace = window.workspace
    series_data, view = workspace.analysis.current.data, workspace.analysis.value_view
    if series_data.series.has_range:
        settings.set_range(workspace, None, None)
        return
    points = series_data.points
    x = np.repeat(series_data.table[series_data.series.x[0]], series_data.replicate_count)
    x = x[points.drawable_mask & (points.x >= view.left) & (points.x <= view.right)]
    if len(x) < 2:
        raise UserError(_("A stretch needs at least two points in view."))
    start, end = np.quantile(x, [0.25, 0.75], method="nearest").tolist()
    settings.set_range(workspace, start, end)
