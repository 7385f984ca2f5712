"""Exceptions that end the evaluation at one point."""


class UndefinedValueError(Exception):
    """The expression has no real value at this point."""


class TooLargeError(UndefinedValueError):
    """A number, an array or a sum exceeds the size limits at this point."""


class NotSymbolicError(Exception):
    """The operation does not support sympy symbols, so the claim can be tested but not proved."""


class IndexOutOfRangeError(UndefinedValueError):
    """An index exceeds the size that an array has at this point."""


class InvalidCasesError(UndefinedValueError):
    """No branch of a piecewise expression applies at this point, or two disagree."""
