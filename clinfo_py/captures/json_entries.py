"""Reads `clinfo --json` one entry at a time, since it is often not valid JSON.

clinfo writes stray commas under -d, an error without quotes under -A, and bare hexadecimal for AMD's peers.
A driver's chatter can land anywhere in it, and a paste can lack either end.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from ..errors import UsageError
from ..properties.clinfo_values import error_in, is_readable, keep_duplicates
from ..properties.table import QUERIES_BY_NAME
from .draft import DEVICE_NAME, PLATFORM_NAME, Draft, Owner, Section
from .lines import MOST_LINES
from .margin import WIDTHS

LONGEST_ENTRY = 1 << 20

_KEY = re.compile(
    r'"(CL_\w{1,120}|platforms|devices|online|offline|icd_loader|_detected_version)"\s{0,9}:\s*'
)
_POINTERS = re.compile(r"\[\s*(?:(?:0x)?[0-9a-fA-F]{6,16}[\s,]+)+\]")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_BARE_ERROR = re.compile(r"<[^<>\n]{1,300}>")
_NAMES = re.compile(r'\[[\s,]*((?:"(?:[^"\\]|\\.)*+"[\s,]*+)++)')
# Versions before 3.0.25 put the lines of `-l --raw` between braces.
_LISTED_DEVICE = re.compile(r"\{\d{1,5}\.\d{1,5}: (.*)\n")
_PUNCTUATION = " \t\r\n,[]{}"
_decoder = json.JSONDecoder(object_pairs_hook=keep_duplicates, strict=False)


def read_json(text: str) -> list[Draft]:
    """Return each capture of `clinfo --json` in the text."""
    reader, line, position = (
        _Reader(may_be_folded=max(map(len, text.split("\n", MOST_LINES))) in WIDTHS),
        0,
        0,
    )
    for key, start, end, rest in _entries(text):
        line, position = line + text.count("\n", position, start), start
        if reader.read(key, rest[:LONGEST_ENTRY]):
            reader.draft.lines += [line, line + text.count("\n", start, end + _length_of_json(rest))]
    return [each for each in reader.finish() if each.lines]


def _entries(text: str) -> Iterator[tuple[str, int, int, str]]:
    """Yield each key, where it starts and ends, and the text from there to the next key."""
    keys = list(islice(_KEY.finditer(text), MOST_LINES + 1))
    if len(keys) > MOST_LINES:
        raise UsageError(f"it has over {MOST_LINES:,} properties, which is too many for the output of clinfo")
    for key, following in pairwise([*keys, None]):
        if key:
            yield key[1], key.start(), key.end(), text[key.end() : following.start() if following else None]


def _length_of_json(rest: str) -> int:
    return max(rest.rfind("}"), 0)


class _Reader:
    def __init__(self, *, may_be_folded: bool) -> None:
        self._may_be_folded = may_be_folded
        self.draft = Draft("json", lacks_start=True)
        self._drafts = [self.draft]
        self._seen: set[str] = set()
        self._owner: Owner | None = None
        self._is_offline = self._has_bare_names = self._has_strangers = self._is_last_unread = False
        # The brackets that are open after the latest entry.
        self._depth = 0

    def read(self, key: str, rest: str) -> bool:
        """Read one entry, and return whether it is a part of the capture."""
        self._is_last_unread = False
        if key.startswith(("CL_", "_")):
            self._depth = _depth_of(key)
            return self._read_property(key, rest)
        if not rest.startswith("{" if key == "icd_loader" else "[") and rest:
            return False
        if key in self._seen and key in {"platforms", "devices"}:
            self._settle()
            self.draft, self._seen = Draft("json", lacks_start=True), set()
            self._drafts.append(self.draft)
        self._depth = _depth_of(key)
        self._seen.add(key)
        self._owner, self._is_offline = None, key == "offline"
        if key == "online":
            self.draft.add_section(Section())
        self._read_between(self._read_names(key, rest))
        return True

    def finish(self) -> list[Draft]:
        self._settle()
        return self._drafts

    def _read_names(self, key: str, rest: str) -> str:
        """Read the bare names of `--json -l`, and return the text without them."""
        self.draft.is_selective |= key != "icd_loader" and rest[1:20].lstrip().startswith(",")
        if key not in {"platforms", "online"}:
            return rest
        names, found = _LISTED_DEVICE.findall(rest), _NAMES.match(rest)
        if found and rest[found.end() :].startswith("]"):
            try:
                names, rest = _decoder.decode(f"[{found[1].rstrip(_PUNCTUATION)}]"), f"[{rest[found.end() :]}"
            except ValueError:
                return rest
        self._has_bare_names |= bool(names)
        for name in names:
            owner = self.draft.add_device() if key == "online" else self.draft.add_block()
            owner.entries[DEVICE_NAME if key == "online" else PLATFORM_NAME] = name
        return _LISTED_DEVICE.sub("{", rest)

    def _read_property(self, key: str, rest: str) -> bool:
        value: object
        try:
            if found := _POINTERS.match(rest) if "P2P" in key else None:
                value, end = found[0].split(","), found.end()
            elif found := _BARE_ERROR.match(rest):
                value, end = found[0], found.end()
            else:
                value, end = _decoder.raw_decode(rest)
            # clinfo's own lines are far wider, so this line break is a terminal's and not a driver's.
            if self._may_be_folded and any(
                "\n" in each.rstrip('"\n') for each in _STRING.findall(rest, 0, end)
            ):
                raise ValueError(key)
            # A number is whole only if something follows it. Chatter can follow without a space.
            if isinstance(value, int | float) and not rest[end:].lstrip().startswith((",", "}", "===")):
                raise ValueError(key)
        except (ValueError, RecursionError):
            self.draft.unread.append(f'"{key}" : {rest[:100].strip()}')
            self._is_last_unread = True
            self._owner = None if rest.rstrip().endswith("{") else self._owner
            return bool(self.draft.lines)
        query = QUERIES_BY_NAME.get(key)
        if query and not error_in(value) and not is_readable(query, value):
            self.draft.unread.append(f'"{key}" : {rest[:end][:100]}')
        elif key.startswith(("CL_ICDL_", "_")):
            self.draft.loader[key] = value
        elif self._is_offline:
            self.draft.offline_devices += key == DEVICE_NAME
        else:
            self._owner_of(key).entries[key] = value
        self._read_between(rest[end:])
        return True

    def _owner_of(self, key: str) -> Owner:
        is_platform = key.startswith("CL_PLATFORM_")
        if not self._owner:
            self._owner = self.draft.add_block() if is_platform else self.draft.add_device()
        return self._owner

    def _read_between(self, text: str) -> None:
        """Follow the brackets after a value, up to the end of the document."""
        first_line = text.lstrip(_PUNCTUATION)
        punctuation = text[: len(text) - len(first_line)]
        if first_line and self._depth + _nesting(punctuation) > 0:
            # Chatter has interrupted it. The document goes on after the chatter's last line.
            self._has_strangers = True
            chatter, _, resumed = first_line.rpartition("\n")
            punctuation += resumed if not resumed.strip(_PUNCTUATION) else ""
            self.draft.unread += [
                line for line in (chatter or first_line).splitlines()[:1000] if line.strip()
            ]
        self._depth += _nesting(punctuation)
        if "{" in punctuation or "}" in punctuation:
            self._owner = None

    def _settle(self) -> None:
        draft = self.draft
        draft.lacks_start = "platforms" not in self._seen
        draft.lacks_end = self._depth > 0
        if draft.lacks_end and self._is_last_unread:
            draft.unread.pop()
        draft.has_footer = "icd_loader" in self._seen
        # Other programs' JSON has a list of "platforms" too.
        has_properties = draft.sections or (draft.blocks and not self._has_bare_names)
        if not has_properties and (self._has_bare_names or self._has_strangers):
            draft.lines.clear()
        is_named = all(PLATFORM_NAME in each.entries for each in draft.blocks)
        is_whole = not (draft.lacks_start or draft.lacks_end)
        draft.is_selective |= is_whole and (not is_named or len(draft.blocks) < len(draft.sections))
        if is_whole and not draft.is_selective:
            draft.sections += [Section() for _ in draft.blocks[len(draft.sections) :]]
            for section in draft.sections:
                section.announced = len(section.devices)
        if not draft.lacks_start and not draft.is_selective and draft.blocks:
            draft.announced = len(draft.blocks)
        elif is_whole and not draft.sections:
            draft.announced = 0


def _depth_of(key: str) -> int:
    """Return how many brackets are open where a key stands."""
    if key.startswith(("CL_ICDL_", "_")):
        return 2
    if key.startswith("CL_PLATFORM_") or key in {"online", "offline"}:
        return 3
    return 5 if key.startswith("CL_") else 1


def _nesting(punctuation: str) -> int:
    return sum(map(punctuation.count, "[{")) - sum(map(punctuation.count, "]}"))
