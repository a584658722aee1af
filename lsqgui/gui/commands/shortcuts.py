"""Keeps the window's shortcuts working while a text field has the focus."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

_TEXT_EDITING_ACTIONS = ("undo", "redo", "copy_points", "paste", "select_all")
"""In a text field, the shortcuts of these actions apply to its text."""


class ShortcutFilter(QObject):
    """On X11, Qt's text fields override Emacs key bindings such as Ctrl+E, which disables the window's shortcuts."""

    def __init__(self, window: QWidget, actions: Mapping[str, QAction]) -> None:
        super().__init__(window)
        self._actions = [action for name, action in actions.items() if name not in _TEXT_EDITING_ACTIONS]
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        # An application-wide filter would call Python for every event of a drag.
        application.focusChanged.connect(self._filter_text_field)

    def _filter_text_field(self, _previous: QWidget | None, focused: QWidget | None) -> None:
        if isinstance(focused, QLineEdit | QPlainTextEdit) and focused.window() is self.parent():
            focused.installEventFilter(self)

    def eventFilter(self, receiver: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride):
            return False
        sequence = QKeySequence(event.keyCombination())
        has_control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        return has_control and any(action.isEnabled() and sequence in action.shortcuts() for action in self._actions)
