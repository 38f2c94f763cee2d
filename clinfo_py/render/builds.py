"""What `build` prints: the compilers' logs, a row for each kernel and device, and the verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ..report import Finding, Report, kinds
from ..report.builds import Build, BuiltKernel, LogEntry
from ..units import count, format_size
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Grid, Line, RightAligned, Span, line
from .common import device_heading, finding_blocks

STYLES = {"error": BAD, "warning": CAUTION, "note": "dim", "info": "dim"}
FIGURES = ("Max group", "Multiple", "Local", "Private", "Registers", "Spills", "Time")
# What compilers add to the same message: the warning's flag, a guess, and PoCL's prefix for built-ins.
DRIVERS_WORDING = re.compile(r" \[-W[^]]*\]$|; did you mean .*|(?<=')_cl_")

# A file's builds, each with the id of its device.
Builds = Sequence[tuple[str, Build]]


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    files = by_file(report)
    sections: list[Iterable[Block]] = [
        map(device_heading, report.devices),
        *(log_blocks(builds) for builds in files),
        kernel_tables(files),
        [*_findings(report), last_line(report)],
    ]
    for number, blocks in enumerate(filter(None, map(list, sections))):
        yield from [line()] * bool(number)
        yield from blocks


def by_file(report: Report) -> list[Builds]:
    """Return the builds of each file. They go by position, since --redact can give two files one name."""
    files = defaultdict(list)
    for device in report.devices:
        for position, build in enumerate(device.builds):
            files[position].append((device.id, build))
    return list(files.values())


def log_blocks(builds: Builds) -> Iterator[Block]:
    """Yield one file's logs. What several devices say is shown once, with their ids if there are others."""
    merged: dict[object, tuple[dict[str, None], dict[object, LogEntry]]] = {}
    for device_id, build in builds:
        entries = None
        for entry in (each for each in build.log if not each.is_routine):
            key = (
                entry.file,
                entry.line,
                entry.column,
                entry.severity,
                DRIVERS_WORDING.sub("", entry.message),
            )
            if entries is None or entry.severity != "note":
                ids, entries = merged.setdefault(key, ({}, {}))
                ids[device_id] = None
            entries[key] = _fuller(entries.get(key, entry), entry)
    for ids, entries in merged.values():
        for number, entry in enumerate(entries.values()):
            mark = f" [{', '.join(ids)}]" if len(builds) > 1 and not number else ""
            yield from _entry_blocks(entry, builds[0][1].file, mark)


def _fuller(first: LogEntry, other: LogEntry) -> LogEntry:
    """Return the wording that comes with the source's line, and all that either says about includes."""
    fuller = other if other.excerpt and not first.excerpt else first
    return replace(fuller, included_from=first.included_from or other.included_from)


def _entry_blocks(entry: LogEntry, built_file: str, mark: str) -> Iterator[Block]:
    for place in entry.included_from:
        yield Line([Span(f"In file included from {place}:", "dim")], verbatim=True)
    severity = Span(entry.severity, STYLES[entry.severity])
    parts: list[Span | str] = [
        Span(entry.place(built_file), "bold"),
        ": ",
        severity,
        f": {entry.message}",
        Span(mark, "dim"),
    ]
    yield Line(parts, verbatim=True)
    yield from (Line([text], indent=2, verbatim=True) for text in entry.excerpt.split("\n") if text)


def kernel_tables(files: Sequence[Builds]) -> Iterator[Block]:
    """Yield a table for each file that has kernels. Columns that no driver fills are left out."""
    is_first = True
    for builds in files:
        found = [(kernel, device_id, build) for device_id, build in builds for kernel in build.kernels]
        if found:
            rows = [_row(*each) for each in sorted(found, key=lambda each: each[0].name)]
            yield from [line()] * (not is_first)
            yield Line([Span(builds[0][1].file, "bold")], verbatim=True)
            yield Grid(["Kernel", "Device", *map(RightAligned, FIGURES)], rows, 2).without_empty_columns()
            is_first = False


def _row(kernel: BuiltKernel, device_id: str, build: Build) -> list[Span | str]:
    def shown(figure: int | None, *, is_size: bool = False) -> str:
        return "" if figure is None else format_size(figure) if is_size else str(figure)

    return [
        Span(kernel.name, BAD if kernel.excesses else ""),
        device_id,
        shown(kernel.max_group_size),
        shown(kernel.preferred_multiple),
        shown(kernel.local_memory, is_size=True),
        shown(kernel.private_memory, is_size=True),
        shown(kernel.registers),
        Span(shown(kernel.spills, is_size=True), CAUTION if kernel.spills else ""),
        "" if build.seconds is None else f"{build.seconds:.2f} s",
    ]


def _findings(report: Report) -> Iterator[Block]:
    """Yield the errors, warnings and what was not tried. One that several devices have is shown once."""
    subjects: dict[Finding, list[str]] = defaultdict(list)
    for each in report.findings:
        if (
            each.is_failure
            or each.severity == "warning"
            or each.kind in (kinds.REPLAYED, kinds.CODE_DEFERRED)
        ):
            evidence = () if each.kind.concerns_file else each.evidence
            subjects[replace(each, subject="", evidence=evidence)].append(each.subject)
    for finding, ids in subjects.items():
        yield from finding_blocks(replace(finding, subject=", ".join(ids)))


def last_line(report: Report) -> Block:
    files = by_file(report)
    verdict = Span("Passed", GOOD) if report.passed else Span("Failed", BAD)
    if not files:
        return line(verdict, ": nothing was built.")
    outcomes = Counter(build.outcome.replace("-", " ") for builds in files for _, build in builds)
    counts = ", ".join(f"{number} {words}" for words, number in sorted(outcomes.items()))
    extent = f"{count(len(files), 'file')} on {count(len(report.devices), 'device')}"
    return line(verdict, f": {counts}, of {extent}. Nothing was run.")
