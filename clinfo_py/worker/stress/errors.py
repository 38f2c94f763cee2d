"""Turns wrong words into the errors of a report. Their time is filled in later."""

from ...report.stress import ErrorKind, StressError
from ..runtime.damage import Damage, set_bits


def errors_of(damage: Damage, kind: ErrorKind, base: int = 0) -> list[StressError]:
    """Return the error for any damage to a buffer that lies at the address `base`."""
    address = base + (damage.offsets[0] if damage.offsets else 0)
    return [StressError(0, kind, damage.words, address, bits=set_bits(damage.bits))] if damage.words else []
