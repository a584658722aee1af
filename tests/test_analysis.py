"""An analysis detects stale data, never reveals a hidden fit, and is not changed by drawing."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from lsqgui import progress
from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import HIDDEN
from lsqgui.data.series import Group, Series
from lsqgui.data.table import Table
from lsqgui.document.document import Document
from lsqgui.editing import rows
from lsqgui.editing.edits import PutRows
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import StaleError
from lsqgui.figures import build_named_figure
from lsqgui.fitting.methods import FIT_METHODS, X_ON_Y
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.plot.export import files as export
from lsqgui.report.as_json import serialize_results
from lsqgui.report.rows import compute_fit_columns
from tests.helpers import SIMPLE_POINTS, add_point, build_document, build_spec, build_workspace


def test_stale_analysis_raises_after_edit():
    workspace = build_workspace(SIMPLE_POINTS)
    stale_series = workspace.analysis.current
    assert stale_series.primary_result.n == 4
    add_point(workspace, 5, 5)
    for access in (
        lambda: stale_series.primary_result,
        lambda: stale_series.get_result(X_ON_Y),
        lambda: stale_series.data.points,
        lambda: stale_series.data.n,
    ):
        with pytest.raises(StaleError):
            access()
    assert workspace.analysis.current.get_result(X_ON_Y).n == 5


def test_column_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        build_workspace(SIMPLE_POINTS).document.table[1][0] = 9


def test_previews_of_different_rows_are_all_undone():
    workspace = build_workspace(SIMPLE_POINTS)
    for row in (0, 1):
        workspace.preview(PutRows(np.array([row]), Table.from_dict({"x": [9], "y": [9]})))
    workspace.commit("")
    workspace.undo()
    table = workspace.document.table
    assert (list(zip(table[0], table[1], strict=True)), workspace.history.is_modified) == (SIMPLE_POINTS, False)


@pytest.mark.parametrize("predictors", [(0,), (0, 2)])
def test_hidden_fit_is_absent_from_all_outputs(predictors):
    workspace = build_workspace([(1, 1, 5), (2, 3, 1), (3, 2, 4), (4, 4, 4), (5, 9, 0)], x=predictors)
    workspace.update_view_settings(hide_fit=True)
    fitted = workspace.analysis.current
    assert ([fitted.get_result(method) for method in FIT_METHODS], fitted.shown_methods, fitted.unweighted_line) == (
        [HIDDEN] * 3,
        [],
        None,
    )
    assert list(fitted.get_plotted_x(fitted.data.points)) == [1, 2, 3, 4, 5]
    assert not any(
        np.isfinite(column).any() for column in compute_fit_columns(workspace.analysis, slice(None)).values()
    )
    assert serialize_results(workspace.analysis)["r"] is None


def test_drawing_does_not_modify_document(qapp):
    workspace = build_workspace(SIMPLE_POINTS)
    before = workspace.document
    settings = dict(before.display.lesson_settings)
    for lesson in LESSONS:
        for step_number in range(1, len(load_steps(lesson)) + 1):
            build_named_figure(workspace.analysis, lesson, step_number)
    export.render_bitmap(build_named_figure(workspace.analysis, "canvas"), export.Page(300, 200))
    assert (workspace.document is before, before.display.lesson_settings, before.table.revision) == (True, settings, 0)


def test_series_is_fitted_to_its_group_and_range():
    rows = [(x, slope * x + (x == 5) * 50, slope) for x in range(1, 6) for slope in (2, 3)]
    series = (Series(group=Group(2, 2.0), x_to=4.0), Series(group=Group(2, 3.0), x_from=2.0, x_to=4.0))
    analysis = Workspace(replace(build_document(rows), series=series)).analysis
    assert [(fitted.primary_result.n, fitted.primary_result.values) for fitted in analysis.series] == [
        (4, approx((2, 0))),
        (3, approx((3, 0))),
    ]


def test_x_range_shrinks_when_extreme_point_is_deleted():
    workspace = Workspace(Document(Table.from_dict({"x": np.array([3.0, 1, 9, 4]), "y": np.arange(4.0)})))
    assert workspace.analysis.current.data.x_range == (1, 9)
    rows.delete_rows(workspace, np.array([2]))
    assert workspace.analysis.current.data.x_range == (1, 4)


def test_correlation_skips_high_order_moments_after_cancellation():
    x = np.linspace(1, 2, 40_000)
    analysis, calls = (
        Analysis.from_document(Document(Table.from_dict({"x": x, "y": 3 * x}), model=build_spec(degree=8))),
        [],
    )

    def cancel(_fraction):
        raise progress.Cancelled

    with progress.use_callback(cancel):
        analysis.precompute_results()
    assert "cancelled" in analysis.current.primary_result.reason
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(progress, "map_parallel", lambda *_: calls.append("high powers") or [])
        assert (analysis.current.weighted_line.correlation, calls) == (approx(1), [])
