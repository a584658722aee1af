"""The steps that show the (a, b) plane: one line per point, the loss surface, and its slices."""

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.loss.by_hand import BY_HAND
from lsqgui.lessons.loss.derivation import DIFFERENTIATE, SOLVE
from lsqgui.lessons.loss.descent import DESCENT
from lsqgui.lessons.shared.components import (
    CENTER_X,
    Excerpt,
    ParameterPlane,
    compute_manual_loss,
    format_coefficients,
    format_loss_feedback,
    is_near_optimum,
    join_readouts,
)
from lsqgui.lessons.shared.contours import (
    compute_contour_view,
    compute_min_loss,
    compute_outer_distance,
    draw_labeled_contours,
    plot_loss_surface,
)
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Dots, Label, Mark, Path, Segments
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

_MAX_LINES = 10
_COLORS: tuple[ColorRole, ...] = ("y_on_x", "x_on_y", "green", "gold", "violet")
POINT_COUNT = Slider(
    "joined",
    N_("Points"),
    lambda inputs: (1, min(max(inputs.series_data.n, 2), _MAX_LINES)),
    1,
    integer=True,
    playable=True,
)
AZIMUTH = Slider("turn", "", (-1e6, 1e6), 0.35)


def _format_manual_line(plane: ParameterPlane) -> str:
    return join_readouts(
        format_coefficients(*plane.manual_position), f"f = {format_number(compute_manual_loss(plane.inputs))}"
    )


def _format_remark(plane: ParameterPlane) -> str:
    if not plane.surface.sqrt_sxx:
        return _("Every x is the same, so a whole valley of lines fits equally well.")
    return _("Here x is measured from its mean, so b is the height at x̄.") if plane.origin else ""


def _get_visible_points(inputs: StepInputs) -> tuple[Excerpt, int]:
    """Return the excerpt, and how many of its points the slider includes."""
    excerpt = Excerpt.from_inputs(inputs, _MAX_LINES)
    return excerpt, min(max(int(inputs[POINT_COUNT]), 1), len(excerpt.rows))


def _draw_equations(inputs: StepInputs) -> StepFigure:
    """Draw each point's equation y = ax + b as a line in the (a, b) plane."""
    plane, (excerpt, count) = ParameterPlane(inputs, inputs.regression), _get_visible_points(inputs)
    view, legend = plane.compute_view(plane.surface.minimum), []
    marks: list[Mark] = []
    overlay: list[Mark] = excerpt.highlight_residuals(convert_manual_line(inputs.analysis.manual_line), False)[:count]
    for k in range(count):
        point_x, y, name = float(excerpt.points.x[k]), float(excerpt.points.y[k]), str(excerpt.rows[k] + 1)
        x, color = point_x - plane.origin, _COLORS[k % len(_COLORS)]
        # Place the label near where the line leaves the plot on the right.
        a = view.right - view.width / 25
        height = min(max(y - a * x, view.bottom + view.height / 20), view.top - view.height / 20)
        marks += [
            Highlight([excerpt.keys[k]], (view.left, y - view.left * x), (view.right, y - view.right * x)),
            Segments(0, y, 1, -x, color, 4 if k in excerpt.selected_indices else 2, is_infinite=True, dashed=False),
            Label((y - height) / x if x else a, height, name, color, font_size_offset=2),
        ]
        overlay += [Dots(point_x, y, color, 7), Label(point_x, y, f" {name}", color, font_size_offset=2)]
        legend.append(LegendEntry(color, f"{name}:  {format_number(y)} = {format_number(x)}·a + b", swatch="dot"))
    numbers = [format_coefficients(*plane.manual_position)]
    remark = " ".join(filter(None, (_format_remark(plane), excerpt.remark)))
    figure = Figure([plane.build_plot(view, marks, legend)], r"y_i=a\,x_i+b", numbers, remark)
    return StepFigure(figure, overlay, [plane.handle])


