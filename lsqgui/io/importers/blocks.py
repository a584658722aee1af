"""Locates the tables in a grid.

The lines are split into blocks at blank lines and text. A block that continues an earlier one is merged into it, blocks
of settings are separated, and the remaining blocks are the tables.
"""

from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, permutations

import numpy as np

from lsqgui.arrays import Floats, Indices, Mask
from lsqgui.data.import_report import ImportNotice
from lsqgui.data.table import MAX_ROWS
from lsqgui.i18n import _
from lsqgui.io.importers import calendar, cells, headings
from lsqgui.io.importers.cells import EMPTY, TEXT
from lsqgui.io.importers.grid import Grid
from lsqgui.io.importers.headings import SETTINGS_HEADER, Header
from lsqgui.io.importers.options import ImportOptions

_MAX_BLOCKS = 2000
_MAX_SHORT_BLOCK_ROWS = 6
_BOUNDARY_ROW_COUNT = 5
_MAX_PERIOD_ROWS = 20_000
_TREND_ROW_COUNT = 500


@dataclass
class Block:
    """A candidate table: the grid lines from `first_line` to `last_line` inclusive, within `columns`."""

    first_line: int
    last_line: int
    usual_signature: str
    """The most common signature of its lines."""
    row_count: int
    """The number of its lines with two or more values."""
    header: Header
    columns: range = range(MAX_ROWS)
    restart_lines: list[int] = field(default_factory=list)
    """The lines at which the first column restarts."""
    message_lines: list[int] = field(default_factory=list)
    """The lines of text within the data that resemble the header of another table."""
    detached_ranges: list[range] = field(default_factory=list)
    row_labels: list[str] = field(default_factory=list)
    """The labels of the first lines, if the table is wide."""
    is_union: bool = False
    """Whether it is the union of tables that are side by side."""
    fixed_is_wide: bool | None = None
    """Overrides `is_wide`, so that choosing another header keeps the orientation."""
    notices: tuple[ImportNotice, ...] = ()
    """Warnings from the parser of a structured format."""

    @property
    def top_line(self) -> int:
        """The first line, including the header."""
        return min([self.first_line, *self.header.lines])

    @property
    def value_columns(self) -> list[int]:
        """The indices of the columns that have a number or a date in the usual signature."""
        return [column for column in cells.find_value_columns(self.usual_signature) if column in self.columns]

    @property
    def has_row_labels(self) -> bool:
        """Whether the first non-empty cell of a usual row is text."""
        return self.usual_signature.lstrip(EMPTY).startswith(TEXT)

    @property
    def is_wide(self) -> bool:
        """Whether each line is a variable, so that the table must be transposed."""
        if self.fixed_is_wide is not None:
            return self.fixed_is_wide
        if self.has_row_labels and self._numbered_column_count >= max(4, 2 * self.row_count) and self.row_count > 1:
            return True
        if self.header.has_value_names:
            return (
                self.has_row_labels
                and len(self.value_columns) > 2
                and self.header.names[self.value_columns[0]] not in ("0", "1")
            )
        if self.header.names:
            return False
        return (
            2 <= self.row_count < len(self.value_columns)
            if self.has_row_labels
            else self.row_count == 2 and len(self.value_columns) > 5
        )

    @property
    def _numbered_column_count(self) -> int:
        """The number of leading value columns that are named 1, 2, 3, …, as replicates are."""
        names = [name for column in self.value_columns for name in self.header.names[column : column + 1]]
        return next((index for index, name in enumerate(names) if name != str(index + 1)), len(names))

    @property
    def name(self) -> str:
        """The title and the first variable names, for display."""
        if self.is_union:
            return _("the tables side by side, together")
        names = self.header.names
        variable_names = self.row_labels or [
            names[column] for column in self.value_columns if column < len(names) and names[column]
        ]
        return ": ".join(filter(None, [self.header.title, ", ".join(variable_names[:3])]))[:80]


def format_table_name(number: int, block: Block) -> str:
    """Return the label of `block` in a list of tables, starting with its 1-based `number`."""
    return f"{number} {block.name}".strip()


def _has_multiple_values(signature: str) -> bool:
    return len(cells.find_value_columns(signature)) > 1


