"""The command's entry point: it runs the command line, and decides how the process ends."""

import contextlib
import os
import sys
from typing import NoReturn

from .cli import signals
from .cli.commands import COMMANDS

ROOT_OPTIONS = {"--help", "-h", "--version", "--install-completion", "--show-completion"}


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ROOT_OPTIONS):
        arguments.insert(0, "list")
    try:
        try:
            signals.install()
            status = _run(arguments)
        finally:
            signals.ignore_from_now()
    except (Exception, signals.Stopped) as error:
        from .cli.failures import report_failure

        status = report_failure(error, arguments)
    # Everything is written by now, and Python's teardown would take as long as a small command.
    os._exit(status)


def _run(arguments: list[str]) -> int:
    command = COMMANDS.get(arguments[0])
    is_offline = "_CLINFO_PY_COMPLETE" in os.environ or any(
        word in ROOT_OPTIONS or word.startswith("--from") for word in arguments
    )
    with contextlib.ExitStack() as cleanup:
        if command and command.worker and not is_offline:
            from .probe import launch

            # The worker starts while this process imports typer.
            cleanup.callback(launch.discard_unused)
            launch.start_early(preload=command.worker == "kernels")
        from .cli.app import run

        return run(arguments)


if __name__ == "__main__":
    main()
