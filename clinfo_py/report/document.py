"""The Report: a host, its platforms with their devices, and the findings about them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import astuple, force_setattr, replace

from .choice import Choice
from .device import Device, Properties, Total
from .finding import Finding
from .host import Host
from .suitability import Profile

FORMAT_VERSION = 1

Depth = Literal["summary", "applicable", "all"]
Coverage = Literal[Depth, "filtered", "clinfo"]


class Platform(Struct, frozen=True, eq=False):
    """One driver's platform. Two are equal when all that was learned of them and their devices is."""

    index: int
    name: str
    library: str | None = None
    embedded: bool = False
    properties: Properties = {}
    property_errors: dict[str, str] = {}
    devices: tuple[Device, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "devices", tuple(self._placed_devices()))

    def _placed_devices(self) -> Iterable[Device]:
        """Give each device the parts of its identity that depend on its neighbours.

        What is already there stays, because a filter may have removed the neighbours since.
        """
        namesakes: dict[str, int] = {}
        slices = Counter(
            address for address, _ in {(each.pci_address, each.uuid or each.id) for each in self.devices}
        )
        for device in self.devices:
            ordinal = namesakes[device.name] = max(namesakes.get(device.name, -1) + 1, device.ordinal)
            sliced = device.sliced or (device.pci_address is not None and slices[device.pci_address] > 1)
            yield replace(device, platform=self.name, ordinal=ordinal, sliced=sliced)

    @property
    def id(self) -> str:
        return f"{self.index}:*"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Platform):
            return NotImplemented
        # Devices themselves are equal by identity alone.
        return astuple(self) == astuple(other) and all(
            astuple(mine) == astuple(theirs) for mine, theirs in zip(self.devices, other.devices, strict=True)
        )

    __hash__ = None  # type: ignore[assignment]


class Scope(Struct, frozen=True):
    """The `--device` and `--type` values that a report was narrowed by, and an outline of what they left out.

    It `is_open` if one of the former stands for any number of devices. Unless it `is_complete`, the report
    had been narrowed before, by a selection that is not known.
    """

    devices: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    unselected: tuple[Platform, ...] = ()
    is_open: bool = False
    is_complete: bool = True


class Report(Struct, frozen=True, kw_only=True):
    """Everything that one run learned about a machine.

    `coverage` says which properties were asked for, so that an absent one can be interpreted. Without a
    `scope`, it is not known whether the machine has other devices than these. `requirements` and
    `profiles` are what the devices' `suitability` was judged by. A capture of clinfo's
    `may_lack_devices` if it is cut off, or is of some devices only. `choice` is the ranking of `pick`, and
    `totals` are the sums of `bench --together`.
    """

    format_version: int
    tool: str = ""
    command: str = ""
    created: str = ""
    coverage: Coverage = "applicable"
    host: Host = field(default_factory=Host)
    platforms: tuple[Platform, ...]
    findings: tuple[Finding, ...] = ()
    scope: Scope | None = None
    requirements: tuple[str, ...] = ()
    profiles: tuple[Profile, ...] = ()
    may_lack_devices: bool = False
    choice: Choice | None = None
    totals: dict[str, Total] = {}

    @property
    def devices(self) -> tuple[Device, ...]:
        return sum([platform.devices for platform in self.platforms], ())

    @property
    def unselected_devices(self) -> tuple[Device, ...]:
        """The outlines of the devices that --device or --type left out."""
        platforms = self.scope.unselected if self.scope else ()
        return tuple(device for platform in platforms for device in platform.devices)

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def capture_notes(self) -> tuple[Finding, ...]:
        """The findings about the capture that it was read from, and not about the machine."""
        return tuple(finding for finding in self.findings if finding.kind.is_about_capture)

    @property
    def exit_status(self) -> int:
        return 1 if self.errors else 0 if self.devices and not self.failures else 3

    @property
    def passed(self) -> bool:
        """Whether there is a device, which suits if that was asked, and no error."""
        return self.exit_status == 0

    @property
    def failures(self) -> tuple[Finding, ...]:
        """The reasons why it did not pass: the errors, then any finding that there is no device."""
        absences = (each for each in self.findings if each.is_failure and each.severity != "error")
        return (*self.errors, *absences)

    @property
    def wanted(self) -> str:
        """The profiles and requirements that were applied, in words."""
        return "; ".join([*(each.title for each in self.profiles), *self.requirements])

    def with_unselected(self) -> "Report":
        """Return the report with the outlines of its unselected devices among the others."""
        if not self.scope or not self.scope.unselected:
            return self
        merged = {each.index: each for each in self.scope.unselected}
        for platform in self.platforms:
            others = merged[platform.index].devices if platform.index in merged else ()
            devices = sorted((*platform.devices, *others), key=lambda device: device.position)
            merged[platform.index] = replace(platform, devices=tuple(devices))
        return replace(
            self,
            platforms=tuple(merged[index] for index in sorted(merged)),
            scope=Scope(is_complete=self.scope.is_complete),
        )

    def works(self, device: Device) -> bool:
        """Return whether no error is known against the device."""
        return device.status != "failed" and all(error.subject != device.id for error in self.errors)

    def with_findings(self, findings: Iterable[Finding]) -> "Report":
        return replace(self, findings=tuple(dict.fromkeys((*self.findings, *findings))))

    def with_devices(self, change: Callable[[Device], Device]) -> "Report":
        platforms = (replace(each, devices=tuple(map(change, each.devices))) for each in self.platforms)
        return replace(self, platforms=tuple(platforms))
