"""The steps that show the projection in 3D, P as a heat map, and the eigenvectors of P."""

import math

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.polynomial import build_line, convert_manual_line
from lsqgui.fitting.textbook.linear_algebra import OrthonormalCoordinates
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import (
    AnswerField,
    Button,
    Exercise,
    Handle,
    Prediction,
    Slider,
    Step,
    StepFigure,
    Task,
)
from lsqgui.lessons.projection.derivation import EIGENVALUES, FIND_P
from lsqgui.lessons.shared.camera import ORIGIN, UP
from lsqgui.lessons.shared.column_space import AZIMUTH, CENTERING, ELEVATION, ColumnSpace
from lsqgui.lessons.shared.components import (
    Excerpt,
    compute_manual_loss,
    format_coefficients,
    is_near_optimum,
    join_readouts,
)
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Boxes, Dots, Graph, Label, Mark, Segments
from lsqgui.plot.marks.heat_map import HeatMap
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

_MAX_ROWS = 16
_COMPONENTS = tuple(Slider(f"v{axis}", "", (-2, 2), start) for axis, start in enumerate((0.7, 0.2, 0.45), 1))
"""The orthonormal coordinates of v. Handles set them; no sliders are shown."""
_PROJECTION_COUNT = Slider("applied", "", (0, 99), 0, integer=True)
_SNAP_TOLERANCE = 0.04


def _draw_nearest_point(inputs: StepInputs) -> StepFigure:
    """Draw y, the plane of x and 1, and the manual line's Xc in that plane."""
    space, manual_line, excerpt = ColumnSpace(inputs), inputs.analysis.manual_line, Excerpt.from_inputs(inputs, 40)
    (x, y), curve, camera = (excerpt.points.x, excerpt.points.y), convert_manual_line(manual_line), space.camera
    marks = [*space.draw_ground(), *space.draw_basis()]
    if not space.is_y_centered:
        marks += space.draw_components(
            space.manual_vector, (f"a·{space.x_name}", "(a·x̄ + b)·1" if space.is_x_centered else "b·1")
        )
    overlay: list[Mark] = [
        *excerpt.highlight_residuals(curve, False, "misses"),
        Segments(x, y, 0, curve(x) - y, "guess", 3, dashed=False),
    ]
    # The segment from ŷ to y resolves the depth ambiguity of the 2D drawing.
    marks.append(camera.draw_path(space.fitted, space.y, color="muted", opacity=0.5))
    if is_near_optimum(inputs):
        marks.append(camera.draw_right_angle(space.fitted, float(space.y[2])))
        overlay.append(Graph(inputs.fit.curve, "y_on_x"))
    marks += [
        *space.draw_y(),
        *space.draw_manual_line(),
        camera.draw_label((space.manual_vector + space.y) / 2, "y − Xc", "guess", (1, 0)),
    ]
    numbers = [
        join_readouts(
            format_coefficients(manual_line.slope, manual_line.intercept),
            f"|y − Xc|² = f = {format_number(compute_manual_loss(inputs))}",
        )
    ]
    if excerpt.total_count <= 4:
        vectors = (("x", x), ("y", y), ("Xc", curve(x)))
        numbers.insert(
            0, join_readouts(*(f"{name} = ({', '.join(map(format_number, v.tolist()))})" for name, v in vectors))
        )
    return StepFigure(
        Figure([space.build_plot(marks)], value_lines=numbers),
        overlay,
        [space.make_line_handle(), space.make_orbit_handle()],
    )


def _compute_squared_norms(inputs: StepInputs) -> tuple[float, float, float]:
    return inputs.regression.compute_sums_of_squares(centered=inputs[CENTERING] == 2)


RESIDUAL_SS = AnswerField("missed", N_("|e|²"), lambda inputs: _compute_squared_norms(inputs)[2])


