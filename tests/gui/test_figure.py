"""Figure settings, edited in the Save image dialog, inline on the canvas, and from its context menu."""

from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QTabWidget, QWidget
from pytest import approx

from lsqgui.cli import main
from tests.gui.user import (
    LEFT,
    PLAIN,
    answer_with_path,
    click_button,
    enter_text,
    find_field,
    get_visible_text,
    select_option,
)
from tests.helpers import SIMPLE_POINTS

PENDULUM = (
    "L (m),σL (m),T (s),σT (s)\n0.2,0.004,0.91,0.02\n0.5,0.004,1.43,0.02\n0.8,0.005,1.81,0.03\n1.1,0.005,2.12,0.03\n"
)


def select_tab(dialog, title):
    tabs = dialog.findChild(QTabWidget)
    index = next(k for k in range(tabs.count()) if tabs.tabText(k) == title)
    QTest.mouseClick(tabs.tabBar(), LEFT, PLAIN, tabs.tabBar().tabRect(index).center())


def read_svg_texts(path):
    return {text.text: text for text in ElementTree.parse(path).findall(".//{*}text")}


def test_pendulum_data_exports_as_a_journal_column_pdf(user, file_of, tmp_path):
    user.open(file_of(PENDULUM), "OK")
    assert (user.results["x"], user.results["y"]) == (["L (m)"], "T (s)")
    assert "σx: σL (m), absolute; σy: σT (s), absolute" in user.panel

    def fill_dialog(dialog):
        select_option(find_field(dialog, "Size"), "One journal column (8.5 cm)")
        select_option(find_field(dialog, "Format"), "PDF")
        enter_text(find_field(dialog, "y label"), "Period $T$ (s)")
        click_button(dialog, "Residual panel")
        click_button(dialog, "Save…")

    user.trigger_action("save_image", fill_dialog, answer_with_path(tmp_path / "a.pdf"))
    with pypdfium2.PdfDocument(tmp_path / "a.pdf") as pdf:
        assert np.array(pdf[0].get_size()) / 72 * 2.54 == approx([8.5, 6.5], abs=0.02)
        text = pdf[0].get_textpage().get_text_bounded()
    assert ("Res./σ" in text, "Period" in text, "$" in text) == (True, True, False)


def test_sigma_column_is_never_the_default_y(fit):
    assert fit(PENDULUM)["y"] == "T (s)"
    assert fit("t,t err,v,v_sd\n1,0.1,2,1\n2,0.2,3,2\n3,0.1,5,1\n")["y"] == "v"
    assert fit("Length L (m),dL (m),Period T (s),dT (s)\n1,0.1,2,1\n2,0.2,3,2\n3,0.1,5,1\n")["y"] == "Period T (s)"
    assert fit("L,ΔL,F\n1,0.1,2\n2,0.2,3\n3,0.1,5\n")["y"] == "ΔL"
    assert fit("L,σL\n1,0.1\n2,0.2\n3,0.1\n")["y"] == "σL"


def test_dialog_and_command_line_export_identical_svg(user, file_of, tmp_path):
    path = file_of(SIMPLE_POINTS)
    user.open(path)

    def fill_dialog(dialog):
        select_option(find_field(dialog, "Unit"), "mm")
        enter_text(find_field(dialog, "Width"), "120")
        enter_text(find_field(dialog, "Height"), "90")
        select_option(find_field(dialog, "Format"), "SVG")
        enter_text(find_field(dialog, "Title"), "Run 1")
        for box in ("x~y", "Grid", "Confidence band"):
            click_button(dialog, box)
        select_tab(dialog, "Axes")
        click_button(dialog, "Logarithmic y")
        enter_text(find_field(dialog, "x from"), "-1")
        select_tab(dialog, "Legend")
        click_button(dialog, "Quality of the fit")
        select_tab(dialog, "Style")
        for name, choice in (("Text size", "9 pt"), ("Colour", "Green"), ("Marker", "■"), ("Line", "Dotted")):
            select_option(find_field(dialog, name), choice)
        click_button(dialog, "Save…")

    user.trigger_action("save_image", fill_dialog, answer_with_path(tmp_path / "a.svg"))
    options = "--size 120x90mm --hide x-on-y --hide grid --show confidence-band --log-y --x-min -1 --font-size 9"
    options += " --legend equation,coefficients --colour green --marker square --line dotted"
    assert main(["plot", str(path), "-o", str(tmp_path / "b.svg"), "--title", "Run 1", *options.split()]) == 0
    assert (tmp_path / "a.svg").read_text() == (tmp_path / "b.svg").read_text()
    assert {"Run 1", "y~x:  y = 0.8x + 0.5"} <= read_svg_texts(tmp_path / "a.svg").keys()


def test_dialog_settings_persist_and_are_one_undo_step(user):
    user.draw(SIMPLE_POINTS)
    observed_settings = []

    def change_settings(dialog):
        select_option(find_field(dialog, "Size"), "Slide (25.4 cm)")
        click_button(dialog, "Legend")
        click_button(dialog, "Close")

    def record_settings(dialog):
        (legend,) = (box for box in dialog.findChildren(QCheckBox) if box.text() == "Legend")
        observed_settings.append((find_field(dialog, "Width").text(), legend.isChecked()))
        click_button(dialog, "Close")

    user.trigger_action("save_image", change_settings)
    user.trigger_action("save_image", record_settings)
    user.trigger_action("undo")
    user.trigger_action("save_image", record_settings)
    assert (observed_settings, len(user.points)) == ([("25.4", False), ("800", True)], 4)


