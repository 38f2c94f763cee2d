"""What `stress` does on a machine: which devices, with which mix, up to which temperature."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..catalogue.cores import estimated_flops
from ..catalogue.needs import FP64, LARGE_LOCAL_MEMORY, LOCAL_MEMORY, first_absence
from ..catalogue.peaks import limit_of
from ..properties.query import strings
from ..report import Device, Health, Report
from ..report.identity import group_by_hardware
from ..report.stress import Mix, Stress
from .devices import plausible_limit
from .selection import Selection

# Degrees Celsius, for a card that tells its temperature and no limit.
ASSUMED_TEMPERATURE_LIMIT = 100.0
# The float steps where the ratio of arithmetic to bandwidth is unknown, and their range where it is known.
CPU_STEPS, USUAL_STEPS, FEWEST_STEPS, MOST_STEPS = 8, 32, 8, 128
# A step is 32 operations, and comes with 32 bytes of traffic. So this is the share of the memory's limit that
# the load would use at the full rate of arithmetic.
SHARE_OF_BANDWIDTH = 0.7
# These NVIDIA generations run doubles at half the rate of floats. Most cards take up to 64 times as long.
FAST_DOUBLES = {(6, 0), (7, 0), (8, 0), (9, 0), (10, 0)}


def devices_to_load(report: Report, selection: Selection) -> tuple[Device, ...]:
    """Return the selected devices. With no selection, each GPU and accelerator once, or else the CPU."""
    if selection.selectors or selection.types:
        return selection.choose(report)
    able = [each for each in report.devices if each.has_compiler or not each.may_lack_compiler]
    cards = [each for each in able if not each.runs_on_processor]
    if not cards:
        return tuple(sorted(able or report.devices, key=lambda each: each.is_software)[:1])
    return tuple(max(entries, key=lambda each: each.has_compiler) for entries in group_by_hardware(cards))


def mix_for(device: Device, chosen: Sequence[Device]) -> Mix:
    """Return the mix of the fastest like card, so that one with lowered clocks can be compared with it."""
    alike = (each for each in chosen if each.is_same_model(device))
    return _own_mix(max(alike, key=lambda each: (limit_of(each, "copy") or 0, estimated_flops(each))))


def _own_mix(device: Device) -> Mix:
    """Return the mix that keeps both arithmetic and memory busy."""
    steps = CPU_STEPS if device.runs_on_processor else USUAL_STEPS
    if bandwidth := limit_of(device, "copy"):
        balanced = estimated_flops(device) / (bandwidth * SHARE_OF_BANDWIDTH)
        steps = min(max(4 * round(balanced / 4), FEWEST_STEPS), MOST_STEPS)
    has_fast_doubles = device.is_cpu or device.compute_capability in FAST_DOUBLES
    double_steps = steps // 2 if has_fast_doubles else max(steps // 32, 1)
    floats = strings(device.properties, "CL_DEVICE_SINGLE_FP_CONFIG")
    return Mix(
        steps,
        double_steps if FP64.is_advertised(device) else 0,
        local_memory=not first_absence(device, (LOCAL_MEMORY, LARGE_LOCAL_MEMORY)),
        is_fused={"CL_FP_FMA", "CL_FP_ROUND_TO_NEAREST"} <= set(floats),
    )


def first_record(device: Device, chosen: Sequence[Device], seconds: float, *, is_named: bool) -> Stress:
    """Return a device's record before its load, which says that it is refused if it is in use."""
    if device.health.in_use and not is_named:
        return Stress("in-use", seconds, "another process is using it")
    # Under two drivers at once, a card gives each about half of its rate.
    is_chosen_twice = any(len(entries) > 1 and device in entries for entries in group_by_hardware(chosen))
    return Stress("interrupted", seconds, is_shared=device.health.in_use or is_chosen_twice)


def with_limits(record: Stress, health: Health, *, hottest: float | None) -> Stress:
    """Return the record with the temperatures at which to stop a card that gave this reading."""
    limit = min(
        filter(None, (plausible_limit(health.temperature_limit), hottest)), default=ASSUMED_TEMPERATURE_LIMIT
    )
    memory_limit = plausible_limit(health.memory_temperature_limit) or record.memory_temperature_limit
    return replace(
        record,
        temperature_limit=None if health.temperature is None else limit,
        memory_temperature_limit=memory_limit,
    )
