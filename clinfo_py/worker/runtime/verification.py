"""Puts a pattern into a device's buffer, and finds out whether all of it is there."""

import sys
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyopencl as cl

from ...units import KIB, MIB, power_of_two_below
from ..channel import step
from .buffers import Buffers
from .calibration import calibrate
from .damage import HOST_CHUNK, Damage, damage_on_host
from .patterns import BLOCK_BYTES, Pattern
from .programs import Programs
from .tuning import LARGEST_COMMAND, LONGEST_COMMAND, SMALLEST_COMMAND, Tuning, spans

RATE_SAMPLE = 4 * MIB
# Above this many bytes per second, RATE_SAMPLE shows the cost of a launch and not the speed of the device.
QUICK_RATE = 2e9
# Even a simulator gets through this much in one command.
ALWAYS_SHORT = 256 * KIB
DESCRIBED_BLOCKS = 64


class HostVerifier:
    """Makes and checks the data on the host, and so needs no compiler."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers

    def put(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
        """Write the pattern to the first `size` bytes, and wait for that."""
        for start, stop in spans(size, HOST_CHUNK):
            self._buffers.write(buffer, pattern.words(start, stop), start)

    def find_damage(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> Damage:
        """Compare the first `size` bytes with the pattern."""
        return self._read_back(buffer, pattern, spans(size, HOST_CHUNK))

    def verify(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
        """Raise WrongData unless the first `size` bytes are the pattern."""
        self.find_damage(buffer, pattern, size).raise_if_any(size)

    @cached_property
    def write_rate(self) -> float:
        """The bytes per second at which a pattern is written. It is measured at first use."""
        size = min(RATE_SAMPLE, self._buffers.ceiling)
        buffer, pattern = self._buffers.allocate(size), Pattern.random()

        def seconds_for(length: int) -> float:
            start = time.perf_counter()
            self._put_at_once(buffer, pattern, length)
            return time.perf_counter() - start

        length, seconds = calibrate(seconds_for, SMALLEST_COMMAND, size)
        return length / min(seconds, seconds_for(length), seconds_for(length))

    def affordable(self, seconds: float) -> int:
        """Return the most bytes that can be written in this time."""
        return power_of_two_below(self.write_rate * seconds)

    def commands(self, size: int, granule: int = SMALLEST_COMMAND) -> Iterator[tuple[int, int]]:
        """Cut `size` bytes into spans for which one command ends in time. None is shorter than `granule`."""
        if size <= ALWAYS_SHORT:
            return spans(size, size)
        # Checking a pattern takes longer than writing it, by which the rate was found.
        length = power_of_two_below(self.write_rate * LONGEST_COMMAND / 2)
        return spans(size, max(min(length, LARGEST_COMMAND), granule))

    def _put_at_once(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
        self.put(buffer, pattern, size)

    def _read_back(self, buffer: cl.Buffer, pattern: Pattern, ranges: Iterable[tuple[int, int]]) -> Damage:
        damage = Damage()
        for start, stop in ranges:
            damage = damage.plus(damage_on_host(self._buffers.read(buffer, start, stop), pattern, start))
        return damage


class KernelVerifier(HostVerifier):
    """Makes and checks the data with the kernels of memory.cl.

    The host checks both ends of a buffer itself.
    """

    def __init__(self, buffers: Buffers, programs: Programs, queue: cl.CommandQueue, tuning: Tuning) -> None:
        super().__init__(buffers)
        self._programs, self._queue, self._tuning = programs, queue, tuning
        self._counts: cl.Buffer | None = None

    def put(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
        self._run("write_pattern", self.commands(size), buffer, *pattern)

    def find_damage(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> Damage:
        def read_back(blocks: list[int]) -> Damage:
            ranges = ((block * BLOCK_BYTES, min((block + 1) * BLOCK_BYTES, size)) for block in blocks)
            return self._read_back(buffer, pattern, ranges)

        expected = np.full(-(-size // BLOCK_BYTES), BLOCK_BYTES // 4, np.uint32)
        expected[-1] -= -size % BLOCK_BYTES // 4
        if self._counts is None or self._counts.size != expected.nbytes:
            self._counts = self._buffers.allocate(expected.nbytes)
        # The complement, so that counts left by an earlier check cannot pass for this one's.
        self._buffers.write(self._counts, ~expected)
        self._run("count_intact", self.commands(size), buffer, self._counts, *pattern)
        counts = self._buffers.read(self._counts)
        if np.array_equal(counts, expected):
            # The host looks too, in case the kernels that write and check share a fault.
            return read_back(sorted({0, len(expected) - 1}))
        missing = np.where(counts > expected, expected, expected - counts)
        seen = read_back(np.flatnonzero(missing)[:DESCRIBED_BLOCKS].tolist())
        example = seen.example or "the checking kernel did not confirm them, though they read back right"
        return seen._replace(words=int(missing.sum()), example=example)

    def affordable(self, seconds: float) -> int:
        return super().affordable(seconds) if self.write_rate < QUICK_RATE else sys.maxsize

    def launch_tiles(
        self, name: str, span: tuple[int, int], tile: int, *arguments: object, repeats: int = 1
    ) -> cl.Event:
        """Enqueue a kernel of memory.cl over a span of bytes, with `tile` of them in each work-group."""
        start, stop = span
        vector = self._tuning.width * 4
        groups = (-(-(stop - start) // tile), repeats)
        extent = (start // vector, stop // vector, tile // vector)
        return self._programs.kernel(name, "memory").launch(self._queue, groups, *extent, *arguments)

    def _put_at_once(self, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
        self._run("write_pattern", [(0, size)], buffer, *pattern)

    def _run(self, name: str, ranges: Iterable[tuple[int, int]], *arguments: object) -> None:
        self._programs.kernel(name, "memory")
        for span in ranges:
            step("clEnqueueNDRangeKernel")
            self.launch_tiles(name, span, BLOCK_BYTES, *arguments)
            self._queue.finish()
