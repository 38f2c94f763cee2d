"""The values that go on over several lines of text."""

from contextlib import suppress

from ..properties.clinfo_words import shown_bits
from ..properties.query import Query
from ..report.device import Layout
from . import values


class Continued:
    """A value that later lines may add to. `value` is None while it is incomplete, and once it is damaged."""

    def __init__(self, value: object = None) -> None:
        self.value = value

    def result(self) -> object:
        """Return the value as `clinfo --json` would hold it, or None."""
        return self.value

    def take(self, line: str) -> bool:
        """Add a line to the value, and return whether it belongs there."""
        return False

    def note_stranger(self, line: str) -> None:
        """Consider a line that nothing understood. It may be chatter, or a damaged part of the value."""

    def note_label(self) -> None:
        """Consider that a line with a known label follows, though its value was not understood."""

    @property
    def ends_whole(self) -> bool:
        """Whether no further line could belong to it."""
        return False


class Flags(Continued):
    """A bitfield with a line of Yes or No for each flag."""

    def __init__(self, query: Query, wanted: int) -> None:
        super().__init__()
        self._query, self._wanted, self._missing, self._set = query, wanted, wanted, 0

    def take(self, line: str) -> bool:
        *words, answer = line.split()
        if answer not in {"Yes", "No"}:
            return False
        try:
            bit = values.constant(self._query.kind, " ".join(words).rstrip(" :"))
        except ValueError:
            return False
        # Old versions print one flag more than new ones. A repeated one is another bitfield's.
        if not self._missing & bit:
            return bit > self._wanted
        self._missing &= ~bit
        self._set |= bit * (answer == "Yes")
        self.value = None if self._missing else {"raw": self._set}
        return True

    @property
    def ends_whole(self) -> bool:
        return not self._missing


class NameVersions(Continued):
    """A list with a name and its version on each line."""

    _USUAL_STARTS = ("cl_", "cles_", "__opencl", "OpenCL C ", "SPIR-V ")

    def __init__(self, versions: dict[str, list[object]]) -> None:
        super().__init__(versions)
        self._versions, self._is_interrupted = versions, False

    def take(self, line: str) -> bool:
        try:
            name, version = values.name_version(line)
        except ValueError:
            return False
        # These are the lines of other properties.
        if " " in name and (name != "OpenCL C" or any(each != name for each in self._versions)):
            return False
        if self._is_interrupted and not self._looks_like_item(line):
            self.value = None
        self._versions.setdefault(name, []).append(version)
        self._is_interrupted = False
        return True

    def note_stranger(self, line: str) -> None:
        self._is_interrupted = True
        if self._looks_like_item(line) or line.startswith("0x"):
            self.value = None

    def _looks_like_item(self, line: str) -> bool:
        return line.startswith((*self._USUAL_STARTS, next(iter(self._versions), "cl_")[:5]))


class QueueFamilies(Continued):
    """Intel's families of queues. Each takes three lines: its name, its properties and its capabilities."""

    def __init__(self, written: str) -> None:
        super().__init__()
        self._families = dict([values.queue_family(written)])
        self._last = next(iter(self._families.values()))

    def take(self, line: str) -> bool:
        with suppress(ValueError):
            if "properties" not in self._last:
                if line.startswith("Queue properties"):
                    self._last["properties"] = values.queue_properties(line[16:].strip())
                    self.value = self._families
                    return True
                return False
            if line.startswith("Capabilities"):
                return True
            name, family = values.queue_family(line)
            if " " not in name:
                self._families[name] = self._last = family
                self.value = None
                return True
        return False


class Extensions(Continued):
    """A list of extensions, which a mail program or a terminal may have wrapped."""

    def __init__(self, written: str) -> None:
        self._parts = [written]
        self._has_ended = False
        super().__init__(self._parts)

    def take(self, line: str) -> bool:
        words = line.split()
        if self._has_ended or not all(word.startswith(("cl_", "cles_")) for word in words):
            return False
        if not values.are_extensions(words):
            return False
        self._parts.append(line)
        return True

    def note_stranger(self, line: str) -> None:
        # A terminal wraps in the middle of a word.
        last = line.rsplit(None, 1)[-1]
        is_rest = (last.startswith("cl_") or ("_" in last and last == line)) and values.are_extensions([last])
        is_shortened = line.startswith("cl_") and line.endswith(("...", "…"))
        if (is_rest or is_shortened) and not self._has_ended:
            self.value = None

    def note_label(self) -> None:
        self._has_ended = True

    @property
    def ends_whole(self) -> bool:
        return self._has_ended

    @property
    def is_wrapped(self) -> bool:
        return len(self._parts) > 1 or self.value is None

    def result(self) -> object:
        return None if self.value is None else " ".join(self._parts)


def continued(query: Query, layout: Layout, written: str) -> Continued | None:
    """Return the value that begins on this line, if it is of a kind that later lines add to."""
    if written.startswith("<"):
        return None
    if query.name.endswith(("PLATFORM_EXTENSIONS", "DEVICE_EXTENSIONS")):
        return Extensions(str(values.read_value(query, written)))
    if layout == "raw":
        return None
    if wanted := shown_bits(query, layout):
        # After the label stands only why it is shown, such as "(core)".
        if written and not (written.startswith("(") and written.endswith(")")):
            raise ValueError(written)
        return Flags(query, wanted)
    if query.kind.shape == "name_versions":
        first = [] if written in values.NOTHING else [values.name_version(written)]
        return NameVersions({name: [version] for name, version in first})
    if query.kind.shape == "queue_families" and written not in values.NOTHING:
        return QueueFamilies(written)
    return None
