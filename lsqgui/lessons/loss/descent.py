"""The step that runs gradient descent on f(a, b) from the manual line."""

from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats, split_xy
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import build_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import Exercise, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import (
    CENTER_X,
    ParameterPlane,
    build_scatter_layer,
    is_near_optimum,
    join_readouts,
)
from lsqgui.lessons.shared.contours import compute_min_loss
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Cross, Dots, Graph, Label, Mark, Path, Segments
from lsqgui.plot.marks.scatter_layer import Residuals
from lsqgui.report.numbers import format_number

_MAX_STEPS, _TASK_STEP_COUNT = 40, 5


def _compute_max_learning_rate(inputs: StepInputs) -> float:
    if not inputs.series_data.n or inputs.fitted.unweighted_line is None:
        return 0.01
    return min(max(ParameterPlane(inputs, inputs.regression).surface.max_learning_rate, 1e-140), 1e140)


STEP_COUNT = Slider("walked", N_("Steps"), (0, _MAX_STEPS), 5, integer=True, playable=True)
LEARNING_RATE = Slider(
    "eta",
    N_("Step size η"),
    lambda inputs: (_compute_max_learning_rate(inputs) / 30, _compute_max_learning_rate(inputs) * 1.2),
    lambda inputs: float(f"{0.85 * _compute_max_learning_rate(inputs):.2g}"),
    logarithmic=True,
)


def _get_learning_rate(inputs: StepInputs) -> float:
    """Return η rounded as it is displayed, so that the iterations can be reproduced by hand."""
    return float(f"{inputs[LEARNING_RATE]:.3g}")


def _run_descent(plane: ParameterPlane) -> tuple[Floats, Floats]:
    """Return the iterates (a, b) as rows, and f at each."""
    path = plane.surface.compute_descent_path(*plane.manual_position, _get_learning_rate(plane.inputs), _MAX_STEPS)
    return path, compute_min_loss(plane) + np.hypot(*plane.surface.to_orthonormal(*split_xy(path))) ** 2


def _plot_path(plane: ParameterPlane, path: Floats, losses: Floats, step_count: int) -> Plot:
    """Plot the iterates and their contours with equal axis scales, so that steps are visibly normal to the contours."""
    (a, b), surface, canvas_view = plane.surface.minimum, plane.surface, plane.inputs.view
    heights, margin = (b, surface.mean_y, ManualLine.from_view(canvas_view).y1), canvas_view.height / 25
    view = View.from_padded_bounds(0, 2 * a, min(heights) - margin, max(heights) + margin, 0.1)
    distances = np.sqrt(losses[sorted({0, 1, 2, 5, 15, step_count})] - compute_min_loss(plane))
    marks: list[Mark] = [
        *(plane.draw_contour(distance, "y_on_x", opacity=0.45) for distance in distances.tolist()),
        Cross(a, b, "y_on_x"),
        Path(*split_xy(path), "muted", 1.2),
        Path(*split_xy(path[: step_count + 1]), "green", 1.6, dashed=False),
        Dots(*split_xy(path[: step_count + 1]), "green", 2),
    ]
    return replace(plane.build_plot(view, marks), equal_scales=True)


def _plot_losses(plane: ParameterPlane, losses: Floats, step_count: int) -> Plot:
    iterations, min_loss = np.arange(_MAX_STEPS + 1), compute_min_loss(plane)
    marks: list[Mark] = [
        Segments(0, min_loss, 1, 0, "y_on_x", is_infinite=True),
        Label(_MAX_STEPS, min_loss, _("Least f"), "y_on_x", (-1, -1)),
        Path(iterations, losses, "muted", 1),
        Path(iterations[: step_count + 1], losses[: step_count + 1], "green", dashed=False),
        Dots(step_count, losses[step_count], "green", 3.5),
    ]
    top = losses[0] * (1.1 if losses[-1] <= losses[0] else 4)
    return Plot(View.from_limits(-1, _MAX_STEPS, 0, top), marks, Axis(_("Steps")), Axis("f"))


