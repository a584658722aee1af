"""Atomic file replacement through a temporary file in the same directory."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
lazy import fcntl

from lsqgui.errors import UserError
from lsqgui.i18n import N_, _

_TEMP_FILE_NAME = ".lsqgui-{}.tmp"
_ERRNO_MESSAGES = {
    errno.ENOENT: N_("there is no such file or folder"),
    errno.EACCES: N_("permission is denied, or another program has it open"),
    errno.EISDIR: N_("it is a folder"),
    errno.ENOSPC: N_("the disk is full"),
}


def describe_os_error(error: OSError) -> str:
    """Return a translated message for a common `error`, else the operating system's message."""
    return _(_ERRNO_MESSAGES[error.errno]) if error.errno in _ERRNO_MESSAGES else error.strerror or str(error)


def _lock_file(stream: BinaryIO) -> None:
    """Lock a temporary file until it is closed. Windows locks every open file."""
    if sys.platform != "win32":
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)


def remove_stale_temp_files(directory: Path) -> None:
    """Delete the unlocked temporary files in `directory`, which interrupted saves leave behind."""
    with suppress(OSError):
        for temp_path in directory.glob(_TEMP_FILE_NAME.format("[0-9a-f]" * 12)):
            with suppress(OSError):
                with temp_path.open("r+b") as stream:
                    _lock_file(stream)
                temp_path.unlink()


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `path` once it is completely written and synced. Raise UserError on failure."""
    target = path.resolve()
    remove_stale_temp_files(target.parent)
    temp_path = target.parent / _TEMP_FILE_NAME.format(os.urandom(6).hex())
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError(errno.EISDIR if target.is_dir() else errno.EACCES, "")
        with temp_path.open("xb") as stream:
            with suppress(OSError):  # some shared drives have no locks
                _lock_file(stream)
            with suppress(OSError):  # some have no file modes, and `target` may not exist
                shutil.copymode(target, temp_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temp_path.replace(target)
    except OSError as error:
        raise UserError(_("Cannot write {path}: {why}.", path=path, why=describe_os_error(error))) from error
    finally:
        with suppress(OSError):
            temp_path.unlink()
