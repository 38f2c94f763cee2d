"""Decides which devices can be tested side by side without changing each other's figures."""

from collections.abc import Sequence

from ..report import Device
from .device import DeviceProbe


def rounds_of(probes: Sequence[DeviceProbe]) -> list[list[DeviceProbe]]:
    """Divide the devices into rounds. A round holds separate cards with their own memory, or one device."""
    rounds: list[list[DeviceProbe]] = []
    for probe in probes:
        for members in rounds:
            if all(_are_separate_cards(probe.device, each.device) for each in members):
                members.append(probe)
                break
        else:
            rounds.append([probe])
    return rounds


def _are_separate_cards(one: Device, other: Device) -> bool:
    if not all(each.is_discrete and not each.is_software for each in (one, other)):
        return False
    if one.card_address and other.card_address:
        return one.card_address != other.card_address
    # Without addresses, two drivers may be offering one card.
    vendors = {one.vendor_family, other.vendor_family}
    return one.position[0] == other.position[0] or (len(vendors) == 2 and None not in vendors)
