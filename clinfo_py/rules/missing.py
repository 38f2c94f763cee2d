"""Works out which of the host's GPUs OpenCL lacks, and which of those nothing excuses."""

from collections.abc import Iterator
from typing import NamedTuple

from ..host.libraries import has_library
from ..host.visibility import can_open, left_visible, settings_for
from ..report import Gpu, Host, Report
from .serving import should_have_opencl

# These show the host's /dev, so a node that is there was not thereby given to them.
CONTAINERS_WITH_ALL_NODES = {"apptainer", "flatpak", "snap"}


class Unexplained(NamedTuple):
    """One vendor's missing cards that this process can open. No variable hides `lost` of them."""

    vendor: str
    cards: list[Gpu]
    lost: int


def has_no_usable_device(report: Report) -> bool:
    """Return whether applications find no device. They do not see the embedded runtime."""
    return all(device.embedded for device in report.devices)


def has_no_gpu(report: Report) -> bool:
    """Return whether every device, if there is any, runs on the processor."""
    return all(device.runs_on_processor for device in report.devices)


def is_allotted(host: Host, gpu: Gpu) -> bool:
    """Return whether the GPU is this process's to use.

    /sys shows a container or a job every GPU of the host, but it gets the device nodes of only its own.
    """
    if gpu.kernel_driver is None and host.confinement == "job":
        # No scheduler withholds a card by unbinding its driver.
        return True
    access = gpu.nodes[0].access if gpu.nodes else "absent"
    return is_revoked(host, gpu) if access == "withheld" else not (access == "absent" and host.confinement)


def is_revoked(host: Host, gpu: Gpu) -> bool:
    """Return whether a container was given the card's nodes and driver, and may now open no node."""
    nodes = [node for each in host.gpus if each.vendor == gpu.vendor for node in each.nodes]
    return (
        host.confinement == "container"
        and host.container not in CONTAINERS_WITH_ALL_NODES
        and any(node.access == "withheld" for node in gpu.nodes[:1])
        and all(node.access in {"withheld", "absent"} for node in nodes)
        and has_library(host, gpu.vendor)
    )


def missing_gpus(report: Report) -> list[Gpu]:
    """Return the allotted GPUs that no device accounts for."""
    host = report.host
    allotted = [gpu for gpu in host.gpus if is_allotted(host, gpu)]
    # None is among them for the GPU of an Arm board, which has no address and may name no vendor.
    addresses = {device.card_address for device in report.devices if not device.runs_on_processor}
    missing: list[Gpu] = []
    for vendor in dict.fromkeys(gpu.vendor for gpu in allotted):
        cards = [gpu for gpu in allotted if gpu.vendor == vendor]
        # Some drivers give no address. Their devices account first for the cards that they could have opened,
        # and of those first for the discrete ones.
        unmatched = sorted(
            (gpu for gpu in cards if gpu.address not in addresses),
            key=lambda gpu: (
                can_open(host, gpu) and not gpu.is_off_bus and gpu.parts != 0,
                not gpu.integrated,
            ),
        )
        if unmatched:
            missing += unmatched[: max(len(cards) - offered(report, vendor), 0)]
    return missing


def offered(report: Report, vendor: str) -> int:
    """Return the most cards of a vendor that any one platform offers. OpenCLOn12's do not count."""
    cards = [
        {
            each.card_address or each.hardware
            for each in platform.devices
            if each.vendor_family == vendor and not (each.runs_on_processor or each.is_translated)
        }
        for platform in report.platforms
    ]
    if report.host.family == "windows":
        # There, two cards of one vendor often have a driver each.
        return len(set().union(*cards))
    return max(map(len, cards), default=0)


def hidden_by(host: Host, vendor: str, names: list[str]) -> int:
    """Return how many of a vendor's usable cards these variables hide."""
    usable = [gpu for gpu in host.gpus if gpu.vendor == vendor and can_open(host, gpu)]
    return len(usable) - len(left_visible(host, usable, names))


def unexplained(report: Report) -> Iterator[Unexplained]:
    host = report.host
    usable = [gpu for gpu in missing_gpus(report) if can_open(host, gpu)]
    for vendor in dict.fromkeys(gpu.vendor for gpu in usable):
        cards = [gpu for gpu in usable if gpu.vendor == vendor]
        if len(cards) > (hidden := hidden_by(host, vendor, settings_for(host, vendor))):
            yield Unexplained(vendor, cards, len(cards) - hidden)


def is_expected(report: Report, gpu: Gpu) -> bool:
    """Return whether a missing card that cannot be opened would count as lost if it could."""
    host = report.host
    cards, names = [each for each in host.gpus if each.vendor == gpu.vendor], settings_for(host, gpu.vendor)
    is_hidden = bool(names) and len(left_visible(host, cards, names)) <= offered(report, gpu.vendor)
    return not gpu.integrated and not is_hidden and should_have_opencl(report, gpu)


def cards_in_trouble(report: Report) -> list[Gpu]:
    """Return the cards that are worth a slower look: those that are lost or failed, and for `doctor` all."""
    host = report.host
    if report.command == "doctor":
        return [gpu for gpu in host.gpus if is_allotted(host, gpu)]
    absent = [gpu for gpu in missing_gpus(report) if not can_open(host, gpu)]
    absent += [gpu for each in unexplained(report) for gpu in each.cards]
    failed = {device.card_address for device in report.devices if not report.works(device)}
    return [
        gpu
        for gpu in host.gpus
        if gpu.address in failed or (gpu in absent and should_have_opencl(report, gpu))
    ]
