"""Corrects the text that is extracted from Qt's PDFs.

Qt maps each glyph to the lowest code point that uses it. That is a tab for the space, and a radical or a rare variant
for common Chinese characters: U+2F08 for 人, U+4EBA.
"""

import re

from PySide6.QtGui import QRawFont, QTextLayout

from lsqgui.plot.core.render_context import get_font

_RADICALS, _EXTENSION_A = range(0x2E80, 0x2FE0), range(0x3400, 0x4DC0)
_IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0xA000)))
_UNICODE_MAP = re.compile(rb"(?<=beginbfrange\n)[][<>0-9A-F\s]+(?=endbfrange)")
_DESTINATION = re.compile(rb"^<\w{4}> <\w{4}>|<(\w{4})>", re.MULTILINE)
"""Each line starts with a range of glyph indices, which the first alternative skips."""


def _find_font(character: str) -> QRawFont:
    """Return the font that draws `character`, after fallback."""
    layout = QTextLayout(character, get_font(12))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return layout.glyphRuns()[0].rawFont()


def _find_ideograph(character: str) -> str:
    """Return the common ideograph that has the glyph of `character`. NFKC maps only the Kangxi radicals."""
    raw_font = _find_font(character)
    (glyph,), glyphs = raw_font.glyphIndexesForString(character), raw_font.glyphIndexesForString(_IDEOGRAPHS)
    return _IDEOGRAPHS[glyphs.index(glyph)] if glyph and glyph in glyphs else character


def _correct_destination(match: re.Match[bytes]) -> bytes:
    code_point = int(match[1] or b"0", 16)
    if code_point in _RADICALS or code_point in _EXTENSION_A:
        return b"<%04X>" % ord(_find_ideograph(chr(code_point)))
    return b"<0020>" if code_point == ord("\t") else match[0]


def make_searchable(pdf: bytes) -> bytes:
    """Correct the ToUnicode maps of `pdf`. Its length is unchanged, so its cross-reference table stays valid."""
    return _UNICODE_MAP.sub(lambda ranges: _DESTINATION.sub(_correct_destination, ranges[0]), pdf)
