"""The columns of the table of health readings. The rows are in health.py."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

from ..units import format_size
from .finding import FindingKind

Unit = Literal["", "degC", "B", "%", "W", "MHz", "bit", "names", "yes/no"]


class Link(NamedTuple):
    """A card's PCIe link, and the most that both the card and its slot support."""

    generation: int | None
    width: int | None
    max_generation: int | None
    max_width: int | None


class SysfsCard(Protocol):
    """A card's folder in sysfs. Each method returns None for what cannot be read."""

    @property
    def link(self) -> Link: ...
    def integer(self, name: str) -> int | None: ...
    def monitor(self, divisor: float, *names: str) -> float | None: ...
    def temperature(self, kind: str) -> float | None: ...
    def memory_temperature(self, kind: str) -> float | None: ...
    def power(self) -> float | None: ...
    def error_count(self, kind: str) -> int | None: ...
    def bad_pages(self, flags: str) -> int | None: ...
    def link_errors(self, *kinds: str) -> int | None: ...
    def throttle_reasons(self) -> tuple[str, ...] | None: ...
    def has_display(self) -> bool | None: ...


class Metric(NamedTuple):
    """A Prometheus gauge. `factor` converts a reading to the gauge's base unit."""

    name: str
    factor: float = 1


class Margin(NamedTuple):
    """How far a reading may lie above and below its model's median before `fleet` names the node."""

    above: float
    below: float = float("inf")
    only_when_idle: bool = False


class Alarm(NamedTuple):
    """The finding that a reading gives from the value `least` up. In `message`, {} stands for the value."""

    kind: FindingKind
    message: str
    least: int = 1
    # Where the limit is one vendor's.
    vendor: str | None = None


class Reading(NamedTuple):
    """One row of the table."""

    meaning: str
    unit: Unit = ""
    # Takes the pynvml module and a card's handle.
    nvml: Callable[[Any, Any], Any] | None = None
    # Where `nvml` returns the values of several rows, which of them is this row's. It is then called once.
    part: int | None = None
    sysfs: Callable[[SysfsCard], Any] | None = None
    # Takes sysfs's value and NVML's, where both answered.
    combine: Callable[[Any, Any], Any] = lambda sysfs, nvml: nvml
    # `dump` shows a reading that has a label. `show` takes the `Health`, and replaces the usual text.
    label: str | None = None
    show: Callable[[Any], str] | None = None
    metric: Metric | None = None
    margin: Margin | None = None
    # What it counts. A rise during a run is a warning if they were corrected, and an error if not.
    counts_errors: Literal["corrected", "uncorrected"] | None = None
    alarm: Alarm | None = None
    # Whether a run is not expected to change it, so that repeated readings leave it out.
    is_read_once: bool = False
    # Whether it takes so long that only the commands which judge a card's health read it.
    is_slow: bool = False
    # Whether this program's own use of the card changes it, so that only the first reading is kept.
    is_disturbed_by_tests: bool = False

    def text(self, value: Any) -> str:
        """Return a value of this reading as people read it, or "" for None."""
        if value is None:
            return ""
        if self.unit == "B":
            return format_size(int(value))
        if self.unit == "names":
            return ", ".join(value) or "none"
        if self.unit == "yes/no":
            return "yes" if value else "no"
        suffix = {"": "", "%": "%", "degC": " C"}.get(self.unit, f" {self.unit}")
        return str(round(value, 1)).removesuffix(".0") + suffix
