"""Scores what models say about drones' payloads."""
