"""Positions of points, lines, residuals and squares in exported figures."""

import numpy as np
import pytest
from pytest import approx

from tests.plot.scenes import (
    SIGMAS,
    SX,
    SY,
    W,
    X,
    Y,
    assert_cross,
    compute_horizontal_residuals,
    compute_oblique_residuals,
    compute_residual_squares,
    compute_vertical_residuals,
    export_single_plot,
    fit_errors_in_variables,
    fit_x_on_y,
    fit_y_on_x,
    stack_points,
    stack_segments,
)

pytestmark = pytest.mark.usefixtures("qapp")
LINES = ("y_on_x", "x_on_y", "orthogonal")
MANUAL_LINE_HANDLES = (3, 16), (9, 10)  # y = 19 − x


def assert_both_fits(plot, x, y, w=None):
    plot.assert_places(plot.dots(), stack_points(x, y))
    plot.assert_line("y_on_x", *fit_y_on_x(x, y, w))
    plot.assert_line("x_on_y", *fit_x_on_y(x, y, w))
    plot.assert_segments(plot.segments("y_on_x"), compute_vertical_residuals(*fit_y_on_x(x, y, w), x, y))
    plot.assert_segments(plot.segments("x_on_y"), compute_horizontal_residuals(*fit_x_on_y(x, y, w), x, y))
    assert_cross(plot, np.average(x, weights=w), np.average(y, weights=w))


@pytest.mark.parametrize(
    ("x", "y"), [(X, Y), (X, -Y), (X * 1e-7, Y * 3e8)], ids=["positive slope", "negative slope", "unlike units"]
)
def test_points_lines_residuals_and_mean_match_the_reference(x, y):
    plot = export_single_plot(columns={"x": x, "y": y})
    assert_both_fits(plot, x, y)
    assert plot.inks == {"point", "y_on_x", "x_on_y", "text"}


def test_weights_move_both_lines_and_the_mean():
    assert_both_fits(export_single_plot("--weights", "w", "--show", "x-on-y"), X, Y, W)


def test_each_sigma_weights_its_own_line():
    plot = export_single_plot("--show", "mean", model=SIGMAS)
    plot.assert_line("y_on_x", *fit_y_on_x(w=SY**-2))
    plot.assert_line("x_on_y", *fit_x_on_y(w=SX**-2))
    assert_cross(plot, np.average(X, weights=SY**-2), np.average(Y, weights=SY**-2))


def test_lines_pass_through_the_origin_without_an_intercept():
    plot = export_single_plot("--no-intercept", "--show", "x-on-y")
    plot.assert_line("y_on_x", X @ Y / (X @ X), 0)
    plot.assert_line("x_on_y", Y @ Y / (X @ Y), 0)


def test_constrained_line_has_the_fixed_slope():
    export_single_plot("--constraint", "a = 3").assert_line("y_on_x", 3, np.mean(Y - 3 * X))


def test_constant_x_gives_a_vertical_line():
    plot = export_single_plot(columns={"x": [3, 3, 3], "y": [1, 2, 7]})
    plot.assert_segments(plot.lines("x_on_y"), [[(3, -99), (3, 99)]])
    assert "y_on_x" not in plot.inks


def test_orthogonal_residuals_are_perpendicular_on_equal_scales():
    plot = export_single_plot(orthogonal=True, equal_scales=True)
    direction = np.linalg.svd(stack_points(X - X.mean(), Y - Y.mean()))[2][0]
    slope = direction[1] / direction[0]
    plot.assert_line("orthogonal", slope, Y.mean() - slope * X.mean())
    projections = np.outer(stack_points(X - X.mean(), Y - Y.mean()) @ direction, direction) + np.array(
        [X.mean(), Y.mean()]
    )
    plot.assert_segments(plot.segments("orthogonal"), stack_segments(X, Y, *projections.T))
    assert plot.scale[0] == approx(-plot.scale[1], rel=1e-4)
    assert_both_fits(plot, X, Y)


