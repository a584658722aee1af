"""The steps on Bayesian linear regression: the Gaussian prior, the posterior, and ridge regression."""

import math
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats, split_xy
from lsqgui.document.view import View
from lsqgui.fitting.models.polynomial import build_line
from lsqgui.fitting.result import FitResult
from lsqgui.fitting.textbook.bayes import GaussianDistribution, compute_ridge_path
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import Button, Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.posterior.coin import build_bayes_legend
from lsqgui.lessons.shared.components import CENTER_X, ParameterPlane, format_coefficients, join_readouts
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Band, Cross, Dots, Graph, Label, Mark, Path, Segments
from lsqgui.report.numbers import format_number, format_with_error

_Z95 = 1.959964
_RADIUS_95 = math.sqrt(-2 * math.log(0.05))
"""The radius that contains 95% of a standard bivariate normal distribution."""
_NORMAL_SAMPLES = np.random.default_rng(3).standard_normal((2, 16))


def _get_coefficient_scale(inputs: StepInputs) -> float:
    """Return the typical magnitude of a and b for a line that crosses the view. It does not depend on the points."""
    view = inputs.view
    slope, height = view.height / view.width, max(abs(view.top), abs(view.bottom))
    return min(max(slope, height / 4, slope * abs(view.left + view.right) / 4, 1e-140), 1e140)


def _get_default_tau(inputs: StepInputs) -> float:
    return float(f"{1.5 * _get_coefficient_scale(inputs):.1g}")


def _get_default_sigma(inputs: StepInputs) -> float:
    fit = inputs.fit_or_failure
    residual_sd = fit.residual_sd if isinstance(fit, FitResult) and not fit.is_exact else None
    return float(f"{residual_sd or inputs.view.height / 10:.2g}")


def _get_tau_limits(inputs: StepInputs) -> tuple[float, float]:
    return _get_coefficient_scale(inputs) / 100, _get_coefficient_scale(inputs) * 100


TAU = Slider("tau", N_("Prior width τ"), _get_tau_limits, _get_default_tau, logarithmic=True)
RIDGE_TAU = Slider(
    "ridge_tau",
    N_("Prior width τ"),
    _get_tau_limits,
    lambda inputs: float(f"{_get_coefficient_scale(inputs) / 8:.1g}"),
    True,
    playable=True,
)
SIGMA = Slider(
    "sigma",
    N_("Noise σ"),
    lambda inputs: (inputs.view.height / 300, inputs.view.height),
    _get_default_sigma,
    logarithmic=True,
)
PRIOR_A, PRIOR_B = (
    Slider(key, label, lambda inputs: (-4 * _get_coefficient_scale(inputs), 4 * _get_coefficient_scale(inputs)), 0)
    for key, label in (("prior_a", N_("Prior a")), ("prior_b", N_("Prior b")))
)
_RESET = Button(N_("Start again"), lambda inputs: {PRIOR_A.key: 0, PRIOR_B.key: 0, TAU.key: _get_default_tau(inputs)})


def _build_prior(inputs: StepInputs) -> GaussianDistribution:
    return GaussianDistribution.from_isotropic(inputs[PRIOR_A], inputs[PRIOR_B], inputs[TAU])


def _compute_credible_ellipse(mean: Floats, factor: Floats) -> Floats:
    """Return the 95% ellipse of N(`mean`, LLᵀ) with L = `factor`, as a row of a and a row of b."""
    return np.asarray(mean[:, None] + _RADIUS_95 * factor @ [UNIT_CIRCLE.real, UNIT_CIRCLE.imag])


