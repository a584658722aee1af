"""Command-line options for the page, labels, legend and style of a figure."""

import re
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from pytest import approx
from scipy import stats

from lsqgui.cli import main
from tests.lopsided import format_expected_with_error
from tests.plot.drawing import parse_numbers
from tests.plot.lettering import list_math_glyph_boxes
from tests.plot.scenes import X, Y, export_drawing, export_single_plot, stack_points, write_document

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def export_figure(tmp_path):
    def run(name, *options):
        document = write_document(tmp_path / "a.lsq")
        assert main(["plot", str(document), "-o", str(tmp_path / name), *map(str, options)]) == 0
        return tmp_path / name

    return run


@pytest.mark.parametrize(
    ("options", "millimeters"),
    [
        (("--size", "8.5x6.5cm"), (85, 65)),
        (("--size", "120x90mm"), (120, 90)),
        (("--size", "3.5x2.5in"), (88.9, 63.5)),
        (("--preset", "slide"), (254, 143)),
    ],
)
def test_the_page_has_its_size_in_every_format(export_figure, options, millimeters):
    inches = np.array(millimeters) / 25.4
    with pypdfium2.PdfDocument(export_figure("a.pdf", *options)) as pdf:
        assert pdf[0].get_size() == approx(inches * 72, abs=0.5)  # Qt's pages are in whole points
    svg = ElementTree.parse(export_figure("a.svg", *options)).getroot()
    assert [float(svg.get(side).removesuffix("mm")) for side in ("width", "height")] == approx(millimeters, abs=0.03)
    with Image.open(export_figure("a.png", *options, "--dpi", 150)) as image:
        assert (image.size, image.info["dpi"]) == (approx(inches * 150, abs=0.51), approx((150, 150), abs=0.05))


@pytest.mark.parametrize("points", [7, 12])
def test_text_has_its_size_in_points_in_every_format(export_figure, points):
    options = "--size", "10x8cm", "--font-size", points, "--x-label", "H"
    (label,) = (text for text in export_drawing(*options).texts if text.content == "H")
    assert label.size * 72 / 96 == approx(points, abs=0.01)
    with pypdfium2.PdfDocument(export_figure("a.pdf", *options)) as pdf:
        text = pdf[0].get_textpage()
        _left, bottom, _right, top = text.get_charbox(text.search("H", match_case=True).get_next()[0])
    assert 0.68 < (top - bottom) / points < 0.76  # a capital's height in any usual font
    with Image.open(export_figure("a.png", *options, "--dpi", 360)) as image:
        rows = np.flatnonzero((np.array(image.convert("L")) < 128).any(1))
    lowest = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)[-1]
    assert len(lowest) * 72 / 360 == approx(top - bottom, abs=0.3)


def test_svg_has_a_generic_fallback_font(export_figure):
    families = set(re.findall('font-family="(.*?)"', export_figure("a.svg").read_text(encoding="utf-8")))
    assert families
    assert all(family.endswith(", sans-serif") for family in families)


@pytest.mark.parametrize("option", ["--title", "--x-label", "--y-label"])
def test_mathematics_in_a_label_is_typeset(option):
    drawing = export_drawing(option, r"Decay $\lambda_0^2$")
    assert "Decay " in drawing.words
    assert "$" not in "".join(drawing.words)
    assert len(list_math_glyph_boxes(drawing)) >= 3


@pytest.mark.parametrize("label", ["From $5 to $10", r"$\frac{$"])
def test_prices_and_invalid_latex_are_drawn_literally(label):
    assert label in export_drawing("--x-label", label).words


def test_a_header_is_never_typeset(file_of):
    drawing = export_drawing(file=file_of("$a_1$,$b^2$\n1,2\n2,3\n3,5\n"))
    assert {"$a_1$", "$b^2$"} <= set(drawing.words)
    assert list_math_glyph_boxes(drawing) == []


