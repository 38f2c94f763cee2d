"""Linux."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

assert sys.platform == "linux"

from .interface import GL_CONTEXT, GlBackend
from .posix import Posix

if TYPE_CHECKING:
    from ..report import Host


EGL_DISPLAY, GLX_DISPLAY = 0x2009, 0x200A


class Linux(Posix):
    loader_name = "libOpenCL.so.1"
    gl_backends = (
        GlBackend(
            None,
            "libGL.so.1",
            {GL_CONTEXT: ("glXGetCurrentContext",), GLX_DISPLAY: ("glXGetCurrentDisplay",)},
        ),
        GlBackend(
            "egl",
            "libEGL.so.1",
            {GL_CONTEXT: ("eglGetCurrentContext",), EGL_DISPLAY: ("eglGetCurrentDisplay",)},
        ),
    )

    def other_loaders(self, own: str) -> list[str]:
        from ..host.libraries import other_loaders

        return other_loaders(self.loader_name, own)

    def is_loader_absent(self, error: OSError) -> bool:
        return str(error).startswith(f"{self.loader_name}: cannot open")

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:
        import fcntl

        # When the parent's end closes, the kernel kills this group. No code of ours has to run for that,
        # so it works while a driver hangs holding the interpreter's lock.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        super().prepare_worker(lifeline, report_exit)

    def describe_host(self) -> Host:
        from ..host import facts

        return facts.with_linux_facts(self.common_facts("linux"))

    def investigate(self, host: Host, addresses: Sequence[str]) -> Host:
        from ..host.kernel import with_trouble_facts

        return with_trouble_facts(host, addresses)

    def free_memory(self) -> int | None:
        from ..host.memory import free_memory

        return free_memory()

    def usable_processors(self) -> int:
        from ..host.cgroups import processor_quotas

        return min([len(os.sched_getaffinity(0)), *processor_quotas()])

    @contextmanager
    def running_near(self, address: str) -> Iterator[None]:
        from ..host.numa import processors_near

        # Pages come from the node of the thread that first uses them. Containers forbid set_mempolicy.
        allowed = os.sched_getaffinity(0)
        with suppress(OSError):
            os.sched_setaffinity(0, allowed & processors_near(address) or allowed)
        try:
            yield
        finally:
            with suppress(OSError):
                os.sched_setaffinity(0, allowed)

    def others_processor_seconds(self) -> float:
        from ..host import files

        rows = files.read_fields(files.at("/proc/stat"), " ")
        usable = [rows.get(f"cpu{number}", "").split() for number in os.sched_getaffinity(0)]
        # User, nice and system time.
        busy = sum(int(ticks) for row in usable for ticks in row[:3]) / os.sysconf("SC_CLK_TCK")
        return (busy - sum(os.times()[:4])) / len(usable)
