"""What the supervisor and a worker say to each other: one JSON line for each message.

A request holds a task. The worker announces each `Step` before taking it, may send `Answer`s on the way, and
ends with one `Reply`. Several tasks may run at once, told apart by the number of their call.
"""

from typing import Generic, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct

from .report import Depth, Device, Health, Loader, Measurement, Properties, Trial, Value
from .report.host import DriverState

Result = TypeVar("Result")


class Task(Struct, Generic[Result], frozen=True, tag=True):
    """Work for a worker. `Result` is the type of its reply."""


class Platforms(Struct, frozen=True):
    loader: Loader
    # For each platform, those of the libraries asked about that provide it: one file may have many names.
    libraries: list[list[str]]


class Devices(Struct, frozen=True):
    count: int
    default: int | None


class FindLoader(Task[Loader], frozen=True):
    """Open the loader, and no driver yet."""


class LoadDrivers(Task[Platforms], frozen=True):
    libraries: list[str]
    # ocl-icd lists the devices while loading, to sort its platforms, but only if it has several.
    list_devices: bool = False


class ExamineLibrary(Task[tuple[DriverState, str]], frozen=True):
    library: str


class ListDevices(Task[Devices], frozen=True):
    platform: int


class AskProperties(Task[None], frozen=True):
    platform: int
    device: int | None
    coverage: Depth
    known: Properties
    failed: list[str]


class ReadHealth(Task[Health], frozen=True):
    address: str
    vendor_family: str | None


class DeviceTask(Task[Result], frozen=True):
    """Work in the device's context, which stays open until `Release`."""

    device: Device


class Validate(DeviceTask[None], frozen=True): ...


class Release(DeviceTask[None], frozen=True): ...


class ListImageFormats(DeviceTask[dict[str, tuple[str, ...]]], frozen=True): ...


class TryBuffer(DeviceTask[Trial], frozen=True): ...


class TryKernel(DeviceTask[Trial], frozen=True): ...


class TrySharing(DeviceTask[Trial], frozen=True): ...


class TryMemory(DeviceTask[Trial], frozen=True):
    size: int
    may_shrink: bool


class ReadHealthUnderLoad(DeviceTask[Health], frozen=True):
    size: int


class Measure(DeviceTask[Measurement], frozen=True):
    test: str
    size: int
    # Whether `size` is only a ceiling, which a slow device or a failed allocation may lower.
    may_shrink: bool
    seconds: float
    # Whether to stop before `seconds` once the median is stable.
    may_stop: bool


class Leave(Task[None], frozen=True):
    """It gets no reply. The step "exit" is the end marker, after which the exit status counts."""


class Step(Struct, frozen=True, tag=True):
    """`own` marks the worker's own work, such as an import, which --timeout does not limit."""

    call: int
    name: str
    own: bool = False


class Answer(Struct, frozen=True, tag=True):
    call: int
    name: str
    value: Value | None = None
    error: str = ""


class Failure(Struct, frozen=True):
    kind: Literal["refused", "wrong-data", "internal"]
    text: str
    evidence: tuple[str, ...] = ()


class Reply(Struct, frozen=True, tag=True):
    call: int
    result: Raw = Raw(b"null")
    failure: Failure | None = None


Message = Step | Answer | Reply
_message_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def encode(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def read_message(line: bytes) -> Message | None:
    """None for anything else, since a driver can write to any descriptor of its process."""
    try:
        return _message_decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
