"""Proposed boxes, and the page on which a person approves or rejects them."""
