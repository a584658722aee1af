"""The steps that show X, the normal equations and X# as tables of numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError, require_result
from lsqgui.lessons.framework.step import AnswerField, Exercise, Handle, Prediction, Step, StepFigure, Task
from lsqgui.lessons.matrices.derivation import EXPAND, GRADIENT
from lsqgui.lessons.shared.components import (
    VERTICAL_ELLIPSIS,
    Excerpt,
    compute_manual_loss,
    format_coefficients,
    format_loss_feedback,
    is_near_optimum,
    join_readouts,
    place_labels,
)
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.board import Grid, GridPanel
from lsqgui.plot.figures.figure import Figure, Panel
from lsqgui.plot.marks.basic import Boxes, Dots, Label, Mark, Segments
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

_MAX_TERMS = 4
_MAX_ROWS, _MAX_COLUMNS = 12, 6


def _count_visible_terms(count: int) -> int:
    return count if count <= _MAX_TERMS else _MAX_TERMS - 1


class _LinearProblem:
    """The matrices of the document's model for at most `max_rows` points, and their layout as grids."""

    def __init__(self, inputs: StepInputs, max_rows: int = _MAX_ROWS) -> None:
        self.inputs, self.excerpt = inputs, Excerpt.from_inputs(inputs, max_rows)
        matrices = inputs.fitted.build_matrices(self.excerpt.points)
        if matrices is None:
            require_result(inputs.fitted.get_result(Y_ON_X))
            raise StepUnavailableError(_("This model is not a mix of columns, so it has no matrix X."))
        self.matrices, self.names, self.is_singular = matrices, matrices.names, matrices.rank < len(matrices.names)
        self.weight_symbol = "W" if matrices.is_weighted else ""
        self.y = self.excerpt.points.y[:, None]
        self.trial_coefficients = np.resize([2.0, -1.0, 3.0, -2.0], (len(self.names), 1))
        """Small integers, chosen so that Xc is easy to compute and stays inside the example's view."""
        self.is_worksheet = inputs.medium == "worksheet"

    def build_grid(self, name: str, matrix: Floats, point_axis: str = "", color: ColorRole = "text") -> Grid:
        """Lay out `matrix`. `point_axis` is "rows" or "columns" if that axis indexes points; others index terms."""
        excerpt = self.excerpt
        digits = 4 if point_axis == "columns" and not self.inputs.is_far_from_origin else self.inputs.digits
        row_count = matrix.shape[0] if point_axis == "rows" else _count_visible_terms(matrix.shape[0])
        column_count = matrix.shape[1] if point_axis == "columns" else _count_visible_terms(matrix.shape[1])
        omits_columns = not excerpt.is_complete if point_axis == "columns" else column_count < matrix.shape[1]
        omits_rows = not excerpt.is_complete if point_axis == "rows" else row_count < matrix.shape[0]
        cells = [
            [format_number(matrix[i, j], digits) for j in range(column_count)] + ["…"] * omits_columns
            for i in range(row_count)
        ]
        grid = Grid(cells + [[VERTICAL_ELLIPSIS] * column_count + [""] * omits_columns] * omits_rows, name, color)
        if point_axis == "rows":
            return replace(grid, highlighted_rows=excerpt.selected_indices, row_keys=excerpt.keys)
        return (
            replace(grid, highlighted_columns=excerpt.selected_indices, column_keys=excerpt.keys)
            if point_axis
            else grid
        )

    def insert_answer(self, grid: Grid, field: AnswerField, row_index: int = 0) -> Grid:
        """Return `grid` with the answer of `field`, or "?", in the first column of row `row_index`."""
        cells = [list(cells) for cells in grid.cells]
        cells[row_index][0] = field.format_answer(self.inputs)
        return replace(grid, cells=cells)

    def mask_columns(self, grid: Grid, column_count: int = _MAX_COLUMNS) -> Grid:
        """On a worksheet, replace the first `column_count` columns of `grid` by "?", since they hold answers."""
        cells = [["?" if j < column_count else cell for j, cell in enumerate(cells)] for cells in grid.cells]
        return replace(grid, cells=cells) if self.is_worksheet else grid

    @property
    def solution_grid(self) -> Grid:
        return self.mask_columns(self.build_grid("ĉ", self.matrices.solution, color="y_on_x"))

    def draw(
        self, panels: Sequence[Panel], formula: str, numbers: Sequence[str] = (), overlay: Sequence[Mark] = ()
    ) -> StepFigure:
        """Return a figure of `panels`. The W in `formula` is removed for an unweighted fit."""
        remarks = [_("W has the points' weights on its diagonal.")] * ("W" in formula and self.matrices.is_weighted)
        if self.inputs.series_data.spec.constraints:
            remarks.append(_("This step shows the fit without its constraints."))
        if self.is_singular:
            remarks.append(
                _("X's columns depend on each other, so XᵀX has no inverse. Of all the best c, this is the shortest.")
            )
        points = self.excerpt.points
        records = zip(self.excerpt.keys, points.x.tolist(), points.y.tolist(), strict=True)
        highlights: list[Mark] = [Highlight([key], (x, 0), (x, y)) for key, x, y in records]
        figure = Figure(panels, formula.replace("W", self.weight_symbol), numbers, " ".join(remarks))
        return StepFigure(figure, [*highlights, *overlay])


