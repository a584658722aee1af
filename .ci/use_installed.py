"""Uses an installed lsqgui as a person would, with a real pointer and keyboard. It needs an X server."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LSQGUI = Path(sys.argv[1]).absolute()


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, timeout=60).stdout


def xdotool(*arguments):
    output("xdotool", *arguments)
    time.sleep(0.5)  # longer than a double-click


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the window did not respond"
        time.sleep(0.1)


def wait_for(title):
    command = ["xdotool", "getactivewindow", "getwindowname"]
    until(lambda: subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() == title)


def name_file(path):
    wait_for("Save")
    xdotool("type", path)
    xdotool("key", "Return")
    until(path.exists)


def use_window(folder):
    wait_for("Untitled — lsqgui")
    at = ("mousemove", "--window", output("xdotool", "getactivewindow").strip())
    for place in ((200, 500), (350, 400), (500, 300), (650, 200)):
        xdotool(*at, *place, "click", 1)
    for step in ((*at, 500, 300, "mousedown", 1), (*at, 500, 380), (*at, 500, 450), ("mouseup", 1)):
        xdotool(*step)
    xdotool("key", "ctrl+shift+x")
    xdotool("key", "ctrl+e")
    wait_for("Save image")
    xdotool("key", "Return")
    name_file(folder / "figure.svg")
    wait_for("Untitled* — lsqgui")
    xdotool("key", "ctrl+s")
    name_file(folder / "work.lsq")
    wait_for("work.lsq — lsqgui")
    xdotool("key", "alt+x", "Up", "Return")  # the last example, which is read from a packaged file
    wait_for("Quartet IV (Anscombe, 1973) — lsqgui")
    xdotool("key", "ctrl+q")


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    os.environ.update(LSQGUI_HOME=name, LANGUAGE="en", QT_QPA_PLATFORM="xcb")
    manager = subprocess.Popen(["openbox"], stderr=subprocess.DEVNULL)
    window = subprocess.Popen([LSQGUI])
    try:
        use_window(folder)
        assert window.wait(30) == 0
    finally:
        window.kill()
        manager.kill()

    found = json.loads(output(LSQGUI, "fit", folder / "work.lsq", "--json"))
    assert found["n"] == 4
    assert 0.5 < found["y_on_x"]["r_squared"] < 0.9, "the drag did not take its point off the line"
    figure = (folder / "figure.svg").read_text("utf-8")
    assert "y~x" in figure
    assert "x~y" not in figure
    output(LSQGUI, "plot", folder / "work.lsq", "-o", folder / "lesson.svg", "--view", "loss", "--lang", "zh")
    assert "斜率" in (folder / "lesson.svg").read_text("utf-8")
    print("The installed program clicked, dragged, toggled, saved, plotted and quit.")
