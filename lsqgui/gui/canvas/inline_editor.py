"""Inline editing of the title, the axis labels and the axis limits on the canvas."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from lsqgui.document.figure import Labels
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.status import StatusLine
from lsqgui.i18n import N_, _
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.figures.scatter import build_axes
from lsqgui.plot.figures.typed_limits import LIMIT_LABELS, LIMIT_NAMES, format_limit, format_view_limit, parse_limits
from lsqgui.report.labels import format_axis_labels

_ACCESSIBLE_NAMES = {
    "title": N_("Title"),
    "x": N_("x label"),
    "y": N_("y label"),
    **dict(zip(LIMIT_NAMES, LIMIT_LABELS, strict=True)),
}


def compute_editable_regions(transform: AxesTransform, em: int) -> dict[str, QRectF]:
    """Return the pixel rectangle of each editable region, by name. `em` is the font size in pixels.

    "title", "x" and "y" are labels. "left", "right", "bottom" and "top" are limits, each covering the nearest third of
    its axis's tick labels.
    """
    tick_labels_left, limit_width, limit_height = 1.9 * em, transform.width / 3, transform.height / 3
    tick_labels_width, tick_labels_top = transform.left - tick_labels_left - 4, transform.bottom + 4
    return {
        "title": QRectF(transform.left, 1, transform.width, transform.top - 3),
        "x": QRectF(transform.left + transform.width / 4, transform.bottom + 1.7 * em, transform.width / 2, 1.5 * em),
        "y": QRectF(1, transform.top + transform.height / 4, tick_labels_left - 1, transform.height / 2),
        "left": QRectF(transform.left, tick_labels_top, limit_width, 1.3 * em),
        "right": QRectF(transform.right - limit_width, tick_labels_top, limit_width, 1.3 * em),
        "bottom": QRectF(tick_labels_left, transform.bottom - limit_height, tick_labels_width, limit_height),
        "top": QRectF(tick_labels_left, transform.top, tick_labels_width, limit_height),
    }


def find_editable_region(transform: AxesTransform, em: int, position: QPointF) -> str | None:
    """Return the name of the editable region that contains the pixel `position`, or None."""
    return next(
        (name for name, rect in compute_editable_regions(transform, em).items() if rect.contains(position)), None
    )


class InlineEditor(QLineEdit):
    """A line edit over `canvas` for one editable region. Enter or loss of focus commits the text; Esc discards it."""

    def __init__(self, canvas: QWidget, workspace: Workspace, status: StatusLine) -> None:
        super().__init__(canvas)
        self._canvas, self._workspace, self._status, self._region = canvas, workspace, status, ""
        self.closed_by_click = False
        """Whether a click on the canvas closed the editor, and the canvas has yet to receive that mouse press."""
        self.hide()

    def start_editing(self, region: str, transform: AxesTransform, em: int) -> None:
        """Show the editor over `region`, filled with its current text. `em` is the font size in pixels."""
        analysis, rect = self._workspace.analysis, compute_editable_regions(transform, em)[region]
        figure, width, height = (
            analysis.document.figure,
            (10 if region in LIMIT_NAMES else 26) * em,
            self.sizeHint().height(),
        )
        if region in LIMIT_NAMES:
            default_text = format_view_limit(transform.view, region, build_axes(analysis))
            text = format_limit(figure.limits, region, build_axes(analysis))
            hint = _("Type the limit, or leave it empty to follow the data.")
        else:
            x, y = format_axis_labels(analysis.current, figure.raw_axes)
            default_text = {"title": _("Title"), "x": x, "y": y}[region]
            text = {"title": figure.labels.title, "x": figure.labels.x, "y": figure.labels.y}[region]
            text = text or ("" if region == "title" else default_text)
            hint = _("Between $ signs, T^2, x_0 and \\sigma are typeset.")
        anchors = {"left": rect.topLeft(), "right": rect.topRight(), "bottom": rect.bottomLeft(), "top": rect.topLeft()}
        center = anchors.get(region, rect.center())
        left = min(max(0, round(center.x() - width / 2)), self._canvas.width() - width)
        top = min(max(0, round(center.y() - height / 2)), self._canvas.height() - height)
        self._region = region
        self.setGeometry(QRect(left, top, width, height))
        self.setAccessibleName(_(_ACCESSIBLE_NAMES[region]))
        self.setPlaceholderText(default_text)
        self.setText(text)
        self.show()
        self.setFocus()
        self.selectAll()
        self._status.show_message(hint)

    def _commit_text(self) -> bool:
        """Write the text to the document. Return False, with the reason in the status bar, for an invalid limit."""
        workspace, region = self._workspace, self._region
        figure = workspace.document.figure
        if not self.isModified():
            return True
        if region not in LIMIT_NAMES:
            texts = {"title": figure.labels.title, "x": figure.labels.x, "y": figure.labels.y, region: self.text()}
            settings.set_figure(workspace, labels=Labels(texts["title"], texts["x"], texts["y"]))
            return True
        try:
            settings.set_figure(
                workspace, limits=parse_limits(figure.limits, {region: self.text()}, build_axes(workspace.analysis))
            )
        except ValueError as error:
            self._status.show_message(str(error))
            return False
        return True

    def _close_editor(self) -> None:
        self.setModified(False)
        if self.hasFocus():
            self._canvas.setFocus()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.key() == Qt.Key.Key_Escape or (is_enter and self._commit_text()):
            self._status.show_message()
            self._close_editor()
        elif not is_enter:
            super().keyPressEvent(event)
        event.accept()  # otherwise the canvas would also handle the arrow keys

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.closed_by_click = event.reason() == Qt.FocusReason.MouseFocusReason and self._canvas.hasFocus()
            self._commit_text()
            self._close_editor()
