"""Atomic operations, each on cells that one work-item has to itself and on cells that many contend for."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ..case import Argument, Array, Buffer, Case, HostCase, KernelCase, Skipped
from ..inputs import edges, wrapped
from ..scalars import FLOAT, INT, LONG, UINT, ULONG, Scalar
from ..target import Target
from .common import feature_needs, group_size, kernel_source, modern_language, random_array
from .transfers import Comparisons, Kernels, holding, launch, poisoned, read

GROUPS = 16
CONTENDED_CELLS = 3
CROWD, CROWD_ROUNDS = 64, 32
# The attempts of a compare-and-swap loop grow with the square of those who take part, so only some do.
SWAPPER_SPACING = 16


def replaced(old: Array, x: Array) -> Array:
    return x


def raised(old: Array, x: Array) -> Array:
    return old + 1


def lowered(old: Array, x: Array) -> Array:
    return old - 1


def swapped_if_equal(old: Array, x: Array) -> Array:
    return np.where(old == x, ~x, old)


class Operation(NamedTuple):
    """`name` and `arguments` are those of OpenCL C 1.x, for an operand x. `new_name` is that of 2.0."""

    name: str
    new_name: str | None
    function: Callable[[Array, Array], Array]
    arguments: str = "cell, x"
    is_extended: bool = False


EXCHANGE = Operation("xchg", "exchange", replaced)
COMPARE_EXCHANGE = Operation("cmpxchg", "compare_exchange_strong", swapped_if_equal, "cell, x, ~x")
OPERATIONS = (
    Operation("add", "fetch_add", np.add),
    Operation("sub", "fetch_sub", np.subtract),
    Operation("inc", None, raised, "cell"),
    Operation("dec", None, lowered, "cell"),
    EXCHANGE,
    COMPARE_EXCHANGE,
    Operation("min", "fetch_min", np.minimum, is_extended=True),
    Operation("max", "fetch_max", np.maximum, is_extended=True),
    Operation("and", "fetch_and", np.bitwise_and, is_extended=True),
    Operation("or", "fetch_or", np.bitwise_or, is_extended=True),
    Operation("xor", "fetch_xor", np.bitwise_xor, is_extended=True),
)
SUMS = (np.add, np.subtract, raised, lowered)
BASE_64, EXTENDED_64 = "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"


class Family(NamedTuple):
    """The operations on one type in one address space, which share a kernel.

    With `is_per_group`, they are atomic only among the work-items of a group.
    """

    scalar: Scalar
    space: str
    is_new: bool
    is_per_group: bool

    @property
    def kernel(self) -> str:
        return f"{'new' if self.is_new else 'old'}_atomics_{self.space}_{self.scalar.name}"

    def builtin(self, operation: Operation) -> str:
        if self.is_new:
            return f"atomic_{operation.new_name}_explicit"
        return f"{'atom' if self.scalar.bits == 64 else 'atomic'}_{operation.name}"

    def call(self, operation: Operation) -> str:
        """Return an expression that does the operation, and gives the cell's old value."""
        if not self.is_new:
            return f"{self.builtin(operation)}({operation.arguments})"
        order = f"memory_order_relaxed, memory_scope_{'work_group' if self.is_per_group else 'device'}"
        if operation is COMPARE_EXCHANGE:
            return f"({self.builtin(operation)}(cell, &seen, ~x, memory_order_relaxed, {order}), seen)"
        return f"{self.builtin(operation)}(cell, x, {order})"

    def needs(self, operation: Operation) -> tuple[str, ...]:
        if self.scalar.bits < 64:
            return ("OpenCL 1.1",)
        return (BASE_64, EXTENDED_64) if operation.is_extended or self.is_new else (BASE_64,)


def cases(target: Target) -> Iterator[Case | Skipped]:
    has_device_scope = target.advertised.issuperset(feature_needs(target, "__opencl_c_atomic_scope_device"))
    new_operations = [each for each in OPERATIONS if each.new_name]
    for space, is_local in (("global", False), ("local", True)):
        for scalar in (INT, UINT, LONG, ULONG):
            yield from _family(target, Family(scalar, space, False, is_local), OPERATIONS)
            new = Family(scalar, space, True, is_local or not has_device_scope)
            yield from _family(target, new, new_operations)
        yield from _family(target, Family(FLOAT, space, False, is_local), [EXCHANGE])
    yield from (_crowd(target, scalar) for scalar in (UINT, ULONG))


