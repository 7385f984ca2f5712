"""Turns statements into ASTs and actions, and tracks definitions, shapes and assumptions."""
