"""Workers that see the same platforms.

Callers share one while all goes well, and get their own when in doubt.
"""

import threading
from collections.abc import Callable, Sequence

from ..protocol import Leave, Result, Streamed, StreamingTask, Task
from ..report import Driver
from .connection import Connection, OnItem, WorkerEnded
from .faults import Fault
from .supervisor import Supervisor

# A client whose shared worker has ended this many times during one call gets a worker of its own.
MOST_INTERRUPTIONS = 2


class WorkerPool:
    """The workers that are started with one loader and one environment, and so load the same `drivers`."""

    def __init__(
        self,
        supervisor: Supervisor,
        environment: dict[str, str],
        drivers: Sequence[Driver] = (),
        loader: str = "system",
    ) -> None:
        self.supervisor = supervisor
        self.environment = environment
        self.drivers = drivers
        self.loader = loader
        # For each platform, the library that provides it.
        self.libraries: list[str | None] = []
        # The names of the steps that have been shown to kill a worker.
        self.fatal_steps: set[str] = set()
        self.preloads = False
        self._connections: list[Connection] = []
        self._shared: Connection | None = None
        self._lock = threading.Lock()

    def new_worker(self) -> Connection:
        connection = self.supervisor.connect(self.loader, self.environment, preload=self.preloads)
        self._connections.append(connection)
        return connection

    def shared_worker(self) -> Connection:
        with self._lock:
            if not self._shared or not self._shared.is_alive:
                self._shared = self.new_worker()
            return self._shared

    def unexplained_fault(self) -> Fault | None:
        """Return a crash or hang that did not come back when each call was tried alone."""
        for fault in filter(None, (connection.unexplained for connection in self._connections)):
            # Where no call was under way, any fatal one may account for it.
            if not self.fatal_steps.intersection([step.name for step in fault.steps] or self.fatal_steps):
                return fault
        return None

    def leave(self) -> Fault | None:
        """End the workers as an application ends, and return any fault of the drivers at exit."""

        def leave(connection: Connection) -> Fault | None:
            try:
                connection.call(Leave(), "leaving", None, full_timeout=False)
            except WorkerEnded:
                pass
            except Fault as fault:
                return fault
            return None

        living = [connection for connection in self._connections if connection.is_alive]
        return next(filter(None, self.supervisor.side_by_side(leave, living)), None)

    def kill(self) -> None:
        for connection in self._connections:
            connection.kill()


class PoolClient:
    """Runs the tasks of one caller, such as one device, in a pool's workers.

    When a shared worker dies of an unknown cause, the task is run again in a worker of the client's own. So a
    Fault that a call raises is this caller's, and not a neighbour's. `label` names the caller in progress
    lines.
    """

    def __init__(self, pool: WorkerPool, label: str, *, own_worker: bool = False) -> None:
        self.pool, self.label = pool, label
        self._has_own_worker = own_worker
        self._connection: Connection | None = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection.is_alive

    def disconnect(self) -> None:
        """End the worker, so that the next call starts a new one."""
        if self._connection:
            self._connection.kill()

    def call(self, task: Task[Result], *, full_timeout: bool = False) -> Result:
        """Return the task's result, or raise Fault."""
        return self._call(task, None, full_timeout)

    def stream(
        self,
        task: StreamingTask[Result, Streamed],
        on_item: Callable[[Streamed], None],
        *,
        full_timeout: bool = False,
    ) -> Result:
        """Do as `call` does, and pass each item to `on_item`.

        A task that is run again sends its items again.
        """
        return self._call(task, on_item, full_timeout)

    def _call(self, task: Task[Result], on_item: OnItem | None, full_timeout: bool) -> Result:
        budget = self.pool.supervisor.budget
        for attempt in range(1, 2 * MOST_INTERRUPTIONS + 1):
            if budget.is_past_deadline:
                raise Fault("deadline", budget.deadline_text)
            if not self._connection or not self._connection.is_alive:
                self._connection = (
                    self.pool.new_worker() if self._has_own_worker else self.pool.shared_worker()
                )
            try:
                return self._connection.call(task, self.label, on_item, full_timeout=full_timeout)
            except WorkerEnded as ended:
                self._has_own_worker |= ended.is_suspect or attempt >= MOST_INTERRUPTIONS
            except Fault as fault:
                if fault.killed_worker:
                    self.pool.fatal_steps.update(step.name for step in fault.steps)
                raise
        raise self.pool.unexplained_fault() or Fault("internal", "no worker stayed alive")
