"""The record of one device under `stress`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from ..units import GIB, MIB, power_of_two_below
from .health import Health

SMALLEST_MEMORY = MIB
# With less memory than this, the rate depends on how much of it stays in a cache.
AMPLE_MEMORY = GIB

# Bounded, so that no saved report can overflow a calculation or a format.
Amount = Annotated[float, Meta(ge=0, le=1e30)]
Count = Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]
Outcome = Literal[
    "completed", "interrupted", "wrong-data", "hung", "lost", "too-hot", "unguarded", "in-use", "not-run"
]
ErrorKind = Literal[
    "float", "double", "local-memory", "memory", "held-memory", "upload", "download", "launch", "result"
]


class Mix(Struct, frozen=True):
    """What a work-item does for each vector of memory that it checks and rewrites.

    It takes `float_steps` multiply-adds on four vectors, and `double_steps` on one. Without `is_fused`, the
    operands are whole numbers, so that the results do not depend on how the device rounds.
    """

    float_steps: Count
    double_steps: Count
    local_memory: bool
    is_fused: bool


class StressError(Struct, frozen=True, omit_defaults=True):
    """One command's wrong result, `time` seconds into the load.

    `count` is how many words or work-groups were wrong. The other fields describe the first of them.
    `address` is an offset in the tested memory, or in the transfer. `bits` count from 0 in a 32-bit word.
    """

    time: Amount
    kind: ErrorKind
    count: Count
    address: Count | None = None
    work_group: Count | None = None
    compute_unit: Count | None = None
    bits: tuple[Count, ...] = ()
    temperature: float | None = None


class Sample(Struct, frozen=True, omit_defaults=True):
    """The stretch of the load that ends at `time`. `rate` is its verified floating-point operations a second.

    An `idle` one overlaps an idle step, or the second after it, in which the sensors still lag.
    """

    time: Amount
    rate: Amount | None = None
    idle: bool = False
    health: Health = field(default_factory=Health)


class Totals(Struct, frozen=True):
    """What has been done and checked so far. `loaded_seconds` are `seconds` without the idle steps."""

    seconds: Amount = 0
    loaded_seconds: Amount = 0
    idle_steps: Count = 0
    launches: Count = 0
    operations: Amount = 0
    memory_bytes: Amount = 0
    link_bytes: Amount = 0
    errors: Count = 0

    def per_second(self, amount: float) -> float | None:
        return amount / self.loaded_seconds if amount and self.loaded_seconds >= 1e-6 else None


class Stress(Struct, frozen=True):
    """How one device fared. Only the outcome "completed" can pass, and `detail` explains any other.

    `memory` is the bytes that were tested, of which `held_memory` were written only once. `first_rate` and
    `last_rate` are medians over `window` seconds at either end. `throttled` tells for how many seconds each
    reason held from one reading to the next. `errors` are the first of `totals.errors`. The rates of a device
    that `is_shared` with another process are not judged. `longest_stall` is the most seconds in which no
    launch ended, before one did again.
    """

    outcome: Outcome
    planned_seconds: Amount
    detail: str = ""
    evidence: tuple[str, ...] = ()
    mix: Mix | None = None
    memory: Count = 0
    held_memory: Count = 0
    temperature_limit: float | None = None
    memory_temperature_limit: float | None = None
    is_shared: bool = False
    totals: Totals = field(default_factory=Totals)
    window: Amount = 0
    first_rate: Amount | None = None
    last_rate: Amount | None = None
    mean_power: float | None = None
    highest_temperature: float | None = None
    throttled: dict[str, Amount] = {}
    errors: tuple[StressError, ...] = ()
    samples: tuple[Sample, ...] = ()
    longest_stall: Amount = 0

    @property
    def rate(self) -> float | None:
        """Verified floating-point operations a second, outside the idle steps."""
        return self.totals.per_second(self.totals.operations)

    @property
    def judged_rate(self) -> float | None:
        """The rate, if it says something about the hardware."""
        return self.rate if self.outcome == "completed" and not self.is_shared else None

    @property
    def limiting_size(self) -> int | None:
        """The memory's size, roughly, if it is so small that the rate depends on it."""
        return power_of_two_below(self.memory) if self.memory < AMPLE_MEMORY else None

    def may_be_behind(self, other: "Stress") -> bool:
        """Return whether a lower rate than the other's would be this device's own fault."""
        # A slow device is given less memory, and less memory slows no launch.
        return self.compares_with(other) or (self.mix == other.mix and self.memory < other.memory)

    def compares_with(self, other: "Stress") -> bool:
        """Return whether both runs have a rate to judge, and did the same work."""
        is_alike = (self.mix, self.limiting_size) == (other.mix, other.limiting_size)
        return is_alike and bool(self.judged_rate and other.judged_rate)
