"""Derivations built in sympy, whose every step is checked."""
