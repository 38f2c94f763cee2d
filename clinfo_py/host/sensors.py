"""A GPU's health as sysfs and hwmon give it. A kernel driver answers these reads, so workers make them."""

import time
from functools import cached_property
from pathlib import Path

from ..report.reading import Link
from . import files
from .gpus import VENDORS, pci_folder

GENERATIONS = {"2.5": 1, "5": 2, "8": 3, "16": 4, "32": 5, "64": 6}
THROTTLE_FILES = ("drm/card*/gt/gt0/throttle_reason_*", "tile0/gt0/freq0/throttle/reason_*")
MEMORY_SENSORS = {"mem", "vram"}
# Seconds between two readings of an energy counter.
ENERGY_INTERVAL = 0.02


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

    def memory_temperature(self, kind: str) -> float | None:
        """Return the "input" or "crit" of the memory's sensor. A card without one may give 0."""
        labels = (path for path in self._monitor.glob("temp*_label") if files.read(path) in MEMORY_SENSORS)
        return self.monitor(1e3, *(path.name.replace("label", kind) for path in labels)) or None

    def power(self) -> float | None:
        """Return the watts drawn. Intel's cards count only energy, of the whole card or else of the chip."""
        if (told := self.monitor(1e6, "power1_average", "power1_input")) is not None:
            return told
        for counter in ("energy1_input", "energy2_input"):
            if before := self.monitor(1e6, counter):
                start = time.monotonic()
                time.sleep(ENERGY_INTERVAL)
                joules = (self.monitor(1e6, counter) or 0) - before
                return round(joules / (time.monotonic() - start), 1) if joules > 0 else None
        return None

    def error_count(self, kind: str) -> int | None:
        """Return the sum over the card's blocks of the errors of one kind: "ce", "ue" or "de"."""
        sums = []
        # A kernel may offer the same counts under both names.
        for pattern in ("ras/*_err_count", "ras/aca_*"):
            blocks = (files.read_fields(block, ":") for block in self._card.glob(pattern))
            if counts := [int(block[kind]) for block in blocks if block.get(kind, "").isdecimal()]:
                sums.append(sum(counts))
        return max(sums, default=None)

    def bad_pages(self, flags: str) -> int | None:
        """Return how many pages have one of these flags: R for retired, P for pending and F for failed."""
        if not files.exists(table := self._card / "ras/gpu_vram_bad_pages"):
            return None
        return sum(line.rstrip().endswith(tuple(flags)) for line in files.read(table).splitlines())

    def link_errors(self, *kinds: str) -> int | None:
        """Return the sum of the AER errors of these kinds at the card's end of its link."""
        tables = (files.read_fields(self._link_end / f"aer_dev_{kind}", " ") for kind in kinds)
        totals = [count for table in tables for name, count in table.items() if name.startswith("TOTAL_ERR")]
        return sum(map(int, totals)) if totals and all(map(str.isdecimal, totals)) else None

    def throttle_reasons(self) -> tuple[str, ...] | None:
        paths = [path for pattern in THROTTLE_FILES for path in self._card.glob(pattern)]
        names = {path.name.rpartition("reason_")[2] for path in paths if files.read_integer(path)}
        return tuple(sorted(names - {"status"})) if paths else None

    def has_display(self) -> bool | None:
        connectors = [files.read(status) for status in self._card.glob("drm/card*/card*-*/status")]
        return "connected" in connectors if any(self._card.glob("drm/card*")) else None

    @cached_property
    def _link_end(self) -> Path:
        end = self._card.resolve()
        # AMD's and Intel's cards hold a bridge of their own, and the GPU's link to it tells nothing.
        vendors = {_vendor(each) for each in (end, end.parent, end.parent.parent)}
        return end.parent.parent if vendors in ({"amd"}, {"intel"}) else end

    @cached_property
    def link(self) -> Link:
        end = self._link_end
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
