"""Question 1: the trees T1, T2 and T3, and the two cross-validation plots."""

# %% Set-up
from types import SimpleNamespace

import matplotlib.pyplot as plt
from cs486 import (
    accuracy_curve,
    cross_validation,
    get_prediction_accuracy,
    plot_tree,
    read_data,
    train_tree,
)

plt.rcParams["font.family"] = ["STIXGeneral", "DejaVu Sans"]

# %% Part A
A = read_data("A")
T1 = train_tree(SimpleNamespace(), A)
accuracy_T1 = get_prediction_accuracy(T1, A)
plot_tree(T1, "t1.pdf")
print(f"T1: depth {T1.depth}, root {T1.root.feature}, accuracy on A {accuracy_T1:.6f}")

# %% Part B
curve_A = accuracy_curve(A)
depth_A = cross_validation(A, "cv_A.pdf", curve_A)
T2 = train_tree(SimpleNamespace(), A, depth_A)
accuracy_T2 = get_prediction_accuracy(T2, A)
plot_tree(T2, "t2.pdf")
print(f"Best depth on A: {depth_A}, validation accuracy {curve_A.validation.max():.6f}")
print(f"T2: accuracy on A {accuracy_T2:.6f}")

# %% Part C
B = read_data("B")
curve_B = accuracy_curve(B)
depth_B = cross_validation(B, "cv_B.pdf", curve_B)
T3 = train_tree(SimpleNamespace(), B, depth_B)
accuracy_T3 = get_prediction_accuracy(T3, B)
plot_tree(T3, "t3.pdf")
print(f"Best depth on B: {depth_B}, validation accuracy {curve_B.validation.max():.6f}")
print(f"T3: accuracy on B {accuracy_T3:.6f}")
