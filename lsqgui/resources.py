"""The directory of the icons, examples and translations: inside an installed package, or beside it in a checkout."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parent
_CHECKOUT_DIRECTORY = _PACKAGE_DIRECTORY.parent / "resources"
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY / "bundled"

RESOURCES = _BUNDLED_DIRECTORY if _BUNDLED_DIRECTORY.is_dir() else _CHECKOUT_DIRECTORY
