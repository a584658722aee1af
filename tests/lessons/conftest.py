from functools import partial

import pytest

from tests.lessons.harness import StepHarness


@pytest.fixture
def open_step(qapp, tmp_path):
    """A factory for `StepHarness`, which takes the lesson, the step's key, document options and settings."""
    return partial(StepHarness, tmp_path)
