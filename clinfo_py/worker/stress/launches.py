"""Launches the kernel of `stress`, several launches ahead, and checks each one's records."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np
import pyopencl as cl

from ...report.stress import Mix, StressError
from ..channel import step
from ..runtime.calibration import calibrate
from ..runtime.patterns import ALL_BITS, Pattern, Words, fresh_seed
from ..runtime.session import Session
from ..runtime.tuning import LARGEST_COMMAND
from .memory import Piece
from .records import FIELDS, errors_in, expected_records
from .reference import BATCH, RING_ROUNDS, ROUNDS, VECTORS, make_reference, operations_per_group

# With this many work-groups for each compute unit, the end of a launch leaves few of them idle.
GROUPS_PER_UNIT = 32
# Seconds of work that wait in the queue, so that the device does not wait for the host.
QUEUED_SECONDS = 0.05
MOST_AHEAD = 16
# Odd, so that a tag comes back only after 2**32 launches.
TAG_STEP = 0x9E3779B1
FIRST_PINNED_SLOT = 100


@dataclass
class Launch:
    """A launch whose records are on their way from `on_device` to `on_host`."""

    piece: Piece
    tag: int
    on_device: cl.Buffer
    on_host: Words
    read: cl.Event
    # False after an earlier launch failed to write the pattern that this one expects.
    knows_memory: bool = True


class Launcher:
    """`tile` is the bytes of memory that one work-group checks, and `operations` those of one launch."""

    def __init__(self, session: Session, mix: Mix) -> None:
        self._session, self._mix = session, mix
        self._kernel = session.programs.kernel(
            "stress",
            "memory",
            "stress",
            ROUNDS=ROUNDS,
            BATCH=BATCH,
            RING_ROUNDS=RING_ROUNDS,
            FLOAT_STEPS=mix.float_steps,
            DOUBLE_STEPS=mix.double_steps,
            LOCAL_MEMORY=int(mix.local_memory),
            IS_FUSED=int(mix.is_fused),
        )
        tuning = self._tuning = session.tuning._replace(group=self._kernel.group)
        self.tile = VECTORS * tuning.group * tuning.width * 4
        step("computing the reference", own=True)
        *starts, self._digests = make_reference(mix, tuning)
        self._starts = [session.buffers.holding(np.asarray(each)) for each in starts]
        self._tag = fresh_seed()
        self._free: list[tuple[cl.Buffer, Words]] = []
        self.running: deque[Launch] = deque()
        self.calibration_errors: list[StressError] = []

    def calibrate(self, moving_size: int) -> int:
        """Find how many work-groups end in time, and return the bytes that one launch may cover."""
        buffers = self._session.buffers
        size = max(min(moving_size, buffers.ceiling, LARGEST_COMMAND) // self.tile, 1) * self.tile
        self._filling_groups = GROUPS_PER_UNIT * self._tuning.compute_units
        largest = max(size, self._filling_groups * self.tile)
        scratch, records = buffers.allocate(size), buffers.allocate(largest // self.tile * FIELDS * 4)
        pattern = Pattern.random()

        def seconds_for(length: int) -> float:
            covered, groups = min(length, size), length // self.tile
            self._session.verifier.put(scratch, pattern, covered)
            start = time.perf_counter()
            self._enqueue(groups, scratch, covered, pattern, pattern, records)
            self._session.finish()
            seconds = time.perf_counter() - start
            found = buffers.read(records, 0, groups * FIELDS * 4).reshape(groups, FIELDS)
            self.calibration_errors += errors_in(found, expected_records(self._digests, groups), self._tag, 0)
            return seconds

        length, seconds = calibrate(seconds_for, self.tile, largest)
        self._most_groups = length // self.tile
        self._seconds_per_group = seconds / self._most_groups
        return min(length, size)

    def prepare(self, piece_size: int) -> None:
        """Get ready for pieces of this size. Where they are small, further work-groups only compute."""
        groups = max(piece_size // self.tile, min(self._most_groups, self._filling_groups))
        self._expected = expected_records(self._digests, groups)
        self.operations = groups * operations_per_group(self._mix, self._tuning)
        ahead = min(2 + int(QUEUED_SECONDS / (groups * self._seconds_per_group)), MOST_AHEAD)
        buffers, size = self._session.buffers, self._expected.nbytes
        on_host = buffers.pinned(FIRST_PINNED_SLOT, ahead * size).reshape(ahead, groups, FIELDS)
        self._free = [(buffers.allocate(size), records) for records in on_host]

    @property
    def has_room(self) -> bool:
        return bool(self._free)

    def launch(self, piece: Piece) -> None:
        """Enqueue a launch that checks the piece and writes its next pattern."""
        on_device, on_host = self._free.pop()
        before, buffer, queue = piece.move_on(), piece.buffer, self._session.queue
        self._enqueue(len(on_host), buffer, buffer.size, before, piece.pattern, on_device)
        read = cl.enqueue_copy(queue, on_host, on_device, is_blocking=False)
        queue.flush()
        self.running.append(Launch(piece, self._tag, on_device, on_host, read))

    def collect(self) -> list[StressError]:
        """Wait for the oldest launch, and return its errors."""
        launch = self.running[0]
        step("clWaitForEvents", "a kernel")
        launch.read.wait()
        self.running.popleft()
        piece = launch.piece
        errors = errors_in(launch.on_host, self._expected, launch.tag, piece.address)
        self._free.append((launch.on_device, launch.on_host))
        if any(error.kind == "launch" for error in errors):
            self._session.verifier.put(piece.buffer, piece.pattern, piece.buffer.size)
            for later in self.running:
                later.knows_memory &= later.piece is not piece
        return [error for error in errors if launch.knows_memory or error.kind != "memory"]

    def _enqueue(
        self, groups: int, data: cl.Buffer, size: int, old: Pattern, new: Pattern, records: cl.Buffer
    ) -> None:
        self._tag = self._tag + TAG_STEP & ALL_BITS
        memory = (data, size // self.tile, old.seed, old.invert, new.seed, new.invert)
        step("clEnqueueNDRangeKernel")
        self._kernel.launch(self._session.queue, (groups, 1), *memory, *self._starts, records, self._tag)
