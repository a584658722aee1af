"""Monte Carlo steps: the sampling distribution of the slope, and the central limit theorem."""

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.models.polynomial import build_line
from lsqgui.fitting.textbook import noise
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs
from lsqgui.lessons.framework.step import Button, Choice, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import join_readouts
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Boxes, Dots, Graph, Mark, Path, Segments
from lsqgui.report.numbers import format_number

NOISE = Choice("noise", N_("Noise"), (N_("Gaussian"), N_("Laplace"), N_("With outliers")))
SEED = Slider("seed", "", (0, 1e6), 0, integer=True)
SAMPLE_COUNT = Slider("drawn", "", (1, noise.SAMPLE_COUNT), 1, integer=True)
LEFT_HEIGHT, RIGHT_HEIGHT = Slider("true_left", "", (0, 10), 3), Slider("true_right", "", (0, 10), 7)
TERM_COUNT = Slider("terms", N_("Errors added, k"), (1, 30), 1, integer=True, playable=True)
SHAPE = Choice("shape", N_("Each error"), (N_("Flat"), N_("Lopsided"), N_("Two humps")), 1)
_HANDLE_X = 1.0, 9.0
"""The x values at which the true line has the heights LEFT_HEIGHT and RIGHT_HEIGHT."""
_MAX_INTERVALS, _SLOPE_HALF_RANGE = 25, 0.33


def _plot_latest_sample(inputs: StepInputs, slope: float) -> Plot:
    noise_type, seed, last_index = int(inputs[NOISE]), int(inputs[SEED]), int(inputs[SAMPLE_COUNT]) - 1
    true_line, x = build_line(_HANDLE_X[0], inputs[LEFT_HEIGHT], slope), noise.SAMPLE_X
    y = true_line(x) + noise.simulate_noise(noise_type, seed)[last_index]
    fit = build_line(float(x.mean()), float(y.mean()), float(noise.compute_least_squares_slope(x, y)))
    marks: list[Mark] = [Graph(true_line, "guess"), Graph(fit, "y_on_x"), Dots(x, y, "point", 3)]
    legend = [LegendEntry("guess", _("True line")), LegendEntry("y_on_x", _("Least Σe²"))]
    return Plot(
        View(-0.5, 10.5, -3, 13), marks, Axis("x"), Axis("y"), _("Sample {count}", count=last_index + 1), legend
    )


def _plot_intervals(slopes: Floats, margins: Floats, true_slope: float) -> Plot:
    """Plot the latest confidence intervals, newest first, colored by whether they cover `true_slope`."""
    slopes, margins = slopes[::-1][:_MAX_INTERVALS], margins[::-1][:_MAX_INTERVALS]
    heights, covers = -np.arange(len(slopes)), np.abs(slopes - true_slope) <= margins
    marks: list[Mark] = [Segments(true_slope, 0, 0, 1, "guess", 2, is_infinite=True)]
    styles: tuple[tuple[ColorRole, float], ...] = (("y_on_x", 1.5), ("x_on_y", 3.5))
    for mask, (color, width) in zip((covers, ~covers), styles, strict=True):
        marks += [
            Segments((slopes - margins)[mask], heights[mask], 2 * margins[mask], 0, color, width, dashed=False),
            Dots(slopes[mask], heights[mask], color, 3),
        ]
    view = View(true_slope - _SLOPE_HALF_RANGE, true_slope + _SLOPE_HALF_RANGE, -_MAX_INTERVALS, 1)
    return Plot(view, marks, Axis(_("slope a")), title=_("Each slope, ± its 95% margin"))


def _draw_repeated_sampling(inputs: StepInputs) -> StepFigure:
    """Draw the latest sample, the latest intervals, and a histogram of slopes for each estimator."""
    noise_type, seed, count = int(inputs[NOISE]), int(inputs[SEED]), int(inputs[SAMPLE_COUNT])
    slope = (inputs[RIGHT_HEIGHT] - inputs[LEFT_HEIGHT]) / (_HANDLE_X[1] - _HANDLE_X[0])
    errors = [values[:count] - 1 for values in noise.simulate_slopes(noise_type, seed)]
    margins = noise.simulate_margins(noise_type, seed)
    edges = np.linspace(-_SLOPE_HALF_RANGE, _SLOPE_HALF_RANGE, 34)
    counts = [np.histogram(values, edges)[0] for values in errors]
    view, edges = (
        View(slope - _SLOPE_HALF_RANGE, slope + _SLOPE_HALF_RANGE, 0, max(5, 1.08 * np.max(counts))),
        edges + slope,
    )
    plots = [_plot_latest_sample(inputs, slope), _plot_intervals(slope + errors[0], margins[:count], slope)]
    methods: tuple[tuple[str, ColorRole], ...] = ((_("Least Σe²"), "y_on_x"), (_("Least Σ|e|"), "green"))
    for (name, color), slope_errors, heights in zip(methods, errors, counts, strict=True):
        newest_counts = np.histogram(slope + slope_errors[-1:], edges)[0]
        marks: list[Mark] = [
            Boxes(edges[:-1], 0, edges[1:], heights, color, 0.45),
            Boxes(edges[:-1], heights - newest_counts, edges[1:], heights, color, 1.0),
            Segments(slope, 0, 0, 1, "guess", 2, is_infinite=True),
        ]
        title = _("{method}: SD {sd}", method=name, sd=f"{slope_errors.std(ddof=1):.3f}") if count > 1 else name
        slope_axis = Axis(_("slope a"), shared=color == "y_on_x")
        plots.append(Plot(view, marks, slope_axis, Axis(_("samples")), title))
    covered_count = int((np.abs(errors[0]) <= margins[:count]).sum())
    numbers = [
        join_readouts(
            _("True slope: {slope}", slope=format_number(slope)),
            _("Intervals that hold it: {held} of {count}", held=covered_count, count=count)
            + f" ({covered_count / count:.0%})",
        )
    ]
    handles = [
        Handle((_HANDLE_X[0], inputs[LEFT_HEIGHT]), lambda _x, y: {LEFT_HEIGHT.key: LEFT_HEIGHT.coerce(round(y, 1))}),
        Handle(
            (_HANDLE_X[1], inputs[RIGHT_HEIGHT]), lambda _x, y: {RIGHT_HEIGHT.key: RIGHT_HEIGHT.coerce(round(y, 1))}
        ),
    ]
    panel_rects = [(0, 0, 0.36, 1), (0.36, 0, 0.66, 1), (0.66, 0, 1, 0.43), (0.66, 0.43, 1, 1)]
    return StepFigure(Figure(plots, value_lines=numbers, panel_bounds=panel_rects), handles=handles)


