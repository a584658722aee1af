"""The heading and task bar of a lesson. Each has one height for all steps, so that the layout does not shift."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QTabBar, QWidget

from lsqgui.data.table import Table
from lsqgui.document.examples import EXAMPLES
from lsqgui.gui.panels.blocks import set_label_color
from lsqgui.gui.widgets import (
    create_button,
    create_flat_button,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
)
from lsqgui.i18n import _
from lsqgui.lessons import LESSONS, load_steps
from lsqgui.lessons.framework.context import StepContext
from lsqgui.lessons.framework.step import Step
from lsqgui.plot.core.theme import Theme

_TAB_PADDING, _MARGIN = 26, 14
_MAX_TASK_FONT_SIZE, _MAX_TEXT_FONT_SIZE = 15, 18
"""In pixels. These limits leave space for the figure in projector mode."""


def _create_label(font_size: int, bold: bool = False) -> QLabel:
    widget = create_label(wrap=True, bold=bold)
    font = widget.font()
    font.setPixelSize(font_size)
    widget.setFont(font)
    widget.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    widget.setFixedHeight(font_size)  # until its width is known
    return widget


def _reserve_height(widget: QLabel, width: int, texts: Iterable[str]) -> None:
    """Fix the height of `widget` to that of the tallest of `texts` when wrapped to `width`."""
    available_rect, metrics = QRect(0, 0, max(width, 100), 10_000), widget.fontMetrics()
    widget.setFixedHeight(
        max(metrics.boundingRect(available_rect, Qt.TextFlag.TextWordWrap, text).height() for text in texts) + 2
    )


def _format_prediction_outcome(step: Step, option: float | None) -> str:
    """Return the feedback for the predicted `option`: negative if skipped, None if unanswered."""
    if step.prediction is None or option is None:
        return ""
    explanation = _(step.prediction.explanation)
    if option == step.prediction.correct_index:
        return _("You predicted rightly. {why}", why=explanation)
    return (
        _("The prediction's answer: {why}", why=explanation)
        if option < 0
        else _("Not as you predicted. {why}", why=explanation)
    )


def _format_explanation(step: Step) -> str:
    return " ".join(_(part) for part in (step.text, step.mouse_instructions) if part)


def _format_already_met(step: Step) -> str:
    if step.example:
        return _("These points and settings already do it. Press Load example to try it yourself.")
    return _("These settings already do it. Change them, then try it yourself.")


def _format_goal(step: Step) -> str:
    return _("Try this: {task}", task=_(step.task.goal))


class Heading(QWidget):
    """The lesson's title and step tabs, and the current step's question and explanation."""

    def __init__(self, lesson: str, theme: Theme, on_close: Callable[[], None]) -> None:
        super().__init__()
        self._steps, title = load_steps(lesson), _(LESSONS[lesson].title)
        self.tabs = QTabBar()
        self.tabs.setAccessibleName(_("Steps of the lesson {name}", name=title))
        self.tabs.setExpanding(False)
        self.tabs.setDrawBase(False)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for index, step in enumerate(self._steps):
            self.tabs.addTab(str(index + 1))
            self.tabs.setTabToolTip(index, format_tooltip(_(step.question)))
        self._question = _create_label(theme.font_size + 5, bold=True)
        self._text = _create_label(min(theme.font_size + 2, _MAX_TEXT_FONT_SIZE))
        close_button = create_flat_button(_("Close the lesson"), "leave_lesson", on_close)
        layout = create_vertical_layout(
            self,
            create_row(create_label(title, bold=True), self.tabs, close_button, stretch_index=1),
            self._question,
            self._text,
        )
        layout.setContentsMargins(_MARGIN, 0, _MARGIN, 4)
        layout.setSpacing(2)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_step(self, context: StepContext) -> None:
        """Show the step of `context`."""
        step = context.step
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(self._steps.index(step))
        self._question.setText(_(step.question))
        self._text.setText("" if context.awaits_prediction else _format_explanation(step))  # it reveals the answer
        self._update_tab_labels()

    def _update_tab_labels(self) -> None:
        """Label every tab with its name if all fit. Otherwise the other tabs show only their numbers."""
        names = [f"{step_number} {_(step.name)}" for step_number, step in enumerate(self._steps, 1)]
        all_fit = sum(self.fontMetrics().horizontalAdvance(name) + _TAB_PADDING for name in names) < self.tabs.width()
        for index, name in enumerate(names):
            self.tabs.setTabText(index, name if all_fit or index == self.tabs.currentIndex() else str(index + 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_tab_labels()
        width = self.window().width() - 2 * _MARGIN - 4
        _reserve_height(self._question, width, (_(step.question) for step in self._steps))
        _reserve_height(self._text, width, map(_format_explanation, self._steps))


class TaskBar(QWidget):
    """The current step's goal and feedback, with the Hint, Load example, Back and Next buttons."""

    def __init__(
        self,
        lesson: str,
        theme: Theme,
        load_example: Callable[[], None],
        go_back: Callable[[], None],
        go_forward: Callable[[], None],
    ) -> None:
        super().__init__()
        self._steps, self._theme = load_steps(lesson), theme
        font_size = min(theme.font_size, _MAX_TASK_FONT_SIZE)
        self._step, self._was_unmet, self._is_hint_shown = self._steps[0], False, False
        self._table: Table | None = None
        self._completed_keys: set[str] = set()
        """The keys of the steps whose task went from unmet to met on the current table."""
        self._outcome = _create_label(font_size)
        self._outcome.setObjectName("outcome")
        set_label_color(self._outcome, theme, "y_on_x")
        self._goal, self._feedback = _create_label(font_size, bold=True), _create_label(font_size)
        self._feedback.setObjectName("feedback")
        self._hint_button = create_button(_("Hint"), self._show_hint)
        self._example_button = create_button(_("Load example"), load_example)
        self._back_button, self._next_button = (
            create_button(_("Back"), go_back),
            create_button(_("Next line"), go_forward),
        )
        self._next_button.setDefault(True)
        self._next_button.setFixedWidth(self._next_button.fontMetrics().horizontalAdvance(_("Next lesson")) + 30)
        text_panel = QWidget()
        create_vertical_layout(text_panel, self._goal, self._feedback, spacing=0)
        row = create_row(
            text_panel, self._hint_button, self._example_button, self._back_button, self._next_button, stretch_index=0
        )
        create_vertical_layout(self, self._outcome, row, spacing=0).setContentsMargins(_MARGIN, 2, _MARGIN, 0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def _show_hint(self) -> None:
        self._is_hint_shown = True
        self._set_feedback(_(self._step.task.hint))

    def _set_feedback(self, text: str) -> None:
        if text != self._feedback.text():
            self._feedback.setText(text)
            set_label_color(self._feedback, self._theme, "green" if text.startswith("✓") else "text")

    def show_step(self, context: StepContext, is_first: bool, next_label: str) -> None:
        """Check the task of `context` and update the bar. `is_first` disables Back."""
        step = context.step
        if context.table is not self._table:
            self._table, self._was_unmet, self._completed_keys = context.table, False, set()
        if step is not self._step:
            self._step, self._was_unmet, self._is_hint_shown = step, False, False
        awaits_prediction = context.awaits_prediction
        is_met, progress = (False, "") if awaits_prediction else context.check_task()
        self._was_unmet = self._was_unmet or not (is_met or awaits_prediction)
        if is_met and self._was_unmet:
            self._completed_keys.add(step.key)  # later edits do not undo completion
        is_done = step.key in self._completed_keys
        self._outcome.setText(_format_prediction_outcome(step, context.predicted_option))
        self._goal.setText(_("First, make a prediction.") if awaits_prediction else _format_goal(step))
        if is_done:
            self._set_feedback(f"✓ {_(step.task.success_message)}")
        elif is_met:
            self._set_feedback(_format_already_met(step))
        else:
            self._set_feedback(_(step.task.hint) if self._is_hint_shown else progress)
        self._hint_button.setEnabled(not (awaits_prediction or is_done or is_met))
        self._example_button.setEnabled(bool(step.example))
        self._example_button.setToolTip(format_tooltip(_(EXAMPLES[step.example].title)) if step.example else "")
        self._back_button.setEnabled(not is_first)
        self._next_button.setText(next_label)

    def resizeEvent(self, event: QResizeEvent) -> None:
        buttons = self._hint_button, self._example_button, self._back_button, self._next_button
        buttons_width = sum(max(widget.sizeHint().width(), widget.minimumWidth()) + 8 for widget in buttons)
        width = self.window().width() - 2 * _MARGIN - buttons_width
        outcomes = (_format_prediction_outcome(step, option) for step in self._steps for option in (-1, 0, 1))
        _reserve_height(self._outcome, self.window().width() - 2 * _MARGIN - 4, outcomes)
        _reserve_height(self._goal, width, map(_format_goal, self._steps))
        texts = (
            (f"✓ {_(step.task.success_message)}", _(step.task.hint), _format_already_met(step)) for step in self._steps
        )
        _reserve_height(self._feedback, width, (text for step_texts in texts for text in step_texts))
