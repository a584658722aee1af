"""The lesson registry. A lesson declares steps, controls and figures, and builds no widgets."""

from importlib import import_module
from typing import NamedTuple

from lsqgui.i18n import N_

# This module imports Qt, which the command line does not need in order to list the lessons.
lazy from lsqgui.lessons.framework.step import Step


class Lesson(NamedTuple):
    """A lesson's untranslated title and the question that it answers."""

    title: str
    question: str


LESSONS = {
    "squares": Lesson(N_("Squares"), N_("What makes one line better than another?")),
    "two_lines": Lesson(N_("Two lines"), N_("Why do y~x and x~y differ?")),
    "loss": Lesson(N_("Row view"), N_("How does calculus find the best line?")),
    "matrices": Lesson(N_("Column view"), N_("How do matrices say the same?")),
    "projection": Lesson(N_("Projection"), N_("Why is the fit a shadow?")),
    "likelihood": Lesson(N_("Likelihood"), N_("Why are the errors squared?")),
    "posterior": Lesson(N_("Bayes"), N_("What should we believe after the data?")),
    "constraints": Lesson(N_("Constraints"), N_("What if not every line is allowed?")),
    "four_views": Lesson(N_("Four views"), N_("How is it all one idea?")),
}
"""The lessons in course order, by package name. A package is imported only when its lesson opens."""


def load_steps(lesson: str) -> tuple[Step, ...]:
    """Import the package named `lesson` and return its steps."""
    steps: tuple[Step, ...] = import_module(f"{__name__}.{lesson}.steps").STEPS
    return steps
