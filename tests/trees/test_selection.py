import numpy as np

from mlcore.trees.examples import examples
from mlcore.trees.selection import predict_nested_cv, select_pruned_tree
from mlcore.trees.settings import TreeSettings
from tests.trees.helpers import make_regression_data


def test_every_split_of_selected_tree_changes_a_prediction():
    X, y = make_regression_data(2, 500)
    tree = select_pruned_tree(examples(X, y > 1), TreeSettings()).tree
    assert tree.leaves > 2
    for node in filter(tree.children, tree.walk()):
        leaves = [leaf for leaf in tree.get_leaf_nodes() if node in [0, *tree.get_node_path(leaf)]]
        assert len({tree.get_prediction(leaf) for leaf in leaves}) == 2


def test_nested_cv_accuracy_on_random_labels_is_near_chance():
    X, _ = make_regression_data(2, 500)
    data = examples(X, np.random.RandomState(0).rand(500) > 0.5)
    assert data.score_predictions(predict_nested_cv(data, TreeSettings())) < 0.56
