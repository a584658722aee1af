"""User preferences, stored as JSON. The command line also reads them, so this module does not use Qt."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import platformdirs

from lsqgui.errors import UserError
from lsqgui.io.atomic import open_atomic

_PixelWidth = Annotated[int, msgspec.Meta(ge=0, le=20_000)]


@dataclass(frozen=True)
class Preferences:
    """Settings that persist between runs. The field names are the JSON keys."""

    language: Literal["", "en", "zh"] = ""
    theme: Literal["system", "light", "dark"] = "system"
    projector: bool = False
    recent: list[str] = field(default_factory=list)
    geometry: bytes = b""
    table_open: bool = False
    table_width: _PixelWidth = 420
    panel_width: _PixelWidth = 350
    two_lines_explained: bool = False


def get_data_directory() -> Path:
    """Return the directory for preferences and autosave files."""
    return Path(os.environ.get("LSQGUI_HOME") or platformdirs.user_data_dir("lsqgui", appauthor=False))


def load_preferences() -> Preferences:
    """Read the preferences. A missing or invalid value gets its default and does not affect the others."""
    preferences = Preferences()
    with suppress(OSError, ValueError):
        for name, value in msgspec.convert(
            json.loads((get_data_directory() / "preferences.json").read_bytes()), dict
        ).items():
            with suppress(ValueError, AttributeError):
                preferences = replace(preferences, **{name: getattr(msgspec.convert({name: value}, Preferences), name)})
    return preferences


def save_preferences(**changes: Any) -> None:
    """Store `changes`, by field name. Write errors are ignored, since preferences are not essential."""
    with suppress(OSError, UserError):
        get_data_directory().mkdir(parents=True, exist_ok=True, mode=0o700)
        preferences = replace(load_preferences(), **changes)
        with open_atomic(get_data_directory() / "preferences.json") as stream:
            stream.write(
                json.dumps(msgspec.to_builtins(preferences)).encode()
            )  # unlike msgspec, json accepts non-UTF-8 paths
