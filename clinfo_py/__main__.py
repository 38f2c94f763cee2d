"""The command's entry point."""

import contextlib
import os
import sys
from typing import NoReturn

ROOT_OPTIONS = {"--help", "-h", "--version", "--install-completion", "--show-completion"}
# The commands that probe, and whether each runs kernels.
PROBING = {"list": False, "dump": False, "bench": True, "check": True, "doctor": True, "pick": True}


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ROOT_OPTIONS):
        arguments.insert(0, "list")
    is_offline = any(word in ROOT_OPTIONS or word.startswith("--from") for word in arguments)
    starts_early = arguments[0] in PROBING and not is_offline and "_CLINFO_PY_COMPLETE" not in os.environ
    with contextlib.ExitStack() as cleanup:
        try:
            if starts_early:
                from .probe import launch

                cleanup.callback(launch.discard_unused)
                launch.start_early(preload=PROBING[arguments[0]])
            from .cli.app import run

            status = run(arguments)
        except KeyboardInterrupt:
            status = 130
    # Everything is written by now, and Python's teardown would take as long as a small command.
    os._exit(status)


if __name__ == "__main__":
    main()
