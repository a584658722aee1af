"""The More statistics tab, and the text tables that it shares with the other tabs."""

from dataclasses import replace

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QAction, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLabel, QSizePolicy, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.fitting.result import FitFailure
from lsqgui.gui.widgets import (
    AnalysisWidget,
    create_check_box,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
    set_label_text,
)
from lsqgui.report import statistics
from lsqgui.report.statistics import Section

_MAX_VALUE_COLUMNS = 8
_COLUMN_GAP, _STACK_GAP = 14, 32


class _ColumnLabel(QLabel):
    """One plain-text label for a whole table column, since rich text is too slow to update during a drag.

    It paints its lines at a fixed height: Qt makes lines with Chinese text taller, which would misalign the rows.
    """

    def __init__(self, is_row_header: bool) -> None:
        super().__init__()
        self._is_row_header = is_row_header
        self.setTextFormat(Qt.TextFormat.PlainText)

    @property
    def _row_height(self) -> int:
        return round(self.font().pixelSize() * 1.35)

    def sizeHint(self) -> QSize:
        lines = self.text().split("\n")
        width = max(map(self.fontMetrics().horizontalAdvance, lines)) + (0 if self._is_row_header else _COLUMN_GAP)
        return QSize(width, self._row_height * len(lines))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        alignment = Qt.AlignmentFlag.AlignLeft if self._is_row_header else Qt.AlignmentFlag.AlignRight
        with QPainter(self) as painter:
            painter.setPen((self.palette().placeholderText() if self._is_row_header else self.palette().text()).color())
            for index, line in enumerate(self.text().split("\n")):
                row = QRect(0, index * self._row_height, self.width(), self._row_height)
                painter.drawText(row, alignment | Qt.AlignmentFlag.AlignVCenter, line)


class _SectionTable(QWidget):
    """Displays one `Section`: its title, its columns and optionally its description."""

    def __init__(self) -> None:
        super().__init__()
        self._title_label, self._description_label = create_label(bold=True), create_label(wrap=True, muted=True)
        self._columns = [_ColumnLabel(not index) for index in range(1 + _MAX_VALUE_COLUMNS)]
        row = create_row(*self._columns, QWidget(), stretch_index=len(self._columns))
        if layout := row.layout():
            layout.setSpacing(0)
        create_vertical_layout(self, self._title_label, row, self._description_label, spacing=2)

    def show_section(self, section: Section, show_description: bool) -> None:
        """Display `section`, with its description and notes below it if `show_description`."""
        set_label_text(self._title_label, section.title)
        set_label_text(
            self._description_label, " ".join([section.description, *section.notes]) if show_description else ""
        )
        for index, column in enumerate(self._columns):
            set_label_text(
                column, "\n".join(row[index] for row in section.rows) if index < len(section.rows[0]) else ""
            )
        self.setToolTip(format_tooltip(section.description))


class _TableStack(QWidget):
    """A vertical stack of section tables, which are reused between updates."""

    def __init__(self) -> None:
        super().__init__()
        self._tables: list[_SectionTable] = []
        self._layout = create_vertical_layout(self, spacing=10)
        self._layout.addStretch()

    def show_sections(self, sections: list[Section], show_descriptions: bool = False) -> None:
        """Display a table for each of `sections`. An untitled section continues the previous one."""
        while len(self._tables) < len(sections):
            self._tables.append(_SectionTable())
            self._layout.insertWidget(len(self._tables) - 1, self._tables[-1])
        for index, table in enumerate(self._tables):
            table.setVisible(index < len(sections))
            if index < len(sections):
                is_last_part = index + 1 == len(sections) or bool(sections[index + 1].title)
                table.show_section(sections[index], show_descriptions and is_last_part)


def _measure_column_widths(section: Section, metrics: QFontMetrics) -> list[int]:
    return [max(map(metrics.horizontalAdvance, column)) + _COLUMN_GAP for column in zip(*section.rows, strict=True)]


