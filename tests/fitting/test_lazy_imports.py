"""scipy is slow to import, so common fits must not load it."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "options", [[], ["--derive", "h = a^2"], ["--model", "michaelis-menten"], ["--constraint", "b <= 0"]]
)
def test_fit_does_not_import_scipy(options):
    command = [sys.executable, "-X", "importtime", "-m", "lsqgui", "fit", "-", *options]
    process = subprocess.run(command, input=b"1 1\n2 3\n3 2\n4 5\n5 3\n6 5\n", capture_output=True, check=True)
    assert b"numpy" in process.stderr
    assert b"scipy" not in process.stderr
