"""Finds the devices of a fleet whose figures, health or link stand out from others of their model."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from statistics import median_low, multimode
from typing import NamedTuple

from ..report import Device, Finding, kinds
from ..report.fleet import ModelFigures, Spread
from ..report.health import READINGS
from ..units import format_figure, format_size, link_text

# A normal distribution's deviation, in median absolute deviations.
DEVIATIONS_PER_MAD = 1.4826
# Far enough out that the half million figures of a large fleet raise no alarm by chance.
OUTLIER_DEVIATIONS = 6
# Readings are few, and vary with a card's place in its rack, so their margins do most of that work.
HEALTH_DEVIATIONS = 3
FEWEST_PEERS = 3
HISTOGRAM_STEPS = 24
COMPARED_READINGS = {name: row.margin for name, row in READINGS.items() if row.margin}

# A platform's name and a device's.
Model = tuple[str, str]
# A node and a device's id.
Place = tuple[str, str]


class Outlier(NamedTuple):
    """A figure that is far from its model's median, as a `share` of that. `is_slow` means surely worse."""

    id: str
    test: str
    share: float
    is_slow: bool


class Series:
    """One quantity, on each device that has it."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.values: list[float] = []

    def add(self, place: Place, value: float) -> None:
        self.places.append(place)
        self.values.append(value)

    @cached_property
    def ordered(self) -> list[float]:
        return sorted(self.values)

    @property
    def median(self) -> float:
        # The upper one, so that the slow are named even if they are half.
        return self.ordered[len(self.ordered) // 2]

    def spread(self, unit: str, names: Mapping[str, str]) -> Spread:
        lowest, highest = self.ordered[0], self.ordered[-1]
        step = (highest - lowest) / HISTOGRAM_STEPS
        edges = (bisect_left(self.ordered, lowest + step * each) for each in range(HISTOGRAM_STEPS))
        histogram = tuple(end - start for start, end in pairwise((*edges, len(self.values))))
        first, last = (names[self.places[self.values.index(each)][0]] for each in (lowest, highest))
        return Spread(unit, len(self.values), self.median, lowest, highest, first, last, histogram)

    def deviation_from(self, middle: float) -> float:
        """Return the standard deviation as the nearer half of the values tell it."""
        return DEVIATIONS_PER_MAD * median_low([abs(each - middle) for each in self.values])


def _largest(by_size: Mapping[int | None, Series]) -> Series:
    return max(by_size.values(), key=lambda series: len(series.values))


class PeerReadings:
    """Gathers the figures, health readings and links of a fleet's devices, by model."""

    def __init__(self) -> None:
        # By model, test and unit, and then by the buffer's size where the figure depends on it.
        self._figures: dict[tuple[Model, str, str], dict[int | None, Series]] = defaultdict(
            lambda: defaultdict(Series)
        )
        self._health: dict[tuple[Model, str], Series] = defaultdict(Series)
        self._links: dict[tuple[Model, bool], dict[tuple[int, int], list[Place]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._noisy: set[tuple[Place, str]] = set()
        # By node. `findings` fills it.
        self.outliers: dict[str, list[Outlier]] = defaultdict(list)

    def add(self, node: str, device: Device) -> None:
        place, model, health = (node, device.id), (device.platform, device.name), device.health
        for test, each in device.measurements.items():
            if each.verified and each.value and not each.is_shared:
                self._figures[model, test, each.unit][each.limiting_size].add(place, each.value)
                if "noisy" in each.flags:
                    self._noisy.add((place, test))
        if (stress := device.stress) and stress.judged_rate:
            self._figures[model, "stress", "FLOP/s"][stress.limiting_size].add(place, stress.judged_rate)
            if stress.highest_temperature is not None:
                loaded = (device.platform, f"{device.name} under load")
                self._health[loaded, "temperature"].add(place, stress.highest_temperature)
        is_working = health.is_working
        for name, margin in COMPARED_READINGS.items():
            if (value := getattr(health, name)) is not None and not (margin.only_when_idle and is_working):
                self._health[model, name].add(place, max(min(value, 1e30), -1e30))
        # An idle link is lowered on purpose, so then only its ceiling can be compared.
        is_loaded = bool(health.pcie_under_load)
        generation = health.pcie_generation if is_loaded else health.pcie_max_generation
        width = health.pcie_width if is_loaded else health.pcie_max_width
        if generation and width:
            self._links[model, is_loaded][generation, width].append(place)

    def findings(self, tolerance: float) -> Iterator[Finding]:
        yield from self._odd_figures(tolerance)
        yield from self._odd_health()
        yield from self._slow_links()

    def models(self, names: Mapping[str, str]) -> tuple[ModelFigures, ...]:
        """Return each model's figures, at the buffer size that most of its devices were measured on."""
        spreads: dict[Model, dict[str, Spread]] = defaultdict(dict)
        for (model, test, unit), by_size in self._figures.items():
            spreads[model][test] = _largest(by_size).spread(unit, names)
        return tuple(ModelFigures(*model, figures) for model, figures in spreads.items())

    def _odd_figures(self, tolerance: float) -> Iterator[Finding]:
        for (model, test, unit), by_size in self._figures.items():
            usual = _largest(by_size)
            for size, series in by_size.items():
                # A few at a small size of their own, as when a test shrank, are set against the usual ones.
                peers = series if len(series.values) >= FEWEST_PEERS else usual
                if (
                    len({*peers.places, *series.places} if peers is not series else peers.places)
                    < FEWEST_PEERS
                ):
                    continue
                middle = peers.median
                allowed = max(OUTLIER_DEVIATIONS * peers.deviation_from(middle), tolerance * middle)
                for (node, id), value in zip(series.places, series.values, strict=True):
                    is_worse = value > middle if unit == "s" else value < middle
                    if abs(value - middle) > allowed and (is_worse or peers is series):
                        on = f" on only {format_size(size)}" if size and peers is not series else ""
                        found = f"{format_figure(value, unit)}{on}, {value / middle:.0%} of"
                        message = (
                            f"{id} {model[1]}: {test} is {found} the median {format_figure(middle, unit)}."
                        )
                        is_sure = peers is series and ((node, id), test) not in self._noisy
                        self.outliers[node].append(Outlier(id, test, value / middle, is_worse and is_sure))
                        yield kinds.OUTLIER.finding(node, message)

    def _odd_health(self) -> Iterator[Finding]:
        for (model, name), series in self._health.items():
            if len(series.values) < FEWEST_PEERS:
                continue
            margin, row = COMPARED_READINGS[name], READINGS[name]
            # What may err either way is a setting, and its commonest value is the right one.
            is_setting = margin.below < math.inf
            middle = max(multimode(series.values)) if is_setting else median_low(series.values)
            scatter = 0 if is_setting else HEALTH_DEVIATIONS * series.deviation_from(middle)
            for (node, id), value in zip(series.places, series.values, strict=True):
                if not middle - max(scatter, margin.below) <= value <= middle + max(scatter, margin.above):
                    message = f"{id} {model[1]}: {name} is {row.text(value)}, and usually {row.text(middle)}."
                    yield kinds.HEALTH_OUTLIER.finding(node, message)

    def _slow_links(self) -> Iterator[Finding]:
        for (model, _), by_link in self._links.items():
            usual = max(by_link, key=lambda link: (len(by_link[link]), link))
            for link, places in by_link.items():
                if link[0] < usual[0] or link[1] < usual[1]:
                    message = f"{model[1]}: its PCIe link is {link_text(*link)}, not {link_text(*usual)}."
                    yield from (kinds.LINK_DEGRADED.finding(node, f"{id} {message}") for node, id in places)
