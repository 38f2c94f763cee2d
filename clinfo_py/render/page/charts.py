"""The geometry of the page's charts. Places are percentages, so that a chart fits any width."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...catalogue.benchmarks import title_of
from ...report import Device
from ...report.stress import Sample, Stress
from ...units import format_duration, format_size, sweep_scale

# The units of a path across the width and the height of a chart.
GRID = 1000
TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
MOST_TICKS = 4
LARGEST_READING = 1e30

Point = tuple[float, float]


class Tick(NamedTuple):
    place: float
    label: str


class Curve(NamedTuple):
    label: str
    path: str


class Chart(NamedTuple):
    """`summary` says in words what the curves show. `marks` are the places of errors on the x axis."""

    title: str
    unit: str
    summary: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    curves: Sequence[Curve]
    limit: Tick | None = None
    marks: Sequence[float] = ()


class Axis(NamedTuple):
    low: float
    high: float

    def place(self, value: float) -> float:
        """Return the percentage of the axis that lies before a value."""
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(share, 0), 1), 1)


def sweep_charts(device: Device) -> Iterator[Chart]:
    """Yield a chart for each swept test. One scale for all would flatten every curve but a cache's."""
    for test, sweep in device.sweeps.items():
        if not (shown := [each for each in sweep if each.figure and (each.size or 0) > 0]):
            continue
        factor, unit = sweep_scale(shown[0].unit)
        points = sorted((math.log2(each.size or 1), (each.figure or 0) * factor) for each in shown)
        across = Axis(points[0][0], points[-1][0])
        first, last = math.ceil(across.low), int(across.high)
        powers = range(first, last + 1, max(math.ceil((last - first) / MOST_TICKS), 1))
        ticks = [Tick(across.place(power), format_size(1 << power)) for power in powers]
        limit = shown[0].limit and shown[0].limit * factor
        yield _chart(title_of(test), unit, {"": points}, across, ticks, limit)


def load_charts(device: Device, stress: Stress, most_points: int) -> Iterator[Chart]:
    """Yield the curves of a burn-in. The axis is the planned time, so a run that ended early shows it."""
    across = Axis(0, max(1, stress.planned_seconds, *(each.time for each in stress.samples)))
    steps = (*TIME_STEPS, 86400 * math.ceil(across.high / 86400 / MOST_TICKS))
    step = next(each for each in steps if across.high / each < MOST_TICKS + 1)
    ticks = [
        Tick(across.place(time), format_duration(time) if time else "0")
        for time in range(0, int(across.high) + 1, step)
    ]
    marks = sorted({across.place(error.time) for error in stress.errors})

    def read(value: Callable[[Sample], float | None]) -> list[Point]:
        pairs = ((each.time, value(each)) for each in stress.samples)
        return [(time, found) for time, found in pairs if found is not None and abs(found) < LARGEST_READING]

    heat = {
        "chip": read(lambda each: each.health.temperature),
        "memory": read(lambda each: each.health.memory_temperature),
    }
    for title, unit, series, limit in (
        ("Verified rate", "GFLOP/s", {"": read(lambda each: each.rate and each.rate / 1e9)}, None),
        ("Temperature", "°C", heat, stress.temperature_limit),
        ("Power", "W", {"": read(lambda each: each.health.power)}, device.health.power_limit),
        ("Clock", "MHz", {"": read(lambda each: each.health.core_clock)}, None),
    ):
        if known := {label: thinned(points, most_points) for label, points in series.items() if points}:
            yield _chart(title, unit, known, across, ticks, limit)._replace(marks=marks)


def thinned(points: Sequence[Point], most: int) -> list[Point]:
    """Return at most that many points: the lowest and highest of each stretch, so that no spike is lost."""
    stretches = most // 2 - 1
    if len(points) <= most:
        return list(points)
    kept = {points[0], points[-1]}
    for index in range(stretches):
        stretch = points[index * len(points) // stretches : (index + 1) * len(points) // stretches]
        kept |= {pick(stretch, key=lambda point: point[1]) for pick in (min, max)}
    return sorted(kept)


def _chart(
    title: str,
    unit: str,
    series: dict[str, list[Point]],
    across: Axis,
    x_ticks: Sequence[Tick],
    limit: float | None,
) -> Chart:
    limit = limit if limit and 0 < limit < LARGEST_READING else None
    # There is always some room above the highest line.
    highest = 1.02 * max(limit or 1e-6, *(y for points in series.values() for _, y in points))
    power = 10.0 ** math.floor(math.log10(highest / MOST_TICKS))
    step = next(power * each for each in (1, 2, 2.5, 5, 10) if power * each * (MOST_TICKS + 1) >= highest)
    levels = [step * index for index in range(math.ceil(highest / step) + 1)]
    up = Axis(0, levels[-1])
    ranges = (
        f"{label} from {min(y for _, y in points):.5g} to {max(y for _, y in points):.5g} {unit}".strip()
        for label, points in series.items()
    )
    return Chart(
        title,
        unit,
        f"{title}: {'; '.join(ranges)}",
        x_ticks,
        [Tick(up.place(level), f"{level:g}") for level in levels],
        [Curve(label, _path(points, across, up)) for label, points in series.items()],
        Tick(up.place(limit), f"limit {limit:.4g} {unit}") if limit else None,
    )


def _path(points: Iterable[Point], across: Axis, up: Axis) -> str:
    """Return SVG path data. It ends in a stroke of no length, so that a single point shows as a dot."""
    scale = GRID / 100
    places = (f"{across.place(x) * scale:.0f} {GRID - up.place(y) * scale:.0f}" for x, y in points)
    return f"M{' '.join(places)}h0"