def _split_section(section: Section, widths: list[int], available_width: int) -> list[Section]:
    """Split `section`, with column `widths` in pixels, into parts that fit `available_width`.

    Each part repeats the row names, and only the first has the title.
    """
    parts: list[Section] = []
    start = 1
    while start < len(widths):
        ends = range(min(len(widths), start + _MAX_VALUE_COLUMNS), start, -1)
        end = next((end for end in ends if widths[0] + sum(widths[start:end]) <= available_width), start + 1)
        rows = [[row[0], *row[start:end]] for row in section.rows if any(row[start:])]
        if rows:
            parts.append(replace(section, title="" if parts else section.title, rows=rows))
        start = end
    return parts


class SectionTables(QWidget):
    """A vertical list of tables, split to fit the widget's width. `show_descriptions` adds each one's description."""

    def __init__(self, show_descriptions: bool = False) -> None:
        super().__init__()
        self._table_stack, self._sections, self._show_descriptions = _TableStack(), list[Section](), show_descriptions
        create_vertical_layout(self, self._table_stack)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_sections(self, sections: list[Section]) -> None:
        """Replace the displayed tables with `sections`."""
        self._sections = sections
        parts = [
            part
            for section in sections
            for part in _split_section(section, _measure_column_widths(section, self.fontMetrics()), self.width())
        ]
        self._table_stack.show_sections(parts, self._show_descriptions)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.show_sections(self._sections)


class StatisticsPanel(AnalysisWidget):
    """The statistics tables of the first visible fit, below check boxes for the bands and the residual plot."""

    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._sections: list[Section] = []
        self._wide_stack, self._narrow_stack, self._reason_label = _TableStack(), _TableStack(), create_label(wrap=True)
        self._stacks_layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._stacks_layout.addWidget(self._wide_stack)
        self._stacks_layout.addWidget(self._narrow_stack, 1)
        toggles = ("show_confidence_band", "show_prediction_band", "show_residual_plot")
        boxes = create_row(
            *(create_check_box(actions[name]) for name in toggles), QWidget(), stretch_index=len(toggles)
        )
        create_vertical_layout(self, boxes, self._reason_label, spacing=6).addLayout(self._stacks_layout, 1)
        self.setMinimumWidth(boxes.sizeHint().width() + 2 * _COLUMN_GAP)  # the tables adapt to the width

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._update_layout()

    def refresh(self, analysis: Analysis) -> None:
        """Rebuild the tables from the current series of `analysis`."""
        fitted = analysis.current
        method = (fitted.shown_methods or fitted.methods)[0]
        result = fitted.get_result(method)
        set_label_text(self._reason_label, result.reason if isinstance(result, FitFailure) else "")
        self._sections = [
            Section(f"{section.title} ({fitted.get_method_name(method)})", section.description, section.rows)
            for section in statistics.build_statistics_sections(fitted, method)
        ]
        self._update_layout()

    def _update_layout(self) -> None:
        """Place the two-column tables beside the wider ones if both fit, and otherwise below them."""
        available_width = self.contentsRect().width()
        sections_by_stack: dict[_TableStack, list[Section]] = {self._wide_stack: [], self._narrow_stack: []}
        required_widths = dict.fromkeys(sections_by_stack, 0)
        for section in self._sections:
            widths = _measure_column_widths(section, self.fontMetrics())
            table_stack = self._wide_stack if len(widths) > 2 else self._narrow_stack
            sections_by_stack[table_stack] += _split_section(section, widths, available_width)
            required_widths[table_stack] = max(required_widths[table_stack], sum(widths))
        both_fit = sum(required_widths.values()) + _STACK_GAP <= available_width
        self._stacks_layout.setDirection(
            QBoxLayout.Direction.LeftToRight if both_fit else QBoxLayout.Direction.TopToBottom
        )
        self._stacks_layout.setSpacing(_STACK_GAP if both_fit else 10)
        for table_stack, sections in sections_by_stack.items():
            table_stack.show_sections(sections)
