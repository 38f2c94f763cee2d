"""Test data on the host: the same words that kernels/memory.cl makes on the device."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]

RANDOM, CONSTANT, ADDRESS, WALKING_BIT = range(4)
BLOCK_WORDS = 16384
BLOCK_BYTES = BLOCK_WORDS * 4
ALL_BITS = 0xFFFFFFFF


def fresh_seed() -> int:
    """Return an unpredictable seed, so that nothing left in memory can pass for a result."""
    return int.from_bytes(os.urandom(4), "little")


def scramble(words: Words) -> Words:
    mixed = words * np.uint32(0x9E3779B1)
    mixed ^= mixed >> np.uint32(15)
    return mixed * np.uint32(0x85EBCA6B)


OFFSETS = np.arange(BLOCK_WORDS, dtype=np.uint32)
SCRAMBLED_OFFSETS = scramble(OFFSETS)


class Pattern(NamedTuple):
    """A rule that gives the 32-bit word for each place in a buffer.

    In a RANDOM pattern each block is its own affine map of one scrambled block. So no two blocks are alike
    and none compresses, and yet the sum of any range is known without making it.
    """

    kind: int
    seed: int
    invert: int = 0

    @classmethod
    def random(cls) -> "Pattern":
        return cls(RANDOM, fresh_seed())

    def inverse(self) -> "Pattern":
        return self._replace(invert=self.invert ^ ALL_BITS)

    def words(self, start: int, stop: int) -> Words:
        """Return the words from byte `start` to byte `stop`."""
        first_block, skipped = divmod(start, BLOCK_BYTES)
        blocks = np.arange(first_block, -(-stop // BLOCK_BYTES), dtype=np.uint32)[:, np.newaxis]
        if self.kind == RANDOM:
            keys = scramble(blocks + np.uint32(self.seed))
            grid = SCRAMBLED_OFFSETS * (keys | np.uint32(1))
            grid += keys >> np.uint32(1)
        else:
            grid = blocks * np.uint32(BLOCK_WORDS) + np.uint32(self.seed) + OFFSETS
            if self.kind == WALKING_BIT:
                grid = np.uint32(1) << grid % np.uint32(32)
            elif self.kind == CONSTANT:
                grid.fill(self.seed)
        if self.invert:
            grid ^= np.uint32(self.invert)
        return grid.ravel()[skipped // 4 : (skipped + stop - start) // 4]

    def total(self, size: int) -> int:
        """Return the sum, modulo 2**32, of the first `size` bytes of an uninverted RANDOM pattern."""
        whole = size // BLOCK_BYTES
        keys = scramble(np.arange(whole, dtype=np.uint32) + np.uint32(self.seed))
        factors, terms = int((keys | np.uint32(1)).sum()), int((keys >> np.uint32(1)).sum())
        rest = int(self.words(whole * BLOCK_BYTES, size).sum())
        return (factors * int(SCRAMBLED_OFFSETS.sum()) + terms * BLOCK_WORDS + rest) & ALL_BITS
