"""The window's shortcuts while a text field has the focus."""

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QDialog

from tests.helpers import SIMPLE_POINTS

CONTROL = Qt.KeyboardModifier.ControlModifier


class X11KeyBindings(QObject):
    """Overrides Ctrl+E and Ctrl+K, as a text field does on X11 but not on the offscreen platform."""

    def eventFilter(self, receiver, event):
        is_binding = event.type() == QEvent.Type.ShortcutOverride and event.key() in (Qt.Key.Key_E, Qt.Key.Key_K)
        if is_binding:
            event.accept()
        return is_binding


@pytest.mark.parametrize("action", ["type_formula", "derive", "show_predict", "show_calibrate"])
def test_window_shortcuts_work_in_text_fields(user, action):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("select_all")
    user.trigger_action(action)
    text_field = user.window.focusWidget()
    text_field.installEventFilter(X11KeyBindings(text_field))
    user.canvas.setFocus()
    text_field.setFocus()
    user.press_key(Qt.Key.Key_K, CONTROL)
    assert user.window.workspace.document.table.excluded.all()
    user.trigger_action("undo")
    text_field.setFocus()
    user.answers.append(QDialog.reject)
    user.press_key(Qt.Key.Key_E, CONTROL)
    assert len(user.dialog_texts) == 1


def test_text_editing_shortcuts_stay_with_the_field(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("type_formula")
    text_field = user.window.focusWidget()
    text_field.setText("a*x")
    user.press_key(Qt.Key.Key_A, CONTROL)
    assert (text_field.selectedText(), len(user.window.workspace.analysis.selection.rows)) == ("a*x", 0)
