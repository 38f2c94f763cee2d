"""Starting and killing a worker process. It imports little, so that a worker can start first."""

import contextlib
import os
import signal
import subprocess
import sys

BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[4:]; from clinfo_py.worker.main import main; main(*sys.argv[1:4])"
)
ENVIRONMENT = {
    # numpy's thread pool takes longer to start than anything that it would be used for.
    "OPENBLAS_NUM_THREADS": "1",
    # pyopencl's cache fails without a writable home. Drivers have caches of their own.
    "PYOPENCL_NO_CACHE": "1",
    "PYTHONWARNINGS": "ignore",
}


class Process:
    """`loader` is "system", "bundled" or a path. With `preload` the worker imports pyopencl meanwhile."""

    def __init__(self, loader: str, environment: dict[str, str], *, preload: bool) -> None:
        their_lifeline, self._lifeline = os.pipe()
        arguments = [loader, "preload" if preload else "", str(their_lifeline), *_import_path()]
        # An empty value removes a variable. ocl-icd 2.3.5 corrupts its heap on an empty OCL_ICD_FILENAMES.
        merged = os.environ | ENVIRONMENT | environment
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: value for name, value in merged.items() if value or name not in environment},
            pass_fds=() if sys.platform == "win32" else (their_lifeline,),
            start_new_session=True,
        )
        os.close(their_lifeline)

    def kill(self) -> None:
        """Kill the worker and whatever a driver started, without waiting: some hangs survive SIGKILL."""
        if self._lifeline < 0:
            return
        lifeline, self._lifeline = self._lifeline, -1
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self.child.kill()
            else:
                os.killpg(self.child.pid, signal.SIGKILL)
        os.close(lifeline)


def _import_path() -> list[str]:
    """This process's, without the current folder, where a stray numpy.py could be."""
    package_folder = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
    try:
        here = os.getcwd()  # noqa: PTH109
    except OSError:
        here = ""
    return [
        *(entry for entry in sys.path if entry not in {"", ".", here} or entry.endswith("-packages")),
        package_folder,
    ]


_started_early: list[Process] = []


def start_early(*, preload: bool) -> None:
    """Let the first worker's imports overlap this process's. It loads no driver until it is asked to."""
    _started_early.append(Process("system", {}, preload=preload))


def start(loader: str, environment: dict[str, str], *, preload: bool) -> Process:
    if _started_early and loader == "system" and not environment:
        return _started_early.pop()
    return Process(loader, environment, preload=preload)


def discard_unused() -> None:
    while _started_early:
        process = _started_early.pop()
        process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.child.wait(1)