def _is_on_intersection(inputs: StepInputs) -> bool:
    excerpt, count = _get_visible_points(inputs)
    residuals = np.abs(excerpt.points.y - convert_manual_line(inputs.analysis.manual_line)(excerpt.points.x))[:count]
    return count >= min(3, excerpt.total_count) and int(np.sum(residuals < inputs.view.height / 40)) >= 2


def _answer_first_two_points(inputs: StepInputs) -> str:
    points = Excerpt.from_inputs(inputs, _MAX_LINES).points
    if len(points.x) < 2 or points.x[0] == points.x[1]:
        return _("They do not decide a line.")
    slope = float((points.y[1] - points.y[0]) / (points.x[1] - points.x[0]))
    return format_coefficients(slope, float(points.y[0] - slope * points.x[0]))


def _draw_loss_surface(inputs: StepInputs) -> StepFigure:
    plane, azimuth = ParameterPlane(inputs, inputs.regression), inputs[AZIMUTH]
    view = compute_contour_view(plane)
    marks = [
        *draw_labeled_contours(plane, show_labels=True),
        plane.draw_contour(plane.surface.compute_distance(*plane.manual_position), "guess", 2),
    ]
    legend = [LegendEntry("guess", _("As good as mine")), LegendEntry("y_on_x", _("Least f"), swatch="cross")]
    plots, handles = [plane.build_plot(view, marks, legend)], [plane.handle]
    if plane.surface.sqrt_sxx:
        plots.append(plot_loss_surface(plane, azimuth))
        handles.append(Handle((azimuth, 0), lambda new_azimuth, _y: {AZIMUTH.key: new_azimuth}, 1, relative=True))
    numbers = [join_readouts(_format_manual_line(plane), _("least f = {f}", f=format_number(compute_min_loss(plane))))]
    return StepFigure(Figure(plots, r"f(a,b)=\sum(y_i-a\,x_i-b)^2", numbers, _format_remark(plane)), handles=handles)


def _draw_slices(inputs: StepInputs) -> StepFigure:
    """Draw the contours, and the slices of f along a and along b through the manual line, with their tangents."""
    plane = ParameterPlane(inputs, inputs.regression)
    surface = plane.surface
    a, b = plane.manual_position
    min_loss = compute_min_loss(plane)
    loss = compute_manual_loss(inputs)
    view = compute_contour_view(plane)
    df_da, df_db = inputs.regression.compute_gradient(inputs.analysis.manual_line, plane.origin)
    sd_x, outer_distance = surface.sqrt_sxx / surface.sqrt_weight_sum, compute_outer_distance(plane)
    marks: list[Mark] = [
        *draw_labeled_contours(plane, show_labels=False),
        Segments(a, b, 1, 0, "green", 1, is_infinite=True, dashed=False),
        Segments(a, b, 0, 1, "x_on_y", 1, is_infinite=True, dashed=False),
        # ∂f/∂a vanishes along (x̄, −mean of x²), and ∂f/∂b along (1, −x̄).
        Segments(
            *surface.minimum,
            surface.mean_x_offset,
            -(sd_x * sd_x + surface.mean_x_offset * surface.mean_x_offset),
            "green",
            2,
            is_infinite=True,
        ),
        Segments(*surface.minimum, 1, -surface.mean_x_offset, "x_on_y", 2, is_infinite=True),
    ]
    plots = [plane.build_plot(view, marks, [LegendEntry("green", "∂f/∂a = 0"), LegendEntry("x_on_y", "∂f/∂b = 0")])]
    slopes, heights = np.linspace(view.left, view.right, 61), np.linspace(view.bottom, view.top, 61)
    slices: tuple[tuple[str, ColorRole, Floats, Floats, float, float], ...] = (
        (_("a, with b held"), "green", slopes, np.hypot(*surface.to_orthonormal(slopes, b)), a, df_da),
        (_("b, with a held"), "x_on_y", heights, np.hypot(*surface.to_orthonormal(a, heights)), b, df_db),
    )
    for name, color, grid, distances, current, derivative in slices:
        curves: list[Mark] = [
            Path(grid, min_loss + distances * distances, color, dashed=False),
            Segments(current, loss, 1, derivative, "text", 1.5, is_infinite=True),
        ]
        plots.append(
            Plot(
                View.from_limits(grid[0], grid[-1], 0, 1.6 * (min_loss + outer_distance * outer_distance)),
                curves,
                Axis(name),
                Axis("f"),
            )
        )
    move = plane.handle.move
    handles = [
        plane.handle,
        Handle((a, loss), lambda value, _f: move(value, b), 1),
        Handle((b, loss), lambda value, _f: move(a, value), 2),
    ]
    numbers = [
        join_readouts(
            _("Slopes of the tangents:"), f"∂f/∂a = {format_number(df_da)}", f"∂f/∂b = {format_number(df_db)}"
        )
    ]
    panel_rects = [(0, 0, 0.52, 1), (0.52, 0, 1, 0.5), (0.52, 0.5, 1, 1)]
    return StepFigure(
        Figure(plots, value_lines=numbers, note=_format_remark(plane), panel_bounds=panel_rects), handles=handles
    )


