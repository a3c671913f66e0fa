"""Diagnostic sets from generative models, and the attributes of any image."""