@pytest.mark.parametrize(
    ("header", "transform", "label"),
    [
        ("T (s)", "square", "T² (s²)"),
        ("T [s]", "inverse", "1/T (s⁻¹)"),
        ("T (s)", "ln", "ln(T/s)"),
        ("v (m/s)", "square", "v² ((m/s)²)"),
        ("L (m)", "sqrt", "√L (√m)"),
        ("Swing time (s)", "square", "(Swing time)² (s²)"),
        ("q", "square", "q²"),
    ],
)
def test_default_label_includes_the_transform_and_unit(file_of, header, transform, label):
    assert label in export_drawing("--transform-y", transform, file=file_of(f"x,{header}\n1,2\n2,3\n3,5\n")).words


def count_shapes(drawing, kind, color_role):
    return sum((shape.kind, shape.color_role) == (kind, color_role) for shape in drawing.shapes)


def is_log_axis(drawing, axis):
    """Return whether the pixel positions along `axis` are linear in the logarithm of the data."""
    pixels = np.sort([shape.pixels[0, axis] for shape in drawing.shapes if shape.kind == "dot"])
    return abs(np.corrcoef(pixels, np.sort(np.log(X) if axis == 0 else -np.log(Y)))[0, 1]) > 1 - 1e-6


ELEMENT_DETECTORS = {
    "y-on-x": lambda drawing: count_shapes(drawing, "line", "y_on_x"),
    "x-on-y": lambda drawing: count_shapes(drawing, "line", "x_on_y"),
    "orthogonal": lambda drawing: count_shapes(drawing, "line", "orthogonal"),
    "residuals": lambda drawing: drawing.plots[0].segments("y_on_x"),
    "squares": lambda drawing: drawing.plots[0].boxes("y_on_x"),
    "confidence-band": lambda drawing: (
        count_shapes(drawing, "area", "y_on_x") and "95% confidence band" in drawing.words
    ),
    "prediction-band": lambda drawing: (
        count_shapes(drawing, "area", "y_on_x") and "95% prediction band" in drawing.words
    ),
    "residual-panel": lambda drawing: len(drawing.frames) == 2,
    "legend": lambda drawing: "y~x" in "".join(drawing.words),
    "grid": lambda drawing: count_shapes(drawing, "line", "grid"),
    "mean": lambda drawing: count_shapes(drawing, "line", "text"),
    "log-x": lambda drawing: is_log_axis(drawing, 0),
    "log-y": lambda drawing: is_log_axis(drawing, 1),
    "raw-axes": lambda drawing: "y" in drawing.words,
    "equal-scales": lambda drawing: drawing.plots[0].scale.sum() == approx(0, abs=0.01),
    "my-line": lambda drawing: count_shapes(drawing, "line", "guess"),
}


@pytest.mark.parametrize("name", ELEMENT_DETECTORS)
def test_show_and_hide_toggle_each_element(name):
    model = ("--transform-y", "ln") if name == "raw-axes" else ()
    assert [bool(ELEMENT_DETECTORS[name](export_drawing(*model, flag, name))) for flag in ("--show", "--hide")] == [
        True,
        False,
    ]


@pytest.mark.parametrize("part", ["equation", "coefficients", "quality", "count", "settings"])
def test_legend_contains_only_the_requested_parts(part):
    fragments = {"equation": "y = ", "coefficients": "±", "quality": "R²", "count": "n = 7", "settings": "the origin"}
    text = " ".join(export_drawing("--no-intercept", "--legend", part).words)
    # The settings are details of the point count entry.
    assert {name for name, fragment in fragments.items() if fragment in text} == {
        part,
        *["count"] * (part == "settings"),
    }


def test_legend_lists_an_undefined_fit_only_if_no_fit_is_defined():
    text = " ".join(export_drawing(columns={"x": [3, 3, 3], "y": [1, 2, 7]}).words)
    assert ("x~y" in text, "y~x" in text) == (True, False)
    assert " ".join(export_drawing(columns={"x": [3], "y": [1]}).words).count("~") == 1


