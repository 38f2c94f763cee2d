"""Takes samples, chooses a clock and computes statistics, in the same way for every benchmark."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import median, quantiles
from typing import Literal, NamedTuple

FEWEST_SAMPLES, FEWEST_STABLE_SAMPLES = 3, 8
STABLE_WITHIN = 0.005
# Events leave out the host's share of a sample, so they may be a little shorter than it, and never longer.
EVENT_TO_WALL = (0.85, 1.02)


class Timing(NamedTuple):
    """Seconds by the host's clock and by the commands' events. The latter is 0 where there are none."""

    wall: float
    event: float = 0

    def plus(self, other: "Timing") -> "Timing":
        return Timing(self.wall + other.wall, self.event + other.event)


def spread(values: Sequence[float]) -> float:
    """Return the interquartile range over the median."""
    lower, middle, upper = quantiles(values, method="inclusive")
    return (upper - lower) / middle


def collect(sample: Callable[[], Timing], seconds: float, *, may_stop: bool) -> list[Timing]:
    """Sample until the median is stable or the time is up. The first quarter is the clocks ramping up."""
    timings: list[Timing] = []
    end = time.perf_counter() + seconds
    while True:
        timings.append(sample())
        is_late = time.perf_counter() >= end
        kept = timings[len(timings) // 4 :] if is_late or may_stop else []
        if len(kept) >= FEWEST_SAMPLES and is_late:
            return kept
        if may_stop and len(kept) >= FEWEST_STABLE_SAMPLES and _is_stable(durations(kept)[0]):
            return kept


def durations(
    timings: Sequence[Timing], is_crowded: bool = False
) -> tuple[list[float], Literal["event", "wall"]]:
    """Return the events' times if they agree with the wall clock, else the wall clock's, and which.

    Among other threads the wall clock is often held up, so there it is enough that one sample agrees.
    """
    ratios = [timing.event / timing.wall for timing in timings]
    lowest, highest = EVENT_TO_WALL
    if min(ratios) > 0 and max(ratios) <= highest and (max if is_crowded else median)(ratios) >= lowest:
        return [timing.event for timing in timings], "event"
    return [timing.wall for timing in timings], "wall"


def _is_stable(values: Sequence[float]) -> bool:
    half = len(values) // 2
    drift = abs(median(values[:half]) / median(values[half:]) - 1)
    # A median's standard error is about the interquartile range over the root of the count.
    return max(drift, spread(values) / math.sqrt(len(values))) <= STABLE_WITHIN
