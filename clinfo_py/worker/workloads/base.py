"""What measuring.py needs to know of a benchmark."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pyopencl as cl

from ..contents import SMALLEST_COMMAND
from ..failures import WrongData
from ..patterns import ALL_BITS, Pattern
from ..workbench import Workbench


class Workload(ABC):
    """Work that can be enqueued in pieces: from 0 to `extent`, each unit counting `weight` in the figure."""

    call = "clEnqueueNDRangeKernel"
    weight = 1
    # The smallest piece. Pieces start at multiples of it.
    granule = SMALLEST_COMMAND
    # Ways to do the same work, the usual best first. A quick trial picks `variant` from them.
    variants: Sequence[int] = ()
    variant = 0
    # Whether `extent` may be cut to what one command can do.
    is_elastic = False
    # Whether a piece may be enqueued again without `stage` in between.
    is_repeatable = True

    def __init__(self, bench: Workbench, size: int) -> None:
        self.bench = bench
        self.extent = size
        self.pattern = Pattern.random()

    @abstractmethod
    def poison(self) -> None:
        """Make the destination wrong everywhere, so that only the timed commands can put it right."""

    @abstractmethod
    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        """The timed commands. Without events, the wall clock is used."""

    @abstractmethod
    def verify(self) -> None:
        """Raise WrongData unless the whole destination is right."""

    def stage(self, start: int, stop: int) -> None:  # noqa: B027
        """Untimed work before each timed piece."""

    def wait(self) -> None:
        self.bench.queue.finish()

    def moves_data(self) -> bool:
        return True

    def describe(self) -> str | None:
        return None

    def verify_total(self, sums: cl.Buffer, expected: int) -> None:
        found = int(self.bench.read(sums).sum()) & ALL_BITS
        if found != expected & ALL_BITS:
            raise WrongData(
                f"the sum of what was read: expected {expected & ALL_BITS:#010x}, found {found:#010x}"
            )
