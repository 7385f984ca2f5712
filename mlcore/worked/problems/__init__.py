"""One module for each kind of problem, with its helpers."""
