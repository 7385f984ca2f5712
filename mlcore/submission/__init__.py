"""Packages an assignment for submission."""
