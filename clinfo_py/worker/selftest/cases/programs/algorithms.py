"""Small real algorithms, checked against numpy and the standard library."""

import hashlib
import math
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...case import Argument, Array, Buffer, KernelCase, Local
from ...scalars import DOUBLE, FLOAT, INT, UCHAR, UINT, ULONG, Scalar
from ...target import Target
from ..common import group_size, kernel_source, largest_group, random_array

GROUPS = 3
ITEMS = 64
KEY_ITERATIONS = 3


class Hash(NamedTuple):
    """A member of the SHA-2 family, with the counts by which FIPS 180-4 has it rotate and shift."""

    bits: int
    word: Scalar
    rounds: int
    counts: dict[str, str]


HASHES = (
    Hash(
        256,
        UINT,
        64,
        {"MIX_0": "2, 13, 22", "MIX_1": "6, 11, 25", "SPREAD_0": "7, 18, 3", "SPREAD_1": "17, 19, 10"},
    ),
    Hash(
        512,
        ULONG,
        80,
        {"MIX_0": "28, 34, 39", "MIX_1": "14, 18, 41", "SPREAD_0": "1, 8, 7", "SPREAD_1": "19, 61, 6"},
    ),
)


def cases(target: Target) -> Iterator[KernelCase]:
    yield from (_fft(target, scalar) for scalar in (FLOAT, DOUBLE))
    yield from (_sha2(target, each) for each in HASHES)
    for algorithm in (_bitonic_sort, _insertion_sort, _scan, _reduction, _matrix_product, _power, _checksum):
        yield algorithm(target)


def _fft(target: Target, scalar: Scalar) -> KernelCase:
    size, dtype = group_size(target), scalar.dtype

    def arguments() -> list[Argument]:
        signal = target.random("FFT").uniform(-1, 1, (GROUPS, 4 * size)).astype(dtype)
        spectrum = np.fft.fft(signal.astype(float).view(complex)).view(float)
        twiddles = np.exp(1j * np.pi * np.arange(size) / size).view(float)
        # Above the worst that rounding toward zero can add up to over all stages.
        tolerance = 64 * size * float(scalar.limits.eps)
        return [
            Buffer("signal", signal),
            Buffer("twiddles", twiddles.astype(dtype)),
            Buffer("spectrum", expected=spectrum.astype(dtype), tolerance=tolerance),
            Buffer("restored", expected=signal, tolerance=tolerance),
        ]

    return KernelCase(
        name=f"FFT and its inverse in {scalar.name}",
        source=kernel_source("fft", T=scalar.name, GROUP=size),
        needs=scalar.needs,
        kernel=f"fft_{scalar.name}",
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )


def _root_fraction(number: int, degree: int, bits: int) -> int:
    """Return the first bits after the point of a number's square or cube root."""
    root = 0
    for bit in reversed(range(bits + 8)):
        if (root | 1 << bit) ** degree <= number << degree * bits:
            root |= 1 << bit
    return root % (1 << bits)


def _sha2(target: Target, member: Hash) -> KernelCase:
    dtype, bits, name = member.word.dtype, member.word.bits, f"sha{member.bits}"
    big_endian, items = dtype.newbyteorder(">"), 16

    def words(parts: list[bytes]) -> Array:
        return np.frombuffer(b"".join(parts), big_endian).astype(dtype)

    def arguments() -> list[Argument]:
        primes = [n for n in range(2, 410) if all(n % divisor for divisor in range(2, math.isqrt(n) + 1))]
        constants = [_root_fraction(prime, 2, bits) for prime in primes[:8]]
        constants += [_root_fraction(prime, 3, bits) for prime in primes[: member.rounds]]
        messages = [target.random(f"{name} {item}").bytes(24 * dtype.itemsize) for item in range(items)]
        block = 16 * dtype.itemsize
        keys = [hashlib.pbkdf2_hmac(name, each[:block], each[block:-4], KEY_ITERATIONS) for each in messages]
        return [
            Buffer("messages", words(messages)),
            Buffer("constants", np.array(constants, dtype)),
            np.uint32(KEY_ITERATIONS),
            Buffer("digests", expected=words([hashlib.new(name, each).digest() for each in messages])),
            Buffer("keys", expected=words(keys)),
        ]

    return KernelCase(
        name=f"SHA-{member.bits} and PBKDF2",
        source=kernel_source("sha2", T=member.word.name, BITS=bits, ROUNDS=member.rounds, **member.counts),
        needs=member.word.needs,
        kernel=f"sha2_{member.word.name}",
        arguments=arguments,
        global_size=(items,),
    )


