"""The steps on the likelihood as a product of Gaussian densities, and on its logarithm as a sum of squares."""

import math

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.polynomial import convert_manual_line
from lsqgui.fitting.textbook import noise
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import Exercise, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.batched_marks import Polygons
from lsqgui.lessons.shared.components import Excerpt, compute_manual_loss, is_near_optimum, join_readouts
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Boxes, Label, Mark, Path, Segments
from lsqgui.plot.marks.highlight import Highlight
from lsqgui.report.numbers import format_number

SIGMA = Slider(
    "sigma",
    N_("Noise σ"),
    lambda inputs: (inputs.view.height / 100, inputs.view.height),
    lambda inputs: float(f"{inputs.view.height / 8:.2g}"),
    logarithmic=True,
)
_MAX_DENSITY_CURVES, _MAX_FACTORS = 20, 5
_Z_GRID = np.linspace(-3, 3, 31)
_PEAK_DENSITY = float(noise.compute_gaussian_density(0.0))


def format_from_log(log_value: float, digits: int = 4) -> str:
    """Format exp(`log_value`) to `digits` significant digits, even if it is outside the range of floats."""
    if abs(log_value) < 700:
        return format_number(math.exp(log_value), digits)
    if not abs(log_value) < 1e9:
        return f"exp({format_number(log_value)})"
    exponent, fraction = divmod(log_value / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.{digits - 1}e}".split("e")
    return f"{mantissa}e{format_number(exponent + int(carry), 12)}"


def compute_manual_log_likelihood(inputs: StepInputs) -> float:
    """Return ln L of the manual line for the current σ."""
    return float(noise.compute_log_likelihood(compute_manual_loss(inputs), inputs.regression.n, inputs[SIGMA]))


def _compute_residuals(inputs: StepInputs) -> tuple[Excerpt, Floats]:
    excerpt = Excerpt.from_inputs(inputs, _MAX_DENSITY_CURVES)
    return excerpt, excerpt.points.y - convert_manual_line(inputs.analysis.manual_line)(excerpt.points.x)


def draw_density_curves(inputs: StepInputs) -> list[Mark]:
    """Return a Gaussian curve centered on the manual line at each point, and a bar for the density at its y."""
    (excerpt, residuals), sigma = _compute_residuals(inputs), inputs[SIGMA]
    x, y, width = excerpt.points.x, excerpt.points.y, inputs.view.width / max(10, len(residuals)) / _PEAK_DENSITY
    x_offsets = width * np.append(noise.compute_gaussian_density(_Z_GRID), [0, 0])
    y_offsets = sigma * np.append(_Z_GRID, [3, -3])
    bar_lengths, marks = width * noise.compute_gaussian_density(residuals / sigma), list[Mark]()
    for key, point_x, point_y, bar_length in zip(
        excerpt.keys, x.tolist(), y.tolist(), bar_lengths.tolist(), strict=True
    ):
        marks.append(Highlight([key, "points"], (point_x, point_y), (point_x + max(bar_length, width / 20), point_y)))
    curves = Polygons(x[:, None] + x_offsets, (y - residuals)[:, None] + y_offsets, "guess", 1.0, 0.1, 0.6)
    return [curves, *marks, Segments(x, y, bar_lengths, 0, "green", 5, dashed=False)]


def _compute_log_likelihood_ratio(inputs: StepInputs) -> float:
    """Return ln(L / max L) for the manual line."""
    excess_loss = max(compute_manual_loss(inputs) - inputs.regression.compute_sums_of_squares(centered=True)[2], 0.0)
    return -excess_loss / inputs[SIGMA] / inputs[SIGMA] / 2


