"""Saving a figure, with a preview."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QSizePolicy, QWidget

from lsqgui.document.figure import PIXELS_PER_UNIT
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.figures import build_named_figure
from lsqgui.gui.dialogs.figure_form import IMAGE_FORMATS, FigureForm
from lsqgui.gui.dialogs.messages import show_warning
from lsqgui.gui.dialogs.paths import prompt_for_save_path
from lsqgui.gui.figure_view import ARROW_KEY_DIRECTIONS, get_arrow_step
from lsqgui.gui.tasks import TaskRunner
from lsqgui.gui.widgets import create_button, create_label, create_row, create_vertical_layout
from lsqgui.i18n import _
from lsqgui.plot.core.axes_transform import AxesTransform
from lsqgui.plot.export import files as export
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import compute_legend_position
from lsqgui.progress import Cancelled
from lsqgui.report.captions import format_caption


class _Preview(QWidget):
    """Displays the page scaled to fit. Dragging the legend emits `legend_moved`."""

    legend_moved = Signal(tuple)

    def __init__(self) -> None:
        super().__init__()
        self._figure, self._page, self._image = Figure([]), export.Page(), QImage()
        self._axes_transform: AxesTransform | None = None
        self._drag_offset: QPointF | None = None
        self.setAccessibleName(_("Preview"))
        self.setMinimumSize(420, 340)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def show_page(self, figure: Figure, page: export.Page) -> None:
        self._figure, self._page, self._image = figure, page, QImage()
        self.update()

    @property
    def _page_rect(self) -> QRectF:
        size = self._page.rect.size().scaled(self.width() - 2, self.height() - 2, Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2), size)

    def _map_to_page(self, event: QMouseEvent) -> QPointF:
        return (event.position() - self._page_rect.topLeft()) * (
            self._page.width / self._page.zoom / self._page_rect.width()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        page_rect = self._page_rect
        page = replace(self._page, scale=page_rect.width() / self._page.width * self.devicePixelRatioF())
        if self._image.size().toTuple() != page.bitmap_size:
            self._image = QImage(*page.bitmap_size, QImage.Format.Format_RGB32)
            self._image.fill(page.theme.get_color("paper"))
            self._axes_transform = next(iter(export.paint_figure(self._figure, page, self._image, vector=False)), None)
            self._image.setDevicePixelRatio(self.devicePixelRatioF())
        with QPainter(self) as painter:
            painter.drawImage(page_rect.topLeft(), self._image)
            painter.setPen(self.palette().mid().color())
            painter.drawRect(page_rect.adjusted(-1, -1, 0, 0))

    def _move_legend(self, shift: QPointF) -> None:
        if self._axes_transform and self._axes_transform.legend_box:
            self.legend_moved.emit(
                compute_legend_position(self._axes_transform.legend_box.translated(shift), self._axes_transform)
            )

    def _is_on_legend(self, position: QPointF) -> bool:
        """Return whether `position` hits the legend, which is above the axes if it does not fit inside them."""
        transform = self._axes_transform
        return bool(
            transform
            and (transform.legend_box.contains(position) if transform.legend_box else 0 < position.y() < transform.top)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._axes_transform and self._is_on_legend(position := self._map_to_page(event)):
            self._drag_offset = (
                position - self._axes_transform.legend_box.topLeft()
                if self._axes_transform.legend_box
                else QPointF(10, 10)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = self._map_to_page(event)
        if self._drag_offset is None or not self._axes_transform:
            self.setCursor(
                Qt.CursorShape.OpenHandCursor if self._is_on_legend(position) else Qt.CursorShape.ArrowCursor
            )
        elif self._axes_transform.legend_box:
            self._move_legend(position - self._drag_offset - self._axes_transform.legend_box.topLeft())
        else:
            self.legend_moved.emit(compute_legend_position(QRectF(position, position), self._axes_transform))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_offset = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROW_KEY_DIRECTIONS:
            self._move_legend(QPointF(*get_arrow_step(event)))
        else:
            event.ignore()


class ExportDialog(QDialog):
    """Edits the figure settings and saves the image through `run_task`. Closing it stores the settings as one edit."""

    def __init__(self, parent: QWidget, workspace: Workspace, run_task: TaskRunner) -> None:
        super().__init__(parent)
        self._run_task = run_task
        self._workspace = workspace
        self.saved_path: Path | None = None
        self.setWindowTitle(_("Save image"))
        self._form, self._preview, self._info_label = (
            FigureForm(workspace.analysis),
            _Preview(),
            create_label(muted=True),
        )
        self._form.changed.connect(self._update_preview)
        self._preview.legend_moved.connect(lambda position: self._form.set_legend_position(position=position))
        save = create_button(_("Save…"), self.accept)
        save.setDefault(True)
        buttons = create_button(_("Copy caption"), self._copy_caption), create_button(_("Close"), self.reject), save
        self._form.setFixedWidth(max(self._form.sizeHint().width(), self.fontMetrics().averageCharWidth() * 50))
        upper_row = create_row(self._preview, self._form, stretch_index=0)
        create_vertical_layout(
            self, upper_row, create_row(self._info_label, *buttons, stretch_index=0), margin=12, spacing=10
        ).setStretch(0, 1)
        self.resize(1100, 600)
        self._update_preview()

    def _build_figure(self) -> Figure:
        return build_named_figure(
            self._form.analysis, self._form.figure_combo.value, autoscale=self._form.range_combo.value
        )

    def _update_preview(self) -> None:
        page = export.Page.from_settings(self._form.figure)
        size = f"{page.width / PIXELS_PER_UNIT['cm']:.1f} × {page.height / PIXELS_PER_UNIT['cm']:.1f} cm"
        if self._form.figure.page.format in (".png", ".jpg"):
            size = _(
                "{size}, {width} × {height} pixels", size=size, width=page.bitmap_size[0], height=page.bitmap_size[1]
            )
        self._info_label.setText(size)
        self._preview.show_page(self._build_figure(), page)

    def _copy_caption(self) -> None:
        QApplication.clipboard().setText(format_caption(self._form.analysis))
        self._info_label.setText(_("Copied."))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a text field commits the text, and does not accept the dialog."""
        if not (isinstance(self.focusWidget(), QLineEdit) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def accept(self) -> None:
        """Ask for a path and save. After a failure or cancellation the dialog stays open."""
        self._preview.setFocus()  # commits the text that is being typed
        suffix = self._form.figure.page.format
        path = prompt_for_save_path(
            self, self._workspace.document, IMAGE_FORMATS[suffix], suffix, other_suffixes=export.FORMATS
        )
        if path:
            try:
                self._run_task(
                    partial(
                        export.save_figure, self._build_figure(), export.Page.from_settings(self._form.figure), path
                    )
                )
            except Cancelled:
                return
            except UserError as error:
                show_warning(self, str(error))
                return
            self.saved_path = path
            super().accept()

    def done(self, result: int) -> None:
        self._preview.setFocus()
        settings.apply_figure_draft(self._workspace, self._form.analysis.document)
        super().done(result)
