"""Part 3: closed-form linear regression. Usage: python a3_closed_form.py [FILE.csv]"""

# %% Set-up
import math
import sys

import numpy as np
from a3 import closed_form, design_matrix, learn_scale, read_data

# %% The model
X, y = read_data(sys.argv[1] if len(sys.argv) > 1 else "x06Simple.csv")

np.random.seed(0)
order = np.random.permutation(len(y))
train, test = np.split(order, [math.ceil(2 * len(y) / 3)])

mean, deviation = learn_scale(X[train])  # the test rows have no say in it
theta = closed_form(design_matrix(X[train], mean, deviation), y[train])

predicted = design_matrix(X[test], mean, deviation) @ theta
rmse = np.sqrt(np.mean((y[test] - predicted) ** 2))

terms = [f"{theta[j]:+.4f} x{j}" for j in range(1, len(theta))]
print(f"y = {theta[0]:.4f}", *terms, "(each x standardised)")
print(f"RMSE on the {len(test)} test rows: {rmse:.4f}")
