"""A time limit on reading and writing, which can block for ever on a FIFO or a pipe."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
# Even after the deadline, a reader that is ready gets this long to take the result.
GRACE_SECONDS = 0.5


class Deadline:
    """A moment, `seconds` from now, after which no more waiting is done. With None, there is no limit."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._start = time.monotonic()

    def remaining(self) -> float | None:
        if self.seconds is None:
            return None
        return max(self._start + self.seconds - time.monotonic(), GRACE_SECONDS)

    def wait_for(self, work: Callable[[], Result]) -> Result:
        """Return what `work` returns, or raise TimeoutError and leave it blocked in its thread."""
        if self.seconds is None:
            return work()
        results: list[Result] = []
        errors: list[Exception] = []

        def attempt() -> None:
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        end = time.monotonic() + (self.remaining() or 0)
        # In short waits, since on Windows Ctrl-C does not interrupt one.
        while thread.is_alive() and (left := end - time.monotonic()) > 0:
            thread.join(min(left, GRACE_SECONDS))
        if errors:
            raise errors[0]
        if not results:
            raise TimeoutError(0, f"the other end was not ready within the deadline of {self.seconds:g} s")
        return results[0]
