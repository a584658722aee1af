import shlex

import pytest

from lsqgui.cli import main
from lsqgui.io.lsq import archive
from tests.gui.conftest import user  # noqa: F401


@pytest.fixture
def run_command(tmp_path, capsys):
    """Return a function that runs a command on an experiment, and returns its standard output."""

    def run(experiment, command, *options):
        path = experiment.write_csv(tmp_path / "experiment.csv")
        arguments = [*filter(None, [command]), str(path), *experiment.list_options(), *map(str, options)]
        status = main(arguments)
        output, errors = capsys.readouterr()
        assert (status, errors) == (0, ""), shlex.join(arguments)
        return output

    return run


@pytest.fixture
def save_document(run_command, tmp_path, monkeypatch):
    """Return a function that saves the document with which `lsqgui FILE OPTIONS` would open the window."""

    def save(experiment):
        path = tmp_path / "experiment.lsq"
        monkeypatch.setattr("lsqgui.gui.application.run", lambda document, *_, **__: archive.save(document, path) or 0)
        run_command(experiment, None)
        return path

    return save
