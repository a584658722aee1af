"""Layout and text of the side panel, the tabs below the canvas, and the table's cells."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QWidget

from lsqgui.gui.panels.table_cells import align_decimal_points
from lsqgui.gui.window import MainWindow
from lsqgui.io import preferences
from tests.gui.user import click_button, enter_text, find_field, get_visible_text, select_option
from tests.helpers import SIMPLE_POINTS

SPRING = "m (kg)\tF (N)\n1\t1\n2\t3\n3\t2\n4\t4"
TWO_LINES_EXPLANATION = "There are two lines"


def find_label(parent, text):
    QTest.qWait(30)
    return next(label for label in parent.findChildren(QLabel) if text in label.text() and label.isVisible())


def is_fully_visible(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def list_enabled_methods(user):
    return [key for key in ("y_on_x", "x_on_y", "orthogonal") if user.get_action(f"show_{key}").isChecked()]


def test_model_selector_geometry_is_constant(user):
    model_combo, geometries = find_field(user.window, "Model"), set()
    for name in ("snap", "example_decay", "show_my_line", "hide_fit", "edit_model", "example_spectrum", "clear"):
        user.trigger_action(name)
        QTest.qWait(10)
        geometries.add((model_combo.mapTo(user.window, QPoint()).toTuple(), model_combo.size().toTuple()))
    assert len(geometries) == 1


@pytest.mark.parametrize("action_names", [(), ("projector",), ("projector", "language_zh", "show_my_line")])
def test_equation_stays_visible_with_options_open(user, action_names):
    for name in ("example_decay", *action_names):
        user.trigger_action(name)
    user.canvas.setFocus()
    user.press_key(Qt.Key.Key_D, Qt.KeyboardModifier.ControlModifier)
    assert (is_fully_visible(find_label(user.window.panel, "ln U = ")), find_field(user.window, "σy").isVisible()) == (
        True,
        True,
    )
    assert user.window.height() == 690


def test_tabs_match_the_canvas_width_survive_a_language_change_and_close(user):
    user.draw(SIMPLE_POINTS)
    assert user.window.findChild(QWidget, "details") is None
    click_button(user.window, "Predict")
    QTest.keyClicks(user.window.focusWidget(), "50")
    enter_text(find_field(user.window, "x at y ="), "50")
    details = user.window.findChild(QWidget, "details")
    result_label = find_label(details, "outside the data's range")
    assert (details.width(), is_fully_visible(result_label)) == (user.canvas.width(), True)
    assert result_label.height() >= result_label.heightForWidth(result_label.width())
    user.trigger_action("language_zh")
    assert "依据 y~x" in user.details
    click_button(user.window, "关闭")
    assert (user.window.findChild(QWidget, "details"), user.canvas.hasFocus()) == (None, True)


@pytest.mark.parametrize("action_names", [(), ("projector",), ("projector", "language_zh"), ("show_table",)])
def test_statistics_are_not_clipped_horizontally(user, action_names):
    for name in ("example_pendulum", "show_statistics", *action_names):
        user.trigger_action(name)
    QTest.qWait(50)
    page = user.window.findChild(QWidget, "details").currentWidget()
    assert isinstance(page, QScrollArea) and "4.02348" in user.details
    for label in filter(QLabel.isVisible, page.findChildren(QLabel)):
        assert label.mapTo(page, QPoint(label.width(), 0)).x() <= page.viewport().width()
        assert label.width() >= label.minimumSizeHint().width()


def test_panel_shows_coefficient_names_column_names_and_units(user):
    user.paste(SPRING)
    for text in (
        "F = 0.8·m + 0.5",
        "slope a\n0.80 ± 0.42 N/kg\nintercept b\n0.5 ± 1.2 N\nSum of squares\n1.8 N²",
        "slope a′\n0.80 ± 0.42 kg/N\nintercept b′\n0.5 ± 1.2 kg",
    ):
        assert text in user.panel
    assert user.panel.count("standard error") == 1
    select_option(find_field(user.window, "Model"), "Parabola")
    assert ("N/kg²" in user.panel, "slope" in user.panel) == (True, False)


@pytest.mark.parametrize(
    ("table", "slope"),
    [
        (SPRING.replace(" (kg)", ""), "0.80 ± 0.42"),
        (SPRING.replace(" (N)", ""), "0.80 ± 0.42"),
        (SPRING.replace("(N)", "(kg)"), "0.80 ± 0.42"),
        ("when\th (mm)\n2024-03-01\t1\n2024-03-02\t3\n2024-03-03\t2\n2024-03-04\t4", "0.80 ± 0.42 mm/day"),
        (
            "when\th (mm)\n" + "".join(f"2024-03-01 0{2 * x}:00\t{y}\n" for x, y in ((1, 1), (2, 3), (3, 2), (4, 4))),
            "0.40 ± 0.21 mm/h",
        ),
    ],
)
def test_a_slope_has_a_unit_only_where_it_is_known(user, table, slope):
    user.paste(table)
    assert f"slope a\n{slope}\n" in user.panel


def test_units_follow_a_transform(user):
    user.trigger_action("example_decay")
    assert "A\n4.748 ± 0.075 V\nk\n−0.4401 ± 0.0044 s⁻¹" in user.panel
    user.trigger_action("example_pendulum")
    assert "4.023 ± 0.029 s²/m" in user.panel


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({}, ["y_on_x", "x_on_y"]),
        ({"σy": "Constant"}, ["y_on_x"]),
        ({"σx": "Constant"}, ["x_on_y"]),
        ({"σy": "Constant", "σx": "Constant"}, ["orthogonal"]),
        ({"Weights": "x"}, ["y_on_x"]),
        ({"Transform of y": "ln y"}, ["y_on_x"]),
        ({"σx": "Constant", "Model": "Parabola"}, ["y_on_x"]),
    ],
)
def test_default_fit_methods_depend_on_the_model_settings(user, choices, expected):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("edit_model")
    for name, choice in choices.items():
        select_option(find_field(user.window, name), choice)
    assert list_enabled_methods(user) == expected
    user.trigger_action("reset_model")
    assert list_enabled_methods(user) == ["y_on_x", "x_on_y"]


def test_hidden_x_on_y_can_be_enabled_and_is_always_in_the_json(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("edit_model")
    click_button(user.window, "Through the origin")
    assert ("x~y" in user.panel.splitlines(), "x_on_y" in user.results) == (False, True)
    user.trigger_action("show_x_on_y")
    assert "x~y" in user.panel.splitlines()


def test_welcome_panel_buttons_trigger_their_actions(user):
    user.answers.append(lambda dialog: dialog.reject())
    click_button(user.window, "Open a file…")
    user.qtbot.waitUntil(lambda: not user.answers)
    QApplication.clipboard().setText(SPRING)
    click_button(user.window, "Paste a table")
    assert (user.points, "Click on the canvas" in user.panel) == (SIMPLE_POINTS, False)
    user.trigger_action("clear")
    click_button(user.window, "Try an example")
    assert user.results["n"] == 20
    user.trigger_action("clear")
    click_button(user.window, "Take the first lesson")
    assert user.window.lesson.lesson == "squares"


def test_two_line_explanation_is_shown_once(user):
    user.draw(SIMPLE_POINTS[:1])
    assert not preferences.load_preferences().two_lines_explained
    user.draw(SIMPLE_POINTS[1:])
    user.trigger_action("projector")
    assert TWO_LINES_EXPLANATION in user.panel
    other_window = MainWindow()
    other_window.commands["example_strong"].trigger()
    assert TWO_LINES_EXPLANATION not in get_visible_text(other_window.panel)
    user.trigger_action("clear")
    user.trigger_action("example_strong")
    assert TWO_LINES_EXPLANATION not in user.panel


def test_manual_line_sse_is_large_and_aligned_with_the_minimum(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_my_line")
    enter_text(find_field(user.window, "My line's slope"), "1")
    enter_text(find_field(user.window, "My line's intercept"), "0")
    QTest.qWait(30)
    large_labels = [label for label in user.window.panel.findChildren(QLabel) if label.font().pixelSize() > 20]
    assert [label.text() for label in large_labels] == ["2", "1.8"]
    assert len({label.mapTo(user.window, QPoint()).y() for label in large_labels}) == 1


@pytest.mark.parametrize(
    "action_names", [("hide_fit",), ("hide_fit", "lesson_two_lines"), ("show_my_line", "show_y_on_x", "show_x_on_y")]
)
def test_reveal_button_works_however_the_fit_was_hidden(user, action_names):
    user.draw(SIMPLE_POINTS)
    for name in action_names:
        user.trigger_action(name)
    assert "y = 0.8x + 0.5" not in user.panel
    click_button(user.window, "Reveal the fit")
    assert "y = 0.8x + 0.5" in user.panel


def test_decimal_points_align(user):
    metrics, texts = user.window.fontMetrics(), ["1.5", "−20.125", "300", "2.5e−7"]
    aligned_cells = align_decimal_points([*texts, "2024-03-01"], metrics, 200)
    fractions = [".5", ".125", "", ".5e−7"]
    assert (
        len(
            {
                padding + metrics.horizontalAdvance(fraction)
                for (_text, padding), fraction in zip(aligned_cells, fractions, strict=False)
            }
        )
        == 1
    )
    assert aligned_cells[-1] == ("2024-03-01", 0)


def test_table_paints_integer_digits_at_the_same_x(user):
    user.paste("x\ty\n1\t7\n2\t7.125\n3\t7.5")
    user.trigger_action("show_table")
    QTest.qWait(30)
    table = user.window.table

    def find_first_dark_column(row):
        image = table.viewport().grab(table.visualRect(table.model().index(row, 2)).adjusted(3, 3, -3, -3)).toImage()
        columns = range(image.width())
        return next(x for x in columns if any(image.pixelColor(x, y).lightness() < 150 for y in range(image.height())))

    starts = [find_first_dark_column(row) for row in range(3)]
    assert max(starts) - min(starts) <= 1
