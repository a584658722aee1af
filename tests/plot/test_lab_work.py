"""Exported figures with several series, a fit range, replicate means, unknowns and derived quantities."""

import numpy as np
import pytest

from tests.plot.scenes import X, Y, assert_cross, export_drawing, export_single_plot

SECOND_Y = 30 - 0.8 * Y


@pytest.fixture
def write_csv(tmp_path):
    def write(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (path := tmp_path / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        return path

    return write


def test_each_series_has_a_style_and_fit_and_only_the_current_has_residuals(write_csv):
    file = write_csv(x=[*X, *X], y=[*Y, *SECOND_Y], run=["cold"] * 7 + ["warm"] * 7)
    plot = export_single_plot("--x", "x", "--y", "y", "--group", "run", "--show", "residuals", file=file)
    plot.assert_line("y_on_x", *np.polyfit(X, Y, 1))
    plot.assert_line("x_on_y", *np.polyfit(X, SECOND_Y, 1))
    plot.assert_places(plot.dots("y_on_x"), np.column_stack([X, Y]))
    plot.assert_places([box.mean(0) for box in plot.boxes("x_on_y")], np.column_stack([X, SECOND_Y]))
    assert (len(plot.segments("y_on_x")), len(plot.segments("x_on_y"))) == (7, 0)
    assert_cross(plot, X.mean(), Y.mean())
    assert [plot.drawing.find_swatch(name).color_role for name in ("cold", "warm")] == ["y_on_x", "x_on_y"]


def test_legend_lists_the_formula_coefficients_of_each_series(write_csv):
    file = write_csv(x=[1, 2, 3, 4], y=[4.1, 7.9, 11.9, 16.1], z=[2.1, 3.9, 5.9, 8.1])
    words = " ".join(export_drawing("--x", "x", "--y", "y", "--y", "z", "--model", "k*x", file=file).words)
    assert "k = 4.000 ± 0.021" in words
    assert "k = 2.000 ± 0.021" in words


def test_legend_lists_only_names_for_many_series(write_csv):
    names = [f"run {index}" for index in range(24)]
    file = write_csv(x=np.tile(X, 24), y=np.add.outer(np.arange(24), Y).ravel(), run=np.repeat(names, 7))
    drawing = export_drawing("--x", "x", "--y", "y", "--group", "run", file=file)
    assert set(names) <= set(drawing.words)
    assert np.ptp(drawing.frames[0], axis=0)[1] > 0.7 * drawing.page[1, 1]


def test_points_and_line_are_faded_outside_the_fit_range(write_csv):
    plot = export_single_plot("--from", 2, "--to", 7, "--hide", "residuals", file=write_csv(x=X, y=Y))
    inside, (left, right) = (X >= 2) & (X <= 7), plot.view[0]
    line = np.poly1d(np.polyfit(X[inside], Y[inside], 1))
    plot.assert_places(plot.dots(), np.column_stack([X, Y])[inside])
    plot.assert_places(plot.rings("muted"), np.column_stack([X, Y])[~inside])
    plot.assert_segments(plot.lines("y_on_x"), [[(2, line(2)), (7, line(7))]])
    faint = [plot.to_data(shape.pixels) for shape in plot.find("line", "y_on_x") if shape.opacity < 0.5]
    plot.assert_segments(faint, [[(x, line(x)) for x in ends] for ends in ((left, 2), (7, right))])


def test_x_on_y_has_full_width_only_inside_the_fit_range(write_csv):
    plot = export_single_plot("--from", 2, "--to", 7, file=write_csv(x=X, y=Y))
    slope, intercept = np.polyfit(Y[1:5], X[1:5], 1)
    plot.assert_segments(plot.lines("x_on_y"), [[(x, (x - intercept) / slope) for x in (2, 7)]])


def test_fit_range_is_in_raw_x_under_a_decreasing_transform(write_csv):
    plot = export_single_plot("--from", 2, "--to", 7, "--transform-x", "inverse", file=write_csv(x=X, y=Y))
    (line,) = plot.lines("y_on_x")
    assert sorted(line[:, 0]) == pytest.approx([1 / 7, 1 / 2], abs=1e-3)


def test_replicates_are_drawn_as_mean_and_sd(write_csv):
    plot = export_single_plot(
        "--show", "means", "--hide", "residuals", file=write_csv(x=[1, 1, 1, 2, 2, 2, 4], y=[1, 2, 3, 3, 5, 7, 9])
    )
    plot.assert_places(plot.dots(), [(1, 2), (2, 5), (4, 9)])
    bars = [ends for ends in plot.segments("point") if np.ptp(ends[:, 1]) > 0.1]
    plot.assert_segments(bars, [[(1, 1), (1, 3)], [(2, 3), (2, 7)]])


@pytest.mark.parametrize("y", [15, 40])
def test_an_unknown_is_drawn_with_its_error_in_x_even_beyond_the_standards(write_csv, y):
    plot = export_single_plot("--unknown", y, file=write_csv(x=X, y=Y))
    slope, intercept = np.polyfit(X, Y, 1)
    x, sd = (y - intercept) / slope, np.std(Y - slope * X - intercept, ddof=2)
    error = sd / slope * np.sqrt(1 + 1 / 7 + (x - X.mean()) ** 2 / (7 * X.var()))
    bars = [ends for ends in plot.segments("guess") if np.ptp(ends[:, 0]) > 0.1]
    assert bars
    plot.assert_segments(bars, [[(x - error, y), (x + error, y)]])


@pytest.mark.parametrize("extra_options", [(), ("--size", "8.5x6.5cm"), ("--y", "z")])
def test_a_derived_quantity_is_in_the_legend(write_csv, extra_options):
    file = write_csv(x=[1, 2, 3, 4], y=[4.1, 7.9, 11.9, 16.1], z=[2.1, 3.9, 5.9, 8.1])
    words = " ".join(
        export_drawing("--x", "x", "--y", "y", "--derive", "g = 4*pi^2/a", *extra_options, file=file).words
    )
    assert "g = 9.87 ± 0.16" in words
    assert ("g = 19.74 ± 0.62" in words) == ("z" in extra_options)


def test_band_ends_before_a_pole_near_the_data(write_csv):
    x = np.array([0.5, 1, 2, 4, 8, 16, 32])
    file = write_csv(x=x, y=12 * x / (2 + x) + 0.3 * (-1) ** np.arange(7))
    plot = export_single_plot("--model", "michaelis-menten", "--show", "confidence-band", "--x-min=-8", file=file)
    (band,) = plot.find("area", "y_on_x")
    assert -2 < plot.to_data(band.pixels)[:, 0].min() < 0.5


def test_curve_is_faded_outside_the_data_and_typeset_in_the_legend(write_csv):
    x = np.array([1, 2, 4, 8, 16, 32])
    plot = export_single_plot(
        "--model", "V*x/(K + x)", file=write_csv(x=x, y=12 * x / (2 + x) + 0.1 * (-1) ** np.arange(6))
    )
    pieces = [(shape.opacity < 0.5, plot.to_data(shape.pixels)[:, 0]) for shape in plot.find("line", "y_on_x")]
    (bold,) = (x_values for is_faint, x_values in pieces if not is_faint and np.ptp(x_values) > 1)
    assert (bold.min(), bold.max()) == pytest.approx((1, 32), abs=0.01)
    assert max(x_values.max() for is_faint, x_values in pieces if is_faint) == pytest.approx(plot.view[0][1], abs=0.01)
    assert "Fit:" in map(str.strip, plot.drawing.words)


def test_each_series_has_a_band_and_residuals_in_the_lower_plot(write_csv):
    file = write_csv(x=X, y=Y, z=SECOND_Y)
    options = "--x", "x", "--y", "y", "--y", "z", "--show", "confidence-band", "--show", "residual-panel"
    upper, lower = sorted(export_drawing(*options, file=file).plots, key=lambda plot: plot.frame[0, 1])
    assert all(
        any(np.ptp(shape.pixels[:, 0]) > 100 for shape in upper.find("area", color_role))
        for color_role in ("y_on_x", "x_on_y")
    )
    residuals = SECOND_Y - np.polyval(np.polyfit(X, SECOND_Y, 1), X)
    assert sorted(box.mean(0)[1] for box in lower.boxes("x_on_y")) == pytest.approx(sorted(residuals), abs=0.02)
