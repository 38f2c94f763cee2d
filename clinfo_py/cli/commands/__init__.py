"""The table of commands. It is read before typer is imported, so each row imports its module on demand.

A command's module has `EXAMPLES`, and a function `command` that returns the exit status. That function
imports the library only when it runs, which keeps --help quick.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ...defaults import WITHOUT_CACHES

if TYPE_CHECKING:
    from ...probe.process import Ahead

LISTS: "tuple[Ahead, ...]" = ("drivers",)
READS_HEALTH: "tuple[Ahead, ...]" = (*LISTS, "nvml")
RUNS_KERNELS: "tuple[Ahead, ...]" = (*READS_HEALTH, "tests")


class CommandModule(Protocol):
    EXAMPLES: str

    @property
    def command(self) -> Callable[..., int]: ...


ImportCommand = Callable[[], CommandModule]


class Command(NamedTuple):
    load: ImportCommand
    # What the first worker does while the arguments are parsed, if the command always needs one.
    ahead: "tuple[Ahead, ...]"
    # Whether its --output says that the machine passed. A run that is stopped must then replace the file.
    gives_verdict: bool
    # The variables that its workers get.
    environment: dict[str, str]


COMMANDS: dict[str, Command] = {}


def _row(
    name: str,
    ahead: "tuple[Ahead, ...]" = (),
    *,
    gives_verdict: bool = False,
    environment: dict[str, str] | None = None,
) -> Callable[[ImportCommand], None]:
    return lambda load: COMMANDS.update({name: Command(load, ahead, gives_verdict, environment or {})})


@_row("list", LISTS)
def _list() -> CommandModule:
    from . import list

    return list


@_row("dump", READS_HEALTH)
def _dump() -> CommandModule:
    from . import dump

    return dump


@_row("bench", RUNS_KERNELS)
def _bench() -> CommandModule:
    from . import bench

    return bench


@_row("check", RUNS_KERNELS, gives_verdict=True)
def _check() -> CommandModule:
    from . import check

    return check


@_row("selftest", RUNS_KERNELS, gives_verdict=True)
def _selftest() -> CommandModule:
    from . import selftest

    return selftest


@_row("stress", READS_HEALTH, gives_verdict=True)
def _stress() -> CommandModule:
    from . import stress

    return stress


@_row("build", LISTS, gives_verdict=True, environment=WITHOUT_CACHES)
def _build() -> CommandModule:
    from . import build

    return build


@_row("doctor", RUNS_KERNELS, gives_verdict=True)
def _doctor() -> CommandModule:
    from . import doctor

    return doctor


@_row("pick", RUNS_KERNELS)
def _pick() -> CommandModule:
    from . import pick

    return pick


@_row("compare")
def _compare() -> CommandModule:
    from . import compare

    return compare


@_row("diff")
def _diff() -> CommandModule:
    from . import diff

    return diff


@_row("fleet")
def _fleet() -> CommandModule:
    from . import fleet

    return fleet
