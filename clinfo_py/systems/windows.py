"""Windows."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

from .interface import GL_CONTEXT, GlBackend, System

if TYPE_CHECKING:
    import ctypes

    from ..report import Host

assert sys.platform == "win32"

WGL_HDC = 0x200B


class Windows(System):
    loader_name = "OpenCL.dll"
    gl_backends = (
        GlBackend(None, "opengl32", {GL_CONTEXT: ("wglGetCurrentContext",), WGL_HDC: ("wglGetCurrentDC",)}),
    )

    def c_library(self) -> ctypes.CDLL:
        import ctypes

        return ctypes.CDLL("ucrtbase")

    def start_worker(
        self, command: Sequence[str], environment: Mapping[str, str], lifeline: int
    ) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)

    def kill_worker(self, worker: subprocess.Popen[bytes]) -> None:
        worker.kill()

    def end_worker(self) -> NoReturn:
        os._exit(1)

    def describe_host(self) -> Host:
        from ..host.facts import common_facts

        return common_facts("windows", superuser=False)
