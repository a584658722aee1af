"""Widgets that display the summary of one fit: its equation, coefficients and warnings."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from lsqgui.gui.widgets import create_label, create_row, create_vertical_layout, format_tooltip, set_label_text
from lsqgui.i18n import _
from lsqgui.plot.core.render_context import RenderContext
from lsqgui.plot.core.theme import ColorRole, Theme
from lsqgui.plot.legend.card import LegendEntry, paint_swatch
from lsqgui.report.summary import FitSummary, SummaryEntry


def set_label_color(widget: QLabel, theme: Theme, color_role: ColorRole) -> None:
    """Set the text color of the label `widget` to that of `color_role` in `theme`."""
    palette = widget.palette()
    palette.setColor(QPalette.ColorRole.WindowText, theme.get_color(color_role))
    widget.setPalette(palette)


class WarningLabel(QLabel):
    """A label for warnings, which is hidden while there are none."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        set_label_color(self, theme, "x_on_y")
        self.hide()

    def set_warnings(self, *lines: str) -> None:
        """Display each non-empty one of `lines` with a warning sign, replacing the previous text."""
        set_label_text(self, "\n".join(f"⚠ {line}" for line in lines if line))


def _render_swatch(theme: Theme, color_role: ColorRole, pixel_ratio: float) -> QPixmap:
    rect = QRectF(0, 0, theme.font_size * 2, theme.font_size)
    pixmap = QPixmap(rect.size().toSize() * pixel_ratio)
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        paint_swatch(RenderContext(painter, theme), LegendEntry(color_role, ""), rect)
    return pixmap


class EntryGrid(QWidget):
    """A grid of names and values, with definitions as tooltips. `name_width` is the minimum name width in pixels."""

    def __init__(self, name_width: int) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(1, 1)
        self._grid.setColumnMinimumWidth(0, name_width)
        self._rows: list[tuple[QLabel, QLabel]] = []
        self._headings: list[tuple[str, str]] = []

    def set_entries(self, entries: Sequence[SummaryEntry]) -> None:
        """Display `entries`. Labels are reused, and only the values are updated if the names are unchanged."""
        if self._headings != (headings := [(entry.title or entry.label, entry.description) for entry in entries]):
            self._headings = headings
            while len(self._rows) < len(entries):
                self._rows.append((create_label(muted=True), create_label()))
                for column, cell in enumerate(self._rows[-1]):
                    self._grid.addWidget(cell, len(self._rows) - 1, column)
            for index, (name_label, value_label) in enumerate(self._rows):
                text, definition = headings[index] if index < len(headings) else ("", "")
                name_label.setText(text if len(text) < 22 else f"{text[:20]}…")
                value_label.clear()
                for cell in (name_label, value_label):
                    cell.setToolTip(format_tooltip(f"{text}: {definition}"))
                    cell.setVisible(index < len(headings))
            self.setVisible(bool(entries))
        for entry, (_name_label, value_label) in zip(entries, self._rows, strict=False):
            value_label.setText(f"{entry.text} {entry.unit}".rstrip())


class FitSummaryBlock(QWidget):
    """Displays one fit's line swatch, name, equation, coefficients and remarks, in the color of `color_role`."""

    def __init__(self, theme: Theme, color_role: ColorRole) -> None:
        super().__init__()
        self._name_label, self._equation_label = create_label(bold=True), create_label(wrap=True)
        self._forms_label, self._remarks_label = create_label(wrap=True), create_label(wrap=True, muted=True)
        self._entry_grid = EntryGrid(theme.font_size * 8)
        self._color_role, self._swatch = color_role, QLabel()
        self._theme: Theme | None = None
        self.apply_theme(theme)
        self._name_label.setContentsMargins(0, 0, 4, 0)
        font = self._equation_label.font()
        font.setPixelSize(theme.font_size + 2)
        self._equation_label.setFont(font)
        self.line_height = self._equation_label.fontMetrics().height() + 3
        self._equation_label.setToolTip(
            format_tooltip(_("Shown with enough digits to reproduce the line on a calculator."))
        )
        self.body_layout = create_vertical_layout(
            self,
            create_row(self._swatch, self._name_label, self._equation_label, stretch_index=2),
            self._forms_label,
            self._entry_grid,
            self._remarks_label,
            spacing=3,
        )
        self._forms_label.hide()
        self._remarks_label.hide()

    def apply_theme(self, theme: Theme) -> None:
        """Recolor the name and the swatch for `theme`."""
        if theme != self._theme:
            self._theme = theme
            set_label_color(self._name_label, theme, self._color_role)
            self._swatch.setPixmap(_render_swatch(theme, self._color_role, self.devicePixelRatioF()))

    def set_summary(self, summary: FitSummary | None) -> None:
        """Display `summary`, or hide the block if it is None."""
        summary = summary or FitSummary("", "")
        self._name_label.setText(summary.name)
        self._equation_label.setText("" if summary.latex else summary.equation_text)  # FormulaField typesets a formula
        set_label_text(self._forms_label, "\n".join(summary.alternate_forms))
        self._entry_grid.set_entries([*summary.coefficients, *summary.derived, *summary.statistics])
        set_label_text(self._remarks_label, "\n".join(summary.notes))
        self.setVisible(bool(summary.name))
