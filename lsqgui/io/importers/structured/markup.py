"""XML and HTML. Only Prism's XML is read."""

import re
from xml.etree import ElementTree

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers.sheet import Sheet
from lsqgui.io.importers.structured.prism import parse_tables
from lsqgui.io.importers.structured.table import build_sheet

_HTML_START = re.compile(r"(?i)<(?:!doctype html|html|head|meta|body|div|table|style|pre|p|h\d)[\s>]")


def read_markup(text: str) -> Sheet | None:
    """Return the tables of a Prism file, and raise UserError for other XML or HTML.

    Return None for delimited text that starts with a tag, such as the header <DATE>,<TIME>.
    """
    text = text.lstrip()
    if _HTML_START.match(text):
        raise UserError(_("it is HTML; open it in a spreadsheet or a browser, and copy the table"))
    if "<!DOCTYPE" in text:  # only a DTD can declare entities, which may expand to gigabytes
        raise UserError(_("it is XML with a DOCTYPE declaration, which is not supported; export the data as CSV"))
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if text.startswith("<?") or 2 * sum(line.startswith("<") for line in lines) > len(lines):
            raise UserError(_("it is not valid {format} ({detail})", format="XML", detail=error)) from error
        return None
    tag = root.tag.rpartition("}")[2]
    if tag != "GraphPadPrismFile":
        message = _("it is XML with the root element “{tag}”, not a Prism .pzfx file; export the data as CSV")
        raise UserError(message.format(tag=tag[:80]))
    return build_sheet(parse_tables(root), "Prism XML", is_verbatim=True)
