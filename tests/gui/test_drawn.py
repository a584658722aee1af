"""Positions of the marks on the canvas, measured against its view box."""

from unittest.mock import patch

import numpy as np
import pytest
import statsmodels.api as sm
from PySide6.QtCore import QBuffer
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from pytest import approx
from scipy import stats
from scipy.spatial import KDTree

from tests.gui.user import LEFT, PLAIN, SHIFT
from tests.plot.drawing import Drawing
from tests.plot.scenes import (
    SIGMAS,
    SX,
    SY,
    X,
    Y,
    assert_cross,
    assert_density,
    assert_strips,
    compute_horizontal_residuals,
    compute_oblique_residuals,
    compute_residual_squares,
    compute_vertical_residuals,
    fit_errors_in_variables,
    fit_x_on_y,
    fit_y_on_x,
    make_dense_points,
    stack_points,
    stack_segments,
    write_document,
)

WIDE_VIEW = (-2, 15, -3, 31)


def render_widget(widget):
    """Render `widget` to SVG, and return the parsed drawing."""
    QApplication.processEvents()
    buffer, svg = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    svg.setOutputDevice(buffer)
    svg.setSize(widget.size())
    with patch(
        "lsqgui.plot.marks.scatter_layer._merge_strips", lambda *strips: strips
    ):  # unwidened, as in exported files; another test compares the two
        QWidget.render(widget, svg)
    return Drawing(buffer.data().data())


def read_canvas_plot(user):
    """Return the canvas's plot, calibrated by the view box that maps clicks. Assert that its ticks agree."""
    (plot,) = render_widget(user.canvas).plots
    corners = np.transpose(user.view)
    pixels = np.array([user.map_to_canvas(*corner).toTuple() for corner in corners], float)
    assert plot.to_pixels(corners) == approx(pixels, abs=1.5)
    plot.origin, plot.start, plot.scale = corners[0], pixels[0], (pixels[1] - pixels[0]) / (corners[1] - corners[0])
    plot.tolerance = 1.5  # horizontal and vertical lines are aligned to screen pixels
    return plot


@pytest.fixture
def open_plot(user, tmp_path):
    return lambda view=WIDE_VIEW, **document: user.open(write_document(tmp_path / "a.lsq", view=view, **document))


def assert_both_fits(plot, x, y):
    plot.assert_line("y_on_x", *fit_y_on_x(x, y))
    plot.assert_line("x_on_y", *fit_x_on_y(x, y))
    plot.assert_segments(plot.segments("y_on_x"), compute_vertical_residuals(*fit_y_on_x(x, y), x, y))
    plot.assert_segments(plot.segments("x_on_y"), compute_horizontal_residuals(*fit_x_on_y(x, y), x, y))


def assert_complete_plot(plot, x, y):
    plot.assert_places(plot.dots(), stack_points(x, y))
    assert_both_fits(plot, x, y)
    assert_cross(plot, np.mean(x), np.mean(y))


def test_plot_updates_after_clicks_a_drag_and_undo(user):
    rows = [(1, 3), (2, 1), (4, 6), (7, 4), (9, 8)]
    user.draw(rows)
    assert_complete_plot(read_canvas_plot(user), *np.transpose(rows))
    user.drag((7, 4), (6, 9), release=False)
    assert_complete_plot(read_canvas_plot(user), *np.transpose(user.points))
    assert user.points[3] == approx((6, 9), abs=0.03)
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(6, 9))
    user.trigger_action("undo")
    assert_complete_plot(read_canvas_plot(user), *np.transpose(rows))


def test_view_actions_toggle_their_marks(user, open_plot):
    open_plot()
    user.trigger_action("show_orthogonal")
    user.trigger_action("show_x_on_y_residuals")
    plot = read_canvas_plot(user)
    plot.assert_line("orthogonal", *fit_errors_in_variables(1, 1))
    plot.assert_segments(plot.segments("orthogonal"), compute_oblique_residuals(*fit_errors_in_variables(1, 1), 1, 1))
    assert (len(plot.segments("y_on_x")), plot.segments("x_on_y")) == (7, [])
    user.trigger_action("show_squares")
    plot = read_canvas_plot(user)
    plot.assert_boxes(
        plot.boxes("y_on_x"), compute_residual_squares(plot, compute_vertical_residuals(*fit_y_on_x()), 1)
    )
    assert plot.boxes("x_on_y") == []
    user.trigger_action("hide_fit")
    assert read_canvas_plot(user).inks == {"point"}


def test_confidence_and_prediction_bands_match_statsmodels(user, open_plot):
    open_plot()
    fit = sm.OLS(Y, np.vander(X, 2)).fit()
    for action, is_prediction in (("show_confidence_band", False), ("show_prediction_band", True)):
        user.trigger_action(action)
        plot = read_canvas_plot(user)
        (band,) = plot.find("area", "y_on_x")
        x, y = plot.to_data(band.pixels).T
        edges = fit.get_prediction(np.vander(x, 2)).conf_int(obs=is_prediction)
        plot.assert_places(stack_points(x, y), stack_points(x, np.where(y > edges.mean(1), edges[:, 1], edges[:, 0])))
        user.trigger_action(action)


def test_manual_line_and_its_squares_follow_its_handles(user, open_plot):
    open_plot(my_line=True, guess=((3, 16), (9, 10)))
    plot = read_canvas_plot(user)
    plot.assert_places(plot.handles(), [(3, 16), (9, 10)])
    plot.assert_line("guess", -1, 19)
    user.drag((9, 10), (9, 22))
    plot = read_canvas_plot(user)
    plot.assert_places(plot.handles(), [(3, 16), (9, 22)])
    line = np.polyfit(*np.transpose(plot.handles()), 1)
    plot.assert_line("guess", *line)
    plot.assert_boxes(plot.boxes("guess"), compute_residual_squares(plot, compute_vertical_residuals(*line), 1))


