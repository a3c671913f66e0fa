"""A model's forward passes and nothing else: `python -m tests.speed.forward_passes WEIGHTS IMAGE COUNT`.

The network and its threads are the adapter's own, so that no gain of theirs hides the harness's share. Prints the
seconds of the passes, without loading.
"""

import sys
import time
from pathlib import Path

import numpy as np

from harness.data.images import read_image
from harness.models.detector import Request
from harness.models.spec import Spec


def main(weights, image, count):
    adapter = Spec.parse(weights).load(Request("", device="cpu"))
    planes = (read_image(Path(image))[None] / np.float32(255)).transpose(0, 3, 1, 2)
    started = time.perf_counter()
    if weights.endswith(".onnx"):
        planes = np.ascontiguousarray(planes)
        list(adapter._pool.map(lambda _: len(adapter._session.run(None, {"images": planes})), range(int(count))))
    else:
        import torch

        forward = torch.inference_mode()(lambda network, _: len(network(torch.from_numpy(planes))))
        list(adapter._replicas.map(forward, range(int(count))))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
