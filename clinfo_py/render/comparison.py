"""What `diff` and `fleet` print."""

from collections.abc import Iterator
from itertools import groupby

from ..hostnames import fold
from ..report import Value
from ..report.comparison import Change, Difference, Fleet
from ..units import count, format_figure
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Field, Span, line
from .common import SEVERITY_STYLES, human_value, raw_value


def difference_view(difference: Difference, canvas: Canvas) -> Iterator[Block]:
    if not difference.changes and canvas.width:
        yield line(Span("No difference.", GOOD))
    longest = max((len(change.name) for change in difference.changes), default=0)
    width = min(longest, (canvas.width or 200) * 2 // 5)
    for (subject, owner, is_platform), changes in groupby(
        difference.changes, lambda change: (change.subject, change.owner, change.is_platform)
    ):
        title = f"{'Platform' if is_platform else 'Device'} {subject.removesuffix(':*')} {owner}"
        has_heading = False
        for change in changes:
            if change.kind in {"added", "removed"}:
                place = f" ({change.new})" if change.new else ""
                yield line(
                    Span(f"{change.kind}:", GOOD if change.kind == "added" else BAD), f" {title}{place}"
                )
            elif change.kind == "replaced":
                yield line(Span("replaced:", CAUTION), f" {title} (UUID {change.old} -> {change.new})")
            elif canvas.width is None:
                yield line(f"changed: {title}: {change.name}: {change_text(change, canvas)}")
            else:
                if not has_heading:
                    has_heading = True
                    yield line(Span(title, "bold"))
                yield Field(change.name, change_text(change, canvas), width, indent=2)


def change_text(change: Change, canvas: Canvas) -> str:
    if change.kind == "selftest" and (change.gained or change.lost):
        parts = {"now fails": change.gained, "no longer fails": change.lost}
        return ". ".join(f"{verb}: {'; '.join(cases)}" for verb, cases in parts.items() if cases)
    if change.gained or change.lost:
        return " ".join([*(f"+{item}" for item in change.gained), *(f"-{item}" for item in change.lost)])
    if change.kind == "measurement":
        old, new = (each if isinstance(each, float) else None for each in (change.old, change.new))
        before, after = (format_figure(each, change.unit) if each else "no figure" for each in (old, new))
        return f"{before} -> {after}" + (f" ({new / old - 1:+.0%})" if old and new else "")

    def both(is_human: bool) -> list[str]:
        values: tuple[Value | None, ...] = (change.old, change.new)
        return [
            "(absent)" if each is None else human_value(change.name, each) if is_human else raw_value(each)
            for each in values
        ]

    # Rounding may hide the very difference.
    return " -> ".join(both(canvas.width is not None and len(set(both(True))) == 2))


def fleet_view(fleet: Fleet, canvas: Canvas) -> Iterator[Block]:
    odd = {finding.subject for finding in fleet.findings}
    summary = (
        f"{count(fleet.nodes, 'node')} in {count(len(fleet.groups), 'group')}; {len(odd)} with findings."
    )
    yield line(Span(summary, CAUTION if fleet.exit_status else GOOD))
    if fleet.groups and not fleet.tested:
        yield line("No report holds a test, so only the hardware and drivers were compared.")
    for group in fleet.groups:
        yield line()
        yield line(Span(f"{count(len(group.hosts), 'node')}: ", "bold"), group.folded)
        yield from (line(text, indent=2) for text in group.devices or ["no devices"])
        yield from (line(Span(f"differs: {text}", CAUTION), indent=2) for text in group.differences)
    hosts: dict[tuple[str, str, str], list[str]] = {}
    for finding in sorted(fleet.findings, key=lambda each: each.severity != "error"):
        hosts.setdefault((finding.severity, finding.code, finding.message), []).append(finding.subject)
    if hosts:
        yield line()
    for (severity, code, message), names in hosts.items():
        yield line(
            Span(severity, SEVERITY_STYLES[severity]),
            f": {fold(names)}: {message} ",
            Span(f"({code})", "dim"),
        )
