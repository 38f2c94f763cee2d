"""Groups of like nodes, and the nodes that stand out. Reports pass through one at a time and are not kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ..hostnames import fold
from ..report import Device, Finding, Report
from ..report.comparison import Fleet, Group
from ..units import format_figure, format_size, link_text

# What makes two devices the same model under the same driver. Every command records these.
EXACT = (
    "CL_DRIVER_VERSION",
    "CL_DEVICE_VERSION",
    "CL_DEVICE_VENDOR",
    "CL_DEVICE_TYPE",
    "CL_DEVICE_MAX_COMPUTE_UNITS",
    "CL_DEVICE_ERROR_CORRECTION_SUPPORT",
    "CL_DEVICE_EXTENSIONS",
)
# Drivers work these out at run time, and identical nodes differ by a little.
APPROXIMATE = ("CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_MAX_CLOCK_FREQUENCY")
CLOSE_ENOUGH = 0.02
# A normal distribution's deviation, in median absolute deviations.
DEVIATIONS_PER_MAD = 1.4826
# Far enough out that the half million figures of a large fleet raise no alarm by chance.
OUTLIER_DEVIATIONS = 6
FEWEST_PEERS = 3

Model = tuple[str, str]
Place = tuple[str, str]


class Build(NamedTuple):
    """A model of device with one set of the properties above."""

    model: Model
    properties: dict[str, Any]


class Survey:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._nodes: list[tuple[str, str]] = []
        self._builds: list[Build] = []
        self._builds_by_key: dict[bytes, list[int]] = defaultdict(list)
        self._groups: dict[tuple[int, ...], list[str]] = defaultdict(list)
        self._figures: dict[tuple[Model, str, str, int | None], tuple[list[Place], list[float]]] = {}
        self._links: dict[tuple[Model, bool], dict[tuple[int, int], list[Place]]] = {}

    def add_broken(self, label: str, problem: str) -> None:
        host = self._enrol(label, label)
        self.findings.append(
            Finding("unreadable-report", "error", host, problem, "Run the command on it again.")
        )

    def add(self, label: str, report: Report) -> None:
        host = self._enrol(report.host.name or label, label)
        devices = report.devices
        self._groups[tuple(sorted(map(self._build_of, devices)))].append(host)
        for device in devices:
            self._add_readings((host, device.id), device)
        self.findings += _own_faults(host, report)

    def _enrol(self, name: str, label: str) -> str:
        """A key that stands for the node until all the names are known."""
        self._nodes.append((name, label))
        return str(len(self._nodes) - 1)

    def _names(self) -> dict[str, str]:
        """Containers and redacted reports share a name, and then go by their files'."""
        namesakes = Counter(name for name, _ in self._nodes)
        names = [name if namesakes[name] == 1 else label for name, label in self._nodes]
        repeats = Counter(names)
        return {str(key): name if repeats[name] == 1 else f"{name}#{key}" for key, name in enumerate(names)}

    def _build_of(self, device: Device) -> int:
        get = device.properties.get
        known = self._builds_by_key[msgspec.json.encode([device.platform, device.name, *map(get, EXACT)])]
        for index in known:
            if all(_is_close(get(name), self._builds[index].properties[name]) for name in APPROXIMATE):
                return index
        known.append(len(self._builds))
        self._builds.append(
            Build((device.platform, device.name), {name: get(name) for name in EXACT + APPROXIMATE})
        )
        return known[-1]

    def _add_readings(self, place: Place, device: Device) -> None:
        model, health = (device.platform, device.name), device.health
        for test, each in device.measurements.items():
            if each.verified and each.value and "busy" not in each.flags:
                key = (model, test, each.unit, each.regime)
                places, values = self._figures.get(key) or self._figures.setdefault(key, ([], []))
                places.append(place)
                values.append(each.value)
        # An idle link is lowered on purpose, so then only its ceiling can be compared.
        is_loaded = bool(health.pcie_under_load)
        generation = health.pcie_generation if is_loaded else health.pcie_max_generation
        width = health.pcie_width if is_loaded else health.pcie_max_width
        if generation and width:
            self._links.setdefault((model, is_loaded), {}).setdefault((generation, width), []).append(place)

    def conclude(self, tolerance: float) -> Fleet:
        # Of two groups equally large, the one with more devices is the norm.
        names = self._names()
        ranked = sorted(self._groups.items(), key=lambda item: (-len(item[1]), -len(item[0])))
        groups = tuple(
            Group(
                tuple(sorted(names[key] for key in hosts)),
                fold(names[key] for key in hosts),
                self._describe(builds),
                self._differences(ranked[0][0], builds),
            )
            for builds, hosts in ranked
        )
        findings = [*self.findings, *self._missing(ranked), *self._outliers(tolerance), *self._slow_links()]
        named = (replace(finding, subject=names[finding.subject]) for finding in findings)
        return Fleet(len(names), groups, tuple(sorted(named, key=lambda each: (each.code, each.subject))))

    def _models(self, builds: Iterable[int]) -> Counter[Model]:
        return Counter(self._builds[index].model for index in builds)

    def _describe(self, builds: tuple[int, ...]) -> tuple[str, ...]:
        counted = ((self._builds[index], number) for index, number in Counter(builds).items())
        return tuple(
            f"{number} x {build.model[1]} ({build.model[0]}, driver {build.properties['CL_DRIVER_VERSION']})"
            for build, number in counted
        )

    def _differences(self, norm: tuple[int, ...], builds: tuple[int, ...]) -> tuple[str, ...]:
        usual, own = self._models(norm), self._models(builds)
        lines = [
            f"{own[model]} x {model[1]}, not {usual[model]}"
            for model in usual | own
            if usual[model] != own[model]
        ]
        for index, number in (Counter(builds) - Counter(norm)).items():
            build = self._builds[index]
            peers = [each for each in norm if self._builds[each].model == build.model and each != index]
            if peers and (index not in norm or own[build.model] == usual[build.model]):
                changes = _property_changes(self._builds[peers[0]].properties, build.properties)
                lines += [f"{number} x {build.model[1]}: {change}" for change in changes]
        return tuple(lines)

    def _missing(self, ranked: list[tuple[tuple[int, ...], list[str]]]) -> Iterator[Finding]:
        """A node lacks a device if a commoner kind of node has all that it has, and more."""
        kinds: Counter[frozenset[tuple[Model, int]]] = Counter()
        for builds, hosts in ranked:
            kinds[frozenset(self._models(builds).items())] += len(hosts)
        for builds, hosts in ranked:
            own = self._models(builds)
            commoner = (
                Counter(dict(kind))
                for kind, size in kinds.most_common()
                if size >= kinds[frozenset(own.items())]
            )
            if fuller := next((kind for kind in commoner if kind > own), None):
                for model in fuller - own:
                    message = f"{model[1]}: expected {fuller[model]}, found {own[model]}."
                    yield from (Finding("device-missing", "error", host, message) for host in hosts)

    def _outliers(self, tolerance: float) -> Iterator[Finding]:
        for (model, test, unit, _), (places, values) in self._figures.items():
            if len(values) < FEWEST_PEERS:
                continue
            middle = median(values)
            deviation = DEVIATIONS_PER_MAD * median([abs(value - middle) for value in values])
            allowed = max(OUTLIER_DEVIATIONS * deviation, tolerance * middle)
            for (host, id), value in zip(places, values, strict=True):
                if abs(value - middle) > allowed:
                    found = f"{format_figure(value, unit)}, {value / middle:.0%} of"
                    message = f"{id} {model[1]}: {test} is {found} the median {format_figure(middle, unit)}."
                    yield Finding("outlier", "warning", host, message)

    def _slow_links(self) -> Iterator[Finding]:
        for (model, _), by_link in self._links.items():
            usual = max(by_link, key=lambda link: (len(by_link[link]), link))
            for link, places in by_link.items():
                if link[0] < usual[0] or link[1] < usual[1]:
                    message = f"{model[1]}: its PCIe link is {link_text(*link)}, not {link_text(*usual)}."
                    yield from (
                        Finding("link-degraded", "warning", host, f"{id} {message}") for host, id in places
                    )


