"""A test of the device's memory for stuck, coupled and aliased cells."""

import pyopencl as cl
from msgspec.structs import replace

from ..protocol import TryMemory
from ..report import Trial
from ..units import GIB, format_size, power_of_two_below
from . import contents
from .contents import Damage
from .measuring import affordable, shrinking
from .patterns import ADDRESS, ALL_BITS, BLOCK_BYTES, RANDOM, WALKING_BIT, Pattern, fresh_seed
from .workbench import Workbench

LARGEST_PIECE = 4 * GIB
LONGEST_DEFAULT_PASS = 1


def try_memory(bench: Workbench, task: TryMemory) -> Trial:
    bench.free_buffers()
    total = task.size

    def attempt() -> Trial:
        nonlocal total
        limit = affordable(bench, LONGEST_DEFAULT_PASS)
        size = min(total, limit) if task.may_shrink else total
        # The next attempt, if there is one, cannot tell a buffer too large from too many of them.
        total = size * 3 // 4 // BLOCK_BYTES * BLOCK_BYTES if task.may_shrink else size
        trial = _test(bench, size)
        shortfall = f", of the {format_size(task.size)} that was meant" if size < task.size else ""
        return replace(trial, detail=trial.detail + shortfall)

    return shrinking(bench, min(task.size, _piece(bench)), attempt)


def _piece(bench: Workbench) -> int:
    largest = bench.device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or LARGEST_PIECE
    return power_of_two_below(min(largest, LARGEST_PIECE, bench.ceiling))


def _test(bench: Workbench, size: int) -> Trial:
    pieces = [(start, bench.allocate(stop - start)) for start, stop in contents.spans(size, _piece(bench))]
    seed = fresh_seed()
    damage = Damage()
    for kind in (ADDRESS, WALKING_BIT, RANDOM):
        for invert in (0, ALL_BITS):
            damage = damage.plus(_pass(bench, pieces, Pattern(kind, seed, invert)))
    if not damage.words:
        return Trial("passed", f"{format_size(size)}, 6 patterns, 0 errors", size, errors=0)
    bits = tuple(bit for bit in range(32) if damage.bits >> bit & 1)
    where = f"first at {', '.join(map(hex, damage.offsets))}; failing bits {damage.bits:#010x}; "
    detail = f"{damage.words} wrong words in 6 passes over {format_size(size)}: "
    return Trial(
        "failed", detail + (where if bits else "") + damage.example, size, damage.words, damage.offsets, bits
    )


def _pass(bench: Workbench, pieces: list[tuple[int, cl.Buffer]], pattern: Pattern) -> Damage:
    """Write everything before checking anything, or two addresses of one cell would both look right."""
    unit = BLOCK_BYTES if pattern.kind == RANDOM else 4
    parts = [
        (start, buffer, pattern._replace(seed=pattern.seed + start // unit & ALL_BITS))
        for start, buffer in pieces
    ]
    for _, buffer, part in parts:
        contents.put(bench, buffer, part, buffer.size)
    damage = Damage()
    for start, buffer, part in parts:
        damage = damage.plus(contents.find_damage(bench, buffer, part, buffer.size), start)
    return damage
