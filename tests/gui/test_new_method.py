"""The recipe in docs/architecture.md, run as it is written."""

import re
from pathlib import Path

import pytest

from lsqgui.fitting.methods import FIT_METHODS
from tests.gui.test_drawn import read_canvas_plot
from tests.gui.test_numbers import read_panel


@pytest.fixture
def documented_method():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], module := {})
    FIT_METHODS.append(module["METHOD"])
    yield
    FIT_METHODS.pop()


def test_a_new_method_appears_in_the_panel_the_figure_and_the_json(documented_method, user):
    user.draw([(1, 2), (3, 8), (5, 4)])
    assert read_panel(user)["End to end"][""] == ["y = 0.5x + 1.5"]
    read_canvas_plot(user).assert_line("violet", 0.5, 1.5)
    assert user.results["end_to_end"]["equation"] == "y = 0.5x + 1.5"


@pytest.mark.parametrize("options", [["--no-intercept"], ["--constraint", "a = 1"]])
def test_a_new_method_is_undefined_under_a_model_that_it_would_ignore(documented_method, fit, options):
    assert list(fit([(1, 2), (3, 8), (5, 4)], *options)["end_to_end"]) == ["undefined"]