def _build_block(grid: Grid, start: int, end: int, min_line: int) -> Block:
    counts = {
        signature: count
        for signature, count in grid.count_signatures(slice(start, end + 1)).items()
        if _has_multiple_values(signature)
    }
    # A tie goes to the last line's signature, since settings and headers precede data.
    usual_signature = max(counts, key=lambda signature: (counts[signature], signature == grid.get_signature(end)))
    is_usual = grid.signature_ids[start : end + 1] == grid.signatures.index(usual_signature)
    first_line, header = headings.find_header(grid, start + int(np.argmax(is_usual)), usual_signature, min_line)
    header_line_count = sum(_has_multiple_values(grid.get_signature(line)) for line in range(start, first_line))
    return Block(min(first_line, end), end, usual_signature, max(1, sum(counts.values()) - header_line_count), header)


def _find_split_indices(lines: Indices, is_break: Mask) -> Indices:
    """Return each index i at which `is_break` marks a line between `lines[i]` and `lines[i + 1]`."""
    preceding_indices = np.searchsorted(lines, np.flatnonzero(is_break)) - 1
    return preceding_indices[(np.diff(preceding_indices, prepend=-1) > 0) & (preceding_indices < len(lines) - 1)]


def _find_numeric_runs(grid: Grid) -> list[tuple[int, int]]:
    """Return the first and last line of each uninterrupted run of lines with two or more values."""
    data_lines = np.flatnonzero(grid.match_lines(_has_multiple_values))
    is_break = grid.match_lines(
        lambda signature: not _has_multiple_values(signature) and (cells.is_blank(signature) or TEXT in signature)
    )
    split_indices = _find_split_indices(data_lines, is_break)
    if len(split_indices) > _MAX_BLOCKS:  # with this many breaks, only an infrequent line of text ends a table
        counts = grid.count_signatures(slice(None))
        is_break = grid.match_lines(
            lambda candidate: (
                candidate.count(TEXT) > 1
                and not _has_multiple_values(candidate)
                and counts.get(candidate, 0) < _MAX_BLOCKS / 4
            )
        )
        split_indices = _find_split_indices(data_lines, is_break)
    return (
        list(zip(data_lines[[0, *split_indices + 1]].tolist(), data_lines[[*split_indices, -1]].tolist(), strict=True))
        if len(data_lines)
        else []
    )


def _classify_line_period(grid: Grid, line: int) -> str | None:
    columns = cells.find_value_columns(grid.get_signature(line))
    return calendar.classify_period(cells.format_cell(grid.get_row(line)[columns[0]])) if columns else None


def _split_by_period(grid: Grid, start: int, end: int) -> list[tuple[int, int]]:
    """Split lines `start` to `end` where the period changes. Statistical tables list years, quarters, then months."""
    if end - start > _MAX_PERIOD_ROWS or _classify_line_period(grid, end) in (None, _classify_line_period(grid, start)):
        return [(start, end)]
    data_lines = (start + np.flatnonzero(grid.match_lines(_has_multiple_values, slice(start, end + 1)))).tolist()
    runs = [
        (period, list(lines)) for period, lines in groupby(data_lines, lambda line: _classify_line_period(grid, line))
    ]
    periods = {period for period, lines in runs if period and len(lines) > 1}
    return [(lines[0], lines[-1]) for _name, lines in runs] if len(periods) == len(runs) else [(start, end)]


def _sample_values(grid: Grid, lines: range, columns: list[int], max_count: int) -> Floats:
    """Return estimated values of `columns` in the first `max_count` complete `lines`, in file order."""
    rows = []
    for line in lines[: 4 * max_count]:
        if set(columns) <= set(cells.find_value_columns(grid.get_signature(line))):
            row = grid.get_row(line)
            rows.append([cells.estimate_value(row[column]) for column in columns])
            if len(rows) == max_count:
                break
    return np.array(rows[:: lines.step]).reshape(-1, len(columns))


def _get_direction(values: Floats) -> int:
    """Return 1 if `values` is non-decreasing, -1 if it is non-increasing, and 0 if it is neither or constant."""
    steps = np.diff(values)
    return int(np.sign(steps.sum())) if (steps >= 0).all() or (steps <= 0).all() else 0


