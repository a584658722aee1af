"""The step on Deming regression, which moves from x~y to y~x as δ = σy²/σx² increases."""

import math

import numpy as np

from lsqgui.arrays import Floats
from lsqgui.document.view import View
from lsqgui.fitting.textbook.loss_surface import UNIT_CIRCLE
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import StepInputs, StepUnavailableError, require_result
from lsqgui.lessons.framework.step import Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import build_scatter_layer, join_readouts
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Arrow, Graph, Label, Mark, Path, Segments
from lsqgui.plot.marks.scatter_layer import ObliqueResiduals
from lsqgui.report.numbers import format_number

_DECADES = 3


def _get_default_delta(inputs: StepInputs) -> float:
    """Return the squared aspect ratio of the view, rounded to a power of 10."""
    ratio = min(max(inputs.view.height / inputs.view.width, 1e-70), 1e70)
    return float(10.0 ** round(2 * math.log10(ratio)))


DELTA = Slider(
    "delta",
    "δ",
    lambda inputs: (_get_default_delta(inputs) / 10**_DECADES, _get_default_delta(inputs) * 10**_DECADES),
    _get_default_delta,
    logarithmic=True,
    playable=True,
)


def _compute_limiting_slopes(inputs: StepInputs) -> tuple[float, float]:
    """Return dy/dx for y~x and for x~y."""
    slope, inverse_slope = inputs.fit.values[0], require_result(inputs.regression.x_on_y).values[0]
    if not inverse_slope:
        raise StepUnavailableError(_("x and y are uncorrelated, so no slope lies between the two lines."))
    return slope, 1 / inverse_slope


def _compute_deming_slopes(inputs: StepInputs, deltas: Floats) -> Floats:
    """Return the Deming slope for each of `deltas`, using the form of the quadratic root that avoids cancellation."""
    (sx, sy), r = inputs.regression.standard_deviations, inputs.regression.correlation or 0.0
    ratios = deltas * (sx / sy) * (sx / sy)
    difference = 1 - ratios
    root = np.hypot(difference, 2 * r * np.sqrt(ratios))
    return np.asarray(
        sy / sx * np.where(difference > 0, (difference + root) / (2 * r), 2 * r * ratios / (root - difference))
    )


def _plot_error_ellipse(delta: float) -> Plot:
    sx, sy = np.array([1, math.sqrt(delta)]) / max(1, math.sqrt(delta))
    marks: list[Mark] = [
        Path(sx * UNIT_CIRCLE.real, sy * UNIT_CIRCLE.imag, "green", 1.5, 0.15, dashed=False),
        Arrow((0, 0), (sx, 0), "x_on_y"),
        Arrow((0, 0), (0, sy), "y_on_x"),
        Label(sx, 0, "σx", "x_on_y", (1, 0)),
        Label(0, sy, "σy", "y_on_x", (0, 1)),
    ]
    return Plot(View(-1.1, 1.5, -1.3, 1.3), marks, title=_("One point's error"), equal_scales=True)


def _draw_deming(inputs: StepInputs) -> StepFigure:
    """Plot the Deming slope against log₁₀ δ, beside the error ellipse for the current δ."""
    y_on_x_slope, x_on_y_slope = _compute_limiting_slopes(inputs)
    delta = inputs[DELTA]
    log_default = math.log10(_get_default_delta(inputs))
    fit, low, high = require_result(inputs.regression.fit_deming(delta)), log_default - _DECADES, log_default + _DECADES
    log_deltas, sign = np.linspace(low, high, 61), math.copysign(1, y_on_x_slope)
    marks: list[Mark] = [
        Segments(0, y_on_x_slope, 1, 0, "y_on_x", 1.5, is_infinite=True),
        Segments(0, x_on_y_slope, 1, 0, "x_on_y", 1.5, is_infinite=True),
        Label(low, y_on_x_slope, "y~x", "y_on_x", (1, sign)),
        Label(high, x_on_y_slope, "x~y", "x_on_y", (-1, -sign)),
        Path(log_deltas, _compute_deming_slopes(inputs, 10**log_deltas), "green", dashed=False),
    ]
    plot = Plot(
        View.from_padded_bounds(low, high, y_on_x_slope, x_on_y_slope), marks, Axis(_("log₁₀ δ")), Axis(_("slope a"))
    )
    handle = Handle(
        (math.log10(delta), fit.values[0]),
        lambda log_delta, _a: {DELTA.key: 10 ** min(max(log_delta, low), high)},
        color="green",
    )
    numbers = [join_readouts(f"δ = {format_number(delta, 3)}", f"a = {format_number(fit.values[0])}")]
    formula = r"\min\sum\frac{(y-a\,x-b)^2}{\delta+a^2},\qquad \delta=\sigma_y^2/\sigma_x^2"
    figure = Figure(
        [plot, _plot_error_ellipse(delta)], formula, numbers, panel_bounds=[(0, 0, 0.68, 1), (0.68, 0, 1, 1)]
    )
    overlay: list[Mark] = [
        ObliqueResiduals(build_scatter_layer(inputs), fit, "green"),
        Graph(fit.curve, "green", width=3),
    ]
    return StepFigure(figure, overlay, [handle])


def _is_on_x_on_y(inputs: StepInputs) -> bool:
    y_on_x_slope, x_on_y_slope = _compute_limiting_slopes(inputs)
    return abs(require_result(inputs.regression.fit_deming(inputs[DELTA])).values[0] - x_on_y_slope) <= 0.02 * abs(
        x_on_y_slope - y_on_x_slope
    )


DEMING = Step(
    key="between",
    name=N_("In between"),
    question=N_("What if both x and y have errors?"),
    text=N_(
        "Deming's line, in green, shares each miss between x and y. The larger δ, the more of it goes to y. "
        "δ = 1 gives the orthogonal line."
    ),
    draw=_draw_deming,
    task=Task(
        goal=N_("Change δ until the green line lies on x~y."),
        is_met=_is_on_x_on_y,
        success_message=N_("With all the error in x the misses lie sideways. With all of it in y you get y~x."),
        hint=N_("Drag the green dot to the left, and watch the misses turn."),
    ),
    controls=(DELTA,),
    symbols=N_("σx and σy are the SDs of the errors in measuring x and y."),
    canvas=("y_on_x", "x_on_y"),
    example="weak",
    prediction=Prediction(
        question=N_("y is measured exactly, and x roughly. Which line should you use?"),
        options=(N_("y~x"), N_("x~y")),
        correct_index=1,
        explanation=N_("When only x has errors, use x~y: it measures the misses in the direction of the errors."),
    ),
)
