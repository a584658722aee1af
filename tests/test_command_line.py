"""The commands, their exit status and their error messages."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lsqgui import __version__
from lsqgui.cli import main
from lsqgui.options.figure_options import VIEWS
from lsqgui.plot.core import platform
from tests.helpers import SIMPLE_POINTS

MAIN = str(Path(__file__).parents[1] / "main.py")


def run_python(*arguments, **settings):
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", check=False, **settings)


def test_fit_reads_standard_input_and_loads_no_qt():
    process = run_python("-X", "importtime", MAIN, "fit", "-", "--json", input="1 1\n2 3\n3 2\n4 4\n")
    assert json.loads(process.stdout)["y_on_x"]["equation"] == "y = 0.8x + 0.5"
    assert "numpy" in process.stderr
    assert "PySide6" not in process.stderr


def test_version_and_help():
    assert run_python("-m", "lsqgui", "--version").stdout.strip() == f"lsqgui {__version__}"
    assert "--constraint" in run_python("-m", "lsqgui", "plot", "--help").stdout


def test_the_text_report_is_translated_and_the_json_is_not(file_of, capsys, fit):
    assert main(["fit", str(file_of(SIMPLE_POINTS))]) == 0
    assert "that is y = 1.25x - 0.625" in capsys.readouterr().out
    assert main(["fit", str(file_of(SIMPLE_POINTS)), "--lang", "zh"]) == 0
    assert "标准误" in capsys.readouterr().out
    assert fit(SIMPLE_POINTS, "--lang", "zh") == fit(SIMPLE_POINTS)


def test_the_language_follows_the_system(refusal, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "无法读取" in refusal("")


def test_columns_are_selected_by_name_or_position(fit):
    text = "name,Y,T,t,X\na,1,2,3,4\nb,2,5,1,7\n"
    assert [
        (output["x"], output["y"])
        for output in (fit(text), fit(text, "--x", "t", "--y", " y "), fit(text, "--x", "@3"))
    ] == [(["X"], "Y"), (["t"], "Y"), (["T"], "Y")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--x", "mass"], "@1 x, @2 y"),
        (["--x", "@9"], "no column"),
        (["--degree", "-1"], "0 to 20"),
        (["--delta", "nan"], "above zero"),
        (["--sigma-y", "0"], "above zero"),
        (["--weights", "w", "--sigma-y", "1"], "not both"),
        (["--x", "x", "--x", "w", "--degree", "2"], "degree must be 1"),
        (["--sheet", "A"], "no sheets"),
        (["--colour"], "--colour"),
    ],
)
def test_an_invalid_option_gives_a_one_line_error(refusal, options, expected):
    assert expected in refusal([(1, 2, 3), (2, 3, 5)], *options)


def test_a_missing_file_is_reported(refusal, tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.csv")


def test_the_views_keep_their_names():
    assert " ".join(VIEWS) == (
        "canvas residuals squares two-lines loss matrices projection likelihood posterior constraints four-views"
    )


def test_plot_needs_no_display(file_of, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    process = run_python(MAIN, "plot", str(file_of(SIMPLE_POINTS)), "-o", str(tmp_path / "out.png"), env=environment)
    assert (process.returncode, process.stderr, (tmp_path / "out.png").read_bytes()[1:4]) == (0, "", b"PNG")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no extra libraries")
def test_a_missing_library_gives_the_install_command(monkeypatch, capsys):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(platform, "_can_load_library", lambda library: "cursor" not in library)
    monkeypatch.setattr(platform.shutil, "which", lambda command: command == "apt-get")
    assert main([]) == 2
    assert capsys.readouterr().err.endswith("sudo apt-get install libxcb-cursor0\n")
