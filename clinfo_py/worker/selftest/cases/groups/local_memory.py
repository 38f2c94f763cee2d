"""Barriers, local memory and asynchronous copies."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...case import Argument, Array, Buffer, KernelCase, Local, read_kernel
from ...scalars import DOUBLE, FLOAT, UCHAR, UINT, ULONG, USHORT, Scalar
from ...target import Target
from ..common import group_size, kernel_source, random_array

GROUPS = 5
# Larger than the work-items that any GPU runs in step, which would hide a missing barrier.
WIDE_GROUP = 256
ODD_GROUP = 37
COPIED, STRIDE = 45, 3
COPIED_TYPES = ((UCHAR, 1), (USHORT, 2), (UINT, 1), (ULONG, 1), (FLOAT, 4), (UCHAR, 16), (DOUBLE, 2))


class Barrier(NamedTuple):
    """`expected` takes and returns a row of values for each work-group."""

    name: str
    kernel: str
    expected: Callable[[Array], Array]
    group: int = WIDE_GROUP


def _passed_on(values: Array, distance: int) -> Array:
    return np.roll(values, -distance, axis=1)


def _after_loops(values: Array) -> Array:
    for outer in range(GROUPS):
        for inner in (1, 3, 9):
            values = values + _passed_on(values, inner)
        values = values ^ outer
    return values


def _after_branch(values: Array) -> Array:
    return np.where(np.arange(GROUPS)[:, None] % 2, _passed_on(values, 1), ~values)


BARRIERS = (
    Barrier("a barrier for local memory", "barrier_plain", np.fliplr),
    Barrier("a barrier in a group of odd size", "barrier_plain", np.fliplr, ODD_GROUP),
    Barrier("a barrier for global memory", "barrier_global", lambda v: 3 * (v + np.fliplr(v))),
    Barrier("barriers in a function", "barrier_called", lambda v: _passed_on(v, 1) - _passed_on(v, 5)),
    Barrier("barriers in nested loops", "barrier_loops", _after_loops),
    Barrier("barriers that only some groups reach", "barrier_branch", _after_branch),
    Barrier(
        "one work-item working between barriers",
        "barrier_leader",
        lambda v: v.sum(axis=1, keepdims=True, dtype=v.dtype) - v,
    ),
)


def cases(target: Target) -> Iterator[KernelCase]:
    yield from (_barrier(target, each) for each in BARRIERS)
    yield _arrays(target)
    yield _block(target)
    yield from (_copies(target, scalar, width) for scalar, width in COPIED_TYPES)


def _barrier(target: Target, barrier: Barrier) -> KernelCase:
    size = min(barrier.group, group_size(target, WIDE_GROUP))

    def arguments() -> list[Argument]:
        values = random_array(target.random(barrier.name), UINT, GROUPS, size)
        return [Buffer("values", values, np.ascontiguousarray(barrier.expected(values))), Local(4 * size)]

    return KernelCase(
        name=barrier.name,
        source=read_kernel("barriers"),
        cost=900,
        kernel=barrier.kernel,
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )


def _arrays_source(target: Target) -> str:
    return kernel_source("local_arrays", GROUP=min(ODD_GROUP, group_size(target)))


def _arrays(target: Target) -> KernelCase:
    size = min(ODD_GROUP, group_size(target))

    def mirrored(name: str, scalar: Scalar, width: int = 1) -> Buffer:
        values = random_array(target.random(name), scalar, GROUPS, size, width)
        return Buffer(name, values, values[:, ::-1].copy())

    def arguments() -> list[Argument]:
        return [
            mirrored("bytes", UCHAR),
            mirrored("shorts", USHORT),
            mirrored("vectors", UINT, 4),
            mirrored("words", UINT),
            Local(size),
            Local(16 * size),
            Buffer("misalignments", expected=np.zeros(GROUPS * size, np.uint32)),
        ]

    return KernelCase(
        name="local arrays of several types, declared and passed",
        source=_arrays_source(target),
        kernel="local_arrays",
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )


def _block(target: Target) -> KernelCase:
    x, y, z = 4, 5, 3

    def arguments() -> list[Argument]:
        values = random_array(target.random("block"), UINT, 2, z, 2, y, 2, x)
        return [Buffer("values", values, np.flip(values, (1, 3, 5)).copy()), Local(4 * x * y * z)]

    return KernelCase(
        name="a barrier in a group of three dimensions",
        source=_arrays_source(target),
        kernel="local_block",
        arguments=arguments,
        global_size=(2 * x, 2 * y, 2 * z),
        local_size=(x, y, z),
    )


def _copies(target: Target, scalar: Scalar, width: int) -> KernelCase:
    kind, size = scalar.vector(width), group_size(target, 32)

    def arguments() -> list[Argument]:
        source, before = random_array(target.random(kind), scalar, 2, GROUPS * COPIED * STRIDE, width)
        plain, strided = (
            each.reshape(GROUPS, COPIED, width) for each in (source[: GROUPS * COPIED], source[::STRIDE])
        )
        after = before.copy()
        after[::STRIDE] = source[: GROUPS * COPIED]
        return [
            Buffer("source", source),
            np.uint32(STRIDE),
            Buffer("gathered", expected=strided + plain[:, ::-1]),
            Buffer("scattered", before, after),
        ]

    return KernelCase(
        name=f"asynchronous copies of {kind}",
        source=kernel_source("async_copies", T=kind, COUNT=COPIED),
        needs=("OpenCL 1.1", *scalar.needs),
        kernel=f"async_{kind}",
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )
