"""The status bar."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QProgressBar, QSizePolicy, QStatusBar

from lsqgui import progress
from lsqgui.gui.widgets import create_button, create_label, format_tooltip
from lsqgui.i18n import _

StatusAction = tuple[str, Callable[[], object]]
"""The text and callback of a button beside a message."""
_PROGRESS_DELAY_S = 0.06


class StatusLine(QStatusBar):
    """Displays the pointer's coordinates, a message with up to two action buttons, and progress."""

    fit_cancel_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.coordinates_label, self.message = create_label(muted=True), create_label()
        self.message.setObjectName("message")
        self._action_buttons = [create_button("", lambda index=index: self._run_action(index)) for index in range(2)]  # type: ignore[misc]
        self._actions: tuple[StatusAction, ...] = ()
        self._watch_depth = 0
        self._bar = QProgressBar()
        self._fit_bar, self._fit_cancel_button = QProgressBar(), create_button("", self.fit_cancel_requested.emit)
        self._fit_cancel_button.setObjectName("cancel_fit")
        self._fit_cancel_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # leaving a text field would start a new fit
        for bar in (self._bar, self._fit_bar):
            bar.setMaximumWidth(160)
        for text_label, stretch in ((self.coordinates_label, 1), (self.message, 3)):
            text_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            self.addWidget(text_label, stretch)
        for widget in (*self._action_buttons, self._bar, self._fit_bar, self._fit_cancel_button):
            self.addPermanentWidget(widget)
            widget.hide()
        self.setSizeGripEnabled(False)
        self.update_height()

    def update_height(self) -> None:
        """Fix the height for the current font, so that the canvas does not move when a button appears."""
        self.setFixedHeight(self._action_buttons[0].sizeHint().height() + 6)

    def show_message(self, text: str = "", *actions: StatusAction) -> None:
        """Show `text` with a button for each of `actions`. Without arguments, clear the message."""
        if text == self.message.text() and not actions and not self._actions:
            return
        self.message.setText(text)
        self.message.setToolTip(format_tooltip(text))
        self._actions = actions
        for index, widget in enumerate(self._action_buttons):
            widget.setText(actions[index][0] if index < len(actions) else "")
            widget.setVisible(index < len(actions))

    def _run_action(self, index: int) -> None:
        callback = self._actions[index][1]
        self.show_message()
        callback()

    def show_fit_progress(self, fraction: float) -> None:
        """Show that a background fit is `fraction` complete, with its Cancel button."""
        self._fit_bar.setFormat(_("Fitting…"))
        self._fit_bar.setValue(round(fraction * 100))
        self._fit_cancel_button.setText(_("Cancel"))
        self._fit_cancel_button.setToolTip(format_tooltip(_("Esc cancels")))
        self._fit_bar.show()
        self._fit_cancel_button.show()

    def hide_fit_progress(self) -> None:
        self._fit_bar.hide()
        self._fit_cancel_button.hide()

    def show_progress(self, fraction: float) -> None:
        """Paint `fraction` immediately, for work that blocks the event loop."""
        self._bar.setValue(round(fraction * 100))
        self._bar.show()
        if layout := self.layout():
            layout.activate()
        with progress.use_callback(lambda _fraction: None):  # a paint within a paint would crash Qt
            self.repaint()

    @contextmanager
    def watch_progress(self) -> Iterator[None]:
        """Show the progress that the GUI thread reports in this context, at most every `_PROGRESS_DELAY_S`."""
        next_paint_time = time.monotonic() + _PROGRESS_DELAY_S

        def paint_if_due(fraction: float) -> None:
            nonlocal next_paint_time
            if time.monotonic() > next_paint_time and not QApplication.activeModalWidget():
                self.show_progress(fraction)
                next_paint_time = time.monotonic() + _PROGRESS_DELAY_S

        self._watch_depth += 1
        try:
            with progress.use_callback(paint_if_due):
                yield
        finally:
            self._watch_depth -= 1
            if not self._watch_depth:
                self._bar.hide()
