"""Multiple series, fit ranges, replicates and replacing the data, through the window's commands."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget
from scipy.stats import linregress

from tests.gui.user import SHIFT, answer_with_path, click_button, enter_text, find_field, select_option

RISING_POINTS = [(1, 1), (2, 3), (3, 2), (4, 6), (5, 5), (6, 9), (7, 7), (8, 8)]
RUNS = "t (s) Run 1,h (m) Run 1,t (s) Run 2,h (m) Run 2\n0,1,0.5,0\n1,3,1.5,4\n2,4,2.5,7\n3,8,3.5,13\n"


def compute_slope(rows):
    return linregress(*np.transpose(rows)).slope


def get_slope(results):
    return results["y_on_x"]["coefficients"]["a"]["value"]


def find_widget(user, name):
    return user.window.findChild(QWidget, name)


def create_combo_handler(text):
    """Return a dialog handler that selects `text` in the combo box and accepts."""

    def select_option(dialog):
        widget = dialog.findChild(QComboBox)
        widget.setCurrentIndex(widget.findText(text))
        dialog.accept()

    return select_option


def test_fit_range_is_entered_undone_and_cleared(user):
    user.draw(RISING_POINTS)
    assert not find_widget(user, "x_from").isVisible()
    user.trigger_action("fit_stretch")
    assert get_slope(user.results) == pytest.approx(compute_slope(RISING_POINTS[2:6]))
    enter_text(find_widget(user, "x_from"), "2")
    assert get_slope(user.results) == pytest.approx(compute_slope(RISING_POINTS[1:6]))
    enter_text(find_widget(user, "x_to"), "1")
    assert "from a lower x to a higher one" in user.panel
    assert user.results["n"] == 5
    user.canvas.setFocus()
    user.trigger_action("undo")
    assert [find_widget(user, end).text() for end in ("x_from", "x_to")] == ["3", "6"]
    click_button(user.window, "×")
    assert user.results["n"] == 8


def test_only_the_selected_points_are_fitted(user):
    user.draw(RISING_POINTS)
    user.drag((1.5, 6.5), (6.5, 2.5), SHIFT)
    user.trigger_action("fit_only")
    assert get_slope(user.results) == pytest.approx(compute_slope([(2, 3), (4, 6), (5, 5)]))
    user.trigger_action("undo")
    assert user.results["n"] == 8


def test_the_next_run_is_proposed_as_the_next_series(user, file_of):
    user.open(file_of(RUNS), QDialog.accept)
    user.trigger_action("add_series", QDialog.accept)
    assert [get_slope(series) for series in user.results["series"]] == pytest.approx([2.2, 4.2])
    assert find_widget(user, "series").currentText() == "h (m) Run 2"
    user.trigger_action("rename_series", lambda dialog: enter_text(dialog.findChild(QLineEdit), "<b>warm</b>"))
    assert [series["name"] for series in user.results["series"]] == ["h (m) Run 1", "<b>warm</b>"]
    select_option(find_widget(user, "series"), "h (m) Run 1")
    user.trigger_action("remove_series")
    assert get_slope(user.results) == pytest.approx(4.2)
    assert not find_widget(user, "series").isVisible()


def test_simpson_example_has_positive_group_slopes_and_a_negative_pooled_slope(user):
    user.trigger_action("example_simpson")
    assert [get_slope(series) > 0 for series in user.results["series"]] == [True] * 3
    user.trigger_action("split_series", create_combo_handler("One series of all the rows"))
    assert get_slope(user.results) < 0


def test_clicked_point_is_added_to_the_current_group(user, file_of):
    user.open(file_of("x,y,kind\n1,1,a\n2,3,a\n3,4,a\n1,5,b\n2,4,b\n4,1,b\n"))
    user.trigger_action("split_series", create_combo_handler("kind"))
    select_option(find_widget(user, "series"), "b")
    user.trigger_action("lock_points")
    user.click(3, 2)
    assert [series["n"] for series in user.results["series"]] == [3, 4]


def test_too_many_groups_are_refused(user, file_of):
    user.open(file_of("x,y,id\n" + "".join(f"{k},{k * k % 7},s{k}\n" for k in range(300))))
    user.trigger_action("split_series", create_combo_handler("id"), QDialog.accept)
    assert "300 different values" in user.dialog_texts[-1]
    assert user.results["n"] == 300


def test_another_file_becomes_a_series_in_the_same_units(user, file_of):
    user.open(file_of("t (s),U (V)\n1,1\n2,3\n3,4\n"))
    user.trigger_action("add_file", answer_with_path(file_of("t (s),U (mV)\n1,2000\n2,5000\n3,9000\n", "more.csv")))
    slopes = {series["name"]: get_slope(series) for series in user.results["series"]}
    assert slopes == pytest.approx({"data.csv": 1.5, "more.csv": 3.5})


def test_every_replicate_is_a_fitted_point(user, file_of):
    user.open(file_of("c,A1,A2,A3\n0,0.1,0.2,0\n2,1,1.2,1.1\n5,2.4,2.7,2.5\n"), QDialog.accept)
    user.trigger_action("stack_replicates", QDialog.accept)
    rows = zip(np.repeat([0, 2, 5], 3), [0.1, 0.2, 0, 1, 1.2, 1.1, 2.4, 2.7, 2.5], strict=True)
    assert (user.results["n"], get_slope(user.results)) == pytest.approx((9, compute_slope(list(rows))))
    user.trigger_action("undo")
    assert user.results["n"] == 3


def test_weights_of_one_over_x_squared(user):
    user.draw(RISING_POINTS)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Weights"), "1/x²")
    x, y = np.transpose(RISING_POINTS)
    assert get_slope(user.results) == pytest.approx(np.polyfit(x, y, 1, w=1 / x)[0])


def test_replacing_data_keeps_the_analysis_and_does_not_overwrite_the_old_document(user, file_of, tmp_path):
    user.open(file_of("t,U\n1,1\n2,3\n3,4\n4,9\n5,9\n"))
    user.trigger_action("fit_stretch")
    user.trigger_action("save", answer_with_path(tmp_path / "old.lsq"))
    saved = (tmp_path / "old.lsq").read_bytes()
    user.trigger_action(
        "replace_data", answer_with_path(file_of("t,I\n1,1\n2,3\n", "wrong.csv")), lambda widget: widget.accept()
    )
    assert "no column “U”" in user.dialog_texts[-1]
    user.trigger_action("replace_data", answer_with_path(file_of("U,t\n0,1\n2,2\n7,3\n8,4\n0,5\n", "next.csv")))
    assert (user.results["n"], get_slope(user.results)) == pytest.approx((3, 3))
    user.trigger_action("save", answer_with_path(tmp_path / "new.lsq"))
    assert (tmp_path / "old.lsq").read_bytes() == saved


def test_progress_can_show_between_an_edit_and_its_redraw(user, file_of):
    user.open(file_of("x,y\n" + "".join(f"{k},{k * k % 997}\n" for k in range(5000))))
    user.trigger_action("show_table")
    user.trigger_action("show_residual_panel")
    window = user.window
    window.workspace.select_rows([3])
    window.workspace.listeners.insert(0, lambda: (window.update(), window.status.show_progress(0.5)))
    user.trigger_action("delete")
    assert user.results["n"] == 4999


def test_rescaled_derived_quantity_drops_the_coefficient_unit(user, file_of):
    user.open(file_of("I (mA),U (V)\n1,1\n2,3\n3,4\n"))
    user.trigger_action("derive")
    enter_text(find_widget(user, "derived"), "R = 1000*a; half = a/2")
    assert {"1500 ± 290", "0.75 ± 0.14 V/mA"} <= set(user.panel.splitlines())


def test_columns_named_like_y_are_offered_as_replicates(user, file_of):
    user.open(file_of("c,A1,A2\n0,0.1,0.2\n2,1,1.2\n5,2.4,2.7\n"), QDialog.accept)
    user.answers.append(QDialog.accept)
    click_button(user.window, "Replicates…")
    assert (user.results["n"], "Other columns" in user.panel) == (6, False)


def test_compare_shows_slopes_with_units_and_their_difference(user, file_of):
    user.open(file_of(RUNS), QDialog.accept)
    user.answers.append(QDialog.accept)
    click_button(user.window, "Another series…")
    user.trigger_action("show_compare")
    assert "4.20 ± 0.42 m/s\n2.00 ± 0.60 m/s" in user.details


def test_zoom_button_fits_the_view_to_the_fit_range(user):
    user.draw(RISING_POINTS)
    user.trigger_action("fit_stretch")
    click_button(user.window, "Zoom")
    (left, right), (bottom, top) = user.view
    assert 2 < left < 3 and 6 < right < 7 and 1 < bottom < 2 and 9 < top < 10


def test_welcome_panel_starts_typed_input_with_a_percent_error(user):
    click_button(user.window, "Type readings in the table")
    for text in ("1", "2.5 +- 4%"):
        QTest.keyClicks(user.window.focusWidget(), text[0])
        QTest.keyClicks(user.window.focusWidget(), text[1:])
        user.press_key(Qt.Key.Key_Tab)
        user.qtbot.wait(1)
    assert user.points == [(1, 2.5, 0.1)]
    assert "σy: σy" in user.panel
    user.trigger_action("undo")
    assert len(user.window.workspace.document.table.columns) == 2


def test_replacement_data_can_use_another_name_for_the_sigma_column(user, file_of):
    user.open(file_of("t,U\n1,1 ± 0.1\n2,3 ± 0.1\n3,4 ± 0.2\n"))
    user.trigger_action("replace_data", answer_with_path(file_of("t,U,dU\n1,2,1\n2,4,1\n3,6,1\n", "next.csv")))
    assert user.results["y_on_x"]["coefficients"]["a"]["standard_error"] == pytest.approx(0.5**0.5)


def test_replacement_data_with_extra_columns_opens_no_dialog(user, file_of):
    user.open(file_of("t,U\n1,1\n2,3\n3,4\n"))
    user.trigger_action("replace_data", answer_with_path(file_of("I,U,t\n5,2,1\n1,4,2\n3,6,3\n", "next.csv")))
    assert get_slope(user.results) == pytest.approx(2)


@pytest.mark.parametrize("text", ["1,234 +- 0,005", "20 +- 1,234"])
def test_ambiguous_comma_is_rejected_in_a_value_with_an_error(user, text):
    click_button(user.window, "Type readings in the table")
    QTest.keyClicks(user.window.focusWidget(), text[0])
    QTest.keyClicks(user.window.focusWidget(), text[1:])
    user.press_key(Qt.Key.Key_Tab)
    user.qtbot.waitUntil(lambda: "a decimal or a thousand" in user.message)
    assert user.points == []
