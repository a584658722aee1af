"""Evaluates one lesson step for a document: its figure, and the status of its task."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsqgui.analysis.analysis import Analysis
from lsqgui.data.coordinates import Scale
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import get_sigma_x, get_sigma_y
from lsqgui.document.axis_scales import LINEAR
from lsqgui.document.document import AnalysisRequests
from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import format_stored_constraints, get_scales
from lsqgui.fitting.methods import FIT_METHODS
from lsqgui.fitting.spec import FitSpec, PolynomialModel
from lsqgui.i18n import _
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.lessons.framework.inputs import Medium, StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import Slider, Step, StepFigure
from lsqgui.plot.figures.board import MessagePanel
from lsqgui.plot.figures.figure import Figure


def _build_step_analysis(analysis: Analysis, step: Step, previous: Analysis | None) -> Analysis:
    """With only what the step is about. The document is not touched, so the user's toggles come back by themselves."""
    document, shown = analysis.document, step.canvas or ()
    display = replace(
        document.display,
        fits={kind.key: kind.key in shown for kind in FIT_METHODS},
        residuals="residuals" in shown or "squares" in shown,
        residuals_of={},
        squares="squares" in shown,
        my_line=False,
        hide_fit=analysis.current.is_hidden,
        confidence_band=False,
        prediction_band=False,
        means=False,
    )
    staged = replace(
        document,
        series=(document.current_series,),
        questions=AnalysisRequests(),
        display=display,
        figure=replace(document.figure, mean="mean" in shown),
    )
    if (document.model.formula or not step.follows_model) and len(document.current_series.x) == 1:
        series = replace(document.current_series, use_sigma_x=False, use_sigma_y=False, weights=None)
        model = FitSpec(transform_x=document.model.transform_x, transform_y=document.model.transform_y)
        staged = replace(staged, series=(series,), model=model)
    elif (
        not document.model.formula
        and document.model.constraints
        and any(get_scales(analysis.current.data)[k] != Scale() for k in (0, 1))
    ):
        constraints = format_stored_constraints(analysis.current.data)  # lessons count in days since 1970
        model = replace(document.model, constraints=constraints, time_unit="day", x_origin=0.0, y_origin=0.0)
        staged = replace(staged, model=model)
    is_same = (staged.series, staged.model) == (document.series, document.model)
    return Analysis.from_document(
        staged,
        analysis if is_same or not previous or previous.is_blocked else previous,
        selection=analysis.selection,
        is_dragging=analysis.is_dragging,
        lesson_uses_manual_line="my_line" in shown or "my_squares" in shown,
        manual_line_has_squares="my_squares" in shown,
    )


class StepContext(StepInputs):
    """A `step` with its inputs. The `analysis` attribute has only the series, model and layers that the step uses."""

    def __init__(
        self, analysis: Analysis, lesson: str, step: Step, medium: Medium, previous: StepContext | None = None
    ) -> None:
        """The cached results of `previous` are reused where they are still valid."""
        step_analysis = _build_step_analysis(analysis, step, previous.analysis if previous else None)
        super().__init__(step_analysis, analysis.selected_points, lesson, step.key, step.derive, medium)
        self.step, self._document = step, analysis.document

    @property
    def table(self) -> Table:
        """The document's table. Its identity changes when data is loaded or cleared, but not when points are edited."""
        return self._document.table

    @property
    def awaits_prediction(self) -> bool:
        """Whether the step's prediction must be answered or skipped before its figure is shown."""
        return bool(self.step.prediction) and self.medium == "window" and self.predicted_option is None

    @property
    def predicted_option(self) -> float | None:
        """The index of the chosen option, −1 if the prediction was skipped, or None if it is unanswered."""
        return self.get_setting(f"{self.step.key}.predicted")

    @property
    def _model_remark(self) -> str:
        series, model, columns = self._document.current_series, self._document.model, self.series_data.table.columns
        is_weighted = get_sigma_x(columns, series) or get_sigma_y(columns, series) or series.weights is not None
        is_line = model.model == PolynomialModel() and len(series.x) == 1
        if self.step.canvas is None:
            return ""
        if (model.formula or not self.step.follows_model) and (is_weighted or model.constraints or not is_line):
            return _("This step uses the plain line y = ax + b, not your model.")
        kinds = columns[series.x[0]].kind, columns[series.y].kind
        if "date" in kinds:
            return _("Here dates count in days since 1970.")
        return _("Here times count in days.") if "time" in kinds else ""

    def draw(self) -> StepFigure:
        """Return the step's figure with its remarks, or a message if the data does not support the step."""
        try:
            with np.errstate(all="ignore"):  # a value that overflows is displayed as a dash
                step_figure = self.step.draw(self)
        except StepUnavailableError as error:
            return StepFigure(Figure([MessagePanel(str(error))]))
        remarks = _(self.step.symbols), step_figure.figure.note, self._model_remark
        figure = replace(step_figure.figure, note=" ".join(filter(None, remarks)))
        # The overlay's lines and squares are correct only on linear axes of x and y.
        has_linear_axes = self.analysis.scales == LINEAR and not self.fitted.plots_observed_vs_fitted
        return StepFigure(figure, step_figure.overlay if has_linear_axes else (), step_figure.handles)

    def check_task(self) -> tuple[bool, str]:
        """Return whether the step's task is met, and the progress message if it is not."""
        task = self.step.task
        try:
            with np.errstate(all="ignore"):
                return (True, "") if task.is_met(self) else (False, task.progress(self) if task.progress else "")
        except StepUnavailableError:
            return False, ""


def build_step_context(
    analysis: Analysis,
    lesson: str,
    step_number: int | None = None,
    medium: Medium = "window",
    previous: StepContext | None = None,
) -> StepContext:
    """Return the context for the one-based `step_number` of `lesson`, by default the step stored in the document.

    Raise UserError if `step_number` exceeds the number of steps.
    """
    steps = load_steps(lesson)
    if step_number is None:
        stored_number = analysis.display.lesson_settings.get(f"{lesson}.step", 1)
        step_number = int(stored_number) if stored_number in range(1, len(steps) + 1) else 1
    if step_number > len(steps):
        raise UserError(_("This view has no step {step}; its last is {last}.", step=step_number, last=len(steps)))
    return StepContext(analysis, lesson, steps[step_number - 1], medium, previous)


def collect_default_settings(analysis: Analysis) -> dict[str, Any]:
    """Return the display changes that store the open step's data-dependent slider defaults, where still unset."""
    if analysis.display.lesson not in LESSONS or analysis.is_dragging or analysis.current.is_hidden:
        return {}
    context = build_step_context(analysis, analysis.display.lesson)
    sliders = (
        control for control in context.step.controls if isinstance(control, Slider) and callable(control.default)
    )
    missing = {slider.key: context[slider] for slider in sliders if context.get_setting(slider.key) is None}
    return {"lesson_settings": context.merge_settings(missing)} if missing else {}
