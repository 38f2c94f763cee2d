"""The command's end of one worker: calls that end in a result or a Fault, and never wait for ever."""

import contextlib
import itertools
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from io import BufferedReader
from typing import Any, Literal, cast

import msgspec

from ..protocol import (
    EXIT_STEP,
    Exited,
    Item,
    Leave,
    Measure,
    Reply,
    Result,
    Step,
    Task,
    encode,
    read_message,
    task_types,
)
from ..systems import system
from .faults import Fault
from .process import WorkerProcess
from .timeouts import TimeoutBudget

TICK = 0.05
# A longer gap between two ticks means that this process was suspended, not that the worker stalled.
SUSPENSION = 1
NOTICE_AFTER = 2
OWN_WORK_LIMIT = 60
KEPT_OUTPUT = 4096
LONGEST_LINE = 16 << 20
# How long to wait for the last words of a worker that has ended, and for a killed one to go.
GRACE = 0.25

OnItem = Callable[[Any], None]


class WorkerEnded(Exception):
    """The worker ended during a call that is not known to be the cause. A suspect call may be."""

    def __init__(self, *, is_suspect: bool) -> None:
        self.is_suspect = is_suspect


class PendingCall:
    """A task that was sent: its latest step and when that began, its undelivered items, and its outcome."""

    def __init__(self, number: int, task: Task[Any]) -> None:
        self.task = task
        self.step = Step(number, "starting a worker", own=True)
        self.since = time.monotonic()
        self.limit = 0.0
        self.items: deque[Item] = deque()
        self.outcome: Reply | Fault | WorkerEnded | None = None
        self.done = threading.Event()

    @property
    def is_short(self) -> bool:
        """Whether its step is planned to last a moment, so that no queue of such steps fills a timeout."""
        return isinstance(self.task, Measure) and self.step.function != "clBuildProgram"

    def end(self, outcome: Reply | Fault | WorkerEnded) -> None:
        self.outcome = outcome
        self.done.set()


