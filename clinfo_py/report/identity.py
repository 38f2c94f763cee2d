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


def count_physical(devices: Sequence[Device]) -> int:
    """Count physical devices. A card's partitions or tiles count as one, and each MIG instance as one."""
    firsts = (entries[0] for entries in group_by_hardware(devices))
    return len(
        {
            each.card_address if each.card_address and each.vendor_family in {"amd", "intel"} else each.id
            for each in firsts
        }
    )


def pair_devices(old: Sequence[Device], new: Sequence[Device]) -> list[tuple[Device | None, Device | None]]:
    """Pair each device with its equal on the other side, or with None."""
    unpaired: dict[Device, list[Device]] = {}
    for device in new:
        unpaired.setdefault(device, []).append(device)
    pairs: list[tuple[Device | None, Device | None]] = [
        (device, unpaired[device].pop(0) if unpaired.get(device) else None) for device in old
    ]
    return pairs + [(None, device) for devices in unpaired.values() for device in devices]
