"""Copies between the host and the device."""

import numpy as np
import pyopencl as cl

from .. import contents
from ..patterns import Words
from ..workbench import Workbench
from .base import Workload
from .memory import Overwriting


class Upload(Overwriting):
    call = "clEnqueueWriteBuffer"
    is_pinned = True

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.host = bench.pinned(0, size) if self.is_pinned else _pageable(size)
        contents.put_on_host(self.host, self.pattern)

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        words = self.host[start // 4 : stop // 4]
        return [cl.enqueue_copy(self.bench.queue, self.target, words, dst_offset=start, is_blocking=False)]


class Download(Workload):
    call = "clEnqueueReadBuffer"
    is_pinned = True

    def __init__(self, bench: Workbench, size: int, slot: int = 0) -> None:
        super().__init__(bench, size)
        self.queue = bench.second_queue if slot else bench.queue
        self.source = bench.buffer(slot, size)
        self.host = bench.pinned(slot, size) if self.is_pinned else _pageable(size)
        contents.put(bench, self.source, self.pattern, size)

    def poison(self) -> None:
        contents.put_on_host(self.host, self.pattern.inverse())

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        words = self.host[start // 4 : stop // 4]
        return [cl.enqueue_copy(self.queue, words, self.source, src_offset=start, is_blocking=False)]

    def verify(self) -> None:
        contents.damage_on_host(self.host, self.pattern).raise_if_any(self.extent)


class PageableUpload(Upload):
    is_pinned = False


class PageableDownload(Download):
    is_pinned = False


class Duplex(Workload):
    call = "clEnqueueWriteBuffer beside clEnqueueReadBuffer"
    weight = 2

    def __init__(self, bench: Workbench, size: int) -> None:
        super().__init__(bench, size)
        self.halves = (Upload(bench, size), Download(bench, size, slot=1))

    def poison(self) -> None:
        for half in self.halves:
            half.poison()

    def enqueue(self, start: int, stop: int) -> list[cl.Event]:
        return [event for half in self.halves for event in half.enqueue(start, stop)]

    def wait(self) -> None:
        self.bench.second_queue.flush()
        self.bench.queue.finish()
        self.bench.second_queue.finish()

    def verify(self) -> None:
        for half in self.halves:
            half.verify()


def _pageable(size: int) -> Words:
    return np.empty(size // 4, np.uint32)
