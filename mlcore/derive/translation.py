"""Translates a claim from sympy to the checker's AST, and verifies it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import sympy as sp

from mlcore.maths.claims import FALSE, UNREAD, Verdict
from mlcore.maths.errors import UnsupportedNotationError
from mlcore.maths.semantics.scope import Definition, Scope
from mlcore.maths.syntax.nodes import (
    Derivative,
    Matrix,
    Node,
    Number,
    Reduction,
    Reference,
    Relation,
    ShapeDeclaration,
    make_integer,
    make_operation,
)
from mlcore.maths.verification.verdicts import verify_claim

type SympyRelations = Sequence[tuple[str, Any, Any]]  # a conjunction of (operator, left, right)

# The keys of these three tables are the names of sympy classes.
_SAME_NAME_FUNCTIONS = "exp log sin cos tan cot sec csc sinh cosh tanh coth sech sign factorial"
_OPERATORS = {name: name for name in _SAME_NAME_FUNCTIONS.split()} | {
    "Add": "add", "MatAdd": "add", "Pow": "power", "MatPow": "power", "Inverse": "power",
    "Abs": "abs", "Max": "max", "Min": "min",
    "asin": "arcsin", "acos": "arccos", "atan": "arctan",
    "Transpose": "transpose", "Trace": "trace", "Determinant": "det",
}  # fmt: skip
_PRODUCT_OPERATORS = {"Mul": "multiply", "MatMul": "multiply", "HadamardProduct": "elementwise"}
_CONSTANTS = {"Exp1": "e", "Pi": "π", "Identity": "I"}
_FLOAT_DIGITS, _MAX_FLOAT_DENOMINATOR, _FLOAT_TOLERANCE = 15, 1000, Fraction(1, 10**13)
# A sympy assumption → the comparison with zero.
_SIGN_OPERATORS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": "≥",
    "nonpositive": "≤",
    "nonzero": "≠",
}


@dataclass(frozen=True)
class SympyClaim:
    """A claim about sympy expressions.

    Attributes:
        goal: Alternatives, of which at least one must hold.
        premise: The relations under which the goal is claimed.
        unknowns: The symbols to solve `premise` for.
    """

    goal: Sequence[SympyRelations]
    premise: SympyRelations = ()
    unknowns: Sequence[Any] = ()


class _UnsupportedOperationError(Exception):
    """The checker has no equivalent of a sympy operation."""


def verify_sympy_claim(claim: SympyClaim, definitions: Mapping[Any, Any]) -> Verdict:
    """Return the verdict on `claim`, where `definitions` maps symbols to expressions."""
    verdict = _verify_exactly(claim, definitions)
    if verdict.status != FALSE:
        return verdict
    relaxed_goal = list(map(_allow_float_error, claim.goal))
    if relaxed_goal == list(map(list, claim.goal)):
        return verdict
    relaxed_verdict = _verify_exactly(replace(claim, goal=relaxed_goal), definitions)
    return relaxed_verdict if relaxed_verdict.is_accepted else verdict


def _verify_exactly(claim: SympyClaim, definitions: Mapping[Any, Any]) -> Verdict:
    translator = _SympyToNodeTranslator(definitions)
    try:
        goal = tuple(map(translator.translate_relations, claim.goal))
        premise = (translator.translate_relations(claim.premise),) if claim.premise else ()
    except UnsupportedNotationError as error:
        return Verdict(UNREAD, str(error))
    verdict = verify_claim(translator.scope, goal, premise, list(map(_get_name, claim.unknowns)))
    if verdict.status == FALSE and translator.opaque_terms:
        term = translator.opaque_terms[0]
        return Verdict(UNREAD, f"It depends on `{term}`, which the checker cannot evaluate.")
    return verdict


def _rationalize_float(x: sp.Float) -> Fraction:
    """Return the simple fraction within floating-point error of `x`, or else its decimal."""
    decimal = Fraction(str(sp.Float(x, _FLOAT_DIGITS)))
    fraction = decimal.limit_denominator(_MAX_FLOAT_DENOMINATOR)
    return fraction if abs(fraction - decimal) <= abs(decimal) * _FLOAT_TOLERANCE else decimal


def _allow_float_error(relations: SympyRelations) -> SympyRelations:
    """Replace each scalar equation that has a float by a bound on its relative error."""
    relaxed = []
    for operator, *sides in relations:
        left, right = (sp.sympify(side, strict=True) for side in sides)
        has_floats = left.has(sp.Float) or right.has(sp.Float)
        if operator != "=" or not has_floats or left.is_Matrix or right.is_Matrix:
            relaxed.append((operator, sides[0], sides[1]))
            continue
        terms = (*sp.Add.make_args(left), *sp.Add.make_args(right))
        scale = sp.Add(*(sp.Abs(term, evaluate=False) for term in terms))
        error = sp.Abs(sp.Add(left, -right, evaluate=False), evaluate=False)
        relaxed.append(("≤", error, scale * sp.Rational(_FLOAT_TOLERANCE)))
    return relaxed


def _get_name(symbol: Any) -> str:
    """Return the name in the AST. It ignores sympy's assumptions, and avoids built-in names."""
    name = str(symbol)
    is_reserved = name in _CONSTANTS.values() or r"\mathbf" in name
    return f"{name}\N{WORD JOINER}" if is_reserved else name


