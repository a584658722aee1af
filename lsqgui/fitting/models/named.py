"""The built-in models, by the name that selects them."""

from typing import NamedTuple

from lsqgui.i18n import N_


class NamedModel(NamedTuple):
    """A `formula` with its untranslated `title`, and the definitions of its usual `derived` quantities."""

    title: str
    formula: str
    derived: tuple[str, ...] = ()
    positive_expression: str = ""
    """An expression that is made positive where two sets of parameters give the same curve."""


_HALF_LIFE = "half_life = tau*ln(2)"
_PERIOD_AND_OMEGA = "period = 1/f", "omega = 2*pi*f"
MODELS = {
    "exponential": NamedModel(N_("Exponential"), "A*exp(-x/tau)", (_HALF_LIFE, "rate = 1/tau")),
    "exponential-offset": NamedModel(
        N_("Exponential with an offset"), "A*exp(-x/tau) + c", (_HALF_LIFE, "rate = 1/tau")
    ),
    "two-exponentials": NamedModel(
        N_("Two exponentials"),
        "A1*exp(-x/tau1) + A2*exp(-x/tau2)",
        ("half_life1 = tau1*ln(2)", "half_life2 = tau2*ln(2)"),
    ),
    "power": NamedModel(N_("Power law"), "A*x^k"),
    "logarithm": NamedModel(N_("Logarithm"), "a*ln(x) + b"),
    "michaelis-menten": NamedModel(N_("Michaelis–Menten"), "Vmax*x/(Km + x)", ("initial_slope = Vmax/Km",)),
    "dose-response": NamedModel(
        N_("Dose–response"),
        "bottom + (top - bottom)/(1 + (EC50/x)^hill)",
        ("logEC50 = log10(EC50)",),
        positive_expression="top - bottom",
    ),
    "logistic": NamedModel(N_("Logistic"), "L/(1 + exp(-k*(x - x0)))", ("steepest_slope = L*k/4",)),
    "gaussian": NamedModel(
        N_("Gaussian peak"),
        "A*exp(-(x - mu)^2/(2*sigma^2)) + m*x + c",
        ("FWHM = 2*sqrt(2*ln(2))*sigma", "area = A*sigma*sqrt(2*pi)"),
    ),
    "lorentzian": NamedModel(
        N_("Lorentzian peak"), "A/(1 + ((x - x0)/gamma)^2) + m*x + c", ("FWHM = 2*gamma", "area = pi*A*gamma")
    ),
    "sine": NamedModel(N_("Sine"), "A*sin(2*pi*f*x + phi) + c", _PERIOD_AND_OMEGA),
    "damped-sine": NamedModel(
        N_("Damped sine"), "A*exp(-x/tau)*sin(2*pi*f*x + phi) + c", (*_PERIOD_AND_OMEGA, _HALF_LIFE, "Q = pi*f*tau")
    ),
    "arrhenius": NamedModel(N_("Arrhenius (x in K)"), "A*exp(-Ea/(8.314462618*x))"),
    "resonance": NamedModel(N_("Resonance"), "A/sqrt((1 - (x/f0)^2)^2 + (x/(Q*f0))^2)", ("bandwidth = f0/Q",)),
}
FIXED_UNITS = {("arrhenius", "Ea"): "J/mol"}
"""The unit of a parameter, by (model key, parameter name), where a constant in the formula determines it."""