def _draw_distribution(
    inputs: StepInputs, distribution: GaussianDistribution, color: ColorRole
) -> tuple[list[Mark], Floats]:
    """Return canvas marks for the 95% band, sampled lines and mean line; and the samples' slopes and intercepts."""
    center_x = (inputs.view.left + inputs.view.right) / 2
    (slope, height), factor = distribution.compute_mean_and_factor(center_x)
    (slopes, heights), curve = factor @ _NORMAL_SAMPLES + [[slope], [height]], build_line(center_x, height, slope)
    marks: list[Mark] = [
        Band(curve, lambda x: _Z95 * np.hypot(*(factor.T @ [x - center_x, np.ones_like(x)])), color, 0.1),
        Segments(center_x, heights, 1, slopes, color, opacity=0.55, is_infinite=True, dashed=False),
        Graph(curve, color, width=3),
    ]
    return marks, np.array([slopes, heights - slopes * center_x])


def _plot_overview(inputs: StepInputs, marks: list[Mark], title: str, legend: list[LegendEntry]) -> Plot:
    half_range = 4.5 * _get_coefficient_scale(inputs)
    ellipse = Path(
        *split_xy(_compute_credible_ellipse(*_build_prior(inputs).compute_mean_and_factor(0.0)).T), "x_on_y", fill=0.08
    )
    view = View.from_limits(-half_range, half_range, -half_range, half_range)
    return Plot(view, [ellipse, *marks], Axis(_("slope a")), Axis(_("intercept b")), title, legend, equal_scales=True)


def _make_prior_handles(inputs: StepInputs) -> list[Handle]:
    a, b = inputs[PRIOR_A], inputs[PRIOR_B]

    def set_mean(slope: float, intercept: float) -> Settings:
        return {PRIOR_A.key: float(f"{slope:.3g}"), PRIOR_B.key: float(f"{intercept:.3g}")}

    def set_tau(_slope: float, intercept: float) -> Settings:
        return {TAU.key: float(f"{max((intercept - b) / _RADIUS_95, _get_coefficient_scale(inputs) / 20):.3g}")}

    return [
        Handle((a, b), set_mean, color="x_on_y"),
        Handle((a, b + _RADIUS_95 * inputs[TAU]), set_tau, color="x_on_y"),
    ]


def _draw_prior(inputs: StepInputs) -> StepFigure:
    (_band, *overlay), (slopes, intercepts) = _draw_distribution(inputs, _build_prior(inputs), "x_on_y")
    legend = [
        LegendEntry("x_on_y", _("Holds 95% of the prior")),
        LegendEntry("text", _("A line on the canvas"), swatch="dot"),
    ]
    plot = _plot_overview(inputs, [Dots(slopes, intercepts, "text", 2.5)], "", legend)
    numbers = [
        join_readouts(
            f"m = ({format_number(inputs[PRIOR_A])}, {format_number(inputs[PRIOR_B])})",
            f"τ = {format_number(inputs[TAU])}",
        )
    ]
    figure = Figure([plot], r"\mathbf{c}\sim N(\mathbf{m},\tau^2 I)", numbers)
    return StepFigure(figure, overlay, _make_prior_handles(inputs))


def _zoom_to_ellipse(view: View, ellipse: Floats) -> View:
    """Center `view` on `ellipse` and zoom to fit. The zoom is a power of 2, so that the ellipse visibly shrinks."""
    relative_size = max(np.ptp(ellipse[0]) / view.width, np.ptp(ellipse[1]) / view.height)
    zoom = 2.0 ** math.ceil(math.log2(relative_size * 1.1)) if 0 < relative_size < 1e100 else 1.0
    (a, b), da, db = ellipse.mean(1), view.width * zoom / 2, view.height * zoom / 2
    return View.from_limits(a - da, a + da, b - db, b + db)


