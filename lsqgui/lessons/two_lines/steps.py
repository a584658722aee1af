"""The steps on swapping the axes, the angle between the two lines, and regression to the mean."""

import math

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.result import FitResult
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError, require_result
from lsqgui.lessons.framework.step import Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import build_scatter_layer, join_readouts
from lsqgui.lessons.two_lines.deming import DEMING
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Arrow, Dots, Label, Mark, Path, Segments
from lsqgui.plot.marks.scatter_layer import Residuals
from lsqgui.report.numbers import format_correlation, format_number

SWAP = Slider("swap", N_("Swap the axes"), (0, 1), 0, playable=True)
CORRELATION = Slider("r", "r", (-1, 1), 0.8, playable=True)
Z_SCORE = Slider("distance", N_("x, in SDs from its mean"), (-3, 3), 2)
_MAX_POINTS = 60
_WEDGE_LENGTH = 2.5
"""In standard deviations."""


def _require_both_fits(inputs: StepInputs) -> tuple[FitResult, FitResult]:
    return inputs.fit, require_result(inputs.regression.x_on_y)


def _get_correlation(inputs: StepInputs) -> float:
    _require_both_fits(inputs)
    return inputs.regression.correlation or 0.0


def _draw_sd_line(inputs: StepInputs) -> list[Mark]:
    (x, y), (sx, sy) = inputs.regression.mean, inputs.regression.standard_deviations
    sy = math.copysign(sy, _get_correlation(inputs))
    return [
        Segments(x, y, sx, sy, "muted", 1.2, is_infinite=True),
        Label(x - 1.5 * sx, y - 1.5 * sy, _("SD line"), "muted", (-1, 1), has_background=True),
    ]


def _draw_axis_swap(inputs: StepInputs) -> StepFigure:
    """Draw the x~y fit, interpolated by `SWAP` towards its reflection about the diagonal."""
    (y_on_x, x_on_y), view, points = _require_both_fits(inputs), inputs.view, inputs.series_data.subsample(_MAX_POINTS)
    progress = (1 - math.cos(math.pi * inputs[SWAP])) / 2

    def transform(x: Floats, y: Floats) -> tuple[Floats, Floats]:
        u, v = (x - view.left) / view.width, (y - view.bottom) / view.height
        return u + progress * (v - u), v + progress * (u - v)

    left, right, bottom, top = view.left, view.right, view.bottom, view.top
    corners = transform(np.array([left, right, right, left]), np.array([bottom, bottom, top, top]))
    (x, y), (fitted_x, fitted_y) = transform(points.x, points.y), transform(x_on_y.curve(points.y), points.y)
    y_grid = np.linspace(bottom, top, 100)
    fitted = x_on_y.curve(y_grid)
    marks: list[Mark] = [
        Path(*corners, "muted", 0.5, 0.06),
        Segments(x, y, fitted_x - x, fitted_y - y, "x_on_y", 1.5, dashed=False),
        Path(*transform(np.where((left <= fitted) & (fitted <= right), fitted, np.nan), y_grid), "x_on_y"),
        Dots(x, y, "muted", 2.5),
    ]
    for name, corner in (("x", 1), ("y", 3)):
        end = float(corners[0][corner]), float(corners[1][corner])
        marks += [
            Arrow((0, 0), end, "text", 1.5),
            Label(*end, name, direction=(end[0] - end[1], end[1] - end[0]), font_size_offset=4),
        ]
    title = _("Swapped: the misses of x~y are upright") if progress > 0.99 else _("x~y alone, on a sheet to turn over")
    plot = Plot(View(-0.08, 1.08, -0.05, 1.1), marks, title=title, equal_scales=True)
    inverse_slope = x_on_y.values[0]
    numbers = [
        join_readouts(
            _("Slope of y~x: a = {a}", a=format_number(y_on_x.values[0])),
            _("Slope of x~y: 1/a′ = {a}", a=format_number(1 / inverse_slope) if inverse_slope else "∞"),
        )
    ]
    formula = r"y\sim x:\ \min\sum(y-a\,x-b)^2\qquad x\sim y:\ \min\sum(x-a'y-b')^2"
    remark = _("A sample of {count} points.", count=len(x)) if len(x) < inputs.series_data.n else ""
    scatter_layer = build_scatter_layer(inputs)
    overlay = [Residuals(scatter_layer, y_on_x.curve, "y_on_x"), Residuals(scatter_layer, x_on_y.curve, "x_on_y", True)]
    return StepFigure(Figure([plot], formula, numbers, remark), overlay)


def _generate_uncorrelated_samples() -> Floats:
    """Return two rows with sample mean 0, SD 1 and correlation 0, so that a combination of them has an exact r."""
    noise = np.random.default_rng(4).standard_normal((60, 2))
    return np.asarray(np.linalg.qr(noise - noise.mean(0))[0].T * math.sqrt(len(noise)))


