"""The tokenizer and recursive-descent parser of the expression language."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from lsqgui import numerals
from lsqgui.expressions import tree
from lsqgui.expressions.evaluation import evaluate
from lsqgui.expressions.functions import FUNCTION_ALIASES, FUNCTIONS, MACROS
from lsqgui.expressions.tree import PI_SPELLINGS, Call, ExpressionError, Name, Node, Number, Pi, Power, Product
from lsqgui.i18n import N_, Message

MAX_LENGTH = 4000
MAX_DEPTH = 40
RELATIONAL_OPERATORS = ("=", "<=", ">=")

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_TOKEN_PATTERN = re.compile(
    rf"(?P<number>{numerals.DECIMAL_LITERAL_PATTERN})|(?P<superscript>[{_SUPERSCRIPTS}]+)"
    rf"|(?P<word>[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*'*)"
    r"|\[(?P<column>(?:[^][]|\[[^][]*\])+)\]|(?P<symbol>\*\*|[<>=]=|\S)"
)
_SYMBOL_ALIASES = {
    "**": "^",
    "==": "=",
    "<": "<=",
    ">": ">=",
    "≤": "<=",
    "≥": ">=",
    "{": "(",
    "}": ")",
    "÷": "/",
    "⋅": "*",
}
_CHARACTER_ALIASES = {"【": "[", "】": "]", "′": "'", "⩽": "≤", "⩾": "≥"}
_SPECIAL_FUNCTIONS = ("gamma", "beta", "zeta", "psi")
"""Common as names of both variables and functions, so gamma(k) is ambiguous even if gamma is a variable."""


class _Token(NamedTuple):
    kind: str
    """One of number, superscript, word, column (a name in square brackets), symbol, function and end."""
    text: str
    position: int
    source: str = ""
    """The token as it was typed, before normalization."""

    def is_symbol(self, text: str) -> bool:
        return self[:2] == ("symbol", text)

    @property
    def starts_exponent(self) -> bool:
        return self.kind == "superscript" or self.is_symbol("^")


@dataclass(frozen=True)
class Relation:
    """The comparison `left` `operator` `right`, where `operator` is =, <= or >=. `text` is its source."""

    left: Node
    operator: str
    right: Node
    text: str


def _normalize_characters(text: str) -> str:
    """Replace full-width and typographic characters one for one, so that positions in `text` stay valid."""
    normalized = (_CHARACTER_ALIASES.get(character) or numerals.normalize_symbols(character) for character in text)
    return "".join(
        new if len(new) == 1 and old not in _SUPERSCRIPTS else old for old, new in zip(text, normalized, strict=True)
    )


def _tokenize(text: str, variables: frozenset[str]) -> list[_Token]:
    tokens = []
    for match in _TOKEN_PATTERN.finditer(_normalize_characters(text)):
        kind = match.lastgroup
        assert kind
        token_text = (
            text[slice(*match.span(kind))].strip()
            if kind == "column"
            else _SYMBOL_ALIASES.get(match[kind], match[kind])
        )
        tokens.append(_Token(kind, token_text, match.start(), text[slice(*match.span())]))
    tokens.append(_Token("end", "", len(text)))
    for index, (token, next_token) in enumerate(pairwise(tokens)):
        function = FUNCTION_ALIASES.get(token.text.lower(), token.text.lower())
        is_variable = token.text in variables and not next_token.is_symbol("(")
        if token.kind in ("word", "symbol") and function in FUNCTIONS and not is_variable:
            tokens[index] = token._replace(kind="function", text=function)
    return tokens


class _Parser:
    """A recursive-descent parser. From lowest to highest precedence, the rules are sum, product, power and atom."""

    def __init__(self, text: str, variables: frozenset[str]) -> None:
        self._text, self._variables = text, variables
        if len(text) > MAX_LENGTH:
            raise ExpressionError(Message(N_("it is too long")), text, MAX_LENGTH)
        self._tokens, self._index, self._depth, self._open_bars = _tokenize(text, variables), 0, 0, 0
        self._has_name_e = any(
            token[:2] == ("word", "e") and not next_token.starts_exponent
            for token, next_token in pairwise(self._tokens)
        )

    @property
    def next_token(self) -> _Token:
        return self._tokens[self._index]

    def accept_symbol(self, *symbols: str) -> str:
        """Consume and return the next token if it is one of `symbols`; otherwise return an empty string."""
        token = self.next_token
        if token.kind != "symbol" or token.text not in symbols:
            return ""
        self._index += 1
        return token.text

    def build_error(self, template: str, **arguments: object) -> ExpressionError:
        return ExpressionError(Message(template, arguments), self._text, self.next_token.position)

    def build_unexpected_token_error(self) -> ExpressionError:
        if self.next_token.kind == "end":
            return self.build_error(N_("a part is missing"))
        return self.build_error(N_("“{token}” is out of place"), token=self.next_token.source)

    def expect_end(self) -> None:
        if self.next_token.kind != "end":
            raise self.build_unexpected_token_error()

    def parse_sum(self) -> Node:
        terms = [(self._parse_signs(), self._parse_product())]
        while self.next_token.kind == "symbol" and self.next_token.text in "+-":
            terms.append((self._parse_signs(), self._parse_product()))
        return tree.build_sum(*terms)

    def _parse_signs(self) -> int:
        sign = 1
        while symbol := self.accept_symbol("+", "-"):
            sign = -sign if symbol == "-" else sign
        return sign

    def _has_implicit_factor(self) -> bool:
        """Whether a factor follows without an operator, as in 2x."""
        token = self.next_token
        opens_group = token.kind == "symbol" and (token.text == "(" or (token.text == "|" and not self._open_bars))
        return opens_group or token.kind in ("word", "column", "function")

    def _parse_product(self) -> Node:
        factors = [(1, self._parse_power())]
        while (operator := self.accept_symbol("*", "/")) or self._has_implicit_factor():
            factors.append((-1 if operator == "/" else 1, self._parse_signed_power()))
        return factors[0][1] if len(factors) == 1 else Product(tuple(factors))

    def _parse_signed_power(self) -> Node:
        return tree.build_sum((self._parse_signs(), self._parse_power()))

    def _parse_power(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.build_error(N_("it is too long"))
        token, base = self.next_token, self._parse_atom()
        exponent = self._parse_exponent()
        if token.kind == "word" and isinstance(base, Name):
            node = self._resolve_name(token, exponent)
        else:
            node = base if exponent is None else Power(base, exponent)
        self._depth -= 1
        return node

    def _resolve_name(self, token: _Token, exponent: Node | None) -> Node:
        """Return a name with its `exponent`, a power of Euler's number, or the expansion of a macro."""
        is_variable = token.text in self._variables
        if token.text == "e" and exponent is not None and not is_variable:
            if not self._has_name_e:
                return Call("exp", exponent)
            if tree.list_names(exponent):
                template = N_("“e” is both a name and Euler's number here; write exp(…) for the number, or rename it")
                raise ExpressionError(Message(template), self._text, token.position)
        node: Node = Name(token.text)
        if exponent is None or isinstance(exponent, Number):  # f(x) or f²(x)
            if token.text.lower() in MACROS and self.accept_symbol("("):
                node = MACROS[token.text.lower()](self._parse_group(")", open_bars=0))
                exponent = exponent or self._parse_exponent()
            elif self._is_unknown_call(token.text, is_variable, exponent is not None):
                raise self._build_call_error(token)
        return node if exponent is None else Power(node, exponent)

    def _is_unknown_call(self, name: str, is_variable: bool, has_exponent: bool) -> bool:
        """Whether the tokens after `name` may be a function's argument or an index, as in sinc(x), x(1) and a[1]."""
        if not self.next_token.is_symbol("("):
            return not is_variable and self.next_token.kind == "column" and self.next_token.text.isdigit()
        lookahead = self._tokens[self._index + 1 : self._index + 3]
        is_index = lookahead[0].kind == "number" and lookahead[1].is_symbol(")") and not has_exponent
        return not is_variable or is_index or name.lower() in _SPECIAL_FUNCTIONS

    def _build_call_error(self, token: _Token) -> ExpressionError:
        template = N_("“{name}” is not a known function; write * before the bracket to multiply")
        if matches := get_close_matches(token.text.lower(), [*FUNCTIONS, *MACROS], 1, 0.65):
            template = N_(
                "“{name}” is not a known function (the closest is {match}); write * before the bracket to multiply"
            )
        return ExpressionError(
            Message(template, {"name": token.source, "match": "".join(matches)}), self._text, token.position
        )

    def _parse_exponent(self) -> Node | None:
        if self.next_token.kind == "superscript":
            digits = numerals.normalize_symbols(self.next_token.text)
            if not re.fullmatch("-?[0-9]+", digits):
                raise self.build_unexpected_token_error()
            self._index += 1
            return tree.build_sum((-1 if digits[0] == "-" else 1, Number(digits.lstrip("-"))))
        return self._parse_signed_power() if self.accept_symbol("^") else None

    def _parse_atom(self) -> Node:
        token = self.next_token
        if self.accept_symbol("("):
            return self._parse_group(")", open_bars=0)
        if self.accept_symbol("|"):
            return Call("abs", self._parse_group("|", open_bars=1))
        if token.kind not in ("number", "word", "column", "function"):
            raise self.build_unexpected_token_error()
        self._index += 1
        if token.kind == "function":
            return self._parse_call(token.text)
        if token.kind == "number":
            return Number(token.text)
        is_pi = token.kind == "word" and token.text in PI_SPELLINGS and token.text not in self._variables
        return Pi(token.text) if is_pi else Name(token.text)

    def _parse_group(self, closing_symbol: str, open_bars: int) -> Node:
        """Parse a sum and its `closing_symbol`. `open_bars` is 1 inside |…|, where a bar cannot open a group."""
        outer_open_bars, self._open_bars = self._open_bars, open_bars
        node = self.parse_sum()
        self._open_bars = outer_open_bars
        if not self.accept_symbol(closing_symbol):
            raise (
                self.build_error(N_("“{sign}” is missing"), sign=closing_symbol)
                if self.next_token.kind == "end"
                else self.build_unexpected_token_error()
            )
        return node

    def _parse_call(self, function: str) -> Node:
        """Parse what follows the name of `function`, as in sin(x), sin²(x) or sin 2x."""
        exponent = self._parse_exponent()
        if isinstance(exponent, tree.Sum):
            raise self.build_error(N_("write asin, acos or atan for an inverse"))
        if self.accept_symbol("("):
            argument = self._parse_group(")", open_bars=0)
        else:
            factors = [(1, self._parse_power())]
            while function != "sqrt" and self.next_token.kind in ("word", "column"):
                factors.append((1, self._parse_power()))
            argument = factors[0][1] if len(factors) == 1 else Product(tuple(factors))
        return Call(function, argument) if exponent is None else Power(Call(function, argument), exponent)


