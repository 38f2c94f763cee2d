"""A test of the device's memory for stuck, coupled and aliased cells."""

import pyopencl as cl
from msgspec.structs import replace

from ...protocol import RunTrial
from ...report import Trial
from ...units import GIB, format_size, power_of_two_below
from ..runtime.damage import Damage
from ..runtime.patterns import ADDRESS, ALL_BITS, BLOCK_BYTES, RANDOM, WALKING_BIT, Pattern, fresh_seed
from ..runtime.session import Session
from ..runtime.tuning import spans

LARGEST_PIECE = 4 * GIB
LONGEST_DEFAULT_PASS = 1


def try_memory(session: Session, task: RunTrial) -> Trial:
    session.buffers.free_shared()
    total = task.size

    def attempt() -> Trial:
        nonlocal total
        size = min(total, session.verifier.affordable(LONGEST_DEFAULT_PASS)) if task.may_shrink else total
        # The next attempt, if there is one, cannot tell a buffer too large from too many of them.
        total = size * 3 // 4 // BLOCK_BYTES * BLOCK_BYTES if task.may_shrink else size
        trial = _test(session, size)
        shortfall = f", of the {format_size(task.size)} that was meant" if size < task.size else ""
        return replace(trial, detail=trial.detail + shortfall)

    # Asking for nearly all of the memory may fail on a healthy card, so that is held against no driver.
    refused = session.buffers.refused
    try:
        return session.buffers.with_smaller_retries(attempt)
    finally:
        session.buffers.refused = refused


def _test(session: Session, size: int) -> Trial:
    piece = power_of_two_below(min(LARGEST_PIECE, session.buffers.ceiling))
    pieces = [(start, session.buffers.allocate(stop - start)) for start, stop in spans(size, piece)]
    seed = fresh_seed()
    damage = Damage()
    for kind in (ADDRESS, WALKING_BIT, RANDOM):
        for invert in (0, ALL_BITS):
            damage = damage.plus(_one_pass(session, pieces, Pattern(kind, seed, invert)))
    if not damage.words:
        return Trial("passed", f"{format_size(size)}, 6 patterns, 0 errors", size, errors=0)
    bits = tuple(bit for bit in range(32) if damage.bits >> bit & 1)
    where = f"first at {', '.join(map(hex, damage.offsets))}; failing bits {damage.bits:#010x}; "
    detail = f"{damage.words} wrong words in 6 passes over {format_size(size)}: "
    return Trial(
        "failed", detail + (where if bits else "") + damage.example, size, damage.words, damage.offsets, bits
    )


def _one_pass(session: Session, pieces: list[tuple[int, cl.Buffer]], pattern: Pattern) -> Damage:
    """Write everything before checking anything, or two addresses of one cell would both look right."""
    unit = BLOCK_BYTES if pattern.kind == RANDOM else 4
    parts = [
        (start, buffer, pattern._replace(seed=pattern.seed + start // unit & ALL_BITS))
        for start, buffer in pieces
    ]
    for _, buffer, part in parts:
        session.verifier.put(buffer, part, buffer.size)
    damage = Damage()
    for start, buffer, part in parts:
        damage = damage.plus(session.verifier.find_damage(buffer, part, buffer.size), start)
    return damage
