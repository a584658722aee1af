"""Headers, units, weights and notations that could cause a correct fit to be misinterpreted."""

import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm
from PySide6.QtCore import QBuffer, QLocale
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator
from pytest import approx
from scipy import stats

from lsqgui.cli import main
from tests.gui.user import answer_with_path, click_button, click_cell, enter_text, find_field, select_option
from tests.helpers import SIMPLE_POINTS
from tests.io.test_reader import build_workbook

READINGS = "1,2,0.1\n2,4.2,0.2\n3,5.9,0.1\n4,8.3,0.3\n"
STANDARDS = np.array([[1, 2, 5, 10, 20, 50, 100], [2.04, 3.92, 10.1, 19.8, 40.8, 98, 201.2]])


def run_fit_report(capsys, *arguments):
    assert main(["fit", *map(str, arguments)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("header", ["95% CI", "U (95 %)"])
def test_confidence_level_in_a_header_is_not_a_unit(fit, file_of, capsys, header):
    path = file_of(f"x,y,{header}\n{READINGS}")
    output = fit(path, "--sigma-y", "@3")
    assert output["y_on_x"]["chi_squared"] == approx(2.9466, abs=1e-4)
    assert "is not a σ" in output["notes"][0]
    assert f"σy: {header}, absolute" in run_fit_report(capsys, path, "--sigma-y", "@3")


@pytest.mark.parametrize(
    ("y", "sigma", "relative_factor", "absolute_factor", "description"),
    [
        ("y", "u (%)", 0.01, 0, "in % of each value"),
        ("y at 50% load", "% error", 0.01, 0, "in % of each value"),
        ("yield (%)", "u (%)", 0, 1, "absolute"),
        ("yield (%)", "RSD (%)", 0.01, 0, "in % of each value"),
        ("U (V)", "u (mV)", 0, 0.001, "converted to V"),
        ("c [mg/L]", "u [µg/mL]", 0, 1, "absolute"),
    ],
)
def test_sigma_is_converted_according_to_its_unit(
    fit, file_of, capsys, y, sigma, relative_factor, absolute_factor, description
):
    path = file_of(f"x,{y},{sigma}\n{READINGS}")
    x, y, u = np.loadtxt(READINGS.split(), delimiter=",").T
    expected = sm.WLS(y, sm.add_constant(x), (u * (relative_factor * y + absolute_factor)) ** -2).fit().ssr
    assert fit(path, "--sigma-y", "@3")["y_on_x"]["chi_squared"] == approx(expected)
    assert f"{sigma}, {description}" in run_fit_report(capsys, path, "--sigma-y", "@3")


@pytest.mark.parametrize(
    ("header", "role", "note"),
    [("SD", "--weights", "choose it as σy"), ("variance", "--sigma-y", "σ²"), ("u (s)", "--sigma-y", "its unit")],
)
def test_column_unsuited_to_its_role_produces_a_note(fit, header, role, note):
    assert note in fit(f"x,y (V),{header}\n{READINGS}", role, "@3")["notes"][0]


def query_interval(user, field_name, value, interval_name="95% prediction"):
    """Enter `value` in Predict's `field_name`, and return the limits of `interval_name`, or its text if it has none."""
    user.trigger_action("show_predict")
    enter_text(find_field(user.window, field_name), str(value))
    limits = re.search(f"{interval_name}: (.*)", user.details)[1]
    return [float(limit.replace("−", "-")) for limit in limits.split(" … ")] if "…" in limits else limits


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("x_new", [100, 35, 400])
def test_prediction_interval_uses_the_weight_at_its_x(user, scale, x_new):
    x, y = STANDARDS
    user.paste("x\ty\tw\n" + "".join(f"{a}\t{b}\t{scale / a**2}\n" for a, b in STANDARDS.T), "OK")
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Weights"), "w")
    reference = sm.WLS(y, sm.add_constant(x), x**-2).fit().get_prediction([1, x_new], weights=x_new**-2.0)
    assert query_interval(user, "y at x =", x_new) == approx(reference.conf_int(obs=True)[0], rel=2e-5)


def test_percent_sigma_is_relative_to_the_predicted_y(user):
    x, y = STANDARDS
    user.paste("".join(f"{a}\t{b}\n" for a, b in STANDARDS.T))
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "σy"), "Percent")
    enter_text(find_field(user.window, "Size of σy"), "2")
    reference, design_row = sm.WLS(y, sm.add_constant(x), (0.02 * y) ** -2).fit(), np.array([1, 1000])
    y_predicted = reference.params @ design_row
    half_width = 1.959964 * np.hypot(
        0.02 * y_predicted, np.sqrt(design_row @ reference.normalized_cov_params @ design_row)
    )
    assert query_interval(user, "y at x =", 1000) == approx(
        [y_predicted - half_width, y_predicted + half_width], rel=2e-5
    )


