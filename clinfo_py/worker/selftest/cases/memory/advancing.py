"""The one kernel with which the cases on buffers and events show what the device sees."""

from collections.abc import Callable

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase, read_kernel
from ...scalars import UINT
from ...target import Target
from ..common import random_array
from ..transfers import Comparisons, Kernels, launch

WORDS = 512


def advancing_case(
    target: Target, name: str, run: Callable[..., Comparisons], *needs: str, **parameters: object
) -> HostCase:
    """Return a case whose function also gets `values`, which are `WORDS` random uints."""
    values = random_array(target.random(name), UINT, WORDS)
    return HostCase(
        name=name,
        source=read_kernel("advance"),
        needs=needs,
        run=run,
        parameters={"values": values, **parameters},
    )


def advance(
    queue: cl.CommandQueue, kernels: Kernels, memory: object, salt: int, *after: cl.Event
) -> cl.Event:
    return launch(queue, kernels["advance"], (WORDS,), None, memory, np.uint32(salt), after=after)


def advanced(values: Array, *salts: int) -> Array:
    """Return what launches with these salts make of `values`."""
    for salt in salts:
        values = values * 5 + salt + np.arange(WORDS, dtype=np.uint32)
    return values
