"""Formats numbers, tables, plots and trees for display."""
