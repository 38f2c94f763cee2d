"""Windows. The class only joins the modules of this package, each imported when it is first needed."""

from __future__ import annotations

import errno
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

assert sys.platform == "win32"

from ..interface import GL_CONTEXT, GlBackend, System
from . import crashes, jobs

if TYPE_CHECKING:
    import ctypes
    from pathlib import Path

    from ...report import Driver, Host, Loader
    from ...report.host import DriverState

WGL_HDC = 0x200B


class Windows(System):
    # Applications find this one before any on the PATH, such as an environment's.
    loader_name = rf"{os.environ.get('SYSTEMROOT', 'C:/Windows')}\System32\OpenCL.dll"
    gl_backends = (
        GlBackend(None, "opengl32", {GL_CONTEXT: ("wglGetCurrentContext",), WGL_HDC: ("wglGetCurrentDC",)}),
    )
    library_opener = "LoadLibrary"
    embedded_runtime = "Library/bin/intelocl64.dll"
    # While a DLL starts up, no thread can. A worker would then not even hear that it was asked.
    can_load_drivers_ahead = False
    has_sysfs = False
    shell_expands_wildcards = False

    def describe_loader(self, path: str) -> Loader:
        from .registry import as_registry_loader

        return as_registry_loader(super().describe_loader(path))

    def registered_drivers(self, loader: Loader) -> list[Driver]:
        from .registry import registered_drivers

        return registered_drivers(loader)

    def restricted_environment(
        self, drivers: Sequence[Driver], new_folder: Callable[[], Path]
    ) -> dict[str, str]:
        from .restriction import environment_for

        return environment_for([driver.entry for driver in drivers])

    def environment_for_library(self, library: str) -> dict[str, str]:
        from .restriction import environment_for

        # Intel's runtime looks for its threading library there.
        return environment_for([library]) | {"PATH": f"{os.path.dirname(library)};{os.getenv('PATH', '')}"}  # noqa: PTH120

    def prepare_loader(self, loader: ctypes.CDLL) -> bool:
        from .restriction import restrict_as_asked

        return restrict_as_asked(loader)

    def is_loader_absent(self, error: OSError) -> bool:
        return not os.path.lexists(self.loader_name)

    def loader_problem(self, error: OSError) -> str:
        from .libraries import why_not_loaded

        state, detail = why_not_loaded(self.loader_name, getattr(error, "winerror", None))
        reasons = {"32-bit": "it is for 32-bit programs", "missing-dependency": f"it needs {detail}"}
        return f"{self.loader_name}: {reasons.get(state, detail)}"

    def loader_of(self, extension: str) -> ctypes.CDLL:
        from .libraries import linked_loader

        return linked_loader(extension)

    def share_loader(self, loader: ctypes.CDLL, extension: str) -> None:
        from .restriction import keep_from_loading

        if (its_own := self.loader_of(extension))._handle != loader._handle:
            keep_from_loading(its_own)

    def library_of(self, function: object) -> str:
        from .libraries import library_of

        return library_of(function)

    def loaded_library(self, name: str) -> ctypes.CDLL | None:
        from .libraries import loaded_library

        return loaded_library(name)

    def open_driver(self, name: str) -> ctypes.CDLL | tuple[DriverState, str]:
        from .libraries import open_driver

        return open_driver(name)

    def c_library(self) -> ctypes.CDLL:
        import ctypes

        return ctypes.CDLL("ucrtbase")

    def start_worker(
        self, command: Sequence[str], environment: Mapping[str, str], lifeline: int
    ) -> subprocess.Popen[bytes]:
        return jobs.JobProcess(command, environment)

    def kill_worker(self, worker: subprocess.Popen[bytes]) -> None:
        worker.kill()

    def describe_exit(self, status: int) -> str:
        return crashes.describe(status) or super().describe_exit(status)

    def status_after_leaving(self, status: int, output: bytes) -> int:
        return status or crashes.exception_in(output)

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:
        # Ctrl-Break reaches every process of the console, and is for the command to act on.
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)
        crashes.make_fatal()

    def leave(self) -> None:
        crashes.leave()

    def end_worker(self) -> NoReturn:
        crashes.terminate(1)

    def describe_host(self) -> Host:
        from .facts import describe_host

        return describe_host()

    def free_memory(self) -> int | None:
        from .facts import free_memory

        return free_memory()

    def others_processor_seconds(self) -> float:
        from .facts import busy_seconds

        return (busy_seconds() - sum(os.times()[:2])) / self.usable_processors()

    def prepare_terminal(self) -> None:
        from .files import prepare_standard_streams

        prepare_standard_streams()

    def is_closed_pipe(self, error: OSError) -> bool:
        return error.errno in {errno.EPIPE, errno.EINVAL}

    def is_device_name(self, name: str) -> bool:
        from .files import is_device_name

        return is_device_name(name)

    def name_problem(self, name: str) -> str | None:
        from .files import name_problem

        return name_problem(name)

    def is_locked(self, path: Path) -> bool:
        from .files import is_locked

        return is_locked(path)

    def replace_file(self, path: Path, new: Path) -> None:
        from .files import replace_file

        replace_file(path, new)
