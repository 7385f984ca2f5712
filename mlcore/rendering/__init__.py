"""Full and incremental renders, validation, publishing and the handout."""
