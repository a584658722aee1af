"""Runs the command line for `python -m lsqgui`."""

from lsqgui.cli import main

raise SystemExit(main())
