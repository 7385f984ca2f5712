"""Least squares, its cross-validation, and gradient descent."""
