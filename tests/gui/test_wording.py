"""Copied equations, the tooltips of statistics, and the hover card of a point."""

import re

import numpy as np
import pytest
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget
from pytest import approx

from tests.gui.test_drawn import render_widget
from tests.gui.user import click_button, enter_text, find_field
from tests.helpers import get_coefficient_values
from tests.lopsided import X, Y, Z, build_transform_json, fit_reference_regression
from tests.plot import scenes

PLANE = {"x": [1, 2, 4, 7], "y": [-9, 5, 0, 12], "z": [5, 1, 4, 2]}  # y = 4 + 2x − 3z
GROWTH = {"x": [1, 2, 3], "y": [1e3, 1e5, 1e7]}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            {"columns": PLANE, "x": [0, 2]},
            {
                "text": "y = 4 + 2x1 - 3x2",
                "latex": "y = 4 + 2x_{1} - 3x_{2}",
                "formula": "=4 + 2*A2 - 3*B2",
                "python": "def f(x1, x2):\n    return 4 + 2*x1 - 3*x2\n",
            },
        ),
        (
            {"columns": GROWTH, "transform_y": build_transform_json("log10")},
            {"text": "log10(y) = 2x + 1", "latex": r"\log_{10}(y) = 2x + 1", "formula": "=10^(2*A2 + 1)"},
        ),
        (
            {"columns": {"x": [1, 4, 9], "y": [1, 2, 3]}, "transform_x": build_transform_json("sqrt")},
            {
                "latex": r"y = \sqrt{x}",
                "python": "import math\n\n\ndef f(x):\n    return math.sqrt(x)\n",
            },
        ),
    ],
    ids=["a plane", "a logarithm", "a root"],
)
def test_an_equation_is_copied_in_the_notation_of_its_destination(user, load, document, expected):
    load(**document)
    assert {notation: user.get_copied_text(f"copy_{notation}") for notation in expected} == expected


def test_spreadsheet_formula_continues_past_column_z(user, load):
    table = np.random.default_rng(1).normal(size=(29, 40))
    load(columns=dict(zip(["x", *map(str, range(28))], table, strict=True)), x=list(range(28)), y=28)
    assert re.findall("([A-Z]+)2", user.get_copied_text("copy_formula")) == [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA", "AB"]


def test_copied_results_are_rectangular_and_grouped_by_fit(user, load):
    load(columns={"x": [1, 2, 3, 4], "y": [1, 3, 2, 4]})
    rows = [text.split("\t") for text in user.get_copied_text("copy_results").splitlines()]
    assert {len(row) for row in rows} == {7}
    assert "|".join(row[0] for row in rows) == (
        "x|y|n|r|R²||y~x||a|b|Sum of squares|Residual SD||x~y|||a′|b′|Sum of squares|Residual SD"
    )
    assert [row[1] for row in rows[13:15]] == ["x = 0.8y + 0.5", "that is y = 1.25x - 0.625"]


@pytest.mark.parametrize(
    ("document", "expected_texts"),
    [
        ({}, ["the change in y for each unit of x", "x where y is 0", "vertical distances", "horizontal distances"]),
        ({"columns": {"x": X + 2000, "y": Y}, "degree": 2}, ["y where x is 2004", "one power of x"]),
        ({"transform_y": build_transform_json("ln")}, ["A parameter of y = A·e^(k·x)"]),
        (
            {"transform_y": build_transform_json("ln"), "transform_x": build_transform_json("ln")},
            ["A parameter of y = A·x^k"],
        ),
    ],
)
def test_statistic_tooltips_give_definitions(user, load, document, expected_texts):
    load(**document)
    labels = user.window.findChild(QWidget, "coefficients").findChildren(QLabel)
    tooltips = " ".join(label.toolTip() for label in labels)
    assert [text for text in expected_texts if text not in tooltips] == []


@pytest.mark.parametrize(("point", "direction"), [((2.1, 5.3), (1, -1)), ((8.9, 13.7), (-1, 1))])
def test_hover_card_is_offset_from_its_point_and_contains_its_text(user, load, point, direction):
    load()
    QTest.mouseMove(user.canvas.viewport(), user.map_to_canvas(*point))
    drawing = render_widget(user.canvas)
    (card,) = (
        shape.bounds
        for shape in drawing.shapes
        if (shape.kind, shape.color_role) == ("area", "paper") and shape.opacity < 1
    )
    gap = card.mean(0) - np.ptp(card, axis=0) / 2 * direction - user.map_to_canvas(*point).toTuple()
    assert gap == approx(np.multiply(direction, (14, 7)), abs=1.5)
    starts = np.array([text.pixels[0] for text in drawing.texts if text in drawing.on_card])
    assert starts[:, 0] == approx([card[0, 0] + 6] * 5, abs=0.1)
    assert np.diff(starts[:, 1]) == approx([(np.ptp(card[:, 1]) - 6) / 5] * 4, abs=0.1)
    assert starts[:, 1].mean() == approx(card[:, 1].mean() + 5, abs=0.8)


def constrain_through_point(user, **coordinates):
    def fill_dialog(dialog):
        for name, value in coordinates.items():
            enter_text(find_field(dialog, name), str(value), key=None)
        click_button(dialog, "OK")

    user.answers.append(fill_dialog)
    (preset,) = (action for action in user.window.findChildren(QAction) if action.text().startswith("Through a point"))
    preset.trigger()
    return get_coefficient_values(user.results["y_on_x"])


def test_through_point_constraint_uses_untransformed_units(user, load):
    load("edit_model", transform_x=build_transform_json("sqrt"), transform_y=build_transform_json("square"))
    (slope,) = fit_reference_regression({"a": np.sqrt(X) - 2}, Y**2 - 25).values
    assert constrain_through_point(user, x=4, y=5) == approx([slope, 25 - 2 * slope])


def test_through_point_constraint_supports_several_predictors(user, load):
    load("edit_model", x=[0, 2])
    slopes = fit_reference_regression({"c1": X - 2, "c2": Z - 3}, Y - 5).values
    assert constrain_through_point(user, x=2, z=3, y=5) == approx([5 - slopes @ [2, 3], *slopes])


@pytest.mark.parametrize(
    ("top", "equation"),
    [(15, "y = 0.3333x + 123.46"), (0.9, "y = 0.33333x + 123.4568")],
)
def test_manual_line_equation_resolves_1_in_2000_of_the_view(user, tmp_path, top, equation):
    manual_line = (0, 123.456789), (3, 124.456789)
    user.open(scenes.write_document(tmp_path / "a.lsq", guess=manual_line, view=(-10, 5, 0, top), my_line=True))
    assert equation in user.panel.splitlines()
