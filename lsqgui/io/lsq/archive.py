"""The `.lsq` format: a zip archive of one JSON description and one raw array for each column."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from lsqgui import progress
from lsqgui.data import computed
from lsqgui.data.extraction import compute_row_weights
from lsqgui.data.import_report import ImportReport
from lsqgui.data.series import MAX_SERIES, Series
from lsqgui.data.table import (
    DTYPES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    SOURCE_TEXT_DTYPE,
    ArrayKey,
    ArrayKind,
    Column,
    Table,
    list_array_keys,
)
from lsqgui.data.transforms import Transform
from lsqgui.document.document import AnalysisRequests, Document, ViewSettings
from lsqgui.document.figure import FigureSettings
from lsqgui.errors import UserError
from lsqgui.fitting.models.manual_line import ManualLine
from lsqgui.fitting.spec import FitSpec, FormulaModel, PolynomialModel
from lsqgui.i18n import _
from lsqgui.io.atomic import open_atomic
from lsqgui.io.lsq import migrations, schema

SUFFIX = ".lsq"
DESCRIPTION_MEMBER = "document.json"
_MAX_DESCRIPTION_BYTES = 256 << 20
_SMALL_DESCRIPTION_BYTES, _MAX_COMPRESSION_RATIO = 1 << 20, 20
"""A save does not compress, and real descriptions compress about tenfold. Decoding one takes many times its size."""
_BLOCK_ROW_COUNT = 1 << 20
_MEMBER_FORMATS: dict[ArrayKind, tuple[str, np.dtype[Any]]] = {
    "values": ("column{}.f64", np.dtype("<f8")),
    "spellings": ("column{}.s32", SOURCE_TEXT_DTYPE),
    "exclusions": ("column{}.u8", np.dtype(np.uint8)),
    "excluded_rows": ("left_out.u8", np.dtype(np.uint8)),
}


@dataclass(frozen=True)
class _Description:
    """`schema.Description` in the runtime's classes."""

    format: str
    version: int
    rows: int
    columns: tuple[Column, ...]
    series: tuple[Series, ...]
    model: schema.Model
    figure: FigureSettings
    guess: ManualLine | None
    display: ViewSettings
    account: ImportReport
    questions: AnalysisRequests

    def __post_init__(self) -> None:
        column_count = len(self.columns)
        if not (0 <= self.rows <= MAX_ROWS and column_count <= MAX_COLUMNS and self.rows * column_count <= MAX_CELLS):
            raise ValueError(f"a table of {self.rows} rows and {column_count} columns is out of range")
        if not 0 < len(self.series) <= MAX_SERIES:
            raise ValueError(f"there must be 1 to {MAX_SERIES} series, got {len(self.series)}")
        indices = [index for series in self.series for index in (*series.x, *series.y_columns, series.weights)]
        indices += [series.group.column for series in self.series if series.group]
        indices += [column.sigma_column for column in self.columns]
        if invalid := [index for index in indices if isinstance(index, int) and not 0 <= index < column_count]:
            raise ValueError(f"column index {invalid[0]} is out of range")


def get_file_signature(path: Path) -> tuple[int, ...]:
    """Return (mtime in ns, size) of `path`, which changes when the file is written; empty if it is inaccessible."""
    try:
        stat_result = path.stat()
    except OSError:
        return ()
    return stat_result.st_mtime_ns, stat_result.st_size


def _encode_spec(spec: FitSpec) -> schema.Model:
    polynomial = spec.polynomial or PolynomialModel()
    x, y = (schema.Transform(t.function, t.scale, t.offset) for t in (spec.transform_x, spec.transform_y))
    return schema.Model(
        degree=polynomial.degree,
        intercept=polynomial.intercept,
        formula=spec.formula_text,
        starts=dict(spec.initial_values),
        transform_x=x,
        transform_y=y,
        delta=spec.delta,
        constraints=spec.constraints,
        shared=spec.shared,
        time_unit=spec.time_unit,
        x_origin=spec.x_origin,
        y_origin=spec.y_origin,
    )


def _decode_spec(record: schema.Model) -> FitSpec:
    polynomial = PolynomialModel(record.degree, record.intercept)
    x, y = (Transform(t.function, t.scale, t.offset) for t in (record.transform_x, record.transform_y))
    return FitSpec(
        model=FormulaModel(record.formula, frozendict(record.starts)) if record.formula else polynomial,
        transform_x=x,
        transform_y=y,
        delta=record.delta,
        constraints=record.constraints,
        shared=record.shared,
        time_unit=record.time_unit,
        x_origin=record.x_origin,
        y_origin=record.y_origin,
    )


