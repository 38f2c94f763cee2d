"""What `diff` prints."""

import os
import shlex
from collections.abc import Iterator
from itertools import groupby

from ..report import Value
from ..report.differences import Change, Difference
from ..units import format_figure
from .blocks import ACCENT, BAD, CAUTION, GOOD, Block, Canvas, Field, Line, Span, line
from .common import human_value, raw_value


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


def compare_hint(old: str, new: str | None) -> Iterator[Block]:
    """Yield the command that sets two reports side by side. Without `new`, the second is this machine."""
    yield line("These have no device in common. To see how their devices differ, run:")
    # PowerShell refuses a bare @.
    second = shlex.quote(new) if new else '"@"' if os.name == "nt" else "@"
    yield Line([Span(f"clinfo-py compare {shlex.quote(old)} {second}", ACCENT)], 2, verbatim=True)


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