def test_uncertain_slope_gives_fiellers_interval_or_none(user):
    x, y = np.arange(1.0, 7), np.array([1, 3, 2, 4, 6, 5.5])
    user.draw(SIMPLE_POINTS)
    assert query_interval(user, "x at y =", 3, "95% for one reading") == "the data sets no limits"
    user.paste("".join(f"{a}\t{b}\n" for a, b in zip(x, y, strict=True)))
    reference = sm.OLS(y, sm.add_constant(x)).fit()
    (b, a), v, t = reference.params, reference.cov_params(), stats.t.ppf(0.975, 4)
    limits = np.roots(
        np.array([a * a, 2 * a * (b - 5), (b - 5) ** 2])
        - t**2 * np.array([v[1, 1], 2 * v[0, 1], v[0, 0] + reference.scale])
    )
    assert query_interval(user, "x at y =", 5, "95% for one reading") == approx(sorted(limits), abs=2e-3)


def test_inverse_of_a_square_transform_preserves_negative_sign(user):
    user.paste("1\t-1\n4\t-2\n9\t-3\n16\t-4.1\n")
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Transform of y"), "y²")
    namespace = {}
    exec(user.get_copied_text("copy_python"), namespace)
    assert namespace["f"](9) == approx(-np.sqrt(np.polyval(np.polyfit([1, 4, 9, 16], [1, 4, 9, 4.1**2], 1), 9)))
    assert (user.get_copied_text("copy_formula")[:7], user.results["y_on_x"]["law"]["equation"][:6]) == (
        "=-SQRT(",
        "y = −√",
    )
    user.trigger_action("lock_points")
    user.click(12, 4)
    assert user.points[-1][1] == approx(-2, abs=0.02)


def export_rows(user, output_directory, delimiter=","):
    user.trigger_action("export_table", answer_with_path(output_directory / "out.csv"))
    return list(csv.reader((output_directory / "out.csv").read_text("utf-8-sig").splitlines(), delimiter=delimiter))


def test_a_time_of_day_has_no_date(user, tmp_path):
    user.paste("t\ty\n22:00\t1\n23:00\t3\n00:00\t5\n", "OK")
    assert eval(user.get_copied_text("copy_formula")[1:], {"A2": 23 / 24}) == approx(3)
    assert [row[0] for row in export_rows(user, tmp_path)[1:]] == ["22:00:00", "23:00:00", "24:00:00"]


@pytest.mark.parametrize("initial_text", ["U\ty\tnote\n1 V\t1\ta\n2 V\t2\tb", "U (V)\ty\tnote\n1\t1\ta\n2\t2\tb"])
def test_appended_rows_are_converted_and_keep_their_text(user, initial_text):
    user.paste(initial_text)
    user.paste("U\ty\tnote\n3000 mV\t3\tc\n4000 mV\tND\ta\n")
    click_button(user.window, "Append instead")
    assert user.get_copied_text("copy_points").splitlines()[3:] == ["3.0\t3.0\tc", "4.0\tND\ta"]