def test_the_legend_is_dragged_in_the_preview(user, tmp_path):
    user.draw(SIMPLE_POINTS)

    def export_legend_position(name, shift):
        def fill_dialog(dialog):
            select_option(find_field(dialog, "Format"), "SVG")
            preview = find_field(dialog, "Preview")
            preview.repaint()
            scale = min((preview.width() - 2) / 800, (preview.height() - 2) / 600)
            start = preview.rect().center() + (QPoint(130, 45) - QPoint(400, 300)) * scale
            QTest.mousePress(preview, LEFT, PLAIN, start)
            if shift:
                QTest.mouseMove(preview, start + shift * scale)
            QTest.mouseRelease(preview, LEFT, PLAIN, start + shift * scale)
            click_button(dialog, "Save…")

        user.trigger_action("save_image", fill_dialog, answer_with_path(tmp_path / name))
        text = read_svg_texts(tmp_path / name)["y~x:  y = 0.8x + 0.5"]
        return np.array([float(text.get("x")), float(text.get("y"))])

    before = export_legend_position("a.svg", QPoint())
    assert export_legend_position("b.svg", QPoint(200, 150)) - before == approx([200, 150], abs=4)


def test_copied_caption_includes_details_omitted_from_the_legend(user):
    user.draw(SIMPLE_POINTS)

    def copy_caption(dialog):
        click_button(dialog, "Copy caption")
        click_button(dialog, "Close")

    user.trigger_action("save_image", copy_caption)
    assert all(part in QApplication.clipboard().text() for part in ("a = 0.80 ± 0.42", "n = 4", "standard error"))


def test_dialog_reports_that_a_hidden_fit_is_omitted(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("hide_fit")
    user.trigger_action(
        "save_image", lambda dialog: (user.dialog_texts.append(get_visible_text(dialog)), dialog.reject())
    )
    assert "The fit is hidden" in user.dialog_texts[-1]


def click_margin(user, region):
    transform = user.canvas.axes_transform
    positions = {
        "Title": (transform.left + 200, 4),
        "x label": (transform.left + transform.width // 2, transform.bottom + 31),
        "y label": (12, transform.top + transform.height // 2),
        "x to": (transform.right - 10, transform.bottom + 12),
        "y from": (transform.left - 12, transform.bottom - 10),
    }
    QTest.mouseClick(user.canvas.viewport(), LEFT, PLAIN, QPoint(*positions[region]))
    return find_field(user.canvas, region)


@pytest.mark.parametrize("region", ["Title", "x label", "y label"])
def test_label_is_edited_inline(user, tmp_path, region):
    user.draw(SIMPLE_POINTS)
    enter_text(click_margin(user, region), "dropped", Qt.Key.Key_Escape)
    assert user.get_action("undo").text() == "Undo: Add point"
    enter_text(click_margin(user, region), "Load <b>", key=None)
    user.click(7, 7)  # this only closes the inline editor
    user.trigger_action("save_image", "Save…", answer_with_path(tmp_path / "a.svg"))
    assert ("Load <b>" in read_svg_texts(tmp_path / "a.svg"), len(user.points)) == (True, 4)


def test_limit_is_edited_inline_and_can_be_undone(user, file_of):
    user.open(file_of(SIMPLE_POINTS))
    before = user.view
    enter_text(click_margin(user, "x to"), "12")
    enter_text(click_margin(user, "y from"), "soon")
    assert "soon" in user.message
    enter_text(find_field(user.canvas, "y from"), "-2")
    assert user.view == [[before[0][0], 12], [-2, before[1][1]]]
    user.trigger_action("undo")
    user.trigger_action("undo")
    assert user.view == before


def test_editing_one_limit_preserves_the_others(user):
    user.draw(SIMPLE_POINTS)
    enter_text(click_margin(user, "x to"), "20")
    assert user.view == [[0, 20], [0, 10]]


def test_right_click_on_the_background_opens_the_context_menu(user):
    user.draw(SIMPLE_POINTS)
    user.click(8, 2, Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(user.get_action("log_x")).center())
    assert (len(user.points), user.get_action("log_x").isChecked()) == (4, True)


def test_points_are_clicked_and_dragged_on_logarithmic_axes(user):
    for name in ("log_x", "log_y"):
        user.trigger_action(name)
    user.click(1, 2)  # view box coordinates are log10 values
    user.click(2, 1)
    user.drag((2, 1), (2.5, 0.5))
    assert np.array(user.points) == approx(np.array([[10, 100], [10**2.5, 10**0.5]]), rel=0.02)


def test_residual_panel_shares_the_x_axis_of_the_canvas(user, file_of):
    user.open(file_of(SIMPLE_POINTS))
    user.trigger_action("show_residual_panel")
    user.drag((1.5, 3.5), (2.1, 3.5))
    residual_panel = user.window.findChild(QWidget, "residual_panel")
    residual_panel.repaint()
    (transform,) = residual_panel.axes_transforms
    pixel_x = user.map_to_canvas(2, 3).x()
    assert transform.x_to_pixel(2.0) == approx(pixel_x, abs=1)
    QTest.mouseClick(residual_panel.viewport(), LEFT, PLAIN, QPoint(pixel_x, round(transform.y_to_pixel(3 - 2.1))))
    assert user.points == [(2, 3)]