@dataclass(frozen=True)
class _Boundary:
    """The rows of values before and after a break between two blocks."""

    before: Floats
    after: Floats

    @property
    def is_monotonic(self) -> bool:
        """Whether the first column is monotonic before the break, and any row follows."""
        return len(self.before) > 1 and len(self.after) > 0 and _get_direction(self.before[:, 0]) != 0

    @property
    def keeps_direction(self) -> bool:
        """Whether the first column stays monotonic across the break."""
        return self.is_monotonic and _get_direction(np.append(self.before[:, 0], self.after[0, 0])) != 0

    @property
    def is_smooth(self) -> bool:
        """Whether, in every column, the steps on both sides and the step across the break have similar sizes."""
        before, after = self.before[-_BOUNDARY_ROW_COUNT:], self.after
        max_steps = [np.abs(np.diff(side, axis=0)).max(0) for side in (before, after) if len(side) > 1]
        if not (max_steps and len(before) and len(after)):
            return False
        larger_step, smaller_step = np.max(max_steps, 0), np.min(max_steps, 0)
        is_similar = (larger_step <= 10 * smaller_step) | (smaller_step == 0)
        return bool((is_similar & (np.abs(after[0] - before[-1]) <= 3 * larger_step)).all())

    @property
    def is_side_calculation(self) -> bool:
        """Whether the rows after the break are the slope and intercept of those before it, or far from their line."""
        if len(self.before) < 3 or not len(self.after) or not np.isfinite(self.before).all():
            return False
        if (self.keeps_direction and self.is_smooth) or (len(self.after) > 2 and _get_direction(self.after[:, 0])):
            return False
        for x_index, y_index in list(permutations(range(min(len(self.before[0]), 4)), 2)):
            x, y = self.before[:, x_index], self.before[:, y_index]
            if not np.ptp(x):
                continue
            slope = (x - x.mean()) @ y / np.square(x - x.mean()).sum()
            intercept = y.mean() - slope * x.mean()
            if np.allclose(self.after[0, :2], [slope, intercept], rtol=0.01, atol=0):
                return True
            residuals = np.abs(self.after[:, y_index] - slope * self.after[:, x_index] - intercept)
            tolerance = max(8 * np.std(y - slope * x - intercept), np.ptp(y) / 5)
            if (x_index, y_index) == (0, 1) and not self.keeps_direction and np.median(residuals) > tolerance:
                return True
        return False


def _build_boundary(grid: Grid, table: Block, block: Block, before_count: int = _BOUNDARY_ROW_COUNT) -> _Boundary:
    columns = [column for column in block.value_columns if column in table.value_columns]
    before = _sample_values(grid, range(table.last_line, table.first_line - 1, -1), columns, before_count)
    return _Boundary(
        before, _sample_values(grid, range(block.first_line, block.last_line + 1), columns, _BOUNDARY_ROW_COUNT)
    )


def _has_same_columns(table: Block, block: Block) -> bool:
    pairs = list(zip(table.usual_signature, block.usual_signature, strict=False))
    has_type_conflict = any(a != b and {a, b} <= set(cells.VALUES + TEXT) for a, b in pairs)
    is_subset = set(block.value_columns) <= set(table.value_columns) or len(block.usual_signature) == len(
        table.usual_signature
    )
    return not has_type_conflict and is_subset and len(set(block.value_columns) & set(table.value_columns)) > 1


def _is_next_series(grid: Grid, table: Block, block: Block) -> bool:
    """Whether the headerless `block` has the columns of `table`, but another period, or a new title and x range."""
    if (
        block.header.names
        or block.value_columns != table.value_columns
        or block.row_count < 2
        or table.is_wide
        or grid.names
    ):
        return False
    periods = {_classify_line_period(grid, table.last_line), _classify_line_period(grid, block.first_line)}
    if len(periods) > 1 and None not in periods:
        return True
    if not table.header.title or block.header.title in ("", table.header.title) or block.row_count < 3:
        return False
    boundary, is_after_gap = (
        _build_boundary(grid, table, block),
        grid.match_lines(cells.is_blank, slice(table.last_line, block.first_line)).any(),
    )
    return bool(is_after_gap) and boundary.is_monotonic and not boundary.keeps_direction


