"""Small input dialogs, and the label and limit fields that they share with the figure form."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.table import TEMPORAL_TYPES, Column
from lsqgui.document.figure import Labels, Limits
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.expressions.parsing import parse_constant
from lsqgui.gui.dialogs.messages import create_ok_cancel_buttons, run_dialog
from lsqgui.gui.widgets import create_form_layout, create_label
from lsqgui.i18n import _
from lsqgui.io.importers.typed import parse_cell_value
from lsqgui.plot.figures.scatter import build_axes
from lsqgui.plot.figures.typed_limits import LIMIT_LABELS, LIMIT_NAMES, format_limit, format_view_limit, parse_limits
from lsqgui.report.labels import format_axis_labels


def _run_form_dialog[T](
    parent: QWidget, title: str, fields: Sequence[tuple[str, QLineEdit]], parse: Callable[[], T]
) -> T | None:
    """Show `fields` in a dialog, and return the result of `parse`, or None if the dialog is cancelled.

    If `parse` raises ValueError, its message is displayed and the dialog stays open.
    """
    dialog, error_label, results = QDialog(parent), create_label(wrap=True), list[T]()
    dialog.setWindowTitle(title)
    buttons = create_ok_cancel_buttons(dialog)

    def accept() -> None:
        try:
            results.append(parse())
        except ValueError as error:
            error_label.setText(str(error))
        else:
            dialog.accept()

    buttons.accepted.disconnect()
    buttons.accepted.connect(accept)
    create_form_layout(dialog, [*fields, ("", error_label), ("", buttons)]).setContentsMargins(12, 12, 12, 12)
    dialog.setMinimumWidth(380)
    return results[0] if run_dialog(dialog) else None


def prompt_for_numbers(parent: QWidget, title: str, columns: Sequence[Column]) -> list[float] | None:
    """Prompt for one value for each of `columns`, and return the values, or None if cancelled.

    A temporal column takes a date or time, and any other a constant expression.
    """
    fields = [(column.label, QLineEdit()) for column in columns]

    def parse_values() -> list[float]:
        texts = zip(columns, (field.text() for _name, field in fields), strict=True)
        return [
            parse_cell_value(column, text) if column.kind in TEMPORAL_TYPES else parse_constant(text)
            for column, text in texts
        ]

    return _run_form_dialog(parent, title, fields, parse_values)


def prompt_for_text(parent: QWidget, title: str, name: str, text: str) -> str | None:
    """Prompt for a line of text labelled `name`, initially `text`. Return it stripped, or None if cancelled."""
    field = QLineEdit(text)
    field.selectAll()
    return _run_form_dialog(parent, title, [(name, field)], lambda: field.text().strip())


class LabelFields:
    """Line edits for the figure's title and axis labels. `rows` holds them as (label, field) pairs."""

    def __init__(self, analysis: Analysis) -> None:
        labels = analysis.document.figure.labels
        self.rows = [
            (_("Title"), QLineEdit(labels.title)),
            (_("x label"), QLineEdit(labels.x)),
            (_("y label"), QLineEdit(labels.y)),
        ]
        self.update_placeholders(analysis)

    def update_placeholders(self, analysis: Analysis) -> None:
        """Show the default axis labels of `analysis` as placeholders."""
        default_labels = format_axis_labels(analysis.current, analysis.document.figure.raw_axes)
        for (_name, field), default in zip(self.rows[1:], default_labels, strict=True):
            field.setPlaceholderText(default)

    @property
    def labels(self) -> Labels:
        return Labels(*(field.text() for _name, field in self.rows))


class LimitFields:
    """Line edits for the four axis limits. An empty field means an automatic limit, shown as its placeholder."""

    def __init__(self, analysis: Analysis) -> None:
        self.fields = {end: QLineEdit() for end in LIMIT_NAMES}
        self.rows = list(zip(map(_, LIMIT_LABELS), self.fields.values(), strict=True))
        self.update_fields(analysis)

    def update_fields(self, analysis: Analysis) -> None:
        """Fill the fields from the limits and the view of `analysis`."""
        plot_axes = build_axes(analysis)
        for end, field in self.fields.items():
            field.setText(format_limit(analysis.document.figure.limits, end, plot_axes))
            field.setPlaceholderText(format_view_limit(analysis.view, end, plot_axes))

    def parse_limits(self, analysis: Analysis) -> Limits:
        """Return the entered limits for the axes of `analysis`. Raise ValueError if they are invalid."""
        texts = {end: field.text() for end, field in self.fields.items()}
        return parse_limits(analysis.document.figure.limits, texts, build_axes(analysis))


def edit_axes(parent: QWidget, workspace: Workspace) -> None:
    """Prompt for the axis limits and labels, and apply them to the figure as one undo step."""
    limit_fields, label_fields = LimitFields(workspace.analysis), LabelFields(workspace.analysis)
    if limits := _run_form_dialog(
        parent,
        _("Axes and labels"),
        limit_fields.rows + label_fields.rows,
        lambda: limit_fields.parse_limits(workspace.analysis),
    ):
        settings.set_figure(workspace, labels=label_fields.labels, limits=limits)
