"""Transfers that go on beside the kernels."""

import time

import pyopencl as cl

from ...report.stress import StressError
from ...units import MIB, power_of_two_below
from ..channel import step
from ..runtime.damage import compare
from ..runtime.patterns import Pattern
from ..runtime.session import Session
from ..runtime.tuning import LONGEST_COMMAND, SMALLEST_COMMAND
from .errors import errors_of

# A link is saturated by transfers of this size.
LARGEST_TRANSFER = 8 * MIB
HOPS = 8
# Seconds. After this the transfers are waited for, so that a hang of theirs is seen.
LONGEST_RELAY = 2


class Relay:
    """Sends data to the device and back several times, each time into other buffers.

    Damage on any hop is carried to the last, so the host compares only that one and keeps up with a fast
    link. Each relay carries the inverse of the one before, so a transfer that does nothing is wrong too.
    """

    def __init__(self, session: Session, memory: int) -> None:
        self._session, buffers = session, session.buffers
        # A driver may take an upload's data when it is enqueued, before the download ahead of it has run.
        hops = HOPS if session.device.is_discrete and session.device.vendor_family == "nvidia" else 1
        affordable = session.verifier.affordable(LONGEST_COMMAND / 4 / hops)
        bounds = (LARGEST_TRANSFER, buffers.ceiling, memory // 16 // HOPS, affordable)
        size = max(power_of_two_below(min(bounds)), SMALLEST_COMMAND)
        self._sources = [buffers.pinned(slot, size) for slot in range(2)]
        self._sources[0][:] = Pattern.random().words(0, size)
        self._sources[1][:] = ~self._sources[0]
        self._hops = [(buffers.allocate(size), buffers.pinned(2 + hop, size)) for hop in range(hops)]
        self._running: list[cl.Event] = []
        self._started = 0.0
        self.checked_bytes = 0

    def advance(self) -> list[StressError]:
        """If the last relay has ended, return its errors and start the next."""
        if self._running and time.monotonic() - self._started < LONGEST_RELAY:
            step("clGetEventInfo")
            if self._running[-1].command_execution_status > cl.command_execution_status.COMPLETE:
                return []
        errors = self.finish()
        self._sources.reverse()
        step("clEnqueueWriteBuffer beside clEnqueueReadBuffer")
        queue, words = self._session.second_queue, self._sources[0]
        for buffer, returned in self._hops:
            self._running.append(cl.enqueue_copy(queue, buffer, words, is_blocking=False))
            self._running.append(cl.enqueue_copy(queue, returned, buffer, is_blocking=False))
            words = returned
        queue.flush()
        self._started = time.monotonic()
        return errors

    def finish(self) -> list[StressError]:
        """Wait for the relay that is under way, and return the error of its first wrong hop."""
        if not self._running:
            return []
        step("clWaitForEvents", "transfers")
        cl.wait_for_events(self._running)
        sent = self._sources[0]
        self.checked_bytes += len(self._running) * sent.nbytes
        self._running = []
        if not compare(self._hops[-1][1], sent).words:
            return []
        buffer, returned = next(hop for hop in self._hops if compare(hop[1], sent).words)
        on_device = compare(self._session.buffers.read(buffer), sent)
        return errors_of(on_device, "upload") or errors_of(compare(returned, sent), "download")
