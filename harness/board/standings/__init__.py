"""From submissions to boards: rescoring, its cache, and ranks."""