def parse(text: str, variables: frozenset[str] = frozenset()) -> Node:
    """Return the expression tree of `text`, or raise ExpressionError.

    A name in `variables` is never a constant, is a function only before "(", and may multiply a bracket without "*".
    """
    parser = _Parser(text, variables)
    node = parser.parse_sum()
    parser.expect_end()
    return node


def parse_definition(text: str, variables: frozenset[str] = frozenset()) -> tuple[str, Node]:
    """Parse `NAME = …` or `f(x) = …`, and return the text before "=" and the tree of the right side.

    The name may contain spaces and a unit, and is empty for a bare expression. `variables` is as for `parse`.
    """
    prefix = re.match(r"([^=<>＝]*)[=＝]", text)
    if not prefix:
        return "", parse(text, variables)
    parser = _Parser(" " * prefix.end() + text[prefix.end() :], variables)
    try:
        node = parser.parse_sum()
        parser.expect_end()
    except ExpressionError as error:
        raise ExpressionError(error.reason, text, error.position) from None
    name = prefix[1].strip()
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name, node


def parse_relations(text: str, variables: frozenset[str] = frozenset()) -> list[Relation]:
    """Parse a comparison such as a + b = 1. A chain such as 0 <= c <= 5 gives one relation for each operator."""
    if not re.search("[=<>]", numerals.normalize_symbols(text)):
        raise ExpressionError(Message(N_("it needs =, <= or >=")), text, len(text))
    parser, relations = _Parser(text, variables), []
    start, left = 0, parser.parse_sum()
    while operator := parser.accept_symbol(*RELATIONAL_OPERATORS):
        right_start, right = parser.next_token.position, parser.parse_sum()
        relations.append(
            Relation(
                left, operator, right, numerals.normalize_symbols(text[start : parser.next_token.position]).strip()
            )
        )
        start, left = right_start, right
    parser.expect_end()
    return relations


def insert_product_signs(text: str) -> str:
    """Return `text` with * wherever a name multiplies a bracket, so that A(1 − x) becomes A*(1 − x)."""
    start = len(text) - len(text.partition("=")[2]) if "=" in text else 0  # a definition's name may have a unit
    tokens = _tokenize(text[start:], frozenset())
    for index, token in reversed(list(enumerate(tokens))):
        previous_kinds = "".join(
            previous.text if previous.is_symbol("^") else previous.kind
            for previous in tokens[max(index - 3, 0) : index]
        )
        if token.is_symbol("(") and re.search(r"word(superscript|\^number)?$", previous_kinds):
            text = text[: start + token.position].rstrip() + "*" + text[start + token.position :]
    return text


def parse_constant(text: str) -> float:
    """Return the value of `text`: a number in any notation, or a constant expression such as 2*pi. Raise ValueError."""
    try:
        return numerals.parse_number(text)
    except ValueError:
        try:
            node = parse(text)
        except ExpressionError:
            node = None
        value = float(evaluate(node, {})) if node and not tree.list_names(node) else math.nan
        if not abs(value) < numerals.MAX_MAGNITUDE:
            raise
        return value
