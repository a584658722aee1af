"""The steps from residuals to Σe, Σ|e|, Σe² and R²."""

import math

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import build_line, convert_manual_line
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import (
    Excerpt,
    build_scatter_layer,
    compute_manual_loss,
    format_loss_feedback,
    is_near_optimum,
    join_readouts,
)
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Boxes, Cross, Graph, Label, Mark, Path, Segments
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.plot.marks.scatter_layer import Residuals
from lsqgui.report.numbers import format_number

SLOPE_FRACTION = Slider("turn", N_("From level to the best line"), (0, 1), 0, playable=True)
_MAX_BARS = 12
_MAX_SAMPLE_SIZE = 500


def _compute_residuals(inputs: StepInputs) -> tuple[Excerpt, Floats]:
    excerpt = Excerpt.from_inputs(inputs, _MAX_BARS)
    return excerpt, excerpt.points.y - convert_manual_line(inputs.analysis.manual_line)(excerpt.points.x)


def _draw_residual_overlay(inputs: StepInputs, excerpt: Excerpt) -> list[Mark]:
    curve, (x, y) = convert_manual_line(inputs.analysis.manual_line), (excerpt.points.x, excerpt.points.y)
    segments = Segments(x, y, 0, curve(x) - y, "guess", 3, dashed=False)
    return [
        *excerpt.highlight_residuals(curve, False),
        segments if excerpt.is_complete else Residuals(build_scatter_layer(inputs), curve, "guess"),
    ]


def _draw_residual_bars(inputs: StepInputs) -> StepFigure:
    (excerpt, residuals), max_residual = _compute_residuals(inputs), 0.6 * inputs.view.height
    positions = np.arange(len(residuals))
    marks: list[Mark] = [Boxes(positions - 0.3, 0, positions + 0.3, residuals, "guess", 0.45)]
    for position, residual, key, index in zip(
        positions.tolist(), residuals.tolist(), excerpt.keys, excerpt.rows.tolist(), strict=True
    ):
        marks += [
            Highlight([key], (position - 0.3, 0), (position + 0.3, residual), is_box=True),
            Label(
                position,
                min(max(residual, -max_residual), max_residual),
                format_number(residual, 3),
                direction=(0, math.copysign(1, residual)),
            ),
            Label(position, -max_residual, str(index + 1), "muted", (0, 1)),
        ]
    marks.append(Segments(0, 0, 1, 0, "guess", 2, is_infinite=True))
    plot = Plot(
        View.from_limits(-0.7, len(residuals) - 0.3, -max_residual, max_residual),
        marks,
        Axis(_("point"), has_tick_labels=False),
        Axis(_("miss e")),
    )
    return StepFigure(
        Figure([plot], r"e=y-\hat y=y-(a\,x+b)", note=excerpt.remark), _draw_residual_overlay(inputs, excerpt)
    )


def _is_reasonable_fit(inputs: StepInputs) -> bool:
    return compute_manual_loss(inputs) <= 1.3 * inputs.fit.sse or is_near_optimum(inputs)


def _compute_residual_sum(inputs: StepInputs) -> float:
    """Return Σe = −(∂f/∂b)/2 for the manual line."""
    return -inputs.regression.compute_gradient(inputs.analysis.manual_line)[1] / 2


def _draw_residual_sum(inputs: StepInputs) -> StepFigure:
    """Draw the positive and the negative residuals as two stacked bars."""
    excerpt, residuals = _compute_residuals(inputs)
    marks: list[Mark] = []
    for side, (name, mask) in enumerate(((_("above my line"), residuals > 0), (_("below my line"), residuals < 0))):
        lengths = np.abs(residuals[mask])
        ends, keys = np.cumsum(lengths), np.array(excerpt.keys)[mask].tolist()
        marks.append(Boxes(side - 0.25, ends - lengths, side + 0.25, ends, "guess", 0.35, 1.0))
        for key, end, residual in zip(keys, ends.tolist(), residuals[mask].tolist(), strict=True):
            marks.append(Highlight([key], (side - 0.25, end - abs(residual)), (side + 0.25, end), is_box=True))
            if abs(residual) > inputs.view.height * len(residuals) / 60:
                marks.append(Label(side, end - abs(residual) / 2, format_number(residual, 3), direction=(0, 0)))
        marks.append(
            Label(
                side, float(lengths.sum()), f"{name}: {format_number(float(residuals[mask].sum()))}", direction=(0, 1)
            )
        )
    view = View.from_limits(-0.6, 1.6, 0, inputs.view.height * (0.25 * len(residuals) + 0.3))
    plot = Plot(view, marks, y=Axis(_("misses, end to end")))
    numbers = [f"Σe = {format_number(_compute_residual_sum(inputs))}"]
    return StepFigure(Figure([plot], value_lines=numbers, note=excerpt.remark), _draw_residual_overlay(inputs, excerpt))


