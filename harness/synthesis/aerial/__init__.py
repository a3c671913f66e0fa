"""The `aerial` set: which tiles each split holds, their labels, and rendering them in bulk."""

from harness.synthesis.aerial.train import train_split

__all__ = ["train_split"]
