"""What `diff` and `fleet` find."""

from typing import Literal

from msgspec import Struct

from .device import Value
from .document import Finding


class Change(Struct, frozen=True, omit_defaults=True):
    """`subject` is the id in the newer report, or in the older one for what was removed."""

    kind: Literal["added", "removed", "status", "property", "measurement"]
    subject: str
    owner: str
    name: str = ""
    old: Value | None = None
    new: Value | None = None
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    unit: str = ""


class Difference(Struct, frozen=True):
    """`findings` are the errors met while probing this machine, where it is the newer side."""

    changes: tuple[Change, ...]
    findings: tuple[Finding, ...] = ()

    @property
    def exit_status(self) -> int:
        return 1 if self.changes or self.findings else 0


class Group(Struct, frozen=True):
    """Nodes with the same hardware and drivers. `differences` are from the largest group."""

    hosts: tuple[str, ...]
    folded: str
    devices: tuple[str, ...]
    differences: tuple[str, ...]


class Fleet(Struct, frozen=True):
    """The largest group comes first. The subject of each finding is a host."""

    nodes: int
    groups: tuple[Group, ...]
    findings: tuple[Finding, ...]

    @property
    def exit_status(self) -> int:
        return 1 if self.findings or len(self.groups) > 1 else 0