def _has_zero_sum_and_wrong_slope(inputs: StepInputs) -> bool:
    is_sum_zero = abs(_compute_residual_sum(inputs)) < inputs.series_data.n * inputs.view.height / 60
    return (
        is_sum_zero and inputs.analysis.manual_line.slope * inputs.fit.values[0] < 0 and not _is_reasonable_fit(inputs)
    )


def _compute_offsets(inputs: StepInputs) -> tuple[Floats, float, float]:
    """Return y − a(x − x̄) for each sampled point, x̄, and the manual line's height at x̄."""
    mean_x, points, manual_line = (
        inputs.regression.mean[0],
        inputs.series_data.subsample(_MAX_SAMPLE_SIZE),
        inputs.analysis.manual_line,
    )
    return (
        points.y - manual_line.slope * (points.x - mean_x),
        mean_x,
        float(convert_manual_line(manual_line)(np.array([mean_x]))[0]),
    )


def _draw_loss_curves(inputs: StepInputs) -> StepFigure:
    """Plot Σ|e| and Σe² against the height of the manual line, at its current slope."""
    (offsets, mean_x, manual_height), view, manual_line = (
        _compute_offsets(inputs),
        inputs.view,
        inputs.analysis.manual_line,
    )
    heights = np.sort(np.append(np.linspace(view.bottom, view.top, 41), offsets[:_MAX_BARS]))
    plots, handles, numbers = [], [], []
    for power, name in ((1, "Σ|e|"), (2, "Σe²")):
        *losses, manual_loss = (np.abs(offsets - np.append(heights, manual_height)[:, None]) ** power).sum(1).tolist()
        extent = View.from_limits(view.bottom, view.top, 0, 1.05 * max(losses))
        plots.append(Plot(extent, [Path(heights, losses, "text")], Axis(_("height of my line")), Axis(), title=name))
        handles.append(
            Handle(
                (manual_height, manual_loss),
                lambda height, _loss: manual_line.move_through(mean_x, height, manual_line.slope),
                power - 1,
            )
        )
        numbers.append(f"{name} = {format_number(manual_loss)}")
    remark = _("A sample of {count} points.", count=len(offsets)) if len(offsets) < inputs.series_data.n else ""
    overlay = _draw_residual_overlay(inputs, Excerpt.from_inputs(inputs, _MAX_BARS))
    return StepFigure(Figure(plots, value_lines=[join_readouts(*numbers)], note=remark), overlay, handles)


