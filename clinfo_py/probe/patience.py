"""How long a driver may stall."""

import math
import threading
import time

SLACK = 0.5
SHORTEST_LIMIT = 0.1


class Patience:
    """Allows each stall half of what is left of three timeouts, so that no number of hangs takes longer."""

    def __init__(self, timeout: float, deadline: float | None) -> None:
        self.timeout = timeout
        self.deadline_text = f"the deadline of {deadline or 0:g} s has passed"
        self._end = time.monotonic() + (deadline or math.inf)
        self._lost = 0.0
        self._counted_until = 0.0
        self._lock = threading.Lock()

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self._end

    @property
    def is_nearly_spent(self) -> bool:
        return self.limit() < self.timeout / 2

    def limit(self) -> float:
        left = 3 * self.timeout + SLACK - self._lost
        return min(self.timeout, max(left / 2, SHORTEST_LIMIT))

    def record_restart(self, since: float) -> None:
        """After a hang, starting new workers is part of its cost. For many devices it is the larger part."""
        if self._lost:
            self.record_stall(since)

    def record_stall(self, since: float) -> None:
        """Stalls that overlap count once."""
        with self._lock:
            now = time.monotonic()
            self._lost += now - max(since, self._counted_until)
            self._counted_until = now
