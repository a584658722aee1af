"""The steps that show the manual line on the canvas, the loss contours, the column space and the likelihood surface."""

import math
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats, split_xy
from lsqgui.document.view import View
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import Button, Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.batched_marks import CachedLayer, Polygons
from lsqgui.lessons.shared.camera import ORIGIN, UP, Camera
from lsqgui.lessons.shared.column_space import ColumnSpace
from lsqgui.lessons.shared.components import (
    Excerpt,
    ParameterPlane,
    compute_manual_loss,
    format_loss_feedback,
    is_near_optimum,
)
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Cross, Dots, Graph, Mark, Path
from lsqgui.report.numbers import format_number


def _get_default_sigma(inputs: StepInputs) -> float:
    return float(f"{inputs.view.height / 6:.1g}")


SIGMA = Slider(
    "sigma",
    N_("Noise σ"),
    lambda inputs: (inputs.view.height / 40, inputs.view.height / 4),
    _get_default_sigma,
    logarithmic=True,
)
_PANEL_RECTS = ((0, 0, 0.44, 1), (0.44, 0, 1, 0.53), (0.44, 0.53, 1, 1))
_LIKELIHOOD_CAMERA = Camera(-30, 17)
_PEAK_HEIGHT = 0.72
_CONTOUR_COUNT = 6
_Z_GRID = np.linspace(-3, 3, 25)


