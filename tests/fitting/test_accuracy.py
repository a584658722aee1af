"""Accuracy of the exact linear solver, against NIST, rational arithmetic and statsmodels."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from lsqgui.data.extraction import extract_points
from lsqgui.data.series import Series
from lsqgui.data.table import Table
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact.gram import compute_gram_matrix
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.solvers.exact.solver import solve_normal_equations
from lsqgui.fitting.solvers.linear import build_fit_result
from tests import nist
from tests.helpers import compute_exact_fit, get_coefficient_values

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("name", nist.POLYNOMIAL_DEGREES)
def test_nist_linear_datasets_match_certified_values(name, fit, reference):
    path = reference / "nist" / f"{name}.dat"
    coefficients, errors, residual_sd, r_squared = nist.read_certified_values(path)
    output = fit(path, *nist.build_options(name))["y_on_x"]
    order = slice(None, None, -1 if "a" in output["coefficients"] else 1)
    assert nist.count_correct_digits(get_coefficient_values(output)[order], coefficients) >= 13
    assert nist.count_correct_digits(get_coefficient_values(output, "standard_error")[order], errors) >= 12
    assert nist.count_correct_digits([output["residual_sd"], output["r_squared"]], [residual_sd, r_squared]) >= 12


def assert_exact_sums(x, degree, y, weights, unused):
    """Compare `gram` with rational arithmetic. `unused` names the algorithm that must not be called."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"lsqgui.fitting.solvers.exact.gram.{unused}", lambda *_: pytest.fail(f"{unused} was called"))
        sums = compute_gram_matrix([x], degree, y, weights)
    rows = np.array([[*(Fraction(a) ** k for k in range(degree + 1)), Fraction(b)] for a, b in zip(x, y, strict=True)])
    weighted = rows.T if weights is None else rows.T * list(map(Fraction, weights))
    assert [Fraction(int(entry.p), int(entry.q)) for entry in sums.entries()] == list((weighted @ rows).flat)


@st.composite
def generate_columns(draw):
    """Draw 27 floats, possibly subnormal, whose exponents span few enough bits for the digit algorithm."""
    span = draw(st.sampled_from([0, 10, 100, 600]))
    min_exponent, rng = draw(st.integers(-1074, 971 - span)), np.random.default_rng(draw(seeds))
    edge_cases = [0, 1, 2**19, 2**19 + 1, 2**20 - 1, 2**52, 2**53 - 2**33, 2**53 - 1]
    mantissas = np.where(rng.random(27) < 0.3, rng.choice(edge_cases, 27), rng.integers(2**53, size=27))
    return np.ldexp(mantissas * rng.choice([-1.0, 1.0], 27), min_exponent + rng.integers(span + 1, size=27))


@given(generate_columns(), st.integers(1, 3), generate_columns(), st.none() | generate_columns())
def test_sums_are_exact_for_any_floats(x, degree, y, weights):
    assert_exact_sums(x, degree, y, weights, unused="_compute_with_rationals")


@given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), max_size=8), st.booleans())
def test_rational_sums_are_exact_for_few_rows_or_a_wide_exponent_span(rows, has_many_rows):
    x, y, weights = np.array([*rows, (5e-324, 1, 3), *[(1e308, -0.1, 0.7)] * (25 * has_many_rows)]).T
    assert_exact_sums(x, 1, y, weights, unused="_compute_with_digits")


def test_sums_are_exact_for_a_full_block_of_maximal_digits():
    n, value = 40_000, 1 - 2.0**-21 - 2.0**-53
    column = np.full(n, value)
    assert Fraction(str(compute_gram_matrix([column], 3, -column, column)[3, 3])) == n * Fraction(value) ** 7


def assert_correctly_rounded(fit, design, y, weights):
    solution, variances = compute_exact_fit(design, y, weights)
    start = fit.basis.terms.start
    assert fit.coefficients[start:] == [float(value) for value in solution]
    for error, variance in zip(fit.compute_standard_errors()[start:], variances, strict=True):
        assert abs(Fraction(error) ** 2 / variance - 1) < 1e-15


@given(
    seeds,
    st.integers(1, 6),
    st.sampled_from([0, 2020, 1.7e9]),
    st.sampled_from([1, 1e-12, 1e20]),
    st.booleans(),
    st.booleans(),
)
def test_polynomials_match_rational_arithmetic(seed, degree, offset, scale, weighted, intercept):
    random = np.random.default_rng(seed)
    n = int(random.integers(degree + 3, 40))
    x, y = (offset + random.lognormal(0, 2, n)) * scale, random.normal(0, 1e6, n) / scale
    weights = random.lognormal(0, 5, n) if weighted else None
    basis = Basis(degree, intercept=intercept)
    design = [[Fraction(value) ** power for power in basis.terms] for value in x]
    assert_correctly_rounded(
        solve_normal_equations(Moments.from_arrays([x], y, degree, weights), basis), design, y, weights
    )


