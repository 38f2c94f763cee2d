"""Owns every worker and temporary folder of one run."""

import errno
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from . import process
from .connection import GRACE, TICK, Connection
from .faults import Fault
from .timeouts import TimeoutBudget

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 128
LIMIT_ERRORS = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN}


class Supervisor:
    """Starts workers and makes temporary folders. `close` leaves none of either behind.

    `notify` gets a line of progress, from any thread. With `preload`, workers import pyopencl while they
    start. Every worker gets the variables in `environment`.
    """

    def __init__(self, budget: TimeoutBudget, notify: Callable[[str], None], *, preload: bool) -> None:
        self.budget, self.notify, self.preload = budget, notify, preload
        self.environment: dict[str, str] = {}
        self._connections: list[Connection] = []
        self._folders: list[Any] = []
        self._lock = threading.Lock()
        self.is_closed = False

    def connect(self, loader: str, environment: dict[str, str], *, preload: bool) -> Connection:
        """Start a worker, or raise Fault."""
        with self._lock:
            if self.is_closed:
                raise Fault("deadline", "the run was interrupted")
            try:
                worker = process.start(
                    loader, self.environment | environment, preload=preload and self.preload
                )
            except OSError as error:
                text = f"a worker could not start: {error.strerror}"
                raise Fault("limit" if error.errno in LIMIT_ERRORS else "internal", text) from None
            try:
                self._connections.append(Connection(worker, self.budget, self.notify))
            except RuntimeError:
                worker.kill()
                raise Fault("limit", "a thread could not start, for lack of memory or of processes") from None
            return self._connections[-1]

    def temporary_folder(self) -> Path:
        import tempfile

        folder = tempfile.TemporaryDirectory(prefix="clinfo-py-", ignore_cleanup_errors=True)
        self._folders.append(folder)
        return Path(folder.name)

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Call `work` for each item, each in a thread of its own, and return the results in order."""
        if len(items) < 2:
            return [work(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor, wait

        with ThreadPoolExecutor(MOST_THREADS) as pool:
            try:
                results = []
                for future in [pool.submit(work, item) for item in items]:
                    # On Windows, Ctrl-C does not interrupt a wait.
                    while wait([future], TICK).not_done:
                        pass
                    results.append(future.result())
                return results
            except BaseException:
                # The pool waits for its threads, and they for their workers.
                self.close()
                raise

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
        for connection in self._connections:
            connection.kill()
        until = time.monotonic() + GRACE
        for connection in self._connections:
            connection.await_end(until)
        for folder in self._folders:
            folder.cleanup()
