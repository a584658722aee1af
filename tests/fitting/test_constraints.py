"""Linear constraints on linear fits, against hand values, the KKT conditions and scipy."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linprog, nnls

from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.solution import ExactSolution
from tests.helpers import SIMPLE_POINTS, get_coefficient_values, point_lists, solve_exact_line

small_integers = st.integers(-3, 3)
constraint_lists = st.lists(
    st.tuples(small_integers, small_integers, st.sampled_from(["<=", ">=", ">=", "="]), small_integers).filter(
        lambda r: r[0] or r[1]
    ),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize(
    "text", ["a + b = 1", "２ａ＋２ｂ＝２", "1 − b == a", "(a + b)/4 = 0.25", "c1 + c0 = 1e0", "-a = b - 1"]
)
def test_equivalent_equalities_give_the_same_fit(fit, text):
    output = fit(SIMPLE_POINTS, "--constraint", text)
    assert get_coefficient_values(output["y_on_x"]) == [13 / 14, 1 / 14]
    assert get_coefficient_values(output["y_on_x"], "standard_error") == approx([(27 / 14 / 3 / 14) ** 0.5] * 2)
    assert "undefined" in output["x_on_y"]
    assert "undefined" in output["orthogonal"]


def test_an_active_inequality_has_no_standard_errors(fit):
    line = fit(SIMPLE_POINTS, "--constraint", "b ≤ 0")["y_on_x"]
    assert (
        get_coefficient_values(line),
        get_coefficient_values(line, "standard_error"),
        line["constraints"][0]["active"],
    ) == (
        [29 / 30, 0],
        [None, None],
        True,
    )


def test_an_inactive_constraint_changes_nothing(fit):
    assert (
        fit(SIMPLE_POINTS, "--constraint", "0 <= a <= 5")["y_on_x"]["coefficients"]
        == fit(SIMPLE_POINTS)["y_on_x"]["coefficients"]
    )


def test_contradictory_inequalities_give_no_fit(fit):
    assert "contradict" in fit(SIMPLE_POINTS, "--constraint", "a >= 1", "--constraint", "a <= 0")["y_on_x"]["undefined"]


@pytest.mark.parametrize(
    "texts", [["a = 1", "a = 2"], ["a + b = 3", "2*a + 2*b = 1"], ["a = 1", "b = 2", "a + b = 4"], ["a = 1", "a >= 2"]]
)
def test_contradictory_equalities_give_no_fit(fit, texts):
    options = (word for text in texts for word in ("--constraint", text))
    assert "contradict" in fit(SIMPLE_POINTS, *options)["y_on_x"]["undefined"]


def test_redundant_equality_does_not_change_dof(fit):
    line = fit(SIMPLE_POINTS, "--constraint", "a + b = 1", "--constraint", "2*a + 2*b = 2")["y_on_x"]
    assert (get_coefficient_values(line), line["degrees_of_freedom"]) == ([13 / 14, 1 / 14], 3)


def test_a_fixed_slope_needs_only_one_point(fit):
    assert get_coefficient_values(fit([(2, 5)], "--constraint", "a = 2")["y_on_x"]) == [2, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a*b = 1", "not linear"),
        ("q = 1", "no q"),
        ("a +", "needs ="),
        ("a = ", "missing"),
        ("a/0 = 1", "zero"),
        ("1 = 1", "no coefficient"),
        ("a = print(1)", "“print” is not a known function"),
        ("a^2 = 1", "not linear"),
        ("(" * 99 + "a = 1", "too long"),
    ],
)
def test_invalid_constraint_error_names_the_cause(refusal, text, cause):
    assert cause in refusal(SIMPLE_POINTS, "--constraint", text)


@pytest.mark.parametrize("has_daqp", [True, False])
@given(rows=point_lists, constraint_lists=constraint_lists, offset=st.sampled_from([0, 1.7e9]))
def test_the_karush_kuhn_tucker_conditions_hold_exactly(has_daqp, rows, constraint_lists, offset):
    rows = [(x + offset, y) for x, y in rows]
    with pytest.MonkeyPatch.context() as patch:
        if not has_daqp:
            patch.setitem(sys.modules, "daqp", None)  # as if not installed
        fit = solve_exact_line(rows, *("{}*a + {}*b {} {}".format(*constraint) for constraint in constraint_lists))
    inequalities = [
        (sign * p, sign * q, sign * bound)
        for p, q, relation, bound in constraint_lists
        for sign in {"<=": [1], ">=": [-1], "=": [1, -1]}[relation]
    ]
    assert (
        isinstance(fit, ExactSolution)
        == linprog(
            [0, 0], [side[:2] for side in inequalities], [side[2] for side in inequalities], bounds=(None, None)
        ).success
    )
    if isinstance(fit, ExactSolution):
        assert all(
            c.compute_slack(fit.values) == 0 if c in fit.active_set else c.compute_slack(fit.values) >= 0
            for c in fit.constraints
        )
        assert fit.exact_sse >= solve_exact_line(rows).exact_sse
        sums = fit.moments.gram_matrix
        gradient = np.array(
            [rationals.to_float(sums[k, 0] * fit.values[0] + sums[k, 1] * fit.values[1] - sums[k, 2]) for k in (0, 1)]
        )
        constraint_normals = [
            [sign * rationals.to_float(entry) for entry in c.row]
            for c in fit.active_set
            for sign in (1, -1)[: 1 + c.is_equality]
        ]
        assert nnls(np.array([[0, 0], *constraint_normals]).T, gradient)[1] <= 1e-12 * np.abs(gradient).max()


def test_non_negative_matches_scipy(fit):
    table = np.random.default_rng(5).normal(size=(60, 13))
    text = ",".join("abcdefghijkly") + "\n" + "".join(",".join(map(str, row)) + "\n" for row in table)
    options = [word for k in range(1, 13) for word in ("--x", f"@{k}", "--constraint", f"c{k} >= 0")]
    assert get_coefficient_values(fit(text, "--no-intercept", *options)["y_on_x"]) == approx(
        nnls(table[:, :12], table[:, 12])[0]
    )


def test_parameter_named_e_is_not_eulers_number(refusal):
    assert "not linear" in refusal(SIMPLE_POINTS, "--model", "a*x^2 + e*x", "--constraint", "a = e^2")
