"""A GPU's health as sysfs and hwmon give it. A kernel driver answers these reads, so workers make them."""

from functools import cached_property
from pathlib import Path

from ..report.health import Link
from . import files
from .gpus import VENDORS, pci_folder

GENERATIONS = {"2.5": 1, "5": 2, "8": 3, "16": 4, "32": 5, "64": 6}
THROTTLE_FILES = ("drm/card*/gt/gt0/throttle_reason_*", "tile0/gt0/freq0/throttle/reason_*")


class Sensors:
    """Reads one card's files for the table in report/health.py. What cannot be read is None."""

    def __init__(self, address: str) -> None:
        self._card = pci_folder(address)
        self._monitor = min(self._card.glob("hwmon/hwmon*"), default=self._card / "hwmon")

    def integer(self, name: str) -> int | None:
        return files.read_integer(self._card / name)

    def monitor(self, divisor: float, *names: str) -> float | None:
        """Return the first of these hwmon files that can be read, divided by `divisor`."""
        values = (files.read_integer(self._monitor / name) for name in names)
        return next((value / divisor for value in values if value is not None), None)

    def temperature(self, kind: str) -> float | None:
        """Return the "input" or "crit" of the first sensor that works, so that both are of one sensor."""
        working = (name for name in ("temp1", "temp2") if self.monitor(1, f"{name}_input") is not None)
        return next((self.monitor(1e3, f"{name}_{kind}") for name in working), None)

    def error_count(self, kind: str) -> int | None:
        """Return the sum over the card's blocks of the errors of one kind, "ce" or "ue"."""
        blocks = (files.read_fields(block, ":") for block in self._card.glob("ras/*_err_count"))
        counts = [int(block[kind]) for block in blocks if block.get(kind, "").isdecimal()]
        return sum(counts) if counts else None

    def throttle_reasons(self) -> tuple[str, ...] | None:
        paths = [path for pattern in THROTTLE_FILES for path in self._card.glob(pattern)]
        names = {path.name.rpartition("reason_")[2] for path in paths if files.read_integer(path)}
        return tuple(sorted(names - {"status"})) if paths else None

    def has_display(self) -> bool | None:
        connectors = [files.read(status) for status in self._card.glob("drm/card*/card*-*/status")]
        return "connected" in connectors if any(self._card.glob("drm/card*")) else None

    @cached_property
    def link(self) -> Link:
        end = self._card.resolve()
        # AMD's and Intel's cards hold a bridge of their own, and the GPU's link to it tells nothing.
        if _vendor(end) in {"amd", "intel"} and _vendor(end.parent) == _vendor(end.parent.parent) == _vendor(
            end
        ):
            end = end.parent.parent
        slot = end.parent
        generations = [_generation(side / "max_link_speed") for side in (end, slot)]
        widths = [_width(side / "max_link_width") for side in (end, slot)]
        return Link(
            _generation(end / "current_link_speed"),
            _width(end / "current_link_width"),
            min(filter(None, generations)) if all(generations) else None,
            min(filter(None, widths)) if all(widths) else None,
        )


def _vendor(device: Path) -> str | None:
    return VENDORS.get(files.read_integer(device / "vendor", 16) or 0)


def _generation(path: Path) -> int | None:
    return GENERATIONS.get(files.read(path).partition(" ")[0].removesuffix(".0"))


def _width(path: Path) -> int | None:
    # A device without a link says 0 or 255.
    width = files.read_integer(path)
    return width if width in range(1, 33) else None
