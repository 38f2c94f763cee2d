"""Turns the signals that end a process into an exception, so that workers and files are cleaned up."""

import math
import signal
import time

ENDING = ("SIGINT", "SIGBREAK", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGALRM", "SIGXCPU", "SIGUSR1", "SIGUSR2")
# For this long after a signal, further ones are ignored so that they cannot cut the cleanup short.
CLEANUP_SECONDS = 5

_ignored_until = -math.inf


class Stopped(BaseException):
    """The process received a signal that asks it to end."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)
        self.reason = f"The run was stopped by {self.signal.name} before it finished."
        self.status = 128 + number


def install() -> None:
    """Raise Stopped in the main thread on each signal that the parent did not ignore, as nohup does."""
    for number in signal.Signals:
        if number.name in ENDING and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def ignore_from_now() -> None:
    """Ignore these signals for good. Only the recording of a failure is left to do."""
    global _ignored_until
    _ignored_until = math.inf


def _stop(number: int, frame: object) -> None:
    global _ignored_until
    if time.monotonic() >= _ignored_until:
        _ignored_until = time.monotonic() + CLEANUP_SECONDS
        raise Stopped(number)
