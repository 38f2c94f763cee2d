"""What the engine in measuring.py needs to know of a benchmark."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pyopencl as cl

from ..failures import WrongData
from ..runtime.patterns import ALL_BITS, Pattern
from ..runtime.session import Session
from ..runtime.tuning import SMALLEST_COMMAND


class Workload(ABC):
    """Work that can be enqueued in pieces from 0 to `extent`. Each unit counts `weight` in the figure.

    For every sample, the engine calls `poison`, then `enqueue` for each piece, then `verify`. A sample of
    short commands repeats them, and each repeat must leave its result in a place of its own.
    """

    function = "clEnqueueNDRangeKernel"
    weight = 1
    # The smallest piece. Pieces start at multiples of it.
    granule = SMALLEST_COMMAND
    # Ways to do the same work, the usual best first. A quick trial picks `variant` from them.
    variants: Sequence[int] = ()
    variant = 0
    # Whether `extent` may be cut to what one command can do.
    is_elastic = False
    # A command of this many seconds is a sample by itself. A shorter one is repeated.
    long_command = 0.0004
    repeats = 1

    def __init__(self, session: Session, size: int) -> None:
        self.session = session
        self.extent = size
        self.pattern = Pattern.random()

    @property
    def size(self) -> int:
        """The bytes of its buffer, if it is one that --size applies to."""
        return self.extent

    def most_repeats(self, room: int) -> int:
        """Return how many repeats can each keep a result, in buffers of up to `room` bytes."""
        return 1

    def choose(self, variant: int) -> None:
        """Settle on a variant. `prepare` is called again afterwards."""
        self.variant = variant

    @abstractmethod
    def prepare(self) -> None:
        """Make the sources and destinations for the present `extent` and `repeats`."""

    @abstractmethod
    def poison(self) -> None:
        """Make the destinations wrong everywhere, so that only the next commands can put them right."""

    @abstractmethod
    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        """Enqueue the timed commands for one piece. Without events, the wall clock is used."""

    @abstractmethod
    def verify(self) -> None:
        """Raise WrongData unless the destination of every repeat is right."""

    def prove_poison(self) -> None:  # noqa: B027
        """Raise WrongData unless the poison is in place. With `verify`, this shows that no bit is stuck."""

    def stage(self, start: int, stop: int) -> None:  # noqa: B027
        """Do the untimed work that comes before each timed piece."""

    def wait(self) -> None:
        self.session.queue.finish()

    def moves_data(self) -> bool:
        return True

    def describe(self) -> str | None:
        """Return the variant in words."""
        return None


class Summing(Workload):
    """A kernel that reads data, and whose work-groups each store the sum of what they read."""

    sums_per_repeat: int

    @abstractmethod
    def expected_total(self) -> int:
        """Return what the sums of one repeat must add up to."""

    def most_repeats(self, room: int) -> int:
        return room // (self.sums_per_repeat * 4)

    def prepare(self) -> None:
        self.sums = self.session.buffers.allocate(self.sums_per_repeat * self.repeats * 4)
        self._expected = self.expected_total() & ALL_BITS

    def poison(self) -> None:
        self.session.buffers.zero(self.sums)

    def verify(self) -> None:
        for found in (
            self.session.buffers.read(self.sums).reshape(self.repeats, -1).sum(axis=1, dtype="uint32")
        ):
            if found != self._expected:
                raise WrongData(
                    f"the sum of what was read: expected {self._expected:#010x}, found {found:#010x}"
                )
