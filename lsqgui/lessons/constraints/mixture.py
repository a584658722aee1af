"""The spectral unmixing step: least squares over nonnegative fractions that sum to 1."""

import numpy as np

from lsqgui.arrays import Floats, split_xy
from lsqgui.document.view import View
from lsqgui.fitting.textbook import mixture
from lsqgui.fitting.textbook.mixture import (
    CONSTRAINED_SOLUTION,
    MEASURED_SPECTRUM,
    PURE_SPECTRA,
    SUM_TO_ONE_SOLUTION,
    VERTICES,
    WAVELENGTHS,
)
from lsqgui.i18n import N_, _
from lsqgui.lessons.framework.inputs import Settings, StepInputs
from lsqgui.lessons.framework.step import Button, Handle, Prediction, Slider, Step, StepFigure, Task
from lsqgui.lessons.shared.components import join_readouts
from lsqgui.plot.core.theme import ColorRole
from lsqgui.plot.figures.axes import Axis, Plot
from lsqgui.plot.figures.figure import Figure
from lsqgui.plot.legend.card import LegendEntry
from lsqgui.plot.marks.basic import Cross, Dots, Label, Mark, Path, Segments
from lsqgui.report.numbers import format_number

_DIAGRAM_X, _DIAGRAM_Y = Slider("mix_x", "", (0, 1), 0.5), Slider("mix_y", "", (0, 1), 0.35)
"""The student's position in the ternary diagram. A handle sets it; no slider is shown."""
_DYES: tuple[tuple[str, ColorRole], ...] = (("s₁", "y_on_x"), ("s₂", "green"), ("s₃", "x_on_y"))


def _get_fractions(inputs: StepInputs) -> Floats:
    """Return the student's fractions, rounded to 0.01 so that the displayed values sum to 1."""
    cumulative = np.cumsum(mixture.compute_fractions(inputs[_DIAGRAM_X], inputs[_DIAGRAM_Y])).round(2)
    return np.diff(cumulative, prepend=0)


def _move_mixture(x: float, y: float) -> Settings:
    """Return the settings for the point of the triangle nearest to (`x`, `y`)."""
    clamped_x, clamped_y = mixture.compute_fractions(x, y) @ VERTICES
    return {_DIAGRAM_X.key: clamped_x, _DIAGRAM_Y.key: clamped_y}


def _is_optimal(inputs: StepInputs) -> bool:
    return bool(np.abs(_get_fractions(inputs) - CONSTRAINED_SOLUTION).max() < 0.025)


def _draw_mixture(inputs: StepInputs) -> StepFigure:
    """Draw the pure spectra, the mixed and measured spectra, and the loss contours on the ternary diagram."""
    fractions = _get_fractions(inputs)
    mixed_spectrum, loss = PURE_SPECTRA @ fractions, mixture.compute_loss(fractions)
    pure_marks: list[Mark] = []
    spectrum_marks: list[Mark] = []
    diagram_marks: list[Mark] = [Path(*split_xy(VERTICES), "green", 2, 0.12, dashed=False)]
    outline = np.concatenate([WAVELENGTHS[:1], WAVELENGTHS, WAVELENGTHS[-1:]])
    for k, (name, color) in enumerate(_DYES):
        spectrum, (x, y) = PURE_SPECTRA[:, k], VERTICES[k]
        pure_marks += [
            Path(WAVELENGTHS, spectrum, color, dashed=False),
            Label(WAVELENGTHS[spectrum.argmax()], 0.4, name, color, (0, 0), font_size_offset=3),
        ]
        spectrum_marks.append(Path(outline, np.pad(fractions[k] * spectrum, 1), color, 0, 0.2))
        diagram_marks.append(Label(x, y, _("all {dye}", dye=name), color, (k - 1, k % 2), font_size_offset=2))
    spectrum_marks += [
        Segments(
            WAVELENGTHS, MEASURED_SPECTRUM, 0, mixed_spectrum - MEASURED_SPECTRUM, "guess", opacity=0.6, dashed=False
        ),
        Path(WAVELENGTHS, mixed_spectrum, "guess"),
        Dots(WAVELENGTHS, MEASURED_SPECTRUM, "point", 2.5),
    ]
    diagram_marks += [
        *(
            Path(*split_xy(mixture.compute_contour(level)), "y_on_x", 1, opacity=0.35)
            for level in (0.2, 0.8, 1.8, 3.2, 5.0)
        ),
        Path(*split_xy(mixture.compute_contour(loss)), "guess", 2),
        Cross(SUM_TO_ONE_SOLUTION @ VERTICES[:, 0], SUM_TO_ONE_SOLUTION @ VERTICES[:, 1], "y_on_x"),
    ]
    spectrum_legend = [LegendEntry("point", _("Measured"), swatch="dot"), LegendEntry("guess", _("My mixture"))]
    diagram_legend = [
        LegendEntry("green", _("Allowed"), swatch="area"),
        LegendEntry("guess", _("Mixtures as good as mine")),
        LegendEntry("y_on_x", _("Best if a share could be negative"), swatch="cross"),
    ]
    plots = [
        Plot(View(400, 700, 0, 1.1), pure_marks, Axis(shared=True), Axis(_("pure dyes"))),
        Plot(
            View(400, 700, -0.1, 1.05),
            spectrum_marks,
            Axis(_("wavelength (nm)")),
            Axis(_("absorbance")),
            legend_entries=spectrum_legend,
        ),
        Plot(View(-0.2, 1.2, -0.25, 0.98), diagram_marks, legend_entries=diagram_legend, equal_scales=True),
    ]
    numbers = [
        join_readouts(
            *(f"c{k} = {fraction:.2f}" for k, fraction in zip("₁₂₃", np.abs(fractions), strict=True)),
            f"f = {format_number(loss, 3)}",
        )
    ]
    formula = r"\hat y=c_1s_1+c_2s_2+c_3s_3,\qquad c_k\geq 0,\qquad c_1+c_2+c_3=1"
    figure = Figure(plots, formula, numbers, panel_bounds=[(0, 0, 0.55, 0.28), (0, 0.3, 0.55, 1), (0.55, 0, 1, 1)])
    x, y = (fractions @ VERTICES).tolist()
    return StepFigure(figure, handles=[Handle((x, y), _move_mixture, 2)])


MIXTURE = Step(
    key="mixture",
    name=N_("Fully constrained"),
    question=N_("What if the coefficients are shares of a whole?"),
    text=N_(
        "A made-up sample is to be explained as a mixture of three dyes. Shares cannot be negative "
        "and must add up to 1, so every allowed mixture is a place in the triangle."
    ),
    draw=_draw_mixture,
    task=Task(
        goal=N_("Drag the dot until my mixture matches the measured spectrum as well as it can."),
        is_met=_is_optimal,
        success_message=N_("The ring just touches the edge where c₂ = 0. That limit is active: dye 2 is left out."),
        hint=N_("Get as near the cross as the triangle allows, then slide along the edge."),
    ),
    controls=(Button(N_("Start again"), lambda _inputs: _move_mixture(0.5, 0.35)),),
    symbols=N_("s₁, s₂ and s₃ are the spectra of the pure dyes, and c₁, c₂ and c₃ their shares."),
    canvas=None,
    prediction=Prediction(
        question=N_("Can plain least squares say that a sample holds less than none of a dye?"),
        options=(N_("It can"), N_("It cannot")),
        correct_index=0,
        explanation=N_("Plain least squares can give a dye a negative share: it only makes f small, whatever c means."),
    ),
)
