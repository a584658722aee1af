"""The Options form: columns, transforms, uncertainties and constraints. Each change is applied as one undo step."""

import re
from dataclasses import replace
from typing import get_args

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QPushButton, QWidget

from lsqgui.analysis.analysis import Analysis
from lsqgui.analysis.series_data import SeriesData
from lsqgui.data.table import Column
from lsqgui.data.transforms import Transform, TransformFunction
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.editing import settings
from lsqgui.editing.workspace import Workspace
from lsqgui.errors import UserError
from lsqgui.fitting.coordinates import has_temporal_x, has_temporal_y
from lsqgui.fitting.models import constraint_presets
from lsqgui.fitting.spec import FitSpec, PolynomialModel
from lsqgui.fitting.validation import check_constraints
from lsqgui.gui.dialogs.forms import prompt_for_numbers
from lsqgui.gui.panels.initial_values import InitialValuesPanel
from lsqgui.gui.panels.roles import UncertaintyFields, list_column_options, set_y_column_options
from lsqgui.gui.widgets import (
    AnalysisWidget,
    NumberField,
    ValueComboBox,
    create_button,
    create_check_box,
    create_form_layout,
    create_label,
    create_row,
    format_tooltip,
    scroll_into_view,
    set_label_text,
    validate_positive,
)
from lsqgui.i18n import _
from lsqgui.report import names


class _TransformFields:
    """Controls for the transform f(scale·v + offset) of the variable named `symbol`."""

    def __init__(self, symbol: str) -> None:
        self._symbol = symbol
        self.function_combo = ValueComboBox(_("Transform of {axis}", axis=symbol))
        self.scale = NumberField(
            _("Scale of {axis}", axis=symbol), validate=lambda value: "" if value else _("The scale cannot be zero.")
        )
        self.offset = NumberField(_("Offset of {axis}", axis=symbol))
        self.rescale_row = create_row(self.scale, create_label(f"× {symbol} +"), self.offset)
        self.rescale_row.setToolTip(format_tooltip(_("This comes before the transform. For °C to K, add 273.15.")))

    def set_transform(self, transform: Transform) -> None:
        """Fill the controls from `transform`."""
        options: list[tuple[str, object]] = [
            (names.format_transformed_symbol(replace(transform, function=name), self._symbol), name)
            for name in get_args(TransformFunction)
        ]
        self.function_combo.set_options(options, transform.function)
        self.scale.set_value(transform.scale)
        self.offset.set_value(transform.offset)

    @property
    def transform(self) -> Transform:
        return Transform(self.function_combo.value, self.scale.value, self.offset.value)


