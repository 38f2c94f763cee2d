"""The table of commands. It is read before typer is imported, so each row imports its module on demand.

A command's module has `EXAMPLES`, and a function `command` that returns the exit status. That function
imports the library only when it runs, which keeps --help quick.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

Worker = Literal["queries", "kernels"]


class CommandModule(Protocol):
    EXAMPLES: str

    @property
    def command(self) -> Callable[..., int]: ...


Loader = Callable[[], CommandModule]


class Command(NamedTuple):
    load: Loader
    # What the first worker will do, if the command always needs one.
    worker: Worker | None
    # Whether its --output says that the machine passed. A run that is stopped must then replace the file.
    gives_verdict: bool


COMMANDS: dict[str, Command] = {}


def _row(name: str, worker: Worker | None = None, *, gives_verdict: bool = False) -> Callable[[Loader], None]:
    return lambda load: COMMANDS.update({name: Command(load, worker, gives_verdict)})


@_row("list", "queries")
def _list() -> CommandModule:
    from . import list

    return list


@_row("dump", "queries")
def _dump() -> CommandModule:
    from . import dump

    return dump


@_row("bench", "kernels")
def _bench() -> CommandModule:
    from . import bench

    return bench


@_row("check", "kernels", gives_verdict=True)
def _check() -> CommandModule:
    from . import check

    return check


@_row("doctor", "kernels")
def _doctor() -> CommandModule:
    from . import doctor

    return doctor


@_row("pick", "kernels")
def _pick() -> CommandModule:
    from . import pick

    return pick


@_row("diff")
def _diff() -> CommandModule:
    from . import diff

    return diff


@_row("fleet")
def _fleet() -> CommandModule:
    from . import fleet

    return fleet
