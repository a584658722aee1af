"""Formatting of expression trees as plain text, Unicode for the screen, LaTeX, spreadsheet formulas and Python."""

import keyword
import re
from enum import IntEnum

from lsqgui.expressions.functions import FUNCTION_ALIASES, FUNCTIONS
from lsqgui.expressions.tree import PI_SPELLINGS, Call, Name, Node, Number, Pi, Power, Product, Sum, list_names

MINUS = "−"
SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

_GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega"
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθκλμνξρστφχψω", strict=True))


class _Precedence(IntEnum):
    """Operator precedence, from lowest to highest."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


_Formatted = tuple[str, _Precedence]
"""Formatted text and the precedence of its outermost operator."""


class Notation:
    """The plain-text notation, which parses back to the same expression. Subclasses override its `format_*` methods."""

    minus_sign, times_sign, power_sign = "-", "*", "^"
    allows_implicit_product = True
    """Whether a leading number may multiply without an operator, as in 2x."""

    def __init__(self, variables: frozenset[str] = frozenset()) -> None:
        self._variables = variables

    def format_expression(self, node: Node, variables: frozenset[str] = frozenset()) -> str:
        """Return `node` as text. Constants are spelled so as not to collide with a name in `node` or in `variables`."""
        return type(self)(variables.union(list_names(node)))._format(node)

    def _format(self, node: Node) -> str:
        return self._format_node(node)[0]

    def _format_node(self, node: Node) -> _Formatted:
        match node:
            case Number(text):
                return self.format_number(text)
            case Name(text):
                return self.format_name(text)
            case Pi(spelling):
                return self.format_pi(spelling), _Precedence.ATOM
            case Sum(terms):
                return self._format_sum(terms), _Precedence.SUM
            case Product(factors):
                return self.format_product(factors), _Precedence.PRODUCT
            case Power(base, exponent):
                return self.format_power(self._format_operand(base, _Precedence.ATOM), exponent), _Precedence.POWER
            case Call(function, argument):
                return self.format_call(function, argument)

    def _format_operand(self, node: Node, min_precedence: _Precedence) -> str:
        """Return `node` as text, parenthesized if its precedence is below `min_precedence`."""
        text, precedence = self._format_node(node)
        return text if precedence >= min_precedence else self.parenthesize(text)

    def parenthesize(self, text: str) -> str:
        """Return `text` in the notation's grouping brackets."""
        return f"({text})"

    def format_number(self, text: str) -> _Formatted:
        """Return the literal `text` in this notation, and its precedence."""
        return text.replace("-", self.minus_sign), _Precedence.ATOM

    def format_name(self, text: str) -> _Formatted:
        """Return the name `text`, in square brackets if it would not parse as a variable without them."""
        is_function = FUNCTION_ALIASES.get(text.lower(), text.lower()) in FUNCTIONS
        is_plain = text.rstrip("'").isidentifier() and not is_function and text not in ("e", *PI_SPELLINGS)
        return text if is_plain else f"[{text}]", _Precedence.ATOM

    def format_pi(self, spelling: str) -> str:
        """Return π in the preferred `spelling`, or in another if a variable has that name."""
        return next((text for text in (spelling, *PI_SPELLINGS) if text not in self._variables), "acos(-1)")

    def format_negation(self, node: Node) -> str:
        """Return −`node`, parenthesizing a sum."""
        return self.minus_sign + self._format_operand(node, _Precedence.PRODUCT)

    def _format_sum(self, terms: tuple[tuple[int, Node], ...]) -> str:
        (sign, first), *rest = terms
        text = self._format(first) if sign > 0 else self.format_negation(first)
        for sign, term in rest:
            text += f" {'+' if sign > 0 else self.minus_sign} {self._format_operand(term, _Precedence.PRODUCT)}"
        return text

    def format_product(self, factors: tuple[tuple[int, Node], ...]) -> str:
        """Return the product of the (sign, factor) pairs `factors`, in which the sign −1 divides."""
        text = self._format_operand(factors[0][1], _Precedence.POWER)
        for index, (sign, factor) in enumerate(factors[1:]):
            follows_number = index == 0 and re.fullmatch(r"[0-9.]+", text)
            factor_text = self.format_factor(factor, is_last=sign > 0 and index == len(factors) - 2)
            is_implicit = (
                self.allows_implicit_product and follows_number and re.match(r"[xy](?![A-Za-z])|\(|\\left", factor_text)
            )
            text += (
                "/" if sign < 0 else "" if is_implicit else self.get_operator(factor_text, factors[index][0] < 0)
            ) + factor_text
        return text

    def get_operator(self, right: str, follows_divisor: bool) -> str:
        """Return the multiplication sign to write before the printed factor `right`."""
        return self.times_sign

    def format_factor(self, node: Node, is_last: bool) -> str:
        """Return a factor of a product. `is_last` is true for a final multiplier, which may need no parentheses."""
        return self._format_operand(node, _Precedence.POWER)

    def format_power(self, base: str, exponent: Node) -> str:
        """Return the already formatted `base` raised to `exponent`."""
        return base + self.power_sign + self._format_operand(exponent, _Precedence.ATOM)

    def format_call(self, function: str, argument: Node) -> _Formatted:
        """Return the call of `function` on `argument`, and its precedence."""
        return function + self.parenthesize(self._format(argument)), _Precedence.ATOM


