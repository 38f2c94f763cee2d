"""Arguments of kernels, and the layout of what they point to."""

import struct
from collections.abc import Iterator

import numpy as np
import pyopencl as cl

from ...case import Argument, Array, Buffer, Case, HostCase, KernelCase, read_kernel
from ...scalars import UCHAR, UINT, USHORT
from ...target import Target
from ..common import random_array
from ..transfers import Comparisons, Kernels, holding, launch, read

ITEMS = 96
MIXED = np.dtype([("small", "u1"), ("word", "u4"), ("halves", "i2", 3), ("number", "f4")], align=True)


def cases(target: Target) -> Iterator[Case]:
    source = read_kernel("arguments")
    yield HostCase(name="arguments of each size, and a structure", source=source, run=pass_values)
    yield KernelCase(
        name="stores of bytes, shorts and members side by side",
        source=source,
        needs=("OpenCL 1.1",),
        kernel="narrow_stores",
        arguments=lambda: _narrow_stores(target.random("narrow stores")),
        global_size=(ITEMS,),
    )
    yield HostCase(
        name="one buffer as two arguments, and a null pointer",
        source=source,
        run=pass_aliases,
        parameters={"values": random_array(target.random("aliases"), UINT, ITEMS)},
    )


def pass_values(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    expected = np.array(
        [-3, 70_001, -300, 5, 250, 11, 12, 13, 14, 65_000, 200, 90_001, -1, -2, -3, -6], np.int32
    )
    scalars = (np.int8(-3), np.uint32(70_001), np.int16(-300), np.float32(5), np.uint8(250))
    vector = np.array([11, 12, 13, 14], np.uint32)
    structure = struct.pack("BI3hf", 200, 90_001, -1, -2, -3, -6)
    out = holding(queue, ~expected)
    launch(queue, kernels["small_arguments"], (1,), None, *scalars, vector, np.uint16(65_000), structure, out)
    yield "the values that the kernel got", expected, read(queue, out, expected)


def _narrow_stores(numbers: np.random.Generator) -> list[Argument]:
    items = np.arange(ITEMS)
    added = np.where(items % 3, items, 0)
    narrow = {"bytes": random_array(numbers, UCHAR, ITEMS), "shorts": random_array(numbers, USHORT, ITEMS)}
    before = np.zeros(ITEMS // 2, MIXED)
    before["word"], before["halves"] = 0x01020304, 0x0506
    after = before.copy()
    after["small"], after["halves"][:, 1] = items[1::2], items[::2]
    return [
        *(Buffer(name, values, values + added.astype(values.dtype)) for name, values in narrow.items()),
        Buffer("records", before.view(np.uint8), _without_padding(after.view(np.uint8)), _without_padding),
    ]


def _without_padding(records: Array) -> Array:
    """Return the bytes of the members of each `Mixed`. A store to a member may change the padding."""
    return records.reshape(-1, 20)[:, np.r_[0, 4:14, 16:20]]


def pass_aliases(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    buffer = holding(queue, values)
    launch(queue, kernels["aliased"], values.shape, None, buffer, buffer, None)
    yield "the words", (values + 1) * 3 + 2, read(queue, buffer, values)
