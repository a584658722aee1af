"""The order of the likelihood lesson's steps."""

from lsqgui.lessons.likelihood.densities import DENSITIES, LOGARITHM
from lsqgui.lessons.likelihood.derivation import DERIVE
from lsqgui.lessons.likelihood.noise import LAPLACE, QQ_PLOT
from lsqgui.lessons.likelihood.simulations import CENTRAL_LIMIT, REPEATED_SAMPLING
from lsqgui.lessons.likelihood.slices import DENSITY_AND_LIKELIHOOD

STEPS = (DENSITIES, LOGARITHM, DERIVE, DENSITY_AND_LIKELIHOOD, LAPLACE, REPEATED_SAMPLING, CENTRAL_LIMIT, QQ_PLOT)
