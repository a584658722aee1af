"""Random input through the real widgets. Any exception or Qt warning fails the test."""

import os
import random
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QSlider,
    QTabBar,
    QWidget,
)

from lsqgui.editing.workspace import Workspace
from lsqgui.gui.figure_view import FigureView
from lsqgui.i18n import get_language
from lsqgui.io import opening
from lsqgui.io.importers.options import ImportOptions
from lsqgui.io.lsq import archive
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.plot.marks.fit_range import FitRange
from lsqgui.report.as_json import format_results_json
from lsqgui.report.summary import summarise_fit
from tests.gui.user import LEFT, PLAIN, SHIFT, answer_with_path, enter_text, wait_for_fits
from tests.io.test_documents import get_contents

Key = Qt.Key
KEYS = [
    Key.Key_Left,
    Key.Key_Right,
    Key.Key_Up,
    Key.Key_Down,
    Key.Key_Return,
    Key.Key_Delete,
    Key.Key_Escape,
    Key.Key_N,
    Key.Key_P,
    Key.Key_L,
]
TEXTS = [
    "0",
    "1",
    "-2.5",
    "0.05",
    "273.15",
    "1e200",
    "1e-200",
    "",
    "?",
    "a + b = 1",
    "b <= 0; a >= 0",
    "c1 >= 0",
    "1;2;3",
    "A*exp(-x/tau)",
    "a*b*x + c",
    "g = 1/a",
    "2 ± 0.1",
    "A: 1 2\n3",
]
PASTES = [
    "1\t2\n2\t5\n4\t4",
    "x,y1,y2\n1,2,2.5\n2,3,3.1\n4,7,6\n5,8,9\n,4,5",
    "t,v,s\n2024-01-05,3,1\n2024-03-09,4,0\n2025-01-01,9,2\n2025-02-01,,1",
    "1e150 1e-150\n2e150 3e-150\n4e150 2e-150",
    "x",
    "5",
]
NEED_DIALOGS = {
    "new_window",
    "open",
    "review_import",
    "save",
    "save_as",
    "save_image",
    "save_handout",
    "export_table",
    "close",
    "quit",
    "axes",
    "choose_columns",
    "list_skipped",
    "shortcuts",
    "about",
}
LAB_WORK = [
    *("fit_stretch", "add_series", "split_series", "stack_replicates", "add_column", "example_simpson"),
    *("show_compare", "show_calibrate", "derive", "type_formula", "show_means"),
]
SEEDS = range(int(os.environ.get("LSQGUI_MONKEYS", "4")))


def agree(dialog):
    """By its OK button. A form that objects stays open, and is then cancelled."""
    box = dialog.findChild(QDialogButtonBox)
    if ok := box and box.button(QDialogButtonBox.StandardButton.Ok):
        ok.click()
    if dialog.isVisible():
        dialog.reject()


