"""The command's entry point: it runs the command line, and decides how the process ends."""

import contextlib
import gc
import os
import sys
from typing import NoReturn

from .cli import signals
from .cli.commands import COMMANDS
from .cli.limits import exhausted_limit
from .systems import system

ROOT_OPTIONS = {"--help", "-h", "--version", "--install-completion", "--show-completion"}
# Address space that is set aside during the run, so that running out of it can still be reported.
RESERVE = 4 << 20


def main() -> NoReturn:
    # By default, the collector runs a hundred times during the imports alone.
    gc.set_threshold(100_000)
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ROOT_OPTIONS):
        arguments.insert(0, "list")
    reserve: list[bytes] = []
    try:
        try:
            signals.install()
            reserve.append(bytes(RESERVE))
            status = _run(arguments)
        finally:
            reserve.clear()
            signals.ignore_from_now()
    except (Exception, signals.Stopped) as error:
        status = _report(error, arguments)
    # Everything is written by now, and Python's teardown would take as long as a small command.
    os._exit(status)


def _run(arguments: list[str]) -> int:
    command = COMMANDS.get(arguments[0])
    is_offline = "_CLINFO_PY_COMPLETE" in os.environ or any(
        word in ROOT_OPTIONS or word.startswith("--from") for word in arguments
    )
    with contextlib.ExitStack() as cleanup:
        if command and command.ahead and not is_offline:
            from .probe import process

            # The worker starts while this process imports typer.
            cleanup.callback(process.discard_unused)
            process.start_early(command.ahead, command.environment)
        from .cli.app import run

        system.prepare_terminal()
        return run(arguments)


def _report(error: BaseException, arguments: list[str]) -> int:
    try:
        from .cli.failures import report_failure

        return report_failure(error, arguments)
    except Exception as second:
        if not (limit := exhausted_limit(second) or exhausted_limit(error)):
            raise
        os.write(2, f"clinfo-py: error: {limit}\n".encode())
        return 2


if __name__ == "__main__":
    main()