def _draw_posterior(inputs: StepInputs) -> StepFigure:
    """Draw the prior, likelihood and posterior ellipses, in an overview and a zoomed plot."""
    regression, sigma, prior = inputs.regression_or_empty, inputs[SIGMA], _build_prior(inputs)
    posterior = regression.compute_posterior(prior, sigma)
    plane = ParameterPlane(inputs, regression)
    uncentered_plane = ParameterPlane(inputs, regression)
    uncentered_plane.origin = 0.0

    def draw_ellipses(target_plane: ParameterPlane, ellipse: Floats) -> list[Mark]:
        likelihood = [target_plane.draw_contour(_RADIUS_95 * sigma, "y_on_x", 2.2)] if regression.n else []
        return [*likelihood, Path(*split_xy(ellipse.T), "guess", fill=0.3, dashed=False)]

    mean, factor = posterior.compute_mean_and_factor(0.0)
    centered_mean, centered_factor = posterior.compute_mean_and_factor(plane.origin)
    ellipse = _compute_credible_ellipse(centered_mean, centered_factor)
    detail_marks = [
        Path(*split_xy(_compute_credible_ellipse(*prior.compute_mean_and_factor(plane.origin)).T), "x_on_y"),
        *draw_ellipses(plane, ellipse),
        Cross(*split_xy(centered_mean), "guess"),
    ]
    plots = [
        _plot_overview(
            inputs, draw_ellipses(uncentered_plane, _compute_credible_ellipse(mean, factor)), "", build_bayes_legend()
        ),
        replace(plane.build_plot(_zoom_to_ellipse(plane.compute_view(), ellipse), detail_marks), title=_("Close up")),
    ]
    estimates = (f"{k} = {format_with_error(v, math.hypot(*e))}" for k, v, e in zip("ab", mean, factor, strict=True))
    formula = r"S=(X^TX/\sigma^2+I/\tau^2)^{-1}\qquad \mu=S\,(X^T\mathbf{y}/\sigma^2+\mathbf{m}/\tau^2)"
    prior_text = f"m = ({format_number(inputs[PRIOR_A])}, {format_number(inputs[PRIOR_B])})"
    figure = Figure(plots, formula, [join_readouts(prior_text, _("Posterior") + ":", *estimates)])
    return StepFigure(figure, _draw_distribution(inputs, posterior, "guess")[0], _make_prior_handles(inputs))


def _compute_ridge_estimate(inputs: StepInputs, tau: float, sigma: float) -> Floats:
    """Return the posterior mean (a, b) for a zero-mean prior: the ridge estimate with λ = `sigma`²/`tau`²."""
    return inputs.regression.compute_posterior(
        GaussianDistribution.from_isotropic(0.0, 0.0, tau), sigma
    ).compute_mean_and_factor(0.0)[0]


def _draw_ridge(inputs: StepInputs) -> StepFigure:
    (slope, intercept), tau, sigma = inputs.fit.values, inputs[RIDGE_TAU], inputs[SIGMA]
    (a, b), surface = _compute_ridge_estimate(inputs, tau, sigma).tolist(), inputs.regression.build_loss_surface()
    path, radius = compute_ridge_path(surface), math.hypot(a, b)
    marks: list[Mark] = [
        Path(radius * UNIT_CIRCLE.real, radius * UNIT_CIRCLE.imag, "x_on_y"),
        Path(*surface.compute_contour(surface.compute_distance(a, b)), "y_on_x"),
        Path(path[0], path[1], "muted", 1.2),
        Cross(0, 0, "x_on_y"),
        Cross(slope, intercept, "y_on_x"),
        Cross(a, b, "guess"),
        Label(0, 0, "m = 0", "x_on_y", (-1, -1)),
        Label(slope, intercept, _("least squares"), "y_on_x", (1, -1)),
    ]
    legend = [
        LegendEntry("x_on_y", _("Equal prior")),
        LegendEntry("y_on_x", _("Equal likelihood")),
        LegendEntry("guess", _("Posterior's peak"), swatch="cross"),
    ]
    view = View.from_padded_bounds(path[0].min(), path[0].max(), path[1].min(), path[1].max(), 0.6)
    plot = Plot(view, marks, Axis(_("slope a")), Axis(_("intercept b")), legend_entries=legend, equal_scales=True)
    numbers = [join_readouts(f"λ = σ²/τ² = {format_number(sigma / tau * sigma / tau)}", format_coefficients(a, b))]
    formula = r"\min\; f+\lambda\,(a^2+b^2)\qquad \mu=(X^TX+\lambda I)^{-1}X^T\mathbf{y}"
    return StepFigure(Figure([plot], formula, numbers), [Graph(build_line(0, b, a), "guess", width=3)])