def _compute_last_prediction(inputs: StepInputs) -> float:
    problem = _LinearProblem(inputs)
    return float((problem.matrices.design @ problem.trial_coefficients)[-1, 0])


LAST_PREDICTION = AnswerField("height", N_("The missing entry of Xc"), _compute_last_prediction)
NORMAL_ENTRY = AnswerField(
    "normal", N_("First entry of XᵀX"), lambda inputs: float(_LinearProblem(inputs).matrices.normal[0, 0])
)
RHS_ENTRY = AnswerField(
    "right", N_("First entry of Xᵀy"), lambda inputs: float(_LinearProblem(inputs).matrices.rhs[0, 0])
)
FIRST_COEFFICIENT = AnswerField(
    "first", N_("The missing entry of ĉ"), lambda inputs: float(_LinearProblem(inputs).matrices.solution[0, 0])
)


def _draw_system(inputs: StepInputs) -> StepFigure:
    """Draw Xc ≈ y for the trial coefficients."""
    problem = _LinearProblem(inputs)
    trial = problem.build_grid("c", problem.trial_coefficients, color="violet")
    heights = problem.matrices.design @ problem.trial_coefficients
    labeled_cells = [
        [f"{name} = {cell}" if cell != VERTICAL_ELLIPSIS else VERTICAL_ELLIPSIS]
        for name, (cell,) in zip(problem.names, trial.cells, strict=False)
    ]
    product = problem.insert_answer(
        problem.build_grid("Xc", heights, "rows", "violet"), LAST_PREDICTION, len(heights) - 1
    )
    board = GridPanel(
        [
            [
                problem.build_grid("X", problem.matrices.design, "rows"),
                replace(trial, cells=labeled_cells),
                "=",
                product,
                "≈",
                problem.build_grid("y", problem.y, "rows"),
            ]
        ]
    )
    counts = _("Equations: {n}     Unknowns: {p}", n=problem.excerpt.total_count, p=len(problem.names))
    visible = slice(-1 if problem.is_worksheet else None)
    markers = Dots(problem.excerpt.points.x[visible], heights[visible, 0], "violet", 7, True)
    return problem.draw([board], r"\mathbf{y}\approx X\mathbf{c}", [counts], [markers])


