"""Reads `clinfo -l`, and `clinfo -l --raw`."""

import re
from collections.abc import Sequence

from ..errors import UsageError
from .draft import DEVICE_NAME, PLATFORM_NAME, Draft, Owner, Section

_PLATFORM = re.compile(r"(Platform\s+#|)(\d{1,5}):(?:\s+(.*))?")
# Markdown eats the backtick of the last branch, and editors make a dash of its hyphens.
_DEVICE = re.compile(
    r"(?P<branch>\W{0,8})(?P<offline>Offline\s+)?Device\s+#(?P<number>\d{1,5}):\s*(?P<name>.*)"
)
_RAW_DEVICE = re.compile(r"(?P<platform>\d{1,5})(?:\.|(?P<offline>\*))(?P<number>\d{1,5}):\s+(?P<name>.*)")


def read_lists(lines: Sequence[str]) -> list[Draft]:
    """Return each list of platforms and devices in the lines."""
    return [*_read(lines, is_raw=False), *_read(lines, is_raw=True)]


def _read(lines: Sequence[str], *, is_raw: bool) -> list[Draft]:
    drafts: list[Draft] = []
    for index, line in enumerate(lines):
        if ":" not in line[:40]:
            continue
        section = drafts[-1].sections[-1] if drafts else None
        if (found := _PLATFORM.fullmatch(line)) and is_raw != bool(found[1]):
            # Numbered lines are too common to count as a list unless they stand together.
            is_apart = is_raw and bool(drafts) and index > drafts[-1].lines[-1] + 3
            if not section or is_apart or int(found[2]) <= (section.number or 0):
                drafts.append(Draft("list"))
            _note_missing_branch(drafts[-1], lines, has_gaps=True)
            owner: Owner = drafts[-1].add_section(Section(number=int(found[2])))
            _name(drafts[-1], owner, PLATFORM_NAME, found[3] or "", is_cut=index == len(lines) - 1)
        elif found := (_RAW_DEVICE if is_raw else _DEVICE).fullmatch(line):
            if not _add_device(drafts, found, is_cut=index == len(lines) - 1):
                continue
        else:
            continue
        drafts[-1].lines.append(index)
    for draft in drafts:
        _settle(draft, lines)
    if is_raw:
        return [each for each in drafts if each.device_count]
    # Other programs number their platforms from 1, and have no branches.
    return [each for each in drafts if not each.is_excerpt or any("--" in lines[at] for at in each.lines)]


def _add_device(drafts: list[Draft], found: re.Match[str], *, is_cut: bool) -> bool:
    section = drafts[-1].sections[-1] if drafts else None
    fields, number = found.groupdict(), int(found["number"])
    if "platform" in fields and (not section or section.number != int(found["platform"])):
        return False
    if found["offline"] and section:
        drafts[-1].offline_devices += 1
        return True
    if not section or (section.devices and number <= (section.devices[-1].number or 0)):
        # hashcat and others print "Device #1:" too, but none of them has clinfo's branches.
        if not fields.get("branch", "").startswith(("+--", "`--")):
            return False
        # grep leaves the devices of all platforms, and none of their names.
        if not section or section.number is not None:
            drafts.append(Draft("list", lacks_start=True))
        drafts[-1].add_section(Section())
    if found["name"].endswith("]") and (
        " [failed: " in found["name"] or found["name"].endswith(" [embedded]")
    ):
        raise UsageError(
            "it is the text of `clinfo-py list`, which leaves out too much; save the list with --json"
        )
    _name(drafts[-1], drafts[-1].add_device(number), DEVICE_NAME, found["name"], is_cut=is_cut)
    return True


def _name(draft: Draft, owner: Owner, key: str, name: str, *, is_cut: bool) -> None:
    is_cut |= not name
    (owner.doubtful if is_cut else owner.entries)[key] = name
    draft.lacks_end |= is_cut


def _note_missing_branch(draft: Draft, lines: Sequence[str], *, has_gaps: bool) -> None:
    """Note that devices are missing if the latest has a branch that promises more."""
    if draft.lines and lines[draft.lines[-1]].startswith("+"):
        draft.has_gaps |= has_gaps
        draft.lacks_end |= not has_gaps


def _settle(draft: Draft, lines: Sequence[str]) -> None:
    owners: list[Sequence[Owner]] = [draft.sections, *(each.devices for each in draft.sections)]
    draft.is_excerpt = not draft.lacks_start and any(
        each.number != position for siblings in owners for position, each in enumerate(siblings)
    )
    _note_missing_branch(draft, lines, has_gaps=False)
    # The line after the last may be the start of another.
    draft.lacks_end |= draft.lines[-1] == len(lines) - 2 and bool(lines[-1]) and _is_start_of_line(lines[-1])
    if not (draft.is_excerpt or draft.lacks_start or draft.lacks_end or draft.has_gaps):
        draft.announced = len(draft.sections)
        for section in draft.sections:
            section.announced = len(section.devices)


def _is_start_of_line(text: str) -> bool:
    return text.startswith(("+", "`", "Platform")) or "Platform".startswith(text) or text[0].isdecimal()
