"""The canvas with several series, a fit range, an outlier or a computed column."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from pytest import approx

from lsqgui.document.view import View
from lsqgui.editing.series import group_by_column
from lsqgui.editing.settings import open_document
from lsqgui.plot.core.theme import LIGHT
from tests.gui.user import LEFT, PLAIN, SHIFT
from tests.helpers import build_document

SATURATING_POINTS = [(1, 1), (2, 2), (3, 3), (4, 4), (6, 4.5), (8, 5)]
GROUPED_ROWS = [(1, 1, 1), (2, 2, 1), (3, 3.5, 1), (1, 8, 2), (2, 7, 2), (3, 5, 2)]


def open_in_window(user, document):
    """Open `document` with the default view, and return the workspace."""
    workspace = user.window.workspace
    open_document(workspace, "", replace(document, display=replace(document.display, view=View())), clean=True)
    return workspace


def sample_colors(user, x, y, radius=2):
    """Return the colors of the canvas pixels within `radius` of the data point (`x`, `y`)."""
    center, image = user.map_to_canvas(x, y), user.canvas.grab().toImage()
    offsets = range(-radius, radius + 1)
    return [image.pixelColor(center.x() + dx, center.y() + dy) for dx in offsets for dy in offsets]


def test_click_on_another_series_makes_it_current_and_adds_no_point(user):
    workspace = open_in_window(user, group_by_column(build_document(GROUPED_ROWS), 2))
    user.click(2, 7)
    assert (workspace.document.current_index, len(workspace.document.table)) == (1, 6)
    assert [sample_colors(user, *position, 0)[0].hue() // 60 for position in ((1, 1), (1, 8))] == [
        3,
        0,
    ]  # blue and orange
    user.drag((0.5, 0.5), (4, 9), SHIFT)
    assert workspace.analysis.selection.rows.tolist() == [3, 4, 5]


def test_dragging_a_range_edge_refits_and_is_one_undo_step(user):
    workspace = open_in_window(user, build_document(SATURATING_POINTS, x_from=0.5, x_to=9))
    QTest.mouseMove(user.canvas.viewport(), user.map_to_canvas(9, 8))
    assert user.canvas.viewport().cursor().shape() == Qt.CursorShape.SizeHorCursor
    user.drag((9, 8), (5, 8), release=False)
    assert "y = x" in user.panel
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(5, 8))
    assert (workspace.document.current_series.x_to, user.view) == (approx(5, abs=0.03), [[0, 10], [0, 10]])
    user.trigger_action("undo")
    assert workspace.document.current_series.x_to == 9


def test_range_edge_drag_can_be_cancelled_and_edges_can_cross(user):
    workspace = open_in_window(user, build_document(SATURATING_POINTS, x_from=0.5, x_to=5))
    user.drag((0.5, 8), (2.5, 8), release=False)
    QTest.keyClick(user.canvas, Qt.Key.Key_Escape)
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(2.5, 8))
    assert (workspace.document.current_series.x_from, len(workspace.document.table)) == (0.5, 6)
    user.drag((0.5, 8), (9, 8))
    assert (workspace.document.current_series.x_from, workspace.document.current_series.x_to) == approx(
        (5, 9), abs=0.03
    )


def test_density_outside_a_dragged_range_edge_is_muted(user):
    x, y = np.random.default_rng(1).uniform((0, 1), (10, 3), (100_000, 2)).T
    open_in_window(user, build_document(np.column_stack([x, y]), x_from=2, x_to=8)).update_view_settings(
        residuals=False
    )

    def measure_lightness():
        return np.mean([color.lightness() for color in sample_colors(user, 7.5, 2.6, 5)])

    initial_lightness = measure_lightness()
    user.drag((8, 2.5), (7, 2.5), release=False)
    assert initial_lightness + 50 < measure_lightness() < 245
    QTest.mouseRelease(user.canvas.viewport(), LEFT, PLAIN, user.map_to_canvas(7, 2.5))


def test_probable_outlier_is_marked_with_a_ring(user):
    open_in_window(user, build_document([(k, 9 if k == 5 else k / 2 + 0.05 * (-1) ** k) for k in range(1, 10)]))
    user.trigger_action("show_x_on_y")
    has_ring = [LIGHT.get_color("x_on_y") in sample_colors(user, *position, 13) for position in ((5, 9), (2, 1))]
    assert has_ring == [True, False]


def test_points_of_a_computed_column_cannot_be_added_or_moved(user):
    document = build_document([(1, 2), (2, 4), (3, 6)])
    x, y = document.table.columns
    document.table.set_columns([x, replace(y, formula="2*x")])
    open_in_window(user, document)
    for gesture in (lambda: user.drag((2, 4), (5, 5)), lambda: user.click(7, 2)):
        user.window.status.show_message()
        gesture()
        assert "“y” is computed" in user.message
        assert (user.points, user.view) == ([(1, 2), (2, 4), (3, 6)], [[0, 10], [0, 10]])


def test_unbounded_range_edge_can_be_dragged(user):
    workspace = open_in_window(user, build_document(SATURATING_POINTS, x_from=0.5))
    user.drag((9.93, 8), (5, 8))
    assert workspace.document.current_series.x_to == approx(5, abs=0.05)


def test_replicate_displayed_as_a_mean_cannot_be_dragged(user):
    rows = [(1, 1), (1, 3), (4, 4), (4, 8)]
    open_in_window(user, build_document(rows)).update_view_settings(means=True)
    user.drag((4, 8), (6, 9))
    assert user.points == rows