def _draw_densities(inputs: StepInputs) -> StepFigure:
    """Draw each point's density as a bar, and their product L relative to its maximum."""
    (excerpt, residuals), sigma = _compute_residuals(inputs), inputs[SIGMA]
    densities = noise.compute_gaussian_density(residuals, sigma)
    positions = np.arange(len(residuals))
    peak = _PEAK_DENSITY / sigma
    factors = [
        format_from_log(log_density, 4) for log_density in noise.compute_log_likelihood(residuals**2, 1, sigma).tolist()
    ]
    marks: list[Mark] = [
        Boxes(positions - 0.3, 0, positions + 0.3, peak, "muted", 0.07),
        Boxes(positions - 0.3, 0, positions + 0.3, densities, "green", 0.6),
    ]
    for index, (key, density) in enumerate(zip(excerpt.keys, densities.tolist(), strict=True)):
        marks += [
            Highlight([key], (index - 0.3, 0), (index + 0.3, peak), is_box=True),
            Label(index, 0, str(excerpt.rows[index] + 1), "muted", (0, -1)),
        ]
        if len(positions) <= _MAX_FACTORS:
            marks.append(Label(index, density, factors[index], direction=(0, 1)))
            marks.append(Label(index - 0.5, peak / 2, "×" if index else "", direction=(0, 0), font_size_offset=4))
    view = View.from_limits(-0.6, len(positions) - 0.4, -0.08 * peak, 1.1 * peak)
    density_plot = Plot(
        view, marks, Axis(_("point"), has_tick_labels=False), Axis(), _("Each point's density p"), grid=False
    )
    relative_likelihood = math.exp(_compute_log_likelihood_ratio(inputs))
    gauge: list[Mark] = [
        Boxes(-0.3, 0, 0.3, 1, "muted", 0.07, 1.0),
        Boxes(-0.3, 0, 0.3, relative_likelihood, "guess", 0.55),
        Label(0, 1, _("largest possible"), "muted", (0, 1)),
        Label(
            0,
            relative_likelihood,
            f"{relative_likelihood:.0%}" if relative_likelihood >= 0.005 else "< 1%",
            direction=(0, 1 if relative_likelihood < 0.5 else -1),
            font_size_offset=3,
        ),
    ]
    product_plot = Plot(
        View(-0.6, 0.6, -0.08, 1.1), gauge, Axis(_("my line"), has_tick_labels=False), title=_("Their product L")
    )
    product_text = f"{' × '.join(factors)} = " if inputs.series_data.n <= _MAX_FACTORS else ""
    figure = Figure(
        [density_plot, product_plot],
        r"p_i=\exp(-e_i^2/(2\sigma^2))\,/\,(\sqrt{2\pi}\,\sigma)",
        [f"L = {product_text}{format_from_log(compute_manual_log_likelihood(inputs), 3)}"],
        excerpt.remark,
        panel_bounds=[(0, 0, 0.74, 1), (0.74, 0, 1, 1)],
    )
    return StepFigure(figure, draw_density_curves(inputs))


def _compute_ml_sigma(inputs: StepInputs) -> float:
    """Return √(f/n), the maximum-likelihood σ for the manual line."""
    return math.sqrt(compute_manual_loss(inputs) / inputs.regression.n)


def _draw_logarithm(inputs: StepInputs) -> StepFigure:
    """Draw the density p and the cost −ln p against the residual."""
    (excerpt, residuals), sigma, max_residual = _compute_residuals(inputs), inputs[SIGMA], 0.55 * inputs.view.height
    residual_grid = np.sort(np.append(np.linspace(-max_residual, max_residual, 41), sigma * _Z_GRID))
    min_cost = -float(noise.compute_log_likelihood(0.0, 1, sigma))
    densities = noise.compute_gaussian_density(residuals, sigma)
    costs, curve = (min_cost + np.square(e / sigma) / 2 for e in (residuals, residual_grid))
    cost_range = max(float(np.square(max_residual / sigma)) / 2, 1.0)
    density_marks: list[Mark] = [
        Path(residual_grid, noise.compute_gaussian_density(residual_grid, sigma), "text"),
        Segments(residuals, 0, 0, densities, "green", 5, dashed=False),
    ]
    cost_marks: list[Mark] = [
        Segments(0, min_cost, 1, 0, "muted", is_infinite=True),
        Label(0, min_cost, "ln(√(2π)σ)", "muted", (0, -1)),
        Path(residual_grid, curve, "text"),
        Segments(residuals, min_cost, 0, costs - min_cost, "guess", 5, dashed=False),
    ]
    for index, (key, residual) in enumerate(zip(excerpt.keys, residuals.tolist(), strict=True)):
        for marks, low, high, side in (
            (density_marks, 0.0, densities[index], 1),
            (cost_marks, min_cost, costs[index], -1),
        ):
            label = Label(
                residual, high, str(excerpt.rows[index] + 1), direction=(side * math.copysign(1, residual), 1)
            )
            marks += [
                Highlight([key], (residual, low), (residual, high)),
                *([label] if len(residuals) <= _MAX_FACTORS else []),
            ]
    residual_axis = Axis(_("miss e"))
    plots = [
        Plot(
            View.from_limits(-max_residual, max_residual, 0, 1.1 * _PEAK_DENSITY / sigma),
            density_marks,
            residual_axis,
            Axis(),
            _("p: a bell"),
        ),
        Plot(
            View.from_limits(-max_residual, max_residual, min_cost - cost_range / 9, min_cost + cost_range),
            cost_marks,
            residual_axis,
            Axis(),
            _("−ln p: a parabola"),
        ),
    ]
    numbers = [
        join_readouts(
            _("My line") + ":",
            f"f = {format_number(compute_manual_loss(inputs))}",
            f"ln L = {format_number(compute_manual_log_likelihood(inputs))}",
            f"√(f/n) = {format_number(_compute_ml_sigma(inputs))}",
        )
    ]
    figure = Figure(plots, r"-\ln p_i=\ln(\sqrt{2\pi}\,\sigma)+e_i^2/(2\sigma^2)", numbers, excerpt.remark)
    return StepFigure(figure, excerpt.highlight_residuals(convert_manual_line(inputs.analysis.manual_line), True))


