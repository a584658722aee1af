"""The controller of the open lesson. It holds the figure and controls, and owns the heading and task bar."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedWidget, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing.edits import Replace
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.gui.lesson.bars import Heading, TaskBar
from lsqgui.gui.lesson.controls import ControlWidget
from lsqgui.gui.lesson.figure import LessonFigure
from lsqgui.gui.widgets import create_button, create_label, create_vertical_layout
from lsqgui.i18n import N_, _
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.lessons.framework.context import build_step_context
from lsqgui.lessons.framework.inputs import Settings
from lsqgui.lessons.framework.step import Prediction, Step
from lsqgui.plot.core.hover import get_row_key
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.marks.basic import Mark


def _count_control_columns(step: Step) -> int:
    return 4 if step.canvas is None else 2 if len(step.controls) <= 4 else 3


class LessonHost(QWidget):
    """Shows the current step of `lesson`, and applies the student's changes to `workspace`."""

    highlight_changed = Signal(str)
    """Emitted with the hover key that the canvas should highlight."""

    def __init__(self, workspace: Workspace, theme: Theme, lesson: str, load_example: Callable[[str], None]) -> None:
        super().__init__()
        self._workspace, self._theme, self.lesson, self._steps = workspace, theme, lesson, load_steps(lesson)
        self.context = build_step_context(workspace.analysis, lesson)
        self._displayed_state: tuple[Step, bool] | None = None
        self._hover_key = ""
        self.setObjectName("lesson")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

        self.heading = Heading(lesson, theme, lambda: workspace.update_view_settings(lesson=""))
        self.tabs = self.heading.tabs
        self.tabs.currentChanged.connect(lambda index: self._apply_change({"step": index + 1}))
        self.task_bar = TaskBar(
            lesson, theme, lambda: self._load_step_example(load_example), self.go_back, self.go_forward
        )

        self.view = LessonFigure(theme)
        self.view.moved.connect(self._apply_change)
        self.view.released.connect(lambda: workspace.commit(N_("Move my line")))
        self.view.cancelled.connect(workspace.cancel)
        self.view.hovered.connect(self.set_hover_key)
        self._prediction_card, self._pages = QWidget(), QStackedWidget()
        self._pages.addWidget(self.view)
        self._controls: list[ControlWidget] = []
        self._control_panel = QWidget()
        self._grid = QGridLayout(self._control_panel)
        self._grid.setContentsMargins(10, 2, 10, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setHorizontalSpacing(14)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        rows = max(-(-len(step.controls) // _count_control_columns(step)) for step in self._steps)
        self._control_panel.setFixedHeight(rows * (theme.font_size * 4 // 3 + 9) + 2)
        create_vertical_layout(self, self._pages, self._control_panel, spacing=0).setStretch(0, 1)

    @property
    def overlay(self) -> Sequence[Mark]:
        """The step's canvas marks, or none while a prediction is pending."""
        return () if self.context.awaits_prediction else self.view.step_figure.overlay

    @property
    def needs_canvas(self) -> bool:
        return self.context.step.canvas is not None

    # Navigation

    @property
    def _step_index(self) -> int:
        return self._steps.index(self.context.step)

    def _get_adjacent_lesson(self, offset: int) -> str:
        """Return the name of the lesson at `offset` (±1) from this one, or "" if there is none."""
        course = ["", *LESSONS, ""]
        return course[course.index(self.lesson) + offset]

    def _show_equations(self, count: int) -> None:
        self._apply_change({f"{self.context.step.key}.lines": count})

    def go_forward(self) -> None:
        """Skip the pending prediction, or else advance to the next equation, step or lesson."""
        context, next_lesson = self.context, self._get_adjacent_lesson(1)
        if context.awaits_prediction:
            self._store_prediction(-1)
        elif context.visible_equation_count < len(context.equations):
            self._show_equations(context.visible_equation_count + 1)
        elif self._step_index + 1 < len(self._steps):
            self._apply_change({"step": self._step_index + 2})
        else:
            settings = context.analysis.display.lesson_settings
            self._workspace.update_view_settings(
                lesson=next_lesson, lesson_settings=settings | ({f"{next_lesson}.step": 1} if next_lesson else {})
            )

    def go_back(self) -> None:
        """Hide the last visible equation, or else go to the previous step."""
        if self.context.visible_equation_count > 1:
            self._show_equations(self.context.visible_equation_count - 1)
        elif self._step_index:
            self._apply_change({"step": self._step_index})

    def _get_next_label(self) -> str:
        if self.context.awaits_prediction:
            return _("Show me")
        if self.context.visible_equation_count < len(self.context.equations):
            return _("Next line")
        if self._step_index + 1 < len(self._steps):
            return _("Next")
        return _("Next lesson") if self._get_adjacent_lesson(1) else _("Finish")

    # Display

    def refresh(self, analysis: Analysis) -> Analysis:
        """Update the widgets for `analysis`, and return the analysis that the canvas should show for this step."""
        context = self.context = build_step_context(analysis, self.lesson, previous=self.context)
        if (
            self._displayed_state is None
            or self._displayed_state[0] is not context.step
            or self._displayed_state[1] != context.awaits_prediction
        ):
            self._show_step()
        elif context.step.reads_every_point and analysis.is_in_large_drag:
            return context.analysis
        self.view.show_step_figure(context.draw())
        self.task_bar.show_step(
            context, not self._step_index and context.visible_equation_count <= 1, self._get_next_label()
        )
        for control in self._controls:
            control.refresh()
        self.set_hover_key(self._hover_key)
        return (
            context.analysis.with_display(fits=dict.fromkeys(context.analysis.display.fits, False))
            if context.awaits_prediction
            else context.analysis
        )

    def set_hover_key(self, key: str) -> None:
        """Highlight the hover `key`. An empty `key` highlights the first selected point, for keyboard users."""
        self._hover_key, selection = key, self.context.selection
        key = key or (get_row_key(int(selection[0])) if len(selection) else "")
        if key != self.view.hover_state.key:
            self.view.hover_state.key = key
            self.view.viewport().update()
            self.highlight_changed.emit(key)

    def _show_step(self) -> None:
        step, awaits_prediction = self._displayed_state = self.context.step, self.context.awaits_prediction
        self.heading.show_step(self.context)
        for widget in (*self._controls, self._prediction_card):
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        controls = () if awaits_prediction else step.controls
        self._controls = [ControlWidget(control, lambda: self.context, self._commit_change) for control in controls]
        for column in range(4):
            self._grid.setColumnStretch(column, int(column < _count_control_columns(step)))
        for index, control in enumerate(self._controls):
            self._grid.addWidget(control, *divmod(index, _count_control_columns(step)))
        self._prediction_card = (
            self._create_prediction_card(step.prediction) if step.prediction and awaits_prediction else QWidget()
        )
        self._pages.addWidget(self._prediction_card)
        self._pages.setCurrentWidget(self._prediction_card if awaits_prediction else self.view)

    def _create_prediction_card(self, prediction: Prediction) -> QWidget:
        card, question = QWidget(), create_label(_(prediction.question), wrap=True, bold=True)
        answers = [
            create_button(_(text), partial(self._store_prediction, index))
            for index, text in enumerate(prediction.options)
        ]
        for widget in (question, *answers):
            font = widget.font()
            font.setPixelSize(self._theme.font_size + 4)
            widget.setFont(font)
        layout = create_vertical_layout(card, question, *answers, margin=30, spacing=10)
        layout.insertStretch(0)
        layout.addStretch()
        return card

    def _load_step_example(self, load_example: Callable[[str], None]) -> None:
        """Load the step's example, and restore the prediction, which loading resets with the other settings."""
        option = self.context.predicted_option
        load_example(self.context.step.example)
        if option is not None:
            self._store_prediction(option)

    def _store_prediction(self, option: float) -> None:
        self._apply_change({f"{self.context.step.key}.predicted": option})

    def _commit_change(self, change: ManualLine | Settings) -> None:
        self._apply_change(change)
        if isinstance(change, ManualLine):
            self._workspace.commit(N_("Move my line"))

    def _apply_change(self, change: ManualLine | Settings) -> None:
        if isinstance(change, ManualLine):
            self._workspace.preview(Replace({"guess": change}))
        else:
            self._workspace.update_view_settings(lesson_settings=self.context.merge_settings(change))
