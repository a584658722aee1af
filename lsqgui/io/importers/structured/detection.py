"""Recognises a structured format from the start of a text, before any delimiter is guessed."""

import re
from typing import TextIO

from lsqgui.errors import UserError
from lsqgui.i18n import _
from lsqgui.io.importers.sheet import Sheet
lazy from lsqgui.io.importers.structured.jcamp import read_jcamp
lazy from lsqgui.io.importers.structured.json_tables import read_json
lazy from lsqgui.io.importers.structured.markup import read_markup

MAX_TEXT_SIZE = 200 << 20
_PREFIX_LENGTH = 4096
# What surrounds a document that is copied from Markdown or from a script.
_PREAMBLE = re.compile(
    r"(?:[\s\ufeff]+|```.*|//.*|/\*(?s:.*?)\*/|(?:(?:var|let|const) )?\w+ *= *(?=[\[{]\s*[\[{\"]))*+"
)
_TRAILER_CHARACTERS = "`; \t\n\0\x1a"
# These exclude "[Settings]", "[12:00:01] T=1" and R's "[1] 2.5".
_JSON_START = re.compile(
    r'(?:\[\s*)*+(?:\{\s*["}]|(?<=[\[\s])(?:"[^"\n]*"|[-+.\deE]+|null|NaN|true|false)\s*,)|\[\s*\['
)
_JCAMP_START = re.compile(r"(?:\$\$.*\s+)*+##[^=\n]+=")
_MARKUP_START = re.compile(r"<[?!]?[\w-]")


def read_structured(stream: TextIO, size: int) -> Sheet | None:
    """Return None, with `stream` rewound, if it is in no structured format. `size` is in bytes."""
    prefix = stream.read(_PREFIX_LENGTH)
    stream.seek(0)
    preamble = match[0] if (match := _PREAMBLE.match(prefix)) else ""
    prefix = prefix.removeprefix(preamble)
    if _JSON_START.match(prefix):
        read = read_json
    elif _JCAMP_START.match(prefix):
        read = read_jcamp
    elif _MARKUP_START.match(prefix):
        read = read_markup
    else:
        return None
    if size > MAX_TEXT_SIZE:
        raise UserError(_("it is JSON, JCAMP-DX or XML of more than {size} MB", size=MAX_TEXT_SIZE >> 20))
    # Errors keep their line numbers.
    text = "\n" * preamble.count("\n") + stream.read().removeprefix(preamble).rstrip(_TRAILER_CHARACTERS)
    stream.seek(0)
    return read(text)
