"""One worker as its supervisor sees it: calls that end in a result or a Fault, and never wait for ever."""

import contextlib
import itertools
import queue
import signal
import threading
import time
from collections.abc import Callable
from io import BufferedReader
from typing import Any, Literal, cast, get_args

import msgspec

from ..protocol import Answer, Leave, Reply, Result, Step, Task, encode, read_message
from .faults import Fault
from .launch import Process
from .patience import Patience

TICK = 0.05
# A longer gap between two ticks means that this process was suspended, not that the worker stalled.
SUSPENSION = 1
NOTICE_AFTER = 2
OWN_WORK_LIMIT = 60
KEPT_OUTPUT = 4096
LONGEST_LINE = 16 << 20
# How long to wait for the last words of a worker that has ended, and for a killed one to go.
GRACE = 0.25


class Interrupted(Exception):
    """The worker ended during this call, and another call may have caused that."""

    def __init__(self, *, is_suspect: bool) -> None:
        self.is_suspect = is_suspect


class Call:
    def __init__(self, number: int) -> None:
        self.step = Step(number, "starting a worker", own=True)
        self.since = time.monotonic()
        self.limit = 0.0
        self.answers: list[Answer] = []
        self.outcome: Reply | Fault | Interrupted | None = None
        self.done = threading.Event()

    def end(self, outcome: Reply | Fault | Interrupted) -> None:
        self.outcome = outcome
        self.done.set()


class Connection:
    def __init__(self, process: Process, patience: Patience, notify: Callable[[str], None]) -> None:
        self._process, self._patience, self._notify = process, patience, notify
        self._numbers = itertools.count()
        self._calls: dict[int, Call] = {}
        self._lock = threading.Lock()
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._output = b""
        self._leaving: Call | None = None
        self._has_started = False
        self.is_alive = True
        # A crash or hang for which no one call could be blamed.
        self.unexplained: Fault | None = None
        self._readers = [_start(self._read_results), _start(self._read_output)]
        _start(self._write_requests)
        self._watcher = _start(self._watch)

    def call(
        self, task: Task[Result], label: str, *, full_timeout: bool = False
    ) -> tuple[Result, list[Answer]]:
        call = self._send(task)
        self._wait(call, label, full_timeout)
        if not isinstance(call.outcome, Reply):
            raise cast(Exception, call.outcome)
        if failure := call.outcome.failure:
            raise Fault(failure.kind, call.step.name, failure.text, failure.evidence, call.answers)
        return msgspec.json.decode(call.outcome.result, type=_result_type(task)), call.answers

    def kill(self) -> None:
        with self._lock:
            self.is_alive = False
            self._process.kill()
            calls, self._calls = self._calls, {}
        for call in calls.values():
            call.end(Interrupted(is_suspect=False))

    def await_end(self, until: float) -> None:
        self._watcher.join(max(until - time.monotonic(), 0))

    def _send(self, task: Task[Any]) -> Call:
        with self._lock:
            if not self.is_alive:
                raise Interrupted(is_suspect=False)
            number = next(self._numbers)
            call = self._calls[number] = Call(number)
            if isinstance(task, Leave):
                self._leaving = call
        self._requests.put(encode((number, task)))
        return call

    def _wait(self, call: Call, label: str, full_timeout: bool) -> None:
        awake_since = last_tick = time.monotonic()
        has_notified = False
        while not call.done.wait(TICK):
            now = time.monotonic()
            awake_since, last_tick = now if now - last_tick > SUSPENSION else awake_since, now
            since = max(call.since, awake_since)
            limit = self._patience.timeout if full_timeout else call.limit
            allowed = max(limit, OWN_WORK_LIMIT) if call.step.own else limit
            if self._patience.is_over:
                self._end("deadline", f"was cut short: {self._patience.deadline_text}", [call])
            elif now - since >= allowed:
                if not full_timeout:
                    self._patience.record_stall(since)
                self._give_up(now - allowed / 2, allowed)
            elif now - since >= NOTICE_AFTER:
                has_notified = True
                self._notify(f"{label}: waiting for {call.step.name} ({now - since:.0f} s of {allowed:.3g})")
        if has_notified:
            self._notify("")

    def _give_up(self, stalled_before: float, waited: float) -> None:
        """Any call that has stalled for long may hold a lock for which the others wait."""
        suspects = [call for call in list(self._calls.values()) if call.since <= stalled_before]
        if suspects:
            self._end("hung", f"timed out: no answer in {waited:.3g} s", suspects)

    def _end(
        self, kind: Literal["crashed", "hung", "deadline"], what_happened: str, suspects: list[Call]
    ) -> None:
        with self._lock:
            if not self.is_alive:
                return
            self.is_alive = False
            self._process.kill()
            calls, self._calls = self._calls, {}
        evidence = self._output.decode(errors="backslashreplace").split("\n")
        suspects = [call for call in suspects if call in calls.values()]
        if len(suspects) == 1:
            culprit = calls.pop(suspects[0].step.call)
            step = culprit.step
            is_ours = step.own and kind != "deadline"
            culprit.end(
                Fault(
                    "internal" if is_ours else kind,
                    step.name,
                    f"{step.name} {what_happened}",
                    evidence,
                    culprit.answers,
                )
            )
        elif kind != "deadline":
            steps = " or ".join(sorted({call.step.name for call in suspects})) or "a thread of the driver's"
            self.unexplained = Fault(kind, steps, f"{steps} {what_happened}", evidence)
        for call in calls.values():
            call.end(Interrupted(is_suspect=call in suspects))

    def _watch(self) -> None:
        status = self._process.child.wait()
        # A driver's child may still hold the pipes.
        with self._lock:
            self._process.kill()
        for reader in self._readers:
            reader.join(GRACE)
        self._requests.put(b"")
        leaving = self._leaving
        if leaving and leaving.step.name == "exit" and status == 0:
            self.is_alive = False
            leaving.end(Reply(leaving.step.call))
        else:
            self._end("crashed", _describe_status(status), list(self._calls.values()))

    def _read_results(self) -> None:
        with cast(BufferedReader, self._process.child.stdout) as pipe:
            while line := pipe.readline(LONGEST_LINE):
                message = read_message(line)
                if message is None:
                    self._keep_output(line)
                elif call := self._calls.get(message.call):
                    self._deliver(call, message)

    def _deliver(self, call: Call, message: Step | Answer | Reply) -> None:
        if isinstance(message, Answer):
            call.answers.append(message)
        elif isinstance(message, Step):
            if not self._has_started:
                self._has_started = True
                self._patience.record_restart(call.since)
            call.since, call.limit, call.step = time.monotonic(), self._patience.limit(), message
        else:
            with self._lock:
                if self._calls.pop(message.call, None):
                    call.end(message)

    def _read_output(self) -> None:
        with cast(BufferedReader, self._process.child.stderr) as pipe:
            while chunk := pipe.read1():
                self._keep_output(chunk)

    def _keep_output(self, chunk: bytes) -> None:
        self._output = (self._output + chunk)[-KEPT_OUTPUT:]

    def _write_requests(self) -> None:
        """In a thread of its own, since a worker that has stopped reading would block the writer."""
        with contextlib.suppress(OSError), cast(Any, self._process.child.stdin) as pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _result_type(task: Task[Any]) -> Any:
    return get_args(cast(Any, task).__orig_bases__[0])[0]


def _describe_status(status: int) -> str:
    if status >= 0:
        return f"ended the process with exit status {status}"
    names = {member.value: member.name for member in signal.Signals}
    return f"crashed with {names.get(-status, f'signal {-status}')}"
