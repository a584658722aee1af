"""The side panel: fixed model and series controls above the scrolling fit results."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import HIDDEN, is_method_enabled
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.methods import FIT_METHODS, X_ON_Y, Y_ON_X
from lsqgui.gui.panels.blocks import EntryGrid, FitSummaryBlock
from lsqgui.gui.panels.diagnostics import DerivedField, DiagnosticsPanel
from lsqgui.gui.panels.manual_line import ManualLineBlock
from lsqgui.gui.panels.model_bar import ModelBar
from lsqgui.gui.panels.series_bar import SeriesBar
from lsqgui.gui.panels.welcome import WelcomePanel
from lsqgui.gui.widgets import (
    FramelessScrollArea,
    create_button,
    create_label,
    create_row,
    create_vertical_layout,
    format_tooltip,
    set_label_text,
)
from lsqgui.i18n import _
from lsqgui.io import preferences
from lsqgui.plot.core.theme import Theme, get_method_color_role
from lsqgui.plot.marks.series_style import get_series_style
from lsqgui.report import names, summary, unfitted

_MIN_RESULTS_HEIGHT_EMS, _MANUAL_LINE_HEIGHT_EMS = 10, 8
"""The height reserved for results while Options is open, so that the first equation stays visible."""


class CoefficientPanel(QWidget):
    """Displays the model controls and the summary of each visible fit. In a lesson it shows only the equations.

    `actions` maps command names to the window's actions.
    """

    def __init__(self, workspace: Workspace, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._theme = workspace, theme
        self._displayed_state: object = None
        self._needs_explanation = not preferences.load_preferences().two_lines_explained
        self.setObjectName("coefficients")
        self.setAccessibleName(_("Coefficients"))

        self._model_bar, self._separator = ModelBar(workspace, theme, actions), QFrame()
        self._separator.setFrameStyle(QFrame.Shape.HLine | QFrame.Shadow.Sunken)
        self._separator.hide()
        self._model_bar.options_button.toggled.connect(self._separator.setVisible)
        self._hidden_fit_notice = create_row(
            create_label(HIDDEN.reason, wrap=True),
            create_button(_("Reveal the fit"), self._reveal_fit),
            stretch_index=0,
        )
        self._hidden_fit_notice.setContentsMargins(12, 6, 12, 0)

        self._welcome_panel, self._description_label = WelcomePanel(actions), create_label(wrap=True)
        self._manual_line_block = ManualLineBlock(workspace, theme, actions)
        self._blocks = {method: FitSummaryBlock(theme, get_method_color_role(method)) for method in FIT_METHODS}
        self._blocks_widget = QWidget()
        self._blocks_layout = create_vertical_layout(self._blocks_widget, *self._blocks.values())
        self._explanation_label = create_label(wrap=True)
        self._standard_error_note = create_label(_("± is one standard error."), wrap=True, muted=True)
        self._overall_statistics, self._notes_label = (
            EntryGrid(theme.font_size * 8),
            create_label(wrap=True, muted=True),
        )
        self._skipped_rows_button = create_button(_("List skipped rows"), actions["list_skipped"].trigger)
        statistics_button = create_button(_("More statistics"), actions["show_statistics"].trigger)
        predict_button = create_button(_("Predict"), actions["show_predict"].trigger)
        statistics_button.setObjectName("more_statistics")
        predict_button.setObjectName("predict")
        self._diagnostics_panel = DiagnosticsPanel(workspace, theme, actions)
        self.derived_field = DerivedField(workspace, theme)
        derive_button = create_button(_("Derive"), self.derived_field.focus_field)
        derive_button.setToolTip(format_tooltip(_("Work out a quantity from the coefficients, with its uncertainty")))
        calibrate_button = create_button(_("Calibrate"), actions["show_calibrate"].trigger)
        calibrate_button.setToolTip(format_tooltip(_("Read unknowns off this fit, with the limits of detection")))
        self._tool_buttons = QWidget()
        create_vertical_layout(
            self._tool_buttons,
            create_row(statistics_button, predict_button),
            create_row(derive_button, calibrate_button),
            spacing=6,
        )
        self._footer = QWidget()
        notes = (
            self._diagnostics_panel,
            self._explanation_label,
            self._overall_statistics,
            self._standard_error_note,
            self._notes_label,
            self._skipped_rows_button,
        )
        create_vertical_layout(self._footer, *notes, self._tool_buttons, self.derived_field, spacing=6)
        content = QWidget()
        self._content_layout = create_vertical_layout(
            content,
            self._welcome_panel,
            self._description_label,
            self._manual_line_block,
            self._blocks_widget,
            self._footer,
        )
        self._content_layout.addStretch()
        self._results_area = FramelessScrollArea(content)
        self._series_bar = SeriesBar(workspace, actions)
        layout = create_vertical_layout(
            self, self._model_bar, self._separator, self._series_bar, self._hidden_fit_notice, spacing=0
        )
        layout.addWidget(self._results_area, 1)

    def copy_state_from(self, other: CoefficientPanel) -> None:
        """Copy whether Options is open and whether the two-line explanation is due from the panel `other`."""
        self._model_bar.options_button.setChecked(other._model_bar.options_button.isChecked())
        self._needs_explanation = other._needs_explanation

    def open_options(self) -> None:
        """Expand and focus Options, and scroll the results to the top."""
        self._model_bar.options_button.setChecked(True)
        self._model_bar.options_button.setFocus()
        self._results_area.verticalScrollBar().setValue(0)

    def focus_formula_field(self) -> None:
        """Show and focus the formula field."""
        self._model_bar.focus_formula_field()

    def _reveal_fit(self) -> None:
        """Unhide the fit. If every fit method is disabled, which also hides it, restore the default methods."""
        fitted, display = self._workspace.analysis.current, self._workspace.document.display
        is_any_enabled = any(
            is_method_enabled(method, fitted.data, self._workspace.document) for method in fitted.methods
        )
        self._workspace.update_view_settings(hide_fit=False, fits=display.fits if is_any_enabled else {})

    def refresh(self, analysis: Analysis) -> None:
        """Update the panel from `analysis`, unless nothing that it displays has changed."""
        fitted = analysis.current
        is_compact, is_empty = bool(analysis.display.lesson), not len(analysis.document.table)
        manual_line_state = (
            (analysis.manual_line, analysis.view, analysis.scales, analysis.manual_line_has_squares)
            if analysis.shows_manual_line
            else None
        )
        state = analysis.results_key, fitted.shown_methods, is_compact, manual_line_state, analysis.is_dragging
        if self._displayed_state == state:
            return
        self._displayed_state = state
        self._series_bar.refresh(analysis)
        self._hidden_fit_notice.setVisible(fitted.is_hidden)
        self._welcome_panel.setVisible(is_empty and not is_compact)
        self._manual_line_block.refresh(analysis, is_compact)
        if self._blocks_layout.indexOf(self._blocks[fitted.methods[0]]):
            for index, method in enumerate(fitted.methods):
                self._blocks_layout.insertWidget(index, self._blocks[method])
        summaries = {
            method: summary.summarise_fit(fitted, method, is_compact, use_column_symbols=not is_compact)
            for method in fitted.shown_methods
            if not is_empty
        }
        styled_theme = self._theme.apply_style(*style) if (style := get_series_style(fitted)) else self._theme
        for method, block in self._blocks.items():
            block.apply_theme(styled_theme)
            block.set_summary(summaries.get(method))
        self._blocks_widget.setVisible(bool(summaries))
        settings_text = "" if is_compact else "; ".join(names.describe_settings(fitted.data))
        description = (
            []
            if is_compact
            else [summary.describe_variables(fitted.data), settings_text and f"{_('Model')}: {settings_text}"]
        )
        set_label_text(self._description_label, "\n".join(filter(None, description)))
        for widget in (self._model_bar, self._footer):
            widget.setVisible(not is_compact)
        if not is_compact:
            self._model_bar.refresh(analysis)
            self._standard_error_note.setVisible(
                any("±" in entry.text for fit_summary in summaries.values() for entry in fit_summary.coefficients)
            )
            self._update_explanation(
                all(method in summaries and summaries[method].is_defined for method in (Y_ON_X, X_ON_Y))
            )
            self._refresh_footer(analysis, is_empty)
        self._update_layout(analysis, is_compact)

    def _update_explanation(self, has_both_lines: bool) -> None:
        """Explain why y~x and x~y differ, from the first time that both are shown until either disappears."""
        if has_both_lines and self._needs_explanation and not self._explanation_label.text():
            preferences.save_preferences(two_lines_explained=True)
        if self._explanation_label.text() and not has_both_lines:
            self._needs_explanation = False
        explanation = _("There are two lines because y~x makes the vertical misses least, and x~y the horizontal ones.")
        set_label_text(self._explanation_label, explanation if has_both_lines and self._needs_explanation else "")

    def _refresh_footer(self, analysis: Analysis, is_empty: bool) -> None:
        series_data, import_report = analysis.current.data, analysis.document.account
        self._overall_statistics.set_entries([] if is_empty else summary.build_overall_entries(analysis.current))
        notes = [
            *unfitted.format_unfitted_counts(series_data, import_report),
            *unfitted.format_ungrouped_count(analysis),
            *(remark.text for remark in import_report.remarks),
        ]
        set_label_text(self._notes_label, "\n".join(notes + names.list_setting_warnings(series_data)))
        self._skipped_rows_button.setVisible(unfitted.has_skipped(series_data, import_report))
        self._tool_buttons.setVisible(not is_empty)
        self._diagnostics_panel.refresh(analysis)
        self.derived_field.refresh(analysis)

    def _update_layout(self, analysis: Analysis, is_compact: bool) -> None:
        """Set the spacing and height. If `is_compact`, the height is fixed at two equations for every lesson step."""
        spacing = 0 if is_compact else 12
        if self._blocks_layout.spacing() != spacing:
            self._results_area.verticalScrollBar().setValue(0)
            self._blocks_layout.setSpacing(spacing)
            self._content_layout.setSpacing(spacing)
            self._content_layout.setContentsMargins(12, 4 if is_compact else 10, 12, 4)
        self._separator.setVisible(self._model_bar.options_button.isChecked() and not is_compact)
        height = self._manual_line_block.line_height * 2 + 12
        self.setMinimumHeight(height if is_compact else 0)
        self.setMaximumHeight(height if is_compact else 1 << 20)
        self._results_area.setHidden(is_compact and analysis.current.is_hidden)  # the Reveal button replaces them
        min_height = self._theme.font_size * (
            _MIN_RESULTS_HEIGHT_EMS + _MANUAL_LINE_HEIGHT_EMS * analysis.shows_manual_line
        )
        self._results_area.setMinimumHeight(1 if is_compact else min_height)
