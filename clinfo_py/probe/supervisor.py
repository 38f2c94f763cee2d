"""Workers: shared while all goes well, and one for each caller once that is in doubt."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..protocol import Answer, Leave, Result, Task
from ..report import Driver
from . import launch
from .connection import GRACE, Connection, Interrupted
from .faults import Fault
from .patience import Patience

Item = TypeVar("Item")
MOST_THREADS = 128
MOST_INTERRUPTIONS = 2


class Supervisor:
    """Owns every worker and temporary folder of one probe. `close` leaves none behind."""

    def __init__(self, patience: Patience, notify: Callable[[str], None], *, preload: bool) -> None:
        self.patience, self.notify, self.preload = patience, notify, preload
        self._connections: list[Connection] = []
        self._folders: list[Any] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def connect(self, loader: str, environment: dict[str, str], *, preload: bool) -> Connection:
        with self._lock:
            if self._is_closed:
                raise Fault("deadline", "", "the probe was interrupted")
            try:
                process = launch.start(loader, environment, preload=preload and self.preload)
            except OSError as error:
                raise Fault("internal", "", f"a worker could not start: {error.strerror}") from None
            self._connections.append(Connection(process, self.patience, self.notify))
            return self._connections[-1]

    def temporary_folder(self) -> Path:
        import tempfile

        folder = tempfile.TemporaryDirectory(prefix="clinfo-py-", ignore_cleanup_errors=True)
        self._folders.append(folder)
        return Path(folder.name)

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if len(items) < 2:
            return [work(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(MOST_THREADS) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                # The pool waits for its threads, and they for their workers.
                self.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for connection in self._connections:
            connection.kill()
        until = time.monotonic() + GRACE
        for connection in self._connections:
            connection.await_end(until)
        for folder in self._folders:
            folder.cleanup()


class Site:
    """A loader and an environment that together give a certain list of platforms."""

    def __init__(
        self,
        supervisor: Supervisor,
        environment: dict[str, str],
        drivers: Sequence[Driver] = (),
        loader: str = "system",
    ) -> None:
        self.supervisor, self.environment, self.drivers, self.loader = (
            supervisor,
            environment,
            drivers,
            loader,
        )
        # For each platform, the library that provides it.
        self.libraries: list[str | None] = []
        self.guilty_steps: set[str] = set()
        self.preloads = False
        self._connections: list[Connection] = []
        self._shared: Connection | None = None
        self._lock = threading.Lock()

    def private(self) -> Connection:
        connection = self.supervisor.connect(self.loader, self.environment, preload=self.preloads)
        self._connections.append(connection)
        return connection

    def shared(self) -> Connection:
        with self._lock:
            if not self._shared or not self._shared.is_alive:
                self._shared = self.private()
            return self._shared

    def unexplained(self) -> Fault | None:
        """A crash or hang that did not come back when each call was tried alone."""
        faults = (connection.unexplained for connection in self._connections)
        return next(
            (each for each in faults if each and not self.guilty_steps & {*each.step.split(" or ")}), None
        )

    def leave(self) -> Fault | None:
        """End the workers as an application ends, and tell whether the drivers survived that."""

        def leave(connection: Connection) -> Fault | None:
            try:
                connection.call(Leave(), "leaving")
            except Interrupted:
                pass
            except Fault as fault:
                return fault
            return None

        living = [connection for connection in self._connections if connection.is_alive]
        return next(filter(None, self.supervisor.side_by_side(leave, living)), None)

    def abandon(self) -> None:
        for connection in self._connections:
            connection.kill()


class Line:
    """One caller's way to a site. A Fault that it raises is its own, not a neighbour's."""

    def __init__(self, site: Site, label: str) -> None:
        self.site, self.label = site, label
        self._is_private = False
        self._connection: Connection | None = None

    def call(self, task: Task[Result], *, full_timeout: bool = False) -> Result:
        return self.call_for_answers(task, full_timeout=full_timeout)[0]

    def call_for_answers(
        self, task: Task[Result], *, full_timeout: bool = False
    ) -> tuple[Result, list[Answer]]:
        patience = self.site.supervisor.patience
        for attempt in range(1, 2 * MOST_INTERRUPTIONS + 1):
            if patience.is_over:
                raise Fault("deadline", "", patience.deadline_text)
            if not self._connection or not self._connection.is_alive:
                self._connection = self.site.private() if self._is_private else self.site.shared()
            try:
                return self._connection.call(task, self.label, full_timeout=full_timeout)
            except Interrupted as interruption:
                self._is_private |= interruption.is_suspect or attempt >= MOST_INTERRUPTIONS
            except Fault as fault:
                if fault.kind in {"crashed", "hung"}:
                    self.site.guilty_steps.add(fault.step)
                raise
        raise self.site.unexplained() or Fault("internal", "", "no worker stayed alive")

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection.is_alive
