"""Rules about what happened to a device under the load of `stress`."""

import math
from collections.abc import Iterator
from statistics import median_high

from ..report import Device, Finding, FindingKind, Report, kinds
from ..report.stress import ErrorKind, Outcome, Stress, StressError
from ..units import count, format_duration, format_figure
from .devices import HARDWARE_THROTTLES, HEAT_THROTTLES, hardware_throttles
from .rule import rule

SHARE_OF_SIBLINGS = 0.85
SAG = 0.1
# Seconds. Over less, one disturbance decides the rate.
SHORTEST_RUN, SHORTEST_WINDOW = 2, 5
# Seconds, where a launch should take 80 ms.
LONGEST_STALL = 5
LISTED_ERRORS = 8

# For each outcome that cannot pass, its finding and how that starts. Wrong data has a rule of its own.
ENDINGS: dict[Outcome, tuple[FindingKind, str]] = {
    "interrupted": (kinds.INTERRUPTED, "The load was interrupted {when}, so the device has not passed"),
    "hung": (kinds.STRESS_HUNG, "The device hung {when}"),
    "lost": (kinds.STRESS_DEVICE_LOST, "The device was lost {when}"),
    "too-hot": (kinds.STRESS_TOO_HOT, "The load was stopped {when}"),
    "unguarded": (kinds.STRESS_UNGUARDED, "The load was stopped {when}"),
    "in-use": (kinds.STRESS_REFUSED, "The card was not loaded"),
    "not-run": (kinds.STRESS_NOT_RUN, "The load could not be run"),
}
# For each kind of error, what was wrong and what its count counts.
ERROR_WORDS: dict[ErrorKind, tuple[str, str]] = {
    "float": ("single-precision arithmetic was wrong", "work-group"),
    "double": ("double-precision arithmetic was wrong", "work-group"),
    "local-memory": ("data in local memory was wrong", "work-group"),
    "memory": ("memory was wrong", "word"),
    "held-memory": ("memory that was only held was wrong", "word"),
    "upload": ("a transfer to the device was wrong", "word"),
    "download": ("a transfer from the device was wrong", "word"),
    "launch": ("a launch left no result", "work-group"),
    "result": ("a launch's result was damaged", "work-group"),
}


def _stressed(report: Report) -> Iterator[tuple[Device, Stress]]:
    return ((device, device.stress) for device in report.devices if device.stress)


def _error_text(error: StressError) -> str:
    what, unit = ERROR_WORDS[error.kind]
    bits = f"{sum(1 << bit for bit in set(error.bits) if bit < 32):#010x}"
    places = {
        "address": None if error.address is None else f"{error.address:#x}",
        "work-group": error.work_group,
        "compute unit": error.compute_unit,
        "failing bits": bits if error.bits else None,
        "at": None if error.temperature is None else f"{error.temperature:.0f} C",
    }
    details = "".join(f", {label} {value}" for label, value in places.items() if value is not None)
    return f"After {error.time:.1f} s, {what}: {count(error.count, unit)}{details}."


@rule()
def wrong_data(report: Report) -> Iterator[Finding]:
    for device, stress in _stressed(report):
        if stress.errors or stress.totals.errors or stress.outcome == "wrong-data":
            first, *others = list(map(_error_text, stress.errors[:LISTED_ERRORS])) or ["A result was wrong."]
            more = f" There were {stress.totals.errors} errors in all." if stress.totals.errors > 1 else ""
            yield kinds.STRESS_WRONG_DATA.finding(device.id, first + more, evidence=others)


@rule()
def early_end(report: Report) -> Iterator[Finding]:
    explained = {each.subject for each in report.findings if each.severity == "error"}
    for device, stress in _stressed(report):
        if stress.outcome in ENDINGS and not (stress.outcome == "not-run" and device.id in explained):
            kind, text = ENDINGS[stress.outcome]
            when = (
                f"after {format_duration(stress.totals.seconds)} of {format_duration(stress.planned_seconds)}"
            )
            start = text.format(when=when)
            message = f"{start}: {stress.detail}." if stress.detail else f"{start}."
            yield kind.finding(device.id, message, evidence=stress.evidence)


