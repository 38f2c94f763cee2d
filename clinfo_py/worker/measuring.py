"""Running one benchmark: size it, tune it, poison its destination, time it, verify it."""

import gc
import importlib
import math
import sys
import time
from collections.abc import Callable
from functools import reduce
from statistics import median
from typing import TypeVar

import pyopencl as cl

from ..catalogue import BENCHMARKS
from ..host.resources import processor_time
from ..protocol import Measure, ReadHealth, ReadHealthUnderLoad
from ..report import Health, Measurement
from ..report.device import Flag
from ..units import KIB, MIB, power_of_two_below
from . import contents, timing
from .channel import step
from .failures import OUT_OF_MEMORY_CODES, Refused
from .health import read_health
from .patterns import BLOCK_BYTES, Pattern
from .timing import Timing
from .workbench import Workbench, refusal_of
from .workloads.base import Workload
from .workloads.transfer import Upload

PACE_BYTES = 4 * MIB
# Beyond this, so few bytes show the cost of a launch and not the speed of the device.
QUICK_PACE = 2e9
SMALLEST_RETRY = 256 * KIB
LONGEST_DEFAULT_PASS = 0.1
TRIAL_BYTES = 512 * MIB
TRIAL_SECONDS, LONGEST_TRIAL = 0.001, 0.1
# Another variant must beat the usual one by more than a trial's noise.
TRIAL_MARGIN = 1.03
# One that is further behind than this after a single run gets no second.
CONTENDER = 0.8
MOST_REPEATS, MOST_SAMPLES = 256, 200
BUSY_SHARE = 0.25

Result = TypeVar("Result")


def measure(bench: Workbench, task: Measure) -> Measurement:
    row = BENCHMARKS[task.test]
    module, name = row.workload.split(".")
    kind = getattr(importlib.import_module(f".workloads.{module}", __package__), name)

    def attempt() -> Measurement:
        ceiling = min(bench.ceiling, affordable(bench, LONGEST_DEFAULT_PASS))
        size = min(task.size, max(ceiling, SMALLEST_RETRY)) if task.may_shrink else task.size
        return _measure(kind(bench, size), task)

    return shrinking(bench, task.size, attempt) if task.may_shrink and row.buffers else attempt()


def shrinking(bench: Workbench, size: int, attempt: Callable[[], Result]) -> Result:
    """Lower the workbench's ceiling until the driver finds the memory. It may refuse only at first use."""
    while True:
        try:
            return attempt()
        except (cl.Error, MemoryError, Refused) as error:
            size = min(size, bench.ceiling)
            if refusal_of(error).code not in OUT_OF_MEMORY_CODES or size <= SMALLEST_RETRY:
                raise
        bench.ceiling = power_of_two_below(size - 1)
        bench.free_buffers()
        gc.collect()


def affordable(bench: Workbench, seconds: float) -> int:
    """The most bytes that a slow device gets through in this time. A quick one has no such limit."""
    pace = _pace_of(bench)
    return power_of_two_below(pace * seconds) if pace < QUICK_PACE else sys.maxsize


def _pace_of(bench: Workbench) -> float:
    """How fast the device writes a pattern, by which commands are kept short on a slow one."""
    if bench.pace is None:
        size = min(
            PACE_BYTES, bench.ceiling, bench.device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or PACE_BYTES
        )
        buffer, pattern = bench.allocate(size), Pattern.random()

        def seconds_for(length: int) -> float:
            start = time.perf_counter()
            if bench.device.has_compiler:
                contents.launch_tiles(bench, "write_pattern", (0, length), BLOCK_BYTES, buffer, *pattern)
                bench.finish()
            else:
                contents.put(bench, buffer, pattern, length)
            return time.perf_counter() - start

        length, seconds = timing.calibrate(seconds_for, contents.SMALLEST_COMMAND, size)
        bench.pace = length / min(seconds, seconds_for(length), seconds_for(length))
    return bench.pace


