"""This process runs the window with one BLAS thread, as the program does. Baseline processes keep their default."""

import os
from importlib import import_module
from unittest.mock import patch

with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):
    import_module("numpy")
