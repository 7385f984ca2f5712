import pickle

import numpy as np
import pandas as pd

from mlcore import DecisionTree


def test_tree_deeper_than_recursion_limit_fits_prints_and_pickles():
    X, y = np.arange(3000)[:, None], np.arange(3000) % 2
    model = pickle.loads(pickle.dumps(DecisionTree().fit(X, y)))
    assert (model.score(X, y), model.depth_) == (1, 2999)
    assert model.to_text().count("\n") == 2 * 2999 - 1
    assert "part 2" in model._repr_html_()


def test_unseen_category_predicts_node_majority():
    X = pd.DataFrame({"c": ["a", "a", "b", "None", "None", "None"]})
    model = DecisionTree().fit(X, ["no", "no", "yes", "yes", "yes", "yes"])
    assert model.predict(pd.DataFrame({"c": ["a", "new", None]})).tolist() == ["no", "yes", "yes"]


def test_missing_value_unseen_in_training_takes_larger_branch():
    X = [[1], [2], [3]]
    assert DecisionTree().fit(X, ["a", "a", "b"]).predict([[np.nan]]).tolist() == ["a"]
    assert DecisionTree().fit(X, ["a", "b", "b"]).predict([[np.nan]]).tolist() == ["b"]