class _LinkedViews:
    """The three plots beside the canvas. Each shows the manual line's distance |Xc − ŷ| = √(f − min f)."""

    def __init__(self, inputs: StepInputs, sigma: float, target_distance: float | None) -> None:
        """`sigma` is the noise SD. `target_distance` adds a target contour to each plot."""
        self.inputs, self.sigma, self.target_distance = inputs, sigma, target_distance
        self.space, self.plane = ColumnSpace(inputs, 0.68), ParameterPlane(inputs, inputs.regression)
        self.distance = self.plane.surface.compute_distance(*self.plane.manual_position)
        self.max_distance = 0.32 * math.sqrt(inputs.regression.n) * inputs.view.height
        """The distance at the edge of the likelihood plot's ground plane."""

    def plot_loss(self) -> tuple[Plot, Handle]:
        """Return the contour plot of f, and its handle."""
        plane, surface = self.plane, self.plane.surface
        slopes, heights = surface.compute_contour(self.max_distance)
        fractions, (a, b) = np.arange(1, _CONTOUR_COUNT + 1)[:, None] / _CONTOUR_COUNT, surface.minimum
        contour_slopes, contour_heights = a + fractions * (slopes - a), b + fractions * (heights - b)
        marks: list[Mark] = [Polygons(contour_slopes, contour_heights, "y_on_x", 0.8, 0.07, 0.3)]
        if self.target_distance:
            marks.append(plane.draw_contour(self.target_distance, "gold", 3))
        marks += [plane.draw_contour(self.distance, "guess", 1.6), Cross(*surface.minimum, "y_on_x")]
        view = View.from_padded_bounds(slopes.min(), slopes.max(), heights.min(), heights.max(), 0.04)
        title = _("Bowl: f = {value}", value=format_number(compute_manual_loss(self.inputs)))
        return replace(plane.build_plot(view, marks), title=title, grid=False), plane.handle

    def plot_column_space(self) -> tuple[Plot, Handle]:
        """Return the 3D plot of y and Xc, and its handle."""
        space, camera = self.space, self.space.camera
        marks = space.draw_ground()
        if self.target_distance:
            marks.append(camera.draw_circle(space.fitted, self.target_distance / space.unit, "gold", 3))
        marks += [
            camera.draw_circle(space.fitted, self.distance / space.unit, "guess", 1.6),
            camera.draw_path(space.fitted, space.y, color="y_on_x"),
            camera.draw_right_angle(space.fitted, float(space.y[2])),
            Cross(*camera.project_point(space.fitted), "y_on_x"),
            *space.draw_basis(),
            *space.draw_y(),
            *space.draw_manual_line(),
        ]
        title = _("Column space: |y − Xc| = {value}", value=format_number(math.sqrt(compute_manual_loss(self.inputs))))
        return space.build_plot(marks, title), space.make_line_handle(1)

    def compute_relative_likelihood(self, distance: Floats | float) -> Floats:
        """Return L / max L = exp(−`distance`²/(2σ²))."""
        return np.asarray(np.exp(-0.5 * np.square(np.divide(distance, self.sigma))))

    def _draw_likelihood_surface(self) -> list[Mark]:
        camera, width = _LIKELIHOOD_CAMERA, self.sigma / self.max_distance
        radii = np.append(np.linspace(0, min(1.0, 3.6 * width), 19), np.nan)
        heights = _PEAK_HEIGHT * self.compute_relative_likelihood(radii * self.max_distance)
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
        meridians = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), -1)
        marks = [
            *camera.draw_ground(ORIGIN, 1),
            Path(*split_xy(camera.project(meridians.reshape(-1, 3))), "y_on_x", 0.8, opacity=0.3),
        ]
        for radius, height in zip(radii[-3:0:-2].tolist(), heights[-3:0:-2].tolist(), strict=True):
            marks.append(camera.draw_circle(UP * height, radius, "y_on_x", 0.8, 0.06, 0.35))
        return marks

    def plot_likelihood(self) -> tuple[Plot, Handle]:
        """Return the 3D plot of the likelihood, and its handle."""
        camera, surface, manual_line = _LIKELIHOOD_CAMERA, self.plane.surface, self.inputs.analysis.manual_line
        ground_point = np.array([*surface.to_orthonormal(*self.plane.manual_position), 0.0]) / self.max_distance
        relative_likelihood = float(self.compute_relative_likelihood(self.distance))
        vertical_offset = UP * _PEAK_HEIGHT * relative_likelihood
        surface_marks = (
            [CachedLayer(self.sigma / self.max_distance, self._draw_likelihood_surface)]
            if self.inputs.medium == "window"
            else self._draw_likelihood_surface()
        )
        marks: list[Mark] = [*surface_marks, Cross(0, 0, "y_on_x")]
        for end, name, direction in (((1, 0, 0), _("more slope"), (0, -1)), ((0, -1, 0), _("lower"), (-1, -1))):
            axis = np.array(end, float)
            marks += [
                camera.draw_arrow(0.8 * axis, 1.05 * axis, "muted", 1.2),
                camera.draw_label(1.05 * axis, name, "muted", direction, -1),
            ]
        if self.target_distance:
            marks.append(
                camera.draw_circle(
                    UP * _PEAK_HEIGHT * self.compute_relative_likelihood(self.target_distance),
                    self.target_distance / self.max_distance,
                    "gold",
                    3,
                )
            )
        marks += [
            camera.draw_circle(vertical_offset, self.distance / self.max_distance, "guess", 1.6),
            camera.draw_path(ground_point, ground_point + vertical_offset, color="guess", width=3),
            Dots(*camera.project_point(ground_point + vertical_offset), "guess", 2.5),
        ]

        def unproject_to_line(screen_x: float, screen_y: float) -> ManualLine:
            along_x, along_one, _height = camera.unproject(screen_x, screen_y) * self.max_distance
            slope, height = surface.from_orthonormal(along_x, along_one)
            return manual_line.move_through(surface.origin, float(height), float(slope))

        title = _(
            "Likelihood: {value}% of the peak",
            value=format_number(round(100 * relative_likelihood, 1), 3) if relative_likelihood >= 0.001 else "< 0.1",
        )
        plot = Plot(View(-1.15, 1.15, -0.4, 0.74), marks, title=title, equal_scales=True)
        return plot, Handle(camera.project_point(ground_point), unproject_to_line, 2)

    def draw(self, overlay: list[Mark]) -> StepFigure:
        """Return the three plots, with `overlay` added to the canvas."""
        views = self.plot_loss(), self.plot_column_space(), self.plot_likelihood()
        plots, handles = [plot for plot, _handle in views], [handle for _plot, handle in views]
        inputs = self.inputs
        overlay = [
            *Excerpt.from_inputs(inputs, 40).highlight_residuals(
                convert_manual_line(inputs.analysis.manual_line), False, "misses"
            ),
            *overlay,
        ]
        if is_near_optimum(inputs):
            overlay.append(Graph(inputs.fit.curve, "y_on_x"))
        formula = r"f=\sum e^2=|\mathbf{y}-X\mathbf{c}|^2\qquad L\propto\mathrm{exp}({-f}/(2\sigma^2))"
        return StepFigure(
            Figure(
                plots, formula, note=_("Here σ = {sigma}.", sigma=format_number(self.sigma)), panel_bounds=_PANEL_RECTS
            ),
            overlay,
            handles,
        )


def _draw_linked_views(inputs: StepInputs) -> StepFigure:
    return _LinkedViews(inputs, _get_default_sigma(inputs), None).draw([])


def _draw_target_contour(inputs: StepInputs) -> StepFigure:
    if not inputs.fit.sse:
        raise StepUnavailableError(_("The best line meets every point. Add a point that it misses."))
    return _LinkedViews(inputs, _get_default_sigma(inputs), math.sqrt(inputs.fit.sse)).draw([])


def _is_on_target_contour(inputs: StepInputs) -> bool:
    fit = inputs.fit
    return (
        abs(compute_manual_loss(inputs) - 2 * fit.sse) < 0.15 * fit.sse
        and inputs.analysis.manual_line.slope > fit.values[0]
    )