def test_handles_outside_the_view_move_along_the_manual_line_into_it(user, open_plot):
    open_plot(my_line=True, guess=((-30, 49), (50, -31)))
    plot = read_canvas_plot(user)
    x, y = np.transpose(plot.handles())
    assert len(x) == 2
    plot.assert_places(stack_points(x, y), stack_points(x, 19 - x))


def test_points_outside_the_view_affect_the_fit_and_their_residuals_are_clipped(user, open_plot):
    open_plot(view=(3, 7.5, 9, 18), orthogonal=True)
    plot = read_canvas_plot(user)
    plot.assert_places(plot.dots(), [(3.7, 13.9)])
    assert_both_fits(plot, X, Y)
    plot.assert_segments(plot.segments("orthogonal"), compute_oblique_residuals(*fit_errors_in_variables(1, 1), 1, 1))
    assert all(line.clip == approx(plot.frame, abs=1) for line in plot.strokes("y_on_x"))


def test_very_distant_point_does_not_distort_the_drawing(user, open_plot):
    x, y = np.append(X, 4e6), np.append(Y, 9e6)
    open_plot(columns={"x": x, "y": y})
    assert_both_fits(read_canvas_plot(user), x, y)


def test_fit_view_includes_the_error_bars(user, open_plot):
    open_plot(view=(3, 5, 7, 9), model=SIGMAS)
    user.trigger_action("fit_view")
    plot = read_canvas_plot(user)
    bars = [ends for ends in plot.segments("point") if np.ptp(plot.to_pixels(ends), axis=0).max() > 12]
    plot.assert_places(bars, [*stack_segments(X - SX, Y, X + SX, Y), *stack_segments(X, Y - SY, X, Y + SY)])


def test_equal_scales_preserve_data_positions(user, open_plot):
    open_plot()
    user.trigger_action("equal_scales")
    plot = read_canvas_plot(user)
    assert plot.scale[0] == approx(-plot.scale[1], rel=0.005)
    assert_complete_plot(plot, X, Y)


def test_selected_points_are_ringed_in_every_plot_and_hollow_once_excluded(user, open_plot):
    open_plot(residual_plot=True)
    user.drag((3, 6), (7, 16), SHIFT)
    selected, residuals = [2, 3], Y - np.polyval(fit_y_on_x(), X)
    plot = read_canvas_plot(user)
    plot.assert_places(plot.rings("selection"), stack_points(X, Y)[selected])
    residual_plot, quantile_plot = render_widget(user.window.findChild(QWidget, "residual_plot")).plots
    residual_plot.tolerance = quantile_plot.tolerance = 1.5
    residual_plot.assert_places(residual_plot.rings("selection"), stack_points(X, residuals)[selected])
    expected = stats.norm.ppf((stats.rankdata(residuals) - 3 / 8) / 7.25)
    quantile_plot.assert_places(quantile_plot.rings("selection"), stack_points(expected, residuals)[selected])
    user.trigger_action("leave_out")
    plot = read_canvas_plot(user)
    plot.assert_places(plot.rings("muted"), stack_points(X, Y)[selected])
    assert_complete_plot(plot, np.delete(X, selected), np.delete(Y, selected))


def test_density_and_residual_strips_follow_a_dragged_point(user, open_plot):
    x, y = make_dense_points()
    open_plot(columns={"x": x, "y": y}, view=(-5, 26, 20, 100), locked=False)
    assert_density(read_canvas_plot(user), x, y)
    user.drag((24, 31), (-1, 90))
    x[-2], y[-2] = user.points[-2]
    assert (x[-2], y[-2]) == approx((-1, 90), abs=0.3)
    plot = read_canvas_plot(user)
    assert_density(plot, x, y)
    assert_strips(plot, "y_on_x", x, y, *fit_y_on_x(x, y))
    assert_strips(plot, "x_on_y", x, y, *fit_x_on_y(x, y))


def test_zooming_into_a_density_shows_individual_points(user, open_plot):
    x, y = make_dense_points()
    open_plot(columns={"x": x, "y": y}, view=(5, 13, 45, 75), residuals=False)

    def compute_visible_mask():
        (left, right), (bottom, top) = user.view
        return (x > left) & (x < right) & (y > bottom) & (y < top)

    assert_density(read_canvas_plot(user), x, y)
    for _step in range(20):
        if compute_visible_mask().sum() > 3000:
            assert read_canvas_plot(user).dots() == []
            user.trigger_action("zoom_in")
    plot = read_canvas_plot(user)
    assert (plot.find("image", "point"), compute_visible_mask().sum() > 500) == ([], True)
    dots, points = plot.to_pixels(plot.dots()), plot.to_pixels(stack_points(x, y))
    assert KDTree(points).query(dots)[0].max() < 1.5
    assert KDTree(dots).query(points[compute_visible_mask()])[0].max() < 1.5
    assert len(dots) == approx(compute_visible_mask().sum(), rel=0.02)
    plot.assert_line("y_on_x", *fit_y_on_x(x, y))
    user.trigger_action("show_residuals")
    assert_strips(read_canvas_plot(user), "y_on_x", x, y, *fit_y_on_x(x, y))


@pytest.mark.parametrize(("point_count", "image_count"), [(3000, 0), (3001, 1)])
def test_more_than_3000_visible_points_are_drawn_as_a_density(user, open_plot, point_count, image_count):
    x, y = (np.append(column, 1000) for column in make_dense_points(point_count - 3))
    open_plot(columns={"x": x, "y": y}, view=(-5, 26, 20, 100), residuals=False)
    assert len(read_canvas_plot(user).find("image", "point")) == image_count