def _draw_projection(inputs: StepInputs) -> StepFigure:
    """Draw the right triangle y = ŷ + e."""
    space = ColumnSpace(inputs)
    excerpt = Excerpt.from_inputs(inputs, 40)
    total_ss, fitted_ss, _residual_ss = _compute_squared_norms(inputs)
    (x, y), curve = (excerpt.points.x, excerpt.points.y), inputs.fit.curve
    plot = space.build_plot([*space.draw_ground(), *space.draw_basis(), *space.draw_projection(), *space.draw_y()])
    names = f"|{space.format_name('y')}|² = |{space.format_name('ŷ')}|² + |e|²"
    answer = RESIDUAL_SS.format_answer(inputs)
    numbers = [
        join_readouts(
            names, f"{format_number(total_ss, inputs.digits)} = {format_number(fitted_ss, inputs.digits)} + {answer}"
        )
    ]
    overlay: list[Mark] = [
        *excerpt.highlight_residuals(curve, False, "misses"),
        Segments(x, y, 0, curve(x) - y, "x_on_y", 3, dashed=False),
    ]
    overlay += [
        Highlight(["fitted"], (point_x, space.y_offset), (point_x, fitted_y))
        for point_x, fitted_y in zip(x.tolist(), curve(x).tolist(), strict=True)
    ]
    formula = r"\hat{\mathbf{y}}=a\,\mathbf{x}+b\,𝟏\qquad\mathbf{x}^{T}\mathbf{e}=0\qquad 𝟏^{T}\mathbf{e}=0"
    return StepFigure(Figure([plot], formula, numbers), overlay, [space.make_orbit_handle()])


def _compute_hat_matrix(inputs: StepInputs) -> tuple[Excerpt, Floats]:
    excerpt = Excerpt.from_inputs(inputs, _MAX_ROWS)
    return excerpt, inputs.regression.coordinates.compute_hat_matrix(excerpt.points.x)


def _compute_max_leverage(inputs: StepInputs) -> float:
    return float(np.diag(_compute_hat_matrix(inputs)[1]).max())


def _draw_heat_maps(inputs: StepInputs) -> StepFigure:
    """Draw P and I − P as heat maps, and label each point with its leverage."""
    (excerpt, hat), rank = _compute_hat_matrix(inputs), inputs.regression.coordinates.rank
    count, leverages = len(hat), np.diag(hat)
    tops = 1 - np.arange(count) / count
    row_marks: list[Mark] = [
        Highlight([key], (0, top), (1, top - 1 / count), is_box=True)
        for key, top in zip(excerpt.keys, tops.tolist(), strict=True)
    ]
    row_marks.append(
        Boxes(0, tops[excerpt.selected_indices], 1, tops[excerpt.selected_indices] - 1 / count, "selection", 0, 2.5)
    )
    hides_first_leverage = inputs.medium == "worksheet"  # the exercise asks for it
    plots = [
        Plot(
            View(0, 1, 0, 1),
            [HeatMap(entries, float(np.abs(entries).max()) or 1.0, hides_first_leverage), *row_marks],
            title=name,
            equal_scales=True,
        )
        for name, entries in (("P", hat), ("P⊥ = I − P", np.eye(count) - hat))
    ]
    index = excerpt.selected_indices[0] if excerpt.selected_indices else int(np.argmax(leverages))
    numbers = [
        join_readouts(
            _("trace P = rank X = {rank}", rank=rank),
            _(
                "Leverage of point {row}: {value}",
                row=excerpt.rows[index] + 1,
                value=format_number(leverages[index], 3),
            ),
        ),
        _(
            "P keeps {rank} directions and removes {rest}. P⊥ does the opposite.",
            rank=rank,
            rest=excerpt.total_count - rank,
        ),
    ]
    overlay, labels = list[Mark](), list[Label]()
    for key, x, y, leverage in zip(
        excerpt.keys, excerpt.points.x.tolist(), excerpt.points.y.tolist(), leverages.tolist(), strict=True
    ):
        overlay += [Highlight([key], (x, y - inputs.view.height / 40), (x, y + inputs.view.height / 40))]
        labels.append(Label(x, y, format_number(leverage, 2), "y_on_x"))
    overlay += labels[hides_first_leverage:]
    return StepFigure(Figure(plots, r"P^2=P=P^{T}", numbers, excerpt.remark), overlay)


def _get_vector(inputs: StepInputs) -> Floats:
    """Return the coordinates of v. The component along e is 0 if the fit is exact, since then e = 0."""
    first, second, height = (inputs[part] for part in _COMPONENTS)
    return np.array([first, second, height if inputs.regression.coordinates.y[2] else 0.0])


def _make_settings(vector: Floats, projection_count: float = 0) -> Settings:
    return {slider.key: slider.coerce(float(v)) for slider, v in zip(_COMPONENTS, vector, strict=True)} | {
        _PROJECTION_COUNT.key: projection_count
    }


def _snap_to_eigenspace(vector: Floats) -> Floats:
    """Zero the small components of `vector`, so that a drag can reach either eigenspace of P exactly."""
    is_normal, is_in_plane = math.hypot(*vector[:2]) < _SNAP_TOLERANCE, abs(vector[2]) < _SNAP_TOLERANCE / 2
    return np.asarray(vector * [not is_normal, not is_normal, not is_in_plane])