def _answer_sigmas(inputs: StepInputs) -> str:
    fit, n = inputs.fit, inputs.regression.n
    return (
        f"f = {format_number(fit.sse)};  √(f/n) = {format_number(math.sqrt(fit.sse / n))};  "
        f"s = {format_number(fit.residual_sd)}"
    )


DENSITIES = Step(
    key="bells",
    name=N_("Bells"),
    question=N_("If my line were true, how likely are these points?"),
    text=N_(
        "Suppose each y is my line plus Gaussian noise. A bell shows where a point could have landed, and the green "
        "bar is the density where it did. The product of the bars is my line's likelihood, L."
    ),
    draw=_draw_densities,
    task=Task(
        goal=N_("Move my line until the product L is as large as you can make it."),
        is_met=is_near_optimum,
        success_message=N_("That is the least-squares line again. The next two steps show why."),
        hint=N_("One tiny bar ruins the whole product. Lengthen the shortest bar first."),
    ),
    controls=(SIGMA,),
    symbols=N_("eᵢ is point i's miss. σ is the noise's standard deviation (SD), the width of the bell."),
    canvas=("my_line",),
    example="four_points",
)
LOGARITHM = Step(
    key="logarithm",
    name=N_("Logarithm"),
    question=N_("Where do the squares come from?"),
    text=N_(
        "Take −ln of a bell and it becomes a parabola. Each point then costs a fixed amount, plus its squared"
        " miss divided by 2σ²: the pink bar. The costs add up to −ln L, so ln L rises as f falls."
    ),
    draw=_draw_logarithm,
    task=Task(
        goal=N_("Leave my line where it is, and change σ until ln L is largest."),
        is_met=lambda inputs: math.isclose(inputs[SIGMA], _compute_ml_sigma(inputs), rel_tol=0.06),
        success_message=N_(
            "The most likely σ² is f/n. A fit reports s² = f/(n − 2), since fitting a and b shrinks the misses."
        ),
        hint=N_("Too narrow a bell misses the points, and too wide a bell is low everywhere. Try σ near √(f/n)."),
    ),
    controls=(SIGMA,),
    symbols=N_("ln is the natural logarithm. f = Σe², over the n points."),
    canvas=("my_squares",),
    example="four_points",
    prediction=Prediction(
        question=N_("You make the bells twice as wide. What happens to the most likely line?"),
        options=(N_("It gets flatter"), N_("It stays where it is"), N_("It gets steeper")),
        correct_index=1,
        explanation=N_("Wider bells leave the most likely line where it is, since σ scales every square alike."),
    ),
    exercise=Exercise(
        N_("For the least-squares line, find the most likely σ = √(f/n) and the reported s = √(f/(n − 2))."),
        _answer_sigmas,
    ),
)
