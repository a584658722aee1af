"""Marker sizes, opacities, view margins and legend text of exported figures."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tests.lopsided import format_expected_number, format_expected_with_error
from tests.plot.scenes import (
    SIGMAS,
    X,
    Y,
    compute_residual_squares,
    compute_vertical_residuals,
    export_drawing,
    export_single_plot,
    fit_y_on_x,
    make_dense_points,
)

pytestmark = pytest.mark.usefixtures("qapp")


def make_columns(point_count):
    x, y = make_dense_points(point_count - 3)
    return {"x": x, "y": y}


def get_size_and_opacity(shapes):
    """Return the size and opacity that all `shapes` have in common."""
    (shared,) = {(round(shape.size, 2), round(shape.opacity, 2)) for shape in shapes}
    return shared


@pytest.mark.parametrize(("point_count", "fraction"), [(7, 0), (300, 0.5)])
def test_marker_size_and_opacity_are_interpolated_in_log_count(point_count, fraction):
    long_bars = "--sigma-x", 1, "--sigma-y", 2  # short ones would shrink the markers
    plot = export_single_plot(
        *long_bars, "--show", "y-on-x", "--show", "x-on-y", columns=make_columns(point_count), orthogonal=True
    )

    def interpolate(sparse, dense):
        return approx(sparse + (dense - sparse) * fraction, abs=0.011)

    assert get_size_and_opacity(plot.find("dot", "point")) == (interpolate(4.6, 1.7), interpolate(0.92, 0.5))
    assert get_size_and_opacity(plot.find("line", "point")) == (1, interpolate(0.85, 0.2))
    for color_role, min_opacity in (("y_on_x", 0.1), ("x_on_y", 0.1), ("orthogonal", 0.15)):
        assert get_size_and_opacity(plot.strokes(color_role)) == (2.2, 1)
        assert get_size_and_opacity(set(plot.find("line", color_role)) - set(plot.strokes(color_role))) == (
            1,
            interpolate(0.8, min_opacity),
        )


def test_fills_are_translucent():
    plot = export_single_plot(
        squares=True, confidence_band=True, prediction_band=True, my_line=True, guess=((2, 5), (9, 20))
    )
    assert {round(area.opacity, 2) for area in plot.find("area", "y_on_x")} == {0.18, 0.22, 0.09}
    assert get_size_and_opacity(plot.strokes("guess")) == (2.8, 1)
    arms = plot.strokes("text")
    assert (get_size_and_opacity(arms), [np.ptp(arm.pixels, axis=0).max() for arm in arms]) == (
        (2, 1),
        approx([14, 14], abs=0.01),
    )


def test_dense_plot_has_line_halos_and_subsampled_error_bars():
    plot = export_single_plot("--sigma-y", 2, columns=make_columns(6000))
    assert (
        get_size_and_opacity(plot.strokes("y_on_x")),
        (4.2, 0.85) in [get_size_and_opacity([shape]) for shape in plot.strokes("paper")],
    ) == ((2.2, 1), True)
    assert get_size_and_opacity(plot.find("area", "y_on_x")) == (0, 0.17)
    bars = [
        shape for shape in plot.drawing.shapes if shape.color_role == "muted" and shape.opacity == approx(0.9, abs=0.01)
    ]
    assert len(bars) / 3 == approx(150, rel=0.1)
    note = "n = 6000 (stronger where points are denser; error bars on a sample of them)"
    assert note in " ".join(plot.drawing.words)


def test_density_opacity_ranges_from_half_to_opaque():
    x, y = (np.append(column, np.linspace(0, 0.3, 19000) + column.mean()) for column in make_dense_points(100))
    (image,) = export_single_plot(columns={"x": x, "y": y}).find("image", "point")
    alpha = image.content[..., 3]
    assert (alpha[alpha > 0].min(), alpha.max()) == (128, 255)


@pytest.mark.parametrize(
    ("x", "y", "view"),
    [
        ([0, 40, 100], [-10, 3, 10], [[-7, 107], [-11.4, 11.4]]),
        ([50, 50], [0, 0], [[45, 55], [-1, 1]]),
        ([np.nan], [3], [[0, 10], [0, 10]]),
    ],
    ids=["distinct points", "identical points", "no points"],
)
def test_view_has_a_margin_around_the_points(x, y, view):
    assert export_single_plot(columns={"x": x, "y": y}).view == approx(np.array(view), abs=0.02)


def test_squares_on_a_horizontal_line_are_oriented_as_for_a_positive_slope():
    plot = export_single_plot("--degree", 0, squares=True, columns={"x": X, "y": Y})
    plot.assert_boxes(plot.boxes("y_on_x"), compute_residual_squares(plot, compute_vertical_residuals(0, Y.mean()), 1))
    x, y = np.array([1.0, 2, 4, 5]), np.array([1.0, 3, 3, 1])
    plot = export_single_plot(squares=True, columns={"x": x, "y": y})
    plot.assert_boxes(plot.boxes("y_on_x"), compute_residual_squares(plot, compute_vertical_residuals(0, 2, x, y), 1))


def test_legend_lists_coefficients_and_point_counts():
    columns = {"x": [*X, 3, 5], "y": [*Y, 20, np.nan]}
    parts = "--legend", "equation,coefficients,quality,count"
    words = export_drawing(
        *parts, columns=columns, left_out=[7], x_on_y=False, my_line=True, guess=((0, 5), (3, 6))
    ).words
    fit, residuals = stats.linregress(X, Y), Y - 5 - X / 3
    expected = [
        (
            f"a = {format_expected_with_error(fit.slope, fit.stderr)}    b = "
            f"{format_expected_with_error(fit.intercept, fit.intercept_stderr)}"
        ),
        "My line:  y = 0.3333x + 5",
        f"Sum of squares = {format_expected_number(residuals @ residuals)}",
        f"Best possible = {format_expected_number(7 * Y.var() * (1 - fit.rvalue**2))}",
        "n = 7",
        "Mean point",
        "Not in the fit (1)",
    ]
    assert [text for text in expected if text not in words] == [], words
    assert f"R² = {format_expected_number(fit.rvalue**2)}" in "".join(words)


def test_legend_reports_settings_duplicates_and_an_undefined_fit():
    options = "--no-intercept", "--legend", "equation,settings", "--show", "x-on-y", "--hide", "y-on-x"
    words = export_drawing(*options, columns={"x": [1, 1, 2], "y": [0, 0, 0]}).words
    assert {"n = 3 (larger dots are repeats)", "through the origin"} <= set(words)
    assert any(text.startswith("x~y:  Every y is zero") for text in words)


def test_legend_reports_only_reduced_chi_squared_with_absolute_sigma():
    text = "".join(export_drawing("--sigma-y", 2, "--show", "x-on-y").words)
    residuals = Y - np.polyval(fit_y_on_x(), X)
    assert f"Reduced χ² = {format_expected_number(residuals @ residuals / 20)}" in text
    assert (text.count("R² ="), text.count("Reduced"), "Sum of squares" in text) == (0, 1, False)


@pytest.mark.parametrize(("degree", "listed"), [(11, 12), (12, 0)])
def test_legend_omits_the_values_of_more_than_twelve_coefficients(degree, listed):
    text = "".join(export_drawing("--degree", degree, "--size", "1600x1200", columns=make_columns(40)).words)
    assert (text.count("±"), "13 coefficients" in text) == (listed, not listed)


def test_axis_labels_name_the_plotted_quantities():
    assert {"1/x", "ln y"} <= set(export_drawing("--transform-x", "inverse", "--transform-y", "ln").words)
    assert {"Fitted y", "y"} <= set(export_drawing("--x", "x", "--x", "w").words)
    assert {"Residuals of York", "Normal quantile"} <= set(export_drawing("--view", "residuals", model=SIGMAS).words)


def test_duplicate_marker_radius_is_capped_at_thirteen_pixels():
    plot = export_single_plot(columns={"x": [1, 2, *[3] * 28], "y": [1, 5, *[2] * 28]})
    assert sorted(dot.size for dot in plot.find("dot", "point")) == approx([4.6, 4.6, 13], abs=0.01)
