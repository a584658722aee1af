"""Parsing of model formulas, and classification of their parameters as linear, nonlinear or location."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from lsqgui.errors import UserError
from lsqgui.expressions import parsing, tree
from lsqgui.expressions.printing import TEXT
from lsqgui.expressions.tree import Call, Name, Node, Power, Product, Sum
from lsqgui.fitting.models.named import MODELS, NamedModel
from lsqgui.i18n import _

MAX_PARAMETERS = 30
_NONLINEAR_DEGREE = 2
_JOINED_TO_X_PATTERN = re.compile(r"\b([^\W\dx]\d?)x\b")


def compute_degree(node: Node, names: set[str]) -> int:
    """Return 0 if `node` contains none of `names`, 1 if it is jointly linear in them, and at least 2 otherwise."""
    degrees = [compute_degree(child, names) for child in tree.get_children(node)]
    match node:
        case Name(text):
            return int(text in names)
        case Sum():
            return max(degrees)
        case Product(factors):
            return sum(
                degree if sign > 0 else _NONLINEAR_DEGREE * degree
                for (sign, _factor), degree in zip(factors, degrees, strict=True)
            )
    return _NONLINEAR_DEGREE * any(degrees)


def map_children(node: Node, transform: Callable[[Node], Node]) -> Node:
    """Return `node` with `transform` applied to each of its direct operands."""
    match node:
        case Sum(operands) | Product(operands):
            return type(node)(tuple((sign, transform(operand)) for sign, operand in operands))
        case Power(base, exponent):
            return Power(transform(base), transform(exponent))
        case Call(function, argument):
            return Call(function, transform(argument))
    return node


def is_sinusoid(node: Node) -> bool:
    """Whether `node` is a call of sin or cos."""
    return isinstance(node, Call) and node.function in ("sin", "cos")


def find_location_parameter(node: Node, predictor: str) -> str | None:
    """Return the other name if `node` is the sum or difference of `predictor` and one name, as in x − mu."""
    names = [child.text for child in tree.get_children(node) if isinstance(child, Name)]
    is_pair = isinstance(node, Sum) and len(node.terms) == len(names) == 2 and names.count(predictor) == 1
    return names[1 - names.index(predictor)] if is_pair else None


@dataclass(frozen=True)
class Formula:
    """A model's expression `node`. Each name in it that is not in `predictors` is a parameter."""

    node: Node
    predictors: tuple[str, ...] = ("x",)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names of the parameters, in order of first appearance."""
        return tuple(name for name in tree.list_names(self.node) if name not in self.predictors)

    @cached_property
    def linear_parameters(self) -> tuple[str, ...]:
        """A maximal set of parameters in which the formula is jointly linear, by a greedy search from either end."""
        subsets = []
        for order in (self.parameters, self.parameters[::-1]):
            subset: set[str] = set()
            for name in order:
                if compute_degree(self.node, subset | {name}) == 1:
                    subset.add(name)
            subsets.append(subset)
        return tuple(name for name in self.parameters if name in max(subsets, key=len))

    @cached_property
    def nonlinear_parameters(self) -> tuple[str, ...]:
        """The parameters that are not in `linear_parameters`."""
        return tuple(name for name in self.parameters if name not in self.linear_parameters)

    @cached_property
    def location_parameters(self) -> tuple[str, ...]:
        """The parameters that shift the first predictor, as mu does in x − mu."""
        names = (find_location_parameter(node, self.predictors[0]) for node in tree.walk(self.node))
        return tuple(dict.fromkeys(name for name in names if name and name in self.parameters))

    @cached_property
    def phase_expressions(self) -> list[Node]:
        """The arguments of sin and cos that are linear in the first predictor and contain a parameter."""
        arguments = (tree.get_children(node)[0] for node in tree.walk(self.node) if is_sinusoid(node))
        linear_arguments = (node for node in arguments if compute_degree(node, {self.predictors[0]}) == 1)
        return list(
            dict.fromkeys(node for node in linear_arguments if set(tree.list_names(node)) & set(self.parameters))
        )


def find_model_key(text: str) -> str | None:
    """Return the key in `MODELS` that `text` spells, ignoring case and the kind of separator, or None."""
    key = re.sub(r"[\s_–]+", "-", text.strip().lower())
    return key if key in MODELS else None


def resolve_model(text: str) -> NamedModel:
    """Return the named model that `text` spells, or else an untitled model with `text` as its formula."""
    return MODELS[key] if (key := find_model_key(text)) else NamedModel("", text)


def _suggest_correction(text: str, node: Node) -> str | None:
    """Suggest a correction for a `text` without x: a similar model name, a*x for ax, or x for X or t."""
    if close_matches := get_close_matches(text.strip().lower(), MODELS, 1, 0.7):
        return close_matches[0]
    if prefix_matches := [key for key in MODELS if len(text) > 2 and key.startswith(text.strip().lower())]:
        return prefix_matches[0]
    with_operators = _JOINED_TO_X_PATTERN.sub(r"\1*x", text)
    predictor_alias = next(
        (name for name in ("X", "t") if name in tree.list_names(node) and not isinstance(node, Name)), None
    )
    return (
        with_operators if with_operators != text else predictor_alias and re.sub(rf"\b{predictor_alias}\b", "x", text)
    )


def _parse_expression(text: str, *predictor_names: str) -> Node:
    """Parse `text` with x, x1, x2, … and `predictor_names` as its variables."""
    return parsing.parse_definition(text, frozenset((*re.findall(r"x[0-9]+", text), "x", *predictor_names)))[1]


def find_probable_typos(text: str) -> dict[str, str]:
    """Map each parameter of `text` that looks like a product with x, such as Bx, to its correction, B*x."""
    corrections = {match[0]: f"{match[1]}*x" for match in _JOINED_TO_X_PATTERN.finditer(text)}
    names = tree.list_names(_parse_expression(resolve_model(text).formula))
    return {name: correction for name, correction in corrections.items() if name in names}


@lru_cache(maxsize=64)
def parse_formula(text: str, predictor_count: int) -> Formula:
    """Return the formula of `text`, which is a model's name or an expression. Raise UserError if it is invalid.

    The predictor is x if `predictor_count` is 1. Otherwise the predictors are x1, x2, ….
    """
    node = _parse_expression(resolve_model(text).formula)
    used_names = tree.list_names(node)
    predictors = ("x",) if predictor_count == 1 else tuple(f"x{k + 1}" for k in range(predictor_count))
    if predictor_count == 1 and "x" not in used_names and "x1" in used_names:
        predictors = ("x1",)
    formula = Formula(node, predictors)
    if "y" in used_names:
        raise UserError(_("“y” is the response, so it cannot be on the right side. Solve for y, or rename it."))
    is_constant = isinstance(node, Name) and len(node.text) <= 2
    if not (set(predictors) | {"x"}) & set(used_names) and not is_constant:
        message = _(
            "“{text}” is neither a named model nor a formula in {names}.", text=text[:80], names=", ".join(predictors)
        )
        suggestion = _suggest_correction(text, node) if predictor_count == 1 else None
        if suggestion:
            raise UserError(_("{why} Did you mean “{meant}”?", why=message, meant=suggestion[:80]))
        raise UserError(
            _("{why} Write x for what is on the horizontal axis.", why=message) if predictor_count == 1 else message
        )
    if predictors != ("x",) and "x" in used_names:
        raise UserError(_("With several predictors, write x1, x2, … for x."))
    if predictors == ("x1",) and "x2" in used_names:
        raise UserError(_("The formula has x2, but only one column is chosen as x."))
    if not formula.parameters:
        raise UserError(_("The formula has no parameter to fit."))
    if len(formula.parameters) > MAX_PARAMETERS:
        raise UserError(_("A formula can have at most {count} parameters.", count=MAX_PARAMETERS))
    return formula


def rename_predictor_to_x(text: str, column_name: str) -> str:
    """Return `text` with `column_name`, which has no unit, replaced by x, unless it has an x. Raise UserError."""
    if find_model_key(text):
        return text
    name = column_name.strip("[]")
    node = _parse_expression(text, name)
    if "x" in tree.list_names(node) or name not in tree.list_names(node):
        return text
    return TEXT.format_expression(tree.substitute_names(node, {name: Name("x")}))
