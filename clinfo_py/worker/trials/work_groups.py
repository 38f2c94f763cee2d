"""Work-items that depend on each other: local memory with barriers, and atomics."""

import numpy as np
import pyopencl as cl

from ...protocol import RunTrial
from ...report import Trial
from ...units import power_of_two_below
from ..channel import step
from ..runtime.damage import compare
from ..runtime.patterns import Pattern
from ..runtime.programs import Kernel
from ..runtime.session import Session
from ..runtime.tuning import widest_group

ITEMS = 4096
# Several of a GPU's warps, which run in step and so would not miss a barrier.
GROUP = 256
ROUNDS = 3


def try_local_memory(session: Session, task: RunTrial) -> Trial:
    kernel = _kernel(session, "exchange")
    values = Pattern.random().words(0, ITEMS * 4)
    buffer = session.buffers.holding(values)
    step("clEnqueueNDRangeKernel")
    kernel.launch(session.queue, (ITEMS // kernel.group, 1), buffer, cl.LocalMemory(kernel.group * 4), ROUNDS)
    expected = values.reshape(-1, kernel.group)
    for _ in range(ROUNDS):
        expected = expected * np.uint32(3) + expected[:, ::-1]
    compare(session.buffers.read(buffer), expected.ravel()).raise_if_any(values.nbytes)
    if kernel.group == 1:
        # So it is on Apple's driver for processors.
        return Trial("passed", "groups of 1 kept values there; the driver allows a barrier no larger group")
    return Trial("passed", f"groups of {kernel.group} exchanged values across barriers")


def try_atomic(session: Session, task: RunTrial) -> Trial:
    kernel = _kernel(session, "draw_tickets")
    counters = session.buffers.holding(np.zeros(2, np.uint32))
    tickets = session.buffers.holding(np.full(ITEMS, ITEMS, np.uint32))
    step("clEnqueueNDRangeKernel")
    kernel.launch(session.queue, (ITEMS // kernel.group, 1), counters, tickets)
    numbers = np.arange(ITEMS, dtype=np.uint32)
    totals = np.array([ITEMS, numbers.sum()], np.uint32)
    compare(session.buffers.read(counters), totals).raise_if_any(totals.nbytes, "in the counters, ")
    drawn = np.sort(session.buffers.read(tickets))
    compare(drawn, numbers).raise_if_any(numbers.nbytes, "among the sorted values that atomic_inc returned, ")
    return Trial("passed", f"{ITEMS} work-items each drew another number")


def _kernel(session: Session, name: str) -> Kernel:
    """Return a kernel of work_groups.cl with the largest group that the device allows, up to GROUP."""
    kernel = session.programs.kernel(name, "work_groups")
    kernel.group = power_of_two_below(
        min(GROUP, widest_group(session.device), kernel.largest_group(session.queue))
    )
    return kernel
