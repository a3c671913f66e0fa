"""Running a torch network on a few CPU cores at full speed, in float32."""

import copy
import itertools
import threading
from collections.abc import Callable, Iterable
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
        cores = min(torch.get_num_threads(), usable_cores())
        workers = min(cores, most)
        # glibc hands each image's memory back to the system, at a fifth of the time, until it has freed a larger block.
        np.empty(_LARGEST_KEPT_BYTES, np.uint8)
        self._own = threading.local()
        self._pool = ThreadPoolExecutor(workers, initializer=self._start, initargs=(network, cores // workers))

    def map(self, work: Callable[[torch.nn.Module, Item], Reply], items: Iterable[Item]) -> list[Reply]:
        threads = torch.get_num_threads()
        try:
            return list(self._pool.map(lambda item: work(self._own.network, item), items))
        finally:
            torch.set_num_threads(threads)  # a thread that sets its count also sets that of threads yet to start

    def _start(self, network: torch.nn.Module, threads: int) -> None:
        torch.get_num_threads()  # a thread's first use of torch resets its count, so that must come first
        torch.set_num_threads(threads)
        # Layers keep what they computed for the last shape, such as anchors, so only the weights can be shared.
        weights = {id(tensor): tensor for tensor in itertools.chain(network.parameters(), network.buffers())}
        self._own.network = copy.deepcopy(network, weights)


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
