"""The steps that show Bayes' theorem as areas, and derive it from conditional probability."""

from collections.abc import Sequence

from lsqgui.document.view import View
from lsqgui.fitting.textbook import bayes
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.algebra import Equation, make_symbol, name_term
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import NOTATION, Exercise, Handle, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import make_derivation_task
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Boxes, Label, Mark
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

P_A = Slider("chance", "P(A)", (0.01, 0.99), 0.3)
P_B_GIVEN_A = Slider("if_so", "P(B | A)", (0.01, 1), 0.8)
P_B_GIVEN_NOT_A = Slider("if_not", N_("P(B | not A)"), (0.01, 1), 0.2)
_COLORS: tuple[ColorRole, ColorRole] = ("y_on_x", "x_on_y")


def plot_probability_square(
    prior: float, p_b_given_a: float, p_b_given_not_a: float, names: Sequence[str], title: str
) -> Plot:
    """Plot the unit square as two columns labeled `names`: widths are priors, and shaded heights are likelihoods."""
    marks: list[Mark] = []
    for side, (left, right, height) in enumerate(((0.0, prior, p_b_given_a), (prior, 1.0, p_b_given_not_a))):
        color, center = _COLORS[side], (left + right) / 2
        marks += [
            Boxes(left, 0, right, 1, color, 0.04, 1.0),
            Boxes(left, 0, right, height, color, 0.35, 1.0),
            Highlight([f"column{side}"], (left, 0), (right, 1), is_box=True),
            Highlight([f"shaded{side}", "shaded"], (left, 0), (right, height), is_box=True),
            Label(side, 1.01, names[side], color, (0.01 - 0.02 * side, 1)),
        ]
        if right - left > 0.12 and height > 0.1:
            marks.append(
                Label(
                    center, height / 2.5, format_number((right - left) * height), direction=(0, 0), font_size_offset=2
                )
            )
    return Plot(View(-0.12, 1.12, -0.06, 1.1), marks, title=title, equal_scales=True)


def _get_probabilities(inputs: StepInputs) -> tuple[float, float, float]:
    return inputs[P_A], inputs[P_B_GIVEN_A], inputs[P_B_GIVEN_NOT_A]


def _make_setting(slider: Slider, value: float) -> Settings:
    return {slider.key: slider.coerce(round(value, 2))}


def _make_handles(inputs: StepInputs) -> list[Handle]:
    prior, p_b_given_a, p_b_given_not_a = _get_probabilities(inputs)
    return [
        Handle((prior, 0), lambda x, _y: _make_setting(P_A, x)),
        Handle((prior / 2, p_b_given_a), lambda _x, y: _make_setting(P_B_GIVEN_A, y), color=_COLORS[0]),
        Handle(((1 + prior) / 2, p_b_given_not_a), lambda _x, y: _make_setting(P_B_GIVEN_NOT_A, y), color=_COLORS[1]),
    ]


def _format_posterior(prior: float, p_b_given_a: float, p_b_given_not_a: float) -> str:
    joint, other_joint = format_number(prior * p_b_given_a), format_number((1 - prior) * p_b_given_not_a)
    _evidence, posterior = bayes.compute_posterior(prior, p_b_given_a, p_b_given_not_a)
    return f"P(A | B) = {joint} / ({joint} + {other_joint}) = {format_number(posterior, 3)}"


def _draw_areas(inputs: StepInputs) -> StepFigure:
    posterior, names = bayes.compute_posterior(*_get_probabilities(inputs))[1], (_("A: ill"), _("not A: well"))
    plots = [
        plot_probability_square(*_get_probabilities(inputs), names, _("Everyone. Shaded is B: tests positive")),
        plot_probability_square(posterior, 1, 1, names, _("Only those who test positive, stretched to area 1")),
    ]
    return StepFigure(
        Figure(plots, value_lines=[_format_posterior(*_get_probabilities(inputs))]), handles=_make_handles(inputs)
    )


