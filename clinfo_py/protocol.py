"""The messages between the command and a worker, each one line of JSON.

A request holds a task. The worker announces each `Step` before it takes it, may stream `Item`s while the task
runs, and ends with one `Reply`. Several tasks may run at once, told apart by the number of their call.
"""

from collections.abc import Container
from typing import Any, Generic, Literal, TypeVar, cast, get_args

import msgspec
from msgspec import Raw, Struct

from .defaults import Group
from .report import Depth, Device, Health, Loader, Measurement, Properties, Trial, Value
from .report.builds import BuiltKernel
from .report.host import DriverState
from .report.selftest_results import CaseFailure, CaseResult
from .report.stress import Mix, StressError, Totals

Result = TypeVar("Result")
Streamed = TypeVar("Streamed")

# The step after which a worker's exit status tells whether its drivers survived the end of the process.
EXIT_STEP = "exit"


class Task(Struct, Generic[Result], frozen=True, tag=True):
    """Work for a worker. `Result` is the type of its reply."""


class StreamingTask(Task[Result], Generic[Result, Streamed], frozen=True):
    """A task that sends items of the type `Streamed` while it runs.

    They arrive even if the worker then dies.
    """


def task_types(task: Task[Any]) -> tuple[Any, ...]:
    """Return the type of a task's reply and, if it streams, that of its items."""
    return get_args(cast(Any, task).__orig_bases__[0])


class LoadedPlatforms(Struct, frozen=True):
    loader: Loader
    # For each platform, those of the libraries asked about that provide it: one file may have many names.
    libraries: list[list[str]]


class DeviceCount(Struct, frozen=True):
    count: int
    default: int | None


class Answer(Struct, frozen=True):
    """The value of one property, or the error that its query gave."""

    name: str
    value: Value | None = None
    error: str = ""


class Measured(Struct, frozen=True):
    measurement: Measurement
    refused_allocation: int | None


class FindLoader(Task[Loader], frozen=True):
    """Describe the loader, and load no driver yet."""


class LoadDrivers(Task[LoadedPlatforms], frozen=True):
    """Load the drivers, and tell which of `libraries` provides each platform."""

    libraries: list[str]
    # ocl-icd lists the devices while loading, to sort its platforms, but only if it has several.
    list_devices: bool = False


class ExamineLibrary(Task[tuple[DriverState, str]], frozen=True):
    """Load one library directly, to learn why the loader skipped it."""

    library: str


class ListDevices(Task[DeviceCount], frozen=True):
    platform: int


class AskProperties(StreamingTask[None, Answer], frozen=True):
    """Ask a platform or a device for the properties that are neither `known` nor `failed`."""

    platform: int
    device: int | None
    depth: Depth
    # The names to ask for at the depth "summary".
    summary: frozenset[str]
    known: Properties
    failed: list[str]


class ReadHealth(Task[Health], frozen=True):
    """Read a card's sensors. A repeat leaves out what a run is not expected to change."""

    address: str
    vendor_family: str | None
    is_repeat: bool = False
    with_slow: bool = False


class DeviceTask(Task[Result], frozen=True):
    """Work in the device's context, which stays open until `Release`."""

    device: Device


class Validate(DeviceTask[None], frozen=True):
    """Make a context and the queues that the device advertises."""


class Release(DeviceTask[None], frozen=True):
    """Close the context."""


class ListImageFormats(DeviceTask[dict[str, tuple[str, ...]]], frozen=True): ...


class LogPart(Struct, frozen=True):
    """A part of a compiler's log, from the character `start` on."""

    start: int
    text: str


class BuiltProgram(Struct, frozen=True):
    """The kernels of a program, or the `status` and the `refusal` of the call that refused it."""

    status: int
    refusal: "Failure | None"
    seconds: float = 0
    kernels: tuple[BuiltKernel, ...] = ()
    is_deferred: bool = False


class BuildProgram(StreamingTask[BuiltProgram, LogPart], frozen=True):
    """Build a user's source or SPIR-V in the device's context."""

    device: Device
    content: bytes
    options: bytes
    is_spirv: bool
    # The bytes of the file and its headers.
    size: int


class AskKernelMultiple(DeviceTask[Answer], frozen=True):
    """Build a plain kernel, and ask for the multiple of which the driver likes its work-groups."""


class SessionTask(DeviceTask[Result], frozen=True):
    """Work that needs buffers or kernels. Without `use_kernels`, data is made and checked on the host."""

    use_kernels: bool


class StreamingSessionTask(
    SessionTask[Result], StreamingTask[Result, Streamed], Generic[Result, Streamed], frozen=True
):
    """Work with buffers or kernels that streams items while it runs."""


class RunTrial(SessionTask[Trial], frozen=True):
    """Run one row of the table of trials. `size` is in bytes, for a row that takes one."""

    name: str
    size: int = 0
    may_shrink: bool = False


class StressLayout(Struct, frozen=True):
    memory: int
    held_memory: int


class StressProgress(Struct, frozen=True):
    """How far a load has come, whether it now pauses, and the errors since the last such item."""

    totals: Totals
    is_idle: bool
    errors: tuple[StressError, ...]


