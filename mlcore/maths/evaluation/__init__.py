"""Evaluates an AST at one point, in exact or interval arithmetic, with derivatives."""
