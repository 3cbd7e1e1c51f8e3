"""Accuracy and speed, with each peer run side by side. See `python -m benchmarks --help`."""
