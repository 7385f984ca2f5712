"""Part 1: which cars are profitable? Our ID3, and then scikit-learn's tree."""

# %% The data
import numpy as np
import pandas as pd
from id3 import entropy, gini, grow, predict, tree_text


def read_sheet(word: str) -> pd.DataFrame:
    """The sheet with this word in its name. Every cell is text, since all are categories."""
    sheets = pd.read_excel("dataset for part 1.xlsx", None, dtype=str, keep_default_na=False)
    sheet = next(sheet for name, sheet in sheets.items() if word in name.lower())
    return sheet.rename(columns=str.strip).map(str.strip)


train, test = read_sheet("train"), read_sheet("test")
*names, target = train.columns  # the last column is the label, and never an input
X_train, y_train = train[names].to_numpy(str), train[target].to_numpy(str)
X_test, y_test = test[names].to_numpy(str), test[target].to_numpy(str)

# %% Task A: the trees
ours = {"entropy": grow(X_train, y_train, entropy), "gini": grow(X_train, y_train, gini)}
for criterion, tree in ours.items():
    print(f"Our tree by {criterion}:\n{tree_text(tree, names)}\n")

# %% Task A: the root and the test
labels = {f"ours, {criterion}": predict(tree, X_test) for criterion, tree in ours.items()}
for criterion, tree in ours.items():
    print(f"Our root by {criterion}: impurity {tree.impurity:.6f}, gain {tree.gain:.6f}")

# %% Task B: scikit-learn
from sklearn.tree import DecisionTreeClassifier

# It needs numbers, so each value of an attribute becomes a 0/1 column.
one_hot = pd.get_dummies(train[names])
one_hot_test = pd.get_dummies(test[names]).reindex(columns=one_hot.columns, fill_value=False)
theirs, their_impurity, their_gain = {}, {}, {}
for criterion in ours:
    model = DecisionTreeClassifier(criterion=criterion, random_state=0).fit(one_hot, y_train)
    labels[f"scikit-learn, {criterion}"] = model.predict(one_hot_test)
    # It stores each node's impurity and no gain, so we take that from the root's children.
    nodes = model.tree_
    children = [nodes.children_left[0], nodes.children_right[0]]
    after = np.average(nodes.impurity[children], weights=nodes.n_node_samples[children])
    before = nodes.impurity[0]
    theirs[criterion], their_impurity[criterion] = model, before
    their_gain[criterion] = before - after
    print(f"scikit-learn's root by {criterion}: impurity {before:.6f}, gain {before - after:.6f}")

# %% The test labels
accuracy = {model: np.mean(predicted == y_test) for model, predicted in labels.items()}
test.assign(**labels).to_csv("cars_test_labels.csv", index=False)
print(f"\nTrue labels: {' '.join(y_test)}")
for model, predicted in labels.items():
    print(f"{model}: {' '.join(predicted)}; accuracy {accuracy[model]:.2%}")
