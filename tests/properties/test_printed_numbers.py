"""The text report, the legend and the caption show the JSON's values, correctly rounded, for the right series."""

import json
import re
from dataclasses import replace
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from tests.properties import rounding
from tests.properties.answers import is_inverse_fit, list_series
from tests.properties.experiments import draw_experiment, list_seeds


def split_cells(lines):
    return [re.split(r" {3,}", line.strip()) for line in lines]


def split_by_series(text, report, pattern):
    """Return each series with the part of `text` that follows its name, formatted into `pattern`."""
    if "series" not in report:
        return [(report, text)]
    names = [series["name"] for series in report["series"]]
    parts = re.split(pattern.format(f"({'|'.join(map(re.escape, names))})"), text)
    assert parts[1::2] == names, text
    return list(zip(report["series"], parts[2::2], strict=True))


def assert_interval_cells(cells, values, error):
    """Cells end at the second digit of `error`, or have at least that resolution."""
    for text, value in zip(cells, values, strict=True):
        if value is None or not error:
            rounding.assert_rounded(text, value)
        elif Decimal(text) != rounding.round_to_error(value, error):
            digits = Decimal(value).adjusted() - Decimal(error).adjusted() + 2
            rounding.assert_rounded(text, value, max(1, digits))


def check_section(title, rows, series, experiment):
    if title.startswith("Coefficients"):
        rounding.check_coefficient_rows(rows[1:], series[series["leading"]])
    elif title == "Predictions":
        (expected,) = series["predictions"]
        error = expected["prediction_standard_error"]
        intervals = [end for key in ("confidence", "prediction") for end in expected[key] or (None, None)]
        assert_interval_cells(rows[1][1:], [expected["y"], error, *intervals], error)
    elif title == "Unknowns" and experiment.x_kind == "number":
        for row, expected in zip(rows[1:], series["unknowns"], strict=False):
            error = expected["standard_error"]
            assert_interval_cells(row[3:7], [expected["x"], error, *(expected["interval"] or (None, None))], error)
    elif title.startswith("Limits") and experiment.x_kind == "number":
        for row, key in zip(rows, ("lod", "loq"), strict=True):
            rounding.assert_rounded(row[1], series[key])
    elif title == "Lack of fit":
        rounding.assert_rounded(rows[0][1], series["lack_of_fit"]["f"])


def check_series_table(rows, report):
    labels, series_count = rows[0][2:-1], len(report["series"])
    for row, series in zip(rows[1:], report["series"], strict=False):
        assert row[:2] == [series["name"], str(series["n"])]
        fit = series[series["leading"]]
        if "undefined" not in fit and not is_inverse_fit(fit):
            assert rounding.check_entries(zip(labels, row[2:], strict=False), series, series["leading"])
            rounding.assert_rounded(row[-1], fit["r_squared"])
    if not any("displayed" in series[series["leading"]] for series in report["series"]):
        for row, differences in zip(rows[1 + series_count :], report["differences"], strict=False):
            for text, estimate in zip(row[1:], differences.values(), strict=True):
                rounding.assert_estimate(text, estimate)


@pytest.mark.parametrize("seed", list_seeds(20))
def test_text_report_matches_json(run_command, seed):
    experiment = draw_experiment(seed)
    report = json.loads(run_command(experiment, "fit", "--json"))
    text = rounding.normalize_text(run_command(experiment, "fit"))
    for series, part in split_by_series(text, report, r"== {} ==\n"):
        heading, *sections = (section.splitlines() for section in part.strip().split("\n\n"))
        rounding.check_overall([line.split(": ", 1) for line in heading if ": " in line], series)
        methods = []
        for title, *lines in sections:
            rows = split_cells(lines)
            if ": " not in title:
                check_section(title, rows, series, experiment)
                continue
            methods.append(method := rounding.get_method(title))
            if "undefined" not in series[method]:
                labels = rounding.check_entries([row for row in rows if len(row) == 2], series, method)
                assert labels == list(rounding.get_estimates(series, method))
                rounding.check_headline(title.split(": ")[1], series[method])
        assert series["leading"] in methods
    if "series" in report:
        check_series_table(split_cells(text.split("\nSeries\n")[1].split("\n\n")[0].splitlines()), report)
    if report.get("comparison"):
        rows = split_cells(text.split("\nComparison\n")[1].splitlines()[1:])
        for row, expected in zip(rows, report["comparison"].values(), strict=True):
            rounding.assert_rounded(row[2], expected and expected["f"])
            rounding.assert_rounded(row[4], expected and expected["p_value"], 3)


@pytest.mark.parametrize("seed", list_seeds(4))
def test_centred_equation_matches_the_fit_of_shifted_x(run_command, seed):
    drawn = draw_experiment(seed, x_kind="number", model=("line", "parabola")[seed % 2], layout="single", sigma_x=None)
    experiment = replace(drawn, x_offset=3e9, x_step=1, transform_x="none", flags=drawn.flags & {"range", "computed"})
    (centre,) = json.loads(run_command(experiment, "fit", "--json"))["y_on_x"]["centred"]["centre"]
    shifted = json.loads(run_command(experiment, "fit", "--json", f"--offset-x={-centre}"))
    text = rounding.normalize_text(run_command(experiment, "fit"))
    title, *lines = text.split("\ny~x: ")[1].split("\n\n")[0].splitlines()
    assert f"(x - {centre:.12g})" in title
    names = list(shifted["y_on_x"]["coefficients"])
    assert rounding.check_entries([row for row in split_cells(lines) if row[0] in names], shifted, "y_on_x") == names


@pytest.mark.parametrize("seed", list_seeds(2))
def test_durations_on_a_time_axis_state_their_unit(run_command, seed):
    drawn = draw_experiment(seed, x_kind=("date", "clock")[seed % 2], model="line", layout="single")
    experiment = replace(drawn, time_unit="h", transform_y="none", flags=frozenset({"unknown"}))
    report = json.loads(run_command(experiment, "fit", "--json"))
    (row,) = split_cells(line for line in run_command(experiment, "fit").splitlines() if "LOD =" in line)
    # A number with no unit is read in the unit of the equation's x.
    rounding.assert_rounded(row[1], report["lod"] * (1 if "day" in row[-1] else 24), slack=1e-12)


def read_svg_lines(path):
    """Return the text of an SVG, with the runs that share a baseline joined into one line."""
    lines, baseline = [], None
    for group in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}g"):
        for run in group.findall("{http://www.w3.org/2000/svg}text"):
            previous, baseline = baseline, (group.get("transform"), run.get("y"))
            lines.append((lines.pop() if baseline == previous else "") + (run.text or ""))
    return "\n".join(lines)


@pytest.mark.parametrize("seed", list_seeds(12, 19))
def test_legend_and_caption_match_json(qapp, run_command, tmp_path, seed):
    experiment = draw_experiment(seed)
    report = json.loads(run_command(experiment, "fit", "--json"))
    options = "--caption", "--size=1400x1000", "--legend=equation,coefficients,quality,derived"
    caption = run_command(experiment, "plot", "-o", tmp_path / "figure.svg", *options)
    for text in (caption, read_svg_lines(tmp_path / "figure.svg")):
        for series, part in split_by_series(rounding.normalize_text(text), report, "{}: "):
            count = rounding.check_statements(part, series)
            assert count or "undefined" in series[series["leading"]], part
    assert re.findall(r"\bn = (\d+)", caption) == [str(series["n"]) for series in list_series(report)]