def _is_close(value: object, other: object) -> bool:
    if isinstance(value, int) and isinstance(other, int):
        return abs(value - other) <= CLOSE_ENOUGH * min(other, 1 << 64)
    return value == other


def _own_faults(host: str, report: Report) -> list[Finding]:
    faults = [
        Finding(error.code, "error", host, f"{error.subject}: {error.message}", error.advice)
        for error in report.errors
    ]
    explained = {error.subject for error in report.errors}
    for device in report.devices:
        if device.status == "failed" and device.id not in explained:
            faults.append(Finding("device-failed", "error", host, f"{device.id} {device.name} failed."))
    if not report.devices:
        faults.append(Finding("no-device", "error", host, "It has no OpenCL device."))
    return faults


def _property_changes(usual: dict[str, Any], own: dict[str, Any]) -> Iterator[str]:
    for name, value in own.items():
        norm = usual[name]
        if value == norm or (name in APPROXIMATE and _is_close(value, norm)):
            continue
        if isinstance(value, list) and isinstance(norm, list):
            items = [f"+{each}" for each in value if each not in norm] + [
                f"-{each}" for each in norm if each not in value
            ]
            yield f"{name} {' '.join(items) or 'in another order'}"
        elif name.endswith("_SIZE") and isinstance(value, int) and isinstance(norm, int):
            yield f"{name} {format_size(value)}, not {format_size(norm)}"
        else:
            yield f"{name} {value}, not {norm}"
