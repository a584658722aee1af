"""Exported files, rendered independently of Qt by resvg, PDFium and Pillow."""

import io
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
import resvg_py
from PIL import Image, ImageColor, ImageFilter
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from lsqgui.cli import main
from lsqgui.data.table import Table
from lsqgui.document.document import View
from lsqgui.editing.edits import PutRows
from lsqgui.figures import build_named_figure
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import DARK, LIGHT
from lsqgui.plot.core.ticks import compute_ticks
from lsqgui.plot.export import files as export
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.scatter import build_scatter_plot
from lsqgui.plot.legend.card import Legend
from lsqgui.plot.marks.scatter_layer import MAX_MARKER_COUNT
from tests.helpers import MARKUP_HEADER, SIMPLE_POINTS, add_point, build_workspace

pytestmark = pytest.mark.usefixtures("qapp")
OFFSET_POINTS = [(x + 1.7e9, y) for x, y in SIMPLE_POINTS]


@pytest.fixture
def export_plot(file_of, tmp_path):
    def run(content, name, *options):
        assert main(["plot", str(file_of(content)), "-o", str(tmp_path / name), *map(str, options)]) == 0
        return tmp_path / name

    return run


def render_file(path):
    if path.suffix == ".pdf":
        with pypdfium2.PdfDocument(path) as pdf:
            return pdf[0].render(scale=2 * 96 / 72).to_pil().convert("RGB")
    data = resvg_py.svg_to_bytes(svg_path=str(path), width=1600, dpi=96) if path.suffix == ".svg" else path.read_bytes()
    return Image.open(io.BytesIO(bytes(data))).convert("RGB")


def render_blurred(path):
    return np.array(render_file(path).resize((800, 600), Image.BOX).filter(ImageFilter.GaussianBlur(2)), float)


def render_pixels(figure, width=800, height=600):
    image = export.render_bitmap(figure, export.Page(width, height))
    return np.frombuffer(image.constBits(), np.uint8).reshape(height, width, 4)[..., 2::-1].astype(int)


@pytest.mark.parametrize("other", [("a.png", "--scale", 6), ("a.jpg", "--scale", 2), ("a.svg",), ("a.pdf",)])
@pytest.mark.parametrize("view", ["canvas", "loss"])
def test_all_formats_and_scales_render_the_same_image(export_plot, other, view):
    base, actual = (
        render_blurred(export_plot(OFFSET_POINTS, "base.png", "--view", view)),
        render_blurred(export_plot(OFFSET_POINTS, *other, "--view", view)),
    )
    assert np.abs(base - actual).max() < 45  # a missing line would differ by over 80
    assert (255 - actual).sum() == pytest.approx((255 - base).sum(), rel=0.08)


def test_overlapping_residuals_darken_alike_in_every_format(export_plot):
    duplicates = np.random.default_rng(0).normal(0, 2, (900, 2)).round().tolist()
    base, *others = (
        render_blurred(export_plot(duplicates, name, "--scale", 2)) for name in ("a.png", "a.svg", "a.pdf")
    )
    assert [(255 - other).sum() for other in others] == pytest.approx([(255 - base).sum()] * 2, rel=0.08)


def test_y_on_x_is_solid_and_x_on_y_is_dashed(export_plot):
    image = np.array(render_file(export_plot(OFFSET_POINTS, "a.svg")), int)[400:1000]
    solid, dashed = (
        (np.abs(image - ImageColor.getrgb(color_role)).sum(2) < 30).any(1).mean()
        for color_role in (LIGHT.y_on_x, LIGHT.x_on_y)
    )
    assert solid > 0.9
    assert 0.4 < dashed < 0.9


def test_bitmap_size_is_page_size_times_scale(export_plot):
    assert render_file(export_plot(SIMPLE_POINTS, "a.png", "--size", "400x300", "--scale", 2.5)).size == (1000, 750)


