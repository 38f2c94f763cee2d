"""A GPU's health as sysfs and hwmon give it. A kernel driver answers these reads, so workers make them."""

from pathlib import Path
from typing import Any

from . import files
from .gpus import VENDORS, pci_folder

GENERATIONS = {"2.5": 1, "5": 2, "8": 3, "16": 4, "32": 5, "64": 6}


def read_sensors(address: str) -> dict[str, Any]:
    """The fields of Health that could be read."""
    card = pci_folder(address)
    monitor = min(card.glob("hwmon/hwmon*"), default=card / "hwmon")
    connectors = [files.read(status) for status in card.glob("drm/card*/card*-*/status")]
    error_counts = [files.read_fields(block, ":") for block in card.glob("ras/*_err_count")]
    reasons = {
        path.name.rpartition("reason_")[2]: files.read_integer(path)
        for pattern in ("drm/card*/gt/gt0/throttle_reason_*", "tile0/gt0/freq0/throttle/reason_*")
        for path in card.glob(pattern)
    }
    readings = {
        "temperature": _scaled(monitor, 1e3, "temp1_input", "temp2_input"),
        "power": _scaled(monitor, 1e6, "power1_average", "power1_input"),
        "power_limit": _scaled(monitor, 1e6, "power1_cap", "power1_max") or None,
        "utilization": files.read_integer(card / "gpu_busy_percent"),
        "memory_used": files.read_integer(card / "mem_info_vram_used"),
        "memory_total": files.read_integer(card / "mem_info_vram_total"),
        "ecc_corrected": _total(error_counts, "ce"),
        "ecc_uncorrected": _total(error_counts, "ue"),
        "throttling": tuple(sorted(name for name, on in reasons.items() if on and name != "status"))
        if reasons
        else None,
        "display": "connected" in connectors if any(card.glob("drm/card*")) else None,
        **_link(card),
    }
    return {name: value for name, value in readings.items() if value is not None}


def _scaled(folder: Path, divisor: float, *names: str) -> float | None:
    values = (files.read_integer(folder / name) for name in names)
    return next((value / divisor for value in values if value is not None), None)


def _total(blocks: list[dict[str, str]], kind: str) -> int | None:
    counts = [int(block[kind]) for block in blocks if block.get(kind, "").isdecimal()]
    return sum(counts) if counts else None


def _link(card: Path) -> dict[str, int | None]:
    """The link between the card and its slot, and the most that both ends support."""
    end = card.resolve()
    # AMD's and Intel's cards hold a bridge of their own, and the GPU's link to it tells nothing.
    if _vendor(end) in {"amd", "intel"} and _vendor(end.parent) == _vendor(end.parent.parent) == _vendor(end):
        end = end.parent.parent
    slot = end.parent
    generations = [_generation(side / "max_link_speed") for side in (end, slot)]
    widths = [_width(side / "max_link_width") for side in (end, slot)]
    return {
        "pcie_generation": _generation(end / "current_link_speed"),
        "pcie_width": _width(end / "current_link_width"),
        "pcie_max_generation": min(filter(None, generations)) if all(generations) else None,
        "pcie_max_width": min(filter(None, widths)) if all(widths) else None,
    }


def _vendor(device: Path) -> str | None:
    return VENDORS.get(files.read_integer(device / "vendor", 16) or 0)


def _generation(path: Path) -> int | None:
    return GENERATIONS.get(files.read(path).partition(" ")[0].removesuffix(".0"))


def _width(path: Path) -> int | None:
    # A device without a link says 0 or 255.
    width = files.read_integer(path)
    return width if width in range(1, 33) else None
