"""macOS. It has one OpenCL framework and no ICD loader, so no driver is registered."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

assert sys.platform == "darwin"

from .interface import GlBackend
from .posix import Posix

if TYPE_CHECKING:
    import ctypes

    from ..report import Driver, Host, Loader


APPLE_SHARE_GROUP = 0x10000000


class MacOS(Posix):
    # The system keeps it in dyld's shared cache, so it can be loaded although no such file exists.
    loader_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
    gl_backends = (
        GlBackend(
            None,
            "/System/Library/Frameworks/OpenGL.framework/OpenGL",
            {APPLE_SHARE_GROUP: ("CGLGetCurrentContext", "CGLGetShareGroup")},
        ),
    )

    def registered_drivers(self, loader: Loader) -> list[Driver]:
        return []

    def share_loader(self, loader: ctypes.CDLL, extension: str) -> None:
        import ctypes

        # dyld binds each symbol to the library that it was linked from, whatever else is loaded. An ICD
        # loader would crash on the framework's objects, and the driver would get the blame.
        both = (loader, self.loader_of(extension))
        if len({ctypes.cast(each.clGetPlatformIDs, ctypes.c_void_p).value for each in both}) > 1:
            raise ImportError(
                "This pyopencl is linked with an ICD loader, as conda's is, and not with Apple's OpenCL. "
                "Install clinfo-py with pipx, which takes pyopencl's own wheel."
            )

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:
        super().prepare_worker(lifeline, report_exit)
        # A driver may hang holding the interpreter's lock, and no closed pipe can send SIGKILL here. So
        # another process of the worker's group waits for the end of the command, and then kills the group.
        nowhere = subprocess.DEVNULL
        subprocess.Popen(
            "read line; kill -KILL 0", shell=True, stdin=lifeline, stdout=nowhere, stderr=nowhere
        )

    def describe_host(self) -> Host:
        import platform

        from msgspec.structs import replace

        return replace(self.common_facts("macos"), distribution=f"macOS {platform.mac_ver()[0]}".rstrip())

    def free_memory(self) -> int | None:
        import psutil

        return int(psutil.virtual_memory().available)

    def others_processor_seconds(self) -> float:
        import psutil

        times = psutil.cpu_times()
        busy = float(times.user + times.nice + times.system)
        return (busy - sum(os.times()[:4])) / self.usable_processors()
