"""What the review page may read from a folder and write to it."""

import hashlib
import io
import os
import threading
from pathlib import Path

import msgspec
from PIL import Image

from harness.data.images import image_bytes, read_image
from harness.errors import InputError
from harness.synthesis.review.proposals import BoxDecision, Decision, Review, record
from harness.synthesis.review.rates import approval_rates

_BROWSERS_SHOW = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}


class _Batch(msgspec.Struct):
    key: str
    decisions: list[Decision]


class Desk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._review = Review.open(folder)
        self._lock = threading.Lock()
        # A page that was left open must not write to the next folder that is served on its port.
        self._key = hashlib.sha256(os.fsencode(self._folder)).hexdigest()[:16]

    def state(self) -> bytes:
        """Read afresh, so that reloading the page shows what has been proposed since."""
        with self._lock:
            review = self._review = Review.open(self._folder)
            images = [
                msgspec.structs.asdict(image)
                | {"boxes": review.boxes[image.file], "searched": image.file in review.searched}
                for image in review.proposals.images
            ]
            about = {"key": self._key, "name": "/".join(self._folder.parts[-2:]), "classes": review.proposals.classes}
            return msgspec.json.encode(about | {"images": images, "rates": approval_rates(review).rows()})

    def image(self, file: str) -> tuple[bytes, str]:
        """Its content and media type."""
        if file not in self._review.boxes or not (path := self._folder / file).resolve().is_relative_to(self._folder):
            raise InputError(f"{file}: is not one of the images in this folder.")
        if kind := _BROWSERS_SHOW.get(path.suffix.lower()):
            return image_bytes(path), kind
        converted = io.BytesIO()
        Image.fromarray(read_image(path)).save(converted, "png", compress_level=1)
        return converted.getvalue(), "image/png"

    def decide(self, request: bytes) -> bytes:
        """Returns the new approval rates. Sending a decision twice does no harm."""
        try:
            batch = msgspec.json.decode(request, type=_Batch)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"The decisions cannot be read ({error}). Reload the page.") from error
        if batch.key != self._key:
            raise InputError("Another folder is now served at this address. Serve this page's folder again.")
        with self._lock:
            review = self._review
            for one in batch.decisions:
                if one.image not in review.boxes:
                    raise InputError(f"{one.image}: is no longer up for review. Reload the page.")
                if isinstance(one, BoxDecision) and one.box.category not in review.proposals.classes:
                    raise InputError(f"{one.box.category!r} is no longer a class. Reload the page.")
            record(self._folder, batch.decisions)
            for one in batch.decisions:
                review.apply(one)
            return msgspec.json.encode(approval_rates(review).rows())
