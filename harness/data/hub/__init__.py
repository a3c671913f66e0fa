"""Benchmarks on the Hugging Face Hub. Only this package imports its client."""
