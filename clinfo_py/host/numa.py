"""Finds the processors that are nearest to a card."""

import re

from . import files


def processors_near(address: str) -> set[int]:
    """Return the processors of the card's NUMA node, or none if that is not known."""
    listing = files.read(files.at(f"/sys/bus/pci/devices/{address}/local_cpulist"))
    return {
        number
        for first, last in re.findall(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", listing)
        for number in range(int(first), int(last or first) + 1)
    }
