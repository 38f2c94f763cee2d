"""The rule about a Mac on which Apple's OpenCL has no device."""

from collections.abc import Iterator

from ..report import Finding, Report, kinds
from .rule import rule


@rule(needs_every_device=True)
def virtual_mac(report: Report) -> Iterator[Finding]:
    # A Mac itself always has a GPU. Without one, Apple's clGetDeviceIDs returns CL_INVALID_VALUE.
    refusals = [each for each in report.errors if each.kind is kinds.ENUMERATION_FAILED]
    if (
        report.host.family == "macos"
        and report.platforms
        and not report.devices
        and refusals == list(report.errors)
    ):
        cause = kinds.VIRTUAL_MAC.finding(
            "host", "Apple's OpenCL offers no device.", severity="error" if refusals else None
        )
        yield cause.explaining(*refusals)