def _draw_column_combination(inputs: StepInputs) -> StepFigure:
    """Draw b·1 + a·x as stacked bars beside y, with a handle for each coefficient."""
    excerpt, manual_line, view = Excerpt.from_inputs(inputs, _MAX_ROWS), inputs.analysis.manual_line, inputs.view
    (x, y), a, b = (excerpt.points.x, excerpt.points.y), manual_line.slope, manual_line.intercept
    positions, heights = np.arange(len(x)), convert_manual_line(manual_line)(x)
    bottom, top = min(view.bottom, 0), max(view.top, 0)
    marks: list[Mark] = [
        Boxes(positions - 0.38, 0, positions - 0.14, b, "green", 0.35, 1),
        Boxes(positions - 0.12, b, positions + 0.12, heights, "violet", 0.35, 1),
        Boxes(positions + 0.14, 0, positions + 0.38, y, "point", 0.25, 1),
        Segments(positions - 0.12, heights, 0.5, 0, "guess", 2.5, dashed=False),
        Segments(positions + 0.26, heights, 0, y - heights, "guess", 3, dashed=False),
    ]
    for position, key, point_x in zip(positions.tolist(), excerpt.keys, x.tolist(), strict=True):
        marks.append(Highlight([key], (position - 0.42, bottom), (position + 0.42, top), is_box=True))
        marks.append(
            Label(
                position,
                bottom,
                f"x = {format_number(point_x)}" if len(x) <= 6 else format_number(point_x, 3),
                "muted",
                (0, 1),
            )
        )
    farthest_index = int(np.argmax(np.abs(x)))
    names: tuple[tuple[float, float, str, ColorRole], ...] = (
        (farthest_index - 0.26, b / 2, "b·1", "green"),
        (
            farthest_index,
            (b + heights[farthest_index]) / 2
            + (top - bottom) / 16 * (abs(heights[farthest_index] - b) < (top - bottom) / 8),
            "a·x",
            "violet",
        ),
        (farthest_index + 0.26, y[farthest_index] / 4, "y", "text"),
    )
    marks += [Label(label_x, value, name, color, (0, 0), font_size_offset=1) for label_x, value, name, color in names]
    handles = [Handle((-0.26, b), lambda _x, value: manual_line.move_through(0, value, a), color="green")]
    if farthest_x := float(x[farthest_index]):
        handles.append(
            Handle(
                (farthest_index, heights[farthest_index]),
                lambda _x, value: manual_line.move_through(0, b, (value - b) / farthest_x),
                color="violet",
            )
        )
    plot = Plot(View.from_limits(-0.6, len(x) - 0.4, bottom, top), marks, y=Axis())
    numbers = [join_readouts(format_coefficients(a, b), f"f = {format_number(compute_manual_loss(inputs))}")]
    overlay = [
        *excerpt.highlight_residuals(convert_manual_line(manual_line), False),
        Segments(x, y, 0, heights - y, "guess", 3, dashed=False),
    ]
    return StepFigure(
        Figure([plot], r"\mathbf{y}\approx a\,\mathbf{x}+b\,𝟏=X\mathbf{c}", numbers, excerpt.remark), overlay, handles
    )


def _draw_normal_equations(inputs: StepInputs) -> StepFigure:
    problem = _LinearProblem(inputs, 5)
    gram_name = f"Xᵀ{problem.weight_symbol}X"
    rhs = problem.insert_answer(problem.build_grid(f"Xᵀ{problem.weight_symbol}y", problem.matrices.rhs), RHS_ENTRY)
    unknowns = [[name] for name in problem.names[: _count_visible_terms(len(problem.names))]] + [
        [VERTICAL_ELLIPSIS]
    ] * (len(problem.names) > _MAX_TERMS)
    inverse = problem.build_grid(f"({gram_name})" + ("⁺" if problem.is_singular else "⁻¹"), problem.matrices.inverse)
    data = GridPanel(
        [[problem.build_grid("X", problem.matrices.design, "rows"), problem.build_grid("y", problem.y, "rows")]]
    )
    equations = [
        problem.insert_answer(problem.build_grid(gram_name, problem.matrices.normal), NORMAL_ENTRY),
        Grid(unknowns, "ĉ", "y_on_x"),
        "=",
        rhs,
    ]
    board = GridPanel([equations, [problem.solution_grid, "=", problem.mask_columns(inverse), rhs]])  # type: ignore[list-item]
    step_figure = problem.draw([data, board], r"X^{T}WX\hat{\mathbf{c}}=X^{T}W\mathbf{y}")
    return replace(step_figure, figure=replace(step_figure.figure, panel_bounds=[(0, 0, 0.3, 1), (0.3, 0, 1, 1)]))


