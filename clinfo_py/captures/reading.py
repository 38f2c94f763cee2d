"""Finds the one capture of clinfo's in a text, and says what of the text was not used."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ..errors import UsageError
from ..report import Finding, Report, kinds
from ..report.device import Layout
from ..units import count
from .assembly import assemble
from .draft import DEVICE_NAME, EXTENSIONS, Draft
from .json_entries import read_json
from .lines import clean_lines, is_elision, is_prompt
from .listing import read_lists
from .text import read_text

SUBJECT = "capture"
QUOTED_LINES = 3
LONGEST_QUOTE = 100
# Without a capture's first line, fewer properties than this could be any program's.
LEAST_PROPERTIES = 3
# Beside a capture that has its first line, a shorter piece is only a quotation from it.
LEAST_LINES_OF_A_SECOND = 12
_TEXT_LAYOUTS: tuple[Layout, ...] = ("text", "raw", "amd")
# In AMD's layout these have labels such as "Name:", which any note may have.
_COMMONPLACE = frozenset(
    {"CL_DRIVER_VERSION", *(f"CL_DEVICE_{each}" for each in ("NAME", "VENDOR", "VERSION", "PROFILE"))}
)
_FAILURE = re.compile(r"error|fault|abort|terminate called|killed", re.IGNORECASE)


def read_capture(text: str) -> Report | None:
    """Return the report of the capture in a text, or None if it holds none."""
    lines = clean_lines(text)
    drafts = [
        *(read_json(_json_source(text, lines)) if '"' in text else ()),
        *(draft for layout in _TEXT_LAYOUTS for draft in read_text(lines, layout)),
        *read_lists(lines),
    ]
    if not (captures := sorted(filter(_is_capture, drafts), key=lambda each: each.lines[0])):
        return None
    draft, lists = _the_one(captures)
    report = assemble(draft)
    if not report.platforms and report.may_lack_devices:
        raise UsageError(
            f"it begins as clinfo's output on line {draft.lines[0] + 1}, but no platform follows"
        )
    findings = [*_gaps(draft, report, lines), *_repeats(draft, lists), *_not_understood(draft, lists, lines)]
    if not report.devices and not report.may_lack_devices:
        findings.append(kinds.NO_DEVICE.finding("host", "The capture holds no OpenCL device.", advice=""))
    return report.with_findings(findings)


def _json_source(text: str, lines: Sequence[str]) -> str:
    """Return the text itself if it is JSON as clinfo writes it, so that its strings stay as they are."""
    return text if text.startswith('{ "') and "\r" not in text.rstrip() else "\n".join(lines)


def _is_capture(draft: Draft) -> bool:
    if draft.layout == "list" or draft.announced is not None:
        return True
    if draft.layout == "json" and not draft.lacks_start:
        return bool(draft.blocks or draft.sections)
    if any(each.tag is not None or (each.entries and each.announced is not None) for each in draft.sections):
        return True
    return any(
        len(each.entries) >= LEAST_PROPERTIES
        and not (draft.layout == "amd" and each.entries.keys() <= _COMMONPLACE)
        for each in (*draft.blocks, *draft.devices)
    )


def _the_one(captures: list[Draft]) -> tuple[Draft, list[Draft]]:
    """Return the capture to read, and the lists of the same devices that stand beside it."""
    # A first line alone is a quotation too.
    captures = [each for each in captures if each.blocks or each.sections or not each.announced] or captures[
        :1
    ]
    if any(not each.lacks_start for each in captures):
        captures = [
            each for each in captures if not each.lacks_start or len(each.lines) >= LEAST_LINES_OF_A_SECOND
        ]
    fullest = max(captures, key=lambda each: (each.layout != "list", len(each.lines)))
    others = [each for each in captures if each is not fullest]
    if others and (fullest.layout == "list" or not all(_lists_the_same(each, fullest) for each in others)):
        *starts, last = (str(each.lines[0] + 1) for each in captures[:5])
        which = "which begin" if len(captures) <= 5 else "the first of which begin"
        raise UsageError(
            f"it holds {len(captures)} captures of clinfo, {which} on lines {', '.join(starts)} and {last}; "
            "keep one in each file"
        )
    for_devices = [
        (str(section.entries), str(section.devices[0].entries))
        for section in fullest.sections
        if section.devices
    ]
    if fullest.is_selective and fullest.layout == "text" and len(set(for_devices)) < len(for_devices):
        raise UsageError("it holds 2 captures of one device; keep one in each file")
    return fullest, others


def _lists_the_same(listing: Draft, capture: Draft) -> bool:
    names = ([each.entries.get(DEVICE_NAME) for each in side.devices] for side in (listing, capture))
    return listing.layout == "list" and next(names) == next(names)


def _gaps(draft: Draft, report: Report, lines: Sequence[str]) -> Iterator[Finding]:
    lacks = {
        "its start": draft.lacks_start,
        "lines in its middle": draft.has_gaps,
        "its end": draft.lacks_end,
    }
    renumbered = " Its platforms and devices may have other numbers on the machine."
    if lacking := [part for part, is_lacking in lacks.items() if is_lacking]:
        owners = (*draft.blocks, *draft.sections, *draft.devices)
        doubtful = list(dict.fromkeys(name for each in owners for name in each.doubtful))
        state = "cut off" if draft.lacks_start or draft.lacks_end else "incomplete"
        message = (
            f"It is {state}: it lacks {' and '.join(filter(None, [', '.join(lacking[:-1]), lacking[-1]]))}."
        )
        # A whole capture can end with this value, and lack only the line break.
        may_be_whole = doubtful and (
            draft.layout == "list" or (doubtful == [EXTENSIONS] and draft.has_every_device)
        )
        if may_be_whole and not (draft.lacks_start or draft.has_gaps):
            message = "It seems to be cut off. If it is whole, end it with an empty line."
        if report.may_lack_devices:
            message += " The machine may have devices that it does not show."
        if doubtful:
            verb = "counts" if len(doubtful) == 1 else "count"
            message += f" {', '.join(doubtful[:QUOTED_LINES])} may be cut short, and {verb} as unknown."
        # What follows the last line often tells why clinfo got no further.
        following = lines[draft.lines[-1] + 1 :][:QUOTED_LINES] if draft.lacks_end else ()
        failures = [_quote(each) for each in takewhile(bool, following) if _FAILURE.search(each)]
        if failures:
            message += f' After its last line stands "{failures[0]}".'
        yield kinds.CAPTURE_INCOMPLETE.finding(SUBJECT, message + renumbered * draft.lacks_start)
    elif draft.is_excerpt:
        message = "It shows only a part of the machine: it is cut off, or was made with -d or --prop."
        yield kinds.CAPTURE_INCOMPLETE.finding(SUBJECT, message + renumbered * (draft.layout != "list"))
    if draft.is_selective:
        message = "It is of some devices or properties only, as with clinfo's -d and --prop."
        yield kinds.CAPTURE_SELECTIVE.finding(SUBJECT, message + renumbered)
    if draft.offline_devices:
        offline = count(draft.offline_devices, "offline device")
        message = f"Left out {offline}, which the machine need not have."
        yield kinds.CAPTURE_SELECTIVE.finding(SUBJECT, message)


def _repeats(draft: Draft, lists: Sequence[Draft]) -> Iterator[Finding]:
    if lists:
        message = (
            f"The file holds {len(lists) + 1} captures of the same devices. "
            f"The full one, from line {draft.lines[0] + 1}, was read."
        )
        yield kinds.CAPTURE_REPEATED.finding(SUBJECT, message)


def _not_understood(draft: Draft, lists: Sequence[Draft], lines: Sequence[str]) -> Iterator[Finding]:
    first, last = draft.lines[0], draft.lines[-1]
    understood = {index for each in (draft, *lists) for index in each.lines}
    if draft.layout == "json":
        understood.update(range(first, last + 1))
    # The warning about a cut covers the line that it went through.
    understood.update([0] * draft.lacks_start + [len(lines) - 1] * draft.lacks_end)
    strangers = [index for index, line in enumerate(lines) if line and index not in understood]
    inside = [
        f"{index + 1}: {lines[index]}"
        for index in strangers
        if first < index < last and not is_elision(lines[index])
    ]
    inside += draft.unread
    around = sum(
        not first < index < last and lines[index] != "{" and not is_prompt(lines[index])
        for index in strangers
    )
    left_out = f"{count(around, 'line')} around it {'was' if around == 1 else 'were'} left out."
    if inside:
        what = count(len(inside), "part" if draft.layout == "json" else "line")
        message = f"{what} in it {'was' if len(inside) == 1 else 'were'} not understood."
        message += f" {left_out}" if around else ""
        yield kinds.CAPTURE_NOT_UNDERSTOOD.finding(
            SUBJECT, message, evidence=map(_quote, inside[:QUOTED_LINES])
        )
    elif around:
        yield kinds.CAPTURE_NOT_UNDERSTOOD.finding(SUBJECT, left_out, severity="info")


def _quote(line: str) -> str:
    return " ".join(line[: 10 * LONGEST_QUOTE].split())[:LONGEST_QUOTE]
