"""Parsing of linear constraints on a model's parameters, with exact rational coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from flint import fmpq

from lsqgui.errors import UserError
from lsqgui.expressions import parsing, tree
from lsqgui.expressions.linear import NonlinearError, UndefinedValueError, compute_linear_form
from lsqgui.expressions.tree import ExpressionError
from lsqgui.fitting.models.polynomial import Basis
from lsqgui.fitting.solvers.exact import rationals
from lsqgui.i18n import _


@dataclass(frozen=True)
class Constraint:
    """The constraint `row`·c = `bound` on the parameters c, or `row`·c ≥ `bound`. `text` is its source."""

    text: str
    row: tuple[fmpq, ...]
    bound: fmpq
    is_equality: bool

    def compute_slack(self, point: Sequence[fmpq]) -> fmpq:
        """Return `row`·`point` − `bound`, which is negative where an inequality is violated."""
        return rationals.dot(self.row, point) - self.bound


@lru_cache(maxsize=16)
def parse_basis_constraints(texts: tuple[str, ...], basis: Basis) -> list[Constraint]:
    """Parse `texts` as constraints on the coefficients of `basis`. For a line, c1 and c0 are aliases of a and b."""
    terms = basis.term_by_name | {f"c{term}": term for term in basis.terms}
    column_indices = {name: term - basis.terms.start for name, term in terms.items()}
    return parse_linear_constraints(
        texts,
        column_indices | {name.upper(): index for name, index in column_indices.items()},
        list(basis.term_by_name),
    )


def parse_linear_constraints(
    texts: Sequence[str], column_indices: Mapping[str, int], names: Sequence[str]
) -> list[Constraint]:
    """Return the constraints in `texts`, or raise UserError.

    `column_indices` maps each accepted name to its index in `Constraint.row`. `names` has one name for each index.
    """
    constraints = []
    for text in texts:
        try:
            relations = parsing.parse_relations(text, frozenset(column_indices))
            constraints += [_build_constraint(relation, column_indices, names) for relation in relations]
        except ExpressionError as error:
            reason = _("{why}, at character {place}", why=error.reason, place=error.position + 1)
            raise UserError(_("Cannot use the constraint “{text}”: {why}.", text=text[:80], why=reason)) from None
        except UserError as error:
            raise UserError(_("Cannot use the constraint “{text}”: {why}.", text=text[:80], why=error)) from None
    return constraints


def _build_constraint(
    relation: parsing.Relation, column_indices: Mapping[str, int], names: Sequence[str]
) -> Constraint:
    greater, lesser = (relation.right, relation.left) if relation.operator == "<=" else (relation.left, relation.right)
    difference = tree.build_sum((1, greater), (-1, lesser))
    if unknown_names := [name for name in tree.list_names(difference) if name not in column_indices]:
        raise UserError(_("this model has no {name}, only {known}", name=unknown_names[0], known=", ".join(names)))
    try:
        form = compute_linear_form(difference)
    except NonlinearError:
        raise UserError(_("it is not linear in the coefficients")) from None
    except UndefinedValueError:
        raise UserError(_("a number in it does not exist")) from None
    except ZeroDivisionError:
        raise UserError(_("it divides by zero")) from None
    bound, row = -form.pop("", 0), [rationals.ZERO] * len(names)
    for name, coefficient in form.items():
        row[column_indices[name]] += fmpq(coefficient.numerator, coefficient.denominator)
    if not any(row):
        raise UserError(_("it involves no coefficient"))
    return Constraint(relation.text, tuple(row), fmpq(bound.numerator, bound.denominator), relation.operator == "=")
