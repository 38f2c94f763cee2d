"""Works out which of the host's GPUs OpenCL lacks, and which of those nothing excuses."""

from collections.abc import Iterator
from typing import NamedTuple

from ..host.libraries import vendor_of_library
from ..report import Gpu, Host, Report

VISIBILITY_VARIABLES = {
    "CUDA_VISIBLE_DEVICES": "nvidia",
    "GPU_DEVICE_ORDINAL": "amd",
    "ROCR_VISIBLE_DEVICES": "amd",
    "ZE_AFFINITY_MASK": "intel",
}


class Unexplained(NamedTuple):
    """One vendor's missing cards that this process can open. No variable hides `lost` of them."""

    vendor: str
    cards: list[Gpu]
    lost: int


def has_no_usable_device(report: Report) -> bool:
    """Return whether applications find no device. They do not see the embedded runtime."""
    return all(device.embedded for device in report.devices)


def is_allotted(host: Host, gpu: Gpu) -> bool:
    """Return whether the GPU is this process's to use.

    /sys shows a container or a job every GPU of the host, but it gets the device nodes of only its own.
    """
    if gpu.kernel_driver is None and host.confinement == "job":
        # No scheduler withholds a card by unbinding its driver.
        return True
    access = gpu.nodes[0].access if gpu.nodes else "absent"
    return access != "withheld" and not (access == "absent" and host.confinement)


def missing_gpus(report: Report) -> list[Gpu]:
    """Return the allotted GPUs that no device accounts for."""
    allotted = [gpu for gpu in report.host.gpus if is_allotted(report.host, gpu)]
    addresses = {device.pci_address for device in report.devices} - {None}
    missing: list[Gpu] = []
    for vendor in dict.fromkeys(gpu.vendor for gpu in allotted):
        cards = [gpu for gpu in allotted if gpu.vendor == vendor]
        # Some drivers give no address. Their devices account first for the cards that they could have opened,
        # and of those first for the discrete ones.
        unmatched = sorted(
            (gpu for gpu in cards if gpu.address not in addresses),
            key=lambda gpu: (gpu.can_be_opened, not gpu.integrated),
        )
        if unmatched:
            missing += unmatched[: max(len(cards) - _offered(report, vendor), 0)]
    return missing


def _offered(report: Report, vendor: str) -> int:
    """Return the most cards of a vendor that any one platform offers."""
    cards = (
        {
            each.pci_address or each.hardware
            for each in platform.devices
            if each.vendor_family == vendor and not each.is_cpu and not each.is_software
        }
        for platform in report.platforms
    )
    return max(map(len, cards), default=0)


def _named_by(value: str, cards: int) -> int:
    """Return how many of so many cards a visibility variable's value names."""
    named = set()
    for entry in map(str.strip, value.split(",")):
        card = entry.partition(".")[0]
        # Drivers stop reading at the first entry that names no card.
        if not (
            entry.startswith(("GPU-", "MIG-")) or (card.isdecimal() and len(card) < 6 and int(card) < cards)
        ):
            break
        named.add("MIG" if entry.startswith("MIG-") else card)
    return len(named)


def _variables_of(host: Host, vendor: str) -> list[str]:
    return [
        name for name, owner in VISIBILITY_VARIABLES.items() if owner == vendor and name in host.environment
    ]


def hidden_by(host: Host, name: str) -> int:
    """Return how many usable cards a variable hides.

    Which ones depends on an order that only the driver knows.
    """
    usable = sum(gpu.vendor == VISIBILITY_VARIABLES[name] and gpu.can_be_opened for gpu in host.gpus)
    return max(usable - _named_by(host.environment[name], usable), 0)


def unexplained(report: Report) -> Iterator[Unexplained]:
    usable = [gpu for gpu in missing_gpus(report) if gpu.can_be_opened]
    for vendor in dict.fromkeys(gpu.vendor for gpu in usable):
        cards = [gpu for gpu in usable if gpu.vendor == vendor]
        hidden = max((hidden_by(report.host, name) for name in _variables_of(report.host, vendor)), default=0)
        if len(cards) > hidden:
            yield Unexplained(vendor, cards, len(cards) - hidden)


def has_library(host: Host, vendor: str) -> bool:
    """Return whether the vendor's OpenCL driver is installed or registered."""
    libraries = [*host.installed_drivers, *(each.library for each in host.drivers if each.state != "missing")]
    return vendor in map(vendor_of_library, libraries)


def should_have_opencl(host: Host, vendor: str) -> bool:
    """Return whether the vendor's cards are meant to be offered. NVIDIA's always are."""
    return vendor == "nvidia" or has_library(host, vendor)


def is_expected(report: Report, gpu: Gpu) -> bool:
    """Return whether a missing card that cannot be opened would count as lost if it could."""
    host = report.host
    cards = sum(each.vendor == gpu.vendor for each in host.gpus)
    is_hidden = any(
        _named_by(host.environment[name], cards) <= _offered(report, gpu.vendor)
        for name in _variables_of(host, gpu.vendor)
    )
    return not gpu.integrated and not is_hidden and should_have_opencl(host, gpu.vendor)
