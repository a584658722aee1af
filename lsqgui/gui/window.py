"""The main window. It owns the views, and redraws the open ones whenever the workspace changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow, QSplitter, QWidget

from lsqgui import i18n
from lsqgui.analysis.analysis import Analysis
from lsqgui.document.document import Document
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.gui import appearance
from lsqgui.gui.canvas.widget import Canvas
from lsqgui.gui.commands.clipboard import Clipboard
from lsqgui.gui.commands.files import FileCommands
from lsqgui.gui.commands.menus import Menus
from lsqgui.gui.commands.shortcuts import ShortcutFilter
from lsqgui.gui.dialogs import messages
from lsqgui.gui.fit_scheduler import FitScheduler
from lsqgui.gui.jobs import POLL_INTERVAL_MS
from lsqgui.gui.label_size_lock import LabelSizeLock
from lsqgui.gui.panels.coefficients import CoefficientPanel
from lsqgui.gui.recovery import Autosaver
from lsqgui.gui.status import StatusLine
from lsqgui.gui.tasks import is_task_running
from lsqgui.gui.widgets import create_vertical_layout
from lsqgui.i18n import _
from lsqgui.io import preferences
from lsqgui.io.preferences import Preferences
from lsqgui.lessons import LESSONS
from lsqgui.plot.core.platform import get_missing_font_warning
from lsqgui.progress import Cancelled
from lsqgui.report.summary import format_accessible_description
lazy from lsqgui.gui.lesson.host import LessonHost
lazy from lsqgui.gui.panels.details import Details
lazy from lsqgui.gui.panels.residuals import ResidualPlots, ResidualStrip
lazy from lsqgui.gui.panels.table import DataTable
lazy from lsqgui.lessons.framework.context import collect_default_settings

_DEFAULT_SIZE = (1180, 700)
_LESSON_WIDTH_FRACTION = 0.6


def _delete_widget(widget: QWidget | None) -> None:
    if widget:
        widget.setParent(widget.window())  # out of its layout at once, and hidden
        widget.setObjectName("")
        widget.deleteLater()


def _get_lesson_defaults(analysis: Analysis) -> dict[str, Any]:
    return collect_default_settings(analysis) if analysis.display.lesson else {}


class MainWindow(QMainWindow):
    """Displays one workspace, which starts with `document`. `open_windows` lists all instances that are not closed."""

    open_windows: ClassVar[list[MainWindow]] = []

    def __init__(self, document: Document | None = None) -> None:
        super().__init__()
        self.open_windows.append(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.preferences = preferences.load_preferences()
        self.theme = appearance.select_theme(self.preferences)
        appearance.apply_appearance(self.theme)
        self.workspace, self.status = Workspace(document, [_get_lesson_defaults]), StatusLine()
        self.fit_scheduler = FitScheduler(self, self.workspace, self.status)
        self.fit_scheduler.state_changed.connect(self.refresh)
        self.files = FileCommands(self, self.workspace, self.status, self.fit_scheduler, lambda: self.theme)
        self.clipboard = Clipboard(self.workspace, self.status, self.files, self.fit_scheduler)
        self.recovery = Autosaver(self, self.workspace, self.status)
        self.canvas = Canvas(self.workspace, self.status, self.theme)
        self.canvas.announced.connect(self._announce)
        self.table: DataTable | None = None
        self.lesson: LessonHost | None = None
        self._residual_plots: ResidualPlots | None = None
        self._residual_strip: ResidualStrip | None = None
        self._details: Details | None = None
        self._displayed_revision = self._refresh_request_count = 0
        self._label_size_lock: LabelSizeLock | None = None
        self.commands: dict[str, QAction] = {}
        self._menus = Menus(self)
        ShortcutFilter(self, self.commands)
        self.canvas.context_menu_requested.connect(self._menus.canvas_menu.popup)

        self._horizontal_splitter, self._vertical_splitter, self._side_pane = (
            QSplitter(),
            QSplitter(Qt.Orientation.Vertical),
            QWidget(),
        )
        self._side_layout = create_vertical_layout(self._side_pane, spacing=0)
        canvas_pane = QWidget()
        self._canvas_layout = create_vertical_layout(canvas_pane, self.canvas, spacing=0)
        self._canvas_layout.setStretch(0, 4)
        self._vertical_splitter.addWidget(canvas_pane)
        for widget, stretch in ((self._vertical_splitter, 1), (self._side_pane, 0)):
            self._horizontal_splitter.addWidget(widget)
            self._horizontal_splitter.setStretchFactor(self._horizontal_splitter.indexOf(widget), stretch)
        for splitter in (self._horizontal_splitter, self._vertical_splitter):
            splitter.setChildrenCollapsible(False)
        self._horizontal_splitter.splitterMoved.connect(self._record_widths)
        central_widget = QWidget()
        self._central_layout = create_vertical_layout(central_widget, self._horizontal_splitter, spacing=0)
        self._central_layout.setStretch(0, 1)
        self.setCentralWidget(central_widget)
        self.setStatusBar(self.status)
        if not self.restoreGeometry(self.preferences.geometry):
            self._apply_default_size()
        self._build_panel()
        self.workspace.listeners.append(self.refresh)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self.refresh()
        self.canvas.setFocus()

    @property
    def widget(self) -> QMainWindow:
        return self

    def new_window(self) -> None:
        MainWindow().show()

    def open_section(self, name: str) -> None:
        """Close any lesson, and focus `name`: "model", "formula", "table", "derived" or a page of the details tabs."""
        self.workspace.update_view_settings(lesson="")
        if name == "model":
            self.panel.open_options()
        elif name == "formula":
            self.panel.focus_formula_field()
        elif name == "table":
            self.update_preferences(table_open=True)
            assert self.table
            self.table.focus_new_row()
        elif name == "derived":
            self.panel.derived_field.focus_field()
        else:
            self._open_details(name).focus_page()

    def _open_details(self, page: str) -> Details:
        if not self._details:
            self._details = Details(self.workspace, self.theme, self.commands, self.fit_scheduler.get_notice)
            self._details.currentChanged.connect(lambda _index: self.refresh())
            self._details.closed.connect(self._close_details)
            self._vertical_splitter.addWidget(self._details)
            self._details.show()
            self._distribute_height()
        self._details.set_page(page)
        self.refresh()
        return self._details

    def _close_details(self) -> None:
        self.canvas.setFocus()
        _delete_widget(self._details)
        self._details = None

    # Layout

    def _apply_default_size(self) -> None:
        available_size = self.screen().availableSize()
        self.resize(min(_DEFAULT_SIZE[0], available_size.width()), min(_DEFAULT_SIZE[1], available_size.height() - 30))

    def _build_panel(self) -> None:
        self._menus.restyle()
        self.status.show_message(get_missing_font_warning())
        self.canvas.setAccessibleName(_("Canvas"))
        self.panel = CoefficientPanel(self.workspace, self.theme, self.commands)
        self._side_layout.addWidget(self.panel)
        self._distribute_width()

    def _distribute_width(self) -> None:
        width, font_scale = self.width(), self.theme.font_size / 13
        side_width = (
            round(width * _LESSON_WIDTH_FRACTION) if self.lesson else round(self.preferences.panel_width * font_scale)
        )
        table = [min(round(self.preferences.table_width * font_scale), (width - side_width) // 2)] if self.table else []
        self._horizontal_splitter.setStretchFactor(
            self._horizontal_splitter.indexOf(self._side_pane), int(bool(self.lesson))
        )
        self._horizontal_splitter.setSizes([*table, width - side_width - sum(table), side_width])

    def _distribute_height(self) -> None:
        self._vertical_splitter.setSizes([5500] + [4500] * (self._vertical_splitter.count() - 1))

    def _record_widths(self) -> None:
        font_scale = self.theme.font_size / 13
        table = round(self.table.width() / font_scale) if self.table else self.preferences.table_width
        panel = self.preferences.panel_width if self.lesson else round(self._side_pane.width() / font_scale)
        self.preferences = replace(self.preferences, table_width=table, panel_width=panel)

    def reset_layout(self) -> None:
        """Restore the default window size and pane widths, and close all optional views."""
        defaults = Preferences()
        self.showNormal()
        self._apply_default_size()
        self._close_details()
        self.update_preferences(table_open=False, table_width=defaults.table_width, panel_width=defaults.panel_width)
        self.workspace.update_view_settings(lesson="", residual_plot=False, residual_panel=False)
        self._distribute_width()

    def update_preferences(self, **changes: Any) -> None:
        """Save and apply `changes`, which are fields of `Preferences`. Language and theme apply to all windows."""
        preferences.save_preferences(**changes)
        if "language" in changes:
            i18n.set_language(changes["language"])
        applies_to_all_windows = bool(changes.keys() & {"language", "theme", "projector"})
        for window in self.open_windows if applies_to_all_windows else [self]:
            window.preferences = replace(window.preferences, **changes)
            window._restyle() if applies_to_all_windows else window.refresh()

    def _restyle(self) -> None:
        """Rebuild the panels for a new language or theme. They hold no document state."""
        if is_task_running():  # the system's colour scheme can change at any time
            QTimer.singleShot(POLL_INTERVAL_MS, self, self._restyle)
            return
        self.theme = self.canvas.theme = appearance.select_theme(self.preferences)
        appearance.apply_appearance(self.theme)
        old_panel, page = self.panel, self._details.page if self._details else ""
        self._show_lesson("")
        for widget in (self.panel, self.table, self._residual_plots, self._residual_strip, self._details):
            _delete_widget(widget)
        self.table = self._residual_plots = self._residual_strip = self._details = None
        self.status.update_height()
        self._build_panel()
        self.panel.copy_state_from(old_panel)
        self.refresh()
        if page:
            self._open_details(page)

    def _show_lesson(self, name: str) -> None:
        """Show the lesson `name` in the side pane and move the panel under the canvas, or reverse that if `name` is
        empty.
        """
        if self.lesson:
            for widget in (self.lesson, self.lesson.heading, self.lesson.task_bar):
                _delete_widget(widget)
        self.lesson = LessonHost(self.workspace, self.theme, name, self.files.load_example) if name else None
        self.canvas.set_highlight("")
        for bar in (self._menus.toolbar, self.status):
            bar.setHidden(bool(self.lesson) and self.preferences.projector)  # more space for the lesson
        self.panel.refresh(self.workspace.analysis)  # at its full height it would enlarge the window
        (self._canvas_layout if self.lesson else self._side_layout).addWidget(self.panel)
        if self.lesson:
            self._close_details()
            self._side_layout.addWidget(self.lesson)
            self.lesson.setUpdatesEnabled(False)  # so that input is processed between building it and painting it
            QTimer.singleShot(1, self.lesson, partial(self.lesson.setUpdatesEnabled, True))
            self._central_layout.insertWidget(0, self.lesson.heading)
            self._central_layout.addWidget(self.lesson.task_bar)
            self.lesson.highlight_changed.connect(self.canvas.set_highlight)
            self.canvas.hover_key_changed.connect(self.lesson.set_hover_key)

    def change_lesson_step(self, is_forward: bool) -> None:
        """Go to the open lesson's next step if `is_forward`, and otherwise to its previous one."""
        if self.lesson:
            self.lesson.go_forward() if is_forward else self.lesson.go_back()

    def _open_and_close_views(self) -> None:
        """Create and delete optional views to match the settings, so that a closed view costs nothing."""
        workspace, previous_views = self.workspace, (self.table, bool(self.lesson))
        lesson = workspace.document.display.lesson if workspace.document.display.lesson in LESSONS else ""
        if lesson != (self.lesson.lesson if self.lesson else ""):
            self._show_lesson(lesson)
        if self.preferences.table_open != bool(self.table):
            _delete_widget(self.table)
            self.table = (
                DataTable(workspace, self.status, self.theme, self.commands) if self.preferences.table_open else None
            )
            if self.table:
                self.table.cells_copied.connect(self.clipboard.copy_cells)
                self._horizontal_splitter.insertWidget(0, self.table)
        if (workspace.document.display.residual_plot and not lesson) != bool(self._residual_plots):
            _delete_widget(self._residual_plots)
            self._residual_plots = None if self._residual_plots else ResidualPlots(workspace, self.theme)
            if self._residual_plots:
                self._vertical_splitter.insertWidget(1, self._residual_plots)
                self._distribute_height()
        if (workspace.document.display.residual_panel and not lesson) != bool(self._residual_strip):
            _delete_widget(self._residual_strip)
            self._residual_strip = None if self._residual_strip else ResidualStrip(workspace, self.theme, self.canvas)
            if self._residual_strip:
                self._canvas_layout.addWidget(self._residual_strip, 1)
        if previous_views != (self.table, bool(self.lesson)):
            self._distribute_width()

    # State

    def refresh(self) -> None:
        """Redraw the views. A reentrant call, from a field that loses the focus and commits an edit, is queued."""
        self._refresh_request_count += 1
        if self._refresh_request_count == 1:
            try:
                while request_count := self._refresh_request_count:
                    self._redraw()
                    self._refresh_request_count -= request_count
            finally:
                self._refresh_request_count = 0

    def _redraw(self) -> None:
        workspace = self.workspace
        if self._displayed_revision != workspace.history.revision:
            self._displayed_revision = workspace.history.revision
            self.status.show_message()
        self.fit_scheduler.update_job(with_comparison=self._details is not None and self._details.page == "compare")
        with self.status.watch_progress():
            self._open_and_close_views()
            analysis = self.lesson.refresh(workspace.analysis) if self.lesson else workspace.analysis
            self._vertical_splitter.setVisible(not self.lesson or self.lesson.needs_canvas)
            for view in (self.panel, self.table, self._residual_plots, self._residual_strip, self._details):
                if not analysis.current.data.is_current:
                    return  # a field has lost the focus and made an edit, whose redraw follows
                if view:
                    view.refresh(analysis)
            self.canvas.refresh(analysis, self.lesson.overlay if self.lesson else ())
        if self._label_size_lock and analysis.is_dragging:
            self._label_size_lock.release_overflowing_labels()
        elif self._label_size_lock:
            self._label_size_lock.release_all_labels()
            self._label_size_lock = None
        elif analysis.is_dragging:
            self._label_size_lock = LabelSizeLock(self)
        if not (analysis.is_dragging or self.canvas.is_moving_view):  # neither changes the menus or the title
            self._refresh_menus_and_title()

    def _refresh_menus_and_title(self) -> None:
        workspace = self.workspace
        self._menus.refresh()
        name = (workspace.document.name or _("Untitled")).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] — lsqgui")
        self.setWindowModified(workspace.history.is_modified)
        if (
            description := format_accessible_description(workspace.analysis.current)
        ) != self.canvas.accessibleDescription():
            self.canvas.setAccessibleDescription(description)
            self._announce(description)

    def _announce(self, description: str) -> None:
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self.canvas, description))

    def run_command(self, command: Callable[[], object]) -> bool:
        """Call `command`, report a `UserError` or cancellation, and return whether it completed.

        During a task `command` is ignored: the modal dialog blocks input, but a native menu may still trigger
        one.
        """
        if is_task_running():
            return False
        if isinstance(line_edit := self.focusWidget(), QLineEdit) and line_edit.isModified():
            # Moving the focus commits the typed text, so that Save and Quit include it.
            (self.table if self.table and self.table.isAncestorOf(line_edit) else self.canvas).setFocus()
        try:
            with self.status.watch_progress():
                return command() is not False
        except UserError as error:
            messages.show_warning(self, str(error))
        except Cancelled:
            self.status.show_message(_("Cancelled."))
        return False

    def paste(self) -> None:
        """Paste the clipboard at the table's current cell if the table has the focus, and otherwise as new data."""
        self.clipboard.paste(
            QApplication.clipboard().text(),
            self.table.destination if self.table and self.focusWidget() is self.table else None,
        )

    # Events

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasText() or event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        files = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        command = partial(self.files.open, files[0]) if files else partial(self.clipboard.paste, data.text(), None)
        event.acceptProposedAction()
        QTimer.singleShot(
            0, self, partial(self.run_command, command)
        )  # a dialog during the drop would freeze its source

    def closeEvent(self, event: QCloseEvent) -> None:
        if self in self.open_windows:
            if not self.run_command(self.files.confirm_close):
                event.ignore()
                return
            current = self.preferences
            preferences.save_preferences(
                geometry=bytes(self.saveGeometry().data()),
                table_width=current.table_width,
                panel_width=current.panel_width,
            )
            self.fit_scheduler.discard_job()
            self.recovery.finish()
            self.open_windows.remove(self)
