"""Runs one benchmark: sizes it, tunes it, and then poisons, times and verifies every sample."""

import math
import time
from functools import partial, reduce
from statistics import median

import pyopencl as cl

from ...protocol import Measure, Measured
from ...report import Measurement
from ...systems import system
from ...units import MIB
from ..channel import step
from ..runtime.buffers import SMALLEST_RETRY
from ..runtime.calibration import calibrate
from ..runtime.session import Session
from ..runtime.tuning import LONGEST_COMMAND, spans
from . import timing
from .timing import Timing
from .together import sample_under_load
from .workload import Workload

LONGEST_DEFAULT_PASS = 0.1
# The seconds that the repeats of a short command should fill.
REPEATED_SAMPLE = 0.003
MOST_REPEATS, MOST_KEPT_SAMPLES = 256, 200
TUNING_BYTES = 512 * MIB
TUNING_SAMPLE, LONGEST_TUNING = 0.001, 0.1
# A single run of this many seconds owes little to noise.
TELLING_RUN = 0.004
# Another variant must beat the usual one by more than the noise of so short a trial.
TUNING_MARGIN = 1.03
# One that is further behind than this after a single run gets no second.
CONTENDER = 0.8
# An event that is shorter than this share of the wall clock's time is wrong, however many threads there are.
LEAST_EVENT_SHARE = 0.1
BUSY_SHARE = 0.25
# The system counts in hundredths of a second, which a shorter time would drown in.
SHORTEST_LOAD_SAMPLE = 0.1


def find_pace(session: Session) -> None:
    """Have the session find its rate of writing now, and not at its first use."""
    session.buffers.with_smaller_retries(lambda: session.verifier.write_rate, SMALLEST_RETRY)


def measure(
    session: Session,
    task: Measure,
    kind: type[Workload],
    unit: str,
    counted: str,
    *,
    is_sized: bool,
    together: bool,
) -> Measured:
    """Measure a workload. `is_sized` says whether it works on buffers of the task's size."""
    may_shrink = task.may_shrink or not is_sized

    def attempt() -> Measurement:
        affordable = max(session.verifier.affordable(LONGEST_DEFAULT_PASS), SMALLEST_RETRY)
        room = min(task.room, session.buffers.ceiling, affordable)
        workload = kind(session, min(task.size, room) if may_shrink else task.size)
        if not workload.moves_data():
            return Measurement(None, unit, reason="zero-copy: nothing moves", flags=("zero-copy",))
        start, others = time.perf_counter(), system.others_processor_seconds()
        length = _tune(workload, task, room, may_shrink)
        durations, clock = timing.durations(_sample(workload, length, task, together), task.is_crowded)
        elapsed, others = time.perf_counter() - start, system.others_processor_seconds() - others
        is_busy = session.device.is_cpu and elapsed >= SHORTEST_LOAD_SAMPLE and others > BUSY_SHARE * elapsed
        amount = workload.extent * workload.weight * workload.repeats
        samples = [each / amount if unit == "s" else amount / each for each in durations]
        return Measurement(
            value=median(samples),
            unit=unit,
            verified=True,
            samples=tuple(float(f"{each:.6g}") for each in samples[:: -(-len(samples) // MOST_KEPT_SAMPLES)]),
            spread=round(timing.spread(samples), 5),
            size=workload.size if is_sized else None,
            counted=counted,
            clock=clock,
            variant=workload.describe(),
            flags=("together",) if together else ("busy",) if is_busy else (),
        )

    smallest = SMALLEST_RETRY if may_shrink else max(task.size, SMALLEST_RETRY)
    return Measured(session.buffers.with_smaller_retries(attempt, smallest), session.buffers.refused)


def _tune(workload: Workload, task: Measure, room: int, may_shrink: bool) -> int:
    """Choose the variant, the extent and the repeats, and return the length of one command.

    No figure rests on the commands run here, so their results are not checked.
    """
    workload.prepare()
    prepared = (workload.extent, workload.repeats)
    tuned = _choose_variant(workload, task) if len(workload.variants) > 1 else None
    if tuned and workload.extent <= TUNING_BYTES:
        length, seconds = tuned
    else:
        length, seconds = _calibrate(workload, workload.extent, task.longest_pass or LONGEST_COMMAND)
    if (workload.is_elastic or task.longest_pass) and may_shrink:
        workload.extent = length
    if length == workload.extent and seconds < workload.long_command:
        wanted = math.ceil(REPEATED_SAMPLE / seconds)
        workload.repeats = max(min(wanted, MOST_REPEATS, workload.most_repeats(room)), 1)
    if tuned or prepared != (workload.extent, workload.repeats):
        workload.prepare()
    return length


def _sample(workload: Workload, length: int, task: Measure, together: bool) -> list[Timing]:
    """Take samples. Every command in each is the only one that could have put its own result in place."""
    pieces = list(spans(workload.extent, length))
    is_first = True

    def run() -> Timing:
        return reduce(Timing.plus, (_run(workload, piece, range(workload.repeats)) for piece in pieces))

    def sample() -> Timing:
        nonlocal is_first
        workload.poison()
        if is_first:
            workload.prove_poison()
            is_first = False
        taken = run()
        workload.verify()
        return taken

    collect = partial(timing.collect, seconds=task.seconds, may_stop=task.may_stop)
    return sample_under_load(collect, sample, run) if together else collect(sample)


def _run(workload: Workload, piece: tuple[int, int], repeats: range | list[int] = range(1)) -> Timing:
    workload.stage(*piece)
    step(workload.function)
    start = time.perf_counter()
    batches = [workload.enqueue(*piece, repeat) for repeat in repeats]
    workload.wait()
    wall = time.perf_counter() - start
    if not batches[0]:
        return Timing(wall)
    try:
        first = min(event.profile.start for event in batches[0])
        last = max(event.profile.end for event in batches[-1])
    except cl.Error:
        return Timing(wall)
    return Timing(wall, (last - first) / 1e9)


def _calibrate(workload: Workload, largest: int, longest: float = LONGEST_COMMAND) -> tuple[int, float]:
    return calibrate(lambda length: _run(workload, (0, length)).wall, workload.granule, largest, longest)


def _choose_variant(workload: Workload, task: Measure) -> tuple[int, float]:
    """Choose the fastest variant, and return the length and duration of its longest command."""
    rates: dict[int, float] = {}
    calibrations: dict[int, tuple[int, float]] = {}
    end = math.inf
    for variant in workload.variants:
        if time.perf_counter() > end:
            break
        workload.variant = variant
        length, seconds = _calibrate(workload, min(workload.extent, TUNING_BYTES))
        runs = min(math.ceil(TUNING_SAMPLE / seconds), MOST_REPEATS)
        for _ in range(2 if seconds < TELLING_RUN else 0):
            if length / seconds > max(rates.values(), default=0) * CONTENDER:
                taken = _run(workload, (0, length), [0] * runs)
                is_held_up = task.is_crowded and taken.wall * LEAST_EVENT_SHARE < taken.event < taken.wall
                seconds = min(seconds, (taken.event if is_held_up else taken.wall) / runs)
        rates[variant] = length / seconds * (1 if rates else TUNING_MARGIN)
        calibrations[variant] = length, seconds
        end = min(end, time.perf_counter() + min(task.seconds, LONGEST_TUNING))
    workload.choose(max(rates, key=rates.__getitem__))
    return calibrations[workload.variant]
