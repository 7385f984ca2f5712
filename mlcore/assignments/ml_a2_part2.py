"""Part 2: which newsgroup is an article from? Our ID3, and then scikit-learn's tree."""

# %% The data
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from id3 import depth_of, entropy, grow, predict, tree_text

words = [line.strip() for line in Path("words.txt").read_text("utf-8").rstrip().split("\n")]
GROUPS = {1: "alt.atheism", 2: "comp.graphics"}


def read_articles(part: str) -> tuple[np.ndarray, np.ndarray]:
    """X[d, w] is 1 if article d has word w. The files count both from 1."""
    labels = np.loadtxt(f"{part}label.txt", dtype=int, ndmin=1)
    article, word = np.loadtxt(f"{part}data.txt", dtype=int, ndmin=2).T
    X = np.zeros((len(labels), len(words)), np.uint8)
    X[article - 1, word - 1] = 1
    return X, np.array([GROUPS.get(label, str(label)) for label in labels])


X_train, y_train = read_articles("train")
X_test, y_test = read_articles("test")

# %% Task A: a tree for each maximum depth
trees, rows = {}, []
for depth in range(1, len(words) + 1):
    tree = grow(X_train, y_train, entropy, max_depth=depth, values=[0, 1])
    if depth > 1 and depth_of(tree) < depth:
        break  # the tree before this one was already full
    trees[depth] = tree
    on_train = np.mean(predict(tree, X_train) == y_train)
    on_test = np.mean(predict(tree, X_test) == y_test)
    rows.append({"depth": depth, "train": 100 * on_train, "test": 100 * on_test})
curve = pd.DataFrame(rows).set_index("depth")
best_depth = curve.test.idxmax()  # of equals, the smallest
print(f"The best test accuracy is {curve.test.max():.2f}%, at depth {best_depth}.")

# %% Task A: the graph and the best tree
plt.rcParams["font.family"] = "STIXGeneral"
figure, axes = plt.subplots(figsize=(6.1, 2.5), layout="constrained")
axes.plot(curve.train, "o-", markersize=3, label="training")
axes.plot(curve.test, "s--", markersize=3, label="test")
axes.axvline(best_depth, color="grey", linestyle=":", label=f"best depth, {best_depth}")
axes.set(xlabel="Maximum depth", ylabel="Accuracy (%)")
axes.locator_params("x", integer=True)
axes.legend()
figure.savefig("newsgroups_depth.pdf", metadata={"CreationDate": None})
Path("newsgroups_tree.txt").write_text(tree_text(trees[best_depth], words) + "\n", "utf-8")

# %% Task B: scikit-learn
from scipy.sparse import csc_array
from sklearn.tree import DecisionTreeClassifier

sparse_train = csc_array(X_train)  # the same table, on which it is much quicker
for depth in trees:
    model = DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=0)
    curve.loc[depth, "sklearn_test"] = 100 * model.fit(sparse_train, y_train).score(X_test, y_test)

# %% The accuracies
curve.round(4).to_csv("newsgroups_accuracy.csv")
print(curve.round(2).to_string())
