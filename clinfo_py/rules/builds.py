"""Findings about the files that `build` was given. A driver's own faults are recorded as they happen."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ..report import Device, Finding, FindingKind, Report, kinds
from ..report.builds import Build, Cause
from ..units import count

KINDS_BY_CAUSE: dict[Cause | None, FindingKind] = {
    "source": kinds.SOURCE_REJECTED,
    "options": kinds.OPTIONS_REJECTED,
    "feature": kinds.FEATURE_MISSING,
    "limit": kinds.KERNEL_TOO_LARGE,
}
QUOTED_ERRORS = 5


def build_findings(report: Report) -> Iterator[Finding]:
    """Yield the findings in the order of the files."""
    for builds in zip(*(device.builds for device in report.devices), strict=True):
        for device, build in zip(report.devices, builds, strict=True):
            yield from _about_build(device, build)
    for device in report.devices:
        yield from _untried(report, device)
        if large := [each.file for each in device.builds if each.is_deferred]:
            message = "PoCL makes machine code at the first launch. For a large file, that was not tried."
            yield kinds.CODE_DEFERRED.finding(device.id, f"{_named(large)}: {message}")


def about_machine(report: Report) -> Report:
    """Return a report as `fleet` takes it. A build proves nothing of a node, whatever came of its files."""
    if not any(device.builds for device in report.devices):
        return report
    kept = (each for each in report.findings if not each.kind.concerns_file)
    untested = kinds.NOT_TESTED.finding("host", "Its report is of `build`, which runs nothing on a device.")
    return replace(report, findings=(*kept, untested))


def _about_build(device: Device, build: Build) -> Iterator[Finding]:
    if kind := KINDS_BY_CAUSE.get(build.cause):
        evidence = [each.text(build.file) for each in build.errors[:QUOTED_ERRORS]]
        yield kind.finding(device.id, f"{build.file}: {build.reason}.", evidence=evidence)
    elif build.outcome == "built" and not build.kernels:
        yield kinds.NO_KERNEL.finding(device.id, f"{build.file}: it builds, but holds no kernel.")


def _untried(report: Report, device: Device) -> Iterator[Finding]:
    """Yield one finding for each reason why files were not tried, unless the driver's fault has said it."""
    names = defaultdict(list)
    for build in device.builds:
        if build.outcome == "not-tried" and (build.cause != "driver" or report.works(device)):
            names[build.reason].append(build.file)
    for reason, files in names.items():
        yield kinds.NOT_BUILT.finding(device.id, f"{_named(files)}: not built: {reason}.")


def _named(files: list[str]) -> str:
    return files[0] if len(files) == 1 else count(len(files), "file")