def _is_at_upper_median(inputs: StepInputs) -> bool:
    offsets, _mean_x, manual_height = _compute_offsets(inputs)
    return abs(manual_height - float(np.sort(offsets)[len(offsets) // 2])) < inputs.view.height / 50


def _draw_squares(inputs: StepInputs) -> StepFigure:
    """Draw the squared residuals side by side, followed by one square of area f."""
    (excerpt, residuals), loss, gap = _compute_residuals(inputs), compute_manual_loss(inputs), inputs.view.height / 30
    sides, total_side = np.abs(residuals), math.sqrt(loss) if excerpt.is_complete else 0.0
    ends = np.cumsum(sides + gap)
    start = float(ends[-1]) + 4 * gap
    view_width = max(inputs.view.height * (0.35 * len(sides) + 0.4), start + total_side + gap)
    marks: list[Mark] = [Boxes(ends - sides, 0, ends, sides, "guess", 0.25, 1.0)]
    for key, end, side in zip(excerpt.keys, ends.tolist(), sides.tolist(), strict=True):
        marks.append(Highlight([key], (end - side, 0), (end, side), is_box=True))
        if len(sides) <= 6 or side > view_width / 20:
            marks.append(Label(end - side / 2, side, format_number(side * side), direction=(0, 1)))
    if total_side:
        marks += [
            Label(start - 2 * gap, 0, "=", direction=(0, 1), font_size_offset=6),
            Boxes(start, 0, start + total_side, total_side, "guess", 0.4, 1.5),
            Label(start + total_side / 2, total_side, "f", direction=(0, 1), font_size_offset=4),
        ]
    view = View.from_limits(0, view_width, -gap, max(total_side, float(sides.max())) + 3 * gap)
    plot = Plot(view, marks, title=_("The squares, and all their area as one"), equal_scales=True)
    is_optimal = isinstance(inputs.fit_or_failure, FitResult) and is_near_optimum(inputs)
    numbers = [
        f"f = {' + '.join(format_number(side * side) for side in sides.tolist())} = " if len(sides) <= 5 else "f = "
    ]
    numbers[0] += format_number(loss)
    overlay = excerpt.highlight_residuals(convert_manual_line(inputs.analysis.manual_line), True) + (
        [Graph(inputs.fit.curve, "y_on_x")] if is_optimal else []
    )
    return StepFigure(Figure([plot], r"f=\sum e^2", numbers, excerpt.remark), overlay)


def _compute_areas(inputs: StepInputs) -> tuple[float, float]:
    """Return Σ(y − ȳ)², and Σe² for the line through the mean with `SLOPE_FRACTION` of the fitted slope."""
    total_ss, explained_ss, _residual_ss = inputs.regression.compute_sums_of_squares(centered=True)
    if not total_ss:
        raise StepUnavailableError(_("Every y is the same, so there is no area to remove."))
    return total_ss, total_ss - explained_ss * (1 - (1 - inputs[SLOPE_FRACTION]) ** 2)


def _draw_r_squared(inputs: StepInputs) -> StepFigure:
    total_ss, residual_ss = _compute_areas(inputs)
    x, y = inputs.regression.mean
    slope_fraction = inputs[SLOPE_FRACTION]
    curve, explained_fraction = build_line(x, y, slope_fraction * inputs.fit.values[0]), 1 - residual_ss / total_ss
    marks: list[Mark] = [
        Boxes(0, 0, 1, 1 - explained_fraction, "y_on_x", 0.3, 1.5),
        Boxes(0, 1 - explained_fraction, 1, 1, "muted", 0.08, 1.0),
    ]
    parts = (
        (_("left: {area}", area=format_number(residual_ss)), 0.0, 1 - explained_fraction),
        (_("removed: {area}", area=format_number(total_ss - residual_ss)), 1 - explained_fraction, 1.0),
    )
    marks += [
        Label(0.5, (low + high) / 2, text, direction=(0, 0), font_size_offset=2)
        for text, low, high in parts
        if high - low > 0.08
    ]
    title = _("The level line's squares, as one area: {area}", area=format_number(total_ss))
    plot = Plot(View.from_padded_bounds(0, 1, 0, 1), marks, title=title, equal_scales=True)
    name = "R²" if slope_fraction == 1 else _("share removed")
    numbers = [
        f"{name} = 1 − {format_number(residual_ss)}/{format_number(total_ss)} = {format_number(explained_fraction, 3)}"
    ]
    overlay: list[Mark] = [
        Graph(build_line(x, y, 0), "muted", width=1.2),
        Residuals(build_scatter_layer(inputs), curve, "y_on_x", squares=True),
        Graph(curve, "y_on_x"),
        Cross(x, y),
    ]
    return StepFigure(Figure([plot], r"R^2=1-\frac{\sum(y-\hat y)^2}{\sum(y-\bar y)^2}", numbers), overlay)


def _answer_identity_line_loss(inputs: StepInputs) -> str:
    return f"f = Σ(y − x)² = {format_number(inputs.regression.compute_loss(ManualLine(0.0, 0.0, 1.0, 1.0)))}"


def _answer_r_squared(inputs: StepInputs) -> str:
    total_ss, explained_ss, residual_ss = inputs.regression.compute_sums_of_squares(centered=True)
    line = f"y = {format_number(inputs.fit.values[0])}x + ({format_number(inputs.fit.values[1])})"
    r_squared = explained_ss / total_ss if total_ss else None
    return f"{line};  R² = 1 − {format_number(residual_ss)}/{format_number(total_ss)} = {format_number(r_squared)}"


STEPS = (
    Step(
        key="guess",
        name=N_("Guess"),
        question=N_("Which line would you draw through these points?"),
        text=N_("No line meets every point, so each point is missed by some amount, measured straight up or down."),
        draw=_draw_residual_bars,
        task=Task(
            goal=N_("Move my line until the misses are all fairly small."),
            is_met=_is_reasonable_fit,
            success_message=N_("A good guess. To tell good from best, all the misses must become one score."),
            hint=N_("Let the line follow the trend, with some points above it and some below."),
        ),
        symbols=N_("a is the line's slope and b its height at x = 0. ŷ is its height at a point's x."),
        canvas=("my_line",),
        example="four_points",
        mouse_instructions=N_("Drag my line, the dotted one, by its two round handles, and watch the misses change."),
    ),
    Step(
        key="sum",
        name=N_("Add them?"),
        question=N_("Can we simply add up the misses?"),
        text=N_(
            "A point above the line misses by a positive amount, and one below by a negative amount. "
            "They cancel whenever the two stacks are equally tall, however tall that is."
        ),
        draw=_draw_residual_sum,
        task=Task(
            goal=N_("Make Σe nearly 0 with a line that slopes the wrong way."),
            is_met=_has_zero_sum_and_wrong_slope,
            success_message=N_(
                "Every line through the middle of the points has Σe = 0, so Σe cannot choose among them."
            ),
            hint=N_("Tilt my line against the trend, then drag it up or down until the stacks match."),
        ),
        symbols=N_("Σ means “add up over all the points”."),
        canvas=("my_line",),
        example="four_points",
        prediction=Prediction(
            question=N_("A line's misses add up to exactly 0. Must it be a good line?"),
            options=(N_("It must"), N_("Not at all")),
            correct_index=1,
            explanation=N_("A poor line can have misses that add up to 0, since those above and below cancel."),
        ),
        exercise=Exercise(
            N_("Add up the misses of the level line at the mean of y."),
            lambda inputs: f"ȳ = {format_number(inputs.regression.mean[1])};  Σe = 0",
        ),
    ),
    Step(
        key="absolute",
        name=N_("Drop the signs?"),
        question=N_("Can we add up the plain distances?"),
        text=N_(
            "Without their signs the misses cannot cancel. But Σ|e| has corners, and with an even number of points "
            "a flat floor where many lines tie. Σe² is smooth, and has one lowest place."
        ),
        draw=_draw_loss_curves,
        task=Task(
            goal=N_("Drag the dot to the right-hand end of the floor of Σ|e|."),
            is_met=_is_at_upper_median,
            success_message=N_(
                "Along the floor, nearing one point means leaving another by as much. Only Σe² prefers the middle."
            ),
            hint=N_("Stop just where the left curve begins to climb. My line then touches a point."),
        ),
        symbols=N_("|e| is the size of a miss without its sign."),
        canvas=("my_line",),
        example="four_points",
    ),
    Step(
        key="squares",
        name=N_("Squares"),
        question=N_("Which line has the least area?"),
        text=N_(
            "Build a square on each miss. Areas never cancel, and a miss twice as large costs four times as much. "
            "The line with the least total area is the least-squares line."
        ),
        draw=_draw_squares,
        task=Task(
            goal=N_("Move my line until f is as small as you can make it."),
            is_met=is_near_optimum,
            success_message=N_("You are within 2% of the least f. The blue line is the least-squares line."),
            hint=N_("Shrink the largest square first, then adjust one handle at a time."),
            progress=format_loss_feedback,
        ),
        symbols=N_("f is the line's score: the total area of its squares."),
        canvas=("my_squares",),
        example="four_points",
        exercise=Exercise(N_("Find the total area of the squares for the line y = x."), _answer_identity_line_loss),
    ),
    Step(
        key="share",
        name=N_("R²"),
        question=N_("How much does knowing x help?"),
        text=N_(
            "Without x, the best guess is the level line at the mean of y. Turning it into the least-squares line"
            " shrinks the squares. R² is the share of their area that is removed."
        ),
        draw=_draw_r_squared,
        task=Task(
            goal=N_("Turn the line all the way."),
            is_met=lambda inputs: inputs[SLOPE_FRACTION] == 1,
            success_message=N_("That share is R². Drag the points nearer to a line, and it nears 1."),
            hint=N_("Press Play, or drag the slider to its right-hand end."),
        ),
        controls=(SLOPE_FRACTION,),
        symbols=N_("ȳ is the mean of y."),
        example="four_points",
        exercise=Exercise(N_("Find R² for the least-squares line."), _answer_r_squared),
    ),
)
