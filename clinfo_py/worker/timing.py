"""Calibration, the choice of a clock, and statistics: the same for every benchmark."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import median, quantiles
from typing import Literal, NamedTuple

from ..units import GIB, power_of_two_below

# Short enough not to freeze a display, or to trip its watchdog.
LONGEST_COMMAND = 0.08
SHORTEST_SAMPLE = 0.003
# Drivers count elements in 32 bits here and there.
LARGEST_COMMAND = 4 * GIB
GROWTH = 8
FEWEST_SAMPLES, FEWEST_STABLE_SAMPLES = 3, 8
STABLE_WITHIN = 0.005
# Events leave out the host's share of a sample, so they may be a little shorter than it, and never longer.
EVENT_TO_WALL = (0.85, 1.02)


class Timing(NamedTuple):
    wall: float
    event: float = 0

    def plus(self, other: "Timing") -> "Timing":
        return Timing(self.wall + other.wall, self.event + other.event)


def spread(values: Sequence[float]) -> float:
    lower, middle, upper = quantiles(values, method="inclusive")
    return (upper - lower) / middle


def calibrate(seconds_for: Callable[[int], float], smallest: int, largest: int) -> tuple[int, float]:
    """The longest command that ends in time, and its duration. It is `largest`, or `smallest` times 2**n."""
    largest = min(largest, LARGEST_COMMAND)
    length = min(smallest, largest)
    # The first run may include compiling the kernel.
    seconds_for(length)
    while True:
        seconds = seconds_for(length)
        if length == largest:
            return length, seconds
        if seconds > LONGEST_COMMAND / 2:
            # One interruption must not decide the length of every command.
            seconds = min(seconds, seconds_for(length))
        factor = min(power_of_two_below(LONGEST_COMMAND / seconds), GROWTH)
        if factor == 1:
            return length, seconds
        length = min(length * factor, largest)


def collect(sample: Callable[[], Timing], seconds: float, *, may_stop: bool) -> list[Timing]:
    """Sample until the median is stable or the time is up. The first quarter is the clocks ramping up."""
    timings: list[Timing] = []
    end = time.perf_counter() + seconds
    while True:
        timings.append(sample())
        kept = timings[-(-len(timings) // 4) :]
        if len(kept) >= FEWEST_SAMPLES and time.perf_counter() >= end:
            return kept
        if may_stop and _is_stable([timing.wall for timing in kept]):
            return kept


def durations(timings: Sequence[Timing]) -> tuple[list[float], Literal["event", "wall"]]:
    ratios = [timing.event / timing.wall for timing in timings]
    lowest, highest = EVENT_TO_WALL
    if min(ratios) > 0 and max(ratios) <= highest and median(ratios) >= lowest:
        return [timing.event for timing in timings], "event"
    return [timing.wall for timing in timings], "wall"


def _is_stable(values: Sequence[float]) -> bool:
    if len(values) < FEWEST_STABLE_SAMPLES:
        return False
    half = len(values) // 2
    drift = abs(median(values[:half]) / median(values[half:]) - 1)
    # A median's standard error is about the interquartile range over the root of the count.
    return max(drift, spread(values) / math.sqrt(len(values))) <= STABLE_WITHIN
