"""The window shows the JSON's values for the right series, and editing columns does not change them."""

import csv
import json
import math
import random
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel

from lsqgui.gui.panels.blocks import EntryGrid, FitSummaryBlock
from tests.gui.test_columns import click_header_menu, fill_dialog, get_header_position
from tests.gui.user import LEFT, PLAIN, answer_with_path, get_visible_text, select_option
from tests.properties import rounding
from tests.properties.answers import assert_same_numbers, list_series
from tests.properties.experiments import TRANSFORMS, draw_experiment, list_seeds

EXCEL_1970 = 25569


@pytest.fixture
def experiment(seed):
    return draw_experiment(seed)


@pytest.fixture
def report(experiment, user, run_command, save_document):
    """The command line's report on the experiment, which is open in the window."""
    report = json.loads(run_command(experiment, "fit", "--json"))
    user.open(save_document(experiment))
    user.window.update_preferences(table_open=True)
    QApplication.processEvents()
    return report


def select_each_series(user, report):
    """Make each series that has a fit current, and yield it with its index."""
    for index, series in enumerate(list_series(report)):
        if "name" in series:
            select_option(user.window.findChild(QComboBox, "series"), series["name"])
            QApplication.processEvents()
        if "undefined" not in series[series["leading"]]:
            yield index, series


def read_labels(widget):
    return [rounding.normalize_text(label.text()) for label in widget.findChildren(QLabel) if label.isVisible()]


def read_entries(widget):
    texts = read_labels(widget)
    return list(zip(texts[::2], texts[1::2], strict=True))


def read_headers(model):
    return [model.headerData(index, Qt.Orientation.Horizontal) for index in range(model.columnCount())]


def check_panel(user, series):
    methods = []
    for block in filter(FitSummaryBlock.isVisible, user.window.findChildren(FitSummaryBlock)):
        name, equation, *_ = filter(None, read_labels(block))
        methods.append(method := rounding.get_method(name))
        if "undefined" not in series[method]:
            labels = rounding.check_entries(read_entries(block.findChild(EntryGrid)), series, method)
            assert labels == list(rounding.get_estimates(series, method))
            rounding.check_headline(equation, series[method])
    assert series["leading"] in methods
    (overall,) = (entries for entries in map(read_entries, user.window.findChildren(EntryGrid)) if "n" in dict(entries))
    rounding.check_overall(overall, series)


def check_copied_equations(user, experiment, series):
    for action in ("copy_text", "copy_latex"):
        coefficients = rounding.get_leading_coefficients(series, is_displayed=True)
        rounding.check_equation(user.get_copied_text(action), coefficients, experiment.is_polynomial)
    namespace = {}
    exec(user.get_copied_text("copy_python"), namespace)
    formula = user.get_copied_text("copy_formula").removeprefix("=").replace("^", "**")
    for position in (2, 9):
        x = experiment.get_stored_x(experiment.format_x(position))
        cells = {"A2": x + EXCEL_1970 * (experiment.x_kind == "date"), "EXP": math.exp, "SQRT": math.sqrt}
        actual = [TRANSFORMS[experiment.transform_y](y) for y in (namespace["f"](x), eval(formula, cells))]
        assert actual == pytest.approx([rounding.evaluate_fit(experiment, series, x)] * 2, rel=1e-7)


def list_fitted_values(experiment, series, series_index):
    """Return the expected fitted value of each row of a series that has readings, by row index."""
    name = experiment.series_order[series_index]
    y_names = [f"U{name}"] if experiment.layout == "wide" else experiment.y_names
    return {
        index: rounding.evaluate_fit(experiment, series, experiment.get_stored_x(row["t"]))
        for index, row in enumerate(experiment.list_rows())
        if row.get("batch", name) == name and all(row[key] for key in y_names)
    }