def _make_sample_button(label: str, count: int) -> Button:
    return Button(label, lambda inputs: {SAMPLE_COUNT.key: SAMPLE_COUNT.coerce(inputs[SAMPLE_COUNT] + count)})


def _build_histogram(error_type: int, term_count: int) -> tuple[Mark, float]:
    """Return the density histogram of sums of `term_count` errors, and its maximum."""
    sums = noise.simulate_error_sums(error_type, term_count)
    counts, edges = np.histogram(sums, 40, (-4, 4))
    density = counts / (len(sums) * (edges[1] - edges[0]))
    return Boxes(edges[:-1], 0, edges[1:], density, "green", 0.55), float(density.max())


def _draw_central_limit(inputs: StepInputs) -> StepFigure:
    term_count, z = int(inputs[TERM_COUNT]), np.linspace(-4, 4, 81)
    (single_histogram, max_density), (sum_histogram, _max) = (
        _build_histogram(int(inputs[SHAPE]), count) for count in (1, term_count)
    )
    view, density_axis = View(-4, 4, 0, max(0.5, 1.05 * max_density)), Axis(_("density"))
    plots = [
        Plot(view, [single_histogram], Axis(_("error, in SDs")), density_axis, _("One error")),
        Plot(
            view,
            [sum_histogram, Path(z, noise.compute_gaussian_density(z), "y_on_x")],
            Axis(_("sum, in SDs")),
            density_axis,
            _("The sum, for k = {k}, against the Gaussian", k=term_count),
        ),
    ]
    formula = r"(\varepsilon_1+\cdots+\varepsilon_k)/\sqrt{k}\;\to\;N(0,1)"
    return StepFigure(Figure(plots, formula, panel_bounds=[(0, 0, 0.38, 1), (0.38, 0, 1, 1)]))


REPEATED_SAMPLING = Step(
    key="repeat",
    name=N_("Repeat"),
    question=N_("What does ± mean, and which method lands nearer?"),
    text=N_(
        "About 95 intervals in 100 hold the true slope. With uncorrelated errors of equal variance, least "
        "squares varies least of all weighted sums of y that are right on average: it is the best linear "
        "unbiased estimator."
    ),
    draw=_draw_repeated_sampling,
    task=Task(
        goal=N_("Draw 200 samples or more, then find a noise under which least squares loses."),
        is_met=lambda inputs: inputs[SAMPLE_COUNT] >= 200 and inputs[NOISE] > 0,
        success_message=N_(
            "The narrower heap wins. Least Σ|e| is not linear in y, so under heavy tails it can do better."
        ),
        hint=N_("Press “Draw 100” twice, then change the noise and compare the two SDs."),
    ),
    controls=(
        NOISE,
        _make_sample_button(N_("Draw a sample"), 1),
        _make_sample_button(N_("Draw 100"), 100),
        Button(N_("Start again"), lambda inputs: {SEED.key: inputs[SEED] + 1, SAMPLE_COUNT.key: 1}),
    ),
    symbols=N_("A simulation: 25 points a sample, with noise of SD 1. An orange interval misses the true slope."),
    canvas=None,
    mouse_instructions=N_("Drag the true line, and draw samples."),
)
CENTRAL_LIMIT = Step(
    key="many_errors",
    name=N_("Many errors"),
    question=N_("Why is noise so often Gaussian?"),
    text=N_(
        "A measurement's error is usually the sum of many small ones. If they are independent and alike, with finite "
        "variance, the sum nears a Gaussian whatever their shape: the central limit theorem."
    ),
    draw=_draw_central_limit,
    task=Task(
        goal=N_("Add up 25 errors or more."),
        is_met=lambda inputs: inputs[TERM_COUNT] >= 25,
        success_message=N_("The sum forgets the shape of its parts. Try another shape: it ends in the same bell."),
        hint=N_("Press Play, or drag the slider to its right-hand end."),
    ),
    controls=(TERM_COUNT, SHAPE),
    symbols=N_("A simulation. Each ε has mean 0 and SD 1; dividing by √k keeps the sum's SD at 1."),
    canvas=None,
    prediction=Prediction(
        question=N_("Thirty lopsided errors are added up. What shape has their sum?"),
        options=(N_("Even more lopsided"), N_("Flat"), N_("Nearly a bell")),
        correct_index=2,
        explanation=N_("A sum of thirty lopsided errors is nearly a bell: an extreme sum needs most of them to agree."),
    ),
)