def _plot_inverse_row(problem: _LinearProblem, term_index: int) -> Plot:
    """Plot row `term_index` of X#, with a bar for each point."""
    weights, positions = problem.matrices.generalized_inverse[term_index], np.arange(len(problem.excerpt.rows))
    low, high = min(float(weights.min()), 0), max(float(weights.max()), 0)
    view = View.from_padded_bounds(-0.5, len(positions) - 0.5, low, high, 0.05)
    marks: list[Mark] = [Segments(0, 0, 1, 0, "muted", is_infinite=True)]
    sides: tuple[tuple[ColorRole, int], ...] = (("y_on_x", 1), ("x_on_y", -1))
    for color, sign in sides:
        mask = (weights * sign > 0) & (positions >= problem.is_worksheet)
        marks.append(Boxes(positions[mask] - 0.3, 0, positions[mask] + 0.3, weights[mask], color, 0.4, 1))
    for index, key in enumerate(problem.excerpt.keys):
        marks.append(Highlight([key], (index - 0.4, low), (index + 0.4, high), is_box=True))
    return Plot(
        view,
        marks,
        Axis(_("point"), has_tick_labels=False),
        Axis(),
        _("Weights in {name}", name=problem.names[term_index]),
    )


def _draw_generalized_inverse(inputs: StepInputs) -> StepFigure:
    problem = _LinearProblem(inputs, _MAX_COLUMNS)
    inverse_grid = problem.mask_columns(problem.build_grid("X#", problem.matrices.generalized_inverse, "columns"), 1)
    board = GridPanel(
        [
            [
                problem.insert_answer(problem.solution_grid, FIRST_COEFFICIENT),
                "=",
                inverse_grid,
                problem.build_grid("y", problem.y, "rows"),
            ]
        ]
    )
    condition = "∞" if problem.is_singular else format_number(problem.matrices.condition)
    name = "√W·X" if problem.matrices.is_weighted else "X"
    numbers = [
        join_readouts(
            _("Rank: {rank}", rank=problem.matrices.rank),
            _("Condition number of {name}: {value}", name=name, value=condition),
        )
    ]
    formula = r"X^{\#}=(X^{T}WX)^{+}X^{T}W" if problem.is_singular else r"X^{\#}=(X^{T}WX)^{-1}X^{T}W\qquad X^{\#}X=I"
    plotted_problem = _LinearProblem(inputs, 2 * _MAX_ROWS)
    plots = [_plot_inverse_row(plotted_problem, term) for term in range(min(2, len(problem.names)))]
    records = zip(
        problem.excerpt.points.x.tolist(),
        problem.excerpt.points.y.tolist(),
        problem.matrices.generalized_inverse[0].tolist(),
        strict=True,
    )
    labels = [
        Label(x, y, f"× {format_number(weight, 3)}", "y_on_x" if weight > 0 else "x_on_y") for x, y, weight in records
    ]
    step_figure = problem.draw(
        [board, *plots],
        formula,
        numbers,
        place_labels(labels[problem.is_worksheet :], inputs.view, plotted_problem.excerpt.points),
    )
    panel_rects = [(0, 0, 1, 0.42), *((k / len(plots), 0.42, (k + 1) / len(plots), 1) for k in range(len(plots)))]
    return replace(step_figure, figure=replace(step_figure.figure, panel_bounds=panel_rects))


def _format_matrix(inputs: StepInputs, matrix: Floats) -> str:
    return (
        "["
        + ";  ".join(", ".join(format_number(v, inputs.digits) for v in entries) for entries in matrix.tolist())
        + "]"
    )


def _answer_normal_equations(inputs: StepInputs) -> str:
    matrices = _LinearProblem(inputs).matrices
    normal, rhs = _format_matrix(inputs, matrices.normal), _format_matrix(inputs, matrices.rhs)
    return f"{normal} ĉ = {rhs};  ĉ = {_format_matrix(inputs, matrices.solution)}"


def _answer_first_column(inputs: StepInputs) -> str:
    matrices = _LinearProblem(inputs).matrices
    return (
        f"{_format_matrix(inputs, matrices.generalized_inverse[:, :1])};  "
        f"ĉ = {_format_matrix(inputs, matrices.solution)}"
    )


