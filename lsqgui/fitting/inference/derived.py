"""Quantities that are computed from a fit's parameters, with their uncertainty from the full covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from lsqgui.errors import UserError
from lsqgui.expressions import parsing, tree
from lsqgui.expressions.evaluation import differentiate
from lsqgui.expressions.tree import Name, Node
from lsqgui.fitting.models.formula import compute_degree
from lsqgui.fitting.result import Estimate, FitResult, Interval, is_asymmetric
from lsqgui.i18n import _
lazy from lsqgui.fitting.inference.confidence_region import ConfidenceRegion


@dataclass(frozen=True)
class Quantity:
    """A named expression in the parameters, parsed from `text`."""

    name: str
    node: Node
    """The expression, with references to earlier quantities expanded."""
    text: str


@lru_cache(maxsize=32)
def parse_quantities(texts: tuple[str, ...], parameters: tuple[str, ...]) -> list[Quantity]:
    """Parse `texts` in terms of `parameters`. A definition may use or replace an earlier one. Raises UserError."""
    quantities: dict[str, Quantity] = {}
    for text in texts:
        name, node = parsing.parse_definition(text, frozenset((*parameters, *quantities)))
        earlier = {quantity.name: quantity.node for quantity in quantities.values() if quantity.name not in parameters}
        # c1 and c0 are aliases of a straight line's a and b, as in constraints.
        aliases = {"c1": Name("a"), "c0": Name("b")} if parameters == ("a", "b") else {}
        node = tree.substitute_names(node, aliases | earlier)
        if unknown_names := [symbol for symbol in tree.list_names(node) if symbol not in parameters]:
            cause = _("this model has no {name}, only {known}", name=unknown_names[0], known=", ".join(parameters))
            raise UserError(_("Cannot work out “{text}”: {why}.", text=text[:80], why=cause))
        if sum(1 for _part in zip(tree.walk(node), range(parsing.MAX_LENGTH + 1), strict=False)) > parsing.MAX_LENGTH:
            raise UserError(_("Cannot work out “{text}”: {why}.", text=text[:80], why=_("it is too long")))
        quantities[name or text.strip()] = Quantity(name or text.strip(), node, text)
    return list(quantities.values())


def parse_valid_quantities(texts: Sequence[str], parameters: tuple[str, ...]) -> tuple[list[Quantity], list[str]]:
    """Return the quantities in `texts` that are valid for `parameters`, and an error message for each of the others."""
    valid_texts: tuple[str, ...] = ()
    error_messages = []
    for text in texts:
        try:
            parse_quantities((*valid_texts, text), parameters)
            valid_texts += (text,)
        except UserError as error:
            error_messages.append(str(error))
    return parse_quantities(valid_texts, parameters), error_messages


class DerivedEstimate(Estimate):
    """An estimate whose interval is computed on first access, so a caller that needs only value ± error never waits."""

    _result: FitResult
    _node: Node
    _symmetric_interval: Interval | None

    def __init__(self, result: FitResult, node: Node, symmetric: Estimate) -> None:
        super().__init__(symmetric.value, symmetric.standard_error, symmetric.t, symmetric.p_value)
        object.__delattr__(self, "interval")  # the inherited field would shadow the cached property
        self._result, self._node, self._symmetric_interval = result, node, symmetric.interval

    @cached_property
    def _profile_interval(self) -> Interval | None:
        """None where the symmetric interval is exact, or is the one reported for the parameter that it rescales."""
        result, node, uncertainty = self._result, self._node, self._result.uncertainty
        if self.standard_error is None or (result.is_exact and not result.absolute_sigma):
            return None
        names = tree.list_names(node)
        is_linear = compute_degree(node, set(names)) <= 1
        if not (region := uncertainty.get_profile_region()):
            if is_linear or (factor := uncertainty.compute_covariance_factor()) is None:
                return None
            region = ConfidenceRegion.from_ellipsoid(np.array(result.values), factor * result.critical_value)
        if not region.basis[[result.names.index(name) for name in names]].any():
            return None
        interval = region.compute_interval(node, result.names)
        return None if is_linear and len(names) == 1 and not self._differs_from_symmetric(interval) else interval

    def _differs_from_symmetric(self, interval: Interval) -> bool:
        return is_asymmetric(interval, self.value, self._result.critical_value * (self.standard_error or 0.0))

    @cached_property
    def interval(self) -> Interval | None:
        """The 95% interval. An unbounded end is infinite."""
        return self._profile_interval or self._symmetric_interval

    @property
    def interval_method(self) -> Literal["profile"] | None:
        """None if `interval` is value ± critical value·error, or does not exist."""
        return "profile" if self._profile_interval else None

    @property
    def is_asymmetric(self) -> bool:
        """Whether the interval differs materially from the symmetric one, by the same threshold as for a parameter."""
        return self._profile_interval is not None and self._differs_from_symmetric(self._profile_interval)


def estimate_quantity(result: FitResult, node: Node) -> DerivedEstimate:
    """Return the value of the expression `node` at the parameters of `result`, with its delta-method standard error."""
    value, derivatives = differentiate(node, dict(zip(result.names, result.values, strict=True)), result.names)
    gradient = np.array([float(derivatives.get(name, 0.0)) for name in result.names])
    if not math.isfinite(value):
        return DerivedEstimate(result, node, Estimate(math.nan))
    error = result.uncertainty.propagate_error(gradient) if np.isfinite(gradient).all() else None
    symmetric = result.build_estimate(float(value), error if error is None or math.isfinite(error) else None)
    return DerivedEstimate(result, node, symmetric)
