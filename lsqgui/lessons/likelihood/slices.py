"""The step that slices p(y | θ) as a density in y and as a likelihood in θ."""

import math
from functools import cache

import numpy as np

from lsqgui.document.view import View
from lsqgui.fitting.textbook import noise
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import Exercise, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.marks.basic import Label, Mark, Path, Segments
from lsqgui.report.numbers import format_number

_MIN_THETA, _MAX_THETA, _MAX_Y, _MAX_DENSITY = 0.6, 3.0, 6.0, 0.7
THETA = Slider("theta", "θ", (_MIN_THETA, _MAX_THETA), 2)
OBSERVED = Slider("observed", "y", (-3, 3), 1)
_LEVELS = (0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@cache
def _draw_level_sets() -> list[Mark]:
    """Return the regions p(y | θ) ≥ level as stacked translucent polygons."""
    marks: list[Mark] = []
    for level in _LEVELS:
        max_theta = 1 / (math.sqrt(2 * math.pi) * level)
        theta = 0.4 + (min(max_theta, _MAX_THETA + 0.2) - 0.4) * np.sin(np.linspace(0, math.pi / 2, 24))
        y = theta * np.sqrt(2 * np.log(max_theta / theta).clip(0))
        marks.append(Path(np.append(y, -y[::-1]), np.append(theta, theta[::-1]), "muted", 0, 0.11))
    return marks


def _make_settings(y: float, theta: float) -> Settings:
    return {OBSERVED.key: OBSERVED.coerce(round(y, 2)), THETA.key: THETA.coerce(round(theta, 2))}


def _draw_slices(inputs: StepInputs) -> StepFigure:
    theta, y = inputs[THETA], inputs[OBSERVED]
    ys = np.linspace(-_MAX_Y, _MAX_Y, 121)
    thetas = np.linspace(0.5, 3.1, 60)
    current_density = float(noise.compute_gaussian_density(y, theta))
    density, theta_axis = noise.compute_gaussian_density(ys, theta), Axis(_("θ, the noise's SD"))
    slice_lines = [
        Segments(0, theta, 1, 0, "y_on_x", 3, is_infinite=True),
        Segments(y, 0, 0, 1, "green", 3, 1, True, False),
    ]
    level = Segments(0, current_density, 1, 0, "muted", is_infinite=True)
    density_marks: list[Mark] = [
        Path(np.append(ys, [_MAX_Y, -_MAX_Y]), np.append(density, [0, 0]), "y_on_x", 0, 0.2),
        Path(ys, density, "y_on_x", 3),
        level,
        Label(-_MAX_Y, _MAX_DENSITY, _("whole area = 1"), "y_on_x", (1, -1)),
    ]
    likelihood_marks: list[Mark] = [
        Path(thetas, noise.compute_gaussian_density(y / thetas) / thetas, "green", 3, dashed=False),
        level,
        Label(3.1, _MAX_DENSITY, _("only ratios of heights matter"), "green", (-1, -1)),
    ]
    plots = [
        Plot(
            View(-4, 4, 0.5, 3.1),
            [*_draw_level_sets(), *slice_lines],
            Axis("y"),
            theta_axis,
            _("p(y | θ) from above"),
            grid=False,
        ),
        Plot(
            View(-_MAX_Y, _MAX_Y, 0, _MAX_DENSITY),
            density_marks,
            Axis("y"),
            Axis("p"),
            _("θ fixed: a probability density"),
        ),
        Plot(View(0.5, 3.1, 0, _MAX_DENSITY), likelihood_marks, theta_axis, Axis("p"), _("y fixed: a likelihood")),
    ]
    handles = [
        Handle((y, theta), _make_settings),
        Handle((y, current_density), lambda value, _p: _make_settings(value, theta), 1),
        Handle((theta, current_density), lambda value, _p: _make_settings(y, value), 2),
    ]
    formula = r"p(y\mid\theta)=\exp(-y^2/(2\theta^2))\,/\,(\sqrt{2\pi}\,\theta)"
    return StepFigure(
        Figure(
            plots, formula, [f"p({format_number(y)} | {format_number(theta)}) = {format_number(current_density, 3)}"]
        ),
        handles=handles,
    )


def _answer_likelihood_ratio(_inputs: StepInputs) -> str:
    ratio = noise.compute_gaussian_density(1.0) / noise.compute_gaussian_density(1.0, 2)
    return f"2·exp(−3/8) = {format_number(float(ratio))}"


DENSITY_AND_LIKELIHOOD = Step(
    key="readings",
    name=N_("Two readings"),
    question=N_("Is a likelihood a probability?"),
    text=N_(
        "One formula, cut two ways. Fix the model θ and ask which y may come: the blue cut, a probability density. "
        "Fix the y you saw and ask which θ explains it: the green cut, a likelihood."
    ),
    draw=_draw_slices,
    task=Task(
        goal=N_("Keep y at 1 or more, and drag θ to the top of the likelihood."),
        is_met=lambda inputs: inputs[OBSERVED] >= 0.95 and abs(inputs[THETA] - inputs[OBSERVED]) < 0.11,
        success_message=N_(
            "The most likely θ is |y|. The blue curve changed shape; along the green one the dot only slid."
        ),
        hint=N_("Drag the dot in the right-hand plot to the highest place on the green curve."),
    ),
    controls=(THETA, OBSERVED),
    symbols=N_("y is one measurement of pure noise, whose SD θ is unknown. Stronger shading means a larger p."),
    canvas=None,
    prediction=Prediction(
        question=N_("A probability density has area 1. Must a likelihood have area 1 too?"),
        options=(N_("Yes"), N_("No")),
        correct_index=1,
        explanation=N_("A likelihood need not have area 1: it compares models, and is not a distribution over them."),
    ),
    exercise=Exercise(
        N_("You observe y = 1. How many times as likely is θ = 1 as θ = 2?"),
        _answer_likelihood_ratio,
    ),
)