def _continues_table(grid: Grid, table: Block, block: Block) -> bool:
    """Whether `block` is more rows of `table`. Text between them that is a log message is recorded in `table`."""
    if not _has_same_columns(table, block) or block.header.has_value_names:
        return False
    names, is_after_gap = (
        block.header.names,
        grid.match_lines(cells.is_blank, slice(table.last_line, block.first_line)).any(),
    )
    if grid.names:
        return True
    if table.is_wide and not table.header.names:
        return block.usual_signature == table.usual_signature and (
            block.row_count == 1 or table.row_count + block.row_count > 2 * len(table.value_columns)
        )
    text_names = {
        names[column]
        for column in block.value_columns
        if column < len(names) and cells.classify_cell(names[column]) == TEXT
    }
    if len(text_names) < 2:
        return True
    boundary = _build_boundary(grid, table, block)
    if text_names <= {name for row in (table.header.names, table.header.units) for name in row}:
        return boundary.keeps_direction or block.header.title in ("", table.header.title)
    # In a log, text between continuous rows is a message and not a header.
    if block.usual_signature != table.usual_signature:
        return False
    if boundary.is_monotonic:
        has_dates = table.usual_signature[table.value_columns[0]] == cells.DATE
        is_message = boundary.keeps_direction and (boundary.is_smooth or (has_dates and not is_after_gap))
    else:
        is_message = not is_after_gap and boundary.is_smooth and table.row_count > 2
    if is_message:
        table.message_lines.append(block.top_line)
    return is_message


def _is_name_row(grid: Grid, previous_block: Block, block: Block) -> bool:
    """Whether `previous_block` is a line of numeric names, such as channels 1 and 2, above the units of `block`."""
    is_one_line = previous_block.first_line == previous_block.last_line == block.top_line - 1 and len(
        previous_block.usual_signature
    ) == len(block.usual_signature)
    return (
        is_one_line and TEXT in grid.get_signature(previous_block.first_line) and headings.has_only_units(block.header)
    )


def _merge_blocks(grid: Grid) -> list[Block]:
    """Build a block from each numeric run, and merge each block into the table that it continues."""
    blocks: list[Block] = []
    min_line, runs = 0, _find_numeric_runs(grid)
    has_many_breaks = len(runs) > 50
    if not has_many_breaks:
        runs = [part for start, end in runs for part in _split_by_period(grid, start, end)]
    for start, end in runs:
        block, min_line = _build_block(grid, start, end, min_line), end + 1
        if blocks and _is_name_row(grid, blocks[-1], block):
            block = _build_block(grid, start, end, blocks.pop().first_line)
        if blocks and not has_many_breaks and _is_next_series(grid, blocks[-1], block):
            title = (
                block.header.title or cells.format_cell(grid.get_row(block.first_line)[block.value_columns[0]]) + "…"
            )
            block.header = replace(blocks[-1].header, lines=(), names_line=None, aliases=(), title=title)
            blocks.append(block)
            continue
        # The data may continue after a few lines of subtotals.
        subtotal_count = 0
        while (
            subtotal_count + 1 < len(blocks)
            and blocks[-1 - subtotal_count].row_count < 3
            and not blocks[-1 - subtotal_count].header.lines
        ):
            subtotal_count += 1
        candidates = (
            blocks[-1:]
            if block.header.lines
            else [*blocks[-1:], *blocks[-1 - subtotal_count :][: bool(subtotal_count)]]
        )
        table = next((table for table in candidates if _continues_table(grid, table, block)), None)
        if table is None:
            blocks.append(block)
            continue
        while blocks[-1] is not table:
            blocks.pop()
        if not has_many_breaks:
            is_after_gap = grid.match_lines(cells.is_blank, slice(table.last_line, block.first_line)).any()
            boundary = _build_boundary(
                grid,
                table,
                block,
                _TREND_ROW_COUNT if is_after_gap and block.row_count <= _MAX_SHORT_BLOCK_ROWS else _BOUNDARY_ROW_COUNT,
            )
            follows_calculation = bool(table.detached_ranges) and table.detached_ranges[-1].stop > table.last_line
            if (
                is_after_gap
                and block.row_count <= _MAX_SHORT_BLOCK_ROWS
                and not table.is_wide
                and boundary.is_side_calculation
            ):
                table.detached_ranges.append(range(block.first_line, block.last_line + 1))
                continue
            # A row of NA has a different signature, but does not interrupt the data.
            is_missing_row = block.first_line == table.last_line + 1 and cells.MISSING in cells.compute_signature(
                grid.get_row(block.first_line)
            )
            if (
                boundary.is_monotonic
                and not is_missing_row
                and len(boundary.before) > 2
                and block.row_count > 2
                and not boundary.keeps_direction
                and not follows_calculation
            ):
                table.restart_lines.append(block.first_line)
        if table.first_line in table.header.lines:  # it was a header alone
            table.first_line, table.row_count = block.first_line, 0
        if block.row_count > table.row_count:
            table.usual_signature = block.usual_signature
        table.last_line, table.row_count = block.last_line, table.row_count + block.row_count
    return blocks


