"""Groups and pairs devices by the hardware behind them."""

from collections.abc import Sequence

from .device import Device


def group_by_hardware(devices: Sequence[Device]) -> list[list[Device]]:
    """Return one list of entries for each physical device. A host's CPU devices count as one."""
    # One driver may give a card's address and UUID, and another only the UUID.
    by_uuid = {device.uuid: device.hardware for device in devices if device.uuid and device.pci_address}
    groups: dict[object, list[Device]] = {}
    for device in devices:
        known = None if device.pci_address else by_uuid.get(device.uuid or "")
        groups.setdefault("cpu" if device.is_cpu else known or device.hardware, []).append(device)
    return list(groups.values())


def pair_devices(old: Sequence[Device], new: Sequence[Device]) -> list[tuple[Device | None, Device | None]]:
    """Pair each device with its equal on the other side, or with None."""
    unpaired: dict[Device, list[Device]] = {}
    for device in new:
        unpaired.setdefault(device, []).append(device)
    pairs: list[tuple[Device | None, Device | None]] = [
        (device, unpaired[device].pop(0) if unpaired.get(device) else None) for device in old
    ]
    return pairs + [(None, device) for devices in unpaired.values() for device in devices]
