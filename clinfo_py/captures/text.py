"""Reads the layouts with a property on each line: clinfo's default, --raw, and that of AMD's own clinfo."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import UsageError
from ..properties.query import Query
from ..report.device import Layout
from . import values
from .continued import Continued, Extensions, Flags, continued
from .draft import Draft, Entries, Owner
from .endings import ends_with_whole_device, settle
from .gaps import drop_unsound
from .labels import Mark, Statement, split_line
from .lines import is_command, is_elision
from .placing import Placer

LEAST_ALIGNED = 5

_LOADER_KEYS = {Mark.LOADER_NAME: "CL_ICDL_NAME", Mark.LOADER_VERSION: "CL_ICDL_VERSION"}
_ONE_WORD_SHAPES = {"bool", "uint", "ulong", "size", "enum", "uuid", "luid"}
_RAW_TRUTHS = {"CL_TRUE": True, "CL_FALSE": False}
# AMD's clinfo ends at the first call that fails.
_AMD_FAILURE = re.compile(r"ERROR: cl[A-Z]\w{1,40} ?\(-\d{1,5}\)")


class _Latest(NamedTuple):
    """The property that was read last. It `is_whole` if its value cannot have been cut short."""

    draft: Draft
    owner: Owner
    names: tuple[str, ...]
    is_whole: bool = False
    continued: Continued | None = None
    can_wrap: bool = False


def read_text(lines: Sequence[str], layout: Layout) -> list[Draft]:
    """Return whatever the lines hold in one layout, however little it is."""
    return _Reader(lines, layout).read()


class _Reader:
    def __init__(self, lines: Sequence[str], layout: Layout) -> None:
        self._lines, self._layout = lines, layout
        self._placer = Placer(layout)
        self._latest: _Latest | None = None
        self._is_after_elision = self._is_wrapped = False
        # How many values in a row stood in a column.
        self._aligned = 0
        # Values that are followed by a line of no known kind. If lines were wrapped, that is their rest.
        self._maybe_wrapped: list[_Latest] = []

    def read(self) -> list[Draft]:
        for index, line in enumerate(self._lines):
            if not line:
                continue
            if self._read_line(index, line):
                self._placer.draft.lines.append(index)
            elif is_elision(line):
                self._note_elision()
            elif is_command(line) or (self._layout == "amd" and _AMD_FAILURE.fullmatch(line)):
                self._note_exit(index, line)
            elif self._latest:
                self._note_stranger(index, line, self._latest)
        self._end_capture()
        for latest in self._maybe_wrapped if self._is_wrapped else ():
            _doubt(latest)
            latest.draft.has_gaps = True
        drafts = [draft for draft in self._placer.drafts if draft.lines]
        for draft in drafts:
            settle(draft)
            drop_unsound(draft)
        return drafts

    def _read_line(self, index: int, line: str) -> bool:
        latest = self._latest
        if latest and latest.continued and not self._is_after_elision and latest.continued.take(line):
            return True
        if not (statement := split_line(line, self._layout)):
            return False
        if self._is_foreign(statement):
            return False
        try:
            if isinstance(statement.meaning, Mark):
                return self._read_mark(index, statement, statement.meaning)
            return self._read_property(index, statement, statement.meaning)
        except UsageError:
            raise
        except ValueError:
            if latest and latest.continued:
                latest.continued.note_label()
            elif latest and statement.is_aligned and statement.written:
                self._latest = latest._replace(is_whole=True)
            return False

    def _is_foreign(self, statement: Statement) -> bool:
        """Return whether a line only begins like one of clinfo's, as a sentence or another tool's can."""
        if statement.meaning is Mark.PLATFORMS:
            self._aligned = 0
        if isinstance(statement.meaning, Mark) or self._layout == "raw" or not statement.written:
            return False
        # rocminfo has this label too.
        if statement.label == "Device Type:" and not statement.written.startswith("CL_"):
            return True
        if self._aligned >= LEAST_ALIGNED and not statement.is_aligned:
            return statement.meaning[0].kind.shape == "text"
        self._aligned = self._aligned + 1 if statement.is_aligned else 0
        return False

    def _note_exit(self, index: int, line: str) -> None:
        """End the capture, since clinfo has ended."""
        if not self._placer.draft.lines:
            return
        if self._latest and not is_command(line) and self._latest.draft.lines[-1] == index - 1:
            self._latest = self._latest._replace(is_whole=True)
        self._end_capture()
        self._placer.begin_capture()
        self._aligned = 0

    def _note_elision(self) -> None:
        draft, value = self._placer.draft, self._latest.continued if self._latest else None
        self._is_after_elision = bool(draft.lines) and not draft.has_footer
        if value and not value.ends_whole and not isinstance(value, Extensions):
            value.value = None
        device = draft.sections[-1].devices[-1] if draft.sections and draft.sections[-1].devices else None
        if device and device.before_elision is None:
            device.before_elision = sum(each is not None for each in device.entries.values())

    def _note_stranger(self, index: int, line: str, latest: _Latest) -> None:
        if latest.continued:
            latest.continued.note_stranger(line)
        elif latest.can_wrap and latest.draft.lines[-1] == index - 1:
            self._maybe_wrapped.append(latest)

    def _read_mark(self, index: int, statement: Statement, mark: Mark) -> bool:
        placer, written = self._placer, statement.written
        if mark is Mark.UNKNOWN_PROPERTY:
            value = (
                int(written)
                if written.isdecimal() and len(written) < 21
                else _RAW_TRUTHS.get(written, written)
            )
            return self._store(index, statement, {statement.label: value}) is not None
        if mark is Mark.PLATFORMS:
            announced = _count(written)
            self._end_capture()
            placer.begin_capture(announced)
            return True
        if mark is Mark.HEADING and not placer.draft.lines:
            return False
        announced = _count(written) if mark in {Mark.DEVICES, Mark.OFFLINE_DEVICES} else 0
        self._end_value()
        if mark is Mark.DEVICES:
            placer.count_devices(announced, statement.tag)
        elif mark is Mark.OFFLINE_DEVICES:
            placer.draft.offline_devices += announced
            placer.is_skipping = True
        elif mark is not Mark.HEADING:
            placer.begin_footer()
            if mark in _LOADER_KEYS and index < len(self._lines) - 1:
                placer.draft.loader[_LOADER_KEYS[mark]] = written
        return True

    def _read_property(self, index: int, statement: Statement, queries: tuple[Query, ...]) -> bool:
        query, written = queries[0], statement.written
        if statement.item is not None:
            return self._read_item(index, statement, query)
        if value := continued(query, self._layout, written):
            # A precision that the device lacks has no flags.
            if isinstance(value, Flags) and written == "(n/a)":
                self._end_value()
                return True
            return self._store(index, statement, {query.name: None}, value) is not None
        reader = values.READERS_IN_TEXT.get(query.name) if self._layout == "text" else None
        if reader and not written.startswith("<"):
            entries = {query.name: reader(written, query)}
        else:
            entries = values.read_entries(queries, written)
        if not entries:
            self._end_value()
        elif latest := self._store(index, statement, entries):
            self._latest = latest._replace(
                is_whole=values.ends_whole(queries[-1], written),
                can_wrap=query.kind.shape not in _ONE_WORD_SHAPES,
            )
        else:
            return False
        return True

    def _read_item(self, index: int, statement: Statement, query: Query) -> bool:
        """Read one of the lines "Max work items[0]", "Max work items[1]" and so on."""
        sizes = values.read_value(query, statement.written)
        if statement.item == 0:
            return self._store(index, statement, {query.name: sizes}) is not None
        latest = self._latest
        earlier = latest.owner.entries.get(query.name) if latest and latest.names == (query.name,) else None
        if not isinstance(earlier, list) or not isinstance(sizes, list) or len(earlier) != statement.item:
            return False
        earlier += sizes
        return True

    def _store(
        self, index: int, statement: Statement, entries: Entries, value: Continued | None = None
    ) -> _Latest | None:
        """Give the entries to their platform or device, unless it cannot be told which that is."""
        name, placer = next(iter(entries)), self._placer
        owner: Owner | None
        if name.startswith("CL_PLATFORM_"):
            owner = placer.platform_for(name, statement)
        elif not (owner := placer.device_for(name, statement, may_be_cut=index == 0)):
            return None
        if self._latest and self._latest.draft is not placer.draft:
            self._end_capture()
        self._end_value()
        owner.entries |= entries
        self._latest = _Latest(placer.draft, owner, tuple(entries), continued=value)
        return self._latest

    def _end_value(self) -> None:
        """Finish the latest property, since a line follows that is no part of it."""
        latest, self._latest = self._latest, None
        self._placer.draft.has_gaps |= self._is_after_elision
        self._is_after_elision = False
        if not latest or not latest.continued:
            return
        self._is_wrapped |= isinstance(latest.continued, Extensions) and latest.continued.is_wrapped
        if (result := latest.continued.result()) is None:
            del latest.owner.entries[latest.names[0]]
            latest.draft.has_gaps = True
        else:
            latest.owner.entries[latest.names[0]] = result

    def _end_capture(self) -> None:
        """Finish a capture that has no footer. If it is cut off, its last value may be cut short."""
        latest, self._is_after_elision = self._latest, False
        if not latest or latest.draft.has_footer:
            self._end_value()
            return
        draft, had_gaps = latest.draft, latest.draft.has_gaps
        self._end_value()
        is_damaged, draft.has_gaps = draft.has_gaps > had_gaps, had_gaps
        following = self._lines[draft.lines[-1] + 1 : draft.lines[-1] + 3]
        if is_damaged or not ends_with_whole_device(draft, latest.owner, latest.names[0], following):
            draft.lacks_end = True
            if not (latest.is_whole or (latest.continued and latest.continued.ends_whole)):
                _doubt(latest)


def _doubt(latest: _Latest) -> None:
    for name in latest.names:
        if name in latest.owner.entries:
            latest.owner.doubtful[name] = latest.owner.entries.pop(name)


def _count(written: str) -> int:
    if not written.isdecimal() or len(written) > 9:
        raise ValueError(written)
    return int(written)