@pytest.mark.parametrize("page", [(), ("--preset", "column")])
def test_legend_position_option_moves_the_legend_without_resizing_it(page):
    sizes = set()
    corners = {"top-left": (0, 0), "top-right": (1, 0), "bottom-left": (0, 1), "bottom-right": (1, 1)}
    for position, fractions in (corners | {"0.5,0.25": (0.5, 0.25)}).items():
        drawing = export_drawing(*page, "--legend-place", position)
        (legend_box,) = (
            shape.bounds
            for shape in drawing.shapes
            if (shape.kind, shape.color_role) == ("area", "paper") and shape.opacity < 1
        )
        (frame,) = drawing.frames
        before, after = legend_box[0] - frame[0], frame[1] - legend_box[1]
        assert before == approx((before + after) * fractions, abs=6.5)
        sizes.add(tuple(np.ptp(legend_box, axis=0).round(1)))
    assert len(sizes) == 1


def test_caption_includes_statistics_omitted_from_the_legend(export_figure, capsys):
    export_figure("a.svg", "--caption", "--legend", "equation", "--hide", "x-on-y")
    caption, reference = capsys.readouterr().out, stats.linregress(X, Y)
    assert f"a = {format_expected_with_error(reference.slope, reference.stderr)}; " in caption
    assert f"b = {format_expected_with_error(reference.intercept, reference.intercept_stderr)}; " in caption
    assert parse_numbers(caption.split("R² = ")[1])[0] == approx(reference.rvalue**2, abs=1e-4)
    assert caption.endswith("n = 7. ± is one standard error.\n")


def test_color_applies_to_the_points_and_primary_line_in_both_plots():
    upper, lower = export_drawing("--colour", "violet", "--show", "residual-panel").plots
    assert [(len(plot.dots("violet")), len(plot.lines("violet"))) for plot in (upper, lower)] == [(7, 1), (7, 1)]
    assert upper.inks == {"violet", "x_on_y", "text"}


@pytest.mark.parametrize(
    ("marker", "vertex_count", "top_vertex_count"),
    [("square", 4, 2), ("diamond", 4, 1), ("triangle", 3, 1), ("down", 3, 2)],
)
def test_markers_have_their_shape_and_are_centred_on_their_points(marker, vertex_count, top_vertex_count):
    plot = export_single_plot("--marker", marker)
    outlines = [np.unique(shape.pixels.round(2), axis=0) for shape in plot.find("area", "point")]
    assert {(len(outline), (outline[:, 1] < outline[:, 1].min() + 0.1).sum()) for outline in outlines} == {
        (vertex_count, top_vertex_count)
    }
    plot.assert_places([plot.to_data(outline.mean(0)) for outline in outlines], stack_points(X, Y))


def test_open_markers_are_drawn_as_rings():
    plot = export_single_plot("--marker", "open")
    plot.assert_places(plot.rings("point"), stack_points(X, Y))


def test_line_styles_have_distinct_dash_patterns():
    solid, dashed, dotted, both = (
        export_single_plot("--line", name).strokes("y_on_x")[0].dash
        for name in ("solid", "dashed", "dotted", "dash-dot")
    )
    assert [len(dash) for dash in (solid, dashed, dotted, both)] == [0, 2, 2, 4]
    assert dashed[0] > 3 * dotted[0]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--size 8.5cmx3in", "WxH"),
        ("--size 1x1cm", "--size"),
        ("--preset poster", "column"),
        ("--dpi 0", "--dpi"),
        ("--font-size 200", "72"),
        ("--font NoSuchFont", "not installed"),
        ("--show bars", "residual-panel"),
        ("--legend slope", "coefficients"),
        ("--legend-place middle", "top-left"),
        ("--legend-place 2,0", "--legend-place"),
        ("--colour teal", "violet"),
        ("--marker star", "diamond"),
        ("--line wavy", "dotted"),
        ("--x-min soon", "soon"),
        ("--x-min 5 --x-max 2", "lower value to a higher"),
        ("--log-y --y-min 0", "above zero"),
    ],
)
def test_invalid_option_value_gives_a_one_line_error(refusal, tmp_path, options, expected_message):
    assert expected_message in refusal(
        [(1, 2), (2, 3), (3, 5)], "-o", tmp_path / "a.svg", *options.split(), command="plot"
    )
    assert not (tmp_path / "a.svg").exists()


def test_several_predictors_with_no_fit_draw_no_line():
    drawing = export_drawing("--x", "x", "--x", "w", columns={"x": X, "y": Y, "w": np.ones(len(X))})
    assert count_shapes(drawing, "line", "y_on_x") == 0
