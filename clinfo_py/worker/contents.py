"""Putting a pattern into a buffer, and finding out whether all of it is there.

Kernels do both where the device has a compiler. Where it has none, the data goes through the host.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ..units import KIB, MIB, power_of_two_below
from .channel import step
from .failures import WrongData
from .patterns import BLOCK_BYTES, Pattern, Words
from .timing import LARGEST_COMMAND, LONGEST_COMMAND
from .workbench import Workbench

HOST_CHUNK = MIB
SMALLEST_COMMAND = 64 * KIB
KEPT_OFFSETS = 8


class Damage(NamedTuple):
    """`words` counts all the wrong ones. The rest describes those that the host looked at."""

    words: int = 0
    offsets: tuple[int, ...] = ()
    bits: int = 0
    example: str = ""

    def plus(self, other: "Damage", shift: int = 0) -> "Damage":
        offsets = sorted({*self.offsets, *(offset + shift for offset in other.offsets)})[:KEPT_OFFSETS]
        return Damage(
            self.words + other.words, tuple(offsets), self.bits | other.bits, self.example or other.example
        )

    def raise_if_any(self, size: int) -> None:
        if self.words:
            where = f"at offset {self.offsets[0]:#x} {self.example}" if self.offsets else self.example
            raise WrongData(f"{self.words} of {size // 4} words are wrong: {where}")


def spans(size: int, length: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + length, size)) for start in range(0, size, length))


def tile_for(bench: Workbench, size: int, preferred: int) -> int:
    """The bytes for one work-group: fewer than preferred where compute units would otherwise stand idle."""
    _, longest = next(commands(bench, size))
    return min(preferred, max(power_of_two_below(longest / bench.compute_units / 4), 4 * KIB))


def launch_tiles(
    bench: Workbench, name: str, span: tuple[int, int], tile: int, *arguments: object, repeats: int = 1
) -> cl.Event:
    start, stop = span
    vector = bench.width * 4
    groups = (-(-(stop - start) // tile), repeats)
    extent = (start // vector, stop // vector, tile // vector)
    return bench.launch(bench.kernel("memory", name), groups, *extent, *arguments)


def commands(bench: Workbench, size: int, granule: int = SMALLEST_COMMAND) -> Iterator[tuple[int, int]]:
    # Checking a pattern takes longer than writing it, by which the pace was found.
    length = power_of_two_below((bench.pace or 0) * LONGEST_COMMAND / 2)
    return spans(size, max(min(length, LARGEST_COMMAND), granule))


def run_over(bench: Workbench, name: str, size: int, *arguments: object) -> None:
    """Run a kernel over a whole buffer, one block for each group, and wait for it."""
    bench.kernel("memory", name)
    for span in commands(bench, size):
        step("clEnqueueNDRangeKernel")
        launch_tiles(bench, name, span, BLOCK_BYTES, *arguments)
        bench.finish()


def put(bench: Workbench, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
    if not bench.device.has_compiler:
        for start, stop in spans(size, HOST_CHUNK):
            bench.write(buffer, pattern.words(start, stop), start)
        return
    run_over(bench, "write_pattern", size, buffer, *pattern)


def put_on_host(words: Words, pattern: Pattern, offset: int = 0) -> None:
    step("making test data", own=True)
    for start, stop in spans(words.nbytes, HOST_CHUNK):
        words[start // 4 : stop // 4] = pattern.words(offset + start, offset + stop)


def damage_on_host(words: Words, pattern: Pattern, offset: int = 0) -> Damage:
    step("comparing data", own=True)
    damage = Damage()
    for start, stop in spans(words.nbytes, HOST_CHUNK):
        found = words[start // 4 : stop // 4]
        damage = damage.plus(compare(found, pattern.words(offset + start, offset + stop)), offset + start)
    return damage


def compare(found: Words, expected: Words) -> Damage:
    if np.array_equal(found, expected):
        return Damage()
    wrong = np.flatnonzero(found != expected)
    bits = int(np.bitwise_or.reduce(found ^ expected))
    example = f"expected {expected[wrong[0]]:#010x}, found {found[wrong[0]]:#010x}"
    return Damage(len(wrong), tuple(int(index) * 4 for index in wrong[:KEPT_OFFSETS]), bits, example)


def find_damage(bench: Workbench, buffer: cl.Buffer, pattern: Pattern, size: int) -> Damage:
    def read_back(ranges: list[tuple[int, int]]) -> Damage:
        damage = Damage()
        for start, stop in ranges:
            damage = damage.plus(damage_on_host(bench.read(buffer, start, stop), pattern, start))
        return damage

    def blocks(numbers: list[int]) -> list[tuple[int, int]]:
        return [(number * BLOCK_BYTES, min((number + 1) * BLOCK_BYTES, size)) for number in numbers]

    if not bench.device.has_compiler:
        return read_back(list(spans(size, HOST_CHUNK)))
    expected = np.full(-(-size // BLOCK_BYTES), BLOCK_BYTES // 4, np.int64)
    expected[-1] -= -size % BLOCK_BYTES // 4
    counts = bench.holding(np.zeros(len(expected), np.uint32))
    run_over(bench, "count_intact", size, buffer, counts, *pattern)
    missing = abs(expected - bench.read(counts))
    if not missing.any():
        # The host looks at both ends itself, in case the kernels that write and check share a fault.
        return read_back(blocks(sorted({0, len(expected) - 1})))
    seen = read_back(blocks(np.flatnonzero(missing)[:64].tolist()))
    example = seen.example or "the checking kernel did not confirm them, though they read back right"
    return seen._replace(words=int(missing.sum()), example=example)


def verify(bench: Workbench, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
    find_damage(bench, buffer, pattern, size).raise_if_any(size)


def poison(bench: Workbench, buffer: cl.Buffer, pattern: Pattern, size: int) -> None:
    """Make every bit differ from `pattern`, and prove it. With the later check, no bit can be stuck."""
    put(bench, buffer, pattern.inverse(), size)
    verify(bench, buffer, pattern.inverse(), size)
