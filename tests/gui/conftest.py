import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from lsqgui.gui.application import configure_application
from lsqgui.gui.window import MainWindow
from tests.gui.user import User
from tests.lopsided import write_document


@pytest.fixture
def user(qtbot):
    configure_application()
    window = MainWindow()
    window.resize(1280, 690)
    with qtbot.waitActive(window):
        window.show()
    simulated_user = User(qtbot, window)
    yield simulated_user
    simulated_user.dialog_timer.stop()
    for open_window in list(MainWindow.open_windows):
        open_window.files.confirm_close = lambda: True
        open_window.close()
    QApplication.clipboard().clear()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert (simulated_user.unexpected_dialogs, simulated_user.answers) == ([], [])


@pytest.fixture
def load(user, tmp_path):
    def open_document(*actions, **contents):
        user.open(write_document(tmp_path / "work.lsq", **contents))
        for name in actions:
            user.trigger_action(name)

    return open_document
