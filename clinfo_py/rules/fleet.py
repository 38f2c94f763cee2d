"""Groups like nodes, and names those that stand out. Reports pass through one at a time and are not kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ..hostnames import fold
from ..report import Device, Finding, Report, kinds
from ..report.fleet import Fleet, Group
from ..report.reasons import ended_before_devices, is_faulty
from ..units import count, format_size, parse_time
from .absent_devices import Sight, missing_devices, no_device, sight_of
from .builds import about_machine
from .coverage import thoroughness
from .odd_nodes import hosts_with, odd_nodes
from .outliers import Model, PeerReadings
from .selftest_peers import PeerSelftests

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
STALE_AFTER = timedelta(days=1)
# A report from further in the future than this comes of a wrong clock, and makes no other stale.
CLOCK_SLACK = timedelta(hours=1)


class Build(NamedTuple):
    """A model of device with one set of the properties above."""

    model: Model
    properties: dict[str, Any]


class Node(NamedTuple):
    """What is kept of one report. `label` is its file's name, and `warnings` holds one for each code."""

    name: str
    label: str
    created: datetime | None = None
    thoroughness: int = 0
    warnings: tuple[Finding, ...] = ()


class Survey:
    """Takes reports one at a time, and then makes the Fleet.

    Until all names are known, a node goes by a key: its index, as text, so that it can be a finding's
    subject.
    """

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._nodes: list[Node] = []
        self._builds: list[Build] = []
        self._builds_by_key: dict[bytes, list[int]] = defaultdict(list)
        self._groups: dict[tuple[int, ...], list[str]] = defaultdict(list)
        self._captured: list[tuple[str, list[Build]]] = []
        self._sights: dict[str, Sight] = {}
        self._readings = PeerReadings()
        self._selftests = PeerSelftests()

    def add_broken(self, label: str, problem: str) -> None:
        self.findings.append(kinds.UNREADABLE_REPORT.finding(self._add_node(Node(label, label)), problem))

    def add(self, label: str, report: Report) -> None:
        report = about_machine(report)
        devices = report.devices
        warnings = {
            each.code: each for each in report.findings if each.severity == "warning" and not each.is_failure
        }
        depths = list(map(thoroughness, devices))
        node = Node(
            report.host.name or label,
            label,
            parse_time(report.created),
            min(depths, default=0),
            tuple(
                each
                for each in warnings.values()
                if not each.kind.is_momentary and each.kind is not kinds.CAPTURE_INCOMPLETE
            ),
        )
        key = self._add_node(node)
        self._sights[key] = sight_of(report)
        if report.tool == "clinfo" and (devices or report.may_lack_devices):
            self._add_capture(key, report)
            return
        self.findings += _own_faults(key, report)
        if ended_before_devices(report):
            return
        if not devices:
            self.findings += no_device(key, self._sights[key])
        builds = list(map(self._build_of, devices))
        self._groups[tuple(sorted(builds))].append(key)
        for device, build, depth in zip(devices, builds, depths, strict=True):
            self._readings.add(key, device)
            self._selftests.add(key, (build, report.tool), device, was_tested=depth > 0)

    def _add_capture(self, key: str, report: Report) -> None:
        """Take what clinfo printed. It is grouped last, and not at all if it may lack devices."""
        gaps = [each for each in report.capture_notes if each.kind is kinds.CAPTURE_INCOMPLETE]
        if report.may_lack_devices and not gaps:
            gaps = [kinds.CAPTURE_INCOMPLETE.finding("capture", "It may not show every device of the node.")]
        self.findings += [_about_node(key, each) for each in (*gaps, *report.errors)]
        if not report.may_lack_devices and all(
            "CL_DEVICE_NAME" in each.properties for each in report.devices
        ):
            self._captured.append((key, list(map(_build, report.devices))))

    def _group_captures(self) -> None:
        """Give each captured device the commonest build that agrees with all that is known of it."""
        uses = Counter(index for builds, keys in self._groups.items() for index in builds * len(keys))
        for key, builds in sorted(self._captured, key=lambda each: sum(map(_unknowns, each[1]))):
            indexes = []
            for build in builds:
                fitting = [index for index, known in enumerate(self._builds) if _agrees(build, known)]
                if not fitting:
                    self._builds.append(build)
                indexes.append(max(fitting, key=uses.__getitem__, default=len(self._builds) - 1))
            uses.update(indexes)
            self._groups[tuple(sorted(indexes))].append(key)
        self._captured = []

    def _add_node(self, node: Node) -> str:
        self._nodes.append(node)
        return str(len(self._nodes) - 1)

    def _names(self) -> dict[str, str]:
        """Return each key's name. Nodes that share one, as containers do, go by their files' names."""
        namesakes = Counter(node.name for node in self._nodes)
        names = [node.name if namesakes[node.name] == 1 else node.label for node in self._nodes]
        repeats = Counter(names)
        return {str(key): name if repeats[name] == 1 else f"{name}#{key}" for key, name in enumerate(names)}

    def _build_of(self, device: Device) -> int:
        get = device.properties.get
        known = self._builds_by_key[msgspec.json.encode([device.platform, device.name, *map(get, EXACT)])]
        for index in known:
            if all(_is_close(get(name), self._builds[index].properties[name]) for name in APPROXIMATE):
                return index
        known.append(len(self._builds))
        self._builds.append(_build(device))
        return known[-1]

    def conclude(self, tolerance: float, expected: Sequence[str], now: datetime) -> Fleet:
        self._group_captures()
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
        findings = [
            *self.findings,
            *missing_devices(((self._models(builds), keys) for builds, keys in ranked), self._sights),
            *self._stale(now),
            *self._untested(),
            *self._unshared_warnings(),
            *self._readings.findings(tolerance),
            *self._selftests.findings(),
        ]
        named = [*(replace(each, subject=names[each.subject]) for each in findings), *self._absent(expected)]
        tested = sum(
            self._nodes[int(key)].thoroughness > 0 for builds, keys in ranked if builds for key in keys
        )
        outliers = {names[key]: each for key, each in self._readings.outliers.items()}
        odd = odd_nodes(named, outliers, {names[key] for key in self._selftests.compared_nodes()})
        return Fleet(
            len(names),
            groups,
            tuple(sorted(named, key=lambda each: (each.code, each.subject))),
            tested,
            odd,
            self._readings.models(names),
            drain=hosts_with("drain", odd),
            recheck=hosts_with("recheck", odd),
            healthy=fold({*names.values()} - {each.host for each in odd}) if tested else "",
        )

    def _models(self, builds: Iterable[int]) -> Counter[Model]:
        return Counter(self._builds[index].model for index in builds)

    def _describe(self, builds: tuple[int, ...]) -> tuple[str, ...]:
        counted = ((self._builds[index], number) for index, number in Counter(builds).items())
        return tuple(
            f"{number} x {build.model[1]} ({build.model[0]}, "
            f"driver {build.properties.get('CL_DRIVER_VERSION', 'unknown')})"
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

    def _stale(self, now: datetime) -> Iterator[Finding]:
        times = (node.created for node in self._nodes if node.created and node.created <= now + CLOCK_SLACK)
        if (newest := max(times, default=None)) is None:
            return
        for key in (key for keys in self._groups.values() for key in keys):
            created = self._nodes[int(key)].created
            if created is None:
                yield kinds.STALE_REPORT.finding(key, "Its report does not say when it was made.")
            elif created > now + CLOCK_SLACK:
                yield kinds.STALE_REPORT.finding(
                    key, "Its report is dated in the future.", advice="Set its clock."
                )
            elif newest - created > STALE_AFTER:
                age = count((newest - created).days, "day")
                yield kinds.STALE_REPORT.finding(
                    key, f"Its report is of {created:%Y-%m-%d}, {age} older than the newest."
                )

    def _untested(self) -> Iterator[Finding]:
        """Name the nodes that were tested less than others. A fleet of listings is only an inventory."""
        nodes = {
            key: self._nodes[int(key)] for builds, keys in self._groups.items() if builds for key in keys
        }
        best = max((node.thoroughness for node in nodes.values()), default=0)
        for key, node in nodes.items():
            if node.thoroughness < best:
                how = "not tested as the others were" if node.thoroughness else "never tested"
                yield kinds.NOT_TESTED.finding(key, f"Its report has a device that was {how}.")

    def _unshared_warnings(self) -> Iterator[Finding]:
        """Repeat each warning that would fail a check, or that some node of the same group does not have."""
        for keys in self._groups.values():
            warnings = [(key, warning) for key in keys for warning in self._nodes[int(key)].warnings]
            nodes_with = Counter(warning.code for _, warning in warnings)
            yield from (
                _about_node(key, each)
                for key, each in warnings
                if nodes_with[each.code] < len(keys) or each.fails_any_check
            )

    def _absent(self, expected: Sequence[str]) -> Iterator[Finding]:
        """Name the expected hosts that have no report. A name matches with or without its domain."""
        names = {name.lower() for node in self._nodes for name in (node.name, node.label)}
        short_names = {name.partition(".")[0] for name in names}
        for host in dict.fromkeys(expected):
            if host.lower() not in short_names and names.isdisjoint(
                {host.lower(), host.lower().partition(".")[0]}
            ):
                yield kinds.NODE_MISSING.finding(host, "It has no report.")


def _build(device: Device) -> Build:
    names = (name for name in EXACT + APPROXIMATE if name in device.properties or not device.captured_as)
    return Build((device.platform, device.name), {name: device.properties.get(name) for name in names})


def _unknowns(build: Build) -> int:
    return len(EXACT + APPROXIMATE) - len(build.properties)


def _agrees(captured: Build, known: Build) -> bool:
    is_same_model = all(
        one.split() == other.split() for one, other in zip(captured.model, known.model, strict=True)
    )
    return is_same_model and not any(_property_changes(known.properties, captured.properties))


def _about_node(key: str, finding: Finding) -> Finding:
    """Return a finding of a node's report with the node as its subject."""
    return replace(
        finding,
        subject=key,
        message=f"{finding.subject}: {finding.message}",
        stage=finding.fault and ": ".join(filter(None, [finding.subject, finding.stage])),
        command="",
        evidence=(),
        remedy=(),
    )


def _is_close(value: object, other: object) -> bool:
    if isinstance(value, int) and isinstance(other, int):
        return abs(value - other) <= CLOSE_ENOUGH * min(other, 1 << 64)
    return value == other


def _own_faults(key: str, report: Report) -> list[Finding]:
    # --min-devices also leaves out a device that was busy, or that the run did not reach.
    has_unjudged = any(not report.works(each) and not is_faulty(report, each) for each in report.devices)
    faults = [
        _about_node(
            key,
            replace(each, severity="warning")
            if has_unjudged and each.kind is kinds.TOO_FEW_DEVICES
            else each,
        )
        for each in report.errors
    ]
    explained = {error.subject for error in report.errors}
    for device in report.devices:
        if device.status == "failed" and device.id not in explained:
            faults.append(kinds.DEVICE_FAILED.finding(key, f"{device.id} {device.name} failed."))
    return faults


def _property_changes(usual: dict[str, Any], own: dict[str, Any]) -> Iterator[str]:
    for name, value in own.items():
        # A capture may lack a property.
        norm = usual.get(name, value)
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
