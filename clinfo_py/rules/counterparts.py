"""Finds a device in another loader's list, where platforms have other numbers and may be there twice."""

from collections.abc import Sequence

from ..properties import derived
from ..report import Device, Platform

# These tell apart two drivers that give their platforms one name, such as two releases of PoCL.
DRIVER_PROPERTIES = ("CL_DEVICE_VENDOR", "CL_DEVICE_VERSION", "CL_DRIVER_VERSION")


def counterparts(device: Device, platforms: Sequence[Platform]) -> list[Device]:
    """Return the entry for the device in each of the platforms that has one."""
    found = []
    for platform in (each for each in platforms if each.name == device.platform):
        alike = [each for each in platform.devices if _is_alike(device, each)]
        is_identified = device.uuid or (device.pci_address and not device.sliced and not _shares_bus(device))
        # Twins that nothing tells apart are in the driver's order under every loader.
        found += (
            alike
            if is_identified and len(alike) == 1
            else [each for each in alike if each.ordinal == device.ordinal]
        )
    return found


def _told_address(device: Device) -> str | None:
    """Return the address as the driver tells it, which for ROCm lacks the domain that a report has."""
    return derived.pci_address(device.properties) or device.pci_address


def _shares_bus(device: Device) -> bool:
    """Return whether the told address may also be that of a card in another PCI domain."""
    return _told_address(device) != device.pci_address


def _is_alike(device: Device, other: Device) -> bool:
    return (
        (device.name, device.uuid, _told_address(device)) == (other.name, other.uuid, _told_address(other))
    ) and all(
        device.properties[name] == other.properties.get(name)
        for name in DRIVER_PROPERTIES
        if name in device.properties
    )
