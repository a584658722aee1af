"""The incremental York fit during a drag matches a full fit to more digits than are displayed."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from lsqgui.data.series import Sigma
from lsqgui.data.table import Table
from lsqgui.document.document import Document
from lsqgui.editing.columns import with_sigmas
from lsqgui.editing.edits import PutRows
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.solvers import errors_in_variables
from tests.helpers import build_spec


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("y_offset", "expects_full_fit"), [(3.0, False), (3000.0, True)])
def test_incremental_york_fit_matches_reference(intercept, y_offset, expects_full_fit, monkeypatch):
    rng, n = np.random.default_rng(3), 40_000
    true_x, (sx, sy) = rng.uniform(1, 9, n), rng.uniform(0.2, 0.9, (2, n))
    x, y = true_x + sx * rng.normal(size=n), 2 * true_x + 5 * intercept + sy * rng.normal(size=n)
    table, rows = Table.from_dict({"x": x, "y": y, "sx": sx, "sy": sy}), np.array([7])
    document = Document(table, model=build_spec(intercept=intercept))
    workspace = Workspace(with_sigmas(document, {0: Sigma("column", 2), 1: Sigma("column", 3)}))
    workspace.analysis.fit_all()
    full_fit_calls, york = [], errors_in_variables.solve_york
    monkeypatch.setattr(
        errors_in_variables, "solve_york", lambda *arguments: full_fit_calls.append(1) or york(*arguments)
    )
    y = y + y_offset * (np.arange(n) == 7)
    workspace.preview(PutRows(rows, table.take(rows).with_values({1: y[rows]})))
    result = workspace.analysis.current.primary_result

    def compute_residuals(parameters):
        return (y - parameters[0] * x - parameters[1:].sum()) / np.hypot(sy, parameters[0] * sx)

    expected = least_squares(compute_residuals, [2, 5][: 1 + intercept], "3-point", xtol=1e-14, ftol=1e-15, gtol=1e-12)
    expected_errors = np.sqrt(np.diag(np.linalg.inv(expected.jac.T @ expected.jac)))
    order = [result.names.index(name) for name in "ab"[: 1 + intercept]]
    assert (np.take(result.values, order) - expected.x) / expected_errors == pytest.approx(0, abs=1e-3)
    assert [result.compute_standard_errors()[k] for k in order] == pytest.approx(expected_errors, rel=1e-3)
    assert bool(full_fit_calls) == expects_full_fit