def _draw_noise(inputs: StepInputs) -> StepFigure:
    sigma, points, curve = (
        inputs[SIGMA],
        Excerpt.from_inputs(inputs, 20).points,
        convert_manual_line(inputs.analysis.manual_line),
    )
    x, fitted, width = points.x, curve(points.x), inputs.view.width / 11
    outline = x[:, None] + width * np.exp(-0.5 * _Z_GRID**2), fitted[:, None] + sigma * _Z_GRID
    return _LinkedViews(inputs, sigma, None).draw([Polygons(*outline, "guess", 1, 0.13, 0.6)])


def _move_halfway_to_fit(inputs: StepInputs) -> ManualLine:
    manual_line, curve = inputs.analysis.manual_line, inputs.fit.curve
    y1, y2 = (
        (curve(np.array([manual_line.x1, manual_line.x2])) + np.array([manual_line.y1, manual_line.y2])) / 2
    ).tolist()
    return replace(manual_line, y1=y1, y2=y2)


def _answer_min_loss(inputs: StepInputs) -> str:
    (slope, intercept), min_loss = inputs.fit.values, inputs.fit.sse
    norm = math.sqrt(min_loss)
    return (
        f"a = {format_number(slope)}, b = {format_number(intercept)};  "
        f"f = {format_number(min_loss)};  |y − Xc| = {format_number(norm)}"
    )


STEPS = (
    Step(
        key="together",
        name=N_("Together"),
        question=N_("Four problems, or only one?"),
        text=N_(
            "My line is also a place in the bowl, a vector Xc in the plane of x and 1, and a spot under the "
            "likelihood's hill."
        ),
        draw=_draw_linked_views,
        task=Task(
            goal=N_("Choose one picture, and make my line the best there. Watch the other three."),
            is_met=is_near_optimum,
            success_message=N_("Least area, lowest place, shortest arrow, highest likelihood: one line does all four."),
            hint=N_("Drag any of the three dots to its blue cross."),
            progress=format_loss_feedback,
        ),
        symbols=N_("Xc holds my line's heights at the points. L is its likelihood under Gaussian noise of SD σ."),
        canvas=("my_squares",),
        example="four_points",
        exercise=Exercise(
            N_("Find the best line, its f, and the distance from y to the plane of x and 1."), _answer_min_loss
        ),
        mouse_instructions=N_("Drag it in any picture, and it moves in all four."),
    ),
    Step(
        key="ring",
        name=N_("As good as mine"),
        question=N_("Which other lines are just as good?"),
        text=N_(
            "The dotted ring holds every line with the same f as mine. It is an ellipse in the bowl, a circle "
            "under y, and a level path round the hill. On the gold ring, f is twice the least."
        ),
        draw=_draw_target_contour,
        task=Task(
            goal=N_("Put my line on the gold ring, with a larger slope than the best line's."),
            is_met=_is_on_target_contour,
            success_message=N_("On the ring in one picture is on it in all. Each picture measures the same f."),
            hint=N_("In the bowl, drag the dot to the gold ring on the right of the cross."),
            progress=lambda inputs: _(
                "Your f is {mine}; aim for {goal}.",
                mine=format_number(compute_manual_loss(inputs)),
                goal=format_number(2 * inputs.fit.sse),
            ),
        ),
        canvas=("my_squares",),
        example="four_points",
        prediction=Prediction(
            question=N_("Two different lines have the same f. Are they equally likely?"),
            options=(N_("Yes"), N_("No")),
            correct_index=0,
            explanation=N_(
                "Lines with the same f are equally likely: for a given σ, the likelihood depends only on f."
            ),
        ),
        exercise=Exercise(
            N_("A line's f is twice the least. How far is its Xc from ŷ?"),
            lambda inputs: (
                f"√({format_number(2 * inputs.fit.sse)} − {format_number(inputs.fit.sse)}) = "
                f"{format_number(math.sqrt(inputs.fit.sse))}"
            ),
        ),
    ),
    Step(
        key="noise",
        name=N_("How sure?"),
        question=N_("What does the likelihood add?"),
        text=N_(
            "Only the likelihood knows how noisy the points are. Narrow bells make a narrow hill, "
            "and then few lines besides the best are believable."
        ),
        draw=_draw_noise,
        task=Task(
            goal=N_("Make σ half as large or less, then climb to the top of the hill."),
            is_met=lambda inputs: inputs[SIGMA] <= 0.51 * _get_default_sigma(inputs) and is_near_optimum(inputs),
            success_message=N_(
                "The peak never moved. The points say which line is best, and σ says how sure we may be."
            ),
            hint=N_("Drag σ to the left, then press “Halfway to the best” a few times."),
        ),
        controls=(SIGMA, Button(N_("Halfway to the best"), _move_halfway_to_fit)),
        canvas=("my_line",),
        example="four_points",
        prediction=Prediction(
            question=N_("We learn that the noise is smaller than we thought. Does the most likely line change?"),
            options=(N_("It does"), N_("It does not")),
            correct_index=1,
            explanation=N_(
                "Less noise leaves the most likely line where it is: whatever σ is, L is greatest where f is least."
            ),
        ),
    ),
)