class ModelForm(AnalysisWidget):
    """Edits the fit settings and the current series of `workspace`. `actions` maps command names to actions."""

    def __init__(self, workspace: Workspace, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_state: object = None
        self._x_combo, self._y_combo = ValueComboBox(_("x column")), ValueComboBox(_("y column"))
        self._time_unit_combo = ValueComboBox(_("Time unit"))
        self._time_unit_combo.setToolTip(
            format_tooltip(_("Coefficients, constraints, starting values and derived quantities are in this unit."))
        )
        self._origin_check_box = QCheckBox(_("Through the origin"))
        self._x_fields, self._y_fields = _TransformFields("x"), _TransformFields("y")
        self._uncertainty_fields = UncertaintyFields(self._apply_settings)
        self._delta_field = NumberField("δ", validate=validate_positive)
        self._delta_field.setToolTip(format_tooltip(_("Deming's ratio of error variances, σy²/σx²")))
        self._deming_row = create_row(
            create_check_box(actions["show_orthogonal"]), create_label("δ"), self._delta_field, stretch_index=0
        )
        self._constraints_field, self._error_label = QLineEdit(), create_label(wrap=True)
        self._constraints_field.setAccessibleName(_("Constraints"))
        self._initial_values_panel = InitialValuesPanel(workspace)
        columns_button = create_button("…", actions["choose_columns"].trigger)
        columns_button.setAccessibleName(_("Choose columns…"))
        columns_button.setToolTip(format_tooltip(_("Choose columns with a preview, or several predictors")))
        columns_button.setFixedWidth(columns_button.fontMetrics().horizontalAdvance("…") + 28)
        rows: list[tuple[str, QWidget]] = [
            ("x", create_row(self._x_combo, columns_button, stretch_index=0)),
            ("y", self._y_combo),
            (_("Time unit"), self._time_unit_combo),
            ("", self._origin_check_box),
            (_("Rescale x"), self._x_fields.rescale_row),
            (_("Plot x as"), self._x_fields.function_combo),
            (_("Rescale y"), self._y_fields.rescale_row),
            (_("Plot y as"), self._y_fields.function_combo),
            *self._uncertainty_fields.rows,
            ("", self._deming_row),
            ("", create_row(create_label(_("Constraints")), self._create_presets_button(), stretch_index=0)),
            ("", self._constraints_field),
            ("", self._error_label),
            ("", self._initial_values_panel),
        ]
        self._form_layout = create_form_layout(self, rows)
        self._form_layout.setVerticalSpacing(4)
        self._error_label.hide()
        for combo in (
            self._x_combo,
            self._y_combo,
            self._time_unit_combo,
            self._x_fields.function_combo,
            self._y_fields.function_combo,
        ):
            combo.activated.connect(self._apply_settings)
        for field in (
            self._x_fields.scale,
            self._x_fields.offset,
            self._y_fields.scale,
            self._y_fields.offset,
            self._delta_field,
        ):
            field.entered.connect(self._apply_settings)
        self._origin_check_box.clicked.connect(self._apply_settings)
        self._constraints_field.editingFinished.connect(self._apply_constraints)

    @property
    def _fit_spec(self) -> FitSpec:
        return self._workspace.document.model

    @property
    def _series_data(self) -> SeriesData:
        return self._workspace.analysis.current.data

    def _create_presets_button(self) -> QPushButton:
        presets_button = QPushButton(_("Add"))
        menu = QMenu(presets_button)
        self._through_point_action = menu.addAction(_("Through a point…"), self._add_point_constraint)
        self._fixed_slope_action = menu.addAction(_("Fixed slope…"), self._add_slope_constraint)
        menu.addAction(
            _("Non-negative"), lambda: self._add_constraints(constraint_presets.build_non_negative(self._series_data))
        )
        menu.addAction(
            _("Sum to 1"), lambda: self._add_constraints(constraint_presets.build_sum_to_one(self._series_data))
        )
        presets_button.setMenu(menu)
        return presets_button

    def _add_point_constraint(self) -> None:
        columns = self._workspace.document.table.columns
        point_columns = [*(columns[index] for index in self._series_data.series.x), self._series_data.y_column]
        if values := prompt_for_numbers(self, _("Through a point"), point_columns):
            try:
                self._add_constraints(
                    constraint_presets.build_through_point(self._series_data, values[:-1], values[-1])
                )
            except UserError as error:
                set_label_text(self._error_label, str(error))

    def _add_slope_constraint(self) -> None:
        if values := prompt_for_numbers(self, _("Fixed slope"), [Column("a")]):
            self._add_constraints([f"a = {values[0]!r}"])

    def _add_constraints(self, constraints: list[str]) -> None:
        self._set_constraints(tuple(dict.fromkeys([*self._fit_spec.constraints, *constraints])))

    def _apply_constraints(self) -> None:
        self._set_constraints(
            tuple(
                constraint.strip()
                for constraint in re.split("[;；]", self._constraints_field.text())
                if constraint.strip()
            )
        )

    def _set_constraints(self, constraints: tuple[str, ...]) -> None:
        """Apply `constraints` if they are valid, and otherwise display the error."""
        fit_spec = replace(self._fit_spec, constraints=constraints)
        try:
            check_constraints(SeriesData(self._series_data.table, self._series_data.series, fit_spec))
        except UserError as error:
            set_label_text(self._error_label, str(error))
            scroll_into_view(self._error_label)
        else:
            set_label_text(self._error_label, "")
            settings.set_fit_spec(self._workspace, fit_spec)

    def _apply_settings(self) -> None:
        roles = self._uncertainty_fields.get_roles(self._series_data.series)
        x = roles.series.x if self._x_combo.value is None else (self._x_combo.value,)
        roles = roles.with_axes(self._series_data.table.columns, x, self._y_combo.value)
        fit_spec = replace(
            self._fit_spec,
            model=PolynomialModel(polynomial.degree, not self._origin_check_box.isChecked())
            if (polynomial := self._fit_spec.polynomial)
            else self._fit_spec.model,
            transform_x=self._x_fields.transform,
            transform_y=self._y_fields.transform,
            delta=self._delta_field.value,
            time_unit=self._time_unit_combo.value,
        )
        settings.set_fit_spec(self._workspace, fit_spec, roles)

    def refresh(self, analysis: Analysis) -> None:
        """Update the controls from `analysis`, if its columns, current series or fit settings have changed."""
        series_data = analysis.current.data
        table, series, fit_spec = series_data.table, series_data.series, series_data.spec
        self._initial_values_panel.refresh(analysis)
        if self._displayed_state == (table.columns, series, fit_spec):
            return
        self._displayed_state = table.columns, series, fit_spec
        columns = list_column_options(table)
        if len(series.x) > 1:
            self._x_combo.set_options([(_("{count} predictors", count=len(series.x)), None), *columns], None)
        else:
            self._x_combo.set_options(columns, series.x[0])
        set_y_column_options(self._y_combo, table, series)
        units = [(_("Automatic"), ""), ("s", "s"), ("min", "min"), ("h", "h"), (_("day"), "day"), (_("year"), "year")]
        self._time_unit_combo.set_options([*units], fit_spec.time_unit)
        self._form_layout.setRowVisible(
            self._time_unit_combo, has_temporal_x(series_data) or has_temporal_y(series_data)
        )
        self._origin_check_box.setChecked(fit_spec.is_through_origin)
        self._x_fields.set_transform(fit_spec.transform_x)
        self._y_fields.set_transform(fit_spec.transform_y)
        self._uncertainty_fields.set_roles(table, SeriesRoles.from_series(table.columns, series))
        self._delta_field.set_value(fit_spec.delta)
        self._constraints_field.setText(";  ".join(fit_spec.constraints))
        self._constraints_field.setPlaceholderText("a + b = 1;  b >= 0" if series_data.is_line else "0 <= c1 <= 5")
        self._fixed_slope_action.setEnabled(series_data.is_line)
        self._through_point_action.setEnabled(not fit_spec.formula)
        self._origin_check_box.setEnabled(not fit_spec.formula)
        self._deming_row.setEnabled(not fit_spec.formula)
        if fit_spec.formula:
            self._constraints_field.setPlaceholderText("c = 0;  tau >= 0")
        set_label_text(self._error_label, "")
