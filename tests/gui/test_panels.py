"""The model options, the data table, the lesson panel, accessibility, language and theme in the window."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QScrollBar,
    QTabBar,
    QWidget,
)
from pytest import approx

from lsqgui.io import preferences
from lsqgui.lessons import LESSONS, load_steps
from tests.gui.user import (
    LEFT,
    PLAIN,
    answer_with_path,
    click_button,
    click_cell,
    enter_text,
    find_field,
    get_visible_text,
    select_option,
)
from tests.helpers import SIMPLE_POINTS, get_coefficient_values

Key = Qt.Key


def test_model_options_change_the_fit_and_can_be_undone(user):
    user.draw(SIMPLE_POINTS)
    click_button(user.window, "Options")
    select_option(find_field(user.window, "Model"), "Parabola")
    select_option(find_field(user.window, "Transform of y"), "ln y")
    assert user.results["y_on_x"]["equation"].startswith("ln(y) = ")
    assert "degree 2; ln y" in user.panel
    user.trigger_action("undo")
    user.trigger_action("undo")
    assert find_field(user.window, "Model").currentText() == "Straight line"
    enter_text(find_field(user.window, "Constraints"), "a*b = 1")
    assert "not linear" in user.panel
    enter_text(find_field(user.window, "Constraints"), "ｂ ≤ ０")
    assert ("Active: b <= 0" in user.panel, get_coefficient_values(user.results["y_on_x"])) == (True, [29 / 30, 0])


def test_through_point_preset_constrains_the_fit(user):
    def fill_dialog(dialog):
        enter_text(find_field(dialog, "x"), "1", key=None)
        enter_text(find_field(dialog, "y"), "1")

    user.draw(SIMPLE_POINTS)
    user.trigger_action("edit_model")
    user.answers.append(fill_dialog)
    user.window.panel.findChild(QMenu).actions()[0].trigger()
    assert get_coefficient_values(user.results["y_on_x"]) == [13 / 14, 1 / 14]


def test_york_is_the_primary_fit_when_both_sigmas_are_set(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "σy"), "Constant")
    select_option(find_field(user.window, "σx"), "Percent")
    assert user.get_action("show_orthogonal").isChecked()
    assert not find_field(user.window, "Weights").isEnabled()
    assert user.get_copied_text("copy_text") == user.results["orthogonal"]["equation"]


def test_statistics_and_predict_tabs_show_expected_values(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_statistics")
    assert all(text in user.details for text in ("Analysis of variance", "−4.07874"))
    user.trigger_action("show_predict")
    enter_text(find_field(user.window, "y at x ="), "5")
    enter_text(find_field(user.window, "x at y ="), "2.1")
    assert all(text in user.details for text in ("y = 4.5 ± 1.5", "−1.954 … 10.954", "x = 2.0 ± 1.4"))


def test_click_with_several_predictors_is_refused_with_a_message(user):
    user.trigger_action("example_spectrum")
    user.click(0.1, 0.6)
    assert ("several predictors" in user.message, user.results["n"]) == (True, 61)


def test_table_supports_typing_sorting_and_excluding_rows(user):
    user.trigger_action("show_table")
    table = user.window.table
    click_cell(table, 0, 1)
    for text in ("1", "1", "2", "30", "3", "2"):
        QTest.keyClicks(table, text[0])
        QTest.keyClicks(QApplication.focusWidget(), text[1:])
        QTest.keyClick(QApplication.focusWidget(), Key.Key_Tab)
        QApplication.processEvents()
    assert (user.points, user.view[1][1] > 30) == ([(1, 1), (2, 30), (3, 2)], True)
    header = table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, PLAIN, QPoint(header.sectionViewportPosition(2) + 20, 5))
    assert user.points == [(1, 1), (3, 2), (2, 30)]
    click_cell(table, 2, 1)
    assert user.points == [(2, 30)]
    user.trigger_action("leave_out")
    assert (user.results["n"], table.model().index(2, 4).data()) == (2, "28.5")
    user.click(3, 2)
    assert [index.row() for index in table.selectionModel().selectedRows()] == [1]


def test_a_paste_in_the_table_fills_from_the_current_cell(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_table")
    table = user.window.table
    click_cell(table, 1, 2)
    user.paste("7,5\n8,25\n")
    click_cell(table, 3, 1)
    user.paste("5\t5\n6\t6\n")
    user.trigger_action("select_all")
    assert user.points == [(1, 1), (2, 7.5), (3, 8.25), (5, 5), (6, 6)]
    user.trigger_action("undo")
    assert user.points == [(1, 1), (2, 7.5), (3, 8.25), (4, 4)]


def test_cells_are_erased_copied_and_pasted_at_the_current_index(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_table")
    table = user.window.table
    click_cell(table, 0, 2)
    user.paste("\n20\n30\n")
    click_cell(table, 1, 2)
    QTest.keyClick(table, Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(table, Key.Key_Backspace)
    click_cell(table, 3, 1)
    user.trigger_action("paste")
    user.trigger_action("select_all")
    assert user.get_copied_text("copy_points").split("\n")[1:5] == ["1.0\t", "2.0\t", "3.0\t30.0", "20.0\t4.0"]
    for _edit in range(3):
        user.trigger_action("undo")
    assert (user.points, user.view) == (SIMPLE_POINTS, [[0, 10], [0, 10]])


def test_a_block_pasted_into_the_empty_table_is_new_data(user):
    user.trigger_action("show_table")
    user.window.table.setFocus()
    user.paste("c\ta\tsd\n1\t2\t0.1\n2\t4\t0.1\n", "OK")
    assert (user.results["y"], user.get_action("lock_points").isChecked()) == ("a", True)
    user.canvas.setFocus()
    user.paste("a\tc\tsd\n6\t3\t0.2\n", "OK")
    click_button(user.window, "Append instead")
    assert user.points[2] == (3, 6, 0.2)


def test_uncommitted_cell_edit_is_saved(user, tmp_path, fit):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_table")
    table = user.window.table
    click_cell(table, 2, 2)
    QTest.keyClicks(table, "9")
    user.trigger_action("save", answer_with_path(tmp_path / "work.lsq"))
    assert get_coefficient_values(fit(tmp_path / "work.lsq")["y_on_x"]) == [1.5, 0.5]


def test_canvas_draws_a_keyboard_focus_ring(user):
    before = user.canvas.grab().toImage()
    for key in (Key.Key_Tab, Key.Key_Backtab):
        user.press_key(key)
    assert (user.canvas.hasFocus(), user.canvas.grab().toImage() != before) == (True, True)


def test_the_residual_plot_selects_on_the_canvas(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_residual_plot")
    view = user.window.findChild(QWidget, "residual_plot")
    view.repaint()
    QTest.mouseClick(
        view.viewport(),
        LEFT,
        PLAIN,
        QPoint(round(view.axes_transforms[0].x_to_pixel(2)), round(view.axes_transforms[0].y_to_pixel(0.9))),
    )
    assert user.points == [(2, 3)]


def test_loss_handle_and_manual_line_stay_synchronized(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("lesson_loss")
    view = user.window.lesson.view
    view.repaint()
    transform = view.axes_transforms[0]
    QTest.mouseClick(
        view.viewport(), LEFT, PLAIN, QPoint(round(transform.x_to_pixel(0.8)), round(transform.y_to_pixel(0.5)))
    )
    manual_line = user.window.workspace.analysis.manual_line
    assert [manual_line.slope, manual_line.intercept] == approx([0.8, 0.5], abs=0.05)
    QTest.keyClick(view, Key.Key_Up)
    assert user.window.workspace.analysis.manual_line.intercept > manual_line.intercept
    before = view.figure.value_lines
    user.drag((8, user.window.workspace.analysis.manual_line.y2), (8, 2))
    assert view.figure.value_lines != before
    user.trigger_action("close_lesson")
    assert ("My line" not in user.panel, user.window.findChild(QWidget, "lesson")) == (True, None)


def test_lesson_example_is_undoable_and_edits_preserve_the_prior(user):
    user.draw(SIMPLE_POINTS[:3])
    user.trigger_action("lesson_posterior")
    user.window.lesson.tabs.setCurrentIndex(6)
    QApplication.processEvents()
    settings = dict(user.window.workspace.document.display.lesson_settings)
    user.click(9, 0.5)
    assert user.window.workspace.document.display.lesson_settings == settings
    assert "posterior.sigma" in settings
    click_button(user.window, "Load example")
    assert user.points == [(1, 3), (2, 1), (4, 9), (5, 7)]
    user.trigger_action("undo")
    assert user.points[:3] == SIMPLE_POINTS[:3]


def find_unnamed_controls(window):
    """Return the visible, focusable controls of `window` that have neither an accessible name nor a text."""
    controls = (
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, QAbstractButton | QLineEdit | QComboBox | QAbstractSlider | QTabBar)
    )
    visible = (
        widget
        for widget in controls
        if widget.isVisible() and not isinstance(widget, QScrollBar) and widget.focusPolicy() != Qt.FocusPolicy.NoFocus
    )
    return [
        widget
        for widget in visible
        if not (widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()))
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_step_fits_a_projector_and_names_its_controls(user, language):
    for name in (
        "example_four_points",
        "projector",
        f"language_{language}",
        "show_my_line",
        "show_predict",
        "show_statistics",
        "edit_model",
    ):
        user.trigger_action(name)
    assert find_unnamed_controls(user.window) == []
    for lesson in LESSONS:
        user.trigger_action(f"lesson_{lesson}")
        for index in range(len(load_steps(lesson))):
            user.window.lesson.tabs.setCurrentIndex(index)
            QApplication.processEvents()
            QApplication.processEvents()
            view = user.window.lesson.view
            view.repaint()
            assert (user.window.width(), user.window.height(), find_unnamed_controls(user.window)) == (1280, 690, [])
            assert min((transform.height for transform in view.axes_transforms if transform), default=999) >= 100, (
                lesson,
                index,
            )


def test_the_language_switches_without_losing_work(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("language_zh")
    assert ("残差标准差" in user.panel, user.get_action("undo").text(), user.points) == (
        True,
        "撤销：添加点",
        SIMPLE_POINTS,
    )
    user.trigger_action("about", "确定")
    assert preferences.load_preferences().language == "zh"
    user.trigger_action("language_en")
    user.trigger_action("undo")
    assert ("Sum of squares" in user.panel, user.points) == (True, SIMPLE_POINTS[:3])


def test_exports_stay_white_in_the_dark_theme(user):
    user.trigger_action("theme_dark")
    user.trigger_action("copy_image")
    assert user.canvas.grab().toImage().pixelColor(5, 5).lightness() < 40
    assert QApplication.clipboard().image().pixelColor(5, 5).name() == "#ffffff"


def test_help_lists_the_shortcuts_and_they_are_unique(user):
    def check_shortcut_list(dialog):
        assert "Ctrl+E\tSave image" in find_field(dialog, "Mouse and keyboard").toPlainText()
        dialog.reject()

    user.trigger_action("shortcuts", check_shortcut_list)
    keys = [key.toString() for action in user.window.commands.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    assert "Click" in get_visible_text(user.window)
