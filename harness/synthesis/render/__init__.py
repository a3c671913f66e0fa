"""Rendered test images: a general engine, and the worlds that are drawn with it."""
