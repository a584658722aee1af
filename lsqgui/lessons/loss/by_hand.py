"""The step in which the student computes a and b from a table of sums."""

from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import AnswerField, Step, StepFigure, Task
from lsqgui.lessons.shared.components import Excerpt
from lsqgui.plot.figures.board import Grid, GridPanel
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Graph, Mark
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

_MAX_TABLE_ROWS = 10


def _get_intercept(inputs: StepInputs) -> float:
    """Return the fitted intercept, or 0 if it is only round-off."""
    fit = inputs.fit
    return 0.0 if fit.expansion and 0 in fit.expansion.negligible_terms else fit.values[1]


ANSWER_FIELDS = (
    AnswerField("sum_xx", "Σx²", lambda inputs: inputs.regression.sums.xx),
    AnswerField("sum_xy", "Σxy", lambda inputs: inputs.regression.sums.xy),
    AnswerField("a", "a", lambda inputs: inputs.fit.values[0]),
    AnswerField("b", "b", _get_intercept),
)


def _count_correct_answers(inputs: StepInputs) -> int:
    return sum(field.is_correct(inputs) for field in ANSWER_FIELDS)


def _build_tables(excerpt: Excerpt, totals: list[str], digits: int) -> list[Grid]:
    """Return the table of x, y, x² and xy with `totals`, split in two if it exceeds `_MAX_TABLE_ROWS`."""
    points = zip(excerpt.rows.tolist(), excerpt.points.x.tolist(), excerpt.points.y.tolist(), strict=True)
    body = [
        [str(index + 1), *(format_number(value, digits) for value in (x, y, x * x, x * y))] for index, x, y in points
    ]
    cells = [*excerpt.append_ellipsis(body), ["Σ", *totals]]
    rows_per_table = len(cells) if len(body) <= _MAX_TABLE_ROWS else (len(cells) + 1) // 2
    if len(cells) % rows_per_table:  # pad, so that both tables have the same row count
        cells.insert(-1, [""] * 5)
    return [
        Grid(
            [["i", "x", "y", "x²", "xy"], *cells[start : start + rows_per_table]],
            highlighted_rows=[k - start + 1 for k in excerpt.selected_indices if start <= k < start + rows_per_table],
            has_totals_row=start + rows_per_table >= len(cells),
            row_keys=["", *excerpt.keys[start : start + rows_per_table]],
        )
        for start in range(0, len(cells), rows_per_table)
    ]


def _draw_sums(inputs: StepInputs) -> StepFigure:
    fit, digits = inputs.fit, inputs.digits
    excerpt = Excerpt.from_inputs(inputs, _MAX_TABLE_ROWS * (1 if inputs.is_far_from_origin else 2))
    n, sx, sy = (
        format_number(inputs.series_data.n, 17),
        *(format_number(total, digits) for total in inputs.regression.sums[1:3]),
    )
    sxx, sxy, a, b = (field.format_answer(inputs) for field in ANSWER_FIELDS)
    board = GridPanel([_build_tables(excerpt, [sx, sy, sxx, sxy], digits)])
    sx, sy, sxy, slope = (f"({text})" if text[0] == "−" else text for text in (sx, sy, sxy, a))
    numbers = [
        f"a = ({n} × {sxy} − {sx} × {sy}) / ({n} × {sxx} − {sx}²) = {a}",
        f"b = ({sy} − {slope} × {sx}) / {n} = {b}",
    ]
    formula = r"a=\frac{n\sum xy-\sum x\sum y}{n\sum x^2-(\sum x)^2}\qquad b=\bar y-a\,\bar x=\frac{\sum y-a\sum x}{n}"
    records = zip(excerpt.keys, excerpt.points.x.tolist(), excerpt.points.y.tolist(), strict=True)
    dx, dy = inputs.view.width / 40, inputs.view.height / 40
    overlay: list[Mark] = [Highlight([key], (x - dx, y - dy), (x + dx, y + dy), is_box=True) for key, x, y in records]
    if "?" not in (a, b):
        overlay.append(Graph(fit.curve, "y_on_x"))
    return StepFigure(Figure([board], formula, numbers, excerpt.remark), overlay)


BY_HAND = Step(
    key="by_hand",
    name=N_("By hand"),
    question=N_("How do I work it out by hand?"),
    text=N_(
        "Four sums are all it takes. Add up the last two columns, then put the sums into the formulas for a and b."
    ),
    draw=_draw_sums,
    task=Task(
        goal=N_("Work out Σx² and Σxy, and then a and b."),
        is_met=lambda inputs: _count_correct_answers(inputs) == len(ANSWER_FIELDS),
        success_message=N_("There is your line on the canvas: the least-squares line, found with no searching."),
        hint=N_("Find a before b. Σx² adds up the squares; (Σx)² squares the sum."),
        progress=lambda inputs: _("{count} of 4 are right.", count=_count_correct_answers(inputs)),
    ),
    controls=ANSWER_FIELDS,
    example="four_points",
)
