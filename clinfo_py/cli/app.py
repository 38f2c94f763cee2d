"""The typer application, and the one place where errors become messages and exit statuses."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .. import __version__
from ..errors import UsageError

COMMANDS = ("list", "dump", "bench", "check", "doctor", "pick", "diff", "fleet")
HELP_OPTIONS = ["-h", "--help"]
OPTIONAL_VALUES = {"--memory", "--report"}
HELP = """List, validate, benchmark and diagnose OpenCL devices, even when a driver is broken.

Without a command, it lists. The exit status is 0 if all went well, 1 for an error finding or a difference,
2 for wrong usage, and 3 if there is no device."""
EXAMPLES = """clinfo-py
clinfo-py bench --device 0:1
clinfo-py check --type gpu --require 'memory>=8GiB'
clinfo-py doctor"""


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """typer has no option whose value may be left out, so such a one is given an empty value."""
        is_bare = (after.startswith("-") and after != "-" for after in [*args[1:], "--"])
        spelt = [
            f"{word}=" if bare and word in OPTIONAL_VALUES else word
            for word, bare in zip(args, is_bare, strict=False)
        ]
        rest = super().parse_args(ctx, spelt)
        for parameter in self.params:
            if parameter.required and not ctx.params.get(parameter.name) and not ctx.resilient_parsing:
                ctx.fail(f"Missing argument {parameter.metavar}.")
        return rest


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"clinfo-py {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _epilog(examples: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in examples.splitlines())


def build(names: Sequence[str] = COMMANDS) -> Any:
    app = typer.Typer(
        help=HELP,
        epilog=_epilog(EXAMPLES),
        rich_markup_mode=None,
        context_settings={"help_option_names": HELP_OPTIONS, "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names:
        module = import_module(f".commands.{name}", __package__)
        app.command(name, cls=Command, epilog=_epilog(module.EXAMPLES))(module.command)
    group: Any = typer.main.get_command(app)
    for command in (group, *group.commands.values()):
        for parameter in command.get_params(typer.Context(command, help_option_names=HELP_OPTIONS)):
            parameter.process_value = partial(_as_typed, parameter)
    return group


def _as_typed(parameter: Any, ctx: Any, value: Any) -> Any:
    """The library parses values itself. typer would import pydantic for it, and double the time of `list`."""
    return parameter.callback(ctx, parameter, value) if parameter.callback else value


def _commands_for(arguments: Sequence[str]) -> Sequence[str]:
    """Building a command takes time, so only the one that is named is built."""
    if "_CLINFO_PY_COMPLETE" in os.environ:
        return COMMANDS
    return arguments[:1] if arguments[0] in COMMANDS else () if arguments[0] == "--version" else COMMANDS


def run(arguments: list[str]) -> int:
    for name in {"SIGTERM", "SIGHUP", "SIGQUIT"} & signal.Signals.__members__.keys():
        # Unwinding removes workers and temporary files. Under nohup, a hang-up stays ignored.
        if signal.getsignal(signal.Signals[name]) is signal.SIG_DFL:
            signal.signal(signal.Signals[name], lambda number, frame: sys.exit(128 + number))
    try:
        status = build(_commands_for(arguments)).main(arguments, "clinfo-py", standalone_mode=False)
    except UsageError as error:
        status = _refuse(str(error))
    except typer.TyperException as error:
        command = f" {arguments[0]}" if arguments[0] in COMMANDS else ""
        is_late = arguments[0] == "list" and any(f"({name})" in error.format_message() for name in COMMANDS)
        advice = "Put the command before its options." if is_late else f"See `clinfo-py{command} --help`."
        status = _refuse(f"{error.format_message().rstrip('.')}. {advice}".replace("?.", "?"))
    except SystemExit as leaving:
        status = leaving.code
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    return int(status or 0)


def _refuse(message: str) -> int:
    from ..render.blocks import printable

    print(f"clinfo-py: error: {printable(message)}", file=sys.stderr)
    return 2
