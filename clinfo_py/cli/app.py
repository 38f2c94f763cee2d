"""Builds the typer application from the table of commands, and runs it."""

import contextlib
import dataclasses
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from .. import __version__
from ..errors import UsageError
from ..systems import system
from .commands import COMMANDS
from .options import OPTIONAL_VALUES, STDIN_ITEM, OutputOptions

HELP = """List, validate, benchmark and diagnose OpenCL devices, even when a driver is broken.

Without a command, it lists. The exit status is 0 if all went well, 1 for an error finding or a difference,
2 for wrong usage, and 3 if there is no device."""
EXAMPLES = """clinfo-py
clinfo-py bench --device 0:1
clinfo-py check --type gpu --require 'memory>=8GiB'
clinfo-py doctor"""


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status. Raise UsageError if it is refused."""
    first = arguments[0]
    if "_CLINFO_PY_COMPLETE" in os.environ or first not in COMMANDS:
        app = build([] if first == "--version" else COMMANDS)
    else:
        if all(word.startswith("--") for word in arguments[1:]):
            # If these are not all flags, the whole command below takes them, or words the refusal.
            with contextlib.suppress(typer.TyperException):
                return int(_with_flags_only(first)(arguments[1:], standalone_mode=False))
        # Each further command takes time to build, and the root's options make typer import pydantic.
        app = build([first], has_root_options=False)
        if not system.shell_expands_wildcards and any("*" in word or "?" in word for word in arguments):
            from .wildcards import expanded

            # In place, so that a run that fails still knows which files are its inputs.
            arguments[:] = expanded(app, arguments)
    arguments = [
        f" {word}" if first == "compare" and word.startswith(STDIN_ITEM) else word for word in arguments
    ]
    try:
        status = app(_with_empty_values(arguments), prog_name="clinfo-py", standalone_mode=False)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}. {_advice(arguments)}"
        raise UsageError(message.replace("?.", "?")) from None
    except SystemExit as leaving:
        # Completion ends this way.
        status = leaving.code
    return int(status or 0)


def build(names: Iterable[str] = COMMANDS, *, has_root_options: bool = True) -> typer.Typer:
    """Return an application that has these commands, and perhaps its own --help and completion options."""
    app = typer.Typer(
        help=HELP,
        epilog=_epilog(EXAMPLES),
        add_completion=has_root_options,
        add_help_option=has_root_options,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names:
        module = COMMANDS[name].load()
        app.command(name, epilog=_epilog(module.EXAMPLES))(_with_output_options(name, module.command))
    return app


def _with_flags_only(name: str) -> typer.Typer:
    """Return one command without its options that take a value.

    For any such option, even an unused one, typer imports pydantic, which takes as long as a whole `list`.
    """
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    command = _with_output_options(name, COMMANDS[name].load().command, flags_only=True)
    app.command(add_help_option=False)(command)
    return app


def _with_output_options(
    name: str, command: Callable[..., int], *, flags_only: bool = False
) -> Callable[..., int]:
    """Return the command with the fields of its `outputs` parameter as parameters, for typer to read."""
    own = dict(inspect.signature(command).parameters)
    group: type[OutputOptions] = own.pop("outputs").annotation
    shared = [
        inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type
        )
        for each in dataclasses.fields(group)
        if each.default is not dataclasses.MISSING
    ]

    def call(**values: Any) -> int:
        outputs = group(name, **{each.name: values.pop(each.name, each.default) for each in shared})
        return command(outputs=outputs, **values)

    parameters = [
        each
        for each in (*own.values(), *shared)
        if not flags_only or each.default is False or each.default is each.empty
    ]
    call.__doc__ = command.__doc__
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(call)["__signature__"] = inspect.Signature(parameters)
    return call


def _with_empty_values(arguments: list[str]) -> list[str]:
    """Rewrite a bare --memory as --memory=, because typer has no option whose value may be left out."""
    return [
        f"{word}=" if word in OPTIONAL_VALUES and after.startswith("-") and after != "-" else word
        for word, after in zip(arguments, [*arguments[1:], "--"], strict=True)
    ]


def _advice(arguments: list[str]) -> str:
    was_left_out = arguments[0] not in sys.argv[1:2]
    if was_left_out and any(word in COMMANDS for word in arguments[1:]):
        return "Put the command before its options."
    if arguments[0] == "build" and any(word.startswith(("-cl-", "-W")) for word in arguments):
        return "The compiler's options go in --options, as in --options '-cl-std=CL2.0 -Werror'."
    return f"See `clinfo-py{f' {arguments[0]}' if arguments[0] in COMMANDS else ''} --help`."


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        typer.echo(f"clinfo-py {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _epilog(examples: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in examples.splitlines())
