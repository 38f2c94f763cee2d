"""Shared virtual memory, of each grain."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyopencl as cl

from ...case import Array, Case, HostCase, Skipped
from ...target import Target
from ..common import kernel_source
from ..transfers import Comparisons, Kernels, holding, launch, poisoned, read
from .advancing import advance, advanced, advancing_case

COARSE, FINE, SYSTEM = (
    f"CL_DEVICE_SVM_{grain}" for grain in ("COARSE_GRAIN_BUFFER", "FINE_GRAIN_BUFFER", "FINE_GRAIN_SYSTEM")
)
GRAINS = {COARSE: "coarse-grained", FINE: "fine-grained", SYSTEM: "system"}
NODES, LENGTH = 64, 9


def cases(target: Target) -> Iterator[Case | Skipped]:
    word = "ulong" if np.dtype(np.uintp).itemsize == 8 else "uint"
    for grain, name in GRAINS.items():
        lists = HostCase(
            name=f"pointers within {name} SVM",
            source=kernel_source("svm", WORD=word),
            run=follow_pointers,
            parameters={"grain": grain, "successors": target.random(name).permutation(NODES)},
        )
        shared = advancing_case(
            target, f"host and kernel taking turns on {name} SVM", take_turns, grain=grain
        )
        copied = advancing_case(target, f"copies and fills of {name} SVM", copy_and_fill, grain=grain)
        for case in (shared, lists, copied):
            is_offered = grain in target.flags("CL_DEVICE_SVM_CAPABILITIES")
            yield case if is_offered else Skipped(case.name, f"needs {grain}")


def allocate(queue: cl.CommandQueue, grain: str, like: Array) -> Array:
    if grain == SYSTEM:
        return np.empty_like(like)
    flags: Any = cl.svm_mem_flags.READ_WRITE | (
        cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER if grain == FINE else 0
    )
    return cl.svm_empty(queue.context, flags, like.shape, like.dtype)


def on_host(queue: cl.CommandQueue, grain: str, shared: Array) -> AbstractContextManager[object]:
    """Return a context in which the host may use the memory."""
    queue.finish()
    return cl.SVM(shared).map_rw(queue) if grain == COARSE else contextlib.nullcontext()


def take_turns(queue: cl.CommandQueue, kernels: Kernels, values: Array, grain: str) -> Comparisons:
    shared = allocate(queue, grain, np.tile(values, 2))
    with on_host(queue, grain, shared):
        shared[:] = expected = np.tile(values, 2)
    # The second kernel gets a pointer into the middle of the allocation.
    for start in (0, 96):
        part = slice(start, start + values.size)
        advance(queue, kernels, cl.SVM(shared[part]), start)
        expected[part] = advanced(expected[part], start)
        with on_host(queue, grain, shared):
            found = shared.copy()
            shared += 1
        queue.finish()
        yield f"the words after a kernel from word {start} on", expected, found
        expected += 1


def follow_pointers(queue: cl.CommandQueue, kernels: Kernels, grain: str, successors: Array) -> Comparisons:
    nodes = allocate(queue, grain, np.empty((NODES, 2), np.uintp))
    with on_host(queue, grain, nodes):
        nodes[:, 0], nodes[:, 1] = nodes.ctypes.data + successors * nodes.strides[0], np.arange(NODES)
    expected, at = np.zeros(NODES, np.uint32), np.arange(NODES)
    for _ in range(LENGTH):
        expected, at = expected * 3 + at.astype(np.uint32), successors[at]
    sums = holding(queue, poisoned(expected))
    launch(queue, kernels["follow_lists"], (NODES,), None, cl.SVM(nodes), np.uint32(LENGTH), sums)
    yield "the sum along each list", expected, read(queue, sums, expected)


def copy_and_fill(queue: cl.CommandQueue, kernels: Kernels, values: Array, grain: str) -> Comparisons:
    shared, found, expected = allocate(queue, grain, values), poisoned(values), values.copy()
    cl.enqueue_copy(queue, cl.SVM(shared), values)
    cl.enqueue_svm_memfill(queue, cl.SVM(shared[16:116]), values[:2])
    expected[16:116] = np.tile(values[:2], 50)
    advance(queue, kernels, cl.SVM(shared), 1)
    cl.enqueue_copy(queue, found, cl.SVM(shared))
    yield "the words after a copy, a fill and a kernel", advanced(expected, 1), found
