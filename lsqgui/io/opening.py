"""Opens a file, standard input or clipboard text as a saved document or an imported table."""

import codecs
import io
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from lsqgui import progress
from lsqgui.data.series import Series
from lsqgui.data.uncertainty import list_fitted_columns
from lsqgui.document.document import Document, ViewSettings
from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.atomic import describe_os_error
from lsqgui.io.importers.options import MAX_FILE_SIZE, ImportOptions
from lsqgui.io.lsq import archive as lsq_archive
lazy from lsqgui.io.importers.roles import link_cell_sigmas
lazy from lsqgui.io.importers.sheet import Sheet
lazy from lsqgui.io.importers.tables import ImportResult, open_sheet, read_table

Source = Path | bytes


class ClipboardBytes(bytes):
    """Clipboard text encoded as UTF-8 with a byte-order mark, so that its encoding is not guessed."""

    @classmethod
    def from_text(cls, text: str) -> ClipboardBytes:
        """Encode `text` in chunks, reporting progress."""
        chunks = (text[span].encode("utf-8", "replace") for span in progress.iterate_blocks(len(text), 1 << 20))
        return cls(b"".join([codecs.BOM_UTF8, *chunks]))


def resolve_source(argument: str) -> Source:
    """Return the bytes of standard input if `argument` is "-", else its path."""
    return sys.stdin.buffer.read(MAX_FILE_SIZE + 1) if argument == "-" else Path(argument)


@contextmanager
def wrap_read_errors(name: object) -> Iterator[None]:
    """Convert an OSError or UserError in the block to a UserError that names the source `name`."""
    try:
        yield
    except (OSError, UserError) as error:
        reason = describe_os_error(error) if isinstance(error, OSError) else error
        raise UserError(_("Cannot read {name}: {why}.", name=name, why=reason)) from error


def get_source_name(source: Source) -> object:
    """Return the name of `source` for messages."""
    if isinstance(source, Path):
        return source
    return _("the clipboard") if isinstance(source, ClipboardBytes) else _("the input")


def load_source(source: Source, options: ImportOptions) -> Document | ImportResult:
    """Load `source` if it is a saved document, else import its table with `options`."""
    opened = open_source(source, options)
    with wrap_read_errors(get_source_name(source)):
        return opened if isinstance(opened, Document) else read_table(opened, options)


def open_source(source: Source, options: ImportOptions) -> Document | Sheet:
    """Load `source` if it is a saved document, else split it into cells without selecting a table."""
    with wrap_read_errors(get_source_name(source)), _open_stream(source) as stream:
        if (isinstance(source, Path) and source.suffix.lower() == lsq_archive.SUFFIX) or _is_document(stream):
            if not isinstance(source, Path):
                return lsq_archive.load(stream)
            file_signature = lsq_archive.get_file_signature(source)
            return replace(lsq_archive.load(stream), name=source.name, path=source.absolute(), stamp=file_signature)
        stream.seek(0)
        return open_sheet(stream, options)


def _open_stream(source: Source) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if source.is_file():
        return source.open("rb")
    with source.open("rb") as pipe:
        return io.BytesIO(pipe.read(MAX_FILE_SIZE + 1))


def _is_document(stream: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(stream) as archive:
            return lsq_archive.DESCRIPTION_MEMBER in archive.namelist()
    except zipfile.BadZipFile, NotImplementedError:  # the second is for a damaged version field
        return False


def build_imported_document(imported: ImportResult, series: Series, source: Source) -> Document:
    """Build a locked, auto-ranged document that fits `series` of the imported table."""
    table = link_cell_sigmas(imported.values)
    ambiguities = imported.get_ambiguities(list_fitted_columns(table.columns, series))
    assumptions = tuple(ambiguity.notice for ambiguity in ambiguities if not ambiguity.is_blocking)
    return Document(
        table,
        (series,),
        display=ViewSettings(locked=True, view=None),
        account=replace(imported.report, remarks=imported.report.remarks + assumptions),
        name=source.name if isinstance(source, Path) else "",
        measured=True,
    )
