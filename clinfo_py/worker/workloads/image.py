"""Reading an image, which goes through the texture units."""

from typing import Any

import numpy as np
import pyopencl as cl

from ...units import power_of_two_below
from .. import contents
from ..channel import step
from ..workbench import Workbench
from .base import Workload

PIXEL = 16
COLUMNS, ROWS = 256, 8
# The side that every device with images must offer, and the longest that is used.
GUARANTEED_SIDE, LONGEST_SIDE = 2048, 8192


class Image(Workload):
    def __init__(self, bench: Workbench, size: int) -> None:
        widest, tallest = (
            power_of_two_below(min(bench.device.integer(name) or GUARANTEED_SIDE, LONGEST_SIDE))
            for name in ("CL_DEVICE_IMAGE2D_MAX_WIDTH", "CL_DEVICE_IMAGE2D_MAX_HEIGHT")
        )
        width = min(max(power_of_two_below((size / PIXEL) ** 0.5), COLUMNS), widest)
        self.patches = width // COLUMNS
        self.granule = width * ROWS * PIXEL
        self.bands = min(max(size // self.granule, 1), tallest // ROWS)
        super().__init__(bench, self.bands * self.granule)
        self.kernel = bench.kernel("image", "sum_image", COLUMNS=COLUMNS, ROWS=ROWS)

        bench.free_buffers()
        pixels = bench.buffer(0, self.extent)
        contents.put(bench, pixels, self.pattern, self.extent)
        self.image = bench.image((width, self.bands * ROWS))
        for start, stop in contents.commands(bench, self.extent, self.granule):
            step("clEnqueueCopyBufferToImage")
            top, rows = start // (width * PIXEL), (stop - start) // (width * PIXEL)
            band: dict[str, Any] = {"offset": start, "origin": (0, top), "region": (width, rows)}
            cl.enqueue_copy(bench.queue, self.image, pixels, **band)
            bench.finish()
        self.poison()

    def poison(self) -> None:
        self.sums = self.bench.holding(np.zeros(self.bands * self.patches, np.uint32))

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        groups = (self.patches, (stop - start) // self.granule)
        return [
            self.bench.launch(self.kernel, groups, start // self.granule, self.patches, self.image, self.sums)
        ]

    def verify(self) -> None:
        self.verify_total(self.sums, self.pattern.total(self.extent))

    def describe(self) -> str:
        return f"{self.patches * COLUMNS} x {self.bands * ROWS} RGBA uint32"
