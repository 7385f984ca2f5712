"""Classification and regression trees for numeric, categorical, sparse and incomplete data."""
