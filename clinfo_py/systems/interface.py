"""What clinfo-py needs from an operating system. A method with a body is the default."""

from __future__ import annotations

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, NoReturn

if TYPE_CHECKING:
    import ctypes

    from ..report import Driver, Host, Loader

GL_CONTEXT = 0x2008


class GlBackend(NamedTuple):
    """A way to get an OpenGL context. `name` is moderngl's, and None stands for its default.

    `getters` maps each OpenCL context property to the calls of `library` that give its value, in order.
    """

    name: str | None
    library: str
    getters: Mapping[int, tuple[str, ...]]


class System(ABC):
    loader_name: str
    gl_backends: tuple[GlBackend, ...]

    # Finding drivers

    def registered_drivers(self, loader: Loader) -> list[Driver]:
        """Return the drivers that `loader` is told to load, in its order."""
        from ..host.icd_files import registered_drivers

        return registered_drivers(loader)

    def other_loaders(self, own: str) -> list[str]:
        """Return the paths of the installed loaders other than `own`."""
        return []

    def is_loader_absent(self, error: OSError) -> bool:
        """Return whether the error from opening the loader means that there is none, and not a broken one."""
        return True

    def library_of(self, function: object) -> str:
        """Return the path of the library that holds a ctypes function."""
        return self.loader_name

    def loaded_library(self, name: str) -> ctypes.CDLL | None:
        """Return a library if this process has already loaded it."""
        return None

    @abstractmethod
    def c_library(self) -> ctypes.CDLL:
        """Return the C library. Where the system can preload libraries, a lookup in it finds those first."""

    # Starting and ending workers, in the command

    @abstractmethod
    def start_worker(
        self, command: Sequence[str], environment: Mapping[str, str], lifeline: int
    ) -> subprocess.Popen[bytes]:
        """Start a worker with three pipes. `lifeline` is a pipe that closes when this process ends."""

    @abstractmethod
    def kill_worker(self, worker: subprocess.Popen[bytes]) -> None:
        """Kill a worker and whatever it started, without waiting."""

    def describe_exit(self, status: int) -> str:
        """Return how a process ended, as the end of a sentence."""
        return f"ended the process with exit status {status}"

    # The same, in the worker

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:  # noqa: B027
        """Arrange that this worker ends with the command, and that the command learns how it ended."""

    @abstractmethod
    def end_worker(self) -> NoReturn:
        """End this worker at once, with whatever it started."""

    # Host facts

    @abstractmethod
    def describe_host(self) -> Host: ...

    def investigate(self, host: Host, addresses: Sequence[str]) -> Host:
        """Return `host` with the slower facts that explain why the GPUs at these addresses are in trouble."""
        return host

    def free_memory(self) -> int | None:
        """Return the bytes of the host's memory that this process may still take."""
        return None

    def usable_processors(self) -> int:
        """Return how many processors this process can keep busy."""
        return os.cpu_count() or 1

    def others_processor_seconds(self) -> float:
        """Return a running total of other processes' time, per processor that this one may use."""
        return 0

    def process_limits(self) -> dict[str, int]:
        """Return this process's limits, under the flags and in the units of `ulimit`."""
        return {}

    # Files

    def change_owner(self, descriptor: int, user: int, group: int) -> None:  # noqa: B027
        """Give an open file to a user and a group."""
