"""Part 4: S-fold cross-validation. Usage: python a3_folds.py [FILE.csv]"""

# %% Set-up
import sys

import numpy as np
from a3 import closed_form, design_matrix, learn_scale, read_data

# %% The folds
X, y = read_data(sys.argv[1] if len(sys.argv) > 1 else "x06Simple.csv")
N = len(y)

# The seed is set once. Each of the 20 repeats has its own shuffle, which every S shares.
np.random.seed(0)
shuffles = [np.random.permutation(N) for _ in range(20)]

results = {}
for S in sorted({S for S in (3, 5, 20, N) if S <= N}):
    rmses = []
    for order in shuffles:
        folds = np.array_split(order, S)
        squared_errors = np.zeros(N)
        for i, test in enumerate(folds):
            train = np.concatenate(folds[:i] + folds[i + 1 :])
            mean, deviation = learn_scale(X[train])
            theta = closed_form(design_matrix(X[train], mean, deviation), y[train])
            predicted = design_matrix(X[test], mean, deviation) @ theta
            squared_errors[test] = (y[test] - predicted) ** 2
        rmses.append(np.sqrt(squared_errors.mean()))  # one RMSE for all N errors
    results[S] = np.mean(rmses), np.std(rmses, ddof=1)
    print(f"S = {S}: mean RMSE {results[S][0]:.4f}, standard deviation {results[S][1]:.4f}")
