"""What `diff` finds."""

from typing import Literal

from msgspec import Struct

from .device import Value
from .finding import Finding


class Change(Struct, frozen=True, omit_defaults=True):
    """One difference. `subject` is the id in the newer report, or in the older for what was removed."""

    kind: Literal["added", "removed", "replaced", "status", "health", "property", "measurement", "selftest"]
    subject: str
    owner: str
    name: str = ""
    old: Value | None = None
    new: Value | None = None
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    unit: str = ""
    is_platform: bool = False


class Difference(Struct, frozen=True):
    """What changed. `findings` are the newer side's errors: all if it is this machine, else the new ones.

    `notes` say what a capture of clinfo's on either side lacks, and which figures were not compared.
    They are no difference.
    It is `unrelated` if both sides have devices, and none in common.
    """

    changes: tuple[Change, ...]
    findings: tuple[Finding, ...] = ()
    notes: tuple[Finding, ...] = ()
    unrelated: bool = False

    @property
    def exit_status(self) -> int:
        return 1 if self.changes or self.findings else 0

    @property
    def passed(self) -> bool:
        return self.exit_status == 0
