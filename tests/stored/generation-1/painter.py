import numpy as np


def make(prompt, seed):
    pixels = np.full((64, 64, 3), 200 if "noon" in prompt else 60, np.uint8)
    pixels[20:30, seed % 40 : seed % 40 + 16] = 255, 0, 0
    return pixels


def read(pixels):
    return {"light": "noon" if pixels[0, 0, 1] > 128 else "dusk"}


def find(pixels):
    rows, columns = np.nonzero(pixels[..., 0].astype(int) - pixels[..., 1] > 128)
    return [(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.9)]
