import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QProgressDialog

from lsqgui import progress
from lsqgui.gui import application, recovery
from lsqgui.gui.window import MainWindow
from lsqgui.io import atomic, opening, preferences
from tests.gui.test_saving import copies
from tests.gui.user import LEFT, PLAIN, answer_with_path, click_button, enter_text, find_field, select_option
from tests.helpers import SIMPLE_POINTS


@pytest.mark.parametrize("text", ["1,5;2,25\n", "1,5\t2,25\n"])
def test_pasting_decimal_commas(user, text):
    user.paste(text)
    assert user.points == [(1.5, 2.25)]


def test_a_paste_replaces_in_one_step_or_appends(user):
    user.draw(SIMPLE_POINTS)
    user.paste("no numbers here")
    assert "Cannot read the clipboard" in user.message
    assert user.points == SIMPLE_POINTS
    user.paste("7 8\n9 9\n")
    click_button(user.window, "Append instead")
    assert user.points == [*SIMPLE_POINTS, (7, 8), (9, 9)]
    user.trigger_action("undo")
    assert user.points == SIMPLE_POINTS


def test_a_dropped_file_opens_and_lists_its_skipped_rows(user, file_of):
    def read(dialog):
        assert find_field(dialog, "Skipped rows").toPlainText() == "Row 3: y holds “<b>?</b>”"
        dialog.reject()

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(file_of("x,y\n1,1\n2,3\n3,<b>?</b>\n")))])
    user.window.dropEvent(QDropEvent(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))
    user.qtbot.waitUntil(lambda: "Rows skipped: 1" in user.panel)
    user.trigger_action("list_skipped", read)


def test_save_never_overwrites_an_imported_file(user, file_of):
    path = file_of(SIMPLE_POINTS)
    before = path.read_bytes()
    user.open(path)
    user.trigger_action("lock_points")
    user.click(2, 2)
    assert user.window.isWindowModified()
    user.trigger_action("save", answer_with_path(path.with_suffix("")))
    assert (path.read_bytes(), user.window.isWindowModified()) == (before, False)
    points = user.points
    user.trigger_action("example_weak")
    user.trigger_action("save", lambda dialog: dialog.reject())  # nor does an example go over the saved work
    user.open(preferences.load_preferences().recent[0])
    assert user.points == points


def test_unsaved_work_is_not_discarded_without_asking(user, file_of, tmp_path):
    user.draw(SIMPLE_POINTS)
    user.open(file_of(b"not a zip", "broken.lsq"), "OK")
    assert "damaged" in user.dialog_texts[-1]
    user.open(file_of([(5, 5)]), "Cancel")
    user.trigger_action("close", "Cancel")
    user.trigger_action("close", "Save", lambda dialog: dialog.reject())
    assert (user.window.isVisible(), user.points) == (True, SIMPLE_POINTS)


@pytest.mark.parametrize(
    ("kind", "name", "start"),
    [
        ("PNG", "out.png", b"\x89PNG"),
        ("JPEG", "out.jpg", b"\xff\xd8"),
        ("SVG", "out.svg", b"<?xml"),
        ("PDF", "out.pdf", b"%PDF"),
    ],
)
def test_the_export_dialog(user, tmp_path, kind, name, start):
    def fill(dialog):
        enter_text(find_field(dialog, "Title"), "Trial", key=None)
        select_option(find_field(dialog, "Format"), kind)
        click_button(dialog, "Save…")

    user.draw(SIMPLE_POINTS)
    user.trigger_action("save_image", fill, answer_with_path(tmp_path / "out"))
    assert (tmp_path / name).read_bytes().startswith(start)
    assert user.window.workspace.document.figure.labels.title == "Trial"


def test_a_copied_image_has_every_point_and_no_selection(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("copy_image")
    plain = QApplication.clipboard().image()
    user.click(1, 1)
    user.drag((9, 9), (5, 5))
    user.trigger_action("copy_image")
    assert QApplication.clipboard().image() == plain


def test_a_long_read_leaves_the_window_alive_and_can_be_cancelled(user, file_of, monkeypatch):
    def endless(*_arguments):
        assert threading.current_thread() is not threading.main_thread()
        for _ in range(3000):
            time.sleep(0.01)
            progress.report(0.5)

    user.draw(SIMPLE_POINTS)
    monkeypatch.setattr(opening, "open_source", endless)
    timer = QTimer()
    timer.timeout.connect(
        lambda: [click_button(d, "Cancel") for d in user.window.findChildren(QProgressDialog) if d.isVisible()]
    )
    timer.start(20)
    user.open(file_of(SIMPLE_POINTS))
    timer.stop()
    assert (user.message, user.points) == ("Cancelled.", SIMPLE_POINTS)


def test_an_unexpected_exception_is_shown_and_the_work_stays(user, capsys):
    user.draw(SIMPLE_POINTS)
    user.answers.append("Copy details")
    application.report_exception(KeyError, KeyError("boom"), None)
    user.qtbot.waitUntil(lambda: "KeyError: 'boom'" in QApplication.clipboard().text())
    assert user.points == SIMPLE_POINTS


DOOMED = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from lsqgui.gui.window import MainWindow
from tests.helpers import add_point
application = QApplication([])
windows = [MainWindow(), MainWindow()]
for k, window in enumerate(windows):
    add_point(window.workspace, 1 + k, 5)
def save_when_both_are_kept():
    if len(list(Path(os.environ["LSQGUI_HOME"]).glob("recovery/*.lsq"))) == 2:
        os.fsync = lambda _file: (print("saving", flush=True), sys.stdin.read())
        from lsqgui.io.lsq import archive
        archive.save(windows[0].workspace.document, Path(sys.argv[1]))
timer = QTimer()
timer.timeout.connect(save_when_both_are_kept)
timer.start(50)
QTimer.singleShot(30_000, lambda: os._exit(1))
application.exec()
"""


def test_work_comes_back_after_two_windows_are_killed_during_a_save(user, file_of):
    target = file_of(b"the earlier version", "work.lsq")
    with subprocess.Popen(
        [sys.executable, "-c", DOOMED, target], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "saving\n"
        assert recovery.lock_abandoned_files() == []  # a running program's work is not offered
        process.kill()
    assert target.read_bytes() == b"the earlier version"
    user.answers += ["Later", "Later", "Recover", "Recover"]
    for _start in range(2):
        application.offer_recovery(user.window)
    assert sorted((w.workspace.document.table[0].tolist(), w.isWindowModified()) for w in MainWindow.open_windows) == [
        ([1], True),
        ([2], True),
    ]


def test_a_full_disk_keeps_the_last_recovery_copy_and_saving_removes_it(user, monkeypatch, tmp_path):
    def full(_file):
        raise OSError(28, os.strerror(28))

    user.draw(SIMPLE_POINTS)
    user.qtbot.waitUntil(lambda: bool(copies()) and len(opening.load_source(copies()[0], None).table) == 4)
    kept = copies()[0].read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(atomic.os, "fsync", full)
        user.click(8, 8)
        user.qtbot.waitUntil(lambda: "the disk is full" in user.message)
        user.trigger_action("save", answer_with_path(tmp_path / "work.lsq"), "OK")
        assert (
            "the disk is full" in user.dialog_texts[-1],
            user.window.isWindowModified(),
            copies()[0].read_bytes(),
        ) == (
            True,
            True,
            kept,
        )
    user.trigger_action("save", answer_with_path(tmp_path / "work.lsq"))
    user.qtbot.waitUntil(lambda: not copies())
    assert Path(preferences.load_preferences().recent[0]).name == "work.lsq"
