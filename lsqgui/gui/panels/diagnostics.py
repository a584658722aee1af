"""Widgets below the fit results: diagnostic warnings, and the input field for derived quantities."""

import re

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.linearized import can_back_transform
from lsqgui.fitting.result import FitResult
from lsqgui.gui.panels.blocks import WarningLabel
from lsqgui.gui.widgets import create_button, create_row, create_vertical_layout, format_tooltip
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.report.prediction_tables import list_warnings

_MAX_OTHER_WARNINGS = 3


class DiagnosticsPanel(QWidget):
    """Displays the current series' diagnostics and other series' warnings.

    Its buttons select the flagged points, and refit a linearized model by nonlinear least squares.
    """

    def __init__(self, workspace: Workspace, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._flagged_indices: list[int] = []
        self._warning_label = WarningLabel(theme)
        self._warning_label.setObjectName("advice")
        self._select_button = create_button(
            _("Select those rows"), lambda: workspace.select_points(self._flagged_indices)
        )
        self._nonlinear_fit_button = create_button(_("Fit the law itself"), actions["fit_law"].trigger)
        self._nonlinear_fit_button.setToolTip(
            format_tooltip(_("Fit the curve to the raw values, where a transform cannot distort their errors."))
        )
        create_vertical_layout(self, self._warning_label, create_row(self._select_button, self._nonlinear_fit_button))

    def refresh(self, analysis: Analysis) -> None:
        """Update the warnings from `analysis`, except during a drag."""
        if analysis.is_dragging:
            return
        fitted = analysis.current
        diagnostics = fitted.diagnostics
        self._flagged_indices = sorted({index for diagnostic in diagnostics for index in diagnostic.point_indices})
        other_warnings = list_warnings(
            [series for series in analysis.series if series is not fitted], fitted.diagnostics
        )
        if len(other_warnings) > _MAX_OTHER_WARNINGS:
            other_warnings[_MAX_OTHER_WARNINGS:] = [
                _("Compare lists {count} more.", count=len(other_warnings) - _MAX_OTHER_WARNINGS)
            ]
        self._warning_label.set_warnings(*(diagnostic.text for diagnostic in diagnostics), *other_warnings)
        self._select_button.setVisible(bool(self._flagged_indices))
        self._nonlinear_fit_button.setVisible(is_linearized := can_back_transform(fitted.data) and not fitted.is_hidden)
        self.setVisible(bool(diagnostics or other_warnings) or is_linearized)


class DerivedField(QWidget):
    """A line edit for semicolon-separated expressions of the coefficients, with their error messages."""

    def __init__(self, workspace: Workspace, theme: Theme) -> None:
        super().__init__()
        self._workspace, self.field, self._error_label = workspace, QLineEdit(), WarningLabel(theme)
        self.field.setObjectName("derived")
        self.field.setAccessibleName(_("Derived quantities"))
        self.field.setToolTip(
            format_tooltip(_("Quantities to work out, with ; between them. A unit goes with the name: R (Ω) = 1000*a"))
        )
        self.field.editingFinished.connect(self._commit_text)
        create_vertical_layout(self, self.field, self._error_label)
        self.hide()

    def focus_field(self) -> None:
        """Show and focus the field."""
        self.show()
        self.field.setFocus()

    def _commit_text(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            texts = (text.strip() for text in re.split("[;；]", self.field.text()))
            settings.set_analysis_requests(self._workspace, derived=tuple(filter(None, texts)))

    def refresh(self, analysis: Analysis) -> None:
        """Update the text and errors from `analysis`. The widget is hidden if it has neither expressions nor focus."""
        texts = analysis.document.questions.derived
        if not self.field.isModified():
            self.field.setText(";  ".join(texts))
        result = analysis.current.primary_result
        names = result.names if isinstance(result, FitResult) and not analysis.current.data.is_line else ()
        self.field.setPlaceholderText(f"inverse = 1/{names[-1]}" if names else "g = 4*pi^2/a")
        self._error_label.set_warnings(*analysis.current.derived_errors)
        self.setVisible(bool(texts) or self.field.hasFocus())
