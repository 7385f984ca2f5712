"""Textbook problems that several test modules solve."""

from functools import cache

import numpy as np
import pandas as pd
import sympy as sp

from mlcore import worked

x, w, b = sp.symbols("x w b")


def parse_examples(header, rows):
    """Return (X, y) from `rows` that are separated by semicolons. The last column is y."""
    table = pd.DataFrame([row.split() for row in rows.split(";")], columns=header.split())
    return table.iloc[:, :-1], table.iloc[:, -1]


# Quinlan's weather table, with each value abbreviated to a letter.
WEATHER_EXAMPLES = parse_examples(
    "Outlook Temperature Humidity Wind Play",
    "S H H W n;S H H S n;O H H W y;R M H W y;R C N W y;R C N S n;O C N S y;S M H W n;S C N W y;"
    "R M N W y;S M N S y;O M H S y;O H N W y;R M H S n",
)
REGRESSION_POINTS = np.array(
    [(-2, 1), (-5, -4), (-3, 1), (0, 3), (-8, 11), (-2, 5), (1, 0), (5, -1), (-1, -3), (6, 1)]
)
NETWORK_LAYERS = [
    ([[0.15, 0.2], [0.25, 0.3]], [0.35, 0.35]),
    ([[0.4, 0.45], [0.5, 0.55]], [0.6, 0.6]),
]
# The second point is the centroid of the others.
TRIANGLE_POINTS = [(1, 1), (2, 2), (3, 2), (2, 3)]
INSEPARABLE_LABELS = [1, 0, 1, 1]

TEXTBOOK_PROBLEMS = {
    "entropy_tree": lambda: worked.tree(*WEATHER_EXAMPLES),
    "gini_tree": lambda: worked.tree([[40], [48], [60], [72], [80], [90]], list("nnyyyn"), "gini"),
    "least_squares": lambda: worked.least_squares(*REGRESSION_POINTS.T, standardise=True),
    "derivative": lambda: worked.derivative(x * sp.log(x), x),
    "minimum": lambda: worked.minimum(x**4 - 3 * x**2 + x, x),
    "descent": lambda: worked.descent(sp.exp(w * b) + (w - 2) ** 2, {w: 0.3, b: 1}, 0.1, 3),
    "perceptron": lambda: worked.perceptron(TRIANGLE_POINTS, [-1, -1, 1, 1], [0.1, 0.2, -0.3], 0.5),
    "backprop": lambda: worked.backprop(NETWORK_LAYERS, [[0.05, 0.1]], [[0.01, 0.99]], 0.5),
}


@cache
def solve_textbook_problem(name):
    """Return the `Working` of `TEXTBOOK_PROBLEMS[name]`, which is shared between tests."""
    return TEXTBOOK_PROBLEMS[name]()
