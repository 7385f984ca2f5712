"""Speed benchmarks. `make bench` runs them, and docs/performance.md has the results."""
