"""Structured files, single columns and copied results in the window."""

import numpy as np
import pytest
from PySide6.QtWidgets import QDialogButtonBox

from tests.gui.user import click_button, find_field, get_visible_text, select_option
from tests.io.test_forms import SMALL_FILES_DIRECTORY
from tests.io.test_single_column import LONG_TABLE
from tests.io.test_structured import PRISM, assert_line


def test_panel_says_that_x_is_the_row_number(user):
    def accept(dialog):
        assert "against its row number" in get_visible_text(dialog)
        click_button(dialog, "OK")

    user.open(SMALL_FILES_DIRECTORY / "one_column.csv", accept)
    assert "against its row number" in user.panel
    assert_line(user.results, range(1, 7), np.loadtxt(SMALL_FILES_DIRECTORY / "one_column.csv"))


def test_preview_asks_about_a_small_table(user, file_of):
    def choose_long_table(dialog):
        assert not dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).isEnabled()
        click_button(dialog, "lines 6–106: t, v")
        click_button(dialog, "OK")

    user.open(file_of("gain,offset\n1,5\n2,3\n4,4\n\n" + LONG_TABLE), choose_long_table)
    assert user.results["n"] == 100


def test_preview_lists_prism_tables(user, file_of):
    def choose_means(dialog):
        select_option(find_field(dialog, "Table"), "2 Means: hours, C, C SD (lines 11–14)")
        click_button(dialog, "OK")

    user.open(file_of(PRISM, "doses.pzfx"), choose_means)
    assert (user.results["x"], user.results["y"], user.results["n"]) == (["hours"], "C", 3)


def test_pasted_results_bring_sigma_and_unit(user):
    user.paste("T\tk\n1\t0.02497 ± 0.00030 s⁻¹\n2\t0.0512 ± 0.0004 s⁻¹\n3\t(7.49 ± 0.05)e−2 s⁻¹\n")
    document = user.window.workspace.document
    assert document.table.columns[1].unit == "s⁻¹"
    assert document.table[1].tolist() == [0.02497, 0.0512, 0.0749]
    assert "stated σ" in user.panel


@pytest.mark.parametrize("name", ["k (s⁻¹)", "k"])
def test_typed_result_gives_value_and_sigma(user, file_of, name):
    user.open(file_of(f"T,{name}\n1,0.01\n2,0.05\n3,0.07\n"))
    user.window.update_preferences(table_open=True)
    cell_model = user.window.table.model()
    assert cell_model.setData(cell_model.index(0, 2), "(2.497 ± 0.030)e−2 s⁻¹")
    columns = user.window.workspace.document.table
    assert (columns[1][0], columns[2][0]) == (0.02497, 0.0003)
