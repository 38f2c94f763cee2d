"""Reading an image, which goes through the texture units."""

from typing import Any

import pyopencl as cl

from ...units import power_of_two_below
from ..channel import step
from ..runtime.session import Session
from .workload import Summing

PIXEL = 16
COLUMNS, ROWS = 256, 8
# The side that every device with images must offer, and the longest that is used.
GUARANTEED_SIDE, LONGEST_SIDE = 2048, 8192


class Image(Summing):
    def __init__(self, session: Session, size: int) -> None:
        widest, tallest = (
            power_of_two_below(min(session.device.integer(name) or GUARANTEED_SIDE, LONGEST_SIDE))
            for name in ("CL_DEVICE_IMAGE2D_MAX_WIDTH", "CL_DEVICE_IMAGE2D_MAX_HEIGHT")
        )
        width = min(max(power_of_two_below((size / PIXEL) ** 0.5), COLUMNS), widest)
        self.patches = width // COLUMNS
        self.granule = width * ROWS * PIXEL
        self.bands = min(max(size // self.granule, 1), tallest // ROWS)
        self.sums_per_repeat = self.bands * self.patches
        super().__init__(session, self.bands * self.granule)
        self.kernel = session.programs.kernel("sum_image", "image", COLUMNS=COLUMNS, ROWS=ROWS)

        session.buffers.free_shared()
        pixels = session.buffers.shared(0, self.extent)
        session.verifier.put(pixels, self.pattern, self.extent)
        self.image = session.buffers.image((width, self.bands * ROWS))
        for start, stop in session.verifier.commands(self.extent, self.granule):
            step("clEnqueueCopyBufferToImage")
            top, rows = start // (width * PIXEL), (stop - start) // (width * PIXEL)
            band: dict[str, Any] = {"offset": start, "origin": (0, top), "region": (width, rows)}
            cl.enqueue_copy(session.queue, self.image, pixels, **band)
            session.finish()

    def expected_total(self) -> int:
        return self.pattern.total(self.extent)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        groups = (self.patches, (stop - start) // self.granule)
        arguments = (
            start // self.granule,
            self.patches,
            self.image,
            self.sums,
            repeat * self.sums_per_repeat,
        )
        return [self.kernel.launch(self.session.queue, groups, *arguments)]

    def describe(self) -> str:
        return f"{self.patches * COLUMNS} x {self.bands * ROWS} RGBA uint32"
