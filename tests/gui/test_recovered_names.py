"""Recovered work names its file, and Save proposes it."""

from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog

from lsqgui.gui import application
from lsqgui.gui.window import MainWindow
from lsqgui.io import preferences
from tests.gui.test_saving import copies
from tests.gui.user import answer_with_path
from tests.helpers import SIMPLE_POINTS


def simulate_crash(user):
    """Leave the recovery files as a killed process does, and empty the window."""
    user.qtbot.waitUntil(lambda: bool(copies()))
    directory = preferences.get_data_directory() / "recovery"
    contents = {path.suffix: path.read_bytes() for path in directory.iterdir() if path.suffix != ".lock"}
    user.trigger_action("clear")
    user.window.workspace.history.replaced_documents.clear()
    user.qtbot.waitUntil(lambda: not list(directory.iterdir()))
    for suffix, content in contents.items():
        (directory / f"crashed{suffix}").write_bytes(content)


def recover_work(user):
    user.answers.append("Recover")
    application.offer_recovery(user.window)
    assert MainWindow.open_windows == [user.window]


@pytest.mark.parametrize("crash_count", [1, 2])
def test_recovered_work_names_and_proposes_its_file(user, tmp_path, fit, crash_count):
    def accept_proposal(dialog):
        assert isinstance(dialog, QFileDialog)
        proposals.extend(map(Path, dialog.selectedFiles()))
        path.unlink()  # so that the dialog does not ask for confirmation
        dialog.accept()

    path, proposals = tmp_path / "run 7.lsq", []
    user.draw(SIMPLE_POINTS[:3])
    user.trigger_action("save", answer_with_path(path))
    user.draw(SIMPLE_POINTS[3:])
    preferences.save_preferences(recent=[])
    for _crash in range(crash_count):
        simulate_crash(user)
        recover_work(user)
        assert (str(path) in user.dialog_texts[-1], user.window.windowTitle().startswith("run 7.lsq")) == (True, True)
    user.trigger_action("save", accept_proposal)
    assert (proposals, fit(path)["n"], user.window.isWindowModified()) == ([path], 4, False)


def test_recovered_import_has_the_name_of_its_table(user, file_of):
    user.open(file_of(SIMPLE_POINTS, "spring.csv"))
    user.trigger_action("log_y")
    simulate_crash(user)
    recover_work(user)
    assert ("spring.csv" in user.dialog_texts[-1], user.window.windowTitle().startswith("spring.csv")) == (True, True)
