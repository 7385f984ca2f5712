"""Tabular input: reading files, selecting columns, and encoding them as matrices."""