class _ScreenNotation(Notation):
    """Unicode text with Greek letters, subscripts and superscripts."""

    minus_sign, times_sign = MINUS, "·"

    def format_name(self, text: str) -> _Formatted:
        if indexed := re.fullmatch(r"([^\W\d_]+)_?([0-9]+)", text):
            return GREEK.get(indexed[1], indexed[1]) + indexed[2].translate(SUBSCRIPTS), _Precedence.ATOM
        label = GREEK.get(text, text)
        return label, _Precedence.ATOM if re.fullmatch(r"[\w.']+", text) else _Precedence.SUM

    def format_pi(self, spelling: str) -> str:
        return super().format_pi("π")

    def format_factor(self, node: Node, is_last: bool) -> str:
        return self._format(node) if is_last and isinstance(node, Call) else super().format_factor(node, is_last)

    def format_power(self, base: str, exponent: Node) -> str:
        exponent_text = TEXT.format_expression(exponent)
        if re.fullmatch("-?[0-9]{1,2}", exponent_text):
            return base + exponent_text.translate(SUPERSCRIPTS)
        is_number = re.fullmatch("-?[0-9.]+", exponent_text)
        return f"{base}^{self._format(exponent)}" if is_number else super().format_power(base, exponent)

    def format_call(self, function: str, argument: Node) -> _Formatted:
        if function == "exp" and "e" in self._variables:
            return super().format_call(function, argument)
        if function == "exp":
            return f"e^({self._format(argument)})", _Precedence.POWER
        if function == "sqrt":
            return "√" + self._format_operand(argument, _Precedence.ATOM), _Precedence.PRODUCT
        if function == "abs":
            return f"|{self._format(argument)}|", _Precedence.ATOM
        label, (inner, precedence) = function.translate(SUBSCRIPTS), self._format_node(argument)
        return (
            (f"{label} {inner}", _Precedence.PRODUCT)
            if precedence == _Precedence.ATOM
            else (f"{label}({inner})", _Precedence.ATOM)
        )


