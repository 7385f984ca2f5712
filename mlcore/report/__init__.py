"""A worked report on one table."""