def _describes_columns_of(block: Block, table: Block) -> bool:
    """Whether `block` has labels above the x column of the headerless `table`, and values above its other columns."""
    return (
        block.has_row_labels
        and not (table.has_row_labels or table.header.names)
        and table.value_columns[1:] == block.value_columns
    )


def _is_settings(grid: Grid, block: Block, later_blocks: list[Block], is_first: bool) -> bool:
    longer_blocks = [
        other for other in later_blocks if other.row_count >= max(3, block.row_count) and not other.is_wide
    ]
    if longer_blocks and longer_blocks[0] is later_blocks[0] and _describes_columns_of(block, later_blocks[0]):
        return True
    if block.is_wide and not block.header.has_value_names:
        rows = _sample_values(
            grid, range(block.first_line, block.last_line + 1), block.value_columns, _MAX_SHORT_BLOCK_ROWS
        )
        has_varying_rows = sum(len(set(row)) > 2 for row in rows.tolist()) > 1
        return bool(later_blocks) and (
            not has_varying_rows
            or (len(block.value_columns) < 5 and any(other.header.names for other in longer_blocks))
        )
    if block.row_count < 3 and not block.is_wide:
        precedes_table = is_first and any(other.row_count > 2 or other.is_wide for other in later_blocks)
        return precedes_table or (not is_first and (block.row_count < 2 or not block.header.names))
    names, lines = block.header.names, block.header.lines
    is_named = bool(lines) and (block.header.has_value_names or not cells.has_values(grid.get_signature(lines[0])))
    has_header = is_named and lines[-1] == block.first_line - 1 and not SETTINGS_HEADER.match(names[0])
    is_ragged = (
        3 * grid.count_signatures(slice(block.first_line, block.last_line + 1)).get(block.usual_signature, 0)
        < 2 * block.row_count
    )
    if block.has_row_labels and (is_ragged or not has_header):
        return any(other.header.names or not other.has_row_labels for other in later_blocks if other.row_count > 2)
    return bool(longer_blocks) and is_ragged and not has_header


def _extend_block(grid: Grid, block: Block, stop_line: int) -> None:
    """Extend `block` over the following lines with missing or corrupt cells, up to `stop_line` exclusive."""
    while block.last_line + 1 < stop_line:
        signature = grid.get_signature(block.last_line + 1)
        line_columns = set(cells.find_value_columns(signature))
        if not line_columns & set(block.value_columns) or (
            block.value_columns[0] not in line_columns and signature[block.value_columns[0] :].startswith(TEXT)
        ):
            return
        block.last_line += 1


def _split_side_by_side(grid: Grid, block: Block) -> list[Block]:
    """Return the tables that empty columns separate in `block`, followed by their union; else just `block`."""
    counts = grid.count_signatures(slice(block.first_line, block.last_line + 1))
    names, width = block.header.names, max(map(len, counts))
    value_counts = [
        sum(count for signature, count in counts.items() if signature[index : index + 1] in tuple(cells.VALUES))
        for index in range(width)
    ]
    is_used = [
        any(signature[index : index + 1].strip(EMPTY) for signature in counts) or any(names[index : index + 1])
        for index in range(width)
    ]
    gaps = [-1, *(column for column in range(width) if not is_used[column]), width]
    parts = [range(left + 1, right) for left, right in pairwise(gaps)]
    tables = [
        part
        for part in parts
        if sum(4 * value_counts[index] >= block.row_count and any(names[index : index + 1]) for index in part) > 1
    ]
    if len(tables) < 2 or block.is_wide:
        return [block]
    return [
        *(replace(block, columns=part, usual_signature=_find_usual_signature(counts, part)) for part in tables),
        replace(block, is_union=True),
    ]


