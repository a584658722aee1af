"""The urn step: Bayes' theorem for two draws without replacement, compared with a simulation."""

import numpy as np

from lsqgui.arrays import Floats, Mask
from lsqgui.document.view import View
from lsqgui.fitting.textbook import bayes
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import AnswerField, Button, Exercise, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.posterior.theorem import plot_probability_square
from lsqgui.plot.figures.axes import Plot
from lsqgui.plot.figures.board import Grid, GridPanel
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Boxes, Label, Mark, Path
from lsqgui.plot.marks.discs import Discs
from lsqgui.report.numbers import format_number

WHITE = Slider("white", N_("White, w"), (1, 12), 4, integer=True)
BLACK = Slider("black", N_("Black, k"), (1, 12), 2, integer=True)
TRIALS = Slider("trials", "", (0, 10_000), 7, integer=True)
"""The first 7 trials give 2/4, which is below the prior, as the prediction states, but is not the exact answer."""
_COLUMN_COUNT, _ROW_COUNT = 3, 8


def _draw_balls(x: Floats, y: Floats, is_white: Mask, radius: float) -> list[Mark]:
    return [Discs(x[mask], y[mask], radius, color) for mask, color in ((is_white, "white"), (~is_white, "black"))]


def _get_counts(inputs: StepInputs) -> tuple[int, int]:
    return int(inputs[WHITE]), int(inputs[BLACK])


def _compute_posterior(inputs: StepInputs) -> float:
    return bayes.compute_posterior(*bayes.compute_urn_probabilities(*_get_counts(inputs)))[1]


ANSWER = AnswerField("urn_answer", "P(W₁ | W₂)", _compute_posterior)


def _plot_urn(white_count: int, black_count: int) -> Plot:
    column_count = 3 if white_count + black_count <= 12 else 4
    row_index, column_index = np.divmod(np.arange(white_count + black_count), column_count)
    is_white, size = np.random.default_rng(0).permutation(white_count + black_count) < white_count, 3 / column_count
    outline = Path(
        [0.6, 0.6, -0.1, -0.1, 3.1, 3.1, 2.4, 2.4], [5.2, 4.9, 4.5, -0.1, -0.1, 4.5, 4.9, 5.2], "muted", 2, 0.2
    )
    marks: list[Mark] = [
        outline,
        *_draw_balls((column_index + 0.5) * size, (row_index + 0.5) * size, is_white, 0.47 * size),
    ]
    return Plot(View(-0.3, 3.3, -0.3, 5.4), marks, title=_("The urn"), equal_scales=True)


def _plot_trials(is_first_white: Mask, is_second_white: Mask) -> Plot:
    """Plot the latest trials in a grid. Those with a white second ball get a frame, colored by the first ball."""
    max_trials = _COLUMN_COUNT * _ROW_COUNT
    is_first_white, is_second_white = is_first_white[-max_trials:], is_second_white[-max_trials:]
    row_index, column_index = np.divmod(np.arange(len(is_first_white)), _COLUMN_COUNT)
    x, y = 3.0 * column_index, -1.4 * row_index
    marks: list[Mark] = [
        Boxes(
            x[mask] - 0.7, y[mask] - 0.6, x[mask] + 1.7, y[mask] + 0.6, "y_on_x" if was_white else "x_on_y", 0.35, 1.0
        )
        for was_white in (True, False)
        for mask in [is_second_white & (is_first_white == was_white)]
    ]
    marks.extend(_draw_balls(np.append(x, x + 1), np.append(y, y), np.append(is_first_white, is_second_white), 0.44))
    if not len(is_first_white):
        marks.append(Label(3.5, -5, _("Nothing drawn yet."), "muted", (0, 0)))
    return Plot(View(-1, 8, -10.6, 0.8), marks, title=_("Latest draws: first, second"), equal_scales=True)


