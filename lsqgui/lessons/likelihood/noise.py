"""The steps on the Gaussian assumption: the fit under Laplace noise, and a normal Q-Q plot of the residuals."""

import math
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.data.points import Points
from lsqgui.document.view import View, compute_range
from lsqgui.fitting.inference.distributions import compute_qq_points
from lsqgui.fitting.models.polynomial import build_line
from lsqgui.fitting.textbook import noise
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import Exercise, Prediction, Step, StepFigure, Task
from lsqgui.lessons.shared.components import Excerpt, join_readouts
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.figures.scatter import build_selection_rings
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Graph, Mark, Path
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.plot.marks.scatter_layer import ScatterLayer
from lsqgui.report.numbers import format_number

_MAX_POINTS, _MAX_HIGHLIGHTS = 1000, 40
_Z_GRID = np.linspace(-5, 5, 101)


def _compute_residuals(inputs: StepInputs, points: Points) -> Floats:
    return inputs.fit.compute_residuals(replace(points, xs=points.xs[:1]))


def _draw_laplace(inputs: StepInputs) -> StepFigure:
    """Compare the Gaussian and Laplace densities, and draw the least-absolute-deviations line on the canvas."""
    fit, points = inputs.fit, inputs.series_data.subsample(_MAX_POINTS)
    if not len(points) or not np.ptp(points.x):
        raise StepUnavailableError(_("The sample used here has only one value of x."))
    slope, height = map(float, noise.fit_least_absolute_deviations(points.x, points.y))
    sd_x, sd_y = inputs.regression.standard_deviations
    if abs(slope) * sd_x <= 1e-8 * sd_y:  # within the tolerance of the search
        slope = 0.0
    gaussian = noise.compute_gaussian_density(_Z_GRID)
    laplace = noise.compute_laplace_density(_Z_GRID)
    residual_axis = Axis(_("miss e, in SDs"))
    plots = [
        Plot(
            View(-5, 5, 0, top),
            [Path(_Z_GRID, gaussian_curve, "y_on_x"), Path(_Z_GRID, laplace_curve, "green")],
            residual_axis,
            Axis(),
            title,
            [LegendEntry("y_on_x", names[0]), LegendEntry("green", names[1])],
        )
        for title, top, gaussian_curve, laplace_curve, names in (
            (_("Density p"), 0.75, gaussian, laplace, (_("Gaussian"), _("Laplace"))),
            (_("Cost −ln p"), 13, -np.log(gaussian), -np.log(laplace), (_("grows as e²"), _("grows as |e|"))),
        )
    ]
    numbers = [
        join_readouts(
            _("Least Σe² (blue): a = {slope}", slope=format_number(fit.values[0])),
            _("Least Σ|e| (green): a = {slope}", slope=format_number(slope)),
        )
    ]
    is_subsampled = len(points) < inputs.series_data.n
    remark = _("The Σ|e| line uses a sample of {count} points.", count=len(points)) if is_subsampled else ""
    formula = r"p(e)=\exp(-\sqrt{2}\,|e|)/\sqrt{2}\qquad -\ln p=\ln\sqrt{2}+\sqrt{2}\,|e|"
    line = Graph(build_line(float(points.x.mean()), height, slope), "green", width=2.8)
    return StepFigure(Figure(plots, formula, numbers, remark), [line])


def _has_outlier_above(inputs: StepInputs) -> bool:
    residuals = _compute_residuals(inputs, inputs.series_data.subsample(_MAX_POINTS))
    return bool(len(residuals) and residuals.max() > max(inputs.view.height / 6, -1.5 * residuals.min()))


def _get_residual_sd(inputs: StepInputs) -> float:
    if not inputs.fit.residual_sd or inputs.fit.is_exact:
        raise StepUnavailableError(_("The line meets every point, so there is no noise to check."))
    return inputs.fit.residual_sd


def _compute_qq_points(residuals: Floats) -> tuple[Floats, Floats]:
    """Return the normal scores and sorted `residuals`. The scores use (i − ½)/n for every n, as displayed."""
    _scores, sorted_residuals, ranks = compute_qq_points(residuals)
    return noise.compute_gaussian_scores(ranks, len(residuals)), sorted_residuals