@pytest.mark.parametrize("seed", list_seeds(6, 19, 71))
def test_panel_table_and_equations_match_json(user, experiment, report):
    assert user.results == report
    for series_index, series in select_each_series(user, report):
        check_panel(user, series)
        check_copied_equations(user, experiment, series)
        model = user.window.table.model()
        (column,) = (index for index, header in enumerate(read_headers(model)) if header.startswith("Fitted"))
        for row, value in list_fitted_values(experiment, series, series_index).items():
            rounding.assert_rounded(rounding.normalize_text(model.index(row, column).data()), value, 6, slack=1e-8)


@pytest.mark.parametrize("seed", list_seeds(6, 20))
def test_exported_table_and_copied_results_match_json(user, experiment, report, tmp_path):
    user.trigger_action("export_table", answer_with_path(tmp_path / "exported.csv"))
    headers, *rows = csv.reader((tmp_path / "exported.csv").read_text("utf-8-sig").splitlines())
    columns = [index for index, header in enumerate(headers) if header.startswith("Fitted")]
    text = rounding.normalize_text(user.get_copied_text("copy_results"))
    parts = re.split(r"(?m)^Series\t(?=\w+(?: \(V\))?\t)(?!n\t)", text)[1:] or [text]
    for series_index, (series, part) in enumerate(zip(list_series(report), parts, strict=True)):
        assert part.startswith(series.get("name", ""))
        if "undefined" in (fit := series[series["leading"]]):
            continue
        expected = list_fitted_values(experiment, series, series_index)
        column = columns[series_index if experiment.layout == "wide" else 0]
        assert {index: float(rows[index][column]) for index in expected} == pytest.approx(expected, rel=1e-8)

        cells = [line.rstrip("\t").split("\t") for line in part.splitlines()]
        first = next(index for index, row in enumerate(cells) if row[:2] == ["", "Value"]) + 1
        last = first + len(fit["coefficients"])
        rounding.check_overall([row for row in cells[:first] if len(row) == 2], series)
        rounding.check_coefficient_rows(cells[first:last], fit)
        for row in cells[last : [*cells, [""]].index([""], last)]:
            separator = " ± " if len(row) > 2 and re.match(r"\d", row[2]) else " "
            rounding.check_entries([(row[0], separator.join(row[1:]))], series, series["leading"])
            if separator == " ± ":
                assert all(re.fullmatch(rounding.NUMBER, cell) for cell in row[1:3]), f"{row} has a malformed number"


def rename_column(user, column, name):
    refusals, table = [], user.window.table

    def answer(dialog):
        fill_dialog(dialog, Name=name)
        if dialog.isVisible():
            refusals.append(get_visible_text(dialog))
            dialog.reject()

    user.answers.append(answer)
    for send in (QTest.mouseClick, QTest.mouseDClick):
        send(table.horizontalHeader().viewport(), LEFT, PLAIN, get_header_position(table, column))
    assert not refusals, refusals[0]


@pytest.mark.parametrize("seed", list_seeds(4, 41))
def test_renaming_moving_undoing_and_saving_do_not_change_answers(user, experiment, report, fit, tmp_path, seed):
    table, generator = user.window.table, random.Random(seed)
    original_headers = read_headers(table.model())
    names = list(experiment.list_rows()[0])

    def find_column(name):
        column = next(k for k, header in enumerate(read_headers(table.model())) if header.split(" (")[0] == name)
        table.scrollTo(table.model().index(0, column))
        return column

    for name in (edited_names := generator.sample(names, 2)):
        rename_column(user, find_column(name), f"new {name}")
        assert_same_numbers(user.results, report)
        column, headers = find_column(f"new {name}"), read_headers(table.model())
        click_header_menu(table, column, "Move left" if column > 1 else "Move right")
        QApplication.processEvents()
        assert read_headers(table.model()) != headers
        assert_same_numbers(user.results, report)
    user.trigger_action("save_as", answer_with_path(tmp_path / "edited.lsq"))
    assert fit(tmp_path / "edited.lsq") == user.results
    for _step in range(2 * len(edited_names)):
        user.trigger_action("undo")
        assert_same_numbers(user.results, report)
    assert (read_headers(table.model()), user.results) == (original_headers, report)
