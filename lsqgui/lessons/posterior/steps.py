"""The order of the Bayes lesson's steps."""

from lsqgui.lessons.posterior.coin import COIN, COIN_PRIOR
from lsqgui.lessons.posterior.line import LINE, PRIOR, RIDGE
from lsqgui.lessons.posterior.theorem import AREAS, THEOREM
from lsqgui.lessons.posterior.urn import URN

STEPS = (AREAS, THEOREM, URN, COIN, COIN_PRIOR, PRIOR, LINE, RIDGE)
