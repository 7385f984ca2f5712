"""Errors, cache directories, atomic writes, parallel map and sampling."""