class _LatexNotation(Notation):
    """LaTeX math mode, with stacked fractions."""

    times_sign = r"\,"

    def parenthesize(self, text: str) -> str:
        return rf"\left({text}\right)" if r"\frac" in text else f"({text})"

    def format_number(self, text: str) -> _Formatted:
        mantissa, _e, exponent = text.lower().partition("e")
        return (
            (rf"{mantissa} \times 10^{{{int(exponent)}}}", _Precedence.PRODUCT)
            if exponent
            else (text, _Precedence.ATOM)
        )

    def format_name(self, text: str) -> _Formatted:
        match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([^\W_]+))?('*)", text)
        if not match:
            return format_latex_text(text), _Precedence.ATOM
        stem, subscript = match[1], match[2] or (match[3] and self.format_name(match[3])[0])
        if stem in GREEK or (stem == "pi" and subscript):
            stem = "varphi" if stem == "phi" else stem  # as φ is drawn in text
            stem = f"\\{stem}{{}}" if not subscript else f"\\{stem}"
        elif stem in GREEK.values():
            return self.format_name(next(name for name, letter in GREEK.items() if letter == stem) + text[1:])
        elif len(stem) > 1 or not stem.isascii():
            stem = format_latex_text(stem)
        return (f"{stem}_{{{subscript}}}" if subscript else stem) + match[4], _Precedence.ATOM

    def format_product(self, factors: tuple[tuple[int, Node], ...]) -> str:
        multipliers, divisors = (
            tuple((1, factor) for sign, factor in factors if sign == group_sign) for group_sign in (1, -1)
        )
        if divisors:
            numerator, denominator = (
                self._format(part[0][1] if len(part) == 1 else Product(part)) for part in (multipliers, divisors)
            )
            return rf"\frac{{{numerator}}}{{{denominator}}}"
        first = factors[0][1]
        if isinstance(first, Number) and "e" in first.text.lower():
            parts = [self.format_factor(factor, False) for _sign, factor in factors]
            return parts[0] + "".join(self.get_operator(part, False) + part for part in parts[1:])
        return super().format_product(factors)

    def get_operator(self, right: str, follows_divisor: bool) -> str:
        """With only a thin space, 2·3 would read as 23, 2·½ as a mixed number, and a/b·c as a/(bc)."""
        return r" \cdot " if follows_divisor or re.match(r"[0-9.]|\\frac\{[0-9.]", right) else self.times_sign

    def format_pi(self, spelling: str) -> str:
        return r"\pi{}"

    def format_factor(self, node: Node, is_last: bool) -> str:
        return self._format_operand(node, _Precedence.PRODUCT)

    def format_power(self, base: str, exponent: Node) -> str:
        return f"{base}^{{{self._format_inline(exponent)}}}"

    def _format_inline(self, node: Node) -> str:
        """Format `node` without stacked fractions, which are too small to read in an exponent."""
        return _InlineLatexNotation().format_expression(node, self._variables)

    def format_call(self, function: str, argument: Node) -> _Formatted:
        if function == "exp" and "e" not in self._variables:
            return f"e^{{{self._format_inline(argument)}}}", _Precedence.POWER
        if function == "sqrt":
            return rf"\sqrt{{{self._format(argument)}}}", _Precedence.POWER
        if function == "abs":
            return rf"\left|{self._format(argument)}\right|", _Precedence.ATOM
        commands = {"log10": r"\log_{10}", "log2": r"\log_{2}", "erf": r"\mathrm{erf}", "erfc": r"\mathrm{erfc}"}
        commands |= {f"a{name}": rf"\mathrm{{ar{name}}}" for name in ("sinh", "cosh", "tanh")}
        command = commands.get(function) or "\\" + re.sub("^a", "arc", function)
        return command + self.parenthesize(self._format(argument)), _Precedence.ATOM


class _InlineLatexNotation(_LatexNotation):
    """LaTeX with a slash for division."""

    format_product = Notation.format_product
    format_factor = Notation.format_factor


def format_latex_text(text: str) -> str:
    """Return `text` escaped and set upright in an \\mbox, which needs no LaTeX package."""
    escapes = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
    return r"\mbox{" + re.sub(r"[\\^~{}$&#_%]", lambda match: escapes.get(match[0], "\\" + match[0]), text) + "}"


class _SpreadsheetNotation(Notation):
    """Formula syntax of Excel and LibreOffice."""

    allows_implicit_product = False

    def format_name(self, text: str) -> _Formatted:
        return text, _Precedence.ATOM

    def format_pi(self, spelling: str) -> str:
        return "PI()"

    def format_negation(self, node: Node) -> str:
        """A spreadsheet reads -x^2 as (-x)^2."""
        first = node.factors[0][1] if isinstance(node, Product) else node
        return f"-({self._format(node)})" if isinstance(first, Power) else super().format_negation(node)

    def format_call(self, function: str, argument: Node) -> _Formatted:
        if function == "log2":
            return f"(LN({self._format(argument)})/LN(2))", _Precedence.ATOM
        return super().format_call(function.upper(), argument)


class _PythonNotation(Notation):
    """Python source that uses the `math` module."""

    power_sign = "**"
    allows_implicit_product = False

    def format_number(self, text: str) -> _Formatted:
        return re.sub("^0+(?=[0-9])", "", text), _Precedence.ATOM

    def format_name(self, text: str) -> _Formatted:
        identifier = text if text.isidentifier() else "_" + re.sub(r"[^A-Za-z0-9]", "_", text)
        return identifier + "_" * (keyword.iskeyword(identifier) or identifier == "math"), _Precedence.ATOM

    def format_pi(self, spelling: str) -> str:
        return "math.pi"

    def format_call(self, function: str, argument: Node) -> _Formatted:
        return super().format_call({"ln": "math.log", "abs": "abs"}.get(function, f"math.{function}"), argument)


TEXT = Notation()
SCREEN = _ScreenNotation()
LATEX = _LatexNotation()
SPREADSHEET = _SpreadsheetNotation()
PYTHON = _PythonNotation()
