"""Logarithmic and raw axes, axis limits and the residual panel."""

import numpy as np
import pytest
from pytest import approx

from tests.plot.scenes import (
    SY,
    X,
    Y,
    assert_density,
    export_drawing,
    export_single_plot,
    fit_y_on_x,
    make_dense_points,
    stack_points,
    stack_segments,
)

pytestmark = pytest.mark.usefixtures("qapp")
BOTH_LOGS = "--log-x", "--log-y"
POINTS_AND_LINES_ONLY = "--hide", "residuals", "--hide", "legend"


def list_error_bars(plot, vertical=True):
    """Return the error bars of `plot` without their caps."""
    segments = (ends for ends in plot.segments("point") if np.ptp(plot.to_pixels(ends), axis=0)[int(vertical)] > 8)
    return list(segments)


def test_log_axes_position_points_error_bars_and_lines_by_log10():
    plot = export_single_plot(*BOTH_LOGS, *POINTS_AND_LINES_ONLY, "--sigma-y", "sy", logs="xy")
    plot.assert_places(plot.dots(), np.log10(stack_points(X, Y)))
    plot.assert_segments(list_error_bars(plot), np.log10(stack_segments(X, Y - SY, X, Y + SY)))
    line = fit_y_on_x(w=SY**-2)
    plot.assert_curve(*plot.lines("y_on_x"), lambda coordinate: np.log10(np.polyval(line, 10**coordinate)))


def test_error_bar_below_zero_is_clipped_on_a_log_axis():
    plot = export_single_plot("--log-y", *POINTS_AND_LINES_ONLY, "--sigma-y", 5, logs="y")
    plot.assert_segments(
        list_error_bars(plot), stack_segments(X, np.log10(np.maximum(Y - 5, 1e-9)), X, np.log10(Y + 5))
    )


def test_log_axis_has_labelled_decades_and_minor_ticks():
    plot = export_single_plot("--log-x", "--x-min", 0.01, "--x-max", 2500, logs="x")
    assert plot.labels[0] == ("0.01", "0.1", "1", "10", "100", "1000")
    minor = 10 ** plot.to_data(stack_points(plot.list_tick_pixels(0, minor=True), 0))[:, 0]
    assert sorted(minor) == approx([*np.outer([0.01, 0.1, 1, 10, 100], range(2, 10)).flat, 2000], rel=1e-3)


def test_wide_log_axis_uses_exponent_labels():
    plot = export_single_plot("--log-y", columns={"x": X, "y": 10 ** (X - 6)}, logs="y")
    assert {"10⁻⁴", "10⁰", "10⁴"} <= set(plot.labels[1])
    plot.assert_places(plot.dots(), stack_points(X, X - 6))


def test_density_matches_the_points_on_log_axes():
    x, y = (column[:-3] for column in make_dense_points())
    x, y = np.append(x, [1, 40, 30]), np.append(y, [75, 21, 120])
    assert_density(export_single_plot(*BOTH_LOGS, columns={"x": x, "y": y}, logs="xy"), np.log10(x), np.log10(y))


@pytest.mark.parametrize("page", [(), ("--preset", "column")])
def test_legend_counts_nonpositive_values_on_log_axes(page):
    drawing = export_drawing(*BOTH_LOGS, *page, columns={"x": [*X, 0, -1, 5], "y": [*Y, 3, -2, -4]})
    assert "Fitted but not shown, being zero or negative: 3" in " ".join(drawing.words)
    assert sum(shape.kind == "dot" for shape in drawing.shapes) == 7


def test_raw_axes_back_transform_the_fit_and_the_error_bars():
    plot = export_single_plot("--transform-y", "ln", "--raw-axes", "--sigma-y", "sy", *POINTS_AND_LINES_ONLY)
    line = fit_y_on_x(X, np.log(Y), (Y / SY) ** 2)
    plot.assert_places(plot.dots(), stack_points(X, Y))
    plot.assert_segments(list_error_bars(plot), stack_segments(X, Y - SY, X, Y + SY))
    plot.assert_curve(*plot.lines("y_on_x"), lambda x: np.exp(np.polyval(line, x)))
    assert "ln y" not in plot.drawing.words


def test_a_power_law_is_straight_on_raw_log_axes():
    plot = export_single_plot("--transform-x", "ln", "--transform-y", "ln", "--raw-axes", *BOTH_LOGS, logs="xy")
    plot.assert_curve(*plot.lines("y_on_x"), np.poly1d(fit_y_on_x(np.log10(X), np.log10(Y))))


@pytest.mark.parametrize("logs", ["", "x"])
@pytest.mark.parametrize("sigma", [None, SY], ids=["plain", "in σ"])
def test_residual_panel_shares_the_x_axis_below_the_fit(logs, sigma):
    options = ["--log-x"] * len(logs) + ["--sigma-y", "sy"] * (sigma is not None)
    upper, lower = export_drawing("--show", "residual-panel", "--hide", "legend", *options, logs=logs).plots
    scale = np.ones(len(X)) if sigma is None else sigma
    residuals = (Y - np.polyval(fit_y_on_x(w=scale**-2), X)) / scale
    lower.assert_places(lower.dots(), stack_points(np.log10(X) if logs else X, residuals))
    assert upper.frame[1, 1] < lower.frame[0, 1]
    above, below = (sorted(dot.pixels[0, 0] for dot in plot.find("dot", "point")) for plot in (upper, lower))
    assert above == approx(below, abs=0.01)
    assert all(upper.list_tick_pixels(0, minor) == lower.list_tick_pixels(0, minor) for minor in (False, True))


def test_limit_options_set_the_axis_range():
    plot = export_single_plot("--x-min", -2, "--x-max", 20, "--y-min", 0, "--y-max", 30)
    assert plot.view == approx(np.array([[-2, 20], [0, 30]]), abs=0.01)
    assert export_single_plot("--x-min", 0).view[0] == approx([0, export_single_plot().view[0, 1]], abs=0.01)
    assert export_single_plot("--log-y", "--y-min", 1, "--y-max", 100, logs="y").view[1] == approx([0, 2], abs=0.001)
    raw = export_single_plot("--transform-y", "square", "--raw-axes", "--y-min", 2, "--y-max", 30)
    assert raw.view[1] == approx([2, 30], abs=0.01)


@pytest.mark.parametrize("sigma", [0.3, 0.6, 3])
def test_error_bars_extend_beyond_markers_and_caps_do_not_overlap(sigma):
    plot = export_single_plot("--sigma-x", sigma / 3, "--sigma-y", sigma, *POINTS_AND_LINES_ONLY)
    reach = np.abs(plot.scale * [sigma / 3, sigma]).min()
    assert max(dot.size for dot in plot.find("dot", "point")) < 0.7 * reach
    lengths = sorted(np.ptp(line.pixels, axis=0).max() for line in plot.find("line", "point"))
    assert lengths[4 * len(X) - 1] < reach
