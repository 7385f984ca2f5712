"""Exact, interval and dual arithmetic on scalars and arrays, independent of the AST."""