_UNCORRELATED_SAMPLES = _generate_uncorrelated_samples()


def _draw_wedges(x: float, y: float, sx: float, sy: float, r: float) -> list[Mark]:
    """Return the two triangles between y~x and x~y, for means `x`, `y`, SDs `sx`, `sy` and correlation `r`."""
    sy = math.copysign(sy, r)
    return [
        Path([x, x + k * sx, x + k * sx * abs(r)], [y, y + k * sy * abs(r), y + k * sy], "selection", 0, 0.15)
        for k in (-_WEDGE_LENGTH, _WEDGE_LENGTH)
    ]


def _format_slope_product(inputs: StepInputs) -> str:
    a, inverse_slope = (fit.values[0] for fit in _require_both_fits(inputs))
    return f"a·a′ = {format_number(a)} × {format_number(inverse_slope)} = {format_correlation(a * inverse_slope)}"


def _draw_angle(inputs: StepInputs) -> StepFigure:
    """Draw both lines for synthetic standardized data with the selected correlation."""
    r, (x, noise) = round(inputs[CORRELATION], 2), _UNCORRELATED_SAMPLES
    marks: list[Mark] = [
        *_draw_wedges(0, 0, 1, 1, r),
        Dots(x, r * x + math.sqrt(1 - r * r) * noise, "muted", 2.5),
        Segments(0, 0, 1, math.copysign(1, r), "muted", 1.2, is_infinite=True),
        Segments(0, 0, 1, r, "y_on_x", 2.2, is_infinite=True),
        Segments(0, 0, r, 1, "x_on_y", 2.2, is_infinite=True),
    ]
    legend = [
        LegendEntry("y_on_x", _("y~x: slope r = {slope}", slope=format_number(r))),
        LegendEntry("x_on_y", _("x~y: slope 1/r = {slope}", slope=format_number(1 / r, 3) if r else "∞")),
        LegendEntry("muted", _("SD line")),
    ]
    angle = format_number(90 - 2 * math.degrees(math.atan(abs(r))), 3)
    title = _("A made-up cloud: the lines are {angle}° apart", angle=angle)
    plot = Plot(View(-3, 3, -3, 3), marks, Axis(_("x, in SDs")), Axis(_("y, in SDs")), title, legend, equal_scales=True)
    handle = Handle(
        (_WEDGE_LENGTH, _WEDGE_LENGTH * r),
        lambda _x, y: {CORRELATION.key: CORRELATION.coerce(y / _WEDGE_LENGTH)},
        color="y_on_x",
    )
    try:
        data_r = _get_correlation(inputs)
    except StepUnavailableError:  # the synthetic data can be drawn without the document's points
        return StepFigure(Figure([plot], r"a\,a'=r^2"), handles=[handle])
    numbers = [join_readouts(_("Your points:"), _format_slope_product(inputs), f"r = {format_correlation(data_r)}")]
    overlay = [
        *_draw_wedges(*inputs.regression.mean, *inputs.regression.standard_deviations, data_r),
        *_draw_sd_line(inputs),
    ]
    return StepFigure(Figure([plot], r"a\,a'=r^2", numbers), overlay, [handle])


def _draw_regression_to_mean(inputs: StepInputs) -> StepFigure:
    """Draw the z-scores z, rz and r²z that result from predicting y from x, and then x from that y."""
    r = _get_correlation(inputs)
    z = round(inputs[Z_SCORE], 2)
    x, y = inputs.regression.mean
    sx, sy = inputs.regression.standard_deviations
    start = (x + z * sx, y)
    predicted_y = (x + z * sx, y + r * z * sy)
    predicted_x = (x + r * r * z * sx, y + r * z * sy)
    stages: tuple[tuple[float, str, ColorRole], ...] = (
        (z, _("Start: x = {x}", x=format_number(start[0])), "text"),
        (r * z, _("It predicts y = {y}", y=format_number(predicted_y[1])), "y_on_x"),
        (r * r * z, _("That y predicts x = {x}", x=format_number(predicted_x[0])), "x_on_y"),
    )
    z_grid = np.linspace(-3.4, 3.4, 61)
    marks: list[Mark] = [Segments(0, -np.arange(len(stages)), 0, 0.4, "muted", 1.2)]
    for k, (z_score, text, color) in enumerate(stages):
        marks += [
            Path(z_grid, 0.4 * np.exp(-z_grid * z_grid / 2) - k, "muted", 0.5, 0.08),
            Label(3.4 if z < 0 else -3.4, 0.66 - k, text, color, (-1 if z < 0 else 1, 0), font_size_offset=1),
            Label(z_score, -k, f"   {format_number(z_score, 3)} SD   ", color, (math.copysign(1, z), -1.0)),
        ]
        if k:
            marks.append(Arrow((stages[k - 1][0], 1 - k), (z_score, -k), color))
    plot = Plot(View(-3.4, 3.4, -2.35, 0.85), marks, Axis(_("SDs from the mean")))
    handle = Handle((z, 0), lambda new_z, _y: {Z_SCORE.key: Z_SCORE.coerce(new_z)}, color="text")
    numbers = [
        join_readouts(
            f"r = {format_correlation(r)}",
            f"x̄ = {format_number(x)}",
            f"sx = {format_number(sx)}",
            f"ȳ = {format_number(y)}",
            f"sy = {format_number(sy)}",
        )
    ]
    overlay = [
        *_draw_sd_line(inputs),
        Arrow(start, predicted_y, "y_on_x", 3.5),
        Arrow(predicted_y, predicted_x, "x_on_y", 3.5),
    ]
    return StepFigure(Figure([plot], r"(\hat y-\bar y)/s_y=r\,(x-\bar x)/s_x", numbers), overlay, [handle])


