"""The best split of each feature at the root."""

from dataclasses import replace

from mlcore.trees.examples import Examples
from mlcore.trees.growth import grow_with_settings
from mlcore.trees.settings import ENTROPY, GAIN_RATIO, TreeSettings
from mlcore.trees.tree import Tree


def root_rivals(
    data: Examples, criterion: str | TreeSettings = ENTROPY, most: int = 8
) -> list[Tree]:
    """Return each feature's best split as a tree of depth 1, in descending order of gain.

    Args:
        data: The training rows.
        criterion: A criterion's name, or settings whose size limits also apply. Gain ratio is
            ranked by information gain.
        most: The maximum number of features.
    """
    settings = TreeSettings(criterion) if isinstance(criterion, str) else criterion
    if settings.criterion == GAIN_RATIO:
        settings = replace(settings, criterion=ENTROPY)
    settings = replace(settings, max_depth=1, min_gain=0.0, ccp_alpha=0.0)
    stumps: list[Tree] = []
    while len(stumps) < most and data.X.shape[1]:
        stump = grow_with_settings(data, settings)
        if stump.leaves == 1:
            break
        stumps.append(stump)
        used_column = stump.nodes["feature"][0]
        data = data.select_columns([j for j in range(data.X.shape[1]) if j != used_column])
    return stumps
