"""A report for a bug tracker."""

from collections.abc import Iterable

from ..properties.derived import SUMMARY
from ..report import Report
from .blocks import Block, Field, line, plain_text
from .common import device_name, raw_value
from .diagnosis import chain_view, findings_view

# GitHub takes 65,536 characters in one comment.
LONGEST = 64_000
LONGEST_LINE = 4000


def bug_report(report: Report) -> str:
    host = report.host
    system = {
        "Tool": report.tool,
        "System": host.system,
        "Distribution": host.distribution,
        "Inside": host.confinement,
    }
    variables = {f"${name}": value for name, value in host.environment.items()}
    sections: dict[str, Iterable[Block]] = {
        "System": (
            Field(label, value, 12) for label, value in (system | variables).items() if value is not None
        ),
        "Findings": findings_view(report),
        "Loader, drivers and devices": chain_view(report),
        "Main properties": _main_properties(report),
    }
    text = "# OpenCL report\n"
    for done, (title, blocks) in enumerate(sections.items()):
        text += f"\n## {title}\n\n"
        text += _code_block(plain_text(blocks), (LONGEST - len(text)) // (len(sections) - done))
    return text


def _main_properties(report: Report) -> Iterable[Block]:
    for platform in report.platforms:
        yield line(
            f"Platform {platform.index}: {platform.name}, {platform.properties.get('CL_PLATFORM_VERSION')}"
        )
        for device in platform.devices:
            yield line(f"Device {device.id}: {device_name(device)}")
            values = {name: raw_value(value) for name, value in device.properties.items() if name in SUMMARY}
            yield from (
                line(f"{name}: {text}", indent=2) for name, text in (values | device.property_errors).items()
            )


def _code_block(text: str, room: int) -> str:
    """Return text as an indented code block of at most `room` characters.

    Unlike a fence, nothing can close it.
    """
    lines, block = text.splitlines(), ""
    for done, each in enumerate(lines):
        shown = each if len(each) <= LONGEST_LINE else f"{each[:LONGEST_LINE]} (cut here)"
        if len(block) + len(shown) + 60 > room:
            return f"{block}    ({len(lines) - done} more lines left out)\n"
        block += f"    {shown}\n"
    return block
