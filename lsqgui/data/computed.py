"""Columns that are computed from others, row by row, and their propagated uncertainties."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter

import numpy as np

from lsqgui import progress
from lsqgui.arrays import Floats
from lsqgui.data.table import Column, Table
from lsqgui.data.uncertainty import StatedSigma
from lsqgui.data.units import ColumnIndex
from lsqgui.errors import UserError
from lsqgui.expressions import parsing, tree
from lsqgui.expressions.evaluation import differentiate, evaluate
from lsqgui.expressions.tree import Node
from lsqgui.i18n import _

_BLOCK_CELL_COUNT = 1 << 21
"""Bounds the memory of the error contributions, which are kept for one block of rows at a time."""

Contributions = dict[int, Floats]
"""For each independent column, its σ times the partial derivative with respect to it."""


def parse_formula(text: str, column_index: ColumnIndex) -> Node:
    """Parse `text`, in which a column's name takes precedence over a constant's. Raises UserError."""
    return parsing.parse(text, column_index.bare_names)


def find_column(column_index: ColumnIndex, name: str, limit: int | None = None) -> int:
    """Return the index of the only numeric column called `name` among the first `limit`. Raises UserError."""
    matches = [k for k in column_index.find(name, limit) if column_index.columns[k].is_numeric]
    if len(matches) > 1:
        raise UserError(_("Several columns are called “{name}”. Write the whole header in [ ].", name=name))
    if not matches:
        numeric_labels = ", ".join([column.label for column in column_index.columns[:limit] if column.is_numeric][:20])
        raise UserError(
            _("There is no column “{name}”. The columns of numbers are: {known}.", name=name, known=numeric_labels)
        )
    return matches[0]


class DependencyGraph:
    """The parsed formulas of a table's columns, and the columns that each reads. Construction raises UserError."""

    def __init__(self, columns: tuple[Column, ...]) -> None:
        self.columns, self.index = columns, ColumnIndex(columns)
        self.nodes = {
            k: parse_formula(column.formula, self.index) for k, column in enumerate(columns) if column.formula
        }
        self.inputs = {
            k: {name: find_column(self.index, name) for name in tree.list_names(node)} for k, node in self.nodes.items()
        }
        self._parsed: dict[tuple[str, frozenset[str]], tuple[Node, dict[str, int]]] = {}
        prerequisites = {k: set(inputs.values()) for k, inputs in self.inputs.items()}
        for k, column in enumerate(columns):
            if (sigma_column := column.sigma_column) is not None and self.has_stated_sigma(k):
                prerequisites[~k] = {sigma_column}
            if k in self.inputs:
                prerequisites.setdefault(~k, set()).update({k, *(~j for j in self.inputs[k].values())})
            if column.is_propagated:
                prerequisites[k] |= {~j for j in self.inputs[k].values()}
        try:
            self.order = list(TopologicalSorter(prerequisites).static_order())
            """k stands for computing the values of column k, and ~k for computing its error contributions."""
        except CycleError as error:
            name = columns[max(error.args[1])].label
            raise UserError(_("The column “{name}” would be computed from itself.", name=name)) from None

    def find_propagated_column(self, index: int) -> int | None:
        """Return the index of the σ column of column `index` if that σ is propagated from its formula, else None."""
        sigma_index = self.columns[index].sigma_column
        is_propagated = sigma_index is not None and self.columns[sigma_index].is_propagated
        return sigma_index if is_propagated and index in self.inputs[sigma_index or 0].values() else None

    def has_stated_sigma(self, index: int) -> bool:
        """Return whether column `index` has a stated σ, which makes it an independent measurement."""
        return self.columns[index].sigma is not None and self.find_propagated_column(index) is None

    @cached_property
    def uncertain_columns(self) -> set[int]:
        """The columns that have a stated σ, or are computed from one that has."""
        uncertain = {k for k in range(len(self.columns)) if self.has_stated_sigma(k)}
        for k in self.order:
            if k in self.inputs and not self.columns[k].is_propagated and uncertain & set(self.inputs[k].values()):
                uncertain.add(k)
        return uncertain

    def list_ancestors(self, indices: Iterable[int]) -> set[int]:
        """Return `indices` and every column from which they are computed."""
        ancestors, pending = set[int](), list(indices)
        while pending:
            if (index := pending.pop()) not in ancestors:
                ancestors.add(index)
                pending += self.inputs.get(index, {}).values()
        return ancestors

    def resolve(self, text: str, reserved: Collection[str] = ()) -> tuple[Node, dict[str, int]]:
        """Return the syntax tree of `text` and the column index of each name not in `reserved`. Raises UserError."""
        if (key := (text, frozenset(reserved))) not in self._parsed:
            node = parse_formula(text, self.index)
            self._parsed[key] = (
                node,
                {n: find_column(self.index, n) for n in tree.list_names(node) if n not in reserved},
            )
        return self._parsed[key]


