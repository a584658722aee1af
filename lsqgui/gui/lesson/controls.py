"""Widgets for the controls that a lesson declares."""

import math
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QSlider, QWidget

from lsqgui.expressions.parsing import parse_constant
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.gui.widgets import (
    NumberField,
    ValueComboBox,
    create_button,
    create_label,
    create_row,
    create_vertical_layout,
)
from lsqgui.i18n import _
from lsqgui.lessons.framework.inputs import Settings, StepInputs, StepUnavailableError
from lsqgui.lessons.framework.step import AnswerField, Button, Choice, Control, Slider
from lsqgui.report.numbers import format_number, replace_unicode_minus

_TICK_COUNT = 120
_PLAY_DURATION_MS = 6000


class ControlWidget(QWidget):
    """The widget for one `control`. It reads values from `get_inputs()` and reports edits to `on_change`."""

    def __init__(
        self, control: Control, get_inputs: Callable[[], StepInputs], on_change: Callable[[ManualLine | Settings], None]
    ) -> None:
        super().__init__()
        self._control, self._get_inputs, self._on_change = control, get_inputs, on_change
        self._play_button: QPushButton | None = None
        name = _(control.label)
        if isinstance(control, Button):
            create_vertical_layout(self, create_button(name, lambda: self._press_button(control)))
        elif isinstance(control, AnswerField):
            self._answer_edit, self._result_label = QLineEdit(), create_label(bold=True)
            self._answer_edit.setAccessibleName(name)
            self._answer_edit.setPlaceholderText("?")
            self._answer_edit.editingFinished.connect(lambda: self._submit_answer(control))
            self._result_label.setFixedWidth(self.fontMetrics().height())
            create_vertical_layout(
                self, create_row(create_label(f"{name} ="), self._answer_edit, self._result_label, stretch_index=1)
            )
        elif isinstance(control, Choice):
            self._picker = ValueComboBox(name)
            self._picker.activated.connect(lambda index: on_change({control.key: index}))
            create_vertical_layout(self, create_row(create_label(name), self._picker, stretch_index=1))
        else:
            self._build_slider(control, name)

    def _press_button(self, control: Button) -> None:
        with suppress(StepUnavailableError, ValueError):  # the step's figure shows the reason
            self._on_change(control.on_press(self._get_inputs()))

    def _submit_answer(self, field: AnswerField) -> None:
        if self._answer_edit.isModified():
            self._answer_edit.setModified(False)
            try:
                self._on_change({field.key: parse_constant(self._answer_edit.text())})
            except ValueError:
                self._result_label.setText("✗" if self._answer_edit.text() else "")

    def _refresh_answer(self, field: AnswerField) -> None:
        entered = self._get_inputs().get_setting(field.key)
        if not self._answer_edit.isModified():
            self._answer_edit.setText("" if entered is None else replace_unicode_minus(format_number(entered, 17)))
        with suppress(StepUnavailableError):
            self._result_label.setText("" if entered is None else "✓" if field.is_correct(self._get_inputs()) else "✗")

    def _build_slider(self, control: Slider, name: str) -> None:
        self._slider, self._field = QSlider(Qt.Orientation.Horizontal), NumberField(name, 4)
        low, high = control.get_limits(self._get_inputs())
        self._tick_count = round(high - low) if control.integer else _TICK_COUNT
        self._slider.setRange(0, self._tick_count)
        self._slider.setAccessibleName(name)
        self._slider.valueChanged.connect(
            lambda tick: self._on_change({control.key: self._convert_tick_to_value(control, tick)})
        )
        self._field.entered.connect(lambda value: self._on_change({control.key: control.coerce(value)}))
        self._field.setFixedWidth(
            self._field.fontMetrics().horizontalAdvance("000" if control.integer else "-0.000") + 22
        )
        buttons = [self._create_play_button()] if control.playable else []
        create_vertical_layout(
            self, create_row(create_label(name), self._slider, self._field, *buttons, stretch_index=1)
        )

    def _create_play_button(self) -> QPushButton:
        play_button, timer = QPushButton(), QTimer(self)
        play_button.setText(_("Play"))
        play_button.setCheckable(True)
        self._play_button = play_button

        def set_playing(playing: bool) -> None:
            timer.stop()
            if playing:
                self._slider.setValue(0)
                timer.start(_PLAY_DURATION_MS // self._tick_count)

        def advance() -> None:
            self._slider.setValue(self._slider.value() + 1)
            play_button.setChecked(self._slider.value() < self._tick_count)

        play_button.toggled.connect(set_playing)
        timer.timeout.connect(advance)
        return play_button

    def hideEvent(self, event: QHideEvent) -> None:
        if self._play_button:
            self._play_button.setChecked(False)

    def _get_scaled_limits(self, control: Slider) -> tuple[float, float]:
        """Return the slider's limits, as logarithms if it is logarithmic."""
        low, high = control.get_limits(self._get_inputs())
        return (math.log(low), math.log(high)) if control.logarithmic else (low, high)

    def _convert_tick_to_value(self, control: Slider, tick: int) -> float:
        """Return the value at slider position `tick`, rounded to 3 significant digits."""
        low, high = self._get_scaled_limits(control)
        scaled_value = (low * (self._tick_count - tick) + high * tick) / self._tick_count
        return float(f"{math.exp(min(scaled_value, 700)) if control.logarithmic else scaled_value:.3g}")

    def refresh(self) -> None:
        """Show the control's current value without calling `on_change`."""
        control = self._control
        if isinstance(control, AnswerField):
            self._refresh_answer(control)
        elif isinstance(control, Choice):
            self._picker.set_options(
                [(_(option), index) for index, option in enumerate(control.options)], self._get_inputs()[control]
            )
        elif isinstance(control, Slider):
            value, (low, high) = self._get_inputs()[control], self._get_scaled_limits(control)
            self._field.set_value(value)
            fraction = ((math.log(value) if control.logarithmic else value) - low) / (high - low or 1)
            self._slider.blockSignals(True)
            self._slider.setValue(round(min(max(fraction, 0), 1) * self._tick_count))
            self._slider.blockSignals(False)
