"""Question 2.2: one round of back-propagation, on the loss E = (o - y)^2 / 2."""

# %% Inputs
import numpy as np

# These are the write-up's.
points = [(1, 1), (2, 2), (3, 2), (2, 3)]
labels = [1, 0, 1, 1]
weights = {"w101": 0.9, "w102": 0.4, "w111": 0.7, "w112": 0.3, "w121": 0.6, "w122": 0.8,
           "w201": 0.8, "w211": 0.7, "w221": 0.7}  # fmt: skip
rate = 1


# %% One round
def sigmoid(a: float) -> float:
    return float(1 / (1 + np.exp(-a)))


# "w" is followed by a weight's layer, its source and its target. Source 0 is a constant 1.
units = range(1, sum(name.startswith("w2") for name in weights))
gradient = dict.fromkeys(weights, 0.0)
hidden, outputs = [], []
for point, y in zip(points, labels, strict=True):
    x = [1, *point]
    h = [1, *(sigmoid(sum(weights[f"w1{i}{j}"] * x[i] for i in range(len(x)))) for j in units)]
    o = sigmoid(sum(weights[f"w2{j}1"] * h[j] for j in range(len(h))))
    hidden.append(h[1:])
    outputs.append(o)

    delta_o = (o - y) * o * (1 - o)
    for j in range(len(h)):
        gradient[f"w2{j}1"] += delta_o * h[j]
    for j in units:
        delta_j = delta_o * weights[f"w2{j}1"] * h[j] * (1 - h[j])
        for i in range(len(x)):
            gradient[f"w1{i}{j}"] += delta_j * x[i]

new_weights = {name: weights[name] - rate * gradient[name] for name in weights}

# %% Results
for point, h, o in zip(points, hidden, outputs, strict=True):
    print(f"{point}: h = {', '.join(f'{value:.6f}' for value in h)}; o = {o:.6f}")
for name, weight in new_weights.items():
    print(f"{name} = {weight:.6f}")