def test_vector_formats_preserve_column_names_as_text(export_plot):
    text = f"{MARKUP_HEADER},=1+1\n1,1\n2,3\n3,2\n4,4\n"
    svg = ElementTree.parse(export_plot(text, "a.svg"))
    words = [element.text for element in svg.findall(".//{*}text")]
    assert {MARKUP_HEADER, "=1+1", "y~x:  y = 0.8x + 0.5", "a = 0.80 ± 0.42    b = 0.5 ± 1.2", "R² = 0.64"} <= set(
        words
    )
    assert not svg.findall(".//{*}image")
    with pypdfium2.PdfDocument(export_plot(text, "a.pdf")) as pdf:
        assert MARKUP_HEADER in " ".join(pdf[0].get_textpage().get_text_bounded().split())
        assert not list(pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "a.bmp"], "format"),
        (["-o", "no/such/a.png"], "no such"),
        (["-o", "a.png", "--scale", "900"], "too large"),
        (["-o", "a.png", "--view", "loss", "--step", "9"], "last is 7"),
    ],
)
def test_failed_export_reports_the_cause_and_keeps_the_existing_file(refusal, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_bytes(b"old")
    assert cause in refusal(SIMPLE_POINTS, *options, command="plot")
    assert (tmp_path / "a.png").read_bytes() == b"old"


@pytest.mark.parametrize("slope", [1, -1, 0])
def test_the_legend_covers_no_point(slope, monkeypatch):
    x, noise = np.random.default_rng(0).uniform(size=(2, 300))
    y = slope * x + noise / 5
    boxes = []
    monkeypatch.setattr(Legend, "paint_in_box", lambda _self, _context, box: boxes.append(box))
    image = QImage(1000, 500, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        (frame,) = build_named_figure(build_workspace(np.column_stack([x, y])).analysis, "canvas").paint(
            RenderContext(painter, LIGHT), QRectF(image.rect())
        )
    assert len(boxes) == bool(slope)  # with no free corner it goes above the axes
    assert not any(box.contains(*position) for box in boxes for position in zip(*frame.to_pixels(x, y), strict=True))


@pytest.mark.parametrize(
    ("low", "high", "is_date"),
    [
        (1.7e9, 1.7e9 + 4, False),
        (1e-12, 4e-12, False),
        (1e100, 1.001e100, False),
        (-0.3, 0.3, False),
        (19000, 19000.01, True),
        (0, 20000, True),
    ],
)
def test_tick_labels_are_unique(low, high, is_date):
    ticks = compute_ticks(low, high, 700, 12, True, "date" if is_date else "number")
    assert len(set(ticks.labels)) == len(ticks.labels) > 1


def make_dense_workspace(point_count):
    workspace = build_workspace(np.random.default_rng(1).normal(size=(point_count, 2)))
    return workspace, lambda: render_pixels(
        Figure([build_scatter_plot(workspace.analysis, View(-9, 9, -9, 9), "test")])
    )


def test_incremental_density_equals_a_rebuild_and_shows_an_isolated_point():
    workspace, render = make_dense_workspace(50_000)
    workspace.update_view_settings(residuals=False)
    before = render()
    add_point(workspace, 7, 7)
    assert (before[:150, 650:] - render()[:150, 650:]).max() > 90
    workspace.update_view_settings(residuals=True)
    render()
    for row, position in enumerate((-9.0, 0.0, 8.99, 50.0)):
        workspace.edit("", PutRows(np.array([row]), Table.from_dict({"x": [position], "y": [-position / 2]})))
        render()
    fresh = build_workspace(np.column_stack([workspace.document.table[0], workspace.document.table[1]]))
    assert np.array_equal(
        render(), render_pixels(Figure([build_scatter_plot(fresh.analysis, View(-9, 9, -9, 9), "test")]))
    )


def test_intensity_is_continuous_at_the_density_threshold():
    dots, density = (
        (255 - make_dense_workspace(point_count)[1]()[150:450, 250:600]).sum()
        for point_count in (MAX_MARKER_COUNT, MAX_MARKER_COUNT + 1)
    )
    assert density == pytest.approx(dots, rel=0.15)


def test_duplicate_points_have_larger_markers():
    def count_dark_pixels(count):
        workspace = build_workspace([(1, 1)] * count)
        workspace.update_view_settings(hide_fit=True)  # the mean's cross would cover the marker
        return (
            render_pixels(Figure([build_scatter_plot(workspace.analysis, View(0, 2, 0, 2), "test")]))[
                250:320, 390:460
            ].max(2)
            < 100
        ).sum()

    assert count_dark_pixels(4) > 3 * count_dark_pixels(1)


@pytest.mark.parametrize("name", ["big.svg", "big.pdf"])
def test_large_vector_figure_is_small_and_matches_the_bitmap(tmp_path, name):
    figure = build_named_figure(make_dense_workspace(1_000_000)[0].analysis, "canvas")
    export.save_figure(figure, export.Page(), tmp_path / name)
    export.save_figure(figure, export.Page(scale=2), tmp_path / "big.png")
    assert (tmp_path / name).stat().st_size < 5e6
    assert np.abs(render_blurred(tmp_path / name) - render_blurred(tmp_path / "big.png")).max() < 45


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_text_has_enough_contrast(theme):
    def compute_luminance(color):
        levels = np.array(ImageColor.getrgb(color)) / 255
        return (
            np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
            + 0.05
        )

    for color_role in ("text", "muted", "y_on_x", "x_on_y", "green", "violet", "guess", "selection"):
        for background in (theme.paper, theme.panel):
            assert abs(np.log(compute_luminance(getattr(theme, color_role)) / compute_luminance(background))) >= np.log(
                4.5
            ), color_role


@pytest.mark.parametrize("scale", [1, 2.5])
def test_merging_residual_strips_changes_no_pixel(scale, monkeypatch):
    figure, page = build_named_figure(make_dense_workspace(20_000)[0].analysis, "canvas"), export.Page(scale=scale)
    merged = export.render_bitmap(figure, page)
    monkeypatch.setattr("lsqgui.plot.marks.scatter_layer._merge_strips", lambda *strips: strips)
    assert merged == export.render_bitmap(figure, page)