def _draw_descent(inputs: StepInputs) -> StepFigure:
    plane, step_count = ParameterPlane(inputs, inputs.regression), int(inputs[STEP_COUNT])
    (path, losses), surface, learning_rate = _run_descent(plane), plane.surface, _get_learning_rate(inputs)
    if not np.isfinite(path[: step_count + 2]).all():
        raise StepUnavailableError(_("The steps have grown too large to draw. Choose a smaller η."))
    previous_index = max(step_count - 1, 0)
    u, v = surface.to_orthonormal(*path[previous_index])
    df_db = 2 * surface.sqrt_weight_sum * float(v)
    gradient = 2 * surface.sqrt_sxx * float(u) + surface.mean_x_offset * df_db, df_db
    updates = (
        f"{name} = {format_number(old, 5)} − "
        f"{format_number(learning_rate)} × ({format_number(derivative, 5)}) = {format_number(new, 5)}"
        if step_count
        else f"{name} = {format_number(old, 5)}"
        for name, old, derivative, new in zip("ab", path[previous_index], gradient, path[step_count], strict=True)
    )
    numbers = [
        join_readouts(*updates),
        join_readouts(
            f"f = {format_number(losses[step_count])}",
            _("It flies apart above η = {limit}", limit=format_number(surface.max_learning_rate, 3)),
        ),
    ]
    curve = build_line(plane.origin, path[step_count, 1], path[step_count, 0])
    overlay: list[Mark] = [Residuals(build_scatter_layer(inputs), curve, "green", squares=True), Graph(curve, "green")]
    plots = [_plot_path(plane, path, losses, step_count), _plot_losses(plane, losses, step_count)]
    formula = r"a\leftarrow a-\eta\,\partial f/\partial a\qquad b\leftarrow b-\eta\,\partial f/\partial b"
    figure = Figure(plots, formula, numbers, panel_bounds=[(0, 0, 0.58, 1), (0.58, 0, 1, 1)])
    return StepFigure(figure, overlay, [plane.handle])


def _compute_remaining_excess(inputs: StepInputs) -> float:
    """Return f − min f after `_TASK_STEP_COUNT` iterations, as a fraction of its initial value."""
    plane = ParameterPlane(inputs, inputs.regression)
    excess = _run_descent(plane)[1] - compute_min_loss(plane)
    return float(excess[_TASK_STEP_COUNT] / excess[0])


def _format_progress(inputs: StepInputs) -> str:
    if is_near_optimum(inputs):
        return _("First drag my line away from the best line.")
    return _("After 5 steps, {share}% is left.", share=format_number(100 * _compute_remaining_excess(inputs), 2))


def _answer_first_iteration(inputs: StepInputs) -> str:
    df_da, df_db = inputs.regression.compute_gradient(ManualLine(0, 0, 1, 0))
    return (
        f"∂f/∂a = {format_number(df_da)};  ∂f/∂b = {format_number(df_db)};  "
        f"a = {format_number(-df_da / 100)};  b = {format_number(-df_db / 100)}"
    )


DESCENT = Step(
    key="descent",
    name=N_("Descent"),
    question=N_("Can we just walk downhill?"),
    text=N_(
        "Gradient descent starts from my line, and each step leaves its ring at a right angle. In a thin "
        "valley it zigzags and crawls."
    ),
    draw=_draw_descent,
    task=Task(
        goal=N_("Get 99% of the way down to the least f in 5 steps."),
        is_met=lambda inputs: not is_near_optimum(inputs) and _compute_remaining_excess(inputs) < 0.01,
        success_message=N_("Centring x makes the bowl rounder, so that one η suits both directions."),
        hint=N_("Centre x, then raise η to about half of its limit."),
        progress=_format_progress,
    ),
    controls=(STEP_COUNT, LEARNING_RATE, CENTER_X),
    symbols=N_("η is the step size, or learning rate. ← means “becomes”."),
    canvas=("my_line",),
    example="four_points",
    prediction=Prediction(
        question=N_("Do longer steps downhill always reach the bottom sooner?"),
        options=(N_("Yes"), N_("No")),
        correct_index=1,
        explanation=N_("Longer steps are not always quicker: too long a step lands higher up the valley's other side."),
    ),
    exercise=Exercise(
        N_("From a = 0 and b = 0, take one step of gradient descent with η = 0.01."), _answer_first_iteration
    ),
    mouse_instructions=N_("Play it, and watch the green squares shrink."),
)
