"""The function behind `compare`."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..defaults import TIMEOUT
from ..errors import UsageError
from ..report import Device, Finding, Report, kinds
from ..report.side_by_side import Column, Comparison
from ..rules.property_filter import check_property_patterns
from ..rules.selection import parse_selection
from ..rules.side_by_side import ROW_NAMES, Entry, side_by_side
from ..units import expand_path, listed, parse_seconds, split_words
from .arguments import DeviceSelectors, Progress, Seconds, Source, Strings, opened
from .reports import redact, select

Single = Source | int | Device
Item = Single | tuple[Source, DeviceSelectors]
MOST_COLUMNS = 512


class Wanted(NamedTuple):
    """An item, taken apart. Without a `source` it is this machine, and without `selectors` all devices."""

    source: Report | str | None
    selectors: Sequence[str] = ()

    @property
    def key(self) -> int | str | None:
        """What it shares with the items of the same source, which is read only once."""
        return id(self.source) if isinstance(self.source, Report) else self.source


def compare(
    items: Single | Iterable[Item] = (),
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    all_rows: bool = False,
    properties: Strings = (),
    redacted: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Comparison:
    """Return devices side by side, with the rows in which they differ. Without items, those of this machine.

    An item is a selector of this machine's devices, a report or its file, or "FILE@SELECTOR". In a list of
    items, it may also be a pair of a source and selectors. `devices` and `types` narrow every item.
    """
    given: list[Item] = list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
    _check_number(len(given))
    wanted, patterns = [parse_item(each) for each in given or ["@"]], split_words(properties)
    narrowing = (split_words(devices), split_words(types))
    parse_selection(*narrowing)
    parse_seconds(timeout, "--timeout")
    check_property_patterns(patterns, ROW_NAMES)
    sources = {each.key: each.source for each in wanted}
    # Files come first, so that a wrong name is refused before any driver is loaded.
    reports = {key: opened(source) for key, source in sources.items() if source is not None}
    if live := [each.selectors for each in wanted if each.source is None]:
        from .inspecting import inspect

        named = [selector for each in live for selector in each] if all(live) else narrowing[0]
        reports[None] = inspect(named, narrowing[1], timeout=timeout, progress=progress)
    if redacted:
        reports = {key: redact(report) for key, report in reports.items()}
    names = _source_names(sources, redacted=redacted)
    findings = [each for key in sources for each in _told(reports[key], names[key])]
    entries: list[tuple[str, Entry]] = []
    for item in wanted:
        chosen = select(reports[item.key], item.selectors)
        chosen = select(chosen, *narrowing) if chosen.devices and any(narrowing) else chosen
        if not chosen.devices:
            absences = (each for each in chosen.findings if each.kind in (kinds.NO_MATCH, kinds.NO_DEVICE))
            findings += [_about(each, names[item.key]) for each in absences][-1:]
            return Comparison((), (), findings=tuple(dict.fromkeys(findings)))
        entries += [(names[item.key], Entry(chosen, device)) for device in chosen.devices]
        _check_number(len(entries))
    table = side_by_side(_columns(entries), [entry for _, entry in entries], patterns, all_rows=all_rows)
    return replace(table, findings=tuple(findings))


def parse_item(item: Item) -> Wanted:
    if isinstance(item, Report):
        return Wanted(item)
    if isinstance(item, os.PathLike):
        return Wanted(os.fspath(item))
    if isinstance(item, tuple):
        source, selectors = item
        return Wanted(source if isinstance(source, Report) else os.fspath(source), split_words(selectors))
    return _parse_text(item) if isinstance(item, str) else Wanted(None, listed(item))


def _parse_text(text: str) -> Wanted:
    if _is_file(text):
        if _is_selector(text) and not os.path.isdir(text):  # noqa: PTH112
            raise UsageError(
                f"{text!r} is both a file and a selector. "
                f"Write ./{text} for the file, or @{text} for the device."
            )
        if not _is_selector(text):
            return Wanted(text)
    # Both a file's name and a selector may hold @. The longest name of a file that exists is the one meant.
    splits = [(text[:index], text[index + 1 :]) for index in _positions_of_at(text)]
    for name, selectors in splits:
        if not name and not selectors.strip():
            return Wanted(None)
        if not name or _is_file(name):
            if not _is_selector(selectors):
                raise UsageError(f"In {text!r:.200}, what follows the @ is not a selector, such as 0:1.")
            return Wanted(name or None, split_words(selectors))
    if _is_selector(text):
        return Wanted(None, split_words(text))
    name = next((name for name, selectors in splits if _is_selector(selectors)), text)
    raise UsageError(
        f"{name!r:.200}: there is no such file. An item is a file, a selector such as 0:1, or FILE@SELECTOR."
    )


def _positions_of_at(text: str) -> list[int]:
    return [index for index, character in enumerate(text[:4096]) if character == "@"][::-1]


def _is_file(name: str) -> bool:
    return name == "-" or os.path.lexists(expand_path(name))


def _is_selector(text: str) -> bool:
    try:
        parse_selection(text, ())
    except UsageError:
        return False
    return True


def _check_number(devices: int) -> None:
    if devices > MOST_COLUMNS:
        raise UsageError(
            f"compare takes up to {MOST_COLUMNS} devices. For many nodes, use `clinfo-py fleet`."
        )


def _source_names(
    sources: dict[int | str | None, Report | str | None], *, redacted: bool
) -> dict[int | str | None, str]:
    """Return a short name for each source, and "" for this machine. A file's name may be that of a host."""
    saved = {key: source for key, source in sources.items() if source is not None}
    short = {
        key: source.host.name if isinstance(source, Report) else os.path.basename(source)  # noqa: PTH119
        for key, source in saved.items()
    }
    namesakes, names = Counter(short.values()), dict.fromkeys(sources, "")
    for number, (key, source) in enumerate(saved.items(), 1):
        name = short[key] if namesakes[short[key]] == 1 else source if isinstance(source, str) else ""
        names[key] = (
            f"report{number}" if redacted or not name else "stdin" if name == "-" else listed(name)[0]
        )
    return names


def _told(report: Report, name: str) -> Sequence[Finding]:
    """Return this machine's errors, or the warnings about how a capture by clinfo was read."""
    return [_about(each, name) for each in report.capture_notes] if name else report.errors


def _about(finding: Finding, name: str) -> Finding:
    if not name:
        return finding
    return replace(
        finding, subject=name, message=f"{name}: {finding.message}" if finding.is_failure else finding.message
    )


def _columns(entries: Sequence[tuple[str, Entry]]) -> tuple[Column, ...]:
    has_one_source = len({name for name, _ in entries}) == 1

    def label(name: str, entry: Entry) -> str:
        is_only_device = len(entry.report.with_unselected().devices) == 1
        return (
            entry.device.id
            if not name or has_one_source
            else name
            if is_only_device
            else f"{name}@{entry.device.id}"
        )

    return tuple(
        Column(label(name, each), name, each.device.id, each.device.full_name, each.device.pci_address)
        for name, each in entries
    )
