"""Decides to which capture, platform and device each line of text belongs."""

from ..errors import UsageError
from ..report.device import Layout
from .draft import DEVICE_NAME, EXTENSIONS, PLATFORM_NAME, VERSIONED_EXTENSIONS, Draft, Owner, Section
from .labels import Statement

MOST_CAPTURES = 10_000


class Placer:
    """Follows the structure of the captures of one layout. Whatever does not fit a capture begins another."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.drafts = [Draft(layout, lacks_start=True)]
        self.draft = self.drafts[0]
        # Whether the lines are about offline devices or the NULL platform, which are no part of the machine.
        self.is_skipping = False
        self._block: Owner | None = None
        self._device: Owner | None = None
        self._block_has_tag = self._has_start = False
        self._repeats = 0
        # The property on the text's first line, which is not read since its label may be cut.
        self._first_name = ""
        is_amd = layout == "amd"
        self._first_of_block = "CL_PLATFORM_PROFILE" if is_amd else PLATFORM_NAME
        self._first_of_device = ("Device Type:",) if is_amd else ("Device Name", DEVICE_NAME)

    def begin_capture(self, announced: int | None = None) -> None:
        self.draft = Draft(self.layout, announced, lacks_start=announced is None)
        self.drafts.append(self.draft)
        if len(self.drafts) > MOST_CAPTURES:
            raise UsageError(f"it holds over {MOST_CAPTURES:,} captures of clinfo; keep one in each file")
        self._block = self._device = None
        self.is_skipping = False

    def begin_footer(self) -> None:
        self.draft.has_footer = True
        self._block = self._device = None

    def count_devices(self, announced: int, tag: str | None) -> None:
        name = self._name_of_section()
        if self.draft.announced == len(self.draft.sections) and not self.draft.has_footer:
            # --null-platform adds a section that repeats one of the others.
            self.is_skipping = any(each.entries == name for each in self.draft.sections)
        if not self.is_skipping:
            self._begin_section(name, tag).announced = announced

    def platform_for(self, name: str, statement: Statement) -> Owner:
        """Return the block that a platform's property belongs to."""
        self.is_skipping, self._device = False, None
        if self.draft.has_footer and name == PLATFORM_NAME and statement.tag is None:
            return Owner()
        if self.draft.has_footer or (self.draft.sections and name != PLATFORM_NAME):
            self.begin_capture()
        block = self._block
        if not block or name == self._first_of_block or name in block.entries or self._is_past(name, block):
            block = self._block = self.draft.add_block()
        self._block_has_tag = statement.tag is not None
        return block

    def device_for(self, name: str, statement: Statement, *, may_be_cut: bool) -> Owner | None:
        """Return the device that a property belongs to, or None if that cannot be told."""
        if self.is_skipping or (self.draft.has_footer and name == DEVICE_NAME and statement.tag is None):
            return Owner()
        device = self._device
        if statement.device is not None:
            section = self.draft.sections[-1] if device else None
            is_same = device and section and (section.tag, device.number) == (statement.tag, statement.device)
            # Two platforms can have one tag.
            is_repeat = is_same and device and name in device.entries and "QUEUE" not in name
            return device if is_same and not is_repeat else self._begin_device(statement)
        if statement.label.startswith(self._first_of_device):
            return self._begin_device(statement)
        is_closed = not device or (EXTENSIONS in device.entries and name != VERSIONED_EXTENSIONS)
        if name == self._first_name and self.draft.device_count == 1 and self.draft is self.drafts[0]:
            is_closed |= not self._has_start
        if device and not is_closed:
            self._repeats = self._repeats + 1 if name in device.entries and not statement.item else 0
            # In a device that has its start, one repeated label is chatter. Others begin the next device.
            if self._repeats < 1 + self._has_start:
                return None if self._repeats else device
        # Any program might print a label of one word, and the first line may have lost part of its label.
        self._first_name = name if may_be_cut else self._first_name
        is_telling = statement.label.startswith("CL_") or " " in statement.label
        return self._begin_device(statement) if is_telling and not may_be_cut else None

    def _name_of_section(self) -> dict[str, object]:
        """Take back the last block if it is only a name, which has turned out to be a section's heading."""
        block, self._block, self._device = self._block, None, None
        if block and block.entries.keys() <= {PLATFORM_NAME}:
            return self.draft.blocks.pop().entries
        return {}

    def _begin_section(self, name: dict[str, object], tag: str | None) -> Section:
        if self.draft.has_footer or self.draft.announced == len(self.draft.sections):
            self.begin_capture()
        return self.draft.add_section(Section(name, tag=tag))

    def _begin_device(self, statement: Statement) -> Owner:
        section = self.draft.sections[-1] if self.draft.sections else None
        name = self._name_of_section() if self._block and self._is_heading(self._block, statement) else None
        last = section.devices[-1].number if section and section.devices else None
        is_renumbered = last is not None and statement.device is not None and statement.device <= last
        if (
            name is not None
            or not section
            or section.tag != statement.tag
            or is_renumbered
            or self.draft.has_footer
        ):
            self._begin_section(name or {}, statement.tag)
        elif section.is_full:
            self._begin_section({}, statement.tag)
        self._block, self._repeats = None, 0
        self._has_start = statement.label.startswith(self._first_of_device)
        self._device = self.draft.add_device(statement.device)
        return self._device

    def _is_heading(self, block: Owner, statement: Statement) -> bool:
        # With --prop, the raw layout has blocks and no headings. A heading there has a tag.
        return block.entries.keys() <= {PLATFORM_NAME} and (statement.tag is None or self._block_has_tag)

    def _is_past(self, name: str, block: Owner) -> bool:
        """Return whether this is a name, and a block that has lost its start is already past its own."""
        return name == PLATFORM_NAME and not block.entries.keys().isdisjoint(
            {"CL_PLATFORM_VENDOR", "CL_PLATFORM_EXTENSIONS"}
        )
