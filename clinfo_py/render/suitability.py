"""What `list` prints after the devices under --require or --profile: whether each suits, or what it lacks."""

from collections.abc import Iterator

from ..report import Device, Report, kinds
from ..report.suitability import Shortfall, Suitability
from ..units import count
from .blocks import BAD, CAUTION, GOOD, Block, Line, Span, line
from .common import device_name

SHOWN_UNKNOWNS = 3
OUTCOMES = {
    "suits": Span("suits", GOOD),
    "lacks": Span("does not suit", BAD),
    "unknown": Span("is not known to suit", CAUTION),
}


def view(report: Report) -> Iterator[Block]:
    if not report.devices:
        return
    yield line()
    yield headline(report)
    first_alike: dict[Suitability | None, Device] = {}
    for device in (each for each in report.devices if each.suitability):
        first = first_alike.setdefault(device.suitability, device)
        reasons = list(device_blocks(report, device, indent=4))
        pointer = f" (see {first.id})" if reasons and first is not device else ""
        yield line(Span(device.id, "bold"), f" {device_name(device)}: ", outcome(device), pointer, indent=2)
        yield from () if pointer else reasons
    yield from applied_rules(report)


def headline(report: Report) -> Line:
    suited = sum(outcome(device) is OUTCOMES["suits"] for device in report.devices)
    tally = f"{suited} of {count(len(report.devices), 'device')}"
    return line(Span(tally, GOOD if suited else BAD), f" found to suit {report.wanted}.")


def outcome(device: Device) -> Span:
    return OUTCOMES[device.suitability.outcome if device.suitability else "unknown"]


def device_blocks(report: Report, device: Device, indent: int = 0) -> Iterator[Block]:
    """Yield what a device lacks, then what is unknown, or the notes on one that suits."""
    verdict = device.suitability or Suitability("unknown")
    has_several_origins = len(report.profiles) + bool(report.requirements) > 1
    if verdict.obstacle:
        yield line(verdict.obstacle, indent=indent)
    shown = [each for each in verdict.shortfalls if not each.optional or verdict.outcome == "suits"]
    unknown = [each for each in shown if each.outcome == "unknown"]
    for each in [*(each for each in shown if each.outcome == "lacks"), *unknown[:SHOWN_UNKNOWNS]]:
        origin = f" ({each.profile})" if has_several_origins and each.profile else ""
        yield from _shortfall(each, origin, indent)
    if (more := len(unknown) - SHOWN_UNKNOWNS) > 0:
        yield line(Span("unknown", CAUTION), f": {more} more, which --json lists.", indent=indent)


def applied_rules(report: Report) -> Iterator[Block]:
    """Yield whose rules the profiles are, and which of those were not checked."""
    for finding in (each for each in report.findings if each.kind is kinds.PROFILE_APPLIED):
        yield line(Span(finding.message, "dim"))
        yield from (line(Span(text, "dim"), indent=2) for text in finding.evidence)


def _shortfall(shortfall: Shortfall, origin: str, indent: int) -> Iterator[Block]:
    word = "note" if shortfall.optional else shortfall.outcome
    label = Span(word, BAD if word == "lacks" else CAUTION)
    if shortfall.outcome == "unknown":
        # The reason would read as a fact about this device.
        yield line(label, f"{origin}: {shortfall.comparison}", indent=indent)
        return
    yield line(label, f"{origin}: {shortfall.reason or shortfall.comparison}", indent=indent)
    if shortfall.reason:
        yield line(Span(shortfall.comparison, "dim"), indent=indent + 2)
    if shortfall.remedy:
        yield line(shortfall.remedy, indent=indent + 2)