def _in_groups(name: str, kernel: str, size: int, arguments: Callable[[], list[Argument]]) -> KernelCase:
    """Return the case for a kernel that has a file of its name, and runs in groups of `size`."""
    return KernelCase(
        name=name,
        source=kernel_source(kernel, GROUP=size),
        kernel=kernel,
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )


def _bitonic_sort(target: Target) -> KernelCase:
    size = group_size(target)

    def arguments() -> list[Argument]:
        numbers = random_array(target.random("bitonic sort"), INT, GROUPS, 2 * size)
        return [Buffer("numbers", numbers, np.sort(numbers))]

    return _in_groups("bitonic sort in local memory", "bitonic_sort", size, arguments)


def _insertion_sort(target: Target) -> KernelCase:
    length = 13

    def arguments() -> list[Argument]:
        numbers = target.random("insertion sort")
        keys = numbers.integers(-8, 8, (ITEMS, length), np.int8)
        payloads = random_array(numbers, UINT, ITEMS, length)
        order = np.argsort(keys, kind="stable")
        return [
            Buffer(name, values, np.take_along_axis(values, order, axis=1))
            for name, values in (("keys", keys), ("payloads", payloads))
        ]

    return KernelCase(
        name="insertion sort of structures in private memory",
        source=kernel_source("insertion_sort", LENGTH=length),
        kernel="insertion_sort",
        arguments=arguments,
        global_size=(ITEMS,),
    )


def _scan(target: Target) -> KernelCase:
    size = group_size(target)

    def arguments() -> list[Argument]:
        numbers = random_array(target.random("scan"), UINT, GROUPS, 2 * size)
        sums = np.cumsum(numbers, axis=1, dtype=np.uint32)
        return [Buffer("numbers", numbers, sums - numbers), Buffer("totals", expected=sums[:, -1])]

    return _in_groups("scan in local memory", "scan", size, arguments)


def _reduction(target: Target) -> KernelCase:
    size, count = group_size(target, 128), 1999

    def arguments() -> list[Argument]:
        numbers = target.random("reduction").integers(-99, 100, count).astype(np.float32)
        totals = np.arange(GROUPS, dtype=np.float32)
        sums = np.bincount(np.arange(count) // size % GROUPS, numbers).astype(np.float32)
        return [
            Buffer("numbers", numbers),
            np.uint32(count),
            Local(4 * size),
            Buffer("totals", totals, totals + sums),
        ]

    return _in_groups("reduction with barriers", "reduction", size, arguments)


def _matrix_product(target: Target) -> KernelCase:
    tile = min(math.isqrt(group_size(target)), largest_group(target, 1))
    rows, depth, columns = 19, 37, 29

    def arguments() -> list[Argument]:
        numbers = target.random("matrix product")
        a, b, c = (
            numbers.integers(-99, 100, shape) for shape in ((rows, depth), (depth, columns), (rows, columns))
        )
        return [
            Buffer("a", a.astype(np.float32)),
            Buffer("b", b.astype(np.float32)),
            Buffer("c", c.astype(np.float32), (c - a @ b).astype(np.float32)),
            *map(np.int32, (rows, depth, columns)),
        ]

    return KernelCase(
        name="matrix product in tiles",
        source=kernel_source("matrix_product", TILE=tile),
        kernel="matrix_product",
        arguments=arguments,
        global_size=(math.ceil(columns / tile) * tile, math.ceil(rows / tile) * tile),
        local_size=(tile, tile),
    )


def _power(target: Target) -> KernelCase:
    def arguments() -> list[Argument]:
        bases, exponents, moduli = target.random("power").integers(1, 1 << 32, (3, ITEMS), np.uint32)
        powers = list(map(pow, bases.tolist(), exponents.tolist(), moduli.tolist()))
        return [
            Buffer("bases", bases),
            Buffer("exponents", exponents),
            Buffer("moduli", moduli),
            Buffer("powers", expected=np.array(powers, np.uint32)),
            Buffer("divisors", expected=np.gcd(bases, moduli)),
        ]

    return KernelCase(
        name="modular powers and common divisors",
        source=kernel_source("modular_power"),
        needs=("int64",),
        kernel="modular_power",
        arguments=arguments,
        global_size=(ITEMS,),
    )


def _checksum(target: Target) -> KernelCase:
    length = 101

    def arguments() -> list[Argument]:
        rows = random_array(target.random("checksum"), UCHAR, ITEMS, length)
        checksums = [zlib.crc32(row.tobytes().partition(b"\0")[0]) for row in rows]
        return [
            Buffer("rows", rows),
            np.uint32(length),
            Buffer("checksums", expected=np.array(checksums, np.uint32)),
        ]

    return KernelCase(
        name="CRC-32 of strings",
        source=kernel_source("checksum"),
        kernel="checksum",
        arguments=arguments,
        global_size=(ITEMS,),
    )
