"""Adapters that make any detector look the same. Models see pixels and class names, never labels."""
