"""The Report: a host, its platforms with their devices, and the findings about them."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from .device import Device, Properties
from .host import Host

FORMAT_VERSION = 1
# Findings that stand for exit status 3.
ABSENCES = {"no-device", "no-match"}

Severity = Literal["error", "warning", "info"]
Depth = Literal["summary", "applicable", "all"]
Coverage = Literal[Depth, "filtered", "clinfo"]


class Finding(Struct, frozen=True):
    """Something that is wrong or worth knowing. `command` mends it, and is quoted for a POSIX shell."""

    code: str
    severity: Severity
    subject: str
    message: str
    advice: str = ""
    command: str = ""
    evidence: tuple[str, ...] = ()


class Platform(Struct, frozen=True):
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
        slices = Counter(address for address, _ in {(each.pci_address, each.uuid) for each in self.devices})
        for device in self.devices:
            ordinal = namesakes[device.name] = max(namesakes.get(device.name, -1) + 1, device.ordinal)
            sliced = device.sliced or (device.pci_address is not None and slices[device.pci_address] > 1)
            yield replace(device, platform=self.name, ordinal=ordinal, sliced=sliced)

    @property
    def id(self) -> str:
        return f"{self.index}:*"


class Report(Struct, frozen=True, kw_only=True):
    """`coverage` says which properties were asked for, so that an absent one can be interpreted."""

    format_version: int
    tool: str = ""
    command: str = ""
    created: str = ""
    coverage: Coverage = "applicable"
    host: Host = field(default_factory=Host)
    platforms: tuple[Platform, ...]
    findings: tuple[Finding, ...] = ()

    @property
    def devices(self) -> tuple[Device, ...]:
        return tuple(device for platform in self.platforms for device in platform.devices)

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def exit_status(self) -> int:
        return 1 if self.errors else 0 if self.devices else 3

    def works(self, device: Device) -> bool:
        """Whether nothing is known against the device."""
        return device.status != "failed" and all(error.subject != device.id for error in self.errors)

    def with_findings(self, findings: Iterable[Finding]) -> "Report":
        return replace(self, findings=tuple(dict.fromkeys((*self.findings, *findings))))

    def with_devices(self, change: Callable[[Device], Device]) -> "Report":
        platforms = (replace(each, devices=tuple(map(change, each.devices))) for each in self.platforms)
        return replace(self, platforms=tuple(platforms))