def _answer_prediction(inputs: StepInputs) -> str:
    r, y, sy = _get_correlation(inputs), inputs.regression.mean[1], inputs.regression.standard_deviations[1]
    return f"ŷ = {format_number(y)} − ({format_number(r)}) × {format_number(sy)} = {format_number(y - r * sy)}"


STEPS = (
    Step(
        key="swap",
        name=N_("Distances"),
        question=N_("Why are there two lines?"),
        text=N_(
            "To predict y from x, make the upright misses small: that is y~x. To predict x from y, "
            "make the sideways misses small: that is x~y."
        ),
        draw=_draw_axis_swap,
        task=Task(
            goal=N_("Swap the axes all the way, and watch the orange misses."),
            is_met=lambda inputs: inputs[SWAP] > 0.97,
            success_message=N_("x~y is ordinary least squares with x and y in each other's roles."),
            hint=N_("Press Play, or drag the slider to its right-hand end."),
        ),
        controls=(SWAP,),
        symbols=N_("y~x is the line y = ax + b, and x~y is x = a′y + b′. min Σ means “make this sum least”."),
        canvas=("y_on_x", "x_on_y", "mean"),
        example="four_points",
    ),
    Step(
        key="angle",
        name=N_("Angle"),
        question=N_("When do the two lines agree?"),
        text=N_(
            "Both lines pass through the mean point, and open like scissors about the SD line, "
            "which moves one SD in y for each SD in x. They close only when r is 1 or −1."
        ),
        draw=_draw_angle,
        task=Task(
            goal=N_("Find an r at which x~y is four times as steep as y~x."),
            is_met=lambda inputs: abs(abs(inputs[CORRELATION]) - 0.5) < 0.025,
            success_message=N_("The slopes are r and 1/r, so their ratio is r². At r = 0.5 that is a quarter."),
            hint=N_("Drag the blue dot down, and compare the two slopes above the plot."),
        ),
        controls=(CORRELATION,),
        symbols=N_("r is the correlation. SD is the standard deviation, a typical distance from the mean."),
        canvas=("y_on_x", "x_on_y", "mean"),
        example="four_points",
        prediction=Prediction(
            question=N_("x and y are unrelated. How do the two lines lie?"),
            options=(N_("On top of each other"), N_("At right angles")),
            correct_index=1,
            explanation=N_("With x and y unrelated, the two lines are at right angles: each predicts only the mean."),
        ),
        exercise=Exercise(
            N_("From the slopes a and a′ of the two fits, find r."),
            lambda inputs: f"{_format_slope_product(inputs)};  r = {format_correlation(_get_correlation(inputs))}",
        ),
    ),
    DEMING,
    Step(
        key="regression",
        name=N_("To the mean"),
        question=N_("Why does a tall father predict a less tall son?"),
        text=N_(
            "Counted in SDs, each prediction lies nearer the mean, by the factor r. That holds in both directions, "
            "so going there and back does not return to the start."
        ),
        draw=_draw_regression_to_mean,
        task=Task(
            goal=N_("Find the x that predicts a y half an SD below its mean."),
            is_met=lambda inputs: abs(_get_correlation(inputs) * inputs[Z_SCORE] + 0.5) < 0.05,
            success_message=N_(
                "Short fathers predict less short sons too. The pull is towards the mean, not downwards."
            ),
            hint=N_("Drag the top dot across the mean, until the blue arrow ends at −0.5."),
        ),
        controls=(Z_SCORE,),
        symbols=N_("x̄ and ȳ are the means, sx and sy the SDs (dividing by n), and ŷ the predicted y."),
        canvas=("y_on_x", "x_on_y", "mean"),
        example="heights",
        prediction=Prediction(
            question=N_(
                "Tall fathers have, on average, sons less tall than themselves. And the fathers of tall sons are, on "
                "average…"
            ),
            options=(N_("taller than their sons"), N_("less tall than their sons")),
            correct_index=1,
            explanation=N_("A tall son predicts a less tall father: predictions move towards the mean both ways."),
        ),
        exercise=Exercise(N_("Predict y for an x that is 1 SD below its mean."), _answer_prediction),
    ),
)