@lru_cache(maxsize=16)
def get_graph(columns: tuple[Column, ...]) -> DependencyGraph:
    """Return the cached dependency graph of `columns`. Raises UserError for an invalid or circular formula."""
    return DependencyGraph(columns)


def find_masked_inputs(columns: tuple[Column, ...], indices: Sequence[int]) -> list[int]:
    """Return the columns whose excluded cells exclude a value of any of the columns at `indices`."""
    if not any(column.has_exclusions for column in columns):
        return []
    return [index for index in get_graph(columns).list_ancestors(indices) if columns[index].has_exclusions]


def _replace_non_finite(values: Floats, row_count: int) -> Floats:
    return np.where(np.isfinite(values), values, np.full(row_count, np.nan))


def evaluate_text(text: str, table: Table, variables: Mapping[str, Floats]) -> Floats:
    """Evaluate the formula `text` on the columns of `table` and on `variables`. Non-finite results become NaN."""
    node, inputs = get_graph(table.columns).resolve(text, variables.keys())
    return _replace_non_finite(evaluate(node, {**variables, **{n: table[k] for n, k in inputs.items()}}), len(table))


@np.errstate(all="ignore")
def _compute_block(graph: DependencyGraph, table: Table, values: list[Floats]) -> None:
    """Fill the computed columns in `values`, the arrays of `table`.

    Errors propagate to first order: σ_f² = Σ (σ_k·∂f/∂x_k)² over the independent columns k.
    """
    contributions: dict[int, Contributions] = {}
    derivatives: dict[int, Mapping[str, Floats | float]] = {}
    for step in graph.order:
        index = step if step >= 0 else ~step
        column, inputs = graph.columns[index], graph.inputs.get(index, {})
        if step >= 0 and column.is_propagated:
            terms = contributions.get(next(iter(inputs.values())), {}).values()
            values[index][:] = _replace_non_finite(np.hypot.reduce([np.zeros(len(table)), *terms]), len(table))
        elif step >= 0 and column.formula:
            uncertain_names = [name for name, k in inputs.items() if k in graph.uncertain_columns]
            value, derivatives[index] = differentiate(
                graph.nodes[index], {n: values[k] for n, k in inputs.items()}, uncertain_names
            )
            values[index][:] = _replace_non_finite(value, len(table))
        elif step < 0 and column.sigma and graph.has_stated_sigma(index):
            stated_sigma = StatedSigma(table, column.sigma, index)
            contributions[index] = {index: stated_sigma.to_absolute(stated_sigma.stated_values, values[index])}
        elif step < 0 and index in derivatives:
            total = contributions[index] = {}
            for name, derivative in derivatives[index].items():
                for source, contribution in contributions[inputs[name]].items():
                    total[source] = total.get(source, 0.0) + derivative * contribution


def update_computed_columns(table: Table) -> Table:
    """Return `table` with its computed columns up to date. Raises UserError for a formula that cannot be evaluated.

    Columns whose values do not change are shared with `table`, so that undo need not keep them.
    """
    if not any(column.formula for column in table.columns):
        return table
    graph, column_count = get_graph(table.columns), len(table.columns)
    values = [np.empty(len(table)) if k in graph.nodes else table[k] for k in range(column_count)]
    for rows in progress.iterate_slices(len(table), max(1024, _BLOCK_CELL_COUNT // column_count)):
        block = [array[rows] for array in values]
        _compute_block(graph, Table(table.columns, block), block)
    changed = {k for k in graph.nodes if not np.array_equal(values[k].view(np.uint64), table[k].view(np.uint64))}
    arrays = [values[k] if k in changed else array for k, array in enumerate(table.arrays[:-1])]
    return Table(table.columns, arrays, table.excluded)