class Monkey:
    def __init__(self, user, seed, folder):
        self.user, self.window, self.random, self.file = user, user.window, random.Random(seed), folder / "more.csv"

    def spot(self, widget):
        return QPoint(self.random.randrange(widget.width()), self.random.randrange(widget.height()))

    def point_or_spot(self):
        points, frame = self.window.workspace.analysis.current.data.points, self.user.canvas.axes_transform
        if len(points) and self.random.random() < 0.5:
            row = self.random.randrange(len(points))
            place = QPointF(frame.x_to_pixel(float(points.x[row])), frame.y_to_pixel(float(points.y[row])))
            if frame.rect.contains(place) and points.drawable_mask[row]:
                return place.toPoint()
        return self.spot(self.user.canvas)

    def click(self):
        button = self.random.choice([LEFT] * 5 + [Qt.MouseButton.RightButton])
        QTest.mouseClick(self.user.canvas.viewport(), button, PLAIN, self.point_or_spot())
        if menu := QApplication.activePopupWidget():
            menu.close()

    def drag(self, widget=None):
        start, widget = self.spot(widget) if widget else self.point_or_spot(), widget or self.user.canvas.viewport()
        keys = self.random.choice([PLAIN, PLAIN, SHIFT])
        QTest.mousePress(widget, LEFT, keys, start)
        QTest.mouseMove(widget, self.spot(widget))
        if widget is self.user.canvas.viewport() and self.random.random() < 0.2:
            self.random.choice([self.action, self.key, self.history])()
            QTest.mouseMove(widget, self.spot(widget))
        QTest.mouseRelease(widget, LEFT, keys, self.spot(widget))

    def hover(self):
        QTest.mouseMove(self.user.canvas.viewport(), self.point_or_spot())

    def wheel(self):
        place, angle = QPointF(self.spot(self.user.canvas)), QPoint(0, self.random.choice([120, -120, 9000, -9000]))
        QApplication.sendEvent(
            self.user.canvas.viewport(),
            QWheelEvent(
                place, place, QPoint(), angle, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
            ),
        )

    def key(self):
        QTest.keyClick(self.user.canvas, self.random.choice(KEYS))

    def action(self):
        QApplication.clipboard().setText(self.random.choice(PASTES))
        name = self.random.choice(sorted(self.window.commands.keys() - NEED_DIALOGS))
        if name in ("replace_data", "add_file"):
            self.file.write_text(self.random.choice(PASTES))
            self.user.answers.insert(0, answer_with_path(self.file))
        elif name == "choose_curve":
            self.user.answers.insert(0, self.choose)
        self.user.trigger_action(name)

    def choose(self, gallery):
        models = gallery.findChild(QListWidget)
        models.setCurrentRow(self.random.randrange(models.count()))
        gallery.accept()

    def lab_work(self):
        """These would otherwise be few among the many commands."""
        self.user.trigger_action(self.random.choice(LAB_WORK))
        frame = self.user.canvas.axes_transform
        for pixel in (
            stretch.locate_handles(frame).values()
            if (stretch := FitRange.from_series(self.window.workspace.analysis.current))
            else ()
        ):
            port, grip = self.user.canvas.viewport(), QPoint(round(pixel), frame.top + 5)
            QTest.mousePress(port, LEFT, PLAIN, grip)
            QTest.mouseMove(port, grip := self.spot(port))
            QTest.mouseRelease(port, LEFT, PLAIN, grip)

    def history(self):
        self.user.trigger_action(self.random.choice(["undo", "undo", "redo"]))

    def reveal(self):
        self.window.workspace.update_view_settings(hide_fit=False, locked=False, fits={})
        self.user.trigger_action(self.random.choice(["edit_model", "fit_view", "fit_view"]))

    def control(self):
        kinds = QComboBox | QLineEdit | QPlainTextEdit | QSlider | QTabBar | QAbstractButton | FigureView
        found = [
            w
            for w in self.window.centralWidget().findChildren(QWidget)
            if isinstance(w, kinds) and w.isVisible() and w.isEnabled()
        ]
        widget = self.random.choice([*found, self.window.table])
        if isinstance(widget, QLineEdit):
            enter_text(widget, self.random.choice(TEXTS))
        elif isinstance(widget, QPlainTextEdit):
            widget.setPlainText(self.random.choice(TEXTS))
        elif isinstance(widget, QComboBox | QSlider):
            QTest.keyClick(
                widget, self.random.choice([Key.Key_Down, Key.Key_Down, Key.Key_Up, Key.Key_Home, Key.Key_End])
            )
        elif isinstance(widget, QTabBar):
            widget.setCurrentIndex(self.random.randrange(widget.count()))
        elif isinstance(widget, FigureView):
            self.drag(widget.viewport())
        elif isinstance(widget, QAbstractButton):
            if not isinstance(widget, QPushButton) or (self.window.lesson and self.window.lesson.isAncestorOf(widget)):
                QTest.mouseClick(widget, LEFT)
        elif widget:
            target = self.random.choice([widget.viewport(), widget.horizontalHeader().viewport()])
            QTest.mouseClick(target, LEFT, PLAIN, self.spot(target))
            QTest.keyClick(widget, self.random.choice([Key.Key_5, Key.Key_Delete, Key.Key_Down]))

    def act(self):
        acts = {
            self.click: 5,
            self.drag: 3,
            self.hover: 1,
            self.wheel: 0.4,
            self.key: 2,
            self.action: 4,
            self.history: 1.5,
            self.lab_work: 0.7,
            self.control: 7,
            self.reveal: 0.5,
        }
        self.user.answers[:] = [agree] * 2  # a question, and perhaps a refusal of its answer
        self.random.choices(list(acts), list(acts.values()))[0]()
        QApplication.processEvents()
        wait_for_fits()
        self.user.answers.clear()


def is_in_panel(found, shown):
    """A formula is typeset, and known by its numbers."""
    return (found.latex or found.equation_text in shown) and all(
        f"{entry.text} {entry.unit}".rstrip() in shown for entry in found.coefficients
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_panel_always_equals_a_fresh_fit_and_the_work_can_be_saved(user, seed, tmp_path):
    monkey, workspace, last = Monkey(user, seed, tmp_path), user.window.workspace, None
    for step in range(750):
        monkey.act()
        document = workspace.document
        if step % 25 == 0:
            archive.save(document, tmp_path / "work.lsq")
            assert get_contents(opening.load_source(tmp_path / "work.lsq", ImportOptions())) == get_contents(document)
        if last != (
            last := (get_contents(document), document.questions, get_language())
        ):  # else the last fresh fit stands
            fresh = Workspace(replace(document, table=document.table.copy()))
            expected = format_results_json(fresh.analysis)
        assert format_results_json(workspace.analysis) == expected
        shown = user.panel.splitlines()
        staged = build_step_context(fresh.analysis, lesson) if (lesson := document.display.lesson) else None
        fitted = (staged.analysis if staged else fresh.analysis).current
        if len(document.table) and not (staged and (staged.awaits_prediction or staged.step.canvas is None)):
            assert all(
                is_in_panel(summarise_fit(fitted, kind, bool(lesson), not lesson), shown)
                for kind in fitted.shown_methods
            )
