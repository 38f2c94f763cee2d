"""Copies between the host and the device."""

import contextlib
from collections.abc import Iterator

import numpy as np
import pyopencl as cl

from ...units import MIB
from ..channel import step
from ..runtime.damage import damage_on_host, put_on_host
from ..runtime.patterns import Words
from ..runtime.session import Session
from .memory import Moving, Overwriting


class Transfer(Moving):
    is_pinned = True
    slot = 0

    def host_memory(self) -> Words:
        if self.is_pinned:
            return self.session.buffers.pinned(self.slot, self.total)
        return np.empty(self.total // 4, np.uint32)


class Upload(Transfer, Overwriting):
    function = "clEnqueueWriteBuffer"

    def prepare(self) -> None:
        super().prepare()
        self.host = self.host_memory()
        put_on_host(self.host, self.pattern)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        start, stop = self.place(start, stop, repeat)
        words = self.host[start // 4 : stop // 4]
        return [cl.enqueue_copy(self.session.queue, self.target, words, dst_offset=start, is_blocking=False)]


class Download(Transfer):
    function = "clEnqueueReadBuffer"

    def prepare(self) -> None:
        self.queue = self.session.second_queue if self.slot else self.session.queue
        self.source = self.session.buffers.shared(self.slot, self.total)
        self.host = self.host_memory()
        self.session.verifier.put(self.source, self.pattern, self.total)

    def poison(self) -> None:
        """Invert the source, which makes every bit that the last commands left on the host wrong."""
        self.pattern = self.pattern.inverse()
        self.session.verifier.put(self.source, self.pattern, self.total)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        start, stop = self.place(start, stop, repeat)
        words = self.host[start // 4 : stop // 4]
        return [cl.enqueue_copy(self.queue, words, self.source, src_offset=start, is_blocking=False)]

    def verify(self) -> None:
        # The host takes twenty times as long to compare as a card takes to fetch the data again and count.
        if not (self.session.use_kernels and self._is_intact_when_sent_back()):
            damage_on_host(self.host, self.pattern).raise_if_any(self.total)

    def _is_intact_when_sent_back(self) -> bool:
        verifier = self.session.verifier
        verifier.put(self.source, self.pattern.inverse(), self.total)
        for start, stop in verifier.commands(self.total):
            self.session.buffers.write(self.source, self.host[start // 4 : stop // 4], start)
        return not verifier.find_damage(self.source, self.pattern, self.total).words


class PageableUpload(Upload):
    is_pinned = False


class PageableDownload(Download):
    is_pinned = False


class Duplex(Moving):
    """An upload and a download at once, on two queues."""

    function = "clEnqueueWriteBuffer beside clEnqueueReadBuffer"
    weight = 2
    # The second queue starts a little after the first, which would cost a single pair 3%.
    long_command = 0.003

    def prepare(self) -> None:
        self.halves = (Upload(self.session, self.extent), Download(self.session, self.extent))
        for slot, half in enumerate(self.halves):
            half.slot, half.repeats = slot, self.repeats
            half.prepare()

    def poison(self) -> None:
        for half in self.halves:
            half.poison()

    def prove_poison(self) -> None:
        self.halves[0].prove_poison()

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        return [event for half in self.halves for event in half.enqueue(start, stop, repeat)]

    def wait(self) -> None:
        self.session.second_queue.flush()
        self.session.queue.finish()
        self.session.second_queue.finish()

    def verify(self) -> None:
        for half in self.halves:
            half.verify()


@contextlib.contextmanager
def uploading(session: Session, largest: int) -> Iterator[None]:
    """Keep the link busy for a moment, since an idle card lowers its link's speed and width."""
    size = min(16 * MIB, session.buffers.ceiling, largest)
    target, words = session.buffers.shared(0, size), session.buffers.pinned(0, size)

    def enqueue(count: int) -> list[cl.Event]:
        step("clEnqueueWriteBuffer")
        return [cl.enqueue_copy(session.queue, target, words, is_blocking=False) for _ in range(count)]

    running = enqueue(4)
    session.finish()
    running = enqueue(32)
    session.queue.flush()
    yield
    session.finish()
    del running
