"""The derivation steps from y ≈ Xc to the generalized inverse X#."""

import numpy as np

from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import Equation, make_constant, name_term
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import NOTATION, Exercise, Step
from lsqgui.lessons.shared.components import compute_manual_loss, make_derivation_task
from lsqgui.lessons.shared.matrix_terms import MatrixTerms, draw_derivation
from lsqgui.report.numbers import format_number


def _derive_expansion(inputs: StepInputs) -> list[Equation]:
    """Derive f = yᵀy − 2cᵀXᵀy + cᵀXᵀXc."""
    terms, manual_line = MatrixTerms(inputs), inputs.analysis.manual_line
    values, loss = np.array([manual_line.slope, manual_line.intercept]), compute_manual_loss(inputs)
    c = terms.make_term(r"\mathbf{c}", values, "fitted")
    c_row = terms.make_term(r"\mathbf{c}^{T}", values[None], "fitted")
    combination = (
        terms.make_term("a", manual_line.slope) * terms.x + terms.make_term("b", manual_line.intercept) * terms.one
    ).with_keys("fitted")
    f = terms.make_term("f", loss, "misses")
    yy = terms.make_term(r"\mathbf{y}^{T}\mathbf{y}", inputs.regression.sums.yy, "y")
    squares = [terms.make_term("e_i", residual) ** 2 for residual in np.ravel((terms.y - combination).value).tolist()]
    squared_norm = terms.excerpt.build_sum(
        r"(\mathbf{y}-X\mathbf{c})^{T}(\mathbf{y}-X\mathbf{c})", squares, loss, "misses"
    )
    yt_x_c = terms.make_term(r"\mathbf{y}^{T}X", np.atleast_2d(terms.rhs.value), "y", "x") * c
    ct_xt_y, quadratic = c_row * terms.rhs, c_row * terms.normal * c
    return [
        Equation(_("All n equations at once: y should be a mix of two columns."), [terms.y, combination], r"\approx"),
        Equation(_("A matrix times a vector is just such a mix of its columns."), [combination, terms.design * c]),
        Equation(_("f is the squared length of the misses, |y − Xc|²."), [f, squared_norm]),
        Equation(_("Multiply out, with (Xc)ᵀ = cᵀXᵀ."), [f, yy - yt_x_c - ct_xt_y + quadratic], continues=True),
        Equation(_("Each is the other's transpose, and a single number equals its transpose."), [yt_x_c, ct_xt_y]),
        Equation(_("So the two middle terms join."), [f, yy - make_constant(2) * c_row * terms.rhs + quadratic]),
    ]


def _derive_solution(inputs: StepInputs) -> list[Equation]:
    """Derive ĉ = (XᵀX)⁻¹Xᵀy from ∇f = 0."""
    terms, manual_line, sums = MatrixTerms(inputs), inputs.analysis.manual_line, inputs.regression.sums
    a, b, two = manual_line.slope, manual_line.intercept, make_constant(2)
    c = terms.make_term(r"\mathbf{c}", np.array([a, b]), "fitted")
    linear_gradient = terms.make_term(r"\nabla(\mathbf{c}^{T}X^{T}\mathbf{y})", np.array([sums.xy, sums.y]))
    quadratic_gradient = terms.make_term(
        r"\nabla(\mathbf{c}^{T}X^{T}X\mathbf{c})", 2 * np.array([a * sums.xx + b * sums.x, a * sums.x + b * sums.n])
    )
    gradient = terms.make_term(r"\nabla f", np.array(inputs.regression.compute_gradient(manual_line)), "misses")
    solution = terms.solution.with_keys()  # no hover key: the canvas highlights the manual line, not the fit
    if terms.excerpt.is_complete:
        product = terms.make_term(r"X^{\#}", terms.generalized_inverse, "x") * terms.y
    else:
        contributions = [
            terms.make_term("y_i", y) * terms.make_term("", column)
            for y, column in zip(terms.excerpt.points.y, terms.generalized_inverse.T, strict=True)
        ]
        product = terms.excerpt.build_sum(r"X^{\#}\mathbf{y}", contributions, solution.value, "y")  # type: ignore[arg-type]
    return [
        Equation(
            _("cᵀXᵀy is aΣxy + bΣy. Differentiate by a, and by b."),
            [linear_gradient, name_term(terms.rhs.latex, terms.rhs)],
        ),
        Equation(_("cᵀXᵀXc is a²Σx² + 2abΣx + b²n. Do the same."), [quadratic_gradient, two * terms.normal * c]),
        Equation(
            _("yᵀy does not depend on c, so this is all of the gradient."),
            [gradient, two * terms.normal * c - two * terms.rhs],
        ),
        Equation(_("At the best c the gradient is 0: the normal equations."), [terms.normal * solution, terms.rhs]),
        Equation(_("XᵀX has an inverse unless every x is the same."), [solution, terms.inverse * terms.rhs]),
        Equation(_("Call all that stands before y the generalised inverse, X#."), [solution, product], continues=True),
    ]


def _answer_expansion(inputs: StepInputs) -> str:
    n, x, y, xx, xy, yy = inputs.regression.sums
    terms = ((yy, ""), (-2 * xy, "a"), (-2 * y, "b"), (xx, "a²"), (2 * x, "ab"), (n, "b²"))
    return "f = " + " + ".join(format_number(value, inputs.digits) + name for value, name in terms).replace("+ −", "− ")


EXPAND = Step(
    key="expand",
    name=N_("Expand"),
    question=N_("What is f, written with matrices?"),
    text=N_("The misses form one vector, y − Xc, and f is its squared length. Multiply it out as you would (p − q)²."),
    draw=lambda inputs: draw_derivation(inputs, convert_manual_line(inputs.analysis.manual_line), squares=True),
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("Move my line: only c changes. The points enter only through yᵀy, Xᵀy and XᵀX."),
    ),
    controls=(NOTATION,),
    symbols=N_("ᵀ turns columns into rows, so vᵀv is the sum of the squares in v."),
    canvas=("my_squares",),
    example="four_points",
    exercise=Exercise(N_("Write f for these points as a polynomial in a and b."), _answer_expansion),
    derive=_derive_expansion,
    mouse_instructions=N_("Point at a term to light it on the canvas."),
)
GRADIENT = Step(
    key="gradient",
    name=N_("Gradient"),
    question=N_("Which c makes f least?"),
    text=N_(
        "Differentiate f = yᵀy − 2cᵀXᵀy + cᵀXᵀXc term by term, and set the result to 0. "
        "These are the row view's two equations, written as one."
    ),
    draw=lambda inputs: draw_derivation(inputs, convert_manual_line(inputs.analysis.manual_line)),
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("Drag my line onto the blue one, and the gradient in line 3 falls to 0."),
    ),
    controls=(NOTATION,),
    symbols=N_("∇f, the gradient, stacks ∂f/∂a on ∂f/∂b. c is my line's a and b, and ĉ the best line's."),
    canvas=("my_line", "y_on_x"),
    example="four_points",
    derive=_derive_solution,
)
