"""The input field for a model formula, which is typeset and fitted while it is typed."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit, QSizePolicy, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.fitted_series import FittedSeries
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.expressions.printing import LATEX
from lsqgui.fitting.methods import Y_ON_X
from lsqgui.fitting.models.formula import find_model_key, parse_formula, resolve_model
from lsqgui.gui.panels.blocks import WarningLabel
from lsqgui.gui.tasks import is_task_running
from lsqgui.gui.widgets import create_vertical_layout, format_tooltip
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.plot.mathtext.formula import REFERENCE_FONT_SIZE, typeset_latex
from lsqgui.report import captions

_DEBOUNCE_MS = 200
"""The formula is fitted once no key has been typed for this long."""


def _build_latex(fitted: FittedSeries) -> str:
    """Return LaTeX for the fitted formula, with column symbols and any x origin, or else for the parsed formula."""
    if fitted_parts := captions.get_latex_substitutions(fitted, Y_ON_X):
        return next(iter(fitted_parts.values()))
    try:
        return "y=" + LATEX.format_expression(
            parse_formula(fitted.data.spec.formula_text, len(fitted.data.series.x)).node
        )
    except UserError:
        return ""


class FormulaField(QWidget):
    """A line edit for the model formula, above its typeset form or an error message."""

    def __init__(self, workspace: Workspace, theme: Theme) -> None:
        super().__init__()
        self._workspace, self._theme = workspace, theme
        self._displayed_formula = self._latex = ""
        self._amendable_revision, self._last_applied = -1, ("", "")
        self.field, self._math_label, self._error_label = QLineEdit(), QLabel(), WarningLabel(theme)
        self.field.setObjectName("formula")
        self.field.setAccessibleName(_("Formula"))
        self.field.setPlaceholderText("A*exp(-x/tau) + c")
        self.field.setToolTip(
            format_tooltip(_("A formula in x. Every other name is a parameter, and needs no starting value."))
        )
        self._math_label.setFixedHeight(round(3.4 * theme.font_size))
        self._math_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._error_label.setMinimumHeight(self._math_label.height())  # it replaces the typeset formula
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._on_debounce_timeout)
        self.field.textEdited.connect(lambda: self._timer.start())
        self.field.editingFinished.connect(self._on_editing_finished)
        create_vertical_layout(self, self.field, self._math_label, self._error_label, spacing=2).setContentsMargins(
            12, 0, 12, 0
        )

    def _show_error(self, message: str) -> None:
        self._error_label.set_warnings(message)
        self._math_label.setVisible(not message)

    def _on_debounce_timeout(self) -> None:
        if is_task_running():
            self._timer.start()
        else:
            self._apply_formula()

    def _apply_formula(self) -> None:
        """Set the typed formula as the model. Consecutive text edits are merged into one undo step."""
        workspace, text = self._workspace, self.field.text().strip()
        document = workspace.document
        if not text or text == resolve_model(document.model.formula_text).formula:
            self._show_error("")
            return
        try:
            fit_spec = settings.build_spec_with_model(document, formula=text)
        except UserError as error:
            self._show_error(_("{problem} The fit below is still the last one.", problem=error))
            return
        self._show_error("")
        self._last_applied = text, fit_spec.formula_text
        if self._amendable_revision == workspace.history.revision:
            workspace.amend(settings.build_spec_edit(document, replace(document, model=fit_spec)))
        else:
            settings.set_fit_spec(workspace, fit_spec)
        self._amendable_revision = workspace.history.revision

    def _on_editing_finished(self) -> None:
        self._timer.stop()
        if self.field.isModified():
            self.field.setModified(False)
            self._apply_formula()
        self._amendable_revision = -1
        if (name := self._workspace.document.model.formula_text) == self.field.text().strip() and find_model_key(name):
            self._set_text(resolve_model(name).formula)

    def _set_text(self, text: str) -> None:
        self.field.setText(text)
        self.field.setCursorPosition(0)
        self._show_error("")

    def _render_latex(self, latex: str) -> None:
        self._math_label.clear()
        with suppress(Exception):  # ziamath has no specific exception for unsupported input
            renderer = typeset_latex(latex, self._theme.text)
            natural_size, pixel_ratio = renderer.viewBoxF().size(), self.devicePixelRatioF()
            available_size = max(self.width(), 20 * self._theme.font_size) - 24, self._math_label.height()
            size = natural_size * min(
                (self._theme.font_size + 4) / REFERENCE_FONT_SIZE,
                available_size[0] / natural_size.width(),
                available_size[1] / natural_size.height(),
            )
            pixmap = QPixmap((size * pixel_ratio).toSize() + QSize(1, 1))
            pixmap.setDevicePixelRatio(pixel_ratio)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter, QRectF(0, 0, size.width(), size.height()))
            self._math_label.setPixmap(pixmap)

    def refresh(self, analysis: Analysis) -> None:
        """Update the text and the typeset formula from `analysis`, without overwriting text that is being typed."""
        if self._displayed_formula != (text := resolve_model(analysis.document.model.formula_text).formula):
            self._displayed_formula = text
            typed_text = self.field.text().strip()
            # Typed text can differ from its formula: a model's name may be the prefix of a longer one.
            is_from_typed_text = self._last_applied == (typed_text, analysis.document.model.formula_text)
            is_typing = self._timer.isActive() or (self.field.isModified() and is_from_typed_text)
            if typed_text != text and not is_typing:
                self._set_text(text)
        if self._latex != (latex := _build_latex(analysis.current)):
            self._latex = latex
            QTimer.singleShot(0, self, lambda: self._render_latex(latex))  # deferred, so that the fit is painted first
