"""The measurements in docs/figures.md. Run `python -m benchmarks` for the list."""
