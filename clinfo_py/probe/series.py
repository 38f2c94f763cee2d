"""Gathers a load's samples into a time series of bounded size, and into the figures that sum it up."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Any

from ..report import Health
from ..report.health import COUNTERS
from ..report.stress import Sample

MOST_SAMPLES = 1000
# Seconds at either end of a run whose rates are compared. A short run gives a third of itself to each.
WINDOW = 60
FEWEST_IN_WINDOW = 3
# A process that is on the card for a smaller share of the samples, such as a health check, moves no rate.
NEGLIGIBLE_SHARE = 0.05
# Seconds. After a longer gap between two samples, the command was suspended.
LONGEST_GAP = 2

# The readings that a sample keeps, each with the way in which several of its values become one.
KEPT_READINGS: dict[str, Callable[[list[Any]], Any]] = {
    "temperature": max,
    "memory_temperature": max,
    "power": lambda values: round(fmean(values), 1),
    "core_clock": lambda values: round(fmean(values)),
    "current_memory_clock": lambda values: round(fmean(values)),
    "throttling": lambda values: tuple(sorted(set[str]().union(*values))),
    **dict.fromkeys(COUNTERS, max),
}
# An idle step would drag down the mean of these, and says nothing about the load.
LOWERED_WHEN_IDLE = {"power", "core_clock", "current_memory_clock"}


def merged(samples: Sequence[Sample]) -> Sample:
    """Return one sample that stands for several in a row."""
    loaded = [each for each in samples if not each.idle] or samples
    readings = {}
    for name, combine in KEPT_READINGS.items():
        values = (getattr(each.health, name) for each in (loaded if name in LOWERED_WHEN_IDLE else samples))
        if known := [value for value in values if value is not None]:
            readings[name] = combine(known)
    rates = [each.rate for each in samples if each.rate is not None]
    rate = float(f"{fmean(rates):.5g}") if rates else None
    return Sample(round(samples[-1].time, 2), rate, loaded[0].idle, Health(**readings))


class Series:
    """Takes samples one at a time. Whenever it is full, each two neighbours become one."""

    def __init__(self, planned_seconds: float) -> None:
        self.window = min(WINDOW, planned_seconds / 3)
        self.highest_temperature: float | None = None
        self._throttled: Counter[str] = Counter()
        self._kept: list[Sample] = []
        self._pending: list[Sample] = []
        self._stride = 1
        self._previous = Sample(0)
        self.longest_stall = self._stall = 0.0
        self._count = self._shared_count = 0
        self._without_rate: list[float] = []
        self._first: list[Sample] = []
        self._last: deque[Sample] = deque()
        self._power_sum, self._power_count = 0.0, 0

    def add(self, sample: Sample) -> None:
        self._sum_up(sample)
        self._sum_up_rate(sample)
        self._previous = sample
        self._pending.append(sample)
        if len(self._pending) == self._stride:
            self._kept.append(merged(self._pending))
            self._pending = []
        if len(self._kept) == MOST_SAMPLES:
            self._kept = [merged(pair) for pair in zip(self._kept[::2], self._kept[1::2], strict=True)]
            self._stride *= 2

    def _sum_up(self, sample: Sample) -> None:
        health = sample.health
        if health.temperature is not None:
            self.highest_temperature = max(health.temperature, self.highest_temperature or health.temperature)
        if health.power is not None and not sample.idle:
            self._power_sum, self._power_count = self._power_sum + health.power, self._power_count + 1
        # A change of clocks can show as a slowdown for a moment, so only what lasts is counted.
        for reason in health.throttling or ():
            has_lasted = reason in (self._previous.health.throttling or ())
            self._throttled[reason] += round(1000 * (sample.time - self._previous.time)) if has_lasted else 0

    def _sum_up_rate(self, sample: Sample) -> None:
        self._count += 1
        # One of the processes is the load's own.
        if (sample.health.processes or 0) > 1:
            self._shared_count += 1
            self._without_rate, self._stall = [], 0
        elif not sample.rate:
            self._without_rate.append(sample.time)
            self._stall += 0 if sample.idle else min(sample.time - self._previous.time, LONGEST_GAP)
        else:
            # A rate also holds for the samples before it in which no launch ended.
            stretch = [Sample(time, sample.rate) for time in (*self._without_rate, sample.time)]
            self._first += (each for each in stretch if each.time <= self.window)
            self._last += stretch
            while self._last[0].time < sample.time - self.window:
                self._last.popleft()
            self.longest_stall = max(self.longest_stall, round(self._stall, 1))
            self._without_rate, self._stall = [], 0

    @property
    def is_shared(self) -> bool:
        return self._shared_count > NEGLIGIBLE_SHARE * self._count

    @property
    def samples(self) -> tuple[Sample, ...]:
        return (*self._kept, *([merged(self._pending)] if self._pending else []))

    @property
    def throttled_seconds(self) -> dict[str, float]:
        return {reason: milliseconds / 1000 for reason, milliseconds in self._throttled.items()}

    @property
    def mean_power(self) -> float | None:
        return round(self._power_sum / self._power_count, 1) if self._power_count else None

    @property
    def first_rate(self) -> float | None:
        return _median_rate(self._first)

    @property
    def last_rate(self) -> float | None:
        return _median_rate(self._last)


def _median_rate(samples: Sequence[Sample]) -> float | None:
    return median(each.rate or 0 for each in samples) if len(samples) >= FEWEST_IN_WINDOW else None