STEPS = (
    Step(
        key="system",
        name=N_("The system"),
        question=N_("How do all the points become one equation?"),
        text=N_(
            "Each point gives X a row, and each coefficient a column. Xc holds the heights that a trial c predicts: "
            "the rings on the canvas. With more rows than columns, usually no c meets them all."
        ),
        draw=_draw_system,
        task=Task(
            goal=N_("Work out the missing entry of Xc."),
            is_met=lambda inputs: LAST_PREDICTION.is_correct(inputs),
            success_message=N_(
                "One row times c is one point's predicted height. Drag a point, and only its row changes."
            ),
            hint=N_("Multiply each entry in that row of X by the matching entry of c, and add."),
        ),
        controls=(LAST_PREDICTION,),
        symbols=N_("y holds the points' y values and c the coefficients. For a line, X's columns are x and 1."),
        example="four_points",
        follows_model=True,
    ),
    Step(
        key="columns",
        name=N_("Mix the columns"),
        question=N_("How much of x, and how much of 1, makes y?"),
        text=N_(
            "Now read X by columns. b·1 is equally tall at every point, and a·x, stacked on it, grows with x. "
            "Two amounts must bring every stack near its grey bar, y."
        ),
        draw=_draw_column_combination,
        task=Task(
            goal=N_("Drag the two dots until the stacks match y as well as they can."),
            is_met=is_near_optimum,
            success_message=N_(
                "Fitting a line is mixing two columns. No mix is exact, because y is not made of x and 1 alone."
            ),
            hint=N_("Lower the green dot, raise the violet one, and then adjust each in turn."),
            progress=format_loss_feedback,
        ),
        symbols=N_("x is the column of x values, and 1 a column of ones. f is the sum of the squared misses."),
        canvas=("my_line",),
        example="four_points",
    ),
    EXPAND,
    GRADIENT,
    Step(
        key="normal",
        name=N_("Normal equations"),
        question=N_("Can you build the normal equations?"),
        text=N_(
            "Each entry of XᵀX is one column of X times another, summed over the points. Each entry of Xᵀy is a "
            "column times y. However many points there are, a small square system is left."
        ),
        draw=_draw_normal_equations,
        task=Task(
            goal=N_("Work out the missing entries of XᵀX and Xᵀy."),
            is_met=lambda inputs: NORMAL_ENTRY.is_correct(inputs) and RHS_ENTRY.is_correct(inputs),
            success_message=N_(
                "For a plain line these are Σx² and Σxy, the sums of the row view. Both views give the same ĉ."
            ),
            hint=N_("Multiply X's first column by itself, entry by entry, and add. Then do the same with y."),
        ),
        controls=(NORMAL_ENTRY, RHS_ENTRY),
        canvas=("y_on_x",),
        example="four_points",
        prediction=Prediction(
            question=N_("One point is moved straight up. What changes?"),
            options=(N_("Only XᵀX"), N_("Only Xᵀy"), N_("Both")),
            correct_index=1,
            explanation=N_("Moving a point straight up changes only Xᵀy, since X is made from the x values alone."),
        ),
        exercise=Exercise(N_("Write the normal equations as matrices, and solve them."), _answer_normal_equations),
        follows_model=True,
    ),
    Step(
        key="inverse",
        name=N_("Generalised inverse"),
        question=N_("What undoes a matrix that is not square?"),
        text=N_(
            "X# turns any y into its best coefficients. Each is a weighted sum of the y values, with one row of X# "
            "as the weights. The first row is written beside the points."
        ),
        draw=_draw_generalized_inverse,
        task=Task(
            goal=N_("Work out the missing coefficient from X# and y."),
            is_met=lambda inputs: FIRST_COEFFICIENT.is_correct(inputs),
            success_message=N_(
                "Points far from the middle weigh most in a line's slope, and the two sides pull opposite ways."
            ),
            hint=N_("Multiply each y by its weight in the first row of X#, and add."),
        ),
        controls=(FIRST_COEFFICIENT,),
        symbols=N_(
            "I is the identity. Rank counts independent columns. A large condition number means nearly dependent."
        ),
        example="four_points",
        exercise=Exercise(
            N_("Find the first column of X#, and then ĉ = X#y."), _answer_first_column, covers_answer_fields=True
        ),
        follows_model=True,
    ),
)
