"""The structure of one table in a grid: its data lines, and the names and types of its columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsqgui.arrays import Indices
from lsqgui.data.import_report import LineReason
from lsqgui.data.table import Column, ColumnType
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers import cells
from lsqgui.io.importers.blocks import Block
from lsqgui.io.importers.cells import DATE, EMPTY, NUMBER, TEXT
from lsqgui.io.importers.grid import CellGrid, Grid, transpose_rows
from lsqgui.io.importers.headings import LABEL_HEADER, Header, are_years
from lsqgui.io.importers.options import check_size

TIMESTAMP_NAME = "received"


@dataclass(frozen=True)
class Layout:
    """Derives the columns and the data lines of `block` from the line signatures of `grid`."""

    grid: Grid
    block: Block

    @cached_property
    def _signature_counts(self) -> dict[str, int]:
        """The signature counts of the lines that have values in the table's columns."""
        counts = self.grid.count_signatures(slice(self.block.first_line, self.block.last_line + 1))
        return {
            signature: count
            for signature, count in counts.items()
            if any(index in self.block.columns for index in cells.find_value_columns(signature))
        }

    @cached_property
    def _names(self) -> list[str]:
        names, usual_signature = self.block.header.names, self.block.usual_signature
        if names and len(names) == len(usual_signature) - 1 and usual_signature[-1] != EMPTY and self._has_row_names():
            return ["", *names]  # R writes no name above its row names
        return names

    def _has_row_names(self) -> bool:
        first_cells = [
            self.grid.get_row(line)[:1] for line in range(self.block.first_line, self.block.last_line + 1)[:2]
        ]
        is_numbered = first_cells == [["1"], ["2"]] and len(self.block.usual_signature) > 2 + (
            self.grid.delimiter != ","
        )
        is_quoted = self.grid.get_excerpt(self.block.first_line).startswith('"')
        return (
            self.grid.delimiter == " "
            or self.block.usual_signature[0] == TEXT
            or is_quoted
            or (is_numbered and self.grid.delimiter != ",")
        )

    @cached_property
    def width(self) -> int:
        """The number of columns. Raises UserError if commas seem to be both delimiters and decimal marks."""
        usual_signature, name_count = self.block.usual_signature, len(self._names)
        if self.grid.delimiter == "," and name_count:
            # More cells than names may be decimal commas.
            has_extra_cells = len(usual_signature.rstrip(EMPTY)) > name_count and usual_signature[name_count] == NUMBER
            if has_extra_cells and not any(
                "." in self.grid.get_excerpt(line)
                for line in range(self.block.first_line, self.block.last_line + 1)[:50]
            ):
                message = _(
                    "its rows have {cells} fields but its header has {names}; if commas are also decimal marks, "
                    "save it with semicolons or tabs"
                )
                raise UserError(message.format(cells=len(usual_signature.rstrip(EMPTY)), names=name_count))
            return max(name_count, len(usual_signature))
        if self.grid.delimiter == " ":
            return max(
                len(usual_signature),
                min(
                    name_count,
                    max(
                        [
                            len(usual_signature) + (name_count == len(usual_signature) + 1),
                            *map(len, self._signature_counts),
                        ]
                    ),
                ),
            )
        return max(name_count, *(len(signature) for signature in [usual_signature, *self._signature_counts]))

    @cached_property
    def column_types(self) -> list[ColumnType]:
        """The type of each column, by the most common type of its cells."""
        column_types: list[ColumnType] = []
        for column in range(self.width):
            counts = dict.fromkeys((NUMBER, DATE, TEXT), 0)
            for signature, count in self._signature_counts.items():
                if signature[column : column + 1] in counts and not self._is_misaligned(signature):
                    counts[signature[column]] += count
            value_count = counts[NUMBER] + counts[DATE]
            if column not in self.block.columns or not any(counts.values()):
                column_types.append("empty")
            elif 2 * value_count < counts[TEXT] and self.block.usual_signature[column : column + 1] not in (
                NUMBER,
                DATE,
            ):
                column_types.append("text")
            else:
                column_types.append("date" if counts[DATE] > counts[NUMBER] else "number")
        return column_types

    @cached_property
    def columns(self) -> list[Column]:
        """The column descriptions. An unnamed column is @n, or x or y in a headerless table of two numeric columns."""
        header, columns = self.block.header, []

        def get_header_cell(row: list[str], index: int) -> str:
            word = row[index] if index < len(row) and index in self.block.columns else ""
            return "" if cells.classify_cell(word) == EMPTY else word

        for index, kind in enumerate(self.column_types):
            name, unit = get_header_cell(self._names, index), get_header_cell(header.units, index)
            unit = "" if unit == name or cells.classify_cell(unit) == cells.MISSING else unit.strip("()[] ")
            aliases = tuple(filter(None, (get_header_cell(row, index) for row in header.aliases)))
            if self.grid.has_timestamps and index == 0 and kind == "date":
                name = name or TIMESTAMP_NAME
            columns.append(Column(name or f"@{index + 1}", kind, unit, aliases=aliases))
        numeric_indices = [index for index, column in enumerate(columns) if column.is_numeric]
        if not any(self._names) and len(numeric_indices) in (1, 2):
            for index, name in zip(numeric_indices, "xy"[-len(numeric_indices) :], strict=True):
                columns[index] = Column(name, columns[index].kind)
        return columns

    def _is_misaligned(self, signature: str) -> bool:
        if any(column >= self.width for column in cells.find_value_columns(signature)):
            return True
        # With spaces as the delimiter, a missing cell makes the columns of the others unknown.
        return self.grid.delimiter == " " and len(signature) <= self._last_required_column

    @cached_property
    def _last_required_column(self) -> int:
        """The index of the last value column that every common signature has."""
        if self._has_late_last_column():
            return len(self.grid.get_signature(self.block.first_line)) - 1
        max_count = max(self._signature_counts.values(), default=0)
        last_columns = [
            cells.find_value_columns(signature)[-1]
            for signature, count in self._signature_counts.items()
            if 5 * count >= max_count
        ]
        return min(max(last_columns, default=0), self.width - 1)

    def _has_late_last_column(self) -> bool:
        """Whether the first lines are one cell short, and the other cells continue in their columns once it appears."""
        grid, block = self.grid, self.block
        short_signature = grid.get_signature(block.first_line)
        if short_signature.strip(NUMBER) or set(self._signature_counts) != {short_signature, short_signature + NUMBER}:
            return False
        is_long = grid.match_lines((short_signature + NUMBER).__eq__, slice(block.first_line, block.last_line + 1))
        line = block.first_line + int(is_long.argmax())
        if (
            grid.get_signature(line - 1) != short_signature
            or self._signature_counts[short_signature] != line - block.first_line
        ):
            return False
        before, after = (list(map(cells.estimate_value, grid.get_row(index))) for index in (line - 1, line))
        return 3 * abs(after[-2] - before[-1]) < abs(after[-1] - before[-1])

    def classify_line(self, signature: str) -> LineReason:
        """Classify a line within the block by its `signature`."""
        if signature.startswith(cells.COMMENT):
            return LineReason.COMMENT
        table_codes = [code for column, code in enumerate(signature) if column in self.block.columns]
        if cells.is_blank("".join(table_codes)):
            return LineReason.BLANK if cells.is_blank(signature) else LineReason.OTHER_TABLE
        numeric_codes = "".join(
            code for code, kind in zip(signature, self.column_types, strict=False) if kind in ("number", "date")
        )
        if cells.has_values(signature) and self._is_misaligned(signature):
            return LineReason.MISALIGNED
        is_data = cells.has_values(numeric_codes) or (
            TEXT not in numeric_codes and len(signature) >= len(self.block.usual_signature) > len(numeric_codes)
        )
        return LineReason.DATA if is_data or set(table_codes) <= {cells.MISSING, EMPTY} else LineReason.MESSAGE

    @cached_property
    def lines(self) -> Indices:
        """The indices of the data lines."""
        block = self.block
        counts = self.grid.count_signatures(slice(block.first_line, block.last_line + 1))
        is_data = self.grid.match_lines(
            lambda signature: signature in counts and self.classify_line(signature) == LineReason.DATA,
            slice(block.first_line, block.last_line + 1),
        )
        for detached_range in block.detached_ranges:
            is_data[detached_range.start - block.first_line : detached_range.stop - block.first_line] = False
        lines = np.flatnonzero(is_data)
        lines += block.first_line
        return lines

    @cached_property
    def variable_lines(self) -> list[int]:
        """The lines that become columns on transposition: a header of values, if any, and the data lines."""
        line = self.block.header.names_line
        is_variable = line is not None and cells.has_values(self.grid.get_signature(line))
        return [line, *self.lines.tolist()] if line is not None and is_variable else self.lines.tolist()

    def transpose(self) -> Layout:
        """Return the transposed table, in which each row label is a column name."""
        grid = self.grid
        check_size(self.width, len(self.lines))
        grid_columns = transpose_rows(map(grid.get_row, self.variable_lines), self.width)
        if len(self.variable_lines) > len(self.lines):
            for index, name in enumerate(self._names[: self.width]):
                grid_columns[index] = [name, *grid_columns[index][1:]]
        numeric_indices = [index for index, kind in enumerate(self.column_types) if kind in ("number", "date")]
        labels = [
            [cells.format_cell(cell) for cell in grid_columns[index]]
            for index in range(min(numeric_indices, default=0))
        ]
        labels = [row for row in labels if any(row)]
        names = max(labels, key=lambda row: len(set(row)), default=[])
        unit_rows = [row for row in labels if row is not names and 2 * sum(map(cells.is_unit, row)) > len(row)]
        aliases = [row for row in labels if row is not names]
        if len(self.variable_lines) > len(self.lines) and are_years(
            [grid_columns[index][0] for index in numeric_indices]
        ):
            # The corner cell names either the years or the row labels.
            corner = names[0] if names else ""
            aliases += [[corner], ["year"]]
            if not corner or LABEL_HEADER.fullmatch(corner):
                names = [_("Year"), *names[1:]]
        transposed_grid = CellGrid([grid_columns[index] for index in numeric_indices])
        transposed_grid.delimiter = ";" if grid.delimiter == ";" else ""
        counts = transposed_grid.count_signatures(slice(None))
        header = Header((), names, unit_rows[0] if unit_rows else [], tuple(aliases))
        return Layout(
            transposed_grid,
            Block(
                0,
                len(transposed_grid) - 1,
                max(counts, key=counts.__getitem__, default=""),
                len(transposed_grid),
                header,
            ),
        )
