"""The scripts behind docs/benchmarks.md. Each prints its figures as JSON lines."""