def _derive_theorem(inputs: StepInputs) -> list[Equation]:
    prior, p_b_given_a, p_b_given_not_a = _get_probabilities(inputs)
    evidence, posterior = bayes.compute_posterior(prior, p_b_given_a, p_b_given_not_a)
    p_a, p_other = make_symbol("P(A_1)", prior, "column0"), make_symbol("P(A_2)", 1 - prior, "column1")
    b_given_a = make_symbol(r"P(B\mid A_1)", p_b_given_a, "shaded0")
    b_given_other = make_symbol(r"P(B\mid A_2)", p_b_given_not_a, "shaded1")
    joint = make_symbol(r"P(A_1\cap B)", prior * p_b_given_a, "shaded0")
    p_b, a_given_b = make_symbol("P(B)", evidence, "shaded"), make_symbol(r"P(A_1\mid B)", posterior, "shaded0")
    total = name_term(r"\sum P(B\mid A_j)\,P(A_j)", b_given_a * p_a + b_given_other * p_other, "shaded")
    return [
        Equation(_("Conditional probability: once B is seen, only the shaded part is left."), [a_given_b, joint / p_b]),
        Equation(
            _("The same definition, the other way round: the shaded share of A₁'s column."), [b_given_a, joint / p_a]
        ),
        Equation(
            _("Multiply line 2 by P(A₁). The product rule: area is height times width."), [joint, b_given_a * p_a]
        ),
        Equation(
            _("Total probability: exactly one of the n hypotheses is true, so their shaded parts add up."), [p_b, total]
        ),
        Equation(
            _("Put lines 3 and 4 into line 1. Bayes' theorem: likelihood times prior, scaled to add up to 1."),
            [a_given_b, b_given_a * p_a / total],
        ),
    ]


def _draw_theorem(inputs: StepInputs) -> StepFigure:
    plot = plot_probability_square(*_get_probabilities(inputs), ("A₁", "A₂"), _("Shaded: B happens"))
    return StepFigure(
        Figure([plot, inputs.derivation], panel_bounds=[(0, 0, 0.3, 1), (0.3, 0, 1, 1)]), handles=_make_handles(inputs)
    )


AREAS = Step(
    key="areas",
    name=N_("Areas"),
    question=N_("The test is positive. How likely is the illness?"),
    text=N_(
        "Probability goes from a model to data: if you are ill, how often is the test positive? Statistics "
        "goes back, from data to a model: it is positive, so are you ill?"
    ),
    draw=_draw_areas,
    task=Task(
        goal=N_("Keep P(B | A) at 0.8 or more, but bring P(A | B) below 0.25."),
        is_met=lambda inputs: (
            inputs[P_B_GIVEN_A] >= 0.8 and bayes.compute_posterior(*_get_probabilities(inputs))[1] < 0.25
        ),
        success_message=N_(
            "P(A | B) is not P(B | A). Where false alarms outnumber the ill, a positive test proves little."
        ),
        hint=N_("Make the illness rare: drag the dot on the bottom edge to the left."),
    ),
    controls=(P_A, P_B_GIVEN_A, P_B_GIVEN_NOT_A),
    symbols=N_(
        "P(A), the chance of A, is its column's width. P(B | A), the chance of B given A, is the shaded height."
    ),
    canvas=None,
    exercise=Exercise(
        N_("With the same test, find P(A | B) if only 1 person in 100 is ill."),
        lambda inputs: _format_posterior(0.01, inputs[P_B_GIVEN_A], inputs[P_B_GIVEN_NOT_A]),
    ),
    mouse_instructions=N_("Drag the edges, and compare the shaded areas."),
)
THEOREM = Step(
    key="theorem",
    name=N_("Theorem"),
    question=N_("How do we turn P(B | A) into P(A | B)?"),
    text=N_(
        "P(A₁) is the prior, what we believed before. P(B | A₁) is the likelihood, and P(A₁ | B) the "
        "posterior, what we believe after seeing B."
    ),
    draw=_draw_theorem,
    task=make_derivation_task(
        N_("Unfold every line, then write them with your own numbers."),
        N_("The denominator is the same for every hypothesis: the posterior is proportional to likelihood × prior."),
    ),
    controls=(NOTATION,),
    symbols=N_("∩ means “and”. Σ adds over the hypotheses A₁ … Aₙ. Here n = 2: A₁ is A, and A₂ is not A."),
    canvas=None,
    derive=_derive_theorem,
    mouse_instructions=N_("Point at a term to light its area."),
)
