"""The coin steps: the likelihood of the heads probability θ, and its posterior under a Beta prior."""

import math

import numpy as np

from lsqgui.document.view import View
from lsqgui.fitting.textbook import bayes
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import Button, Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import join_readouts
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Label, Mark, Path, Segments
from lsqgui.plot.marks.discs import Discs
from lsqgui.report.numbers import format_number

_MAX_COUNT, _TRUE_THETA = 200, 0.7
HEADS = Slider("heads", N_("Heads, h"), (0, _MAX_COUNT), 2, integer=True)
TAILS = Slider("tails", N_("Tails, t"), (0, _MAX_COUNT), 0, integer=True)
ALPHA = Slider("alpha", N_("Prior α"), (1, 30), 3, integer=True)
BETA = Slider("beta", N_("Prior β"), (1, 30), 3, integer=True)
SELECTED_THETA = Slider("guessed", "", (0, 1), 0.8)
_THETA_GRID = np.linspace(0, 1, 201)
_PANEL_RECTS = [(0, 0, 0.3, 1), (0.3, 0, 1, 1)]


def _get_counts(inputs: StepInputs) -> tuple[int, int]:
    return int(inputs[HEADS]), int(inputs[TAILS])


def _make_toss_button(label: str, count: int) -> Button:
    def toss_coin(inputs: StepInputs) -> Settings:
        heads, tails = _get_counts(inputs)
        is_heads = bayes.simulate_coin_tosses(_TRUE_THETA, heads + tails, min(count, _MAX_COUNT - max(heads, tails)))
        return {HEADS.key: heads + int(is_heads.sum()), TAILS.key: tails + int((~is_heads).sum())}

    return Button(label, toss_coin)


_TOSS_BUTTONS = (
    _make_toss_button(N_("Toss once"), 1),
    _make_toss_button(N_("Toss 20 times"), 20),
    Button(N_("Start again"), lambda _inputs: {HEADS.key: 0, TAILS.key: 0}),
)


def _plot_coins(heads: int, tails: int) -> Plot:
    """Plot the heads and the tails as two grids of discs, which shrink as the counts grow."""
    column_count = max(1, math.ceil(math.sqrt(max(heads, tails) / 2)))
    marks: list[Mark] = []
    groups = (heads, _("Heads: {count}", count=heads), _("H")), (tails, _("Tails: {count}", count=tails), _("T"))
    for side, (count, name, letter) in enumerate(groups):
        row_index, column_index = np.divmod(np.arange(count), column_count)
        x, y = 1.15 * side + (column_index + 0.5) / column_count, (row_index + 0.5) / column_count
        marks += [
            Discs(x, y, 0.47 / column_count, "#c3cad3" if side else "#e8c252", letter),
            Label(1.15 * side + 0.5, 0, name, direction=(0, -1), font_size_offset=2),
        ]
    return Plot(View(-0.05, 2.2, -0.3, 2.1), marks, title=_("The tosses so far"), equal_scales=True)


def _format_mode(alpha: float, beta: float) -> str:
    """Format the mode of Beta(`alpha`, `beta`), which is undefined for the uniform distribution."""
    return format_number((alpha - 1) / (alpha + beta - 2) if alpha + beta > 2 else None, 3)


def _draw_likelihood(inputs: StepInputs) -> StepFigure:
    (heads, tails), theta = _get_counts(inputs), inputs[SELECTED_THETA]
    curve, likelihood = _THETA_GRID**heads * (1 - _THETA_GRID) ** tails, theta**heads * (1 - theta) ** tails
    marks: list[Mark] = [Path(_THETA_GRID, curve, "y_on_x", 3), Segments(theta, 0, 0, likelihood, "guess", 1.5)]
    view = View.from_limits(-0.02, 1.02, -0.04 * curve.max(), 1.08 * curve.max())
    plot = Plot(view, marks, Axis(_("θ, the chance of heads")), Axis(), _("Likelihood L(θ)"))
    factors = (
        f"{format_number(theta)}{_format_superscript(heads)} × {format_number(1 - theta)}{_format_superscript(tails)}"
    )
    numbers = [
        join_readouts(
            f"L({format_number(theta)}) = {factors} = {format_number(likelihood)}",
            _("largest at θ = h/(h + t) = {peak}", peak=_format_mode(heads + 1, tails + 1)),
        )
    ]
    figure = Figure(
        [_plot_coins(heads, tails), plot], r"L(\theta)=\theta^{h}(1-\theta)^{t}", numbers, panel_bounds=_PANEL_RECTS
    )
    handle = Handle(
        (theta, likelihood),
        lambda new_theta, _height: {SELECTED_THETA.key: SELECTED_THETA.coerce(round(new_theta, 2))},
        1,
    )
    return StepFigure(figure, handles=[handle])


