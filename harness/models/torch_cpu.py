"""Running a torch network on a few CPU cores at full speed, in float32."""

import copy
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch

from harness.data.machine import usable_cores

Item = TypeVar("Item")
Reply = TypeVar("Reply")

_LARGEST_KEPT_BYTES = 31 << 20


class Replicas:
    """A thread for each core, as an image for each is faster than all cores on one image."""

    def __init__(self, network: torch.nn.Module, most: int) -> None:
        threads = torch.get_num_threads()
        cores = min(threads, usable_cores())
        workers = min(cores, most)
        # glibc hands each image's memory back to the system, at a fifth of the time, until it has freed a larger block.
        np.empty(_LARGEST_KEPT_BYTES, np.uint8)
        # Layers keep what they computed for the last shape, such as anchors, so only the weights can be shared.
        weights = {id(tensor): tensor for tensor in itertools.chain(network.parameters(), network.buffers())}
        copies = [copy.deepcopy(network, dict(weights)) for _ in range(workers)]
        self._own, self._pool = threading.local(), ThreadPoolExecutor(workers)
        all_started = threading.Barrier(workers)

        def settle(own: torch.nn.Module) -> None:
            all_started.wait()
            self._own.network = own
            torch.get_num_threads()  # a thread's first use of torch resets its count, so that must come first
            torch.set_num_threads(cores // workers)

        list(self._pool.map(settle, copies))
        torch.set_num_threads(threads)  # they have also set the count of threads that are yet to start

    def map(self, work: Callable[[torch.nn.Module, Item], Reply], items: Iterable[Item]) -> Iterator[Reply]:
        return self._pool.map(lambda item: work(self._own.network, item), items)


def can_pack_convolutions() -> bool:
    # The operators are the ones that `torch.compile` emits. They are private to torch, so a release may lack them.
    return (
        bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_convolution_weight", "_convolution_pointwise"))
    )


class PackedConvolution(torch.nn.Module):
    """A convolution whose weights are laid out for oneDNN once, with any SiLU applied in the same pass."""

    def __init__(self, layer: torch.nn.Conv2d, silu: bool) -> None:
        super().__init__()
        self._geometry = layer.padding, layer.stride, layer.dilation, layer.groups
        self._activation = "swish" if silu else "none"
        self.register_buffer("weight", torch.ops.mkldnn._reorder_convolution_weight(layer.weight, *self._geometry))
        self.bias = layer.bias

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._convolution_pointwise(
            planes, self.weight, self.bias, *self._geometry, self._activation, [], ""
        )
        return output
