"""What `fleet` finds."""

from typing import Literal

from msgspec import Struct

from .finding import Finding


class Group(Struct, frozen=True):
    """Nodes with the same hardware and drivers. `differences` are from the largest group."""

    hosts: tuple[str, ...]
    folded: str
    devices: tuple[str, ...]
    differences: tuple[str, ...]


Advice = Literal["drain", "recheck", "watch"]


class OddNode(Struct, frozen=True):
    """A node with findings, summed up in one line. `codes` are those of its findings, the gravest first.

    `advice` is "drain" if it is known to be unfit, "recheck" if its report does not tell, and else "watch".
    """

    host: str
    advice: Advice
    reason: str
    codes: tuple[str, ...]


class Spread(Struct, frozen=True):
    """One test's figures on the devices of a model.

    `histogram` counts the devices in equal steps from `lowest` to `highest`.
    """

    unit: str
    devices: int
    median: float
    lowest: float
    highest: float
    lowest_host: str
    highest_host: str
    histogram: tuple[int, ...]


class ModelFigures(Struct, frozen=True):
    """The figures of all the devices with one name under one platform, by test."""

    platform: str
    name: str
    figures: dict[str, Spread]


class Fleet(Struct, frozen=True):
    """Many nodes, grouped, with the largest group first. The subject of each finding is a host.

    `tested` counts the nodes whose report holds a test of every device. `odd_nodes` has the gravest first.
    `drain`, `recheck` and `healthy` are host lists: of the nodes with that advice, and of those that were
    tested and have no finding.
    """

    nodes: int
    groups: tuple[Group, ...]
    findings: tuple[Finding, ...]
    tested: int = 0
    odd_nodes: tuple[OddNode, ...] = ()
    models: tuple[ModelFigures, ...] = ()
    drain: str = ""
    recheck: str = ""
    healthy: str = ""

    @property
    def healthy_count(self) -> int:
        return len(
            {host for group in self.groups for host in group.hosts} - {each.host for each in self.odd_nodes}
        )

    @property
    def exit_status(self) -> int:
        return 1 if self.findings or len(self.groups) > 1 else 0

    @property
    def passed(self) -> bool:
        return self.exit_status == 0