def _draw_urn(inputs: StepInputs) -> StepFigure:
    (white_count, black_count), trials = _get_counts(inputs), int(inputs[TRIALS])
    prior, likelihood_if_white, likelihood_if_black = bayes.compute_urn_probabilities(white_count, black_count)
    total = white_count + black_count
    is_first_white, is_second_white = bayes.simulate_urn_draws(white_count, black_count, trials)
    answer = ANSWER.format_answer(inputs)
    products = prior * likelihood_if_white, (1 - prior) * likelihood_if_black
    table = [
        [_("First ball"), _("White"), _("Black"), _("Sum")],
        [_("Prior"), f"{white_count}/{total}", f"{black_count}/{total}", "1"],
        [
            _("Likelihood"),
            f"{white_count - 1}/{total - 1}",
            f"{white_count}/{total - 1}",
            f"{2 * white_count - 1}/{total - 1}",
        ],
        [_("Product"), *map(format_number, (*products, sum(products)))],
        [_("Posterior"), answer, "?" if answer == "?" else format_number(1 - _compute_posterior(inputs), 6), "1"],
    ]
    second_white_count, both_white_count = int(is_second_white.sum()), int((is_first_white & is_second_white).sum())
    summary = _(
        "Draws: {trials}. Second ball white (framed): {kept}. Of those, first ball white (blue): {both}.",
        trials=trials,
        kept=second_white_count,
        both=both_white_count,
    )
    panels: list[Plot | GridPanel] = [
        _plot_urn(white_count, black_count),
        _plot_trials(is_first_white, is_second_white),
        plot_probability_square(
            prior, likelihood_if_white, likelihood_if_black, (_("White"), _("Black")), _("Shaded: second ball white")
        ),
        GridPanel([[Grid(table, has_totals_row=True, column_keys=("", "shaded0", "shaded1", "shaded"))]]),
    ]
    figure = Figure(
        panels,
        r"P(W_1\mid W_2)=P(W_2\mid W_1)\,P(W_1)/P(W_2)" + ("" if answer == "?" else "=(w-1)/(w+k-1)"),
        [
            summary
            + (
                f"   {both_white_count}/{second_white_count} = "
                f"{format_number(both_white_count / second_white_count, 3)}"
                if second_white_count
                else ""
            )
        ],
        panel_bounds=[(0, 0, 0.16, 1), (0.16, 0, 0.39, 1), (0.39, 0, 0.67, 1), (0.67, 0, 1, 1)],
    )
    return StepFigure(figure)


def _make_trial_button(label: str, count: int) -> Button:
    return Button(label, lambda inputs: {TRIALS.key: TRIALS.coerce(inputs[TRIALS] + count)})


URN = Step(
    key="urn",
    name=N_("Urn"),
    question=N_("The second ball is white. What was the first?"),
    text=N_(
        "Two balls are drawn, the first not put back. Multiply each prior by its likelihood, the chance of a white "
        "second ball, then divide by the sum of the products. The likelihoods need not add up to 1."
    ),
    draw=_draw_urn,
    task=Task(
        goal=N_("Work out the posterior P(W₁ | W₂), then check it with 100 draws or more."),
        is_met=lambda inputs: ANSWER.is_correct(inputs) and inputs[TRIALS] >= 100,
        success_message=N_("The draws settle near your answer. A later event can tell us about an earlier one."),
        hint=N_("Divide the white column's product by the sum of the products. Type it in, and press “Draw 100”."),
    ),
    controls=(
        WHITE,
        BLACK,
        ANSWER,
        _make_trial_button(N_("Draw two balls"), 1),
        _make_trial_button(N_("Draw 100"), 100),
        Button(N_("Start again"), lambda _inputs: {TRIALS.key: 0}),
    ),
    symbols=N_("W₁: the first ball is white. W₂: the second is. The urn holds w white and k black balls."),
    canvas=None,
    prediction=Prediction(
        question=N_(
            "You draw two balls without putting the first back, and see only the second: white. The chance that "
            "the first was white…"
        ),
        options=(N_("goes up"), N_("stays the same"), N_("goes down")),
        correct_index=2,
        explanation=N_(
            "A white second ball makes a white first less likely: it leaves one white fewer for the first draw."
        ),
    ),
    exercise=Exercise(
        N_("Complete the table's last row."),
        lambda inputs: f"{format_number(_compute_posterior(inputs))};  {format_number(1 - _compute_posterior(inputs))}",
        covers_answer_fields=True,
    ),
)
