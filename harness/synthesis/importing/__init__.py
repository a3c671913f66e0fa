"""Turning labelled sets that others made into benchmarks."""
