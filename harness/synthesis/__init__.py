"""Makes test sets."""