def _draw_qq_plot(inputs: StepInputs) -> StepFigure:
    residual_sd, excerpt = _get_residual_sd(inputs), Excerpt.from_inputs(inputs, _MAX_HIGHLIGHTS)
    scores, sorted_residuals = _compute_qq_points(_compute_residuals(inputs, inputs.series_data.points.used))
    marks: list[Mark] = [
        Graph(build_line(0, 0, residual_sd), "y_on_x"),
        ScatterLayer.from_arrays(scores, sorted_residuals),
    ]
    if excerpt.is_complete:
        order = np.argsort(_compute_residuals(inputs, excerpt.points), kind="stable").tolist()
        for index, z, e in zip(order, scores.tolist(), sorted_residuals.tolist(), strict=True):
            marks.append(Highlight([excerpt.keys[index]], (z, residual_sd * z), (z, e)))
    selected_residuals = _compute_residuals(inputs, inputs.series_data.get_points(inputs.selection[:_MAX_POINTS]).used)
    marks.append(
        build_selection_rings(np.interp(selected_residuals, sorted_residuals, scores), selected_residuals, len(scores))
    )
    plot = Plot(
        View.from_padded_bounds(
            *compute_range(scores), *compute_range(np.append(sorted_residuals, residual_sd * scores))
        ),
        marks,
        Axis(_("z: where Gaussian noise of SD 1 would fall")),
        Axis(_("residual e, sorted")),
        legend_entries=[LegendEntry("y_on_x", "e = s·z")],
    )
    numbers = [join_readouts(f"n = {inputs.series_data.n}", f"s = √(f/(n − 2)) = {format_number(residual_sd)}")]
    figure = Figure([plot], r"e_{(i)}\approx s\,z_i\qquad z_i=\Phi^{-1}((i-1/2)/n)", numbers)
    return StepFigure(figure, excerpt.highlight_residuals(inputs.fit.curve, False))


def _is_qq_plot_linear(inputs: StepInputs) -> bool:
    residual_sd, residuals = (
        _get_residual_sd(inputs),
        _compute_residuals(inputs, inputs.series_data.subsample(_MAX_POINTS)),
    )
    if not len(residuals):
        return False
    scores, sorted_residuals = _compute_qq_points(residuals)
    return bool(np.abs(sorted_residuals - residual_sd * scores).max() < 0.85 * residual_sd)


def _answer_max_residual(inputs: StepInputs) -> str:
    residual_sd = _get_residual_sd(inputs)
    scores, sorted_residuals = _compute_qq_points(_compute_residuals(inputs, inputs.series_data.points.used))
    residual, z = sorted_residuals[-1], scores[-1]
    return (
        f"e = {format_number(residual)};  "
        f"s·z = {format_number(residual_sd)} × {format_number(z)} = {format_number(residual_sd * z)}"
    )


LAPLACE = Step(
    key="laplace",
    name=N_("Laplace"),
    question=N_("What if the noise is not Gaussian?"),
    text=N_(
        "Laplace noise has heavier tails, so a far point is less of a surprise. Its −ln is a V, not a parabola, "
        "so its most likely line, the green one, has the least Σ|e|."
    ),
    draw=_draw_laplace,
    task=Task(
        goal=N_("Load the example. Drag its outlier far above the other points, and watch both lines."),
        is_met=_has_outlier_above,
        success_message=N_("The blue line chased it. The green line only cares which side of it the point is on."),
        hint=N_("Take the lone point at the lower right of the example to the top of the canvas."),
    ),
    symbols=N_("Both densities have SD 1. The formula is Laplace's."),
    canvas=("y_on_x",),
    example="outlier",
    prediction=Prediction(
        question=N_("One point is dragged far away. Which line follows it more?"),
        options=(N_("The one with least Σe²"), N_("The one with least Σ|e|")),
        correct_index=0,
        explanation=N_("The line with least Σe² follows a far point more, since a square grows faster and faster."),
    ),
    exercise=Exercise(
        N_("A miss grows from 1 SD to 4. How much does −ln p rise under Gaussian noise, and under Laplace noise?"),
        lambda _inputs: f"(4² − 1²)/2 = 7.5;  √2 × (4 − 1) = {format_number(3 * math.sqrt(2))}",
    ),
)
QQ_PLOT = Step(
    key="check",
    name=N_("Check"),
    question=N_("Is my own noise Gaussian?"),
    text=N_(
        "A normal Q-Q plot sorts your residuals and sets them against what Gaussian noise would give. "
        "If they follow the line, the assumption is fair. A bend or a stray dot speaks against it."
    ),
    draw=_draw_qq_plot,
    task=Task(
        goal=N_("Load the example. Find the stray dot's point on the canvas, and drag it back among the others."),
        is_met=_is_qq_plot_linear,
        success_message=N_(
            "Now the dots follow the line. One outlier had inflated s, and made the line too steep for the rest."
        ),
        hint=N_("Point at a dot to light its residual. Drag the point with the longest one to the blue line."),
    ),
    symbols=N_("e(i) is the i-th smallest residual. Φ⁻¹(q) has a share q of the bell N(0, 1) to its left."),
    canvas=("y_on_x", "residuals"),
    example="outlier",
    exercise=Exercise(N_("Compare the highest residual with s·z, where z = Φ⁻¹((n − ½)/n)."), _answer_max_residual),
    reads_every_point=True,
)
