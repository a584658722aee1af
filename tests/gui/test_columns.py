"""Adding, naming, computing, moving and deleting columns in the table."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from lsqgui.data.series import Sigma
from tests.gui.user import (
    LEFT,
    PLAIN,
    click_button,
    click_cell,
    enter_text,
    find_field,
    get_visible_text,
    select_option,
)


@pytest.fixture
def table(user):
    user.window.update_preferences(table_open=True)
    QApplication.processEvents()
    return user.window.table


def fill_dialog(dialog, **texts):
    """Set each field of the column dialog that `texts` names, then press OK."""
    for name, text in texts.items():
        if name in ("Holds", "Uncertainty"):
            select_option(
                next(line_edit for line_edit in dialog.findChildren(QComboBox) if line_edit.accessibleName() == name),
                text,
            )
        else:
            line_edit = find_field(dialog, "Size of Uncertainty" if name == "size" else name)
            enter_text(line_edit, text, None)
    click_button(dialog, "OK")


def add_column(user, **texts):
    """Add a column through the dialog, with the field values in `texts`."""
    user.answers.append(lambda dialog: fill_dialog(dialog, **texts))
    QTest.mouseClick(find_field(user.window, "Add column"), LEFT)


def get_header_position(table, column):
    return QPoint(table.horizontalHeader().sectionViewportPosition(column) + 20, 8)


def edit_column(user, column, **texts):
    """Double-click the header of `column`, and fill its dialog with `texts`."""
    table = user.window.table
    user.answers.append(lambda dialog: fill_dialog(dialog, **texts))
    for send_click in (QTest.mouseClick, QTest.mouseDClick):
        send_click(table.horizontalHeader().viewport(), LEFT, PLAIN, get_header_position(table, column))


def click_header_menu(table, column, text):
    viewport, position = table.horizontalHeader().viewport(), get_header_position(table, column)
    QApplication.sendEvent(
        viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, viewport.mapToGlobal(position))
    )
    menu = QApplication.activePopupWidget()
    (action,) = (action for action in menu.actions() if action.text() == text)
    QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())


def type_cells(user, values):
    with user.qtbot.waitActive(user.window):
        user.window.activateWindow()  # as a window manager does after a dialog
    for value in values:
        for character in str(value):
            user.press_key(character)
        user.press_key(Qt.Key.Key_Tab)
        QApplication.processEvents()


def get_headers(user):
    return user.get_copied_text("copy_points").splitlines()[0].split("\t")


@pytest.mark.parametrize("dialog_fields", [{"Holds": "The uncertainty of y"}, {"Name": "y err"}])
def test_typed_rows_with_a_sigma_column_give_a_weighted_fit(user, table, dialog_fields):
    rows = np.array([(k, 2 * k + k % 3, 1 + k % 2) for k in range(1, 13)])
    add_column(user, **dialog_fields)
    type_cells(user, rows.ravel())
    assert user.points == list(map(tuple, rows))
    x, y, sigma = rows.T
    assert user.window.workspace.analysis.current.primary_result.values == pytest.approx(
        np.polyfit(x, y, 1, w=1 / sigma)
    )


def test_computed_column_tracks_its_inputs_and_propagates_their_uncertainty(user, table):
    user.paste("I\tV\n2\t6\n1\t4\n4\t10")
    edit_column(user, 2, Name="U", Unit="V", Uncertainty="Percent", size="10")
    assert user.points == [(2, 6), (1, 4), (4, 10)]  # the first click has not left it sorted
    add_column(user, Name="R", Unit="Ω", Formula="U/I")
    assert get_headers(user) == ["I", "U (V)", "R (Ω)", "σR (Ω)"]
    user.press_key("7")
    assert "U/I" in user.message
    click_cell(table, 0, 2)
    type_cells(user, [8])
    user.window.workspace.select_rows([])
    assert user.points[0] == pytest.approx((2, 8, 4, 0.4))
    for _step in range(3):
        user.trigger_action("undo")
    assert (get_headers(user), user.points[0]) == (["I", "V"], (2, 6))


def test_invalid_formula_shows_an_error_and_keeps_the_dialog_open(user, table):
    dialog_texts = []

    def enter_invalid_then_valid_formula(dialog):
        fill_dialog(dialog, Name="R", Formula="y/Q")
        dialog_texts.append(get_visible_text(dialog))
        fill_dialog(dialog, Formula="y/x")

    user.answers.append(enter_invalid_then_valid_formula)
    QTest.mouseClick(find_field(user.window, "Add column"), LEFT)
    assert "There is no column “Q”" in dialog_texts[0]
    assert "Columns: x, y" in dialog_texts[0]
    assert get_headers(user) == ["x", "y", "R"]


def test_header_menu_moves_assigns_and_deletes_columns(user, table):
    user.paste("x\ty\n1\t2\n2\t5\n3\t7")
    add_column(user, Name="z", Formula="2*y")
    click_header_menu(table, 3, "Move left")
    click_header_menu(table, 2, "Use as y")
    assert get_headers(user) == ["x", "z", "y"]
    assert user.window.workspace.analysis.current.primary_result.values[0] == pytest.approx(5)
    click_header_menu(table, 3, "Delete column")
    assert "is needed for" in user.message
    click_header_menu(table, 3, "Use as y")
    click_header_menu(table, 2, "Delete column")
    assert get_headers(user) == ["x", "y"]
    user.trigger_action("undo")
    assert get_headers(user) == ["x", "z", "y"]


def test_paste_fills_existing_columns_and_appends_missing_ones(user, table):
    click_header_menu(table, 2, "Add a column for its uncertainty")
    click_cell(table, 0, 1)
    user.paste("1\t2\t0.1\t7\n2\t5\t0.2\t8\n3\t7\t0.1\t9")
    user.window.workspace.select_rows([])
    assert user.points[2] == (3, 7, 0.1, 9)
    assert user.window.workspace.analysis.current.data.sigma_y == Sigma("column", 2)
    user.trigger_action("undo")
    assert get_headers(user) == ["x", "y", "σy"]
