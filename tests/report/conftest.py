"""Fixtures for tests of the text report."""

import pytest

from lsqgui.cli import main


@pytest.fixture
def run_report_lines(file_of, capsys):
    """Return a function that runs `lsqgui fit` on `content` and returns its output lines, with whitespace collapsed."""

    def run_command(content, *options):
        assert main(["fit", str(file_of(content)), *map(str, options)]) == 0
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run_command
