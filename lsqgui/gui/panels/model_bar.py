"""The model selector at the top of the side panel, with the formula field and the Options form."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.fitting.models.formula import find_model_key
from lsqgui.fitting.models.named import MODELS
from lsqgui.fitting.spec import MAX_DEGREE
from lsqgui.gui.panels.formula_field import FormulaField
from lsqgui.gui.panels.model_form import ModelForm
from lsqgui.gui.widgets import (
    ContentHeightScrollArea,
    ValueComboBox,
    create_row,
    create_vertical_layout,
    format_tooltip,
)
from lsqgui.i18n import _
from lsqgui.plot.core.theme import Theme
from lsqgui.report.models import format_polynomial_title

_GALLERY, _CUSTOM_FORMULA = "gallery", "typed"
_COMMON_DEGREES = (1, 2, 3)


def _list_model_options(predictor_count: int) -> list[tuple[str, object]]:
    """Return (text, value) pairs. A value is a degree, a named model's key, `_GALLERY` or `_CUSTOM_FORMULA`."""
    degrees = [*_COMMON_DEGREES, 0, *range(len(_COMMON_DEGREES) + 1, MAX_DEGREE + 1)]
    polynomials: list[tuple[str, object]] = [
        (format_polynomial_title(degree, predictor_count), degree) for degree in degrees
    ]
    curves: list[tuple[str, object]] = [(_("Type a formula…"), _CUSTOM_FORMULA)]
    if predictor_count == 1:
        curves = [(_("Choose a curve…"), _GALLERY), *curves, *((_(model.title), key) for key, model in MODELS.items())]
    return [*polynomials[: len(_COMMON_DEGREES)], *curves, *polynomials[len(_COMMON_DEGREES) :]]


class ModelBar(QWidget):
    """A combo box of models, and a button that expands the Options form, which is created on first use."""

    def __init__(self, workspace: Workspace, theme: Theme, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace, self._actions = workspace, actions
        self._form: ModelForm | None = None
        self._displayed_state: object = None
        self._model_combo = ValueComboBox(_("Model"))
        self._model_combo.activated.connect(self._apply_selection)
        self.options_button = QToolButton()
        self.options_button.setObjectName("model")
        self.options_button.setText(_("Options"))
        self.options_button.setToolTip(format_tooltip(_("Columns, transforms, σ, weights and constraints")))
        self.options_button.setCheckable(True)
        self.options_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.options_button.setArrowType(Qt.ArrowType.RightArrow)
        self.options_button.setIconSize(QSize(10, 10))
        self.options_button.toggled.connect(self._on_options_toggled)
        row = create_row(self._model_combo, self.options_button, stretch_index=0)
        row.setContentsMargins(12, 8, 12, 0)
        row.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._formula_field = FormulaField(workspace, theme)
        self._formula_field.hide()
        self._layout = create_vertical_layout(self, row, self._formula_field, spacing=6)

    def _apply_selection(self) -> None:
        selection, document, self._displayed_state = self._model_combo.value, self._workspace.document, None
        if selection == _CUSTOM_FORMULA:
            self.focus_formula_field()
            return
        if selection == _GALLERY:
            self._actions["choose_curve"].trigger()
        elif isinstance(selection, int):
            settings.set_fit_spec(self._workspace, settings.build_spec_with_model(document, degree=selection))
        else:
            settings.set_fit_spec(self._workspace, settings.build_spec_with_model(document, formula=selection))
        self.refresh(self._workspace.analysis)

    def focus_formula_field(self) -> None:
        """Show and focus the formula field, with its text selected."""
        self._formula_field.show()
        self._formula_field.field.setFocus()
        self._formula_field.field.selectAll()

    def _on_options_toggled(self, is_open: bool) -> None:
        self.options_button.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        if self._form is None:
            self._form = ModelForm(self._workspace, self._actions)
            self._form.setContentsMargins(12, 0, 12, 6)
            self._scroll_area = ContentHeightScrollArea(self._form)
            self._layout.addWidget(self._scroll_area)
        self.refresh(self._workspace.analysis)
        self._scroll_area.setVisible(is_open)

    def refresh(self, analysis: Analysis) -> None:
        """Update the selected model, the formula field and any open Options form from `analysis`."""
        predictor_count, fit_spec = len(analysis.document.current_series.x), analysis.document.model
        if has_changed := self._displayed_state != (
            state := (predictor_count, fit_spec.polynomial, fit_spec.formula_text)
        ):
            self._displayed_state = state
            self._model_combo.set_options(
                _list_model_options(predictor_count),
                fit_spec.polynomial.degree
                if fit_spec.polynomial
                else find_model_key(fit_spec.formula_text) or _CUSTOM_FORMULA,
            )
            self._formula_field.setVisible(bool(fit_spec.formula))
        if has_changed or (fit_spec.formula and not analysis.is_dragging):
            self._formula_field.refresh(analysis)
        if self._form and self.options_button.isChecked():
            self._form.refresh(analysis)