def _measure(workload: Workload, task: Measure) -> Measurement:
    row = BENCHMARKS[task.test]
    if not workload.moves_data():
        return Measurement(None, row.unit, reason="zero-copy: nothing moves", flags=("zero-copy",))
    trial = _choose_variant(workload) if len(workload.variants) > 1 else None
    length, seconds = (
        trial if trial and workload.extent <= TRIAL_BYTES else _calibrate(workload, workload.extent)
    )
    if workload.is_elastic and (task.may_shrink or not row.buffers):
        workload.extent = length
    spans = list(contents.spans(workload.extent, length))
    shortest = max(timing.SHORTEST_SAMPLE, min(task.seconds / MOST_SAMPLES, timing.LONGEST_COMMAND))
    repeats = _repeats(workload, seconds, shortest) if len(spans) == 1 else 1

    workload.poison()
    before = processor_time()
    timings = timing.collect(
        lambda: reduce(Timing.plus, (_run(workload, span, repeats) for span in spans)),
        task.seconds,
        may_stop=task.may_stop,
    )
    is_busy = workload.bench.device.is_cpu and processor_time().foreign_share_since(before) > BUSY_SHARE
    workload.verify()

    durations, clock = timing.durations(timings)
    amount = workload.extent * workload.weight * repeats
    samples = [each / amount if row.unit == "s" else amount / each for each in durations]
    flags: tuple[Flag, ...] = ("busy",) if is_busy else ()
    return Measurement(
        value=median(samples),
        unit=row.unit,
        verified=True,
        samples=tuple(float(f"{sample:.6g}") for sample in samples),
        spread=round(timing.spread(samples), 5),
        size=workload.extent if row.buffers else None,
        counted=row.counted,
        clock=clock,
        variant=workload.describe(),
        flags=flags,
    )


def _run(workload: Workload, span: tuple[int, int], repeats: int = 1) -> Timing:
    workload.stage(*span)
    step(workload.call)
    start = time.perf_counter()
    batches = [workload.enqueue(*span) for _ in range(repeats)]
    workload.wait()
    wall = time.perf_counter() - start
    if not batches[0]:
        return Timing(wall)
    try:
        ticks = max(event.profile.end for event in batches[-1]) - min(
            event.profile.start for event in batches[0]
        )
    except cl.Error:
        return Timing(wall)
    return Timing(wall, ticks / 1e9)


def _calibrate(workload: Workload, largest: int) -> tuple[int, float]:
    return timing.calibrate(lambda length: _run(workload, (0, length)).wall, workload.granule, largest)


def _repeats(workload: Workload, seconds: float, shortest: float) -> int:
    return min(math.ceil(shortest / seconds), MOST_REPEATS) if workload.is_repeatable else 1


def _choose_variant(workload: Workload) -> tuple[int, float]:
    """Set the fastest, and return its calibration."""
    rates: dict[int, float] = {}
    calibrations: dict[int, tuple[int, float]] = {}
    end = math.inf
    for variant in workload.variants:
        if time.perf_counter() > end:
            break
        workload.variant = variant
        length, seconds = _calibrate(workload, min(workload.extent, TRIAL_BYTES))
        repeats = _repeats(workload, seconds, TRIAL_SECONDS)
        for _ in range(2):
            if length / seconds > max(rates.values(), default=0) * CONTENDER:
                seconds = min(seconds, _run(workload, (0, length), repeats).wall / repeats)
        rates[variant] = length / seconds * (1 if rates else TRIAL_MARGIN)
        calibrations[variant] = length, seconds
        end = min(end, time.perf_counter() + LONGEST_TRIAL)
    workload.variant = max(rates, key=rates.__getitem__)
    return calibrations[workload.variant]


def read_health_under_load(bench: Workbench, task: ReadHealthUnderLoad) -> Health:
    """An idle card lowers its link's speed and width, so they are read while transfers run."""
    upload = Upload(bench, min(16 * MIB, bench.ceiling, task.size))
    _run(upload, (0, upload.extent), 4)
    running = [upload.enqueue(0, upload.extent) for _ in range(32)]
    bench.queue.flush()
    health = read_health(ReadHealth(task.device.pci_address or "", task.device.vendor_family))
    bench.finish()
    del running
    return health
