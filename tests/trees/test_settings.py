import pytest

from mlcore import DecisionTree, MlcoreError


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("criterion", "log"),
        ("criterion", "squared_error"),
        ("max_depth", -1),
        ("max_depth", 1.5),
        ("min_samples_split", 1),
        ("min_samples_leaf", 1.5),
        ("min_gain", float("nan")),
        ("ccp_alpha", -0.1),
    ],
)
def test_error_names_invalid_parameter_and_value(name, value):
    with pytest.raises(MlcoreError, match=f"^{name} must be .*, not {value!r}"):
        DecisionTree(**{name: value}).fit([[1], [2]], [0, 1])
