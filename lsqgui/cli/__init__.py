"""The command line. It parses arguments into typed options, and each command imports only what it needs."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from lsqgui.errors import UserError

# Lazy, because they load numpy, which `main` must configure first.
lazy from lsqgui.cli.commands import COMMANDS
lazy from lsqgui.cli.parser import parse_arguments


def _tune_memory() -> None:
    # A command creates many long-lived objects and few cycles, so collection is off. The window turns it on again.
    gc.disable()
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse instead of asking the kernel each time.
    bytes(30 << 20)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (by default `sys.argv`) and return its exit status, which is 2 for bad input."""
    # The matrices here are thin, so waking BLAS threads costs more than they save. This must precede numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments is None:  # not called from another program
        _tune_memory()
    # Redirected on Windows, Python writes a legacy code page, which lacks χ.
    encoding = "utf-8" if sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING") else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        parsed = parse_arguments(sys.argv[1:] if arguments is None else arguments)
        return COMMANDS[parsed.command](parsed)
    except UserError as error:
        print(f"lsqgui: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the flush at exit does not raise
        return 0