@given(seeds, st.sampled_from([1e-3, 1e-8, 1e-12]))
def test_nearly_collinear_predictors_match_rational_arithmetic(seed, perturbation):
    random = np.random.default_rng(seed)
    xs, y = random.normal(size=30) + perturbation * random.normal(size=(4, 30)), random.normal(size=30)
    fit = solve_normal_equations(Moments.from_arrays(list(xs), y), Basis(predictor_count=4), "pqrs")
    assert_correctly_rounded(fit, [[1, *row] for row in xs.T], y, None)
    assert fit.compute_unscaled_variance(*xs).sum() == approx(5, rel=1e-14 / perturbation)


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("intercept", [True, False])
def test_statistics_agree_with_statsmodels(fit, degree, intercept):
    x, noise, weights = np.random.default_rng(1).uniform(0.5, 3, (3, 40))
    y = x**2 + noise
    rows = [*zip(x, y, weights, strict=True), (9, -9, 0)]
    output = fit(rows, "--degree", degree, "--weights", "w", *["--no-intercept"] * (not intercept))
    basis = Basis(degree, intercept=intercept)
    expected_fit = sm.WLS(y, np.column_stack([x**term for term in basis.term_by_name.values()]), weights).fit()
    actual = output["y_on_x"]
    assert (output["n"], output["skipped_rows"]) == (40, 1)
    for key, expected in {
        "value": expected_fit.params,
        "standard_error": expected_fit.bse,
        "t": expected_fit.tvalues,
        "p_value": expected_fit.pvalues,
        "interval": expected_fit.conf_int(),
    }.items():
        assert np.array(get_coefficient_values(actual, key)) == approx(expected, rel=1e-8)
    assert np.array(actual["covariance"]) == approx(expected_fit.cov_params(), rel=1e-8)
    assert [actual[key] for key in ("sse", "r_squared", "adjusted_r_squared", "log_likelihood")] == approx(
        [expected_fit.ssr, expected_fit.rsquared, expected_fit.rsquared_adj, expected_fit.llf]
    )
    assert [actual["anova"][key] for key in ("model_ss", "f", "p_value")] == approx(
        [expected_fit.ess, expected_fit.fvalue, expected_fit.f_pvalue]
    )


def test_fifty_predictor_diagnostics_match_statsmodels():
    random = np.random.default_rng(2)
    xs, y = random.normal(size=(50, 200)), random.normal(size=200)
    fit = solve_normal_equations(Moments.from_arrays(list(xs), y), Basis(predictor_count=50), [""] * 50)
    expected_fit = sm.OLS(y, sm.add_constant(xs.T)).fit()
    table = Table.from_dict({str(k): column for k, column in enumerate([*xs, y])})
    leverage, cook = build_fit_result(fit).compute_influence(extract_points(table, Series(tuple(range(50)), 50)))
    assert fit.coefficients == approx(expected_fit.params)
    assert leverage == approx(expected_fit.get_influence().hat_matrix_diag)
    assert cook == approx(expected_fit.get_influence().cooks_distance[0])
    centred = xs.T - xs.mean(1)
    assert build_fit_result(fit).statistics.compute_condition_number() == approx(
        np.linalg.cond(centred / np.linalg.norm(centred, axis=0))
    )


def test_power_sums_are_exact_across_magnitude_blocks():
    random = np.random.default_rng(5)
    x = random.integers(-(2**30), 2**30, 200) * 2.0 ** random.integers(-40, 0, 200)
    y, repeats = random.normal(0, 1, 200), 200
    single_gram = compute_gram_matrix([x], 4, y, y * y)
    assert (
        compute_gram_matrix([np.tile(x, repeats)], 4, np.tile(y, repeats), np.tile(y * y, repeats))
        == single_gram * repeats
    )
    assert Fraction(str(single_gram[3, 4])) == sum(
        Fraction(w) * Fraction(a) ** 7 for w, a in zip(y * y, x, strict=True)
    )


def test_digit_sums_are_exact_at_the_maximum_exponent_span():
    x = np.resize([1 - 2.0**-53, (1 - 2.0**-53) * 2.0**-700], 30)
    assert_exact_sums(x, 1, -x, None, unused="_compute_with_rationals")
