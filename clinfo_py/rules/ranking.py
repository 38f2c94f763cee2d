"""Ranks devices for `pick`."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from ..catalogue.cores import estimated_flops
from ..errors import UsageError, suggestion
from ..report import Device, Finding, Report, kinds
from ..report.choice import Candidate, Choice, remarks
from ..report.finding import InPick
from .selection import Selection
from .suitability import Needs, explanation, suitability_of

# The factor on the score of a card that must be shared.
SHARED = 0.1


class Criterion(NamedTuple):
    """A value of --by: a device's score, what that is, and the benchmark that must run to get it."""

    score: Callable[[Device], float | None]
    measure: str
    unit: str
    test: str | None = None


def _measured(test: str) -> Criterion:
    return Criterion(
        lambda device: each.figure if (each := device.measurements.get(test)) else None,
        f"{test} bandwidth",
        "B/s",
        test,
    )


CRITERIA = {
    "flops": Criterion(estimated_flops, "estimated fp32 rate", "FLOP/s"),
    "memory": Criterion(lambda device: device.integer("CL_DEVICE_GLOBAL_MEM_SIZE"), "memory size", "B"),
    "bandwidth": _measured("read"),
}


def parse_criterion(text: str) -> str:
    if (name := text.strip().lower()) not in CRITERIA:
        raise UsageError(f"--by {text!r} is not one of {', '.join(CRITERIA)}.{suggestion(name, CRITERIA)}")
    return name


def objection(report: Report, device: Device) -> str | None:
    """Return why a program should not be sent to this device, whatever it requires."""
    if device.embedded:
        return "it is the embedded runtime, which other programs do not see"
    if not device.types:
        return "the capture does not tell its type" if device.captured_as else "it tells no type"
    if not report.works(device):
        return "it does not work"
    if not device.has_compiler and not device.may_lack_compiler:
        return "it has no compiler"
    if device.status == "busy":
        return f"it is {device.failure or 'busy'}"
    return next((reason for reason, factor in drawbacks(report, device).items() if not factor), None)


def drawbacks(report: Report, device: Device) -> dict[str, float]:
    """Return what speaks against a device, each in words and with the factor by which it lowers the score."""
    found = {
        f"it has the finding {each.code}": each.kind.in_pick.value
        for each in report.findings
        if each.subject == device.id and each.kind.in_pick is not InPick.NOTHING
    }
    if device.is_translated:
        found["it is reached through Direct3D"] = InPick.LAST_RESORT.value
    if device.health.is_working:
        found["other work is using it"] = SHARED
    elif device.health.is_full:
        found["other processes hold nearly all of its memory"] = SHARED
    elif device.health.memory_total and 2 * (device.health.memory_used or 0) > device.health.memory_total:
        found["other processes hold most of its memory"] = InPick.HALVES.value
    return found


def _rank(report: Report, device: Device, by: str) -> tuple[float, ...]:
    """Return the key by which the best device is the greatest."""
    score, health = CRITERIA[by].score(device) or 0, device.health
    # Rounded, so that a shared card exactly ten times as fast ties, and then wins by its plain score.
    lowered = float(f"{score * prod(drawbacks(report, device).values()):.9g}")
    used = min(health.memory_used or 0, 1 << 64) if health.holds_memory else 0
    return (not device.is_software, lowered, score, not health.in_use, -used)


def _first_shortfall(report: Report, device: Device, needs: Needs) -> str | None:
    verdict = suitability_of(report, device, needs)
    unmet = (explanation(each) for each in verdict.shortfalls if not each.optional)
    return (verdict.obstacle or next(unmet, "")).rstrip(".") or None


def choice(report: Report, selection: Selection, needs: Needs, by: str) -> Choice:
    """Return the selected devices, the best first, and last those that are ruled out."""
    criterion = CRITERIA[by]
    candidates = (
        Candidate(
            device.id,
            device.full_name,
            criterion.score(device),
            objection(report, device)
            or _first_shortfall(report, device, needs)
            or ("its bandwidth was not measured" if criterion.score(device) is None else None),
            _all_drawbacks(report, device),
        )
        for device in sorted(selection.choose(report), key=lambda each: _rank(report, each, by), reverse=True)
    )
    return Choice(
        criterion.measure, criterion.unit, tuple(sorted(candidates, key=lambda each: bool(each.objection)))
    )


def best_device(report: Report, selection: Selection, needs: Needs, by: str) -> Device | Finding | None:
    """Return the best device, or a finding that says why none suits, or None if there is none to consider."""
    if not (devices := {device.id: device for device in selection.choose(report)}):
        return None
    candidates = {each.id: each for each in choice(report, selection, needs, by).candidates}
    if best := next((id for id, each in candidates.items() if not each.objection), None):
        return devices[best]
    listing = "; ".join(remarks(candidates[id] for id in devices))
    return kinds.NO_MATCH.finding("selection", f"No device suits. {listing}.")


def _all_drawbacks(report: Report, device: Device) -> tuple[str, ...]:
    return (
        *drawbacks(report, device),
        *(["it is a software renderer or simulator"] if device.is_software else []),
    )


def compromises(report: Report, selection: Selection, best: Device, by: str) -> list[Finding]:
    """Return findings on what is wrong with the picked device, and why a better one was passed over."""
    own = _all_drawbacks(report, best)
    messages = [f"{best.name} was picked although {' and '.join(own)}."] if own else []
    for other in selection.choose(report):
        # Without a measured bandwidth, a card that could not be opened is still known to be the faster.
        measure = by if CRITERIA[by].score(other) is not None else "flops"
        is_better = (CRITERIA[measure].score(other) or 0) > (
            CRITERIA[measure].score(best) or 0
        ) and not other.is_software
        if is_better and (reason := objection(report, other) or " and ".join(drawbacks(report, other))):
            messages.append(f"{other.id} {other.name} would be better, but {reason}.")
    return [kinds.PICK_COMPROMISE.finding(best.id, message) for message in messages]
