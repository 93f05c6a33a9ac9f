"""Other tools' sides of benchmarks/speed.py. Each runs in an environment of its own, and imports nothing of ours."""
