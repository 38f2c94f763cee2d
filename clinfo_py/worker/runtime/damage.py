"""Compares words on the host with those that a pattern says, and describes the wrong ones."""

from typing import NamedTuple

import numpy as np

from ...units import MIB
from ..channel import step
from ..failures import WrongData
from .patterns import Pattern, Words
from .tuning import spans

HOST_CHUNK = MIB
KEPT_OFFSETS = 8


class Damage(NamedTuple):
    """`words` counts all the wrong words. The other fields describe those that the host looked at."""

    words: int = 0
    offsets: tuple[int, ...] = ()
    bits: int = 0
    example: str = ""

    def plus(self, other: "Damage", shift: int = 0) -> "Damage":
        """Return both together, with the offsets of `other` moved by `shift`."""
        offsets = sorted({*self.offsets, *(offset + shift for offset in other.offsets)})[:KEPT_OFFSETS]
        return Damage(
            self.words + other.words, tuple(offsets), self.bits | other.bits, self.example or other.example
        )

    def raise_if_any(self, size: int, context: str = "") -> None:
        if self.words:
            where = f"at offset {self.offsets[0]:#x} {self.example}" if self.offsets else self.example
            raise WrongData(f"{context}{self.words} of {size // 4} words are wrong: {where}")


def compare(found: Words, expected: Words) -> Damage:
    if np.array_equal(found, expected):
        return Damage()
    wrong = np.flatnonzero(found != expected)
    bits = int(np.bitwise_or.reduce(found ^ expected))
    example = f"expected {expected[wrong[0]]:#010x}, found {found[wrong[0]]:#010x}"
    return Damage(len(wrong), tuple(int(index) * 4 for index in wrong[:KEPT_OFFSETS]), bits, example)


def put_on_host(words: Words, pattern: Pattern, offset: int = 0) -> None:
    """Fill `words` with the part of the pattern that starts at byte `offset`."""
    step("making test data", own=True)
    for start, stop in spans(words.nbytes, HOST_CHUNK):
        words[start // 4 : stop // 4] = pattern.words(offset + start, offset + stop)


def damage_on_host(words: Words, pattern: Pattern, offset: int = 0) -> Damage:
    """Compare `words` with the part of the pattern that starts at byte `offset`."""
    step("comparing data", own=True)
    damage = Damage()
    for start, stop in spans(words.nbytes, HOST_CHUNK):
        found = words[start // 4 : stop // 4]
        damage = damage.plus(compare(found, pattern.words(offset + start, offset + stop)), offset + start)
    return damage
