"""Finds the devices of a fleet whose figures, health or link stand out from others of their model."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from ..report import Device, Finding, kinds
from ..report.health import READINGS
from ..units import format_figure, format_size, link_text

# A normal distribution's deviation, in median absolute deviations.
DEVIATIONS_PER_MAD = 1.4826
# Far enough out that the half million figures of a large fleet raise no alarm by chance.
OUTLIER_DEVIATIONS = 6
FEWEST_PEERS = 3
COMPARED_READINGS = {name: row.margin for name, row in READINGS.items() if row.margin}

# A platform's name and a device's.
Model = tuple[str, str]
# A node and a device's id.
Place = tuple[str, str]


class Series:
    """One quantity, on each device that has it."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.values: list[float] = []

    def add(self, place: Place, value: float) -> None:
        self.places.append(place)
        self.values.append(value)

    def middle_and_scatter(self) -> tuple[float, float]:
        """Return the median, and the distance from it that chance does not reach."""
        middle = median(self.values)
        return middle, OUTLIER_DEVIATIONS * DEVIATIONS_PER_MAD * median(
            [abs(each - middle) for each in self.values]
        )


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

    def add(self, node: str, device: Device) -> None:
        place, model, health = (node, device.id), (device.platform, device.name), device.health
        for test, each in device.measurements.items():
            if each.verified and each.value and "busy" not in each.flags:
                self._figures[model, test, each.unit][each.limiting_size].add(place, each.value)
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

    def _odd_figures(self, tolerance: float) -> Iterator[Finding]:
        for (model, test, unit), by_size in self._figures.items():
            usual = max(by_size.values(), key=lambda series: len(series.values))
            for size, series in by_size.items():
                # A few at a small size of their own, as when a test shrank, are set against the usual ones.
                peers = series if len(series.values) >= FEWEST_PEERS else usual
                if (
                    len({*peers.places, *series.places} if peers is not series else peers.places)
                    < FEWEST_PEERS
                ):
                    continue
                middle, scatter = peers.middle_and_scatter()
                allowed = max(scatter, tolerance * middle)
                for (node, id), value in zip(series.places, series.values, strict=True):
                    if middle - value > allowed or (peers is series and value - middle > allowed):
                        on = f" on only {format_size(size)}" if size and peers is not series else ""
                        found = f"{format_figure(value, unit)}{on}, {value / middle:.0%} of"
                        message = (
                            f"{id} {model[1]}: {test} is {found} the median {format_figure(middle, unit)}."
                        )
                        yield kinds.OUTLIER.finding(node, message)

    def _odd_health(self) -> Iterator[Finding]:
        for (model, name), series in self._health.items():
            if len(series.values) < FEWEST_PEERS:
                continue
            (middle, scatter), margin, row = (
                series.middle_and_scatter(),
                COMPARED_READINGS[name],
                READINGS[name],
            )
            for (node, id), value in zip(series.places, series.values, strict=True):
                if not middle - max(scatter, margin.below) <= value <= middle + max(scatter, margin.above):
                    message = (
                        f"{id} {model[1]}: {name} is {row.text(value)}, and the median is {row.text(middle)}."
                    )
                    yield kinds.HEALTH_OUTLIER.finding(node, message)

    def _slow_links(self) -> Iterator[Finding]:
        for (model, _), by_link in self._links.items():
            usual = max(by_link, key=lambda link: (len(by_link[link]), link))
            for link, places in by_link.items():
                if link[0] < usual[0] or link[1] < usual[1]:
                    message = f"{model[1]}: its PCIe link is {link_text(*link)}, not {link_text(*usual)}."
                    yield from (kinds.LINK_DEGRADED.finding(node, f"{id} {message}") for node, id in places)
