"""Prepares one device's load, and runs it: launches, transfers, idle steps and reports of progress."""

import itertools
import time

from msgspec.structs import replace

from ...protocol import PrepareStress, RunStress, StressLayout, StressProgress
from ...report.stress import SMALLEST_MEMORY, ErrorKind, StressError, Totals
from ..channel import emit, step
from ..runtime.patterns import BLOCK_BYTES
from ..runtime.session import Session
from ..trials.memory import with_test_memory
from .launches import Launcher
from .link import Relay
from .memory import Memory, Piece, moving_part

KEPT_ERRORS = 100
# These are in seconds.
PROGRESS_INTERVAL = 0.1
IDLE_INTERVAL = 20
HELD_INTERVAL = 1800
# A longer gap means that this process was suspended, which is no time under load.
LONGEST_GAP = 5
# The load pauses after this long without a permit: the command is suspended, or the sensors do not answer.
PERMIT_SECONDS = 3
IDLE_SHARE = 0.05


class Load:
    def __init__(self, session: Session, launcher: Launcher, size: int) -> None:
        size = max(size // BLOCK_BYTES * BLOCK_BYTES, SMALLEST_MEMORY)
        self._launcher = launcher
        longest = launcher.calibrate(moving_part(size, launcher.tile))
        self._relay = Relay(session, size)
        self.memory = Memory(session, size, launcher.tile, longest)
        launcher.prepare(self.memory.piece_size)
        self._seconds = self._idle_seconds = self._last_tick = self._last_report = 0.0
        self._launches = self._idle_steps = self._errors = 0
        self._unreported: list[StressError] = []
        self.permitted_at = 0.0

    def run(self, task: RunStress) -> None:
        """Load the device for the task's time, or until the first error unless it is to keep going."""

        def goes_on() -> bool:
            return task.keep_going or not self._errors

        launcher, pieces = self._launcher, itertools.cycle(self.memory.moving)
        interval = min(IDLE_INTERVAL, task.seconds / 3)
        idle_at, held_at = interval, float(HELD_INTERVAL)
        self._note(launcher.calibration_errors)
        self._last_tick = self.permitted_at = time.perf_counter()
        while goes_on() and (self._seconds < task.seconds or not self._launches):
            while launcher.has_room:
                launcher.launch(next(pieces))
            self._note(self._relay.advance())
            self._collect()
            self._await_permit()
            if self._seconds >= held_at:
                held_at += HELD_INTERVAL
                self._drain()
                self._check(self.memory.held, "held-memory")
            # The run ends under load, not in an idle step.
            if idle_at <= self._seconds < task.seconds - interval / 2:
                idle_at += interval
                self._drain()
                self._idle(interval * IDLE_SHARE)
        self._drain()
        if goes_on():
            self._check(self.memory.held, "held-memory")
        if goes_on():
            self._check(self.memory.moving, "memory")
        self._report()

    def _collect(self) -> None:
        errors = self._launcher.collect()
        self._launches += 1
        self._tick()
        self._note(errors)
        if self._seconds - self._last_report >= PROGRESS_INTERVAL:
            self._report()

    def _drain(self) -> None:
        while self._launcher.running:
            self._collect()
        self._note(self._relay.finish())

    def _await_permit(self) -> None:
        """Pause for as long as nobody watches the sensors. That time does not count."""
        while time.perf_counter() - self.permitted_at > PERMIT_SECONDS:
            self._drain()
            self._report(is_idle=True)
            step("a pause", own=True)
            time.sleep(PROGRESS_INTERVAL)
            self._last_tick = time.perf_counter()

    def _idle(self, seconds: float) -> None:
        self._idle_steps += 1
        self._report(is_idle=True)
        step("an idle step", own=True)
        time.sleep(seconds)
        self._idle_seconds += self._tick()

    def _check(self, pieces: list[Piece], kind: ErrorKind) -> None:
        """Read pieces with the verifier. That is no load, so its time does not count."""
        self._report(is_idle=True)
        for piece in pieces:
            self._note(self.memory.check(piece, kind))
        self._last_tick = time.perf_counter()

    def _tick(self) -> float:
        """Move the load's clock on, and return by how much."""
        before, self._last_tick = self._last_tick, time.perf_counter()
        gap = min(self._last_tick - before, LONGEST_GAP)
        self._seconds += gap
        return gap

    def _note(self, errors: list[StressError]) -> None:
        kept = errors[: max(KEPT_ERRORS - self._errors, 0)]
        self._errors += len(errors)
        if kept:
            self._unreported += (replace(error, time=round(self._seconds, 3)) for error in kept)
            self._report()

    def _report(self, *, is_idle: bool = False) -> None:
        totals = Totals(
            round(self._seconds, 6),
            round(max(self._seconds - self._idle_seconds, 0), 6),
            self._idle_steps,
            self._launches,
            float(self._launches * self._launcher.operations),
            float(self._launches * self.memory.piece_size * 2),
            float(self._relay.checked_bytes),
            self._errors,
        )
        emit(StressProgress(totals, is_idle, tuple(self._unreported)))
        self._unreported, self._last_report = [], self._seconds


_loads: dict[Session, Load] = {}


def prepare(session: Session, task: PrepareStress) -> StressLayout:
    launcher = Launcher(session, task.mix)
    load = _loads[session] = with_test_memory(
        session, task.size, task.may_shrink, lambda size: Load(session, launcher, size)
    )
    return StressLayout(load.memory.size, load.memory.held_size)


def permit() -> None:
    for load in list(_loads.values()):
        load.permitted_at = time.perf_counter()


def run(session: Session, task: RunStress) -> None:
    _loads[session].run(task)
    del _loads[session]
