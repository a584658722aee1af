"""Sample files of real-world formats, each with a known fit."""

import json
from pathlib import Path

import pytest
from pytest import approx

from tests.helpers import get_coefficient_values

SMALL_FILES_DIRECTORY = Path(__file__).parent / "small"
CASES = json.loads((SMALL_FILES_DIRECTORY / "expected.json").read_text("utf-8"))
RESOLVING_OPTIONS = {"points_as_thousands.txt": ["--decimal", "comma"], "missing_as_9999.csv": ["--missing", "-9999"]}
EXPECTED_ERRORS = {"start_step_end.dat": "wrapped 10 to a line", "settings_then_one_column.asc": "--table 1"}


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_small_file_gives_expected_fit(fit, refusal, case):
    if expected_error := EXPECTED_ERRORS.get(case["file"]):
        assert case["may_refuse"]
        assert expected_error in refusal(SMALL_FILES_DIRECTORY / case["file"], *case["args"])
        return
    resolving_options = RESOLVING_OPTIONS.get(case["file"], [])
    if resolving_options:
        assert case["may_ask"]
        assert " ".join(resolving_options) in refusal(SMALL_FILES_DIRECTORY / case["file"], *case["args"])
    output = fit(SMALL_FILES_DIRECTORY / case["file"], *case["args"], *resolving_options)
    assert [output["n"], *get_coefficient_values(output["y_on_x"])] == approx(
        [case["n"], case["a"], case["b"]], rel=1e-9, abs=1e-9
    )
    assert case.get("names") in (None, [*output["x"], output["y"]])


def test_instrument_files_give_expected_fits(fit, reference):
    directory = reference / "instrument-files"
    for case in json.loads((directory / "expected.json").read_text("utf-8")):
        output = fit(directory / case["file"], *case["args"])
        expected = [case["n"], case["a"], case["b"]]
        assert [output["n"], *get_coefficient_values(output["y_on_x"])] == approx(expected, rel=1e-9), case["file"]
