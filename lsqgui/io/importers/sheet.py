"""A grid of cells with the metadata that its file format provides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.grid import Grid


@dataclass(frozen=True)
class Sheet:
    """A text file, or one sheet of a workbook."""

    grid: Grid
    name: str = ""
    sheet_names: list[str] = field(default_factory=list)
    """The names of all sheets of the workbook."""
    other_names: list[str] = field(default_factory=list)
    """The other visible sheets that are not empty."""
    declared_tables: Sequence[Block] = ()
    """The tables of a structured format. In any other file they are inferred from the grid."""
    is_verbatim: bool = False
    """The format has neither summary rows nor missing-value codes, so every number is data."""
    hidden_lines: Sequence[int] = ()
    hidden_columns: Sequence[int] = ()
    merged_lines: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """By column index, the lines whose cell repeats the merged cell above it."""

    @property
    def has_digits(self) -> bool:
        """Whether several lines contain digits, so that other import options might find a table."""
        lines = map(self.grid.get_excerpt, range(min(len(self.grid), 200)))
        return sum(any(map(str.isdigit, line)) for line in lines) > 1
