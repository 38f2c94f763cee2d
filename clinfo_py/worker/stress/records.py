"""Checks the records that the work-groups of kernels/stress.cl write, and says what went wrong."""

import numpy as np

from ...report.stress import ErrorKind, StressError
from ..runtime.damage import set_bits
from ..runtime.patterns import ALL_BITS, Words

FIELDS = 8
FLOAT_DIGEST, DOUBLE_DIGEST, LOCAL_DIGEST, WRONG_WORDS, WRONG_BITS, FIRST_WRONG, UNIT, UNIT_CHECK = range(
    FIELDS
)
DIGEST_KINDS: dict[int, ErrorKind] = {
    FLOAT_DIGEST: "float",
    DOUBLE_DIGEST: "double",
    LOCAL_DIGEST: "local-memory",
}


def expected_records(digests: tuple[int, int, int], groups: int) -> Words:
    """Return the records of a faultless launch with the tag 0, had every group run on compute unit 0."""
    records = np.tile(np.array([*digests, 0, 0, ALL_BITS, 0, 0], np.uint32), (groups, 1))
    records[:, UNIT_CHECK] = np.arange(groups)
    return records


def errors_in(records: Words, expected: Words, tag: int, address: int) -> list[StressError]:
    """Return one error for each kind of thing that is wrong in a launch over the memory at `address`."""
    found = records - np.uint32(tag)
    units = found[:, UNIT].copy()
    found[:, UNIT_CHECK] += units
    found[:, UNIT] = 0
    if np.array_equal(found, expected):
        return []
    wrong = found != expected
    never_ran = wrong[:, :UNIT].all(axis=1) & wrong[:, UNIT_CHECK]
    in_memory = wrong[:, WRONG_WORDS:UNIT].all(axis=1) & ~never_ran

    def error(kind: ErrorKind, group: int, count: int, bits: int, place: int | None = None) -> StressError:
        is_known = units[group] != ALL_BITS and not wrong[group, UNIT_CHECK]
        unit = int(units[group]) if is_known else None
        return StressError(0, kind, int(count), place, int(group), unit, set_bits(int(bits)))

    def failing_bits(group: int, fields: slice | int) -> int:
        differences = (found[group] + np.uint32(tag)) ^ (expected[group] + np.uint32(tag))
        return int(np.bitwise_or.reduce(np.atleast_1d(differences[fields])))

    errors = []
    if len(groups := np.flatnonzero(never_ran)):
        errors.append(error("launch", groups[0], len(groups), 0))
    if len(groups := np.flatnonzero(in_memory)):
        words, bits = found[groups, WRONG_WORDS].sum(), np.bitwise_or.reduce(found[groups, WRONG_BITS])
        errors.append(
            error("memory", groups[0], words, bits, address + 4 * int(found[groups[0], FIRST_WRONG]))
        )
    for field, kind in DIGEST_KINDS.items():
        if len(groups := np.flatnonzero(wrong[:, field] & ~never_ran)):
            errors.append(error(kind, groups[0], len(groups), failing_bits(groups[0], field)))
    if len(groups := np.flatnonzero(wrong[:, WRONG_WORDS:].any(axis=1) & ~never_ran & ~in_memory)):
        errors.append(
            error("result", groups[0], len(groups), failing_bits(groups[0], slice(WRONG_WORDS, None)))
        )
    return errors