def _family(target: Target, family: Family, operations: Sequence[Operation]) -> Iterator[Case | Skipped]:
    scalar, size = family.scalar, group_size(target)
    offered = [each for each in operations if target.advertised.issuperset(family.needs(each))]
    calls = (f"    case {OPERATIONS.index(each)}: old = {family.call(each)}; break;" for each in offered)
    source = kernel_source(
        "atomics",
        NAME=family.kernel,
        T=scalar.name,
        CELL=f"volatile {family.space} {'atomic_' if family.is_new else ''}{scalar.name}",
        CELLS="cells" if family.space == "global" else "shared",
        IS_LOCAL=int(family.space == "local"),
        GROUP=size,
        CALLS="\n".join(calls),
    )
    for operation in operations:
        name = f"{family.builtin(operation)} on {family.space} {scalar.name}"
        if family.is_new and not modern_language(target):
            yield Skipped.before_language(name, (2, 0))
            continue
        cells, operands = _values(target.random(name), scalar, operation, size)
        yield HostCase(
            name=name,
            source=source,
            options=modern_language(target) if family.is_new else "",
            needs=family.needs(operation),
            cost=150,
            run=operate,
            parameters={
                "name": family.kernel,
                "number": OPERATIONS.index(operation),
                "function": operation.function,
                "cells": cells,
                "operands": operands,
                "is_per_group": family.is_per_group,
            },
        )


def _values(numbers: np.random.Generator, scalar: Scalar, operation: Operation, size: int) -> Array:
    """Return the first values of the cells, and the operands, each with a row for every work-group."""
    values = random_array(numbers, scalar, 2, GROUPS, size)
    if scalar.is_float:
        return numbers.normal(size=values.shape).astype(scalar.dtype)
    if operation is COMPARE_EXCHANGE:
        # Few values, so that many comparisons succeed. Some differ in one half only.
        few = values[0, 0, 0] ^ np.array([0, 1, 1 << scalar.bits - 2], scalar.dtype)
        return numbers.choice(np.append(few, ~few), values.shape)
    values[..., 1::2] = numbers.choice(edges(scalar, 2), values[..., 1::2].shape)
    if scalar.is_signed and operation.function in SUMS:
        # OpenCL C 1.x does not say that signed sums wrap around.
        values[abs(values >> 1) >= scalar.highest // (4 * GROUPS * size)] >>= 12
    return values


def operate(
    queue: cl.CommandQueue,
    kernels: Kernels,
    name: str,
    number: int,
    function: Callable[[Array, Array], Array],
    cells: Array,
    operands: Array,
    is_per_group: bool,
) -> Comparisons:
    size, start, x = cells.shape[1], cells.ravel(), operands.ravel()
    items = np.arange(x.size, dtype=np.uint32)

    def run(places: Array) -> tuple[Array, Array]:
        buffers = [holding(queue, each) for each in (start, places, x, poisoned(x))]
        launch(queue, kernels[name], (x.size,), (size,), np.uint32(number), *buffers)
        return read(queue, buffers[3], x), read(queue, buffers[0], start)

    old, final = run(items)
    yield "the value returned, which is the cell's first", start, old
    yield "the cell after one operation", function(start, x), final

    places = items % size % CONTENDED_CELLS + (items // size * size if is_per_group else 0)
    old, final = run(places)
    new = function(old, x)
    for cell in np.unique(places):
        # In whatever order they ran, each operation took the first value or what another left, exactly once.
        left, taken = np.append(new[places == cell], start[cell]), np.append(old[places == cell], final[cell])
        yield (
            f"the sorted values that were returned from cell {cell} or stayed there",
            np.sort(left),
            np.sort(taken),
        )
    untouched = ~np.isin(items, places)
    yield "the cells that no operation named", start[untouched], final[untouched]


def _crowd(target: Target, scalar: Scalar) -> KernelCase:
    """Return a case with enough operations that a processor's threads collide as well."""
    size, is_wide = group_size(target), scalar.bits == 64
    count, factor = CROWD * size * CROWD_ROUNDS, 0x9E3779B97F4A7C15 >> 64 - scalar.bits

    def arguments() -> list[Argument]:
        x = np.arange(count, dtype=scalar.dtype) * factor
        total = int(x.sum(dtype=scalar.dtype))
        swaps = math.ceil(CROWD * size / SWAPPER_SPACING)
        totals = wrapped([count, -count, total, -total, np.bitwise_xor.reduce(x), 0, swaps], scalar)
        return [
            np.uint32(CROWD_ROUNDS),
            Buffer(
                "the totals of inc, dec, add, sub, xor, xchg and cmpxchg",
                np.zeros(8, x.dtype),
                totals,
                balanced,
            ),
            Buffer(
                "the sorted results of inc, less their ranks",
                expected=np.zeros(count, np.uint32),
                arrange=less_ranks,
            ),
        ]

    return KernelCase(
        name=f"all work-items contending for one {scalar.name}",
        source=kernel_source(
            "atomic_crowd",
            T=scalar.name,
            ATOMIC="atom" if is_wide else "atomic",
            FACTOR=hex(factor),
            SPACING=SWAPPER_SPACING,
        ),
        needs=(BASE_64, EXTENDED_64) if is_wide else ("OpenCL 1.1",),
        kernel=f"crowd_{scalar.name}",
        arguments=arguments,
        global_size=(CROWD * size,),
        local_size=(size,),
    )


def balanced(cells: Array) -> Array:
    """Return the cells of the crowd, with the two for xchg replaced by their difference."""
    return np.concatenate([cells[:5], cells[5:6] - cells[6:7], cells[7:]])


def less_ranks(tickets: Array) -> Array:
    differences: Array = np.sort(tickets) - np.arange(tickets.size, dtype=tickets.dtype)
    return differences