@pytest.mark.parametrize(
    ("options", "sx", "sy"),
    [
        (["--delta", 9], 1, 3),
        (["--delta", 9, "--weights", "w"], W**-0.5, 3 * W**-0.5),
        (["--sigma-x", "sx", "--sigma-y", "sy"], SX, SY),
        (["--sigma-x", 0.4, "--sigma-y", 1.5], 0.4, 1.5),
        (["--sigma-x", "5%", "--sigma-y", 1.5], X / 20, 1.5),
    ],
    ids=["Deming", "weighted Deming", "York", "York with constants", "York with a percentage"],
)
def test_errors_in_variables_residuals_are_oblique(options, sx, sy):
    plot, line = export_single_plot(*options, orthogonal=True), fit_errors_in_variables(sx, sy)
    plot.assert_line("orthogonal", *line)
    plot.assert_segments(plot.segments("orthogonal"), compute_oblique_residuals(*line, sx, sy))


@pytest.mark.parametrize("degree", [0, 2, 4])
def test_polynomial_and_residuals_match_the_reference(degree):
    plot, curve = export_single_plot("--degree", degree), np.polynomial.Polynomial.fit(X, Y, degree)
    (vertices,) = plot.lines("y_on_x")
    plot.assert_curve(vertices, curve)
    plot.assert_segments(plot.segments("y_on_x"), stack_segments(X, Y, X, curve(X)))
    assert plot.inks == {"point", "y_on_x"}


@pytest.mark.parametrize("disabled", LINES)
def test_hiding_a_line_hides_its_residuals(disabled):
    plot = export_single_plot(**{"orthogonal": True, disabled: False})
    assert plot.inks == {"point", "text", *LINES} - {disabled}


@pytest.mark.parametrize(
    ("disabled", "counts"),
    [
        ("y_on_x_residuals", [0, 7, 7]),
        ("x_on_y_residuals", [7, 0, 7]),
        ("orthogonal_residuals", [7, 7, 0]),
        ("residuals", [0, 0, 0]),
    ],
)
def test_residuals_are_toggled_per_line(disabled, counts):
    plot = export_single_plot(orthogonal=True, **{disabled: False})
    assert [len(plot.segments(line)) for line in LINES] == counts
    assert [len(plot.lines(line)) for line in LINES] == [1, 1, 1]


def test_dash_patterns_are_distinct_and_match_the_legend():
    plot = export_single_plot(orthogonal=True, my_line=True, guess=MANUAL_LINE_HANDLES)
    dashes = set()
    for name, color_role in {
        "y~x:": "y_on_x",
        "x~y:": "x_on_y",
        "Orthogonal": "orthogonal",
        "My line": "guess",
    }.items():
        (line,), swatch = plot.strokes(color_role), plot.drawing.find_swatch(name)
        dash = np.divide(line.dash, line.size).round(2).tolist()
        assert (swatch.color_role, np.divide(swatch.dash, swatch.size).round(2).tolist()) == (color_role, dash)
        dashes.add(tuple(dash))
    assert len(dashes) == 4


@pytest.mark.parametrize("y", [Y, -Y], ids=["positive slope", "negative slope"])
def test_squares_have_their_residual_as_one_side(y):
    plot = export_single_plot(columns={"x": X, "y": y}, squares=True)
    for color_role, line, residuals in (
        ("y_on_x", fit_y_on_x(X, y), compute_vertical_residuals),
        ("x_on_y", fit_x_on_y(X, y), compute_horizontal_residuals),
    ):
        plot.assert_boxes(plot.boxes(color_role), compute_residual_squares(plot, residuals(*line, X, y), line[0]))
        width, height = np.ptp(plot.to_pixels(plot.boxes(color_role)), axis=1).T
        assert np.isclose(width, height, atol=0.05).sum() >= 4  # the others are clipped to the axes


def test_manual_line_has_squares_when_the_fits_have_none():
    plot = export_single_plot(my_line=True, guess=MANUAL_LINE_HANDLES)
    plot.assert_line("guess", -1, 19)
    plot.assert_boxes(plot.boxes("guess"), compute_residual_squares(plot, compute_vertical_residuals(-1, 19), -1))
    assert plot.boxes("y_on_x") == plot.boxes("x_on_y") == []
    assert plot.dots("guess") == []  # handles are drawn only in the window


def test_hidden_fit_draws_no_marks():
    all_toggles = dict.fromkeys(["orthogonal", "squares", "confidence_band", "prediction_band", "my_line"], True)
    plot = export_single_plot(hide_fit=True, guess=MANUAL_LINE_HANDLES, **all_toggles)
    plot.assert_places(plot.dots(), stack_points(X, Y))
    plot.assert_line("guess", -1, 19)
    assert plot.inks == {"point", "guess"}
    assert not {shape.color_role for shape in plot.drawing.shapes} & set(LINES)
    assert export_single_plot("--x", "x", "--x", "w", hide_fit=True).inks <= {"point"}


def test_excluded_points_are_hollow_and_do_not_affect_the_fit():
    plot = export_single_plot(left_out=[2, 6])
    plot.assert_places(plot.rings("muted"), stack_points(X, Y)[[2, 6]])
    assert plot.dots("muted") == []
    assert_both_fits(plot, np.delete(X, [2, 6]), np.delete(Y, [2, 6]))
    assert plot.drawing.find_swatch("Not in the fit (2)").kind == "ring"


def test_duplicate_marker_area_is_proportional_to_multiplicity():
    plot = export_single_plot(columns={"x": [1, 2, 2, 2, 5], "y": [4, 9, 9, 9, 7]})
    small, other, large = sorted(plot.find("dot", "point"), key=lambda dot: dot.size)
    plot.assert_places(plot.to_data(large.pixels), [(2, 9)])
    assert [other.size**2, large.size**2] == approx([small.size**2, 3 * small.size**2], rel=0.01)


def test_several_predictors_show_observed_against_fitted():
    plot, design = export_single_plot("--x", "x", "--x", "w", left_out=[3]), np.column_stack([X**0, X, W])
    used = np.arange(7) != 3
    fitted = design @ np.linalg.lstsq(design[used], Y[used])[0]
    plot.assert_places(plot.dots(), stack_points(fitted, Y)[used])
    plot.assert_places(plot.rings("muted"), [(fitted[3], Y[3])])
    plot.assert_line("y_on_x", 1, 0)
    plot.assert_segments(plot.segments("y_on_x"), compute_vertical_residuals(1, 0, fitted, Y)[used])
    plot = export_single_plot("--x", "x", "--x", "w", left_out=[3], squares=True)
    plot.assert_boxes(
        plot.boxes("y_on_x"), compute_residual_squares(plot, compute_vertical_residuals(1, 0, fitted, Y)[used], 1)
    )


@pytest.mark.parametrize(
    ("options", "x", "y"),
    [
        (["--transform-y", "ln"], X, np.log(Y)),
        (["--transform-x", "inverse", "--transform-y", "sqrt"], 1 / X, np.sqrt(Y)),
        (["--transform-x", "log10", "--scale-x", 3, "--offset-x", 2], np.log10(3 * X + 2), Y),
        (["--transform-x", "square", "--scale-y", -2, "--offset-y", 5], X**2, 5 - 2 * Y),
    ],
)
def test_transformed_values_are_plotted(options, x, y):
    assert_both_fits(export_single_plot(*options, "--show", "x-on-y"), x, y)


@pytest.mark.parametrize("stride", [1, 40], ids=["days", "months"])
def test_dates_align_with_their_ticks(file_of, stride):
    days = np.datetime64("2024-02-20") + stride * np.array([0, 2, 3, 7, 11, 12, 19], "timedelta64[D]")
    plot = export_single_plot(file=file_of(list(zip(days, Y, strict=True))))
    assert all(label.startswith(("2024-", "2025-", "2026-")) for label in plot.labels[0])
    assert_both_fits(plot, days.astype(float), Y)


def test_points_far_from_zero_lose_no_precision():
    plot = export_single_plot(columns={"x": X + 1.7e9, "y": Y}, orthogonal=True)
    plot.origin[0] -= 1.7e9  # keeps numpy's reference fits well conditioned
    assert_both_fits(plot, X, Y)
    plot.assert_segments(plot.segments("orthogonal"), compute_oblique_residuals(*fit_errors_in_variables(1, 1), 1, 1))


def test_export_includes_every_point_regardless_of_the_saved_view():
    plot = export_single_plot(view=(3, 5, 7, 9), left_out=[6])
    for (low, high), values in zip(plot.view, (X, Y), strict=True):
        assert 0.01 < (values.min() - low) / np.ptp(values) < 0.15
        assert 0.01 < (high - values.max()) / np.ptp(values) < 0.15


def test_marks_are_clipped_to_the_axes():
    plot = export_single_plot("--degree", 4, squares=True, prediction_band=True)
    overflowing = [shape for shape in plot.marks if (shape.bounds.clip(*plot.frame) != shape.bounds).any()]
    assert overflowing
    assert all(shape.clip == approx(plot.frame, abs=1) for shape in overflowing)
