"""Message boxes and simple prompts. Messages are displayed as plain text, never as HTML."""

import traceback
from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QInputDialog,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from lsqgui import __version__
from lsqgui.gui.widgets import create_vertical_layout
from lsqgui.i18n import _


def run_dialog(dialog: QDialog) -> bool:
    """Run `dialog` modally, and return whether it was accepted. It is deleted when the event loop next runs."""
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return accepted


def create_ok_cancel_buttons(dialog: QDialog) -> QDialogButtonBox:
    """Return OK and Cancel buttons that accept and reject `dialog`."""
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _create_message_box(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, "lsqgui", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def show_warning(parent: QWidget, text: str) -> None:
    """Show `text` in a modal warning box."""
    run_dialog(_create_message_box(parent, QMessageBox.Icon.Warning, text))


def show_information(parent: QWidget, text: str) -> None:
    """Show `text` in a modal message box with the application's icon."""
    box = _create_message_box(parent, QMessageBox.Icon.NoIcon, text)
    box.setIconPixmap(QApplication.windowIcon().pixmap(64))
    run_dialog(box)


def prompt_for_choice(parent: QWidget, text: str, answers: Sequence[str], cancel_text: str = "") -> int | None:
    """Show `text` with a button for each of `answers`. Return the index of the one clicked, or None if cancelled.

    `cancel_text` replaces the label of the Cancel button.
    """
    box = _create_message_box(parent, QMessageBox.Icon.Question, text)
    buttons = [box.addButton(answer.replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setEscapeButton(box.addButton(cancel_text or _("Cancel"), QMessageBox.ButtonRole.RejectRole))
    box.setDefaultButton(buttons[0])
    run_dialog(box)
    return next((index for index, button in enumerate(buttons) if button is box.clickedButton()), None)


def prompt_for_item(parent: QWidget, title: str, options: Sequence[str]) -> int | None:
    """Prompt for one of `options` in a combo box. Return its index, or None if cancelled."""
    selected_text, accepted = QInputDialog.getItem(parent, title, f"{title}:".ljust(60), options, editable=False)
    return options.index(selected_text) if accepted else None


def prompt_to_save(
    parent: QWidget, question: str, allow_discard_all: bool = False
) -> Literal["save", "discard", "discard all", "cancel"]:
    """Show `question` with Save, Discard and Cancel, plus Discard all if `allow_discard_all`. Return the choice."""
    buttons = QMessageBox.StandardButton
    box = _create_message_box(parent, QMessageBox.Icon.Question, question)
    box.setStandardButtons(buttons.Save | buttons.Discard | buttons.Cancel)
    box.setDefaultButton(buttons.Save)
    discard_all = box.addButton(_("Discard all"), QMessageBox.ButtonRole.DestructiveRole) if allow_discard_all else None
    run_dialog(box)
    if allow_discard_all and box.clickedButton() is discard_all:
        return "discard all"
    clicked_button = box.standardButton(box.clickedButton())
    if clicked_button == buttons.Save:
        return "save"
    return "discard" if clicked_button == buttons.Discard else "cancel"


def show_list(parent: QWidget, title: str, lines: Sequence[str]) -> None:
    """Show `lines` in a read-only, scrollable dialog."""
    dialog, text_edit = QDialog(parent), QPlainTextEdit()
    dialog.setWindowTitle(title)
    text_edit.setPlainText("\n".join(lines))
    text_edit.setReadOnly(True)
    text_edit.setAccessibleName(title)
    text_edit.setTabStopDistance(text_edit.fontMetrics().horizontalAdvance("Ctrl+Shift+Z, Ctrl+Y "))
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    create_vertical_layout(dialog, text_edit, buttons, margin=10)
    dialog.resize(680, 480)
    run_dialog(dialog)


def create_crash_dialog(error: BaseException) -> QMessageBox:
    """Return a message box for the unhandled `error`, with its traceback and a button that copies it."""
    box = _create_message_box(
        QApplication.activeWindow(),
        QMessageBox.Icon.Critical,
        _("Something went wrong inside lsqgui. Your work is still here; save it to be safe."),
    )
    details = f"lsqgui {__version__}\n{''.join(traceback.format_exception(error))}"
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Close)
    box.addButton(_("Copy details"), QMessageBox.ButtonRole.ActionRole).clicked.connect(
        lambda: QApplication.clipboard().setText(details)
    )
    return box
