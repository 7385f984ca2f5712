"""Gives each claim a verdict, by sampling, counterexample search and proof."""
