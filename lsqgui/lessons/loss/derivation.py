"""The derivation steps from one equation per point to the formulas for a and b."""

from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import Equation, Term, make_constant, make_symbol
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import NOTATION, Exercise, Step, StepFigure
from lsqgui.lessons.shared.components import Excerpt, compute_manual_loss, make_derivation_task
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Mark
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

_MAX_TERMS = 4


def _make_point_terms(inputs: StepInputs, excerpt: Excerpt) -> list[tuple[Term, Term]]:
    pairs = zip(excerpt.points.x.tolist(), excerpt.points.y.tolist(), strict=True)
    return [
        (make_symbol("x_i", x, digits=inputs.digits), make_symbol("y_i", y, digits=inputs.digits)) for x, y in pairs
    ]


def _derive_gradient(inputs: StepInputs) -> list[Equation]:
    """Derive ∂f/∂a = −2Σxe and ∂f/∂b = −2Σe at the manual line."""
    excerpt, manual_line, digits = Excerpt.from_inputs(inputs, _MAX_TERMS), inputs.analysis.manual_line, inputs.digits
    a, b = make_symbol("a", manual_line.slope, digits=digits), make_symbol("b", manual_line.intercept, digits=digits)
    points = _make_point_terms(inputs, excerpt)
    loss = compute_manual_loss(inputs)
    df_da, df_db = inputs.regression.compute_gradient(manual_line)
    index = excerpt.selected_indices[0] if excerpt.selected_indices else 0
    (x, y), key = points[index], excerpt.keys[index]
    residuals = [make_symbol("e_i", (y - (a * x + b)).value, digits=digits) for x, y in points]
    f = make_symbol("f", loss, "squares", digits=digits)
    products = [x * residual for (x, _y), residual in zip(points, residuals, strict=True)]
    return [
        Equation(
            _("Each point asks for its own equation: n equations for two unknowns."),
            [y.with_keys(key), (a * x + b).with_keys(key)],
            r"\approx",
        ),
        Equation(_("The residual is what one equation misses by."), [residuals[index].with_keys(key), y - (a * x + b)]),
        Equation(
            _("Add up the squares of all the misses."),
            [f, excerpt.build_sum(r"\sum (y_i-a\,x_i-b)^2", [residual**2 for residual in residuals], loss, "squares")],
        ),
        Equation(
            _("Chain rule: e² changes by 2e times the change in e, and raising a by 1 lowers eᵢ by xᵢ."),
            [
                make_symbol(r"\partial f/\partial a", df_da, digits=digits),
                -(make_constant(2) * excerpt.build_sum(r"\sum x_i\,e_i", products, -df_da / 2, "squares")),
            ],
        ),
        Equation(
            _("Likewise, raising b by 1 lowers every eᵢ by 1."),
            [
                make_symbol(r"\partial f/\partial b", df_db, digits=digits),
                -(make_constant(2) * excerpt.build_sum(r"\sum e_i", residuals, -df_db / 2, "squares")),
            ],
        ),
    ]


def _draw_gradient(inputs: StepInputs) -> StepFigure:
    excerpt = Excerpt.from_inputs(inputs, 40)
    remark = (
        ""
        if inputs.series_data.n <= _MAX_TERMS or not inputs[NOTATION]
        else _("The last term stands for all the rest.")
    )
    return StepFigure(
        Figure([inputs.derivation], note=remark),
        excerpt.highlight_residuals(convert_manual_line(inputs.analysis.manual_line), True, "squares"),
    )


def _answer_gradient(inputs: StepInputs) -> str:
    df_da, df_db = inputs.regression.compute_gradient(ManualLine(0, 0, 1, 1))
    return f"∂f/∂a = {format_number(df_da)};  ∂f/∂b = {format_number(df_db)}"


