"""Speed and memory, measured. Run each as `python -m benchmarks.<name>`; docs/speed.md has the figures."""
