"""Qt aborts the process if it cannot connect to the display, so each case runs in a subprocess."""

import os
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a desktop")

SCRIPT = """
import lsqgui
result = lsqgui.fit([1, 2, 3], [1, 3, 4])
result.save("a.png")
try:
    result.show()
except lsqgui.UserError as error:
    print(error)
"""


@pytest.fixture(
    params=[
        {"WAYLAND_DISPLAY": "absent"},
        {"WAYLAND_DISPLAY": "closed"},
        {"WAYLAND_DISPLAY": "closed", "QT_QPA_PLATFORM": "wayland;xcb"},
        {"QT_QPA_PLATFORM": "wayland"},
        {"DISPLAY": "{directory}/closed"},
    ],
    ids=str,
)
def run_python(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("closed")
    removed = ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in removed}
    environment |= {name: value.format(directory=tmp_path) for name, value in request.param.items()}
    environment["XDG_RUNTIME_DIR"] = str(tmp_path)

    def run(*arguments):
        return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, timeout=120)

    return run


def test_images_are_saved_with_a_stale_display(run_python, tmp_path, file_of):
    process = run_python("-c", SCRIPT)
    assert (process.returncode, b"no display" in process.stdout) == (0, True), process.stderr
    assert run_python("-m", "lsqgui", "plot", file_of([(1, 1), (2, 3)]), "-o", "b.png").returncode == 0
    assert [(tmp_path / name).read_bytes()[1:4] for name in ("a.png", "b.png")] == [b"PNG"] * 2
