"""lsqgui-window, which Windows starts without a console."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout

from lsqgui import cli
lazy from lsqgui.gui import application


def main() -> int | str | None:
    """Run the command line and return its exit status. If there is no console, show its output in a dialog."""
    if sys.stderr:
        return cli.main()
    stdout, stderr = io.StringIO(), io.StringIO()
    status: int | str | None
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr):
            status = cli.main()
    except SystemExit as system_exit:
        status = system_exit.code
    if output := (stderr if status else stdout).getvalue():
        application.show_text(output)
    return status
