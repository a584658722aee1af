"""Start lsqgui from a checkout."""

from lsqgui.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
