"""The context menu of a column header in the data table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from lsqgui.document.document import Document
from lsqgui.editing import columns, settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.gui.dialogs.column import run_column_dialog
from lsqgui.gui.status import StatusLine
from lsqgui.i18n import N_, _


def _assign_axis(workspace: Workspace, index: int, as_x: bool) -> None:
    """Use the column at `index` as x if `as_x`, and otherwise as y. If it is on the other axis, the two are swapped."""
    old_series = workspace.document.current_series
    if as_x:
        new_series = old_series.with_axes((index,), old_series.x[0] if index in old_series.y_columns else old_series.y)
    else:
        new_series = replace(old_series, replicates=()).with_axes(
            tuple(old_series.y if x_index == index else x_index for x_index in old_series.x), index
        )
    settings.set_series(workspace, new_series)


def create_column_menu(parent: QWidget, workspace: Workspace, status: StatusLine, index: int | None) -> QMenu:
    """Return the menu for the table column at `index`. If `index` is None, it has only Add column.

    A command that raises UserError shows its message in `status`.
    """
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def add_action(text: str, command: Callable[[], object], is_enabled: bool = True) -> None:
        def run_command() -> None:
            try:
                command()
            except UserError as error:
                status.show_message(str(error))

        menu.addAction(text, run_command).setEnabled(is_enabled)

    def create_edit_command(undo_text: str, edit: Callable[..., Document], *arguments: int) -> Callable[[], None]:
        return lambda: settings.apply_document_changes(
            workspace, undo_text, edit(workspace.document, index, *arguments)
        )

    if index is not None:
        add_action(_("Edit column…"), partial(run_column_dialog, parent, workspace, index))
    add_action(_("Add column…"), partial(run_column_dialog, parent, workspace))
    if index is None:
        return menu
    table, series = workspace.document.table, workspace.document.current_series
    column, visible_indices = table.columns[index], table.non_empty_columns
    is_measured = column.kind == "number" and not column.formula
    add_action(
        _("Add a column for its uncertainty"),
        create_edit_command(N_("Add column"), columns.with_sigma_column),
        is_measured,
    )
    menu.addSeparator()
    add_action(_("Use as x"), partial(_assign_axis, workspace, index, True), column.is_numeric and series.x != (index,))
    add_action(
        _("Use as y"),
        partial(_assign_axis, workspace, index, False),
        column.is_numeric and series.y_columns != (index,),
    )
    menu.addSeparator()
    for text, step in ((_("Move left"), -1), (_("Move right"), 1)):
        target_index = visible_indices[min(max(visible_indices.index(index) + step, 0), len(visible_indices) - 1)]
        add_action(
            text, create_edit_command(N_("Move column"), columns.move_column, target_index), target_index != index
        )
    add_action(_("Delete column"), create_edit_command(N_("Delete column"), columns.remove_column))
    return menu
