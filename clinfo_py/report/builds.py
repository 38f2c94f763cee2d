"""What came of building a user's file on one device."""

from typing import Literal

from msgspec import Struct

# Whose fault it is that a file cannot be used on a device.
Cause = Literal["source", "options", "feature", "limit", "driver", "device"]
LogSeverity = Literal["error", "warning", "note", "info"]


class LogEntry(Struct, frozen=True, omit_defaults=True):
    """One message of a compiler. `excerpt` holds the lines that it printed below, such as the source's.

    `included_from` gives the places, as file:line, through which a header was reached. An entry without a
    place in the source has no `file`. One whose severity the compiler did not tell is "info". It
    `is_routine` if the driver says the like of every build.
    """

    severity: LogSeverity
    message: str
    file: str = ""
    line: int = 0
    column: int = 0
    excerpt: str = ""
    included_from: tuple[str, ...] = ()
    is_routine: bool = False

    def place(self, built_file: str) -> str:
        """Return file:line:column, as far as that is known, and otherwise the name of the built file."""
        return ":".join([self.file or built_file, *(str(each) for each in (self.line, self.column) if each)])

    def text(self, built_file: str) -> str:
        return f"{self.place(built_file)}: {self.severity}: {self.message}"


class BuiltKernel(Struct, frozen=True):
    """What a kernel gets on a device. Memory and spills are in bytes, and null is a figure that is not told.

    `excesses` says in what it needs more than the device has.
    """

    name: str
    max_group_size: int | None = None
    preferred_multiple: int | None = None
    required_group_size: tuple[int, ...] = ()
    local_memory: int | None = None
    private_memory: int | None = None
    registers: int | None = None
    spills: int | None = None
    excesses: tuple[str, ...] = ()


class Build(Struct, frozen=True):
    """One file on one device. Unless it is "built", it has a `cause`, and a `reason` in words.

    `options` are those that the user gave. `seconds` is the time that the whole file took. If it
    `is_deferred`, the driver makes the machine code at the first launch, and that was not tried.
    """

    file: str
    outcome: Literal["built", "failed", "not-tried"]
    cause: Cause | None = None
    reason: str = ""
    options: str = ""
    seconds: float | None = None
    kernels: tuple[BuiltKernel, ...] = ()
    log: tuple[LogEntry, ...] = ()
    is_deferred: bool = False

    @property
    def errors(self) -> list[LogEntry]:
        return [each for each in self.log if each.severity == "error"]
