"""What a model must offer to write prompts, make images or edit them.

A back end is a module with `load_writer(request)`, `load_maker(request)` or `load_editor(request)`. Each call is one
request for one reply, which the pipeline stores as it came. Equal arguments should give equal replies where the model
allows it.
"""

from typing import Protocol

from harness.data.records import Pixels
from harness.models.captioner import Unanswered


class PromptWriter(Protocol):
    def write(self, instruction: str, seed: int) -> str | Unanswered:
        """The prompt that the instruction asks for, without an echo of the instruction."""


class ImageMaker(Protocol):
    def make(self, prompt: str, seed: int) -> bytes | Unanswered:
        """The content of an image file, such as a PNG."""


class Editor(Protocol):
    def edit(self, image: Pixels, prompt: str, seed: int) -> bytes | Unanswered:
        """The content of an image file that shows the image, changed as the prompt says."""
