"""Fixtures that isolate each test and run the command line."""

import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from lsqgui import i18n
from lsqgui.cli import main
from lsqgui.plot.core.platform import check_desktop

os.environ["QT_QPA_PLATFORM"] = "offscreen"
check_desktop()  # names the system libraries to install, where importing Qt would only fail
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Isolate each test from the user's preferences and language."""
    monkeypatch.setenv("LSQGUI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGUAGE", "en")
    yield
    i18n.set_language("en")


@pytest.fixture
def reference():
    """The directory of public reference data. The test is skipped if none is configured."""
    if "LSQGUI_REFERENCE_DATA" not in os.environ:
        pytest.skip("LSQGUI_REFERENCE_DATA does not name a directory of public reference data")
    return Path(os.environ["LSQGUI_REFERENCE_DATA"])


@pytest.fixture
def file_of(tmp_path):
    """A function that writes text, bytes or a list of rows to a file and returns its path. A path is returned as is."""

    def write(content, name="data.csv"):
        if isinstance(content, Path):
            return content
        if isinstance(content, list):
            content = (
                "x,y,w,v"[: 2 * len(content[0]) - 1] + "\n" + "".join(",".join(map(str, row)) + "\n" for row in content)
            )
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def fit(file_of, capsys):
    """A function that runs `lsqgui fit --json` on a path, text or list of rows, and returns the parsed output."""

    def run(content, *options):
        exit_code = main(["fit", str(file_of(content)), "--json", *map(str, options)])
        stdout, stderr = capsys.readouterr()
        assert (exit_code, stderr) == (0, "")
        return json.loads(stdout, parse_constant=pytest.fail)

    return run


@pytest.fixture
def run_report(file_of, capsys):
    """The text that `lsqgui fit` prints, with runs of spaces reduced to one."""

    def run(content, *options):
        assert main(["fit", str(file_of(content)), *map(str, options)]) == 0
        return re.sub(" +", " ", capsys.readouterr().out)

    return run


@pytest.fixture
def refusal(file_of, capsys):
    """A function that runs a command, asserts that it fails with exit code 2, and returns its error message."""

    def run(content, *options, command="fit"):
        exit_code = main([command, str(file_of(content)), *map(str, options)])
        stdout, stderr = capsys.readouterr()
        assert (exit_code, stdout, stderr.count("\n")) == (2, "", 1)
        return stderr

    return run
