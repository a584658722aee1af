import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from lsqgui.data.table import Table
from lsqgui.document.examples import EXAMPLES
from lsqgui.editing import rows as row_edits
from lsqgui.editing import settings
from lsqgui.editing.edits import PutRows
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.inference.prediction import predict_x, predict_y
from lsqgui.fitting.models import constraint_presets
from lsqgui.fitting.spec import FitSpec
from lsqgui.report.as_json import format_results_json
from lsqgui.report.rows import compute_fit_columns
from tests.helpers import SIMPLE_POINTS, analyze_series, build_spec, build_workspace

numbers = st.floats(-1e15, 1e15) | st.just(float("nan"))
operations = st.tuples(
    st.sampled_from(["add", "drag", "delete", "exclude", "sort", "fill", "clear", "degree", "undo", "redo"]),
    st.sets(st.integers(0, 9), min_size=1),
    numbers,
)


def take_snapshot(workspace):
    table = workspace.document.table
    return table[0].tobytes(), table[1].tobytes(), table.excluded.tobytes(), workspace.document.model


def apply_operation(workspace, operation, row_indices, value):
    rows = np.array(sorted(row for row in row_indices if row < len(workspace.document.table)), np.intp)
    table = workspace.document.table
    if operation == "add":
        row_edits.append_rows(workspace, Table.from_dict({"x": [value], "y": [len(row_indices)]}))
    elif operation == "drag" and len(rows):
        for fraction in (0.3, 1):
            workspace.preview(PutRows(rows, table.take(rows).with_values({1: value * fraction})))
        workspace.commit("")
    elif operation in ("delete", "exclude"):
        (row_edits.delete_rows if operation == "delete" else row_edits.toggle_row_exclusion)(workspace, rows)
    elif operation == "sort":
        workspace.edit("Sort", row_edits.build_sort_edit(table[1], len(row_indices) % 2))
    elif operation == "fill":
        pasted = Table.from_dict({"x": np.arange(3.0), "y": np.full(3, value)})
        row_edits.paste_cells(workspace, min(*row_indices, len(table)), pasted, {0: 0, 1: 1})
    elif operation == "degree":
        settings.set_fit_spec(workspace, build_spec(degree=len(row_indices) % 3))
    elif operation == "clear":
        settings.clear_document(workspace)
    elif operation != "drag":
        getattr(workspace, operation)()


@given(st.lists(operations, max_size=25))
def test_undo_redo_restore_state_and_incremental_results_match_recomputation(steps):
    workspace = build_workspace(SIMPLE_POINTS)
    snapshots = {0: take_snapshot(workspace)}
    for step in steps:
        apply_operation(workspace, *step)
        assert snapshots.setdefault(workspace.history.revision, take_snapshot(workspace)) == take_snapshot(workspace)
        assert format_results_json(workspace.analysis) == format_results_json(Workspace(workspace.document).analysis)
    while workspace.history.undo_label is not None:
        workspace.undo()
    assert (take_snapshot(workspace), workspace.history.is_modified) == (snapshots[0], False)


def test_predictions_and_diagnostics_of_the_four_points():
    workspace = build_workspace(SIMPLE_POINTS)
    sample, fit = workspace.analysis.current.data, workspace.analysis.current.primary_result
    forward_prediction = predict_y(sample, fit, [5])
    assert [forward_prediction.value, *forward_prediction.confidence, *forward_prediction.prediction] == approx(
        [4.5, -0.49923, 9.49923, -1.95398, 10.95398], abs=1e-5
    )
    (inverse_prediction,) = predict_x(sample, fit, 4.5)
    assert (inverse_prediction.value, inverse_prediction.error, inverse_prediction.is_extrapolated) == (
        approx(5),
        approx(1.5 / 0.8),
        True,
    )
    fit_columns = compute_fit_columns(workspace.analysis, slice(None))
    assert fit_columns["Leverage"] == approx([0.7, 0.3, 0.3, 0.7])
    assert fit_columns["Cook's distance"] == approx([0.38889, 0.27551, 0.27551, 0.38889], abs=1e-5)


def test_inverse_prediction_returns_every_root_in_range():
    fitted = build_workspace([(x, x**3 - 4 * x) for x in range(-3, 4)], degree=3).analysis.current
    assert [r.value for r in predict_x(fitted.data, fitted.primary_result, 0)] == approx([-2, 0, 2], abs=1e-12)
    assert predict_x(fitted.data, fitted.primary_result, 99) == []


def test_predictions_are_in_raw_units():
    fitted = Workspace(EXAMPLES["arrhenius"].build_document()).analysis.current
    rate = predict_y(fitted.data, fitted.primary_result, [45.0])
    assert rate.prediction[0] < 2e7 * np.exp(-52e3 / 8.314 / 318.15) < rate.prediction[1]
    assert predict_x(fitted.data, fitted.primary_result, rate.value)[0].value == approx(45)


@pytest.mark.parametrize(
    ("name", "parameter_index", "expected"),
    [("pendulum", 0, 4 * np.pi**2 / 9.81), ("decay", 0, -1 / 2.2), ("spectrum", 0, 0.65), ("anscombe_4", 1, 3)],
)
def test_example_fits_recover_the_true_parameters(name, parameter_index, expected):
    assert Workspace(EXAMPLES[name].build_document()).analysis.current.primary_result.values[parameter_index] == approx(
        expected, rel=0.05
    )


def test_point_constraint_holds_at_a_large_x_offset():
    constraints = constraint_presets.build_through_point(
        analyze_series(SIMPLE_POINTS, degree=3).data, [1.7e9 + 0.5], 7.0
    )
    fit = build_workspace(
        [(1.7e9 + k, k % 3) for k in range(8)], degree=3, constraints=tuple(constraints)
    ).analysis.current.primary_result
    assert fit.curve(np.array([1.7e9 + 0.5])) == approx(7, abs=1e-12)


def test_new_data_resets_the_model_undoably():
    workspace = build_workspace(SIMPLE_POINTS, degree=2)
    settings.clear_document(workspace)
    assert workspace.document.model == FitSpec()
    workspace.undo()
    assert workspace.document.model.polynomial.degree == 2
