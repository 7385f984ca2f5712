"""The limit on the computation for one claim."""

from dataclasses import dataclass


class BudgetExhaustedError(Exception):
    """The claim has used all the operations in its `Budget`."""


@dataclass
class Budget:
    """A count of `remaining_operations`. Unlike a timeout, it keeps verdicts deterministic."""

    remaining_operations: int = 250_000

    def consume_operations(self, count: int) -> None:
        """Subtract `count` operations, and raise `BudgetExhaustedError` if that is too many."""
        self.remaining_operations -= count
        if self.remaining_operations < 0:
            raise BudgetExhaustedError
