"""Fitting an image into a network's input, and the way back for boxes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness.data.records import Floats, Pixels
from harness.models.detector import PADDING_GREY

Size = tuple[int, int]


@dataclass(frozen=True)
class Letterbox:
    """All sizes are (width, height)."""

    original: Size
    resized: Size
    canvas: Size
    offset: Size

    @classmethod
    def fitting(cls, original: Size, frame: Size, stride: int | None) -> Self:
        """Scale to fit the frame and centre, as YOLO is trained. With a stride, pad no more than that needs."""
        gain = min(frame[0] / original[0], frame[1] / original[1])
        width, height = (max(round(side * gain), 1) for side in original)
        pad_x, pad_y = frame[0] - width, frame[1] - height
        if stride:
            pad_x, pad_y = pad_x % stride, pad_y % stride
        return cls(original, (width, height), (width + pad_x, height + pad_y), (pad_x // 2, pad_y // 2))

    @classmethod
    def unscaled(cls, original: Size, stride: int) -> Self:
        width, height = (side + -side % stride for side in original)
        return cls(original, original, (width, height), (0, 0))

    def fill(self, image: Pixels, planes: NDArray[np.floating]) -> None:
        """Write the image into an array of shape (3, height, width), scaled to 0–1."""
        if self.resized != self.original:
            image = np.asarray(self._resampled(Image.fromarray(image)))
        if self.canvas != self.resized:
            planes[:] = PADDING_GREY / 255
        (x, y), (width, height) = self.offset, self.resized
        np.divide(image.transpose(2, 0, 1), np.float32(255), out=planes[:, y : y + height, x : x + width])

    def _resampled(self, picture: Image.Image) -> Image.Image:
        """OpenCV's bilinear sampling, which these models learn on. `resize` is faster, but smooths when it shrinks."""
        if self.resized[0] >= picture.width and self.resized[1] >= picture.height:
            return picture.resize(self.resized, Image.Resampling.BILINEAR)
        return picture.transform(self.resized, Image.Transform.EXTENT, (0, 0, *picture.size), Image.Resampling.BILINEAR)

    def undo(self, corners: Floats) -> Floats:
        back: Floats = (corners - np.tile(self.offset, 2)) * np.tile(np.divide(self.original, self.resized), 2)
        return back
