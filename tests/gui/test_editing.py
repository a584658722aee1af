"""What an edit preserves or resets: the selection, the toggles, the view, the manual line and the modified flag."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QTableView
from pytest import approx

from tests.gui.test_drawn import read_canvas_plot
from tests.gui.test_numbers import assert_fit_summary, read_fit_columns, read_panel
from tests.gui.user import LEFT, PLAIN, SHIFT, answer_with_path, click_cell, enter_text, find_field, select_option
from tests.helpers import SIMPLE_POINTS, get_coefficient_values
from tests.lopsided import COLUMNS, X, Y, build_sigma_json, build_transform_json, fit_reference_line
from tests.plot.scenes import assert_density, make_dense_points

INITIAL_VIEW = [[0, 10], [0, 15]]


def get_checked_states(user, *names):
    return [user.get_action(name).isChecked() for name in names]


def read_manual_line_fields(user):
    return [find_field(user.window, f"My line's {name}").text() for name in ("slope", "intercept")]


def test_selection_survives_a_model_change_but_not_a_row_change(user):
    user.draw(SIMPLE_POINTS)
    user.click(2, 3)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Model"), "2")
    assert user.points == [(2, 3)]
    user.trigger_action("delete")
    assert user.points == [SIMPLE_POINTS[0], *SIMPLE_POINTS[2:]]
    user.click(3, 2)
    user.trigger_action("undo")
    assert user.points == SIMPLE_POINTS
    user.click(3, 2)
    user.trigger_action("example_four_points")
    assert user.points == [(1, 3), (2, 1), (4, 9), (5, 7)]


def test_selection_ring_is_larger_than_the_dot_and_excluded_ring_is_the_same_size(user):
    user.draw(SIMPLE_POINTS)
    user.click(2, 3)
    assert [ring.size for ring in read_canvas_plot(user).find("ring", "selection")] == approx([4.6 + 3.5])
    user.trigger_action("leave_out")
    assert [ring.size for ring in read_canvas_plot(user).find("ring", "muted")] == approx([4.6])


def test_leave_out_includes_rows_only_if_all_are_excluded(user, load):
    load("select_all", left_out=(2,))
    counts = []
    for _press in range(2):
        user.trigger_action("leave_out")
        counts.append(user.results["n"])
    assert counts == [0, 7]


def test_new_data_preserves_view_toggles_and_resets_the_lock(user, load):
    load("show_squares", "show_x_on_y", "lock_points")
    user.trigger_action("clear")
    assert get_checked_states(user, "show_squares", "show_x_on_y", "lock_points") == [True, False, False]
    assert user.view == [[0, 10], [0, 10]]


def test_orthogonal_toggle_follows_the_model_that_requires_it(user, load):
    load(display={"orthogonal": True}, sigma_x=build_sigma_json("sx"), sigma_y=build_sigma_json("sy"))
    checked_states = []
    for action in ("reset_model", "undo", "clear", "show_orthogonal", "example_weak"):
        user.trigger_action(action)
        checked_states += get_checked_states(user, "show_orthogonal")
    assert checked_states == [False, True, False, True, True]


def test_view_and_manual_line_reset_only_when_an_axis_changes(user, load):
    load("edit_model", display={"my_line": True})
    select_option(find_field(user.window, "Model"), "2")
    assert (user.view, read_manual_line_fields(user)) == (INITIAL_VIEW, ["0.85", "3.4"])
    select_option(find_field(user.window, "Transform of y"), "ln y")
    (left, right), (bottom, top) = user.view
    assert (bottom, top) == approx(np.log([2.2, 13.7]) + np.log(13.7 / 2.2) * np.array([-0.07, 0.07]))
    plot, height = read_canvas_plot(user), bottom + 0.4 * (top - bottom)
    plot.assert_places(plot.handles(), [(left + fraction * (right - left), height) for fraction in (0.2, 0.8)])
    user.trigger_action("zoom_out")
    read_canvas_plot(user).assert_line("guess", 0, height)


def test_reset_model_keeps_the_first_predictor_and_is_idempotent(user, load):
    load(x=[2, 0], weights=3)
    user.trigger_action("reset_model")
    user.trigger_action("reset_model")
    assert get_coefficient_values(user.results["y_on_x"]) == approx(fit_reference_line(COLUMNS["z"]).values)
    user.trigger_action("undo")
    assert (user.results["x"], user.window.isWindowModified()) == (["z", "x"], False)


def test_new_edit_clears_redo_and_only_the_saved_state_is_unmodified(user, tmp_path):
    user.draw(SIMPLE_POINTS[:2])
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    modified = []
    for action in ("undo", "redo", "undo"):
        user.trigger_action(action)
        modified.append(user.window.isWindowModified())
    user.draw(SIMPLE_POINTS[3:])
    assert (modified, user.window.isWindowModified()) == ([True, False, True], True)
    assert not user.get_action("redo").isEnabled()


def test_close_prompts_only_for_more_than_30_clicked_points(user):
    user.draw([(1 + k % 8, 1 + k // 8) for k in range(31)])
    user.trigger_action("clear")
    user.trigger_action("close", "Cancel")
    for _step in range(2):
        user.trigger_action("undo")
    assert len(user.points) == 30
    user.trigger_action("clear")
    user.trigger_action("close")
    assert len(user.dialog_texts) == 1


@pytest.mark.parametrize(("column", "value"), [(1, -1), (1, 11), (2, -1), (2, 16), (1, 10), (2, 0)])
def test_the_view_moves_only_for_a_typed_point_outside_it(user, load, column, value):
    load("show_table", columns={"x": [1, 2, 3, 40], "y": [4, 2, 5, 60]})
    table = user.window.findChild(QTableView)
    click_cell(table, 2, column)
    QTest.keyClicks(table, "1")
    enter_text(table.findChild(QLineEdit), str(value))
    QApplication.processEvents()
    low, high = user.view[column - 1]
    assert low <= value <= high
    assert (user.view == INITIAL_VIEW) == (value in (0, 10))


def test_sorting_alternates_direction_and_preserves_the_selected_point(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_table")
    header, orders = user.window.findChild(QTableView).horizontalHeader(), []
    for _click in range(2):
        user.click(2, 3)
        QTest.mouseClick(header.viewport(), LEFT, PLAIN, QPoint(header.sectionViewportPosition(2) + 20, 5))
        assert user.points == [(2, 3)]
        user.trigger_action("select_all")
        orders.append([y for _x, y in user.points])
        user.click(8, 8)
    assert orders == [[1, 2, 3, 4], [4, 3, 2, 1]]


def test_click_under_a_transform_stores_untransformed_values(user, load):
    load(
        columns={"x": X, "y": Y},
        transform_x=build_transform_json("sqrt", 2, 30),
        transform_y=build_transform_json("inverse"),
    )
    user.draw([(8, 4)])
    assert user.points[7:] == [(17, 0.25)]


def test_point_with_unit_leverage_has_no_cooks_distance(user, load):
    load("show_table", columns={"x": [1, 1, 1, 5], "y": [1, 2, 6, 4]})
    assert read_fit_columns(user)[2:] == [["0.333333"] * 3 + ["1"], ["0.214286", "0.0535714", "0.482143", "—"]]


def test_fit_with_an_active_inequality_has_no_cooks_distances(user, load):
    load("show_table", constraints=["b <= 0"])
    assert read_fit_columns(user)[3] == ["—"] * 7


def test_rounding_error_of_an_exact_fit_is_displayed_as_zero_residual(user, load):
    load("show_table", columns={"x": [1, 2, 3, 4], "y": [0.1, 0.2, 0.3, 0.9]}, left_out=(3,))
    assert read_fit_columns(user)[1] == ["0", "0", "0", "0.5"]


def test_density_updates_when_points_are_added_and_deleted(user, load):
    x, y = make_dense_points(4000)
    view = {"left": -5, "right": 26, "bottom": 20, "top": 100}
    load(columns={"x": x, "y": y}, display={"view": view, "residuals": False})
    read_canvas_plot(user)
    user.click(-1, 30)
    user.click(21, 95)
    user.trigger_action("delete")
    plot = read_canvas_plot(user)
    (image,) = plot.find("image", "point")
    x[-1], y[-1] = user.points[-1]
    assert_density(plot, x, y)
    alpha, (pixel_x, pixel_y) = image.content[..., 3], (plot.to_pixels([x[-1], y[-1]]) - image.pixels[0]).astype(int)
    assert np.count_nonzero(alpha[pixel_y - 6 : pixel_y + 7, pixel_x - 6 : pixel_x + 7]) == 9


def test_announced_point_has_12_digits_and_its_exclusion_status(user, load):
    load(columns={"x": [1.23456789012345], "y": [2.5]}, left_out=(0,))
    announcements = []
    user.canvas.setFocus()
    user.canvas.announced.connect(announcements.append)
    user.press_key(Qt.Key.Key_N)
    assert announcements == ["Row 1, x = 1.23456789012, y = 2.5, Not in the fit"]


def test_undo_restores_noncontiguous_rows_at_their_indices(user, load):
    load(columns={"x": X, "y": Y})
    rows = list(zip(X, Y, strict=True))
    user.drag((3, 6), (9.5, 14.5), SHIFT)
    user.trigger_action("delete")
    assert user.points == [rows[k] for k in (0, 1, 3, 4)]
    user.trigger_action("undo")
    assert user.points == rows


def test_cancelled_drag_restores_the_fit(user, load):
    load()
    user.drag((2.1, 5.3), (5, 13), release=False)
    assert get_coefficient_values(user.results["y_on_x"]) != approx(fit_reference_line().values)
    user.press_key(Qt.Key.Key_Escape)
    assert_fit_summary(read_panel(user)["y~x"], fit_reference_line())
    assert get_coefficient_values(user.results["y_on_x"]) == approx(fit_reference_line().values)


def test_density_updates_after_bulk_delete_and_undo(user, load):
    x, y = make_dense_points(5000)
    load(columns={"x": x, "y": y}, display={"view": {"left": -5, "right": 26, "bottom": 20, "top": 100}})
    read_canvas_plot(user)
    user.drag((10, 99), (25, 21), SHIFT)
    is_retained = ~np.isin(x, np.transpose(user.points)[0])
    assert 100 < (~is_retained).sum() < 500
    user.trigger_action("delete")
    assert_density(read_canvas_plot(user), x[is_retained], y[is_retained])
    user.trigger_action("undo")
    assert_density(read_canvas_plot(user), x, y)


def test_click_under_a_square_transform_uses_the_majority_sign(user, load):
    load(columns={"x": [1, 2, 3, 4], "y": [0.5, -1, -2, -3]}, transform_y=build_transform_json("square"))
    user.draw([(8, 4)])
    assert user.points[-1] == (8, -2)
