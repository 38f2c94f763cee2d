"""What clinfo-py needs from an operating system. A method with a body is the default."""

from __future__ import annotations

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, NoReturn

if TYPE_CHECKING:
    import ctypes
    from pathlib import Path

    from ..report import Driver, Host, Loader
    from ..report.host import DriverState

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
    # The function that opens a library, as a finding names it.
    library_opener = "dlopen"
    # The library of the `cpu` extra, below an environment's prefix.
    embedded_runtime = "lib/libintelocl.so"
    # Whether a worker may start to load the drivers before it is asked to.
    can_load_drivers_ahead = True
    has_sysfs = True
    shell_expands_wildcards = True

    # Finding drivers

    def describe_loader(self, path: str) -> Loader:
        """Return which variables the loader at `path` honours, and where it looks for drivers."""
        from ..host.icd_files import describe_loader

        return describe_loader(path)

    def registered_drivers(self, loader: Loader) -> list[Driver]:
        """Return the drivers that `loader` is told to load, in its order."""
        from ..host.icd_files import registered_drivers

        return registered_drivers(loader)

    def restricted_environment(
        self, drivers: Sequence[Driver], new_folder: Callable[[], Path]
    ) -> dict[str, str]:
        """Return the variables under which a worker loads only `drivers`."""
        from ..host.icd_files import restricted_environment

        return restricted_environment(drivers, new_folder())

    def environment_for_library(self, library: str) -> dict[str, str]:
        """Return the variables under which pyopencl's loader loads one library, registered or not."""
        return {"OCL_ICD_VENDORS": library, "OCL_ICD_FILENAMES": ""}

    def prepare_loader(self, loader: ctypes.CDLL) -> bool:
        """Have a worker's loader obey the variables of those two methods. Return False if it cannot."""
        return True

    def loader_of(self, extension: str) -> ctypes.CDLL:
        """Return the loader that a loaded extension module is linked with."""
        import ctypes

        # A lookup in the module goes on to the libraries that it needs.
        return ctypes.CDLL(extension)

    def share_loader(self, loader: ctypes.CDLL, extension: str) -> None:  # noqa: B027
        """Keep a loaded extension module to the drivers of `loader`, if opening that globally has not."""

    @abstractmethod
    def open_driver(self, name: str) -> ctypes.CDLL | tuple[DriverState, str]:
        """Open a driver as a loader does. If that fails, return the driver's state and its detail."""

    def other_loaders(self, own: str) -> list[str]:
        """Return the paths of the installed loaders other than `own`."""
        return []

    def is_loader_absent(self, error: OSError) -> bool:
        """Return whether the error from opening the loader means that there is none, and not a broken one."""
        return True

    def loader_problem(self, error: OSError) -> str:
        """Return why the loader, which is there, could not be opened."""
        return str(error)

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

    def status_after_leaving(self, status: int, output: bytes) -> int:
        """Return how a worker ended after `leave`, given its exit status and the last of its output."""
        return status

    # The same, in the worker

    def prepare_worker(self, lifeline: int, report_exit: Callable[[int], None]) -> None:  # noqa: B027
        """Arrange that this worker ends with the command, and that the command learns how it ended."""

    def leave(self) -> None:
        """Exit as an application does, so that the drivers' exit handlers run."""
        self.c_library().exit(0)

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

    def running_near(self, address: str) -> AbstractContextManager[None]:
        """Return a context in which this thread's new memory comes from the NUMA node of this card."""
        return nullcontext()

    def others_processor_seconds(self) -> float:
        """Return a running total of other processes' time, per processor that this one may use."""
        return 0

    def process_limits(self) -> dict[str, int]:
        """Return this process's limits, under the flags and in the units of `ulimit`."""
        return {}

    # Files and terminals

    def prepare_terminal(self) -> None:  # noqa: B027
        """Have the terminal obey escape sequences."""

    def is_closed_pipe(self, error: OSError) -> bool:
        """Return whether an error in writing means that the reader has gone."""
        return isinstance(error, BrokenPipeError)

    def is_device_name(self, name: str) -> bool:
        """Return whether a name stands for a device or a pipe that is in no folder."""
        return False

    def name_problem(self, name: str) -> str | None:
        """Return why no ordinary file can have this name."""
        return None

    def is_locked(self, path: Path) -> bool:
        """Return whether another program keeps an existing file from being written."""
        return False

    def replace_file(self, path: Path, new: Path) -> None:
        """Put the file `new` in the place of `path`, if that exists or not."""
        new.replace(path)

    def change_owner(self, descriptor: int, user: int, group: int) -> None:  # noqa: B027
        """Give an open file to a user and a group."""
