"""Mathematical identities of the routines in `lsqgui.fitting.textbook`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linprog, minimize

from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.errors_in_variables import solve_deming
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.fitting.solvers.exact.constraints import parse_basis_constraints
from lsqgui.fitting.solvers.exact.moments import Moments
from lsqgui.fitting.textbook import bayes, noise
from lsqgui.fitting.textbook.feasible import clip_polygon
from lsqgui.fitting.textbook.linear_algebra import OrthonormalCoordinates, compute_pseudo_inverse, project_to_screen
from lsqgui.fitting.textbook.loss_surface import LossSurface
from tests.helpers import SIMPLE_POINTS, analyze_series, point_lists, solve_exact_line

scales = st.floats(0.1, 10)


def fit_rows(rows):
    """Return x, y, the moments and the exact solution for `rows`."""
    x, y = np.array(rows, float).T
    fit = solve_exact_line(rows)
    return x, y, fit.moments, fit


@given(point_lists)
def test_slope_product_equals_r_squared(rows):
    y_on_x, x_on_y = solve_exact_line(rows), solve_exact_line([row[::-1] for row in rows])
    product = y_on_x.values[1] * x_on_y.values[1]
    assert rationals.to_float(product) == approx(y_on_x.moments.correlation**2)
    assert (product == 1) == (y_on_x.exact_sse == 0)


@given(point_lists.filter(lambda rows: fit_rows(rows)[2].correlation))
def test_deming_limits_are_y_on_x_and_x_on_y(rows):
    y_on_x, x_on_y = solve_exact_line(rows), solve_exact_line([row[::-1] for row in rows])
    limits = [solve_deming(y_on_x.moments, True, rationals.TWO**power).coefficients[1] for power in (80, -80)]
    assert limits == approx([y_on_x.coefficients[1], 1 / x_on_y.coefficients[1]])


@given(point_lists)
def test_residuals_are_orthogonal_to_one_and_x(rows):
    x, y, _, fit = fit_rows(rows)
    residuals = y - fit.curve(x)
    assert [residuals.sum(), residuals @ x] == approx([0, 0], abs=1e-10)


@given(point_lists, scales)
def test_contours_have_constant_loss_and_descent_reduces_it(rows, distance):
    x, y, moments, fit = fit_rows(rows)
    surface = LossSurface.from_moments(moments)
    a, b = surface.compute_contour(distance)
    assert ((np.outer(a, x) + b[:, None] - y) ** 2).sum(1) == approx(fit.sse + distance**2)
    design = np.column_stack([x, np.ones_like(x)])
    start = np.array([1.0, 2.0])
    assert surface.max_learning_rate == approx(1 / np.linalg.eigvalsh(design.T @ design)[-1])
    learning_rate = 0.7 * surface.max_learning_rate
    path = surface.compute_descent_path(*start, learning_rate, 50)
    assert path[0] == approx(start)
    assert path[1:] == approx(path[:-1] - learning_rate * 2 * (path[:-1] @ design.T - y) @ design, abs=1e-8)
    assert surface.compute_distance(*path[-1]) <= surface.compute_distance(*start) + 1e-9


@given(point_lists, st.booleans())
def test_pseudo_inverse_matches_numpy(rows, singular):
    x, y, _, fit = fit_rows(rows)
    x = np.full_like(x, 2) if singular else x
    design = np.column_stack([np.ones_like(x), x])
    inverse, rank = compute_pseudo_inverse(
        rationals.extract_submatrix(Moments.from_arrays([x], y).gram_matrix, [0, 1], [0, 1])
    )
    generalized_inverse = rationals.to_float_array(inverse) @ design.T
    assert (generalized_inverse, rank) == (approx(np.linalg.pinv(design), abs=1e-9), 2 - singular)
    if not singular:
        assert generalized_inverse @ design == approx(np.eye(2), abs=1e-9)
        assert generalized_inverse @ y == approx(fit.coefficients, abs=1e-9)


@given(point_lists)
def test_hat_matrix_is_an_orthogonal_projection(rows):
    x, y, moments, fit = fit_rows(rows)
    space, vectors = OrthonormalCoordinates.from_moments(moments), np.array([np.ones_like(x), x, y])
    hat, coordinates = space.compute_hat_matrix(x), np.array([space.one, space.x, space.y])
    assert hat @ hat == approx(hat.T, abs=1e-9)
    assert hat @ vectors.T == approx(np.column_stack([*vectors[:2], fit.curve(x)]), abs=1e-9)
    assert np.linalg.eigvalsh(hat) == approx([0] * (len(x) - 2) + [1, 1], abs=1e-9)
    assert np.trace(hat) == approx(space.rank)
    assert np.diag(hat) == approx(fit.compute_unscaled_variance(x))
    assert coordinates @ coordinates.T == approx(vectors @ vectors.T, abs=1e-9)
    assert y @ y == approx(np.sum(OrthonormalCoordinates.project(space.y) ** 2) + fit.sse)
    screen_axes = project_to_screen(np.eye(3), 10 * x[0], 9 * y[0])
    assert screen_axes.T @ screen_axes == approx(np.eye(2))


@given(point_lists, scales)
def test_maximum_likelihood_line_equals_least_squares_line(rows, sigma):
    x, y, _, fit = fit_rows(rows)

    def compute_log_likelihood(b, a, sd):
        return noise.compute_log_likelihood(np.sum((y - a * x - b) ** 2), len(x), sd)

    assert compute_log_likelihood(*fit.coefficients, 30) == approx(
        np.log(noise.compute_gaussian_density(y - fit.curve(x), 30)).sum()
    )
    assert -minimize(lambda c: -compute_log_likelihood(*c, sigma), [0, 0]).fun == approx(
        compute_log_likelihood(*fit.coefficients, sigma), abs=1e-5
    )
    if fit.sse:
        ml_sigma = (fit.sse / len(x)) ** 0.5
        assert compute_log_likelihood(*fit.coefficients, ml_sigma) == approx(
            analyze_series(rows).primary_result.statistics.compute_log_likelihood()
        )
        assert (
            compute_log_likelihood(*fit.coefficients, ml_sigma)
            >= compute_log_likelihood(*fit.coefficients, sigma) - 1e-12
        )
        assert fit.residual_sd**2 == approx(fit.sse / (len(x) - 2))


@given(point_lists)
def test_least_absolute_deviations_cost_matches_linprog(rows):
    x, y, _, _ = fit_rows(rows)
    slope, height = noise.fit_least_absolute_deviations(x, y)
    n = len(x)
    expected = linprog(
        [0, 0] + [1] * 2 * n,
        A_eq=np.column_stack([x, np.ones(n), np.eye(n), -np.eye(n)]),
        b_eq=y,
        bounds=[(None, None)] * 2 + [(0, None)] * 2 * n,
    )
    assert np.abs(y - height - slope * (x - x.mean())).sum() == approx(expected.fun, abs=1e-5)


def test_estimator_efficiency_depends_on_noise_type():
    slope_sds = [[slopes.std() for slopes in noise.simulate_slopes(noise_type, 0)] for noise_type in range(3)]
    assert [squares < absolute for squares, absolute in slope_sds] == [True, False, False]
    skews = [np.mean(noise.simulate_error_sums(1, term_count) ** 3) for term_count in (1, 25)]
    assert skews == approx([2, 0.4], abs=0.15)


@given(st.integers(1, 12), st.integers(1, 12))
def test_urn_posterior_matches_closed_form(white, black):
    assert bayes.compute_posterior(*bayes.compute_urn_probabilities(white, black))[1] == approx(
        (white - 1) / (white + black - 1)
    )


def test_beta_density_has_expected_mode_and_is_conjugate():
    theta = np.linspace(0, 1, 1001)
    assert [theta[bayes.compute_beta_density(theta, *shape).argmax()] for shape in ((3, 1), (2, 2))] == [1, 0.5]
    product = bayes.compute_beta_density(theta, 3, 4) * 7 * theta**2
    assert product / np.trapezoid(product, theta) == approx(bayes.compute_beta_density(theta, 5, 4), rel=1e-6)


def test_posterior_of_four_points_matches_exact_values():
    mean, factor = (
        bayes.GaussianDistribution.from_isotropic(0.0, 0.0, 1.0)
        .condition_on(fit_rows(SIMPLE_POINTS)[2], 1.0)
        .compute_mean_and_factor(0.0)
    )
    assert mean == approx([9 / 11, 4 / 11])
    assert factor @ factor.T == approx(np.array([[5, -10], [-10, 31]]) / 55)


@given(point_lists, scales, scales)
def test_sequential_and_batch_posteriors_equal_ridge_regression(rows, sigma, tau):
    x, y, moments, fit = fit_rows(rows)
    distribution = prior = bayes.GaussianDistribution.from_isotropic(0.0, 0.0, tau)
    for k in range(len(x)):
        distribution = distribution.condition_on(Moments.from_arrays([x[k : k + 1]], y[k : k + 1]), sigma)
    assert distribution == prior.condition_on(moments, sigma)
    design = np.column_stack([x, np.ones_like(x)])
    assert distribution.compute_mean_and_factor(0.0)[0] == approx(
        np.linalg.solve(design.T @ design + np.eye(2) * (sigma / tau) ** 2, design.T @ y), abs=1e-8
    )
    assert bayes.GaussianDistribution.from_isotropic(3.0, 3.0, 1e12).condition_on(
        moments, sigma
    ).compute_mean_and_factor(0.0)[0] == approx(fit.coefficients[::-1], abs=1e-9)


def test_simplex_constraints_clip_polygon_to_a_segment():
    square = [(rationals.ONE * b, rationals.ONE * a) for b, a in ((-5, -5), (5, -5), (5, 5), (-5, 5))]
    constraints = parse_basis_constraints(("a + b = 1", "a >= 0", "b >= 0"), Basis())
    assert {tuple(map(float, vertex)) for vertex in clip_polygon(square, constraints)} == {(0, 1), (1, 0)}
