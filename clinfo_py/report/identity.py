"""Groups and pairs devices by the hardware behind them."""

from collections.abc import Callable, Sequence

from .device import Device
from .document import Report

UNNAMED = "(unnamed)"


def group_by_hardware(devices: Sequence[Device]) -> list[list[Device]]:
    """Return one list of entries for each physical device. A host's CPU devices count as one."""
    # One driver may give a card's address and UUID, and another only the UUID.
    by_uuid = {device.uuid: device.hardware for device in devices if device.uuid and device.pci_address}
    groups: dict[object, list[Device]] = {}
    for device in (each for each in devices if not each.is_translated):
        known = None if device.pci_address else by_uuid.get(device.uuid or "")
        groups.setdefault("cpu" if device.is_cpu else known or device.hardware, []).append(device)
    return _with_translated(list(groups.values()), [each for each in devices if each.is_translated])


def _with_translated(groups: list[list[Device]], translated: Sequence[Device]) -> list[list[Device]]:
    """Add OpenCLOn12's entries. They tell no address, so each joins a card of its name, or of its vendor.

    Direct3D lists a card once more for each virtual display that it draws for, such as a remote desktop's.
    """
    free = [entries for entries in groups if not entries[0].is_cpu]
    for device in sorted(translated, key=lambda each: all(each.name != first.name for first, *_ in free)):
        fitting = [entries for entries in free if entries[0].vendor_family == device.vendor_family]
        if entries := min(fitting, key=lambda each: each[0].name != device.name, default=None):
            free = [each for each in free if each is not entries]
            entries.append(device)
        elif entries := next((each for each in groups if _has_translated(each, device.name)), None):
            entries.append(device)
        else:
            groups.append([device])
    return groups


def _has_translated(entries: Sequence[Device], name: str) -> bool:
    return any(each.is_translated and each.name == name for each in entries)


def without_translated_repeats(devices: Sequence[Device]) -> list[Device]:
    """Return the devices without WARP, and without OpenCLOn12's entries for cards that are there already."""
    firsts = {entries[0].id for entries in group_by_hardware(devices) if not entries[0].is_software}
    return [each for each in devices if not each.is_translated or each.id in firsts]


def count_physical(devices: Sequence[Device]) -> int:
    """Count physical devices. A card's partitions or tiles count as one, and each MIG instance as one."""
    firsts = (entries[0] for entries in group_by_hardware(without_translated_repeats(devices)))
    return len(
        {
            each.card_address if each.card_address and each.vendor_family in {"amd", "intel"} else each.id
            for each in firsts
        }
    )


def pair_devices(old: Sequence[Device], new: Sequence[Device]) -> list[tuple[Device | None, Device | None]]:
    """Pair each device with its equal on the other side, or with None.

    A device from a capture of clinfo's may lack its address, UUID or platform. It then goes by what it has.
    """
    unpaired: dict[Device, list[Device]] = {}
    for device in new:
        unpaired.setdefault(device, []).append(device)
    partners = [
        unpaired[device].pop(0) if unpaired.get(device) and not is_anonymous(device) else None
        for device in old
    ]
    rest = [device for devices in unpaired.values() for device in devices]
    if any(device.captured_as for device in (*old, *new)):
        for key in (_uuid, _address, _name):
            rest = _pair_by(key, old, partners, rest)
    return [*zip(old, partners, strict=True), *((None, device) for device in rest)]


def is_anonymous(device: Device) -> bool:
    """Return whether a device comes from a capture that holds nothing to tell it from others."""
    return bool(device.captured_as) and not (_uuid(device) or _address(device) or _name(device))


def _uuid(device: Device) -> str | None:
    return device.uuid


def _address(device: Device) -> str | None:
    return device.pci_address


def _name(device: Device) -> str:
    # A web page collapses the spaces in a name.
    is_known = not device.captured_as or "CL_DEVICE_NAME" in device.properties
    return " ".join(device.name.split()) if is_known else ""


def _pair_by(
    key: Callable[[Device], str | None],
    old: Sequence[Device],
    partners: list[Device | None],
    rest: list[Device],
) -> list[Device]:
    """Fill in the partners that have the same key and contradict in nothing. Return those still left."""
    candidates: dict[str | None, list[Device]] = {}
    for device in rest:
        candidates.setdefault(key(device), []).append(device)
    for index, device in enumerate(old):
        alike = candidates.get(key(device), []) if key(device) and not partners[index] else []
        position = next((at for at, other in enumerate(alike) if may_be_same(device, other)), None)
        if position is not None:
            partners[index] = alike.pop(position)
    taken = set(map(id, partners))
    return [device for device in rest if id(device) not in taken]


def may_be_same(one: Device, other: Device) -> bool:
    """Return whether nothing that is known of both devices tells them apart."""
    platforms = {" ".join(each.platform.split()) for each in (one, other)} - {UNNAMED}
    return len(platforms) < 2 and all(
        key(one) == key(other) for key in (_uuid, _address, _name) if key(one) and key(other)
    )


def share_no_device(old: Report, new: Report) -> bool:
    """Return whether both reports have devices, and none in common."""
    return bool(old.devices and new.devices) and not any(map(all, pair_devices(old.devices, new.devices)))
