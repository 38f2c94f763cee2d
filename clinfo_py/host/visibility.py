"""Which cards a process can open, and which of those each vendor's variables leave to its driver."""

from collections.abc import Callable
from typing import NamedTuple

from ..report import DeviceNode, Gpu, Host
from .gpus import COMPUTE_NODE
from .libraries import has_library


class Variable(NamedTuple):
    """A variable that lists the devices to offer, by the rules of its vendor's driver."""

    vendor: str
    empty_hides_all: bool
    # Otherwise such an entry is passed over.
    stops_at_bad_entry: bool = True
    # Whether it numbers a card's partitions or tiles, and not the cards.
    counts_parts: Callable[[Host], bool] = lambda host: True


# A variable counts among the devices that those above it have left.
VARIABLES = {
    "CUDA_VISIBLE_DEVICES": Variable("nvidia", empty_hides_all=True),
    "ROCR_VISIBLE_DEVICES": Variable("amd", empty_hides_all=True),
    "GPU_DEVICE_ORDINAL": Variable("amd", empty_hides_all=False),
    "ZE_AFFINITY_MASK": Variable(
        "intel",
        empty_hides_all=False,
        stops_at_bad_entry=False,
        counts_parts=lambda host: (
            host.environment.get("ZE_FLAT_DEVICE_HIERARCHY") != "COMPOSITE"
            and "." not in host.environment["ZE_AFFINITY_MASK"]
        ),
    ),
}


def closed_node(host: Host, gpu: Gpu) -> DeviceNode | None:
    """Return the first node that the card's driver needs and cannot open. Only ROCm needs /dev/kfd."""
    needed = (node for node in gpu.nodes if node.path != COMPUTE_NODE or has_library(host, "amd"))
    return next((node for node in needed if node.access != "open"), None)


def can_open(host: Host, gpu: Gpu) -> bool:
    if host.family == "windows":
        return bool(gpu.kernel_driver) and not gpu.problem
    return bool(gpu.nodes) and closed_node(host, gpu) is None


def settings_for(host: Host, vendor: str) -> list[str]:
    """Return the names of the vendor's variables that are set to something that its driver obeys."""
    return [
        name
        for name, row in VARIABLES.items()
        if row.vendor == vendor and name in host.environment
        if host.environment[name] not in {"", "default"} or row.empty_hides_all
    ]


def left_visible(host: Host, cards: list[Gpu], names: list[str]) -> list[Gpu]:
    """Return those of one vendor's cards that the named variables leave.

    Only their number is certain, since only the driver knows its own order and the cards' UUIDs.
    """
    counts_parts = all(VARIABLES[name].counts_parts(host) for name in names)
    units = [card for card in cards for _ in range((card.parts or 1) if counts_parts else 1)]
    for name in names:
        units = [units[index] for index in _indices(host.environment[name], len(units), VARIABLES[name])]
    return list(dict.fromkeys(units))


def _indices(value: str, count: int, variable: Variable) -> list[int]:
    chosen: dict[str, int] = {}
    for entry in map(str.strip, value.split(",")):
        card = entry.partition(".")[0]
        free = [index for index in range(count) if index not in chosen.values()]
        if entry.startswith(("GPU-", "MIG-")) and free:
            # MIG instances may all be of one card.
            chosen.setdefault("MIG" if entry.startswith("MIG-") else entry, free[0])
        elif card.isdecimal() and len(card) < 6 and int(card) < count:
            chosen.setdefault(card, int(card))
        elif variable.stops_at_bad_entry:
            break
    return list(chosen.values())