def _derive_solution(inputs: StepInputs) -> list[Equation]:
    """Derive a and b from the two normal equations."""
    (slope, intercept), sums, digits = inputs.fit.values, inputs.regression.sums, inputs.digits
    a, b = make_symbol("a", slope, "a", digits=digits), make_symbol("b", intercept, "b", digits=digits)
    n = make_symbol("n", sums.n, digits=17)
    sx, sy = make_symbol(r"\sum x", sums.x, "x", digits=digits), make_symbol(r"\sum y", sums.y, "y", digits=digits)
    sxx = make_symbol(r"\sum x^2", sums.xx, "x", digits=digits)
    sxy = make_symbol(r"\sum xy", sums.xy, "xy", digits=digits)
    mean_x, mean_y = (
        make_symbol(rf"\bar {k}", v, "mean", digits=digits) for k, v in zip("xy", inputs.regression.mean, strict=True)
    )
    return [
        Equation(
            _("∂f/∂a = 0 says Σx(y − ax − b) = 0. Multiply out: the first normal equation."), [a * sxx + b * sx, sxy]
        ),
        Equation(_("∂f/∂b = 0 says Σ(y − ax − b) = 0: the second normal equation."), [a * sx + b * n, sy]),
        Equation(_("Divide line 2 by n. The line passes through the mean point."), [b, mean_y - a * mean_x]),
        Equation(_("Put that b into line 1, and multiply by n."), [a * n * sxx + (sy - a * sx) * sx, n * sxy]),
        Equation(_("Collect the terms in a, and divide."), [a, (n * sxy - sx * sy) / (n * sxx - sx**2)]),
    ]


def _draw_solution(inputs: StepInputs) -> StepFigure:
    derivation, excerpt, view = inputs.derivation, Excerpt.from_inputs(inputs, 40), inputs.view
    (slope, intercept), (mean_x, mean_y) = inputs.fit.values, inputs.regression.mean
    dx = view.width / 4
    highlights: list[Mark] = [
        Highlight(["a"], (mean_x, mean_y), (mean_x + dx, mean_y + slope * dx)),
        Highlight(["b"], (0, 0), (0, intercept)),
        Highlight(["mean"], (mean_x - dx / 12, mean_y), (mean_x + dx / 12, mean_y)),
    ]
    for x, y in zip(excerpt.points.x.tolist(), excerpt.points.y.tolist(), strict=True):
        highlights += [Highlight(["x", "xy"], (0, y), (x, y)), Highlight(["y", "xy"], (x, 0), (x, y))]
    return StepFigure(Figure([derivation]), highlights)


DIFFERENTIATE = Step(
    key="differentiate",
    name=N_("Differentiate"),
    question=N_("How steep is the bowl under my line?"),
    text=N_("Write f as a formula, then ask how it changes with a alone and with b alone."),
    draw=_draw_gradient,
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("Now move my line: at the best line both derivatives are 0."),
    ),
    controls=(NOTATION,),
    symbols=N_("Σ adds over the n points. eᵢ is the residual of point i."),
    canvas=("my_squares",),
    example="four_points",
    exercise=Exercise(N_("Find ∂f/∂a and ∂f/∂b for the line y = x."), _answer_gradient),
    derive=_derive_gradient,
    mouse_instructions=N_("Point at a term to light its square, or at a square to light its term."),
)
SOLVE = Step(
    key="solve",
    name=N_("Solve"),
    question=N_("Where are both derivatives zero?"),
    text=N_(
        "At the bottom of the bowl both derivatives are 0. That gives two linear equations in a and b, "
        "the normal equations, and solving them gives the best line."
    ),
    draw=_draw_solution,
    task=make_derivation_task(
        N_("Unfold every line, then check the last one with your own numbers."),
        N_("Four sums decide the line, however many points there are."),
    ),
    controls=(NOTATION,),
    symbols=N_("x̄ and ȳ are the means of x and y."),
    canvas=("y_on_x", "mean"),
    example="four_points",
    exercise=Exercise(
        N_("Write the two normal equations for these points, and solve them."),
        lambda inputs: "{3}a + {1}b = {4};  {1}a + {0}b = {2};  a = {6}, b = {7}".format(
            *(format_number(value, inputs.digits) for value in (*inputs.regression.sums, *inputs.fit.values))
        ),
    ),
    derive=_derive_solution,
)