def _format_superscript(exponent: int) -> str:
    return str(exponent).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _get_beta_parameters(inputs: StepInputs) -> list[tuple[float, float]]:
    """Return (α, β) of the prior, the normalized likelihood and the posterior."""
    (heads, tails), alpha, beta = _get_counts(inputs), inputs[ALPHA], inputs[BETA]
    return [(alpha, beta), (heads + 1, tails + 1), (alpha + heads, beta + tails)]


def build_bayes_legend() -> list[LegendEntry]:
    """Return the legend entries for the prior, the likelihood and the posterior."""
    return [
        LegendEntry("x_on_y", _("Prior")),
        LegendEntry("y_on_x", _("Likelihood")),
        LegendEntry("guess", _("Posterior"), swatch="area"),
    ]


def _format_modes(inputs: StepInputs) -> str:
    prior, likelihood, posterior = (_format_mode(*shape) for shape in _get_beta_parameters(inputs))
    return _(
        "Peaks: prior {prior}, likelihood {likelihood}, posterior {posterior}",
        prior=prior,
        likelihood=likelihood,
        posterior=posterior,
    )


def _draw_posterior(inputs: StepInputs) -> StepFigure:
    prior, likelihood, posterior = (
        bayes.compute_beta_density(_THETA_GRID, *shape) for shape in _get_beta_parameters(inputs)
    )
    marks = [
        Path(np.append(_THETA_GRID, [1, 0]), np.append(posterior, [0, 0]), "guess", 0, 0.2),
        Path(_THETA_GRID, prior, "x_on_y"),
        Path(_THETA_GRID, likelihood, "y_on_x"),
        Path(_THETA_GRID, posterior, "guess", 3, dashed=False),
    ]
    view = View(0, 1, 0, 1.06 * float(np.max([prior, likelihood, posterior])))
    plot = Plot(view, marks, Axis(_("θ, the chance of heads")), Axis(_("density")), legend_entries=build_bayes_legend())
    formula = r"p(\theta\mid h,t)\;\propto\;\theta^{\alpha-1}(1-\theta)^{\beta-1}\times\theta^{h}(1-\theta)^{t}"
    return StepFigure(
        Figure([_plot_coins(*_get_counts(inputs)), plot], formula, [_format_modes(inputs)], panel_bounds=_PANEL_RECTS)
    )


COIN = Step(
    key="coin",
    name=N_("Coin"),
    question=N_("Which coin best explains these tosses?"),
    text=N_(
        "Now there is a hypothesis for every θ from 0 to 1. Each head multiplies the likelihood by θ, and "
        "each tail by 1 − θ."
    ),
    draw=_draw_likelihood,
    task=Task(
        goal=N_("Enter one head and one tail, then drag the dot to the most likely θ."),
        is_met=lambda inputs: _get_counts(inputs) == (1, 1) and abs(inputs[SELECTED_THETA] - 0.5) < 0.035,
        success_message=N_("θ(1 − θ) is largest at ½. A single tail was enough to rule out θ = 1."),
        hint=N_("Type 1 beside both sliders. The curve becomes an arch; drag the dot to its top."),
    ),
    controls=(HEADS, TAILS, *_TOSS_BUTTONS),
    symbols=N_("h and t count the heads and the tails."),
    canvas=None,
    prediction=Prediction(
        question=N_("A coin lands heads twice. Which chance of heads makes that most likely?"),
        options=(N_("One half"), N_("Two thirds"), N_("One: always heads")),
        correct_index=2,
        explanation=N_("Two heads are most likely from a coin that always lands heads: θ² is largest at θ = 1."),
    ),
    mouse_instructions=N_("Enter tosses of your own, or toss this bent coin."),
)
COIN_PRIOR = Step(
    key="coin_prior",
    name=N_("Coin and prior"),
    question=N_("Should a few tosses convince us?"),
    text=N_(
        "Most coins are nearly fair, and a prior can say so. The posterior is prior × likelihood, scaled to area 1. "
        "Scaling the likelihood changes nothing, so it too is drawn with area 1."
    ),
    draw=_draw_posterior,
    task=Task(
        goal=N_("Toss until the data outweigh the prior: 60 tosses or more."),
        is_met=lambda inputs: sum(_get_counts(inputs)) >= 60,
        success_message=N_(
            "The posterior narrows and moves toward the likelihood. The coin tossed here really has θ = 0.7."
        ),
        hint=N_("Press “Toss 20 times” three times, and compare the three peaks."),
    ),
    controls=(ALPHA, BETA, *_TOSS_BUTTONS),
    symbols=N_("The Beta prior counts as α − 1 heads and β − 1 tails seen beforehand. ∝ means “is proportional to”."),
    canvas=None,
    exercise=Exercise(
        N_("With a prior of α = β = 5, where does the posterior peak for these tosses?"),
        lambda inputs: f"(h + 4)/(h + t + 8) = {_format_mode(inputs[HEADS] + 5, inputs[TAILS] + 5)}",
    ),
)
