"""A workbook of any format, prepared so that calamine can read it within the size limits."""

import io
import zipfile
from typing import IO

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers.workbooks import ods, xlsx
from lsqgui.io.importers.workbooks.formatting import Address, Formatting
lazy from lsqgui.io.importers.workbooks import xls

MAX_UNPACKED_SIZE = 500 << 20


class WorkbookSource:
    """The bytes of the workbook `stream`, with sparse xlsx sheets packed, and access to its formatting."""

    def __init__(self, stream: IO[bytes]) -> None:
        stream.seek(0)
        self.content = self._original = stream.read()
        """The bytes for calamine."""
        self.packed_addresses: dict[str, list[Address]] = {}
        """For each sparse sheet by name, the true addresses of the cells that `content` has in column A."""
        self._ods_formatting: dict[str, Formatting] = {}
        self._xlsx_members: dict[str, str] = {}
        if self._is_archive:
            with zipfile.ZipFile(stream) as archive:
                self._inspect_archive(archive)

    @property
    def _is_archive(self) -> bool:
        return self._original.startswith(b"PK")

    def _inspect_archive(self, archive: zipfile.ZipFile) -> None:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_SIZE:
            raise UserError(_("it unpacks to more than {size} MB", size=MAX_UNPACKED_SIZE >> 20))
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content:
                self._ods_formatting = ods.read_formatting(content)
        self._xlsx_members = xlsx.find_sheet_members(archive)
        packed_members = {}
        for name, member in self._xlsx_members.items():
            if packed := xlsx.pack_if_sparse(archive.read(member)):
                packed_members[member], self.packed_addresses[name] = packed
        if packed_members:
            output = io.BytesIO()
            with zipfile.ZipFile(output, "w") as copy:
                for member in dict.fromkeys(archive.namelist()):
                    copy.writestr(member, packed_members.get(member) or archive.read(member))
            self.content = output.getvalue()

    def read_formatting(self, sheet_name: str) -> Formatting:
        """Return the formatting of sheet `sheet_name`, for any workbook format."""
        if not self._is_archive:
            return xls.read_formatting(self._original, sheet_name)
        if member := self._xlsx_members.get(sheet_name):
            with zipfile.ZipFile(io.BytesIO(self._original)) as archive:
                return xlsx.read_formatting(archive.read(member), xlsx.read_number_formats(archive))
        return self._ods_formatting.get(sheet_name, Formatting())
