"""Find where an aerial vision model fails."""
