"""The order of commands: in one queue, across queues, and in an out-of-order queue.

A user event holds the first command back, so that a command which fails to wait runs too early for certain.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase
from ...target import Target
from ..transfers import Comparisons, Kernels, holding, poisoned, read
from .advancing import advance, advanced, advancing_case

HELD_SECONDS = 0.02
STEPS = 4

# Takes the event of the last command, and returns the events that the next must wait for.
Link = Callable[[cl.CommandQueue, cl.Event], list[cl.Event]]


def by_order(queue: cl.CommandQueue, last: cl.Event) -> list[cl.Event]:
    return []


def by_event(queue: cl.CommandQueue, last: cl.Event) -> list[cl.Event]:
    return [last]


def by_marker(queue: cl.CommandQueue, last: cl.Event) -> list[cl.Event]:
    return [cl.enqueue_marker(queue)]


def by_barrier(queue: cl.CommandQueue, last: cl.Event) -> list[cl.Event]:
    cl.enqueue_barrier(queue)
    return []


OUT_OF_ORDER = int(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
# The properties of the queues that take turns, and what orders each command after the last.
ORDERS: dict[str, tuple[tuple[int, ...], Link]] = {
    "an in-order queue": ((0,), by_order),
    "events between two queues": ((0, 0), by_event),
    "events in an out-of-order queue": ((OUT_OF_ORDER,), by_event),
    "markers in an out-of-order queue": ((OUT_OF_ORDER,), by_marker),
    "barriers in an out-of-order queue": ((OUT_OF_ORDER,), by_barrier),
}


def cases(target: Target) -> Iterator[HostCase]:
    for name, (properties, link) in ORDERS.items():
        needs = ("OpenCL 1.2", "out_of_order") if OUT_OF_ORDER in properties else ("OpenCL 1.1",)
        yield advancing_case(
            target, f"order kept by {name}", keep_order, *needs, properties=properties, link=link
        )
    yield advancing_case(target, "transfers that do not block", transfer_without_blocking)
    yield advancing_case(
        target, "branches that join in an out-of-order queue", join, "OpenCL 1.1", "out_of_order"
    )


def keep_order(
    queue: cl.CommandQueue, kernels: Kernels, values: Array, properties: tuple[int, ...], link: Link
) -> Comparisons:
    queues = [cl.CommandQueue(queue.context, queue.device, each) for each in properties]  # type: ignore[arg-type]
    buffer, gate = holding(queue, values), cl.UserEvent(queue.context)
    # The first launch may compile the kernel, which would delay a command that does not wait.
    advance(queue, kernels, buffer, 0).wait()
    try:
        events = [advance(queues[0], kernels, buffer, 1, gate)]
        for step in range(1, STEPS):
            turn = queues[step % len(queues)]
            events.append(advance(turn, kernels, buffer, step + 1, *link(turn, events[-1])))
        time.sleep(HELD_SECONDS)
        early = [event.command_execution_status == cl.command_execution_status.COMPLETE for event in events]
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    for each in queues:
        each.flush()
    cl.wait_for_events(events)
    yield "whether each kernel ended before the user event that held the first", False, early
    yield "the status of each kernel after a wait", 0, [event.command_execution_status for event in events]
    yield "the words after all kernels", advanced(values, *range(STEPS + 1)), read(queue, buffer, values)


def transfer_without_blocking(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    buffer, found = holding(queue, ~values), poisoned(np.stack([values] * STEPS))
    # An event keeps its array alive, and waits when it is dropped.
    events = [cl.enqueue_copy(queue, buffer, values, is_blocking=False)]
    for step in range(STEPS):
        advance(queue, kernels, buffer, step)
        events.append(cl.enqueue_copy(queue, found[step], buffer, is_blocking=False))
    queue.finish()
    for step in range(STEPS):
        yield f"the words read after kernel {step + 1}", advanced(values, *range(step + 1)), found[step]


def join(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    unordered = cl.CommandQueue(queue.context, queue.device, OUT_OF_ORDER)  # type: ignore[arg-type]
    buffers, gate = [holding(queue, values) for _ in range(STEPS)], cl.UserEvent(queue.context)
    try:
        # Only the last branch is held, so the join must wait for more than the first of its list.
        ends = [advance(unordered, kernels, buffer, 1) for buffer in buffers[:-1]]
        ends.append(advance(unordered, kernels, buffers[-1], 2, gate))
        joined = cl.enqueue_copy(unordered, buffers[0], buffers[-1], wait_for=ends)
        time.sleep(HELD_SECONDS)
        early = joined.command_execution_status == cl.command_execution_status.COMPLETE
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    unordered.finish()
    yield "whether the copy ended before the last event that it waits for", False, early
    yield "the copy of the last branch", advanced(values, 2), read(queue, buffers[0], values)
    yield "another branch", advanced(values, 1), read(queue, buffers[1], values)