class PrepareStress(SessionTask[StressLayout], frozen=True):
    """Build the load, compute its reference, and fill `size` bytes of memory."""

    mix: Mix
    size: int
    may_shrink: bool


class RunStress(StreamingSessionTask[None, StressProgress], frozen=True):
    """Run the load that this worker has prepared."""

    seconds: float
    keep_going: bool


class PermitLoad(Task[None], frozen=True):
    """Let the running load go on for a few more seconds, as its sensors have just been read."""


class ReadHealthUnderLoad(SessionTask[Health], frozen=True):
    """Read the card's health while transfers of up to `size` bytes run."""

    size: int


class Measure(SessionTask[Measured], frozen=True):
    """Run one row of the table of benchmarks."""

    test: str
    size: int
    # The bytes that each buffer may take, so that every repeat of a short command has its own destination.
    room: int
    # Whether `size` is only a ceiling, which a slow device or a failed allocation may lower.
    may_shrink: bool
    seconds: float
    # Whether to stop before `seconds` once the median is stable.
    may_stop: bool
    # Whether other threads of the worker measure other cards, and so hold up this one's wall clock.
    is_crowded: bool = False
    # With a number of seconds, the size is cut to what one command can do in them.
    longest_pass: float | None = None


class FindPace(SessionTask[None], frozen=True):
    """Find how fast the device writes, by which every later benchmark sizes its buffers and commands."""


class MeasureTogether(StreamingSessionTask[Measured, int], frozen=True):
    """Do as `plan` says, but stream the number of each stage, and keep up the load there until `Proceed`."""

    plan: Measure


class Proceed(Task[None], frozen=True):
    """Let this worker's MeasureTogether go on to its next stage."""


class SelftestSettings(Struct, frozen=True):
    """What decides the self-test's cases, beside the device. `search_seconds` is 0 without --exhaustive."""

    seed: int
    search_seconds: float
    free_memory: int
    platform_version: str


class CaseSet(Struct, frozen=True):
    """The names of cases that are built as one program. Those of one unit have the same source."""

    group: Group
    units: tuple[tuple[str, ...], ...]
    cost: float = 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for unit in self.units for name in unit)

    def holding(self, names: Container[str]) -> "CaseSet":
        """Return the set of those units that have any of these cases."""
        return CaseSet(self.group, tuple(unit for unit in self.units if any(each in names for each in unit)))


class CaseList(Struct, frozen=True):
    sets: list[CaseSet]
    skipped: list[CaseResult]


class CaseStarted(Struct, frozen=True, tag=True):
    case: str


class SearchProgress(Struct, frozen=True, tag=True):
    """The share of all inputs that --exhaustive has covered so far."""

    share: float


class ListCases(DeviceTask[CaseList], frozen=True):
    """List one group of the self-test. It calls no driver."""

    settings: SelftestSettings
    group: Group


class RunCases(StreamingSessionTask[None, CaseStarted | SearchProgress | CaseResult], frozen=True):
    """Build a set of cases and run the `wanted` ones. `earlier` holds what some gave in a first run."""

    settings: SelftestSettings
    cases: CaseSet
    earlier: dict[str, CaseResult]
    wanted: tuple[str, ...]
    unoptimised: bool


class WriteReproducer(SessionTask[str], frozen=True):
    """Return a script for the failure of one case of a set. With `may_run`, smaller ones are tried first."""

    settings: SelftestSettings
    cases: CaseSet
    earlier: dict[str, CaseResult]
    failure: CaseFailure
    may_run: bool = False


class Leave(Task[None], frozen=True):
    """End as an application ends. There is no reply, only the step EXIT_STEP and then the exit status."""


class Step(Struct, frozen=True, tag=True, omit_defaults=True):
    """What a task does next: a driver's `function`, with a `detail` such as the name of a query.

    `own` marks the worker's own work, such as an import, which --timeout does not limit.
    """

    call: int
    function: str
    detail: str = ""
    own: bool = False

    @property
    def name(self) -> str:
        return call_name(self.function, self.detail)


def call_name(function: str, detail: str) -> str:
    return f"{function}({detail})" if detail else function


class Item(Struct, frozen=True, tag=True):
    call: int
    value: Raw


class Failure(Struct, frozen=True):
    """Why a task failed while the worker lived on. `function` is the call that a driver refused."""

    kind: Literal["refused", "wrong-data", "limit", "internal"]
    text: str
    evidence: tuple[str, ...] = ()
    function: str = ""
    is_out_of_memory: bool = False


class Reply(Struct, frozen=True, tag=True):
    call: int
    result: Raw = Raw(b"null")
    failure: Failure | None = None


class Exited(Struct, frozen=True, tag=True):
    """The worker's exit status, for a parent that the system does not tell."""

    status: int


Message = Step | Item | Reply | Exited
_message_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def encode(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def read_message(line: bytes) -> Message | None:
    """Return the message in a line, or None, since a driver can write to any descriptor of its process."""
    try:
        return _message_decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
