"""Loops of each shape that run for more rounds than 8 or 16 bits can count."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...case import Argument, Buffer, KernelCase
from ...scalars import UINT
from ...target import Target
from ..common import random_array

FACTOR = 0x2C9277B5
LENGTHS = (1_000, 100_000)
# Few, because a simulator takes a second for each.
ITEMS = 2


class Shape(NamedTuple):
    """`loop` does STEP with the numbers from 0 to `rounds` - 1."""

    name: str
    loop: str
    needs: tuple[str, ...] = ()


SHAPES = (
    Shape("a for loop", "for (uint i = 0; i < rounds; i++) STEP(i);"),
    Shape("a do loop that counts down", "int left = rounds; do STEP(rounds - left); while (--left > 0);"),
    Shape(
        "two nested loops",
        "for (uint i = 0; i < rounds; i += 250) for (uint j = i; j < min(i + 250, rounds); j++) STEP(j);",
    ),
    Shape(
        "a loop with a 64-bit stride",
        "for (ulong i = 0; i < (ulong)rounds << 32; i += 0x100000001ul) STEP((uint)(i >> 32));",
        ("int64",),
    ),
)

KERNEL = """\
#define STEP(number) x = x * {factor}u + (number)
kernel void {name}(global const uint *lengths, global uint *hashes)
{{
    const uint rounds = lengths[get_global_id(0)];
    uint x = hashes[get_global_id(0)];
    {loop}
    hashes[get_global_id(0)] = x;
}}
#undef STEP
"""


def cases(target: Target) -> Iterator[KernelCase]:
    for number, shape in enumerate(SHAPES):
        for length in LENGTHS:
            yield KernelCase(
                name=f"{shape.name}, over {length:,} rounds",
                source=KERNEL.format(name=f"long_loop_{number}", factor=FACTOR, loop=shape.loop),
                needs=shape.needs,
                kernel=f"long_loop_{number}",
                arguments=partial(_arguments, target, length),
                global_size=(ITEMS,),
            )


def _arguments(target: Target, length: int) -> list[Argument]:
    numbers = target.random("long loops")
    lengths = numbers.integers(length + 1, length + 100, ITEMS, np.uint32)
    starts = random_array(numbers, UINT, ITEMS)
    hashes = [_hash(start, rounds) for start, rounds in zip(starts, lengths.tolist(), strict=True)]
    return [Buffer("lengths", lengths), Buffer("hashes", starts, np.array(hashes))]


def _hash(start: np.uint32, rounds: int) -> np.uint32:
    """Return what the steps give, as a polynomial in the factor."""
    powers = np.cumprod(np.r_[1, np.full(rounds, FACTOR)], dtype=np.uint32)
    terms = np.r_[start, np.arange(rounds, dtype=np.uint32)]
    total: np.uint32 = np.sum(terms * powers[::-1], dtype=np.uint32)
    return total