def _find_usual_signature(counts: dict[str, int], columns: range) -> str:
    return max(
        counts,
        key=lambda signature: (len(set(cells.find_value_columns(signature)) & set(columns)) > 1, counts[signature]),
    )


def _find_row_labels(grid: Grid, block: Block) -> list[str]:
    lines = [
        line
        for line in range(block.first_line, block.last_line + 1)[:_MAX_SHORT_BLOCK_ROWS]
        if _has_multiple_values(grid.get_signature(line))
    ]
    labels = zip(
        *(map(cells.format_cell, grid.get_row(line)[: block.value_columns[0]]) for line in lines), strict=False
    )
    return list(filter(None, max(labels, key=lambda column: len(set(column)), default=())))


def find_tables(grid: Grid) -> tuple[list[Block], list[Block]]:
    """Return the tables of `grid`, and its blocks of settings or side calculations."""
    blocks = _merge_blocks(grid)
    tables: list[Block] = []
    settings: list[Block] = []
    for index, block in enumerate(blocks):
        later_blocks = blocks[index + 1 : index + 200]
        _extend_block(grid, block, later_blocks[0].top_line if later_blocks else len(grid))
        if _is_settings(grid, block, later_blocks, is_first=not tables) and (tables or later_blocks):
            settings.append(block)
        else:
            block.row_labels = _find_row_labels(grid, block) if block.is_wide else []
            tables += _split_side_by_side(grid, block)
    return sorted(tables, key=lambda table: table.is_union), settings


def build_selected_block(grid: Grid, options: ImportOptions) -> Block | None:
    """Return the block that `options.area` or `options.header` selects, or None if it has no values."""
    header_line = options.header - 1 if options.header else None
    if header_line is not None and header_line >= len(grid):
        return None
    fixed_is_wide = None
    if options.area:
        lines, columns = options.area.lines, options.area.columns
    else:
        assert header_line is not None
        tables = [table for table in find_tables(grid)[0] if table.last_line > header_line]
        fixed_is_wide = True if tables and tables[0].is_wide else None
        lines, columns = range(header_line + 1, tables[0].last_line + 1 if tables else len(grid)), range(MAX_ROWS)
    start = lines.start if header_line is None or header_line not in lines else header_line + 1

    def mask_signature(signature: str) -> str:
        return "".join(code if column in columns else EMPTY for column, code in enumerate(signature))

    data_lines = start + np.flatnonzero(
        grid.match_lines(lambda signature: _has_multiple_values(mask_signature(signature)), slice(start, lines.stop))
    )
    if not len(data_lines):  # a single column
        data_lines = start + np.flatnonzero(
            grid.match_lines(
                lambda candidate: cells.find_value_columns(mask_signature(candidate)), slice(start, lines.stop)
            )
        )
    if not len(data_lines):
        return None
    counts = grid.count_signatures(data_lines)
    signature = max(counts, key=counts.__getitem__)
    line = int(data_lines[np.argmax(grid.match_lines(signature.__eq__, data_lines))])
    usual_signature = mask_signature(signature)
    first_line, header = headings.find_header(grid, line, usual_signature, 0)
    if header_line is not None and header_line != header.names_line:
        first_line, header = start, headings.build_header(grid, header_line, line, 0)
    elif options.header == 0:
        first_line, header = int(data_lines[0]), Header()
    labelled_signature = "".join(TEXT if a == TEXT else b for a, b in zip(signature, usual_signature, strict=True))
    return Block(
        max(first_line, start),
        min(lines.stop, len(grid)) - 1,
        labelled_signature,
        len(data_lines),
        header,
        columns,
        fixed_is_wide=fixed_is_wide,
    )