STEPS = (
    Step(
        key="equations",
        name=N_("Equations"),
        question=N_("Can one line pass through every point?"),
        text=N_(
            "On the right, each place (a, b) is a whole line, and the dot is my line. "
            "The lines through one of your points form a track of that point's colour."
        ),
        draw=_draw_equations,
        task=Task(
            goal=N_("Bring in three points or more, then drag the dot onto a crossing."),
            is_met=_is_on_intersection,
            success_message=N_(
                "My line meets two points. With noise there is usually no place on every track, so we compromise."
            ),
            hint=N_("Move the Points slider to the right. Then aim for a place where two colours cross."),
        ),
        controls=(POINT_COUNT, CENTER_X),
        symbols=N_("a is the slope and b the intercept. Point i is (xᵢ, yᵢ)."),
        canvas=("my_line",),
        example="four_points",
        exercise=Exercise(N_("Solve the first two points' equations for a and b."), _answer_first_two_points),
    ),
    Step(
        key="bowl",
        name=N_("Bowl"),
        question=N_("Which line misses least?"),
        text=N_(
            "Give each place (a, b) a height f, the area of that line's squares. The heights form a bowl. "
            "On its map, all the lines on one ring have the f that is written there."
        ),
        draw=_draw_loss_surface,
        task=Task(
            goal=N_("Drag the dot to the bottom of the bowl."),
            is_met=is_near_optimum,
            success_message=N_("The dotted ring has closed in: no line away from here is as good."),
            hint=N_("Cross the rings towards smaller numbers, and watch the squares shrink."),
            progress=format_loss_feedback,
        ),
        controls=(CENTER_X,),
        symbols=N_("Σ means “add up over all the points”."),
        canvas=("my_squares",),
        example="four_points",
        prediction=Prediction(
            question=N_("Can two different lines have exactly the same total area of squares?"),
            options=(N_("They can"), N_("They cannot")),
            correct_index=0,
            explanation=N_(
                "Different lines can have the same total area: a whole ring shares each value but the least."
            ),
        ),
        exercise=Exercise(
            N_("Find f for the line y = x."),
            lambda inputs: f"f = {format_number(inputs.regression.compute_loss(ManualLine(0, 0, 1, 1)))}",
        ),
    ),
    Step(
        key="slices",
        name=N_("Slices"),
        question=N_("How can we tell that we are at the bottom?"),
        text=N_(
            "Cut the bowl through my line, once along a and once along b. Each cut is a parabola. "
            "While either tangent tilts, there is still a way down."
        ),
        draw=_draw_slices,
        task=Task(
            goal=N_("Make both tangents level at once."),
            is_met=is_near_optimum,
            success_message=N_("Each tangent is level along one dashed line. Both are level only where those cross."),
            hint=N_("Levelling one tangent tilts the other. Take turns, or drag the dot on the map."),
            progress=format_loss_feedback,
        ),
        controls=(CENTER_X,),
        symbols=N_("∂f/∂a is the rate at which f changes with a while b stays fixed."),
        canvas=("my_squares",),
        example="four_points",
    ),
    DIFFERENTIATE,
    SOLVE,
    DESCENT,
    BY_HAND,
)
