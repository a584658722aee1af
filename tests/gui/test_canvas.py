"""Mouse, wheel and keyboard editing on the canvas."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel
from pytest import approx

from lsqgui.editing.settings import open_document
from lsqgui.plot.core.theme import LIGHT
from tests.gui.user import LEFT, PLAIN, SHIFT, click_button, enter_text, find_field
from tests.helpers import MARKUP_HEADER, SIMPLE_POINTS, build_document

Key = Qt.Key


def get_visible_line_colors(user):
    """Return the color roles of the lines that have pixels on the canvas."""
    image = user.canvas.grab().toImage()
    pixel_colors = set(np.unique(np.frombuffer(image.constBits(), np.uint32) & 0xFFFFFF).tolist())
    return {name for name in ("y_on_x", "x_on_y", "guess") if int(getattr(LIGHT, name)[1:], 16) in pixel_colors}


def test_clicked_points_show_both_regression_lines_and_their_statistics(user):
    assert user.view == [[0, 10], [0, 10]]
    user.draw(SIMPLE_POINTS)
    assert user.points == SIMPLE_POINTS
    assert {"y = 0.8x + 0.5", "x = 0.8y + 0.5", "that is y = 1.25x − 0.625", "0.80 ± 0.42", "0.64", "1.8"} <= set(
        user.panel.splitlines()
    )
    assert all(
        label.toolTip()
        for label in user.window.panel.findChildren(QLabel)
        if label.text() in ("0.80 ± 0.42", "0.64", "1.8")
    )
    assert get_visible_line_colors(user) == {"y_on_x", "x_on_y"}
    user.trigger_action("show_y_on_x")
    assert get_visible_line_colors(user) == {"x_on_y"}


def test_constant_x_draws_only_x_on_y_and_explains_y_on_x(user):
    user.draw([(3, 1), (3, 3), (3, 5)])
    assert "Every x is the same" in user.panel
    assert get_visible_line_colors(user) == {"x_on_y"}


def test_drag_refits_live_and_is_one_undo_step(user):
    user.draw(SIMPLE_POINTS)
    user.drag((4, 4), (9.9, 9.9), release=False)
    assert "y = 0.8x + 0.5" not in user.panel
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(9.9, 9.9))
    assert (user.points[3], user.view) == (approx((9.9, 9.9), abs=0.03), [[0, 10], [0, 10]])
    user.trigger_action("undo")
    assert user.points == SIMPLE_POINTS
    user.trigger_action("redo")
    assert user.points != SIMPLE_POINTS


def test_escape_cancels_a_drag(user):
    user.draw(SIMPLE_POINTS)
    user.drag((4, 4), (8, 8), release=False)
    user.press_key(Key.Key_Escape)
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(8, 8))
    assert user.points == SIMPLE_POINTS


def test_double_click_and_tiny_drag_each_add_one_point(user):
    position = user.canvas.viewport().mapTo(user.window, user.map_to_canvas(5, 5))
    QTest.mouseDClick(user.window.windowHandle(), LEFT, PLAIN, position)
    user.drag((2, 2), (2.03, 2.03))
    assert np.array(user.points) == approx(np.array([(5, 5), (2, 2)]), abs=0.03)


@pytest.mark.parametrize("key", [Key.Key_Delete, Key.Key_Backspace])
def test_multiple_selected_points_can_be_moved_and_deleted(user, key):
    user.draw(SIMPLE_POINTS)
    user.drag((1.5, 1.5), (3.5, 3.5), SHIFT)
    assert user.points == SIMPLE_POINTS[1:3]
    user.drag((2, 3), (2, 6))
    assert np.array(user.points) == approx(np.array([(2, 6), (3, 5)]), abs=0.03)
    user.press_key(key)
    assert user.points == [SIMPLE_POINTS[0], SIMPLE_POINTS[3]]


def test_click_that_clears_the_selection_adds_no_point(user):
    user.draw(SIMPLE_POINTS)
    user.click(1, 1)
    user.click(8, 8)
    assert user.points == SIMPLE_POINTS
    user.click(1, 1, Qt.MouseButton.RightButton)
    assert user.points == SIMPLE_POINTS[1:]


def test_pasted_data_is_locked(user):
    user.paste("1\t1\n2\t3\n3\t2\n4\t4")
    assert user.get_action("lock_points").isChecked()
    user.click(1.5, 3.5)
    assert "locked" in user.message
    user.click(1, 1, Qt.MouseButton.RightButton)
    view = user.view
    user.drag((2, 3), (3, 3))
    assert (user.points, user.view[0][0]) == (SIMPLE_POINTS, approx(view[0][0] - 1, abs=0.01))
    user.trigger_action("lock_points")
    user.click(1.5, 3.5)
    assert len(user.points) == 5


def test_clear_removes_points_outside_the_view(user):
    user.draw(SIMPLE_POINTS)
    user.drag((9, 9), (5, 5))
    user.trigger_action("clear")
    assert user.points == []
    user.trigger_action("undo")
    user.trigger_action("fit_view")
    assert (user.points, user.view[0][0] < 1) == (SIMPLE_POINTS, True)


def test_wheel_zooms_and_touchpad_pans_and_pinches(user):
    position, viewport = QPointF(user.map_to_canvas(2, 2)), user.canvas.viewport()
    QApplication.sendEvent(
        viewport,
        QWheelEvent(
            position,
            position,
            QPoint(),
            QPoint(0, 120),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        ),
    )
    left, right = user.view[0]
    assert [left, right] == approx([2 - 2 / 1.2, 2 + 8 / 1.2], abs=0.01)
    QApplication.sendEvent(
        viewport,
        QWheelEvent(
            position,
            position,
            QPoint(-50, 0),
            QPoint(),
            Qt.MouseButton.NoButton,
            PLAIN,
            Qt.ScrollPhase.ScrollUpdate,
            False,
        ),
    )
    assert (user.view[0][0] > left + 0.3, np.ptp(user.view[0])) == (True, approx(right - left))
    pinch = QNativeGestureEvent(
        Qt.NativeGestureType.ZoomNativeGesture,
        QPointingDevice.primaryPointingDevice(),
        2,
        position,
        position,
        position,
        1.0,
        QPointF(),
    )
    QApplication.sendEvent(viewport, pinch)
    assert np.ptp(user.view[0]) == approx((right - left) / 2)


def test_entered_limits_and_equal_scales_set_the_view(user):
    def fill_dialog(dialog):
        enter_text(find_field(dialog, "x from"), "0", key=None)
        enter_text(find_field(dialog, "x to"), "-1")
        assert dialog.isVisible()
        enter_text(find_field(dialog, "x to"), "２０")

    user.trigger_action("axes", fill_dialog)
    assert user.view[0] == [0, 20]
    user.trigger_action("equal_scales")
    displacement = user.map_to_canvas(10, 10) - user.map_to_canvas(0, 0)
    assert displacement.x() == approx(-displacement.y(), abs=1)


def test_hidden_fit_is_not_exposed_while_the_manual_line_is_edited(user):
    user.draw(SIMPLE_POINTS)
    for name in ("show_my_line", "show_table", "show_statistics", "hide_fit"):
        user.trigger_action(name)
    user.drag((8, 4), (8, 7))
    assert float(find_field(user.window, "My line's slope").text()) == approx(0.5, abs=0.01)
    enter_text(find_field(user.window, "My line's slope"), "1")
    enter_text(find_field(user.window, "My line's intercept"), "0")
    assert {"y = x", "2"} <= set(user.panel.splitlines())
    assert not any(
        hidden_value in user.panel + user.details + user.canvas.accessibleDescription()
        for hidden_value in ("0.8", "1.8", "0.64")
    )
    assert (
        get_visible_line_colors(user),
        user.get_copied_text("copy_json"),
        user.window.table.model().index(0, 3).data(),
    ) == (
        {"guess"},
        "",
        "—",
    )
    click_button(user.window, "Reveal the fit")
    assert "Best possible\n1.8" in user.panel


def test_keyboard_adds_moves_and_deletes_points_and_moves_a_handle(user):
    user.trigger_action("snap")
    for key in (
        Key.Key_Return,
        Key.Key_Right,
        Key.Key_Up,
        Key.Key_Return,
        Key.Key_Right,
        Key.Key_Return,
        Key.Key_P,
        Key.Key_Up,
        Key.Key_Escape,
    ):
        user.press_key(key)
    assert user.points == [(5, 5), (6, 6), (7, 7)]
    assert user.canvas.accessibleDescription() == "3 points. The slope is 1 and the intercept is 0."
    for key in (Key.Key_N, Key.Key_Delete, Key.Key_L, Key.Key_Down):
        user.press_key(key)
    assert user.points == [(6, 6), (7, 7)]
    assert "y = 0.1667x + 2.667" in user.panel


def test_point_residuals_are_announced_and_hover_repaints(user):
    user.paste(f"{MARKUP_HEADER}\ty\n1\t1\n2\t3\n3\t2\n4\t4")
    with user.qtbot.waitSignal(user.canvas.announced) as signal:
        user.press_key(Key.Key_N)
    assert signal.args == [f"Row 1, {MARKUP_HEADER} = 1, y = 1, y~x residual: −0.3, x~y residual: −0.3"]
    user.press_key(Key.Key_Escape)
    before = user.canvas.grab().toImage()
    QTest.mouseMove(user.canvas.viewport(), user.map_to_canvas(2, 3))
    user.qtbot.waitUntil(lambda: user.canvas.grab().toImage() != before)


def test_isolated_point_in_a_dense_plot_can_be_dragged(user):
    open_document(
        user.window.workspace, "", build_document([*np.random.default_rng(0).normal(size=(50_000, 2)), (20, 20)])
    )
    user.drag((20, 20), (10, 20))
    assert user.points[-1] == approx((10, 20), abs=0.05)
