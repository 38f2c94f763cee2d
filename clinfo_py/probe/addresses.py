"""Finds the cards behind ROCm's devices.

ROCm tells no PCI domain, and gives each compute partition a PCI function that the kernel does not have.
"""

from collections.abc import Sequence

from ..host.visibility import can_open, left_visible, settings_for
from ..report import Host
from .device import DeviceProbe


def locate_amd_devices(probes: Sequence[DeviceProbe], host: Host) -> None:
    """Complete the addresses of one platform's devices from the host's cards."""
    cards = [gpu for gpu in host.gpus if gpu.vendor == "amd" and gpu.address]
    by_address: dict[str, list[DeviceProbe]] = {}
    for probe in probes:
        if probe.device.vendor_family == "amd" and (probe.device.pci_address or "").startswith("0000:"):
            by_address.setdefault(str(probe.device.pci_address)[4:], []).append(probe)
    for place, namesakes in by_address.items():
        fitting = [card for card in cards if card.subject.endswith(place)] or [
            card for card in cards if card.subject.endswith(f"{place[:-1]}0")
        ]
        if len(fitting) > 1:
            # The driver lists the cards that it has, can open and is shown in the order of their addresses.
            usable = [card for card in cards if card.parts != 0 and can_open(host, card)]
            settings = settings_for(host, "amd")
            has_uuid = any("GPU-" in host.environment[name] for name in settings)
            fitting = [card for card in left_visible(host, usable, settings) if card in fitting]
            if has_uuid or len(fitting) != len(namesakes):
                # A guess would give a device the health of another card.
                for probe in namesakes:
                    probe.place(None, None)
                continue
        for index, probe in enumerate(namesakes if fitting else ()):
            card = fitting[index % len(fitting)].subject
            address = card.partition(":")[0] + place
            probe.place(address, card if card != address else None)