class Connection:
    """Sends tasks to one worker, reads what it says, and kills it when a call stalls."""

    def __init__(self, process: WorkerProcess, budget: TimeoutBudget, notify: Callable[[str], None]) -> None:
        self._process, self._budget, self._notify = process, budget, notify
        self._numbers = itertools.count()
        self._calls: dict[int, PendingCall] = {}
        self._lock = threading.Lock()
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._output = b""
        self._leaving: PendingCall | None = None
        self._reported_status: int | None = None
        self._has_started = False
        self._is_logged = os.environ.get("CLINFO_PY_DEBUG", "0") not in {"", "0"}
        self.is_alive = True
        # A crash or hang for which no one call could be blamed.
        self.unexplained: Fault | None = None
        self._readers = [_start(self._read_results), _start(self._read_output)]
        _start(self._write_requests)
        self._watcher = _start(self._watch)

    def call(self, task: Task[Result], label: str, on_item: OnItem | None, *, full_timeout: bool) -> Result:
        """Run a task and return its result, or raise Fault or WorkerEnded.

        `on_item` gets the task's streamed items, in this thread and within a tick of their arrival. With
        `full_timeout`, a stall is allowed the whole timeout and is not counted against the budget.
        """
        result_type, *item_type = task_types(task)
        call = self._send(task)

        def deliver_items() -> None:
            while on_item and call.items:
                on_item(msgspec.json.decode(call.items.popleft().value, type=item_type[0]))

        self._wait(call, label, deliver_items, full_timeout)
        deliver_items()
        if not isinstance(call.outcome, Reply):
            raise cast(Exception, call.outcome)
        if failure := call.outcome.failure:
            raise Fault(
                failure.kind,
                failure.text,
                failure.evidence,
                function=failure.function,
                is_out_of_memory=failure.is_out_of_memory,
            )
        return cast(Result, msgspec.json.decode(call.outcome.result, type=result_type))

    def post(self, task: Task[None]) -> None:
        """Send a task whose reply nobody awaits, and which is never blamed for a crash."""
        self._requests.put(encode((next(self._numbers), task)))

    def cut_short(self) -> None:
        """Kill the worker. Its one call ends in a Fault, where `kill` would have it tried again."""
        self._end("deadline", "was cut short", list(self._calls.values()))

    def kill(self) -> None:
        with self._lock:
            self.is_alive = False
            self._process.kill()
            calls, self._calls = self._calls, {}
        for call in calls.values():
            call.end(WorkerEnded(is_suspect=False))

    def await_end(self, until: float) -> None:
        self._watcher.join(max(until - time.monotonic(), 0))

    def last_words(self) -> list[str]:
        """Kill the worker, and return the last lines that were printed in it."""
        self.kill()
        self.await_end(time.monotonic() + 2 * GRACE)
        return self._output.decode(errors="backslashreplace").split("\n")

    def _send(self, task: Task[Any]) -> PendingCall:
        with self._lock:
            if not self.is_alive:
                raise WorkerEnded(is_suspect=False)
            number = next(self._numbers)
            call = self._calls[number] = PendingCall(number, task)
            if isinstance(task, Leave):
                self._leaving = call
        self._log("<-", f"{number} {type(task).__name__}".encode())
        self._requests.put(encode((number, task)))
        return call

    def _wait(self, call: PendingCall, label: str, each_tick: Callable[[], None], full_timeout: bool) -> None:
        awake_since = last_tick = time.monotonic()
        has_notified = False
        while not call.done.wait(TICK):
            each_tick()
            now = time.monotonic()
            awake_since, last_tick = now if now - last_tick > SUSPENSION else awake_since, now
            since = max(call.since, awake_since)
            limit = self._budget.timeout if full_timeout else call.limit
            allowed = max(limit, OWN_WORK_LIMIT) if call.step.own else limit
            if self._budget.is_past_deadline:
                self._end("deadline", f"was cut short: {self._budget.deadline_text}", [call])
            elif now - since >= allowed:
                if not full_timeout:
                    self._budget.record_stall(since)
                self._end_for_stall(now - allowed / 2, allowed)
            elif now - since >= NOTICE_AFTER:
                has_notified = True
                self._notify(f"{label}: waiting for {call.step.name} ({now - since:.0f} s of {allowed:.3g})")
        if has_notified:
            self._notify("")

    def _end_for_stall(self, stalled_before: float, waited: float) -> None:
        """Suspect every call that has stalled for long, as it may hold a lock for which others wait."""
        suspects = [call for call in list(self._calls.values()) if call.since <= stalled_before]
        if suspects:
            self._end("hung", f"timed out: no answer in {waited:.3g} s", suspects)

    def _end(
        self, kind: Literal["crashed", "hung", "deadline"], ending: str, suspects: list[PendingCall]
    ) -> None:
        """Kill the worker and end its calls. A sole suspect gets the Fault."""
        with self._lock:
            if not self.is_alive:
                return
            self.is_alive = False
            self._process.kill()
            calls, self._calls = self._calls, {}
        evidence = self._output.decode(errors="backslashreplace").split("\n")
        suspects = [call for call in suspects if call in calls.values()]
        # A worker that loads drivers unasked, and has announced nothing yet, may have died of any of them.
        is_unannounced = "drivers" in self._process.ahead and not self._has_started and kind == "crashed"
        steps = [] if is_unannounced else [call.step for call in suspects]
        text = f"{' or '.join(sorted({step.name for step in steps})) or 'a driver'} {ending}"
        self._log("--", text.encode())
        if len(steps) == 1:
            own_kind: Literal["internal"] | None = "internal" if steps[0].own and kind != "deadline" else None
            fault = Fault(
                own_kind or kind, text, evidence, function=steps[0].function, steps=steps, ending=ending
            )
            calls.pop(steps[0].call).end(fault)
        elif kind != "deadline":
            self.unexplained = Fault(kind, text, evidence, steps=steps, ending=ending)
            self.unexplained.were_calls_short = all(call.is_short for call in suspects)
        for call in calls.values():
            call.end(WorkerEnded(is_suspect=call.step in steps))

    def _watch(self) -> None:
        status = self._process.child.wait()
        # A driver's child may still hold the pipes.
        with self._lock:
            self._process.kill()
        for reader in self._readers:
            reader.join(GRACE)
        self._requests.put(b"")
        status = status if self._reported_status is None else self._reported_status
        leaving = self._leaving
        if leaving and leaving.step.function == EXIT_STEP:
            status = system.status_after_leaving(status, self._output)
        if leaving and leaving.step.function == EXIT_STEP and status == 0:
            self.is_alive = False
            leaving.end(Reply(leaving.step.call))
        else:
            self._end("crashed", system.describe_exit(status), list(self._calls.values()))

    def _read_results(self) -> None:
        with cast(BufferedReader, self._process.child.stdout) as pipe:
            while line := pipe.readline(LONGEST_LINE):
                self._log("->", line)
                message = read_message(line)
                if message is None:
                    self._keep_output(line)
                elif isinstance(message, Exited):
                    self._reported_status = message.status
                elif call := self._calls.get(message.call):
                    self._deliver(call, message)

    def _deliver(self, call: PendingCall, message: Step | Item | Reply) -> None:
        if isinstance(message, Item):
            call.items.append(message)
        elif isinstance(message, Step):
            if not self._has_started:
                self._has_started = True
                self._budget.record_restart(call.since)
            call.since, call.limit, call.step = time.monotonic(), self._budget.limit(), message
        else:
            with self._lock:
                if self._calls.pop(message.call, None):
                    call.end(message)

    def _read_output(self) -> None:
        with cast(BufferedReader, self._process.child.stderr) as pipe:
            while chunk := pipe.read1():
                self._log("printed", chunk)
                self._keep_output(chunk)

    def _keep_output(self, chunk: bytes) -> None:
        self._output = (self._output + chunk)[-KEPT_OUTPUT:]

    def _write_requests(self) -> None:
        """Write in a thread of its own, since a worker that has stopped reading would block the writer."""
        with contextlib.suppress(OSError), cast(Any, self._process.child.stdin) as pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()

    def _log(self, direction: str, text: bytes) -> None:
        """With CLINFO_PY_DEBUG=1, write a message to standard error as one line of ASCII."""
        if self._is_logged:
            escaped = repr(text.rstrip())[2:-1]
            line = f"{time.monotonic():.4f} worker {self._process.child.pid} {direction} {escaped}\n"
            with contextlib.suppress(OSError):
                os.write(2, line.encode())


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
