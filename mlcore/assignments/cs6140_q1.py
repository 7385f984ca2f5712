"""Question 1: a decision tree from scratch, and scikit-learn's."""

# %% [markdown]
# # Q1. Decision tree classifier

# %% Set-up
import numpy as np
import pandas as pd

# %% [markdown]
# ## Q1.1 A tree from scratch
# Each split is the threshold with the greatest information gain, measured by entropy.
# %% Choosing a split
from cs6140 import best_split, entropy, information_gain

# %% Growing, using and printing a tree
from cs6140 import classify, grow_tree, print_tree

# %% The data
data = pd.read_csv("data.csv", keep_default_na=False, na_values=[""]).dropna()
X = pd.get_dummies(data.iloc[:, :-1], dtype=float)  # a text column becomes 0/1 columns
y = data.iloc[:, -1].to_numpy()

# Shuffle with seed 0, train on the first 80% and test on the rest.
order = np.random.RandomState(0).permutation(len(y))
train, test = np.split(order, [len(y) - len(y) // 5])

# %% Our tree
tree = grow_tree(X.iloc[train], y[train])
our_labels = np.array([classify(tree, row) for row in X.iloc[test].to_dict("records")])
our_accuracy = np.mean(our_labels == y[test])
print_tree(tree)
print(f"Test accuracy: {our_accuracy:.2%}")

# %% [answer] Our tree

# %% [markdown]
# ## Q1.2 scikit-learn's tree

# %% scikit-learn's tree
from sklearn.tree import DecisionTreeClassifier, export_text

model = DecisionTreeClassifier(criterion="gini", random_state=0).fit(X.iloc[train], y[train])
their_labels = model.predict(X.iloc[test])
their_accuracy = np.mean(their_labels == y[test])
print(export_text(model, feature_names=list(X), max_depth=model.get_depth(), decimals=3), end="")
print(f"Test accuracy: {their_accuracy:.2%}")

# %% [answer] scikit-learn's tree

# %% [answer] Comparison
