"""Geometry of exported figures whose points are drawn as a density."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import KDTree

from tests.plot.scenes import (
    assert_cross,
    assert_density,
    assert_strips,
    compute_oblique_residuals,
    export_drawing,
    export_single_plot,
    fit_errors_in_variables,
    fit_x_on_y,
    fit_y_on_x,
    make_dense_points,
    stack_points,
)

pytestmark = pytest.mark.usefixtures("qapp")
X, Y = make_dense_points()
DENSE_COLUMNS = {"x": X, "y": Y}


def test_density_matches_the_points():
    plot = export_single_plot(columns=DENSE_COLUMNS)
    assert_density(plot, X, Y)
    assert plot.dots() == []


def test_density_is_painted_above_residuals_and_below_lines():
    plot = export_single_plot(columns=DENSE_COLUMNS)
    plot.assert_line("y_on_x", *fit_y_on_x(X, Y))
    plot.assert_line("x_on_y", *fit_x_on_y(X, Y))
    assert_cross(plot, X.mean(), Y.mean())
    layers = plot.find("area", "y_on_x")[-1], *plot.find("image", "point"), *plot.strokes("y_on_x")
    assert sorted(layers, key=plot.marks.index) == list(layers)


def test_strips_span_exactly_the_residuals():
    plot = export_single_plot(columns=DENSE_COLUMNS)
    assert_strips(plot, "y_on_x", X, Y, *fit_y_on_x(X, Y))
    assert_strips(plot, "x_on_y", X, Y, *fit_x_on_y(X, Y))


@pytest.mark.parametrize("options", [["--delta", 4], ["--sigma-x", 0.1, "--sigma-y", 0.2]], ids=["Deming", "York"])
def test_oblique_residuals_run_from_the_outermost_points_to_the_line(options):
    plot, line = (
        export_single_plot(*options, columns=DENSE_COLUMNS, orthogonal=True),
        fit_errors_in_variables(1, 2, X, Y),
    )
    ends = np.array(plot.segments("orthogonal"))
    outer = ends[np.arange(len(ends)), np.abs(ends[..., 1] - np.polyval(line, ends[..., 0])).argmax(1)]
    plot.tolerance = 0.1
    plot.assert_places(ends, compute_oblique_residuals(*line, 1, 2, *outer.T))
    points, starts = plot.to_pixels(stack_points(X, Y)), plot.to_pixels(outer)
    assert KDTree(points).query(starts)[0].max() < 1
    slices = [np.flatnonzero(np.floor(X) == start) for start in np.unique(np.floor(X))]
    outermost = [rows[arg_extremum(Y[rows])] for rows in slices for arg_extremum in (np.argmin, np.argmax)]
    assert KDTree(starts).query(points[outermost])[0].max() < 1


def test_excluded_rows_are_omitted_from_the_density():
    plot = export_single_plot(columns=DENSE_COLUMNS, left_out=[len(X) - 1])
    assert_density(plot, X[:-1], Y[:-1])
    plot.assert_places(plot.rings("muted"), [(X[-1], Y[-1])])


def test_dense_residual_view_has_a_density_and_keeps_the_quantile_tails():
    residual_plot, quantile_plot = export_drawing("--view", "residuals", columns=DENSE_COLUMNS).plots
    residuals = Y - np.polyval(fit_y_on_x(X, Y), X)
    assert_density(residual_plot, X, residuals)
    expected = quantile_plot.to_pixels(
        stack_points(stats.norm.ppf((np.arange(len(X)) + 0.5) / len(X)), np.sort(residuals))
    )
    actual = quantile_plot.to_pixels(quantile_plot.dots())
    assert KDTree(expected).query(actual)[0].max() < 0.05
    assert KDTree(actual).query(expected)[0].max() < 1
