"""Widget factories, layout helpers and input fields shared by the panels and dialogs. Text is never parsed as HTML."""

import html
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from PySide6.QtCore import QEvent, QLocale, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QFocusEvent, QFontMetrics, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from lsqgui.analysis.analysis import Analysis
from lsqgui.expressions.parsing import parse_constant
from lsqgui.i18n import _
from lsqgui.report.numbers import format_number, format_scientific, replace_unicode_minus

_FIELD_MARGINS = 14


def format_tooltip(text: str) -> str:
    """Return `text` as escaped HTML, since Qt interprets a tooltip as HTML if it resembles markup."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def create_label(text: str = "", wrap: bool = False, muted: bool = False, bold: bool = False) -> QLabel:
    """Return a plain-text label. `wrap` enables word wrap, and `muted` selects the placeholder color."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    if muted:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        font = widget.font()
        font.setBold(True)
        widget.setFont(font)
    return widget


def set_label_text(widget: QLabel, text: str) -> None:
    """Set the text of the label `widget`, and hide it if `text` is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def create_button(text: str, on_click: Callable[[], object]) -> QPushButton:
    """Return a push button that calls `on_click` without arguments, and is never a dialog's default button."""
    widget = QPushButton(text)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_flat_button(text: str, object_name: str, on_click: Callable[[], object]) -> QToolButton:
    """Return a borderless tool button that calls `on_click` without arguments."""
    widget = QToolButton()
    widget.setObjectName(object_name)
    widget.setText(text)
    widget.setAutoRaise(True)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_check_box(action: QAction) -> QCheckBox:
    """Return a check box that mirrors and triggers the checkable `action`."""
    box = QCheckBox(action.text())
    box.setChecked(action.isChecked())
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    return box


def create_row(*widgets: QWidget, stretch_index: int | None = None) -> QWidget:
    """Return a widget that lays out `widgets` horizontally. The one at `stretch_index` takes the extra width."""
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, int(index == stretch_index))
    return row


def create_vertical_layout(parent: QWidget, *widgets: QWidget, margin: int = 0, spacing: int = 4) -> QVBoxLayout:
    """Give `parent` a vertical layout of `widgets`, and return the layout. `margin` and `spacing` are in pixels."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def create_form_layout(parent: QWidget, rows: Sequence[tuple[str, QWidget]]) -> QFormLayout:
    """Give `parent` a form layout of (label, field) `rows`, and return the layout.

    A label is also its field's default accessible name. A field with an empty label spans both columns.
    """
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in rows:
        if name:
            field.setAccessibleName(field.accessibleName() or name)
            layout.addRow(create_label(name), field)
        else:
            layout.addRow(field)
    return layout


def get_decimal_separator() -> Literal[".", ","]:
    """Return the decimal separator of the user's locale, which their spreadsheet expects."""
    return "," if QLocale().decimalPoint() == "," else "."


def format_number_to_width(value: float, max_digits: int, metrics: QFontMetrics, width: float) -> str:
    """Format `value` with up to `max_digits` significant digits so that it fits in `width` pixels, or return "…".

    It rounds instead of eliding, since elision can remove the exponent or integer digits.
    """
    texts = (
        text
        for digits in range(max_digits, 0, -1)
        for text in (format_number(value, digits), format_scientific(value, digits))
    )
    return next((text for text in texts if metrics.horizontalAdvance(text) <= width), "…")


class NumberField(QLineEdit):
    """A line edit for a number or constant expression, which emits `entered` when a valid edit is finished.

    `name` is the accessible name, and `digits` the maximum number of significant digits displayed. `validate` returns
    an error message for a value, or "" to accept it. Invalid input shows a tooltip and restores the previous value.
    """

    entered = Signal(float)

    def __init__(self, name: str, digits: int = 15, validate: Callable[[float], str] = lambda _value: "") -> None:
        super().__init__()
        self.value, self._digits, self._validate = 0.0, digits, validate
        self.setAccessibleName(name)
        self.editingFinished.connect(self._commit_text)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0.00000") + _FIELD_MARGINS, super().sizeHint().height())

    def set_value(self, value: float) -> None:
        """Set `value` without emitting `entered`. It is rounded to the field's width unless the field has the focus."""
        self.value = value
        available_width = math.inf if self.hasFocus() else self.width() - _FIELD_MARGINS
        text = replace_unicode_minus(format_number_to_width(value, self._digits, self.fontMetrics(), available_width))
        if not self.isModified() and self.text() != text:
            self.setText(text)
            self.setCursorPosition(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_value(self.value)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.set_value(self.value)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.set_value(self.value)

    def _commit_text(self) -> None:
        if not self.isModified():
            return
        self.setModified(False)
        try:
            if error_message := self._validate(value := parse_constant(self.text())):
                raise ValueError(error_message)
        except ValueError as error:
            QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), format_tooltip(str(error)), self)
            self.set_value(self.value)
        else:
            QToolTip.hideText()
            self.value = value
            self.entered.emit(value)


def validate_positive(value: float) -> str:
    """Return an error message unless `value` is greater than zero, and otherwise ""."""
    return "" if value > 0 else _("The value must be above zero.")


class ValueComboBox(QComboBox):
    """A combo box whose items carry Python values. `name` is the accessible name.

    It ignores wheel events, so that scrolling the enclosing panel cannot change a setting.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self._values: list[object] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(24)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_options(self, options: Sequence[tuple[str, object]], current: object) -> None:
        """Set the items to the (text, value) pairs of `options`, and select the value `current` if it is among them."""
        self._values = [value for _text, value in options]
        if [self.itemText(index) for index in range(self.count())] != [text for text, _value in options]:
            self.clear()
            self.addItems([text for text, _value in options])
        self.setCurrentIndex(self._values.index(current) if current in self._values else -1)

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class FramelessScrollArea(QScrollArea):
    """A frameless scroll area that resizes `content` and does not take the focus."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(content)


class ContentHeightScrollArea(FramelessScrollArea):
    """A scroll area whose preferred height is the full height of its content."""

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self._content.sizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)


def scroll_into_view(widget: QWidget) -> None:
    """Scroll the nearest enclosing scroll area to `widget`, after pending layout events have run."""
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea):
        QTimer.singleShot(0, widget, partial(area.ensureWidgetVisible, widget))


class AnalysisWidget(QWidget):
    """Base class of widgets that display an analysis."""

    def refresh(self, analysis: Analysis) -> None:
        """Update the widget from `analysis`."""
        raise NotImplementedError