@rule()
def unknown_temperature(report: Report) -> Iterator[Finding]:
    for device, stress in _stressed(report):
        if stress.temperature_limit is None and stress.outcome != "in-use":
            message = (
                "No temperature can be read, so only the device's own protection guards it against heat."
            )
            yield kinds.STRESS_NO_TEMPERATURE.finding(
                device.id, message, severity="info" if device.runs_on_processor else None
            )


@rule()
def throttling(report: Report) -> Iterator[Finding]:
    for device, stress in _stressed(report):
        seconds = {
            name: each
            for name, each in stress.throttled.items()
            if name in HARDWARE_THROTTLES | HEAT_THROTTLES
        }
        if not seconds:
            continue
        by_hardware = hardware_throttles(device)
        kind = kinds.STRESS_SLOWDOWN if any(map(seconds.get, by_hardware)) else kinds.STRESS_THROTTLED
        reasons = ", ".join(
            f"{name} for {format_duration(each) if each else 'a moment'}"
            for name, each in sorted(seconds.items())
        )
        heat = "" if stress.highest_temperature is None else f", at up to {stress.highest_temperature:.0f} C"
        yield kind.finding(device.id, f"Under load the card slowed itself down{heat}: {reasons}.")


def _flops(rate: float) -> str:
    return format_figure(rate, "FLOP/s")


@rule()
def sagging_rate(report: Report) -> Iterator[Finding]:
    for device, stress in _stressed(report):
        first, last = stress.first_rate, stress.last_rate
        if stress.judged_rate and first and last and last <= (1 - SAG) * first:
            message = (
                f"The rate fell by {1 - last / first:.0%}, from {_flops(first)} in the first "
                f"{format_duration(stress.window)} to {_flops(last)} in the last."
            )
            if device.runs_on_processor:
                message += " Other programs share the processor, so this need not be its fault."
                yield kinds.STRESS_RATE_SAGGED.finding(device.id, message, advice="", severity="info")
            else:
                yield kinds.STRESS_RATE_SAGGED.finding(device.id, message)


@rule()
def stalls(report: Report) -> Iterator[Finding]:
    for device, stress in _stressed(report):
        if stress.longest_stall >= LONGEST_STALL and not stress.is_shared:
            message = (
                f"The device gave no result for {format_duration(stress.longest_stall)}, and then went on."
            )
            yield kinds.STRESS_STALLED.finding(
                device.id, message, severity="info" if device.runs_on_processor else None
            )


def _steady_rate(stress: Stress) -> float:
    """Return the rate that three samples in four reach. A noisy card is no fair standard above that."""
    rates = sorted(each.rate for each in stress.samples if each.rate)
    return rates[len(rates) // 4] if rates else math.inf


@rule()
def behind_siblings(report: Report) -> Iterator[Finding]:
    cards = [
        (device, stress, _steady_rate(stress))
        for device, stress in _stressed(report)
        if stress.judged_rate and not device.runs_on_processor
    ]
    for device, stress, _ in cards:
        siblings = [
            (theirs, steady)
            for other, theirs, steady in cards
            if other != device and device.is_same_model(other) and stress.may_be_behind(theirs)
        ]
        # A card that slows late is hardly behind over the whole run.
        comparisons = {
            "Rate under load": (
                stress.rate if stress.planned_seconds >= SHORTEST_RUN else None,
                [min(each.rate, steady) for each, steady in siblings if each.rate],
            ),
            f"Rate in the last {format_duration(stress.window)}": (
                stress.last_rate if stress.window >= SHORTEST_WINDOW else None,
                [min(each.last_rate, steady) for each, steady in siblings if each.last_rate],
            ),
        }
        for what, (own, known) in comparisons.items():
            if own and known and own < SHARE_OF_SIBLINGS * median_high(known):
                message = (
                    f"{what}: expected at least {SHARE_OF_SIBLINGS:.0%} of the {_flops(median_high(known))} "
                    f"of the like cards beside it, found {_flops(own)}."
                )
                yield kinds.STRESS_TOO_SLOW.finding(device.id, message)
                break
