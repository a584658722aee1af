"""A simulated user, who uses only the mouse, the keyboard, the actions and the clipboard.

Each helper waits for pending fits, so that a test reads final results.
"""

import json
import time

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit, QProgressDialog, QWidget

from lsqgui.gui.window import MainWindow

LEFT, PLAIN, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


def wait_for_fits(timeout_s=60):
    """Process events until no window has a background fit."""
    deadline = time.monotonic() + timeout_s
    while any(window.fit_scheduler.is_running for window in MainWindow.open_windows):
        assert time.monotonic() < deadline, f"a fit is still pending after {timeout_s} s"
        time.sleep(0.001)  # QTest.qWait would keep the GIL from the worker
        QApplication.processEvents()


def get_visible_text(widget):
    wait_for_fits()
    return _get_label_text(widget)


def _get_label_text(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget))


def click_button(parent, text):
    (button,) = (b for b in parent.findChildren(QAbstractButton) if b.text().replace("&", "") == text and b.isVisible())
    QTest.mouseClick(button, LEFT, PLAIN, QPoint(8, button.height() // 2))
    wait_for_fits()


def find_field(parent, name):
    wait_for_fits()
    return next(
        w
        for w in parent.findChildren(QWidget)
        if w.accessibleName() == name and w.isVisible() and w.focusPolicy() != Qt.FocusPolicy.NoFocus
    )


def enter_text(widget, text, key=Qt.Key.Key_Return):
    widget.setFocus()
    widget.selectAll()
    widget.insert(text)
    if key:
        QTest.keyClick(widget, key)
    wait_for_fits()


def select_option(combo, text):
    QTest.mouseClick(combo, LEFT)
    combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)
    wait_for_fits()


def click_cell(table, row, column):
    QTest.mouseClick(table.viewport(), LEFT, PLAIN, table.visualRect(table.model().index(row, column)).center())


def answer_with_path(path):
    def answer(dialog):
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return answer


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.canvas = window.findChild(QWidget, "canvas")
        self.answers, self.unexpected_dialogs, self.dialog_texts = [], [], []
        self._answered_dialogs = []
        self.dialog_timer = QTimer()
        self.dialog_timer.timeout.connect(self._poll_dialogs)
        self.dialog_timer.start(5)

    def _poll_dialogs(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog in self._answered_dialogs or isinstance(dialog, QProgressDialog):
            return
        self._answered_dialogs.append(dialog)
        self.dialog_texts.append(_get_label_text(dialog))
        QTimer.singleShot(0, lambda: self._answer_dialog(dialog))

    def _answer_dialog(self, dialog):
        if not self.answers:
            self.unexpected_dialogs.append(get_visible_text(dialog))
            dialog.reject()
            return
        answer = self.answers.pop(0)
        try:
            click_button(dialog, answer) if isinstance(answer, str) else answer(dialog)
        except Exception:
            dialog.reject()
            raise

    def get_action(self, name):
        return self.window.findChild(QAction, name)

    def trigger_action(self, name, *answers):
        """`answers` are for the dialogs that follow: a button's text, or a function of the dialog."""
        self.answers += answers
        self.get_action(name).trigger()
        wait_for_fits()
        QApplication.processEvents()

    def open(self, path, *answers):
        self.trigger_action("open", answer_with_path(path), *answers)

    def map_to_canvas(self, x, y):
        wait_for_fits()
        QApplication.processEvents()
        return self.canvas.mapFromScene(self.canvas.getViewBox().mapViewToScene(QPointF(x, y)))

    def click(self, x, y, button=LEFT, keys=PLAIN):
        QTest.mouseClick(self.canvas.viewport(), button, keys, self.map_to_canvas(x, y))
        wait_for_fits()

    def draw(self, rows):
        self.trigger_action("snap")
        for row in rows:
            self.click(*row)
        self.trigger_action("snap")

    def drag(self, start, end, keys=PLAIN, release=True):
        start, end, viewport = self.map_to_canvas(*start), self.map_to_canvas(*end), self.canvas.viewport()
        QTest.mousePress(viewport, LEFT, keys, start)
        for position in ((start + end) / 2, end):
            QTest.mouseMove(viewport, position)
        if release:
            QTest.mouseRelease(viewport, LEFT, keys, end)
            wait_for_fits()

    def press_key(self, key, keys=PLAIN):
        QTest.keyClick(self.window.focusWidget(), key, keys)
        wait_for_fits()

    def paste(self, text, *answers):
        QApplication.clipboard().setText(text)
        self.trigger_action("paste", *answers)

    def get_copied_text(self, action):
        QApplication.clipboard().clear()
        self.trigger_action(action)
        return QApplication.clipboard().text()

    @property
    def points(self):
        """The selected rows, or all of them."""
        return [
            tuple(float(cell or "nan") for cell in line.split("\t"))
            for line in self.get_copied_text("copy_points").splitlines()[1:]
        ]

    @property
    def results(self):
        return json.loads(self.get_copied_text("copy_json"))

    @property
    def view(self):
        return self.canvas.getViewBox().viewRange()

    @property
    def panel(self):
        return get_visible_text(self.window.findChild(QWidget, "coefficients"))

    @property
    def details(self):
        """The tab in front, under the canvas."""
        return get_visible_text(self.window.findChild(QWidget, "details"))

    @property
    def message(self):
        return self.window.findChild(QLabel, "message").text()
