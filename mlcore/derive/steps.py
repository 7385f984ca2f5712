"""`Derivation`: a sequence of steps in sympy, each of which is verified when it is added."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from mlcore.core.checks import FalseStep, Unconfirmed
from mlcore.core.solution_marker import get_solution_marker
from mlcore.derive.translation import SympyClaim, verify_sympy_claim
from mlcore.maths.claims import FALSE
from mlcore.maths.sympy_printing import to_latex

_LATEX_RELATIONS = {"==": "=", ">=": r"\ge", "<=": r"\le", ">": ">", "<": "<"}


@dataclass(frozen=True)
class Step:
    """One line of a derivation.

    Attributes:
        left: The left side, or None if the line continues the previous one.
        relation: The relation symbol, in LaTeX.
        right: The right side.
        reason: The justification, in Markdown.
    """

    left: Any
    relation: str
    right: Any
    reason: str


class Derivation:
    """A checked derivation. Each method adds one step, whose justification `reason` is Markdown.

    A method raises `FalseStep` if its step is false, or the subclass `Unconfirmed` if the step can
    be neither verified nor refuted. The step is then not added.

    Args:
        known: An earlier derivation whose definitions this one inherits.

    Attributes:
        steps: The steps so far.
        definitions: The value of each defined symbol, with all other definitions substituted.
        facts: The inequalities that have been assumed or derived.
    """

    def __init__(self, known: Derivation | None = None) -> None:
        self.steps: list[Step] = []
        self.definitions: dict[Any, Any] = dict(known.definitions) if known else {}
        self.facts: list[Any] = []
        # The chain rule needs the intermediate symbols that `definitions` has substituted.
        self._original_definitions: dict[Any, Any] = (
            dict(known._original_definitions) if known else {}
        )

    @property
    def result(self) -> Any:
        """The right side of the last step."""
        return self.steps[-1].right

    def let(self, name: Any, value: Any, reason: str) -> None:
        """Define the symbol `name` as `value`, an expression or a matrix.

        Raises:
            FalseStep: `name` is already defined, or `value` depends on it.
        """
        if str(name) in map(str, self.definitions):
            raise FalseStep(f"{name} is already defined; `name` must be a new symbol.")
        expanded = sp.sympify(value, strict=True).xreplace(self.definitions)
        if str(name) in map(str, expanded.free_symbols):
            raise FalseStep(f"The definition {name} = {value} is circular: it depends on {name}.")
        self.definitions = {
            symbol: sp.sympify(body, strict=True).xreplace({name: expanded})
            for symbol, body in self.definitions.items()
        } | {name: expanded}
        self._original_definitions[name] = value
        self.steps.append(Step(name, "=", value, reason))

    def equal(self, left: Any, right: Any, reason: str) -> None:
        """Claim the identity `left` = `right`. Each may have unevaluated derivatives and sums."""
        self._verify_step(SympyClaim([[("=", left, right)]]), f"{left} = {right}", reason)
        self.steps.append(Step(left, "=", right, reason))

    def then(self, right: Any, reason: str) -> None:
        """Claim that the right side of the last step equals `right`."""
        claim = SympyClaim([[("=", self.result, right)]])
        self._verify_step(claim, f"{self.result} = {right}", reason)
        self.steps.append(Step(None, "=", right, reason))

    def solution(self, expressions: Sequence[Any], values: Mapping[Any, Any], reason: str) -> None:
        """Claim that `values`, by symbol, is the only point at which all `expressions` are zero."""
        description = f"{dict(values)} is the only solution of {list(expressions)} = 0"
        self._verify_solution_set(expressions, [values], description, reason)
        left, right = (
            sp.Tuple(*side) if len(values) > 1 else next(iter(side))
            for side in (values.keys(), values.values())
        )
        self.steps.append(Step(left, "=", right, reason))

    def roots(self, expression: Any, x: sp.Symbol, points: Sequence[Any], reason: str) -> None:
        """Claim that `points` are all the real values of `x` at which `expression` is zero."""
        description = f"the real roots of {expression} are {points}"
        if points:
            self._verify_solution_set(
                [expression], [{x: point} for point in points], description, reason
            )
        else:
            self._verify_step(SympyClaim([[("≠", expression, 0)]]), description, reason)
        self.steps.append(Step(x, r"\in", sp.FiniteSet(*points), reason))

    def always(self, left: Any, right: Any, x: sp.Symbol, reason: str) -> None:
        """Claim that `left` ≥ `right` for every real `x`, and every value of any other symbol."""
        claim = SympyClaim([[("≥", left, right)]])
        self._verify_step(claim, f"{left} >= {right} for all {x}", reason)
        self.steps.append(Step(left, r"\ge", right, reason))

    def assume(self, inequality: Any, reason: str) -> None:
        """State `inequality` as a premise for `follows`, without verifying it."""
        self.facts.append(inequality)
        relation = _LATEX_RELATIONS[inequality.rel_op]
        self.steps.append(Step(inequality.lhs, relation, inequality.rhs, reason))

    def follows(self, conclusion: Any, multiples: Mapping[Any, Any], reason: str) -> None:
        """Claim that the inequality `conclusion` is a weighted sum of earlier ones.

        `multiples` maps each inequality, which must be in `facts`, to its positive weight.
        """
        failure = f"{self._describe_next_step(reason)} does not follow: {conclusion}."
        for fact, weight in multiples.items():
            if fact not in self.facts:
                raise FalseStep(f"{failure} `multiples` has {fact}, which is not an earlier step.")
            if not weight > 0:
                raise FalseStep(f"{failure} The weight of {fact} is {weight}; it must be positive.")
        if _is_strict(conclusion) and not any(map(_is_strict, multiples)):
            raise FalseStep(f"{failure} It is strict, but no inequality in `multiples` is.")
        weighted_sum = sum(weight * (fact.gts - fact.lts) for fact, weight in multiples.items())
        claim = SympyClaim([[("=", weighted_sum, conclusion.gts - conclusion.lts)]])
        self._verify_step(claim, str(conclusion), reason)
        self.assume(conclusion, reason)

    def _repr_markdown_(self) -> str:
        """Return a plain table of the steps, for a notebook that lacks the book's theme."""
        marker = get_solution_marker()
        rows = (
            f"| {'' if step.left is None else f'${to_latex(step.left)}$'} "
            f"| ${{}} {step.relation} {to_latex(step.right)}$ | {step.reason}{marker} |"
            for step in self.steps
        )
        return "\n".join(["| | | |", "|--:|:--|:--|", *rows])

    def _verify_solution_set(
        self,
        expressions: Sequence[Any],
        solutions: list[Mapping[Any, Any]],
        description: str,
        reason: str,
    ) -> None:
        """Verify that each of `solutions` makes `expressions` zero, and that nothing else does."""
        equations = [("=", expression, 0) for expression in expressions]
        assignments = [
            [("=", symbol, value) for symbol, value in solution.items()] for solution in solutions
        ]
        for assignment in assignments:
            self._verify_step(SympyClaim([equations], assignment), description, reason)
        self._verify_step(
            SympyClaim(assignments, equations, list(solutions[0])), description, reason
        )

    def _verify_step(self, claim: SympyClaim, description: str, reason: str) -> None:
        verdict = verify_sympy_claim(claim, self.definitions | self._original_definitions)
        step = self._describe_next_step(reason)
        if verdict.status == FALSE:
            raise FalseStep(f"{step} does not hold: {description}. {verdict.detail}")
        if not verdict.is_accepted:
            raise Unconfirmed(f"{step} could not be confirmed: {description}. {verdict.detail}")

    def _describe_next_step(self, reason: str) -> str:
        return f"Step {len(self.steps) + 1} ({reason})"


def _is_strict(inequality: Any) -> bool:
    return inequality.rel_op in ("<", ">")
