"""The side panel's block for the manual line ("My line"): its equation, sum of squares and coefficient fields."""

from contextlib import suppress

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.gui.panels.blocks import FitSummaryBlock, set_label_color
from lsqgui.gui.widgets import (
    NumberField,
    create_button,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
)
from lsqgui.i18n import _
from lsqgui.plot.core.theme import ColorRole, Theme
from lsqgui.report import summary
from lsqgui.report.summary import FitSummary, SummaryEntry


class _ScoreDisplay(QWidget):
    """A named value in a large font, legible on a projector."""

    def __init__(self, theme: Theme, color_role: ColorRole) -> None:
        super().__init__()
        self._name_label, self._value_label = create_label(muted=True), create_label(bold=True)
        font = self._value_label.font()
        font.setPixelSize(round(theme.font_size * 1.8))
        self._value_label.setFont(font)
        set_label_color(self._value_label, theme, color_role)
        create_vertical_layout(self, self._name_label, self._value_label, spacing=0)

    def set_entry(self, entry: SummaryEntry) -> None:
        """Display the label and value of `entry`, with its definition as the tooltip."""
        self._name_label.setText(entry.label)
        self._value_label.setText(entry.text)
        for widget in (self._name_label, self._value_label):
            widget.setToolTip(format_tooltip(entry.description))


class ManualLineBlock(FitSummaryBlock):
    """Displays the manual line's sum of squares beside the least-squares minimum, and edits its slope and intercept."""

    def __init__(self, workspace: Workspace, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__(theme, "guess")
        self._workspace = workspace
        self._manual_score, self._best_score = _ScoreDisplay(theme, "guess"), _ScoreDisplay(theme, "y_on_x")
        self._scores_row = create_row(self._manual_score, self._best_score)
        self._slope_field, self._intercept_field = (
            NumberField(_("My line's slope"), 6),
            NumberField(_("My line's intercept"), 8),
        )
        self._slope_field.entered.connect(
            lambda slope: self._set_coefficients(slope, workspace.analysis.manual_line.intercept)
        )
        self._intercept_field.entered.connect(
            lambda intercept: self._set_coefficients(workspace.analysis.manual_line.slope, intercept)
        )
        self._hide_button = create_button(_("Hide the fit"), actions["hide_fit"].trigger)
        self._input_row = create_row(
            create_label("a"), self._slope_field, create_label("b"), self._intercept_field, self._hide_button
        )
        self.body_layout.addWidget(self._scores_row)
        self.body_layout.addWidget(self._input_row)

    def _set_coefficients(self, slope: float, intercept: float) -> None:
        with suppress(ValueError):  # the slope is too large to represent the line
            settings.commit_manual_line(
                self._workspace, self._workspace.analysis.manual_line.move_through(0.0, intercept, slope)
            )

    def refresh(self, analysis: Analysis, is_compact: bool) -> None:
        """Update the block from `analysis`. If `is_compact`, the input fields are hidden."""
        if not analysis.shows_manual_line:
            self.set_summary(None)
            return
        line_summary = summary.summarise_manual_line(analysis, is_compact)
        self.set_summary(
            FitSummary(line_summary.name, line_summary.equation_text, alternate_forms=line_summary.alternate_forms)
        )
        self._scores_row.setVisible(bool(line_summary.statistics))
        if line_summary.statistics:
            score, *best = line_summary.statistics
            self._manual_score.set_entry(score)
            placeholder = SummaryEntry(_("Best possible"), "?") if analysis.current.is_hidden else SummaryEntry("", "")
            self._best_score.set_entry(best[0] if best else placeholder)
        self._hide_button.setVisible(not analysis.current.is_hidden)
        self._input_row.setVisible(not is_compact)
        self._slope_field.set_value(analysis.manual_line.slope)
        self._intercept_field.set_value(analysis.manual_line.intercept)
