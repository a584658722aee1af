"""Shared test data, factories and reference implementations."""

from dataclasses import fields
from fractions import Fraction
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from lsqgui.data.series import Series
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.document.document import Document, ViewSettings
from lsqgui.editing.points import build_rows_at
from lsqgui.editing.roles import with_new_roles
from lsqgui.editing.rows import append_rows
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact.constraints import parse_basis_constraints
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel

CASES = Path(__file__).parent / "cases"
SIMPLE_POINTS = [(1, 1), (2, 3), (3, 2), (4, 4)]
MARKUP_HEADER = "mass <5 & <b>kg</b>"

# Points on a grid, with at least two different x and two different y.
point_lists = st.lists(st.tuples(*[st.integers(-80, 80).map(lambda k: k / 8)] * 2), min_size=3, max_size=12).filter(
    lambda rows: all(len(set(column)) > 1 for column in zip(*rows, strict=True))
)


def build_spec(degree=1, intercept=True, formula="", initial_values=(), **settings):
    """Return a `FitSpec` for `formula` with the initial values `starts`, or else for a polynomial of `degree`."""
    model = FormulaModel(formula, frozendict(initial_values)) if formula else PolynomialModel(degree, intercept)
    return FitSpec(model, **settings)


def build_document(rows, names=("x", "y", "w"), **settings):
    """Return a document of `rows`. `settings` are `Series` fields, `sigma_x`, `sigma_y` and `build_spec` arguments."""
    columns = np.array(rows, float).T if len(rows) else [[], []]
    series_fields = {field.name: settings.pop(field.name) for field in fields(Series) if field.name in settings}
    sigmas = {name: settings.pop(name) for name in ("sigma_x", "sigma_y") if name in settings}
    table = Table.from_dict(dict(zip(names, columns, strict=False)))
    document = Document(table, (Series(**series_fields),), build_spec(**settings), display=ViewSettings(view=None))
    return with_new_roles(document, SeriesRoles(document.current_series, **sigmas))


def build_workspace(rows, **settings):
    """Return a workspace on `build_document(rows, **settings)`."""
    return Workspace(build_document(rows, **settings))


def analyze_series(rows, **settings):
    """Return the analysis of the only series of `build_document(rows, **settings)`."""
    return build_workspace(rows, **settings).analysis.current


def solve_exact_line(rows, *constraints):
    """Return the exact solver's straight line through `rows`, subject to `constraints`."""
    x, y = np.array(rows, float).T
    return solve_normal_equations(
        Moments.from_arrays([x], y), Basis(), constraints=parse_basis_constraints(constraints, Basis())
    )


def add_point(workspace, x, y):
    """Append a point at the transformed (`x`, `y`) to the current series."""
    append_rows(workspace, build_rows_at(workspace.analysis.current.data, np.array([x], float), np.array([y], float)))


def get_coefficient_values(fit_output, key="value"):
    """Return the entry `key` of each coefficient in one fit's JSON output."""
    return [coefficient[key] for coefficient in fit_output["coefficients"].values()]


def compute_exact_fit(design, y, weights=None):
    """Return the least-squares coefficients and their variances, by Gauss-Jordan elimination in `Fraction`s."""
    parameter_count, weights = len(design[0]), [Fraction(w) for w in ([1] * len(y) if weights is None else weights)]
    rows = [[*map(Fraction, row), Fraction(value)] for row, value in zip(design, y, strict=True)]
    system = [
        [sum(w * row[i] * row[j] for w, row in zip(weights, rows, strict=True)) for j in range(parameter_count + 1)]
        + [Fraction(i == j) for j in range(parameter_count)]
        for i in range(parameter_count)
    ]
    for i in range(parameter_count):
        system[i] = [entry / system[i][i] for entry in system[i]]
        for k in set(range(parameter_count)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    solution = [row[parameter_count] for row in system]
    residuals = (row[-1] - sum(c * v for c, v in zip(solution, row, strict=False)) for row in rows)
    variance = sum(w * residual**2 for w, residual in zip(weights, residuals, strict=True)) / max(
        1, len(y) - parameter_count
    )
    return solution, [variance * system[i][parameter_count + 1 + i] for i in range(parameter_count)]
