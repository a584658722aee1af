"""What Windows, macOS and Wayland send, as Qt's source has it, reproduced here."""

import io
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QKeySequence, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit
from pytest import approx

from lsqgui import cli
from lsqgui.cli import no_console
from lsqgui.gui.canvas import wheel
from lsqgui.gui.commands import clipboard
from lsqgui.gui.dialogs import about
from tests.gui.user import PLAIN

CONTROL, NO_PHASE = Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase
POINTS = "x,y\n1,2\n2,3\n3,5\n4,4\n"


def scroll(user, across, up, at=0, keys=PLAIN, phase=NO_PHASE, device=None):
    """What one event does to the view."""
    before, place = np.array(user.view), QPointF(user.map_to_canvas(5, 5))
    source = Qt.MouseEventSource.MouseEventNotSynthesized, device or QPointingDevice.primaryPointingDevice()
    event = QWheelEvent(
        place, place, QPoint(), QPoint(across, up), Qt.MouseButton.NoButton, keys, phase, False, *source
    )
    event.setTimestamp(at)
    QApplication.sendEvent(user.canvas.viewport(), event)
    if np.ptp(user.view[0]) != approx(np.ptp(before[0])):
        return "zoom"
    return "nothing" if np.array(user.view) == approx(before) else "pan"


def test_on_wayland_a_wheel_that_is_called_a_touchpad_zooms(user):
    kind = QInputDevice.DeviceType.TouchPad, QPointingDevice.PointerType.Finger, QInputDevice.Capability.Position
    pad = QPointingDevice("touchpad", 9, *kind, 2, 3)
    assert [scroll(user, 0, step, device=pad) for step in (120, 8)] == ["zoom", "zoom"]
    assert scroll(user, 0, 120, phase=Qt.ScrollPhase.ScrollUpdate, device=pad) == "pan"


def test_on_windows_two_fingers_pan_and_a_wheel_or_a_pinch_zooms(user, monkeypatch):
    monkeypatch.setattr(wheel, "sys", SimpleNamespace(platform="win32"))
    swipe = [(0, 1, 0), (0, 47, 200), (0, 120, 400), (30, 0, 1000)]
    assert [scroll(user, *event) for event in swipe] == ["pan"] * 4
    assert scroll(user, 0, 7, 1010, CONTROL) == "zoom"
    assert [scroll(user, 0, step, 2000) for step in (120, -240, 30, -15)] == ["zoom"] * 4


@pytest.mark.parametrize(("asked", "expected"), [("", "χ²".encode()), ("cp1252", b"\\u03c7\xb2")])
def test_on_windows_redirected_output_is_utf_8_unless_asked(tmp_path, monkeypatch, asked, expected):
    (tmp_path / "a.csv").write_text(POINTS)
    out = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setenv("PYTHONIOENCODING", asked)
    monkeypatch.setattr(cli, "sys", SimpleNamespace(platform="win32", stdout=out, stderr=None))
    monkeypatch.setattr(sys, "stdout", out)
    assert cli.main(["fit", str(tmp_path / "a.csv"), "--sigma-y", "1"]) == 0
    assert expected in out.buffer.getvalue()


@pytest.mark.parametrize(("word", "status", "said"), [("absent.csv", 2, "absent.csv"), ("--help", 0, "--lang")])
def test_without_a_console_what_would_be_printed_is_shown(user, monkeypatch, word, status, said):
    shown = []
    user.answers.append(lambda box: (shown.append(box.findChild(QPlainTextEdit).toPlainText()), box.reject()))
    for name, value in {"argv": ["lsqgui-window", word], "stdout": None, "stderr": None}.items():
        monkeypatch.setattr(sys, name, value)
    assert no_console.main() == status
    assert said in shown[0]


FINDER = """
import os, sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from lsqgui.gui.application import Application
from lsqgui.gui.window import MainWindow
system, sys.platform = sys.platform, "darwin"
application = Application()
sys.platform = system
MainWindow().show()
for name in sys.argv[1:]:
    application.sendEvent(application, QFileOpenEvent(name))
application.processEvents()
print([len(window.workspace.document.table) for window in MainWindow.open_windows])
print(set(sys.argv[1:]) < set(application.arguments()), "-c" in application.arguments(), flush=True)
os._exit(0)
"""


def test_files_from_the_finder_fill_the_empty_window_and_then_new_ones(tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    files[0].write_text(POINTS)
    files[1].write_text(POINTS + "5,7\n")
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([sys.executable, "-c", FINDER, *files], env=environment, capture_output=True, timeout=120)
    assert done.stdout.splitlines() == [b"[4, 5]", b"True False"], done.stderr


def test_the_help_writes_keys_as_the_system_does(user, monkeypatch):
    class AsOnMac(QKeySequence):
        def toString(self, form):
            return super().toString(form).replace("Ctrl+", "⌘")

    shown = []
    monkeypatch.setattr(about, "QKeySequence", AsOnMac)
    user.answers.append(lambda box: (shown.append(box.findChild(QPlainTextEdit).toPlainText()), box.reject()))
    about.show_shortcuts(user.window, [])
    assert ("⌘← ↑ → ↓" in shown[0], "Ctrl" in shown[0]) == (True, False)


def test_the_clipboard_is_handed_over_though_it_is_never_owned(user, monkeypatch):
    user.draw([(1, 2), (2, 3), (3, 5)])
    text, board = user.get_copied_text("copy_results"), QApplication.clipboard()
    monkeypatch.setattr(board, "ownsClipboard", lambda: False)
    assert board.mimeData().hasHtml()
    clipboard.release_clipboard()
    assert (board.text(), board.mimeData().hasHtml()) == (text, False)