def _describe_vector(inputs: StepInputs, vector: Floats) -> str:
    if not vector.any():
        return "v = 0"
    if vector[2]:
        return _("P changes the direction of v.") if vector[:2].any() else _("v stands upright: Pv = 0, eigenvalue 0.")
    if inputs[_PROJECTION_COUNT] > 1:
        return _("P was applied {count} times, and only the first could move v.", count=int(inputs[_PROJECTION_COUNT]))
    return _("v lies in the plane: Pv = v, eigenvalue 1.")


def _draw_vector(inputs: StepInputs) -> StepFigure:
    """Draw v = k₁x + k₂1 + k₃e and Pv, with a handle on each."""
    space, vector, points = ColumnSpace(inputs), _get_vector(inputs), Excerpt.from_inputs(inputs, 40).points
    camera, projection = space.camera, OrthonormalCoordinates.project(vector)
    k1 = float(vector[1] / space.x[1])
    k2, k3 = float((vector[0] - k1 * space.x[0]) / space.one[0]), float(vector[2] / (space.y[2] or 1))
    marks = [
        *space.draw_ground(),
        *space.draw_basis(),
        *space.draw_components(projection, (f"k₁·{space.x_name}", "k₂·1")),
    ]
    marks += [
        camera.draw_arrow(ORIGIN, projection, "y_on_x"),
        camera.draw_arrow(projection, vector, "x_on_y"),
        camera.draw_arrow(ORIGIN, vector, "violet"),
    ]
    marks += [camera.draw_label(vector + 0.03 * UP, "v", "violet", (0, 1))]
    marks += [camera.draw_label(projection + camera.unproject(0.03, 0), "Pv", "y_on_x", (1, 0))]
    if vector[2]:
        marks += [
            camera.draw_right_angle(projection, vector[2]),
            camera.draw_label((projection + vector) / 2, "P⊥v = k₃·e", "x_on_y", (1, 0)),
        ]
    (tip_x, tip_y), vertical_scale = camera.project_point(vector), camera.project_point(UP)[1]

    def move_tip(screen_x: float, screen_y: float) -> Settings:
        return _make_settings(
            _snap_to_eigenspace(
                vector + camera.unproject(screen_x - tip_x, 0) + UP * (screen_y - tip_y) / vertical_scale
            )
        )

    def move_projection(screen_x: float, screen_y: float) -> Settings:
        return _make_settings(_snap_to_eigenspace(camera.unproject(screen_x, screen_y) + vector - projection))

    handles = [
        Handle((tip_x, tip_y), move_tip, color="violet"),
        Handle(camera.project_point(projection), move_projection, color="y_on_x"),
        space.make_orbit_handle(),
    ]
    curve = build_line(inputs.regression.mean[0] if space.is_x_centered else 0.0, k2, k1)
    x, residuals = points.x, k3 * (points.y - inputs.fit.curve(points.x))
    overlay: list[Mark] = [
        Graph(curve, "y_on_x"),
        Segments(x, curve(x), 0, residuals, "x_on_y", 2, dashed=False),
        Dots(x, curve(x) + residuals, "violet", 5, hollow=True),
    ]
    x_name = r"(\mathbf{x}-\bar x)" if space.is_x_centered else r"\mathbf{x}"
    formula = rf"P\,(k_1{x_name}+k_2𝟏+k_3\mathbf{{e}})=k_1{x_name}+k_2𝟏"
    coefficient_text = f"k₁ = {format_number(k1, 3)},  k₂ = {format_number(k2, 3)},  k₃ = {format_number(k3, 3)}"
    return StepFigure(
        Figure(
            [space.build_plot(marks, height=0.45)],
            formula,
            [join_readouts(coefficient_text, _describe_vector(inputs, vector))],
        ),
        overlay,
        handles,
    )


