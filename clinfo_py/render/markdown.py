"""Markdown: any result as a document, and a report for a bug tracker."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import dedent
from typing import cast

from ..properties.derived import SUMMARY
from ..report import Report
from ..report.differences import Difference
from ..report.side_by_side import Comparison
from .blocks import ACCENT, BAD, Block, Field, Grid, Line, RightAligned, Span, line, plain_text, text_of
from .common import cause_blocks, device_name, raw_value
from .diagnosis import chain_view, findings_view
from .headline import Result, headline
from .runs import Kind, runs

# GitHub takes 65,536 characters in one comment.
LONGEST = 64_000
LONGEST_LINE = 4000
# What could start markup: anywhere, as the start of a link, or at the start of a line. An underscore within a
# word starts nothing, and stays as it is so that property names can be read in the source.
MARKUP = re.compile(
    r"[\\`*\[\]<>|&~#$@]|(?<![a-z0-9])_|_(?![a-z0-9])|:(?=//)|(?<!\w):(?=[\w+-]+:)|(?<=www)\.|^[-+=]",
    re.IGNORECASE,
)
LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def document(record: Result, command: str, blocks: Iterable[Block]) -> str:
    """Return the verdict, and then the blocks of the command's view."""
    _, title, text = headline(record, command)
    origin = [record.host.name, record.created] if isinstance(record, Report) else []
    if isinstance(record, Difference | Comparison):
        # On a terminal these go to standard error, which a file lacks.
        notes = record.notes if isinstance(record, Difference) else ()
        blocks = [*cause_blocks((*record.findings, *notes)), *blocks]
    parts = [
        f"# {_text(title)}",
        _text(text),
        _text(", ".join(filter(None, [f"clinfo-py {command}", *origin]))),
        *(part for kind, run in runs(blocks) for part in _paragraphs(kind, run)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(*cells: Span | str) -> str:
    text = "".join(map(text_of, cells)).strip()
    return LIST_NUMBER.sub(r"\1\\\2", MARKUP.sub(r"\\\g<0>", text))


def _paragraphs(kind: Kind, run: Sequence[Block]) -> Iterator[str]:
    lines = cast(Sequence[Line], run)
    if kind == "table":
        yield from map(_table, cast(Sequence[Grid], run))
    elif kind == "fields":
        yield _table(Grid(["", ""], [[each.label, each.value] for each in cast(Sequence[Field], run)]))
    elif kind == "code":
        code = dedent(plain_text(lines))
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
        yield f"{fence}\n{code}{fence}"
    elif kind == "item":
        yield "\n".join(f"- {_text(*each.parts)}" for each in lines)
    else:
        yield from (("## " if kind == "heading" else "") + _text(*each.parts) for each in lines)


def _cell(cell: Span | str) -> str:
    text = _text(cell)
    return f"**{text}**" if text and isinstance(cell, Span) and cell.style in {"bold", ACCENT, BAD} else text


def _table(grid: Grid) -> str:
    rule = ["---:" if isinstance(heading, RightAligned) else "---" for heading in grid.headings]
    rows = [map(_text, grid.headings), rule, *(map(_cell, row) for row in grid.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def system_fields(report: Report) -> Iterator[Block]:
    host = report.host
    system = {
        "Tool": report.tool,
        "System": host.system,
        "Distribution": host.distribution,
        "Inside": host.confinement,
    }
    variables = {f"${name}": value for name, value in host.environment.items()}
    return (Field(label, value, 12) for label, value in (system | variables).items() if value is not None)


def bug_report(report: Report) -> str:
    sections: dict[str, Iterable[Block]] = {
        "System": system_fields(report),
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
