"""Translation of messages. The gettext .po catalogue is parsed at run time, so there is no compilation step."""

from collections.abc import Mapping
from dataclasses import dataclass, field

lazy import polib

from lsqgui.resources import RESOURCES

LANGUAGES = {"en": "English", "zh": "简体中文"}

_language = "en"
_catalogue: dict[str, str] = {}


def get_language() -> str:
    """Return the code of the current language, a key of `LANGUAGES`."""
    return _language


def set_language(code: str) -> None:
    """Load the catalogue of the language `code`, a key of `LANGUAGES`."""
    global _language, _catalogue
    _language, _catalogue = code, {}
    if code != "en":
        entries = polib.pofile(str(RESOURCES / "translations" / f"{code}.po"), encoding="utf-8")
        _catalogue = {entry.msgid: entry.msgstr for entry in entries}


def _(template: str, /, **arguments: object) -> str:
    """Translate `template` and format it with `arguments`. User text goes in `arguments`, never in `template`."""
    text = _catalogue.get(template) or template
    return text.format(**arguments) if arguments else text


def N_(template: str) -> str:
    """Mark `template` for the catalogue without translating it; `_` translates it when it is shown."""
    return template


@dataclass(frozen=True)
class Message:
    """A `template` and its format `arguments`, translated on conversion to `str`."""

    template: str
    arguments: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        return _(self.template, **self.arguments)
