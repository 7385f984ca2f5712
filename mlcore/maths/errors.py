"""Exceptions that any pass may raise, and that become a claim's verdict."""

from mlcore.maths.claims import UNREAD, DiagnosticCode, Verdict


class UnsupportedNotationError(Exception):
    """The notation is unsupported or ambiguous, so the verdict is `unread`.

    Args:
        message: Names the offending text and the cause.
        hint: What to write instead.
        code: The category of the cause.
    """

    def __init__(
        self, message: str, hint: str = "", code: DiagnosticCode = DiagnosticCode.UNSUPPORTED
    ) -> None:
        super().__init__(f"{message} {hint}".rstrip())
        self.hint = hint
        self.code = code

    def to_verdict(self) -> Verdict:
        """Return the `unread` verdict that reports this error."""
        return Verdict(UNREAD, str(self), code=self.code, hint=self.hint)


class PendingValueError(Exception):
    """The claim needs the value of inline code, so the verdict is `waiting`."""


def convert_exception(error: Exception) -> UnsupportedNotationError:
    """Return the error that reports an unexpected `error` as one unread claim."""
    if isinstance(error, UnsupportedNotationError):
        return error
    if isinstance(error, RecursionError):
        return UnsupportedNotationError(
            "The expression exceeds the recursion limit.", "Define symbols for its parts."
        )
    return UnsupportedNotationError(
        f"The checker failed with {type(error).__name__}: {error}.",
        "Rewrite the line or move it out of the checked block, and report the fault.",
        DiagnosticCode.INTERNAL,
    )
