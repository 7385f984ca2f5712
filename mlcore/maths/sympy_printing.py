"""Formatting of sympy expressions as unambiguous LaTeX."""

from typing import Any

from sympy.printing.latex import LatexPrinter


class UnambiguousLatexPrinter(LatexPrinter):
    """sympy's LaTeX printer, with conventional derivatives, logarithms and transposes."""

    def _print_Derivative(self, derivative: Any) -> str:
        """Print a symbol's derivative as a partial one: the symbol may have other variables."""
        if not derivative.expr.is_Symbol:
            return str(super()._print_Derivative(derivative))
        denominator = " ".join(
            rf"\partial {self._print(variable**count)}"
            for variable, count in reversed(derivative.variable_count)
        )
        order = derivative.derivative_count
        operator = r"\partial" if order == 1 else rf"\partial^{{{order}}}"
        return rf"\frac{{{operator} {self._print(derivative.expr)}}}{{{denominator}}}"

    def _print_log(self, logarithm: Any, exp: str | None = None) -> str:
        """Parenthesize a power of a logarithm: sympy's log(x)² could mean log(x²)."""
        tex = str(super()._print_log(logarithm))
        return tex if exp is None else rf"\left({tex}\right)^{{{exp}}}"

    def _print_Transpose(self, transpose: Any) -> str:
        return str(super()._print_Transpose(transpose)).removesuffix("^{T}") + r"^\top"


def to_latex(value: Any) -> str:
    """Return the LaTeX for the sympy expression or matrix `value`."""
    return str(UnambiguousLatexPrinter({"mat_str": "bmatrix", "mat_delim": ""}).doprint(value))
