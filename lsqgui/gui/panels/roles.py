"""Controls that select y, σ and weights, shared by the Options form and the column chooser."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lsqgui.data.replicates import get_response_column
from lsqgui.data.series import Series, Sigma
from lsqgui.data.table import Table
from lsqgui.data.uncertainty import SeriesRoles
from lsqgui.gui.widgets import NumberField, ValueComboBox, create_row, create_vertical_layout, validate_positive
from lsqgui.i18n import _

_COMMON_WEIGHT_FORMULAS = ("1/x", "1/x^2", "1/y", "1/y^2")


def list_column_options(table: Table) -> list[tuple[str, object]]:
    """Return (label, index) for each numeric column of `table`. Duplicate labels get the column number as @n."""
    labels = [table.columns[index].label for index in table.numeric_columns]
    return [
        (f"{text} (@{index + 1})" if labels.count(text) > 1 else text, index)
        for text, index in zip(labels, table.numeric_columns, strict=True)
    ]


def set_y_column_options(combo: ValueComboBox, table: Table, series: Series) -> None:
    """Fill `combo` with the numeric columns of `table`, and select the y of `series`.

    If `series` has replicates, they are the first and selected item, with the value None.
    """
    if not series.replicates:
        combo.set_options(list_column_options(table), series.y)
        return
    name, replicate_count = get_response_column(table.columns, series).label, len(series.y_columns)
    combo.set_options(
        [(f"{name}: {_('{count} replicates', count=replicate_count)}", None), *list_column_options(table)], None
    )


class _SigmaSelector(QWidget):
    """Selects the σ called `name`: none, a constant, a percentage or a column."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._source_combo, self._value_field = (
            ValueComboBox(name),
            NumberField(_("Size of {name}", name=name), validate=validate_positive),
        )
        self._value_field.set_value(1.0)
        self._source_combo.activated.connect(self.changed)
        self._value_field.entered.connect(self.changed)
        create_vertical_layout(self, create_row(self._source_combo, self._value_field, stretch_index=0))

    def set_sigma(self, table: Table, sigma: Sigma | None) -> None:
        """List the columns of `table`, and select `sigma`."""
        fixed_options: list[tuple[str, object]] = [
            (_("None"), None),
            (_("Constant"), "constant"),
            (_("Percent"), "percent"),
        ]
        self._source_combo.set_options(
            fixed_options + list_column_options(table),
            sigma and (int(sigma.value) if sigma.kind == "column" else sigma.kind),
        )
        self._value_field.setVisible(sigma is not None and sigma.kind != "column")
        if sigma and sigma.kind != "column":
            self._value_field.set_value(sigma.value)

    @property
    def sigma(self) -> Sigma | None:
        source = self._source_combo.value
        if isinstance(source, int):
            return Sigma("column", source)
        return None if source is None else Sigma(source, self._value_field.value)


class UncertaintyFields:
    """Form `rows` for σy, σx and weights, which call `on_change` when edited.

    Weights and σ are mutually exclusive, so selecting one disables the other.
    """

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._sigma_y, self._sigma_x, self._weights_combo = (
            _SigmaSelector("σy"),
            _SigmaSelector("σx"),
            ValueComboBox(_("Weights")),
        )
        for signal in (self._sigma_y.changed, self._sigma_x.changed, self._weights_combo.activated):
            signal.connect(lambda *_index: on_change())
        self.rows: list[tuple[str, QWidget]] = [
            ("σy", self._sigma_y),
            ("σx", self._sigma_x),
            (_("Weights"), self._weights_combo),
        ]

    def set_roles(self, table: Table, roles: SeriesRoles) -> None:
        """List the columns of `table`, and select the σ and weights of `roles`."""
        series = roles.series
        self._sigma_y.set_sigma(table, roles.sigma_y)
        self._sigma_x.set_sigma(table, roles.sigma_x)
        custom_formulas = [series.weights] if isinstance(series.weights, str) else []
        formulas = [
            (text.replace("^2", "²"), text) for text in dict.fromkeys([*_COMMON_WEIGHT_FORMULAS, *custom_formulas])
        ]
        self._weights_combo.set_options([(_("None"), None), *formulas, *list_column_options(table)], series.weights)
        self._weights_combo.setEnabled(series.weights is not None or not (roles.sigma_x or roles.sigma_y))
        for widget in (self._sigma_x, self._sigma_y):
            widget.setEnabled(series.weights is None)

    def get_roles(self, series: Series) -> SeriesRoles:
        """Return `series` with the chosen weights and σ."""
        return SeriesRoles(replace(series, weights=self._weights_combo.value), self._sigma_x.sigma, self._sigma_y.sigma)
