"""The Calibrate tab: inverse prediction of x for unknown samples, and the detection limits."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.calibration import find_unknowns
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.data.table import Column
from lsqgui.document.document import Unknown
from lsqgui.editing import settings
from lsqgui.editing.edits import Replace
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.result import FitFailure
from lsqgui.gui.panels.blocks import WarningLabel
from lsqgui.gui.panels.statistics import SectionTables
from lsqgui.gui.widgets import (
    AnalysisWidget,
    FramelessScrollArea,
    create_button,
    create_label,
    create_row,
    create_vertical_layout,
    set_label_text,
)
from lsqgui.i18n import _
from lsqgui.io.importers.unknowns import FirstColumnQuestion, find_first_column_question, read_unknowns
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.figures.unknowns import expand_view_to_unknowns
from lsqgui.report import prediction_tables, statistics
from lsqgui.report.dates import format_cell_value
from lsqgui.report.numbers import replace_unicode_minus
from lsqgui.report.statistics import Section

_MAX_DISPLAYED_ERRORS = 2
_MAX_LISTED_VALUES = 6
_EDITOR_WIDTH_DIGITS = 22


def _abbreviate_values(values: Sequence[str]) -> str:
    return "; ".join(values if len(values) <= _MAX_LISTED_VALUES else [*values[: _MAX_LISTED_VALUES - 1], "…"])


def _format_readings(column: Column, unknown: Unknown) -> list[str]:
    return [replace_unicode_minus(format_cell_value(column, value)) for value in unknown.readings]


def _format_unknown(column: Column, unknown: Unknown) -> str:
    readings = "; ".join(_format_readings(column, unknown))
    return f"{unknown.name}: {readings}" if unknown.name else readings


def _build_unknown_sections(fitted: FittedSeries) -> list[Section]:
    """Return the tables of unknowns with a readings column, and each interval in one cell to save width."""
    sections, column = [], fitted.data.table.columns[fitted.data.series.y]
    readings = [
        _("Readings"),
        *(_abbreviate_values(_format_readings(column, item.unknown)) for item in fitted.unknowns),
    ]
    for section in prediction_tables.build_unknown_sections(fitted):
        heading, *rows = (
            [row[0], cell, *row[1:-3], f"{row[-3]} … {row[-2]}", row[-1]]
            for row, cell in zip(section.rows, readings, strict=True)
        )
        sections.append(replace(section, notes=(), rows=[[*heading[:-2], _("95% interval"), heading[-1]], *rows]))
    return sections


class CalibrationPanel(AnalysisWidget):
    """An editor for the readings of unknowns, beside their predicted x, the detection limits and lack of fit.

    Only the result tables scroll, so that the editor and the limits stay visible.
    """

    def __init__(self, workspace: Workspace, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_unknowns: tuple[tuple[Unknown, ...], str] = (), ""
        """The `unknowns` and `unknowns_text` that the editor displays."""
        self._question: FirstColumnQuestion | None = None
        self._amendable_revision = -1
        self._user_view = self._expanded_view = workspace.analysis.view
        self._editor, self._error_label, self._limits_label = QPlainTextEdit(), WarningLabel(theme), create_label()
        self._reason_label, self._tables = create_label(wrap=True), SectionTables(show_descriptions=True)
        self._editor.setObjectName("unknowns")
        self._editor.setAccessibleName(_("Unknowns"))
        self._editor.setPlaceholderText(_("One to a line, with any replicates side by side, as in “Well A: 0.31 0.29”"))
        self._editor.setTabChangesFocus(True)
        self._editor.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._editor.setTabStopDistance(6 * self.fontMetrics().horizontalAdvance("0"))
        self._editor.textChanged.connect(self._on_text_changed)
        self._from_table_button = create_button(_("Use the rows that have no x"), self._fill_from_table)
        self._question_label = WarningLabel(theme)
        self._answer_buttons = create_row(
            create_button(_("Sample names"), lambda: self._answer_question(are_names=True)),
            create_button(_("Readings"), lambda: self._answer_question(are_names=False)),
            QWidget(),
            stretch_index=2,
        )
        self._answer_buttons.hide()
        input_pane, output_pane, tables = QWidget(), QWidget(), QWidget()
        copy_button = create_button(_("Copy"), actions["copy_results"].trigger)
        heading = create_row(create_label(_("Readings"), bold=True), copy_button, stretch_index=0)
        create_vertical_layout(input_pane, heading, self._editor, self._limits_label).setStretch(1, 1)
        input_pane.setFixedWidth(_EDITOR_WIDTH_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        button_row = create_row(self._from_table_button, QWidget(), stretch_index=1)
        create_vertical_layout(tables, self._reason_label, button_row, self._tables, spacing=0).addStretch()
        create_vertical_layout(
            output_pane, self._question_label, self._answer_buttons, self._error_label, FramelessScrollArea(tables)
        ).setStretch(3, 1)
        create_vertical_layout(self, create_row(input_pane, output_pane, stretch_index=1))
        self.setFocusProxy(self._editor)

    def _fill_from_table(self) -> None:
        self._editor.setPlainText(self._format_unknowns(find_unknowns(self._workspace.analysis.current.data)))

    def _format_unknowns(self, unknowns: tuple[Unknown, ...]) -> str:
        return "\n".join(_format_unknown(self._y_column, unknown) for unknown in unknowns)

    def _answer_question(self, are_names: bool) -> None:
        """Rewrite the text so that its first column is unambiguous. This saves the answer, as a separate undo step."""
        if question := self._question:
            self._amendable_revision = -1
            self._editor.setPlainText(question.text_with_names if are_names else question.text_with_readings)
            self._editor.setFocus()

    def _parse_text(self, text: str) -> tuple[Unknown, ...]:
        """Return the unknowns in `text`, and show its problems and any question about its first column."""
        unknowns, errors = read_unknowns(self._y_column, text)
        self._error_label.set_warnings(*errors[:_MAX_DISPLAYED_ERRORS], "…" * (len(errors) > _MAX_DISPLAYED_ERRORS))
        self._question = find_first_column_question(text)
        cells = _abbreviate_values(self._question.cells) if self._question else ""
        self._question_label.set_warnings(
            cells and _("Is the first column ({cells}) sample names or readings?", cells=cells)
        )
        self._answer_buttons.setVisible(bool(self._question))
        return unknowns

    @property
    def _y_column(self) -> Column:
        document = self._workspace.document
        return document.table.columns[document.current_series.y]

    def _on_text_changed(self) -> None:
        """Store the editor's text in the document. Consecutive text edits are merged into one undo step."""
        workspace, text = self._workspace, self._editor.toPlainText()
        unknowns = self._parse_text(text)
        self._displayed_unknowns = unknowns, text
        requests = replace(workspace.document.questions, unknowns=unknowns, unknowns_text=text)
        if requests == workspace.document.questions:
            return
        if self._amendable_revision == workspace.history.revision:
            workspace.amend(Replace({"questions": requests}))
        else:
            settings.set_analysis_requests(workspace, unknowns=unknowns, unknowns_text=text)
        self._amendable_revision = workspace.history.revision
        self._expand_view()

    def _expand_view(self) -> None:
        """Expand the user's last view to include the unknowns, so that a partly typed reading has no lasting effect."""
        analysis = self._workspace.analysis
        if analysis.view != self._expanded_view:
            self._user_view = analysis.view
        self._expanded_view = expand_view_to_unknowns(self._user_view, analysis)
        if self._expanded_view != analysis.view:
            self._workspace.update_view_settings(view=self._expanded_view)

    def refresh(self, analysis: Analysis) -> None:
        """Update the editor and the result tables from `analysis`. The tables are not updated during a large drag."""
        fitted, unknowns = analysis.current, analysis.document.questions.unknowns
        text = analysis.document.questions.unknowns_text
        if self._displayed_unknowns != (unknowns, text):
            self._displayed_unknowns, self._amendable_revision = (unknowns, text), -1
            with QSignalBlocker(self._editor):
                self._editor.setPlainText(text or self._format_unknowns(unknowns))
            self._parse_text(text)
        if isinstance(fitted.primary_result, FitFailure):
            reason = fitted.primary_result.reason
        elif len(fitted.data.series.x) > 1:
            reason = _("With several predictors, y does not determine x.")
        else:
            reason = ""
        if not analysis.is_in_large_drag:
            self._from_table_button.setVisible(
                not (unknowns or text.strip() or reason) and bool(find_unknowns(fitted.data))
            )
            limits = [] if reason else prediction_tables.build_detection_limit_sections(fitted)
            sections = (
                []
                if reason
                else [*_build_unknown_sections(fitted), *limits, statistics.build_lack_of_fit_section(fitted)]
            )
            self._tables.show_sections([section for section in sections if section])
            rows = (row for section in limits for row in section.rows)
            set_label_text(
                self._limits_label, "\n".join(f"{name.split()[0]} = {value} {unit}" for name, value, unit in rows)
            )
        source = (
            prediction_tables.describe_source(fitted)
            if fitted.series_count > 1 or fitted.methods[0] is not Y_ON_X
            else ""
        )
        set_label_text(self._reason_label, reason or source)
