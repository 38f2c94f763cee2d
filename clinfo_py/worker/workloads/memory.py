"""Device memory: the driver's fill and copy, and kernels that read and write."""

from typing import Any

import numpy as np
import pyopencl as cl

from ...units import GIB, KIB, format_size, power_of_two_below
from .. import contents
from ..patterns import CONSTANT, Pattern, fresh_seed
from ..workbench import Workbench
from .base import Workload

# Below this, one launch reads the buffer several times over.
READ_PER_LAUNCH = GIB
# NVIDIA's driver has hung in a fill of 33 GiB.
LARGEST_GPU_FILL = 4 * GIB


class Overwriting(Workload):
    """A workload that leaves `pattern` in `target`."""

    def __init__(self, bench: Workbench, size: int, slot: int = 0) -> None:
        super().__init__(bench, size)
        is_new = not bench.has_buffer(slot, size)
        self.target = bench.buffer(slot, size)
        if is_new:
            # Pages are faulted in at first use, and a kernel does that on every core at once.
            contents.put(bench, self.target, self.pattern.inverse(), size)

    def poison(self) -> None:
        contents.poison(self.bench, self.target, self.pattern, self.extent)

    def verify(self) -> None:
        contents.verify(self.bench, self.target, self.pattern, self.extent)


class Fill(Overwriting):
    call = "clEnqueueFillBuffer"
    # Some drivers fill thirty times slower than a kernel writes.
    is_elastic = True

    def __init__(self, bench: Workbench, size: int) -> None:
        if not bench.device.is_cpu:
            size = min(size, LARGEST_GPU_FILL)
            if bench.has_buffer(0, LARGEST_GPU_FILL + 1):
                bench.free_buffers()
        super().__init__(bench, size)
        # Processors fill fastest byte by byte. On a large buffer NVIDIA's driver fails at it, or skips it.
        bytewise = [1] if bench.device.is_cpu and self.target.size <= GIB else []
        self.variants = [*bytewise, *(length for length in (16, 8, 4, 64, 128) if size % length == 0)]
        # Neither zeros nor ones, for which hardware has short cuts.
        self.byte = fresh_seed() % 254 + 1
        self.pattern = Pattern(CONSTANT, self.byte * 0x01010101)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        return [self.bench.fill(self.target, bytes([self.byte]) * self.variant, start, stop)]

    def describe(self) -> str:
        return f"{self.variant}-byte pattern"


class Copy(Overwriting):
    call = "clEnqueueCopyBuffer"
    weight = 2

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size, slot=1)
        self.source = bench.buffer(0, size)
        contents.put(bench, self.source, self.pattern, size)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        extent: dict[str, Any] = {"byte_count": stop - start, "src_offset": start, "dst_offset": start}
        return [cl.enqueue_copy(self.bench.queue, self.target, self.source, **extent)]


class Tiled(Workload):
    """A kernel whose variants are the bytes that one work-group covers."""

    def offer_tiles(self, on_cpu: tuple[int, ...], on_gpu: tuple[int, ...]) -> None:
        preferred = on_cpu if self.bench.group == 1 else on_gpu
        largest = power_of_two_below(self.extent)
        work = self.extent * self.weight
        tiles = (contents.tile_for(self.bench, work, min(tile * KIB, largest)) for tile in preferred)
        self.variants = list(dict.fromkeys(tiles))
        self.variant = self.variants[0]
        self.granule = max(self.granule, *self.variants)

    def describe(self) -> str:
        return f"{self.bench.group} x uint{self.bench.width}, {format_size(self.variant)} per group"


class Write(Overwriting, Tiled):
    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.offer_tiles(on_cpu=(256, 64), on_gpu=(4, 32))

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        arguments = (self.target, *self.pattern)
        return [contents.launch_tiles(self.bench, "write_pattern", (start, stop), self.variant, *arguments)]


class Read(Tiled):
    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.source = bench.buffer(0, size)
        contents.put(bench, self.source, self.pattern, size)
        self.weight = max(min(READ_PER_LAUNCH, int((bench.pace or 0) / 100)) // size, 1)
        self.offer_tiles(on_cpu=(4096, 256), on_gpu=(32, 8, 128))
        self.tiles = -(-size // min(self.variants))
        self.poison()

    def poison(self) -> None:
        self.sums = self.bench.holding(np.zeros(self.tiles * self.weight, np.uint32))

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        arguments = (self.variant, self.source, self.sums, self.tiles)
        return [contents.launch_tiles(self.bench, "read_sum", (start, stop), *arguments, repeats=self.weight)]

    def verify(self) -> None:
        self.verify_total(self.sums, self.pattern.total(self.extent) * self.weight)
