"""What `list` prints after the devices under --require or --profile: whether each suits, or what it lacks."""

from collections.abc import Iterator

from ..report import Device, Report, kinds
from ..report.suitability import Shortfall, Suitability
from .blocks import BAD, CAUTION, GOOD, Block, Span, line
from .common import device_name

OUTCOMES = {
    "suits": Span("suits", GOOD),
    "lacks": Span("does not suit", BAD),
    "unknown": Span("is not known to suit", CAUTION),
}


def view(report: Report) -> Iterator[Block]:
    verdicts = [(device, device.suitability) for device in report.devices if device.suitability]
    if not verdicts:
        return
    yield line()
    yield line(Span(f"For {report.wanted}:", "bold"))
    for device, verdict in verdicts:
        yield from _verdict(
            device, verdict, names_profile=len(report.profiles) + bool(report.requirements) > 1
        )
    for finding in (each for each in report.findings if each.kind is kinds.PROFILE_APPLIED):
        yield line(Span(finding.message, "dim"))
        yield from (line(Span(text, "dim"), indent=2) for text in finding.evidence)


def _verdict(device: Device, verdict: Suitability, *, names_profile: bool) -> Iterator[Block]:
    yield line(Span(device.id, "bold"), f" {device_name(device)}: ", OUTCOMES[verdict.outcome], indent=2)
    if verdict.obstacle:
        yield line(verdict.obstacle, indent=4)
    for each in sorted(verdict.shortfalls, key=lambda each: (each.optional, each.outcome)):
        if not each.optional or verdict.outcome == "suits":
            yield from _shortfall(each, f" ({each.profile})" if names_profile and each.profile else "")


def _shortfall(shortfall: Shortfall, origin: str) -> Iterator[Block]:
    word = "note" if shortfall.optional else shortfall.outcome
    label = Span(word, BAD if word == "lacks" else CAUTION)
    yield line(label, f"{origin}: {shortfall.reason or shortfall.comparison}", indent=4)
    if shortfall.reason:
        yield line(Span(shortfall.comparison, "dim"), indent=6)
    if shortfall.remedy and shortfall.outcome == "lacks":
        yield line(shortfall.remedy, indent=6)
