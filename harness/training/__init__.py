"""Training recipes. Their modules import torch, which comes with the `train` extra, only when a run starts."""
