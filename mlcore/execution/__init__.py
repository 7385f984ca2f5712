"""Executes a chapter's code, traces its dependencies and caches its outputs."""