STEPS = (
    Step(
        key="nearest",
        name=N_("Nearest"),
        question=N_("What if all the y values were one arrow?"),
        text=N_(
            "Three y values make one vector y in space. Any line's three heights make a vector Xc = a·x + b·1, "
            "and those fill only a plane. With more points this picture is still exact."
        ),
        draw=_draw_nearest_point,
        task=Task(
            goal=N_("Drag Xc over the plane until it is as near to y as it can be."),
            is_met=is_near_optimum,
            success_message=N_("The nearest place is straight below y, and my line has become the least-squares line."),
            hint=N_("Make the arrow from Xc to y stand upright. Drag the background to look from another side."),
        ),
        controls=(AZIMUTH, ELEVATION, CENTERING),
        symbols=N_("x holds the points' x values, and 1 is all ones. |v| is the length of a vector v."),
        canvas=("my_line",),
        example="three_points",
    ),
    Step(
        key="shadow",
        name=N_("Right angle"),
        question=N_("Why is the fit a shadow?"),
        text=N_(
            "Light from straight above casts y onto the plane as ŷ. What is left, e, is at right angles to x, to "
            "1 and to ŷ. So Pythagoras holds for the squared lengths."
        ),
        draw=_draw_projection,
        task=Task(
            goal=N_("Work out |e|² from the other two sides of the triangle."),
            is_met=lambda inputs: RESIDUAL_SS.is_correct(inputs),
            success_message=N_("That is the least f: the squared residuals on the canvas add up to the same."),
            hint=N_("Subtract the squared length of the shadow from that of y."),
        ),
        controls=(RESIDUAL_SS, AZIMUTH, ELEVATION, CENTERING),
        symbols=N_("ŷ holds the best line's heights, and e = y − ŷ its residuals. xᵀe means Σxᵢeᵢ."),
        canvas=("y_on_x",),
        example="three_points",
        exercise=Exercise(
            N_("Find |y|², |ŷ|² and |e|², and check that the last two add up to the first."),
            lambda inputs: "{} = {} + {}".format(
                *(format_number(part, inputs.digits) for part in inputs.regression.compute_sums_of_squares(False))
            ),
            covers_answer_fields=True,
        ),
    ),
    FIND_P,
    Step(
        key="heat",
        name=N_("P and P⊥"),
        question=N_("What is inside P?"),
        text=N_(
            "Each row of P holds the weights that mix all the y values into one fitted value. The diagonal is the"
            " leverage: how much a point decides its own fitted value. Blue is positive and orange negative."
        ),
        draw=_draw_heat_maps,
        task=Task(
            goal=N_("Move the points until one has a leverage above 0.9."),
            is_met=lambda inputs: _compute_max_leverage(inputs) > 0.9,
            success_message=N_("A point far from the rest in x pulls the line almost onto itself."),
            hint=N_("Leave one point at the far right, and drag the others close together on the left."),
            progress=lambda inputs: _(
                "The greatest leverage is {value}.", value=format_number(_compute_max_leverage(inputs), 3)
            ),
        ),
        symbols=N_("The trace is the sum of the diagonal. The rank counts X's independent columns."),
        canvas=("y_on_x",),
        example="four_points",
        prediction=Prediction(
            question=N_("One point is moved straight up. Does P change?"),
            options=(N_("It does"), N_("It does not")),
            correct_index=1,
            explanation=N_("Moving a point straight up leaves P as it is: P is built from X, which holds no y."),
        ),
        exercise=Exercise(
            N_("Find the first point's leverage, 1/n + (x − x̄)²/Σ(x − x̄)²."),
            lambda inputs: format_number(_compute_hat_matrix(inputs)[1][0, 0]),
        ),
    ),
    Step(
        key="vector",
        name=N_("Try a vector"),
        question=N_("What does P keep, and what does it remove?"),
        text=N_("Build a vector v from x, 1 and e. Among the points, v is the hollow ones, and Pv is their best line."),
        draw=_draw_vector,
        task=Task(
            goal=N_("Find a vector, not 0 itself, that P turns into 0."),
            is_met=lambda inputs: not _get_vector(inputs)[:2].any() and bool(_get_vector(inputs)[2]),
            success_message=N_("P removes all that is at right angles to the plane, and keeps all that lies in it."),
            hint=N_("Drag the shadow Pv to where the arrows start."),
        ),
        controls=(
            Button(
                N_("Apply P"),
                lambda inputs: _make_settings(
                    OrthonormalCoordinates.project(_get_vector(inputs)), inputs[_PROJECTION_COUNT] + 1
                ),
            ),
            Button(N_("Start again"), lambda _inputs: _make_settings(np.array([part.default for part in _COMPONENTS]))),
            CENTERING,
        ),
        symbols=N_("k₁, k₂ and k₃ are the amounts of x, 1 and e. If Pv = λv and v ≠ 0, λ is an eigenvalue of P."),
        example="three_points",
        prediction=Prediction(
            question=N_("P has cast v onto the plane. What does applying P again do?"),
            options=(N_("Shortens it again"), N_("Nothing"), N_("Brings v back")),
            correct_index=1,
            explanation=N_("Applying P a second time changes nothing, since a shadow is its own shadow: P² = P."),
        ),
        mouse_instructions=N_("Drag v's tip or its shadow. Then apply P, and apply it again."),
    ),
    EIGENVALUES,
)
