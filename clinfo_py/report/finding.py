"""A finding, its remedy, and the columns of the table of finding kinds. The rows are in kinds.py."""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

Severity = Literal["error", "warning", "info"]


class Action(StrEnum):
    """What a step of a remedy does. remedies.py words each for the host's system."""

    INSTALL = auto()
    FIND_PACKAGE = auto()
    MAKE_FOLDER = auto()
    WRITE_FILE = auto()
    DISABLE_FILE = auto()
    MAKE_READABLE = auto()
    SET_VARIABLE = auto()
    SET_TO_TEMPORARY_FOLDER = auto()
    UNSET_VARIABLES = auto()
    OPEN_NODE_TO_ALL = auto()
    JOIN_GROUP = auto()
    LOAD_MODULE = auto()
    MAKE_NVIDIA_NODES = auto()
    MAKE_NODES = auto()
    READ_KERNEL_LOG = auto()
    TRACE_LOADER = auto()
    REQUEST_GPU = auto()
    REBOOT = auto()
    RELOAD_MODULE = auto()
    REBUILD_BOOT_IMAGE = auto()
    BUILD_MODULES = auto()
    ENROL_KEY = auto()
    START_SERVICE = auto()
    RUN_NVIDIA_SMI = auto()
    REGISTER_DLL = auto()
    UNREGISTER_DLL = auto()
    ENABLE_DEVICE = auto()

    def step(self, *arguments: str) -> "RemedyStep":
        return RemedyStep(self.value, arguments)


class RemedyStep(Struct, frozen=True):
    """One step of a remedy. `action` is plain text so that a later release's actions can be read."""

    action: str
    arguments: tuple[str, ...] = ()


class Finding(Struct, frozen=True):
    """Something that is wrong or worth knowing. `command` is `remedy`, worded for the host's shell.

    `raised_from` is the severity that the finding had before a check made it an error. `consequences` are the
    findings that merely follow from this one, which fails a check wherever one of them would. `cards` are the
    addresses of the missing GPUs that it is about. Where a driver's call went wrong, `fault` says how, and
    `stage` in which test or step; `message` holds both, and the driver's files.
    """

    code: str
    severity: Severity
    subject: str
    message: str
    advice: str = ""
    command: str = ""
    evidence: tuple[str, ...] = ()
    remedy: tuple[RemedyStep, ...] = ()
    raised_from: Severity | None = None
    consequences: tuple["Finding", ...] = ()
    cards: tuple[str, ...] = ()
    stage: str = ""
    fault: str = ""

    @property
    def kind(self) -> "FindingKind":
        """Its row in the table. A code from a later release gets a row with the usual policy."""
        return KINDS.get(self.code) or FindingKind(self.code, self.severity, "")

    @property
    def is_failure(self) -> bool:
        """Whether it makes the exit status other than 0."""
        return self.severity == "error" or self.kind.in_check is InCheck.NO_DEVICE

    @property
    def fails_any_check(self) -> bool:
        """Whether it is an error of its own, or a warning that every check makes one."""
        return any(
            each.kind.in_check is InCheck.FAILS or each.unraised().severity == "error"
            for each in (self, *self.consequences)
        )

    @property
    def judged_parts(self) -> tuple["Finding", ...]:
        """The findings whose rows say what this one does to a check.

        The cause of a missing card counts for just as much as the card does.
        """
        is_only_a_cause = not self.cards and any(each.cards for each in self.consequences)
        return self.consequences if is_only_a_cause else (self, *self.consequences)

    def explaining(self, *consequences: "Finding") -> "Finding":
        """Return it with these findings folded into it, and with theirs."""
        added = (
            replace(part, consequences=()) for each in consequences for part in (each, *each.consequences)
        )
        return replace(self, consequences=tuple(dict.fromkeys((*self.consequences, *added))))

    def raised(self) -> "Finding":
        """Return it as an error that remembers its own severity."""
        return self if self.is_failure else replace(self, severity="error", raised_from=self.severity)

    def unraised(self) -> "Finding":
        """Return it with the severity that it had before any check."""
        # Without `raised_from`, only a check can have made an error of a kind that is none.
        own = self.raised_from or (self.kind.severity if self.severity == "error" else self.severity)
        return replace(self, severity=own, raised_from=None)


class InCheck(Enum):
    """What a finding does to a check. The values are the manual's words."""

    USUAL = ""
    FAILS = "Fails"
    FAILS_UNLESS_CPU = "Fails, unless `--type cpu`"
    FAILS_IF_CARD_EXPECTED = "Fails, if the card is [expected](check.md#missing-cards)"
    FAILS_UNLESS_ALLOW_BUSY = "Fails, unless `--allow-busy`"
    NEVER_FAILS = "Never fails, even with `--strict`"
    NO_DEVICE = "Exit status 3"


class InPick(Enum):
    """What a warning about a device does in `pick`. The values multiply the device's score."""

    NOTHING = 1.0
    HALVES = 0.5
    LAST_RESORT = 0.05
    EXCLUDES = 0.0


class FindingKind(NamedTuple):
    """One row of the table. It is the only maker of findings."""

    code: str
    severity: Severity
    meaning: str
    advice: str = ""
    in_check: InCheck = InCheck.USUAL
    in_pick: InPick = InPick.NOTHING
    # Whether it follows from the options of one check, and so is dropped when the report is judged anew.
    is_verdict: bool = False
    # Whether `check` reads the card's sensors or measures its rates again before it believes this.
    second_reading: Literal["health", "rates"] | None = None
    # Whether its evidence is a driver's own output, which `check` then prints.
    quotes_driver: bool = False
    # Whether it tells of the moment and not of the machine, so that `fleet` does not compare it.
    is_momentary: bool = False
    # Whether it is only a warning when `--device` names working devices of other drivers.
    spares_named_devices: bool = False
    # Whether it is about GPUs that OpenCL lacks. It fails no check whose `--device` cannot mean those.
    concerns_missing_gpu: bool = False
    # Whether `check` prints it even as info.
    is_noted: bool = False
    # Whether it is about a file that was given to `build`, and says nothing against the machine.
    concerns_file: bool = False
    # Whether it tells of a pasted capture and not of the machine. Every command prints it, even as info.
    is_about_capture: bool = False

    @property
    def position(self) -> int:
        """Its place in the table."""
        return list(KINDS).index(self.code)

    def finding(
        self,
        subject: str,
        message: str,
        *remedy: RemedyStep,
        advice: str | None = None,
        evidence: Iterable[str] = (),
        severity: Severity | None = None,
    ) -> Finding:
        """Make a finding of this kind. `advice` and `severity` replace the table's."""
        advice = self.advice if advice is None else advice
        return Finding(
            self.code, severity or self.severity, subject, message, advice, "", tuple(evidence), remedy
        )


KINDS: dict[str, FindingKind] = {}
