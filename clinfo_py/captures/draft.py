"""What the reader of any layout gathers, before it becomes a report."""

from dataclasses import dataclass, field

from ..errors import UsageError
from ..properties.clinfo_values import error_in
from ..report.device import Layout

MOST_PLATFORMS = 1_000
MOST_DEVICES = 10_000

# Values by their CL_* names, each as `clinfo --json` would hold it.
Entries = dict[str, object]

PLATFORM_NAME, DEVICE_NAME = "CL_PLATFORM_NAME", "CL_DEVICE_NAME"
EXTENSIONS, VERSIONED_EXTENSIONS = "CL_DEVICE_EXTENSIONS", "CL_DEVICE_EXTENSIONS_WITH_VERSION"


@dataclass
class Owner:
    """A platform or a device. `doubtful` holds the values that may be cut short, which are no properties.

    `before_elision` counts the entries that came before the first line such as "...".
    """

    entries: Entries = field(default_factory=dict)
    doubtful: Entries = field(default_factory=dict)
    number: int | None = None
    before_elision: int | None = None


@dataclass
class Section(Owner):
    """The devices of one platform, under a heading that gives at most its name and their number.

    `tag` is the platform's short name in the raw layout.
    """

    devices: list[Owner] = field(default_factory=list)
    announced: int | None = None
    tag: str | None = None

    @property
    def is_full(self) -> bool:
        return self.announced is not None and len(self.devices) >= self.announced


@dataclass
class Draft:
    """One capture. clinfo prints a block of properties for each platform, and then a section for each.

    `announced` is the number of platforms, which only the head of a capture gives. `lines` are the indexes of
    those that were understood.
    """

    layout: Layout
    announced: int | None = None
    blocks: list[Owner] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    loader: Entries = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)
    # JSON may be all on one line, so it lists the pieces that were not understood.
    unread: list[str] = field(default_factory=list)
    # Whether it was made with -d or --prop, and so has no head.
    is_selective: bool = False
    # Whether it either was, or is cut off. The two can look the same.
    is_excerpt: bool = False
    lacks_start: bool = False
    lacks_end: bool = False
    has_gaps: bool = False
    has_footer: bool = False
    offline_devices: int = 0
    device_count: int = 0

    def add_block(self) -> Owner:
        self._check_platforms()
        self.blocks.append(Owner())
        return self.blocks[-1]

    def add_section(self, section: Section) -> Section:
        self._check_platforms()
        self.sections.append(section)
        return section

    def add_device(self, number: int | None = None) -> Owner:
        """Add a device to the last section, or to a nameless one if there is none."""
        self.device_count += 1
        if self.device_count > MOST_DEVICES:
            raise UsageError(f"it has over {MOST_DEVICES:,} devices, which is too many for one machine")
        section = self.sections[-1] if self.sections else self.add_section(Section())
        section.devices.append(Owner(number=number))
        return section.devices[-1]

    def _check_platforms(self) -> None:
        if max(len(self.blocks), len(self.sections)) > MOST_PLATFORMS:
            raise UsageError(f"it has over {MOST_PLATFORMS:,} platforms, which is too many for one machine")

    @property
    def devices(self) -> list[Owner]:
        return [device for section in self.sections for device in section.devices]

    @property
    def has_every_device(self) -> bool:
        return self.announced == len(self.sections) and all(each.is_full for each in self.sections)


def may_be_one_platform(block: Owner, section: Section) -> bool:
    """Return whether a block and a section do not have different names."""
    names = [each.entries[PLATFORM_NAME] for each in (block, section) if PLATFORM_NAME in each.entries]
    return len(names) < 2 or names[0] == names[1] or bool(error_in(names[0]))