def _is_least_squares(inputs: StepInputs) -> bool:
    ridge_estimate, least_squares = _compute_ridge_estimate(inputs, inputs[RIDGE_TAU], inputs[SIGMA]), inputs.fit.values
    return math.dist(ridge_estimate, least_squares) <= 0.02 * math.hypot(*least_squares)


PRIOR = Step(
    key="prior",
    name=N_("Prior line"),
    question=N_("What do we believe before looking at the points?"),
    text=N_(
        "Now every line is a hypothesis: a place (a, b) in this plane. The prior is a round bell over the plane, and "
        "the thin lines are drawn from it at random. It ignores the points."
    ),
    draw=_draw_prior,
    task=Task(
        goal=N_("Drag the prior until it says “the line almost surely rises”."),
        is_met=lambda inputs: inputs[PRIOR_A] > 2 * inputs[TAU],
        success_message=N_(
            "Nearly all the ring is at a > 0, so nearly every line rises. Next, the points have their say."
        ),
        hint=N_("Drag the ring's top dot down to shrink it, then its centre to the right of a = 0."),
    ),
    controls=(TAU, PRIOR_A, PRIOR_B, _RESET),
    symbols=N_("c = (a, b). m is the prior's centre, τ its SD in each direction, and I the identity matrix."),
    example="four_points",
)
LINE = Step(
    key="line",
    name=N_("The line"),
    question=N_("Which lines should we believe in after the points?"),
    text=N_(
        "The posterior lies where prior and likelihood agree, and every point narrows it, whether they come one at a "
        "time or all at once. The pink ring holds 95% of it; on the canvas, so does the band at each x."
    ),
    draw=_draw_posterior,
    task=Task(
        goal=N_("Clear the canvas, then add points one click at a time."),
        is_met=lambda inputs: inputs.series_data.n == 1,
        success_message=N_(
            "One point pins the height there, but leaves the slope to the prior. Keep clicking: the fan closes."
        ),
        hint=N_("Press Clear in the toolbar. With no points the posterior is the prior. Then click once."),
    ),
    controls=(TAU, SIGMA, CENTER_X, _RESET),
    symbols=N_("μ and S are the posterior's mean and covariance; ± is one SD. X has a row (x, 1) for each point."),
    example="four_points",
    exercise=Exercise(
        N_("With m = 0 and σ = τ = 1, find the posterior's mean."),
        lambda inputs: format_coefficients(*_compute_ridge_estimate(inputs, 1.0, 1.0)),
    ),
)
RIDGE = Step(
    key="ridge",
    name=N_("Ridge"),
    question=N_("What has the posterior to do with least squares?"),
    text=N_(
        "Centre the prior on 0. Then −ln of the posterior is least where f plus a penalty on large a and b is least: "
        "ridge regression. The peak is where the two rings touch, somewhere along the grey path."
    ),
    draw=_draw_ridge,
    task=Task(
        goal=N_("Widen the prior until the pink line lies on the blue one."),
        is_met=_is_least_squares,
        success_message=N_(
            "As τ grows, λ falls to 0. Least squares is the posterior's peak when the prior prefers no line."
        ),
        hint=N_("Press Play, or drag the slider to its right-hand end."),
    ),
    controls=(RIDGE_TAU, SIGMA),
    symbols=N_("λ is the weight of the penalty, and f = Σe². The peak is the mean, μ."),
    canvas=("y_on_x",),
    example="four_points",
    prediction=Prediction(
        question=N_("The prior is made wider and wider. Where does the posterior's peak go?"),
        options=(N_("To a = b = 0"), N_("To the least-squares line"), N_("Off to infinity")),
        correct_index=1,
        explanation=N_("As the prior widens it flattens, so the posterior's peak goes to the least-squares line."),
    ),
)
