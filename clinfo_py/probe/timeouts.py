"""How long a driver may stall."""

import math
import threading
import time

SLACK = 0.5
SHORTEST_LIMIT = 0.1


class TimeoutBudget:
    """The time limits of one run: the deadline for all of it, and a budget of three timeouts for stalls.

    Each stall is allowed half of what is left of the budget, so that no number of hangs can exceed it.
    """

    def __init__(self, timeout: float, deadline: float | None) -> None:
        self.timeout = timeout
        self.deadline_text = f"the deadline of {deadline or 0:g} s has passed"
        self._end = time.monotonic() + (deadline or math.inf)
        self._spent = 0.0
        self._counted_until = 0.0
        self._lock = threading.Lock()

    @property
    def is_past_deadline(self) -> bool:
        return time.monotonic() >= self._end

    @property
    def is_nearly_spent(self) -> bool:
        return self.limit() < self.timeout / 2

    def limit(self) -> float:
        """Return the seconds that the next stall is allowed."""
        left = 3 * self.timeout + SLACK - self._spent
        return min(self.timeout, max(left / 2, SHORTEST_LIMIT))

    def record_restart(self, since: float) -> None:
        """Count the start of a worker against the budget, if a hang has made it necessary."""
        if self._spent:
            self.record_stall(since)

    def record_stall(self, since: float) -> None:
        """Count the time from `since` until now against the budget. Stalls that overlap count once."""
        with self._lock:
            now = time.monotonic()
            self._spent += now - max(since, self._counted_until)
            self._counted_until = now
