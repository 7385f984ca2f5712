"""The perceptron, and feed-forward networks of any depth."""