@pytest.mark.parametrize(("text", "cause"), [("3 A\t3\n4 A\t4", "in A"), ("1\t2\t3\n4\t5\t6", "do not match")])
def test_incompatible_rows_are_not_appended_and_remain_loaded(user, text, cause):
    user.paste("1 V\t1\n2 V\t2")
    user.paste(text, *["OK"] * (cause == "do not match"))
    click_button(user.window, "Append instead")
    assert (cause in user.message, len(user.points), user.points[1][0]) == (True, 2, 4)


def test_pasted_text_cell_is_preserved(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("show_table")
    click_cell(user.window.table, 1, 1)
    user.paste("ND\t10\n")
    user.trigger_action("select_all")
    assert user.get_copied_text("copy_points").splitlines()[2] == "ND\t10.0"


def read_painted_texts(widget):
    buffer, svg = QBuffer(), QSvgGenerator()
    svg.setOutputDevice(buffer)
    with QPainter(svg) as painter:
        widget.render(painter, widget.rect().topLeft())
    return [text.text for text in ElementTree.fromstring(buffer.data().data()).findall(".//{*}text")]


def test_number_in_a_narrow_cell_is_rounded_and_not_elided(user):
    user.paste("1\t1\n2\t-4.5714e-5\n3\t123456789.25\n")
    user.trigger_action("show_table")
    user.window.table.setColumnWidth(2, 62)
    texts = read_painted_texts(user.window.table.viewport())
    assert not any("…" in text for text in texts)
    numbers = [float(text.replace("−", "-")) for text in texts]
    assert approx(-4.5714e-5, rel=0.1) in numbers
    assert approx(123456789, rel=0.1) in numbers


def test_transform_label_matches_the_computed_transform(user):
    user.draw(SIMPLE_POINTS)
    user.trigger_action("edit_model")
    select_option(find_field(user.window, "Transform of y"), "y²")
    enter_text(find_field(user.window, "Scale of y"), "2")
    assert find_field(user.window, "Transform of y").currentText() == "(2y)²"
    slope = np.polyfit([1, 2, 3, 4], [4, 36, 16, 64], 1)[0]
    assert user.results["y_on_x"]["coefficients"]["a"]["value"] == approx(slope)


def test_centered_equation_reports_centered_coefficients(file_of, capsys):
    x, y = np.arange(547.0, 554), np.array([9.31, 4.12, 1.23, 0.17, 0.94, 4.25, 8.87])
    text = run_fit_report(capsys, file_of(list(zip(x, y, strict=True))), "--degree", 2)
    assert "(x - 550)²" in text
    reference = sm.OLS(y, np.vander(x - 550, 3, increasing=True)).fit()
    rounded, precise = np.split(np.array(re.findall(r"c\d +(\S+) +±? *(\S+)", text), float), 2)
    assert rounded == approx(np.column_stack([reference.params, reference.bse]), abs=0.006)
    assert precise == approx(np.column_stack([reference.params, reference.bse]), rel=1e-6)


def test_dense_plot_draws_error_bars_for_a_subsample(qapp, file_of, tmp_path):
    def export_svg(*options):
        rows = np.random.default_rng(0).normal(size=(3001, 2)).tolist()
        assert main(["plot", str(file_of(rows)), "-o", str(tmp_path / "a.svg"), *options]) == 0
        return (tmp_path / "a.svg").read_text("utf-8")

    svg_with_error_bars = export_svg("--sigma-y", "0.3")
    assert svg_with_error_bars.count("<polyline") > export_svg().count("<polyline") + 300
    assert "error bars on a sample" in svg_with_error_bars


def test_exported_table_preserves_imported_cell_text(user, tmp_path, file_of):
    ids = ["1234567890123456789", "1234567890123456788", "1234567890123456787"]
    user.open(file_of(f"code,id,x,y\n007,{ids[0]},1,<0.5\n010,{ids[1]},2,2\n120,{ids[2]},3,4.5\n"), "OK")
    user.trigger_action("save", answer_with_path(tmp_path / "a.lsq"))
    user.trigger_action("clear")
    user.open(tmp_path / "a.lsq")
    header, *rows = export_rows(user, tmp_path)
    assert header[4:] == ["Fitted", "Residual", "Leverage", "Cook's distance", "Left out"]
    assert [row[:2] + row[3:5] for row in rows] == [
        ["007", ids[0], "<0.5", "-0.5"],
        ["010", ids[1], "2.0", "2.0"],
        ["120.0", ids[2], "4.5", "4.5"],
    ]


@pytest.fixture
def german_locale():
    QLocale.setDefault(QLocale("de_DE"))
    yield
    QLocale.setDefault(QLocale.system())


def test_decimal_comma_locale_exports_decimal_commas(user, tmp_path, german_locale):
    user.paste("1\t2.125\n2\t4.25\n")
    assert export_rows(user, tmp_path, ";")[1][:2] == ["1,0", "2,125"]
    assert (user.get_copied_text("copy_formula"), "a\t2,125\t" in user.get_copied_text("copy_results")) == (
        "=2,125*A2",
        True,
    )
    assert user.get_copied_text("copy_points").splitlines()[1] == "1,0\t2,125"
    user.trigger_action("paste")
    assert user.results["y_on_x"]["coefficients"]["a"]["value"] == 2.125


def test_an_interval_is_copied_as_two_numbers(user):
    user.draw(SIMPLE_POINTS)
    row = next(line for line in user.get_copied_text("copy_results").splitlines() if line.startswith("a\t"))
    assert [float(cell) for cell in row.split("\t")[-2:]] == approx([-1.0255, 2.6255], abs=1e-4)


def test_a_control_character_leaves_the_svg_valid(qapp, file_of, tmp_path):
    assert (
        main(["plot", str(file_of(SIMPLE_POINTS)), "-o", str(tmp_path / "a.svg"), "--title", "one\x01two\x1b\udce9"])
        == 0
    )
    assert "one two" in [text.text.strip() for text in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")]


def test_workbook_errors_and_uncached_formulas_are_reported(fit):
    cells = {
        f"{c}{k + 1}": v
        for k, row in enumerate([("t", "v", "w"), *SIMPLE_POINTS])
        for c, v in zip("ABC", row, strict=False)
    }
    assert fit(build_workbook(S=cells | {"B3": "#DIV/0!"}))["skipped"][0]["reason"] == "v holds “#DIV/0!”"
    output = fit(
        build_workbook(S=cells | {f"B{k}": f"=A{k}*2" for k in range(2, 6)} | {f"C{k}": k for k in range(2, 6)})
    )
    assert (output["y"], output["n"], "formula with no stored value" in output["skipped"][0]["reason"]) == (
        "v",
        0,
        True,
    )


def test_appended_columns_are_matched_by_header(user):
    user.paste("U (V)\tI (A)\n1\t10\n2\t20\n")
    user.paste("I (A)\tU (mV)\n30\t3000\n40\t4000\n")
    click_button(user.window, "Append instead")
    assert user.points == [(1, 10), (2, 20), (3, 30), (4, 40)]


def test_sigma_column_is_not_applied_to_another_y(user, load):
    columns = {"x": [1, 2, 3], "y": [1, 3, 4], "sd": [0.1, 0.1, 0.2], "z": [5, 7, 8]}
    load("edit_model", columns=columns, sigma_y={"kind": "column", "value": 2})
    assert user.results["y_on_x"]["errors_from"] == "sigma"
    select_option(find_field(user.window, "y column"), "z")
    assert (user.results["y"], user.results["y_on_x"]["errors_from"]) == ("z", "scatter")
