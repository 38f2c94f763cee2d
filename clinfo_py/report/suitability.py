"""Whether a device meets the requirements of --require and --profile."""

from typing import Literal

from msgspec import Struct


class Profile(Struct, frozen=True):
    """A profile that was applied.

    `source` says where that `version` of the application keeps its rules. `not_checked` are those of its
    rules that a device's properties cannot decide. `system_loader` says that it carries no loader of its own.
    """

    name: str
    version: str = ""
    source: str = ""
    not_checked: tuple[str, ...] = ()
    system_loader: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()


class Shortfall(Struct, frozen=True):
    """A requirement that a device does not meet, or is not known to meet.

    `expected` is the `requirement` as a sentence has it. `profile` is the name and version of the profile
    that it is from. An `optional` one decides nothing.
    """

    requirement: str
    expected: str
    outcome: Literal["lacks", "unknown"]
    found: str
    reason: str = ""
    remedy: str = ""
    profile: str = ""
    optional: bool = False

    @property
    def comparison(self) -> str:
        return f"Expected {self.expected}, found {self.found}."


class Suitability(Struct, frozen=True):
    """The verdict on one device.

    It is `unknown` if nothing is known to be lacking, but the report does not hold a value that is needed.
    `obstacle` says why programs cannot use the device, whatever its properties.
    """

    outcome: Literal["suits", "lacks", "unknown"]
    shortfalls: tuple[Shortfall, ...] = ()
    obstacle: str = ""
