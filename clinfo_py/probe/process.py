"""Starts and kills a worker process. It imports little, so that a worker can start first."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterable
from typing import Literal

from ..systems import system

# What a worker can do before it is asked: load the drivers, start NVML, and import pyopencl.
Ahead = Literal["drivers", "nvml", "tests"]

BOOTSTRAP = (
    # By default, the collector takes a tenth of the time of the imports.
    "import gc, sys; gc.set_threshold(100_000); sys.path[:] = sys.argv[4:]; "
    "from clinfo_py.worker_main import main; main(*sys.argv[1:4])"
)
ENVIRONMENT = {
    # numpy's thread pool takes longer to start than anything that it would be used for.
    "OPENBLAS_NUM_THREADS": "1",
    # pyopencl's cache fails without a writable home. Drivers have caches of their own.
    "PYOPENCL_NO_CACHE": "1",
    "PYTHONWARNINGS": "ignore",
}


class WorkerProcess:
    """A running worker. `loader` is "system", "bundled" or a path."""

    def __init__(self, loader: str, environment: dict[str, str], ahead: Iterable[Ahead]) -> None:
        self.ahead = frozenset(each for each in ahead if each != "drivers" or system.can_load_drivers_ahead)
        self.environment = environment
        # An empty value removes a variable. ocl-icd 2.3.5 corrupts its heap on an empty OCL_ICD_FILENAMES.
        merged = os.environ | ENVIRONMENT | environment
        variables = {name: value for name, value in merged.items() if value or name not in environment}
        their_lifeline, self._lifeline = os.pipe()
        arguments = [loader, ",".join(self.ahead), str(their_lifeline), *_import_path()]
        try:
            self.child = system.start_worker(
                [sys.executable, "-P", "-c", BOOTSTRAP, *arguments], variables, their_lifeline
            )
        except OSError:
            os.close(self._lifeline)
            raise
        finally:
            os.close(their_lifeline)

    def kill(self) -> None:
        """Kill the worker and whatever a driver started, without waiting: some hangs survive SIGKILL."""
        if self._lifeline < 0:
            return
        lifeline, self._lifeline = self._lifeline, -1
        with contextlib.suppress(OSError):
            system.kill_worker(self.child)
        os.close(lifeline)


def _import_path() -> list[str]:
    """Return this process's import path without the current folder, where a stray numpy.py could be."""
    package_folder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
    try:
        here = os.getcwd()  # noqa: PTH109
    except OSError:
        here = ""
    return [
        *(entry for entry in sys.path if entry not in {"", ".", here} or entry.endswith("-packages")),
        package_folder,
    ]


_started_early: list[WorkerProcess] = []


def start_early(ahead: Iterable[Ahead], environment: dict[str, str]) -> None:
    """Start the first worker now, so that what it does `ahead` overlaps this process's imports."""
    # If it cannot start, the next attempt fails likewise and becomes a finding.
    with contextlib.suppress(OSError):
        _started_early.append(WorkerProcess("system", environment, ahead))


def start(loader: str, environment: dict[str, str], *, preload: bool) -> WorkerProcess:
    """Return the worker that was started early if it suits, and otherwise a new one."""
    if _started_early and loader == "system" and environment == _started_early[-1].environment:
        return _started_early.pop()
    return WorkerProcess(loader, environment, ["tests"] if preload else [])


def discard_unused() -> None:
    while _started_early:
        process = _started_early.pop()
        process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.child.wait(1)
