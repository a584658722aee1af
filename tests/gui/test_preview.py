"""The import preview."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget, QTableView
from pytest import approx

from tests.gui.user import (
    LEFT,
    PLAIN,
    SHIFT,
    answer_with_path,
    click_button,
    click_cell,
    enter_text,
    find_field,
    get_visible_text,
    select_option,
)
from tests.helpers import SIMPLE_POINTS, get_coefficient_values
from tests.io.test_forms import SMALL_FILES_DIRECTORY
from tests.io.test_reader import build_workbook


def choose_x(dialog, name):
    names = dialog.findChild(QListWidget)
    (item,) = names.findItems(name, Qt.MatchFlag.MatchExactly)
    names.scrollToItem(item)
    QTest.mouseClick(names.viewport(), LEFT, PLAIN, names.visualItemRect(item).center())


def marks(dialog):
    model = dialog.findChild(QTableView).model()
    return [model.headerData(line, Qt.Orientation.Vertical).split("  ")[1] for line in range(model.rowCount())]


def fitted(user):
    results = user.results
    return results["x"], results["y"], results["n"], approx(get_coefficient_values(results["y_on_x"])[0])


def test_the_second_table_is_picked_and_every_line_is_marked(user):
    def second(dialog):
        assert marks(dialog)[:3] + marks(dialog)[11:15] == ["note", "header", "data", "", "note", *["other table"] * 2]
        select_option(find_field(dialog, "Table"), "2 Sweep: f, Zre, Zim (lines 14–19)")
        choose_x(dialog, "Zre")
        select_option(find_field(dialog, "y"), "Zim")
        assert "Rows to fit: 5" in get_visible_text(dialog)
        click_button(dialog, "OK")

    user.open(SMALL_FILES_DIRECTORY / "second_table.txt", second)
    assert fitted(user) == (["Zre"], "Zim", 5, 1.99)
    assert "Lines with numbers above the data: 9" in user.panel


def test_one_town_along_the_rows_and_then_another_look(user):
    def town(dialog):
        select_option(find_field(dialog, "y"), "TownC")
        assert marks(dialog)[:4] == ["x", "data", "data", "y"]
        click_button(dialog, "OK")

    def turn(dialog):
        assert find_field(dialog, "y").currentText() == "TownC"
        select_option(find_field(dialog, "Values run"), "down the columns")
        click_button(dialog, "OK")

    user.open(SMALL_FILES_DIRECTORY / "years_across_labels.csv", town)
    assert fitted(user) == (["Year"], "TownC", 5, 3 * 1.99)
    user.trigger_action("review_import", turn)
    assert fitted(user) == (["2001"], "2002", 7, 3.9 / 2.1)
    user.trigger_action("undo")
    assert user.results["y"] == "TownC"


def test_a_selected_range_and_a_chosen_header(user):
    def mark(dialog):
        grid = dialog.findChild(QTableView)
        click_cell(grid, 3, 0)
        QTest.mouseClick(grid.viewport(), LEFT, SHIFT, grid.visualRect(grid.model().index(5, 1)).center())
        click_button(dialog, "Use selection as data")
        click_cell(grid, 0, 0)
        click_button(dialog, "Use line as header")
        click_button(dialog, "OK")

    user.paste("p\tq\tr\nu\tv\tw\n1\t9\t0\n2\t5\t0\n3\t7\t0\n4\t9\t0\n5\t0\t0\n", mark)
    assert (fitted(user), user.results["skipped_rows"]) == ((["p"], "q", 3, 2), 1)


@pytest.mark.parametrize(
    ("text", "answer", "points"),
    [
        ("x\ty\n1\t1,234\n2\t2,500\n", "1234", [(1, 1234), (2, 2500)]),
        ("x,y\n1,3\n2,5\n3,7\n4,-9999\n", "it is missing", [(1, 3), (2, 5), (3, 7), (4, -9999)]),
    ],
)
def test_a_doubt_must_be_answered_first(user, file_of, text, answer, points):
    def settle(dialog):
        click_button(dialog, "OK")
        assert dialog.isVisible()
        click_button(dialog, answer)
        click_button(dialog, "OK")

    user.open(file_of(text), settle)
    assert (user.points, user.results["n"]) == (points, min(3, len(points)))


def test_the_settings_reread_the_file(user, file_of):
    def overrule(dialog):
        select_option(find_field(dialog, "Delimiter"), "Comma")
        assert "two numbers" in get_visible_text(dialog)
        select_option(find_field(dialog, "Delimiter"), "Semicolon")
        select_option(find_field(dialog, "Encoding"), "cp1251")
        select_option(find_field(dialog, "Date order"), "Month first")
        select_option(find_field(dialog, "Decimal mark"), "1,5")
        enter_text(find_field(dialog, "Missing value"), "7", Qt.Key.Key_Tab)
        click_button(dialog, "OK")

    user.open(file_of("день;вес\n01/02/2024;1.000\n01/04/2024;2.000\n01/05/2024;7\n".encode("cp1251")), overrule)
    assert fitted(user) == (["день"], "вес", 2, 500)


def test_a_sheet_and_its_columns_are_chosen(user, file_of):
    def second(dialog):
        select_option(find_field(dialog, "Sheet"), "Second")
        choose_x(dialog, "r")
        select_option(find_field(dialog, "σy"), "p")
        click_button(dialog, "OK")

    rows = [("p", "q", "r"), (1, 2, 3), (2, 5, 4)]
    cells = {f"{c}{k + 1}": v for k, row in enumerate(rows) for c, v in zip("ABC", row, strict=True)}
    user.open(file_of(build_workbook(First={"A1": 1, "B1": 2}, Second=cells), "book.xlsx"), second)
    assert (fitted(user), user.results["y_on_x"]["errors_from"]) == ((["r"], "q", 2, 3), "sigma")


def test_cancel_leaves_the_work_alone(user):
    user.draw(SIMPLE_POINTS)
    user.paste("1\t2\t3\n4\t5\t6\n", "Cancel")
    assert user.points == SIMPLE_POINTS


def test_totals_need_no_question_and_stay_listed_in_a_saved_document(user, tmp_path):
    def read(dialog):
        assert find_field(dialog, "Skipped rows").toPlainText() == "Line 2: a summary, by its label: Total,36,80"
        dialog.reject()

    def keep(dialog):
        assert marks(dialog)[:3] == ["header", "summary", "data"]
        click_button(dialog, "Leave out totals")
        click_button(dialog, "OK")

    user.open(SMALL_FILES_DIRECTORY / "total_first.csv")
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    user.trigger_action("review_import", keep)
    assert user.results["n"] == 9
    user.open(tmp_path / "a.lsq")
    user.trigger_action("list_skipped", read)
