"""Geometry of error bars, bands and residual plots in exported figures."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

from tests import lopsided
from tests.plot.scenes import (
    SIGMAS,
    SX,
    SY,
    W,
    X,
    Y,
    export_drawing,
    export_single_plot,
    fit_errors_in_variables,
    fit_y_on_x,
    stack_points,
    stack_segments,
)

pytestmark = pytest.mark.usefixtures("qapp")


def assert_error_bars(plot, x, y, sx, sy):
    """Assert that each point has bars of ±`sx` and ±`sy` with end caps, all inside the view."""
    actual = np.array(plot.segments("point"))
    cap = np.abs(np.diff(plot.to_pixels(actual), axis=1)).max((1, 2)).min() / 2
    assert 2 < cap < 6
    dx, dy = cap / np.abs(plot.scale)
    expected = []
    if sx is not None:
        expected += [
            stack_segments(x - sx, y, x + sx, y),
            *(stack_segments(end, y - dy, end, y + dy) for end in (x - sx, x + sx)),
        ]
    if sy is not None:
        expected += [
            stack_segments(x, y - sy, x, y + sy),
            *(stack_segments(x - dx, end, x + dx, end) for end in (y - sy, y + sy)),
        ]
    plot.assert_places(actual, np.concatenate(expected))
    assert ((actual > plot.view[:, 0]) & (actual < plot.view[:, 1])).all()


@pytest.mark.parametrize(
    ("options", "x", "y", "sx", "sy"),
    [
        (["--sigma-y", "sy"], X, Y, None, SY),
        (["--sigma-x", "sx"], X, Y, SX, None),
        (["--sigma-x", "sx", "--sigma-y", "sy"], X, Y, SX, SY),
        (["--sigma-x", 1.5, "--sigma-y", 4], X, Y, 1.5, 4),
        (["--sigma-x", "20%", "--sigma-y", "15%", "--scale-y", -1], X, -Y, 0.2 * X, 0.15 * Y),
        (["--sigma-y", "sy", "--transform-y", "ln"], X, np.log(Y), None, SY / Y),
        (["--sigma-x", "sx", "--transform-x", "square", "--scale-x", 3], 9 * X**2, Y, 18 * X * SX, None),
        (["--sigma-y", "10%", "--transform-y", "log10"], X, np.log10(Y), None, 0.1 / np.log(10)),
    ],
    ids=["y", "x", "both", "constants", "percentages", "ln", "scaled square", "a percentage under log10"],
)
def test_error_bars_span_plus_minus_one_sigma(options, x, y, sx, sy):
    assert_error_bars(export_single_plot(*options), x, y, sx, sy)


def test_observed_against_fitted_has_error_bars_too():
    fitted = sm.WLS(Y, np.column_stack([X**0, X, W]), SY**-2).fit().fittedvalues
    assert_error_bars(export_single_plot("--x", "x", "--x", "w", "--sigma-y", "sy"), fitted, Y, None, SY)


def test_relative_weights_draw_no_error_bars():
    assert export_single_plot("--weights", "w").segments("point") == []


def find_band(plot, name):
    """Return the band with the color and opacity of the legend entry `name`."""
    swatch = plot.drawing.find_swatch(name)
    (band,) = (
        area for area in plot.find("area", swatch.color_role) if area.opacity == approx(swatch.opacity, abs=0.01)
    )
    return band


def assert_band(plot, name, compute_limits):
    """Assert that the band `name` has the lower and upper edges that `compute_limits(x)` returns."""
    outline = plot.to_data(find_band(plot, name).pixels)
    above = outline[:, 1] > compute_limits(outline[:, 0]).mean(1)
    plot.assert_curve(outline[~above], lambda x: compute_limits(x)[:, 0])
    plot.assert_curve(outline[above], lambda x: compute_limits(x)[:, 1])
    # An outline that crossed itself would have the same vertices, but another area.
    (x, y), grid = outline.T, np.linspace(outline[:, 0].min(), outline[:, 0].max(), 500)
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert area == approx(np.trapezoid(np.ptp(compute_limits(grid), axis=1), grid), rel=0.01)


def make_interval_function(new_point, degree=1, w=1.0):
    fit = sm.WLS(Y, np.vander(X, degree + 1), w).fit()
    return lambda x: fit.get_prediction(np.vander(x, degree + 1), weights=1.0).conf_int(obs=new_point)


@pytest.mark.parametrize("degree", [1, 2])
def test_bands_match_their_legend_entries(degree):
    plot = export_single_plot("--degree", degree, confidence_band=True, prediction_band=True)
    assert_band(plot, "95% confidence band", make_interval_function(False, degree))
    assert_band(plot, "95% prediction band", make_interval_function(True, degree))
    assert len(plot.find("area", "y_on_x")) == 2
    assert plot.find("area", "x_on_y") == []


@pytest.mark.parametrize("band_type", ["confidence", "prediction"])
def test_each_band_has_its_own_toggle(band_type):
    plot = export_single_plot(**{f"{band_type}_band": True})
    assert_band(plot, f"95% {band_type} band", make_interval_function(band_type == "prediction"))
    assert len(plot.find("area", "y_on_x")) == sum("band" in words for words in plot.drawing.words) == 1


def test_bands_with_absolute_sigma_ignore_the_residual_variance():
    plot, design = export_single_plot("--sigma-y", 1.5, confidence_band=True, prediction_band=True), np.vander(X, 2)

    def compute_limits(x, noise):
        leverage = (np.vander(x, 2) @ np.linalg.inv(design.T @ design) * np.vander(x, 2)).sum(1)
        return np.transpose(stats.norm.interval(0.95, np.polyval(fit_y_on_x(), x), 1.5 * np.sqrt(leverage + noise)))

    assert_band(plot, "95% confidence band", lambda x: compute_limits(x, 0))
    assert_band(plot, "95% prediction band", lambda x: compute_limits(x, 1))


def test_weighted_confidence_band_matches_statsmodels():
    assert_band(
        export_single_plot("--weights", "w", confidence_band=True),
        "95% confidence band",
        make_interval_function(False, w=W),
    )


def test_deming_prediction_band_includes_the_x_and_y_variances():
    plot = export_single_plot(
        "--delta", 6.25, y_on_x=False, orthogonal=True, confidence_band=True, prediction_band=True
    )
    reference = lopsided.fit_reference_errors_in_variables(1, 2.5, absolute_sigma=False, x=X, y=Y)

    def compute_limits(x, noise):
        variance = (np.vander(x, 2) @ reference.covariance * np.vander(x, 2)).sum(1) + noise
        return np.transpose(stats.t.interval(0.95, 5, np.polyval(reference.values, x), np.sqrt(variance)))

    assert_band(plot, "95% confidence band", lambda x: compute_limits(x, 0))
    assert_band(
        plot,
        "95% prediction band",
        lambda x: compute_limits(x, reference.residual_sd**2 * (6.25 + reference.values[0] ** 2)),
    )


def compute_residuals(line, x=X, y=Y):
    return y - np.polyval(line, x)


YORK = fit_errors_in_variables(SX, SY)


@pytest.mark.parametrize(
    ("model", "label", "color_role", "residuals"),
    [
        ({}, "Residual", "y_on_x", compute_residuals(fit_y_on_x())),
        ({"degree": 2}, "Residual", "y_on_x", compute_residuals(np.polyfit(X, Y, 2))),
        ({"weights": 2}, "Weighted residual", "y_on_x", compute_residuals(fit_y_on_x(w=W)) * np.sqrt(W)),
        ({"sigma_y": SIGMAS["sigma_y"]}, "Residual / σ", "y_on_x", compute_residuals(fit_y_on_x(w=SY**-2)) / SY),
        (SIGMAS, "Residual / σ", "orthogonal", compute_residuals(YORK) / np.sqrt(SY**2 + YORK[0] ** 2 * SX**2)),
    ],
    ids=["plain", "polynomial", "weighted", "stated sigma", "York"],
)
def test_residual_and_quantile_plots_match_the_reference(model, label, color_role, residuals):
    drawing = export_drawing("--view", "residuals", model=model)
    residual_plot, quantile_plot = drawing.plots
    residual_plot.assert_places(residual_plot.dots(), stack_points(X, residuals))
    residual_plot.assert_line(color_role, 0, 0)
    assert residual_plot.view[1].sum() == approx(0, abs=1e-3)
    expected = stats.norm.ppf((np.arange(1, 8) - 3 / 8) / 7.25)  # R's ppoints(7)
    quantile_plot.assert_places(quantile_plot.dots(), stack_points(expected, np.sort(residuals)))
    names = re.findall(
        "Weighted residual|Residual(?!s)(?: / σ)?", "".join(drawing.words)
    )  # Qt writes Greek as a separate run
    assert names == [label, label]


def test_the_quantile_line_goes_through_the_quartiles_of_skewed_residuals():
    rng = np.random.default_rng(5)
    x = rng.uniform(2, 9, 42)  # of 42 points, the 11th and the 32nd lie at the quartiles exactly
    y = 3 - 2 * x + rng.exponential(4, 42)
    plot = export_drawing("--view", "residuals", columns={"x": x, "y": y}).plots[1]
    ordered = np.sort(compute_residuals(fit_y_on_x(x, y), x, y))
    plot.assert_places(plot.dots(), stack_points(stats.norm.ppf((np.arange(42) + 0.5) / 42), ordered))
    plot.assert_line("y_on_x", *np.polyfit(stats.norm.ppf([0.25, 0.75]), ordered[[10, 31]], 1))


def test_multiple_regression_residuals_are_plotted_against_fitted_values():
    plot = export_drawing("--view", "residuals", "--x", "x", "--x", "w", left_out=[0]).plots[0]
    fit = sm.OLS(Y[1:], np.column_stack([X**0, X, W])[1:]).fit()
    plot.assert_places(plot.dots(), stack_points(fit.fittedvalues, fit.resid))


def test_a_hidden_fit_has_no_residual_plot():
    drawing = export_drawing("--view", "residuals", hide_fit=True)
    assert {shape.kind for shape in drawing.shapes if shape.color_role != "paper"} == {"text"}
