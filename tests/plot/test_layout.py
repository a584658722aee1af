"""Layout at each page size: no clipping, no overlap, no covered point, and a minimum height for the axes."""

from itertools import combinations, product

import numpy as np
import pytest

from tests.plot.drawing import is_within
from tests.plot.lettering import boxes_overlap, list_math_glyph_boxes, list_text_lines, measure_text_box
from tests.plot.scenes import PENDULUM, SIGMAS, WITH_ERRORS, X, Y, export_drawing

pytestmark = pytest.mark.usefixtures("qapp")

PAGES = {name: ("--preset", name) for name in ("column", "report", "slide")} | {"800x600": ("--size", "800x600")}
RESIDUAL_PANEL_OPTIONS = "--show", "residual-panel"
LONG_LABEL = "Length of the string from the pivot to the bob " * 4 + "in a lab"
LONG_CHINESE_LABEL = "从悬点到摆球中心的摆线长度" * 15
MATH_LABEL_OPTIONS = (
    "--title",
    r"Pendulum, $T=2\pi\sqrt{L/g}$",
    "--x-label",
    "$L_0$ (m)",
    "--y-label",
    r"$T^2$ ($\mathrm{s}^2$)",
)
FIGURES = {
    "two lines": ((), {}),
    "pendulum": ((*WITH_ERRORS, *RESIDUAL_PANEL_OPTIONS, *MATH_LABEL_OPTIONS), {"columns": PENDULUM}),
    "degree 5": (("--degree", 5, "--show", "confidence-band", "--show", "prediction-band"), {}),
    "three lines": (
        ("--legend", "equation,coefficients,quality,count,settings", *RESIDUAL_PANEL_OPTIONS),
        {"model": SIGMAS, "orthogonal": True, "left_out": [2]},
    ),
    "log axes": (("--log-x", "--log-y", *RESIDUAL_PANEL_OPTIONS), {"columns": {"x": 10**X, "y": Y - 5}}),
    "long labels": (
        ("--title", LONG_LABEL, "--x-label", LONG_LABEL, "--y-label", LONG_CHINESE_LABEL, *RESIDUAL_PANEL_OPTIONS),
        {},
    ),
    "long numbers": (RESIDUAL_PANEL_OPTIONS, {"columns": {"x": X + 1.7e9, "y": Y * 1e-7}}),
}


@pytest.mark.parametrize(("page", "figure", "language"), list(product(PAGES, FIGURES, ["en", "zh"])))
def test_layout_has_no_clipping_or_overlap(page, figure, language):
    options, document = FIGURES[figure]
    drawing = export_drawing(*PAGES[page], *options, "--lang", language, **document)
    boxes, glyphs = list_text_lines(drawing), list_math_glyph_boxes(drawing)

    assert [line_text for line_text, box in boxes if not is_within(box, drawing.page)] == []
    assert all(is_within(glyph, drawing.page) for glyph in glyphs)
    assert [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if boxes_overlap(first, second)] == []
    assert [line_text for line_text, box in boxes if any(boxes_overlap(box, glyph) for glyph in glyphs)] == []

    legend_boxes = [
        shape.bounds
        for shape in drawing.shapes
        if (shape.kind, shape.color_role) == ("area", "paper") and shape.opacity < 1
    ]
    points = [shape for shape in drawing.shapes if shape.kind in ("dot", "ring") and shape not in drawing.on_card]
    points = [shape.pixels + np.array([[-shape.size], [shape.size]]) for shape in points]
    assert len(points) >= 6
    assert not any(
        boxes_overlap(cover, point)
        for cover in [*legend_boxes, *(box for _line_text, box in boxes)]
        for point in points
    )
    assert all(is_within(measure_text_box(text), legend_boxes[0]) for text in drawing.texts if text in drawing.on_card)

    assert len(drawing.frames) == 1 + (RESIDUAL_PANEL_OPTIONS[1] in options)
    assert sum(np.ptp(frame[:, 1]) for frame in drawing.frames) >= 0.6 * drawing.page[1, 1]
    assert len({tuple(frame[:, 0]) for frame in drawing.frames}) == 1


@pytest.mark.parametrize(
    ("figure", "count"), [("two lines", 4), ("pendulum", 2), ("degree 5", 6), ("long labels", 4), ("three lines", 2)]
)
def test_column_preset_keeps_the_coefficients_and_their_errors(figure, count):
    options, document = FIGURES[figure]
    drawing = export_drawing(*PAGES["column"], *options, **document)
    assert "".join(drawing.words).count("±") == count
    assert min(text.size for text in drawing.texts) * 72 / 96 >= 6


@pytest.mark.parametrize(
    ("options", "equation"),
    [
        (("--transform-y", "square"), "y~x:  y² = ax + b"),
        (("--transform-x", "ln", "--transform-y", "ln"), "y~x:  ln y = a·ln x + b"),
        (("--transform-x", "inverse", "--show", "x-on-y"), "y~x:  y = a/x + b"),
        (("--degree", 2), "y~x:  y = c2·x² + c1·x + c0"),
        (("--degree", 5), "y~x:  y = c5(x − 5)⁵ + … + c1(x − 5) + c0"),
        ((), "x~y:  x = a′y + b′"),
    ],
)
def test_abbreviated_legend_equation_uses_the_coefficient_symbols(options, equation):
    assert equation in " ".join(export_drawing(*PAGES["column"], *RESIDUAL_PANEL_OPTIONS, *options).words)


def test_elided_header_keeps_its_unit(file_of):
    words = export_drawing(*PAGES["column"], file=file_of(f"{LONG_LABEL} (m),{LONG_LABEL} (s)\n1,2\n2,3\n3,5\n")).words
    assert sorted(text[-5:] for text in words if text.startswith("Length")) == ["… (m)", "… (s)"]


def test_an_equation_never_breaks_inside_brackets():
    words = export_drawing("--degree", 5, "--size", "400x600", "--legend", "equation", columns=PENDULUM).words
    assert "".join(words).count("(x − ") == 5
    assert all(text.count("(") == text.count(")") for text in words)
