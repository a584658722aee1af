"""`lsqgui.fit`."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lsqgui
from tests.helpers import SIMPLE_POINTS

X, Y = np.transpose(SIMPLE_POINTS)


def test_documented_examples_give_the_documented_values(tmp_path, monkeypatch, qapp):
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
    code = "".join(re.findall(r"(?s)```python\n(.*?)```", manual))
    monkeypatch.chdir(tmp_path)
    exec(re.sub(r"(?m)^(.+)  # (.+)$", r"assert \1 == approx(\2, abs=0.005)", code), {"approx": approx})
    assert (tmp_path / "fit.pdf").read_bytes().startswith(b"%PDF")


def test_keywords_match_command_line_options(fit):
    result = lsqgui.fit(X, Y, intercept=None, x_from=2, at=range(2), unknown=[[2, 3], 4], derive={"x0": "-b/a"})
    assert result.to_dict() == fit(
        SIMPLE_POINTS, "--from=2", "--at=0", "--at=1", "--unknown=2,3", "--unknown=4", "--derive=x0=-b/a"
    )


def test_like_fits_the_documents_computed_column(tmp_path):
    lsqgui.fit(X, Y, column="z = 2*y", y_column="z").save(tmp_path / "old.lsq")
    assert lsqgui.fit(X, Y + 1, like=tmp_path / "old.lsq").predict([0, 1]) == approx([3, 4.6])


@pytest.mark.parametrize("y", [Y[:3], Y + 1j, list("abcd"), [[1, 2], [3], [4], [5]], 1])
def test_bad_data_is_refused(y):
    with pytest.raises(lsqgui.UserError):
        lsqgui.fit(X, y)


def test_alternative_keyword_spellings_are_equivalent():
    expected = lsqgui.fit(X, Y, x_from=2, intercept=False, constraint="a <= 1", sigma_y=1, scale_x=0.5).to_dict()
    keywords = {"from": 2, "no_intercept": True, "constraints": ["a <= 1"], "sigma-y": "1", "scale_x": "1/2"}
    assert lsqgui.fit(X, Y, **keywords).to_dict() == expected
    with pytest.raises(lsqgui.UserError, match="x_from is given twice"):
        lsqgui.fit(X, Y, x_from=1, from_=2)


@pytest.mark.parametrize(
    "keywords",
    [{"degree": 21}, {"degree": 1.5}, {"delta": 0}, {"scale_x": np.inf}, {"transform_y": "log"}, {"unknown": [[]]}],
    ids=str,
)
def test_a_value_out_of_range_names_its_keyword(keywords):
    with pytest.raises(lsqgui.UserError, match=f"^{next(iter(keywords))}"):
        lsqgui.fit(X, Y, **keywords)


def test_every_keyword_is_explicit_and_annotated():
    parameters = inspect.signature(lsqgui.fit).parameters.values()
    assert all(item.kind != item.VAR_KEYWORD and item.annotation is not item.empty for item in parameters)
    assert Path(lsqgui.__file__).with_name("py.typed").exists()


def test_import_loads_no_numpy_and_fitting_loads_no_qt_or_command_line():
    code = """
import sys, lsqgui
assert "numpy" not in sys.modules
lsqgui.fit([1, 2, 3], [1, 3, 4]).to_dict()
assert not {"PySide6", "pandas", "argparse", "lsqgui.cli"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