class _SympyToNodeTranslator:
    """Translates expressions, and collects the declarations of their symbols in `scope`.

    `opaque_terms` lists the unsupported subexpressions that became free variables.
    """

    def __init__(self, definitions: Mapping[Any, Any]) -> None:
        self.scope = Scope()
        self.opaque_terms: list[Any] = []
        self._definitions = {
            _get_name(symbol): sp.sympify(body, strict=True) for symbol, body in definitions.items()
        }
        self._declared_symbols: set[Any] = set()

    def translate_relations(self, relations: SympyRelations) -> tuple[Relation, ...]:
        """Return the ASTs of `relations`."""
        return tuple(
            Relation(operator, self._translate_side(left), self._translate_side(right))
            for operator, left, right in relations
        )

    def _translate_side(self, side: Any) -> Node:
        side = sp.sympify(side, strict=True)
        try:
            return self._translate_expression(side, allow_opaque=False)
        except _UnsupportedOperationError:
            pass
        # sympy evaluates what it can, such as an integral or a substitution.
        try:
            return self._translate_expression(
                self._expand_definitions(side).doit(), allow_opaque=True
            )
        except ValueError as error:
            raise UnsupportedNotationError(str(error).strip()) from None

    def _expand_definitions(self, expression: Any) -> Any:
        """Substitute all definitions, and merge symbols that differ only in their assumptions."""
        substitutions = {
            atom: self._expand_definitions(self._definitions[_get_name(atom)])
            for atom in expression.atoms(sp.Symbol, sp.MatrixSymbol, sp.Function)
            if _get_name(atom) in self._definitions
        }
        expanded = expression.xreplace(substitutions)
        symbols = expanded.atoms(sp.Symbol)
        symbols_by_name = {_get_name(symbol): symbol for symbol in sp.ordered(symbols)}
        return expanded.xreplace({symbol: symbols_by_name[_get_name(symbol)] for symbol in symbols})

    def _translate_expression(self, x: Any, allow_opaque: bool) -> Node:
        translate = partial(self._translate_expression, allow_opaque=allow_opaque)
        class_name = type(x).__name__
        is_symbol = isinstance(x, sp.Symbol | sp.MatrixSymbol)
        if is_symbol or (isinstance(x, sp.Function) and _get_name(x) in self._definitions):
            return self._translate_symbol(x, allow_opaque)
        if isinstance(x, sp.Rational):
            return Number(Fraction(x.p, x.q))
        if isinstance(x, sp.Float):
            return Number(_rationalize_float(x))
        if class_name in _CONSTANTS:
            return Reference(_CONSTANTS[class_name])
        if isinstance(x, sp.MatrixBase):
            return Matrix(tuple(tuple(map(translate, row)) for row in x.tolist()))
        if isinstance(x, sp.Indexed):
            return Reference(_get_name(x.base), tuple(map(translate, x.indices)))
        if class_name == "MatrixElement":
            return make_operation("entry", *map(translate, (x.parent, x.i + 1, x.j + 1)))
        if class_name in _OPERATORS:
            operands = (x.args[0], sp.S(-1)) if class_name == "Inverse" else x.args
            return make_operation(_OPERATORS[class_name], *map(translate, operands))
        if class_name in _PRODUCT_OPERATORS:
            multiply = partial(make_operation, _PRODUCT_OPERATORS[class_name])
            return reduce(multiply, map(translate, x.args))
        if not allow_opaque:
            return self._translate_derivative_or_reduction(x)
        if x.has(sp.nan, sp.zoo):
            raise UnsupportedNotationError(f"A side is not defined: it evaluates to `{x}`.")
        self.opaque_terms.append(x)
        return Reference(f"⟨{x}⟩")

    def _translate_derivative_or_reduction(self, x: Any) -> Node:
        translate = partial(self._translate_expression, allow_opaque=False)
        if isinstance(x, sp.Derivative) and x.derivative_count.is_Integer:
            variables = [translate(variable) for variable in x.variables]
            references = [variable for variable in variables if isinstance(variable, Reference)]
            if len(references) == len(variables):
                return reduce(Derivative, references, translate(x.expr))
        if isinstance(x, sp.Sum | sp.Product) and not x.has(sp.oo):
            operator = "add" if isinstance(x, sp.Sum) else "multiply"
            body = translate(x.function)
            for index, low, high in x.limits:
                body = Reduction(
                    operator, _get_name(index), (translate(low), translate(high)), body
                )
            return body
        raise _UnsupportedOperationError

    def _translate_symbol(self, symbol: Any, allow_opaque: bool) -> Reference:
        """Return its reference, and add its definition, shape or assumptions to `scope` once."""
        translate = partial(self._translate_expression, allow_opaque=allow_opaque)
        reference = Reference(_get_name(symbol))
        if symbol in self._declared_symbols:
            return reference
        if reference.name in self._definitions:
            body = translate(self._definitions[reference.name])
            self.scope.add_definition(Definition(reference, body))
        elif isinstance(symbol, sp.MatrixSymbol):
            self.scope.add_shape(ShapeDeclaration(reference, tuple(map(translate, symbol.shape))))
        else:
            if symbol.is_integer:
                self.scope.integer_names |= {reference.name}
            for assumption, operator in _SIGN_OPERATORS.items():
                if getattr(symbol, f"is_{assumption}"):
                    self.scope.assumptions.append(
                        ((Relation(operator, reference, make_integer(0)),),)
                    )
                    break
        self._declared_symbols.add(symbol)
        return reference