def _encode_description(document: Document) -> bytes:
    runtime = _Description(
        "lsqgui",
        schema.VERSION,
        len(document.table),
        document.table.columns,
        document.series,
        _encode_spec(document.model),
        document.figure,
        document.guess,
        document.display,
        document.account,
        document.questions,
    )
    description = msgspec.convert(msgspec.to_builtins(runtime, enc_hook=float), schema.Description)
    return msgspec.json.format(msgspec.json.encode(description))


def save(document: Document, path: Path) -> None:
    """Write `document` to `path` atomically, in the current format version. Raises UserError."""
    table, description = document.table, _encode_description(document)
    keys = list_array_keys(table.columns)
    with open_atomic(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(DESCRIPTION_MEMBER, description)
        for array_index, ((kind, column), array) in enumerate(zip(keys, table.arrays, strict=True)):
            name, dtype = _MEMBER_FORMATS[kind]
            with archive.open(name.format(column), "w") as member:
                for start in range(0, len(array), _BLOCK_ROW_COUNT):
                    progress.report((array_index + start / len(array)) / len(keys))
                    member.write(np.ascontiguousarray(array[start : start + _BLOCK_ROW_COUNT], dtype).data)


def load(stream: IO[bytes]) -> Document:
    """Return the document in `stream`, of any format version. Raises UserError."""
    try:
        with zipfile.ZipFile(stream) as archive:
            text = _read_description(archive)
            version = _check_version(text)
            description = _decode_description(text, version)
            spec = _decode_spec(description.model)
            keys = list_array_keys(description.columns)
            # A migration recomputes these, and may have added some that the archive lacks.
            recomputed_keys = {
                ("values", k) for k, c in enumerate(description.columns) if c.formula and version < schema.VERSION
            }
            *arrays, excluded = (
                np.zeros(description.rows)
                if key in recomputed_keys
                else _read_array(archive, key, description.rows, k / len(keys))
                for k, key in enumerate(keys)
            )
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise UserError(_("the document is damaged ({detail})", detail=error)) from error
    document = Document(
        Table(description.columns, arrays, np.asarray(excluded, bool)),
        description.series,
        spec,
        description.figure,
        description.questions,
        description.guess,
        description.display,
        description.account,
        measured=True,
    )
    try:
        computed.get_graph(document.table.columns)
        for series in document.series:
            compute_row_weights(document.table.take(slice(0)), series)
        return migrations.migrate_document(document, version)
    except UserError as error:
        raise UserError(_("the document is damaged ({detail})", detail=error)) from error


def _read_description(archive: zipfile.ZipFile) -> bytes:
    member = archive.getinfo(DESCRIPTION_MEMBER)
    limit = min(_MAX_DESCRIPTION_BYTES, max(_SMALL_DESCRIPTION_BYTES, _MAX_COMPRESSION_RATIO * member.compress_size))
    if member.file_size > limit:
        raise ValueError(f"{DESCRIPTION_MEMBER} unpacks to {member.file_size} bytes, and the limit for it is {limit}")
    with archive.open(member) as stream:
        return stream.read(limit + 1)


def _check_version(text: bytes) -> int:
    header = msgspec.json.decode(text, type=schema.Header)
    if header.version > schema.VERSION:
        raise UserError(
            _("a newer lsqgui saved it (format {version}); update lsqgui to open it", version=header.version)
        )
    if header.format != "lsqgui" or header.version < 1:
        raise ValueError(f"unknown format {header.format!r}, version {header.version}")
    return header.version


def _decode_description(text: bytes, version: int) -> _Description:
    try:
        if version == schema.VERSION:
            description = msgspec.json.decode(text, type=schema.Description)
        else:
            description = migrations.migrate_description(msgspec.json.decode(text, type=dict), version)
    except msgspec.ValidationError as error:
        if "unknown field" in str(error):
            message = _("it has a setting from a newer lsqgui ({detail}); update lsqgui to open it", detail=error)
            raise UserError(message) from error
        raise
    return msgspec.convert(description, _Description, from_attributes=True)


def _read_array(archive: zipfile.ZipFile, key: ArrayKey, row_count: int, progress_fraction: float) -> NDArray[Any]:
    kind, column = key
    name, dtype = _MEMBER_FORMATS[kind][0].format(column), _MEMBER_FORMATS[kind][1]
    if archive.getinfo(name).file_size != row_count * dtype.itemsize:
        raise ValueError(f"{name} must have {row_count * dtype.itemsize} bytes, got {archive.getinfo(name).file_size}")
    array = np.empty(row_count, DTYPES[kind])
    with archive.open(name) as member:
        for start in range(0, row_count, _BLOCK_ROW_COUNT):
            progress.report(progress_fraction)
            block = array[start : start + _BLOCK_ROW_COUNT]
            block[:] = np.frombuffer(member.read(block.nbytes), dtype)
    return array
