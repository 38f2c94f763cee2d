"""How much memory a test may take."""

from collections.abc import Sequence

from ..catalogue.benchmarks import BENCHMARKS, Benchmark
from ..errors import UsageError
from ..report import Device
from ..systems import system
from ..units import GIB, KIB, MIB, format_size, power_of_two_below

SMALLEST = 4 * KIB
# The kernels index 16-byte vectors with 32 bits.
LARGEST = 63 * GIB
# One vector of the widest kernel.
GRANULE = 64
# The least that the specification allows, for a driver that does not say.
ASSUMED_MEMORY = 128 * MIB
MOST_WORKERS = 16
# A generous guess at what one worker's compiler takes of the host's memory.
WORKER_MEMORY = GIB


def free_on(device: Device) -> int:
    """Return the bytes of the device's memory that nothing else is known to hold."""
    health = device.health
    bounds = [device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") or ASSUMED_MEMORY]
    if not device.is_discrete:
        bounds.append(_free_on_host())
    elif health.memory_total is not None and health.memory_used is not None:
        bounds.append(health.memory_total - health.memory_used)
    match device.properties.get("CL_DEVICE_GLOBAL_FREE_MEMORY_AMD"):
        case [int(kibibytes), *_] if kibibytes > 0:
            bounds.append(kibibytes * KIB)
    return min(bounds)


def default_size(device: Device, row: Benchmark, *, is_brief: bool, at_once: int = 1) -> int:
    """Return a size large enough to defeat caches, at which all buffers fit in a quarter of what is free."""
    is_transfer = row.crosses_link
    if is_brief and (device.health.in_use or not device.is_discrete):
        # A job may need the rest at any moment. And faulting in the host's pages would take longer than
        # all the rest of a check.
        size = min(16 * MIB, free_on(device) // 16)
    elif device.is_discrete:
        # Pinning is slow, and a link is saturated long before this.
        size = min(
            min(32 * MIB, _free_on_host() // 16 // at_once) if is_transfer else LARGEST, free_on(device) // 8
        )
    else:
        cache = device.integer("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE")
        per_unit = 16 * MIB * device.integer("CL_DEVICE_MAX_COMPUTE_UNITS")
        wanted = max(64 * MIB, 2 * cache) if is_transfer else max(256 * MIB, 8 * cache, per_unit)
        size = min(wanted, GIB, free_on(device) // max(16, 8 * at_once))
    return max(power_of_two_below(min(size, row.largest_default, _largest_buffer(device))), SMALLEST)


def room_for_repeats(device: Device, row: Benchmark, usual: int) -> int:
    """Return the bytes that each buffer may take, given the test's usual size."""
    if row.limit != "duplex" or not device.is_discrete:
        return usual
    return max(usual, power_of_two_below(min(4 * usual, free_on(device) // 8, _free_on_host() // 16)))


def fitting_size(device: Device, size: int) -> int | None:
    """Return a size from a saved report, or None if it no longer fits."""
    fits = SMALLEST <= size <= min(_largest_buffer(device), free_on(device) // 4, LARGEST)
    return size // GRANULE * GRANULE if fits else None


def checked_size(size: int, devices: Sequence[Device], tests: Sequence[str], at_once: int = 1) -> int:
    """Return --size rounded down to whole vectors, or raise UsageError if it does not fit on every device."""
    rows = [BENCHMARKS[test] for test in tests]
    on_device = max(row.buffers for row in rows)
    on_host = max((row.buffers + 1 for row in rows if row.crosses_link), default=0)

    def largest(device: Device) -> int:
        copies = on_device if device.is_discrete else on_device + on_host
        return min(
            _largest_buffer(device),
            free_on(device) // max(copies, 1) // (1 if device.is_discrete else at_once),
            _free_on_host() // on_host // at_once if on_host else LARGEST,
        )

    return _within("--size", size, LARGEST, {device.id: min(largest(device), LARGEST) for device in devices})


def largest_safe_buffer(device: Device) -> int:
    """Return the largest buffer that the device advertises, or half of what is free if that is less."""
    return min(_largest_buffer(device), free_on(device) // 2)


def memory_test_size(device: Device, fraction: float | None) -> int:
    health = device.health
    is_idle = health.memory_used is not None and not health.in_use
    if fraction is None:
        fraction = 0.9 if device.is_discrete and is_idle and health.display is False else 0.25
    return max(int(free_on(device) * fraction) // SMALLEST * SMALLEST, SMALLEST)


def checked_memory_test_size(size: int, devices: Sequence[Device]) -> int:
    return _within("--memory", size, 1 << 50, {device.id: free_on(device) for device in devices})


def _within(option: str, size: int, largest: int, by_device: dict[str, int]) -> int:
    tightest = min(by_device, key=by_device.__getitem__, default=None)
    largest = largest if tightest is None else by_device[tightest]
    if not SMALLEST <= size <= largest:
        where = f" on device {tightest}" if tightest else ""
        valid = f"{format_size(SMALLEST)} to {format_size(largest)}"
        raise UsageError(f"{option} {format_size(size)} is out of range: {valid}{where}.")
    return size // GRANULE * GRANULE


def _largest_buffer(device: Device) -> int:
    return device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or ASSUMED_MEMORY


def _free_on_host() -> int:
    free = system.free_memory()
    return 1 << 62 if free is None else free


def affordable_workers(device: Device) -> int:
    """Return how many workers the processors, the host's memory and a quarter of the card's allow."""
    bounds = [MOST_WORKERS, system.usable_processors()]
    if (free := system.free_memory()) is not None:
        bounds.append(free // WORKER_MEMORY)
    if device.is_discrete:
        bounds.append(1 if device.health.exclusive else free_on(device) // 4 // context_memory(device))
    return max(min(bounds), 1)


def context_memory(device: Device) -> int:
    """Return a guess at what one context takes of a card's memory. It is more on a larger card."""
    share = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") // 64
    return min(max(share, 128 * MIB), 600 * MIB) if device.is_discrete else 0
