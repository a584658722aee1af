"""The derivation step: maximizing the Gaussian likelihood minimizes f = Σe²."""

import math
import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.fitting.textbook import noise
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import PI, Equation, Term, exp, ln, make_constant, make_symbol, name_term, sqrt
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import NOTATION, Exercise, Step, StepFigure
from lsqgui.lessons.likelihood.densities import (
    SIGMA,
    compute_manual_log_likelihood,
    draw_density_curves,
    format_from_log,
)
from lsqgui.lessons.shared.components import Excerpt, compute_manual_loss, join_readouts, make_derivation_task
from lsqgui.plot.figures.figure import Figure
from lsqgui.report.numbers import format_number

_MAX_TERMS = 4


@dataclass(frozen=True, eq=False)
class _Density(Term):
    """A term that is formatted from its logarithm, so that a value that underflows is not shown as 0."""

    log: float = 0.0

    @property
    def cells(self) -> list[list[str]]:
        return [[format_from_log(self.log, self.digits)]]


def _make_density_term(latex: str, log: float, *keys: str) -> Term:
    return _Density("known", float(np.exp(log)), latex=latex, keys=keys, log=log)


def _derive_least_squares(inputs: StepInputs) -> list[Equation]:
    excerpt, manual_line, digits = Excerpt.from_inputs(inputs, _MAX_TERMS), inputs.analysis.manual_line, inputs.digits
    residuals = excerpt.points.y - convert_manual_line(manual_line)(excerpt.points.x)
    index = excerpt.selected_indices[0] if excerpt.selected_indices else 0
    log_densities = noise.compute_log_likelihood(residuals**2, 1, inputs[SIGMA]).tolist()
    log_likelihood = compute_manual_log_likelihood(inputs)
    key = excerpt.keys[index]
    a, b = make_symbol("a", manual_line.slope, digits=digits), make_symbol("b", manual_line.intercept, digits=digits)
    x, y = (
        make_symbol(f"{k}_i", float(v[index]), key, digits=digits)
        for k, v in (("x", excerpt.points.x), ("y", excerpt.points.y))
    )
    e, error = (make_symbol(name, float(residuals[index]), key, digits=digits) for name in ("e_i", r"\varepsilon_i"))
    sigma, n = make_symbol(r"\sigma", inputs[SIGMA]), make_symbol("n", inputs.regression.n, digits=17)
    f = make_symbol("f", compute_manual_loss(inputs), "squares", digits=digits)
    log_l = make_symbol(r"\ln L", log_likelihood, "points")
    scale, twice_variance = sqrt(make_constant(2) * PI) * sigma, make_constant(2) * sigma**2

    densities = [
        _make_density_term("p_i", log, row_key) for log, row_key in zip(log_densities, excerpt.keys, strict=True)
    ]
    factors = (
        densities
        if excerpt.is_complete
        else [*densities, _make_density_term(r"\cdots", log_likelihood - sum(log_densities))]
    )
    # ln cannot recover the logarithm of a density that underflows or overflows.
    terms = [
        ln(p) if abs(log) < 700 else make_symbol(r"\ln p_i", log)
        for p, log in zip(densities, log_densities, strict=True)
    ]
    return [
        Equation(
            _("The model: each y is the line plus its own noise, εᵢ ~ N(0, σ²)."),
            [y, name_term(r"\mathbf{c}^T\mathbf{x}_i", a * x + b, key) + error],
        ),
        Equation(
            _("If my line is true, εᵢ is the miss eᵢ. Its density is the bell's height."),
            [densities[index], exp(-(e**2 / twice_variance)) / scale],
        ),
        Equation(
            _("The noises are independent, so the densities multiply."),
            [_make_density_term("L", log_likelihood, "points"), name_term(r"\prod p_i", reduce(operator.mul, factors))],
        ),
        Equation(
            _("Taking the logarithm makes the product a sum, which is largest where L is."),
            [log_l, excerpt.build_sum(r"\sum \ln p_i", terms, log_likelihood)],
        ),
        Equation(
            _("Take ln of line 2. It undoes exp, and leaves the square."),
            [make_symbol(r"\ln p_i", log_densities[index], key), -ln(scale) - e**2 / twice_variance],
        ),
        Equation(
            _("Add all n. Only f = Σe² depends on the line: the largest L has the least f."),
            [log_l, -(n * ln(scale)) - f / twice_variance],
        ),
    ]


def _draw_derivation(inputs: StepInputs) -> StepFigure:
    squares = Excerpt.from_inputs(inputs, 40).highlight_residuals(
        convert_manual_line(inputs.analysis.manual_line), True, "squares"
    )
    remark = (
        ""
        if inputs.series_data.n <= _MAX_TERMS or not inputs[NOTATION]
        else _("The last term stands for all the rest.")
    )
    numbers = [
        join_readouts(
            f"f = {format_number(compute_manual_loss(inputs))}",
            f"ln L = {format_number(compute_manual_log_likelihood(inputs))}",
        )
    ]
    return StepFigure(
        Figure([inputs.derivation], value_lines=numbers, note=remark), [*squares, *draw_density_curves(inputs)]
    )


def _answer_max_log_likelihood(inputs: StepInputs) -> str:
    min_loss, n = inputs.fit.sse, inputs.regression.n
    log_text = format_number(float(noise.compute_log_likelihood(min_loss, n, 1.0)))
    return f"ln L = −{n} × {format_number(math.log(2 * math.pi) / 2)} − {format_number(min_loss)}/2 = {log_text}"


DERIVE = Step(
    key="derive",
    name=N_("Derive"),
    question=N_("Why are the errors squared?"),
    text=N_(
        "Assume only that the noise is Gaussian, independent, and equally wide at every point. Least squares follows."
    ),
    draw=_draw_derivation,
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("The squares come from the bell's exponent. Move my line: ln L rises exactly when f falls."),
    ),
    controls=(NOTATION, SIGMA),
    symbols=N_("cᵀxᵢ is axᵢ + b. N(0, σ²) is the bell with mean 0 and SD σ. ∏ multiplies over the points."),
    canvas=("my_line",),
    example="four_points",
    exercise=Exercise(N_("With σ = 1, find ln L for the least-squares line."), _answer_max_log_likelihood),
    derive=_derive_least_squares,
    mouse_instructions=N_("Point at a term to light its bar or square; select a point to make it point i."),
)
